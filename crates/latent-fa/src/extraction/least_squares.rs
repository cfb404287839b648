//! Least squares: ½‖R − Ψ − LLᵀ‖², where the best L for a given Ψ comes from the leading
//! eigenpairs of R − Ψ.

use fit_core::{Solver, Step};
use linalg_core::{LeadingEigen, Thin};

use super::bounded::{Criterion, Evaluation};
use super::{Factors, squared_row_norms};
use crate::sample::Moments;

/// As a function of ψ. Its minimum is the minimum residual solution (Harman and Jones, 1966).
pub(super) struct Residual<'a> {
    moments: &'a Moments,
    solver: LeadingEigen,
    squared_norm: f64,
    floor: f64,
}

impl<'a> Residual<'a> {
    pub fn new(moments: &'a Moments, factors: usize, floor: f64) -> Self {
        let solver = LeadingEigen::new(moments.shape().1, factors);
        Self { moments, solver, squared_norm: moments.squared_norm(), floor }
    }
}

impl Criterion for Residual<'_> {
    type Detail = Factors;

    fn bounds(&self, _: usize) -> (f64, f64) {
        (self.floor, 1.0)
    }

    fn evaluate(&mut self, uniquenesses: &[f64], accuracy: f64) -> Evaluation<Factors> {
        let reduced = |block: &Thin<f64>| {
            let mut image = self.moments.times(block);
            image.update_rows(|j, row| {
                row.iter_mut()
                    .zip(block.row(j))
                    .for_each(|(out, value)| *out -= uniquenesses[j] * value)
            });
            image
        };
        let pairs = self.solver.solve(&reduced, accuracy);
        let values: Vec<f64> = pairs.values.iter().map(|value| value.max(0.0)).collect();
        let reduced_norm =
            self.squared_norm + uniquenesses.iter().map(|psi| psi * (psi - 2.0)).sum::<f64>();

        let mut loadings = pairs.vectors;
        let curvature = squared_row_norms(&loadings)
            .iter()
            .map(|leverage| (1.0 - leverage).max(0.05).powi(2))
            .collect();
        loadings.scale_columns(&values.iter().map(|value| value.sqrt()).collect::<Vec<_>>());
        let factors = Factors { loadings, uniquenesses: uniquenesses.to_vec() };
        Evaluation {
            value: 0.5 * (reduced_norm - values.iter().map(|value| value * value).sum::<f64>()),
            rounding: 64.0 * f64::EPSILON * self.squared_norm,
            gradient: factors
                .communalities()
                .iter()
                .zip(uniquenesses)
                .map(|(common, psi)| common + psi - 1.0)
                .collect(),
            error: pairs.residual,
            curvature,
            detail: factors,
        }
    }
}

/// Principal axes: sets each uniqueness to what the loadings leave, and extracts again. That
/// minimises over Ψ and L in turn, so the residual never rises.
pub(super) struct PrincipalAxis<'a> {
    residual: Residual<'a>,
    pub evaluation: Evaluation<Factors>,
}

impl<'a> PrincipalAxis<'a> {
    pub fn new(mut residual: Residual<'a>, uniquenesses: &[f64]) -> Self {
        Self { evaluation: residual.evaluate(uniquenesses, 1e-4), residual }
    }

    /// The next uniquenesses, and the largest change that they make.
    fn next(&self) -> (Vec<f64>, f64) {
        let current = &self.evaluation.detail.uniquenesses;
        let next: Vec<f64> = current
            .iter()
            .zip(&self.evaluation.gradient)
            .map(|(psi, slope)| (psi - slope).max(self.residual.floor))
            .collect();
        let change = next.iter().zip(current).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        (next, change)
    }
}

impl Solver for PrincipalAxis<'_> {
    fn objective(&self) -> f64 {
        self.evaluation.value
    }

    fn step(&mut self) -> Step {
        let (next, change) = self.next();
        self.evaluation = self.residual.evaluate(&next, 0.01 * change);
        Step::Moved
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.next().1.max(self.evaluation.error) < tolerance
    }
}
