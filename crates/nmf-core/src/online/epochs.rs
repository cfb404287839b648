//! An online fit of a whole matrix: passes over its rows in shuffled batches.

use fit_core::{Estimator, Feature, FitLoop, Observer, OptionError, Solver, Step};
use linalg_core::{Observed, Real, Seed, Thin, in_pool};
use nmf_init::Factors;

use super::statistics::SufficientStatistics;
use super::{DecaySchedule, FIRST_ITERATIONS, Online, enough_rows, learn};
use crate::canonical::Finished;
use crate::driver::build_fit;
use crate::loss::convergence_scale;
use crate::pipeline::validate_input;
use crate::views::RowIndices;
use crate::{
    Factorization, Family, Fit, KnownFactors, Method, NmfError, Problem, Requirements,
    ValidatedInput,
};

impl<T: Real, M: Method> Online<T, M> {
    /// Learns from all of `x`, in shuffled batches of about `batch_rows`, pass after pass.
    ///
    /// A pass counts as an iteration. The fit has converged when a pass gains no more than the
    /// tolerance for each of its batches. The history holds the objectives of the batches as they
    /// came, which can rise; its first value is the loss of a model that explains nothing.
    pub fn fit<'x>(
        &mut self,
        x: impl Into<Observed<'x, T>>,
        batch_rows: usize,
        observer: &mut dyn Observer,
    ) -> Result<Fit<T>, NmfError> {
        let Self { estimator, decay, statistics, first_rows, .. } = self;
        let fit = fit_in_batches(estimator, (statistics, decay), &x.into(), batch_rows, observer)?;
        *first_rows = Default::default();
        Ok(fit)
    }
}

/// [`Online::fit`], from any `statistics` of earlier batches.
pub(crate) fn fit_in_batches<T: Real, M: Method>(
    estimator: &Factorization<M>,
    (statistics, decay): (&mut Option<SufficientStatistics<T>>, &mut DecaySchedule),
    x: &Observed<'_, T>,
    batch_rows: usize,
    observer: &mut dyn Observer,
) -> Result<Fit<T>, NmfError> {
    estimator.capabilities().require(Feature::required_by(x).chain([Feature::Online]))?;
    let options = estimator.options;
    let mut fit_loop = FitLoop::new(options.stop, observer)?;
    OptionError::require_at_least_one("batch_size", batch_rows)?;
    OptionError::require_at_least_one("max_iterations", options.stop.max_iterations)?;
    // The first batch validates the known factors.
    let requirements = Requirements {
        factor_pairs: 3,
        starts: 1,
        known: &KnownFactors::default(),
        ..estimator.requirements()?
    };
    let mut buffer = Vec::new();
    let ValidatedInput { original, data } = validate_input(&requirements, x, &mut buffer)?;
    let problem = Problem::new(&original, data, estimator)?;
    let x = original.zero_filled();
    let rows = x.nrows();

    let batches = rows.div_ceil(batch_rows);
    // A lone batch is the whole problem, which the full solver finishes much sooner.
    let first_iterations =
        if batches == 1 { options.stop.max_iterations } else { FIRST_ITERATIONS };
    if statistics.is_none() && batch_rows < enough_rows(estimator).min(rows) {
        let first = &Seed(options.seed).permutation(rows)[..enough_rows(estimator).min(rows)];
        learn(
            estimator,
            (statistics, decay),
            x.select_rows(first),
            RowIndices::Listed(first.into()),
            first_iterations,
        )?;
    }
    let mut failure = Ok(());
    let mut passes = 0..;
    let pass = || {
        let mut order = Seed(options.seed).branch(passes.next()?).permutation(rows);
        let objectives = order.chunks_mut(rows.div_ceil(batches)).map(|batch| {
            batch.sort_unstable();
            learn(
                estimator,
                (statistics, decay),
                x.select_rows(batch),
                RowIndices::Listed(batch.into()),
                first_iterations,
            )
        });
        in_pool(|| objectives.sum::<Result<f64, NmfError>>())
            .map_err(|error| failure = Err(error))
            .ok()
    };
    let baseline = problem.baseline() * problem.objective_scale();
    let run = fit_loop.run(&mut Passes { pass, objective: baseline, baseline, batches });
    failure?;

    let component_count = options.rank;
    let factors = match statistics {
        None => Factors::zeros(x.shape(), component_count),
        Some(statistics) => {
            // Each factor holds the square root of the unit. The weights are yet to be found, and
            // the penalties need only their norms.
            let (norms, fraction) = (statistics.weight_norms(), decay.remembered().sqrt());
            let w = Thin::from_fn(rows, component_count, |_, j| T::from_f64(norms[j] / fraction));
            let (mut factors, scale) = (
                Factors { w, ht: statistics.ht.clone() },
                (statistics.data_scale / problem.data().data_scale()).sqrt(),
            );
            factors.scale(scale, scale);
            factors
        }
    };
    let finished = Finished::new(estimator, &original, &problem, factors, (true, false))?;
    build_fit(&estimator.method, &problem, finished, (fit_loop, run))
}

struct Passes<P> {
    /// Makes a pass and returns the sum of its batches' objectives, unless it failed.
    pass: P,
    objective: f64,
    baseline: f64,
    batches: usize,
}

impl<P: FnMut() -> Option<f64>> Solver for Passes<P> {
    fn objective(&self) -> f64 {
        self.objective
    }

    fn step(&mut self) -> Step {
        let Some(objective) = (self.pass)() else { return Step::Failed };
        self.objective = objective;
        Step::Moved
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        let scale = convergence_scale(self.objective, self.baseline);
        // The first pass flatters itself: its first batch was fitted before it was measured.
        matches!(history, [_, _, .., before, now] if before - now <= tolerance * self.batches as f64 * scale)
    }
}
