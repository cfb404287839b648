//! Gradient descent on the likelihood (Bell and Sejnowski, 1995), with a step that adapts.

use fit_core::{State, Step};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Lu, Real, multiply};

use crate::Density;
use crate::Separation;
use crate::descent::Descent;
use crate::likelihood::Likelihood;
use crate::white::White;

#[derive(Clone, Copy)]
pub(crate) enum Gradient {
    /// B ← B − η·RB⁻ᵀ, where R is the relative gradient.
    Plain,
    /// B ← B − η·RB (Amari, Cichocki and Yang, 1996), whose pace does not depend on the mixture.
    Natural,
}

pub(crate) struct Infomax<'a, T> {
    descent: Descent<'a, T>,
    gradient: Gradient,
    length: f64,
}

impl<'a, T: Real> Infomax<'a, T> {
    pub fn new(
        data: &'a White<'a, T>,
        start: Mat<f64>,
        density: Density,
        gradient: Gradient,
    ) -> Self {
        let likelihood = Likelihood { data, density: Some(density), with_curvature: false };
        Self { descent: Descent::new(likelihood, start), gradient, length: 1.0 }
    }
}

impl<T: Real> fit_core::Solver for Infomax<'_, T> {
    fn objective(&self) -> f64 {
        self.descent.objective
    }

    fn step(&mut self) -> Step {
        let mut direction = -&self.descent.gradient;
        if let Gradient::Plain = self.gradient {
            let covariance = multiply(self.unmixing(), self.unmixing().transpose());
            direction =
                multiply(direction.as_ref(), Lu::new(covariance.as_ref()).inverse().as_ref());
        }
        match self.descent.search(direction.as_ref(), self.length, 30) {
            Some(length) => {
                self.length = 1.2 * length;
                Step::Moved
            }
            None => self.descent.dead_end(),
        }
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.descent.exchange(state);
        state.value(&mut self.length);
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.descent.has_converged(tolerance)
    }
}

impl<T: Real> Separation for Infomax<'_, T> {
    fn unmixing(&self) -> MatRef<'_, f64> {
        self.descent.point.unmixing.as_ref()
    }
}
