//! The checks of one case.

use linalg_core::Real;
use linalg_core::faer::MatRef;
use nmf_init::Factors;

use super::case::{VALID, create_problem};
use super::{Case, Invariant, Placement, Reference, Violation};
use crate::starting::Starter;
use crate::{Method, Sign, Stop};

const ITERATIONS: usize = 20;

pub fn require(
    holds: bool,
    invariant: Invariant,
    evidence: impl FnOnce() -> String,
) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation { invariant, evidence: evidence() }) }
}

/// What rounding may add to an `objective`.
pub fn slack<T: Real>(reference: &Reference, objective: f64) -> f64 {
    (32.0 * T::EPSILON).max(1e-12) * (reference.size() + objective)
}

/// Checks a pair of factors against the objective `reported` for them, and returns the true one.
pub fn examine<T: Real>(
    reference: &Reference,
    (weights, components): (MatRef<'_, T>, MatRef<'_, T>),
    reported: f64,
) -> Result<f64, Violation> {
    for (factor, sign) in
        [(weights, reference.signs.weights), (components, reference.signs.components)]
    {
        let is_allowed = |value: f64| value.is_finite() && (value >= 0.0 || sign == Sign::Any);
        let entries = linalg_core::Matrix::from(factor).find(|value| !is_allowed(value));
        require(entries.is_none(), Invariant::NonNegative, || {
            format!("{entries:?} in {}", T::NAME)
        })?;
    }
    let objective = reference.objective(weights, components);
    let agrees = (reported - objective).abs() <= slack::<T>(reference, objective);
    require(agrees, Invariant::TrueObjective, || {
        format!("{reported} is really {objective} in {}", T::NAME)
    })?;
    Ok(objective)
}

pub fn bare_steps<T: Real, M: Method + Clone>(
    placement: &impl Placement,
    method: &M,
    case: &Case,
) -> Result<(), Violation> {
    let estimator = case.create_estimator(method);
    case.with_data::<T, _>(method, placement, |x, reference| {
        let problem = create_problem(x, &estimator);
        let style = method.style(problem.loss()).expect("the method takes this loss");
        let start = Starter::new(&estimator.options, &estimator.known, &problem, style, None)
            .and_then(|starter| starter.factors(0));
        let mut alternation = method.begin(&problem, start.expect(VALID));
        let mut before = f64::INFINITY;
        for iteration in 0..ITERATIONS {
            let mut factors: Factors<T> = alternation.current().clone();
            factors.scale(problem.data().data_scale().sqrt(), problem.data().data_scale().sqrt());
            let reported = alternation.objective().total();
            let pair = (factors.weights(), factors.components());
            let now = examine(reference, pair, reported * problem.objective_scale())?;
            require(now <= before + slack::<T>(reference, now), Invariant::MonotoneStep, || {
                format!("step {iteration} goes from {before} to {now} in {}", T::NAME)
            })?;
            before = now;
            if alternation.propose(0.0).total() <= reported || !alternation.fall_back() {
                alternation.accept();
            }
        }
        Ok(())
    })
}

pub fn full_fit<T: Real, M: Method + Clone>(
    placement: &impl Placement,
    method: &M,
    case: &Case,
) -> Result<(), Violation> {
    case.with_data::<T, _>(method, placement, |x, reference| {
        let mut last = f64::INFINITY;
        // First the loop's own last iterate, then the finished fit. That must be no worse if a row's
        // loss is convex; otherwise solving afresh can find another local minimum.
        for final_solve in [false, true] {
            let estimator =
                case.create_estimator(method).max_iterations(ITERATIONS).final_solve(final_solve);
            let fit = estimator.fit(&x).expect(VALID);
            let (pair, history) =
                ((fit.weights.as_ref(), fit.model.components()), &fit.report.history);
            let now = examine(reference, pair, fit.report.objective)?;
            let descends = history.is_sorted_by(|a, b| a >= b)
                && fit.report.stop != Stop::Stalled
                && (now <= last.min(history[fit.report.iterations]) + slack::<T>(reference, now)
                    || (final_solve && !(1.0..=2.0).contains(&estimator.options.loss.beta())));
            require(descends, Invariant::MonotoneLoop, || {
                format!("{now} after {:?} in {}", fit.report, T::NAME)
            })?;
            last = now;
        }
        Ok(())
    })
}

pub fn stationarity<M: Method + Clone>(
    placement: &impl Placement,
    method: &M,
    case: &Case,
) -> Result<(), Violation> {
    let case = case.well_posed();
    let estimator = case.create_estimator(method).tolerance(1e-13);
    // Multiplicative updates converge sublinearly near a zero of the solution.
    let is_sublinear = method.style(estimator.options.loss).is_ok_and(|style| style.multiplicative);
    let bound = if is_sublinear { 3e-3 } else { 1e-5 };
    case.with_data::<f64, _>(method, placement, |x, reference| {
        let held = estimator.known.fixed_count();
        let check_within = |iteration_limit| {
            let fit = estimator.clone().max_iterations(iteration_limit).fit(&x).expect(VALID);
            let residual =
                reference.kkt_residual(fit.weights.as_ref(), fit.model.components(), held);
            require(residual < bound, Invariant::Stationary, || {
                format!("it is {residual} after {} iterations", fit.report.iterations)
            })
        };
        // Most fits meet the bound long before they meet the tolerance.
        check_within(300).or_else(|_| check_within(3000)).or_else(|_| check_within(50_000))
    })
}
