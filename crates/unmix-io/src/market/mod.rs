//! Matrix Market files (Boisvert, Pozo and Remington, 1996).

mod body;
mod header;

use std::io::BufReader;
use std::path::Path;

use crate::gzip::{self, Contents};
use crate::{Dataset, Order, ReadProblem, Storage, Values, coordinates, limits, text};
use body::Entries;
use header::{Header, MarketFormat, Symmetry};

/// Reads a `coordinate` file as a sparse matrix, and an `array` file as a dense one.
pub(crate) fn read(path: &Path) -> Result<Dataset, ReadProblem> {
    let contents = Contents::open(path)?;
    let mut text = BufReader::new(text::decode(contents.bytes));
    let header = Header::read(&mut text, contents.max_bytes)?;
    // The size of what a compressed file holds is only bounded.
    let entries = body::read(text, &header, !gzip::is_gzipped(path))?;
    let storage = match header.form {
        MarketFormat::Array => dense(&header, entries.values)?,
        MarketFormat::Coordinate | MarketFormat::Pattern => sparse(&header, entries)?,
    };
    Ok(Dataset::unnamed(header.rows, header.columns, Values::F64(storage)))
}

fn dense(header: &Header, listed: Vec<f64>) -> Result<Storage<f64>, ReadProblem> {
    let (order, side) = (Order::ColumnMajor, header.rows);
    let Some(sign) = header.symmetry.mirror_sign() else {
        return Ok(Storage::Dense { order, values: listed });
    };
    let mut values = limits::zeros(side * side)?;
    let below = usize::from(header.symmetry == Symmetry::Skew);
    let triangle = (0..side).flat_map(|j| (j + below..side).map(move |i| (i, j)));
    for ((i, j), value) in triangle.zip(listed) {
        values[j * side + i] = value;
        values[i * side + j] = sign * value;
    }
    Ok(Storage::Dense { order, values })
}

fn sparse(header: &Header, mut entries: Entries) -> Result<Storage<f64>, ReadProblem> {
    if let Some(sign) = header.symmetry.mirror_sign() {
        let listed = entries.values.len();
        entries.reserve(listed, listed)?;
        for entry in 0..listed {
            let (row, column) = (entries.rows[entry], entries.columns[entry]);
            if row != column {
                entries.rows.push(column);
                entries.columns.push(row);
                entries.values.push(sign * entries.values[entry]);
            }
        }
    }
    let Entries { rows, columns, values } = entries;
    // Most files list whole rows or whole columns in turn, and then nothing has to move.
    Ok(if columns.is_sorted() && !rows.is_sorted() {
        coordinates::compress(Order::ColumnMajor, header.columns, &columns, rows, values)
    } else {
        coordinates::compress(Order::RowMajor, header.rows, &rows, columns, values)
    })
}

fn malformed(line: u64, reason: impl Into<String>) -> ReadProblem {
    ReadProblem::Line { line, reason: reason.into() }
}
