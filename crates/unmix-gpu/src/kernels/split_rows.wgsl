// Adds up the segments of the sparse rows that have several. One thread for each vector of such a row.

struct Parameters {
    one: Real,
    vector_count: u32,
    has_row_map: u32,
    split_row_count: u32,
}

struct SplitRow {
    row: u32,
    first_partial: u32,
    partial_count: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> partials: array<Vector>;
@group(0) @binding(1) var<storage> row_map: array<u32>;
@group(0) @binding(2) var<storage> split_rows: array<SplitRow>;
@group(1) @binding(0) var<storage, read_write> product: array<Vector>;

var<workgroup> workgroup_memory: array<Vector, 2u * WORKGROUP_SIZE>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_split_rows(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.split_row_count * parameters.vector_count {
        return;
    }
    let split_row = split_rows[index / parameters.vector_count];
    let vector = index % parameters.vector_count;
    var row = split_row.row;
    if parameters.has_row_map != 0u {
        row = row_map[row];
    }
    if row == NO_INDEX {
        return;
    }
    var sum = Sum();
    for (var i = 0u; i < split_row.partial_count; i++) {
        sum = add_term(sum, partials[(split_row.first_partial + i) * parameters.vector_count + vector]);
    }
    product[row * parameters.vector_count + vector] = sum.high + sum.low;
}
