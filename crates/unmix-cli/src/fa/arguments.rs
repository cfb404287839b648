//! The options of `unmix fa`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use latent_fa::{Criterion, FactorAnalysis, Method, Missing, Rotation, Scores};

use crate::input::{FORMATS, InputArgs};
use crate::output::OptionalOutput;
use crate::parsing::{Answer, parse_range, parse_seconds};

const EXAMPLES: &str = "\
Examples:
  unmix fa answers.csv                        how many factors are there?
  unmix fa answers.csv -k 5 --ordinal --columns A1..O5 -o traits
  unmix fa correlations.csv --samples 145 -k 4 --rotation varimax";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    #[arg(required = true, value_name = "INPUT", help = format!("{FORMATS}; with --mpi, any number; with --samples, a correlation or covariance matrix"))]
    pub inputs: Vec<PathBuf>,
    /// The number of factors, or a range such as 1-8 to compare [default: compare up to 10]
    #[arg(short = 'k', long, value_name = "K", value_parser = parse_factors)]
    pub factors: Option<Factors>,
    #[command(flatten)]
    pub output: OptionalOutput,

    /// The input is a correlation or covariance matrix of this many samples
    #[arg(long, value_name = "N", conflicts_with_all = ["ordinal", "missing", "tf_idf", "log_normalize"], help_heading = "Model")]
    pub samples: Option<usize>,
    /// The variables are ordered categories; analyse their polychoric correlations
    #[arg(long, help_heading = "Model")]
    ordinal: bool,
    /// How to extract the factors
    #[arg(long, default_value = "ml", help_heading = "Model")]
    method: MethodName,
    /// What to do about missing values
    #[arg(long, default_value = "fiml", help_heading = "Model")]
    missing: MissingName,
    /// Values that mark a missing one, such as -99; or none
    #[arg(long, value_name = "LIST", value_parser = MissingCodes::parse, allow_hyphen_values = true, conflicts_with_all = ["tf_idf", "log_normalize"], help_heading = "Model")]
    pub missing_codes: Option<MissingCodes>,
    /// The least fraction of a variable's variance that is its own; R uses 0.005 [default: 1e-6]
    #[arg(long, value_name = "X", help_heading = "Model")]
    min_uniqueness: Option<f64>,

    /// The rotation; varimax, quartimax and orthogonal-target keep the factors uncorrelated
    #[arg(long, default_value = "oblimin", help_heading = "Rotation")]
    rotation: RotationName,
    /// For a target rotation: a table with a header that names the factors, and a row for each variable; empty cells are free
    #[arg(long, value_name = "FILE", help_heading = "Rotation")]
    pub target: Option<PathBuf>,
    /// Kaiser's normalisation [default: yes for varimax and promax]
    #[arg(long, help_heading = "Rotation")]
    kaiser: Option<Answer>,
    /// Oblimin's gamma (0), geomin's epsilon (0.01) or promax's power (4)
    #[arg(long, value_name = "X", help_heading = "Rotation")]
    rotation_parameter: Option<f64>,
    /// Keep the best of this many rotations [default: 10; 30 for geomin and targets]
    #[arg(long, value_name = "N", help_heading = "Rotation")]
    rotation_starts: Option<usize>,

    /// Print only loadings of at least this size, and each variable's largest
    #[arg(long, default_value_t = 0.3, value_name = "X", help_heading = "Results")]
    pub cutoff: f64,
    /// The kind of factor scores to write
    #[arg(long, default_value = "regression", help_heading = "Results")]
    pub scores: ScoresName,
    /// Write the scores and likelihoods of the rows in this file, in place of the input's
    #[arg(long, value_name = "FILE", requires = "directory", help_heading = "Results")]
    pub score: Option<PathBuf>,
    /// Also write the covariance and precision matrices that the model implies
    #[arg(long, requires = "directory", help_heading = "Results")]
    pub implied: bool,

    /// Keep the best of this many extractions; all but the first start at random
    #[arg(long, default_value_t = 1, value_name = "N", help_heading = "Search")]
    starts: usize,
    /// The seed of random starts, folds and simulations
    #[arg(long, default_value_t = 0, value_name = "S", help_heading = "Search")]
    seed: u64,
    /// Converge below this [default: 1e-6; 1e-9 for em]
    #[arg(long, value_name = "X", help_heading = "Search")]
    tolerance: Option<f64>,
    /// The most iterations of one start [default: 1000; 10000 for em and pa]
    #[arg(long, value_name = "N", help_heading = "Search")]
    max_iterations: Option<usize>,
    /// Begin no iteration of an extraction after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Search")]
    time_limit: Option<Duration>,

    #[command(flatten)]
    pub reading: InputArgs,
}

#[derive(Clone)]
pub enum Factors {
    One(usize),
    Range(RangeInclusive<usize>),
}

fn parse_factors(text: &str) -> Result<Factors, &'static str> {
    text.trim().parse().map(Factors::One).or_else(|_| parse_range(text).map(Factors::Range))
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Maximum likelihood
    Ml,
    /// The same by expectation–maximisation, which is slower
    Em,
    /// Minimum residual, or unweighted least squares
    Minres,
    /// Iterated principal axes
    Pa,
    /// Probabilistic PCA, in the variables' own units
    Ppca,
}

#[derive(Clone, Copy, ValueEnum)]
enum MissingName {
    /// Full-information maximum likelihood; pairwise with --ordinal
    Fiml,
    /// Each correlation from the rows that have both values
    Pairwise,
    /// Only complete rows
    Listwise,
}

#[derive(Clone, Copy, ValueEnum)]
enum RotationName {
    Oblimin,
    Geomin,
    Promax,
    Varimax,
    Quartimax,
    Target,
    OrthogonalTarget,
    None,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ScoresName {
    /// The posterior mean, which has the least error
    Regression,
    /// Weighted least squares, which does not shrink
    Bartlett,
}

impl From<ScoresName> for Scores {
    fn from(name: ScoresName) -> Self {
        match name {
            ScoresName::Regression => Self::PosteriorMean,
            ScoresName::Bartlett => Self::Bartlett,
        }
    }
}

impl Arguments {
    /// The analysis that these options describe. A comparison replaces its number of factors.
    pub fn create_estimator(&self) -> Result<FactorAnalysis> {
        let factors = if let Some(Factors::One(factors)) = self.factors { factors } else { 1 };
        let mut options = *FactorAnalysis::new(factors).options();
        options.method = match self.method {
            MethodName::Ml => Method::MaximumLikelihood,
            MethodName::Em => Method::Em,
            MethodName::Minres => Method::MinimumResidual,
            MethodName::Pa => Method::PrincipalAxis,
            MethodName::Ppca => Method::Ppca,
        };
        options.missing = match self.missing {
            MissingName::Fiml => Missing::FullInformation,
            MissingName::Pairwise => Missing::Pairwise,
            MissingName::Listwise => Missing::Listwise,
        };
        options.min_uniqueness = self.min_uniqueness.unwrap_or(options.min_uniqueness);
        (options.ordinal, options.rotation) = (self.ordinal, self.rotation()?);
        (options.starts, options.seed, options.tolerance) =
            (self.starts, self.seed, self.tolerance);
        (options.max_iterations, options.time_limit) = (self.max_iterations, self.time_limit);
        Ok(FactorAnalysis::new(0).with_options(options))
    }

    fn rotation(&self) -> Result<Option<Rotation>> {
        match (
            matches!(self.rotation, RotationName::Target | RotationName::OrthogonalTarget),
            &self.target,
        ) {
            (true, None) => bail!("a target rotation needs --target FILE"),
            (false, Some(_)) => {
                bail!("--target needs --rotation target or --rotation orthogonal-target")
            }
            _ => {}
        }
        let mut rotation = match self.rotation {
            RotationName::Oblimin => Rotation::oblimin(),
            RotationName::Geomin => Rotation::geomin(),
            RotationName::Promax => Rotation::promax(),
            RotationName::Varimax => Rotation::varimax(),
            RotationName::Quartimax => Rotation::quartimax(),
            RotationName::Target => Rotation::new(Criterion::Target { is_oblique: true }),
            RotationName::OrthogonalTarget => {
                Rotation::new(Criterion::Target { is_oblique: false })
            }
            RotationName::None
                if self.kaiser.is_some()
                    || self.rotation_parameter.is_some()
                    || self.rotation_starts.is_some() =>
            {
                bail!(
                    "--rotation none takes no --kaiser, --rotation-parameter or --rotation-starts"
                )
            }
            RotationName::None => return Ok(None),
        };
        if let Some(value) = self.rotation_parameter {
            match &mut rotation.criterion {
                Criterion::Oblimin { gamma: parameter }
                | Criterion::Geomin { epsilon: parameter }
                | Criterion::Promax { power: parameter } => *parameter = value,
                other => bail!("{other} takes no --rotation-parameter"),
            }
        }
        rotation.kaiser = self.kaiser.map_or(rotation.kaiser, Answer::is_yes);
        rotation.starts = self.rotation_starts.unwrap_or(rotation.starts);
        Ok(Some(rotation))
    }
}

/// The values that stand for a missing one.
#[derive(Clone)]
pub struct MissingCodes(pub Vec<f64>);

impl MissingCodes {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let codes = text.split(',').filter(|_| text != "none").map(|code| code.trim().parse());
        codes
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(|_| "expected numbers such as -99,98, or none")
    }
}
