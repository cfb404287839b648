//! The first rows of a stream, kept until there are enough to start from.

use fit_core::State;
use linalg_core::{Matrix, MatrixError, Real};

/// Compressed rows, whatever the batches' storage was.
#[derive(Clone, Debug)]
pub struct FirstRows<T> {
    offsets: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T> Default for FirstRows<T> {
    fn default() -> Self {
        Self { offsets: vec![0], columns: Vec::new(), values: Vec::new() }
    }
}

impl<T: Real> FirstRows<T> {
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn extend(&mut self, batch: &Matrix<'_, T>) {
        for row in 0..batch.nrows() {
            batch.visit_row(row, |column, value| {
                if value != T::ZERO {
                    self.columns.push(column as u32);
                    self.values.push(value);
                }
            });
            self.offsets.push(self.values.len());
        }
    }

    pub fn push(&mut self, entries: impl Iterator<Item = (u32, T)>) {
        for (column, value) in entries {
            self.columns.push(column);
            self.values.push(value);
        }
        self.offsets.push(self.values.len());
    }

    pub fn matrix(&self, cols: usize) -> Result<Matrix<'_, T>, MatrixError> {
        Matrix::csr(self.len(), cols, &self.offsets, &self.columns, &self.values)
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.list(&mut self.offsets);
        state.list(&mut self.columns);
        state.list(&mut self.values);
    }
}
