//! Probabilistic PCA (Tipping and Bishop, 1999). The noise is the mean of the eigenvalues beyond the
//! k-th, and the loadings are the leading eigenvectors, each as long as its excess over that.

use linalg_core::dot;

use super::{Factors, Spectrum};
use crate::sample::Moments;

/// The closed form for variables of these standard deviations, on the standardised scale. The noise
/// is at least `floor` times the smallest variance.
pub(super) fn probabilistic_pca(
    moments: &Moments,
    size: usize,
    deviations: &[f64],
    floor: f64,
    accuracy: f64,
) -> Factors {
    let largest = deviations.iter().copied().fold(0.0, f64::max);
    let scales: Vec<f64> = deviations.iter().map(|deviation| deviation / largest).collect();
    let variances: Vec<f64> = scales.iter().map(|scale| scale * scale).collect();
    let mut leading = Spectrum::new(moments, size).of_scaled(&scales, accuracy);
    let rest = dot(&variances, &moments.diagonal()) - leading.values.iter().sum::<f64>();
    let minimum =
        (floor * variances.iter().copied().fold(1.0, f64::min)).max(1e-14 * leading.values[0]);
    let noise = minimum.max(rest / (scales.len() - size) as f64);
    leading.vectors.scale_columns(
        &leading.values.iter().map(|value| (value - noise).max(0.0).sqrt()).collect::<Vec<_>>(),
    );
    leading.vectors.scale_rows(&scales.iter().map(|scale| scale.recip()).collect::<Vec<_>>());
    Factors {
        loadings: leading.vectors,
        uniquenesses: variances.iter().map(|variance| noise / variance).collect(),
    }
}
