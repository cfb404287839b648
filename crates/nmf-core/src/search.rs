//! The starts of a plain NMF: how many there are, where each begins, and how closely it converges.
//!
//! Small problems have poor minima and long plateaus, and can afford to check for both. The budget is
//! counted from the shape of the data, so it does not depend on the machine.

use fit_core::{Effort, FitLoop, Run, StopRule};
use linalg_core::{Real, Thin, symmetric_eigen};
use nmf_init::Factors;

use crate::equilibration::{fit_equilibrated, fit_least_squares, is_dominated};
use crate::safeguarded::Safeguarded;
use crate::starting::Starter;
use crate::{Declarations, Factorization, Method, NmfError, Options, Problem, Side};

/// Multiply-adds of one iteration, summed over the starts. A problem is small if that allows two.
const START_BUDGET: f64 = 6e6;
const MAX_STARTS: usize = 8;
/// Multiply-adds of the iterations that have a tighter test.
const TIGHT_BUDGET: f64 = 1e9;
const MAX_TIGHT_ITERATIONS: usize = 2000;

/// The best factors of all the starts, and the run that gave them. `initial` replaces the default start.
pub(crate) fn find_factors<T: Real, M: Method>(
    estimator: &Factorization<M>,
    problem: &Problem<'_, T>,
    initial: Option<Factors<T>>,
    fit_loop: &mut FitLoop<'_>,
) -> Result<(Factors<T>, Run), NmfError> {
    let Factorization { method, options, known, .. } = estimator;
    let style = method.style(options.loss)?;
    let starter = Starter::new(options, known, problem, style, initial)?;
    // The solvers without momentum stay as they were published, and so does a start that was asked for.
    let is_adaptive = style.extrapolated
        && problem.declarations() == Declarations::PLAIN
        && problem.shrinkage().is_none()
        && known.fixed_count() < options.rank
        && known.warm_start.is_none();
    let schedule = match is_adaptive {
        true => Schedule::new(options, problem, estimator.budget_fraction),
        false => Schedule {
            start_count: options.starts,
            effort: Effort::NONE,
            first_kinds: vec![StartKind::Chosen],
        },
    };
    fit_loop.set_effort(schedule.effort);
    let prepare = |index| {
        let factors = match schedule.first_kinds.get(index).unwrap_or(&StartKind::Random) {
            StartKind::Chosen => starter.factors(0)?,
            StartKind::Random => starter.factors(index)?,
            StartKind::LeastSquares => {
                starter.factors_from(fit_least_squares(estimator, problem.least_squares())?)
            }
            StartKind::Equilibrated => starter.factors_from(fit_equilibrated(estimator, problem)?),
        };
        Safeguarded::new(method, problem, factors)
    };
    let (best, run) = fit_loop.best_of(schedule.start_count, prepare)?;
    Ok((best.finish(), run))
}

struct Schedule {
    start_count: usize,
    effort: Effort,
    /// The later starts are random.
    first_kinds: Vec<StartKind>,
}

enum StartKind {
    /// The one in the options, or the default for the solver.
    Chosen,
    Random,
    LeastSquares,
    Equilibrated,
}

impl Schedule {
    fn new<T: Real>(options: &Options, problem: &Problem<'_, T>, budget_fraction: f64) -> Self {
        let Options { rank: component_count, stop, specified, .. } = *options;
        let work = estimate_work(problem, component_count) / budget_fraction;
        let affordable_starts = ((START_BUDGET / work) as usize).min(MAX_STARTS);
        let is_small = affordable_starts >= 2;

        // A goal or a limit that ends a fit early asks for speed, and a tolerance of 0 for one exact run.
        let default = StopRule::default();
        let seeks_optimum = stop.error_target.is_none()
            && stop.factor_change.is_none()
            && (f64::MIN_POSITIVE..=default.tolerance).contains(&stop.tolerance);
        // One component has only one minimum.
        let is_thorough = is_small && seeks_optimum && component_count > 1;
        let has_restarts = is_thorough
            && stop.max_iterations >= default.max_iterations
            && !specified.starts
            && options.starts == 1
            && options.start.is_none();
        let is_tight = is_thorough && !specified.tolerance && stop.tolerance == default.tolerance;

        let mut schedule = Self {
            start_count: options.starts,
            effort: Effort::NONE,
            first_kinds: choose_start_kinds(options, problem, is_small),
        };
        if is_tight {
            let has_default_limit =
                !specified.max_iterations && stop.max_iterations == default.max_iterations;
            let limit = if has_default_limit { MAX_TIGHT_ITERATIONS } else { stop.max_iterations };
            schedule.effort.tight_iterations = ((TIGHT_BUDGET / work) as usize).min(limit);
        }
        if is_tight || has_restarts {
            schedule.effort.lower_bound = compute_lower_bound(problem, component_count);
        }
        if has_restarts {
            schedule.start_count = affordable_starts;
            // The two starts under Kullback–Leibler seldom fail alike. The other divergences have many minima.
            schedule.effort.agreeing_starts = Some(match problem.loss().beta() {
                1.0 => 2,
                2.0 => 3,
                _ => 4,
            });
        } else {
            schedule.first_kinds.truncate(1);
        }
        schedule
    }
}

/// The multiply-adds of an iteration. Those of the squared error count threefold, since it has fewer
/// poor minima to justify the cost.
fn estimate_work<T: Real>(problem: &Problem<'_, T>, component_count: usize) -> f64 {
    let (data, size) = (problem.data(), component_count as f64);
    let (rows, cols) = data.matrix().total_shape();
    let (entries, weight) = match problem.loss().beta() {
        1.0 => (data.summary().nonzeros as f64, 1.0),
        2.0 => (data.summary().nonzeros as f64, 3.0),
        _ => (data.entries(), 1.0),
    };
    weight * size * (entries + size * (rows + cols) as f64)
}

/// The first starts. They do not depend on the stop rule, which may change when a fit resumes.
fn choose_start_kinds<T: Real>(
    options: &Options,
    problem: &Problem<'_, T>,
    is_small: bool,
) -> Vec<StartKind> {
    use StartKind::*;
    let (data, beta) = (problem.data(), problem.loss().beta());
    let (rows, cols) = data.matrix().total_shape();
    let is_dense_counts = beta == 1.0
        && 2.0 * data.summary().nonzeros as f64 > data.entries()
        && problem.observed().missing_mask().is_none();
    if options.start.is_some()
        || problem.held(Side::Components) > 0
        || !(2..=rows.min(cols)).contains(&options.rank)
    {
        vec![Chosen]
    } else if is_dominated(problem, options.rank) {
        vec![Equilibrated, Chosen]
    } else if is_dense_counts && !is_small {
        // From singular vectors, one component often takes the background and two peaks share another.
        vec![LeastSquares]
    } else if beta == 2.0 {
        vec![Chosen, Random, Equilibrated]
    } else {
        vec![Chosen, Equilibrated]
    }
}

/// An objective that no factors go below, in the caller's units. For the squared error of complete
/// data it is that of the truncated SVD.
fn compute_lower_bound<T: Real>(problem: &Problem<'_, T>, component_count: usize) -> f64 {
    /// Beyond this the eigenvalues cost more than a start.
    const MAX_SIDE: usize = 128;
    /// Small sparse data can still be too large to make dense.
    const MAX_ENTRIES: f64 = 1e6;
    let matrix = problem.data().matrix();
    let (rows, cols) = matrix.total_shape();
    let is_known = problem.loss().is_frobenius() && problem.observed().missing_mask().is_none();
    let mut loss = 0.0;
    if is_known
        && rows.min(cols) <= MAX_SIDE
        && problem.data().entries() <= MAX_ENTRIES
        && let Ok(values) = matrix.gather()
    {
        let tall = if rows >= cols { values.as_mat() } else { values.as_mat().transpose() };
        let (eigenvalues, _) = symmetric_eigen(Thin::<f64>::from_mat(tall).gram().as_ref());
        loss = 0.5 * eigenvalues.iter().skip(component_count).sum::<f64>();
    }
    // A fit this close is exact for any purpose.
    let exact = (1e-12 * problem.baseline()).max(problem.min_loss(component_count));
    loss.max(exact) * problem.objective_scale()
}
