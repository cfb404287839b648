//! Gram matrices `AᵀA` of thin matrices, always in `f64`.
//!
//! Objectives are differences of large terms built from these, so `f32` sums would drown the
//! progress that a stop rule looks for.

use faer::Mat;

use crate::sweep::{Merge, blocks, sweep};
use crate::{Real, ReductionTerms, Thin, ThinRef};

/// Rows widened to `f64` at a time; they stay in the first-level cache.
const BLOCK_ROWS: usize = 64;

/// A Gram matrix that is being added up, block by block.
pub struct GramSum {
    /// Only the upper triangle is complete.
    upper: Thin<f64>,
    widened: Thin<f64>,
}

impl GramSum {
    /// An empty sum for blocks of `cols` columns.
    pub fn new(cols: usize) -> Self {
        Self { upper: Thin::zeros(cols, cols), widened: Thin::zeros(BLOCK_ROWS, cols) }
    }

    /// Adds `blockᵀ · block`.
    pub fn add<T: Real>(&mut self, block: ThinRef<'_, T>) {
        for rows in blocks(0..block.nrows(), BLOCK_ROWS) {
            let mut widened = self.widened.first_rows_mut(rows.len());
            T::kernels().widen(widened.reborrow(), block.rows(rows));
            self.upper.view_mut().add_upper_gram(widened.view());
        }
    }

    /// The same for a block that needs no widening.
    pub fn add_wide(&mut self, block: ThinRef<'_, f64>) {
        self.upper.view_mut().add_upper_gram(block);
    }

    /// The same, twice as fast for `f32` but with its rounding: enough to choose a step by.
    pub fn add_roughly<T: Real>(&mut self, block: ThinRef<'_, T>) {
        let size = block.ncols();
        let (mut part, mut widened) = (Thin::zeros(size, size), Thin::zeros(size, size));
        part.view_mut().add_upper_gram(block);
        T::kernels().widen(widened.view_mut(), part.view());
        self.upper.merge(widened);
    }

    /// The symmetric matrix.
    pub fn finish(&self) -> Mat<f64> {
        let size = self.upper.ncols();
        Mat::from_fn(size, size, |i, j| self.upper[(i.min(j), i.max(j))])
    }
}

impl Merge for GramSum {
    fn merge(&mut self, later: Self) {
        self.upper.merge(later.upper);
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        (0..self.upper.nrows()).for_each(|row| terms.list(&mut self.upper.row_mut(row)[row..]));
    }
}

impl<T: Real> Thin<T> {
    /// `selfᵀ · self`.
    pub fn gram(&self) -> Mat<f64> {
        self.distribution().sum(self.local_gram()).finish()
    }

    /// This rank's part of it.
    pub(crate) fn local_gram(&self) -> GramSum {
        sweep(self.square_chunks(), (), |rows, ()| {
            let mut sum = GramSum::new(self.ncols());
            sum.add(self.rows(rows));
            sum
        })
    }
}
