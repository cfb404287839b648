//! Applying a fitted model to every row of a matrix.

use std::ops::Range;

use faer::{Mat, MatRef};

use crate::sweep::{Chunks, blocks, sweep};
use crate::{DataError, Matrix, Real, Thin, ThinMut};

/// Rows mapped at a time.
const BLOCK_ROWS: usize = 96;

/// The map of rows `x ↦ (x − origin) · matrix + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Affine<'a> {
    /// `None` for zeros.
    pub origin: Option<&'a [f64]>,
    /// A row for each value that goes in, and a column for each that comes out.
    pub matrix: MatRef<'a, f64>,
    /// `None` for zeros.
    pub offset: Option<&'a [f64]>,
}

impl Affine<'_> {
    /// The image of every row of `x`. Each depends on that row alone, to the last bit.
    pub fn apply<T: Real>(self, x: &Matrix<'_, T>) -> Result<Mat<T>, DataError> {
        let (inputs, outputs) = self.matrix.shape();
        let (matrix, zeros) = (Thin::<T>::from_mat(self.matrix), vec![0.0; inputs]);
        x.map_rows((inputs, outputs), inputs * outputs, inputs, |rows, mut shifted, mut out| {
            x.load_rows(shifted.reborrow(), rows, self.origin.unwrap_or(&zeros));
            out.set_product(shifted.view().as_mat(), matrix.view());
            let Some(offset) = self.offset else { return };
            for row in 0..out.nrows() {
                for (value, offset) in out.row_mut(row).iter_mut().zip(offset) {
                    *value = T::from_f64(value.to_f64() + offset);
                }
            }
        })
    }
}

impl<T: Real> Matrix<'_, T> {
    /// The matrix whose blocks of rows `fill(rows, scratch, out)` gives, in parallel.
    ///
    /// This matrix must have `inputs` columns, and the result has `outputs`. A result that is not
    /// finite is rejected, with the position of any entry here that is to blame.
    pub fn map_rows(
        &self,
        (inputs, outputs): (usize, usize),
        work_per_row: usize,
        scratch_cols: usize,
        fill: impl Fn(Range<usize>, ThinMut<'_, T>, ThinMut<'_, T>) + Sync,
    ) -> Result<Mat<T>, DataError> {
        DataError::require_width(self.ncols(), inputs)?;
        let mut result = Mat::new();
        let bytes = Thin::<T>::bytes_for(outputs, self.nrows());
        result.try_reserve(self.nrows(), outputs).map_err(|_| DataError::Memory { bytes })?;
        result.resize_with(self.nrows(), outputs, |_, _| T::ZERO);

        self.prepare_rows();
        let chunks = Chunks::new(self.nrows(), work_per_row + 16 * (inputs + outputs)).coarse();
        let zero = sweep(chunks, result.as_mut(), |rows, mut result| {
            let height = BLOCK_ROWS.min(rows.len());
            let (mut scratch, mut out) =
                (Thin::zeros(height, scratch_cols), Thin::zeros(height, outputs));
            let (mut columns, mut zero) = (Thin::zeros(outputs, height), 0.0);
            for block in blocks(rows.clone(), BLOCK_ROWS) {
                let mut out = out.first_rows_mut(block.len());
                fill(block.clone(), scratch.first_rows_mut(block.len()), out.reborrow());
                // Zero times a value is NaN unless the value is finite.
                zero += out.view().sum_pairs(out.view(), |value, _| 0.0 * value);
                // faer stores by columns.
                columns.view_mut().set_transpose(out.view());
                for j in 0..outputs {
                    let column = result.as_mut().col_mut(j).try_as_col_major_mut();
                    let column = column.expect("columns are contiguous").as_slice_mut();
                    column[block.start - rows.start..][..block.len()]
                        .copy_from_slice(&columns.row(j)[..block.len()]);
                }
            }
            zero
        });
        if zero != 0.0 {
            self.require_finite()?;
            return Err(DataError::Overflow { float: T::NAME });
        }
        Ok(result)
    }
}
