//! A copy of a matrix with edited values.

use crate::{DataError, Matrix, Real, RowDistribution};

/// A matrix that owns its values, from [`Matrix::map_indexed`].
pub struct OwnedMatrix<T> {
    shape: (usize, usize),
    /// By rows.
    values: Vec<T>,
    /// The row offsets and column indices of a sparse matrix.
    pattern: Option<(Vec<usize>, Vec<u32>)>,
    distribution: RowDistribution,
}

impl<T: Real> OwnedMatrix<T> {
    /// The matrix, as a view.
    pub fn view(&self) -> Matrix<'_, T> {
        let (rows, cols) = self.shape;
        let matrix = match &self.pattern {
            Some((offsets, indices)) => Matrix::csr(rows, cols, offsets, indices, &self.values),
            None => Matrix::from_rows(&self.values, rows, cols),
        };
        matrix.expect("it has the layout of a valid matrix").with_distribution(&self.distribution)
    }
}

impl<T: Real> Matrix<'_, T> {
    /// A copy in which each non-zero entry is `map(row, column, value)`, called in row-major order.
    pub fn map_indexed<U: Real>(
        &self,
        mut map: impl FnMut(usize, usize, f64) -> f64,
    ) -> Result<OwnedMatrix<U>, DataError> {
        let entry_bytes = size_of::<U>() + if self.is_sparse() { size_of::<u32>() } else { 0 };
        DataError::check_available_memory(self.stored() as f64 * entry_bytes as f64)?;
        let mut values = Vec::with_capacity(self.stored());
        let mut pattern = self.is_sparse().then(|| (vec![0], Vec::with_capacity(self.stored())));
        for row in 0..self.nrows() {
            self.visit_row(row, |column, value| {
                let mapped = if value == T::ZERO { 0.0 } else { map(row, column, value.to_f64()) };
                values.push(U::from_f64(mapped));
                pattern.iter_mut().for_each(|(_, indices)| indices.push(column as u32));
            });
            pattern.iter_mut().for_each(|(offsets, _)| offsets.push(values.len()));
        }
        let distribution = self.distribution().clone();
        Ok(OwnedMatrix { shape: self.shape(), values, pattern, distribution })
    }
}
