//! Hierarchical alternating least squares (Cichocki, Zdunek and Amari, 2007).

use linalg_core::{Real, ThinMut, ThinRef};
use nmf_core::{HalfStep, RowSubproblem, Rule, Subproblem};

/// Moves each component's column in turn to its exact minimum given the others.
pub struct Hals;

impl Rule for Hals {
    fn update<T: Real>(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
        sub.quadratic.descend(rows, cross, sweeps(sub));
    }

    fn update_row(&self, row: &mut [f64], mut sub: RowSubproblem<'_>) {
        sub.descend(row, 3);
    }
}

/// How many sweeps a half-step gets. More sweeps amortize an expensive product with X (Gillis and Glineur, 2012).
pub fn sweeps<T: Real>(sub: &HalfStep<T>) -> usize {
    (3.0 + 0.15 * sub.product_cost).min(8.0) as usize
}
