//! The passes for the Kullback–Leibler divergence. The gradient stays on the device, so an iteration
//! of multiplicative updates synchronizes only to read its loss.

use std::marker::PhantomData;
use std::rc::Rc;

use linalg_core::Real;
use linalg_core::faer::Mat;
use nmf_core::{Curvature, Pair, Side};
use nmf_mu::backend::{DivergencePasses, Extrapolation, Multiplier, ScoringStep};

use super::pair::{DevicePair, FitData};
use super::updates::{
    Denominators, compute_scoring_term, copy_factor, descend, extrapolate_positive,
    multiply_entries, scale_by_curvature,
};
use crate::factor::DeviceFactor;
use crate::stream::Sums;

pub struct KullbackLeiblerPasses<'a, T> {
    data: FitData<'a>,
    /// Indexed by [`Side`].
    gradients: [Gradient; 2],
    /// For scoring steps, indexed by [`Side`]. They are allocated on their first use.
    scratch: [Option<DeviceFactor>; 2],
    precision: PhantomData<T>,
}

/// The gradient in a factor is the column sums of the other factor, less the `numerators`.
struct Gradient {
    numerators: DeviceFactor,
    other_moments: Rc<Sums>,
}

impl<'a, T: Real> KullbackLeiblerPasses<'a, T> {
    pub fn new(factors: &DevicePair<'a, T>) -> Self {
        let (w, ht) = factors.parts();
        let gradients = [(w, ht), (ht, w)].map(|(factor, other)| Gradient {
            numerators: factor.zeros_like(),
            other_moments: other.request_moments().clone(),
        });
        Self { data: factors.data, gradients, scratch: [None, None], precision: PhantomData }
    }
}

impl<'a, T: Real> DivergencePasses<T> for KullbackLeiblerPasses<'a, T> {
    type Pair = DevicePair<'a, T>;

    fn evaluate(&mut self, factors: &Self::Pair) -> f64 {
        let (w, ht) = factors.parts();
        let gradient = &mut self.gradients[Side::Weights as usize];
        gradient.other_moments = ht.request_moments().clone();
        self.data.matrix.compute_divergence(self.data.view, &mut gradient.numerators, w, ht)
    }

    fn differentiate_components(&mut self, w: &DeviceFactor, ht: &DeviceFactor) {
        let view = self.data.get_view(Side::Components);
        let gradient = &mut self.gradients[Side::Components as usize];
        gradient.other_moments = w.request_moments().clone();
        self.data.matrix.multiply_ratios(view, &mut gradient.numerators, ht, w);
        // The device multiplies while the host prepares the update.
        w.stream.submit();
    }

    fn multiply(
        &mut self,
        output: &mut DeviceFactor,
        side: Side,
        factor: &DeviceFactor,
        multiplier: &Multiplier<T>,
    ) {
        let Gradient { numerators, other_moments } = &self.gradients[side as usize];
        copy_factor(output, factor);
        multiply_entries(output, numerators, Denominators::Shared(other_moments), multiplier);
    }

    fn shared_curvature(
        &mut self,
        side: Side,
        curvature: &Curvature,
        fixed_factor: &DeviceFactor,
    ) -> Mat<f64> {
        let scaled =
            self.scratch[1 - side as usize].get_or_insert_with(|| fixed_factor.zeros_like());
        scale_by_curvature(scaled, fixed_factor, &curvature.factor_means);
        scaled.compute_gram()
    }

    fn score(
        &mut self,
        output: &mut DeviceFactor,
        side: Side,
        factor: &DeviceFactor,
        step: &ScoringStep<T>,
    ) {
        let Gradient { numerators, other_moments } = &self.gradients[side as usize];
        let linear_terms = self.scratch[side as usize].get_or_insert_with(|| factor.zeros_like());
        compute_scoring_term(linear_terms, factor, numerators, other_moments, step);
        copy_factor(output, factor);
        descend(output, linear_terms, step.descent(), step.floor.to_f64());
    }

    fn extrapolate(&self, previous: &mut Self::Pair, current: &Self::Pair, how: Extrapolation<T>) {
        let (w, ht) = previous.parts_mut();
        extrapolate_positive(w, current.parts().0, how);
        extrapolate_positive(ht, current.parts().1, how);
    }
}
