//! The fitted model.

use fit_core::{Array, Arrays, RecordError, Stored};
use linalg_core::faer::{Mat, MatMut, MatRef};
use linalg_core::{Affine, DataError, Lu, Matrix, Real, Seed, Thin, multiply};
use serde::{Deserialize, Serialize};

use crate::extraction::Factors;
use crate::incomplete::{Table, reject_infinity};
use crate::posterior::{Block, FactorPosterior, Posterior};
use crate::rotation::{self, Rotation, RotationCriterion};
use crate::units::Units;
use crate::{FaError, HEYWOOD_UNIQUENESS, Missing};

/// How a row's factors are estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scores {
    /// Their mean given the row, also called regression or Thomson's scores. It has the least error,
    /// and shrinks towards zero.
    #[default]
    PosteriorMean,
    /// Weighted least squares (Bartlett, 1937), which does not shrink. It is NaN for a row whose
    /// values say nothing of some factor.
    Bartlett,
}

/// Standardised variables `z = Lf + e`, with factors f of unit variance and independent errors e.
///
/// The factors are in falling order of variance explained, and the loadings of each add up to zero
/// or more. A model applies to data of either precision, with NaN for missing values.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) unrotated: Factors,
    units: Units,
    /// Of the unrotated factors.
    posterior: Posterior,
    rotation: Option<Rotation>,
    /// T. The rotated factors are Tᵀ times the unrotated ones.
    pub(crate) axes: Mat<f64>,
    loadings: Mat<f64>,
}

impl Model {
    /// The unrotated model of known standardized `loadings` (p × k) and `uniquenesses`, for variables of
    /// zero mean and unit variance. [`standardised_by`](Self::standardised_by) adapts it to others.
    ///
    /// ```
    /// use latent_fa::{Model, faer::mat};
    ///
    /// let model = Model::new(mat![[0.8], [0.6]].as_ref(), &[0.36, 0.64])?;
    /// assert!((model.implied_covariance()?[(0, 1)] - 0.48).abs() < 1e-12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(loadings: MatRef<'_, f64>, uniquenesses: &[f64]) -> Result<Self, RecordError> {
        let (variables, size) = loadings.shape();
        // A record has the same requirements.
        let arrays = Arrays::default()
            .with("unrotated", Array::matrix(loadings.shape(), |i, j| loadings[(i, j)]))
            .with("uniquenesses", Array::vector(uniquenesses))
            .with("means", Array::vector(&vec![0.0; variables]))
            .with("scales", Array::vector(&vec![1.0; variables]))
            .with("axes", Array::matrix((size, size), |i, j| f64::from(i == j)));
        Self::from_record(Default::default(), &arrays)
    }

    /// With the factors in canonical order and sign.
    pub(crate) fn canonical(mut unrotated: Factors, units: Units) -> Self {
        let size = unrotated.loadings.ncols();
        let order = rotation::canonical(&unrotated.loadings, Mat::identity(size, size));
        unrotated.loadings = unrotated.loadings.times(order.as_ref());
        Self::from_parts(unrotated, units)
    }

    /// With the factors in the order given.
    pub(crate) fn from_parts(unrotated: Factors, units: Units) -> Self {
        let size = unrotated.loadings.ncols();
        let (posterior, loadings) =
            (Posterior::new(unrotated.clone(), &units.scales), unrotated.loadings.to_mat());
        Self {
            unrotated,
            units,
            posterior,
            rotation: None,
            axes: Mat::identity(size, size),
            loadings,
        }
    }

    /// The same model under another `rotation`, and whether that converged. It fits just as well.
    pub fn rotated(&self, rotation: Rotation, seed: u64) -> Result<(Self, bool), FaError> {
        self.rotate(rotation, None, seed)
    }

    /// The same for a `criterion` such as a [`Target`](crate::Target), with its default options.
    pub fn rotated_by(
        &self,
        criterion: &dyn RotationCriterion,
        seed: u64,
    ) -> Result<(Self, bool), FaError> {
        self.rotate(Rotation::new(criterion.label()), Some(criterion), seed)
    }

    pub(crate) fn rotate(
        &self,
        rotation: Rotation,
        criterion: Option<&dyn RotationCriterion>,
        seed: u64,
    ) -> Result<(Self, bool), FaError> {
        let (axes, converged) =
            rotation.axes(criterion, &self.unrotated.loadings, self.scales(), Seed(seed))?;
        Ok((self.clone().turned(Some(rotation), axes), converged))
    }

    pub(crate) fn turned(self, rotation: Option<Rotation>, axes: Mat<f64>) -> Self {
        let loadings =
            self.unrotated.loadings.times(Lu::new(axes.as_ref()).inverse().transpose()).to_mat();
        Self { rotation, axes, loadings, ..self }
    }

    /// The same standardised model, for variables with the means and standard deviations of `x`.
    /// A model that was fitted to a matrix needs this before it can take rows.
    pub fn standardised_by<'x, T: Real>(
        &self,
        x: impl Into<Matrix<'x, T>>,
    ) -> Result<Self, FaError> {
        let x = x.into();
        self.require_width(&x)?;
        let units = Table::new(&x, Missing::Pairwise)?.units;
        Ok(Self {
            posterior: Posterior::new(self.unrotated.clone(), &units.scales),
            units,
            ..self.clone()
        })
    }

    /// k.
    pub fn component_count(&self) -> usize {
        self.loadings.ncols()
    }

    /// The rotation, with its normalisation.
    pub fn rotation(&self) -> Option<Rotation> {
        self.rotation
    }

    /// L, p × k. After an oblique rotation this is the pattern: regression weights on the factors.
    pub fn loadings(&self) -> MatRef<'_, f64> {
        self.loadings.as_ref()
    }

    /// L in the variables' own units.
    pub fn raw_loadings(&self) -> Mat<f64> {
        Mat::from_fn(self.loadings.nrows(), self.component_count(), |j, l| {
            self.loadings[(j, l)] * self.units.scales[j]
        })
    }

    /// LΦ: the correlation of each variable with each factor.
    pub fn structure(&self) -> Mat<f64> {
        self.unrotated.loadings.times(self.axes.as_ref()).to_mat()
    }

    /// Φ, k × k. It is the identity unless the rotation is oblique.
    pub fn factor_correlations(&self) -> Mat<f64> {
        match self.rotation {
            Some(rotation) if rotation.criterion.is_oblique() => {
                multiply(self.axes.transpose(), self.axes.as_ref())
            }
            _ => Mat::identity(self.component_count(), self.component_count()),
        }
    }

    /// The fraction of each variable's variance that is its own.
    pub fn uniquenesses(&self) -> &[f64] {
        &self.unrotated.uniquenesses
    }

    /// The same in the variables' own units.
    pub fn noise_variances(&self) -> &[f64] {
        &self.posterior.factors.uniquenesses
    }

    /// The fraction that the factors explain. No rotation changes it.
    pub fn communalities(&self) -> Vec<f64> {
        self.unrotated.communalities()
    }

    /// The variables whose communality leaves no more than [`HEYWOOD_UNIQUENESS`].
    pub fn heywood_cases(&self) -> Vec<usize> {
        // A uniqueness that is held at this very floor differs from it by rounding.
        let is_case = |(j, common): (usize, f64)| {
            (self.uniquenesses()[j].min(1.0 - common) <= HEYWOOD_UNIQUENESS * (1.0 + 1e-9))
                .then_some(j)
        };
        self.communalities().into_iter().enumerate().filter_map(is_case).collect()
    }

    /// Each factor's fraction of the variance of the standardised variables: diag(ΦLᵀL)/p. They add up
    /// to the mean communality.
    pub fn variance_explained(&self) -> Vec<f64> {
        let sums = rotation::sums_of_squares(&self.unrotated.loadings, self.axes.as_ref());
        sums.iter().map(|sum| sum / self.loadings.nrows() as f64).collect()
    }

    /// The mean of each variable, unless the model was fitted to a matrix.
    pub fn means(&self) -> Option<&[f64]> {
        self.units.means.as_deref()
    }

    /// The standard deviation of each variable.
    pub fn scales(&self) -> &[f64] {
        &self.units.scales
    }

    /// The p × p covariance that the model implies, in the variables' own units.
    pub fn implied_covariance(&self) -> Result<Mat<f64>, FaError> {
        let Factors { loadings, uniquenesses } = &self.posterior.factors;
        let mut covariance =
            loadings.left_product(loadings.as_mat()).ok_or(self.create_memory_error())?;
        uniquenesses.iter().enumerate().for_each(|(j, psi)| covariance[(j, j)] += psi);
        Ok(covariance)
    }

    /// Its inverse.
    pub fn implied_precision(&self) -> Result<Mat<f64>, FaError> {
        Ok(self.posterior.precision().ok_or(self.create_memory_error())?)
    }

    /// The n × k posterior means of the factors of the rows of `x`.
    pub fn transform<'x, T: Real>(&self, x: impl Into<Matrix<'x, T>>) -> Result<Mat<T>, FaError> {
        self.scores(x, Scores::PosteriorMean)
    }

    /// The n × k scores of the rows of `x`, each from the values that it has. A row with none gets NaN.
    pub fn scores<'x, T: Real>(
        &self,
        x: impl Into<Matrix<'x, T>>,
        kind: Scores,
    ) -> Result<Mat<T>, FaError> {
        let size = self.component_count();
        let finish = |factor_posterior: &FactorPosterior| match (kind, self.axes.as_ref()) {
            (Scores::PosteriorMean, axes) => Thin::from_mat(axes),
            (Scores::Bartlett, axes) => match factor_posterior.unshrinking() {
                Some(unshrinking) => Thin::from_mat(multiply(unshrinking.as_ref(), axes).as_ref()),
                None => Thin::from_fn(size, size, |_, _| f64::NAN),
            },
        };
        let for_complete = finish(&self.posterior.complete);
        self.map_rows(&x.into(), size, |block| {
            let mut scores = Thin::zeros(block.means.nrows(), size);
            scores.view_mut().set_product(block.means.as_mat(), for_complete.view());
            for (row, missing_values, factor_posterior) in &block.incomplete {
                if missing_values.len() == self.loadings.nrows() {
                    scores.row_mut(*row).fill(f64::NAN);
                } else if kind == Scores::Bartlett {
                    let (means, mut scores) = (block.means.rows(*row..row + 1), scores.view_mut());
                    scores
                        .rows_mut(*row..row + 1)
                        .set_product(means.as_mat(), finish(factor_posterior).view());
                }
            }
            scores
        })
    }

    /// The log-likelihood of the values in each row of `x`.
    pub fn log_likelihoods<'x, T: Real>(
        &self,
        x: impl Into<Matrix<'x, T>>,
    ) -> Result<Vec<f64>, FaError> {
        let column: Mat<f64> = self.map_rows(&x.into(), 1, |block| {
            let (_, values) = self.posterior.residuals(block);
            Thin::from_fn(values.len(), 1, |row, _| values[row])
        })?;
        Ok(column.col_as_slice(0).to_vec())
    }

    /// The n × p values that these `scores` predict, in the variables' own units.
    pub fn inverse_transform<'s, T: Real>(
        &self,
        scores: impl Into<Matrix<'s, T>>,
    ) -> Result<Mat<T>, FaError> {
        let (loadings, means) = (self.raw_loadings(), self.means().ok_or(FaError::NoMeans)?);
        Ok(Affine { origin: None, matrix: loadings.transpose(), offset: Some(means) }
            .apply(&scores.into())?)
    }

    fn map_rows<T: Real, U: Real>(
        &self,
        x: &Matrix<'_, T>,
        outputs: usize,
        map: impl Fn(&Block) -> Thin<f64> + Sync,
    ) -> Result<Mat<U>, FaError> {
        let means = self.means().ok_or(FaError::NoMeans)?;
        self.require_width(x)?;
        DataError::check_available_memory(Thin::<U>::bytes_for(outputs, x.nrows()))?;
        let mut result = Mat::full(x.nrows(), outputs, U::ZERO);
        let zero = self.posterior.sweep(
            x,
            means,
            result.as_mut(),
            || 0.0,
            |block, rows, out: &mut MatMut<'_, U>, zero| {
                // Zero times a value is NaN unless the value is finite.
                *zero += block
                    .means
                    .view()
                    .sum_pairs(block.means.view(), |value, _| 0.0 * U::from_f64(value).to_f64());
                let values = map(block);
                for (out, values) in out
                    .as_mut()
                    .subrows_mut(rows.start, rows.len())
                    .col_iter_mut()
                    .zip(values.as_mat().col_iter())
                {
                    out.iter_mut()
                        .zip(values.iter())
                        .for_each(|(out, &value)| *out = U::from_f64(value));
                }
            },
        );
        if zero != 0.0 {
            reject_infinity(x)?;
            return Err(DataError::Overflow { float: U::NAME }.into());
        }
        Ok(result)
    }

    fn require_width<T: Real>(&self, x: &Matrix<'_, T>) -> Result<(), DataError> {
        DataError::require_width(x.ncols(), self.loadings.nrows())
    }

    fn create_memory_error(&self) -> DataError {
        DataError::Memory {
            bytes: Thin::<f64>::bytes_for(self.loadings.nrows(), self.loadings.nrows()),
        }
    }
}
