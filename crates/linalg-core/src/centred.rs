//! Data less their column means, for the methods that model second and higher moments.
//!
//! The centred matrix is never stored. Blocks of it are made as needed, subtracting in `f64`, so
//! an offset costs no more digits than it did when the data were saved.

use std::ops::Range;

use faer::Mat;

use crate::error::{DataError, magnitude_limit};
use crate::sweep::{Chunks, blocks, sweep};
use crate::{GramSum, Matrix, Merge, Real, Thin, ThinMut, ThinRef, vectorized};

/// Rows centred at a time.
const BLOCK_ROWS: usize = 192;

/// A matrix of finite entries, seen with `means` taken from every row.
#[derive(Clone, Debug)]
pub struct Centred<'a, T: Real> {
    x: Matrix<'a, T>,
    means: Vec<f64>,
    variances: Vec<f64>,
}

impl<'a, T: Real> Centred<'a, T> {
    /// Checks `x` and finds its means and variances, in one pass.
    pub fn new(x: Matrix<'a, T>) -> Result<Self, DataError> {
        let (rows, cols) = x.total_shape();
        if rows < 2 || cols == 0 {
            return Err(DataError::TooSmall { rows, cols });
        }
        DataError::check_available_memory(Thin::<f64>::bytes_for(BLOCK_ROWS.min(rows) + 8, cols))?;
        // Measured from the first row, an offset cannot cancel, and a constant column is exact.
        let mut origin = vec![0.0; cols];
        if let Some(row) = x.distribution().locate(0) {
            x.visit_row(row, |column, value| origin[column] = value.to_f64());
        }
        x.distribution().add_up(&mut origin);
        let new_sums = || (vec![0.0; cols], vec![0.0; cols]);
        let (sums, squares) = x.sum_blocks(&origin, 16, new_sums, |block, (sums, squares)| {
            vectorized(
                #[inline(always)]
                || {
                    for row in block.padded().chunks_exact(block.stride()) {
                        for ((sum, square), value) in sums.iter_mut().zip(&mut *squares).zip(row) {
                            *sum += value;
                            *square += value * value;
                        }
                    }
                },
            );
        });

        let (mut means, mut variances) = (origin, squares);
        let limit = magnitude_limit::<T>();
        for (column, (mean, variance)) in means.iter_mut().zip(&mut variances).enumerate() {
            let shift = sums[column] / rows as f64;
            *mean += shift;
            *variance = (*variance / rows as f64 - shift * shift).abs();
            let size = mean.abs() + variance.sqrt() + shift.abs();
            if size != 0.0 && !(1.0 / limit..=limit).contains(&size) {
                x.require_finite()?;
                return Err(DataError::Magnitude { column, limit });
            }
        }
        Ok(Self { x, means, variances })
    }

    /// The data as they were given.
    pub fn matrix(&self) -> &Matrix<'a, T> {
        &self.x
    }

    /// The mean of each column.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    /// The variance of each column, with divisor n. Exactly zero for a constant column.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    /// The p × p covariance matrix, with divisor n.
    pub fn covariance(&self) -> Result<Mat<f64>, DataError> {
        let (rows, cols) = self.x.total_shape();
        // Each thread holds a sum for every level of the tree that merges them.
        DataError::check_available_memory(8.0 * Thin::<f64>::bytes_for(cols, cols))?;
        let new_sum = || GramSum::new(cols);
        let sum = self.x.sum_blocks(&self.means, cols / 2 + 16, new_sum, |b, sum| sum.add_wide(b));
        Ok(sum.finish() / rows as f64)
    }

    /// The transposed, centred data with column `j` times `scales[j]`: for when p exceeds n.
    pub fn transposed_copy(&self, scales: &[f64]) -> Result<Thin<f64>, DataError> {
        let (mut copy, means) = (self.x.transposed().to_thin()?, &self.means);
        copy.update_rows(|j, column| {
            column.iter_mut().for_each(|value| *value = (*value - means[j]) * scales[j])
        });
        Ok(copy)
    }
}

impl<T: Real> Matrix<'_, T> {
    /// A dense copy in `f64` of the rows of all the ranks.
    pub fn gather(&self) -> Result<Thin<f64>, DataError> {
        let local = self.clone().with_distribution(&Default::default()).to_thin()?;
        Ok(match self.distribution().is_local() {
            true => local,
            false => local.with_distribution(self.distribution()).gather(),
        })
    }

    /// A dense copy in `f64`.
    pub fn to_thin(&self) -> Result<Thin<f64>, DataError> {
        assert!(self.entry_distribution().is_local(), "distributed data must be gathered");
        DataError::check_available_memory(Thin::<f64>::bytes_for(self.nrows(), self.ncols()))?;
        let (mut copy, origin) = (Thin::zeros(self.nrows(), self.ncols()), vec![0.0; self.ncols()]);
        sweep(self.row_chunks(16), copy.view_mut(), |rows, chunk| {
            self.load_rows(chunk, rows, &origin)
        });
        Ok(copy)
    }

    /// Sets `out` to these `rows`, each less `origin`, on this thread.
    pub fn load_rows<U: Real>(&self, mut out: ThinMut<'_, U>, rows: Range<usize>, origin: &[f64]) {
        assert!((out.nrows(), out.ncols()) == (rows.len(), origin.len()));
        assert_eq!(origin.len(), self.ncols());
        let scale = self.scale.to_f64();
        let shifted = move |value: T, origin: f64| U::from_f64(value.to_f64() * scale - origin);
        if self.is_sparse() {
            for (local, row) in rows.enumerate() {
                let out = out.row_mut(local);
                out.iter_mut().zip(origin).for_each(|(out, &index)| *out = shifted(T::ZERO, index));
                self.visit_row(row, |j, v| out[j] = U::from_f64(v.to_f64() - origin[j]));
            }
            return;
        }
        let (stride, mut buffer) = (out.stride(), Vec::new());
        // In strips, so that the lines being written stay in cache.
        for strip in blocks(rows.clone(), 64) {
            let out = &mut out.padded_mut()[(strip.start - rows.start) * stride..];
            let block = self.tile(&mut buffer, strip, 0..self.ncols());
            if let Some(block) = block.try_as_row_major() {
                vectorized(
                    #[inline(always)]
                    move || {
                        for (row, out) in
                            out.chunks_exact_mut(stride).take(block.nrows()).enumerate()
                        {
                            let values = block.row(row).as_slice().iter().zip(origin);
                            for (out, (&value, &origin)) in out.iter_mut().zip(values) {
                                *out = shifted(value, origin);
                            }
                        }
                    },
                );
            } else {
                for (j, (column, &origin)) in block.col_iter().zip(origin).enumerate() {
                    let slots = out[j..].iter_mut().step_by(stride);
                    slots.zip(column.iter()).for_each(|(out, &v)| *out = shifted(v, origin));
                }
            }
        }
    }

    /// Calls `add(block, sums)` on every block of rows less `origin`, and merges the sums.
    fn sum_blocks<M: Merge>(
        &self,
        origin: &[f64],
        work_per_entry: usize,
        new_sums: impl Fn() -> M + Sync,
        add: impl Fn(ThinRef<'_, f64>, &mut M) + Sync,
    ) -> M {
        self.prepare_rows();
        let work_per_row = self.ncols().max(8).saturating_mul(work_per_entry);
        let local = sweep(Chunks::new(self.nrows(), work_per_row).coarse(), (), |rows, ()| {
            let mut sums = new_sums();
            let height =
                (work_per_entry.next_multiple_of(48)).min(BLOCK_ROWS).min(rows.len()).max(1);
            let mut scratch = Thin::zeros(height, self.ncols());
            for block in blocks(rows, height) {
                let mut shifted = scratch.first_rows_mut(block.len());
                self.load_rows(shifted.reborrow(), block, origin);
                add(shifted.view(), &mut sums);
            }
            sums
        });
        self.distribution().sum(local)
    }
}
