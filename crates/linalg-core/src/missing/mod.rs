//! Data with missing entries.
//!
//! The missing values read as zeros, so every product with the data is already a sum over the observed
//! entries alone. What is left is to take the missing values out of the sums that involve only the factors.

mod imputation;
mod missing_mask;
mod patterns;
mod sums;

pub use missing_mask::MissingMask;
pub use sums::ObservedGram;

use self::patterns::Listing;
use crate::sweep::sweep;
use crate::{DataError, Matrix, Real, Thin, dot};

/// A matrix of which only some entries are known. Dense data are not copied.
///
/// Any [`Matrix`] converts into one without missing values. Nothing converts back, so a method that cannot
/// handle missing values cannot mistake them for zeros.
///
/// ```
/// use linalg_core::Observed;
///
/// let x = Observed::nan_missing(&[[1.0, f64::NAN], [3.0, 4.0]])?;
/// assert_eq!((x.missing(), x.zero_filled().summary().sum), (1, 8.0));
/// # Ok::<(), linalg_core::DataError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Observed<'a, T: Real> {
    zero_filled: Matrix<'a, T>,
    missing_mask: Option<MissingMask>,
}

impl<'a, T: Real, M: Into<Matrix<'a, T>>> From<M> for Observed<'a, T> {
    fn from(complete: M) -> Self {
        Self { zero_filled: complete.into(), missing_mask: None }
    }
}

impl<'a, T: Real> From<&Observed<'a, T>> for Observed<'a, T> {
    fn from(observed: &Observed<'a, T>) -> Self {
        observed.clone()
    }
}

impl<'a, T: Real> Observed<'a, T> {
    /// `x`, in which NaN marks a missing entry. Entries that a sparse matrix leaves out are zeros.
    pub fn nan_missing(x: impl Into<Matrix<'a, T>>) -> Result<Self, DataError> {
        let x = x.into();
        // One fast pass settles the usual case.
        if !x.summary().sum.is_nan() {
            return Ok(x.into());
        }
        Self::listing(x, Listing::Missing, f64::is_nan)
    }

    /// The entries that a sparse `x` stores, NaN aside, as in a table of ratings. A stored zero is
    /// an observation.
    pub fn stored_only(x: impl Into<Matrix<'a, T>>) -> Result<Self, DataError> {
        Self::listing(x.into(), Listing::Observed, |value| !value.is_nan())
    }

    /// The entries of `x` for which `is_observed(row, column)` holds. The others may hold anything.
    pub fn masked(
        x: impl Into<Matrix<'a, T>>,
        is_observed: impl Fn(usize, usize) -> bool,
    ) -> Result<Self, DataError> {
        let x = x.into();
        let missing_mask = MissingMask::from_rows(x.shape(), Listing::Missing, |row, list| {
            list.extend((0..x.ncols()).filter(|&j| !is_observed(row, j)).map(|j| j as u32));
        })?;
        Ok(Self::new(x, missing_mask))
    }

    /// Lists the stored entries that are `expected`, reading them in the stored order.
    fn listing(
        x: Matrix<'a, T>,
        listing: Listing,
        expected: impl Fn(f64) -> bool,
    ) -> Result<Self, DataError> {
        if x.is_column_major() {
            return Ok(Self::listing(x.transposed(), listing, expected)?.transposed());
        }
        let missing_mask = MissingMask::from_rows(x.shape(), listing, |row, list| {
            x.visit_row(row, |j, value| {
                if expected(value.to_f64()) {
                    list.push(j as u32);
                }
            });
        })?;
        Ok(Self::new(x, missing_mask))
    }

    fn new(x: Matrix<'a, T>, missing_mask: MissingMask) -> Self {
        if missing_mask.count() == 0 {
            return x.into();
        }
        if x.is_column_major() {
            return Self::new(x.transposed(), missing_mask.transposed()).transposed();
        }
        let blanks = missing_mask.clone();
        let zero_filled = x
            .sparse_without(|row, j| missing_mask.is_missing(row, j as usize))
            .unwrap_or_else(|| {
                x.edited(move |row, first, values| {
                    blanks.overwrite(values, (row, first), |_| T::ZERO)
                })
            });
        Self { zero_filled, missing_mask: Some(missing_mask) }
    }

    /// The data with zeros for the missing values.
    pub fn zero_filled(&self) -> &Matrix<'a, T> {
        &self.zero_filled
    }

    /// Where the missing values are, if there are any.
    pub fn missing_mask(&self) -> Option<&MissingMask> {
        self.missing_mask.as_ref()
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        self.zero_filled.shape()
    }

    /// How many entries are missing.
    pub fn missing(&self) -> u64 {
        self.missing_mask().map_or(0, MissingMask::count)
    }

    /// The transpose, as a view.
    pub fn transposed(&self) -> Self {
        Self {
            zero_filled: self.zero_filled.transposed(),
            missing_mask: self.missing_mask().map(MissingMask::transposed),
        }
    }

    /// The same mask on other values, such as scaled ones. They too must be zero where a value is missing.
    pub fn with_values<'b, U: Real>(&self, zero_filled: Matrix<'b, U>) -> Observed<'b, U> {
        assert_eq!(zero_filled.shape(), self.shape());
        Observed { zero_filled, missing_mask: self.missing_mask.clone() }
    }

    /// The same data, with an entry also missing where its row and its column are in one group.
    pub fn without_blocks(
        &self,
        row_groups: &[u8],
        column_groups: &[u8],
    ) -> Result<Self, DataError> {
        assert_eq!((row_groups.len(), column_groups.len()), self.shape());
        let missing_mask = match self.missing_mask() {
            None => MissingMask::blocks(row_groups, column_groups)?,
            Some(missing_mask) => {
                MissingMask::from_rows(self.shape(), Listing::Observed, |row, list| {
                    missing_mask.visit_observed(row, |j| {
                        list.extend((column_groups[j] != row_groups[row]).then_some(j as u32));
                    });
                })?
            }
        };
        Ok(Self::new(self.zero_filled.clone(), missing_mask))
    }

    /// The block of the listed `rows` and `columns`. The columns must rise.
    pub fn select(&self, rows: &[usize], columns: &[usize]) -> Result<Self, DataError> {
        let zero_filled = self.zero_filled.select_rows(rows).select_columns(columns);
        let Some(missing_mask) = self.missing_mask() else { return Ok(zero_filled.into()) };
        let missing_mask =
            MissingMask::from_rows(zero_filled.shape(), Listing::Observed, |row, list| {
                missing_mask.visit_observed(rows[row], |j| {
                    list.extend(columns.binary_search(&j).map(|index| index as u32));
                });
            })?;
        Ok(Self {
            zero_filled,
            missing_mask: Some(missing_mask).filter(|missing_mask| missing_mask.count() > 0),
        })
    }

    /// Σ (x − y)² over the observed entries, for `Y = left · rightᵀ`. As accurate as
    /// [`Matrix::squared_distance`], with the same exception.
    pub fn squared_distance(&self, left: &Thin<T>, right: &Thin<T>) -> f64 {
        let x = &self.zero_filled;
        let Some(missing_mask) = self.missing_mask() else {
            return x.squared_distance(left, right);
        };
        if x.is_column_major() {
            return self.transposed().squared_distance(right, left);
        }
        if !x.affords_zeros(x.unstored() - missing_mask.count() as f64) {
            let cross = x.times(right).sum_pairs(left, |a, b| a * b);
            let square = missing_mask.observed_square(left, right);
            return (x.summary().sum_of_squares - 2.0 * cross + square).max(0.0);
        }
        self.sum_squared_residuals(left, right)
    }

    /// The same for factors of either precision, always from the residual of every observed entry.
    pub fn sum_squared_residuals<U: Real>(&self, left: &Thin<U>, right: &Thin<U>) -> f64 {
        let x = &self.zero_filled;
        if x.is_column_major() {
            return self.transposed().sum_squared_residuals(right, left);
        }
        let local_sum = sweep(x.row_chunks(8 * right.stride()), (), |rows, ()| {
            let (mut sum, mut values) = (0.0, vec![0.0; x.ncols()]);
            for row in rows {
                x.visit_row(row, |j, value| values[j] = value.to_f64());
                let add = |j: usize| {
                    sum +=
                        (std::mem::take(&mut values[j]) - dot(left.row(row), right.row(j))).powi(2);
                };
                match self.missing_mask() {
                    Some(missing_mask) => missing_mask.visit_observed(row, add),
                    None => (0..x.ncols()).for_each(add),
                }
            }
            sum
        });
        x.entry_distribution().sum(local_sum)
    }
}
