//! Factor analysis and probabilistic PCA.

use anyhow::{Context, Result, anyhow, bail};
use latent_fa::{Correlations, FaError, FactorAnalysis, Fit, Rotation, Target};
use pyo3::prelude::*;
use serde_json::json;
use unmix_io::ModelFile;

use crate::input::{Dense, Input, with_matrix};
use crate::job;
use crate::model::{Fitted, Model, Operation};
use crate::output::{FitOutput, Output, Outputs};
use crate::request::Request;

impl Fitted for latent_fa::Model {
    fn file(&self) -> ModelFile {
        ModelFile::new(self)
    }

    fn attributes(&self) -> Outputs {
        let mut attributes = Outputs::from([
            ("components_", self.raw_loadings().transpose().into()),
            ("noise_variance_", self.noise_variances().into()),
            ("scale_", self.scales().into()),
            ("loadings_", self.loadings().into()),
            ("structure_", self.structure().into()),
            ("factor_correlations_", self.factor_correlations().into()),
            ("uniquenesses_", self.uniquenesses().into()),
            ("communalities_", Output::Vector(self.communalities())),
            ("explained_variance_ratio_", Output::Vector(self.variance_explained())),
        ]);
        attributes.extend(self.means().map(|means| ("mean_", means.into())));
        attributes
    }

    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>> {
        reject_undeclared_missing(x)?;
        Ok(Some(with_matrix!(x, |x| match operation {
            Operation::Scores(kind) => self.scores(x, *kind)?.into(),
            Operation::InverseTransform => self.inverse_transform(x)?.into(),
            Operation::LogLikelihoods => Output::Vector(self.log_likelihoods(x)?),
            _ => return Ok(None),
        })))
    }

    fn as_factors(&self) -> Option<&latent_fa::Model> {
        Some(self)
    }
}

/// The crate takes NaN for a missing value, but in Python the caller must say so.
fn reject_undeclared_missing(x: &Input) -> Result<()> {
    if x.has_missing() {
        return Ok(());
    }
    let actual =
        with_matrix!(x, |x| x.summary().sum.is_nan().then(|| x.find(f64::is_nan)).flatten());
    match actual {
        Some(actual) => bail!(
            "the data hold {}; if they are missing values, set the `missing` parameter",
            actual.describe("NaN")
        ),
        None => Ok(()),
    }
}

/// What `x` is, mirroring `Source` in `_factors.py`.
#[derive(FromPyObject)]
pub struct Source {
    x: Input,
    /// For a correlation or covariance matrix, the size of the sample behind it.
    samples: Option<usize>,
}

impl Source {
    /// `None` for rows of data.
    fn correlations(&self, request: &Request) -> Result<Option<Correlations>> {
        match (self.samples, &self.x) {
            (Some(samples), Input::F64(matrix)) => {
                named(request, Correlations::from_matrix(matrix.dense()?, samples)).map(Some)
            }
            (Some(_), _) => bail!("a correlation matrix must be given as float64"),
            (None, x) => reject_undeclared_missing(x).map(|()| None),
        }
    }
}

fn named<T>(request: &Request, result: Result<T, FaError>) -> Result<T> {
    result.map_err(|error| anyhow!(error.describe(&|column| request.column(column))))
}

fn create_estimator(request: &Request, criterion: Option<&str>) -> Result<FactorAnalysis> {
    let mut estimator = FactorAnalysis::new(0);
    if let Some(criterion) = criterion {
        estimator = estimator.rotation(Rotation::new(serde_json::from_str(criterion)?));
    }
    let options = request.options(estimator.options())?;
    estimator = estimator.with_options(options);
    if let Some((target, rotation)) = request.get_array("rotation_target").zip(options.rotation) {
        let create_target =
            if rotation.criterion.is_oblique() { Target::oblique } else { Target::orthogonal };
        estimator = estimator.rotation_criterion(create_target(target));
    }
    if let Some(noise) = request.get_array("noise_variance") {
        estimator = estimator
            .warm_start(&noise.row_iter().flat_map(|row| row.iter().copied()).collect::<Vec<_>>());
    }
    Ok(estimator)
}

/// `criterion` is that of any rotation, as JSON. It decides the rotation's defaults.
#[pyfunction]
pub fn fit_factors(
    py: Python<'_>,
    source: Source,
    request: Request,
    criterion: Option<String>,
) -> PyResult<FitOutput> {
    request.run(py, move |request, mut link| {
        let estimator = create_estimator(request, criterion.as_deref())?;
        let fit = match source.correlations(request)? {
            Some(correlations) => estimator.fit_correlations_observed(&correlations, &mut link),
            None => with_matrix!(source.x, |x| estimator.fit_observed(x, &mut link)),
        };
        Ok(outcome(request, named(request, fit)?))
    })
}

fn outcome(request: &Request, fit: Fit) -> FitOutput {
    let correlations = fit.correlations.as_ref();
    let has_likelihood = !correlations.is_some_and(Correlations::is_smoothed);
    let details = json!({
        "samples": fit.samples,
        "log_likelihood": fit.log_likelihood,
        "aic": has_likelihood.then(|| fit.aic()),
        "bic": has_likelihood.then(|| fit.bic()),
        "rmsr": fit.rmsr(),
        "indices": fit.indices(),
        "thresholds": correlations.and_then(Correlations::thresholds),
    });
    let describe =
        |warning: &latent_fa::Warning| warning.describe(&|column| request.column(column));
    FitOutput::new(Model::of(fit.model), &fit.report, describe, details)
        .with("correlations", correlations.map(Correlations::matrix))
}

/// The comparison, as JSON.
#[pyfunction]
pub fn compare_factors(
    py: Python<'_>,
    source: Source,
    request: Request,
    fewest: usize,
    max_count: usize,
) -> PyResult<String> {
    request.run(py, move |request, _| {
        let estimator = create_estimator(request, None)?;
        let comparison = match source.correlations(request)? {
            Some(correlations) => estimator.compare_correlations(&correlations, fewest..=max_count),
            None => with_matrix!(source.x, |x| estimator.compare(x, fewest..=max_count)),
        };
        Ok(json!(named(request, comparison)?).to_string())
    })
}

/// KMO and Bartlett's test as JSON, which is null if the matrix has none.
#[pyfunction]
pub fn adequacy(
    py: Python<'_>,
    matrix: Dense<f64>,
    samples: usize,
    threads: usize,
) -> PyResult<String> {
    job::run(py, threads, move || {
        let correlations = Correlations::from_matrix(matrix.view(), samples).ok();
        Ok(json!(correlations.and_then(|all| all.adequacy())).to_string())
    })
}

fn factor_model(model: &Model) -> Result<&latent_fa::Model> {
    model.0.as_factors().context("this is not a factor model")
}

/// The covariance that a model implies, or its `inverse`.
#[pyfunction]
pub fn implied(py: Python<'_>, model: Model, inverse: bool, threads: usize) -> PyResult<Output> {
    job::run(py, threads, move || {
        let model = factor_model(&model)?;
        Ok(if inverse { model.implied_precision() } else { model.implied_covariance() }?.into())
    })
}

/// The same model, for variables with the means and deviations of `x`.
#[pyfunction]
pub fn standardised(py: Python<'_>, model: Model, x: Input, threads: usize) -> PyResult<Model> {
    job::run(py, threads, move || {
        Ok(Model::of(with_matrix!(x, |x| factor_model(&model)?.standardised_by(x)?)))
    })
}
