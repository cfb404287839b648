//! The objective of Infomax and Picard, and its derivatives.
//!
//! 𝓛(B) = −ln|det B| + Σᵢ mean Gᵢ(yᵢ), where every choice of G has the one form
//! `Gᵢ(y) = a·y²/2 + wᵢ·ln cosh(s·y) + cᵢ`. The pass over the data needs only s, so a change of
//! sign in w costs none.

use std::f64::consts::{LN_2, PI};

use linalg_core::faer::Mat;
use linalg_core::{Lu, Nonlinearity, Real, multiply};

use crate::Density;
use crate::white::{Moments, White};

/// The mean of ln cosh y under the standard Gaussian.
pub(crate) const GAUSSIAN_LOG_COSH: f64 = 0.374_567_207_491_438;
/// The logarithms of the integrals of exp(−y²/2)/cosh y and exp(−y²/2)·cosh y.
const SUPER_GAUSSIAN_CONSTANT: f64 = 0.619_540_461_179_252_5;
const SUB_GAUSSIAN_CONSTANT: f64 = 1.418_938_533_204_672_7;

/// The likelihood under a density or, with `None`, Picard-O's contrast among rotations.
pub(crate) struct Likelihood<'a, T> {
    pub data: &'a White<'a, T>,
    pub density: Option<Density>,
    /// Whether to compute [`curvature`](Self::curvature), which costs a third product.
    pub with_curvature: bool,
}

/// A matrix B with all that the data say about it.
pub(crate) struct Point {
    pub unmixing: Mat<f64>,
    log_determinant: f64,
    /// The mean of yᵢyⱼ, which is BBᵀ since Z is white.
    covariance: Mat<f64>,
    /// The mean of tanh(s·yᵢ)·yⱼ.
    tanh_products: Mat<f64>,
    moments: Moments,
}

impl<T: Real> Likelihood<'_, T> {
    /// a and s.
    fn form(&self) -> (f64, f64) {
        match self.density {
            Some(Density::Extended) => (1.0, 1.0),
            Some(Density::Logistic) => (0.0, 0.5),
            Some(Density::Sech) | None => (0.0, 1.0),
        }
    }

    /// cᵢ. It makes starts comparable whose weights have different signs.
    fn constant(&self, weight: f64) -> f64 {
        match self.density {
            Some(Density::Extended) if weight > 0.0 => SUPER_GAUSSIAN_CONSTANT,
            Some(Density::Extended) => SUB_GAUSSIAN_CONSTANT,
            Some(Density::Logistic) => 2.0 * LN_2,
            Some(Density::Sech) => PI.ln(),
            None => -weight * GAUSSIAN_LOG_COSH,
        }
    }

    /// Makes the pass over the data.
    pub fn evaluate(&self, unmixing: Mat<f64>) -> Point {
        let (_, scale) = self.form();
        let moments = self.data.moments(
            (&unmixing * scale).as_ref(),
            Nonlinearity::Tanh,
            self.with_curvature,
        );
        let (b, size) = (unmixing.as_ref(), unmixing.nrows());
        let (log_determinant, covariance) = match self.density {
            Some(_) => (Lu::new(b).log_determinant(), multiply(b, b.transpose())),
            None => (0.0, Mat::identity(size, size)),
        };
        let tanh_products = multiply(moments.cross.as_ref(), b.transpose());
        Point { unmixing, log_determinant, covariance, tanh_products, moments }
    }

    /// The wᵢ that suit the sources at `point`: where it adapts, 1 if super-Gaussian and −1 if flat.
    pub fn weights(&self, point: &Point) -> Vec<f64> {
        let weight = |i| match self.density {
            Some(Density::Logistic) => 2.0,
            Some(Density::Sech) => 1.0,
            Some(Density::Extended) | None => point.peakedness(i).signum(),
        };
        (0..point.unmixing.nrows()).map(weight).collect()
    }

    /// 𝓛.
    pub fn objective(&self, point: &Point, weights: &[f64]) -> f64 {
        let (gaussian, _) = self.form();
        let term = |(i, &weight): (usize, &f64)| {
            0.5 * gaussian * point.covariance[(i, i)]
                + weight * point.moments.values[i]
                + self.constant(weight)
        };
        weights.iter().enumerate().map(term).sum::<f64>() - point.log_determinant
    }

    /// The derivative of 𝓛((I + E)B) at E = 0, which is mean(G′(y)yᵀ) − I. Among rotations E is
    /// skew, and so is this.
    pub fn gradient(&self, point: &Point, weights: &[f64]) -> Mat<f64> {
        let (gaussian, scale) = self.form();
        let entry = |i: usize, j: usize| {
            gaussian * point.covariance[(i, j)] + weights[i] * scale * point.tanh_products[(i, j)]
        };
        Mat::from_fn(weights.len(), weights.len(), |i, j| match self.density {
            Some(_) => entry(i, j) - f64::from(u8::from(i == j)),
            None => 0.5 * (entry(i, j) - entry(j, i)),
        })
    }

    /// hᵢⱼ = mean(Gᵢ″(yᵢ)·yⱼ²), the part of the Hessian that is left for independent sources.
    pub fn curvature(&self, point: &Point, weights: &[f64]) -> Option<Mat<f64>> {
        let (gaussian, scale) = self.form();
        let squares = point.moments.squares.as_ref()?;
        // tanh′ = 1 − tanh², and the squares are those of s·y.
        Some(Mat::from_fn(weights.len(), weights.len(), |i, j| {
            (gaussian + weights[i] * scale * scale) * point.covariance[(j, j)]
                - weights[i] * squares[(i, j)]
        }))
    }
}

impl Point {
    /// mean(sech² y)·mean(y²) − mean(y·tanh y): above zero for a super-Gaussian source, below for a flat
    /// one and zero for a Gaussian.
    pub fn peakedness(&self, source: usize) -> f64 {
        self.moments.slopes[source] * self.covariance[(source, source)]
            - self.tanh_products[(source, source)]
    }
}

#[cfg(test)]
mod tests {
    use linalg_core::{Matrix, Seed, inner_product, polar};

    use super::*;
    use crate::Whitening;
    use crate::descent::Descent;

    const DENSITIES: [Option<Density>; 4] =
        [Some(Density::Extended), Some(Density::Logistic), Some(Density::Sech), None];

    /// White mixtures of super-Gaussian and flat sources, both as tiles and as a plain matrix.
    fn white(seed: u64) -> (White<'static, f64>, Mat<f64>) {
        let draws = Seed(seed).uniform::<f64>(700, 4, -1.0, 1.0);
        let x = Mat::from_fn(700, 4, |t, j| draws[(t, j)].powi([1, 5][j % 2]));
        let whitening = Whitening::fit(&x, None).unwrap();
        let white = whitening.transform(&x).unwrap();
        let owned = Matrix::streamed(700, 4, move |t, first, out| {
            (first..).zip(out).for_each(|(j, out)| *out = x[(t, j)])
        });
        (White::new(&owned, whitening.mean(), whitening.matrix()).unwrap(), white)
    }

    fn random(seed: u64) -> Mat<f64> {
        Seed(seed).uniform(4, 4, -1.0, 1.0).to_mat()
    }

    /// −ln of the density at `y`, with its constant found by quadrature.
    fn surprise(density: Density, weight: f64) -> impl Fn(f64) -> f64 {
        let shape = move |y: f64| match density {
            Density::Extended => (-y * y / 2.0).exp() * y.cosh().powf(-weight),
            Density::Logistic => (-y).exp() / (1.0 + (-y).exp()).powi(2),
            Density::Sech => y.cosh().recip(),
        };
        let total: f64 = (-4000..4000).map(|step| shape(f64::from(step) / 100.0) / 100.0).sum();
        move |y| -(shape(y) / total).ln()
    }

    #[test]
    fn the_objective_and_the_curvature_follow_their_definitions() {
        let ((data, z), b) = (white(1), random(2));
        let y = multiply(z.as_ref(), b.transpose());
        for density in DENSITIES.into_iter().flatten() {
            let likelihood =
                Likelihood { data: &data, density: Some(density), with_curvature: true };
            let point = likelihood.evaluate(b.clone());
            let weights = if density == Density::Extended {
                vec![1.0, -1.0, -1.0, 1.0]
            } else {
                likelihood.weights(&point)
            };
            let (curvature, mut expected) =
                (likelihood.curvature(&point, &weights).unwrap(), -b.determinant().abs().ln());
            for (i, &weight) in weights.iter().enumerate() {
                let g = surprise(density, weight);
                expected += y.col(i).iter().map(|&y| g(y)).sum::<f64>() / 700.0;
                let bend = |y: f64| (g(y + 1e-4) - 2.0 * g(y) + g(y - 1e-4)) / 1e-8;
                for j in 0..4 {
                    let plain = y.row_iter().map(|y| bend(y[i]) * y[j] * y[j]).sum::<f64>() / 700.0;
                    assert!((curvature[(i, j)] - plain).abs() < 1e-6, "{density:?}");
                }
            }
            assert!(
                (likelihood.objective(&point, &weights) - expected).abs() < 1e-11,
                "{density:?}"
            );
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        for (seed, density) in (0..12).zip(DENSITIES.into_iter().cycle()) {
            let (data, (mut b, mut change)) =
                (white(seed).0, (random(seed + 20), random(seed + 40)));
            if density.is_none() {
                (b, change) = (polar(b.as_ref()).unwrap(), &change - change.transpose());
            }
            let likelihood = Likelihood { data: &data, density, with_curvature: false };
            let Descent { likelihood, weights, gradient, .. } = Descent::new(likelihood, b.clone());
            let moved = |step: f64| {
                let point = likelihood.evaluate(&b + multiply(change.as_ref(), b.as_ref()) * step);
                likelihood.objective(&point, &weights)
            };
            let slope = (moved(1e-5) - moved(-1e-5)) / 2e-5;
            assert!(
                (inner_product(gradient.as_ref(), change.as_ref()) - slope).abs() < 1e-8,
                "{density:?}"
            );
        }
    }

    #[test]
    fn adaptive_objectives_fall_while_their_signs_stay() {
        for (seed, density) in (0..8).zip([Some(Density::Extended), None].into_iter().cycle()) {
            let data = white(seed).0;
            let likelihood = Likelihood { data: &data, density, with_curvature: false };
            let mut descent = Descent::new(likelihood, polar(random(seed).as_ref()).unwrap());
            for _ in 0..10 {
                let (before, weights) = (descent.objective, descent.weights.clone());
                assert!(descent.search((-&descent.gradient).as_ref(), 50.0, 30).is_some());
                assert!(descent.likelihood.objective(&descent.point, &weights) < before);
            }
        }
    }
}
