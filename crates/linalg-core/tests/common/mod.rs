//! One matrix in every storage.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Seed};

pub struct Stored {
    pub plain: Mat<f64>,
    by_rows: Vec<f64>,
    /// Back to front, to be viewed with negative strides.
    reversed: Mat<f64>,
    csr: (Vec<usize>, Vec<i32>, Vec<f64>),
    csc: (Vec<usize>, Vec<i32>, Vec<f64>),
}

impl Stored {
    /// Entries in (0, 1), with a fraction of zeros.
    pub fn random(rows: usize, cols: usize, zeros: f64) -> Self {
        let draws = Seed(9).uniform::<f64>(rows, cols, -zeros / (1.0 - zeros), 1.0);
        let plain = Mat::from_fn(rows, cols, |i, j| draws[(i, j)].max(0.0));
        let compress = |matrix: MatRef<'_, f64>| {
            let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
            for line in matrix.row_iter() {
                for (index, &value) in line.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                    indices.push(index as i32);
                    values.push(value);
                }
                offsets.push(values.len());
            }
            (offsets, indices, values)
        };
        Self {
            by_rows: plain.row_iter().flat_map(|row| row.iter().copied()).collect(),
            reversed: Mat::from_fn(rows, cols, |i, j| plain[(rows - 1 - i, cols - 1 - j)]),
            csr: compress(plain.as_ref()),
            csc: compress(plain.transpose()),
            plain,
        }
    }

    pub fn layouts(&self) -> [(&'static str, Matrix<'_, f64>); 7] {
        let (rows, cols) = self.plain.shape();
        [
            ("rows", Matrix::from_rows(&self.by_rows, rows, cols).unwrap()),
            ("columns", (&self.plain).into()),
            ("reversed", self.reversed.reverse_rows_and_cols().into()),
            ("streamed rows", streamed(self.plain.as_ref())),
            ("streamed columns", streamed(self.plain.transpose()).transposed()),
            ("csr", Matrix::csr(rows, cols, &self.csr.0, &self.csr.1, &self.csr.2).unwrap()),
            ("csc", Matrix::csc(rows, cols, &self.csc.0, &self.csc.1, &self.csc.2).unwrap()),
        ]
    }
}

fn streamed(source: MatRef<'_, f64>) -> Matrix<'_, f64> {
    Matrix::streamed(source.nrows(), source.ncols(), move |row, first, out| {
        (first..).zip(out).for_each(|(column, out)| *out = source[(row, column)]);
    })
}
