// The multiplicative update of `nmf_mu::backend::Multiplier`, in place.

struct Parameters {
    vector_count: u32,
    length: u32,
    // The length of `denominators`: that of the factor, or that of one row if all rows share it.
    denominator_length: u32,
    is_root: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> numerators: array<Vector>;
@group(0) @binding(1) var<storage> denominators: array<Vector>;
// Three rows: the L1 cost, the L2 cost, and the floor, which is zero in the columns that are fixed.
@group(0) @binding(2) var<storage> coefficients: array<Vector>;
@group(1) @binding(0) var<storage, read_write> factor: array<Vector>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn multiply_entries(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.length {
        return;
    }
    let vector = index % parameters.vector_count;
    let value = factor[index];
    let numerator = numerators[index];
    let linear = denominators[index % parameters.denominator_length] + coefficients[vector];
    let quadratic = coefficients[parameters.vector_count + vector] * value;
    let minimum = coefficients[2u * parameters.vector_count + vector];
    var denominator = linear + quadratic;
    if parameters.is_root != 0u {
        denominator = 0.5 * (linear + sqrt(linear * linear + 4.0 * quadratic * numerator));
    }
    let updated = at_least(value * (numerator / at_least(denominator, Vector(MIN_POSITIVE))), minimum);
    factor[index] = select(value, updated, minimum > Vector());
}
