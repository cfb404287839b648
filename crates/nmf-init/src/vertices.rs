//! Vertex component analysis (Nascimento and Bioucas-Dias, 2005).
//!
//! Mixtures fill a simplex whose vertices are the components, and a linear function is largest at
//! a vertex. So: reduce to k dimensions, and k times take the extreme along a new direction.

use std::f64::consts::TAU;

use linalg_core::{Real, Seed, Svd, Thin, dot};

use crate::NonNegative;
use crate::samples::Span;
use crate::spectral::{SVD_PASSES, column_means, without_empty_columns};

/// The paper's threshold of 15 + 10·log₁₀ k decibels, as a ratio for each component.
const LOW_SIGNAL_TO_NOISE: f64 = 31.6;

pub fn vertex_components<T: Real>(
    data: &NonNegative<'_, T>,
    component_count: usize,
    seed: Seed,
) -> Thin<T> {
    let x = data.matrix();
    let mut svd = Svd::truncated(x, component_count, SVD_PASSES, seed);
    let (total, retained) = (data.summary().sum_of_squares, dot(&svd.values, &svd.values));
    let (signal, noise) =
        (retained - total * component_count as f64 / x.ncols() as f64, total - retained);
    let is_noisy = noise > 64.0 * T::EPSILON * total
        && signal < LOW_SIGNAL_TO_NOISE * component_count as f64 * noise;

    let mut origin = vec![0.0; x.ncols()];
    if is_noisy {
        origin = column_means(x);
        svd = Svd::centred(x, &origin, component_count - 1, SVD_PASSES, seed);
    }
    let mut scores = svd.left.cast::<f64>();
    scores.scale_columns(&svd.values);
    let points = if is_noisy { lifted(&scores) } else { on_a_plane(&scores) };
    let chosen = scores.select_rows(&extreme_points(&points, seed.branch(0)));

    let denoised = |i: usize, j: usize| {
        let value = origin[i] + dot(svd.right.row(i), chosen.row(j));
        T::from_f64(value.max(0.0))
    };
    without_empty_columns(Thin::from_fn(x.ncols(), component_count, denoised), seed)
}

/// Moves each point along its ray onto one plane, which undoes differences of brightness.
fn on_a_plane(scores: &Thin<f64>) -> Thin<f64> {
    let (normal, mut points) = (scores.column_sums(), scores.clone());
    points.update_rows(|_, point| {
        let height = dot(point, &normal);
        point
            .iter_mut()
            .for_each(|value| *value = if height > 0.0 { *value / height } else { 0.0 });
    });
    points
}

/// Adds a constant coordinate instead: dividing by brightness would amplify the noise.
fn lifted(scores: &Thin<f64>) -> Thin<f64> {
    let squares = (0..scores.nrows()).map(|i| dot(scores.row(i), scores.row(i)));
    let height = scores.distribution().max(squares.fold(0.0, f64::max)).sqrt();
    let entry = |i, j| scores.row(i).get(j).copied().unwrap_or(height);
    Thin::from_fn(scores.nrows(), scores.ncols() + 1, entry)
        .with_distribution(scores.distribution())
}

fn extreme_points(points: &Thin<f64>, seed: Seed) -> Vec<usize> {
    let component_count = points.ncols();
    let draws = seed.uniform::<f64>(component_count, 2 * component_count, 0.0, 1.0);
    let mut span = Span::default();
    let mut pick = |turn: usize| {
        // Box and Muller's transform: Gaussian coordinates favour no direction.
        let gaussian = |pair: &[f64]| (-2.0 * pair[0].ln()).sqrt() * (TAU * pair[1]).cos();
        let mut direction: Vec<f64> = draws.row(turn).chunks(2).map(gaussian).collect();
        span.project_out(&mut direction);
        let distances = (0..points.nrows()).map(|i| dot(points.row(i), &direction).abs());
        let row = points.distribution().argmax(distances).unwrap_or_default();
        span.extend(points.as_matrix().gather_row(row));
        row
    };
    (0..component_count).map(&mut pick).collect()
}
