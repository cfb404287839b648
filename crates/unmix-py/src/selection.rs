//! Consensus, and the choice among models, for any NMF.

use std::mem::discriminant;

use anyhow::{Result, ensure};
use nmf_select::{Consensus, ConsensusFit, Selection, Warning};
use pyo3::prelude::*;
use serde_json::json;

use crate::family::{Family, FamilyName, with_family};
use crate::input::{Input, Rows, with_rows};
use crate::job::Link;
use crate::model::Model;
use crate::output::{Float, Output, Outputs};
use crate::request::Request;

/// The text of each warning, and whether it is about convergence.
type Warnings = Vec<(String, bool)>;

/// The model, the weights and labels of the rows, as JSON the error and the stability, and warnings.
type Agreement = (Model, Outputs, String, Warnings);

fn describe_warnings(warnings: &[Warning]) -> Warnings {
    warnings
        .iter()
        .map(|warning| (warning.to_string(), matches!(warning, Warning::UnconvergedFits { .. })))
        .collect()
}

#[pyfunction]
pub fn fit_consensus(
    py: Python<'_>,
    x: Input,
    request: Request,
    family: String,
    starts: usize,
    outlier_distance: f64,
    seed: u64,
) -> PyResult<Agreement> {
    request.run(py, move |request, link| {
        with_family!(&family, |estimator| {
            let estimator = estimator.configure(request)?;
            with_rows!(&x, |x| find_consensus(
                estimator,
                (starts, outlier_distance, seed),
                x,
                request,
                link
            ))
        })
    })
}

fn find_consensus<T: Float, F: Family>(
    estimator: F,
    (starts, outlier_distance, seed): (usize, f64, u64),
    x: &Rows<T>,
    request: &Request,
    link: &Link,
) -> Result<Agreement> {
    let x = request.upload(x, &estimator.capabilities())?;
    let consensus = Consensus::new(estimator, starts).outlier_distance(outlier_distance).seed(seed);
    let ConsensusFit { model, weights, relative_error, mut stability, .. } =
        consensus.fit_observed(x, &|study_progress| link.observe_study(study_progress))?;
    let warnings = describe_warnings(&stability.warnings());
    let labels = Output::Labels(std::mem::take(&mut stability.clusters));
    let details = json!({ "relative_error": relative_error, "stability": stability });
    let arrays = [("weights", weights.into()), ("labels", labels)].into();
    Ok((F::wrap_model::<T>(model), arrays, details.to_string(), warnings))
}

/// Mirrors `Trials` in `_selection.py`.
#[derive(FromPyObject)]
pub struct Trials {
    /// Each with the JSON of its family, which must be of one kind for all. There is at least one.
    candidates: Vec<(Request, String)>,
    folds: usize,
    stability_starts: usize,
    seed: u64,
    /// Whether the first candidate is compared at a range of k that the library chooses.
    is_open_ended: bool,
}

/// The comparison, as JSON. The `request` gives only the device, the threads and the callback.
#[pyfunction]
pub fn compare_nonnegative(
    py: Python<'_>,
    x: Input,
    request: Request,
    trials: Trials,
) -> PyResult<(String, Warnings)> {
    request.run(py, move |request, link| {
        let names = trials.candidates.iter().map(|(_, family)| serde_json::from_str(family));
        let names = names.collect::<Result<Vec<FamilyName>, _>>()?;
        ensure!(
            names.iter().all(|name| discriminant(name) == discriminant(&names[0])),
            "the candidates must all be plain, all orthogonal or all volume models"
        );
        with_family!(&trials.candidates[0].1, |first| {
            let configure = |((request, _), &name): (&(Request, String), _)| {
                first.clone().with_name(name).configure(request)
            };
            let estimators =
                trials.candidates.iter().zip(&names).map(configure).collect::<Result<Vec<_>>>()?;
            with_rows!(&x, |x| compare(estimators, x, request, &trials, link))
        })
    })
}

fn compare<T: Float, F: Family>(
    estimators: Vec<F>,
    x: &Rows<T>,
    request: &Request,
    trials: &Trials,
    link: &Link,
) -> Result<(String, Warnings)> {
    let x = request.upload(x, &estimators[0].capabilities())?;
    let selection = match trials.is_open_ended {
        true => Selection::open_ended(&estimators[0]),
        false => Selection::new(estimators),
    };
    let selection =
        selection.folds(trials.folds).stability(trials.stability_starts).seed(trials.seed);
    let comparison =
        selection.run_observed(x, &|study_progress| link.observe_study(study_progress))?;
    Ok((json!(comparison).to_string(), describe_warnings(&comparison.warnings())))
}
