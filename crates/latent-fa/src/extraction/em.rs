//! Expectation–maximisation (Rubin and Thayer, 1982), and the likelihood of any loadings.

use std::f64::consts::TAU;

use fit_core::{Solver, Step};
use linalg_core::faer::Mat;
use linalg_core::{Cholesky, Lu, Thin, dot, inner_product, multiply};

use super::Factors;
use crate::sample::Moments;

/// What the data say about the factors f under a model: means over the samples.
struct Expectation {
    log_likelihood: f64,
    /// z·fᵀ, p × k.
    cross: Thin<f64>,
    /// f·fᵀ.
    squares: Mat<f64>,
}

impl Expectation {
    /// Only the k × k matrix M is inverted, as Σ⁻¹ = Ψ⁻¹ − BM⁻¹Bᵀ.
    fn new(moments: &Moments, diagonal: &[f64], factors: &Factors) -> Self {
        let (weights, precision) = factors.weights_and_precision();
        let precision = Lu::new(precision.as_ref());
        let covariance = precision.inverse();
        // Each row's expected factors are z times this.
        let regression = weights.times(covariance.as_ref());
        let cross = moments.times(&regression);
        let explained = inner_product(weights.as_mat().transpose(), cross.as_mat().transpose());
        let unique = |(psi, variance): (&f64, &f64)| TAU.ln() + psi.ln() + variance / psi;
        let total = factors.uniquenesses.iter().zip(diagonal).map(unique).sum::<f64>()
            + precision.log_determinant();
        Self {
            log_likelihood: -0.5 * (total - explained),
            squares: regression.cross(&cross) + covariance,
            cross,
        }
    }
}

/// For each sample of the standardised variables.
pub(super) fn log_likelihood(moments: &Moments, factors: &Factors) -> f64 {
    Expectation::new(moments, &moments.diagonal(), factors).log_likelihood
}

pub(super) struct Em<'a> {
    moments: &'a Moments,
    diagonal: Vec<f64>,
    floor: f64,
    pub factors: Factors,
    expectation: Expectation,
}

impl<'a> Em<'a> {
    pub fn new(moments: &'a Moments, factors: Factors, floor: f64) -> Self {
        let diagonal = moments.diagonal();
        Self {
            expectation: Expectation::new(moments, &diagonal, &factors),
            moments,
            diagonal,
            floor,
            factors,
        }
    }
}

impl Solver for Em<'_> {
    fn objective(&self) -> f64 {
        -self.expectation.log_likelihood
    }

    /// The regression of each variable on the factors, which are then rescaled to unit covariance.
    /// That rescaling keeps the ascent and much quickens it (Liu, Rubin and Wu, 1998).
    fn step(&mut self) -> Step {
        let Expectation { cross, squares, .. } = &self.expectation;
        let Ok(squares) = Cholesky::new(squares.as_ref(), 0.0) else { return Step::Failed };
        let loadings = cross.times(multiply(squares.inverse().as_ref(), squares.lower()).as_ref());
        let left =
            |j: usize| (self.diagonal[j] - dot(loadings.row(j), loadings.row(j))).max(self.floor);
        self.factors =
            Factors { uniquenesses: (0..loadings.nrows()).map(left).collect(), loadings };
        self.expectation = Expectation::new(self.moments, &self.diagonal, &self.factors);
        Step::Moved
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        history.last_chunk().is_some_and(|[before, after]| before - after < tolerance)
    }
}
