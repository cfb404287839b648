//! Dividing sparse rows into equal amounts of work.
//!
//! Row lengths span orders of magnitude: a common word is in every document. So a long row is split
//! into segments, which subgroups sum independently, and consecutive segments are grouped into tasks
//! with about the same number of stored entries, one for each workgroup.

use linalg_core::blocks;

/// Marks a segment that is a whole row.
const NO_INDEX: u32 = u32::MAX;
/// Rows up to this length are not split.
const MIN_SEGMENT_LENGTH: usize = 512;
/// The stored entries of one task.
const TASK_COST: usize = 2048;
/// The fixed cost of a segment, in stored entries.
const SEGMENT_COST: usize = 16;

/// The schedule of one block of rows. The layouts are those of the structures in the kernels.
#[derive(Default)]
pub struct Segments {
    /// The first entry, the end, the row, and the index of the partial sum if the row is split.
    pub segments: Vec<[u32; 4]>,
    /// The first segment of each task, and the end of the last.
    pub task_offsets: Vec<u32>,
    /// The row, its first partial sum, and the number of its partial sums.
    pub split_rows: Vec<[u32; 3]>,
    pub partial_count: usize,
}

impl Segments {
    /// For the rows from `first_row` on, whose entries lie between `offsets` in `columns`.
    pub fn new(first_row: usize, offsets: &[u32], columns: &[u32]) -> Self {
        let mut result = Self::default();
        let mut split_segments = Vec::new();
        for (row, &[start, end]) in (first_row as u32..).zip(offsets.array_windows()) {
            let length = (end - start) as usize;
            // The square root balances the two levels of the row's sum.
            let segment_count = length.div_ceil(MIN_SEGMENT_LENGTH.max(4 * length.isqrt()));
            if segment_count <= 1 {
                result.segments.push([start, end, row, NO_INDEX]);
                continue;
            }
            let first_partial = split_segments.len();
            for entries in blocks(start as usize..end as usize, length.div_ceil(segment_count)) {
                let partial = split_segments.len() as u32;
                split_segments.push([entries.start as u32, entries.end as u32, row, partial]);
            }
            let partial_count = split_segments.len() - first_partial;
            result.split_rows.push([row, first_partial as u32, partial_count as u32]);
        }
        result.partial_count = split_segments.len();
        // Segments that run at the same time then read the same rows of the factor, from the cache.
        split_segments.sort_by_key(|&[start, ..]| columns[start as usize]);
        result.segments.splice(0..0, split_segments);

        let mut cost = TASK_COST;
        for (index, [start, end, ..]) in (0..).zip(&result.segments) {
            if cost >= TASK_COST {
                result.task_offsets.push(index);
                cost = 0;
            }
            cost += (end - start) as usize + SEGMENT_COST;
        }
        result.task_offsets.push(result.segments.len() as u32);
        result
    }
}

#[test]
fn tasks_cover_every_entry_once_and_are_balanced() {
    let lengths = [0, 3, 100_000, 512, 513, 0, 7_000].into_iter().chain([40; 500]);
    let mut offsets = vec![0];
    let mut columns = Vec::new();
    for length in lengths {
        columns.extend(0..length);
        offsets.push(columns.len() as u32);
    }
    let Segments { segments, task_offsets, split_rows, .. } = Segments::new(10, &offsets, &columns);

    let mut visit_counts = vec![0; columns.len()];
    let mut costs = Vec::new();
    for &[first, end] in task_offsets.array_windows() {
        let task = &segments[first as usize..end as usize];
        for &[start, end, row, _] in task {
            assert!(offsets[row as usize - 10] <= start);
            assert!(end <= offsets[row as usize - 9]);
            (start..end).for_each(|entry| visit_counts[entry as usize] += 1);
        }
        costs.push(task.iter().map(|[start, end, ..]| end - start).sum::<u32>());
    }
    assert!(visit_counts.iter().all(|&count| count == 1));
    assert_eq!(Vec::from_iter(split_rows.iter().map(|[row, ..]| *row)), [12, 14, 16]);
    costs.pop();
    assert!(costs.iter().all(|cost| (1_400..3_400).contains(cost)), "{costs:?}");
}
