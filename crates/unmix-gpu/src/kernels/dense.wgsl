// A pass over one block of dense data. `dense.rs` describes the layout.
//
// A workgroup computes `TILE_ROWS` rows of one panel of the product's columns, over one slice of the
// inner dimension. It stages 16 columns of X at a time in workgroup memory, and loads the next 16
// into registers meanwhile. Each thread accumulates `ROW_BLOCKS` × `COLUMN_BLOCKS` blocks of 4 × 4.
// For the ratio product, X ⊘ Y is staged instead of X, so Y exists only in registers.
//
// The host defines `IS_TRANSPOSED`, `ROW_BLOCKS` and `COLUMN_BLOCKS`.

struct Parameters {
    one: Real,
    scale: Real,
    minimum: Real,
    vector_count: u32,
    has_left_map: u32,
    has_right_map: u32,
    first_loss: u32,
    // The position and shape of the block, after any transposition.
    first_row: u32,
    first_column: u32,
    row_count: u32,
    column_count: u32,
    tiles_per_band: u32,
    panel_count: u32,
    slice_count: u32,
    slice_length: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(4) var<storage> data: array<Vector>;
// The product of each slice.
@group(1) @binding(1) var<storage, read_write> partials: array<Vector>;

const ROW_THREADS = 32u;
const COLUMN_THREADS = WORKGROUP_SIZE / ROW_THREADS;
const ROW_GROUPS = ROW_THREADS * ROW_BLOCKS;
const TILE_ROWS = 4u * ROW_GROUPS;
const TILE_COLUMNS = 16u;
const TILE_BLOCKS = ROW_GROUPS * TILE_COLUMNS / 4u;
const PANEL_VECTORS = COLUMN_THREADS * COLUMN_BLOCKS;

// The tile of X by columns. Each vector holds four rows.
var<workgroup> workgroup_memory: array<Vector, TILE_COLUMNS * ROW_GROUPS + 6u>;
var<workgroup> right_tile: array<Vector, TILE_COLUMNS * PANEL_VECTORS>;

var<private> loss: Sum;

// The skew puts the stores of neighbouring threads in different banks.
fn get_tile_offset(column: u32, row_group: u32) -> u32 {
    return column * ROW_GROUPS + column / 4u * 2u + row_group;
}

// The first row and column of a 4 × 4 block, in a tile that begins at `origin`.
fn locate_block(origin: vec2<u32>, block: u32) -> vec2<u32> {
    return origin + 4u * vec2(block / 4u, block % 4u);
}

// The four vectors of a block as they are stored.
fn load_block(origin: vec2<u32>, block: u32) -> Block {
    let position = locate_block(origin, block);
    if block >= TILE_BLOCKS || position.x >= parameters.row_count {
        return Block();
    }
    let stored = select(position, position.yx, IS_TRANSPOSED) / 4u;
    let tile = stored.x / 4u * parameters.tiles_per_band + stored.y / 4u;
    let offset = 64u * tile + stored.x % 4u * 4u + stored.y % 4u;
    return Block(data[offset], data[offset + 16u], data[offset + 32u], data[offset + 48u]);
}

fn find_left_index(row: u32) -> u32 {
    if row >= parameters.row_count {
        return NO_INDEX;
    }
    return get_left_index(parameters.first_row + row);
}

fn find_right_index(column: u32) -> u32 {
    if column >= parameters.column_count {
        return NO_INDEX;
    }
    return get_right_index(parameters.first_column + column);
}

// One column of a block of X ⊘ Y. Its loss is added to `loss`.
fn compare_column(values: Vector, y: Vector, rows: vec4<u32>, column: u32) -> Vector {
    let x = select(Vector(), values, (rows != vec4(NO_INDEX)) & vec4(column != NO_INDEX));
    if PASS == KULLBACK_LEIBLER {
        loss = add_term(loss, compute_divergence(x, y));
    } else if PASS == SQUARED_ERROR {
        loss = add_term(loss, (x - y) * (x - y));
    }
    return x / clamp_model(y);
}

// The block of X ⊘ Y at `position`, by columns like `x`.
fn compare_block(x: Block, position: vec2<u32>) -> Block {
    let i = position.x;
    let j = position.y;
    let rows = vec4(find_left_index(i), find_left_index(i + 1u), find_left_index(i + 2u), find_left_index(i + 3u));
    let columns =
        vec4(find_right_index(j), find_right_index(j + 1u), find_right_index(j + 2u), find_right_index(j + 3u));
    var y = Block();
    for (var v = 0u; v < parameters.vector_count; v++) {
        let weights = Block(load_left(rows.x, v), load_left(rows.y, v), load_left(rows.z, v), load_left(rows.w, v));
        y[0] += load_right(columns.x, v) * weights;
        y[1] += load_right(columns.y, v) * weights;
        y[2] += load_right(columns.z, v) * weights;
        y[3] += load_right(columns.w, v) * weights;
    }
    return Block(
        compare_column(x[0], y[0], rows, columns.x),
        compare_column(x[1], y[1], rows, columns.y),
        compare_column(x[2], y[2], rows, columns.z),
        compare_column(x[3], y[3], rows, columns.w),
    );
}

fn stage_block(stored: Block, origin: vec2<u32>, block: u32) {
    if block >= TILE_BLOCKS {
        return;
    }
    var x = Block(apply_view(stored[0]), apply_view(stored[1]), apply_view(stored[2]), apply_view(stored[3]));
    if !IS_TRANSPOSED {
        x = transpose(x);
    }
    if PASS != PRODUCT {
        x = compare_block(x, locate_block(origin, block));
    }
    let offset = get_tile_offset(block % 4u * 4u, block / 4u);
    workgroup_memory[offset] = x[0];
    workgroup_memory[offset + ROW_GROUPS] = x[1];
    workgroup_memory[offset + 2u * ROW_GROUPS] = x[2];
    workgroup_memory[offset + 3u * ROW_GROUPS] = x[3];
}

// This thread's vector of the tile of `right`.
fn load_right_tile(first_column: u32, first_vector: u32, thread: u32) -> Vector {
    if thread >= TILE_COLUMNS * PANEL_VECTORS {
        return Vector();
    }
    return load_right(find_right_index(first_column + thread / PANEL_VECTORS), first_vector + thread % PANEL_VECTORS);
}

fn add_outer_product(sum: Block, x: Vector, factor: Vector) -> Block {
    return Block(
        fma(x.xxxx, factor, sum[0]),
        fma(x.yyyy, factor, sum[1]),
        fma(x.zzzz, factor, sum[2]),
        fma(x.wwww, factor, sum[3]),
    );
}

fn store_block(sum: Block, slice: u32, first_row: u32, vector: u32) {
    for (var i = 0u; i < 4u; i++) {
        if first_row + i < parameters.row_count && vector < parameters.vector_count {
            partials[(slice * parameters.row_count + first_row + i) * parameters.vector_count + vector] = sum[i];
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn multiply_dense(invocation: Invocation) {
    // The panels of a tile are adjacent, so all but one find it in the cache.
    let workgroup = get_workgroup_index(invocation);
    let tile_count = (parameters.row_count + TILE_ROWS - 1u) / TILE_ROWS;
    let panel = workgroup % parameters.panel_count;
    let first_row = workgroup / parameters.panel_count % tile_count * TILE_ROWS;
    let slice = workgroup / parameters.panel_count / tile_count;
    if slice >= parameters.slice_count {
        return;
    }
    let start = slice * parameters.slice_length;
    let end = min(start + parameters.slice_length, parameters.column_count);
    let first_vector = panel * PANEL_VECTORS;
    let thread = invocation.thread;
    let row_group = thread / COLUMN_THREADS;
    let vector = thread % COLUMN_THREADS;

    // Named variables, not arrays, so that they stay in registers whatever a compiler unrolls.
    var upper_left = Block();
    var upper_right = Block();
    var lower_left = Block();
    var lower_right = Block();
    var first_block = load_block(vec2(first_row, start), thread);
    var second_block = load_block(vec2(first_row, start), thread + WORKGROUP_SIZE);
    var right_vector = load_right_tile(start, first_vector, thread);

    for (var column = start; column < end; column += TILE_COLUMNS) {
        stage_block(first_block, vec2(first_row, column), thread);
        stage_block(second_block, vec2(first_row, column), thread + WORKGROUP_SIZE);
        if thread < TILE_COLUMNS * PANEL_VECTORS {
            right_tile[thread] = right_vector;
        }
        workgroupBarrier();
        let next = column + TILE_COLUMNS;
        if next < end {
            first_block = load_block(vec2(first_row, next), thread);
            second_block = load_block(vec2(first_row, next), thread + WORKGROUP_SIZE);
            right_vector = load_right_tile(next, first_vector, thread);
        }
        if PASS != SQUARED_ERROR && first_row + 4u * row_group < parameters.row_count {
            for (var j = 0u; j < TILE_COLUMNS; j++) {
                let upper = workgroup_memory[get_tile_offset(j, row_group)];
                let lower = workgroup_memory[get_tile_offset(j, row_group + ROW_GROUPS - ROW_THREADS)];
                let first = right_tile[j * PANEL_VECTORS + vector];
                let second = right_tile[j * PANEL_VECTORS + vector + PANEL_VECTORS - COLUMN_THREADS];
                upper_left = add_outer_product(upper_left, upper, first);
                upper_right = add_outer_product(upper_right, upper, second);
                lower_left = add_outer_product(lower_left, lower, first);
                lower_right = add_outer_product(lower_right, lower, second);
            }
        }
        workgroupBarrier();
    }

    // The compiler removes the accumulators that are not stored.
    if PASS != SQUARED_ERROR {
        let upper_row = first_row + 4u * row_group;
        let lower_row = upper_row + 4u * ROW_THREADS;
        let left_vector = first_vector + vector;
        store_block(upper_left, slice, upper_row, left_vector);
        if COLUMN_BLOCKS == 2u {
            store_block(upper_right, slice, upper_row, left_vector + COLUMN_THREADS);
        }
        if ROW_BLOCKS == 2u {
            store_block(lower_left, slice, lower_row, left_vector);
        }
        if ROW_BLOCKS == 2u && COLUMN_BLOCKS == 2u {
            store_block(lower_right, slice, lower_row, left_vector + COLUMN_THREADS);
        }
    }
    if PASS == KULLBACK_LEIBLER || PASS == SQUARED_ERROR {
        if panel > 0u {
            loss = Sum();
        }
        store_loss(loss, invocation);
    }
}
