//! The result of a fit.

use fit_core::Feature;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Observed, Real, Thin};

use crate::projection::Projection;
use crate::rows::{impute, reconstruct, validate_components, validate_rows};
use crate::{Costs, Loss, NmfError, Report, Signs};

/// A fitted model, with the weights of the data it was fitted to and a report on the fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<T: Real> {
    /// The components, and the means to apply them to new data.
    pub model: Model<T>,
    /// `W`, n × k: what [`Model::transform`] gives for the training data, unless the method declares
    /// a penalty or coupled rows.
    pub weights: Mat<T>,
    /// `‖X − WH‖ / ‖X‖` over the observed entries, whatever the loss.
    pub relative_error: f64,
    /// The objective without its penalties.
    pub loss: f64,
    /// The objective history, why the fit stopped, and warnings.
    pub report: Report,
}

/// The components `H` of a factorisation `X ≈ WH`.
///
/// Each has unit Euclidean norm, so the weights carry the data's units, and they are sorted by the
/// norm of their share `wⱼhⱼ` of the training data, largest first. Fixed components come first and
/// stay as they were given. Under an absolute penalty no component is rescaled.
#[derive(Clone, Debug)]
pub struct Model<T: Real> {
    /// Transposed.
    pub(crate) components: Thin<T>,
    pub(crate) projection: Projection<T>,
    pub(crate) signs: Signs,
    pub(crate) clip_negative: bool,
}

impl<T: Real> Model<T> {
    /// The model of known `components` (k × p) under `loss`, without penalties. They are kept as they are.
    ///
    /// ```
    /// use nmf_core::{Loss, Model, linalg::faer::mat};
    ///
    /// let model = Model::new(Loss::Frobenius, mat![[1.0, 0.0], [1.0, 2.0]].as_ref())?;
    /// assert!((model.transform(&[[4.0, 6.0]])? - mat![[1.0, 3.0]]).norm_max() < 1e-9);
    /// # Ok::<(), nmf_core::NmfError>(())
    /// ```
    pub fn new(loss: Loss, components: MatRef<'_, T>) -> Result<Self, NmfError> {
        loss.check()?;
        let components = validate_components(components)?;
        let zeros = vec![0.0; components.ncols()];
        let signs = Signs::NON_NEGATIVE;
        let projection = Projection::new(
            &components,
            loss,
            &Costs { l1: zeros.clone(), l2: zeros },
            signs.weights,
        );
        Ok(Self { components, projection, signs, clip_negative: false })
    }

    /// `H`, k × p.
    pub fn components(&self) -> MatRef<'_, T> {
        self.components.as_mat().transpose()
    }

    /// The number of components, k.
    pub fn component_count(&self) -> usize {
        self.components.ncols()
    }

    /// The loss that the model was fitted under.
    pub fn loss(&self) -> Loss {
        self.projection.loss()
    }

    /// The weights (n × k) that explain the rows of `x` best, under the fit's loss and penalty.
    ///
    /// Each row is solved to working precision, and its result depends on that row alone. Where
    /// [`Observed`] data have missing values, only a row's known entries count.
    pub fn transform<'x>(&self, x: impl Into<Observed<'x, T>>) -> Result<Mat<T>, NmfError> {
        let (x, mut buffer) = (x.into(), Vec::new());
        self.loss().capabilities().require(x.missing_mask().map(|_| Feature::MissingValues))?;
        let (x, summary) =
            validate_rows(&x, &self.components, self.signs.data, self.clip_negative, &mut buffer)?;
        self.loss().check_data(&x, &summary)?;
        let weights = self.projection.weights(&x)?;
        x.zero_filled().check_device()?;
        Ok(weights.to_mat())
    }

    /// `x` as a dense matrix, with the model's values where its own are missing.
    ///
    /// A missing value stays NaN where nothing is known: in a row without an observed entry, or in a column
    /// without one that is zero in every component.
    pub fn impute(&self, x: &Observed<'_, T>) -> Result<Mat<T>, NmfError> {
        Ok(impute(x, self.inverse_transform(&self.transform(x)?)?, &self.components))
    }

    /// The data (n × p) that `weights` (n × k) stand for: `WH`.
    pub fn inverse_transform<'w>(
        &self,
        weights: impl Into<Matrix<'w, T>>,
    ) -> Result<Mat<T>, NmfError> {
        reconstruct(&weights.into(), &self.components)
    }
}
