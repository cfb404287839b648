//! Keeping a stream's earlier components, and finding its new ones, when its rows are not shuffled.
//!
//! The running sums forget early rows, and all k components settle on the first kind of row. So whenever
//! the stream moves, a sample of all its rows is learned from again, after a fresh start if that fits better.

use fit_core::StopRule;
use linalg_core::{Matrix, Real};
use nmf_init::Factors;

use super::DecaySchedule;
use super::statistics::SufficientStatistics;
use crate::safeguarded::iterate;
use crate::starting::Starter;
use crate::views::RowIndices;
use crate::{Factorization, Family, Method, NmfError, Problem};

const ITERATIONS: usize = 20;
/// A fresh start has the advantage of being fitted to the sample alone, so it must do this much better.
const MAX_OBJECTIVE_RATIO: f64 = 0.9;

/// Learns from a `sample` of the rows so far.
pub(super) fn replay<T: Real, M: Method>(
    estimator: &Factorization<M>,
    (statistics, decay): (&mut SufficientStatistics<T>, &mut DecaySchedule),
    sample: Matrix<'_, T>,
    row_indices: RowIndices,
) -> Result<(), NmfError> {
    let Factorization { method, options, known, .. } = estimator;
    let data = estimator
        .requirements()?
        .validate_data(sample.clone())?
        .with_data_scale(statistics.data_scale);
    if data.summary().nonzeros == 0 {
        return Ok(());
    }
    let problem = Problem::new(&sample.into(), data, estimator)?.with_row_indices(row_indices);
    let starter = Starter::new(options, known, &problem, method.style(options.loss)?, None)?;
    let current = starter
        .factors_from(Factors::from_components(problem.data().matrix(), statistics.ht.clone()));
    let fit = |start, max_iterations| {
        let factors =
            iterate(method, &problem, start, StopRule { max_iterations, ..options.stop })?;
        Ok::<_, NmfError>((problem.objective(&factors).total(), factors.ht))
    };
    let (current_objective, _) = fit(current, 2)?;
    let (fresh_objective, ht) = fit(starter.factors(0)?, ITERATIONS)?;
    if fresh_objective < MAX_OBJECTIVE_RATIO * current_objective {
        *statistics = SufficientStatistics::new(statistics.data_scale, ht);
        decay.clear_memory();
    }
    decay.replay(|decay| statistics.update_from_batch(method, &problem, decay));
    Ok(())
}
