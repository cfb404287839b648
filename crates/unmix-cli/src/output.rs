//! Where results go, and what every command says at the end of a fit.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fit_core::{Report, Stop};
use serde::Serialize;
use unmix_io::Existing;

use crate::cluster;
use crate::results::{Format, Results};

#[derive(Args)]
pub struct Output {
    /// The directory for the results
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub directory: PathBuf,
    #[command(flatten)]
    writing: Writing,
}

/// The same, for a command whose printed results may be enough.
#[derive(Args)]
pub struct OptionalOutput {
    /// Also write the results to this directory
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub directory: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Args)]
struct Writing {
    /// Replace results that are already in the directory
    #[arg(long, requires = "directory")]
    overwrite: bool,
    /// The format of the tables
    #[arg(long, default_value = "csv", requires = "directory")]
    format: Format,
}

impl Writing {
    fn open(&self, directory: PathBuf, inputs: &[PathBuf], names: &[&str]) -> Result<Results> {
        let existing = if self.overwrite { Existing::Overwrite } else { Existing::Refuse };
        Results::new(directory, existing, self.format, inputs, names)
    }
}

impl Output {
    /// Checks that files and tables of these `names` can be written, before any work is done.
    pub fn open(&self, inputs: &[PathBuf], names: &[&str]) -> Result<Results> {
        self.writing.open(self.directory.clone(), inputs, names)
    }

    pub fn say_where(&self) -> Result<()> {
        if cluster::is_first() {
            writeln!(io::stdout(), "Results are in {}", self.directory.display())?;
        }
        Ok(())
    }
}

impl OptionalOutput {
    /// As [`Output::open`].
    pub fn open(&self, inputs: &[PathBuf], names: &[&str]) -> Result<Option<Results>> {
        self.directory
            .clone()
            .map(|directory| self.writing.open(directory, inputs, names))
            .transpose()
    }
}

/// The fields that the `summary.json` of every fit has.
#[derive(Serialize)]
pub struct RunSummary<'a> {
    iterations: usize,
    converged: bool,
    seconds: f64,
    stop: Stop,
    warnings: &'a [String],
    start_objectives: &'a [f64],
    history: &'a [f64],
}

impl<'a> RunSummary<'a> {
    /// `warnings` are the report's, in words.
    pub fn new<W>(report: &'a Report<W>, warnings: &'a [String]) -> Self {
        let Report { iterations, seconds, stop, ref start_objectives, ref history, .. } = *report;
        Self {
            iterations,
            converged: report.converged(),
            seconds,
            stop,
            warnings,
            start_objectives,
            history,
        }
    }
}

/// The warning for a fit that was cut short. `alternative` is a way on besides raising the limit.
pub fn unconverged(stop: Stop, alternative: &str) -> Option<String> {
    let remedy = match stop {
        Stop::IterationLimit => format!("; raise --max-iterations{alternative}"),
        Stop::TimeLimit => format!("; raise --time-limit{alternative}"),
        Stop::Cancelled => "; the results are those of its last iteration".into(),
        _ => String::new(),
    };
    (!stop.is_converged()).then(|| format!("the fit {stop} before it converged{remedy}"))
}

/// `stem_1`, `stem_2` and so on.
pub fn numbered(stem: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{stem}_{number}")).collect()
}
