//! The data as solvers see them: of order 1, and with a row for each thing to be clustered.

use linalg_core::{Matrix, Real};

pub struct Problem<'a, T: Real> {
    pub x: Matrix<'a, T>,
    /// The squared norm of each row.
    pub squares: Vec<f64>,
    /// `‖X‖²`.
    pub total: f64,
    /// What an entry of 1 stands for in the caller's units.
    pub data_scale: f64,
    pub l2: f64,
}

impl<'a, T: Real> Problem<'a, T> {
    pub fn new(x: Matrix<'a, T>) -> Self {
        let squares = x.sum_rows(|value| value * value);
        Self {
            total: x.distribution().sum(squares.iter().sum()),
            squares,
            x,
            data_scale: 1.0,
            l2: 0.0,
        }
    }

    /// The objective, in the caller's units, of a feasible fit whose product has the squared norm
    /// `explained` before L2 shrinks it.
    pub fn objective(&self, explained: f64) -> f64 {
        0.5 * (self.total - explained * self.shrinkage()).max(0.0)
            * self.data_scale
            * self.data_scale
    }

    /// `‖X − WH‖ / ‖X‖` for the same fit.
    pub fn relative_error(&self, explained: f64) -> f64 {
        let retained = self.shrinkage();
        self.relative(self.total - explained * retained * (2.0 - retained))
    }

    /// `‖X − WH‖ / ‖X‖`, given `‖X − WH‖²`; 0 if the data are all zero.
    pub fn relative(&self, squared_error: f64) -> f64 {
        if self.total > 0.0 { (squared_error.max(0.0) / self.total).sqrt() } else { 0.0 }
    }

    /// What L2 multiplies the components of a hard fit by.
    pub fn shrinkage(&self) -> f64 {
        (1.0 + self.l2).recip()
    }

    /// What a gain is judged against: the lesser of what the `objective` leaves and what it explains.
    pub fn convergence_scale(&self, objective: f64) -> f64 {
        nmf_core::support::convergence_scale(objective, self.objective(0.0))
    }

    /// How far rounding can move an objective.
    pub fn rounding(&self) -> f64 {
        64.0 * T::EPSILON * self.objective(0.0)
    }
}
