//! The options that name rows and columns, and choose among them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use unmix_io::{Choice, Dataset, read_names};

use crate::output::numbered;

#[derive(Args, Default)]
pub struct SelectionArgs {
    /// A file with a line for each column's name, such as a vocabulary
    #[arg(long, value_name = "FILE")]
    column_names: Option<PathBuf>,
    /// A file with a line for each row's name
    #[arg(long, value_name = "FILE")]
    sample_names: Option<PathBuf>,
    /// The column of a table, other than the first, that names its rows
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["column_names", "sample_names"])]
    id_column: Option<String>,
    /// Use only these columns: names, numbers from 1, or ranges such as A1..O5
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<String>,
    /// The same, from a file with one on each line
    #[arg(long, value_name = "FILE")]
    columns_from: Option<PathBuf>,
    /// Leave out these columns, which may hold text
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    drop: Vec<String>,
    /// Leave out these rows
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    drop_rows: Vec<String>,
}

/// Those options, with their files read.
pub struct Selection {
    pub rows: Side,
    pub columns: Side,
}

pub struct Side {
    noun: &'static str,
    pub names: Option<(PathBuf, Vec<String>)>,
    pub choice: Choice,
}

impl SelectionArgs {
    pub fn load(&self, is_transposed: bool) -> Result<Selection> {
        let trimmed = |items: &[String]| items.iter().map(|item| item.trim().to_owned()).collect();
        let side = |noun, file: &Option<PathBuf>, keep, drop, is_across: bool| {
            let names = file.as_deref().map(read_names).transpose()?;
            let choice = Choice { keep, drop, names: self.id_column.clone().filter(|_| is_across) };
            anyhow::Ok(Side { noun, names: file.clone().zip(names), choice })
        };
        let mut keep: Vec<String> = trimmed(&self.columns);
        if let Some(path) = &self.columns_from {
            keep.extend(read_names(path)?);
            ensure!(!keep.is_empty(), "{} names no columns", path.display());
        }
        Ok(Selection {
            rows: side(
                "row",
                &self.sample_names,
                Vec::new(),
                trimmed(&self.drop_rows),
                is_transposed,
            )?,
            columns: side("column", &self.column_names, keep, trimmed(&self.drop), !is_transposed)?,
        })
    }
}

impl Selection {
    pub fn leaves_out_any(&self) -> bool {
        !(self.rows.choice.is_everything() && self.columns.choice.is_everything())
    }

    /// Returns how many columns there were and which were kept, unless all were.
    pub fn apply(self, data: &mut Dataset) -> Result<Option<(usize, Vec<usize>)>> {
        let (rows, columns) = data.shape();
        for (side, named) in [(&self.rows, &data.column_names), (&self.columns, &data.row_names)] {
            if let Some(item) = &side.choice.names {
                ensure!(named.is_some(), "--id-column {item} is not a column of a table");
            }
        }
        if let Some(indices) = self.rows.settle(rows, &mut data.row_names, &mut data.notes)? {
            // A row keeps the number that it has in the file.
            data.row_names.get_or_insert_with(|| numbered("row", rows));
            data.select_rows(&indices)?;
        }
        let retained = self.columns.settle(columns, &mut data.column_names, &mut data.notes)?;
        retained.iter().try_for_each(|indices| data.select_columns(indices))?;
        Ok(retained.map(|indices| (columns, indices)))
    }
}

impl Side {
    pub fn indices(&self, count: usize, names: Option<&[String]>) -> Result<Vec<usize>> {
        Ok(self.choice.indices(self.noun, count, names)?)
    }

    /// Attaches any names. Returns the positions that are chosen, unless all `count` are.
    fn settle(
        mut self,
        count: usize,
        names: &mut Option<Vec<String>>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Vec<usize>>> {
        let noun = self.noun;
        if let Some((path, list)) = self.names.take() {
            let (file, actual) = (path.display(), list.len());
            let hint = if actual == count + 1 { "; remove its heading, if it has one" } else { "" };
            ensure!(actual == count, "it has {count} {noun}s, but {file} has {actual} names{hint}");
            // Notes go into the report, which is passed on, so they name no directories.
            let file = path.file_name().unwrap_or_default().display();
            notes.push(format!("{noun}s named from {file}"));
            *names = Some(list);
        }
        if self.choice.is_everything() {
            return Ok(None);
        }
        let indices =
            Some(self.indices(count, names.as_deref())?).filter(|retained| retained.len() < count);
        notes.extend(
            indices.iter().map(|retained| format!("{noun}s left out: {}", count - retained.len())),
        );
        Ok(indices)
    }
}
