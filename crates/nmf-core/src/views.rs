//! The factors of a fit, with their rows addressed by their indices in the caller's data.
//!
//! A fit may hold only some of those rows: a fold of a selection, a batch, or one process's part.

use std::sync::Arc;

use linalg_core::{Real, Thin};

/// The index in the caller's data of each row of a fit.
#[derive(Clone, Debug)]
pub(crate) enum RowIndices {
    /// Consecutive, from this one on.
    From(usize),
    /// In ascending order, if rows are to be found by their indices.
    Listed(Arc<[usize]>),
}

impl RowIndices {
    pub const ALL: Self = Self::From(0);

    pub fn get_index(&self, row: usize) -> usize {
        match self {
            Self::From(first) => first + row,
            Self::Listed(indices) => indices[row],
        }
    }

    fn find_row(&self, index: usize) -> Option<usize> {
        match self {
            Self::From(first) => index.checked_sub(*first),
            Self::Listed(indices) => indices.binary_search(&index).ok(),
        }
    }
}

/// `W`, or `Hᵀ` with a row for each column of the data.
#[derive(Clone, Copy)]
pub struct FactorView<'a, T: Real> {
    /// The rows that take part in this fit.
    pub values: &'a Thin<T>,
    pub(crate) indices: &'a RowIndices,
}

impl<'a, T: Real> FactorView<'a, T> {
    /// The row with this `index` in the caller's data, or `None` if this fit leaves it out.
    pub fn get_row(self, index: usize) -> Option<&'a [T]> {
        let row = self.indices.find_row(index).filter(|&row| row < self.values.nrows());
        row.map(|row| self.values.row(row))
    }
}

/// Both factors, in the solver's units.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct FactorViews<'a, T: Real> {
    /// `W`.
    pub weights: FactorView<'a, T>,
    /// `Hᵀ`.
    pub components: FactorView<'a, T>,
    /// The solver sees the caller's data divided by this.
    pub data_scale: f64,
}
