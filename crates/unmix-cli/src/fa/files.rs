//! The files of a solution and of a comparison.

use anyhow::Result;
use latent_fa::faer::Mat;
use latent_fa::{
    Adequacy, Comparison, Correlations, Fit, FitIndices, Matrix, Model, Options, Scores,
};
use serde::Serialize;
use unmix_io::Float;

use super::printing::{COLUMNS, factor_names};
use crate::dataset::DatasetMetadata;
use crate::output::{RunSummary, numbered};
use crate::results::{MODEL, REPORT, Results, SUMMARY};

const LOADINGS: &str = "loadings";
const STRUCTURE: &str = "structure";
const FACTOR_CORRELATIONS: &str = "factor_correlations";
const VARIABLES: &str = "variables";
const CORRELATIONS: &str = "correlations";
const THRESHOLDS: &str = "thresholds";
const SCORES: &str = "scores";
const LIKELIHOODS: &str = "likelihoods";
const COVARIANCE: &str = "implied_covariance";
const PRECISION: &str = "implied_precision";
pub const COMPARISON: &str = "comparison";

pub const PER_SAMPLE: [&str; 2] = [SCORES, LIKELIHOODS];

/// Every file that a solution can have.
pub const OF_A_SOLUTION: [&str; 13] = [
    SUMMARY,
    REPORT,
    MODEL,
    LOADINGS,
    STRUCTURE,
    FACTOR_CORRELATIONS,
    VARIABLES,
    CORRELATIONS,
    THRESHOLDS,
    SCORES,
    LIKELIHOODS,
    COVARIANCE,
    PRECISION,
];

/// The contents of `summary.json`.
#[derive(Serialize)]
struct Summary<'a> {
    samples: usize,
    log_likelihood: Option<f64>,
    aic: Option<f64>,
    bic: Option<f64>,
    indices: Option<FitIndices>,
    rmsr: Option<f64>,
    adequacy: Option<&'a Adequacy>,
    variance_explained: Vec<f64>,
    options: &'a Options,
    #[serde(flatten)]
    run_summary: RunSummary<'a>,
}

pub fn write_solution(
    results: &mut Results,
    fit: &Fit,
    adequacy: Option<&Adequacy>,
    options: &Options,
    data: &DatasetMetadata,
    warnings: &[String],
) -> Result<()> {
    let variables = &*data.columns.names();
    let (model, report, factors) = (&fit.model, &fit.report, factor_names(&fit.model));
    results.matrix((LOADINGS, "variable"), variables, &factors, model.loadings())?;
    results.matrix((STRUCTURE, "variable"), variables, &factors, model.structure().as_ref())?;
    results.matrix(
        (FACTOR_CORRELATIONS, "factor"),
        &factors,
        &factors,
        model.factor_correlations().as_ref(),
    )?;
    let communalities = model.communalities();
    let mut columns = vec![
        ("communality", &communalities[..]),
        ("uniqueness", model.uniquenesses()),
        ("sd", model.scales()),
    ];
    columns.extend(model.means().map(|means| ("mean", means)));
    columns.extend(adequacy.map(|adequacy| ("kmo", &adequacy.kmo_by_variable[..])));
    let (headings, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    results.table((VARIABLES, "variable"), variables, &headings, |j, index| columns[index][j])?;
    if let Some(correlations) = &fit.correlations {
        results.matrix((CORRELATIONS, "variable"), variables, variables, correlations.matrix())?;
        if let Some(thresholds) = correlations.thresholds() {
            let headings =
                numbered("threshold", thresholds.iter().map(Vec::len).max().unwrap_or(0));
            let entry =
                |j: usize, index: usize| thresholds[j].get(index).copied().unwrap_or(f64::NAN);
            results.table((THRESHOLDS, "variable"), variables, &headings, entry)?;
        }
    }
    let has_likelihood = !fit.correlations.as_ref().is_some_and(Correlations::is_smoothed);
    let summary = Summary {
        samples: fit.samples,
        log_likelihood: has_likelihood.then_some(fit.log_likelihood),
        aic: has_likelihood.then(|| fit.aic()),
        bic: has_likelihood.then(|| fit.bic()),
        indices: fit.indices(),
        rmsr: fit.rmsr(),
        adequacy,
        variance_explained: model.variance_explained(),
        options,
        run_summary: RunSummary::new(report, warnings),
    };
    results.summary(data, &summary)
}

pub fn write_scores<T: Float>(
    results: &mut Results,
    model: &Model,
    x: &Matrix<'_, T>,
    data: &DatasetMetadata,
    kind: Scores,
) -> Result<()> {
    let samples = (x, data);
    results
        .per_block((SCORES, &factor_names(model)), samples, |rows| Ok(model.scores(rows, kind)?))?;
    results.per_block((LIKELIHOODS, &["log_likelihood"]), samples, |rows| {
        let likelihoods = model.log_likelihoods(rows)?;
        Ok(Mat::from_fn(likelihoods.len(), 1, |i, _| likelihoods[i]))
    })
}

pub fn write_implied(results: &mut Results, model: &Model, variables: &[String]) -> Result<()> {
    results.matrix(
        (COVARIANCE, "variable"),
        variables,
        variables,
        model.implied_covariance()?.as_ref(),
    )?;
    results.matrix(
        (PRECISION, "variable"),
        variables,
        variables,
        model.implied_precision()?.as_ref(),
    )
}

pub fn write_comparison(results: &mut Results, comparison: &Comparison) -> Result<()> {
    let rows: Vec<String> =
        comparison.candidates.iter().map(|row| row.factors.to_string()).collect();
    let entry = |i: usize, index: usize| {
        (COLUMNS[index].value)(&comparison.candidates[i]).unwrap_or(f64::NAN)
    };
    results.table((COMPARISON, "k"), &rows, &COLUMNS.map(|column| column.heading), entry)
}
