//! Dense data on the device.
//!
//! The rows are cut into blocks that each fit in one binding. A block is stored as tiles of 16 × 16,
//! band after band and padded with zeros, so that a pass reads whole tiles whether it multiplies by
//! `X` or by `Xᵀ`. Within a tile, the vector with columns `4j..4j + 4` of row `4a + b` has the index
//! `16b + 4a + j`: sixteen threads that each load a block of 4 × 4 then read consecutive vectors.

use std::ops::Range;
use std::rc::Rc;

use linalg_core::{DeviceError, Matrix, Real, blocks};
use wgpu::Buffer;

use crate::context::Context;
use crate::factor::DeviceFactor;
use crate::kernel::{Kernel, Precision, include_kernels};
use crate::pass::{Pass, PassKind};
use crate::stream::{Dispatch, Scratch, Sums};
use crate::sums::{RowTarget, sum_into_rows};

const TILE_SIDE: usize = 16;
const TILE_LENGTH: usize = TILE_SIDE * TILE_SIDE;
/// Bounds the time of one dispatch, which a desktop's watchdog limits to a few seconds.
const MAX_BLOCK_BYTES: usize = 1 << 30;

/// The most terms that are added without compensation. The processor's kernels have the same bound.
const MAX_SLICE_LENGTH: usize = 2048;
/// With shorter slices, writing their partial products would cost more than reading `X`.
const MIN_SLICE_LENGTH: usize = 256;
/// Enough workgroups to fill a large GPU a few times over.
const TARGET_WORKGROUP_COUNT: usize = 1024;
/// The most vectors of the product that one workgroup computes for each row.
const MAX_PANEL_VECTORS: usize = 16;

pub struct DenseStorage {
    blocks: Vec<Block>,
    column_count: usize,
    /// Whether the stored rows are the columns of the uploaded matrix.
    is_transposed: bool,
}

struct Block {
    rows: Range<usize>,
    buffer: Buffer,
}

/// How a pass over one block is divided between workgroups.
struct Schedule {
    rows: Range<usize>,
    columns: Range<usize>,
    slice_length: usize,
    slice_count: usize,
    workgroup_count: usize,
}

/// How a workgroup's part of the product is divided between its threads.
struct Tiling {
    row_blocks: usize,
    column_blocks: usize,
    column_threads: usize,
    panel_count: usize,
}

impl DenseStorage {
    /// Reads `x` in the order in which it is stored.
    pub fn upload<T: Real>(context: &Context, x: &Matrix<'_, T>) -> Result<Self, DeviceError> {
        let is_transposed = x.is_stored_by_columns();
        let x = if is_transposed { x.transposed() } else { x.clone() };
        let (row_count, column_count) = x.shape();
        let tiles_per_band = column_count.div_ceil(TILE_SIDE).max(1);
        let band_count = row_count.div_ceil(TILE_SIDE).max(1);
        let band_bytes = tiles_per_band * TILE_LENGTH * size_of::<T>();
        let bytes = band_count as f64 * band_bytes as f64;
        context.validate_binding(band_bytes as f64)?;
        context.check_shared_memory(bytes)?;

        let max_block_bands = (context.max_binding_bytes.min(MAX_BLOCK_BYTES) / band_bytes).max(1);
        let block_bands = band_count.div_ceil(band_count.div_ceil(max_block_bands));
        // All are allocated before any is filled, so that a lack of memory is reported at once.
        let allocate_block = |rows: Range<usize>| {
            let buffer = context.allocate(rows.len().div_ceil(TILE_SIDE) * band_bytes);
            Ok(Block { rows, buffer: buffer.map_err(|error| error.with_required_bytes(bytes))? })
        };
        let blocks: Vec<Block> = blocks(0..row_count, block_bands * TILE_SIDE)
            .map(allocate_block)
            .collect::<Result<_, DeviceError>>()?;
        for Block { rows, buffer } in &blocks {
            let tile_count = rows.len().div_ceil(TILE_SIDE) * tiles_per_band;
            let first_tile = rows.start / TILE_SIDE * tiles_per_band;
            context.fill_buffer(buffer, tile_count, TILE_LENGTH, |tile, piece| {
                write_tiles(piece, &x, first_tile + tile, tiles_per_band);
            })?;
        }
        Ok(Self { blocks, column_count, is_transposed })
    }

    pub fn run(&self, pass: &Pass<'_>, mut product: Option<&mut DeviceFactor>) -> Option<Rc<Sums>> {
        let stream = pass.stream();
        let is_transposed = pass.view.is_transposed != self.is_transposed;
        let tiling = Tiling::new(pass);
        let kernel = tiling.create_kernel().with_flag("IS_TRANSPOSED", is_transposed);
        let schedules = Vec::from_iter(self.blocks.iter().map(|block| {
            let (rows, columns) = (block.rows.clone(), 0..self.column_count);
            let (rows, columns) = if is_transposed { (columns, rows) } else { (rows, columns) };
            Schedule::new(pass, &tiling, rows, columns)
        }));
        let mut losses = pass.allocate_losses(schedules.iter().map(|s| s.workgroup_count).sum());

        for (index, (block, schedule)) in self.blocks.iter().zip(schedules).enumerate() {
            let Schedule { rows, columns, slice_length, slice_count, workgroup_count } = schedule;
            let partial_length = slice_count * rows.len() * pass.right.vector_count();
            let partials = stream
                .get_scratch(Scratch::Partials, product.as_ref().map_or(0, |_| partial_length));
            let dispatch = Dispatch {
                workgroup_count,
                reals: &[],
                integers: &[
                    rows.start,
                    columns.start,
                    rows.len(),
                    columns.len(),
                    self.column_count.div_ceil(TILE_SIDE),
                    tiling.panel_count,
                    slice_count,
                    slice_length,
                ],
                inputs: &[Some(&block.buffer)],
                outputs: &[Some(&partials)],
            };
            pass.dispatch(&kernel, &mut losses, &dispatch);
            if let Some(product) = &mut product {
                let target = RowTarget {
                    first_row: rows.start,
                    row_count: rows.len(),
                    row_map: pass.maps[0],
                    is_accumulating: is_transposed && index > 0,
                };
                sum_into_rows(product, &target, &partials, slice_count);
            }
            // The device works on this block while the host records the next.
            if index + 1 < self.blocks.len() {
                stream.submit();
            }
        }
        pass.sum_losses(losses)
    }
}

impl Tiling {
    const ROW_THREADS: usize = 32;

    fn new(pass: &Pass<'_>) -> Self {
        let vector_count =
            if pass.kind == PassKind::SquaredError { 1 } else { pass.right.vector_count() };
        let panel_count = vector_count.div_ceil(MAX_PANEL_VECTORS);
        let column_blocks = if vector_count <= 4 { 1 } else { 2 };
        Self {
            // Half as many in f64, so that a tile takes the same workgroup memory and registers.
            row_blocks: if pass.stream().precision == Precision::F32 { 2 } else { 1 },
            column_blocks,
            // A thread loads at most two blocks of X, which takes 128 threads.
            column_threads: vector_count.div_ceil(panel_count * column_blocks).max(4),
            panel_count,
        }
    }

    fn create_kernel(&self) -> Kernel {
        let source = include_kernels!("summation", "data", "dense");
        Kernel::new(source, "multiply_dense", Self::ROW_THREADS * self.column_threads)
            .with_constant("ROW_BLOCKS", self.row_blocks)
            .with_constant("COLUMN_BLOCKS", self.column_blocks)
    }
}

impl Schedule {
    fn new(pass: &Pass<'_>, tiling: &Tiling, rows: Range<usize>, columns: Range<usize>) -> Self {
        let stream = pass.stream();
        let tile_rows = 4 * Tiling::ROW_THREADS * tiling.row_blocks;
        let workgroups_per_slice = rows.len().div_ceil(tile_rows) * tiling.panel_count;
        let partial_bytes =
            rows.len() * pass.right.vector_count() * stream.precision.vector_bytes();
        let slice_count = TARGET_WORKGROUP_COUNT
            .div_ceil(workgroups_per_slice.max(1))
            .min(columns.len() / MIN_SLICE_LENGTH)
            .min(stream.context.max_binding_bytes / partial_bytes.max(1))
            .max(columns.len().div_ceil(MAX_SLICE_LENGTH));
        let slice_length =
            columns.len().div_ceil(slice_count.max(1)).max(1).next_multiple_of(TILE_SIDE);
        let slice_count = columns.len().div_ceil(slice_length);
        let workgroup_count = workgroups_per_slice * slice_count;
        Self { rows, columns, slice_length, slice_count, workgroup_count }
    }
}

/// Fills `tiles`, which is zeroed, with the tiles of `x` from `first_tile` on.
fn write_tiles<T: Real>(
    mut tiles: &mut [T],
    x: &Matrix<'_, T>,
    mut first_tile: usize,
    tiles_per_band: usize,
) {
    let mut values = Vec::new();
    while !tiles.is_empty() {
        let (band, tile_in_band) = (first_tile / tiles_per_band, first_tile % tiles_per_band);
        let tile_count = (tiles_per_band - tile_in_band).min(tiles.len() / TILE_LENGTH);
        let run = tiles.split_off_mut(..tile_count * TILE_LENGTH).expect("it has that many");
        let first_column = tile_in_band * TILE_SIDE;
        let column_count = (tile_count * TILE_SIDE).min(x.ncols() - first_column);
        values.clear();
        values.resize(tile_count * TILE_SIDE, T::ZERO);
        for i in 0..TILE_SIDE.min(x.nrows() - band * TILE_SIDE) {
            x.read_row(&mut values[..column_count], band * TILE_SIDE + i, first_column);
            let offset = (i % 4 * 4 + i / 4) * TILE_SIDE;
            let pieces = values.as_chunks::<TILE_SIDE>().0;
            for (tile, piece) in run.as_chunks_mut::<TILE_LENGTH>().0.iter_mut().zip(pieces) {
                tile[offset..][..TILE_SIDE].copy_from_slice(piece);
            }
        }
        first_tile += tile_count;
    }
}
