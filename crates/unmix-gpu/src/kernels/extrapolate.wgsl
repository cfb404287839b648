// Momentum: overwrites `previous` with `current`, moved on by a fraction of the step between them.
// Without momentum it is a copy, since `previous` may hold the infinities of a rejected trial.

struct Parameters {
    momentum: Real,
    lift: Real,
    floor: Real,
    vector_count: u32,
    length: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> current: array<Vector>;
@group(1) @binding(0) var<storage, read_write> previous: array<Vector>;

// `nmf_core::extrapolate`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn extrapolate_clipped(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.length {
        return;
    }
    var value = current[index];
    if parameters.momentum != 0.0 {
        value = at_least(value + parameters.momentum * (value - previous[index]), Vector());
    }
    previous[index] = value;
}

// `nmf_mu::backend::Extrapolation`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn extrapolate_positive(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.length {
        return;
    }
    var value = current[index];
    if parameters.momentum != 0.0 {
        let row_start = index - index % parameters.vector_count;
        var maxima = Vector();
        for (var v = 0u; v < parameters.vector_count; v++) {
            maxima = at_least(current[row_start + v], maxima);
        }
        let minimum = parameters.lift * max(max(maxima.x, maxima.y), max(maxima.z, maxima.w));
        let change = value - previous[index];
        let grown = at_least(value + parameters.momentum * change, Vector(minimum));
        let shrunk = at_least(value * (value / (value - parameters.momentum * change)), Vector(parameters.floor));
        value = select(select(value, grown, change > Vector()), shrunk, change < Vector());
    }
    previous[index] = value;
}
