//! The loss of factors on data in the caller's units.

use linalg_core::{Observed, Real, Summary, Thin, dot};
use nmf_core::{Factors, Loss};

/// Counts where a model has none would have an infinite divergence, and one rare word would decide
/// everything. So this fraction of the mean is added to every prediction.
const SMOOTHING: f64 = 0.01;

/// A power of two that makes data with these totals of order 1.
pub(crate) fn data_scale(summary: &Summary) -> f64 {
    // Signed entries can cancel in the sum.
    let typical_entry = match summary.min < 0.0 {
        true => (summary.sum_of_squares / summary.nonzeros as f64).sqrt(),
        false => summary.sum_of_squares / summary.sum,
    };
    Some(typical_entry.log2().round().exp2())
        .filter(|data_scale| data_scale.is_normal())
        .unwrap_or(1.0)
}

/// The `loss` of `factors` on `x`, both divided by `data_scale`.
pub(crate) fn compute_loss<T: Real>(
    x: &Observed<'_, T>,
    loss: Loss,
    data_scale: f64,
    mut factors: Factors<T>,
) -> f64 {
    // Unit components, so that neither factor leaves the range of `T`.
    let norms = factors.ht.normalize_columns();
    factors.w.scale_columns(&norms.iter().map(|norm| norm / data_scale).collect::<Vec<_>>());
    if loss.beta() > 0.0 && loss.beta() <= 1.0 {
        factors = smoothed(&factors);
    }
    // A divergence gets this far with negative entries only if they are to be clipped.
    let (scaled, mut buffer) = (x.zero_filled().scaled(data_scale.recip()), Vec::new());
    let values = if loss.is_frobenius() {
        scaled
    } else {
        scaled.map(&mut buffer, |value| value.at_least(T::ZERO))
    };
    loss.between(&x.with_values(values.clone()), &values.summary(), &factors)
}

/// With one more component, which adds a little to every entry.
fn smoothed<T: Real>(Factors { w, ht }: &Factors<T>) -> Factors<T> {
    let means = |factor: &Thin<T>| -> Vec<f64> {
        factor.column_sums().iter().map(|sum| sum / factor.nrows() as f64).collect()
    };
    let of_components = means(ht);
    let overall = dot(&means(w), &of_components);
    let level = |i| T::from_f64(SMOOTHING * dot(w.row(i), &of_components).midpoint(overall));
    Factors {
        w: w.beside(&Thin::from_fn(w.nrows(), 1, |i, _| level(i))),
        ht: ht.beside(&Thin::from_fn(ht.nrows(), 1, |_, _| T::ONE)),
    }
}
