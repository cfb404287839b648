//! The files of a run, which arrive in their directory together.

mod samples;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use fit_core::Stored;
use linalg_core::faer::MatRef;
use serde::Serialize;
use serde_json::json;
use unmix_io::{ArrayWriter, Existing, ModelFile, Number, OutputFolder, write_table};
use unmix_report::Page;

use crate::cluster;
use crate::dataset::DatasetMetadata;

pub const SUMMARY: &str = "summary.json";
pub const MODEL: &str = "model.unmix";
pub const REPORT: &str = "report.html";
const NAMES: &str = "names.json";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Text, with the names of rows and columns
    Csv,
    /// NumPy arrays, with the names in names.json
    Npy,
}

impl Format {
    /// A `name` without an extension is that of a table.
    fn file_name(self, name: &str) -> String {
        match self {
            _ if name.contains('.') => name.to_owned(),
            Self::Csv => format!("{name}.csv"),
            Self::Npy => format!("{name}.npy"),
        }
    }
}

/// An entry of `names.json`. Rows that are only numbered are left out.
#[derive(Serialize)]
struct Names {
    rows: Option<Vec<String>>,
    columns: Vec<String>,
}

/// The fields that every `summary.json` ends with.
#[derive(Serialize)]
struct Summary<'a, S> {
    #[serde(flatten)]
    specific: S,
    input: &'a str,
}

pub struct Results {
    /// `None` on all ranks but the first, which alone writes.
    directory: Option<OutputFolder>,
    path: PathBuf,
    format: Format,
    /// The files that this command can write. Any that stay from an earlier run are pointed out.
    possible: Vec<String>,
    names: BTreeMap<String, Names>,
}

impl Results {
    /// Checks that files and tables of these `names` can be written, before any work is done.
    /// None of them will replace one of the `inputs`.
    pub fn new(
        path: PathBuf,
        existing: Existing,
        format: Format,
        inputs: &[PathBuf],
        names: &[&str],
    ) -> Result<Self> {
        let mut directory =
            cluster::is_first().then(|| OutputFolder::check(&path, &[], existing)).transpose()?;
        if let Some(directory) = &mut directory {
            inputs.iter().for_each(|input| directory.protect_input(input));
        }
        let possible = [NAMES, MODEL, REPORT].map(String::from).into();
        let mut results = Self { directory, path, format, possible, names: BTreeMap::new() };
        results.expect(names)?;
        results.expect(if format == Format::Npy { &[NAMES] } else { &[] })?;
        Ok(results)
    }

    /// The same for more of them, such as those that depend on the input.
    pub fn expect(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        if let Some(directory) = &self.directory {
            for name in names {
                directory.check_name(&self.format.file_name(name.as_ref()))?;
            }
        }
        self.could_write(names);
        Ok(())
    }

    /// Names files that this command writes under other options.
    pub fn could_write(&mut self, names: &[impl AsRef<str>]) {
        for name in names.iter().map(AsRef::as_ref) {
            self.possible.extend([Format::Csv, Format::Npy].map(|format| format.file_name(name)));
            self.possible.extend(samples::cube_files(name).into_iter().flatten());
        }
    }

    pub fn file(
        &mut self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        Ok(self.directory.as_mut().map_or(Ok(()), |directory| directory.write(name, contents))?)
    }

    /// Writes the table `stem`. `corner` says what its rows are.
    pub fn table<T: Number>(
        &mut self,
        (stem, corner): (&str, &str),
        rows: &[String],
        columns: &[impl AsRef<str>],
        value: impl Fn(usize, usize) -> T + Sync,
    ) -> Result<()> {
        // One copy of the writers for each type of number is enough.
        let value: &(dyn Fn(usize, usize) -> T + Sync) = &value;
        let (format, columns) = (self.format, self.list_names(stem, Some(rows), columns));
        self.file(&format.file_name(stem), |out| match format {
            Format::Csv => write_table(out, corner, rows, &columns, value),
            Format::Npy => {
                let mut array = ArrayWriter::new(out, (rows.len(), columns.len()))?;
                array.write(rows.len(), value)?;
                array.finish()
            }
        })
    }

    pub fn matrix<T: Number>(
        &mut self,
        table: (&str, &str),
        rows: &[String],
        columns: &[String],
        matrix: MatRef<'_, T>,
    ) -> Result<()> {
        self.table(table, rows, columns, |i, j| matrix[(i, j)])
    }

    pub fn summary(&mut self, data: &DatasetMetadata, summary: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(&Summary {
            specific: summary,
            input: &data.input_summary,
        })?;
        self.file(SUMMARY, |out| writeln!(out, "{text}"))
    }

    pub fn report(&mut self, page: &Page) -> Result<()> {
        self.file(REPORT, |out| write!(out, "{page}"))
    }

    /// Saves `model` with all that it takes to apply it to data like these. `about` are further
    /// entries of its metadata.
    pub fn model(
        &mut self,
        model: &impl Stored,
        data: &DatasetMetadata,
        about: &[(&str, serde_json::Value)],
    ) -> Result<()> {
        let mut file = ModelFile::new(model).with_preprocessing(&data.preprocessing);
        file.metadata.extend(about.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        let bytes = file.to_bytes()?;
        self.file(MODEL, |out| out.write_all(&bytes))
    }

    /// Moves every file into place.
    pub fn commit(mut self) -> Result<()> {
        if !self.names.is_empty() {
            let text = json!(self.names);
            self.file(NAMES, |out| writeln!(out, "{text}"))?;
        }
        let Self { directory: Some(directory), path, mut possible, .. } = self else {
            return Ok(());
        };
        possible.retain(|name| !directory.has(name) && path.join(name).exists());
        possible.sort();
        possible.dedup();
        directory.commit()?;
        if !possible.is_empty() {
            let (directory, names) = (path.display(), possible.join(", "));
            eprintln!("warning: left from an earlier run in {directory}: {names}");
        }
        Ok(())
    }

    /// Keeps the names of a table that cannot hold them, and returns those of its columns.
    fn list_names(
        &mut self,
        stem: &str,
        rows: Option<&[String]>,
        columns: &[impl AsRef<str>],
    ) -> Vec<String> {
        let columns: Vec<String> = columns.iter().map(|name| name.as_ref().to_owned()).collect();
        if self.format == Format::Npy {
            let names = Names { rows: rows.map(<[String]>::to_vec), columns: columns.clone() };
            self.names.insert(stem.to_owned(), names);
        }
        columns
    }
}
