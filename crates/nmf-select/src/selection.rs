//! Choosing among models by their loss on entries that they did not see (Wold, 1978).

use std::ops::ControlFlow;

use fit_core::{Feature, OptionError, Progress};
use linalg_core::{Observed, Real, Seed};
use serde::{Deserialize, Serialize};

use crate::folds::{FoldAssignment, Trial};
use crate::jobs::Jobs;
use crate::loss::data_scale;
use crate::thinning::{can_be_thinned, estimate_dispersion, is_poisson, split_counts};
use crate::{Consensus, Refit, SelectError, Stability, StudyObserver};

/// However uncertain a difference is, it is no tie beyond this fraction of the lowest loss.
const WIDEST_TIE: f64 = 0.02;
/// Losses under this fraction of that of an empty model measure only where the fits were stopped.
const EXACT: f64 = 1e-6;

/// The highest k that an open-ended comparison begins with, and the highest that it can reach.
const OPEN_ENDED_LIMITS: (usize, usize) = (10, 50);

/// What a fit does not see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeldOut {
    /// A tenth of each row and of each column. For models that take missing values.
    Entries,
    /// A tenth of the rows. Each tenth of their columns is then predicted with weights that were
    /// fitted to the other nine (after Owen and Perry, 2009).
    RowsByColumns,
    /// A fifth of the counts in every entry, drawn at random. For Poisson counts under Kullback–Leibler.
    Counts,
}

/// A comparison to be run.
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `run` is called"]
pub struct Selection<P> {
    candidates: Vec<P>,
    folds: usize,
    stability_starts: usize,
    seed: u64,
    is_open_ended: bool,
}

/// The outcome, with a row for each candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// In the order given.
    pub candidates: Vec<Candidate>,
    /// The index of the one with the lowest loss.
    pub lowest: usize,
    /// The index of the first that is within a standard error of that one.
    pub choice: usize,
    /// What the fits did not see.
    pub held_out: HeldOut,
    /// For counts under Kullback–Leibler, their variance-to-mean ratio around a fit of the last
    /// candidate. It is 1 for Poisson counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispersion: Option<f64>,
}

/// How one model did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its k.
    pub rank: usize,
    /// Its score, or why one of its fits failed.
    pub score: Result<Score, String>,
    /// The agreement between its starts, if that was asked for and they could be fitted.
    pub stability: Option<Stability>,
}

/// The loss on held-out entries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The mean for one entry, in the units of the data.
    pub loss: f64,
    /// The standard error of its difference from the lowest, over the held-out blocks.
    pub standard_error: f64,
    /// How many of its fits were cut short.
    pub unconverged: usize,
}

impl Comparison {
    /// The simplest model that the data cannot tell from the best.
    pub fn recommended(&self) -> &Candidate {
        &self.candidates[self.choice]
    }
}

impl<P: Refit> Selection<P> {
    /// Compares `candidates` that have one loss. Put the simplest first, such as the lowest k or the
    /// strongest penalty, because the first of several that tie is recommended.
    ///
    /// ```
    /// use nmf_mu::{Nmf, faer::Mat};
    ///
    /// let x = Mat::from_fn(40, 20, |i, j| 1.0 + f64::from(i % 2 == j % 2));
    /// let penalties = [0.5, 0.1, 0.0].map(|strength| Nmf::new(2).l2_weights(strength));
    /// // Data without noise need no penalty.
    /// assert_eq!(nmf_select::Selection::new(penalties).run(&x)?.choice, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(candidates: impl IntoIterator<Item = P>) -> Self {
        let candidates = candidates
            .into_iter()
            .map(|estimator| estimator.with_component_count(estimator.component_count()))
            .collect();
        Self { candidates, folds: 3, stability_starts: 0, seed: 0, is_open_ended: false }
    }

    /// Compares `estimator` at each of these `ranks`.
    pub fn ranks(estimator: &P, ranks: impl IntoIterator<Item = usize>) -> Self {
        Self::new(
            ranks
                .into_iter()
                .map(|component_count| estimator.with_component_count(component_count)),
        )
    }

    /// Compares `estimator` from the lowest k to 10, and widens that range by half, up to 50, for as
    /// long as one of its two highest values is recommended.
    pub fn open_ended(estimator: &P) -> Self {
        Self { is_open_ended: true, ..Self::new([estimator.clone()]) }
    }

    /// How many times each candidate is fitted, each time without another tenth of the data. From 1
    /// to 10, and 3 by default.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Also measures how well this many random starts of each candidate agree. None by default.
    pub fn stability(self, starts: usize) -> Self {
        Self { stability_starts: starts, ..self }
    }

    /// The seed of the folds and of those starts. 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits and scores every candidate on `x`. One that fails is marked, and the rest go on.
    pub fn run<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
    ) -> Result<Comparison, SelectError<P::Error>> {
        self.run_observed(x, &|_| ControlFlow::Continue(()))
    }

    /// The same, showing the progress to `observer`, which can cancel.
    pub fn run_observed<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
        observer: &StudyObserver<'_>,
    ) -> Result<Comparison, SelectError<P::Error>> {
        let x = x.into();
        if !self.is_open_ended {
            return self.compare(&x, observer);
        }
        let estimator = &self.candidates[0];
        let first = estimator.known_factors().fixed_count().max(1);
        let limit = x.shape().0.min(x.shape().1).min(first - 1 + OPEN_ENDED_LIMITS.1).max(first);
        let mut last = limit.min(first - 1 + OPEN_ENDED_LIMITS.0);
        loop {
            let candidates =
                (first..=last).map(|count| estimator.with_component_count(count)).collect();
            let comparison = Self { candidates, ..*self }.compare(&x, observer)?;
            if last == limit || comparison.recommended().rank + 1 < last {
                return Ok(comparison);
            }
            last = limit.min(last + last.div_ceil(2));
        }
    }

    /// The dispersion of `x`, if it holds counts that could be thinned.
    fn measure_dispersion<T: Real>(
        &self,
        x: &Observed<'_, T>,
        observer: &StudyObserver<'_>,
    ) -> Result<Option<f64>, SelectError<P::Error>> {
        let last = self.candidates.last().expect("there is a candidate");
        let estimator = last.with_shared_budget(self.folds * self.candidates.len());
        if estimator.loss_function().beta() != 1.0 || !can_be_thinned(x) {
            return Ok(None);
        }
        let fit = Jobs::new(1, observer).run(x, 1, |_, observer| {
            estimator.run(x, observer, None).ok().map(|fit| P::get_solution(&fit))
        })?;
        Ok(fit[0].as_ref().map(|solution| estimate_dispersion(x, &solution.factors)))
    }

    fn compare<T: Real>(
        &self,
        x: &Observed<'_, T>,
        observer: &StudyObserver<'_>,
    ) -> Result<Comparison, SelectError<P::Error>> {
        let estimators = &self.candidates;
        let consensus = |estimator: &P| {
            Consensus::new(estimator.clone(), self.stability_starts).seed(self.seed)
        };
        self.check(x.shape())?;
        if self.stability_starts > 0 {
            estimators.iter().try_for_each(|estimator| consensus(estimator).check())?;
        }

        let require = |features: &[Feature]| {
            let features = || Feature::required_by(x).chain(features.iter().copied());
            estimators.iter().try_for_each(|estimator| estimator.capabilities().require(features()))
        };
        require(&[]).map_err(|error| SelectError::Fit(error.into()))?;
        let masks_entries = (P::HAS_FAST_MASKED_FIT || x.missing() > 0)
            && require(&[Feature::MissingValues]).is_ok();
        let dispersion = self.measure_dispersion(x, observer)?;
        let held_out = match (dispersion.is_some_and(is_poisson), masks_entries) {
            (true, _) => HeldOut::Counts,
            (false, true) => HeldOut::Entries,
            (false, false) => HeldOut::RowsByColumns,
        };
        let (assignment, summary) =
            (FoldAssignment::new(x.shape(), Seed(self.seed)), x.zero_filled().summary());
        let folds = self.folds.min(assignment.folds());
        let jobs = Jobs::new(estimators.len() * (folds + self.stability_starts), observer);
        let data_scale = data_scale(&summary);
        let (mut trials, mut entries): (Vec<Result<Vec<Trial>, P::Error>>, _) =
            (estimators.iter().map(|_| Ok(Vec::new())).collect(), 0.0);
        for index in 0..folds {
            let seed = Seed(self.seed).branch(2 + index as u64);
            let parts = (held_out == HeldOut::Counts).then(|| split_counts(x, seed)).transpose()?;
            let fold = match &parts {
                Some(parts) => assignment.thinned_fold(x, parts),
                None => assignment.fold(x, held_out, index),
            };
            let fold = fold.map_err(|error| SelectError::Fit(error.into()))?;
            entries += fold.entries();
            // The most expensive come last in the list, and should not be left for one thread at the end.
            let results = jobs.run(&fold.training, estimators.len(), |job, observer| {
                let estimator = &estimators[estimators.len() - 1 - job];
                fold.trial(
                    &estimator.with_shared_budget(folds * estimators.len()),
                    data_scale,
                    observer,
                )
            })?;
            for (so_far, result) in trials.iter_mut().rev().zip(results) {
                match (&mut *so_far, result) {
                    (Ok(so_far), Ok(trial)) => so_far.push(trial),
                    (Ok(_), Err(error)) => *so_far = Err(error),
                    (Err(_), _) => {}
                }
            }
            if trials.iter().all(Result::is_err) {
                // A rejection of the whole data names the right position, and one of a fold may not.
                let of_whole =
                    estimators[0].run(x, &mut |_: &Progress| ControlFlow::Break(()), None).err();
                return Err(SelectError::Fit(
                    of_whole.or(trials.swap_remove(0).err()).expect("all failed"),
                ));
            }
        }

        let beta = estimators[0].loss_function().beta();
        let (scores, lowest) = scores(&trials, data_scale.powf(beta) / entries.max(1.0));
        let observed = x.shape().0 as f64 * x.shape().1 as f64 - x.missing() as f64;
        let exact = EXACT * data_scale.powf(beta - 2.0) * summary.sum_of_squares / observed;
        let minimum = scores[lowest].as_ref().map_or(0.0, |score| score.loss);
        let is_tied = |score: &Score| {
            score.loss - minimum <= score.standard_error.min(WIDEST_TIE * minimum) + exact
        };
        let choice =
            scores.iter().position(|score| score.as_ref().is_ok_and(is_tied)).unwrap_or(lowest);

        let mut candidates = Vec::new();
        for (estimator, score) in estimators.iter().zip(scores) {
            let stability =
                match (self.stability_starts > 0).then(|| consensus(estimator).agree(x, &jobs)) {
                    None | Some(Err(SelectError::Fit(_))) => None,
                    Some(consensus_fit) => Some(consensus_fit?.stability),
                };
            candidates.push(Candidate { rank: estimator.component_count(), score, stability });
        }
        Ok(Comparison { candidates, lowest, choice, held_out, dispersion })
    }

    fn check(&self, (rows, cols): (usize, usize)) -> Result<(), SelectError<P::Error>> {
        OptionError::require_at_least_one("candidates", self.candidates.len())?;
        if !(1..=10).contains(&self.folds) {
            return Err(OptionError {
                name: "folds",
                requirement: "from 1 to 10",
                value: self.folds as f64,
            }
            .into());
        }
        if self.candidates.iter().any(|estimator| {
            estimator.loss_function().beta() != self.candidates[0].loss_function().beta()
        }) {
            return Err(SelectError::MixedLosses);
        }
        if rows.min(cols) < 3 { Err(SelectError::TooSmall { rows, cols }) } else { Ok(()) }
    }
}

/// The score of each candidate, and which is lowest. `scale` takes a sum of losses to a mean.
fn scores<E: ToString>(
    trials: &[Result<Vec<Trial>, E>],
    scale: f64,
) -> (Vec<Result<Score, String>>, usize) {
    let losses = |trials: &[Trial]| -> Vec<f64> {
        trials.iter().flat_map(|trial| &trial.losses).map(|loss| loss * scale).collect()
    };
    let fitted = trials
        .iter()
        .enumerate()
        .filter_map(|(index, trials)| Some((index, losses(trials.as_ref().ok()?))));
    let (lowest, minimum) = fitted
        .min_by(|a, b| a.1.iter().sum::<f64>().total_cmp(&b.1.iter().sum()))
        .expect("one was fitted");
    let score = |trials: &Vec<Trial>| {
        // Blocks differ far more than models do, so the differences are taken block by block.
        let (losses, blocks) = (losses(trials), minimum.len() as f64);
        let excesses = losses.iter().zip(&minimum).map(|(loss, minimum)| loss - minimum);
        let mean = excesses.clone().sum::<f64>() / blocks;
        let variance = excesses.map(|excess| (excess - mean).powi(2)).sum::<f64>() / (blocks - 1.0);
        let unconverged = trials.iter().filter(|trial| !trial.converged).count();
        Score { loss: losses.iter().sum(), standard_error: (blocks * variance).sqrt(), unconverged }
    };
    (trials.iter().map(|trials| trials.as_ref().map(score).map_err(E::to_string)).collect(), lowest)
}
