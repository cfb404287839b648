//! Tables of text, as programs write them and as people save or type them.
//!
//! Reading takes two passes. The first looks at the opening lines (`sample`) and decides where
//! the numbers and the names are (`layout`). The second streams the whole file (`body`) and holds
//! every line to that decision, so a wrong one shows as an error.

mod body;
mod cell;
mod decimal;
mod error;
mod first_column;
mod first_row;
mod formula;
mod layout;
mod other_columns;
mod records;
mod rows;
mod sample;
mod totals;
mod write;

use std::io::{BufReader, Read};

pub use error::TableError;
pub use write::{write_header, write_rows, write_table};

use crate::{Dataset, ReadOptions, ReadProblem, RequestedColumns, text};
use {decimal::NumberReader, layout::Layout, records::Records, sample::Sample};

/// Reads a table as a dense, row-major, double-precision matrix.
pub(crate) fn read(
    bytes: impl Read + Send,
    options: &ReadOptions,
    requested: RequestedColumns<'_>,
) -> Result<Dataset, ReadProblem> {
    let mut text = BufReader::with_capacity(1 << 16, text::decode(bytes));
    let opening = sample::read_opening(&mut text)?;
    let sample = Sample::split(&opening)?;
    let separator = sample.separator;
    let (layout, data) = Layout::find(sample, options, requested)?;

    let cells = (data.iter())
        .flat_map(|line| line.cells.iter().skip(layout.named_rows.into()).zip(&layout.uses));
    let cells = cells.filter(|(_, usage)| usage.is_data()).map(|(cell, _)| cell.as_str());
    let numbers = NumberReader::new(options.decimal, separator, cells);
    let records = Records::new(opening.as_slice().chain(text), separator);
    body::read(records, layout, numbers)
}
