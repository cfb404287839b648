//! The result of a fit.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{
    ActiveSet, Affine, DataError, Matrix, Observed, ObservedGram, Quadratic, Real, Thin,
};
use nmf_core::WeightPrior;
use nmf_core::support::{impute, validate_components};
use nmf_init::check_size;

use crate::simplex::LeastSquares;
use crate::{Criterion, Diagnostics, Report, VolumeError};

/// A fitted model, with the weights of the data it was fitted to and a report on the fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<T: Real> {
    /// The components, and the means to apply them to new data.
    pub model: Model,
    /// `W`, n × k. For MinVol it is what [`Model::transform`] gives. The MaxVols also push the weights
    /// apart, which makes these sparser than that.
    pub weights: Mat<T>,
    /// `‖X − WH‖ / ‖X‖`.
    pub relative_error: f64,
    /// The two terms of the objective, and how far the solution can be trusted.
    pub diagnostics: Diagnostics,
    /// The objective history, why the fit stopped, and warnings.
    pub report: Report,
}

/// The components `H` of a factorisation `X ≈ WH`. It applies to data of either precision.
///
/// Where the weights sum to one, the components have the units of the data; otherwise each has unit
/// norm. They are sorted by the norm of their fraction of the training data, largest first. Fixed
/// components come first and stay as they were given.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) criterion: Criterion,
    /// Transposed.
    pub(crate) components: Thin<f64>,
    /// For rows with missing values.
    pub(crate) prior: Option<WeightPrior>,
}

impl Model {
    /// The model of known `components` (k × p), such as library spectra or those of an earlier fit.
    ///
    /// ```
    /// use nmf_volume::{Criterion, Model, faer::mat};
    ///
    /// let library = Model::new(Criterion::MinVol, mat![[1.0, 0.0, 2.0], [0.0, 4.0, 2.0]].as_ref())?;
    /// let abundances = library.transform(&[[0.25, 3.0, 2.0]])?;
    /// assert!(f64::abs(abundances[(0, 1)] - 0.75) < 1e-9);
    /// # Ok::<(), nmf_volume::VolumeError>(())
    /// ```
    pub fn new(criterion: Criterion, components: MatRef<'_, f64>) -> Result<Self, VolumeError> {
        Ok(Self { criterion, components: validate_components(components)?, prior: None })
    }

    /// `H`, k × p.
    pub fn components(&self) -> MatRef<'_, f64> {
        self.components.as_mat().transpose()
    }

    /// The number of components, k.
    pub fn component_count(&self) -> usize {
        self.components.ncols()
    }

    /// The criterion that it was fitted under.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// The n × k weights that fit the rows of `x` best: non-negative, and summing to one where the
    /// criterion has that. A row of zeros, as marks a pixel without data, gets zeros.
    ///
    /// Each row's result depends on that row's observed entries alone.
    pub fn transform<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
    ) -> Result<Mat<T>, VolumeError> {
        let observed = x.into();
        let x = observed.zero_filled();
        DataError::require_width(x.ncols(), self.components.nrows())?;
        check_size::<f64>((x.nrows(), 0), self.component_count(), 3)?;
        let squares = x.sum_rows(|value| value * value);
        if !squares.iter().all(|square| square.is_finite()) {
            x.require_finite()?;
            return Err(DataError::Overflow { float: T::NAME }.into());
        }
        let weights = best_weights(
            self.criterion,
            &observed,
            &squares,
            &self.components,
            self.prior.as_ref(),
        );
        x.check_device()?;
        Ok(weights.to_mat_in())
    }

    /// `x` as a dense matrix, with the model's values where its own are missing, and NaN where nothing is known.
    pub fn impute<T: Real>(&self, x: &Observed<'_, T>) -> Result<Mat<T>, VolumeError> {
        Ok(impute(x, self.inverse_transform(&self.transform(x)?)?, &self.components))
    }

    /// The n × p data that `weights` stand for: `WH`.
    pub fn inverse_transform<'w, T: Real>(
        &self,
        weights: impl Into<Matrix<'w, T>>,
    ) -> Result<Mat<T>, VolumeError> {
        Ok(Affine { origin: None, matrix: self.components(), offset: None }
            .apply(&weights.into())?)
    }
}

/// Constrained least squares for every row of `x`, whose squared norms are `squares`. The `prior`
/// applies to the rows with missing values, unless they are empty.
pub(crate) fn best_weights<T: Real>(
    criterion: Criterion,
    x: &Observed<'_, T>,
    squares: &[f64],
    ht: &Thin<f64>,
    prior: Option<&WeightPrior>,
) -> Thin<f64> {
    let prior = x.missing_mask().and(prior).map(WeightPrior::to_penalty);
    let size = ht.ncols();
    let (cross, gram) = (x.zero_filled().rows_times_in_f64(ht), ht.gram());
    let complete_gram = Vec::from_iter(gram.col_iter().flat_map(|column| column.iter().copied()));
    let quadratic = Quadratic::new(gram.as_ref());
    let mut weights = cross.zeros_with_same_rows(size);
    weights.update_blocks(
        || (),
        |rows, mut block, ()| {
            if !criterion.sums_to_one() {
                quadratic.minimize(block.reborrow(), cross.rows(rows.clone()));
            }
            let (mut on_simplex, mut active_set) = (LeastSquares::new(size), ActiveSet::new(size));
            let mut linear = vec![0.0; size];
            let mut masked =
                x.missing_mask().map(|mask| (mask, ObservedGram::new(mask, ht, gram.as_ref())));
            for (local, row) in rows.enumerate() {
                let incomplete = masked.as_mut().filter(|(mask, _)| mask.missing_in(row) > 0);
                let mut observed_gram =
                    incomplete.map(|(mask, grams)| grams.of(mask.pattern_of(row)));
                let (weights, mut square) = (block.row_mut(local), squares[row]);
                linear.copy_from_slice(cross.row(row));
                if square > 0.0
                    && let (Some(gram), Some(prior)) = (&mut observed_gram, &prior)
                {
                    prior.add_precision(gram, 1.0);
                    prior.add_linear(&mut linear);
                    square += 2.0 * prior.constant;
                }
                if criterion.sums_to_one() {
                    on_simplex.solve(
                        weights,
                        observed_gram.as_deref().unwrap_or(&complete_gram),
                        &linear,
                        square,
                    );
                } else if let Some(gram) = observed_gram {
                    active_set.minimize(weights, gram, &linear, f64::EPSILON);
                }
            }
        },
    );
    weights
}
