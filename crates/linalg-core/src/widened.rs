//! Products in `f64` with data of either precision, for objectives that `f32` cannot resolve.

use crate::sweep::{Chunks, blocks, sweep, within};
use crate::{Matrix, Real, Thin};

/// Values widened at a time; they stay in the first- or second-level cache.
const BLOCK_VALUES: usize = 1 << 12;

impl<T: Real> Matrix<'_, T> {
    /// `X · basis`. Data in `f32` are widened a block at a time, on the processor even if they have a
    /// device copy.
    pub fn times_in_f64(&self, basis: &Thin<f64>) -> Thin<f64> {
        if let Some(wide) = T::as_f64(self) {
            return wide.times(basis);
        }
        let local = if self.is_wide() {
            self.sum_widened_columns(basis)
        } else {
            self.rows_times_in_f64(basis)
        };
        self.column_distribution().sum(local.with_distribution(self.distribution()))
    }

    fn sum_widened_columns(&self, basis: &Thin<f64>) -> Thin<f64> {
        let (lines, origin) = (self.transposed(), vec![0.0; self.nrows()]);
        let height = block_rows(lines.ncols());
        sweep(
            Chunks::new(lines.nrows(), lines.ncols() * (basis.stride() + 4)).coarse(),
            (),
            |rows, ()| {
                let (mut sums, mut scratch) =
                    (Thin::zeros(self.nrows(), basis.ncols()), Thin::zeros(height, lines.ncols()));
                for block in blocks(rows, height) {
                    let mut widened = scratch.first_rows_mut(block.len());
                    lines.load_rows(widened.reborrow(), block.clone(), &origin);
                    sums.view_mut()
                        .add_product(widened.view().as_mat().transpose(), basis.rows(block));
                }
                sums
            },
        )
    }

    /// `X · basis` in `f64`, such that a row of the result depends on that row of `X` alone, to the last bit.
    pub fn rows_times_in_f64(&self, basis: &Thin<f64>) -> Thin<f64> {
        let mut product =
            Thin::zeros(self.nrows(), basis.ncols()).with_distribution(self.distribution());
        if let Some(wide) = T::as_f64(self) {
            wide.update_rows(basis, &mut product, |_, cross, mut out| {
                out.padded_mut().copy_from_slice(cross.padded())
            });
        } else if self.is_sparse() {
            self.prepare_rows();
            product.update_rows(|row, out| {
                self.visit_row(row, |j, value| {
                    out.iter_mut()
                        .zip(basis.row(j))
                        .for_each(|(out, term)| *out += value.to_f64() * term)
                });
            });
        } else {
            let (origin, height) = (vec![0.0; self.ncols()], block_rows(self.ncols()));
            sweep(
                self.row_chunks(basis.stride() + 4).coarse(),
                product.view_mut(),
                |rows, mut out| {
                    let mut scratch = Thin::zeros(height.min(rows.len()), self.ncols());
                    for block in blocks(rows.clone(), height) {
                        let mut widened = scratch.first_rows_mut(block.len());
                        self.load_rows(widened.reborrow(), block.clone(), &origin);
                        out.rows_mut(within(&rows, &block))
                            .set_product(widened.view().as_mat(), basis.view());
                    }
                },
            );
        }
        product
    }
}

fn block_rows(cols: usize) -> usize {
    (BLOCK_VALUES / cols.max(1)).next_multiple_of(24).clamp(24, 192)
}
