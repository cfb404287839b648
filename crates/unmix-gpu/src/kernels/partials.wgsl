// The second level of a sum: adds `partial_count` arrays of `length` vectors, in a fixed order.
//
// A workgroup produces `width` vectors, and its threads divide the arrays between them.

struct Parameters {
    one: Real,
    length: u32,
    partial_count: u32,
    width: u32,
    // The rest is for `sum_into_rows`.
    vector_count: u32,
    first_row: u32,
    has_row_map: u32,
    is_accumulating: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> partials: array<Vector>;
@group(0) @binding(1) var<storage> row_map: array<u32>;
@group(1) @binding(0) var<storage, read_write> output: array<Vector>;

var<workgroup> workgroup_memory: array<Vector, 2u * WORKGROUP_SIZE>;

fn get_output_index(invocation: Invocation) -> u32 {
    return get_workgroup_index(invocation) * parameters.width + invocation.thread % parameters.width;
}

fn sum_partials(index: u32, thread: u32) -> Sum {
    var sum = Sum();
    if index < parameters.length {
        let step = WORKGROUP_SIZE / parameters.width;
        for (var partial = thread / parameters.width; partial < parameters.partial_count; partial += step) {
            sum = add_term(sum, partials[partial * parameters.length + index]);
        }
    }
    return reduce_workgroup(sum, thread, parameters.width);
}

// Writes the high parts and then the low parts, which the host adds in f64. A high part alone is the
// rounded sum, for other kernels to read.
@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_into_pairs(invocation: Invocation) {
    let index = get_output_index(invocation);
    let parts = sum_partials(index, invocation.thread);
    if invocation.thread < parameters.width && index < parameters.length {
        let sum = add_term(Sum(parts.high, Vector()), parts.low);
        output[index] = sum.high;
        output[parameters.length + index] = sum.low;
    }
}

// Sets rows of a factor from `first_row` on, or adds to them.
@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_into_rows(invocation: Invocation) {
    let index = get_output_index(invocation);
    var sum = sum_partials(index, invocation.thread);
    if invocation.thread >= parameters.width || index >= parameters.length {
        return;
    }
    var row = parameters.first_row + index / parameters.vector_count;
    if parameters.has_row_map != 0u {
        row = row_map[row];
    }
    if row == NO_INDEX {
        return;
    }
    let offset = row * parameters.vector_count + index % parameters.vector_count;
    if parameters.is_accumulating != 0u {
        sum = add_term(sum, output[offset]);
    }
    output[offset] = sum.high + sum.low;
}
