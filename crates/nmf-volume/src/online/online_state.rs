//! The state of an online fit after its first rows, and the step that each batch makes.

use linalg_core::faer::Mat;
use linalg_core::{Matrix, Real, Thin};
use nmf_core::DecaySchedule;
use nmf_init::NonNegative;

use crate::alternation::Alternation;
use crate::model::best_weights;
use crate::problem::{PairSummary, Problem, SufficientStatistics};
use crate::tiles::Constraint;
use crate::volume::Penalty;
use crate::{Criterion, VolumeError, VolumeNmf};

/// In the unit of the first rows.
#[derive(Clone, Debug)]
pub struct OnlineState {
    pub data_scale: f64,
    pub ht: Thin<f64>,
    pub past: SufficientStatistics,
    /// λ, and MaxVol's δ, grow with the number of samples. These are for one.
    pub penalty: Penalty,
    pub lambda_multiple: f64,
}

impl OnlineState {
    pub fn new(estimator: &VolumeNmf, first_rows: Matrix<'_, f64>) -> Result<Self, VolumeError> {
        let (criterion, rows) = (estimator.options.criterion, first_rows.nrows());
        let mut estimator = estimator.clone();
        // The weights of a warm start belong to other rows. Zeros say that its components are to scale.
        estimator
            .known
            .warm_start
            .iter_mut()
            .for_each(|(weights, _)| *weights = Mat::zeros(rows, weights.ncols()));
        let (fit, data) = (estimator.fit(&first_rows)?, NonNegative::up_to_noise(first_rows)?);
        let (data_scale, mut ht, mut w) =
            (data.data_scale(), fit.model.components, Thin::from_mat(fit.weights.as_ref()));
        let size =
            |norm: f64| if criterion.sums_to_one() || norm == 0.0 { data_scale } else { norm };
        let sizes: Vec<f64> = ht.column_norms().into_iter().map(size).collect();
        ht.scale_columns(&sizes.iter().map(|size| size.recip()).collect::<Vec<_>>());
        w.scale_columns(&sizes.iter().map(|size| size / data_scale).collect::<Vec<_>>());

        let past = SufficientStatistics {
            gram: Thin::from_mat(w.gram().as_ref()),
            projected: data.matrix().transposed().times(&w),
        };
        let delta = fit.diagnostics.delta
            / if criterion == Criterion::MinVol { data_scale * data_scale } else { 1.0 };
        let penalty =
            Penalty { criterion, lambda: fit.diagnostics.lambda / data_scale / data_scale, delta };
        Ok(Self {
            data_scale,
            ht,
            past,
            penalty: for_samples(penalty, (rows as f64).recip()),
            lambda_multiple: fit.diagnostics.lambda_multiple,
        })
    }

    pub fn update_from_batch<T: Real>(
        &mut self,
        estimator: &VolumeNmf,
        batch: &NonNegative<'_, T>,
        decay: &mut DecaySchedule,
    ) {
        let (x, criterion) = (batch.matrix(), estimator.options.criterion);
        let squares = x.sum_rows(|value| value * value);
        let samples = squares.iter().filter(|&&square| square > 0.0).count();
        if samples == 0 || estimator.known.fixed_count() == estimator.options.rank {
            return;
        }
        let retained = vec![decay.advance(samples, estimator.options.rank); self.ht.ncols()];
        self.past.gram.scale_columns(&retained);
        self.past.projected.scale_columns(&retained);

        let problem = Problem {
            source: x,
            // It sets only the size of rounding, so the past's need not be exact.
            half_square: 0.5 * batch.summary().sum_of_squares * decay.remembered() / samples as f64,
            constraint: &Constraint::new(criterion, &squares),
            held: estimator.known.fixed_count(),
            penalty: for_samples(self.penalty, decay.remembered()),
            past: Some(&self.past),
        };
        let w = best_weights(criterion, &x.into(), &squares, &self.ht, None);
        let pair = Alternation::improve(&problem, PairSummary::new(&w, self.ht.clone()));
        self.past = SufficientStatistics {
            gram: Thin::from_mat(problem.global_gram(&pair.w_gram).as_ref()),
            projected: problem.projected(&pair),
        };
        self.ht = pair.ht;
    }
}

/// The penalty for `factor` times as many samples.
pub fn for_samples(penalty: Penalty, factor: f64) -> Penalty {
    let delta = penalty.delta * if penalty.criterion == Criterion::MaxVol { factor } else { 1.0 };
    Penalty { lambda: penalty.lambda * factor, delta, ..penalty }
}
