//! Turns rows of cells into numbers, holding each row to the layout.

use super::{
    TableError,
    cell::Content,
    decimal::{NumberReader, Unreadable},
    error::excerpt,
    formula,
    layout::Layout,
    records::{Block, Records},
};
use crate::prepare::Use;
use crate::{ReadProblem, limits};

type Row<'a> = Records<&'a [u8]>;

/// The data in some consecutive lines of a table.
pub(super) struct Rows {
    pub values: Vec<f64>,
    pub names: Vec<String>,
    /// The state of the number reader after these lines.
    pub numbers: NumberReader,
    /// For each row of empty cells that may be a sample, how many rows of data come before it.
    pub gaps: Vec<usize>,
    /// The first other comment or row of bare separators. Either might have been meant as a sample.
    pub first_skipped: Option<u64>,
    /// The line of the last row of data, or 0.
    pub last_line: u64,
}

impl Rows {
    pub fn new(numbers: NumberReader) -> Self {
        Self {
            values: Vec::new(),
            names: Vec::new(),
            gaps: Vec::new(),
            numbers,
            first_skipped: None,
            last_line: 0,
        }
    }

    pub fn parse(
        block: &Block,
        layout: &Layout,
        numbers: NumberReader,
    ) -> Result<Self, ReadProblem> {
        let mut rows = Self::new(numbers);
        let mut row = block.records();
        while row.advance()? {
            if row.line() < layout.first_line {
                continue;
            }
            if !row.is_comment() && !row.cells().all(str::is_empty) {
                rows.push(&row, layout)?;
            } else if !row.is_comment()
                && !layout.has_names()
                && row.cells().count() >= layout.columns.max(2)
            {
                // That is how a sample with no values is written, and the later rows must keep their positions.
                rows.gaps.push(rows.values.len() / layout.columns);
            } else if row.cells().count() > 1 {
                rows.first_skipped.get_or_insert(row.line());
            }
        }
        Ok(rows)
    }

    /// Adds the rows that follow these.
    pub fn append(&mut self, below: Self, columns: usize) -> Result<(), ReadProblem> {
        let above = self.values.len() / columns;
        self.gaps.extend(below.gaps.iter().map(|before| above + before));
        limits::reserve(&mut self.values, below.values.len())?;
        self.values.extend(below.values);
        self.names.extend(below.names);
        self.numbers = below.numbers.after(&self.numbers);
        self.first_skipped = self.first_skipped.or(below.first_skipped);
        self.last_line = self.last_line.max(below.last_line);
        Ok(())
    }

    /// Puts in a row of missing values at each gap, and returns how many. Those at the end are only
    /// what a spreadsheet leaves behind.
    pub fn fill_gaps(&mut self, columns: usize) -> Result<usize, ReadProblem> {
        let mut end = self.values.len();
        self.gaps.retain(|before| before * columns < end);
        limits::reserve(&mut self.values, self.gaps.len() * columns)?;
        self.values.resize(end + self.gaps.len() * columns, f64::NAN);
        for (earlier, before) in self.gaps.iter().enumerate().rev() {
            let (start, index) = (before * columns, (before + earlier) * columns);
            self.values.copy_within(start..end, index + columns);
            self.values[index..index + columns].fill(f64::NAN);
            end = start;
        }
        Ok(self.gaps.len())
    }

    fn push(&mut self, row: &Row, layout: &Layout) -> Result<(), TableError> {
        let start = self.values.len();
        let mut cells = row.cells();
        let margin_is_empty = cells.by_ref().take(layout.margin).all(str::is_empty);
        if layout.named_rows {
            self.names
                .extend(cells.next().filter(|_| !layout.names_among_data).map(formula::unguard));
        }
        for (index, (&usage, cell)) in layout.uses.iter().zip(cells.by_ref()).enumerate() {
            let value = match usage {
                Use::Asked | Use::Unmentioned => self.numbers.read(cell),
                Use::Unwanted => Ok(f64::NAN),
                Use::RowNames => {
                    self.names.push(formula::unguard(cell));
                    Ok(f64::NAN)
                }
            };
            self.values.push(value.map_err(|why| bad_cell(row, layout, index, why))?);
        }
        let is_full = self.values.len() == start + layout.columns;
        if !(margin_is_empty && is_full && cells.all(str::is_empty)) {
            return Err(bad_length(row, layout));
        }
        self.last_line = row.line();
        Ok(())
    }
}

/// The number of cells left of the data.
fn indent(layout: &Layout) -> usize {
    layout.margin + usize::from(layout.named_rows)
}

fn bad_length(row: &Row, layout: &Layout) -> TableError {
    TableError::RowLength {
        line: row.line(),
        text: row.excerpt(),
        actual: row.cells().count(),
        expected: indent(layout) + layout.columns,
    }
}

#[cold]
fn bad_cell(row: &Row, layout: &Layout, index: usize, why: Unreadable) -> TableError {
    if row.cells().count() < indent(layout) + layout.columns {
        return bad_length(row, layout);
    }
    let (line, position) = (row.line(), indent(layout) + index);
    let text = excerpt(row.cells().nth(position).unwrap_or_default());
    let column = match &layout.column_names {
        Some(names) => format!("{} ({:?})", position + 1, excerpt(&names[index])),
        None => (position + 1).to_string(),
    };
    let advice = match why {
        Unreadable::Ambiguous => return TableError::AmbiguousDecimal { line, column, text },
        Unreadable::OtherMark => {
            "the table is being read with the other decimal mark; \
             use one mark throughout, and check --decimal if you passed it"
        }
        Unreadable::Text if row.cells().all(|cell| Content::of(cell).number().is_none()) => {
            "nor is anything else in this row; \
             keep one row of names, and remove rows of units or remarks"
        }
        Unreadable::Text if position == layout.margin => {
            "correct it, or pass --row-names yes if this column labels the rows"
        }
        Unreadable::Text => {
            let cells = row.cells().skip(indent(layout)).zip(&layout.uses).enumerate();
            let texts = cells
                .filter(|(_, (cell, usage))| usage.is_data() && Content::of(cell) == Content::Text);
            let list: Vec<_> =
                texts.map(|(offset, _)| layout.option_value(offset)).take(20).collect();
            &format!(
                "correct it, or pass --drop {} to leave out text, or --id-column if it names the rows",
                list.join(",")
            )
        }
    };
    TableError::NotANumber { line, column, text, advice: advice.to_owned() }
}
