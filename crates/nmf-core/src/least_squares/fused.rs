//! The passes on the processor. On tall data both products come from one pass.

use linalg_core::faer::Mat;
use linalg_core::{GramSum, Real, Thin, ThinMut};
use nmf_init::Factors;

use super::masked::MaskedHalfStep;
use super::{HalfStep, LeastSquaresPasses, UpdatedComponents};
use crate::momentum::extrapolate_within;
use crate::{Costs, Method, Pair, Problem, Rule, Side, Subproblem};

pub(super) struct FusedPasses<'a, T: Real, R> {
    rule: &'a R,
    problem: &'a Problem<'a, T>,
    /// `XᵀW`.
    projected: Thin<T>,
}

impl<'a, T: Real, R> FusedPasses<'a, T, R> {
    pub fn new(rule: &'a R, problem: &'a Problem<'a, T>, component_count: usize) -> Self {
        Self {
            rule,
            problem,
            projected: Thin::zeros(problem.data().matrix().ncols(), component_count),
        }
    }
}

impl<T: Real, R: Rule> LeastSquaresPasses<T> for FusedPasses<'_, T, R> {
    type Pair = Factors<T>;

    fn extrapolate_components(
        &mut self,
        trial: &mut Factors<T>,
        current: &Factors<T>,
        momentum: f64,
    ) -> Mat<f64> {
        let new_gram = || GramSum::new(current.component_count());
        let gram = trial.ht.update_blocks(new_gram, |rows, mut ht, gram| {
            extrapolate_within(
                R::DECLARATIONS.signs.components,
                &mut ht,
                current.ht.rows(rows),
                momentum,
            );
            gram.add_roughly(ht.view());
        });
        gram.finish()
    }

    fn update_weights(
        &mut self,
        trial: &mut Factors<T>,
        current: &Factors<T>,
        momentum: f64,
        half_step: &HalfStep<T>,
    ) -> Mat<f64> {
        let Self { rule, problem, projected } = self;
        let extrapolate = |rows, w: &mut ThinMut<'_, T>| {
            extrapolate_within(R::DECLARATIONS.signs.weights, w, current.w.rows(rows), momentum);
        };
        // A row's neighbours must be extrapolated too before it is updated.
        let previous = R::DECLARATIONS.couples_rows.then(|| {
            trial.w.update_blocks(|| (), |rows, mut w, ()| extrapolate(rows, &mut w));
            trial.w.clone()
        });
        let masked = MaskedHalfStep::new(problem, half_step, &trial.ht, previous.as_ref());
        let gram = problem.data().matrix().update_and_project(
            &trial.ht,
            &mut trial.w,
            projected,
            || GramSum::new(current.component_count()),
            |rows, cross, mut w, gram| {
                if previous.is_none() {
                    extrapolate(rows.clone(), &mut w);
                }
                match &masked {
                    None => rule.update(
                        w.reborrow(),
                        cross,
                        &Subproblem::new(half_step, rows.start, previous.as_ref()),
                    ),
                    Some(step) => drop(step.update(*rule, rows, w.reborrow(), cross)),
                }
                gram.add(w.view());
            },
        );
        gram.finish()
    }

    fn update_components(
        &mut self,
        trial: &mut Factors<T>,
        half_step: &HalfStep<T>,
    ) -> UpdatedComponents {
        let (Self { rule, problem, projected }, component_count) =
            (&*self, trial.component_count());
        let previous = R::DECLARATIONS.couples_rows.then(|| trial.ht.clone());
        let masked = MaskedHalfStep::new(problem, half_step, &trial.w, previous.as_ref());
        let new_sums = || (GramSum::new(component_count), (0.0, 0.0));
        let (gram, (cross, square)) =
            trial.ht.update_blocks(new_sums, |rows, mut ht, (gram, (cross, square))| {
                let projected = projected.rows(rows.clone());
                match &masked {
                    None => rule.update(
                        ht.reborrow(),
                        projected,
                        &Subproblem::new(half_step, rows.start, previous.as_ref()),
                    ),
                    Some(step) => *square += step.update(*rule, rows, ht.reborrow(), projected),
                }
                gram.add(ht.view());
                *cross += ht.view().sum_pairs(projected, |a, b| a * b);
            });
        UpdatedComponents { gram: gram.finish(), cross, observed_square: masked.map(|_| square) }
    }

    fn compute_penalty(&self, factors: &Factors<T>) -> f64 {
        self.rule.compute_penalty(self.problem.view_factors(factors.parts()))
    }

    fn add_costs(&self, costs: &mut Costs, side: Side, factors: (&Thin<T>, &Thin<T>)) {
        self.rule.add_costs(costs, side, self.problem.view_factors(factors));
    }
}
