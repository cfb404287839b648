//! Why data or factors are rejected.

use std::fmt;

use linalg_core::EntryLocation;

use crate::{MAX_COMPONENTS, Start};

/// Which matrix an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixRole {
    /// `X`.
    Data,
    /// The caller's `W`.
    Weights,
    /// The caller's `H`.
    Components,
}

impl fmt::Display for MatrixRole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Data => "the data",
            Self::Weights => "the given weights",
            Self::Components => "the given components",
        })
    }
}

/// Input that NMF cannot use. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum InputError {
    #[error("the data have {rows} rows and {cols} columns; at least one of each is needed")]
    Empty { rows: usize, cols: usize },
    #[error("{role} hold {}; remove or replace them", entries.describe("NaN or infinite"))]
    NotFinite { role: MatrixRole, entries: EntryLocation },
    #[error(
        "the data hold {}; NMF needs values of zero or more: use the `clip_negative` option to \
         treat them as zero",
        entries.describe("negative")
    )]
    NegativeData { entries: EntryLocation },
    #[error("{role} hold {}; factors must be zero or more", entries.describe("negative"))]
    NegativeFactor { role: MatrixRole, entries: EntryLocation },
    #[error("the largest entry of {role} is {largest:e}, outside {:e} to {limit:e}; rescale them", 1.0 / limit)]
    Magnitude { role: MatrixRole, largest: f64, limit: f64 },
    #[error(
        "negative values make up {:.0}% of the data's sum of squares, which is more than noise; \
         use the data before they were centred or their baseline was removed",
        100.0 * fraction
    )]
    MostlyNegative { fraction: f64 },
    #[error(
        "row {row}, counting from 0, holds one negative value throughout (rows like it: {count}); if \
         that marks missing data, use zeros for it"
    )]
    NegativeRows { row: usize, count: usize },
    #[error("k must be between 1 and {MAX_COMPONENTS}, not {component_count}")]
    ComponentCount { component_count: usize },
    #[error(
        "the {start} start allows k up to {max_count} on these data, not {component_count}; lower k or use the \
         random start"
    )]
    TooManyComponents { start: Start, component_count: usize, max_count: usize },
    #[error(
        "k = {component_count} on {rows} × {cols} data needs about {:.1} GB of memory, which is not \
         available; lower k or use less data",
        bytes / 1e9
    )]
    Memory { component_count: usize, rows: usize, cols: usize, bytes: f64 },
    #[error("{role} must be {} × {}, not {} × {}", expected.0, expected.1, actual.0, actual.1)]
    Shape { role: MatrixRole, expected: (usize, usize), actual: (usize, usize) },
}
