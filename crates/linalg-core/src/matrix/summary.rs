//! Passes over every entry of a [`Matrix`]: totals, and the search for bad values.

use super::{Matrix, Storage};
use crate::sweep::{Chunks, Merge, blocks, sweep};
use crate::{Real, vectorized};

/// Totals over all the entries of a matrix, the unstored zeros included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The sum. Not finite if an entry is not.
    pub sum: f64,
    /// The squared Frobenius norm.
    pub sum_of_squares: f64,
    /// The lowest entry, NaN aside.
    pub min: f64,
    /// The highest entry, NaN aside.
    pub max: f64,
    /// How many entries are not zero.
    pub nonzeros: usize,
}

impl Summary {
    const EMPTY: Self = Self {
        sum: 0.0,
        sum_of_squares: 0.0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        nonzeros: 0,
    };

    /// The summary of the same matrix times a positive `factor`.
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            sum: self.sum * factor,
            sum_of_squares: self.sum_of_squares * factor * factor,
            min: self.min * factor,
            max: self.max * factor,
            nonzeros: self.nonzeros,
        }
    }

    #[inline(always)]
    fn of<T: Real>(values: &[T], scale: f64) -> Self {
        let (low, high) = (T::from_f64(Self::EMPTY.min), T::from_f64(Self::EMPTY.max));
        let lower = |minimum: T, value: T| if value < minimum { value } else { minimum };
        let lows = fold(values, low, lower);
        let highs = fold(values, high, |maximum, value| value.at_least(maximum));
        let sums = fold(values, 0.0, |sum, value| sum + value.to_f64() * scale);
        let squares = fold(values, 0.0, |sum, value| sum + (value.to_f64() * scale).powi(2));
        Self {
            sum: sums.into_iter().sum(),
            sum_of_squares: squares.into_iter().sum(),
            min: lows.into_iter().fold(low, lower).to_f64() * scale,
            max: highs.into_iter().fold(high, T::at_least).to_f64() * scale,
            nonzeros: values.iter().map(|&value| u32::from(value != T::ZERO)).sum::<u32>() as usize,
        }
    }
}

/// Sixteen interleaved folds, which the compiler can run as vectors without reordering any.
#[inline(always)]
fn fold<T: Copy, A: Copy>(values: &[T], start: A, step: impl Fn(A, T) -> A) -> [A; 16] {
    let mut folds = [start; 16];
    let (groups, tail) = values.as_chunks::<16>();
    for group in groups {
        for way in 0..16 {
            folds[way] = step(folds[way], group[way]);
        }
    }
    for (fold, &value) in folds.iter_mut().zip(tail) {
        *fold = step(*fold, value);
    }
    folds
}

impl Merge for Summary {
    #[inline]
    fn merge(&mut self, later: Self) {
        self.sum += later.sum;
        self.sum_of_squares += later.sum_of_squares;
        self.min = self.min.min(later.min);
        self.max = self.max.max(later.max);
        self.nonzeros += later.nonzeros;
    }
}

/// The first of some entries, in reading order, and how many there are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EntryLocation {
    /// Its row, from 0.
    pub row: usize,
    /// Its column, from 0.
    pub column: usize,
    /// Its value.
    pub value: f64,
    /// How many entries were found in all.
    pub count: usize,
}

impl EntryLocation {
    /// The entries in words, such as `2 negative entries, the first (-1) index row 0, …`.
    pub fn describe(&self, kind: &str) -> String {
        let Self { row, column, value, count } = self;
        let entries = if *count == 1 { "entry" } else { "entries" };
        format!(
            "{count} {kind} {entries}, the first ({value}) at row {row}, column {column}, counting from 0"
        )
    }
}

impl<T: Real> Matrix<'_, T> {
    /// The totals, from one pass.
    pub fn summary(&self) -> Summary {
        if let Some(device) = self.device() {
            return device.summary();
        }
        let scale = self.scale.to_f64();
        let mut summary = self.reduce_values(Summary::EMPTY, |values| {
            vectorized(
                #[inline(always)]
                || Summary::of(values, scale),
            )
        });
        if self.unstored() > 0.0 {
            summary.merge(Summary { min: 0.0, max: 0.0, ..Summary::EMPTY });
        }
        self.summary_of_all(summary)
    }

    /// The stored entries that satisfy `expected`, if there are any. Meant for error messages.
    pub fn find(&self, expected: impl Fn(f64) -> bool) -> Option<EntryLocation> {
        // Read in the stored order, so that a rejection never has to re-lay the matrix.
        let flipped = self.is_stored_by_columns();
        let lines = if flipped { self.transposed() } else { self.clone() };
        let mut first: Option<EntryLocation> = None;
        for outer in 0..lines.nrows() {
            lines.visit_row(outer, |index, value| {
                if expected(value.to_f64()) {
                    let (row, column) = if flipped { (index, outer) } else { (outer, index) };
                    let here = EntryLocation { row, column, value: value.to_f64(), count: 0 };
                    let first = first.get_or_insert(here);
                    if (row, column) < (first.row, first.column) {
                        *first = EntryLocation { count: first.count, ..here };
                    }
                    first.count += 1;
                }
            });
        }
        self.found_in_all(first)
    }

    /// Whether a stored entry on any rank satisfies `predicate`, which should not branch. It takes one fast pass.
    pub fn any(&self, predicate: impl Fn(f64) -> bool + Sync) -> bool {
        let scale = self.scale.to_f64();
        let matches = self.reduce_values(0.0, |values| {
            let has_match = vectorized(
                #[inline(always)]
                || {
                    values.iter().fold(false, |has_match, value| {
                        has_match | predicate(value.to_f64() * scale)
                    })
                },
            );
            f64::from(has_match)
        });
        self.entry_distribution().cluster().any(matches > 0.0)
    }

    /// For each row, the sum of `term(entry)` over its stored entries.
    pub fn sum_rows(&self, term: impl Fn(f64) -> f64 + Sync) -> Vec<f64> {
        let mut sums = vec![0.0; self.nrows()];
        sweep(self.row_chunks(32), &mut sums[..], |rows, sums| {
            for (row, sum) in rows.zip(sums) {
                self.visit_row(row, |_, value| *sum += term(value.to_f64()));
            }
        });
        self.column_distribution().sum(sums)
    }

    /// The sum of each column, to the precision of `T`.
    pub fn column_sums(&self) -> Vec<f64> {
        let sums = self.transposed().times(&self.ones());
        (0..self.ncols()).map(|column| sums[(column, 0)].to_f64()).collect()
    }

    pub(crate) fn unstored(&self) -> f64 {
        self.nrows() as f64 * self.ncols() as f64 - self.stored() as f64
    }

    /// Merges `reduce` over runs of the unscaled stored values, in no particular order.
    pub(crate) fn reduce_values<M: Merge + Copy + Sync>(
        &self,
        empty: M,
        reduce: impl Fn(&[T]) -> M + Sync,
    ) -> M {
        const RUN: usize = 4096;
        let reduce_slice = |values: &[T]| {
            sweep(Chunks::new(values.len(), 16), (), |entries, ()| {
                let mut total = empty;
                values[entries].chunks(RUN).for_each(|run| total.merge(reduce(run)));
                total
            })
        };
        let lines = match &self.storage {
            Storage::Sparse(sparse) => return reduce_slice(&sparse.as_given().values),
            _ if self.is_column_major() => self.transposed(),
            _ => self.clone(),
        };
        sweep(Chunks::new(lines.nrows(), 16 * lines.ncols()), (), |rows, ()| {
            // Copied into runs, because rows can be short or strided.
            let (mut total, mut run, mut buffer) =
                (empty, Vec::new(), vec![T::ZERO; RUN.min(lines.ncols())]);
            for row in rows {
                for cols in blocks(0..lines.ncols(), RUN) {
                    run.extend_from_slice(lines.row_piece(&mut buffer, row, cols));
                    if run.len() >= RUN {
                        total.merge(reduce(&run));
                        run.clear();
                    }
                }
            }
            total.merge(reduce(&run));
            total
        })
    }
}
