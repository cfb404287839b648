//! Sums over the rows of a basis that a pattern observes.
//!
//! Where the missing values are the fewer, such a sum is the total less the sum over the missing values. If that leaves
//! too few digits, as when a component lies almost wholly in the missing entries, it is added up directly.

use faer::MatRef;

use super::MissingMask;
use super::patterns::{Listing, Pattern};
use crate::kernels;
use crate::sweep::{Chunks, sweep};
use crate::{Real, Thin, ThinMut, ThinRef, dot, vectorized};

/// Rows added in working precision. They stay in cache from one tile of the result to the next.
const RUN: usize = 512;

/// Sets `sums` to the sum over the observed positions of `pattern`, of which `add(sums, sign, indices)`
/// adds any part. Every `step`-th sum is of positive terms, and shows how much has cancelled.
fn sum_observed<T: Real>(
    sums: &mut [f64],
    pattern: Pattern<'_>,
    (totals, step): (&[f64], usize),
    mut add: impl FnMut(&mut [f64], f64, &[u32]),
) {
    let mut observed = Vec::new();
    let indices = match pattern.listing {
        Listing::Observed => pattern.indices,
        Listing::Missing => {
            sums.copy_from_slice(totals);
            pattern.indices.chunks(RUN).for_each(|run| add(sums, -1.0, run));
            let min_fraction = T::EPSILON.cbrt();
            if sums.iter().zip(totals).step_by(step).all(|(&left, all)| left >= min_fraction * all)
            {
                return;
            }
            pattern.visit(Listing::Observed, |index| observed.push(index as u32));
            &observed
        }
    };
    sums.fill(0.0);
    indices.chunks(RUN).for_each(|run| add(sums, 1.0, run));
}

/// Buffers for the Gram matrices that the rows of the data see of a basis, one pattern at a time.
pub struct ObservedGram<'a, T> {
    missing_mask: &'a MissingMask,
    basis: &'a Thin<T>,
    /// Row-major, like `gram`.
    complete: Vec<f64>,
    gram: Vec<f64>,
    run: Thin<T>,
}

impl<'a, T: Real> ObservedGram<'a, T> {
    /// `basis` has a row for each column of the data, and the Gram matrix `complete`.
    pub fn new(
        missing_mask: &'a MissingMask,
        basis: &'a Thin<T>,
        complete: MatRef<'_, f64>,
    ) -> Self {
        let complete: Vec<f64> =
            complete.col_iter().flat_map(|column| column.iter()).copied().collect();
        let run = Thin::zeros(basis.ncols(), basis.ncols());
        Self { missing_mask, basis, gram: complete.clone(), complete, run }
    }

    /// Σ hhᵀ over the rows h of the basis that a `pattern` observes: k × k and symmetric.
    pub fn of(&mut self, pattern: usize) -> &mut [f64] {
        let Self { missing_mask, basis, complete, gram, run } = self;
        let size = basis.ncols();
        sum_observed::<T>(
            gram,
            missing_mask.rows.get(pattern),
            (complete, size + 1),
            |gram, sign, indices| {
                T::kernels().listed_gram(run.view_mut(), indices, basis.view());
                vectorized(
                    #[inline(always)]
                    || {
                        // Whole rows, which vectorise. What lies below the diagonal is replaced.
                        for (i, sums) in gram.chunks_exact_mut(size).enumerate() {
                            sums.iter_mut()
                                .zip(run.row(i))
                                .for_each(|(sum, v)| *sum += sign * v.to_f64());
                        }
                    },
                );
            },
        );
        for i in 1..size {
            let (above, row) = gram.split_at_mut(i * size);
            row.iter_mut()
                .zip(above.chunks_exact(size))
                .for_each(|(entry, upper)| *entry = upper[i]);
        }
        gram
    }
}

impl MissingMask {
    /// For each row of the data, the sum of the rows of `basis` that it observes.
    pub fn observed_sums<T: Real>(&self, basis: &Thin<T>) -> Thin<T> {
        let (size, totals) = (basis.ncols(), basis.column_sums());
        let mut of_patterns = Thin::zeros(self.rows.len(), size);
        let chunks = Chunks::new(self.rows.len(), basis.nrows() * basis.stride() / 2);
        sweep(chunks, of_patterns.view_mut(), |patterns, mut out| {
            let (mut sums, mut run, ones) = (vec![0.0; size], Thin::zeros(1, size), [T::ONE; RUN]);
            for (local, pattern) in patterns.enumerate() {
                sum_observed::<T>(
                    &mut sums,
                    self.rows.get(pattern),
                    (&totals, 1),
                    |sums, sign, columns| {
                        let indices = kernels::Pattern {
                            offsets: &[0, columns.len()],
                            columns,
                            upcoming: &[],
                        };
                        T::kernels().sparse_product(
                            run.view_mut(),
                            T::ONE,
                            indices,
                            &ones,
                            basis.view(),
                        );
                        sums.iter_mut()
                            .zip(run.row(0))
                            .for_each(|(sum, v)| *sum += sign * v.to_f64());
                    },
                );
                out.row_mut(local)
                    .iter_mut()
                    .zip(&sums)
                    .for_each(|(out, &sum)| *out = T::from_f64(sum));
            }
        });
        let mut of_rows = Thin::zeros(self.rows.pattern_indices.len(), size);
        of_rows.update_rows(|i, row| row.copy_from_slice(of_patterns.row(self.pattern_of(i))));
        of_rows
    }

    /// Fills the missing values of these `rows` with y = w·h, from their `weights` and the `basis`, and returns Σy².
    /// Adds each row's Σyh to `cross`, which makes a product with the observed entries one with all.
    ///
    /// # Panics
    ///
    /// If more than half of a row is missing.
    pub fn fill<T: Real>(
        &self,
        rows: &[usize],
        weights: ThinRef<'_, T>,
        basis: &Thin<T>,
        mut cross: Option<ThinMut<'_, T>>,
    ) -> f64 {
        let (kernels, mut run, mut square) = (T::kernels(), Thin::zeros(1, basis.ncols()), 0.0);
        let mut values = vec![T::ZERO; RUN + kernels.lanes()];
        for (local, &row) in rows.iter().enumerate() {
            let pattern = self.rows.outer(row);
            assert_eq!(pattern.listing, Listing::Missing);
            for columns in pattern.indices.chunks(RUN) {
                let indices =
                    kernels::Pattern { offsets: &[0, columns.len()], columns, upcoming: &[] };
                kernels.sampled_product(
                    &mut values,
                    indices,
                    weights.rows(local..local + 1),
                    basis.view(),
                );
                square += dot(&values[..columns.len()], &values[..columns.len()]);
                if let Some(cross) = &mut cross {
                    kernels.sparse_product(run.view_mut(), T::ONE, indices, &values, basis.view());
                    cross
                        .row_mut(local)
                        .iter_mut()
                        .zip(run.row(0))
                        .for_each(|(sum, &term)| *sum += term);
                }
            }
        }
        square
    }

    /// Σ y² over the observed entries of `Y = left · rightᵀ`.
    pub fn observed_square<T: Real>(&self, left: &Thin<T>, right: &Thin<T>) -> f64 {
        let (size, complete) = (right.ncols(), right.gram());
        let mut order: Vec<usize> = (0..left.nrows()).collect();
        order.sort_by_key(|&row| self.pattern_of(row));
        sweep(
            Chunks::new(order.len(), right.nrows() * right.stride()).coarse(),
            (),
            |indices, ()| {
                let (mut grams, mut sum) = (ObservedGram::new(self, right, complete.as_ref()), 0.0);
                for rows in
                    order[indices].chunk_by(|&a, &b| self.pattern_of(a) == self.pattern_of(b))
                {
                    let gram = grams.of(self.pattern_of(rows[0]));
                    for row in rows.iter().map(|&row| left.row(row)) {
                        let terms = gram.chunks_exact(size).zip(row);
                        sum += terms.map(|(outer, w)| w.to_f64() * dot(outer, row)).sum::<f64>();
                    }
                }
                sum
            },
        )
    }
}
