//! Small matrices that go with the data, such as the factors that an earlier run wrote.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use linalg_core::Matrix;
use linalg_core::faer::Mat;
use unmix_io::{Dataset, Matching, ReadOptions};

use crate::dataset::DatasetMetadata;

/// The table that an earlier run wrote to `directory`, in either format.
pub fn find_table(directory: &Path, stem: &str) -> Result<PathBuf> {
    let [text, array] =
        ["csv", "npy"].map(|extension| directory.join(stem).with_extension(extension));
    match (text.exists(), array.exists()) {
        (true, true) => {
            bail!("{} has both {stem}.csv and {stem}.npy; remove the older", directory.display())
        }
        (false, true) => Ok(array),
        _ => Ok(text),
    }
}

/// Reads a factor, and checks that it `matches` the data.
pub fn read_factor(
    path: &Path,
    matches: impl Fn(&DatasetMetadata) -> Result<()>,
) -> Result<(DatasetMetadata, Mat<f64>)> {
    checked(path, unmix_io::read(path, &ReadOptions::default())?, matches)
}

/// Reads a factor with the columns of the `data`. It may also have those that were left out.
pub fn read_across(path: &Path, data: &DatasetMetadata) -> Result<(DatasetMetadata, Mat<f64>)> {
    let mut file = unmix_io::read(path, &ReadOptions::default())?;
    if file.columns > data.columns.count
        && let Ok(indices) = data.preprocessing.locate(
            file.columns,
            file.column_names.as_deref(),
            Matching::default(),
        )
    {
        file.notes.push("without the columns that the data lack".into());
        file.select_columns(&Vec::from_iter(indices.into_iter().flatten()))?;
    }
    checked(path, file, |file| file.columns.require_same_as(&data.columns))
}

fn checked(
    path: &Path,
    file: Dataset,
    matches: impl Fn(&DatasetMetadata) -> Result<()>,
) -> Result<(DatasetMetadata, Mat<f64>)> {
    let (labels, values) = DatasetMetadata::announce(path, file, Default::default());
    matches(&labels).with_context(|| format!("{} does not match the data", path.display()))?;
    let storage = values.into_storage::<f64>(labels.shape())?;
    let (matrix, mut factor) = (labels.matrix(&storage)?, Mat::new());
    if factor.try_reserve(matrix.nrows(), matrix.ncols()).is_err() {
        bail!("{} is too large to be a factor", path.display());
    }
    factor.resize_with(matrix.nrows(), matrix.ncols(), |_, _| 0.0);
    (0..matrix.nrows()).for_each(|i| matrix.visit_row(i, |j, value| factor[(i, j)] = value));
    Ok((labels, factor))
}

/// The same, for a factor whose entries may be any finite numbers.
pub fn read_finite(
    path: &Path,
    matches: impl Fn(&DatasetMetadata) -> Result<()>,
) -> Result<Mat<f64>> {
    let (labels, factor) = read_factor(path, matches)?;
    Matrix::from(&factor).require_finite().map_err(|error| labels.explain(&error))?;
    Ok(factor)
}
