//! Rows that are distributed over the ranks of a cluster.
//!
//! A [`Matrix`](crate::Matrix) or a [`Thin`](crate::Thin) holds only its own rank's rows, and a
//! [`RowDistribution`] that says where the others are. Every sum over its rows ends by adding those of the
//! other ranks. So a solver that combines rows only through such sums runs on a cluster as it is.
//!
//! Products assert that their operands are distributed alike, which catches a factor that was made without
//! its `RowDistribution` before it can give a wrong result.

mod matrix;
mod share;
mod terms;

use std::ops::Range;
use std::sync::Arc;

use crate::cluster::{Cluster, ClusterError};

pub use share::Share;
pub use terms::ReductionTerms;

use crate::Merge;

/// Where the rows at hand stand among those of all the ranks. By default they are the whole.
#[derive(Clone, Debug, Default)]
pub struct RowDistribution(Option<Arc<RowRange>>);

#[derive(Debug)]
struct RowRange {
    cluster: Cluster,
    local: Range<usize>,
    total: usize,
}

impl RowDistribution {
    /// For `rows` rows on this rank, which follow those of the ranks before it.
    pub fn new(cluster: &Cluster, rows: usize) -> Self {
        let counts = cluster.gather([rows as f64]);
        let before = |process_rank: usize| {
            counts[..process_rank].iter().map(|&[count]| count as usize).sum()
        };
        let (first, total) = (before(cluster.rank()), before(cluster.size()));
        Self(Some(Arc::new(RowRange {
            cluster: cluster.clone(),
            local: first..first + rows,
            total,
        })))
    }

    /// The distribution of a subset of the rows, of which this rank holds `local_count`.
    pub fn of_subset(&self, local_count: usize) -> Self {
        self.0.as_ref().map_or_else(Self::default, |range| Self::new(&range.cluster, local_count))
    }

    /// Whether the rows are not distributed at all.
    pub fn is_local(&self) -> bool {
        self.0.is_none()
    }

    /// Rejects distributed rows, on behalf of `what`, which needs them all in one process.
    pub fn require_local(&self, what: &str) -> Result<(), ClusterError> {
        if self.is_local() { Ok(()) } else { Err(ClusterError::unsupported(what)) }
    }

    /// The ranks that hold the rows.
    pub fn cluster(&self) -> Cluster {
        self.0.as_ref().map_or_else(Cluster::default, |range| range.cluster.clone())
    }

    /// How many rows the ranks before this one hold.
    pub fn first(&self) -> usize {
        self.0.as_ref().map_or(0, |range| range.local.start)
    }

    /// How many rows all the ranks hold, of which this one has `local`.
    pub fn total(&self, local: usize) -> usize {
        self.0.as_ref().map_or(local, |range| range.total)
    }

    /// Where a `row` of the whole is on this rank, if it is here.
    pub fn locate(&self, row: usize) -> Option<usize> {
        let Some(range) = &self.0 else { return Some(row) };
        range.local.contains(&row).then(|| row - range.local.start)
    }

    /// The sum over all the rows, from the `part` that this rank's give.
    pub fn sum<M: Merge>(&self, mut part: M) -> M {
        self.add_up(&mut part);
        part
    }

    /// The same, in place.
    pub fn add_up<M: Merge>(&self, part: &mut M) {
        self.add_up_listed(|terms| part.list_terms(terms));
    }

    /// The same for all that `list` lists.
    pub(crate) fn add_up_listed(&self, list: impl FnMut(&mut ReductionTerms)) {
        if let Some(range) = &self.0 {
            ReductionTerms::add_up(&range.cluster, list);
        }
    }

    /// The sum of the `local` values of the ranks before this one.
    pub fn sum_before(&self, local: f64) -> f64 {
        let cluster = self.cluster();
        cluster.gather([local])[..cluster.rank()].as_flattened().iter().sum()
    }

    /// The maximum of every rank's `local` value.
    pub fn max(&self, local: f64) -> f64 {
        self.cluster().gather([local]).as_flattened().iter().copied().fold(local, f64::max)
    }

    /// The global index of the first row with the largest score, given the `scores` of this rank's
    /// rows. `None` if no score is above −∞.
    pub fn argmax(&self, scores: impl IntoIterator<Item = f64>) -> Option<usize> {
        const NONE: [f64; 2] = [f64::NEG_INFINITY, 0.0];
        let keep_larger =
            |best: [f64; 2], next: [f64; 2]| if next[0] > best[0] { next } else { best };
        let indexed =
            scores.into_iter().zip(self.first()..).map(|(score, row)| [score, row as f64]);
        let local = indexed.fold(NONE, keep_larger);
        let global = self.cluster().gather(local).into_iter().fold(NONE, keep_larger);
        (global != NONE).then_some(global[1] as usize)
    }

    /// The `count` rows of the whole that have the largest `scores`, largest first. The earlier row
    /// wins a tie.
    pub fn largest(&self, scores: &[f64], count: usize) -> Vec<usize> {
        let mut local: Vec<usize> = (0..scores.len()).collect();
        let order = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        if count < local.len() {
            local.select_nth_unstable_by(count, order);
            local.truncate(count);
        }
        local.sort_by(order);
        let (cluster, mut taken) = (self.cluster(), 0);
        let next = |_| {
            const NONE: [f64; 2] = [0.0, -1.0];
            let offer = local.get(taken).map(|&row| [scores[row], (self.first() + row) as f64]);
            let offers = cluster.gather(offer.unwrap_or(NONE)).into_iter();
            let [_, row] = offers.filter(|&o| o != NONE).min_by(|a, b| b[0].total_cmp(&a[0]))?;
            taken += usize::from(self.locate(row as usize).is_some());
            Some(row as usize)
        };
        (0..count).map_while(next).collect()
    }
}

/// Two are equal if they are whole, or come from the same call of [`RowDistribution::new`].
impl PartialEq for RowDistribution {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}
