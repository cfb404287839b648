//! Data whose structure `f32` arithmetic cannot resolve.

use linalg_core::{Matrix, Real, dot};

const SAMPLE_ROWS: usize = 32;
/// With less of Σx² than this outside one direction, the gradient in `f32` is mostly rounding.
const MIN_RESIDUAL_FRACTION: f64 = 1e-5;

/// Whether `x` is `f32`, can be copied, and is nearly of rank one, as on a large offset.
pub(crate) fn needs_f64<T: Real>(x: &Matrix<'_, T>) -> bool {
    if T::EPSILON <= f64::EPSILON || x.is_sparse() || x.is_out_of_core() || x.device().is_some() {
        return false;
    }
    let (rows, cols) = x.total_shape();
    let count = SAMPLE_ROWS.min(rows);
    let sample = || (0..count).map(|index| x.gather_row(index * rows / count));
    let (mut direction, mut total) = (vec![0.0; cols], 0.0);
    for row in sample() {
        direction.iter_mut().zip(&row).for_each(|(sum, value)| *sum += value);
        total += dot(&row, &row);
    }
    let explained: f64 = sample().map(|row| dot(&row, &direction).powi(2)).sum();
    total - explained / dot(&direction, &direction) < MIN_RESIDUAL_FRACTION * total
}
