//! `unmix ica`: read, separate, write.

mod arguments;
mod page;
mod signals;
mod tables;

use std::io::{self, Write};

use anyhow::{Context, Result};
use ica::faer::Mat;
use ica::{Fit, Ica, IcaError, Matrix, Model, Options, Real, Solver, amari_index};
use serde::Serialize;
use serde_json::json;
use unmix_io::{Float, Storage, Values};

pub use arguments::{Arguments, source_number};
pub use signals::write as write_signals;
pub use tables::read_by_channel;

use crate::cluster;
use crate::dataset::DatasetMetadata;
use crate::output::{RunSummary, unconverged};
use crate::progress::Bar;
use crate::results::{MODEL, REPORT, Results, SUMMARY};

/// The contents of `summary.json`.
#[derive(Serialize)]
struct Summary<'a> {
    components: usize,
    rank: usize,
    objective: f64,
    float: &'static str,
    options: &'a Options,
    #[serde(flatten)]
    run_summary: RunSummary<'a>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let estimator = arguments.fitting.create_estimator()?;
    let described = [&tables::NAMES[..], &[SUMMARY, MODEL, REPORT]].concat();
    let mut results = arguments.output.open(&arguments.inputs, &described)?;
    let (data, values) = arguments.reading.read(&arguments.inputs)?;
    let max_sources = estimator.options().components.unwrap_or(data.columns.count);
    signals::expect(&mut results, &data, max_sources, &arguments.remove)?;
    match values {
        Values::F32(storage) => separate(arguments, estimator, &data, &storage, results),
        Values::F64(storage) => separate(arguments, estimator, &data, &storage, results),
    }
    .map_err(|error| explain(error, &data))
}

pub fn explain(error: anyhow::Error, data: &DatasetMetadata) -> anyhow::Error {
    match error.downcast_ref() {
        Some(IcaError::Data(problem)) => data.explain(problem),
        _ => error.downcast_ref().map(|problem| data.explain(problem)).unwrap_or(error),
    }
}

fn separate<T: Float>(
    arguments: &Arguments,
    mut estimator: Ica,
    data: &DatasetMetadata,
    storage: &Storage<T>,
    mut results: Results,
) -> Result<()> {
    let x = data.matrix(storage)?;
    let reference =
        arguments.compare.as_ref().map(|path| tables::read_by_channel(path, data)).transpose()?;
    if let Some(earlier) = &arguments.fitting.warm_start {
        estimator = estimator.warm_start(tables::read_unmixing(earlier, data)?.as_ref());
    }
    let fit = fit(arguments, &estimator, &x, data)?;
    let warnings = write::<T>(&mut results, estimator.options(), &fit, data)?;
    results.report(&page::page(data, &x, &fit, estimator.options().solver, &warnings))?;
    signals::write(&mut results, &fit.model, &x, data, &arguments.remove)?;
    results.commit()?;
    arguments.checkpoints.remove_if_converged(fit.report.converged())?;
    if !cluster::is_first() {
        return Ok(());
    }

    tables::print(&fit, data)?;
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let report = &fit.report;
    writeln!(
        io::stdout(),
        "The fit {} after {} iterations and {:.3} s.",
        report.stop,
        report.iterations,
        report.seconds
    )?;
    arguments.output.say_where()?;
    // Last, so that a reference of the wrong size does not cost the fit.
    reference.map_or(Ok(()), |mixing| print_amari_index(&fit.model, &mixing))
}

pub fn print_amari_index(model: &Model, mixing: &Mat<f64>) -> Result<()> {
    let index = amari_index(model.unmixing(), mixing.as_ref()).context("cannot compare")?;
    Ok(writeln!(io::stdout(), "Amari index: {index:.3e}")?)
}

fn fit<T: Real>(
    arguments: &Arguments,
    estimator: &Ica,
    x: &Matrix<'_, T>,
    data: &DatasetMetadata,
) -> Result<Fit> {
    let options = estimator.options();
    let rounds = match options.solver {
        Solver::Deflation(_) => options.components.unwrap_or(x.ncols()),
        _ => 1,
    };
    let max_iterations = options.stop_rule().max_iterations.saturating_mul(rounds);
    arguments.checkpoints.fit(
        estimator,
        (&x.into(), data),
        &mut Bar::new(options.starts, max_iterations),
    )
}

/// Writes all but the signals of a fit in the precision `T`. Returns the warnings, in words.
fn write<T: Real>(
    results: &mut Results,
    options: &Options,
    fit: &Fit,
    data: &DatasetMetadata,
) -> Result<Vec<String>> {
    let report = &fit.report;
    let described = report.warnings.iter().map(|warning| {
        warning.describe(&|channel| data.columns.describe(channel), &|source| {
            format!("source {}", source + 1)
        })
    });
    let warnings: Vec<String> = unconverged(report.stop, ", or carry on with --warm-start")
        .into_iter()
        .chain(described)
        .collect();
    let summary = Summary {
        components: fit.model.sources(),
        rank: fit.rank,
        objective: report.objective,
        float: T::NAME,
        options,
        run_summary: RunSummary::new(report, &warnings),
    };
    results.summary(data, &summary)?;
    let about = [("options", json!(options)), ("converged", json!(report.converged()))];
    results.model(&fit.model, data, &about)?;
    tables::write(results, fit, data)?;
    Ok(warnings)
}
