//! The methods that leave the feasible set, and approach it from outside.

mod lagrangian;
mod multiplicative;
mod penalty;
mod steps;
#[cfg(test)]
mod tests;

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Matrix, Real, Thin, columns_mut};
use nmf_core::Factors;

pub use lagrangian::Lagrangian;
pub use multiplicative::Ding;
pub use penalty::{Penalized, Strengths};

/// A method that moves a [`RelaxedPair`] towards orthogonal weights.
pub trait Relaxation<T: Real>: Send {
    /// How many iterations it takes before alternation finishes the fit.
    fn iterations(&self) -> usize;

    /// One iteration, `W` and then `H`. `progress` runs from 0 at the first to 1 at the last.
    fn step(&mut self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, progress: f64);

    /// Saves or loads all that its later steps depend on, apart from the pair.
    fn exchange(&mut self, state: &mut State<'_>);
}

/// Non-negative factors, with the products that the next step on `W` needs.
#[derive(Clone)]
pub struct RelaxedPair<T: Real> {
    pub factors: Factors<T>,
    /// `XHᵀ`.
    pub cross: Thin<T>,
    /// `HHᵀ`.
    pub gram: Mat<f64>,
}

impl<T: Real> RelaxedPair<T> {
    /// The same product, with unit components.
    pub fn new(factors: Factors<T>, x: &Matrix<'_, T>) -> Self {
        let cross = x.zeros_with_same_rows(factors.component_count());
        let mut pair = Self { factors, cross, gram: Mat::new() };
        pair.normalize(x);
        pair
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.matrices([&mut self.factors.w, &mut self.factors.ht, &mut self.cross]);
        state.each(columns_mut(&mut self.gram));
    }

    /// Moves the scale of the components to the weights, and brings the products up to date.
    fn normalize(&mut self, x: &Matrix<'_, T>) {
        self.factors.w.scale_columns(&self.factors.ht.normalize_columns());
        self.refresh(x);
    }

    fn refresh(&mut self, x: &Matrix<'_, T>) {
        x.times_into(&mut self.cross, &self.factors.ht);
        self.gram = self.factors.ht.gram();
    }
}

/// The point at `progress` on the geometric way from `first` to `last`.
fn geometric(first: f64, last: f64, progress: f64) -> f64 {
    first * (last / first).powf(progress)
}
