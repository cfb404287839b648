//! Starts from a short least-squares fit, with the largest rows and columns scaled down.
//!
//! Where a few rows or columns dwarf the others, all the components are drawn to them, and then part so
//! slowly that the fit seems to have converged. Scaling rows and columns keeps the rank, so a fit of the
//! scaled data, scaled back, starts with the components already apart.

use fit_core::StopRule;
use linalg_core::{Matrix, Real, Thin};
use nmf_init::{Factors, NonNegative};

use crate::ridge_initialization::{RidgeInitialization, Sweeps};
use crate::safeguarded::iterate;
use crate::starting::Starter;
use crate::{Factorization, Loss, Method, NmfError, Problem, Rule};

const ITERATIONS: usize = 30;
/// The fraction of Σx² in as many rows or columns as there are components that counts as dominance.
const DOMINANT_FRACTION: f64 = 0.99;
/// Norms above this quantile are scaled down to it.
const QUANTILE: f64 = 0.9;

/// Whether a few rows or columns hold nearly all of the data, and a scaled copy can be made.
pub(crate) fn is_dominated<T: Real>(problem: &Problem<'_, T>, component_count: usize) -> bool {
    let (matrix, summary) = (problem.data().matrix(), problem.data().summary());
    let threshold = DOMINANT_FRACTION * summary.sum_of_squares;
    let has_dominant_rows = |x: &Matrix<'_, T>| {
        let (rows, cols) = x.total_shape();
        let count = component_count.min(rows / 4);
        // The largest entry rules most data out without a pass over them.
        summary.max.powi(2) * (count * cols) as f64 > threshold && {
            let squares = x.sum_rows(|value| value * value);
            let largest = x.distribution().largest(&squares, count);
            let local_sum: f64 = largest
                .iter()
                .filter_map(|&row| Some(squares[x.distribution().locate(row)?]))
                .sum();
            x.distribution().sum(local_sum) > threshold
        }
    };
    !matrix.is_out_of_core()
        && (has_dominant_rows(matrix) || has_dominant_rows(&matrix.transposed()))
}

/// A short fit of a `problem` under the squared error.
pub(crate) fn fit_least_squares<T: Real, M: Method>(
    estimator: &Factorization<M>,
    problem: Problem<'_, T>,
) -> Result<Factors<T>, NmfError> {
    if problem.observed().missing_mask().is_some() {
        return Ok(RidgeInitialization::new(estimator, &problem)?.factors);
    }
    let start = Starter::new(&estimator.options, &estimator.known, &problem, Sweeps::STYLE, None)?
        .factors(0)?;
    let rule = StopRule { max_iterations: ITERATIONS, ..StopRule::default() };
    // The estimator's own method is tuned, and has passes on any device.
    match estimator.method.style(Loss::Frobenius).is_ok() {
        true => iterate(&estimator.method, &problem, start, rule),
        false => iterate(&Sweeps, &problem, start, rule),
    }
}

/// Factors of `problem` from a short fit of its equilibrated data.
pub(crate) fn fit_equilibrated<T: Real, M: Method>(
    estimator: &Factorization<M>,
    problem: &Problem<'_, T>,
) -> Result<Factors<T>, NmfError> {
    let matrix = problem.data().matrix();
    // A large column enlarges every row too, and the other way round. So the more uneven side goes first,
    // and the other is measured without its effect.
    let measure = |x: &Matrix<'_, T>| [x, &x.transposed()].map(compute_excess_norms);
    let divide = |[of_rows, of_columns]: &[Vec<f64>; 2]| {
        matrix.map_indexed::<T>(|row, column, value| value / (of_rows[row] * of_columns[column]))
    };
    let mut scales = measure(matrix);
    let [row_peak, column_peak] =
        scales.each_ref().map(|scales| scales.iter().copied().fold(1.0, f64::max));
    let second = usize::from(matrix.distribution().max(row_peak) > column_peak);
    scales[second].fill(1.0);
    scales[second] = std::mem::take(&mut measure(&divide(&scales)?.view())[second]);
    let (scaled, [row_scales, column_scales]) = (divide(&scales)?, scales);
    let data = NonNegative::new(scaled.view())?;
    let (data_scale, observed) =
        (data.data_scale(), problem.observed().with_values(data.matrix().clone()));
    let mut factors = fit_least_squares(estimator, problem.least_squares_on(&observed))?;
    factors.w.scale_rows(&row_scales);
    factors.ht.scale_rows(&column_scales);
    factors.scale(data_scale.sqrt(), data_scale.sqrt());
    Ok(factors)
}

/// For each row, its norm as a multiple of the quantile of the norms, or 1 if that is more.
fn compute_excess_norms<T: Real>(x: &Matrix<'_, T>) -> Vec<f64> {
    let squares = x.sum_rows(|value| value * value);
    let all = Thin::from_fn(squares.len(), 1, |i, _| squares[i])
        .with_distribution(x.distribution())
        .gather();
    let mut positive =
        Vec::from_iter(all.as_mat().col(0).iter().copied().filter(|&square| square > 0.0));
    positive.sort_unstable_by(f64::total_cmp);
    let limit = positive.get((QUANTILE * positive.len().saturating_sub(1) as f64) as usize);
    squares
        .iter()
        .map(|square| limit.map_or(1.0, |limit| (square / limit).sqrt().max(1.0)))
        .collect()
}
