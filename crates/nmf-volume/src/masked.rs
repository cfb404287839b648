//! The objective on the observed entries of data with missing values, and its step on imputed data.

use linalg_core::{Observed, Real};
use nmf_core::{Factors, Refinement};

use crate::alternation::Alternation;
use crate::problem::{PairSummary, Problem};

pub(crate) struct Masked<'a, T: Real> {
    /// Scaled.
    pub x: &'a Observed<'a, T>,
    /// That of the first imputation.
    pub problem: Problem<'a>,
    /// What an objective of 1 stands for in the caller's units.
    pub objective_scale: f64,
}

impl<T: Real> Refinement<f64> for Masked<'_, T> {
    fn imputes(&self) -> bool {
        true
    }

    fn update(&self, current: &Factors<f64>, imputation: &Factors<f64>) -> Factors<f64> {
        self.x.with_imputed((&imputation.w, &imputation.ht), |source| {
            let start = PairSummary::new(&current.w, current.ht.clone());
            Alternation::improve(&Problem { source, ..self.problem }, start).to_factors()
        })
    }

    fn compute_objective(&self, Factors { w, ht }: &Factors<f64>) -> f64 {
        let penalty = self.problem.penalty;
        let volume =
            penalty.of_weights(w.gram().as_ref()) + penalty.of_components(ht.gram().as_ref());
        (0.5 * self.x.sum_squared_residuals(w, ht) + volume) * self.objective_scale
    }

    fn convergence_scale(&self, _: f64) -> f64 {
        self.problem.penalty.lambda * self.objective_scale
    }

    fn rounding(&self) -> f64 {
        // That of the inner steps, and that of the imputed values.
        let of_imputation = T::EPSILON * T::EPSILON * self.problem.half_square;
        16.0 * (self.problem.rounding() + of_imputation) * self.objective_scale
    }
}
