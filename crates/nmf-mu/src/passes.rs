//! The work of a β-divergence iteration on the data and the factors, and how the processor does it.

use linalg_core::faer::Mat;
use linalg_core::{Gradient, Real, Thin};
use nmf_core::{Curvature, Factors, Pair, Problem, Side};

use crate::extrapolation::Extrapolation;
use crate::multiplicative::Multiplier;
use crate::scoring::ScoringStep;

/// One of the factors that the passes `P` work on.
pub type FactorOf<P, T> = <<P as DivergencePasses<T>>::Pair as Pair<T>>::Factor;

/// The passes keep a gradient for each factor: the last one that they computed.
pub trait DivergencePasses<T: Real> {
    /// The factors.
    type Pair: Pair<T>;

    /// Computes the gradient in the weights, and returns the loss.
    fn evaluate(&mut self, factors: &Self::Pair) -> f64;

    /// Computes the gradient in the components.
    fn differentiate_components(&mut self, w: &FactorOf<Self, T>, ht: &FactorOf<Self, T>);

    /// Sets `out` to `factor`, the factor on `side`, after a multiplicative update.
    fn multiply(
        &mut self,
        out: &mut FactorOf<Self, T>,
        side: Side,
        factor: &FactorOf<Self, T>,
        multiplier: &Multiplier<T>,
    );

    /// [`Curvature::shared`], for a step of the factor on `side`.
    fn shared_curvature(
        &mut self,
        side: Side,
        curvature: &Curvature,
        fixed_factor: &FactorOf<Self, T>,
    ) -> Mat<f64>;

    /// Sets `out` to `factor`, the factor on `side`, after a scoring `step`.
    fn score(
        &mut self,
        out: &mut FactorOf<Self, T>,
        side: Side,
        factor: &FactorOf<Self, T>,
        step: &ScoringStep<T>,
    );

    /// Turns `previous` into `current` moved on by a fraction of the move between them.
    fn extrapolate(&self, previous: &mut Self::Pair, current: &Self::Pair, how: Extrapolation<T>);
}

pub(crate) struct HostPasses<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    /// For each [`Side`].
    gradients: [Gradient<T>; 2],
}

impl<'a, T: Real> HostPasses<'a, T> {
    pub fn new(problem: &'a Problem<'a, T>, component_count: usize) -> Self {
        let (rows, cols) = problem.data().matrix().shape();
        let gradients =
            [rows, cols].map(|lines| Gradient::new(problem.loss().beta(), lines, component_count));
        Self { problem, gradients }
    }
}

impl<T: Real> DivergencePasses<T> for HostPasses<'_, T> {
    type Pair = Factors<T>;

    fn evaluate(&mut self, factors: &Factors<T>) -> f64 {
        let x = self.problem.matrix(Side::Weights);
        self.gradients[Side::Weights as usize].evaluate_with_loss(x, &factors.w, &factors.ht)
    }

    fn differentiate_components(&mut self, w: &Thin<T>, ht: &Thin<T>) {
        let x = self.problem.matrix(Side::Components);
        self.gradients[Side::Components as usize].evaluate(x, ht, w);
    }

    fn multiply(&mut self, out: &mut Thin<T>, side: Side, factor: &Thin<T>, by: &Multiplier<T>) {
        by.update(out, factor, &self.gradients[side as usize]);
    }

    fn shared_curvature(
        &mut self,
        _: Side,
        curvature: &Curvature,
        fixed_factor: &Thin<T>,
    ) -> Mat<f64> {
        curvature.shared(fixed_factor)
    }

    fn score(&mut self, out: &mut Thin<T>, side: Side, factor: &Thin<T>, step: &ScoringStep<T>) {
        step.update(out, factor, &self.gradients[side as usize]);
    }

    fn extrapolate(&self, previous: &mut Factors<T>, current: &Factors<T>, how: Extrapolation<T>) {
        how.apply(&mut previous.w, &current.w);
        how.apply(&mut previous.ht, &current.ht);
    }
}
