//! Choosing columns, or rows, by name, number or range.

use std::collections::HashMap;

use super::{PrepareError, Preprocessing};

/// Which columns (or rows) to use. They stay in the order of the file.
///
/// Each item is a name, a number counting from 1, or a range `FIRST..LAST` of either with both its
/// ends. Where the names are themselves numbers, such as wavelengths, a number is always a name and
/// a range takes every name within it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    /// Only these, unless it is empty.
    pub keep: Vec<String>,
    /// Not these.
    pub drop: Vec<String>,
    /// Nor this one, which in a table holds the names of the rows.
    pub names: Option<String>,
}

/// The columns that will be used, which a reader of tables needs to know: the others may hold text.
/// Their values are read as NaN, and are there only to be left out.
#[derive(Debug, Clone, Copy)]
pub enum RequestedColumns<'a> {
    /// Every column.
    All,
    /// Those of a choice.
    Chosen(&'a Choice),
    /// Those that a model takes, by name if both have names.
    ByModel(&'a Preprocessing),
}

/// What the user has said of one column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Asked,
    Unmentioned,
    Unwanted,
    RowNames,
}

impl Use {
    pub fn is_data(self) -> bool {
        matches!(self, Self::Asked | Self::Unmentioned)
    }
}

impl Choice {
    /// Whether it takes everything.
    pub fn is_everything(&self) -> bool {
        self.items().next().is_none()
    }

    /// The chosen ones of `count` things, each of which is a `noun`, counting from 0.
    pub fn indices(
        &self,
        noun: &'static str,
        count: usize,
        names: Option<&[String]>,
    ) -> Result<Vec<usize>, PrepareError> {
        let finder = Finder::new(count, names);
        if let Some(item) = self.items().find(|item| finder.all(item).is_empty()) {
            return Err(PrepareError::NotFound { noun, item: item.clone(), known: finder.known() });
        }
        let uses = self.uses(&finder);
        let indices: Vec<usize> = (0..count).filter(|&index| uses[index].is_data()).collect();
        if indices.is_empty() { Err(PrepareError::NothingLeft { noun }) } else { Ok(indices) }
    }

    fn items(&self) -> impl Iterator<Item = &String> {
        self.keep.iter().chain(&self.drop).chain(&self.names)
    }

    fn uses(&self, finder: &Finder) -> Vec<Use> {
        let others = if self.keep.is_empty() { Use::Unmentioned } else { Use::Unwanted };
        let mut uses = vec![others; finder.count];
        for (items, classification) in [(&self.keep, Use::Asked), (&self.drop, Use::Unwanted)] {
            items
                .iter()
                .flat_map(|item| finder.all(item))
                .for_each(|index| uses[index] = classification);
        }
        if let Some(index) = self.names.as_ref().and_then(|item| finder.all(item).pop()) {
            uses[index] = Use::RowNames;
        }
        uses
    }
}

impl RequestedColumns<'_> {
    pub(crate) fn uses(self, count: usize, names: Option<&[String]>) -> Vec<Use> {
        match self {
            Self::All => vec![Use::Unmentioned; count],
            Self::Chosen(choice) => choice.uses(&Finder::new(count, names)),
            Self::ByModel(steps) => {
                let how = super::Matching { absent_as_zero: true, by_position: false };
                // Columns that cannot be matched are rejected later, for that reason.
                let indices = steps.locate(count, names, how).unwrap_or_default();
                let mut uses = vec![Use::Unwanted; count];
                let is_known = steps.columns.is_some() || steps.picked.is_some();
                let classification = if is_known { Use::Asked } else { Use::Unmentioned };
                indices.into_iter().flatten().for_each(|index| uses[index] = classification);
                uses
            }
        }
    }

    /// Whether a first column under this `heading` is named as a column of data, to keep or to drop.
    pub(crate) fn mentions(self, heading: &str) -> bool {
        let names_it = |item: &String| {
            item == heading || item.split_once("..").is_some_and(|(first, _)| first == heading)
        };
        match self {
            Self::All => false,
            Self::Chosen(choice) => choice.items().any(names_it),
            Self::ByModel(steps) => steps.columns.iter().flatten().any(|name| name == heading),
        }
    }

    /// Whether every column of data is requested by its name, so that any other can only be labels.
    pub(crate) fn lists_every_name(self) -> bool {
        matches!(self, Self::ByModel(steps) if steps.columns.is_some())
    }
}

/// The positions of each name.
pub(super) fn index(names: &[String]) -> HashMap<&str, Vec<usize>> {
    let mut indices: HashMap<&str, Vec<usize>> = HashMap::with_capacity(names.len());
    names.iter().enumerate().for_each(|(index, name)| indices.entry(name).or_default().push(index));
    indices
}

struct Finder<'a> {
    count: usize,
    names: &'a [String],
    indices: HashMap<&'a str, Vec<usize>>,
    /// The names as numbers, if most of them are.
    numbers: Option<Vec<f64>>,
}

impl<'a> Finder<'a> {
    fn new(count: usize, names: Option<&'a [String]>) -> Self {
        let names = names.unwrap_or_default();
        let numbers: Vec<f64> = names.iter().map(|name| number(name).unwrap_or(f64::NAN)).collect();
        let is_axis = 2 * numbers.iter().filter(|value| value.is_finite()).count() > count;
        Self { count, names, indices: index(names), numbers: is_axis.then_some(numbers) }
    }

    /// All that an item stands for.
    fn all(&self, item: &str) -> Vec<usize> {
        if let Some(indices) = self.indices.get(item) {
            return indices.clone();
        }
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        if let (Some(numbers), Some(low), Some(high)) = (&self.numbers, number(first), number(last))
        {
            return (0..self.count)
                .filter(|&index| (low..=high).contains(&numbers[index]))
                .collect();
        }
        self.one(first).zip(self.one(last)).map_or(Vec::new(), |(a, b)| (a..=b).collect())
    }

    fn one(&self, end: &str) -> Option<usize> {
        let by_number = || {
            let index = end.trim().parse::<usize>().ok()?.checked_sub(1)?;
            (index < self.count && self.numbers.is_none()).then_some(index)
        };
        self.indices.get(end.trim()).map(|indices| indices[0]).or_else(by_number)
    }

    fn known(&self) -> String {
        match (self.names.first(), &self.numbers) {
            (None, _) => format!("a number from 1 to {}", self.count),
            (Some(name), Some(_)) => format!("a name such as {name:?}"),
            (Some(name), None) => {
                format!("a name such as {name:?}, a number from 1 to {}", self.count)
            }
        }
    }
}

/// A heading keeps the decimal mark of its table.
pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok()
}
