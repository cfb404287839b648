//! Why data cannot be made ready for a fit or a model.

use linalg_core::{DataError, MatrixError};

use crate::{ImageShape, ReadProblem};

/// The data do not suit a step. Rows and columns count from 0, and in the messages from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum PrepareError {
    #[error("there is no {noun} {item:?}; give {known}, or a range FIRST..LAST of those")]
    NotFound { noun: &'static str, item: String, known: String },
    #[error("no {noun} is left")]
    NothingLeft { noun: &'static str },
    #[error(
        "{count} of the model's {total} columns cannot be found, such as {first:?}; rename them, or \
         give `unmix apply` --absent-as-zero if they are counts or --by-position if only the names differ"
    )]
    Absent { count: usize, total: usize, first: String },
    #[error("several columns are named {0:?}; rename them, or give `unmix apply` --by-position")]
    Repeated(String),
    #[error("it has {actual} columns, and the model needs {needed}")]
    Width { actual: usize, needed: String },
    #[error("its images are {actual}, and the model's are {needed}")]
    ImageShape { actual: ImageShape, needed: ImageShape },
    #[error("rows of {actual} columns cannot follow rows of {first}")]
    Unstackable { actual: usize, first: usize },
    #[error("{scaling} needs counts of zero or more, but {} holds {value}", format_location(*.row, *.column, .names))]
    NotACount {
        scaling: &'static str,
        row: usize,
        column: usize,
        names: [Option<String>; 2],
        value: f64,
    },
    #[error("values of about {largest:e} are outside the range of {float}; leave out --float")]
    Range { largest: f64, float: &'static str },
    #[error(transparent)]
    Matrix(#[from] MatrixError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Size(#[from] ReadProblem),
}

/// By name where there is one, since numbers shift when rows or columns are left out.
fn format_location(row: usize, column: usize, names: &[Option<String>; 2]) -> String {
    let [row, column] = [(row, &names[0]), (column, &names[1])].map(|(index, name)| {
        name.as_ref().map_or((index + 1).to_string(), |name| format!("{name:?}"))
    });
    format!("row {row}, column {column}")
}
