//! Passes that need the product only where a sparse matrix has entries.

use super::Model;
use crate::kernels::{DivergenceTerms, Pattern};
use crate::matrix::Compressed;
use crate::sweep::{blocks, sweep, within};
use crate::{Real, Thin, ThinMut, dot, inner_product};

/// Entries handled together. The rows of `right` that they name are read twice, the second time
/// from cache.
const BATCH: usize = 1024;

impl<T: Real> Model<'_, T> {
    /// Fills `numerator` and returns the loss. A zero adds its y to the loss and nothing to `numerator`.
    pub(super) fn kullback_leibler(
        self,
        x: &Compressed<'_, T>,
        numerator: &mut Thin<T>,
        right_sums: &[f64],
    ) -> f64 {
        let chunks = self.x.row_chunks(2 * self.right.stride());
        let loss_less_model = sweep(chunks, numerator.view_mut(), |rows, mut numerator| {
            let mut model = vec![T::ZERO; BATCH + T::kernels().lanes()];
            let mut part = Thin::zeros(1, numerator.ncols());
            let (mut total, mut start) = (0.0, rows.start);
            while start < rows.end {
                let offsets = &x.offsets[start..=rows.end];
                let fitting =
                    offsets[1..].iter().take_while(|&end| end - offsets[0] <= BATCH).count();
                let batch = start..start + fitting.max(1);
                let mut numerator = numerator.rows_mut(within(&rows, &batch));
                if fitting > 0 {
                    total += self.batch(numerator, &mut model, x, start, &offsets[..=fitting]);
                } else {
                    numerator.padded_mut().fill(T::ZERO);
                    for piece in blocks(offsets[0]..offsets[1], BATCH) {
                        total += self.batch(
                            part.view_mut(),
                            &mut model,
                            x,
                            start,
                            &[piece.start, piece.end],
                        );
                        numerator.combine(part.view(), |sum, term| sum + term);
                    }
                }
                start = batch.end;
            }
            total
        });
        if !self.with_loss {
            return 0.0;
        }
        let left_sums = self.left.sum_local_columns(|value| value);
        loss_less_model + dot(&left_sums, right_sums)
    }

    /// Fills `numerator` from the entries between `offsets`, which belong to rows from `first_row` on,
    /// and returns Σ d(x, y) − y over them.
    fn batch(
        self,
        numerator: ThinMut<'_, T>,
        model: &mut [T],
        x: &Compressed<'_, T>,
        first_row: usize,
        offsets: &[usize],
    ) -> f64 {
        let (kernels, right) = (T::kernels(), self.right.view());
        let (pattern, data) = x.block(offsets, self.right);
        kernels.sampled_product(
            model,
            pattern,
            self.left.rows(first_row..first_row + numerator.nrows()),
            right,
        );
        let (scale, with_sums) = (self.x.scale, self.with_loss);
        let sums = kernels.divergence_terms(DivergenceTerms {
            beta: 1.0,
            scale,
            data,
            model,
            denominator: &mut [],
            with_sums,
        });
        kernels.sparse_product(
            numerator,
            T::ONE,
            Pattern { upcoming: &[], ..pattern },
            model,
            right,
        );
        sums.loss - sums.model
    }

    /// Σ x(x − 2y) over the stored entries, plus ‖Y‖², all in `f64`.
    pub(super) fn squared_distance(self, x: &Compressed<'_, T>) -> f64 {
        let stored = sweep(self.x.row_chunks(8 * self.right.stride()), (), |rows, ()| {
            let mut sum = 0.0;
            for row in rows {
                let (columns, values) = x.outer(row);
                for (&column, &value) in columns.iter().zip(values) {
                    let model = dot(self.left.row(row), self.right.row(column as usize));
                    let value = (value * self.x.scale).to_f64();
                    sum += value * (value - 2.0 * model);
                }
            }
            sum
        });
        let [left, right] = [self.left, self.right].map(|factor| factor.local_gram().finish());
        stored + inner_product(left.as_ref(), right.as_ref())
    }
}
