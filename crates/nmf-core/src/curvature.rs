//! The curvature of a β-divergence, approximated so that all the rows of a factor share it.

use linalg_core::faer::Mat;
use linalg_core::{GramSum, Real, Thin, blocks, dot, sweep};

use crate::{Factor, Loss};

/// The expected Hessian in row i of `W` is `H · diag(yᵢⱼᵝ⁻²) · Hᵀ`. If `Y` is near the outer
/// product of its row and column means, as in images and spectra, that is one matrix times a number
/// for each row. For the squared error it is exact.
#[non_exhaustive]
pub struct Curvature {
    /// β − 2.
    exponent: f64,
    /// The mean row of the factor that is being updated.
    pub factor_means: Vec<f64>,
    /// That of the other factor.
    pub fixed_means: Vec<f64>,
    /// The mean of `Y`.
    pub overall_mean: f64,
}

impl Curvature {
    /// The curvature in the rows of `factor`, which is either factor.
    pub fn new<F: Factor>(loss: Loss, factor: &F, fixed_factor: &F) -> Self {
        let [factor_means, fixed_means] = [factor, fixed_factor].map(|factor| {
            let rows = factor.shape().0 as f64;
            factor.column_sums().iter().map(|sum| sum / rows).collect::<Vec<_>>()
        });
        let overall_mean = dot(&factor_means, &fixed_means);
        Self { exponent: loss.beta() - 2.0, factor_means, fixed_means, overall_mean }
    }

    /// The matrix: the Gram matrix of `fixed_factor` with its rows weighted.
    pub fn shared<T: Real>(&self, fixed_factor: &Thin<T>) -> Mat<f64> {
        const BLOCK_ROWS: usize = 256;
        let sum = sweep(fixed_factor.square_chunks(), (), |rows, ()| {
            let mut sum = GramSum::new(fixed_factor.ncols());
            let mut scaled = Thin::zeros(BLOCK_ROWS.min(rows.len()), fixed_factor.ncols());
            for block in blocks(rows, BLOCK_ROWS) {
                for (local, row) in block.clone().map(|i| fixed_factor.row(i)).enumerate() {
                    let root = T::from_f64(self.weight(dot(row, &self.factor_means)).sqrt());
                    scaled
                        .row_mut(local)
                        .iter_mut()
                        .zip(row)
                        .for_each(|(out, &value)| *out = root * value);
                }
                sum.add_roughly(scaled.rows(0..block.len()));
            }
            sum
        });
        fixed_factor.distribution().sum(sum).finish()
    }

    /// The number for one row of `factor`. It is 1 for a row of average size.
    pub fn of_row<T: Real>(&self, row: &[T]) -> f64 {
        self.weight(dot(row, &self.fixed_means) / self.overall_mean)
    }

    /// `meanᵝ⁻²`, or 0 for a line of zeros. The squared error weights every line alike, signed ones too.
    fn weight(&self, mean: f64) -> f64 {
        let integer_exponent = self.exponent as i32;
        match mean > 0.0 || self.exponent == 0.0 {
            false => 0.0,
            // The usual losses have whole exponents, which are much cheaper.
            true if self.exponent == f64::from(integer_exponent) => mean.powi(integer_exponent),
            true => mean.powf(self.exponent),
        }
    }
}
