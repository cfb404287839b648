//! Centring and whitening, without the directions in which the data do not vary.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Affine, Centred, Matrix, Real, multiply, symmetric_eigen};

use crate::IcaError;
use crate::resolution::noise_levels;
use crate::root::CovarianceSqrt;

/// The most that the shorter side of the data can be. Its eigenproblem takes cubic time.
pub const MAX_SIDE: usize = 8192;

/// The map `Z = (X − mean)·Kᵀ` to uncorrelated coordinates of unit variance.
///
/// ```
/// // The third channel is the sum of the others.
/// let x = [[1.0, 0.0, 1.0], [0.0, 2.0, 2.0], [3.0, 1.0, 4.0], [2.0, 5.0, 7.0]];
/// let whitening = ica::Whitening::fit(&x, None)?;
/// assert_eq!((whitening.rank(), whitening.transform(&x)?.shape()), (2, (4, 2)));
/// # Ok::<(), ica::IcaError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Whitening {
    pub(crate) mean: Vec<f64>,
    /// K, k × p.
    pub(crate) forward: Mat<f64>,
    /// p × k: the covariance of each channel with each coordinate.
    pub(crate) backward: Mat<f64>,
    rank: usize,
    /// The variance along each principal axis, if all are kept.
    pub(crate) spectrum: Option<Vec<f64>>,
    /// Channels that vary by no more than rounding.
    pub(crate) constant: Vec<usize>,
}

impl Whitening {
    /// Whitens `x` in every direction that it varies in, or in its leading principal `components`.
    pub fn fit<'x, T: Real>(
        x: impl Into<Matrix<'x, T>>,
        components: Option<usize>,
    ) -> Result<Self, IcaError> {
        Self::new(&centre(x.into())?, components, None)
    }

    /// The number of independent directions in the data.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The mean of each channel.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// K, with a row for each white coordinate and a column for each channel.
    pub fn matrix(&self) -> MatRef<'_, f64> {
        self.forward.as_ref()
    }

    /// The white coordinates of the rows of `x`.
    pub fn transform<'x, T: Real>(&self, x: impl Into<Matrix<'x, T>>) -> Result<Mat<T>, IcaError> {
        let map =
            Affine { origin: Some(&self.mean), matrix: self.forward.transpose(), offset: None };
        Ok(map.apply(&x.into())?)
    }

    /// For data that are white already.
    pub(crate) fn identity(channels: usize) -> Result<Self, IcaError> {
        if channels > MAX_SIDE {
            return Err(IcaError::TooManyWhite { channels });
        }
        Ok(Self {
            mean: vec![0.0; channels],
            forward: Mat::identity(channels, channels),
            backward: Mat::identity(channels, channels),
            rank: channels,
            spectrum: None,
            constant: Vec::new(),
        })
    }

    pub(crate) fn new<T: Real>(
        data: &Centred<'_, T>,
        components: Option<usize>,
        requested_count: Option<usize>,
    ) -> Result<Self, IcaError> {
        // In units of each channel's rounding, no unit of measurement is left.
        let (noise, variances) = (noise_levels(data), data.variances());
        let inverse = |value: f64| if value > 0.0 { value.recip() } else { 0.0 };
        let scales: Vec<f64> = noise.iter().map(|&level| inverse(level)).collect();
        let root = CovarianceSqrt::new(data, &scales, requested_count)?;
        let (channels, rank) = (scales.len(), root.colouring.ncols());
        let components = components.unwrap_or(rank);
        if !(1..=rank).contains(&components) {
            return Err(IcaError::Components { components, rank });
        }

        // Any rotation of white data is white. This one turns to the principal components: of the
        // data as they are if some will be dropped, and otherwise of the standardised channels, so
        // that even the start of the fit is free of units.
        let largest = variances.iter().copied().fold(0.0, f64::max);
        let weight = |j: usize| {
            noise[j] * inverse(if components < rank { largest } else { variances[j] }.sqrt())
        };
        let weights: Vec<f64> = (0..channels).map(weight).collect();
        let (spectrum, rotation) = symmetric_eigen(root.weighted_gram(&weights).as_ref());
        let [mut forward, mut backward] = [&root.whitening, &root.colouring]
            .map(|map| root.in_channels(map, rotation.subcols(0, components)));
        let mut weighted = backward.clone();
        weighted.scale_rows(&weights);
        let signs = signs(weighted.as_mat());
        for (map, channel_scales) in [(&mut forward, &scales), (&mut backward, &noise)] {
            map.scale_columns(&signs);
            map.scale_rows(channel_scales);
        }
        Ok(Self {
            mean: data.means().to_vec(),
            forward: forward.as_mat().transpose().to_owned(),
            backward: backward.to_mat(),
            rank,
            spectrum: (components == rank).then_some(spectrum),
            constant: (0..channels).filter(|&j| variances[j].sqrt() <= noise[j]).collect(),
        })
    }
}

/// Checks the data, rejecting their size before any pass over them.
pub(crate) fn centre<T: Real>(x: Matrix<'_, T>) -> Result<Centred<'_, T>, IcaError> {
    let (rows, cols) = x.total_shape();
    if cols > rows {
        x.distribution().require_local("ICA with more columns than rows")?;
    }
    if rows.min(cols) > MAX_SIDE {
        return Err(IcaError::TooLarge { rows, cols });
    }
    Ok(Centred::new(x)?)
}

/// The rotation from white coordinates, which enter the channels by the p × k `patterns`, to the
/// principal components. Each of those enters the first channel positively.
pub(crate) fn principal_rotation(patterns: MatRef<'_, f64>) -> Mat<f64> {
    let (_, axes) = symmetric_eigen(multiply(patterns.transpose(), patterns).as_ref());
    let first = multiply(patterns.subrows(0, 1), axes.as_ref());
    Mat::from_fn(axes.ncols(), axes.nrows(), |i, j| axes[(j, i)] * first[(0, i)].signum())
}

/// For each column, the sign of its largest entry.
pub(crate) fn signs(columns: MatRef<'_, f64>) -> Vec<f64> {
    let of_column = |j| {
        // The first of any near ties, which rounding would otherwise decide.
        let large = 0.999 * columns.col(j).norm_max();
        columns.col(j).iter().find(|value| value.abs() >= large).map_or(1.0, |value| value.signum())
    };
    (0..columns.ncols()).map(of_column).collect()
}
