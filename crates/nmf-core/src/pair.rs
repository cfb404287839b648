//! What an iteration needs of its factors, whether they are in memory or on a device.

use linalg_core::{Real, Thin};
use nmf_init::Factors;

use crate::Problem;

/// `W` or `Hᵀ`, as far as penalties and step sizes depend on it.
pub trait Factor {
    /// Its number of rows on all the ranks, and k.
    fn shape(&self) -> (usize, usize);

    /// The sum of each column.
    fn column_sums(&self) -> Vec<f64>;

    /// The Euclidean norm of each column.
    fn column_norms(&self) -> Vec<f64>;
}

/// `W` and `Hᵀ`.
pub trait Pair<T: Real> {
    /// The type of both.
    type Factor: Factor;

    /// `W`, then `Hᵀ`.
    fn parts(&self) -> (&Self::Factor, &Self::Factor);

    /// The same, to write to.
    fn parts_mut(&mut self) -> (&mut Self::Factor, &mut Self::Factor);

    /// Zeros of the same shapes, on the same device.
    fn zeros_like(&self) -> Self;

    /// The factors in memory. From a device that takes a transfer, which iterations must avoid.
    fn on_host(&self) -> &Factors<T>;

    /// The same, giving them up.
    fn into_host(self) -> Factors<T>;

    /// Changes the factors by way of memory.
    fn edit(&mut self, change: impl FnOnce(&mut Factors<T>));

    /// How far the factor that moved more is from what it was `before`, relative to its norm.
    fn relative_change(&self, before: &Self) -> f64;

    /// `⟨X, WH⟩` and `‖WH‖²`.
    fn overlap(&self, problem: &Problem<'_, T>) -> (f64, f64);

    /// `‖X − WH‖²`, from the residual itself.
    fn squared_distance(&self, problem: &Problem<'_, T>) -> f64;
}

impl<T: Real> Factor for Thin<T> {
    fn shape(&self) -> (usize, usize) {
        (self.total_rows(), self.ncols())
    }

    fn column_sums(&self) -> Vec<f64> {
        self.column_sums()
    }

    fn column_norms(&self) -> Vec<f64> {
        Thin::column_norms(self)
    }
}

impl<T: Real> Pair<T> for Factors<T> {
    type Factor = Thin<T>;

    fn parts(&self) -> (&Thin<T>, &Thin<T>) {
        (&self.w, &self.ht)
    }

    fn parts_mut(&mut self) -> (&mut Thin<T>, &mut Thin<T>) {
        (&mut self.w, &mut self.ht)
    }

    fn zeros_like(&self) -> Self {
        Self {
            w: self.w.zeros_with_same_rows(self.component_count()),
            ht: self.ht.zeros_with_same_rows(self.component_count()),
        }
    }

    fn on_host(&self) -> &Self {
        self
    }

    fn into_host(self) -> Self {
        self
    }

    fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
    }

    fn relative_change(&self, before: &Self) -> f64 {
        Factors::relative_change(self, before)
    }

    fn overlap(&self, problem: &Problem<'_, T>) -> (f64, f64) {
        Factors::overlap(self, problem.observed())
    }

    fn squared_distance(&self, problem: &Problem<'_, T>) -> f64 {
        problem.observed().squared_distance(&self.w, &self.ht)
    }
}
