//! Mixtures with known sources.

#![allow(dead_code, reason = "each test file uses a part")]

use std::f64::consts::TAU;

use ica::faer::{Mat, MatRef};
use ica::{Contrast, Density, Model, Real, Solver, amari_index};
use linalg_core::{Seed, multiply, polar};

/// One of each algorithm, in its form for any source.
pub const SOLVERS: [Solver; 7] = [
    Solver::PicardO,
    Solver::Picard(Density::Extended),
    Solver::Infomax(Density::Extended),
    Solver::PlainInfomax(Density::Extended),
    Solver::FastIca(Contrast::LogCosh),
    Solver::Deflation(Contrast::LogCosh),
    Solver::Jade,
];

pub struct Mixture {
    pub x: Mat<f64>,
    pub mixing: Mat<f64>,
}

impl Mixture {
    /// A source of unit variance for each letter: `L`aplace, `U`niform or `G`aussian.
    pub fn new(kinds: &str, samples: usize, seed: u64) -> Self {
        let (size, seed) = (kinds.len(), Seed(seed));
        let [u, v] =
            [0, 1].map(|branch| seed.branch(branch).uniform::<f64>(samples, size, 0.0, 1.0));
        let sources = Mat::from_fn(samples, size, |t, j| match kinds.as_bytes()[j] {
            b'L' => (u[(t, j)] / v[(t, j)]).ln() / 2f64.sqrt(),
            b'U' => (u[(t, j)] - 0.5) * 12f64.sqrt(),
            _ => (-2.0 * u[(t, j)].ln()).sqrt() * (TAU * v[(t, j)]).cos(),
        });
        let mixing = invertible(size, 10.0, seed.branch(2).0);
        Self { x: multiply(sources.as_ref(), mixing.transpose()), mixing }
    }

    pub fn error_of(&self, model: &Model) -> f64 {
        amari_index(model.unmixing(), self.mixing.as_ref()).unwrap()
    }
}

/// A random square matrix with this condition number.
pub fn invertible(size: usize, condition: f64, seed: u64) -> Mat<f64> {
    let [left, right] = [0, 1].map(|branch| {
        polar(Seed(seed).branch(branch).uniform::<f64>(size, size, -1.0, 1.0).as_mat()).unwrap()
    });
    let scaled = Mat::from_fn(size, size, |i, j| {
        left[(i, j)] * condition.powf(j as f64 / (size - 1).max(1) as f64)
    });
    multiply(scaled.as_ref(), right.as_ref())
}

pub fn cast<T: Real, U: Real>(x: &Mat<T>) -> Mat<U> {
    x.map(|value| U::from_f64(value.to_f64()))
}

/// The largest difference, relative to the largest entry of `expected`.
pub fn distance(actual: MatRef<'_, f64>, expected: MatRef<'_, f64>) -> f64 {
    assert!(actual.is_all_finite());
    (actual - expected).norm_max() / expected.norm_max()
}

/// The mean products of the columns.
pub fn second_moments<T: Real>(y: &Mat<T>) -> Mat<f64> {
    let product = |a, b| y.row_iter().map(|row| row[a].to_f64() * row[b].to_f64()).sum::<f64>();
    Mat::from_fn(y.ncols(), y.ncols(), |a: usize, b: usize| product(a, b) / y.nrows() as f64)
}
