//! The banner, the comments and the line of sizes.

use std::io::BufRead;

use super::malformed;
use crate::{ReadProblem, limits, names::excerpt};

/// What a line of the body holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MarketFormat {
    /// A value, going down each column in turn.
    Array,
    /// A row, a column and a value.
    Coordinate,
    /// A row and a column, where the value is 1.
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    /// Only entries on or below the diagonal are listed.
    Symmetric,
    /// Only entries below the diagonal are listed.
    Skew,
}

impl Symmetry {
    /// What an entry is multiplied by to give its image across the diagonal, if it has one.
    pub fn mirror_sign(self) -> Option<f64> {
        match self {
            Self::General => None,
            Self::Symmetric => Some(1.0),
            Self::Skew => Some(-1.0),
        }
    }
}

pub(super) struct Header {
    pub form: MarketFormat,
    pub symmetry: Symmetry,
    pub rows: usize,
    pub columns: usize,
    /// How many entries the body lists.
    pub entries: usize,
    /// How many lines come before the body.
    pub lines: u64,
}

impl Header {
    /// Reads up to the body of a file that has at most `max_bytes`.
    pub fn read(text: &mut impl BufRead, max_bytes: u64) -> Result<Self, ReadProblem> {
        let (mut line, mut lines) = (Vec::new(), 1);
        text.read_until(b'\n', &mut line)?;
        let (form, symmetry) = parse_banner(&line)?;
        while matches!(line.trim_ascii_start(), [] | [b'%', ..]) {
            line.clear();
            if text.read_until(b'\n', &mut line)? == 0 {
                return Err(malformed(lines, "the file ends before its line of sizes"));
            }
            lines += 1;
        }

        let sizes = String::from_utf8_lossy(&line);
        let sizes: Result<Vec<u64>, _> = sizes.split_whitespace().take(4).map(str::parse).collect();
        let (rows, columns, entries) = match (form, sizes.as_deref()) {
            (_, Ok([0, _, ..] | [_, 0, ..])) => return Err(ReadProblem::Empty),
            (MarketFormat::Array, Ok(&[rows, columns])) => {
                let all = rows.saturating_mul(columns);
                limits::check(all, limits::MAX_VALUES, "values")?;
                let entries = match symmetry {
                    Symmetry::General => all,
                    Symmetry::Symmetric => (all + rows) / 2,
                    Symmetry::Skew => (all - rows) / 2,
                };
                (rows as usize, columns as usize, entries)
            }
            (MarketFormat::Coordinate | MarketFormat::Pattern, Ok(&[rows, columns, entries])) => (
                limits::check(rows, limits::MAX_SPARSE_SIDE, "rows")?,
                limits::check(columns, limits::MAX_SPARSE_SIDE, "columns")?,
                entries,
            ),
            _ => {
                let sizes = match form {
                    MarketFormat::Array => "rows and columns",
                    _ => "rows, columns and entries",
                };
                let reason = format!("expected the numbers of {sizes}, found {}", excerpt(&line));
                return Err(malformed(lines, reason));
            }
        };
        if symmetry != Symmetry::General && rows != columns {
            return Err(malformed(lines, "a matrix with a symmetry must be square"));
        }
        // An entry takes a digit and a line end at least.
        if entries > max_bytes / 2 {
            let reason = format!("{entries} entries are declared, more than the file can hold");
            return Err(malformed(lines, reason));
        }
        let entries = limits::check(entries, limits::MAX_VALUES, "values")?;
        Ok(Self { form, symmetry, rows, columns, entries, lines })
    }
}

fn parse_banner(line: &[u8]) -> Result<(MarketFormat, Symmetry), ReadProblem> {
    let banner = String::from_utf8_lossy(line).to_ascii_lowercase();
    let words: Vec<&str> = banner.split_whitespace().take(5).collect();
    let ["%%matrixmarket", "matrix", format, field, symmetry] = words[..] else {
        let example = "%%MatrixMarket matrix coordinate real general";
        return Err(malformed(1, format!("expected a line such as {example:?}")));
    };
    let unread = |words: &str| {
        malformed(1, format!("a matrix that is {} is not read", excerpt(words.as_bytes())))
    };
    let form = match (format, field) {
        ("coordinate", "pattern") => MarketFormat::Pattern,
        // `double` and `unsigned-integer` are not in the specification, but are written.
        ("coordinate", "real" | "double" | "integer" | "unsigned-integer") => {
            MarketFormat::Coordinate
        }
        ("array", "real" | "double" | "integer" | "unsigned-integer") => MarketFormat::Array,
        _ => return Err(unread(&format!("{format} {field}"))),
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        _ => return Err(unread(symmetry)),
    };
    Ok((form, symmetry))
}
