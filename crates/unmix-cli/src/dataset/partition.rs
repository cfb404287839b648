//! Which rows of the data this rank has, and how the first rank gets at the results for the others.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, RowDistribution, Share, Thin};

use super::DatasetMetadata;

pub struct RowPartition {
    pub distribution: RowDistribution,
    /// This rank's rows.
    pub local: Range<usize>,
    /// Each file and its number of rows, if there are several.
    pub files: Vec<(PathBuf, usize)>,
}

/// Gives a row of some result for each of the listed rows of the data.
pub type Fetch<'a, U> = dyn Fn(&[usize]) -> Result<Mat<U>> + 'a;

/// The [`Fetch`] of a result that is at hand.
pub fn rows_of<U: Real>(values: MatRef<'_, U>) -> impl Fn(&[usize]) -> Result<Mat<U>> {
    move |rows| Ok(Mat::from_fn(rows.len(), values.ncols(), |i, j| values[(rows[i], j)]))
}

impl DatasetMetadata {
    /// The rows whose values this process has.
    pub fn local_rows(&self) -> Range<usize> {
        self.partition.as_ref().map_or(0..self.rows.count, |partition| partition.local.clone())
    }

    pub fn distribution(&self) -> RowDistribution {
        self.partition.as_ref().map(|partition| partition.distribution.clone()).unwrap_or_default()
    }

    /// `local` as a fraction of the whole, if the rows are spread.
    pub fn share<'a, T: Real>(&self, local: &Matrix<'a, T>) -> Result<Option<Share<'a, T>>> {
        let share = |partition: &RowPartition| Share::new(local, &partition.distribution.cluster());
        Ok(self.partition.as_ref().map(share).transpose()?)
    }

    /// Such as ` (row 3 of b.csv)`, for a row of a stack of files.
    pub fn source_of(&self, mut row: usize) -> String {
        for (path, rows) in self.partition.iter().flat_map(|partition| &partition.files) {
            if row < *rows {
                return format!(" (row {} of {})", row + 1, path.display());
            }
            row -= rows;
        }
        String::new()
    }

    /// Runs `work` on the first rank, which can fetch a result of this `width` for any rows. Meanwhile
    /// every rank answers for its `local` rows, which it counts from its first.
    pub fn fetching<U: Real, R: Default>(
        &self,
        (width, local): (usize, &Fetch<'_, U>),
        work: impl FnOnce(&Fetch<'_, U>) -> Result<R>,
    ) -> Result<R> {
        let Some(RowPartition { distribution, .. }) = &self.partition else { return work(local) };
        let cluster = distribution.cluster();
        let answer = |asked: &[usize]| {
            let asked = cluster.broadcast(0, asked.iter().flat_map(|n| n.to_ne_bytes()).collect());
            let asked = asked.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes));
            let mut values = Thin::zeros(asked.len(), width);
            let here = asked
                .enumerate()
                .filter_map(|(index, row)| Some((index, distribution.locate(row)?)));
            let (indices, rows): (Vec<usize>, Vec<usize>) = here.unzip();
            if !rows.is_empty() {
                for (index, row) in indices.into_iter().zip(local(&rows)?.row_iter()) {
                    values.row_mut(index).iter_mut().zip(row.iter()).for_each(|(to, &v)| *to = v);
                }
            }
            anyhow::Ok(distribution.sum(values))
        };
        // Each vote says whether the first rank wants more.
        if cluster.rank() > 0 {
            while cluster.any(false) {
                answer(&[])?;
            }
            return Ok(R::default());
        }
        let result = work(&|rows| {
            cluster.any(true);
            Ok(answer(rows)?.to_mat())
        })?;
        cluster.any(false);
        Ok(result)
    }
}
