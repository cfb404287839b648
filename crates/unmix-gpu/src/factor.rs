//! A thin matrix on the device, and the sums over its rows.

use std::cell::OnceCell;
use std::rc::Rc;

use linalg_core::faer::Mat;
use linalg_core::{Real, Thin};
use wgpu::Buffer;

use crate::kernel::{Kernel, include_kernels};
use crate::stream::{Dispatch, Scratch, Stream, Sums};
use crate::sums::sum_into_pairs;

/// The first level of a sum has about this many threads, which fills a large GPU.
const TARGET_THREAD_COUNT: usize = 1 << 17;
/// More chunks than this would make the second level the slower one.
const MAX_CHUNK_COUNT: usize = 4096;
const MIN_CHUNK_ROWS: usize = 16;

/// The rows of the result of [`DeviceFactor::compare_columns`].
#[derive(Clone, Copy)]
pub enum ColumnSum {
    /// Σa.
    Values,
    /// Σab.
    Products,
    /// Σ(a − b)².
    SquaredDifferences,
}

/// Row-major, each row padded with zeros to whole vectors.
pub struct DeviceFactor {
    pub stream: Rc<Stream>,
    pub row_count: usize,
    pub column_count: usize,
    buffer: Buffer,
    /// The comparison of its columns with themselves, until it is next written.
    moments: OnceCell<Rc<Sums>>,
}

impl DeviceFactor {
    pub fn zeros(stream: &Rc<Stream>, row_count: usize, column_count: usize) -> Self {
        let buffer = stream.allocate_vectors(row_count * column_count.div_ceil(4));
        Self { stream: stream.clone(), row_count, column_count, buffer, moments: OnceCell::new() }
    }

    pub fn zeros_like(&self) -> Self {
        Self::zeros(&self.stream, self.row_count, self.column_count)
    }

    pub fn upload<T: Real>(stream: &Rc<Stream>, source: &Thin<T>) -> Self {
        let (row_count, column_count) = (source.nrows(), source.ncols());
        let stride = column_count.next_multiple_of(4);
        let buffer = stream.create_buffer(|context| {
            let buffer = context.allocate(row_count * stride * size_of::<T>())?;
            context.fill_buffer(&buffer, row_count, stride, |first_row, piece: &mut [T]| {
                for (i, row) in piece.chunks_exact_mut(stride).enumerate() {
                    row[..column_count].copy_from_slice(source.row(first_row + i));
                }
            })?;
            Ok(buffer)
        });
        Self { stream: stream.clone(), row_count, column_count, buffer, moments: OnceCell::new() }
    }

    /// Zeros if the stream has failed.
    pub fn download<T: Real>(&self) -> Thin<T> {
        let mut result = Thin::zeros(self.row_count, self.column_count);
        let row_bytes = self.vector_count() * self.stream.precision.vector_bytes();
        self.stream.download(&[&self.buffer], |bytes| {
            result.update_rows(|i, row| {
                let row: &mut [u8] = bytemuck::cast_slice_mut(row);
                row.copy_from_slice(&bytes[i * row_bytes..][..row.len()]);
            });
        });
        result
    }

    /// The vectors in one row.
    pub fn vector_count(&self) -> usize {
        self.column_count.div_ceil(4)
    }

    /// The vectors in all the rows.
    pub fn length(&self) -> usize {
        self.row_count * self.vector_count()
    }

    pub fn as_input(&self) -> Option<&Buffer> {
        Some(&self.buffer)
    }

    pub fn as_output(&mut self) -> Option<&Buffer> {
        self.moments.take();
        Some(&self.buffer)
    }

    /// Its column sums and sums of squares. Ask early, so that they share another result's download.
    pub fn request_moments(&self) -> &Rc<Sums> {
        self.moments.get_or_init(|| self.compare_columns(self))
    }

    /// Each [`ColumnSum`], with a from this factor and b from `other`.
    pub fn compare_columns(&self, other: &Self) -> Rc<Sums> {
        self.sum_rows("sum_columns", other, self.vector_count(), 3 * self.vector_count())
    }

    /// One row of the result of [`compare_columns`](Self::compare_columns).
    pub fn read_column_sums<'s>(&self, sums: &'s Sums, row: ColumnSum) -> &'s [f64] {
        &self.stream.read_sums(sums)[row as usize * 4 * self.vector_count()..][..self.column_count]
    }

    pub fn read_moments(&self, row: ColumnSum) -> &[f64] {
        self.read_column_sums(self.request_moments(), row)
    }

    /// `selfᵀ · self`. It waits for the device.
    pub fn compute_gram(&self) -> Mat<f64> {
        let block_count = self.vector_count().pow(2);
        let sums = self.sum_rows("compute_gram", self, block_count, 4 * block_count);
        let values = self.stream.read_sums(&sums);
        let stride = 4 * self.vector_count();
        Mat::from_fn(self.column_count, self.column_count, |i, j| {
            values[i.min(j) * stride + i.max(j)]
        })
    }

    fn sum_rows(
        &self,
        entry_point: &'static str,
        other: &Self,
        threads_per_chunk: usize,
        result_length: usize,
    ) -> Rc<Sums> {
        let stream = &*self.stream;
        let chunk_bytes = 2 * result_length * stream.precision.vector_bytes();
        let chunk_count = (self.row_count / MIN_CHUNK_ROWS)
            .min(TARGET_THREAD_COUNT / threads_per_chunk)
            .min(stream.context.max_binding_bytes / chunk_bytes)
            .clamp(1, MAX_CHUNK_COUNT);
        let partials = stream.get_scratch(Scratch::Partials, 2 * chunk_count * result_length);
        let kernel = Kernel::new(include_kernels!("summation", "factor_sums"), entry_point, 64);
        let dispatch = Dispatch {
            workgroup_count: kernel.count_workgroups(chunk_count * threads_per_chunk),
            reals: &[1.0],
            integers: &[self.row_count, self.vector_count(), chunk_count],
            inputs: &[self.as_input(), other.as_input()],
            outputs: &[Some(&partials)],
        };
        stream.dispatch(&kernel, &dispatch);
        sum_into_pairs(stream, &partials, 2 * chunk_count, result_length)
    }
}
