//! The distribution of a model's weights, which stands in for the values that a row lacks.
//!
//! The observed entries of a row can leave its weights undetermined, and the least-squares solution
//! then predicts absurd values for the others. So such a row minimizes its loss plus
//! `½(w − mean)ᵀ covariance⁻¹ (w − mean)`, which is the posterior mode under a normal prior.

use fit_core::{Array, Arrays, RecordError};
use linalg_core::faer::Mat;
use linalg_core::{Real, Thin, dot, inverses};

use crate::projection::invert_gram;

/// A normal prior on the weights of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightPrior {
    mean: Vec<f64>,
    /// Divided by the variance of the noise, which puts the penalty in the units of the loss.
    covariance: Mat<f64>,
}

/// A [`WeightPrior`] as the penalty `½wᵀPw − bᵀw + constant`.
pub struct PriorPenalty {
    /// P, k × k and symmetric.
    pub(crate) precision: Vec<f64>,
    /// b.
    pub(crate) linear: Vec<f64>,
    /// What makes the penalty zero at the mean.
    pub constant: f64,
}

impl WeightPrior {
    /// The penalty `½·strength·‖w − mean‖²`.
    pub(crate) fn isotropic(mean: Vec<f64>, strength: f64) -> Self {
        let covariance = Mat::<f64>::identity(mean.len(), mean.len()) * strength.recip();
        Self { mean, covariance }
    }

    /// The moments of the weights `w`, which the components `ht` fit with this `loss` over
    /// `observed_count` entries. `None` if they are all zero.
    pub fn estimate<T: Real>(
        (w, ht): (&Thin<T>, &Thin<T>),
        loss: f64,
        observed_count: f64,
    ) -> Option<Self> {
        let (row_count, size) = (w.total_rows() as f64, w.ncols());
        let mean = Vec::from_iter(w.column_sums().iter().map(|sum| sum / row_count));
        let (moments, norms) = (w.gram() / row_count, ht.column_norms());
        let energy: f64 = (0..size).map(|j| moments[(j, j)] * norms[j] * norms[j]).sum();

        // Twice the loss is the sum of squared residuals or the deviance. An exact fit still has rounding.
        let parameter_count = size as f64 * (row_count + ht.nrows() as f64 - size as f64);
        let freedom = (observed_count - parameter_count).max(0.1 * observed_count);
        let noise = (2.0 * loss / freedom).max(T::EPSILON * energy / ht.nrows() as f64);

        // One more row of typical size in every direction, so that no weight is known in advance.
        let get_floor = |j: usize| match norms[j] > 0.0 {
            true => energy / (size as f64 * row_count * norms[j] * norms[j]),
            false => 0.0,
        };
        let covariance = Mat::from_fn(size, size, |i, j| {
            (moments[(i, j)] - mean[i] * mean[j] + if i == j { get_floor(j) } else { 0.0 }) / noise
        });
        covariance.is_all_finite().then_some(Self { mean, covariance })
    }

    /// The prior of these weights times `scales`, under a loss that is `loss_scale` times as large.
    pub fn scaled(&self, scales: &[f64], loss_scale: f64) -> Self {
        let mean = self.mean.iter().zip(scales).map(|(mean, scale)| mean * scale).collect();
        let get_entry =
            |i: usize, j: usize| self.covariance[(i, j)] * (scales[i] * scales[j] / loss_scale);
        Self { mean, covariance: Mat::from_fn(scales.len(), scales.len(), get_entry) }
    }

    /// The prior of weights whose entry `j` is entry `order[j]` of these.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let covariance =
            Mat::from_fn(order.len(), order.len(), |i, j| self.covariance[(order[i], order[j])]);
        Self { mean: order.iter().map(|&j| self.mean[j]).collect(), covariance }
    }

    /// The penalty, which ignores any weight whose variance is zero.
    pub fn to_penalty(&self) -> PriorPenalty {
        // The scales of the weights can differ by more than a pseudo-inverse resolves.
        let size = self.mean.len();
        let scales =
            inverses(&Vec::from_iter((0..size).map(|j| self.covariance[(j, j)].max(0.0).sqrt())));
        let rescale = |matrix: &Mat<f64>| {
            Mat::from_fn(size, size, |i, j| scales[i] * matrix[(i, j)] * scales[j])
        };
        // A stored covariance can hold anything, and the eigenvalues need finite entries.
        let correlations = rescale(&self.covariance)
            .map(|value| if value.is_nan() { 0.0 } else { value.clamp(-1.0, 1.0) });
        let precision = rescale(&invert_gram::<f64>(correlations.as_ref()));
        let columns = || (0..self.mean.len()).map(|j| precision.col_as_slice(j));
        let linear = Vec::from_iter(columns().map(|column| dot(column, &self.mean)));
        let constant = 0.5 * dot(&linear, &self.mean);
        PriorPenalty { precision: columns().flatten().copied().collect(), linear, constant }
    }

    /// `arrays`, with those of any `prior`.
    pub fn store(prior: Option<&Self>, arrays: Arrays) -> Arrays {
        let Some(Self { mean, covariance }) = prior else { return arrays };
        let covariance = Array::matrix(covariance.shape(), |i, j| covariance[(i, j)]);
        arrays.with("prior_mean", Array::vector(mean)).with("prior_covariance", covariance)
    }

    /// The prior among the `arrays` of a model of `size` components.
    pub fn load(arrays: &Arrays, size: usize) -> Result<Self, RecordError> {
        let mean = arrays.shaped("prior_mean", &[size])?.to_vec();
        let values = arrays.shaped("prior_covariance", &[size, size])?;
        let covariance = Mat::from_fn(size, size, |i, j| values[i.max(j) * size + i.min(j)]);
        Ok(Self { mean, covariance })
    }
}

impl PriorPenalty {
    /// Adds `scale` times P to `gram`.
    pub fn add_precision(&self, gram: &mut [f64], scale: f64) {
        gram.iter_mut().zip(&self.precision).for_each(|(entry, term)| *entry += scale * term);
    }

    /// Adds b to `linear`.
    pub fn add_linear(&self, linear: &mut [f64]) {
        linear.iter_mut().zip(&self.linear).for_each(|(sum, term)| *sum += term);
    }
}
