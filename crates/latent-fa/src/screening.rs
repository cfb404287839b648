//! Inputs that would be fitted without an error, but are not the rows of data that they are taken for.

use std::collections::BTreeMap;
use std::fmt;

use linalg_core::{Matrix, Merge, Real, sweep};
use serde::{Deserialize, Serialize};

use crate::{Correlations, FaError};

/// The codes that questionnaires are often saved with, under either sign. Ascending.
const USUAL_CODES: [u16; 12] = [9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999];

/// Rejects a correlation or covariance matrix, even a faulty one, that is about to be read as rows.
pub(crate) fn reject_correlations<T: Real>(x: &Matrix<'_, T>) -> Result<(), FaError> {
    if x.total_shape().0 != x.ncols() {
        return Ok(());
    }
    let has_correlation_range = !x.any(|value| value.abs() > 1.0);
    let matrix = x.gather()?;
    let has_unit_diagonal = has_correlation_range && (0..x.ncols()).all(|j| matrix[(j, j)] == 1.0);
    match has_unit_diagonal || Correlations::from_matrix(matrix.as_mat(), usize::MAX).is_ok() {
        true => Err(FaError::CorrelationsAsRows),
        false => Ok(()),
    }
}

/// Usual codes for a missing answer that recur, far from the other values of most columns that have them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuspectedCodes {
    /// The values.
    pub codes: Vec<f64>,
    /// The number of entries in which they are far from the rest of the column.
    pub count: usize,
}

impl fmt::Display for SuspectedCodes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let codes = Vec::from_iter(self.codes.iter().map(f64::to_string)).join(" or ");
        write!(
            formatter,
            "{codes} in {} cells, far from the other values of their columns",
            self.count
        )
    }
}

impl SuspectedCodes {
    pub(crate) fn find<T: Real>(x: &Matrix<'_, T>) -> Option<Self> {
        let could_be_code =
            |value: f64| (value.abs() >= 9.0) & (value.abs() <= 9999.0) & (value == value.trunc());
        if x.is_sparse() || !x.any(could_be_code) {
            return None;
        }
        let ValueCounts { ranges, counts } = ValueCounts::of(x);
        // For each code: the entries where it is far, and the columns where it is less those where it is not.
        let mut totals = vec![(0.0, 0.0); 2 * USUAL_CODES.len()];
        for ((column, index), count) in counts {
            let (low, high) = ranges[column];
            let code = get_code(index);
            if low <= high {
                let is_far = f64::max(low - code, code - high) > 0.5 * (high - low);
                totals[index].merge(if is_far { (count, 1.0) } else { (0.0, -1.0) });
            }
        }
        let totals = x.distribution().sum(totals);
        let suspected = || totals.iter().enumerate().filter(|(_, (_, votes))| *votes > 0.0);
        let count = suspected().map(|(_, (entries, _))| *entries as usize).sum();
        (count > 1)
            .then(|| Self { codes: suspected().map(|(index, _)| get_code(index)).collect(), count })
    }
}

fn get_code(index: usize) -> f64 {
    f64::from(USUAL_CODES[index / 2]) * [1.0, -1.0][index % 2]
}

fn find_code_index(value: f64) -> Option<usize> {
    let magnitude = value.abs() as u16;
    let index = (f64::from(magnitude) == value.abs())
        .then(|| USUAL_CODES.binary_search(&magnitude).ok())??;
    Some(2 * index + usize::from(value < 0.0))
}

struct ValueCounts {
    /// Of each column, without the codes.
    ranges: Vec<(f64, f64)>,
    /// By the column and the index of the code.
    counts: BTreeMap<(usize, usize), f64>,
}

impl ValueCounts {
    fn of<T: Real>(x: &Matrix<'_, T>) -> Self {
        sweep(x.row_chunks(64).coarse(), (), |rows, ()| {
            let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); x.ncols()];
            let mut counts = BTreeMap::new();
            for row in rows {
                x.visit_row(row, |column, value| match find_code_index(value.to_f64()) {
                    Some(index) => *counts.entry((column, index)).or_default() += 1.0,
                    None => widen(&mut ranges[column], (value.to_f64(), value.to_f64())),
                });
            }
            Self { ranges, counts }
        })
    }
}

impl Merge for ValueCounts {
    fn merge(&mut self, later: Self) {
        self.ranges.iter_mut().zip(later.ranges).for_each(|(range, other)| widen(range, other));
        for (key, count) in later.counts {
            *self.counts.entry(key).or_default() += count;
        }
    }
}

fn widen(range: &mut (f64, f64), (low, high): (f64, f64)) {
    *range = (range.0.min(low), range.1.max(high));
}
