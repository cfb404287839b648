// A pass over the stored entries of one block of sparse rows. `segments.rs` describes the schedule.
//
// A workgroup takes one task, and each of its subgroups one segment at a time. The subgroup loads one
// entry for each lane. Each cluster of `CLUSTER_SIZE` lanes then works through the entries that it
// loaded, reading a whole row of `right` at once. No subgroup size is assumed, except that it is at
// least `CLUSTER_SIZE`.
//
// The host defines `CLUSTER_SIZE` and `LANE_VECTORS`, whose product is at least `vector_count`.

struct Parameters {
    one: Real,
    scale: Real,
    minimum: Real,
    vector_count: u32,
    has_left_map: u32,
    has_right_map: u32,
    first_loss: u32,
    task_count: u32,
}

struct Segment {
    start: u32,
    end: u32,
    row: u32,
    // Its row of `partials`, or `NO_INDEX` if it is a whole row of X.
    partial: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(4) var<storage> values: array<Real>;
@group(0) @binding(5) var<storage> columns: array<u32>;
@group(0) @binding(6) var<storage> segments: array<Segment>;
// The first segment of each task, and the end of the last.
@group(0) @binding(7) var<storage> task_offsets: array<u32>;
@group(1) @binding(1) var<storage, read_write> partials: array<Vector>;
@group(1) @binding(2) var<storage, read_write> product: array<Vector>;

var<workgroup> workgroup_memory: array<Vector, 2u * WORKGROUP_SIZE>;

// Stores the segment's product, and returns this lane's part of Σ d(x, y) − y.
fn multiply_segment(segment: Segment, row: u32, lane: u32, lane_count: u32) -> Real {
    let first_vector = lane % CLUSTER_SIZE;
    var weights: array<Vector, LANE_VECTORS>;
    var sums: array<Vector, LANE_VECTORS>;
    for (var v = 0u; v < LANE_VECTORS; v++) {
        sums[v] = Vector();
        if PASS != PRODUCT {
            weights[v] = load_left(row, first_vector + v * CLUSTER_SIZE);
        }
    }

    var loss = Real();
    for (var batch = segment.start; batch < segment.end; batch += lane_count) {
        var lane_column = NO_INDEX;
        var lane_x = Real();
        var lane_y = Real();
        if batch + lane < segment.end {
            lane_column = get_right_index(columns[batch + lane]);
            lane_x = select(Real(), apply_view(Vector(values[batch + lane])).x, lane_column != NO_INDEX);
        }
        for (var turn = 0u; turn < CLUSTER_SIZE; turn++) {
            let source = lane - first_vector + turn;
            let column = subgroupShuffle(lane_column, source);
            var multiplier = Vector(subgroupShuffle(lane_x, source));
            var components: array<Vector, LANE_VECTORS>;
            var y = Real();
            for (var v = 0u; v < LANE_VECTORS; v++) {
                components[v] = load_right(column, first_vector + v * CLUSTER_SIZE);
                y += dot(weights[v], components[v]);
            }
            if PASS != PRODUCT {
                for (var distance = 1u; distance < CLUSTER_SIZE; distance *= 2u) {
                    y += subgroupShuffleXor(y, distance);
                }
                multiplier /= clamp_model(Vector(y));
                lane_y = select(lane_y, y, source == lane);
            }
            for (var v = 0u; v < LANE_VECTORS; v++) {
                sums[v] = fma(multiplier, components[v], sums[v]);
            }
        }
        if PASS == KULLBACK_LEIBLER {
            loss += compute_divergence(Vector(lane_x), Vector(lane_y)).x - lane_y;
        }
    }

    for (var v = 0u; v < LANE_VECTORS; v++) {
        var sum = sums[v];
        for (var distance = CLUSTER_SIZE; distance < lane_count; distance *= 2u) {
            sum += subgroupShuffleXor(sum, distance);
        }
        let vector = first_vector + v * CLUSTER_SIZE;
        if lane < CLUSTER_SIZE && vector < parameters.vector_count {
            if segment.partial == NO_INDEX {
                product[row * parameters.vector_count + vector] = sum;
            } else {
                partials[segment.partial * parameters.vector_count + vector] = sum;
            }
        }
    }
    return loss;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn multiply_sparse(
    invocation: Invocation,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroup_count: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) lane_count: u32,
) {
    let task = get_workgroup_index(invocation);
    if task >= parameters.task_count {
        return;
    }
    var loss = Sum();
    let end = task_offsets[task + 1u];
    for (var index = task_offsets[task] + subgroup; index < end; index += subgroup_count) {
        let segment = segments[index];
        let row = get_left_index(segment.row);
        if row != NO_INDEX {
            loss = add_term(loss, Vector(multiply_segment(segment, row, lane, lane_count), 0.0, 0.0, 0.0));
        }
    }
    if PASS == KULLBACK_LEIBLER {
        store_loss(loss, invocation);
    }
}
