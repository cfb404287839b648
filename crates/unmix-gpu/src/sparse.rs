//! Sparse data on the device, compressed both by rows and by columns.
//!
//! With both layouts every pass gathers into rows that one subgroup owns. No atomic addition is
//! needed, so the order of every sum is fixed.

use std::ops::Range;
use std::rc::Rc;

use linalg_core::{DeviceError, Matrix, Real, SparseRows};
use wgpu::Buffer;

use crate::context::Context;
use crate::factor::DeviceFactor;
use crate::kernel::{Kernel, include_kernels};
use crate::pass::Pass;
use crate::segments::Segments;
use crate::stream::{Dispatch, Scratch, Sums};

/// A multiple of every subgroup size that WebGPU allows.
const WORKGROUP_SIZE: usize = 128;
/// Eight vectors of `f32` are one cache line. More lanes for a row would only add shuffles.
const MAX_CLUSTER_SIZE: usize = 8;
/// Bounds the time of one dispatch, which a desktop's watchdog limits to a few seconds.
const MAX_BLOCK_ENTRIES: usize = 1 << 26;
/// The columns that one thread of the residual kernel takes.
const RESIDUAL_SLICE_LENGTH: usize = 256;

pub struct SparseStorage {
    /// Of the matrix and of its transpose.
    layouts: [Layout; 2],
}

struct Layout {
    blocks: Vec<Block>,
    column_count: usize,
}

/// Whole rows, whose arrays each fit in one binding.
struct Block {
    rows: Range<usize>,
    values: Buffer,
    columns: Buffer,
    row_offsets: Buffer,
    segments: Buffer,
    task_offsets: Buffer,
    split_rows: Buffer,
    task_count: usize,
    split_row_count: usize,
    partial_count: usize,
}

impl SparseStorage {
    pub fn upload<T: Real>(context: &Context, x: &Matrix<'_, T>) -> Result<Self, DeviceError> {
        if !context.adapter.has_subgroups {
            let what = format!("{} has no subgroup operations, so sparse data", context.adapter);
            return Err(DeviceError::unsupported(what));
        }
        let bytes = (2 * x.stored() * (size_of::<T>() + size_of::<u32>())) as f64;
        context.check_shared_memory(bytes)?;
        let upload_layout = |x: &Matrix<'_, T>| {
            let arrays = x.sparse_rows().expect("the matrix is sparse");
            let blocks = partition_rows(arrays.offsets, context.max_binding_bytes, size_of::<T>());
            let blocks = blocks.into_iter().map(|rows| Block::upload(context, arrays, rows));
            let blocks =
                blocks.collect::<Result<_, _>>().map_err(|error| error.with_required_bytes(bytes));
            blocks.map(|blocks| Layout { blocks, column_count: x.ncols() })
        };
        Ok(Self { layouts: [upload_layout(x)?, upload_layout(&x.transposed())?] })
    }

    /// The loss of a Kullback–Leibler pass is Σ d(x, y) − y over the stored entries.
    pub fn run(&self, pass: &Pass<'_>, product: Option<&mut DeviceFactor>) -> Option<Rc<Sums>> {
        let layout = &self.layouts[usize::from(pass.view.is_transposed)];
        match product {
            Some(product) => layout.multiply(pass, product),
            None => layout.sum_residuals(pass),
        }
    }
}

/// Cuts the rows into blocks. A row that alone exceeds the limit is a block, whose upload fails.
fn partition_rows(offsets: &[usize], max_bytes: usize, scalar_bytes: usize) -> Vec<Range<usize>> {
    // Counting each row as a segment bounds the table of segments as well as the values.
    let measure = |row: usize| offsets[row] * scalar_bytes + row * size_of::<[u32; 4]>();
    let max_bytes = max_bytes.min(MAX_BLOCK_ENTRIES * scalar_bytes);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for row in 0..offsets.len() - 1 {
        match blocks.last_mut() {
            Some(block) if measure(row + 1) - measure(block.start) <= max_bytes => block.end += 1,
            _ => blocks.push(row..row + 1),
        }
    }
    blocks
}

impl Block {
    fn upload<T: Real>(
        context: &Context,
        arrays: SparseRows<'_, T>,
        rows: Range<usize>,
    ) -> Result<Self, DeviceError> {
        let entries = arrays.offsets[rows.start]..arrays.offsets[rows.end];
        let values = context.allocate(entries.len() * size_of::<T>())?;
        context.fill_buffer(&values, entries.len(), 1, |first, piece: &mut [T]| {
            let stored = &arrays.values[entries.start + first..];
            piece
                .iter_mut()
                .zip(stored)
                .for_each(|(value, &stored)| *value = stored * arrays.scale);
        })?;
        let offsets = &arrays.offsets[rows.start..=rows.end];
        let offsets = Vec::from_iter(offsets.iter().map(|offset| (offset - entries.start) as u32));
        let columns = &arrays.columns[entries];
        let schedule = Segments::new(rows.start, &offsets, columns);
        Ok(Self {
            rows,
            values,
            columns: context.upload_slice(columns)?,
            row_offsets: context.upload_slice(&offsets)?,
            segments: context.upload_slice(&schedule.segments)?,
            task_offsets: context.upload_slice(&schedule.task_offsets)?,
            split_rows: context.upload_slice(&schedule.split_rows)?,
            task_count: schedule.task_offsets.len() - 1,
            split_row_count: schedule.split_rows.len(),
            partial_count: schedule.partial_count,
        })
    }
}

impl Layout {
    fn multiply(&self, pass: &Pass<'_>, product: &mut DeviceFactor) -> Option<Rc<Sums>> {
        let stream = pass.stream();
        let vector_count = product.vector_count();
        let cluster_size = vector_count
            .next_power_of_two()
            .min(stream.context.min_subgroup_size)
            .min(MAX_CLUSTER_SIZE);
        let kernel = Kernel::new(
            include_kernels!("summation", "data", "sparse"),
            "multiply_sparse",
            WORKGROUP_SIZE,
        )
        .with_constant("CLUSTER_SIZE", cluster_size)
        .with_constant("LANE_VECTORS", vector_count.div_ceil(cluster_size));
        let combining =
            Kernel::new(include_kernels!("summation", "split_rows"), "sum_split_rows", 64);
        let mut losses =
            pass.allocate_losses(self.blocks.iter().map(|block| block.task_count).sum());

        for block in &self.blocks {
            let partials =
                stream.get_scratch(Scratch::Partials, block.partial_count * vector_count);
            let dispatch = Dispatch {
                workgroup_count: block.task_count,
                reals: &[],
                integers: &[block.task_count],
                inputs: &[&block.values, &block.columns, &block.segments, &block.task_offsets]
                    .map(Some),
                outputs: &[Some(&partials), product.as_output()],
            };
            pass.dispatch(&kernel, &mut losses, &dispatch);
            let dispatch = Dispatch {
                workgroup_count: combining.count_workgroups(block.split_row_count * vector_count),
                reals: &[1.0],
                integers: &[vector_count, pass.maps[0].is_some().into(), block.split_row_count],
                inputs: &[Some(&partials), pass.maps[0], Some(&block.split_rows)],
                outputs: &[product.as_output()],
            };
            stream.dispatch(&combining, &dispatch);
        }
        pass.sum_losses(losses)
    }

    fn sum_residuals(&self, pass: &Pass<'_>) -> Option<Rc<Sums>> {
        let source = include_kernels!("summation", "data", "sparse_residual");
        let kernel = Kernel::new(source, "sum_sparse_residuals", WORKGROUP_SIZE);
        let slice_count = self.column_count.div_ceil(RESIDUAL_SLICE_LENGTH);
        let count_workgroups =
            |block: &Block| kernel.count_workgroups(block.rows.len() * slice_count);
        let mut losses = pass.allocate_losses(self.blocks.iter().map(count_workgroups).sum());
        for block in &self.blocks {
            let workgroup_count = count_workgroups(block);
            let Range { start, end } = block.rows;
            let dispatch = Dispatch {
                workgroup_count,
                reals: &[],
                integers: &[
                    start,
                    end - start,
                    self.column_count,
                    RESIDUAL_SLICE_LENGTH,
                    workgroup_count,
                ],
                inputs: &[&block.values, &block.columns, &block.row_offsets].map(Some),
                outputs: &[],
            };
            pass.dispatch(&kernel, &mut losses, &dispatch);
        }
        pass.sum_losses(losses)
    }
}
