//! Benchmark inputs: real sets with their usual preprocessing, and synthetic ones.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, Seed};
use rand::RngExt;
use unmix_io::{Order, ReadOptions, Storage, Values};

/// A matrix stored by rows, with values of type `T`.
#[derive(Clone)]
pub struct Data<T = f64> {
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    /// CSR offsets and indices, if it is sparse.
    pub pattern: Option<(Vec<usize>, Vec<u32>)>,
    /// The stored values.
    pub values: Vec<T>,
}

impl<T: Real> Data<T> {
    /// Borrows the data, checking sparse indices as any caller must.
    pub fn matrix(&self) -> Result<Matrix<'_, T>> {
        let (rows, cols) = self.shape;
        Ok(match &self.pattern {
            None => Matrix::from_rows(&self.values, rows, cols)?,
            Some((offsets, indices)) => Matrix::csr(rows, cols, offsets, indices, &self.values)?,
        })
    }

    /// The same data in another precision.
    pub fn cast<U: Real>(&self) -> Data<U> {
        let values = self.values.iter().map(|value| U::from_f64(value.to_f64())).collect();
        Data { shape: self.shape, pattern: self.pattern.clone(), values }
    }
}

impl From<MatRef<'_, f64>> for Data {
    fn from(matrix: MatRef<'_, f64>) -> Self {
        let values = matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
        Self { shape: matrix.shape(), pattern: None, values }
    }
}

impl Data {
    /// A view of dense data.
    pub fn dense(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.shape.0, self.shape.1)
    }

    /// Reads a file that is stored by rows.
    pub fn read(path: &Path) -> Result<Self> {
        fn by_rows<T: Real>(shape: (usize, usize), storage: Storage<T>) -> Result<Data> {
            Ok(match storage {
                Storage::Dense { order: Order::RowMajor, values } => {
                    Data { shape, pattern: None, values }
                }
                Storage::Sparse { order: Order::RowMajor, offsets, indices, values } => {
                    Data { shape, pattern: Some((offsets, indices)), values }
                }
                _ => bail!("benchmark data must be stored by rows"),
            }
            .cast())
        }
        let dataset = unmix_io::read(path, &ReadOptions::default())?;
        match dataset.values {
            Values::F32(storage) => by_rows((dataset.rows, dataset.columns), storage),
            Values::F64(storage) => by_rows((dataset.rows, dataset.columns), storage),
        }
    }

    /// A product of sparse non-negative factors of this `component_count`, plus a little uniform noise.
    pub fn synthetic(rows: usize, cols: usize, component_count: usize) -> Self {
        let factor = |rows, seed| {
            let mut factor = Seed(seed).uniform::<f64>(rows, component_count, -1.0, 1.0);
            factor.update_rows(|_, row| row.iter_mut().for_each(|value| *value = value.max(0.0)));
            factor
        };
        let (w, ht) = (factor(rows, 1), factor(cols, 2));
        let mut generator = Seed(3).generator();
        let noise = 0.1 * (component_count as f64).sqrt();
        let mut entry = |i: usize, j: usize| {
            let signal: f64 = w.row(i).iter().zip(ht.row(j)).map(|(a, b)| a * b).sum();
            signal + noise * generator.random_range(0.01..1.0)
        };
        let values = (0..rows * cols).map(|index| entry(index / cols, index % cols)).collect();
        Self { shape: (rows, cols), pattern: None, values }
    }

    /// Independent Laplace sources, one for each column, mixed at random.
    pub fn laplace_mixture(rows: usize, cols: usize) -> Self {
        let mut sources = Seed(5).uniform::<f64>(rows, cols, -1.0, 1.0);
        sources.update_rows(|_, row| row.iter_mut().for_each(|u| *u = u.signum() * u.abs().ln()));
        sources.times(Seed(6).uniform(cols, cols, -1.0, 1.0).as_mat()).as_mat().into()
    }

    /// Variables that share some `factors` in random amounts, each with noise of its own size.
    pub fn common_factors(rows: usize, cols: usize, factors: usize) -> Self {
        let loadings = Seed(7).uniform::<f64>(factors, cols, -1.0, 1.0);
        let mut noise = Seed(8).uniform::<f64>(rows, cols, -1.0, 1.0);
        let level = (factors as f64 / 3.0).sqrt();
        noise.scale_columns(Seed(9).uniform(1, cols, 0.5 * level, 2.0 * level).row(0));
        (Seed(10).uniform::<f64>(rows, factors, -1.0, 1.0).times(loadings.as_mat()).as_mat()
            + noise.as_mat())
        .as_ref()
        .into()
    }

    /// The rows of dense data that have no NaN.
    pub fn complete_rows(&self) -> Self {
        let rows =
            self.values.chunks(self.shape.1).filter(|row| row.iter().all(|value| !value.is_nan()));
        let values: Vec<f64> = rows.flatten().copied().collect();
        Self { shape: (values.len() / self.shape.1, self.shape.1), pattern: None, values }
    }

    /// The columns of dense data that vary, each at mean 0 and variance 1.
    pub fn standardised(&self) -> Self {
        let x = self.dense();
        let varying: Vec<usize> =
            (0..x.ncols()).filter(|&j| x.col(j).min() < x.col(j).max()).collect();
        let mut columns = Mat::from_fn(x.nrows(), varying.len(), |i, j| x[(i, varying[j])]);
        for mut column in columns.col_iter_mut() {
            let samples = column.nrows() as f64;
            let mean = column.sum() / samples;
            column.as_mut().iter_mut().for_each(|value| *value -= mean);
            column /= column.norm_l2() / samples.sqrt();
        }
        columns.as_ref().into()
    }

    /// Counts like those of text: `per_row` draws for each row, the low columns most often.
    pub fn counts(rows: usize, cols: usize, per_row: usize) -> Self {
        let mut generator = Seed(4).generator();
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for _ in 0..rows {
            let mut draw = |_| (cols as f64).powf(generator.random::<f64>()) as u32 - 1;
            let mut words: Vec<u32> = (0..per_row).map(&mut draw).collect();
            words.sort_unstable();
            for repeats in words.chunk_by(|a, b| a == b) {
                indices.push(repeats[0]);
                values.push(repeats.len() as f64);
            }
            offsets.push(values.len());
        }
        Self { shape: (rows, cols), pattern: Some((offsets, indices)), values }
    }

    /// Every value divided by `scale`.
    pub fn divided(mut self, scale: f64) -> Self {
        self.values.iter_mut().for_each(|value| *value /= scale);
        self
    }

    /// Sparse counts times ln((1 + n) / (1 + documents with the word)) + 1, in rows of unit norm.
    pub fn tf_idf(mut self) -> Self {
        let indices = self.pattern.iter().flat_map(|(_, indices)| indices);
        let mut documents = vec![0.0; self.shape.1];
        indices.clone().for_each(|&word| documents[word as usize] += 1.0);
        for (value, &word) in self.values.iter_mut().zip(indices) {
            *value *= ((1.0 + self.shape.0 as f64) / (1.0 + documents[word as usize])).ln() + 1.0;
        }
        self.unit_rows()
    }

    /// Each row scaled to unit norm, unless it is zero.
    pub fn unit_rows(self) -> Self {
        self.map_rows(|row| {
            let norm = row.iter().map(|value| value * value).sum::<f64>().sqrt();
            row.iter_mut().for_each(|value| *value /= norm.max(f64::MIN_POSITIVE));
        })
    }

    /// The listed `rows`.
    pub fn rows(&self, rows: &[usize]) -> Self {
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for span in rows.iter().map(|&row| self.span(row)) {
            indices.extend(self.pattern.iter().flat_map(|(_, all)| &all[span.clone()]));
            values.extend(&self.values[span]);
            offsets.push(values.len());
        }
        let pattern = self.pattern.as_ref().map(|_| (offsets, indices));
        Self { shape: (rows.len(), self.shape.1), pattern, values }
    }

    /// ln(1 + x) of sparse counts scaled to 10,000 in each row.
    pub fn log_normalized(self) -> Self {
        self.map_rows(|row| {
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|value| *value = (*value * 1e4 / total).ln_1p());
        })
    }

    fn map_rows(mut self, map: impl Fn(&mut [f64])) -> Self {
        for row in 0..self.shape.0 {
            let span = self.span(row);
            map(&mut self.values[span]);
        }
        self
    }

    /// Where a row's values are.
    fn span(&self, row: usize) -> Range<usize> {
        match &self.pattern {
            Some((offsets, _)) => offsets[row]..offsets[row + 1],
            None => row * self.shape.1..(row + 1) * self.shape.1,
        }
    }
}
