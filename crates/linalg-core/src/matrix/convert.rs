//! The ways to make a [`Matrix`].

use faer::sparse::{SparseColMatRef, SparseRowMatRef};
use faer::{Mat, MatRef};

use super::{Compressed, Matrix, MatrixError, Sparse, SparseIndex, Storage};
use crate::Real;

impl<'a, T: Real> Matrix<'a, T> {
    /// Borrows values that are stored row after row.
    pub fn from_rows(values: &'a [T], rows: usize, cols: usize) -> Result<Self, MatrixError> {
        check_length(values.len(), rows, cols)?;
        Ok(MatRef::from_row_major_slice(values, rows, cols).into())
    }

    /// Borrows values that are stored column after column.
    pub fn from_columns(values: &'a [T], rows: usize, cols: usize) -> Result<Self, MatrixError> {
        check_length(values.len(), rows, cols)?;
        Ok(MatRef::from_column_major_slice(values, rows, cols).into())
    }

    /// Borrows compressed sparse rows: row `i` has the entries `offsets[i]..offsets[i + 1]`.
    ///
    /// Indices may come in any order and repeated ones are summed, at the price of a copy.
    /// 64-bit indices are narrowed into a copy too.
    pub fn csr<O: SparseIndex, I: SparseIndex>(
        rows: usize,
        cols: usize,
        offsets: &[O],
        indices: &'a [I],
        values: &'a [T],
    ) -> Result<Self, MatrixError> {
        Ok(Compressed::new(rows, cols, offsets, indices, values)?.into())
    }

    /// Borrows compressed sparse columns, as [`csr`](Self::csr) does rows.
    pub fn csc<O: SparseIndex, I: SparseIndex>(
        rows: usize,
        cols: usize,
        offsets: &[O],
        indices: &'a [I],
        values: &'a [T],
    ) -> Result<Self, MatrixError> {
        Ok(Self::csr(cols, rows, offsets, indices, values)?.transposed())
    }
}

fn check_length(length: usize, rows: usize, cols: usize) -> Result<(), MatrixError> {
    match rows.checked_mul(cols) {
        Some(expected) if expected == length => Ok(()),
        _ => Err(MatrixError::Length { rows, cols, length }),
    }
}

impl<'a, T: Real> From<Compressed<'a, T>> for Matrix<'a, T> {
    fn from(rows: Compressed<'a, T>) -> Self {
        Self::new(Storage::Sparse(Sparse::new(rows)))
    }
}

impl<'a, T: Real> From<MatRef<'a, T>> for Matrix<'a, T> {
    fn from(view: MatRef<'a, T>) -> Self {
        Self::new(Storage::Dense(view))
    }
}

impl<'a, T: Real> From<&'a Mat<T>> for Matrix<'a, T> {
    fn from(matrix: &'a Mat<T>) -> Self {
        matrix.as_ref().into()
    }
}

/// An array of rows, as small matrices are written in code.
impl<'a, T: Real, const ROWS: usize, const COLS: usize> From<&'a [[T; COLS]; ROWS]>
    for Matrix<'a, T>
{
    fn from(rows: &'a [[T; COLS]; ROWS]) -> Self {
        MatRef::from_row_major_array(rows).into()
    }
}

impl<'a, T: Real> From<&Matrix<'a, T>> for Matrix<'a, T> {
    fn from(matrix: &Matrix<'a, T>) -> Self {
        matrix.clone()
    }
}

impl<'a, T: Real, I: SparseIndex + faer::Index> TryFrom<SparseRowMatRef<'a, I, T>>
    for Matrix<'a, T>
{
    type Error = MatrixError;

    fn try_from(view: SparseRowMatRef<'a, I, T>) -> Result<Self, MatrixError> {
        let ((rows, cols), (positions, values)) = (view.shape(), view.parts());
        let (offsets, indices) = (positions.row_ptr(), positions.col_idx());
        let has_unused_entries = positions.row_nnz().is_some()
            || offsets[0].to_usize() != Some(0)
            || offsets[rows].to_usize() != Some(values.len());
        if !has_unused_entries {
            return Self::csr(rows, cols, offsets, indices, values);
        }
        // faer lets rows leave unused room between them.
        let (mut offsets, mut retained_indices, mut retained_values) =
            (vec![0], Vec::new(), Vec::new());
        for row in 0..rows {
            retained_indices.extend_from_slice(&indices[positions.row_range(row)]);
            retained_values.extend_from_slice(&values[positions.row_range(row)]);
            offsets.push(retained_values.len());
        }
        Ok(Compressed::new(rows, cols, &offsets, &retained_indices, &retained_values)?
            .into_owned()
            .into())
    }
}

impl<'a, T: Real, I: SparseIndex + faer::Index> TryFrom<SparseColMatRef<'a, I, T>>
    for Matrix<'a, T>
{
    type Error = MatrixError;

    fn try_from(view: SparseColMatRef<'a, I, T>) -> Result<Self, MatrixError> {
        Ok(Self::try_from(view.transpose())?.transposed())
    }
}
