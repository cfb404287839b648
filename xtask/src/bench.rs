//! The benchmarks.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::shell::{self, cargo};
use crate::{peers, python};

#[derive(Args)]
pub struct Arguments {
    /// The directory of real data sets; without it their rows are skipped
    #[arg(long)]
    data: Option<PathBuf>,
    /// Run only the race, with these arguments; `-- --help` lists them
    #[arg(last = true)]
    race: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.race.is_empty() {
        shell::run(&mut cargo("bench --locked --package unmix-benches"))?;
    }
    let mut race = cargo("run --locked --release --package unmix-benches --bin race --");
    let python = peers::python();
    if let Ok(python) = &python
        && will_print("python", &arguments.race)
    {
        python::install(python, "release")?;
    }
    if will_print("command", &arguments.race) {
        race.env("UNMIX_COMMAND", shell::build_command("release")?);
    }
    for (variable, installed) in [("UNMIX_PYTHON", python), ("UNMIX_RSCRIPT", peers::rscript())] {
        match installed {
            Ok(interpreter) => _ = race.env(variable, interpreter),
            // The race names the peer that it goes without.
            Err(error) => eprintln!("{error:#}"),
        }
    }
    if let Some(directory) = &arguments.data {
        race.arg("--data").arg(path::absolute(directory)?);
    }
    shell::run(race.args(&arguments.race))
}

pub fn survey(only: &[String]) -> Result<()> {
    let python = peers::python()?;
    python::install(&python, "release")?;
    let mut survey = shell::command(python, "benches/survey/main.py");
    survey.env("UNMIX_COMMAND", shell::build_command("release")?);
    // Or OpenBLAS's idle threads spin for a tenth of a second, on the cores that unmix needs next.
    shell::run(survey.env("OPENBLAS_THREAD_TIMEOUT", "20").args(only))
}

/// Whether the race will print this `table`: if it is named, or if none is. Tables come first.
fn will_print(table: &str, race: &[String]) -> bool {
    race.first().is_none_or(|first| first.starts_with('-')) || race.iter().any(|word| word == table)
}
