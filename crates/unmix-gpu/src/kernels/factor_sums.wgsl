// The first level of sums over the rows of a factor.
//
// Chunk c holds the rows that are congruent to c modulo `chunk_count`, so that neighbouring threads
// read neighbouring memory. It writes two partial results: the high parts and the low parts.

struct Parameters {
    one: Real,
    row_count: u32,
    vector_count: u32,
    chunk_count: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> factor: array<Vector>;
@group(0) @binding(1) var<storage> other: array<Vector>;
@group(1) @binding(0) var<storage, read_write> partials: array<Vector>;

var<workgroup> workgroup_memory: array<Vector, 2u * WORKGROUP_SIZE>;

// Rows that the Gram matrix adds without compensation.
const RUN_LENGTH = 8u;

// Stores one vector of a result that has `row_count` rows.
fn store_sum(sum: Sum, chunk: u32, row_count: u32, row: u32, vector: u32) {
    let length = row_count * parameters.vector_count;
    let offset = 2u * chunk * length + row * parameters.vector_count + vector;
    partials[offset] = sum.high;
    partials[offset + length] = sum.low;
}

// For each column: Σa, Σab and Σ(a − b)², with a from `factor` and b from `other`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_columns(invocation: Invocation) {
    let chunk = get_global_index(invocation) / parameters.vector_count;
    let vector = get_global_index(invocation) % parameters.vector_count;
    if chunk >= parameters.chunk_count {
        return;
    }
    var values = Sum();
    var products = Sum();
    var squared_differences = Sum();
    for (var row = chunk; row < parameters.row_count; row += parameters.chunk_count) {
        let a = factor[row * parameters.vector_count + vector];
        let b = other[row * parameters.vector_count + vector];
        values = add_term(values, a);
        products = add_term(products, a * b);
        squared_differences = add_term(squared_differences, (a - b) * (a - b));
    }
    store_sum(values, chunk, 3u, 0u, vector);
    store_sum(products, chunk, 3u, 1u, vector);
    store_sum(squared_differences, chunk, 3u, 2u, vector);
}

// factorᵀ · factor. A thread computes a block of 4 × 4.
@compute @workgroup_size(WORKGROUP_SIZE)
fn compute_gram(invocation: Invocation) {
    let vector_count = parameters.vector_count;
    let index = get_global_index(invocation);
    let chunk = index / (vector_count * vector_count);
    let row_vector = index / vector_count % vector_count;
    let column_vector = index % vector_count;
    if chunk >= parameters.chunk_count {
        return;
    }
    var sums = array(Sum(), Sum(), Sum(), Sum());
    for (var start = chunk; start < parameters.row_count; start += RUN_LENGTH * parameters.chunk_count) {
        var run = Block();
        for (var i = 0u; i < RUN_LENGTH; i++) {
            let row = start + i * parameters.chunk_count;
            if row < parameters.row_count {
                let a = factor[row * vector_count + row_vector];
                let b = factor[row * vector_count + column_vector];
                run += Block(a.x * b, a.y * b, a.z * b, a.w * b);
            }
        }
        sums = array(
            add_term(sums[0], run[0]),
            add_term(sums[1], run[1]),
            add_term(sums[2], run[2]),
            add_term(sums[3], run[3]),
        );
    }
    for (var i = 0u; i < 4u; i++) {
        store_sum(sums[i], chunk, 4u * vector_count, 4u * row_vector + i, column_vector);
    }
}
