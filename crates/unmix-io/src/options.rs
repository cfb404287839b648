//! What a user can say about a file that the file does not say itself.

use std::path::Path;

use crate::{ReadError, ReadProblem, TABLE_FORMATS, get_format};

/// Settles what a file leaves open. `None` decides from the file; a format ignores what is not its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Whether the first row holds column names (`--header yes|no`).
    pub header: Option<bool>,
    /// Whether the first column holds row names (`--row-names yes|no`).
    pub row_names: Option<bool>,
    /// The decimal mark (`--decimal point|comma`).
    pub decimal: Option<DecimalMark>,
    /// Whether a `.npy` array stays in its file (`--mmap yes|no`). By default one of 2 GiB or more does.
    pub mapped: Option<bool>,
}

impl ReadOptions {
    /// Rejects an option that is set, and that the formats of all these `paths` would ignore.
    pub fn validate_for(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<(), ReadError> {
        let paths = Vec::from_iter(paths);
        let Some(first_path) = paths.first() else { return Ok(()) };
        for (option, is_set, formats) in [
            ("--header", self.header.is_some(), &TABLE_FORMATS[..]),
            ("--row-names", self.row_names.is_some(), &TABLE_FORMATS),
            ("--decimal", self.decimal.is_some(), &TABLE_FORMATS),
            ("--mmap yes", self.mapped == Some(true), &["npy"]),
        ] {
            if is_set && !paths.iter().any(|path| formats.contains(&&*get_format(path.as_ref()))) {
                let problem = ReadProblem::UnusedOption { option, formats };
                return Err(ReadError { path: first_path.as_ref().to_owned(), problem });
            }
        }
        Ok(())
    }
}

/// The character between the whole and the fractional part of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1.5`
    Point,
    /// `1,5`
    Comma,
}
