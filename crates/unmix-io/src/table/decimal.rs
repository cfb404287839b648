//! Holds a whole table to one decimal mark.

use super::{cell, records::Separator};
use crate::DecimalMark::{self, Comma, Point};

/// Why a cell gave no value.
pub(super) enum Unreadable {
    /// It is a number under neither mark.
    Text,
    /// It is a number only under the mark that the table does not use.
    OtherMark,
    /// It is a different number under each mark, and the table has not shown which it uses.
    Ambiguous,
}

/// What one cell says about the decimal mark.
enum Evidence {
    NoNumber,
    /// `12`
    Unmarked(f64),
    /// `0,5` or `1,234.5`
    Only(DecimalMark),
    /// `1,234` or `1.234`
    Either,
}

impl Evidence {
    fn of(cell: &str) -> Self {
        match (cell::parse(cell, Point), cell::parse(cell, Comma)) {
            (None, None) => Self::NoNumber,
            (Some(_), None) => Self::Only(Point),
            (None, Some(_)) => Self::Only(Comma),
            (Some(_), Some(_)) if cell.contains(['.', ',']) => Self::Either,
            (Some(value), Some(_)) => Self::Unmarked(value),
        }
    }
}

/// Reads cells under the mark that was asked for, or else the first that a cell proves.
#[derive(Clone)]
pub(super) struct NumberReader {
    mark: Option<DecimalMark>,
    /// Whether `1.234` can be taken at its word when nothing proves a mark.
    presume_point: bool,
    /// The first cell whose point or comma was taken to set off thousands, and its value.
    first_grouped: Option<(String, f64)>,
}

impl NumberReader {
    pub fn new<'a>(
        requested: Option<DecimalMark>,
        separator: Separator,
        mut sample: impl Iterator<Item = &'a str> + Clone,
    ) -> Self {
        let has_commas = sample.clone().any(|cell| cell.contains(','));
        let proven = sample.find_map(|cell| match Evidence::of(cell) {
            Evidence::Only(mark) => Some(mark),
            _ => None,
        });
        Self {
            mark: requested.or(proven),
            // Semicolons are the sign of a locale in which 1.234 is over a thousand.
            presume_point: separator != Separator::Semicolon && !has_commas,
            first_grouped: None,
        }
    }

    pub fn mark(&self) -> Option<DecimalMark> {
        self.mark
    }

    /// This reader, with what `earlier` saw in the lines above.
    pub fn after(mut self, earlier: &Self) -> Self {
        self.first_grouped = earlier.first_grouped.clone().or(self.first_grouped);
        self
    }

    /// The value of a cell; NaN if it is missing.
    #[inline]
    pub fn read(&mut self, cell: &str) -> Result<f64, Unreadable> {
        let plain = match self.mark {
            Some(mark) => cell::parse_plain(cell, mark),
            None if cell.bytes().any(|byte| byte == b'.') => None,
            None => cell::parse_plain(cell, Point),
        };
        plain.map_or_else(|| self.read_unusual(cell), Ok)
    }

    #[cold]
    fn read_unusual(&mut self, cell: &str) -> Result<f64, Unreadable> {
        if cell::is_missing(cell) {
            return Ok(f64::NAN);
        }
        let mark = match (Evidence::of(cell), self.mark) {
            (Evidence::NoNumber, _) => return Err(Unreadable::Text),
            (Evidence::Unmarked(value), _) => return Ok(value),
            (_, Some(mark)) | (Evidence::Only(mark), None) => mark,
            (Evidence::Either, None) if self.presume_point && !cell.contains(',') => Point,
            (Evidence::Either, None) => return Err(Unreadable::Ambiguous),
        };
        self.mark = Some(mark);
        let value = cell::parse(cell, mark).ok_or(Unreadable::OtherMark)?;
        if cell.contains(if mark == Point { ',' } else { '.' }) {
            (self.first_grouped).get_or_insert_with(|| (cell.to_owned(), value));
        }
        Ok(value)
    }

    /// What the user should know about how the numbers were read.
    pub fn notes(self) -> impl Iterator<Item = String> {
        let commas = (self.mark == Some(Comma)).then(|| "commas taken as decimal marks".to_owned());
        let grouped = (self.first_grouped)
            .map(|(cell, value)| format!("thousands are grouped: {cell:?} read as {value}"));
        commas.into_iter().chain(grouped)
    }
}
