//! Clusters for tests, which need no MPI.

mod threads;

use std::ops::Range;

pub use threads::on_threads;

use crate::cluster::Cluster;

/// Awkward ways to share out rows, as each rank's part of the whole: uneven, tiny, and empty at the
/// start, in the middle and at the end.
pub const LAYOUTS: [&[usize]; 5] = [&[1], &[2, 5], &[0, 1], &[5, 0, 2], &[1, 60, 39, 0]];

/// Runs `work(cluster, local rows)` on threads that share out `rows` as `layout` says.
pub fn fit_on_ranks<R: Send>(
    layout: &[usize],
    rows: usize,
    work: impl Fn(&Cluster, Range<usize>) -> R + Sync,
) -> Vec<R> {
    let parts_before = |process_rank: usize| layout[..process_rank].iter().sum::<usize>();
    let before =
        |process_rank: usize| rows * parts_before(process_rank) / parts_before(layout.len());
    on_threads(layout.len(), |cluster| {
        work(cluster, before(cluster.rank())..before(cluster.rank() + 1))
    })
}
