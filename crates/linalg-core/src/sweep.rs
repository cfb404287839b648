//! The one parallel loop: visit chunks of rows, write to those rows, and merge small sums.
//!
//! Chunks are cut by the shape of the data alone and merged along a fixed tree, so rounding does not depend on
//! the number of threads or on which of them takes a chunk.

use std::ops::Range;

use faer::MatMut;

use crate::{ContrastSums, Real, ReductionTerms, Thin, ThinMut};

/// Multiply-adds below which handing a chunk to another thread costs more than it saves.
const MIN_CHUNK_WORK: usize = 1 << 20;
const MAX_CHUNKS: usize = 128;

/// How a range of rows is cut for [`sweep`].
#[derive(Clone, Copy, Debug)]
pub struct Chunks<'a> {
    rows: usize,
    /// For sparse rows, where the entries of each begin.
    offsets: Option<&'a [usize]>,
    /// A power of two.
    count: usize,
}

impl<'a> Chunks<'a> {
    /// Chunks for rows that cost about `work_per_row` multiply-adds each.
    pub fn new(rows: usize, work_per_row: usize) -> Self {
        let worthwhile = rows.saturating_mul(work_per_row) / MIN_CHUNK_WORK;
        Self { rows, offsets: None, count: MAX_CHUNKS }.at_most(worthwhile.min(rows))
    }

    /// Fewer chunks, for when each has a set-up or a sum that costs as much as several rows.
    pub fn coarse(self) -> Self {
        // Enough for a desktop's cores as soon as the rows allow; more only when they are cheap.
        self.at_most((self.rows / 192).min(16).max(self.rows / 1024).max(self.rows.min(96) / 48))
    }

    /// Cuts by stored entries as well as rows. Columns of text are often sorted by frequency, and
    /// equal numbers of them would leave one chunk with most of the work.
    pub(crate) fn by_entries(self, offsets: &'a [usize]) -> Self {
        Self { offsets: Some(offsets), ..self }
    }

    /// How many of `rows` make the first half of their work.
    fn half(self, rows: &Range<usize>) -> usize {
        /// What a row costs by itself, in entries.
        const ROW_COST: usize = 16;
        let Some(offsets) = self.offsets else { return rows.len() / 2 };
        let work_before = |row: usize| offsets[row] + ROW_COST * row;
        let middle = work_before(rows.start).midpoint(work_before(rows.end));
        let (mut low, mut high) = (rows.start, rows.end);
        while low < high {
            let row = low.midpoint(high);
            (low, high) = if work_before(row) < middle { (row + 1, high) } else { (low, row) };
        }
        low - rows.start
    }

    /// No more than `count` chunks.
    pub fn at_most(self, count: usize) -> Self {
        Self { count: 1 << count.clamp(1, self.count).ilog2(), ..self }
    }
}

/// Output that is owned row by row, and so can be shared out between chunks.
pub trait SplitRows: Send + Sized {
    /// The rows before `row`, and the rest.
    fn split_rows(self, row: usize) -> (Self, Self);
}

/// What a chunk reports back: a sum, or anything else that two chunks can combine.
pub trait Merge: Send {
    /// Takes in the result of the rows that follow.
    fn merge(&mut self, later: Self);

    /// Lists the numbers that merging adds up, so that ranks can merge too. Without this the type
    /// cannot be used on [distributed](crate::RowDistribution) rows.
    fn list_terms(&mut self, _: &mut ReductionTerms) {
        panic!("{} cannot be added up over ranks", std::any::type_name::<Self>());
    }
}

/// Calls `visit(rows, output for those rows)` on every chunk, in parallel, and merges the results.
pub fn sweep<O: SplitRows, M: Merge>(
    chunks: Chunks<'_>,
    output: O,
    visit: impl Fn(Range<usize>, O) -> M + Sync,
) -> M {
    descend(0..chunks.rows, chunks, output, &visit)
}

fn descend<O: SplitRows, M: Merge>(
    rows: Range<usize>,
    chunks: Chunks<'_>,
    output: O,
    visit: &(dyn Fn(Range<usize>, O) -> M + Sync),
) -> M {
    if chunks.count == 1 || rows.len() <= 1 {
        return visit(rows, output);
    }
    let half = chunks.half(&rows).clamp(1, rows.len() - 1);
    let halved = Chunks { count: chunks.count / 2, ..chunks };
    let (top, bottom) = output.split_rows(half);
    let (mut merged, later) = rayon::join(
        || descend(rows.start..rows.start + half, halved, top, visit),
        || descend(rows.start + half..rows.end, halved, bottom, visit),
    );
    merged.merge(later);
    merged
}

/// Runs `work` on a thread of the pool. From outside it, each of many short sweeps would have to
/// wake a thread and then wait to be woken.
pub fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}

/// Cuts `range` into consecutive pieces of `size`; the last may be shorter.
pub fn blocks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// `inner`, counted from the start of `outer`.
pub(crate) fn within(outer: &Range<usize>, inner: &Range<usize>) -> Range<usize> {
    inner.start - outer.start..inner.end - outer.start
}

impl SplitRows for () {
    fn split_rows(self, _: usize) -> (Self, Self) {
        ((), ())
    }
}

impl<T: Real> SplitRows for ThinMut<'_, T> {
    fn split_rows(self, row: usize) -> (Self, Self) {
        self.split_at(row)
    }
}

impl<T: Real> SplitRows for MatMut<'_, T> {
    fn split_rows(self, row: usize) -> (Self, Self) {
        self.split_at_row_mut(row)
    }
}

impl<T: Send> SplitRows for &mut [T] {
    fn split_rows(self, row: usize) -> (Self, Self) {
        self.split_at_mut(row)
    }
}

impl<A: SplitRows> SplitRows for Option<A> {
    fn split_rows(self, row: usize) -> (Self, Self) {
        self.map(|output| output.split_rows(row)).unzip()
    }
}

impl<A: SplitRows, B: SplitRows> SplitRows for (A, B) {
    fn split_rows(self, row: usize) -> (Self, Self) {
        let (a, b) = (self.0.split_rows(row), self.1.split_rows(row));
        ((a.0, b.0), (a.1, b.1))
    }
}

impl Merge for () {
    fn merge(&mut self, (): Self) {}

    fn list_terms(&mut self, _: &mut ReductionTerms) {}
}

impl Merge for f64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        terms.list(std::slice::from_mut(self));
    }
}

impl Merge for ContrastSums {
    fn merge(&mut self, later: Self) {
        self.value += later.value;
        self.slope_change += later.slope_change;
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        self.value.list_terms(terms);
        self.slope_change.list_terms(terms);
    }
}

impl<A: Merge> Merge for Vec<A> {
    fn merge(&mut self, later: Self) {
        self.iter_mut().zip(later).for_each(|(sum, term)| sum.merge(term));
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        self.iter_mut().for_each(|sum| sum.list_terms(terms));
    }
}

impl<A: Merge> Merge for Option<A> {
    fn merge(&mut self, later: Self) {
        match (self.as_mut(), later) {
            (Some(sum), Some(term)) => sum.merge(term),
            (None, later) => *self = later,
            (Some(_), None) => {}
        }
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        self.iter_mut().for_each(|sum| sum.list_terms(terms));
    }
}

impl<T: Real> Merge for Thin<T> {
    fn merge(&mut self, later: Self) {
        self.view_mut().combine(later.view(), |sum, term| sum + term);
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        (0..self.nrows()).for_each(|row| terms.list(self.row_mut(row)));
    }
}

impl<A: Merge, B: Merge> Merge for (A, B) {
    fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
        self.1.merge(later.1);
    }

    fn list_terms(&mut self, terms: &mut ReductionTerms) {
        self.0.list_terms(terms);
        self.1.list_terms(terms);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_visited_once_with_its_own_output() {
        for rows in [0, 1, 7, 129, 5000] {
            let mut output = vec![0; rows];
            let visited = sweep(Chunks::new(rows, usize::MAX), &mut output[..], |rows, output| {
                output.iter_mut().zip(rows.clone()).for_each(|(slot, row)| *slot += row + 1);
                rows.len() as f64
            });
            assert_eq!(visited, rows as f64);
            assert!(output.into_iter().eq(1..=rows));
        }
    }

    #[test]
    fn sparse_rows_are_shared_out_by_their_entries() {
        // The first ten of a thousand rows hold nearly all the entries.
        let offsets: Vec<usize> = (0..=1000).map(|row| 100_000 * row.min(10) + row).collect();
        let chunks = Chunks::new(1000, usize::MAX).by_entries(&offsets);
        assert_eq!(chunks.half(&(0..1000)), 6);
        assert_eq!(sweep(chunks, (), |rows, ()| rows.len() as f64), 1000.0);
    }
}
