//! Putting the rows of one dataset below those of another.

use linalg_core::{Matrix, Real};

use crate::{Dataset, Float, Order, PrepareError, Storage, Values, limits};

impl Values {
    /// Whether they are in double precision.
    pub fn is_double(&self) -> bool {
        matches!(self, Self::F64(_))
    }
}

impl Dataset {
    /// These rows and then those of `later`, in memory. They are sparse if either's are, and in double
    /// precision if either's are. The rows lose their names, and all else is that of the first.
    pub fn stacked(self, later: Self) -> Result<Self, PrepareError> {
        if later.columns != self.columns {
            return Err(PrepareError::Unstackable { actual: later.columns, first: self.columns });
        }
        let (shape, rows) = (self.shape(), self.rows + later.rows);
        let values = match self.values.is_double() || later.values.is_double() {
            true => stacked::<f64>(self.values, shape, later)?,
            false => stacked::<f32>(self.values, shape, later)?,
        };
        Ok(Self { rows, values, row_names: None, ..self })
    }
}

fn stacked<T: Float>(
    first: Values,
    shape: (usize, usize),
    later: Dataset,
) -> Result<Values, PrepareError> {
    let later_shape = later.shape();
    let (first, later) = (first.into_storage::<T>(shape)?, later.values.into_storage(later_shape)?);
    let is_sparse = [&first, &later].iter().any(|part| matches!(part, Storage::Sparse { .. }));
    let order = Order::RowMajor;
    // A stack that is laid out as the result will be is extended, so that a long list takes linear time.
    let mut stack = match (&first, is_sparse) {
        (Storage::Dense { order: Order::RowMajor, .. }, false)
        | (Storage::Sparse { order: Order::RowMajor, .. }, true) => first,
        _ => {
            let (offsets, indices, values) = (vec![0], Vec::new(), Vec::new());
            let mut stack = match is_sparse {
                true => Storage::Sparse { order, offsets, indices, values },
                false => Storage::Dense { order, values },
            };
            stack.push_rows(&first.matrix(shape)?)?;
            stack
        }
    };
    stack.push_rows(&later.matrix(later_shape)?)?;
    Ok(T::values(stack))
}

impl<T: Real> Storage<T> {
    fn push_rows(&mut self, rows: &Matrix<'_, T>) -> Result<(), PrepareError> {
        match self {
            Self::Dense { values, .. } => {
                limits::reserve(values, rows.stored())?;
                (0..rows.nrows())
                    .for_each(|row| rows.visit_row(row, |_, value| values.push(value)));
            }
            Self::Sparse { offsets, indices, values, .. } => {
                limits::reserve(values, rows.stored())?;
                limits::reserve(indices, rows.stored())?;
                for row in 0..rows.nrows() {
                    rows.visit_row(row, |column, value| {
                        if value != T::ZERO {
                            indices.push(column as u32);
                            values.push(value);
                        }
                    });
                    offsets.push(values.len());
                }
            }
            Self::Mapped(_) => unreachable!("a stack is in memory"),
        }
        Ok(())
    }
}
