// Precedes every kernel. The host defines `Real`, `EPSILON`, `MIN_POSITIVE` and `WORKGROUP_SIZE`.
//
// A factor is row-major, each row padded with zeros to `vector_count` vectors.

alias Vector = vec4<Real>;
alias Block = mat4x4<Real>;

const NO_INDEX = 0xffffffffu;

// One dimension of a dispatch holds at most 65,535 workgroups, so the host folds the index into
// two. The last row of the grid can overshoot.
struct Invocation {
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
}

fn get_workgroup_index(invocation: Invocation) -> u32 {
    return invocation.workgroup.y * invocation.grid.x + invocation.workgroup.x;
}

fn get_global_index(invocation: Invocation) -> u32 {
    return get_workgroup_index(invocation) * WORKGROUP_SIZE + invocation.thread;
}

// Unlike `max`, this is defined for NaN: it returns `bound`.
fn at_least(value: Vector, bound: Vector) -> Vector {
    return select(bound, value, value > bound);
}
