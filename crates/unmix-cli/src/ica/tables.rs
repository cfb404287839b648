//! The tables that describe a separation: writing them, and reading them back.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use ica::faer::Mat;
use ica::{Fit, Model};

use crate::dataset::DatasetMetadata;
use crate::grid::Grid;
use crate::input::{find_table, read_finite};
use crate::output::numbered;
use crate::results::Results;

const MIXING: &str = "mixing";
const UNMIXING: &str = "unmixing";
const MEAN: &str = "mean";
const COMPONENTS: &str = "components";
pub const NAMES: [&str; 4] = [MIXING, UNMIXING, MEAN, COMPONENTS];

pub fn source_names(model: &Model) -> Vec<String> {
    numbered("source", model.sources())
}

pub fn write(results: &mut Results, fit: &Fit, data: &DatasetMetadata) -> Result<()> {
    let (model, sources, channels) = (&fit.model, source_names(&fit.model), data.columns.names());
    results.matrix((MIXING, "channel"), &channels, &sources, model.mixing())?;
    results.matrix((UNMIXING, "source"), &sources, &channels, model.unmixing())?;
    results.table((MEAN, "channel"), &channels, &["mean"], |i, _| model.mean()[i])?;
    let mut columns =
        vec![("variance_explained", model.variance_explained()), ("kurtosis", model.kurtosis())];
    columns.extend(fit.stability.as_deref().map(|stability| ("stability", stability)));
    let (headings, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    results.table((COMPONENTS, "source"), &sources, &headings, |i, j| columns[j][i])
}

/// Prints a line for each source.
pub fn print(fit: &Fit, data: &DatasetMetadata) -> io::Result<()> {
    let (model, channels) = (&fit.model, data.columns.names());
    let stability = fit.stability.as_ref();
    let headings =
        [Some("variance"), Some("kurtosis"), stability.map(|_| "stability"), Some("strongest in")];
    let mut grid = Grid::new("source", &headings.into_iter().flatten().collect::<Vec<_>>());
    for (source, pattern) in model.mixing().col_iter().enumerate() {
        let largest = pattern.norm_max();
        let cells = [
            Some(format!("{:.1}%", 100.0 * model.variance_explained()[source])),
            Some(format!("{:.2}", model.kurtosis()[source])),
            stability.map(|all| format!("{:.3}", all[source])),
            pattern
                .iter()
                .position(|entry| entry.abs() == largest)
                .map(|index| channels[index].clone()),
        ];
        grid.add(&(source + 1).to_string(), cells.into_iter().flatten());
    }
    write!(io::stdout(), "{grid}")
}

pub fn read_unmixing(directory: &Path, data: &DatasetMetadata) -> Result<Mat<f64>> {
    read_finite(&find_table(directory, UNMIXING)?, |file| {
        file.columns.require_same_as(&data.columns)
    })
}

/// Reads a table that has a row for each channel of the `data`.
pub fn read_by_channel(path: &Path, data: &DatasetMetadata) -> Result<Mat<f64>> {
    read_finite(path, |file| file.rows.require_same_as(&data.columns))
}
