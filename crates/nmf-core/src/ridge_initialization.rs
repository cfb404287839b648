//! A short fit under the squared error, from which data with missing values get their start and their ridge.
//!
//! Nothing in the loss holds the model down where a value is missing. So a component can serve two unrelated
//! parts that meet only in the missing entries, with values there that are a hundred times too large. A slight
//! L2 penalty rules that out, and its size must follow from the noise, which takes a fit to know.

use fit_core::StopRule;
use linalg_core::{Real, ThinMut, ThinRef};
use nmf_init::Factors;

use crate::safeguarded::iterate;
use crate::starting::Starter;
use crate::{Factorization, Method, NmfError, Problem, RowSubproblem, Rule, Signs, Subproblem};

/// The iterations between one estimate of the noise and the next.
const ROUNDS: [usize; 2] = [10, 15];
/// Iterations without the ridge before the last estimate, or its own bias would pass for noise.
const FREE_ITERATIONS: usize = 5;

pub(crate) struct RidgeInitialization<T: Real> {
    pub factors: Factors<T>,
    /// As a unit-free L2 penalty.
    pub ridge: f64,
}

/// HALS, without the tuning of `nmf-mu`.
pub(crate) struct Sweeps;

impl Rule for Sweeps {
    fn update<T: Real>(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
        sub.quadratic.descend(rows, cross, 4);
    }

    fn update_row(&self, row: &mut [f64], mut sub: RowSubproblem<'_>) {
        sub.descend(row, 3);
    }
}

impl<T: Real> RidgeInitialization<T> {
    pub fn new<M: Method>(
        estimator: &Factorization<M>,
        problem: &Problem<'_, T>,
    ) -> Result<Self, NmfError> {
        match problem.declarations().signs {
            Signs::NON_NEGATIVE => Self::fit(&Sweeps, estimator, problem),
            // Non-negative sweeps would take every negative entry for noise.
            _ => Self::fit(&estimator.method, estimator, problem),
        }
    }

    fn fit<M>(
        method: &impl Method,
        estimator: &Factorization<M>,
        problem: &Problem<'_, T>,
    ) -> Result<Self, NmfError> {
        let plain = problem.least_squares();
        let (rows, cols) = problem.data().matrix().shape();
        // A ridge r adds r² to the squared relative error e². Fitting one more component to the noise
        // adds about e²(n + p)/np, and a tenth of that is too little to sway a fit or a choice of k.
        let ridge_for = |factors: &Factors<T>| {
            let error = plain.relative_error(factors, plain.objective(factors));
            error * (0.1 * (1.0 / rows as f64 + 1.0 / cols as f64)).sqrt()
        };
        let mut factors =
            Starter::new(&estimator.options, &estimator.known, &plain, Sweeps::STYLE, None)?
                .factors(0)?;
        for max_iterations in ROUNDS {
            let steadied = problem.least_squares().with_ridge(ridge_for(&factors));
            factors = iterate(
                method,
                &steadied,
                factors,
                StopRule { max_iterations, ..StopRule::default() },
            )?;
        }
        let rule = StopRule { max_iterations: FREE_ITERATIONS, ..StopRule::default() };
        Ok(Self { ridge: ridge_for(&iterate(method, &plain, factors.clone(), rule)?), factors })
    }
}
