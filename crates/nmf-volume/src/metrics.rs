//! Comparing components and weights with a reference.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, best_matching, multiply};
use serde::{Deserialize, Serialize};

use crate::VolumeError;

/// Each reference component with its partner, paired so that the mean angle is least.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Matching {
    /// For each reference component, the index of its partner.
    pub partners: Vec<usize>,
    /// The spectral angle between the two, in degrees.
    pub angles: Vec<f64>,
    /// Their correlation.
    pub correlations: Vec<f64>,
    /// The other factor's norm over the reference's.
    pub scales: Vec<f64>,
}

impl Matching {
    /// Both have a row for each component. There may be more `estimate` than in the `reference`.
    pub fn new<T: Real>(
        estimate: MatRef<'_, T>,
        reference: MatRef<'_, f64>,
    ) -> Result<Self, VolumeError> {
        if estimate.ncols() != reference.ncols()
            || !(1..=estimate.nrows()).contains(&reference.nrows())
        {
            return Err(VolumeError::Reference {
                reference: reference.shape(),
                actual: estimate.shape(),
            });
        }
        Matrix::from(estimate).require_finite()?;
        Matrix::from(reference).require_finite()?;
        let estimate = estimate.map(|value| value.to_f64());
        let [angles, correlations] = [false, true].map(|centred| {
            multiply(
                unit_rows(reference, centred).as_ref(),
                unit_rows(estimate.as_ref(), centred).transpose(),
            )
        });
        let angles = angles.map(|cosine| cosine.clamp(-1.0, 1.0).acos().to_degrees());
        let partners = best_matching((-&angles).as_ref());
        let of_pairs = |value: &dyn Fn(usize, usize) -> f64| {
            partners
                .iter()
                .enumerate()
                .map(|(own, &matched_index)| value(own, matched_index))
                .collect()
        };
        Ok(Self {
            angles: of_pairs(&|own, matched_index| angles[(own, matched_index)]),
            correlations: of_pairs(&|own, matched_index| correlations[(own, matched_index)]),
            scales: of_pairs(&|own, matched_index| {
                estimate.row(matched_index).norm_l2() / reference.row(own).norm_l2()
            }),
            partners,
        })
    }

    /// The mean spectral angle, in degrees.
    pub fn mean_angle(&self) -> f64 {
        self.angles.iter().sum::<f64>() / self.angles.len() as f64
    }

    /// The fitted `weights` as abundances of the reference's components: in its order, for its
    /// scales, and with each row scaled to sum to one. So any two fits can be compared.
    pub fn abundances<T: Real>(&self, weights: MatRef<'_, T>) -> Result<Mat<f64>, VolumeError> {
        if self.partners.iter().any(|&matched_index| matched_index >= weights.ncols()) {
            return Err(VolumeError::Reference {
                reference: (weights.nrows(), self.partners.len()),
                actual: weights.shape(),
            });
        }
        let mut fractions = Mat::from_fn(weights.nrows(), self.partners.len(), |i, j| {
            weights[(i, self.partners[j])].to_f64() * self.scales[j]
        });
        fractions.row_iter_mut().for_each(|mut row| row /= row.sum().max(f64::MIN_POSITIVE));
        Ok(fractions)
    }

    /// The root mean square difference between those [`abundances`](Self::abundances) and the `reference`'s.
    pub fn abundance_rmse<T: Real>(
        &self,
        weights: MatRef<'_, T>,
        reference: MatRef<'_, f64>,
    ) -> Result<f64, VolumeError> {
        let estimate = self.abundances(weights)?;
        if estimate.shape() != reference.shape() {
            return Err(VolumeError::Reference {
                reference: reference.shape(),
                actual: estimate.shape(),
            });
        }
        Ok((&estimate - reference).norm_l2()
            / ((estimate.nrows() * estimate.ncols()) as f64).sqrt())
    }
}

fn unit_rows(matrix: MatRef<'_, f64>, centred: bool) -> Mat<f64> {
    let mut rows = matrix.to_owned();
    for mut row in rows.row_iter_mut() {
        let mean = if centred { row.sum() / row.ncols() as f64 } else { 0.0 };
        row.as_mut().iter_mut().for_each(|value| *value -= mean);
        row /= row.norm_l2().max(f64::MIN_POSITIVE);
    }
    rows
}
