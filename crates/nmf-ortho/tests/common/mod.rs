//! Data with known clusters, and the kinds of fit.

#![allow(dead_code, reason = "each test file uses a part")]

use linalg_core::{Seed, multiply};
use nmf_ortho::faer::{Mat, MatRef};
use nmf_ortho::{Fit, Loss, OrthoNmf, Orthogonal, Real, Solver};

/// Row `i` is a multiple of direction `i % component_count` plus `noise`. About a third of the entries are zero.
pub fn clustered(
    (rows, cols): (usize, usize),
    component_count: usize,
    noise: f64,
    seed: u64,
) -> Mat<f64> {
    let draws = |branch, rows, cols| Seed(seed).branch(branch).uniform::<f64>(rows, cols, 0.0, 1.0);
    let (directions, extra) = (draws(0, component_count, cols), draws(1, rows, cols + 1));
    Mat::from_fn(rows, cols, |i, j| {
        let signal =
            (1.0 + extra[(i, cols)]) * (directions[(i % component_count, j)] - 0.4).max(0.0);
        (signal + noise * (extra[(i, j)] - 0.7)).max(0.0)
    })
}

pub fn cast<T: Real>(x: &Mat<f64>, scale: f64) -> Mat<T> {
    x.map(|value| T::from_f64(value * scale))
}

pub fn wide<T: Real>(x: MatRef<'_, T>) -> Mat<f64> {
    x.map(|value| value.to_f64())
}

/// `‖a − b‖ / ‖b‖`.
pub fn distance<A: Real, B: Real>(a: MatRef<'_, A>, b: MatRef<'_, B>) -> f64 {
    (wide(a) - wide(b)).norm_l2() / wide(b).norm_l2().max(f64::MIN_POSITIVE)
}

pub fn product<T: Real>(fit: &Fit<T>) -> Mat<f64> {
    multiply(wide(fit.weights.as_ref()).as_ref(), wide(fit.model.components()).as_ref())
}

/// Whether `labels` are the clusters of [`clustered`], under any names.
pub fn are_ground_truth(labels: &[Option<usize>], component_count: usize) -> bool {
    let agree = |i: usize, j: usize| (labels[i] == labels[j]) == (i % component_count == j);
    (0..labels.len()).all(|i| labels[i].is_some() && (0..component_count).all(|j| agree(i, j)))
}

/// Every solver that ends exactly orthogonal.
pub fn create_hard_estimators(component_count: usize) -> Vec<OrthoNmf> {
    let create_estimator = || OrthoNmf::new(component_count);
    let batched = Solver::ALL.into_iter().filter(|solver| solver.takes_batches());
    let mut estimators = Vec::from(Solver::ALL.map(|solver| create_estimator().solver(solver)));
    estimators.extend(batched.map(|solver| create_estimator().solver(solver).batch_size(16)));
    estimators.push(create_estimator().loss(Loss::KullbackLeibler));
    estimators
}

/// The default solver of each form, on each side.
pub fn forms(component_count: usize) -> Vec<OrthoNmf> {
    let of_side = |side| {
        let create_estimator = || OrthoNmf::new(component_count).orthogonal(side);
        [
            create_estimator(),
            create_estimator().loss(Loss::KullbackLeibler),
            create_estimator().soft(0.1),
        ]
    };
    [Orthogonal::Weights, Orthogonal::Components].into_iter().flat_map(of_side).collect()
}

/// Every solver and every form.
pub fn create_all_estimators(component_count: usize) -> Vec<OrthoNmf> {
    create_hard_estimators(component_count)
        .into_iter()
        .chain(forms(component_count).split_off(2))
        .collect()
}
