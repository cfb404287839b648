// ‖X − Y‖² over every entry of one block of sparse rows, the unstored zeros included.
//
// Near an exact fit, subtracting the stored entries' y² from ‖Y‖² would leave only rounding error. A
// thread takes `slice_length` columns of one row; its neighbours read the same rows of `right`.

struct Parameters {
    one: Real,
    scale: Real,
    minimum: Real,
    vector_count: u32,
    has_left_map: u32,
    has_right_map: u32,
    first_loss: u32,
    first_row: u32,
    row_count: u32,
    column_count: u32,
    slice_length: u32,
    workgroup_count: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(4) var<storage> values: array<Real>;
@group(0) @binding(5) var<storage> columns: array<u32>;
@group(0) @binding(6) var<storage> row_offsets: array<u32>;

var<workgroup> workgroup_memory: array<Vector, 2u * WORKGROUP_SIZE>;

// The row's first entry at or after `column`.
fn find_entry(row: u32, column: u32) -> u32 {
    var low = row_offsets[row];
    var high = row_offsets[row + 1u];
    while low < high {
        let middle = low + (high - low) / 2u;
        if columns[middle] < column {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

fn sum_slice(row: u32, start: u32) -> Real {
    let left_index = get_left_index(parameters.first_row + row);
    let row_end = row_offsets[row + 1u];
    var entry = find_entry(row, start);
    var sum = Real();
    for (var column = start; column < min(start + parameters.slice_length, parameters.column_count); column++) {
        let right_index = get_right_index(column);
        var residual = Real();
        for (var v = 0u; v < parameters.vector_count; v++) {
            residual += dot(load_left(left_index, v), load_right(right_index, v));
        }
        if entry < row_end && columns[entry] == column {
            residual -= apply_view(Vector(values[entry])).x;
            entry++;
        }
        if left_index != NO_INDEX && right_index != NO_INDEX {
            sum += residual * residual;
        }
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_sparse_residuals(invocation: Invocation) {
    if get_workgroup_index(invocation) >= parameters.workgroup_count {
        return;
    }
    let index = get_global_index(invocation);
    let start = index / parameters.row_count * parameters.slice_length;
    var loss = Sum();
    if start < parameters.column_count {
        loss.high.x = sum_slice(index % parameters.row_count, start);
    }
    store_loss(loss, invocation);
}
