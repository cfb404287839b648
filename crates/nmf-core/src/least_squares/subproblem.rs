//! What a rule is told about the rows that it updates.

use std::ops::Deref;

use linalg_core::faer::Mat;
use linalg_core::{Quadratic, Real, Thin};

use crate::views::RowIndices;
use crate::{Costs, FactorView, Problem, Side};

/// What all the rows of a factor share while the other factor is fixed.
#[non_exhaustive]
pub struct HalfStep<T: Real> {
    /// Which factor is being updated.
    pub side: Side,
    /// The other factor's Gram matrix and the penalties.
    pub quadratic: Quadratic<T>,
    /// How many of the first columns must not change.
    pub held: usize,
    /// The least value for an entry under multiplicative updates.
    pub floor: T,
    /// The cost of the product with the data, as a multiple of a k × k product with each row.
    pub product_cost: f64,
    /// The solver sees the caller's data divided by this.
    pub data_scale: f64,
    /// The squared norm of each column of the other factor.
    pub fixed_squared_norms: Vec<f64>,
    pub(crate) costs: Costs,
    pub(crate) indices: RowIndices,
}

impl<T: Real> HalfStep<T> {
    pub(crate) fn new(
        problem: &Problem<'_, T>,
        side: Side,
        costs: Costs,
        fixed_gram: Mat<f64>,
    ) -> Self {
        let held = problem.held(side);
        let row_count = problem.matrix(side).zero_filled().total_shape().0;
        // By the values, not by the storage, so that sparse and dense copies take the same steps.
        let product_cost =
            problem.data().summary().nonzeros as f64 / (row_count * costs.l1.len()) as f64;
        Self {
            side,
            fixed_squared_norms: fixed_gram.diagonal().column_vector().iter().copied().collect(),
            quadratic: costs.quadratic(fixed_gram).holding_first(held),
            held,
            floor: problem.floor(),
            product_cost,
            data_scale: problem.data().data_scale(),
            costs,
            indices: problem.get_indices(side).clone(),
        }
    }

    /// The same for rows that observe only some columns, over which the other factor has this `gram`.
    pub(crate) fn with_observed_gram(&self, gram: Mat<f64>) -> Self {
        Self {
            quadratic: self.costs.quadratic(gram).holding_first(self.held),
            fixed_squared_norms: self.fixed_squared_norms.clone(),
            costs: self.costs.clone(),
            indices: self.indices.clone(),
            ..*self
        }
    }
}

/// Which rows of the factor a block holds.
#[derive(Clone, Copy)]
pub(crate) enum BlockRows<'a> {
    /// Consecutive, from this one on.
    From(usize),
    Listed(&'a [usize]),
}

/// The problem of one block of rows. It dereferences to what they share with all the others.
pub struct Subproblem<'a, T: Real> {
    pub(crate) half_step: &'a HalfStep<T>,
    pub(crate) rows: BlockRows<'a>,
    /// A copy, which is made only for a rule that couples rows.
    pub(crate) previous: Option<&'a Thin<T>>,
}

impl<'a, T: Real> Subproblem<'a, T> {
    /// For the block that begins at `first_row` of the factor.
    pub(crate) fn new(
        half_step: &'a HalfStep<T>,
        first_row: usize,
        previous: Option<&'a Thin<T>>,
    ) -> Self {
        Self { half_step, rows: BlockRows::From(first_row), previous }
    }

    /// The index in the caller's data of this `row` of the block: that of a row of `X` for the
    /// weights, and that of a column for the components.
    pub fn get_index(&self, row: usize) -> usize {
        self.indices.get_index(match self.rows {
            BlockRows::From(first) => first + row,
            BlockRows::Listed(rows) => rows[row],
        })
    }

    /// The whole factor as it was when this half-step began.
    ///
    /// # Panics
    ///
    /// If the rule does not declare that it couples rows.
    pub fn previous(&self) -> FactorView<'a, T> {
        let values =
            self.previous.expect("a rule that reads `previous` must declare `with_coupled_rows`");
        FactorView { values, indices: &self.half_step.indices }
    }
}

impl<T: Real> Deref for Subproblem<'_, T> {
    type Target = HalfStep<T>;

    fn deref(&self) -> &HalfStep<T> {
        self.half_step
    }
}
