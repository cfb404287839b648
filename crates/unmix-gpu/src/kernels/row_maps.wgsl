// Functions of each row w of a factor. One thread for each vector of the output.

struct Parameters {
    step_scale: Real,
    vector_count: u32,
    length: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> factor: array<Vector>;
// A symmetric matrix G.
@group(0) @binding(1) var<storage> gram: array<Vector>;
// Three rows: the means m of the curvature, the L1 cost and the L2 cost.
@group(0) @binding(2) var<storage> coefficients: array<Vector>;
// The Kullback–Leibler gradient is `denominators − numerators`. All rows share the denominators.
@group(0) @binding(3) var<storage> numerators: array<Vector>;
@group(0) @binding(4) var<storage> denominators: array<Vector>;
@group(1) @binding(0) var<storage, read_write> output: array<Vector>;

// One vector of G·w.
fn apply_gram(index: u32) -> Vector {
    let count = parameters.vector_count;
    let vector = index % count;
    var sum = Vector();
    for (var v = 0u; v < count; v++) {
        let offset = 4u * v * count + vector;
        let block = Block(gram[offset], gram[offset + count], gram[offset + 2u * count], gram[offset + 3u * count]);
        sum += block * factor[index - vector + v];
    }
    return sum;
}

// w·m, the mean of the row's model.
fn compute_row_mean(index: u32) -> Real {
    var sum = Real();
    for (var v = 0u; v < parameters.vector_count; v++) {
        sum += dot(factor[index - index % parameters.vector_count + v], coefficients[v]);
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn multiply_by_gram(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index < parameters.length {
        output[index] = apply_gram(index);
    }
}

// w / √(w·m): the rows whose Gram matrix is `nmf_core::Curvature::shared`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scale_by_curvature(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index < parameters.length {
        let mean = compute_row_mean(index);
        output[index] = select(Vector(), factor[index] / sqrt(mean), mean > 0.0);
    }
}

// The linear term of `nmf_mu::backend::ScoringStep`: G·w − gradient · step_scale · (w·m).
@compute @workgroup_size(WORKGROUP_SIZE)
fn compute_scoring_term(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.length {
        return;
    }
    let vector = index % parameters.vector_count;
    let l1 = coefficients[parameters.vector_count + vector];
    let l2 = coefficients[2u * parameters.vector_count + vector];
    let direction = numerators[index] - denominators[vector] - l1 - l2 * factor[index];
    output[index] = apply_gram(index) + parameters.step_scale * compute_row_mean(index) * direction;
}
