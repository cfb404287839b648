//! What a [`Matrix`] knows of the rows on other ranks.

use super::RowDistribution;
use crate::{EntryLocation, Matrix, Merge, Real, Summary, Thin};

impl<T: Real> Matrix<'_, T> {
    /// The same rows, as this rank's part of those that are `distribution`.
    pub fn with_distribution(self, distribution: &RowDistribution) -> Self {
        Self { distributions: [distribution.clone(), RowDistribution::default()], ..self }
    }

    /// How the rows are distributed over ranks.
    pub fn distribution(&self) -> &RowDistribution {
        &self.distributions[0]
    }

    /// How the columns are, as they are in the transpose of distributed rows.
    pub fn column_distribution(&self) -> &RowDistribution {
        &self.distributions[1]
    }

    /// How the entries are, whichever side is cut.
    pub(crate) fn entry_distribution(&self) -> &RowDistribution {
        if self.distribution().is_local() {
            self.column_distribution()
        } else {
            self.distribution()
        }
    }

    /// The numbers of rows and of columns on all the ranks together.
    pub fn total_shape(&self) -> (usize, usize) {
        (self.distribution().total(self.nrows()), self.column_distribution().total(self.ncols()))
    }

    /// Zeros with the same rows as this matrix, and `cols` columns.
    pub fn zeros_with_same_rows(&self, cols: usize) -> Thin<T> {
        Thin::zeros(self.nrows(), cols).with_distribution(self.distribution())
    }

    /// The row with this global index, on every rank.
    pub fn gather_row(&self, global_row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.ncols()];
        if let Some(row) = self.distribution().locate(global_row) {
            self.visit_row(row, |column, value| values[column] = value.to_f64());
        }
        self.distribution().sum(values)
    }

    /// A column of ones with the same rows.
    pub(crate) fn ones(&self) -> Thin<T> {
        Thin::from_fn(self.nrows(), 1, |_, _| T::ONE).with_distribution(self.distribution())
    }

    /// Asserts that `left` is distributed as the rows are, and `right` as the columns are.
    pub(crate) fn assert_distributed_like(&self, left: &Thin<T>, right: &Thin<T>) {
        assert_eq!([left.distribution(), right.distribution()], self.distributions.each_ref());
    }

    /// The summary of the whole, from that of this rank's entries.
    pub(crate) fn summary_of_all(&self, local: Summary) -> Summary {
        let Summary { sum, sum_of_squares, min, max, nonzeros } = local;
        let local = [sum, sum_of_squares, min, max, nonzeros as f64];
        let all = self.entry_distribution().cluster().gather(local).into_iter();
        let summaries = all.map(|[sum, sum_of_squares, min, max, nonzeros]| Summary {
            sum,
            sum_of_squares,
            min,
            max,
            nonzeros: nonzeros as usize,
        });
        let merged = summaries.reduce(|mut merged, later| {
            merged.merge(later);
            merged
        });
        merged.expect("there is a rank")
    }

    /// What a search finds in the whole, from what it found among this rank's entries.
    pub(crate) fn found_in_all(&self, local: Option<EntryLocation>) -> Option<EntryLocation> {
        let [above, before] = self.distributions.each_ref().map(RowDistribution::first);
        let local = local.map_or([0.0; 4], |EntryLocation { row, column, value, count }| {
            [(above + row) as f64, (before + column) as f64, value, count as f64]
        });
        let all = self.entry_distribution().cluster().gather(local);
        let count = all.iter().map(|&[.., count]| count as usize).sum();
        let firsts = all.into_iter().filter(|&[.., count]| count > 0.0);
        firsts
            .map(|[row, column, value, _]| EntryLocation {
                row: row as _,
                column: column as _,
                value,
                count,
            })
            .min_by_key(|entries| (entries.row, entries.column))
    }
}
