//! The objective on the observed entries of data with missing values, and the steps that lower it.
//!
//! A hard fit alternates exactly: each factor is what `transform` gives for the other. That leaves a
//! row free to change its cluster, which values imputed from that cluster would discourage. A soft
//! fit descends on imputed data.

use linalg_core::{Observed, Real, Seed, Thin};
use nmf_core::support::convergence_scale;
use nmf_core::{Factors, Refinement};
use nmf_init::NonNegative;

use crate::counts::get_zero_fraction;
use crate::finishing::{Solution, with_unit_weights};
use crate::problem::Problem;
use crate::relaxed::{Penalized, RelaxedPair};
use crate::{Form, Model, Options, Orthogonal, Solver};

/// Passes of a soft fit for each imputation.
const SOFT_PASSES: usize = 3;

pub struct Masked<'a, T: Real> {
    options: &'a Options,
    /// Scaled, and in the solver's orientation.
    x: &'a Observed<'a, T>,
    data: &'a NonNegative<'a, T>,
    smoothing: f64,
}

impl<'a, T: Real> Masked<'a, T> {
    /// `data` holds the values of `x`.
    pub fn new(options: &'a Options, x: &'a Observed<'a, T>, data: &'a NonNegative<'a, T>) -> Self {
        let smoothing =
            if options.loss.is_frobenius() { 0.0 } else { get_zero_fraction(x, data.summary()) };
        Self { options, x, data, smoothing }
    }

    pub fn finish(&self, factors: Factors<T>) -> Solution<T> {
        let mut factors = with_unit_weights(factors);
        let is_frobenius = self.options.loss.is_frobenius();
        if self.options.soft.is_none() && self.options.orthogonal == Orthogonal::Weights {
            let w = self.solve_factor(self.x, &factors.ht, Orthogonal::Weights, self.smoothing);
            // Of two equal components the first would take every row.
            let keeps_clusters = !w.column_norms().contains(&0.0);
            let solved = with_unit_weights(Factors { w, ht: factors.ht.clone() });
            if keeps_clusters
                && (is_frobenius
                    || self.compute_objective(&solved) <= self.compute_objective(&factors))
            {
                factors = solved;
            }
        }
        let divergence = (!is_frobenius).then(|| self.compute_objective(&factors));
        Solution { factors, divergence, smoothing: self.smoothing }
    }

    /// The best factor for the rows of `x`, given `fixed_factor`.
    fn solve_factor(
        &self,
        x: &Observed<'_, T>,
        fixed_factor: &Thin<T>,
        orthogonal: Orthogonal,
        smoothing: f64,
    ) -> Thin<T> {
        let form = Form { orthogonal, ..self.options.form(smoothing) };
        Model::of_transposed(form, fixed_factor.clone()).solve_weights(x)
    }

    fn alternate(&self, ht: &Thin<T>, smoothing: f64) -> Factors<T> {
        let mut w = self.solve_factor(self.x, ht, Orthogonal::Weights, smoothing);
        w.normalize_columns();
        Factors { ht: self.solve_factor(&self.x.transposed(), &w, Orthogonal::Components, 0.0), w }
    }

    fn get_objective_scale(&self) -> f64 {
        self.data.data_scale().powf(self.options.loss.beta())
    }
}

impl<T: Real> Refinement<T> for Masked<'_, T> {
    fn imputes(&self) -> bool {
        self.options.soft.is_some()
    }

    fn update(&self, current: &Factors<T>, imputation: &Factors<T>) -> Factors<T> {
        if self.imputes() {
            return self.x.with_imputed((&imputation.w, &imputation.ht), |x| {
                let mut descent = Penalized::new(
                    &Problem::new(x.clone()),
                    current.component_count(),
                    Solver::Penalty,
                    None,
                    Seed(0),
                );
                let mut pair = RelaxedPair::new(imputation.clone(), x);
                (0..SOFT_PASSES)
                    .for_each(|_| descent.descend(&mut pair, x, self.options.strengths()));
                pair.factors
            });
        }
        // A smoothed step can leave a poor cluster, but need not descend.
        let smoothed = self.alternate(&current.ht, self.smoothing);
        match self.smoothing == 0.0
            || self.compute_objective(&smoothed) < self.compute_objective(current)
        {
            true => smoothed,
            false => self.alternate(&current.ht, 0.0),
        }
    }

    fn compute_objective(&self, factors: &Factors<T>) -> f64 {
        let loss = self.options.loss.between(self.x, self.data.summary(), factors);
        let penalty = self.options.strengths().value(&factors.w.gram(), &factors.ht.gram());
        (loss + penalty) * self.get_objective_scale()
    }

    fn convergence_scale(&self, objective: f64) -> f64 {
        match self.options.loss.is_frobenius() {
            true => convergence_scale(
                objective,
                0.5 * self.data.summary().sum_of_squares * self.get_objective_scale(),
            ),
            false => objective,
        }
    }

    fn rounding(&self) -> f64 {
        // A row avoids a component of which it observes almost nothing, even at a slightly higher loss.
        let relative = if self.imputes() { 64.0 * T::EPSILON } else { f64::INFINITY };
        relative * self.data.summary().sum_of_squares.max(1.0) * self.get_objective_scale()
    }
}
