//! The files that the NMF commands read and write.

use std::path::Path;

use anyhow::{Result, bail};
use linalg_core::Matrix;
use linalg_core::faer::Mat;
use nmf_mu::MAX_COMPONENTS;
use unmix_io::Float;

use crate::dataset::{Axis, DatasetMetadata};
use crate::input::{find_table, read_across, read_factor};
use crate::results::Results;

pub const WEIGHTS: &str = "weights";
pub const COMPONENTS: &str = "components";
pub const LABELS: &str = "labels";
pub const IMPUTED: &str = "imputed";
/// The entry of a model file that names its components.
pub const NAMES_ENTRY: &str = "component_names";

pub fn write_imputed<T: Float>(
    results: &mut Results,
    data: &DatasetMetadata,
    imputed: &Mat<T>,
) -> Result<()> {
    results.per_sample((IMPUTED, &data.columns.names()), data, imputed.as_ref())
}

/// The weights of this process's rows and the components that an earlier run wrote to `directory`.
pub fn read_pair(directory: &Path, data: &DatasetMetadata) -> Result<(Mat<f64>, Mat<f64>)> {
    let weights =
        read_factor(&find_table(directory, WEIGHTS)?, |file| file.rows.require_same_as(&data.rows));
    let (_, weights) = non_negative(weights?)?;
    Ok((
        weights.get(data.local_rows(), ..).to_owned(),
        read_components(&find_table(directory, COMPONENTS)?, data)?.1,
    ))
}

pub fn read_components(path: &Path, data: &DatasetMetadata) -> Result<(DatasetMetadata, Mat<f64>)> {
    non_negative(read_across(path, data)?)
}

fn non_negative(
    (labels, factor): (DatasetMetadata, Mat<f64>),
) -> Result<(DatasetMetadata, Mat<f64>)> {
    if let Some(entries) = Matrix::from(&factor).find(|value| !(value >= 0.0 && value.is_finite()))
    {
        bail!(labels.locate(&entries, "negative, missing or infinite"));
    }
    Ok((labels, factor))
}

/// The names of the fixed components, then numbered ones that differ from those.
pub fn name_components(mut names: Vec<String>, component_count: usize) -> Vec<String> {
    let numbered = (names.len() + 1..).map(|number| format!("component_{number}"));
    let free: Vec<_> = numbered
        .filter(|name| !names.contains(name))
        .take(component_count.min(MAX_COMPONENTS).saturating_sub(names.len()))
        .collect();
    names.extend(free);
    names
}

/// Clusters count from 1, as the components' names do, and 0 is none.
pub fn write_labels(results: &mut Results, axis: &Axis, labels: &[Option<usize>]) -> Result<()> {
    let corner = if axis.noun == "row" { "sample" } else { axis.noun };
    let number = |index: usize, _| labels[index].map_or(0, |cluster| cluster as i64 + 1);
    results.table((LABELS, corner), &axis.names(), &["cluster"], number)
}
