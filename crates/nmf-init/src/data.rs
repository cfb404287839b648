//! Data that have been checked, and scaled so that no later threshold depends on their units.

use linalg_core::{Matrix, Real, Summary, Thin, is_memory_available, magnitude_limit};

use crate::{InputError, MatrixRole};

/// The largest number of components. Work grows with its square.
pub const MAX_COMPONENTS: usize = 4096;

/// A non-empty matrix of finite, non-negative entries, seen in a unit that makes them of order 1.
#[derive(Clone, Debug)]
pub struct NonNegative<'a, T: Real> {
    matrix: Matrix<'a, T>,
    summary: Summary,
    data_scale: f64,
}

impl<'a, T: Real> NonNegative<'a, T> {
    /// Checks `x` in one pass, and copies nothing.
    pub fn new(x: Matrix<'a, T>) -> Result<Self, InputError> {
        let summary = check_entries(&x, MatrixRole::Data)?;
        Self::with_summary(x, summary)
    }

    /// The same, but lets noise take some entries below zero: up to a twentieth of the sum of squares.
    pub fn up_to_noise(x: Matrix<'a, T>) -> Result<Self, InputError> {
        let summary = check_magnitude(&x, MatrixRole::Data)?;
        if summary.min < 0.0 {
            let negative_squares: f64 = x.sum_rows(|value| value.min(0.0).powi(2)).iter().sum();
            let fraction = x.distribution().sum(negative_squares) / summary.sum_of_squares;
            // Noise differs along a row, and a code for missing data does not.
            let sums = x.sum_rows(|value| value);
            let is_code = Vec::from_iter(
                (0..sums.len()).map(|row| f64::from(sums[row] < 0.0 && is_flat(&x, row))),
            );
            let count = x.distribution().sum(is_code.iter().sum::<f64>()) as usize;
            if let Some(row) = x.distribution().argmax(is_code).filter(|_| count > 0) {
                return Err(InputError::NegativeRows { row, count });
            }
            if fraction > 0.05 || summary.sum <= 0.0 {
                return Err(InputError::MostlyNegative { fraction });
            }
        }
        Self::with_summary(x, summary)
    }

    /// For models that allow negative data. The sum, the maximum and the mean are then those of the
    /// absolute values, so that they still measure the size of the entries.
    pub fn allowing_any_sign(x: Matrix<'a, T>) -> Result<Self, InputError> {
        let mut summary = check_magnitude(&x, MatrixRole::Data)?;
        if summary.min < 0.0 {
            summary.sum = x.distribution().sum(x.sum_rows(f64::abs).iter().sum());
            summary.max = summary.max.max(-summary.min);
        }
        Self::with_summary(x, summary)
    }

    fn with_summary(x: Matrix<'a, T>, summary: Summary) -> Result<Self, InputError> {
        let (rows, cols) = x.total_shape();
        if rows == 0 || cols == 0 {
            return Err(InputError::Empty { rows, cols });
        }
        let limit = magnitude_limit::<T>();
        if summary.max > 0.0 && summary.max < 1.0 / limit {
            return Err(InputError::Magnitude {
                role: MatrixRole::Data,
                largest: summary.max,
                limit,
            });
        }
        // A power of four: dividing by it, or sharing it between two factors, changes no digits.
        let data_scale = 4f64.powi(typical_entry(&summary).log(4.0).round() as i32);
        Ok(Self {
            matrix: x.scaled(1.0 / data_scale),
            summary: summary.scaled(1.0 / data_scale),
            data_scale,
        })
    }

    /// The data `matrix`, which is derived from this one and already has its unit.
    pub fn with_matrix<'b>(&self, matrix: Matrix<'b, T>) -> NonNegative<'b, T> {
        NonNegative { summary: matrix.summary(), matrix, data_scale: self.data_scale }
    }

    /// The same data in another `data_scale`, such as that of an earlier batch.
    pub fn with_data_scale(self, data_scale: f64) -> Self {
        let factor = self.data_scale / data_scale;
        Self {
            matrix: self.matrix.scaled(factor),
            summary: self.summary.scaled(factor),
            data_scale,
        }
    }

    /// The caller's data divided by [`data_scale`](Self::data_scale).
    pub fn matrix(&self) -> &Matrix<'a, T> {
        &self.matrix
    }

    /// The totals of [`matrix`](Self::matrix).
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The same data with rows and columns exchanged, as a view.
    pub fn transposed(&self) -> Self {
        Self { matrix: self.matrix.transposed(), ..self.clone() }
    }

    /// What 1 stands for in the caller's units.
    pub fn data_scale(&self) -> f64 {
        self.data_scale
    }

    /// The number of entries, zeros included.
    pub fn entries(&self) -> f64 {
        let (rows, cols) = self.matrix.total_shape();
        rows as f64 * cols as f64
    }

    /// The mean entry.
    pub fn mean(&self) -> f64 {
        self.summary.sum / self.entries()
    }

    /// The mean entry when each counts by its size, so that zeros do not count. 1 for all zeros.
    pub fn typical_entry(&self) -> f64 {
        typical_entry(&self.summary)
    }

    /// The value that, filling both factors of rank `component_count`, gives their product the data's mean.
    pub fn factor_level(&self, component_count: usize) -> f64 {
        (self.mean() / component_count as f64).sqrt()
    }
}

/// Whether a row holds several values, all the same.
fn is_flat<T: Real>(x: &Matrix<'_, T>, row: usize) -> bool {
    let mut values = Vec::new();
    x.visit_row(row, |_, value| values.push(value));
    values.len() > 1 && values.iter().all(|&value| value == values[0])
}

fn typical_entry(summary: &Summary) -> f64 {
    if summary.sum > 0.0 { summary.sum_of_squares / summary.sum } else { 1.0 }
}

/// Rejects a matrix with an entry that is negative, not finite or too large to add up.
pub fn check_entries<T: Real>(x: &Matrix<'_, T>, role: MatrixRole) -> Result<Summary, InputError> {
    let summary = check_magnitude(x, role)?;
    if summary.min < 0.0
        && let Some(entries) = x.find(|value| value < 0.0)
    {
        return Err(match role {
            MatrixRole::Data => InputError::NegativeData { entries },
            _ => InputError::NegativeFactor { role, entries },
        });
    }
    Ok(summary)
}

/// Rejects a matrix with an entry that is not finite, or is too large to add up.
pub fn check_magnitude<T: Real>(
    x: &Matrix<'_, T>,
    role: MatrixRole,
) -> Result<Summary, InputError> {
    let (summary, limit) = (x.summary(), magnitude_limit::<T>());
    // The totals tell whether a search is needed at all.
    if !summary.sum.is_finite()
        && let Some(entries) = x.find(|value| !value.is_finite())
    {
        return Err(InputError::NotFinite { role, entries });
    }
    match summary.max.max(-summary.min) {
        largest if largest > limit => Err(InputError::Magnitude { role, largest, limit }),
        _ => Ok(summary),
    }
}

/// Rejects a `component_count` that is out of range, or for which `pairs` pairs of factors exceed memory.
pub fn check_size<T: Real>(
    (rows, cols): (usize, usize),
    component_count: usize,
    pairs: usize,
) -> Result<(), InputError> {
    if !(1..=MAX_COMPONENTS).contains(&component_count) {
        return Err(InputError::ComponentCount { component_count });
    }
    let bytes = pairs as f64
        * (Thin::<T>::bytes_for(rows, component_count)
            + Thin::<T>::bytes_for(cols, component_count));
    if is_memory_available(bytes) {
        Ok(())
    } else {
        Err(InputError::Memory { component_count, rows, cols, bytes })
    }
}
