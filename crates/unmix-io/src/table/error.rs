//! What can be wrong with a table. Lines and columns count from 1, as in an editor.

/// A table is malformed, or can be read in more than one way.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The bytes are not text in an encoding that is read.
    #[error("line {line} is not UTF-8 text; save the table as \"CSV UTF-8\"")]
    Encoding {
        /// Where the first such bytes are.
        line: u64,
    },
    /// The table opens with text and nothing else.
    #[error(
        "no numbers up to line {line} ({text:?}); cells must be plain numbers, \
         separated by commas, semicolons, tabs or spaces"
    )]
    NoNumbers {
        /// The last line that was looked at.
        line: u64,
        /// How it begins.
        text: String,
    },
    /// A quoted cell never ends.
    #[error("line {line} opens a quote that is never closed")]
    UnclosedQuote {
        /// Where its row starts.
        line: u64,
    },
    /// A row is longer or shorter than the others.
    #[error(
        "line {line} ({text:?}) should have {expected} cells like the other rows, but has {actual}"
    )]
    RowLength {
        /// The row's line.
        line: u64,
        /// How it begins.
        text: String,
        /// Its cells.
        actual: usize,
        /// The cells of the other rows.
        expected: usize,
    },
    /// The names do not match the columns below them.
    #[error(
        "line {line} ({text:?}) has {actual} names, but the rows below have {expected} cells; \
         correct it, or pass --header no if it is a title"
    )]
    HeaderLength {
        /// The header's line.
        line: u64,
        /// How it begins.
        text: String,
        /// Its names.
        actual: usize,
        /// The cells of the rows below.
        expected: usize,
    },
    /// A cell among the numbers holds something else.
    #[error("line {line}, column {column}: {text:?} is not a number; {advice}")]
    NotANumber {
        /// The cell's line.
        line: u64,
        /// Its column's number, and its name if it has one.
        column: String,
        /// What it holds.
        text: String,
        /// What to do about it.
        advice: String,
    },
    /// A number such as `1,234`, in a table where nothing else shows the decimal mark.
    #[error(
        "line {line}, column {column}: the mark in {text:?} may set off decimals or thousands; \
         pass --decimal point or --decimal comma"
    )]
    AmbiguousDecimal {
        /// The cell's line.
        line: u64,
        /// Its column's number, and its name if it has one.
        column: String,
        /// What it holds.
        text: String,
    },
    /// The first row may be names or data.
    #[error(
        "line {line} ({text:?}) may be column names or data; \
         pass --header yes for names, or --header no for data"
    )]
    AmbiguousHeader {
        /// The row's line.
        line: u64,
        /// How it begins.
        text: String,
    },
    /// A later column seems to label the rows, and would become a variable.
    #[error(
        "column {column} seems to number the rows or the subjects; pass --id-column {column} to name \
         the rows by it or --drop {column} to leave it out, or list it in --columns if it is data"
    )]
    LabelColumn {
        /// Its name, or else its number among the columns of data.
        column: String,
    },
    /// The first column may be names or data.
    #[error(
        "the first column ({text:?}, from line {line}) may label the rows or be data; \
         pass --row-names yes for labels, or --row-names no for data"
    )]
    AmbiguousRowNames {
        /// The line on which the column starts.
        line: u64,
        /// How it begins.
        text: String,
    },
}

/// The start of a cell, row or column, short enough for a message.
pub(super) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    match text.char_indices().nth(MAX_CHARS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}
