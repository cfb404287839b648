//! Data with missing values.

use linalg_core::faer::Mat;
use linalg_core::{Centred, DataError, GramSum, Matrix, Real, Thin, blocks, sweep};

use crate::units::Units;
use crate::{FaError, Missing};

/// Standardised values, with NaN where one is missing.
pub(crate) struct Table {
    pub values: Thin<f64>,
    pub units: Units,
    /// How many rows were left out.
    pub dropped: usize,
}

impl Table {
    /// Leaves out the rows that have no value, or with [`Missing::Listwise`] lack any.
    pub fn new<T: Real>(x: &Matrix<'_, T>, missing: Missing) -> Result<Self, FaError> {
        let (mut values, dropped) = usable_rows(x, missing)?;
        let (rows, cols) = (values.nrows(), values.ncols());
        // With each missing value at its column's mean, the sums of squares are those of the values present.
        let (mut counts, mut centres) = (vec![0.0; cols], vec![0.0; cols]);
        for row in 0..rows {
            for (j, value) in values.row(row).iter().enumerate().filter(|entry| !entry.1.is_nan()) {
                counts[j] += 1.0;
                centres[j] += (value - centres[j]) / counts[j];
            }
        }
        let filled = Thin::from_fn(rows, cols, |i, j| {
            if values[(i, j)].is_nan() { centres[j] } else { values[(i, j)] }
        });
        let mut units = Units::of(&Centred::new(filled.as_mat().into())?);
        for (scale, count) in units.scales.iter_mut().zip(counts) {
            *scale *= (rows as f64 / f64::max(count, 1.0)).sqrt();
        }
        units.means = Some(centres.clone());
        units.require_variation::<T>()?;
        values.update_rows(|_, row| {
            for ((value, centre), scale) in row.iter_mut().zip(&centres).zip(&units.scales) {
                *value = (*value - centre) / scale;
            }
        });
        Ok(Self { values, units, dropped })
    }

    /// The Gram matrix of `parts` copies of the columns side by side, in which `entry(part, value)`
    /// replaces each value and 0 each missing value.
    pub fn gram(
        &self,
        parts: usize,
        entry: impl Fn(usize, f64) -> f64 + Sync,
    ) -> Result<Mat<f64>, DataError> {
        let (cols, width) = (self.values.ncols(), parts * self.values.ncols());
        DataError::check_available_memory(8.0 * Thin::<f64>::bytes_for(width, width))?;
        let sum = sweep(self.values.square_chunks(), (), |rows, ()| {
            let (mut sum, mut scratch) = (GramSum::new(width), Thin::zeros(96, width));
            for block in blocks(rows, 96) {
                for (local, row) in block.clone().enumerate() {
                    for (part, out) in scratch.row_mut(local).chunks_mut(cols).enumerate() {
                        for (out, &value) in out.iter_mut().zip(self.values.row(row)) {
                            *out = if value.is_nan() { 0.0 } else { entry(part, value) };
                        }
                    }
                }
                sum.add_wide(scratch.rows(0..block.len()));
            }
            sum
        });
        Ok(sum.finish())
    }
}

/// A copy of the rows that `missing` keeps, and how many it does not.
pub(crate) fn usable_rows<T: Real>(
    x: &Matrix<'_, T>,
    missing: Missing,
) -> Result<(Thin<f64>, usize), FaError> {
    let all = x.to_thin()?;
    if all.view().padded().iter().any(|value| value.is_infinite()) {
        reject_infinity(x)?;
    }
    let retained: Vec<usize> =
        (0..all.nrows()).filter(|&row| missing.keeps(all.row(row))).collect();
    match (retained.len(), missing) {
        (complete @ ..3, Missing::Listwise) if complete < all.nrows() => {
            Err(FaError::TooFewCompleteRows { complete })
        }
        (samples @ ..3, _) => Err(FaError::TooSmall { samples, variables: all.ncols() }),
        (count, _) if count == all.nrows() => Ok((all, 0)),
        (count, _) => Ok((all.select_rows(&retained), all.nrows() - count)),
    }
}

pub(crate) fn reject_infinity<T: Real>(x: &Matrix<'_, T>) -> Result<(), DataError> {
    x.find(f64::is_infinite).map_or(Ok(()), |entries| Err(DataError::NotFinite { entries }))
}

/// Replaces the missing values of a row by zeros, and lists where they were.
pub(crate) fn take_missing(row: &mut [f64], missing_values: &mut Vec<usize>) {
    missing_values.clear();
    // Most rows have none, and this form of the test vectorises.
    if row.iter().fold(false, |entries, value| entries | value.is_nan()) {
        missing_values.extend((0..row.len()).filter(|&j| row[j].is_nan()));
        missing_values.iter().for_each(|&j| row[j] = 0.0);
    }
}
