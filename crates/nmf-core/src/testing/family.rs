//! The checks of a family that has constraints and a solver of its own.

use fit_core::Estimator;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Observed, Real};
use nmf_init::Start;

use super::case::{Case, VALID};
use super::invariants::{examine, require};
use super::{Invariant, Reference, Violation, for_cases};
use crate::{Loss, Penalty, Refit, Side, Signs, Solved, Stop};

/// The objective and the constraints of a family, written from its documentation and not from its solver.
pub trait FamilyProperties {
    /// The family's builder.
    type Estimator: Refit;

    /// The estimator under test, with `component_count` components from this `start`, and this stop rule.
    fn create_estimator(
        &self,
        component_count: usize,
        start: Start,
        tolerance: f64,
        max_iterations: usize,
    ) -> Self::Estimator;

    /// What the objective adds to the loss at `W` and `H`. `fit` has any constants that were chosen from the data.
    fn compute_penalty<T: Real>(
        &self,
        fit: &FitOf<Self, T>,
        weights: MatRef<'_, f64>,
        components: MatRef<'_, f64>,
    ) -> f64;

    /// Moves a `row` of the factor on `side` to the nearest feasible point.
    fn project(&self, side: Side, row: &mut [f64]);

    /// The part of the history of `fit` that must never rise.
    fn get_monotone_history<'a, T: Real>(&self, fit: &'a FitOf<Self, T>) -> &'a [f64];
}

type FitOf<P, T> = <<P as FamilyProperties>::Estimator as Estimator>::Fit<T>;

/// Checks that fits are non-negative, feasible, monotone and truly reported: from every start, in both
/// precisions, on dense and sparse data of any scale, with and without missing values. Tightly converged
/// fits must also be stationary.
pub fn check_family(properties: &impl FamilyProperties) -> Result<(), Violation> {
    let loss = properties.create_estimator(1, Start::Random, 0.0, 0).loss_function();
    for (seed, start) in Start::ALL.into_iter().enumerate() {
        for_cases(seed as u64, loss, start, Signs::NON_NEGATIVE, |case| {
            let stop = (1e-4, [0, 2, 30][case.seed as usize % 3]);
            match case.seed % 2 {
                0 => check_fit::<f32, _>(properties, case, loss, stop, false),
                _ => check_fit::<f64, _>(properties, case, loss, stop, false),
            }
        })?;
    }
    for_cases(u64::MAX, loss, Start::Random, Signs::NON_NEGATIVE, |case| {
        check_fit::<f64, _>(properties, case, loss, (1e-13, 20_000), true)
    })
}

fn check_fit<T: Real, P: FamilyProperties>(
    properties: &P,
    case: &Case,
    loss: Loss,
    (tolerance, max_iterations): (f64, usize),
    is_stationary: bool,
) -> Result<(), Violation> {
    let x = case.create_data::<T>(case.seed % 5 < 2);
    let estimator =
        properties.create_estimator(case.component_count, case.start, tolerance, max_iterations);
    let fit = case
        .with_storage(&x, |x| estimator.run(&Observed::nan_missing(x).expect(VALID), &mut (), None))
        .expect(VALID);
    let Solved { factors, objective, stop } = P::Estimator::get_solution(&fit);
    let compute_penalty =
        |w: MatRef<'_, f64>, h: MatRef<'_, f64>| properties.compute_penalty(&fit, w, h);
    let reference =
        Reference::new(x.as_ref(), loss, Penalty::default()).with_method_penalty(&compute_penalty);
    examine(&reference, (factors.weights(), factors.components()), objective)?;

    let history = properties.get_monotone_history(&fit);
    let descends = history.is_sorted_by(|a, b| a >= b) && stop != Stop::Stalled;
    require(descends, Invariant::MonotoneLoop, || format!("the fit {stop} after {history:?}"))?;

    let factors = [factors.w.to_mat_in(), factors.ht.to_mat_in()];
    let distance = measure_projected_step(properties, &factors, 0.0, &reference);
    require(distance <= 8.0 * T::EPSILON, Invariant::Feasible, || {
        format!("a row is {distance} from its projection")
    })?;
    if is_stationary {
        // Short, so that the step stays near the point if the feasible set is not convex.
        const STEP: f64 = 1e-6;
        let residual = measure_projected_step(properties, &factors, STEP, &reference) / STEP;
        require(residual < 1e-4, Invariant::Stationary, || {
            format!("it is {residual}, and the fit {stop}")
        })?;
    }
    Ok(())
}

/// The most that a projected gradient step of this relative `length` moves any entry of `W` or `Hᵀ`,
/// as a fraction of that factor's norm. The gradient is taken by finite differences.
fn measure_projected_step(
    properties: &impl FamilyProperties,
    factors: &[Mat<f64>; 2],
    length: f64,
    reference: &Reference<'_>,
) -> f64 {
    let compute_objective =
        |[w, ht]: &[Mat<f64>; 2]| reference.objective(w.as_ref(), ht.transpose());
    let (objective, mut shifted, mut largest) =
        (compute_objective(factors), factors.clone(), 0.0f64);
    for (index, side) in [Side::Weights, Side::Components].into_iter().enumerate() {
        let norm = factors[index].norm_l2();
        // A row without data has zero weights, whatever the constraints.
        for (i, row) in
            factors[index].row_iter().enumerate().filter(|(_, row)| row.norm_max() > 0.0)
        {
            let mut moved = Vec::from_iter(row.iter().copied());
            for j in (0..moved.len()).filter(|_| length > 0.0) {
                shifted[index][(i, j)] += 1e-7 * norm;
                moved[j] -= length * norm * (compute_objective(&shifted) - objective)
                    / (1e-7 * reference.size());
                shifted[index][(i, j)] = row[j];
            }
            properties.project(side, &mut moved);
            largest = moved
                .iter()
                .zip(row.iter())
                .map(|(a, b)| (a - b).abs() / norm)
                .fold(largest, f64::max);
        }
    }
    largest
}
