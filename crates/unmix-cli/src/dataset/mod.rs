//! Naming a file's rows and columns in messages and results.

mod partition;

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use linalg_core::{DataError, EntryLocation, Matrix, Real};
use unmix_io::{Dataset, Description, Preprocessing, Storage, Values, is_same_name};

pub use partition::{Fetch, RowPartition, rows_of};

use crate::cluster;

/// All that is known of a file but its values.
pub struct DatasetMetadata {
    pub path: PathBuf,
    pub rows: Axis,
    pub columns: Axis,
    /// Rows a second, if it is sound.
    pub sample_rate: Option<u32>,
    pub description: Description,
    pub is_sparse: bool,
    /// What was done to the file's matrix, and what a model of it must do to other data.
    pub preprocessing: Preprocessing,
    /// What was read, in one line.
    pub input_summary: String,
    /// With `--mpi`, which of the rows this rank has the values of.
    pub partition: Option<RowPartition>,
}

impl DatasetMetadata {
    /// Says what a file held, and parts its values from the rest.
    pub fn announce(path: &Path, data: Dataset, preprocessing: Preprocessing) -> (Self, Values) {
        let Dataset {
            rows,
            columns,
            values,
            row_names,
            column_names,
            sample_rate,
            description,
            notes,
        } = data;
        let notes: String = notes.iter().map(|note| format!("; {note}")).collect();
        // Notes quote the file, and a control character would be a command to the terminal.
        let input_summary = format!("{}: {rows} rows × {columns} columns{notes}", path.display())
            .replace(char::is_control, " ");
        if cluster::is_first() {
            eprintln!("Read {input_summary}");
        }
        let is_sparse = matches!(
            values,
            Values::F32(Storage::Sparse { .. }) | Values::F64(Storage::Sparse { .. })
        );
        let mut columns =
            Axis { noun: "column", count: columns, names: column_names, indices: None };
        columns.indices = preprocessing.picked.as_ref().map(|picked| picked.places.clone());
        let labels = Self {
            path: path.to_owned(),
            rows: Axis { noun: "row", count: rows, names: row_names, indices: None },
            columns,
            sample_rate,
            description,
            is_sparse,
            preprocessing,
            input_summary,
            partition: None,
        };
        (labels, values)
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.count, self.columns.count)
    }

    /// The values of this process's rows as a matrix, without a copy.
    pub fn matrix<'a, T: Real>(&self, storage: &'a Storage<T>) -> Result<Matrix<'a, T>> {
        storage
            .matrix((self.local_rows().len(), self.columns.count))
            .with_context(|| self.path.display().to_string())
    }

    /// A library's complaint about these data, in terms of the file.
    pub fn explain(&self, error: &DataError) -> anyhow::Error {
        match *error {
            DataError::NotFinite { entries } => anyhow!(
                "{}; fill them in or remove their rows",
                self.locate(&entries, "missing or infinite")
            ),
            DataError::Magnitude { column, limit } => anyhow!(
                "the values of {} are of a size outside {:e} to {limit:e}; rescale them",
                self.columns.describe(column),
                1.0 / limit
            ),
            _ => error.clone().into(),
        }
    }

    /// Where some bad entries are, as a person with the file open would look for them.
    pub fn locate(&self, entries: &EntryLocation, kind: &str) -> String {
        let values = if entries.count == 1 { "value" } else { "values" };
        format!(
            "{} has {} {kind} {values}, the first ({}) in {}{}, {}",
            self.path.display(),
            entries.count,
            entries.value,
            self.rows.describe(entries.row),
            self.source_of(entries.row),
            self.columns.describe(entries.column),
        )
    }
}

/// The rows or the columns of a file.
pub struct Axis {
    pub noun: &'static str,
    pub count: usize,
    pub names: Option<Vec<String>>,
    /// Where each was in the file, if some were left out.
    indices: Option<Vec<usize>>,
}

impl Axis {
    /// The names, or numbered ones if the file had none.
    pub fn names(&self) -> Cow<'_, [String]> {
        self.names_in(0..self.count)
    }

    /// Some of those.
    pub fn names_in(&self, range: Range<usize>) -> Cow<'_, [String]> {
        match &self.names {
            Some(names) => names[range].into(),
            None => range.map(|index| format!("{}_{}", self.noun, self.number(index))).collect(),
        }
    }

    /// Such as `column 3 ("height")`, counting from 1.
    pub fn describe(&self, index: usize) -> String {
        let name =
            self.names.as_ref().map_or(String::new(), |names| format!(" ({:?})", names[index]));
        format!("{} {}{name}", self.noun, self.number(index))
    }

    fn number(&self, index: usize) -> usize {
        self.indices.as_ref().map_or(index, |indices| indices[index]) + 1
    }

    /// Rejects a factor's axis that is not the same as the `data`'s, in length or in names.
    pub fn require_same_as(&self, data: &Self) -> Result<()> {
        if self.count != data.count {
            bail!(
                "it has {} {}s and the data have {} {}s",
                self.count,
                self.noun,
                data.count,
                data.noun
            );
        }
        if let (Some(ours), Some(theirs)) = (&self.names, &data.names)
            && let Some(index) = ours.iter().zip(theirs).position(|(a, b)| !is_same_name(a, b))
        {
            bail!(
                "its {} is {:?} in the data; give both the same {}s in the same order",
                self.describe(index),
                theirs[index],
                data.noun
            );
        }
        Ok(())
    }
}
