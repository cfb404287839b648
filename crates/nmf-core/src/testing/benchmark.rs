//! A table of time and fit, with a row for each method.

use std::fmt;

use linalg_core::{Matrix, Real};

use crate::{Factorization, Method, NmfError};

/// Fits of each method to take the median time of.
const RUNS: usize = 5;

/// Whole fits of one matrix, start included. It displays as a Markdown table.
pub struct Benchmark<'a, T: Real> {
    x: Matrix<'a, T>,
    rows: Vec<String>,
}

impl<'a, T: Real> Benchmark<'a, T> {
    /// An empty table for the data `x`.
    pub fn new(x: impl Into<Matrix<'a, T>>) -> Self {
        Self { x: x.into(), rows: Vec::new() }
    }

    /// Times `estimator`, and adds its row under `name`.
    pub fn row<M: Method>(
        mut self,
        name: &str,
        estimator: &Factorization<M>,
    ) -> Result<Self, NmfError> {
        // Untimed: the first fit also starts the threads, and lays sparse data out by columns.
        let fit = estimator.fit(&self.x)?;
        let seconds = (0..RUNS).map(|_| Ok(estimator.fit(&self.x)?.report.seconds));
        let mut seconds = seconds.collect::<Result<Vec<_>, NmfError>>()?;
        seconds.sort_by(f64::total_cmp);
        self.rows.push(format!(
            "| {name} | {:.1} ms | {} | {:.5} | {} |",
            1e3 * seconds[RUNS / 2],
            fit.report.iterations,
            fit.relative_error,
            fit.report.stop,
        ));
        Ok(self)
    }
}

impl<T: Real> fmt::Display for Benchmark<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "| Method | Time | Iterations | Error | End |\n|---|--:|--:|--:|---|")?;
        self.rows.iter().try_for_each(|row| write!(formatter, "\n{row}"))
    }
}
