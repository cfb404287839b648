//! What a row of data, with or without missing values, says about its factors.
//!
//! With M = I + LᵀΨ⁻¹L over the variables present, the factors have covariance M⁻¹ and mean
//! M⁻¹LᵀΨ⁻¹z. Scores, the likelihood of new rows and the full-information fit all start here.

use std::f64::consts::TAU;
use std::ops::Range;

use linalg_core::faer::Mat;
use linalg_core::{
    Cholesky, Chunks, Matrix, Merge, Real, SplitRows, Thin, blocks, dot, invert_in_place, sweep,
    vectorized,
};

use crate::extraction::Factors;
use crate::incomplete::take_missing;

/// Values in a block of rows, so that it stays in cache.
const BLOCK_VALUES: usize = 1 << 14;

/// A model, prepared for rows in the caller's units.
#[derive(Clone, Debug)]
pub(crate) struct Posterior {
    /// In the caller's units.
    pub factors: Factors,
    /// Ψ⁻¹L.
    weights: Thin<f64>,
    /// Ψ⁻¹LM⁻¹: a complete row's mean factors are its deviations times this.
    regression: Thin<f64>,
    /// Lᵀ.
    patterns: Thin<f64>,
    /// M, for a complete row.
    information: Thin<f64>,
    /// Each ln 2πψⱼ.
    log_noises: Vec<f64>,
    pub complete: FactorPosterior,
}

/// What is known of the factors of any row with one set of missing values.
#[derive(Clone, Debug)]
pub(crate) struct FactorPosterior {
    /// M⁻¹.
    pub covariance: Thin<f64>,
    /// ln det M.
    log_determinant: f64,
    /// Σ ln 2πψⱼ over the variables present.
    log_noise: f64,
}

impl FactorPosterior {
    /// `matrix` is M.
    fn new(mut matrix: Thin<f64>, log_noise: f64) -> Self {
        // It fails only on a trial step so wild that M overflows; the NaN then rejects that step.
        let log_determinant = invert_in_place(matrix.view_mut()).unwrap_or(f64::NAN);
        Self { covariance: matrix, log_determinant, log_noise }
    }
}

/// Some rows, and their factors.
pub(crate) struct Block {
    /// The rows less the means, with zeros for the missing values.
    deviations: Thin<f64>,
    /// The mean factors of each row.
    pub means: Thin<f64>,
    /// Each row that has missing values, with where they are.
    pub incomplete: Vec<(usize, Vec<usize>, FactorPosterior)>,
}

impl Posterior {
    /// For standardised `factors` of variables with these standard deviations.
    pub fn new(mut factors: Factors, scales: &[f64]) -> Self {
        factors.loadings.scale_rows(scales);
        factors.uniquenesses.iter_mut().zip(scales).for_each(|(psi, scale)| *psi *= scale * scale);
        let (weights, precision) = factors.weights_and_precision();
        let information = Thin::from_mat(precision.as_ref());
        let log_noises = Vec::from_iter(factors.uniquenesses.iter().map(|psi| (TAU * psi).ln()));
        let complete = FactorPosterior::new(information.clone(), log_noises.iter().sum());
        let (regression, patterns) = (
            weights.times(complete.covariance.as_mat()),
            Thin::from_mat(factors.loadings.as_mat().transpose()),
        );
        Self { factors, weights, regression, patterns, information, log_noises, complete }
    }

    /// Calls `visit(block, its rows within the output, output, sums)` on the rows of `x`, in parallel.
    pub fn sweep<T: Real, O: SplitRows, M: Merge>(
        &self,
        x: &Matrix<'_, T>,
        means: &[f64],
        output: O,
        new_sums: impl Fn() -> M + Sync,
        visit: impl Fn(&Block, Range<usize>, &mut O, &mut M) + Sync,
    ) -> M {
        let (variables, size) = (x.ncols(), self.weights.ncols());
        x.prepare_rows();
        sweep(
            Chunks::new(x.nrows(), (variables + 32) * (3 * size + 32)).coarse(),
            output,
            |rows, mut output| {
                let mut sums = new_sums();
                let mut block = Block {
                    deviations: Thin::zeros(0, variables),
                    means: Thin::zeros(0, size),
                    incomplete: Vec::new(),
                };
                for part in blocks(
                    0..rows.len(),
                    (BLOCK_VALUES / variables).next_multiple_of(24).clamp(24, 192),
                ) {
                    if part.len() != block.means.nrows() {
                        (block.deviations, block.means) =
                            (Thin::zeros(part.len(), variables), Thin::zeros(part.len(), size));
                    }
                    x.load_rows(
                        block.deviations.view_mut(),
                        rows.start + part.start..rows.start + part.end,
                        means,
                    );
                    self.infer(&mut block);
                    visit(&block, part, &mut output, &mut sums);
                }
                sums
            },
        )
    }

    fn infer(&self, Block { deviations, means, incomplete }: &mut Block) {
        means.view_mut().set_product(deviations.as_mat(), self.regression.view());
        incomplete.clear();
        // A missing value has spread to its row's whole product.
        for row in (0..means.nrows()).filter(|&row| means[(row, 0)].is_nan()) {
            let mut missing_values = Vec::new();
            take_missing(deviations.row_mut(row), &mut missing_values);
            let factor_posterior = self.factor_posterior_without(&missing_values);
            incomplete.push((row, missing_values, factor_posterior));
        }
        let mut evidence = Thin::zeros(1, means.ncols());
        for &(row, _, ref factor_posterior) in &*incomplete {
            evidence
                .view_mut()
                .set_product(deviations.rows(row..row + 1).as_mat(), self.weights.view());
            let covariance = factor_posterior.covariance.view();
            means.view_mut().rows_mut(row..row + 1).set_product(evidence.as_mat(), covariance);
        }
    }

    fn factor_posterior_without(&self, missing_values: &[usize]) -> FactorPosterior {
        let mut information = self.information.clone();
        let (stride, mut values) = (information.stride(), information.view_mut());
        vectorized(
            #[inline(always)]
            move || {
                for &j in missing_values {
                    let (rows, weights) = (
                        values.padded_mut().chunks_exact_mut(stride),
                        self.weights.rows(j..j + 1).padded(),
                    );
                    for (row, loading) in rows.zip(self.factors.loadings.row(j)) {
                        row.iter_mut()
                            .zip(weights)
                            .for_each(|(entry, weight)| *entry -= loading * weight);
                    }
                }
            },
        );
        let lost_noise: f64 = missing_values.iter().map(|&j| self.log_noises[j]).sum();
        FactorPosterior::new(information, self.complete.log_noise - lost_noise)
    }

    /// Ψ⁻¹(z − Le) with zeros for the missing values, and the log-likelihood of each row.
    pub fn residuals(&self, block: &Block) -> (Thin<f64>, Vec<f64>) {
        let mut residuals = Thin::zeros(block.means.nrows(), self.patterns.ncols());
        residuals.view_mut().set_product(block.means.as_mat(), self.patterns.view());
        residuals.view_mut().combine(block.deviations.view(), |fitted, value| value - fitted);
        let mut beliefs = vec![&self.complete; residuals.nrows()];
        for (row, missing_values, factor_posterior) in &block.incomplete {
            missing_values.iter().for_each(|&j| residuals[(*row, j)] = 0.0);
            beliefs[*row] = factor_posterior;
        }
        let mut scaled = vec![0.0; residuals.ncols()];
        let of_row = |(row, factor_posterior): (usize, &FactorPosterior)| {
            let (errors, factors) = (residuals.row_mut(row), block.means.row(row));
            scaled
                .iter_mut()
                .zip(&*errors)
                .zip(&self.factors.uniquenesses)
                .for_each(|((out, error), psi)| *out = error / psi);
            // zᵀΣ⁻¹z as a sum of squares, which cannot cancel however small a uniqueness is.
            let distance = dot(errors, &scaled) + dot(factors, factors);
            errors.copy_from_slice(&scaled);
            -0.5 * (factor_posterior.log_noise + factor_posterior.log_determinant + distance)
        };
        let log_likelihoods = beliefs.into_iter().enumerate().map(of_row).collect();
        (residuals, log_likelihoods)
    }

    /// The p × p precision matrix Ψ⁻¹ − BM⁻¹Bᵀ, or `None` if there is no memory for it.
    pub fn precision(&self) -> Option<Mat<f64>> {
        let mut precision = self.weights.left_product(self.regression.as_mat())?;
        precision *= -1.0;
        self.factors
            .uniquenesses
            .iter()
            .enumerate()
            .for_each(|(j, psi)| precision[(j, j)] += psi.recip());
        Some(precision)
    }
}

impl FactorPosterior {
    /// (I − M⁻¹)⁻¹, which turns mean factors into Bartlett's. `None` if some factor has no evidence.
    pub fn unshrinking(&self) -> Option<Mat<f64>> {
        let size = self.covariance.nrows();
        let explained = Mat::<f64>::identity(size, size) - self.covariance.as_mat();
        let inverse = Cholesky::new(explained.as_ref(), 1e-9).ok()?.inverse();
        (inverse.norm_max() < 1e8).then_some(inverse)
    }
}
