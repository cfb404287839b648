//! From a list of entries to a compressed matrix.

use crate::{Order, Storage};

/// Groups entries into `runs` rows (or columns) by a counting sort, which keeps their order within
/// each. `owners` gives the row (or column) of each entry, and `indices` its other coordinate.
pub(crate) fn compress<T: Copy>(
    order: Order,
    runs: usize,
    owners: &[u32],
    mut indices: Vec<u32>,
    mut values: Vec<T>,
) -> Storage<T> {
    let mut offsets = vec![0; runs + 1];
    for stretch in owners.chunk_by(u32::eq) {
        offsets[stretch[0] as usize + 1] += stretch.len();
    }
    for run in 0..runs {
        offsets[run + 1] += offsets[run];
    }
    if !owners.is_sorted() {
        indices = scatter(indices, owners, &offsets);
        values = scatter(values, owners, &offsets);
    }
    Storage::Sparse { order, offsets, indices, values }
}

/// Moves each item to the next free position of its run.
fn scatter<T: Copy>(items: Vec<T>, owners: &[u32], offsets: &[usize]) -> Vec<T> {
    let mut next = offsets.to_vec();
    let mut grouped = items.clone();
    for (item, &run) in items.into_iter().zip(owners) {
        grouped[next[run as usize]] = item;
        next[run as usize] += 1;
    }
    grouped
}
