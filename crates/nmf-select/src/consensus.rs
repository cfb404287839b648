//! What many random starts agree on.

use std::ops::ControlFlow;

use fit_core::{Estimator, Feature, OptionError, Stop};
use linalg_core::faer::Mat;
use linalg_core::{DataError, Observed, Real, Seed, Thin};
use nmf_core::{Factors, KnownFactors, Loss, Solved};
use serde::{Deserialize, Serialize};

use crate::agreement::{self, Label};
use crate::jobs::Jobs;
use crate::loss::{compute_loss, data_scale};
use crate::pool::{Pool, align};
use crate::{Refit, SelectError, StudyObserver};

/// The most components of all the starts together. The distances between them all are kept.
pub const MAX_POOLED: usize = 10_000;

/// A consensus may have this multiple of the best start's loss.
const MAX_LOSS_RATIO: f64 = 1.02;
/// Differences under this fraction of Σx² measure only where the fits were stopped.
const EXACT: f64 = 1e-9;

/// Components from the agreement of many starts (Kotliar et al., 2019), to be fitted.
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct Consensus<P> {
    estimator: P,
    starts: usize,
    outlier_distance: f64,
    seed: u64,
    keeps_ended: bool,
}

/// The result. `M` is the NMF's own kind of model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConsensusFit<T, M> {
    /// The consensus components, in the order of those of the best start.
    pub model: M,
    /// `W`, n × k: what the model's `transform` gives for the data, or those of the method's own
    /// iterations if it declares a penalty or coupled rows.
    pub weights: Mat<T>,
    /// `‖X − WH‖ / ‖X‖` over the observed entries.
    pub relative_error: f64,
    /// How well the starts agreed.
    pub stability: Stability,
}

/// How well some random starts agree. Both coefficients are 1 if they all find the same thing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stability {
    /// The mean silhouette of the components of all the starts, outliers included, in their k clusters.
    pub silhouette: f64,
    /// How closely a tree describes which samples go together (Brunet et al., 2004).
    pub cophenetic: f64,
    /// For each consensus component, the mean silhouette of its cluster.
    pub silhouettes: Vec<f64>,
    /// For each consensus component, how many components of the starts it is the median of.
    /// With none, the starts have no such part in common, and it is that of the best start.
    pub support: Vec<usize>,
    /// How many components were dropped for having no near neighbours.
    pub outliers: usize,
    /// For each sample, its cluster in that tree, from 0 and largest first. `None` if it has no weight.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<Option<usize>>,
    /// The objective of each start, or why it failed.
    pub starts: Vec<Result<f64, String>>,
    /// How many starts were cut short.
    pub unconverged: usize,
    /// The loss of the medians as a multiple of the best start's, if that was too high to keep them.
    /// The components are then fitted again from the medians.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median_loss_ratio: Option<f64>,
}

/// What the starts of a consensus give. The components are transposed.
pub(crate) struct Agreement<T> {
    medians: Thin<T>,
    best_components: Thin<T>,
    best_objective: f64,
    pub stability: Stability,
}

type ConsensusResult<T, P> =
    Result<ConsensusFit<T, <P as Refit>::Model<T>>, SelectError<<P as Estimator>::Error>>;

/// What is kept of a start.
struct RetainedRestart<T> {
    ht: Thin<T>,
    labels: Vec<Label>,
    objective: f64,
    stop: Stop,
}

impl<P: Refit> Consensus<P> {
    /// The consensus of this many random `starts` of `estimator`.
    pub fn new(estimator: P, starts: usize) -> Self {
        Self { estimator, starts, outlier_distance: 0.5, seed: 0, keeps_ended: false }
    }

    /// Drops a component whose mean distance to its nearest neighbours, three for every ten starts,
    /// is above this. Components have unit norm, so √2 or more drops none. 0.5 by default.
    pub fn outlier_distance(self, distance: f64) -> Self {
        Self { outlier_distance: distance, ..self }
    }

    /// The seed from which those of the starts are drawn. 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether a cancellation gives the consensus of the starts that had ended, if two had, in place
    /// of an error. [`Stability::starts`] then lists only those. Off by default.
    pub fn keep_ended(self, keeps_ended: bool) -> Self {
        Self { keeps_ended, ..self }
    }

    /// Fits `x`. A start that fails is noted, and the rest go on.
    pub fn fit<'x, T: Real>(&self, x: impl Into<Observed<'x, T>>) -> ConsensusResult<T, P> {
        self.fit_observed(x, &|_| ControlFlow::Continue(()))
    }

    /// The same, showing the progress to `observer`, which can cancel.
    pub fn fit_observed<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
        observer: &StudyObserver<'_>,
    ) -> ConsensusResult<T, P> {
        self.check()?;
        let x = x.into();
        self.estimator
            .capabilities()
            .require(Feature::required_by(&x))
            .map_err(|error| SelectError::Fit(error.into()))?;
        let x = x.with_values(x.zero_filled().clone().for_new_job());
        let jobs = Jobs::new(self.starts, observer);
        let Agreement { medians, best_components, best_objective, mut stability } =
            self.agree(&x, &jobs)?;
        let summary = x.zero_filled().summary();
        let scale = data_scale(&summary);
        let total = (summary.sum_of_squares / scale / scale).max(f64::MIN_POSITIVE);
        let fit_weights = |ht: &Thin<T>| {
            let components =
                self.estimator.reconcile(&x, ht.as_mat().transpose().map(|&value| value));
            let (model, weights) =
                self.estimator.fit_weights(&x, components.as_ref()).map_err(SelectError::Fit)?;
            let (w, ht) =
                (Thin::from_mat(weights.as_ref()), Thin::from_mat(components.transpose()));
            Ok::<_, SelectError<P::Error>>((model, Factors { w, ht }))
        };

        let (mut model, mut factors) = fit_weights(&medians)?;
        let best = fit_weights(&best_components)?;
        let [median_loss, best_loss] = [&factors, &best.1].map(|factors| {
            compute_loss(&x, self.estimator.loss_function(), scale, factors.clone()) + EXACT * total
        });
        // Where parts overlap, the starts are rotations of each other, and their medians fit worse than any.
        if median_loss > MAX_LOSS_RATIO * best_loss {
            stability.median_loss_ratio = Some(median_loss / best_loss);
            let refitted = self.refit(&x, &factors).map_err(SelectError::Fit)?;
            let has_caught_up = refitted.objective - best_objective
                <= (MAX_LOSS_RATIO - 1.0) * best_objective.abs();
            (model, factors) = if has_caught_up {
                fit_weights(&align(&refitted.factors.ht, &medians))?
            } else {
                best
            };
        }
        let weights = factors.w.to_mat();
        let relative_error =
            (2.0 * compute_loss(&x, Loss::Frobenius, scale, factors) / total).sqrt();
        x.zero_filled().check_device()?;
        Ok(ConsensusFit { model, weights, relative_error, stability })
    }

    /// One fit that starts from `factors`.
    fn refit<T: Real>(
        &self,
        x: &Observed<'_, T>,
        factors: &Factors<T>,
    ) -> Result<Solved<T>, P::Error> {
        let warm_start =
            Some((factors.w.to_mat_in(), factors.ht.to_mat_in::<f64>().transpose().to_owned()));
        let known =
            KnownFactors { warm_start, fixed: self.estimator.known_factors().fixed.clone() };
        let estimator = self.estimator.with_random_start(self.seed).with_known_factors(known);
        Ok(P::get_solution(&estimator.run(x, &mut (), None)?))
    }

    pub(crate) fn check(&self) -> Result<(), SelectError<P::Error>> {
        let (starts, component_count) = (self.starts, self.estimator.component_count());
        if starts < 2 {
            return Err(OptionError {
                name: "starts",
                requirement: "at least 2",
                value: starts as f64,
            }
            .into());
        }
        OptionError::require_non_negative("outlier_distance", self.outlier_distance)?;
        if starts.saturating_mul(component_count.max(1)) > MAX_POOLED {
            Err(SelectError::TooManyStarts { starts, component_count })
        } else {
            Ok(())
        }
    }

    pub(crate) fn agree<T: Real>(
        &self,
        x: &Observed<'_, T>,
        jobs: &Jobs<'_>,
    ) -> Result<Agreement<T>, SelectError<P::Error>> {
        let ((rows, cols), pooled) = (x.shape(), self.starts * self.estimator.component_count());
        let labels = (self.starts * size_of::<Label>()) as f64 * rows as f64;
        DataError::check_available_memory(
            labels
                + 2.0 * Thin::<T>::bytes_for(cols, pooled)
                + 3.0 * Thin::<f64>::bytes_for(pooled, pooled),
        )?;
        let mut results = jobs.run_until_cancelled(x, self.starts, |start, observer| {
            let estimator = self
                .estimator
                .with_random_start(Seed(self.seed).branch(start as u64).0)
                .with_shared_budget(self.starts);
            let Solved { factors, objective, stop } =
                P::get_solution(&estimator.run(x, observer, None)?);
            Ok(RetainedRestart {
                labels: agreement::labels(&factors),
                ht: factors.ht,
                objective,
                stop,
            })
        })?;
        if jobs.was_cancelled() {
            results
                .retain(|result| result.as_ref().is_ok_and(|start| start.stop != Stop::Cancelled));
            if !self.keeps_ended || results.len() < 2 {
                return Err(SelectError::Cancelled);
            }
        }
        let fitted = || {
            results
                .iter()
                .filter_map(|result: &Result<RetainedRestart<T>, P::Error>| result.as_ref().ok())
        };
        let Some((best, best_start)) =
            fitted().enumerate().min_by(|a, b| a.1.objective.total_cmp(&b.1.objective))
        else {
            return Err(SelectError::Fit(results.swap_remove(0).err().expect("all failed")));
        };

        let pool = Pool::new(&fitted().map(|start| &start.ht).collect::<Vec<_>>());
        let clustering = pool.cluster(best, self.outlier_distance, Seed(self.seed));
        let labels: Vec<&[Label]> = fitted().map(|start| &start.labels[..]).collect();
        let (cophenetic, clusters) =
            agreement::cluster(&labels, self.estimator.component_count(), Seed(self.seed));
        let (silhouette, silhouettes) = pool.silhouettes(&clustering);
        let stability = Stability {
            silhouette,
            cophenetic,
            silhouettes,
            support: clustering.members.iter().map(Vec::len).collect(),
            outliers: clustering.outliers,
            clusters,
            starts: results
                .iter()
                .map(|result| {
                    result.as_ref().map(|start| start.objective).map_err(ToString::to_string)
                })
                .collect(),
            unconverged: fitted().filter(|start| !start.stop.is_converged()).count(),
            median_loss_ratio: None,
        };
        Ok(Agreement {
            medians: pool.medians(&clustering, best),
            best_components: best_start.ht.clone(),
            best_objective: best_start.objective,
            stability,
        })
    }
}
