//! Data and measures that several test files use.

use linalg_core::Seed;
use nmf_mu::faer::{Mat, MatRef};
use nmf_mu::{Fit, Loss, Nmf, Real, Solver};
use rand::RngExt;
use rand_distr::{Gamma, Poisson};

/// A product of factors of this `component_count`, a third of them zero, times noise within `1 ± noise`.
pub fn synthetic(rows: usize, cols: usize, component_count: usize, noise: f64) -> Mat<f64> {
    let factor = |rows, seed| {
        let draws = Seed(seed).uniform::<f64>(rows, component_count, -0.5, 1.0);
        Mat::from_fn(rows, component_count, |i, j| {
            if i % component_count == j { 1.0 } else { draws[(i, j)].max(0.0) }
        })
    };
    let clean = factor(rows, 1) * factor(cols, 2).transpose();
    let noise = Seed(3).uniform::<f64>(rows, cols, 1.0 - noise, 1.0 + noise);
    Mat::from_fn(rows, cols, |i, j| clean[(i, j)] * noise[(i, j)])
}

/// Each solver, under each kind of loss that allows zeros.
pub fn every_solver(component_count: usize) -> [Nmf; 6] {
    let nmf = |solver, loss| Nmf::new(component_count).solver(solver).loss(loss);
    [
        nmf(Solver::Accelerated, Loss::Frobenius),
        nmf(Solver::Accelerated, Loss::KullbackLeibler),
        nmf(Solver::Accelerated, Loss::Beta(1.5)),
        nmf(Solver::Hals, Loss::Frobenius),
        nmf(Solver::Multiplicative, Loss::Frobenius),
        nmf(Solver::Multiplicative, Loss::KullbackLeibler),
    ]
}

pub fn cast<T: Real, U: Real>(matrix: MatRef<'_, T>) -> Mat<U> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| U::from_f64(matrix[(i, j)].to_f64()))
}

/// `WH`, by faer.
pub fn product<T: Real>(fit: &Fit<T>) -> Mat<f64> {
    cast::<T, f64>(fit.weights.as_ref()) * cast::<T, f64>(fit.model.components())
}

/// `‖a − b‖ / ‖b‖`.
pub fn distance(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    (a - b).norm_l2() / b.norm_l2()
}

/// Independent draws from a gamma distribution. A low `shape` makes most of them small.
pub fn draw_gamma(rows: usize, cols: usize, shape: f64, seed: u64) -> Mat<f64> {
    let (mut generator, distribution) = (Seed(seed).generator(), Gamma::new(shape, 1.0).unwrap());
    Mat::from_fn(rows, cols, |_, _| generator.sample(distribution))
}

/// Poisson counts with these `means`.
pub fn draw_counts(means: &Mat<f64>, seed: u64) -> Mat<f64> {
    let mut generator = Seed(seed).generator();
    Mat::from_fn(means.nrows(), means.ncols(), |i, j| {
        Poisson::new(means[(i, j)]).map_or(0.0, |distribution| generator.sample(distribution))
    })
}

/// `x` with NaN for this `fraction` of its entries.
pub fn hide_entries(x: &Mat<f64>, fraction: f64, seed: u64) -> Mat<f64> {
    let draws = Seed(seed).uniform::<f64>(x.nrows(), x.ncols(), 0.0, 1.0);
    Mat::from_fn(
        x.nrows(),
        x.ncols(),
        |i, j| if draws[(i, j)] < fraction { f64::NAN } else { x[(i, j)] },
    )
}

/// The largest angle, in degrees, from a row of `expected` to the nearest row of `actual`.
pub fn compute_worst_angle(actual: MatRef<'_, f64>, expected: &Mat<f64>) -> f64 {
    let get_cosine = |i: usize, j: usize| {
        expected.row(i) * actual.row(j).transpose()
            / (expected.row(i).norm_l2() * actual.row(j).norm_l2())
    };
    let get_best = |i| (0..actual.nrows()).map(|j| get_cosine(i, j)).fold(0.0, f64::max);
    (0..expected.nrows()).map(get_best).fold(1.0, f64::min).acos().to_degrees()
}
