//! A square root of the covariance, in the directions that vary by more than rounding.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Centred, Cholesky, Real, Thin, multiply, symmetric_eigen};

use crate::IcaError;

/// Maps between the channels and some white coordinates, with a column for each of those.
pub(crate) struct CovarianceSqrt {
    /// For wide data, the channels' samples. The two maps are then to be multiplied by these, a
    /// product that is too expensive to form.
    samples: Option<Thin<f64>>,
    pub whitening: Mat<f64>,
    pub colouring: Mat<f64>,
}

impl CovarianceSqrt {
    /// For the channels times `scales`, in the directions whose standard deviation is above 1, or in
    /// the first `requested_count`.
    pub fn new<T: Real>(
        data: &Centred<'_, T>,
        scales: &[f64],
        requested_count: Option<usize>,
    ) -> Result<Self, IcaError> {
        let (rows, cols) = data.matrix().total_shape();
        // The products of the samples have the same eigenvalues as those of the channels.
        let samples = (cols > rows).then(|| data.transposed_copy(scales)).transpose()?;
        let products = match &samples {
            Some(samples) => samples.gram() / rows as f64,
            None => {
                let covariance = data.covariance()?;
                Mat::from_fn(cols, cols, |i, j| covariance[(i, j)] * scales[i] * scales[j])
            }
        };
        if rows > cols
            && requested_count.is_none()
            && let Some(root) = Self::of_full_rank(&products)
        {
            return Ok(root);
        }

        let (variances, vectors) = symmetric_eigen(products.as_ref());
        let count_above = |floor: f64| variances.iter().take_while(|&&value| value > floor).count();
        let max_rank = count_above(64.0 * f64::EPSILON * variances[0]).min(rows - 1);
        let rank = requested_count.unwrap_or(count_above(1.0).min(max_rank));
        if max_rank == 0 || (rank == 0 && requested_count.is_none()) {
            return Err(IcaError::Constant);
        }
        if !(1..=max_rank).contains(&rank) {
            return Err(IcaError::Rank { rank, max_rank });
        }
        let [whitening, colouring] = [-0.5, 0.5].map(|power| {
            let length = |variance: &f64| match samples {
                Some(_) => variance.powf(power) / (variance * rows as f64).sqrt(),
                None => variance.powf(power),
            };
            let lengths: Vec<f64> = variances[..rank].iter().map(length).collect();
            Mat::from_fn(vectors.nrows(), rank, |i, j| vectors[(i, j)] * lengths[j])
        });
        Ok(Self { samples, whitening, colouring })
    }

    /// If every variance is above 1. Cholesky shows that in a tenth of the time that eigenvalues take.
    fn of_full_rank(covariance: &Mat<f64>) -> Option<Self> {
        let excess = covariance - Mat::<f64>::identity(covariance.nrows(), covariance.nrows());
        Cholesky::new(excess.as_ref(), 0.0).ok()?;
        let factor = Cholesky::new(covariance.as_ref(), 0.0).ok()?;
        let whitening = factor.lower_inverse().transpose().to_owned();
        Some(Self { samples: None, whitening, colouring: factor.lower().to_owned() })
    }

    /// The Gram matrix of the colouring, with each channel multiplied by its weight.
    pub fn weighted_gram(&self, weights: &[f64]) -> Mat<f64> {
        let colouring = self.colouring.as_ref();
        let mut weighted = self.samples.clone().unwrap_or_else(|| Thin::from_mat(colouring));
        weighted.scale_rows(weights);
        match self.samples {
            Some(_) => multiply(
                colouring.transpose(),
                multiply(weighted.gram().as_ref(), colouring).as_ref(),
            ),
            None => weighted.gram(),
        }
    }

    /// One of the two maps times a `rotation`, with a row for each channel.
    pub fn in_channels(&self, map: &Mat<f64>, rotation: MatRef<'_, f64>) -> Thin<f64> {
        let rotated = multiply(map.as_ref(), rotation);
        match &self.samples {
            Some(samples) => samples.times(rotated.as_ref()),
            None => Thin::from_mat(rotated.as_ref()),
        }
    }
}
