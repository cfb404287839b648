//! Parallel passes over all the rows of a [`Thin`].

use std::ops::Range;

use faer::{Mat, MatRef};

use super::{Thin, ThinMut};
use crate::sweep::{Chunks, Merge, blocks, sweep, within};
use crate::{Matrix, Real, inverses, vectorized};

impl<T: Real> Thin<T> {
    /// Calls `update(index, row)` on every row, in parallel.
    pub fn update_rows(&mut self, update: impl Fn(usize, &mut [T]) + Sync) {
        sweep(self.chunks(), self.view_mut(), |rows, mut block| {
            vectorized(
                #[inline(always)]
                || {
                    for (local, index) in rows.enumerate() {
                        update(index, block.row_mut(local));
                    }
                },
            );
        });
    }

    /// Calls `update(rows, block, sums)` on cache-sized blocks, in parallel, and merges the sums
    /// that each chunk got from `new_sums`. Meant for work that costs about k² a row.
    pub fn update_blocks<M: Merge>(
        &mut self,
        new_sums: impl Fn() -> M + Sync,
        update: impl Fn(Range<usize>, ThinMut<'_, T>, &mut M) + Sync,
    ) -> M {
        let sums = self.update_local_blocks(new_sums, update);
        self.distribution.sum(sums)
    }

    /// The same, with only this rank's sums.
    pub(crate) fn update_local_blocks<M: Merge>(
        &mut self,
        new_sums: impl Fn() -> M + Sync,
        update: impl Fn(Range<usize>, ThinMut<'_, T>, &mut M) + Sync,
    ) -> M {
        sweep(self.square_chunks(), self.view_mut(), |rows, mut chunk| {
            let mut sums = new_sums();
            for block in blocks(rows.clone(), 256) {
                update(block.clone(), chunk.rows_mut(within(&rows, &block)), &mut sums);
            }
            sums
        })
    }

    /// A copy as a faer matrix.
    pub fn to_mat(&self) -> Mat<T> {
        self.to_mat_in()
    }

    /// The same in the precision `U`.
    pub fn to_mat_in<U: Real>(&self) -> Mat<U> {
        let mut copy = Mat::full(self.nrows(), self.ncols(), U::ZERO);
        // faer stores by columns, so each block is read once for each while it is in cache.
        sweep(self.chunks(), copy.as_mut(), |rows, mut chunk| {
            for block in blocks(rows.clone(), 128) {
                let source = self.rows(block.clone()).as_mat();
                let out = chunk.as_mut().subrows_mut(block.start - rows.start, block.len());
                for (out, column) in out.col_iter_mut().zip(source.col_iter()) {
                    out.iter_mut()
                        .zip(column.iter())
                        .for_each(|(out, v)| *out = U::from_f64(v.to_f64()));
                }
            }
        });
        copy
    }

    /// Scales each column that is not zero to unit norm, and returns the norms that they had.
    pub fn normalize_columns(&mut self) -> Vec<f64> {
        let norms = self.column_norms();
        self.scale_columns(&inverses(&norms));
        norms
    }

    /// Multiplies column `j` by `scales[j]`.
    pub fn scale_columns(&mut self, scales: &[f64]) {
        self.update_rows(|_, row| {
            for (value, scale) in row.iter_mut().zip(scales) {
                *value = T::from_f64(value.to_f64() * scale);
            }
        });
    }

    /// The matrix made of the listed columns, in that order.
    pub fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.nrows(), columns.len(), |i, j| self.row(i)[columns[j]])
            .with_distribution(&self.distribution)
    }

    /// The matrix made of the rows with these global indices, in that order. Every rank gets all of it.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let mut selected = Self::zeros(rows.len(), self.ncols());
        selected.update_rows(|i, row| {
            if let Some(local) = self.distribution.locate(rows[i]) {
                row.copy_from_slice(self.row(local));
            }
        });
        self.distribution.sum(selected)
    }

    /// The rows of all the ranks, on each of them.
    pub fn gather(&self) -> Self {
        self.select_rows(&Vec::from_iter(0..self.total_rows()))
    }

    /// A copy in the precision `U`, distributed as this matrix is.
    pub fn cast<U: Real>(&self) -> Thin<U> {
        Thin::from_mat(self.as_mat()).with_distribution(&self.distribution)
    }

    /// The same entries as data, distributed as this matrix is.
    pub fn as_matrix(&self) -> Matrix<'_, T> {
        Matrix::from(self.as_mat()).with_distribution(&self.distribution)
    }

    /// For each column, the sum of `term(entry)`, in `f64`.
    pub fn sum_columns(&self, term: impl Fn(f64) -> f64 + Sync) -> Vec<f64> {
        self.distribution.sum(self.sum_local_columns(term))
    }

    /// This rank's part of that.
    pub(crate) fn sum_local_columns(&self, term: impl Fn(f64) -> f64 + Sync) -> Vec<f64> {
        let mut sums = sweep(self.chunks(), (), |rows, ()| {
            let mut sums = vec![0.0; self.stride()];
            vectorized(
                #[inline(always)]
                || {
                    for row in self.rows(rows).padded().chunks_exact(self.stride()) {
                        for (sum, value) in sums.iter_mut().zip(row) {
                            *sum += term(value.to_f64());
                        }
                    }
                },
            );
            sums
        });
        sums.truncate(self.ncols());
        sums
    }

    /// The sum of each column.
    pub fn column_sums(&self) -> Vec<f64> {
        self.sum_columns(|value| value)
    }

    /// The Euclidean norm of each column.
    pub fn column_norms(&self) -> Vec<f64> {
        self.sum_columns(|value| value * value).into_iter().map(f64::sqrt).collect()
    }

    /// The sum of `term(own entry, other entry)`, in `f64`. `term(0, 0)` must be 0.
    pub fn sum_pairs(&self, other: &Self, term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
        assert_eq!(self.distribution, other.distribution);
        self.distribution.sum(sweep(self.chunks(), (), |rows, ()| {
            self.rows(rows.clone()).sum_pairs(other.rows(rows), &term)
        }))
    }

    /// How to cut the rows for work that costs a few operations per entry.
    pub fn chunks(&self) -> Chunks<'static> {
        Chunks::new(self.nrows(), 16 * self.stride())
    }

    /// `self · small`, where `small` has as many rows as `self` has columns.
    pub fn times(&self, small: MatRef<'_, f64>) -> Self {
        let small = Self::from_mat(small);
        let mut product = self.zeros_with_same_rows(small.ncols());
        sweep(self.square_chunks(), product.view_mut(), |rows, mut block| {
            block.set_product(self.rows(rows).as_mat(), small.view());
        });
        product
    }

    /// `selfᵀ · other`.
    pub fn cross(&self, other: &Self) -> Mat<T> {
        self.as_matrix().transposed().times(other).to_mat()
    }

    /// These columns, and then those of `other`.
    pub fn beside(&self, other: &Self) -> Self {
        let mut joined = self.zeros_with_same_rows(self.ncols() + other.ncols());
        joined.update_rows(|i, row| {
            let (left, right) = row.split_at_mut(self.ncols());
            left.copy_from_slice(self.row(i));
            right.copy_from_slice(other.row(i));
        });
        joined
    }

    /// Multiplies row `i` by `scales[i]`.
    pub fn scale_rows(&mut self, scales: &[f64]) {
        self.update_rows(|i, row| {
            row.iter_mut().for_each(|value| *value = T::from_f64(value.to_f64() * scales[i]))
        });
    }

    /// The full matrix `left · selfᵀ`, or `None` if there is no memory for it.
    pub fn left_product(&self, left: MatRef<'_, T>) -> Option<Mat<T>> {
        let mut product = Mat::new();
        product.try_reserve(left.nrows(), self.nrows()).ok()?;
        product.resize_with(left.nrows(), self.nrows(), |_, _| T::ZERO);
        // faer stores by columns, so the kernel makes tiles of the transpose.
        let left = Self::from_mat(left.transpose());
        let chunks = Chunks::new(self.nrows(), left.ncols().saturating_mul(self.stride() + 16));
        sweep(chunks, product.as_mut().transpose_mut(), |rows, mut out| {
            let mut tile = Self::zeros(rows.len().min(24), left.ncols());
            for block in blocks(rows.clone(), 24) {
                tile.first_rows_mut(block.len())
                    .set_product(self.rows(block.clone()).as_mat(), left.view());
                for (i, row) in within(&rows, &block).enumerate() {
                    out.as_mut()
                        .row_mut(row)
                        .iter_mut()
                        .zip(tile.row(i))
                        .for_each(|(out, &v)| *out = v);
                }
            }
        });
        Some(product)
    }

    /// How to cut the rows for work that costs a few operations per pair of columns.
    pub fn square_chunks(&self) -> Chunks<'static> {
        Chunks::new(self.nrows(), (3 * self.ncols() + 32) * self.stride()).coarse()
    }
}
