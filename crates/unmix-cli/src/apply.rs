//! `unmix apply`: a saved model of any kind, on new data.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use fit_core::{Capabilities, Stored};
use linalg_core::Matrix;
use serde_json::json;
use unmix_io::{Float, Matching, ModelFile, Preprocessing, Storage, Values};

use crate::dataset::DatasetMetadata;
use crate::input::{FORMATS, InputFile};
use crate::nmf::files::{self, IMPUTED, LABELS, WEIGHTS};
use crate::nmf::messages::explain;
use crate::output::{Output, numbered};
use crate::results::{MODEL, Results, SUMMARY};
use crate::{fa, ica as separation, missing_values};

const EXAMPLES: &str = "\
Examples:
  unmix apply topics/model.unmix new-counts.npz -o new-topics
  unmix apply programmes other-sample/ -o other --absent-as-zero
  unmix apply parts eeg.edf -o clean --remove 1,4";

const PLAIN: &str = nmf_mu::Model::<f64>::KIND;
const ORTHOGONAL: &str = nmf_ortho::Model::<f64>::KIND;
const VOLUME: &str = nmf_volume::Model::KIND;
const ICA: &str = ica::Model::KIND;
const FACTORS: &str = latent_fa::Model::KIND;

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A model file from the command, Python or Rust, or a directory of results
    model: PathBuf,
    #[arg(required = true, value_name = "INPUT", help = FORMATS)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Take the columns in the order of the file, whatever their names
    #[arg(long)]
    by_position: bool,
    /// Read the model's columns that the data lack as zeros, as for words or genes never counted
    #[arg(long, conflicts_with = "by_position")]
    absent_as_zero: bool,

    /// ICA: also write the recording without these sources, counting from 1
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = separation::source_number())]
    remove: Vec<usize>,
    /// ICA: print the Amari index against this mixing matrix, such as another run's mixing.csv
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Any NMF: also write the data with their missing values filled in
    #[arg(long)]
    impute: bool,
    /// Any NMF: treat negative values as zero instead of rejecting them
    #[arg(long)]
    clip_negative: bool,
    /// Factor analysis: the kind of scores [default: that of the fit]
    #[arg(long)]
    scores: Option<fa::ScoresName>,
    #[command(flatten)]
    source: InputFile,
}

/// The model at `path`, or in that directory, apart from its preprocessing.
fn open(path: &Path) -> Result<(ModelFile, Preprocessing)> {
    let path = if path.is_dir() { path.join(MODEL) } else { path.to_owned() };
    let read = || anyhow::Ok(ModelFile::from_bytes(&fs::read(&path)?)?.split()?);
    read().with_context(|| format!("cannot open the model {}", path.display()))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (file, steps) = open(&arguments.model)?;
    let mut results = arguments.output.open(&arguments.inputs, &arguments.files(file.kind())?)?;
    if file.entry("converged")? == Some(false) {
        eprintln!("warning: the model's fit ended before it converged");
    }
    let &Arguments { by_position, absent_as_zero, .. } = arguments;
    let how = Matching { by_position, absent_as_zero };
    arguments.source.options().validate_for(&arguments.inputs)?;
    let (data, values) = arguments.source.read_for(&arguments.inputs, &steps, how)?;
    if let Some(path) = &arguments.compare {
        separation::print_amari_index(&file.model()?, &separation::read_by_channel(path, &data)?)?;
    }
    match &values {
        Values::F32(storage) => apply(arguments, &file, &data, storage, &mut results),
        Values::F64(storage) => apply(arguments, &file, &data, storage, &mut results),
    }?;
    let model = arguments.model.to_string_lossy();
    results.summary(&data, &json!({ "model": model, "kind": file.kind() }))?;
    results.commit()?;
    arguments.output.say_where()
}

impl Arguments {
    /// The files for this `kind` of model, which the options must suit.
    fn files(&self, kind: &str) -> Result<Vec<&'static str>> {
        for (option, is_specified, kinds) in [
            ("--remove", !self.remove.is_empty(), &[ICA][..]),
            ("--compare", self.compare.is_some(), &[ICA]),
            ("--impute", self.impute, &[PLAIN, ORTHOGONAL, VOLUME]),
            ("--clip-negative", self.clip_negative, &[PLAIN, ORTHOGONAL, VOLUME]),
            ("--scores", self.scores.is_some(), &[FACTORS]),
        ] {
            ensure!(
                !is_specified || kinds.contains(&kind),
                "{option} is not for a model of kind {kind}"
            );
        }
        let mut names = match kind {
            PLAIN | VOLUME => vec![SUMMARY, WEIGHTS],
            ORTHOGONAL => vec![SUMMARY, WEIGHTS, LABELS],
            FACTORS => [&[SUMMARY][..], &fa::PER_SAMPLE].concat(),
            ICA => vec![SUMMARY],
            _ => bail!("the model is of kind {kind:?}, which needs a later unmix"),
        };
        names.extend(self.impute.then_some(IMPUTED));
        Ok(names)
    }
}

fn apply<T: Float>(
    arguments: &Arguments,
    file: &ModelFile,
    data: &DatasetMetadata,
    storage: &Storage<T>,
    results: &mut Results,
) -> Result<()> {
    let (x, mut marked, mut clipped) = (data.matrix(storage)?, Vec::new(), Vec::new());
    let x = data.preprocessing.mark_missing(&x, &mut marked);
    let x = match arguments.clip_negative {
        true => x.map(&mut clipped, |value| if value < T::ZERO { T::ZERO } else { value }),
        false => x.clone(),
    };
    match file.kind() {
        ICA => separation::write_signals(results, &file.model()?, &x, data, &arguments.remove)
            .map_err(|error| separation::explain(error, data)),
        FACTORS => {
            let kind =
                arguments.scores.map_or_else(|| fa::saved_scores(file), |name| Ok(name.into()));
            fa::score_new_rows(results, &file.model()?, &x, data, kind?)
        }
        _ => write_weights(arguments, file, data, x, results).map_err(|error| explain(error, data)),
    }
}

/// Writes the weights of `x` under any kind of NMF.
fn write_weights<T: Float>(
    arguments: &Arguments,
    file: &ModelFile,
    data: &DatasetMetadata,
    x: Matrix<'_, T>,
    results: &mut Results,
) -> Result<()> {
    let x = missing_values::observe(data, x, (&Capabilities::all("NMF"), &[]))?;
    let (weights, imputed) = match file.kind() {
        PLAIN => {
            let model = file.model::<nmf_mu::Model<T>>()?;
            (model.transform(&x)?, arguments.impute.then(|| model.impute(&x)).transpose()?)
        }
        ORTHOGONAL => {
            let model = file.model::<nmf_ortho::Model<T>>()?;
            files::write_labels(results, &data.rows, &model.predict(&x)?)?;
            (model.transform(&x)?, arguments.impute.then(|| model.impute(&x)).transpose()?)
        }
        _ => {
            let model = file.model::<nmf_volume::Model>()?;
            (model.transform(&x)?, arguments.impute.then(|| model.impute(&x)).transpose()?)
        }
    };
    imputed.iter().try_for_each(|imputed| files::write_imputed(results, data, imputed))?;
    let saved = file.entry::<Vec<String>>(files::NAMES_ENTRY)?;
    let names = saved.filter(|names| names.len() == weights.ncols());
    let names = names.unwrap_or_else(|| numbered("component", weights.ncols()));
    results.per_sample((WEIGHTS, &names), data, weights.as_ref())
}
