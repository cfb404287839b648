//! Why data cannot be used, whatever the model.

use crate::{EntryLocation, Matrix, Real};

/// Data that no method here can use. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum DataError {
    #[error(
        "the data have {rows} rows and {cols} columns; at least 2 rows and 1 column are needed"
    )]
    TooSmall { rows: usize, cols: usize },
    #[error("the data hold {}; remove or replace them", entries.describe("NaN or infinite"))]
    NotFinite { entries: EntryLocation },
    #[error(
        "the values of column {column}, counting from 0, are of a size outside {:e} to {limit:e}; \
         rescale them",
        1.0 / limit
    )]
    Magnitude { column: usize, limit: f64 },
    #[error("the model takes {expected} columns, not {actual}")]
    Width { expected: usize, actual: usize },
    #[error("the result is too large for {float}; rescale the data")]
    Overflow { float: &'static str },
    #[error("the job needs about {:.1} GB of memory, which is not available; use less data", bytes / 1e9)]
    Memory { bytes: f64 },
}

impl DataError {
    /// Rejects a job whose `bytes` the system could not supply.
    pub fn check_available_memory(bytes: f64) -> Result<(), Self> {
        if is_memory_available(bytes) { Ok(()) } else { Err(Self::Memory { bytes }) }
    }

    /// Rejects rows that are not of a model's width.
    pub fn require_width(actual: usize, expected: usize) -> Result<(), Self> {
        if actual == expected { Ok(()) } else { Err(Self::Width { expected, actual }) }
    }
}

/// Whether this many bytes could be allocated now.
pub fn is_memory_available(bytes: f64) -> bool {
    // Reserving touches no page, and the system rejects at once what it could never supply.
    let mut probe = Vec::<u8>::new();
    std::hint::black_box(&mut probe).try_reserve_exact(bytes as usize).is_ok()
}

/// Beyond this, or below its inverse, sums of entries or of their squares could leave the range.
pub fn magnitude_limit<T: Real>() -> f64 {
    if size_of::<T>() == size_of::<f32>() { 1e30 } else { 1e100 }
}

impl<T: Real> Matrix<'_, T> {
    /// Rejects NaN and infinity. It is slow, so call it once a result shows that they may be there.
    pub fn require_finite(&self) -> Result<(), DataError> {
        self.find(|value| !value.is_finite())
            .map_or(Ok(()), |entries| Err(DataError::NotFinite { entries }))
    }
}
