//! The options of `unmix ica`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use ica::{Contrast, Density, Ica, Options, Sobi, Solver};

use crate::checkpoints::CheckpointArgs;
use crate::input::{FORMATS, InputArgs};
use crate::output::Output;
use crate::parsing::parse_seconds;

const EXAMPLES: &str = "\
Examples:
  unmix ica left.wav right.wav -o voices
  unmix ica eeg.edf -o parts --drop ECG --starts 5
  unmix apply parts eeg.edf -o clean --remove 1,4";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    #[arg(required = true, help = format!("{FORMATS}; or several .wav files recorded together; with --mpi, any number"))]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    /// Also write the recording without these sources, counting from 1
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = source_number())]
    pub remove: Vec<usize>,
    /// Print the Amari index against this mixing matrix, such as another run's mixing.csv
    #[arg(long, value_name = "FILE")]
    pub compare: Option<PathBuf>,
    #[command(flatten)]
    pub fitting: Fitting,
    #[command(flatten)]
    pub checkpoints: CheckpointArgs,
    #[command(flatten)]
    pub reading: InputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Fitting")]
pub struct Fitting {
    /// The number of sources, sought within the leading principal components [default: the rank]
    #[arg(short = 'k', long, value_name = "K")]
    components: Option<usize>,
    /// The number of independent directions in the data [default: detected]
    #[arg(long, value_name = "N")]
    rank: Option<usize>,
    /// The algorithm
    #[arg(long, default_value = "picard-o")]
    solver: SolverName,
    /// For picard and infomax: what the sources are taken to be like [default: extended]
    #[arg(long)]
    density: Option<DensityName>,
    /// For fastica and deflation: the measure of distance from a Gaussian [default: logcosh]
    #[arg(long)]
    contrast: Option<ContrastName>,
    /// For sobi: the number of lags, of which at most a third of the samples are used [default: 100]
    #[arg(long, value_name = "N")]
    lags: Option<usize>,
    /// Keep the best of this many fits, and report how stable each source is over them
    #[arg(long, default_value_t = 1, value_name = "N")]
    starts: usize,
    /// The seed of the random starts
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// Start from the unmixing.csv in this directory
    #[arg(long, value_name = "DIR")]
    pub warm_start: Option<PathBuf>,
    /// Converge below this [default: 1e-7 for picard and infomax, 1e-8 for the others]
    #[arg(long, value_name = "X")]
    tolerance: Option<f64>,
    /// The most iterations of one start; for deflation, of one source [default: 500 to 2000]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Begin no iteration after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SolverName {
    /// Fast, for super-Gaussian and flat sources alike; they come out uncorrelated
    PicardO,
    /// The maximum of the likelihood, which Infomax seeks, found fast
    Picard,
    /// The same maximum by the natural gradient
    Infomax,
    /// The same maximum by the plain gradient
    PlainInfomax,
    /// FastICA on all the sources at once
    Fastica,
    /// FastICA on one source after another
    Deflation,
    /// Fourth cumulants; needs no random start
    Jade,
    /// Lagged covariances, for time series whose spectra differ; they may be Gaussian
    Sobi,
}

#[derive(Clone, Copy, ValueEnum)]
enum DensityName {
    /// Peaked or flat, as each turns out to be
    Extended,
    /// Peaked, as in the original Infomax
    Logistic,
    /// Peaked, with the score tanh
    Sech,
}

#[derive(Clone, Copy, ValueEnum)]
enum ContrastName {
    Logcosh,
    Exp,
    Cube,
}

/// Sources count from 1.
pub fn source_number() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

impl Fitting {
    /// The fit that these options describe, apart from a start that is in a file.
    pub fn create_estimator(&self) -> Result<Ica> {
        let mut options = Options::default();
        (options.components, options.rank, options.solver) =
            (self.components, self.rank, self.solver()?);
        (options.starts, options.seed, options.tolerance) =
            (self.starts, self.seed, self.tolerance);
        (options.max_iterations, options.time_limit) = (self.max_iterations, self.time_limit);
        Ok(Ica::new().with_options(options))
    }

    fn solver(&self) -> Result<Solver> {
        let density = match self.density {
            Some(DensityName::Extended) | None => Density::Extended,
            Some(DensityName::Logistic) => Density::Logistic,
            Some(DensityName::Sech) => Density::Sech,
        };
        let contrast = match self.contrast {
            Some(ContrastName::Logcosh) | None => Contrast::LogCosh,
            Some(ContrastName::Exp) => Contrast::Exp,
            Some(ContrastName::Cube) => Contrast::Cube,
        };
        let solver = match self.solver {
            SolverName::PicardO => Solver::PicardO,
            SolverName::Picard => Solver::Picard(density),
            SolverName::Infomax => Solver::Infomax(density),
            SolverName::PlainInfomax => Solver::PlainInfomax(density),
            SolverName::Fastica => Solver::FastIca(contrast),
            SolverName::Deflation => Solver::Deflation(contrast),
            SolverName::Jade => Solver::Jade,
            SolverName::Sobi => {
                Solver::Sobi { lag_count: self.lags.unwrap_or(Sobi::DEFAULT_LAG_COUNT) }
            }
        };
        if self.density.is_some() && solver.density().is_none() {
            bail!("--density needs --solver picard, infomax or plain-infomax");
        }
        if self.contrast.is_some() && !matches!(solver, Solver::FastIca(_) | Solver::Deflation(_)) {
            bail!("--contrast needs --solver fastica or deflation");
        }
        if self.lags.is_some() && !matches!(solver, Solver::Sobi { .. }) {
            bail!("--lags needs --solver sobi");
        }
        Ok(solver)
    }
}
