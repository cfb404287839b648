//! Missing values for a family whose solvers need complete data.
//!
//! A plain NMF of the observed entries imputes the others. The family's own solver fits those
//! completed data, and a [`Refinement`] then minimizes the objective on the observed entries alone.
//! Imputing from the current `WH` majorizes the squared error (Srebro and Jaakkola, 2003), so any
//! descent step on the completed data is one on the observed entries too.

use fit_core::{Solver, State, Step, StopRule, has_plateaued};
use linalg_core::{DataError, Observed, Real, Thin, in_pool};
use nmf_init::{Factors, NonNegative};

use crate::momentum::extrapolate;
use crate::ridge_initialization::{RidgeInitialization, Sweeps};
use crate::safeguarded::iterate;
use crate::{Factorization, Momentum, NmfError, Problem, ValidatedInput};

/// Calls `work` on the scaled data. A plain NMF of `component_count` components imputes any missing values.
pub fn with_completed_data<T: Real, R>(
    input: &ValidatedInput<'_, T>,
    (component_count, seed): (usize, u64),
    work: impl FnOnce(&NonNegative<'_, T>) -> R,
) -> Result<R, NmfError> {
    let ValidatedInput { original, data } = input;
    if original.missing_mask().is_none() {
        return Ok(work(data));
    }
    if !data.matrix().is_out_of_core() {
        // This copy, and that of one step of the refinement.
        DataError::check_available_memory(2.0 * data.entries() * size_of::<T>() as f64)?;
    }
    let estimator = Factorization::with_method(component_count, Sweeps).seed(seed);
    let problem = Problem::new(original, data.clone(), &estimator)?;
    let RidgeInitialization { factors, ridge } = RidgeInitialization::new(&estimator, &problem)?;
    let Factors { w, ht } =
        iterate(&Sweeps, &problem.with_ridge(ridge), factors, StopRule::default())?;
    Ok(input
        .scaled()
        .with_imputed((&w, &ht), |completed| work(&data.with_matrix(completed.clone()))))
}

/// A family's objective on the observed entries, and its step on factors of the precision `U`.
pub trait Refinement<U: Real>: Sync {
    /// Whether [`update`](Self::update) imputes. If not, it gets no momentum.
    fn imputes(&self) -> bool;

    /// The factors after one step from `current`, with any missing values taken from `imputation`.
    fn update(&self, current: &Factors<U>, imputation: &Factors<U>) -> Factors<U>;

    /// The objective, in the caller's units.
    fn compute_objective(&self, factors: &Factors<U>) -> f64;

    /// What the tolerance is relative to, at this `objective`.
    fn convergence_scale(&self, objective: f64) -> f64;

    /// The largest increase of the objective that counts as convergence and not as failure.
    fn rounding(&self) -> f64;
}

/// A [`Refinement`] as a monotone solver for the fit loop. The imputation is extrapolated, because
/// without momentum a step gains only in proportion to the observed fraction.
pub struct Refiner<'a, T: Real, U: Real> {
    x: &'a Observed<'a, T>,
    refinement: &'a dyn Refinement<U>,
    current: Factors<U>,
    previous: Factors<U>,
    objective: f64,
    momentum: Momentum,
}

impl<'a, T: Real, U: Real> Refiner<'a, T, U> {
    /// The solver at `start`, for the scaled data `x`.
    pub fn new(
        x: &'a Observed<'a, T>,
        refinement: &'a dyn Refinement<U>,
        start: Factors<U>,
    ) -> Self {
        let objective = refinement.compute_objective(&start);
        let momentum = Momentum::new(refinement.imputes());
        Self { x, refinement, previous: start.clone(), current: start, objective, momentum }
    }

    /// The current factors.
    pub fn finish(self) -> Factors<U> {
        self.current
    }

    fn propose(&self) -> (Factors<U>, f64) {
        let extrapolated = |current: &Thin<U>, previous: &Thin<U>| {
            let mut factor = previous.clone();
            extrapolate(&mut factor.view_mut(), current.view(), self.momentum.coefficient());
            factor
        };
        let imputation = Factors {
            w: extrapolated(&self.current.w, &self.previous.w),
            ht: extrapolated(&self.current.ht, &self.previous.ht),
        };
        let trial = self.refinement.update(&self.current, &imputation);
        let objective = self.refinement.compute_objective(&trial);
        (trial, objective)
    }
}

impl<T: Real, U: Real> Solver for Refiner<'_, T, U> {
    fn objective(&self) -> f64 {
        self.objective
    }

    fn step(&mut self) -> Step {
        let (trial, objective) = in_pool(|| self.propose());
        let step =
            self.momentum.accept_or_reject(objective - self.objective, self.refinement.rounding());
        if step == Step::Moved {
            self.previous = std::mem::replace(&mut self.current, trial);
            self.objective = objective;
        }
        step
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        has_plateaued(history, tolerance, self.refinement.convergence_scale(self.objective))
    }

    fn relative_error(&self) -> Option<f64> {
        let total = self.x.zero_filled().summary().sum_of_squares.max(f64::MIN_POSITIVE);
        Some((self.x.sum_squared_residuals(&self.current.w, &self.current.ht) / total).sqrt())
    }

    fn relative_change(&self) -> Option<f64> {
        Some(self.current.relative_change(&self.previous))
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        for Factors { w, ht } in [&mut self.current, &mut self.previous] {
            state.matrices([w, ht]);
        }
        state.value(&mut self.objective);
        self.momentum.exchange(state);
    }
}
