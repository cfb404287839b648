//! The fitted model.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Affine, Matrix, Real, Thin, multiply};

use crate::whitening::principal_rotation;
use crate::{IcaError, Report};

/// The result of [`Ica::fit`](crate::Ica::fit).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// What was learnt.
    pub model: Model,
    /// The number of independent directions in the data. It is k or more.
    pub rank: usize,
    /// With several starts: for each source, its mean absolute correlation with its best match in
    /// the other starts. Near 1, it is found from anywhere.
    pub stability: Option<Vec<f64>>,
    /// How the fit went.
    pub report: Report,
}

/// `X ≈ mean + S·Aᵀ`, with sources `S = (X − mean)·Wᵀ` of unit variance.
///
/// The sources are in falling order of variance explained, and the largest entry of each column of
/// A is positive. A model applies to data of either precision.
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Parts);

/// The numbers that make a [`Model`], for building one from tables that were kept.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "documented at the model's methods of the same names")]
pub struct Parts {
    pub mean: Vec<f64>,
    pub unmixing: Mat<f64>,
    pub mixing: Mat<f64>,
    pub variance_explained: Vec<f64>,
    pub kurtosis: Vec<f64>,
}

impl Model {
    /// The model of known matrices, if they are finite, of matching shapes, and undo each other.
    pub fn new(parts: Parts) -> Result<Self, IcaError> {
        let (sources, channels) = parts.unmixing.shape();
        let lengths = [parts.mean.len(), parts.variance_explained.len(), parts.kurtosis.len()];
        if sources == 0
            || parts.mixing.shape() != (channels, sources)
            || lengths != [channels, sources, sources]
        {
            return Err(IcaError::Parts);
        }
        let defect = multiply(parts.unmixing.as_ref(), parts.mixing.as_ref())
            - Mat::<f64>::identity(sources, sources);
        // Loose enough for tables that were rounded to six digits.
        let is_valid = defect.is_all_finite()
            && defect.norm_max() < 1e-2
            && parts.mean.iter().all(|mean| mean.is_finite());
        if is_valid { Ok(Self(parts)) } else { Err(IcaError::Parts) }
    }

    /// k, the number of sources.
    pub fn sources(&self) -> usize {
        self.0.unmixing.nrows()
    }

    /// The mean of each channel.
    pub fn mean(&self) -> &[f64] {
        &self.0.mean
    }

    /// W, k × p. A row is the filter that extracts a source from the channels.
    pub fn unmixing(&self) -> MatRef<'_, f64> {
        self.0.unmixing.as_ref()
    }

    /// A, p × k, with WA = I. A column is the pattern of a source over the channels.
    pub fn mixing(&self) -> MatRef<'_, f64> {
        self.0.mixing.as_ref()
    }

    /// The variance that each source gives the channels, as a fraction of their total.
    pub fn variance_explained(&self) -> &[f64] {
        &self.0.variance_explained
    }

    /// The excess kurtosis of each source: above zero if it is super-Gaussian, below if it is flat.
    pub fn kurtosis(&self) -> &[f64] {
        &self.0.kurtosis
    }

    /// The k × p map from the channels to the principal components of the sources' sum, of unit
    /// variance. It is exact where the sources are uncorrelated.
    pub fn principal_whitening(&self) -> Mat<f64> {
        multiply(principal_rotation(self.mixing()).as_ref(), self.unmixing())
    }

    /// The n × k sources of the rows of `x`.
    pub fn transform<'x, T: Real>(&self, x: impl Into<Matrix<'x, T>>) -> Result<Mat<T>, IcaError> {
        let map = Affine {
            origin: Some(&self.0.mean),
            matrix: self.0.unmixing.transpose(),
            offset: None,
        };
        Ok(map.apply(&x.into())?)
    }

    /// The n × p recording that these `sources` give.
    pub fn inverse_transform<'s, T: Real>(
        &self,
        sources: impl Into<Matrix<'s, T>>,
    ) -> Result<Mat<T>, IcaError> {
        let map =
            Affine { origin: None, matrix: self.0.mixing.transpose(), offset: Some(&self.0.mean) };
        Ok(map.apply(&sources.into())?)
    }

    /// The recording `x` less the listed `components`, which count from 0.
    ///
    /// They are subtracted, so whatever lies outside the k fitted directions is kept, and removing
    /// nothing returns `x` exactly.
    pub fn remove<'x, T: Real>(
        &self,
        x: impl Into<Matrix<'x, T>>,
        components: &[usize],
    ) -> Result<Mat<T>, IcaError> {
        if let Some(&component) = components.iter().find(|&&index| index >= self.sources()) {
            return Err(IcaError::NoSuchComponent { component, components: self.sources() });
        }
        let chosen: Vec<usize> = (0..self.sources()).filter(|i| components.contains(i)).collect();
        let (x, channels, count) = (x.into(), self.0.mean.len(), chosen.len());
        let filters =
            Thin::from_fn(channels, count, |j, i| T::from_f64(self.0.unmixing[(chosen[i], j)]));
        let patterns =
            Thin::from_fn(count, channels, |i, j| T::from_f64(-self.0.mixing[(j, chosen[i])]));
        let zeros = vec![0.0; channels];
        Ok(x.map_rows(
            (channels, channels),
            2 * channels * count,
            count,
            |rows, mut sources, mut out| {
                x.load_rows(out.reborrow(), rows.clone(), &self.0.mean);
                sources.set_product(out.view().as_mat(), filters.view());
                x.load_rows(out.reborrow(), rows, &zeros);
                out.add_product(sources.view().as_mat(), patterns.view());
            },
        )?)
    }
}
