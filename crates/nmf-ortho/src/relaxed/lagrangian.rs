//! Alternating least squares on an augmented Lagrangian.
//!
//! Under `WᵀW = I` alone the best `W` is a polar factor, which has negative entries. So a copy
//! `P ≥ 0` is split off, and multipliers and a growing penalty ρ draw the two together.

use fit_core::State;
use linalg_core::{Matrix, Real, Thin, polar, symmetric_eigen};

use super::{Relaxation, RelaxedPair, geometric};

/// The pair's own weights are `P`.
pub struct Lagrangian {
    pub(super) orthonormal: Thin<f64>,
    multipliers: Thin<f64>,
    /// About the largest squared singular value of the data: the unit of ρ.
    stiffness: f64,
}

impl Lagrangian {
    pub fn new<T: Real>(pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>) -> Self {
        let mut w = Thin::from_mat(pair.factors.w.as_mat());
        w.normalize_columns();
        let multipliers = Thin::zeros(w.nrows(), w.ncols());
        let orthonormal = nearest_orthonormal(&w).unwrap_or(w);
        let mut lagrangian = Self { orthonormal, multipliers, stiffness: 1.0 };
        lagrangian.follow(pair, x, 1.0);
        lagrangian.stiffness = symmetric_eigen(pair.gram.as_ref()).0[0].max(T::EPSILON);
        lagrangian
    }

    /// The best `P` and `H` for the orthonormal copy.
    fn follow<T: Real>(&self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, rho: f64) {
        let Self { orthonormal, multipliers, .. } = self;
        pair.factors.w = Thin::from_fn(x.nrows(), orthonormal.ncols(), |i, j| {
            T::from_f64((orthonormal[(i, j)] + multipliers[(i, j)] / rho).max(0.0))
        });
        let ht = &mut pair.factors.ht;
        x.transposed().times_into(ht, &Thin::from_mat(orthonormal.as_mat()));
        ht.update_rows(|_, row| row.iter_mut().for_each(|value| *value = value.at_least(T::ZERO)));
        pair.refresh(x);
    }
}

impl<T: Real> Relaxation<T> for Lagrangian {
    fn iterations(&self) -> usize {
        200
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.matrices([&mut self.orthonormal, &mut self.multipliers]);
        state.value(&mut self.stiffness);
    }

    fn step(&mut self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, progress: f64) {
        let rho = self.stiffness * geometric(1e-3, 10.0, progress);
        let target = Thin::from_fn(x.nrows(), pair.factors.component_count(), |i, j| {
            pair.cross[(i, j)].to_f64() + rho * pair.factors.w[(i, j)].to_f64()
                - self.multipliers[(i, j)]
        });
        if let Some(orthonormal) = nearest_orthonormal(&target) {
            self.orthonormal = orthonormal;
        }
        self.follow(pair, x, rho);
        // Λ + ρ(W − P), for the P just chosen.
        let update = move |multiplier: f64, w: f64| (multiplier + rho * w).min(0.0);
        self.multipliers.view_mut().combine(self.orthonormal.view(), update);
    }
}

/// `None` if the columns are dependent, as they are when a component has died.
fn nearest_orthonormal(matrix: &Thin<f64>) -> Option<Thin<f64>> {
    polar(matrix.as_mat()).map(|nearest| Thin::from_mat(nearest.as_ref()))
}
