//! The profile likelihood (Jöreskog, 1967).
//!
//! Given Ψ, the best loadings are L = Ψ^½·V·(Θ − I)^½, from the leading eigenpairs of Ψ^(−½)RΨ^(−½)
//! with Θ raised to at least 1. What is left is a function of t = ln ψ alone:
//! −ℓ = ½[p ln 2π + Σⱼ(tⱼ + 1/ψⱼ) + Σᵢ(ln θᵢ − θᵢ + 1)].

use std::f64::consts::TAU;

use super::bounded::{Bounded, Criterion, Evaluation};
use super::{Factors, Spectrum, logarithms, squared_row_norms};
use crate::sample::Moments;

pub(super) struct Profile<'a> {
    spectrum: Spectrum<'a>,
    floor: f64,
}

impl<'a> Profile<'a> {
    pub fn solver(
        moments: &'a Moments,
        factors: usize,
        floor: f64,
        uniquenesses: Vec<f64>,
    ) -> Bounded<Self> {
        Bounded::new(
            Self { spectrum: Spectrum::new(moments, factors), floor },
            logarithms(&uniquenesses),
        )
    }
}

impl Criterion for Profile<'_> {
    type Detail = Factors;

    fn bounds(&self, _: usize) -> (f64, f64) {
        (self.floor.ln(), 0.0)
    }

    fn evaluate(&mut self, position: &[f64], accuracy: f64) -> Evaluation<Factors> {
        let uniquenesses: Vec<f64> = position.iter().map(|t| t.exp()).collect();
        let roots: Vec<f64> = uniquenesses.iter().map(|psi| psi.sqrt()).collect();
        let pairs = self
            .spectrum
            .of_scaled(&roots.iter().map(|root| root.recip()).collect::<Vec<_>>(), accuracy);
        let excesses: Vec<f64> = pairs.values.iter().map(|theta| (theta - 1.0).max(0.0)).collect();
        let trace: f64 = uniquenesses.iter().map(|psi| psi.recip()).sum();
        let explained: f64 = excesses.iter().map(|excess| excess - excess.ln_1p()).sum();

        // The expected Hessian is ½(I − VVᵀ) squared entry by entry.
        let mut loadings = pairs.vectors;
        loadings.scale_columns(
            &excesses.iter().map(|&excess| f64::from(u8::from(excess > 0.0))).collect::<Vec<_>>(),
        );
        let curvature = squared_row_norms(&loadings)
            .iter()
            .zip(&uniquenesses)
            .map(|(leverage, psi)| 0.5 * (1.0 - leverage).max(0.1 * psi).powi(2))
            .collect();
        loadings.scale_columns(&excesses.iter().map(|excess| excess.sqrt()).collect::<Vec<_>>());
        loadings.scale_rows(&roots);
        let factors = Factors { loadings, uniquenesses };
        let slope = |(common, psi): (&f64, &f64)| (common + psi - 1.0) / (2.0 * psi);
        Evaluation {
            value: 0.5
                * (position.len() as f64 * TAU.ln() + position.iter().sum::<f64>() + trace
                    - explained),
            rounding: 64.0 * f64::EPSILON * trace,
            gradient: factors
                .communalities()
                .iter()
                .zip(&factors.uniquenesses)
                .map(slope)
                .collect(),
            error: pairs.residual,
            curvature,
            detail: factors,
        }
    }
}
