//! The result of a fit.

use fit_core::OptionError;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Observed, Quadratic, Real, Thin, inverses};
use nmf_core::support::{impute, reconstruct, validate_components, validate_rows};
use nmf_core::{Loss, NmfError, Report, Sign, WeightPrior};
use serde::{Deserialize, Serialize};

use crate::counts::log_odds;
use crate::partition::strongest;
use crate::{OrthoError, Orthogonal};

/// A fitted model, with the weights of the data it was fitted to and a report on the fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<T: Real> {
    /// The components, and the means to apply them to new data.
    pub model: Model<T>,
    /// `W`, n × k. In a hard fit it is what [`Model::transform`] gives, unless two components are
    /// equal, or a Kullback–Leibler fit was cut short or has missing values. In a soft one the penalty makes it differ.
    pub weights: Mat<T>,
    /// The cluster of each row, or of each column if the components are orthogonal. `None` where
    /// no component explains anything, as in a row of zeros.
    pub labels: Vec<Option<usize>>,
    /// `‖X − WH‖ / ‖X‖`, whatever the loss.
    pub relative_error: f64,
    /// `‖WᵀW − I‖` or `‖HHᵀ − I‖`. In a hard fit it is rounding, unless fewer than k rows or
    /// columns have data; the components that are then left dead are among the warnings.
    pub orthogonality_error: f64,
    /// The objective without its penalties.
    pub loss: f64,
    /// The objective history, why the fit stopped, and warnings.
    pub report: Report,
}

/// All that a model's [`transform`](Model::transform) depends on, besides its components.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// Which factor is orthogonal.
    pub orthogonal: Orthogonal,
    /// Whether it is only nearly so.
    pub is_soft: bool,
    /// Frobenius or Kullback–Leibler.
    pub loss: Loss,
    /// The strength of the L2 penalty.
    pub l2: f64,
    /// Under Kullback–Leibler, how much of the uniform distribution is added to each component's
    /// when a row chooses its cluster.
    pub smoothing: f64,
    /// Whether negative entries count as zero.
    pub clip_negative: bool,
}

impl Form {
    pub(crate) fn check(&self) -> Result<(), OrthoError> {
        OptionError::require_non_negative("l2", self.l2)?;
        OptionError::require_non_negative("smoothing", self.smoothing)?;
        match self.loss.beta() {
            2.0 => Ok(()),
            1.0 if self.is_soft => Err(OrthoError::NotForCounts { option: "the soft form" }),
            1.0 if self.l2 > 0.0 => Err(OrthoError::NotForCounts { option: "an L2 penalty" }),
            1.0 => Ok(()),
            _ => Err(OrthoError::UnsupportedLoss { loss: self.loss }),
        }
    }
}

/// The components `H` of a factorisation `X ≈ WH`.
///
/// The orthogonal factor has unit norms and the other carries the data's units. Components are
/// sorted by the norm of their fraction of the training data, largest first.
#[derive(Clone, Debug)]
pub struct Model<T: Real> {
    pub(crate) form: Form,
    /// Transposed.
    pub(crate) components: Thin<T>,
    /// What new rows are multiplied by.
    pub(crate) basis: Thin<T>,
    /// What takes a row's coordinates to its weights.
    pub(crate) scales: Vec<f64>,
    /// For a soft model, the least squares problem of each row.
    pub(crate) quadratic: Option<Quadratic<T>>,
    /// For the rows of a soft model that have missing values.
    pub(crate) prior: Option<WeightPrior>,
}

impl<T: Real> Model<T> {
    /// The model of known `components` (k × p), such as those of an earlier fit.
    pub fn new(form: Form, components: MatRef<'_, T>) -> Result<Self, OrthoError> {
        form.check()?;
        let transposed = validate_components(components)?;
        if form.orthogonal == Orthogonal::Components && !form.is_soft {
            let users = |column| components.col(column).iter().filter(|&&h| h > T::ZERO).count();
            if let Some(column) = (0..components.ncols()).find(|&column| users(column) > 1) {
                return Err(OrthoError::Overlap { column });
            }
        }
        Ok(Self::of_transposed(form, transposed))
    }

    pub(crate) fn of_transposed(form: Form, components: Thin<T>) -> Self {
        let (mut basis, mut quadratic) = (components.clone(), None);
        let sizes = if !form.loss.is_frobenius() {
            match form.orthogonal {
                Orthogonal::Weights => basis = log_odds(&components, form.smoothing),
                Orthogonal::Components => basis.update_rows(|_, row| {
                    row.iter_mut().filter(|h| **h > T::ZERO).for_each(|h| *h = T::ONE);
                }),
            }
            components.column_sums()
        } else if form.is_soft {
            let (norms, mut gram) = (basis.normalize_columns(), basis.gram());
            gram.diagonal_mut().column_vector_mut().iter_mut().for_each(|g| *g *= 1.0 + form.l2);
            quadratic = Some(Quadratic::new(gram.as_ref()));
            norms
        } else {
            basis.normalize_columns().into_iter().map(|norm| norm * (1.0 + form.l2)).collect()
        };
        Self { form, components, basis, scales: inverses(&sizes), quadratic, prior: None }
    }

    /// `H`, k × p.
    pub fn components(&self) -> MatRef<'_, T> {
        self.components.as_mat().transpose()
    }

    /// The number of components, k.
    pub fn component_count(&self) -> usize {
        self.components.ncols()
    }

    /// What kind of model this is.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The weights (n × k) that explain the rows of `x` best: on one component each if the weights
    /// are hard orthogonal, and otherwise on all. Each row's result depends on that row's observed
    /// entries alone.
    pub fn transform<'x>(&self, x: impl Into<Observed<'x, T>>) -> Result<Mat<T>, OrthoError> {
        Ok(self.weights(&x.into())?.to_mat())
    }

    /// For each row of `x`, the component that explains most of it, if any explains some.
    pub fn predict<'x>(
        &self,
        x: impl Into<Observed<'x, T>>,
    ) -> Result<Vec<Option<usize>>, OrthoError> {
        Ok(strongest(self.weights(&x.into())?, &self.components))
    }

    /// The data (n × p) that `weights` (n × k) stand for: `WH`.
    pub fn inverse_transform<'w>(
        &self,
        weights: impl Into<Matrix<'w, T>>,
    ) -> Result<Mat<T>, OrthoError> {
        Ok(reconstruct(&weights.into(), &self.components)?)
    }

    /// `x` as a dense matrix, with the model's values where its own are missing, and NaN where nothing is known.
    pub fn impute(&self, x: &Observed<'_, T>) -> Result<Mat<T>, OrthoError> {
        Ok(impute(x, self.inverse_transform(&self.transform(x)?)?, &self.components))
    }

    fn weights(&self, x: &Observed<'_, T>) -> Result<Thin<T>, OrthoError> {
        let mut buffer = Vec::new();
        let (x, _) = validate_rows(
            x,
            &self.components,
            Sign::NonNegative,
            self.form.clip_negative,
            &mut buffer,
        )?;
        let weights = self.solve_weights(&x);
        x.zero_filled().check_device()?;
        match weights.column_sums().iter().all(|sum| sum.is_finite()) {
            true => Ok(weights),
            false => Err(NmfError::Overflow { float: T::NAME }.into()),
        }
    }
}
