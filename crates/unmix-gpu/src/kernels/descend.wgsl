// Coordinate descent on each row of a factor, in place: `linalg_core::Descent`.
//
// A thread keeps one row in private memory. The coordinates of one vector share a single pass over the
// other vectors, and only then are updated one after another.
//
// The host defines `VECTOR_COUNT` and `IS_BOUNDED`.

struct Parameters {
    kept_fraction: Real,
    row_count: u32,
    sweep_count: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage> linear_terms: array<Vector>;
// The coupling matrix in blocks of 4 × 4. A column of a block belongs to one updated coordinate.
@group(0) @binding(1) var<storage> coupling: array<Block>;
// Four rows: the gain, the bias, 1 for the coordinates that are updated, and the final floor.
@group(0) @binding(2) var<storage> coefficients: array<Vector>;
@group(1) @binding(0) var<storage, read_write> factor: array<Vector>;

// The processor's kernel zeroes values whose square would be subnormal, so this one does too.
fn project(value: Real, bound: Real) -> Real {
    return max(select(Real(), value, value > sqrt(MIN_POSITIVE)), bound);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn descend(invocation: Invocation) {
    let index = get_global_index(invocation);
    if index >= parameters.row_count {
        return;
    }
    let start = index * VECTOR_COUNT;
    var row: array<Vector, VECTOR_COUNT>;
    var offsets: array<Vector, VECTOR_COUNT>;
    for (var v = 0u; v < VECTOR_COUNT; v++) {
        row[v] = factor[start + v];
        offsets[v] = coefficients[v] * linear_terms[start + v] + coefficients[VECTOR_COUNT + v];
    }

    for (var sweep = 0u; sweep < parameters.sweep_count; sweep++) {
        for (var v = 0u; v < VECTOR_COUNT; v++) {
            var sum = offsets[v];
            for (var other = 0u; other < VECTOR_COUNT; other++) {
                if other != v {
                    sum += row[other] * coupling[v * VECTOR_COUNT + other];
                }
            }
            var bound = Vector();
            if IS_BOUNDED {
                bound = parameters.kept_fraction * factor[start + v];
            }
            let block = coupling[v * VECTOR_COUNT + v];
            let is_free = coefficients[2u * VECTOR_COUNT + v] > Vector();
            var w = row[v];
            w.x = select(w.x, project(sum.x + dot(block[0], w), bound.x), is_free.x);
            w.y = select(w.y, project(sum.y + dot(block[1], w), bound.y), is_free.y);
            w.z = select(w.z, project(sum.z + dot(block[2], w), bound.z), is_free.z);
            w.w = select(w.w, project(sum.w + dot(block[3], w), bound.w), is_free.w);
            row[v] = w;
        }
    }

    for (var v = 0u; v < VECTOR_COUNT; v++) {
        factor[start + v] = at_least(row[v], coefficients[3u * VECTOR_COUNT + v]);
    }
}
