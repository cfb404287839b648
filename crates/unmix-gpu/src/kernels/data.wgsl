// Shared by the passes over X, which compare it with the model Y = left · rightᵀ.
//
// The host defines `PASS` and `LOG_TERM_COUNT`. The kernel's `parameters` begin with `one`, `scale`,
// `minimum`, `vector_count`, `has_left_map`, `has_right_map` and `first_loss`.

// X · right.
const PRODUCT = 0u;
// (X ⊘ Y) · right.
const RATIO_PRODUCT = 1u;
// The ratio product and the Kullback–Leibler divergence.
const KULLBACK_LEIBLER = 2u;
// ‖X − Y‖².
const SQUARED_ERROR = 3u;

@group(0) @binding(0) var<storage> left: array<Vector>;
@group(0) @binding(1) var<storage> right: array<Vector>;
// For each row and column of the stored matrix, its row in the factor, or `NO_INDEX` if the view omits it.
@group(0) @binding(2) var<storage> left_map: array<u32>;
@group(0) @binding(3) var<storage> right_map: array<u32>;
// Two vectors for each workgroup. The loss is the sum of all their elements.
@group(1) @binding(0) var<storage, read_write> losses: array<Vector>;

fn get_left_index(row: u32) -> u32 {
    if parameters.has_left_map != 0u {
        return left_map[row];
    }
    return row;
}

fn get_right_index(column: u32) -> u32 {
    if parameters.has_right_map != 0u {
        return right_map[column];
    }
    return column;
}

fn load_left(index: u32, vector: u32) -> Vector {
    if index == NO_INDEX || vector >= parameters.vector_count {
        return Vector();
    }
    return left[index * parameters.vector_count + vector];
}

fn load_right(index: u32, vector: u32) -> Vector {
    if index == NO_INDEX || vector >= parameters.vector_count {
        return Vector();
    }
    return right[index * parameters.vector_count + vector];
}

// Stored values as the view has them: scaled, and clipped if it is.
fn apply_view(stored: Vector) -> Vector {
    return max(stored * parameters.scale, Vector(parameters.minimum));
}

// The data are of order 1, so this turns 0/0 into 0 and changes no other ratio.
fn clamp_model(y: Vector) -> Vector {
    return at_least(y, Vector(EPSILON * EPSILON * EPSILON));
}

// The built-in `log` has no f64 form, and near 1 only its absolute error is bounded. This one has a
// small relative error: ln m = 2 atanh((m − 1) / (m + 1)) for a mantissa m near [√½, √2).
//
// The exponent is found in f32, because `frexp` of an f64 needs 64-bit integers. That covers ratios
// up to 2²²⁶. One below 2⁻¹⁰⁰ is raised to that, which changes no digit of the divergence.
fn compute_log(ratio: Vector) -> Vector {
    let is_large = ratio > Vector(0x1p100);
    let reduced = select(at_least(ratio, Vector(0x1p-100)), ratio * 0x1p-100, is_large);
    let shift = frexp(vec4<f32>(reduced) * 0.70710678f).exp;
    let mantissa = reduced * Vector(ldexp(vec4(1f), -shift));
    let exponent = Vector(shift + 100 * vec4<i32>(is_large));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    var series = Vector();
    for (var term = LOG_TERM_COUNT; term > 0u; term--) {
        series = series * (s * s) + 1.0 / Real(2u * term - 1u);
    }
    return exponent * 0.6931471805599453 + 2.0 * s * series;
}

// x ln(x/y) − x + y, written in the ratio so that its rounding error cancels as x nears y.
fn compute_divergence(x: Vector, y: Vector) -> Vector {
    let positive = clamp_model(y);
    let ratio = x / positive;
    return positive * fma(ratio, compute_log(ratio), 1.0 - ratio) + (y - positive);
}

fn store_loss(loss: Sum, invocation: Invocation) {
    let total = reduce_workgroup(loss, invocation.thread, 1u);
    if invocation.thread == 0u {
        let index = 2u * (parameters.first_loss + get_workgroup_index(invocation));
        losses[index] = total.high;
        losses[index + 1u] = total.low;
    }
}
