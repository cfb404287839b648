//! Finds the table among the opening lines: below any title, and right of any empty columns.

use std::collections::BTreeMap;

use super::{
    TableError,
    cell::Content,
    first_column, first_row, formula, other_columns,
    sample::{Line, Sample},
};
use crate::prepare::Use;
use crate::{ReadOptions, ReadProblem, RequestedColumns};

/// Where the numbers and the names of a table are.
pub(super) struct Layout {
    /// The line after the header or, without one, of the first row of data.
    pub first_line: u64,
    /// The number of empty columns left of the table.
    pub margin: usize,
    /// Whether a column of row names follows the margin.
    pub named_rows: bool,
    /// The number of columns of data.
    pub columns: usize,
    pub column_names: Option<Vec<String>>,
    /// What the user has said of each of them.
    pub uses: Vec<Use>,
    /// Whether one of them names the rows, in place of any first column.
    pub names_among_data: bool,
    pub notes: Vec<String>,
}

impl Layout {
    /// Decides the layout, and returns with it the sample's rows of data, less the margin.
    pub fn find(
        sample: Sample,
        options: &ReadOptions,
        requested: RequestedColumns<'_>,
    ) -> Result<(Self, Vec<Line>), ReadProblem> {
        let mut lines = sample.lines;
        let margin = remove_margin(&mut lines);
        let last = lines.last().ok_or(ReadProblem::Empty)?;
        let width = Width::of(&lines).ok_or_else(|| TableError::NoNumbers {
            line: last.number,
            text: last.excerpt.clone(),
        })?;

        let mut notes = Vec::new();
        let (top, has_header) = find_top(&lines, width, options.header)?;
        let mut data = lines.split_off(top);
        if let [title, ..] = &lines[..] {
            let (line, text) = (data[0].number, &title.excerpt);
            notes.push(format!("text above line {line} skipped ({text:?})"));
        }
        let header = has_header.then(|| data.remove(0));
        data.retain(|line| !line.is_comment);
        let first_line = data.first().ok_or(ReadProblem::Empty)?.number;
        if !has_header && options.header.is_none() {
            notes.push(format!(
                "no header: line {first_line} read as data (--header yes takes it as names)"
            ));
        }

        let first_line = header.as_ref().map_or(first_line, |header| header.number + 1);
        let header = (header.map(|line| Header::align(line, width))).transpose()?;
        let named_rows = match options.row_names {
            Some(named_rows) => named_rows,
            None => first_column::holds_names(header.as_ref(), &data, requested, &mut notes)?,
        };
        let cells = header.as_ref().map_or(width.filled, |h| h.names.len());
        let columns = cells - usize::from(named_rows);
        if columns == 0 {
            return Err(ReadProblem::Empty);
        }
        let column_names = header.map(|mut header| header.names.split_off(cells - columns));
        let uses = requested.uses(columns, column_names.as_deref());
        let names_among_data = uses.contains(&Use::RowNames);
        let mut layout = Self {
            first_line,
            margin,
            named_rows,
            columns,
            column_names,
            uses,
            names_among_data,
            notes,
        };
        if let Some(index) = layout.uses.iter().position(|&usage| usage == Use::RowNames) {
            layout.notes.push(format!("rows named by column {}", layout.option_value(index)));
        }
        if options.row_names != Some(false) {
            other_columns::review(&mut layout, &data)?;
        }
        Ok((layout, data))
    }

    /// Whether any column names the rows.
    pub fn has_names(&self) -> bool {
        self.named_rows || self.names_among_data
    }

    /// What to write after `--drop` for a column of data, safe to paste into a shell.
    pub fn option_value(&self, column: usize) -> String {
        let name = self.column_names.as_ref().map_or("", |names| &names[column]);
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let is_quotable = |c: char| !(c.is_control() || matches!(c, '\'' | ',' | '\\'));
        match name {
            _ if !(1..100).contains(&name.len()) || name.starts_with('-') => {
                (column + 1).to_string()
            }
            _ if name.chars().all(is_plain) => name.to_owned(),
            _ if name.chars().all(is_quotable) => format!("'{name}'"),
            _ => (column + 1).to_string(),
        }
    }
}

/// Removes the empty columns that a spreadsheet leaves left of a table, and counts them.
fn remove_margin(lines: &mut Vec<Line>) -> usize {
    let indent = |line: &Line| line.cells.iter().take_while(|c| c.is_empty()).count();
    // A title may stand further left than the table.
    let is_title =
        |line: &Line| line.filled_cells() == 1 && indent(line) == 0 && !line.has_number();
    let rows = lines.iter().filter(|line| !is_title(line));
    let margin = rows.map(indent).min().unwrap_or_default();
    lines.retain(|line| line.filled_width() > margin);
    for line in lines {
        line.cells.drain(..margin);
        line.contents.drain(..margin);
    }
    margin
}

/// The width of the usual row of data.
#[derive(Clone, Copy)]
struct Width {
    /// Its cells, with any empty ones at the end.
    written: usize,
    /// Its cells up to the last column in which any such row has something.
    filled: usize,
}

impl Width {
    /// `None` if no line has a number.
    fn of(lines: &[Line]) -> Option<Self> {
        let rows = (lines.iter()).filter(|line| line.has_number() && !line.is_comment);
        // Cells vote, not rows, so that many short lines of remarks lose to a few of data.
        let mut votes = BTreeMap::new();
        for row in rows.clone() {
            *votes.entry(row.cells.len()).or_insert(0) += row.cells.len();
        }
        let (written, _) = votes.into_iter().max_by_key(|&(_, votes)| votes)?;
        let usual = rows.filter(|row| row.cells.len() == written);
        let filled = usual.map(Line::filled_width).max()?;
        Some(Self { written, filled })
    }

    /// Whether `line` has a cell for every column, or for all but the row names.
    fn admits_header(self, line: &Line) -> bool {
        line.cells.len() + 1 >= self.filled && line.filled_width() <= self.written
    }

    /// Whether `line` could be a title, a comment or a `key, value` pair above the table.
    fn could_be_remark(self, line: &Line) -> bool {
        let opening = line.contents.iter().find(|&&c| c != Content::Missing);
        let is_short = line.filled_cells() <= 2 && line.filled_cells() < self.filled;
        let cell_counts = line.cell_counts();
        let is_prose = cell_counts.texts >= cell_counts.numbers && !self.admits_header(line);
        line.is_comment || (opening == Some(&Content::Text) && (is_short || is_prose))
    }
}

/// The index of the table's first row among `lines`, and whether that row is a header.
fn find_top(
    lines: &[Line],
    width: Width,
    header: Option<bool>,
) -> Result<(usize, bool), TableError> {
    let full_row = lines.iter().position(|line| !width.could_be_remark(line));
    let mut top = full_row.unwrap_or_default();
    if header != Some(false) && first_row::is_mostly_text(&lines[top]) {
        return Ok((top, true));
    }
    // No names lie between the remarks and the numbers, so the last remarks may belong to the
    // table: as rows with missing values, or as a header that is short or commented out.
    while top > 0 && !lines[top - 1].is_comment && lines[top - 1].cell_counts().numbers > 0 {
        top -= 1;
    }
    let names_above = lines[..top].last().is_some_and(|line| match line.is_comment {
        true => line.cells.len() == width.filled,
        false => line.filled_width() > 1,
    });
    match header {
        Some(false) => Ok((top, false)),
        _ if names_above => Ok((top - 1, true)),
        Some(true) => Ok((top, true)),
        None => Ok((top, first_row::holds_names(&lines[top], &lines[top + 1..])?)),
    }
}

/// A header with one name for each column of the table, that of any row names too.
pub(super) struct Header {
    pub line: u64,
    pub names: Vec<String>,
    /// Whether the file had no cell above the first column, as R writes tables.
    pub was_short: bool,
}

impl Header {
    fn align(line: Line, width: Width) -> Result<Self, TableError> {
        let actual = line.filled_width();
        let was_short = actual + 1 == width.filled && line.cells.len() < width.written;
        let mut names: Vec<_> = line.cells.iter().map(|c| formula::unguard(c)).collect();
        if was_short {
            names.insert(0, String::new());
        }
        if names.len() < width.filled || actual > width.written {
            return Err(TableError::HeaderLength {
                line: line.number,
                text: line.excerpt,
                actual,
                expected: width.filled,
            });
        }
        names.truncate(actual.max(width.filled));
        Ok(Self { line: line.number, names, was_short })
    }
}
