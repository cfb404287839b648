//! Weighting counts, so that long documents and deeply sequenced cells do not take over a fit.

use linalg_core::{Matrix, Real};

use super::PrepareError;
use crate::{Dataset, Order, Storage, Values};

/// A weighting that treats each row alone and keeps its zeros.
#[derive(Debug, Clone, PartialEq)]
pub enum Scaling {
    /// Each count times its column's weight, and then each row scaled to unit norm.
    TfIdf {
        /// ln((1 + n) / (1 + d)) + 1, for a column that d of the n training rows used.
        weights: Vec<f64>,
    },
    /// Each row scaled to one sum, and then ln(1 + x).
    LogNormalize {
        /// That sum.
        total: f64,
    },
}

impl Scaling {
    /// Log-normalisation to 10,000 counts a cell, as is usual.
    pub const LOG_NORMALIZE: Self = Self::LogNormalize { total: 1e4 };

    /// Tf-idf with the weights of these counts.
    pub fn tf_idf(data: &Dataset) -> Result<Self, PrepareError> {
        fn users<T: Real>(x: &Matrix<'_, T>) -> Vec<f64> {
            let mut users = vec![0.0; x.ncols()];
            for row in 0..x.nrows() {
                x.visit_row(row, |column, count| users[column] += f64::from(count != T::ZERO));
            }
            users
        }
        let users = match &data.values {
            Values::F32(storage) => users(&storage.matrix(data.shape())?),
            Values::F64(storage) => users(&storage.matrix(data.shape())?),
        };
        let weight = |users: f64| ((1.0 + data.rows as f64) / (1.0 + users)).ln() + 1.0;
        Ok(Self::TfIdf { weights: users.into_iter().map(weight).collect() })
    }

    /// `tf-idf` or `log-normalisation`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TfIdf { .. } => "tf-idf",
            Self::LogNormalize { .. } => "log-normalisation",
        }
    }

    /// Weights `data` in place. A mapped array is read into memory.
    pub fn apply(&self, data: &mut Dataset) -> Result<(), PrepareError> {
        let shape = data.shape();
        let mut outcome = match &mut data.values {
            Values::F32(storage) => self.apply_to(storage, shape),
            Values::F64(storage) => self.apply_to(storage, shape),
        };
        if let Err(PrepareError::NotACount { row, column, names, .. }) = &mut outcome {
            *names = [(&data.row_names, *row), (&data.column_names, *column)]
                .map(|(names, index)| names.as_ref().map(|names| names[index].clone()));
        }
        outcome?;
        data.notes.push(format!("weighted by {}", self.name()));
        Ok(())
    }

    /// The same, for the bare entries of a matrix of this `shape`.
    pub fn apply_to<T: Real>(
        &self,
        storage: &mut Storage<T>,
        shape: (usize, usize),
    ) -> Result<(), PrepareError> {
        if let Self::TfIdf { weights } = self
            && weights.len() != shape.1
        {
            return Err(PrepareError::Width { actual: shape.1, needed: weights.len().to_string() });
        }
        storage.make_plain(shape)?;
        let weighted = |column: usize, count: T| match self {
            Self::TfIdf { weights } => count.to_f64() * weights[column],
            Self::LogNormalize { .. } => count.to_f64(),
        };
        // Sizes are summed in units of each row's largest entry, so that no square overflows.
        let (mut units, mut rejected) = (vec![f64::MIN_POSITIVE; shape.0], None);
        storage.edit_nonzeros(shape, |(row, column), count| {
            let value = weighted(column, *count);
            units[row] = units[row].max(value);
            let is_count = value >= 0.0 && value.is_finite();
            if !is_count && rejected.is_none_or(|(first, _)| (row, column) < first) {
                rejected = Some(((row, column), count.to_f64()));
            }
        });
        if let Some(((row, column), value)) = rejected {
            let (scaling, names) = (self.name(), [None, None]);
            return Err(PrepareError::NotACount { scaling, row, column, names, value });
        }
        let (is_norm, mut sizes) = (matches!(self, Self::TfIdf { .. }), vec![0.0; shape.0]);
        storage.edit_nonzeros(shape, |(row, column), count| {
            let fraction = weighted(column, *count) / units[row];
            sizes[row] += if is_norm { fraction * fraction } else { fraction };
        });
        sizes.iter_mut().filter(|_| is_norm).for_each(|size| *size = f64::sqrt(*size));
        storage.edit_nonzeros(shape, |(row, column), count| {
            let fraction = weighted(column, *count) / units[row] / sizes[row];
            *count = T::from_f64(match self {
                Self::TfIdf { .. } => fraction,
                Self::LogNormalize { total } => (fraction * total).ln_1p(),
            });
        });
        Ok(())
    }
}

impl<T: Real> Storage<T> {
    /// A copy of `x` by rows: compressed and without repeats if it is sparse.
    pub fn copy_of(x: &Matrix<'_, T>) -> Self {
        let (order, is_sparse) = (Order::RowMajor, x.is_sparse());
        let (mut offsets, mut indices) = (vec![0], Vec::new());
        let mut values = Vec::with_capacity(x.stored());
        for row in 0..x.nrows() {
            x.visit_row(row, |column, value| {
                indices.extend(is_sparse.then_some(column as u32));
                values.push(value);
            });
            offsets.extend(is_sparse.then_some(values.len()));
        }
        match is_sparse {
            true => Self::Sparse { order, offsets, indices, values },
            false => Self::Dense { order, values },
        }
    }

    /// Brings every entry into memory, and there once.
    fn make_plain(&mut self, shape: (usize, usize)) -> Result<(), PrepareError> {
        let may_repeat = |offsets: &[usize], indices: &[u32]| {
            offsets.windows(2).any(|ends| !indices[ends[0]..ends[1]].is_sorted_by(|a, b| a < b))
        };
        match &*self {
            Self::Mapped(_) => {
                let rows = Vec::from_iter((0..shape.0).map(Some));
                *self = self.gathered(shape, Order::RowMajor, &rows)?;
            }
            Self::Sparse { offsets, indices, .. } if may_repeat(offsets, indices) => {
                let plain = Self::copy_of(&self.matrix(shape)?);
                *self = plain;
            }
            _ => {}
        }
        Ok(())
    }

    /// Calls `edit((row, column), value)` on each entry in memory that is not zero.
    fn edit_nonzeros(
        &mut self,
        shape: (usize, usize),
        mut edit: impl FnMut((usize, usize), &mut T),
    ) {
        let order = self.order();
        let mut visit = |line: usize, index: usize, value: &mut T| {
            if *value != T::ZERO {
                edit(order.arrange((line, index)), value);
            }
        };
        match self {
            Self::Dense { values, .. } => {
                for (line, values) in values.chunks_mut(order.arrange(shape).1.max(1)).enumerate() {
                    (0..).zip(values).for_each(|(index, value)| visit(line, index, value));
                }
            }
            Self::Sparse { offsets, indices, values, .. } => {
                for (line, ends) in offsets.windows(2).enumerate() {
                    for entry in ends[0]..ends[1] {
                        visit(line, indices[entry] as usize, &mut values[entry]);
                    }
                }
            }
            Self::Mapped(_) => unreachable!("it has been made plain"),
        }
    }
}
