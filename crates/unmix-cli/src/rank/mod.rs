//! `unmix rank`: compare values of k, or of a penalty, and recommend one.

mod arguments;
mod page;
mod table;

use std::io::{self, Write};

use anyhow::Result;
use linalg_core::Real;
use nmf_select::{Comparison, Refit, Selection};
use serde::Serialize;
use unmix_io::{Storage, Values};

pub use arguments::Arguments;

use self::arguments::Candidates;
use self::table::{Column, create_columns};
use crate::dataset::DatasetMetadata;
use crate::device::OpenDevice;
use crate::grid::Grid;
use crate::missing_values;
use crate::nmf::messages::{describe_study_warning, explain, unwrap_fit_error};
use crate::progress::counting_fits;
use crate::results::{REPORT, Results, SUMMARY};

const COMPARISON: &str = "comparison";

/// The contents of `summary.json`.
#[derive(Serialize)]
struct Summary<'a> {
    recommended_k: usize,
    recommended_strength: Option<f64>,
    penalty: Option<String>,
    warnings: &'a [String],
    #[serde(flatten)]
    comparison: &'a Comparison,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    match arguments.candidates()? {
        Candidates::Plain(estimators) => select(arguments, estimators),
        Candidates::Orthogonal(estimators) => select(arguments, estimators),
        Candidates::Volume(estimators) => select(arguments, estimators),
    }
}

fn select<P: Refit>(arguments: &Arguments, estimators: Vec<P>) -> Result<()> {
    estimators[0].capabilities().require(arguments.device.feature())?;
    let device = arguments.device.open()?;
    let inputs = [arguments.input.clone()];
    let results = arguments.output.open(&inputs, &[COMPARISON, SUMMARY, REPORT])?;
    let (mut data, values) = arguments.reading.read(&inputs)?;
    arguments.missing_values.declare(&mut data)?;
    let mut comparison = match &values {
        Values::F32(storage) => compare(arguments, estimators, &data, storage, &device),
        Values::F64(storage) => compare(arguments, estimators, &data, storage, &device),
    }
    .map_err(|error| explain(error, &data))?;
    // A cluster for every sample at every k would swamp the summary.
    comparison
        .candidates
        .iter_mut()
        .flat_map(|candidate| &mut candidate.stability)
        .for_each(|stability| stability.clusters.clear());

    let columns = create_columns(arguments, &comparison);
    let describe = |warning| {
        describe_study_warning(&warning, &|component| format!("component {}", component + 1))
    };
    let warnings = Vec::from_iter(comparison.warnings().into_iter().map(describe));
    let (component_count, strength) = arguments.get_settings(&comparison)[comparison.choice];
    if let Some(mut results) = results {
        let summary = Summary {
            recommended_k: component_count,
            recommended_strength: strength,
            penalty: arguments.penalty_name(),
            warnings: &warnings,
            comparison: &comparison,
        };
        results.report(&page::page(&data, arguments, &comparison, &columns, &warnings))?;
        write(results, &data, &columns, &summary)?;
    }
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    print(&comparison, &columns)?;
    if let Some(dispersion) = comparison.dispersion {
        writeln!(io::stdout(), "Dispersion of the counts: {dispersion:.2} (1 for Poisson)")?;
    }
    let penalty = arguments
        .penalty_name()
        .zip(strength)
        .map(|(name, strength)| format!(" with --{name} {strength}"));
    Ok(writeln!(io::stdout(), "Recommended: k = {component_count}{}", penalty.unwrap_or_default())?)
}

fn compare<T: Real, P: Refit>(
    arguments: &Arguments,
    estimators: Vec<P>,
    data: &DatasetMetadata,
    storage: &Storage<T>,
    device: &OpenDevice,
) -> Result<Comparison> {
    let features = Vec::from_iter(arguments.device.feature());
    let requirements = (&estimators[0].capabilities(), &features[..]);
    let x = device.upload(missing_values::observe(data, data.matrix(storage)?, requirements)?)?;
    let selection = match arguments.is_open_ended() {
        true => Selection::open_ended(&estimators[0]),
        false => Selection::new(estimators),
    };
    let selection = selection
        .folds(arguments.folds)
        .stability(arguments.stability.unwrap_or(0))
        .seed(arguments.search.seed);
    selection.run_observed(x, &counting_fits()).map_err(unwrap_fit_error)
}

fn write(
    mut results: Results,
    data: &DatasetMetadata,
    columns: &[Column],
    summary: &Summary<'_>,
) -> Result<()> {
    let ranks: Vec<String> =
        summary.comparison.candidates.iter().map(|candidate| candidate.rank.to_string()).collect();
    let names: Vec<&str> = columns.iter().map(|column| &*column.name).collect();
    let value = |i: usize, j: usize| columns[j].values[i].unwrap_or(f64::NAN);
    results.table((COMPARISON, "k"), &ranks, &names, value)?;
    results.summary(data, summary)?;
    results.commit()
}

fn print(comparison: &Comparison, columns: &[Column]) -> io::Result<()> {
    let mut grid = Grid::new("k", &columns.iter().map(Column::heading).collect::<Vec<_>>());
    for (row, candidate) in comparison.candidates.iter().enumerate() {
        let cell = |column: &Column| column.cell(row);
        let mark = (row == comparison.choice).then(|| "←".into());
        grid.add(&candidate.rank.to_string(), columns.iter().map(cell).chain(mark));
    }
    write!(io::stdout(), "{grid}")
}
