//! Data with ground-truth factors, and plain formulas to check against.

#![allow(dead_code, reason = "each test file uses a part")]

use std::f64::consts::TAU;

use latent_fa::faer::{Mat, MatRef};
use latent_fa::{FaError, Method, Model, Rotation};
use linalg_core::{Lu, Seed, multiply};

pub const METHODS: [Method; 5] = [
    Method::MaximumLikelihood,
    Method::Em,
    Method::MinimumResidual,
    Method::PrincipalAxis,
    Method::Ppca,
];

pub fn rotations() -> [Rotation; 7] {
    let [varimax, oblimin] = [Rotation::varimax(), Rotation::oblimin()];
    [
        varimax,
        varimax.kaiser(false),
        Rotation::quartimax(),
        oblimin,
        oblimin.kaiser(true),
        Rotation::geomin(),
        Rotation::promax(),
    ]
}

pub fn normal(rows: usize, cols: usize, seed: u64) -> Mat<f64> {
    let [u, v] =
        [0, 1].map(|branch| Seed(seed).branch(branch).uniform::<f64>(rows, cols, 0.0, 1.0));
    Mat::from_fn(rows, cols, |i, j| (-2.0 * u[(i, j)].ln()).sqrt() * (TAU * v[(i, j)]).cos())
}

/// Variable j loads on factor j mod k alone, the first factors most strongly.
pub fn pattern(variables: usize, factors: usize) -> Mat<f64> {
    let size = |j: usize| {
        0.85 - 0.15 * (j % factors) as f64 / factors as f64 - 0.2 * j as f64 / variables as f64
    };
    Mat::from_fn(variables, factors, |j, l| if j % factors == l { size(j) } else { 0.0 })
}

/// Standard normal variables with that [`pattern`], whose factors all correlate 0.3.
pub fn synthetic(samples: usize, variables: usize, factors: usize, seed: u64) -> Mat<f64> {
    let (draws, pattern) =
        (normal(samples, variables + factors + 1, seed), pattern(variables, factors));
    Mat::from_fn(samples, variables, |i, j| {
        let (loading, row) = (pattern[(j, j % factors)], draws.row(i));
        let factor =
            0.3f64.sqrt() * row[variables + factors] + 0.7f64.sqrt() * row[variables + j % factors];
        loading * factor + (1.0 - loading * loading).sqrt() * row[j]
    })
}

pub fn with_missing(x: &Mat<f64>, fraction: f64, seed: u64) -> Mat<f64> {
    let draws = Seed(seed).uniform::<f64>(x.nrows(), x.ncols(), 0.0, 1.0);
    Mat::from_fn(
        x.nrows(),
        x.ncols(),
        |i, j| if draws[(i, j)] < fraction { f64::NAN } else { x[(i, j)] },
    )
}

pub fn max_difference(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> f64 {
    assert!(a.is_all_finite() && b.is_all_finite());
    (a - b).norm_max()
}

pub fn max_slice_difference(a: &[f64], b: &[f64]) -> f64 {
    max_difference(
        MatRef::from_column_major_slice(a, a.len(), 1),
        MatRef::from_column_major_slice(b, b.len(), 1),
    )
}

/// PΦPᵀ.
pub fn common_part(model: &Model) -> Mat<f64> {
    multiply(
        multiply(model.loadings(), model.factor_correlations().as_ref()).as_ref(),
        model.loadings().transpose(),
    )
}

/// The Gaussian log-density of the values that each row has, from the p × p covariance.
pub fn plain_log_likelihoods(model: &Model, x: &Mat<f64>) -> Vec<f64> {
    let (common, scales, means) = (common_part(model), model.scales(), model.means().unwrap());
    let covariance = |a: usize, b: usize| {
        (common[(a, b)] + if a == b { model.uniquenesses()[a] } else { 0.0 })
            * scales[a]
            * scales[b]
    };
    let of_row = |i: usize| {
        let seen: Vec<usize> = (0..x.ncols()).filter(|&j| !x[(i, j)].is_nan()).collect();
        let lu = Lu::new(
            Mat::from_fn(seen.len(), seen.len(), |a, b| covariance(seen[a], seen[b])).as_ref(),
        );
        let z = Mat::from_fn(seen.len(), 1, |a, _| x[(i, seen[a])] - means[seen[a]]);
        let distance =
            multiply(z.transpose(), multiply(lu.inverse().as_ref(), z.as_ref()).as_ref())[(0, 0)];
        -0.5 * (seen.len() as f64 * TAU.ln() + lu.log_determinant() + distance)
    };
    (0..x.nrows()).map(of_row).collect()
}

#[track_caller]
pub fn assert_rejected<T>(result: Result<T, FaError>, cause: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message}");
}
