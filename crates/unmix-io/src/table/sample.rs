//! The opening lines of a table, from which its separator and layout are decided.

use std::io::{self, BufRead};

use super::{
    TableError,
    cell::Content,
    records::{Records, Separator},
};
use crate::ReadProblem;

/// Takes enough lines to see past a title, and fewer when they are very long.
pub(super) fn read_opening(text: &mut impl BufRead) -> io::Result<Vec<u8>> {
    const LINES: usize = 200;
    const LONG_LINES: usize = 16;
    const ENOUGH_BYTES: usize = 1 << 19;

    let (mut bytes, mut lines) = (Vec::new(), 0);
    while lines < LINES && (lines < LONG_LINES || bytes.len() < ENOUGH_BYTES) {
        match text.read_until(b'\n', &mut bytes)? {
            0 => break,
            1 => {} // A blank line shows nothing.
            _ => lines += 1,
        }
    }
    Ok(bytes)
}

/// One row of the sample.
pub(super) struct Line {
    pub number: u64,
    /// How it begins, for messages.
    pub excerpt: String,
    pub cells: Vec<String>,
    /// What each of the cells holds.
    pub contents: Vec<Content>,
    pub first_is_quoted: bool,
    pub last_is_quoted: bool,
    /// The marks that open a comment are not among its cells.
    pub is_comment: bool,
}

impl Line {
    fn new(row: &Records<impl BufRead>) -> Self {
        let is_comment = row.is_comment();
        let mut cells: Vec<String> = row.cells().map(str::to_owned).collect();
        if is_comment && let Some(first) = cells.first_mut() {
            *first = first.trim_start_matches(['#', ' ']).to_owned();
            if first.is_empty() {
                cells.remove(0);
            }
        }
        Self {
            number: row.line(),
            excerpt: row.excerpt(),
            contents: cells.iter().map(|cell| Content::of(cell)).collect(),
            cells,
            first_is_quoted: row.raw().starts_with(b"\""),
            last_is_quoted: row.raw().ends_with(b"\""),
            is_comment,
        }
    }

    /// The number of cells up to the last one that is not empty.
    pub fn filled_width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Counts the cells after the first, which may be the row's name.
    pub fn cell_counts(&self) -> CellCounts {
        CellCounts::of(self.contents.iter().skip(1))
    }

    pub fn has_number(&self) -> bool {
        CellCounts::of(self.contents.iter()).numbers > 0
    }
}

/// How many cells of a row or column hold numbers, and how many text.
pub(super) struct CellCounts {
    pub numbers: usize,
    pub texts: usize,
}

impl CellCounts {
    pub fn of<'a>(contents: impl Iterator<Item = &'a Content> + Clone) -> Self {
        Self {
            numbers: contents.clone().filter_map(|c| c.number()).count(),
            texts: contents.filter(|&&c| c == Content::Text).count(),
        }
    }
}

/// The rows in the opening that are not empty.
pub(super) struct Sample {
    pub separator: Separator,
    pub lines: Vec<Line>,
    /// The line of a quote that is still open where the opening ends.
    open_quote: Option<u64>,
}

impl Sample {
    /// Splits the opening at the separator that sets numbers apart.
    pub fn split(opening: &[u8]) -> Result<Self, ReadProblem> {
        // In order of trust: commas and spaces also occur inside numbers and names.
        let mut candidates = [
            Self::split_at(opening, Separator::Tab)?,
            Self::split_at(opening, Separator::Semicolon)?,
            Self::split_at(opening, Separator::Comma)?,
            Self::split_at(opening, Separator::Spaces)?,
        ];
        let scores = candidates.each_ref().map(Self::rows_with_numbers);
        let best = scores.into_iter().max().unwrap_or_default();
        let open_quote = candidates.iter().find_map(|sample| sample.open_quote);
        if let Some(line) = open_quote.filter(|_| best == 0) {
            return Err(TableError::UnclosedQuote { line }.into());
        }
        let chosen = (scores.iter().position(|score| 2 * score > best))
            // Without numbers, a good separator still makes for a good message.
            .or_else(|| candidates.iter().position(Self::splits_last_line))
            .unwrap_or_default();
        candidates.swap(0, chosen);
        let [sample, ..] = candidates;
        Ok(sample)
    }

    fn split_at(opening: &[u8], separator: Separator) -> Result<Self, ReadProblem> {
        let mut records = Records::new(opening, separator);
        let mut lines = Vec::new();
        let open_quote = loop {
            match records.advance() {
                Ok(true) => lines.push(Line::new(&records)),
                Ok(false) => break None,
                // It may close further down, or be no quote under the right separator.
                Err(ReadProblem::Table(TableError::UnclosedQuote { line })) => break Some(line),
                Err(problem) => return Err(problem),
            }
        };
        lines.retain(|line| line.filled_width() > 0);
        Ok(Self { separator, lines, open_quote })
    }

    fn rows_with_numbers(&self) -> usize {
        let lines = (self.lines.iter()).filter(|line| !line.is_comment && !self.is_miscut(line));
        lines.filter(|line| line.cell_counts().numbers > 0).count()
    }

    /// Whether the separator cut through a quoted name, or is only the padding after commas.
    fn is_miscut(&self, line: &Line) -> bool {
        let first = &line.cells[0];
        let has_commas_left = first.ends_with(',') || first.contains(",\"");
        line.cells[1..].iter().any(|cell| cell.contains('"'))
            || (has_commas_left && self.separator != Separator::Comma)
    }

    fn splits_last_line(&self) -> bool {
        self.lines.last().is_some_and(|line| line.cells.len() > 1)
    }
}
