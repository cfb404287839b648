//! A uniform sample of a stream's rows, and a test of whether the stream has moved away from its past.

use linalg_core::{Matrix, MatrixError, Real, Seed};
use rand::RngExt;

use super::first_rows::FirstRows;
use crate::views::RowIndices;

/// In a shuffled stream the squared distance between two means is a multiple of χ² at worst, with an
/// expected value of 1 in these units. It exceeds this once in a million.
const SHIFT_THRESHOLD: f64 = 25.0;

/// It is never saved, so that a stored stream holds no training rows.
#[derive(Clone, Debug)]
pub struct Reservoir<T> {
    /// The index in the stream and the non-zero entries of each sampled row.
    rows: Vec<(usize, Vec<(u32, T)>)>,
    /// Of the rows before the current window, and of those in it.
    past: Moments,
    window: Moments,
}

#[derive(Clone, Debug, Default)]
struct Moments {
    count: f64,
    sums: Vec<f64>,
    sum_of_squares: f64,
}

impl Moments {
    fn add(&mut self, other: &Self) {
        self.sums.resize(other.sums.len(), 0.0);
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, term)| *sum += term);
        self.count += other.count;
        self.sum_of_squares += other.sum_of_squares;
    }

    /// The mean squared distance of a row from the mean row.
    fn compute_variance(&self) -> f64 {
        let squared_mean: f64 = self.sums.iter().map(|sum| (sum / self.count).powi(2)).sum();
        // The subtraction leaves rounding where all the rows are equal.
        (self.sum_of_squares / self.count - squared_mean).max(1e-6 * squared_mean)
    }
}

impl<T: Real> Reservoir<T> {
    pub fn new() -> Self {
        Self { rows: Vec::new(), past: Moments::default(), window: Moments::default() }
    }

    /// Samples the rows of `batch` (Vitter, 1985), up to `capacity` in all. Returns whether a window of
    /// half as many rows has just ended, with a mean that differs from that of the earlier rows.
    pub fn add_batch(
        &mut self,
        batch: &Matrix<'_, T>,
        first_index: usize,
        capacity: usize,
        seed: Seed,
    ) -> bool {
        let seen = (self.past.count + self.window.count) as usize;
        let mut generator = seed.branch(seen as u64).generator();
        for row in 0..batch.nrows() {
            let slot = if seen + row < capacity {
                seen + row
            } else {
                generator.random_range(0..=seen + row)
            };
            if slot < capacity {
                let mut entries = Vec::new();
                batch.visit_row(row, |column, value| {
                    entries.extend((value != T::ZERO).then_some((column as u32, value)))
                });
                self.rows.resize(self.rows.len().max(slot + 1), Default::default());
                self.rows[slot] = (first_index + row, entries);
            }
        }
        let sum_of_squares = batch.summary().sum_of_squares;
        self.window.add(&Moments {
            count: batch.nrows() as f64,
            sums: batch.column_sums(),
            sum_of_squares,
        });
        if 2.0 * self.window.count < capacity as f64 {
            return false;
        }
        let (past, window) = (&mut self.past, std::mem::take(&mut self.window));
        let differences =
            past.sums.iter().zip(&window.sums).map(|(a, b)| a / past.count - b / window.count);
        let squared_distance: f64 = differences.map(|difference| difference * difference).sum();
        let variance = past.compute_variance().max(window.compute_variance());
        let has_shifted = squared_distance
            > SHIFT_THRESHOLD * variance * (past.count.recip() + window.count.recip());
        past.add(&window);
        has_shifted
    }

    /// Calls `work` on the sampled rows and their indices, in the order of the stream.
    pub fn with_rows<R>(
        &mut self,
        work: impl FnOnce(Matrix<'_, T>, RowIndices) -> R,
    ) -> Result<R, MatrixError> {
        self.rows.sort_by_key(|(index, _)| *index);
        let mut rows = FirstRows::default();
        self.rows.iter().for_each(|(_, entries)| rows.push(entries.iter().copied()));
        let indices = RowIndices::Listed(self.rows.iter().map(|(index, _)| *index).collect());
        Ok(work(rows.matrix(self.past.sums.len())?, indices))
    }
}
