//! The positions of the missing entries, by rows and by columns.

use std::sync::Arc;

use super::patterns::{Listing, Patterns};
use crate::{DataError, Real};

/// Which entries of a matrix are missing. Cloning it copies no lists.
///
/// Rows with the same missing values have the same *pattern*, and can share any work that depends only on it.
#[derive(Clone, Debug)]
pub struct MissingMask {
    pub(super) rows: Arc<Patterns>,
    columns: Arc<Patterns>,
    count: u64,
}

impl MissingMask {
    pub(super) fn from_rows(
        shape: (usize, usize),
        listing: Listing,
        fill: impl FnMut(usize, &mut Vec<u32>),
    ) -> Result<Self, DataError> {
        let rows = Patterns::new(shape, listing, fill)?;
        Ok(Self::new(rows.relaid()?, rows).transposed())
    }

    /// An entry is missing where its row and its column are in the same group.
    pub(super) fn blocks(row_groups: &[u8], column_groups: &[u8]) -> Result<Self, DataError> {
        let rows = Patterns::blocks(row_groups, column_groups)?;
        Ok(Self::new(rows, Patterns::blocks(column_groups, row_groups)?))
    }

    fn new(rows: Patterns, columns: Patterns) -> Self {
        Self { count: rows.count(Listing::Missing), rows: rows.into(), columns: columns.into() }
    }

    /// The missing values of the transpose.
    pub fn transposed(&self) -> Self {
        Self { rows: self.columns.clone(), columns: self.rows.clone(), count: self.count }
    }

    /// How many entries are missing.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many entries of a row are missing.
    pub fn missing_in(&self, row: usize) -> usize {
        self.rows.outer(row).count(Listing::Missing)
    }

    /// How many entries of a row are observed.
    pub fn observed_in(&self, row: usize) -> usize {
        self.rows.outer(row).count(Listing::Observed)
    }

    /// Whether an entry is missing.
    pub(crate) fn is_missing(&self, row: usize, column: usize) -> bool {
        let pattern = self.rows.outer(row);
        pattern.indices.binary_search(&(column as u32)).is_ok()
            == (pattern.listing == Listing::Missing)
    }

    /// Calls `visit(column)` on the observed entries of a row, from left to right.
    pub fn visit_observed(&self, row: usize, visit: impl FnMut(usize)) {
        self.rows.outer(row).visit(Listing::Observed, visit);
    }

    /// The number of a row's pattern.
    #[inline]
    pub fn pattern_of(&self, row: usize) -> usize {
        self.rows.pattern_indices[row] as usize
    }

    /// The patterns that many rows have, in rising order. There are at most 256.
    pub fn common_patterns(&self) -> Vec<usize> {
        let mut members = vec![0; self.rows.len()];
        self.rows.pattern_indices.iter().for_each(|&pattern| members[pattern as usize] += 1);
        let minimum = self.rows.pattern_indices.len().div_ceil(256).max(8);
        (0..members.len()).filter(|&pattern| members[pattern] >= minimum).collect()
    }

    /// Sets the missing entries of `values`, which are a row's from column `first` on, to `get_value(column)`.
    pub(super) fn overwrite<T: Real>(
        &self,
        values: &mut [T],
        (row, first): (usize, usize),
        get_value: impl Fn(usize) -> T,
    ) {
        let (pattern, end) = (self.rows.outer(row), first + values.len());
        let skipped = pattern.indices.partition_point(|&column| (column as usize) < first);
        let listed = pattern.indices[skipped..].iter().map(|&column| column as usize);
        let listed = listed.take_while(|&column| column < end);
        if pattern.listing == Listing::Missing {
            return listed.for_each(|column| values[column - first] = get_value(column));
        }
        let mut next = first;
        for observed in listed.chain([end]) {
            let missing = values[next - first..observed - first].iter_mut();
            missing.zip(next..).for_each(|(value, column)| *value = get_value(column));
            next = observed + 1;
        }
    }
}
