//! Describing a fit.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use fit_core::{FitLoop, Observer, OptionError, StopRule};
use linalg_core::{Observed, Real};
use serde::{Deserialize, Serialize};

use crate::{
    Comparison, Correlations, FaError, Fit, Rotation, RotationCriterion, driver, selection,
};

/// How the factors are extracted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Maximum likelihood, by quasi-Newton steps on the uniquenesses alone (Jöreskog, 1967).
    #[default]
    MaximumLikelihood,
    /// The same maximum by expectation–maximisation (Rubin and Thayer, 1982), which is slower.
    Em,
    /// Probabilistic PCA (Tipping and Bishop, 1999): one noise variance for all the variables, in
    /// their own units. It has a closed form.
    Ppca,
    /// Minimum residual (Harman and Jones, 1966): least squares on the correlations.
    MinimumResidual,
    /// Iterated principal axes, which approach the minimum residual solution.
    PrincipalAxis,
}

impl Method {
    /// Whether it maximises the likelihood of the common factor model.
    pub(crate) fn is_maximum_likelihood(self) -> bool {
        matches!(self, Self::MaximumLikelihood | Self::Em)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::MaximumLikelihood => "maximum likelihood",
            Self::Em => "maximum likelihood by EM",
            Self::Ppca => "probabilistic PCA",
            Self::MinimumResidual => "minimum residual",
            Self::PrincipalAxis => "principal axes",
        })
    }
}

/// What to do about missing values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// Maximise the likelihood of every value that is there. It is unbiased even where the other
    /// answers decide which are missing. Ordinal items are taken pairwise instead.
    #[default]
    FullInformation,
    /// Take each correlation from the rows that have both values.
    Pairwise,
    /// Drop every row that lacks a value.
    Listwise,
}

impl Missing {
    /// Whether a row is used.
    pub(crate) fn keeps(self, row: &[f64]) -> bool {
        match self {
            Self::Listwise => row.iter().all(|value| !value.is_nan()),
            Self::FullInformation | Self::Pairwise => row.iter().any(|value| !value.is_nan()),
        }
    }
}

/// The settings of a fit. [`FactorAnalysis`] has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at the methods that set them")]
pub struct Options {
    pub factors: usize,
    pub method: Method,
    pub missing: Missing,
    pub ordinal: bool,
    pub min_uniqueness: f64,
    pub lenient: bool,
    pub rotation: Option<Rotation>,
    pub starts: usize,
    pub seed: u64,
    pub tolerance: Option<f64>,
    pub max_iterations: Option<usize>,
    pub time_limit: Option<Duration>,
}

impl Options {
    /// The stop rule, with the method's own values where none was set.
    pub fn stop_rule(&self) -> StopRule {
        let (tolerance, max_iterations) = match self.method {
            Method::Em => (1e-9, 10_000),
            Method::PrincipalAxis => (1e-6, 10_000),
            Method::MaximumLikelihood | Method::MinimumResidual | Method::Ppca => (1e-6, 1000),
        };
        StopRule {
            tolerance: self.tolerance.unwrap_or(tolerance),
            max_iterations: self.max_iterations.unwrap_or(max_iterations),
            time_limit: self.time_limit,
            ..StopRule::default()
        }
    }

    pub(crate) fn check(&self) -> Result<(), OptionError> {
        if !(1e-8..1.0).contains(&self.min_uniqueness) {
            let (name, value) = ("min_uniqueness", self.min_uniqueness);
            return Err(OptionError { name, requirement: "in [1e-8, 1)", value });
        }
        self.rotation.as_ref().map_or(Ok(()), Rotation::check)
    }
}

/// A factor analysis to be fitted. Settings are checked by [`fit`](Self::fit), for which NaN marks a
/// missing value.
///
/// ```
/// use latent_fa::{FactorAnalysis, Rotation, Scores, faer::Mat};
///
/// # let noise = |i: usize, j: usize| ((i * i + 7 * j) * (j + 3) % 101) as f64 / 101.0;
/// // Six items, of which the first three measure one trait and the others a second.
/// let x = Mat::from_fn(300, 6, |i, j| [i % 3, i / 3 % 3][j / 3] as f64 + 2.0 * noise(i, j));
/// let fit = FactorAnalysis::new(2).fit(&x)?;
/// let (model, _) = fit.model.rotated(Rotation::varimax(), 0)?;
/// assert!(model.loadings().col_iter().all(|f| f.iter().filter(|l| l.abs() > 0.5).count() == 3));
/// assert_eq!(model.scores(&x, Scores::Bartlett)?.shape(), (300, 2));
/// # Ok::<(), latent_fa::FaError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct FactorAnalysis {
    pub(crate) options: Options,
    pub(crate) first_noise: Option<Vec<f64>>,
    pub(crate) criterion: Option<Arc<dyn RotationCriterion>>,
    pub(crate) screens_missing_codes: bool,
}

impl FactorAnalysis {
    /// Maximum likelihood with this many `factors`, unrotated.
    pub fn new(factors: usize) -> Self {
        let options = Options {
            factors,
            method: Method::default(),
            missing: Missing::default(),
            ordinal: false,
            min_uniqueness: 1e-6,
            lenient: false,
            rotation: None,
            starts: 1,
            seed: 0,
            tolerance: None,
            max_iterations: None,
            time_limit: None,
        };
        Self { options, first_noise: None, criterion: None, screens_missing_codes: true }
    }

    fit_core::estimator_methods! {
        result: Result<Fit, FaError>,
        stop: options,
        /// Converges below this: the largest scaled entry of the gradient, or for EM the increase of the
        /// log-likelihood for each sample, or for principal axes the change of a uniqueness.
        tolerance,
        /// The most iterations of one start of the extraction.
        max_iterations,
    }

    /// Fits a correlation or covariance matrix.
    pub fn fit_correlations(&self, correlations: &Correlations) -> Result<Fit, FaError> {
        self.fit_correlations_observed(correlations, &mut ())
    }

    /// The same, showing every iteration of the extraction to `observer`, which can cancel.
    pub fn fit_correlations_observed(
        &self,
        correlations: &Correlations,
        observer: &mut dyn Observer,
    ) -> Result<Fit, FaError> {
        let shape = (correlations.samples(), correlations.matrix().nrows());
        let fit_loop = FitLoop::new(self.options.stop_rule(), observer)?;
        driver::fit(self, shape, &|| Ok(correlations.clone().into()), fit_loop)
    }

    /// Fits `x` with each number of `factors`, in place of the one given to [`new`](Self::new), and
    /// sets the evidence for each side by side.
    ///
    /// ```
    /// use latent_fa::{FactorAnalysis, faer::Mat};
    ///
    /// # let noise = |i: usize, j: usize| ((i * i + 7 * j) * (j + 3) % 101) as f64 / 101.0;
    /// // Six items, of which the first three measure one trait and the others a second.
    /// let x = Mat::from_fn(300, 6, |i, j| [i % 3, i / 3 % 3][j / 3] as f64 + 2.0 * noise(i, j));
    /// assert_eq!(FactorAnalysis::new(1).compare(&x, 1..=3)?.suggestions.parallel_analysis, 2);
    /// # Ok::<(), latent_fa::FaError>(())
    /// ```
    pub fn compare<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
        factors: RangeInclusive<usize>,
    ) -> Result<Comparison, FaError> {
        let x = x.into().nan_filled();
        selection::check(&self.options, x.shape(), &factors)?;
        selection::compare(&self.options, &self.create_sample(&x)?, Some(&x.to_thin()?), factors)
    }

    /// The same for a correlation or covariance matrix, which cannot be cross-validated.
    pub fn compare_correlations(
        &self,
        correlations: &Correlations,
        factors: RangeInclusive<usize>,
    ) -> Result<Comparison, FaError> {
        selection::check(
            &self.options,
            (correlations.samples(), correlations.matrix().nrows()),
            &factors,
        )?;
        selection::compare(&self.options, &correlations.clone().into(), None, factors)
    }

    /// How the factors are extracted.
    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// What to do about missing values.
    pub fn missing(mut self, missing: Missing) -> Self {
        self.options.missing = missing;
        self
    }

    /// Takes the variables as ordered categories, and analyses their polychoric correlations.
    pub fn ordinal(mut self, ordinal: bool) -> Self {
        self.options.ordinal = ordinal;
        self
    }

    /// The least fraction of a variable's variance that is its own. 10⁻⁶ by default; R uses 0.005,
    /// which can cost likelihood.
    pub fn min_uniqueness(mut self, floor: f64) -> Self {
        self.options.min_uniqueness = floor;
        self
    }

    /// Fits what scikit-learn would, with a warning in place of a rejection. Constant columns of complete
    /// data get no loadings, and factors beyond the most that can be fitted are left empty. For k = 0
    /// the model has one empty factor.
    pub fn lenient(mut self, lenient: bool) -> Self {
        self.options.lenient = lenient;
        self
    }

    /// Makes the first start these noise `variances`, in the variables' own units.
    pub fn warm_start(mut self, variances: &[f64]) -> Self {
        self.first_noise = Some(variances.to_vec());
        self
    }

    /// Rotates the factors towards simple structure.
    pub fn rotation(mut self, rotation: Rotation) -> Self {
        self.options.rotation = Some(rotation);
        self.criterion.take_if(|criterion| criterion.label() != rotation.criterion);
        self
    }

    /// Rotates the factors to minimize `criterion`: a [`Target`](crate::Target), or one of the caller's.
    /// To change its options, also pass `Rotation::new(criterion.label())` to [`rotation`](Self::rotation).
    pub fn rotation_criterion(mut self, criterion: impl RotationCriterion + 'static) -> Self {
        let label = criterion.label();
        let earlier = self.options.rotation.filter(|rotation| rotation.criterion == label);
        self.options.rotation = earlier.or(Some(Rotation::new(label)));
        Self { criterion: Some(Arc::new(criterion)), ..self }
    }

    /// Whether data that hold a usual code for a missing answer, such as 99 or −9, far from their other
    /// values are rejected; a lenient fit warns instead. Default: yes.
    pub fn screen_missing_codes(self, screens_missing_codes: bool) -> Self {
        Self { screens_missing_codes, ..self }
    }
}
