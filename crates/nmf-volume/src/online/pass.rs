//! An online fit of a whole matrix.

use fit_core::{Estimator, Feature, FitLoop, Observer, OptionError, Solver, Step, StopRule};
use linalg_core::{Observed, Real, Seed};
use nmf_core::support::validate_input;
use nmf_core::{Family, KnownFactors, Requirements};

use super::online_state::{OnlineState, for_samples};
use super::{FIRST_ROWS, OnlineVolumeNmf};
use crate::finishing::Solution;
use crate::volume::Penalty;
use crate::{Criterion, Fit, VolumeError};

impl OnlineVolumeNmf {
    /// Learns from all of `x`, in one pass over shuffled batches of `batch_rows`. The weights are
    /// those of `transform`. A batch counts as an iteration, and the history holds only the last objective.
    pub fn fit<'x, T: Real>(
        &mut self,
        x: impl Into<Observed<'x, T>>,
        batch_rows: usize,
        observer: &mut dyn Observer,
    ) -> Result<Fit<T>, VolumeError> {
        let observed = x.into();
        let estimator = self.estimator.clone();
        estimator
            .capabilities()
            .require(Feature::required_by(&observed).chain([Feature::Online]))?;
        OptionError::require_at_least_one("batch_size", batch_rows)?;
        // The fit of the first rows validates the known factors.
        let requirements = Requirements {
            factor_pairs: 3,
            starts: 1,
            known: &KnownFactors::default(),
            ..estimator.requirements()?
        };
        let mut buffer = Vec::new();
        let input = validate_input(&requirements, &observed, &mut buffer)?;
        let (x, data) = (input.original.zero_filled(), &input.data);
        if self.columns == 0
            && (x.nrows() <= FIRST_ROWS * estimator.options.rank
                || estimator.known.fixed_count() == estimator.options.rank)
        {
            let first = x.nrows().min(FIRST_ROWS * estimator.options.rank);
            self.partial_fit(x.select_rows(&Vec::from_iter(0..first)))?;
            return estimator.fit_observed(x, observer);
        }
        let mut fit_loop = FitLoop::new(
            StopRule { max_iterations: usize::MAX, ..estimator.options.stop },
            observer,
        )?;
        let mut order = Seed(estimator.options.seed).permutation(x.nrows());
        let (first, later) = order.split_at_mut(if self.online_state.is_none() {
            (FIRST_ROWS * estimator.options.rank).min(x.nrows())
        } else {
            0
        });
        let mut batches = [first]
            .into_iter()
            .filter(|first| !first.is_empty())
            .chain(later.chunks_mut(batch_rows));
        let mut failure = Ok(());
        let run = fit_loop.run(&mut Batches(|| {
            let Some(rows) = batches.next() else { return Step::PrecisionLimit };
            rows.sort_unstable();
            failure = self.partial_fit(x.select_rows(rows));
            if failure.is_ok() { Step::Moved } else { Step::Failed }
        }));
        failure?;

        let OnlineState { data_scale, mut ht, penalty, lambda_multiple, .. } =
            self.so_far()?.into_owned();
        let (squares, ratio) =
            (data.matrix().sum_rows(|value| value * value), data_scale / data.data_scale());
        ht.scale_columns(&vec![ratio; ht.ncols()]);
        let penalty =
            for_samples(penalty, squares.iter().filter(|&&square| square > 0.0).count() as f64);
        let delta = penalty.delta
            * if penalty.criterion == Criterion::MinVol { ratio * ratio } else { 1.0 };
        let penalty = Penalty { lambda: penalty.lambda * ratio * ratio, delta, ..penalty };
        let solution =
            Solution { w: None, ht, penalty, lambda_multiple, stages: Vec::new(), run: Some(run) };
        let mut fit = solution.build_fit(&estimator, &input, &squares, fit_loop);
        // No batch sees the whole objective.
        (fit.report.history, fit.report.start_objectives) =
            (vec![fit.report.objective], vec![fit.report.objective]);
        Ok(fit)
    }
}

/// Takes one batch at each step, until there are none.
struct Batches<F>(F);

impl<F: FnMut() -> Step> Solver for Batches<F> {
    fn objective(&self) -> f64 {
        0.0
    }

    fn step(&mut self) -> Step {
        (self.0)()
    }

    fn has_converged(&self, _: &[f64], _: f64) -> bool {
        false
    }
}
