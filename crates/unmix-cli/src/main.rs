//! The `unmix` command.
//!
//! Invariant: holds no mathematics. Results go to files and standard output, messages to standard
//! error.

mod apply;
mod checkpoints;
mod cluster;
mod dataset;
mod device;
mod fa;
mod grid;
mod ica;
mod input;
mod interrupt;
mod missing_values;
mod nmf;
mod output;
mod parsing;
mod progress;
mod rank;
mod report;
mod results;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use nmf_volume::Criterion;

use crate::nmf::{orthogonal, plain, volume};

const EXAMPLES: &str = "\
Examples:
  unmix nmf counts.npz -k 20 --tf-idf --column-names vocabulary.txt -o topics
  unmix fa answers.csv -k 5 --drop age,sex -o traits
  unmix ica left.wav right.wav -o voices
  unmix apply topics new-counts.npz -o new-topics";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  unmix completions bash > ~/.local/share/bash-completion/completions/unmix
  unmix completions fish > ~/.config/fish/completions/unmix.fish
  source <(unmix completions zsh)";

/// Splits a data matrix into its hidden parts
#[derive(Parser)]
#[command(name = "unmix", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the result is the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// For a fit under mpirun: each rank takes a range of one .npy file, or some of several files
    #[arg(long, global = true)]
    mpi: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Non-negative matrix factorisation: data ≈ weights × components
    Nmf(plain::Arguments),
    /// Orthogonal NMF: clusters of samples, or parts that do not overlap
    Onmf(orthogonal::Arguments),
    /// Unmixing by the components that enclose the samples most tightly
    Minvol(volume::Arguments),
    /// Unmixing by the weights that are spread most widely
    Maxvol(volume::MaxVolArguments),
    /// Choose the number of components of an NMF, or a penalty, by its error on held-out entries
    Rank(rank::Arguments),
    /// Factor analysis: explain the correlations of variables by a few hidden factors
    Fa(fa::Arguments),
    /// Independent component analysis: separate the sources that a recording mixes
    Ica(ica::Arguments),
    /// Apply a saved model to new data
    Apply(apply::Arguments),
    /// Print a script that lets a shell complete commands and options
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    let mut program = Cli::command();
    let matches = program.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let subcommand = matches.subcommand_name().and_then(|name| program.find_subcommand(name));
    let report_outcome = |outcome| report_outcome(outcome, subcommand.unwrap_or(&program));
    if !cli.mpi {
        return report_outcome(run(cli));
    }
    let command = || {
        cluster::reject_uncovered(&program, &matches)?;
        run(cli)
    };
    cluster::run(command, report_outcome)
}

/// `message`, with the flag of `command` for each option that the library names by its identifier.
fn name_flags(message: String, command: &clap::Command) -> String {
    let flags = command.get_arguments().filter_map(clap::Arg::get_long);
    flags.fold(message, |text, flag| {
        text.replace(&format!("`{}`", flag.replace('-', "_")), &format!("--{flag}"))
    })
}

fn report_outcome(outcome: Result<()>, command: &clap::Command) -> ExitCode {
    match outcome {
        Ok(()) if interrupt::was_pressed() => interrupt::EXIT_STATUS.into(),
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if cluster::is_first() {
                eprintln!("error: {}", name_flags(format!("{error:#}"), command));
            }
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    // Zero asks rayon for its default.
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0)).build_global()?;
    match cli.command {
        Command::Nmf(arguments) => arguments.run(),
        Command::Onmf(arguments) => arguments.run(),
        Command::Minvol(arguments) => arguments.run(Criterion::MinVol, Default::default()),
        Command::Maxvol(arguments) => arguments.run(),
        Command::Rank(arguments) => rank::run(&arguments),
        Command::Fa(arguments) => fa::run(&arguments),
        Command::Ica(arguments) => ica::run(&arguments),
        Command::Apply(arguments) => apply::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unmix", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
