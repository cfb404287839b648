//! Reading a file as the options say, up to any weighting.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use unmix_io::{
    Dataset, DecimalMark, Matching, Order, Picked, Preprocessing, ReadError, ReadOptions,
    ReadProblem, RequestedColumns, Storage, TableError, Values,
};

use super::Part;
use super::metadata::MetadataArgs;
use super::selecting::{Selection, SelectionArgs};
use crate::parsing::Answer;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct InputFile {
    /// Whether a table's first row holds names [default: decided from the file]
    #[arg(long)]
    header: Option<Answer>,
    /// Whether a table's first column holds names [default: decided from the file]
    #[arg(long)]
    row_names: Option<Answer>,
    /// A table's decimal mark [default: decided from the file]
    #[arg(long)]
    decimal: Option<Decimal>,
    /// The precision to work in; f32 is about twice as fast [default: the file's; f64 for tables]
    #[arg(long)]
    float: Option<Float>,
    /// Whether a .npy file stays on the disk, as data larger than memory must [default: from 2 GiB]
    #[arg(long)]
    mmap: Option<Answer>,
    /// The file has a column for each sample; the options below speak of the transposed data
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "yes", value_name = "yes|no", hide_possible_values = true)]
    transpose: Option<Answer>,
    #[command(flatten)]
    selecting: SelectionArgs,
    #[command(flatten)]
    metadata: MetadataArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Float {
    F32,
    F64,
}

/// The chosen part of a file, with a row for each sample.
pub(super) struct File {
    pub path: PathBuf,
    pub data: Dataset,
    pub is_transposed: bool,
    /// How many columns there were and which were kept, unless all were.
    pub retained: Option<(usize, Vec<usize>)>,
}

type Model<'a> = Option<(&'a Preprocessing, Matching)>;

impl InputFile {
    pub(super) fn read(
        &self,
        paths: &[impl AsRef<Path>],
        part: Part<'_>,
        model: Model<'_>,
    ) -> Result<File> {
        let remembered = model.is_some_and(|(steps, _)| steps.transposed);
        let is_transposed = self.transpose.map_or(remembered, Answer::is_yes);
        let selection = self.selecting.load(is_transposed)?;
        let (path, mut data) = match paths {
            [path] => {
                let path = path.as_ref();
                (path.to_owned(), self.read_one((path, part), &selection, is_transposed, model)?)
            }
            _ => (joined_names(paths), unmix_io::read_recordings(paths)?),
        };
        if is_transposed {
            data.transpose();
            data.notes.push("transposed".into());
        }
        let arrange = || {
            self.metadata.describe_rows(&mut data)?;
            if selection.leaves_out_any() {
                self.require_memory(&mut data)?;
            }
            let retained = selection.apply(&mut data)?;
            self.metadata.describe_columns(&mut data)?;
            let shape = data.shape();
            data.values = match self.float {
                Some(Float::F32) => Values::F32(data.values.into_storage(shape)?),
                Some(Float::F64) => Values::F64(data.values.into_storage(shape)?),
                None => data.values,
            };
            anyhow::Ok((data, retained))
        };
        let (data, retained) = arrange().with_context(|| path.display().to_string())?;
        Ok(File { path, data, is_transposed, retained })
    }

    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            header: self.header.map(Answer::is_yes),
            row_names: self.row_names.map(Answer::is_yes),
            mapped: self.mmap.map(Answer::is_yes),
            decimal: self.decimal.map(|mark| match mark {
                Decimal::Point => DecimalMark::Point,
                Decimal::Comma => DecimalMark::Comma,
            }),
        }
    }

    /// The options for a further file, whose columns are found by the steps that the first took.
    pub fn for_other_rows(&self) -> Self {
        Self { selecting: SelectionArgs::default(), metadata: MetadataArgs::default(), ..*self }
    }

    /// Tells the reader which of the file's columns will be used, since the others may hold text.
    fn read_one(
        &self,
        (path, part): (&Path, Part<'_>),
        selection: &Selection,
        is_transposed: bool,
        model: Model<'_>,
    ) -> Result<Dataset> {
        let options = self.options();
        if let Some(choose) = part {
            let cut = if is_transposed { Order::ColumnMajor } else { Order::RowMajor };
            return Ok(unmix_io::read_array_part(path, &options, cut, choose)?);
        }
        let side = if is_transposed { &selection.rows } else { &selection.columns };
        let by_position;
        let requested = match (&side.names, model) {
            (Some((_, names)), _) if !side.choice.is_everything() => {
                let (from, indices) = (names.len(), side.indices(names.len(), Some(names))?);
                by_position = Preprocessing {
                    picked: Some(Picked { from, places: indices }),
                    ..Default::default()
                };
                RequestedColumns::ByModel(&by_position)
            }
            (None, Some((steps, how)))
                if side.choice.is_everything() && !is_transposed && !how.by_position =>
            {
                RequestedColumns::ByModel(steps)
            }
            _ => RequestedColumns::Chosen(&side.choice),
        };
        unmix_io::read_columns(path, &options, requested).map_err(|error| {
            match is_transposed && is_about_a_column(&error) {
                true => anyhow!(error.to_string().replace("--drop ", "--drop-rows ")),
                false => error.into(),
            }
        })
    }

    pub fn insists_on_mapping(&self) -> bool {
        self.mmap.is_some_and(Answer::is_yes)
    }

    /// For a step that reads a mapped array into memory.
    pub(super) fn require_memory(&self, data: &mut Dataset) -> Result<()> {
        let note = data.notes.iter().position(|note| note == unmix_io::LEFT_ON_DISK);
        ensure!(
            note.is_none() || self.mmap.is_none(),
            "choosing rows or columns, and weighting counts, need the data in memory; leave out --mmap yes"
        );
        note.map(|index| data.notes.remove(index));
        Ok(())
    }
}

/// Such as `left.wav + right.wav`.
fn joined_names(paths: &[impl AsRef<Path>]) -> PathBuf {
    let names = paths.iter().map(|path| path.as_ref().file_name().unwrap_or_default());
    Vec::from_iter(names).join(" + ".as_ref()).into()
}

pub(super) fn is_mapped(data: &Dataset) -> bool {
    matches!(data.values, Values::F32(Storage::Mapped(_)) | Values::F64(Storage::Mapped(_)))
}

fn is_about_a_column(error: &ReadError) -> bool {
    match &error.problem {
        ReadProblem::Table(TableError::NotANumber { advice, .. }) => advice.contains("--drop"),
        problem => matches!(problem, ReadProblem::Table(TableError::LabelColumn { .. })),
    }
}
