//! Exact alternation for the Kullback–Leibler divergence (Nkurunziza, Nahayo and Gillis, 2024).
//!
//! A cluster's best component is the sum of its rows, and a row's best weight is its own sum. What
//! is left to choose is the cluster under whose distribution the row is likeliest.

use fit_core::{Solver, State, Step};
use linalg_core::{Observed, Real, Summary, Thin, in_pool, inverses};
use nmf_core::Factors;
use nmf_init::NonNegative;

use crate::Options;
use crate::finishing::{Finish, Solution};
use crate::partition::{Member, Partition};
use crate::problem::Problem;

/// Smoothing that only keeps the logarithms finite.
const MIN_SMOOTHING: f64 = 1e-12;

/// The matrix whose product with a row of counts ranks the columns of `ht` by likelihood.
///
/// Each distribution is raised by `smoothing` times the uniform one. Without that a row could never
/// join a cluster that lacks one of its words.
pub fn log_odds<T: Real>(ht: &Thin<T>, smoothing: f64) -> Thin<T> {
    let gain = ht.total_rows() as f64 / smoothing.max(MIN_SMOOTHING);
    let (scales, mut logs) = (inverses(&ht.column_sums()), ht.clone());
    logs.update_rows(|_, row| {
        for (value, scale) in row.iter_mut().zip(&scales).filter(|(value, _)| **value > T::ZERO) {
            *value = T::from_f64((1.0 + value.to_f64() * scale * gain).ln());
        }
    });
    logs
}

/// The fraction of the observed entries of `x`, which has these totals, that are zero.
pub fn get_zero_fraction<T: Real>(x: &Observed<'_, T>, summary: &Summary) -> f64 {
    let (rows, cols) = x.zero_filled().total_shape();
    1.0 - summary.nonzeros as f64 / (rows as f64 * cols as f64 - x.missing() as f64).max(1.0)
}

fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}

/// The data, with what the divergence needs of each row.
pub struct Counts<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    sums: Vec<f64>,
    /// The log-likelihood of each row under its own distribution.
    saturated: Vec<f64>,
    /// The fraction of the entries that are zero. Data without zeros need no smoothing, and it would
    /// bias their clusters.
    pub smoothing: f64,
}

impl<'a, T: Real> Counts<'a, T> {
    pub fn new(problem: &'a Problem<'a, T>, data: &NonNegative<'_, T>) -> Self {
        let (sums, mut saturated) = (problem.x.sum_rows(|x| x), problem.x.sum_rows(x_log_x));
        saturated.iter_mut().zip(&sums).for_each(|(term, &sum)| *term -= x_log_x(sum));
        Self {
            problem,
            sums,
            saturated,
            smoothing: get_zero_fraction(&data.matrix().into(), data.summary()),
        }
    }

    /// Each row in the likeliest cluster of `ht`.
    pub fn likeliest(&self, ht: &Thin<T>, smoothing: f64) -> Partition {
        let scores = self.problem.x.times(&log_odds(ht, smoothing));
        let offset = (smoothing.max(MIN_SMOOTHING) / ht.total_rows() as f64).ln();
        let mut partition = self.whole_rows(&scores);
        partition.fill_empty(&self.sums, |row, Member { cluster, .. }| {
            self.saturated[row] - scores[(row, cluster)].to_f64() - offset * self.sums[row]
        });
        partition
    }

    /// Each row in the cluster whose column of `basis` it has the largest product with.
    pub fn nearest(&self, basis: &Thin<T>) -> Partition {
        let mut partition = self.whole_rows(&self.problem.x.times(basis));
        partition.fill_empty(&self.sums, |row, _| -self.saturated[row]);
        partition
    }

    /// Every row that has counts at its best score, with weight 1: none can be left out.
    fn whole_rows(&self, scores: &Thin<T>) -> Partition {
        let mut partition = Partition::by_best(scores);
        for (member, &sum) in partition.members.iter_mut().zip(&self.sums) {
            member.weight = f64::from(sum > 0.0);
        }
        partition
    }
}

/// Clusters, with the sum of the rows of each.
#[derive(Clone)]
struct Pooled<T: Real> {
    partition: Partition,
    ht: Thin<T>,
    totals: Vec<f64>,
    divergence: f64,
}

impl<T: Real> Pooled<T> {
    fn new(counts: &Counts<'_, T>, partition: Partition) -> Self {
        let ht = counts.problem.x.transposed().times(&partition.to_thin());
        let totals = ht.column_sums();
        let pooled = ht.sum_columns(x_log_x).into_iter().zip(&totals);
        let likelihood: f64 = pooled.map(|(terms, &total)| terms - x_log_x(total)).sum();
        let saturated = counts.problem.x.distribution().sum(counts.saturated.iter().sum::<f64>());
        let divergence = (saturated - likelihood).max(0.0);
        Self { partition, ht, totals, divergence }
    }

    /// With unit columns in `W`.
    fn factors(&self, counts: &Counts<'_, T>) -> Factors<T> {
        let (mut partition, mut ht) = (self.partition.clone(), self.ht.clone());
        partition.members.iter_mut().zip(&counts.sums).for_each(|(row, &sum)| row.weight = sum);
        let norms = partition.normalize().into_iter().zip(inverses(&self.totals));
        ht.scale_columns(&norms.map(|(norm, scale)| norm * scale).collect::<Vec<_>>());
        Factors { w: partition.to_thin(), ht }
    }
}

pub struct CountAlternation<'a, T: Real> {
    counts: &'a Counts<'a, T>,
    current: Pooled<T>,
    previous: Option<Pooled<T>>,
    /// A smoothed step need not descend. Each that does not cuts this tenfold.
    smoothing: f64,
}

impl<'a, T: Real> CountAlternation<'a, T> {
    pub fn new(counts: &'a Counts<'a, T>, partition: Partition) -> Self {
        let current = Pooled::new(counts, partition);
        Self { counts, current, previous: None, smoothing: counts.smoothing }
    }

    pub fn factors(&self) -> Factors<T> {
        self.current.factors(self.counts)
    }
}

impl<T: Real> Finish<T> for CountAlternation<'_, T> {
    fn finish(self: Box<Self>, _: &Options) -> Solution<T> {
        Solution {
            factors: self.factors(),
            divergence: Some(self.objective()),
            smoothing: self.smoothing,
        }
    }
}

impl<T: Real> Solver for CountAlternation<'_, T> {
    fn objective(&self) -> f64 {
        self.current.divergence * self.counts.problem.data_scale
    }

    fn step(&mut self) -> Step {
        let partition = in_pool(|| self.counts.likeliest(&self.current.ht, self.smoothing));
        if partition.has_same_labels(&self.current.partition) {
            return Step::PrecisionLimit;
        }
        let trial = in_pool(|| Pooled::new(self.counts, partition));
        if trial.divergence < self.current.divergence {
            self.previous = Some(std::mem::replace(&mut self.current, trial));
            Step::Moved
        } else if self.smoothing > MIN_SMOOTHING {
            self.smoothing /= 10.0;
            Step::Rejected
        } else {
            Step::PrecisionLimit
        }
    }

    /// Only at a fixed point does `transform` give the training rows their own clusters.
    fn has_converged(&self, _: &[f64], _: f64) -> bool {
        false
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.smoothing);
        let previous = state.presence(&mut self.previous, &self.current);
        for Pooled { partition, ht, totals, divergence } in
            previous.into_iter().chain([&mut self.current])
        {
            partition.exchange(state);
            state.matrices([ht]);
            state.values(totals);
            state.value(divergence);
        }
    }

    fn relative_error(&self) -> Option<f64> {
        let (problem, factors) = (self.counts.problem, self.factors());
        let (cross, square) = factors.overlap(&problem.x);
        Some(problem.relative(problem.total - 2.0 * cross + square))
    }

    fn relative_change(&self) -> Option<f64> {
        Some(self.factors().relative_change(&self.previous.as_ref()?.factors(self.counts)))
    }
}
