//! Mixtures with known components.

#![allow(dead_code, reason = "each test file uses a part")]

use linalg_core::{Seed, multiply};
use nmf_volume::faer::{Mat, MatRef};
use nmf_volume::{Criterion, Matching, Model, Solver, VolumeNmf};
use rand::RngExt;
use rand_distr::{Gamma, StandardNormal};

pub const CRITERIA: [Criterion; 3] =
    [Criterion::MinVol, Criterion::MaxVol, Criterion::NormalizedMaxVol];

/// The three models, and MaxVol again by ADMM.
pub fn create_estimators(component_count: usize) -> [VolumeNmf; 4] {
    let [first, second, third] =
        CRITERIA.map(|criterion| VolumeNmf::new(criterion, component_count));
    [first, second.clone(), third, second.solver(Solver::Admm)]
}

pub struct Mixture {
    pub x: Mat<f64>,
    pub components: Mat<f64>,
    pub weights: Mat<f64>,
}

impl Mixture {
    /// Uniform components in Dirichlet(0.3) shares, none above 0.8, at a signal-to-noise ratio.
    pub fn new(
        (samples, bands, component_count): (usize, usize, usize),
        decibels: f64,
        seed: u64,
    ) -> Self {
        let (components, mut generator) = (
            Seed(seed).branch(0).uniform(component_count, bands, 0.0, 1.0).to_mat(),
            Seed(seed).generator(),
        );
        let mut weights = Mat::zeros(samples, component_count);
        for mut row in weights.row_iter_mut() {
            while row.sum() == 0.0 || (row.norm_max() > 0.8 && component_count > 1) {
                row.as_mut().iter_mut().for_each(|fraction| {
                    *fraction = generator.sample(Gamma::new(0.3, 1.0).unwrap())
                });
                row /= row.sum();
            }
        }
        let exact = multiply(weights.as_ref(), components.as_ref());
        let noise =
            exact.norm_l2() / ((samples * bands) as f64).sqrt() / 10f64.powf(decibels / 20.0);
        let x = Mat::from_fn(samples, bands, |i, j| {
            exact[(i, j)] + noise * generator.sample::<f64, _>(StandardNormal)
        });
        Self { x, components, weights }
    }

    pub fn angle_of(&self, model: &Model) -> f64 {
        Matching::new(model.components(), self.components.as_ref()).unwrap().mean_angle()
    }
}

/// The largest difference, relative to the largest entry of `expected`.
pub fn distance(actual: MatRef<'_, f64>, expected: MatRef<'_, f64>) -> f64 {
    assert!(actual.is_all_finite());
    (actual - expected).norm_max() / expected.norm_max()
}
