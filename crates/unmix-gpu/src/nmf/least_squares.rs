//! The passes for the squared error. An iteration synchronizes three times, once for each Gram
//! matrix that the shared loop reads.

use std::marker::PhantomData;

use linalg_core::Real;
use linalg_core::faer::Mat;
use nmf_core::{HalfStep, LeastSquaresPasses, Pair, UpdatedComponents};
use nmf_mu::Solver;
use nmf_mu::backend::{Multiplier, hals_sweeps};

use super::pair::{DevicePair, FitData};
use super::updates::{
    Denominators, descend, extrapolate_clipped, multiply_by_gram, multiply_entries,
};
use crate::factor::{ColumnSum, DeviceFactor};

pub struct SquaredErrorPasses<'a, T> {
    data: FitData<'a>,
    /// `XHᵀ` and `XᵀW`, indexed by [`nmf_core::Side`].
    products: [DeviceFactor; 2],
    /// `W(HHᵀ)` and `Hᵀ(WᵀW)`, if the updates are multiplicative.
    denominators: Option<[DeviceFactor; 2]>,
    is_penalized: bool,
    precision: PhantomData<T>,
}

impl<'a, T: Real> SquaredErrorPasses<'a, T> {
    pub fn new(factors: &DevicePair<'a, T>, solver: Solver, is_penalized: bool) -> Self {
        Self {
            data: factors.data,
            products: factors.create_zeros(),
            denominators: (solver == Solver::Multiplicative).then(|| factors.create_zeros()),
            is_penalized,
            precision: PhantomData,
        }
    }

    fn update_factor(
        &mut self,
        factor: &mut DeviceFactor,
        fixed_factor: &DeviceFactor,
        half_step: &HalfStep<T>,
    ) {
        let HalfStep { side, quadratic, .. } = half_step;
        let product = &mut self.products[*side as usize];
        self.data.matrix.multiply(self.data.get_view(*side), product, fixed_factor);
        // The device multiplies while the host prepares the update.
        factor.stream.submit();
        let Some(denominators) = &mut self.denominators else {
            return descend(factor, product, quadratic.descent(0.0, hals_sweeps(half_step)), 0.0);
        };
        let denominators = &mut denominators[*side as usize];
        multiply_by_gram(denominators, factor, quadratic.gram());
        let multiplier = Multiplier::of_subproblem(half_step);
        multiply_entries(factor, product, Denominators::PerRow(denominators), &multiplier);
    }

    /// The norms that a penalty needs arrive in the same download.
    fn compute_gram(&self, factor: &DeviceFactor) -> Mat<f64> {
        if self.is_penalized {
            factor.request_moments();
        }
        factor.compute_gram()
    }
}

impl<'a, T: Real> LeastSquaresPasses<T> for SquaredErrorPasses<'a, T> {
    type Pair = DevicePair<'a, T>;

    fn extrapolate_components(
        &mut self,
        trial: &mut Self::Pair,
        current: &Self::Pair,
        momentum: f64,
    ) -> Mat<f64> {
        let (_, ht) = trial.parts_mut();
        extrapolate_clipped(ht, current.parts().1, momentum);
        self.compute_gram(ht)
    }

    fn update_weights(
        &mut self,
        trial: &mut Self::Pair,
        current: &Self::Pair,
        momentum: f64,
        half_step: &HalfStep<T>,
    ) -> Mat<f64> {
        let (w, ht) = trial.parts_mut();
        extrapolate_clipped(w, current.parts().0, momentum);
        self.update_factor(w, ht, half_step);
        self.compute_gram(w)
    }

    fn update_components(
        &mut self,
        trial: &mut Self::Pair,
        half_step: &HalfStep<T>,
    ) -> UpdatedComponents {
        let (w, ht) = trial.parts_mut();
        self.update_factor(ht, w, half_step);
        let sums = ht.compare_columns(&self.products[half_step.side as usize]);
        let gram = self.compute_gram(ht);
        let cross = ht.read_column_sums(&sums, ColumnSum::Products).iter().sum();
        UpdatedComponents { gram, cross, observed_square: None }
    }
}
