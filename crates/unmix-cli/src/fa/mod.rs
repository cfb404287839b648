//! `unmix fa`: one solution, or a comparison of several numbers of factors.

mod arguments;
mod files;
mod page;
mod printing;

use std::io;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use latent_fa::{
    Correlations, DataError, FaError, FactorAnalysis, Fault, Fit, Matrix, Model, Real, Scores,
    Target,
};
use linalg_core::cluster::ClusterError;
use serde_json::json;
use unmix_io::{Float, Matching, ModelFile, Storage, Values};

pub use arguments::{Arguments, ScoresName};
pub use files::PER_SAMPLE;

use crate::cluster;
use crate::dataset::DatasetMetadata;
use crate::input::read_factor;
use crate::output::unconverged;
use crate::progress::Bar;
use crate::results::{REPORT, Results};
use arguments::Factors;

/// The entry of a model file that says which kind of scores it gives.
const SCORES_ENTRY: &str = "scores";

/// The top of the range that is compared when none is given.
const DEFAULT_MAX_FACTORS: usize = 10;

/// How many eigenvalues the scree plot shows beyond those of the factors.
const SCREE_TAIL: usize = 10;

/// One run, once its input is read.
struct Job<'a, T: Real> {
    arguments: &'a Arguments,
    estimator: FactorAnalysis,
    data: &'a DatasetMetadata,
    x: Matrix<'a, T>,
    /// The input again, if it is a matrix.
    correlations: Option<Correlations>,
    /// How many values are missing from rows of data.
    missing_values: usize,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (mut estimator, is_one) =
        (arguments.create_estimator()?, matches!(arguments.factors, Some(Factors::One(_))));
    ensure!(
        is_one || (arguments.score.is_none() && !arguments.implied && arguments.target.is_none()),
        "--score, --implied and --target need one number of factors, such as -k 3"
    );
    ensure!(
        is_one || cluster::job().is_none(),
        ClusterError::unsupported("a comparison of several k")
    );
    let names = if is_one { &files::OF_A_SOLUTION[..] } else { &[files::COMPARISON, REPORT] };
    let inputs =
        [&arguments.inputs[..], arguments.score.as_slice(), arguments.target.as_slice()].concat();
    let mut results = arguments.output.open(&inputs, names)?;
    let (mut data, values) =
        arguments.reading.read_before(&arguments.inputs, arguments.score.as_deref())?;
    if let Some((path, rotation)) = arguments.target.as_ref().zip(estimator.options().rotation) {
        let (_, target) = read_factor(path, |file| file.rows.require_same_as(&data.columns))
.context("cannot use --target; give it a header row that names the factors, and a row for each variable")?;
        let create_target =
            if rotation.criterion.is_oblique() { Target::oblique } else { Target::orthogonal };
        estimator = estimator.rotation_criterion(create_target(target.as_ref()));
    }
    data.preprocessing.missing_codes =
        arguments.missing_codes.clone().map_or(Vec::new(), |codes| codes.0);
    let (text, warnings) = match &values {
        Values::F32(storage) => analyse(arguments, estimator, &data, storage, results.as_mut()),
        Values::F64(storage) => analyse(arguments, estimator, &data, storage, results.as_mut()),
    }
    .map_err(|error| explain(error, &data))?;

    if !cluster::is_first() {
        return Ok(());
    }
    if let (Some(results), Some(directory)) = (results, &arguments.output.directory) {
        results.commit()?;
        eprintln!("Results are in {}", directory.display());
    }
    let printed = io::Write::write_all(&mut io::stdout(), &text);
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(printed?)
}

fn explain(error: anyhow::Error, data: &DatasetMetadata) -> anyhow::Error {
    match error.downcast_ref() {
        Some(FaError::Data(DataError::NotFinite { entries: actual })) => {
            anyhow!("{}; leave such cells empty", data.locate(actual, "infinite"))
        }
        Some(FaError::CorrelationsAsRows) => anyhow!(
            "{} is a correlation or covariance matrix; give the size of its sample with --samples",
            data.path.display()
        ),
        Some(FaError::MissingCodes(suspected)) => anyhow!(
            "{} has {suspected}; pass --missing-codes {} if that marks a missing value, or --missing-codes none",
            data.path.display(),
            Vec::from_iter(suspected.codes.iter().map(f64::to_string)).join(","),
        ),
        Some(FaError::Data(problem)) => data.explain(problem),
        Some(other) => anyhow!(other.describe(&|variable| data.columns.describe(variable))),
        None => error,
    }
}

/// The kind of scores that a saved model gave when it was fitted.
pub fn saved_scores(file: &ModelFile) -> Result<Scores> {
    let is_bartlett = file.python_parameter("scores").is_some_and(|name| name == "bartlett");
    let in_python = if is_bartlett { Scores::Bartlett } else { Scores::PosteriorMean };
    Ok(file.entry(SCORES_ENTRY)?.unwrap_or(in_python))
}

/// Writes the scores and likelihoods of rows that the model was not fitted to.
pub fn score_new_rows<T: Float>(
    results: &mut Results,
    model: &Model,
    x: &Matrix<'_, T>,
    data: &DatasetMetadata,
    kind: Scores,
) -> Result<()> {
    let mut score = || match model.means() {
        Some(_) => files::write_scores(results, model, x, data, kind),
        None => {
            eprintln!(
                "The model is of a matrix, so the rows are standardised by their own means and deviations"
            );
            files::write_scores(results, &model.standardised_by(x)?, x, data, kind)
        }
    };
    score().map_err(|error| explain(error, data))
}

fn analyse<T: Float>(
    arguments: &Arguments,
    estimator: FactorAnalysis,
    data: &DatasetMetadata,
    storage: &Storage<T>,
    results: Option<&mut Results>,
) -> Result<(Vec<u8>, Vec<String>)> {
    let (x, mut buffer) = (data.matrix(storage)?, Vec::new());
    let estimator = estimator.screen_missing_codes(
        arguments.missing_codes.is_none() && data.preprocessing.scaling.is_none(),
    );
    let x = data.preprocessing.mark_missing(&x, &mut buffer);
    let correlations = match arguments.samples {
        Some(samples) => Some(Correlations::from_matrix(x.to_thin()?.as_mat(), samples)?),
        // Only the file shows that the rows are named as the columns are.
        None if data.rows.names.is_some() && data.rows.names == data.columns.names => {
            return Err(FaError::CorrelationsAsRows.into());
        }
        None => None,
    };
    let has_missing = correlations.is_none() && x.summary().sum.is_nan();
    let missing_values =
        has_missing.then(|| x.find(f64::is_nan)).flatten().map_or(0, |actual| actual.count);
    if missing_values > 0 && cluster::job().is_none() {
        eprintln!("Missing values: {missing_values}; --missing sets how they are handled");
    }
    Job { arguments, estimator, data, x, correlations, missing_values }.run(results)
}

impl<T: Float> Job<'_, T> {
    /// Returns the text to print, and the warnings.
    fn run(&self, results: Option<&mut Results>) -> Result<(Vec<u8>, Vec<String>)> {
        let mut text = Vec::new();
        let warnings = match self.arguments.factors.clone() {
            Some(Factors::One(_)) => self.solve(&mut text, results)?,
            Some(Factors::Range(range)) => self.compare(range, &mut text, results)?,
            None => {
                let samples = self.arguments.samples.unwrap_or(self.x.nrows());
                self.compare(
                    1..=self
                        .estimator
                        .max_identified(samples, self.x.ncols())
                        .min(DEFAULT_MAX_FACTORS),
                    &mut text,
                    results,
                )?
            }
        };
        Ok((text, warnings))
    }

    fn fit(&self) -> Result<Fit> {
        let options = self.estimator.options();
        let bar = || Bar::new(options.starts, options.stop_rule().max_iterations);
        Ok(match (&self.correlations, self.data.share(&self.x)?) {
            (_, Some(share)) => self.estimator.fit_share(&share, &mut bar(), None),
            (Some(correlations), None) => self.estimator.fit_correlations(correlations),
            (None, None) => self.estimator.fit_observed(&self.x, &mut bar()),
        }?)
    }

    fn solve(&self, text: &mut Vec<u8>, results: Option<&mut Results>) -> Result<Vec<String>> {
        let (options, variables, fit) =
            (self.estimator.options(), self.data.columns.names(), self.fit()?);
        let described = fit
            .report
            .warnings
            .iter()
            .map(|warning| warning.describe(&|j| self.data.columns.describe(j)));
        let warnings: Vec<String> =
            unconverged(fit.report.stop, "").into_iter().chain(described).collect();
        let adequacy = fit.correlations.as_ref().and_then(Correlations::adequacy);
        printing::solution(
            text,
            &fit,
            adequacy.as_ref(),
            options,
            &variables,
            self.arguments.cutoff,
        )?;
        if let Some(results) = results {
            files::write_solution(results, &fit, adequacy.as_ref(), options, self.data, &warnings)?;
            let about = [
                ("options", json!(options)),
                ("converged", json!(fit.report.converged())),
                (SCORES_ENTRY, json!(Scores::from(self.arguments.scores))),
            ];
            results.model(&fit.model, self.data, &about)?;
            let scree = self.estimator.eigenvalues(
                &fit,
                &self.x,
                fit.model.component_count() + SCREE_TAIL,
            )?;
            let mut page =
                page::solution(self.data, &fit, (adequacy.as_ref(), &scree), options, &warnings);
            page.facts.extend(
                (self.missing_values > 0)
                    .then(|| page::missing_values(self.missing_values, options)),
            );
            results.report(&page)?;
            self.write_scores(results, &fit.model)?;
            if self.arguments.implied {
                files::write_implied(results, &fit.model, &variables)?;
            }
        }
        Ok(warnings)
    }

    fn write_scores(&self, results: &mut Results, model: &Model) -> Result<()> {
        let kind = self.arguments.scores.into();
        let Some(path) = &self.arguments.score else {
            return if self.correlations.is_some() {
                Ok(())
            } else {
                files::write_scores(results, model, &self.x, self.data, kind)
            };
        };
        let (source, steps) =
            (self.arguments.reading.source.for_other_rows(), &self.data.preprocessing);
        let (labels, values) = source.read_for(&[path], steps, Matching::default())?;
        let storage = values.into_storage::<f64>(labels.shape())?;
        let (rows, mut buffer) = (labels.matrix(&storage)?, Vec::new());
        score_new_rows(results, model, &steps.mark_missing(&rows, &mut buffer), &labels, kind)
    }

    fn compare(
        &self,
        range: RangeInclusive<usize>,
        text: &mut Vec<u8>,
        results: Option<&mut Results>,
    ) -> Result<Vec<String>> {
        let comparison = match &self.correlations {
            Some(correlations) => self.estimator.compare_correlations(correlations, range)?,
            None => self.estimator.compare(&self.x, range)?,
        };
        printing::comparison(text, &comparison, self.estimator.options())?;

        // A warning about the data would otherwise come once for each k.
        let mut grouped: Vec<(String, Vec<String>)> = Vec::new();
        let mut add = |factors: usize, warning: String| match grouped
            .iter_mut()
            .find(|group| group.0 == warning)
        {
            Some(group) => group.1.push(factors.to_string()),
            None => grouped.push((warning, vec![factors.to_string()])),
        };
        let name = |variable| self.data.columns.describe(variable);
        for candidate in &comparison.candidates {
            let described = candidate.warnings.iter().map(|warning| warning.describe(&name));
            let unconverged = (!candidate.converged).then(|| "the fit did not converge".into());
            described.chain(unconverged).for_each(|warning| add(candidate.factors, warning));
        }
        for (factors, variables) in comparison.unbounded.clone() {
            add(factors, FaError::Variables { fault: Fault::Dependent, variables }.describe(&name));
        }
        let warnings: Vec<String> = grouped
            .into_iter()
            .map(|(warning, factors)| format!("k = {}: {warning}", factors.join(", ")))
            .collect();
        if let Some(results) = results {
            files::write_comparison(results, &comparison)?;
            results.report(&page::comparison(
                self.data,
                &comparison,
                self.estimator.options(),
                &warnings,
            ))?;
        }
        Ok(warnings)
    }
}
