//! Matrices with many rows and few columns, laid out for the kernels.

mod passes;
mod views;

use std::fmt;
use std::ops::{Index, IndexMut, Range};

use faer::MatRef;

pub use views::{ThinMut, ThinRef};

use crate::{Real, RowDistribution, pages};

const CACHE_LINE: usize = 64;

/// A row-major matrix whose rows are padded with zeros to whole SIMD vectors.
///
/// Both factors of a product `WH` are stored this way, `H` as its transpose, so that one piece of
/// code updates either. Its rows may be [distributed](RowDistribution) over ranks: sums over them then take in
/// those of every rank, and all else sees only this rank's.
pub struct Thin<T> {
    buffer: Vec<T>,
    /// Where the first row starts in `buffer`: at a cache line.
    start: usize,
    shape: Shape,
    distribution: RowDistribution,
}

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    cols: usize,
    stride: usize,
}

impl Shape {
    #[inline]
    fn span(self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.stride..rows.end * self.stride
    }

    #[inline]
    fn row(self, row: usize) -> Range<usize> {
        row * self.stride..row * self.stride + self.cols
    }

    #[inline]
    fn with_rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }
}

macro_rules! shape_accessors {
    () => {
        /// The number of rows.
        #[inline]
        pub fn nrows(&self) -> usize {
            self.shape.rows
        }

        /// The number of columns, without the padding.
        #[inline]
        pub fn ncols(&self) -> usize {
            self.shape.cols
        }

        /// The length of a row with its padding.
        #[inline]
        pub fn stride(&self) -> usize {
            self.shape.stride
        }
    };
}

use shape_accessors;

impl<T: Real> Thin<T> {
    shape_accessors!();

    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::padded_to(T::kernels().lanes(), rows, cols)
    }

    pub(crate) fn padded_to(lanes: usize, rows: usize, cols: usize) -> Self {
        let stride = cols.max(1).next_multiple_of(lanes);
        let slack = CACHE_LINE / size_of::<T>();
        let buffer = pages::zeros(T::ZERO, rows * stride + slack);
        let start = buffer.as_ptr().align_offset(CACHE_LINE).min(slack);
        let shape = Shape { rows, cols, stride };
        Self { buffer, start, shape, distribution: RowDistribution::default() }
    }

    /// Makes this a matrix of zeros of another shape, in the same buffer if that is large enough.
    pub fn reset(&mut self, rows: usize, cols: usize) {
        let stride = cols.max(1).next_multiple_of(T::kernels().lanes());
        if self.start + rows * stride > self.buffer.len() {
            return *self = Self::zeros(rows, cols);
        }
        self.shape = Shape { rows, cols, stride };
        self.view_mut().padded_mut().fill(T::ZERO);
    }

    /// Zeros with the same rows as this matrix, and `cols` columns.
    pub fn zeros_with_same_rows(&self, cols: usize) -> Self {
        Self::zeros(self.nrows(), cols).with_distribution(&self.distribution)
    }

    /// The same rows, as this rank's part of those that are `distribution`.
    pub fn with_distribution(self, distribution: &RowDistribution) -> Self {
        Self { distribution: distribution.clone(), ..self }
    }

    /// How the rows are distributed over ranks.
    pub fn distribution(&self) -> &RowDistribution {
        &self.distribution
    }

    /// The number of rows on all the ranks.
    pub fn total_rows(&self) -> usize {
        self.distribution.total(self.nrows())
    }

    /// The bytes that [`zeros`](Self::zeros) would allocate.
    pub fn bytes_for(rows: usize, cols: usize) -> f64 {
        rows as f64 * (cols.next_multiple_of(T::kernels().lanes()) * size_of::<T>()) as f64
    }

    /// The matrix whose entries are `entry(row, column)`.
    pub fn from_fn(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> T + Sync) -> Self {
        let mut thin = Self::zeros(rows, cols);
        thin.update_rows(|i, row| {
            for (j, value) in row.iter_mut().enumerate() {
                *value = entry(i, j);
            }
        });
        thin
    }

    /// A copy of a faer view of either precision.
    pub fn from_mat<U: Real>(matrix: MatRef<'_, U>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |i, j| T::from_f64(matrix[(i, j)].to_f64()))
    }

    /// All the rows.
    #[inline]
    pub fn view(&self) -> ThinRef<'_, T> {
        let values = &self.buffer[self.start..][self.shape.span(0..self.nrows())];
        ThinRef { values, shape: self.shape }
    }

    /// All the rows, to write to.
    #[inline]
    pub fn view_mut(&mut self) -> ThinMut<'_, T> {
        let shape = self.shape;
        let values = &mut self.buffer[self.start..][shape.span(0..shape.rows)];
        ThinMut { values, shape }
    }

    /// Some of the rows.
    #[inline]
    pub fn rows(&self, rows: Range<usize>) -> ThinRef<'_, T> {
        self.view().rows(rows)
    }

    /// The first `count` rows, to write to: how a scratch block is cut to size.
    #[inline]
    pub fn first_rows_mut(&mut self, count: usize) -> ThinMut<'_, T> {
        self.view_mut().split_at(count).0
    }

    /// One row, without its padding.
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        self.view().row(row)
    }

    /// One row, without its padding, to write to.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let ThinMut { values, shape } = self.view_mut();
        &mut values[shape.row(row)]
    }

    /// The same matrix as a faer view.
    pub fn as_mat(&self) -> MatRef<'_, T> {
        self.view().as_mat()
    }
}

impl<T: Real> Clone for Thin<T> {
    fn clone(&self) -> Self {
        // A cloned buffer would start at another alignment.
        let mut copy = Self::padded_to(self.stride(), self.nrows(), self.ncols());
        copy.view_mut().values.copy_from_slice(self.view().values);
        copy.with_distribution(&self.distribution)
    }
}

impl<T: Real> fmt::Debug for Thin<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_mat().fmt(formatter)
    }
}

impl<T: Real> Index<(usize, usize)> for Thin<T> {
    type Output = T;

    #[inline]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        &self.row(row)[col]
    }
}

impl<T: Real> IndexMut<(usize, usize)> for Thin<T> {
    #[inline]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        &mut self.row_mut(row)[col]
    }
}
