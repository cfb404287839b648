//! The multiplicative rule of Ding, Li, Peng and Park (2006): `W ← W ∘ √(XHᵀ ⊘ WWᵀXHᵀ)`.
//!
//! It needs no step size, but need not descend, and by itself ends far from orthogonal.

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Matrix, Real, Thin};
use nmf_core::Factors;

use super::{Relaxation, RelaxedPair};

pub struct Ding;

impl Ding {
    /// Gives `W` unit columns, and lifts the zeros of both factors, which could never grow.
    pub fn new<T: Real>(pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>) -> Self {
        let Factors { w, ht } = &mut pair.factors;
        ht.scale_columns(&w.normalize_columns());
        for factor in [w, ht] {
            let sum: f64 = factor.column_sums().iter().sum();
            let minimum = T::from_f64(0.01 * sum / (factor.total_rows() * factor.ncols()) as f64);
            factor.update_rows(|_, row| row.iter_mut().for_each(|v| *v = v.at_least(minimum)));
        }
        pair.refresh(x);
        Self
    }
}

impl<T: Real> Relaxation<T> for Ding {
    fn iterations(&self) -> usize {
        500
    }

    fn exchange(&mut self, _: &mut State<'_>) {}

    fn step(&mut self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, _: f64) {
        let Factors { w, ht } = &mut pair.factors;
        let multipliers = w.cross(&pair.cross).map(|value| value.to_f64());
        multiply(w, &pair.cross, &multipliers, T::sqrt);
        multiply(ht, &x.transposed().times(w), &w.gram(), |ratio| ratio);
        pair.refresh(x);
    }
}

/// Multiplies `factor` by `power(numerator ⊘ factor · gram)`.
fn multiply<T: Real>(
    factor: &mut Thin<T>,
    numerator: &Thin<T>,
    gram: &Mat<f64>,
    power: impl Fn(T) -> T,
) {
    // Anything smaller would bring subnormal products, which are slow.
    let tiny = T::from_f64(T::MIN_POSITIVE.cbrt());
    let mut denominator = factor.times(gram.as_ref());
    denominator.view_mut().combine(numerator.view(), move |denominator, numerator| {
        power(numerator / denominator.at_least(tiny))
    });
    factor.view_mut().combine(denominator.view(), move |value, ratio| {
        if value > T::ZERO { (value * ratio).at_least(tiny) } else { T::ZERO }
    });
}
