//! Streams the entries of a Matrix Market file, on all threads.

use std::io::{self, BufRead, Read};

use rayon::prelude::*;

use super::header::{Header, MarketFormat, Symmetry};
use super::malformed;
use crate::{ReadProblem, limits, names::excerpt};

const BLOCK_BYTES: usize = 1 << 17;
const BLOCKS_PER_BATCH: usize = 32;

/// Entries in the order of the file, with indices from 0. An array has values only.
#[derive(Default)]
pub(super) struct Entries {
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Entries {
    pub fn reserve(&mut self, indices: usize, values: usize) -> Result<(), ReadProblem> {
        limits::reserve(&mut self.rows, indices)?;
        limits::reserve(&mut self.columns, indices)?;
        limits::reserve(&mut self.values, values)
    }
}

/// Reads exactly the entries that `header` declares. Memory grows with what is found, unless the
/// file `is_large_enough` for them all.
pub(super) fn read(
    mut text: impl BufRead + Send,
    header: &Header,
    is_large_enough: bool,
) -> Result<Entries, ReadProblem> {
    let mut body = Body { entries: Entries::default(), lines: header.lines };
    if is_large_enough {
        let indices = if header.form == MarketFormat::Array { 0 } else { header.entries };
        body.entries.reserve(indices, header.entries)?;
    }
    let (mut unparsed, mut parsed) = (read_batch(&mut text)?, Vec::new());
    while !(unparsed.is_empty() && parsed.is_empty()) {
        // One thread does what must be done in order, then joins the others in parsing.
        let (next, just_parsed) = rayon::join(
            || body.append(parsed, header).map(|()| read_batch(&mut text)),
            || unparsed.into_par_iter().map(|block| Parsed::new(block, header)).collect(),
        );
        (unparsed, parsed) = (next??, just_parsed);
    }
    let (actual, declared) = (body.entries.values.len(), header.entries);
    if actual < declared {
        let reason = format!("{declared} entries are declared, but the file ends after {actual}");
        return Err(malformed(header.lines, reason));
    }
    Ok(body.entries)
}

/// Some blocks of whole lines.
fn read_batch(text: &mut impl BufRead) -> io::Result<Vec<Vec<u8>>> {
    let mut batch = Vec::new();
    while batch.len() < BLOCKS_PER_BATCH {
        let mut block = Vec::with_capacity(BLOCK_BYTES + 128);
        if text.take(BLOCK_BYTES as u64).read_to_end(&mut block)? == 0 {
            break;
        }
        text.read_until(b'\n', &mut block)?;
        batch.push(block);
    }
    Ok(batch)
}

/// What has been read so far.
struct Body {
    entries: Entries,
    lines: u64,
}

impl Body {
    fn append(&mut self, batch: Vec<Parsed>, header: &Header) -> Result<(), ReadProblem> {
        for Parsed { entries, lines, fault } in batch {
            self.lines += lines;
            if self.entries.values.len() + entries.values.len() > header.entries {
                let reason = format!("{} entries are declared, but more follow", header.entries);
                return Err(malformed(header.lines, reason));
            }
            if let Some(reason) = fault {
                return Err(malformed(self.lines, reason));
            }
            self.entries.reserve(entries.rows.len(), entries.values.len())?;
            self.entries.rows.extend(entries.rows);
            self.entries.columns.extend(entries.columns);
            self.entries.values.extend(entries.values);
        }
        Ok(())
    }
}

/// A block, up to its first faulty line.
struct Parsed {
    entries: Entries,
    lines: u64,
    fault: Option<String>,
}

impl Parsed {
    fn new(block: Vec<u8>, header: &Header) -> Self {
        let max_count = memchr::memchr_iter(b'\n', &block).count();
        let indices =
            || Vec::with_capacity(if header.form == MarketFormat::Array { 0 } else { max_count });
        let mut entries =
            Entries { rows: indices(), columns: indices(), values: Vec::with_capacity(max_count) };
        let (mut rest, mut lines) = (&block[..], 0);
        while !rest.is_empty() {
            lines += 1;
            rest = skip_blanks(rest);
            rest = match rest {
                [] | [b'\n' | b'%', ..] => split_line(rest).1,
                _ => match parse_entry(&mut entries, rest, header) {
                    Ok(rest) => rest,
                    Err(fault) => {
                        let fault = Some(fault.explain(split_line(rest).0, header));
                        return Self { entries, lines, fault };
                    }
                },
            };
        }
        Self { entries, lines, fault: None }
    }
}

enum Fault {
    Syntax,
    Outside,
    AboveTriangle,
}

impl Fault {
    fn explain(self, line: &[u8], header: &Header) -> String {
        let (line, &Header { rows, columns, .. }) = (excerpt(line), header);
        match (self, header.form) {
            (Self::Syntax, MarketFormat::Array) => format!("expected one number, found {line}"),
            (Self::Syntax, MarketFormat::Pattern) => {
                format!("expected a row and a column, found {line}")
            }
            (Self::Syntax, _) => format!("expected a row, a column and a number, found {line}"),
            (Self::Outside, _) => {
                format!("{line} is outside rows 1 to {rows} and columns 1 to {columns}")
            }
            (Self::AboveTriangle, _) => {
                format!("{line} is not in the lower triangle, which alone a symmetric file lists")
            }
        }
    }
}

/// Adds the entry that `text` starts with, and returns the lines after it.
fn parse_entry<'a>(
    entries: &mut Entries,
    mut text: &'a [u8],
    header: &Header,
) -> Result<&'a [u8], Fault> {
    if header.form != MarketFormat::Array {
        let row = parse_index(&mut text, header.rows)?;
        let column = parse_index(&mut text, header.columns)?;
        match header.symmetry {
            Symmetry::Symmetric if row < column => return Err(Fault::AboveTriangle),
            Symmetry::Skew if row <= column => return Err(Fault::AboveTriangle),
            _ => {}
        }
        entries.rows.push(row);
        entries.columns.push(column);
    }
    let (value, length) = match header.form {
        MarketFormat::Pattern => (1.0, 0),
        _ => parse_value(text)?,
    };
    let [b'\n', rest @ ..] = skip_blanks(&text[length..]) else {
        return Err(Fault::Syntax);
    };
    entries.values.push(value);
    Ok(rest)
}

/// The number that `text` starts with, and its length.
fn parse_value(text: &[u8]) -> Result<(f64, usize), Fault> {
    match *text {
        // Most counts are one digit.
        [digit @ b'0'..=b'9', b'\n', ..] => Ok((f64::from(digit - b'0'), 1)),
        _ => fast_float2::parse_partial(text).map_err(|_| Fault::Syntax),
    }
}

/// Takes an index from 1 to `side` and the blanks after it, and counts it from 0.
fn parse_index(text: &mut &[u8], side: usize) -> Result<u32, Fault> {
    let (mut index, mut rest) = (0_u64, *text);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        index = index * 10 + u64::from(digit - b'0');
        if index > side as u64 {
            return Err(Fault::Outside);
        }
        rest = after;
    }
    if rest.len() == text.len() || !matches!(rest, [b' ' | b'\t' | b'\n', ..]) {
        return Err(Fault::Syntax);
    }
    *text = skip_blanks(rest);
    (index as u32).checked_sub(1).ok_or(Fault::Outside)
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// The first line, and the rest.
fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1))
}
