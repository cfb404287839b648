//! The options that the NMF commands share. `unmix rank` takes some of them too.

use nmf_mu::Specified;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use fit_core::StopRule;
use nmf_mu::{Loss, Start};

use super::consensus::ConsensusArgs;
use crate::checkpoints::CheckpointArgs;
use crate::device::DeviceArgs;
use crate::input::{FORMATS, InputArgs};
use crate::missing_values::MissingArgs;
use crate::output::Output;
use crate::parsing::parse_seconds;

#[derive(Args)]
pub struct FitArgs {
    #[arg(required = true, value_name = "INPUT", help = format!("{FORMATS}; with --mpi, any number"))]
    pub inputs: Vec<PathBuf>,
    /// The number of components
    #[arg(short = 'k', long = "components", value_name = "K")]
    pub component_count: usize,
    #[command(flatten)]
    pub output: Output,
    /// Also write the data with their missing values filled in
    #[arg(long)]
    pub impute: bool,
    /// Start from the weights.csv and components.csv that any NMF wrote to this directory
    #[arg(long, value_name = "DIR", conflicts_with = "start", help_heading = "Search")]
    pub warm_start: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub consensus: ConsensusArgs,
    #[command(flatten)]
    pub checkpoints: CheckpointArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
    #[command(flatten)]
    pub missing_values: MissingArgs,
    #[command(flatten)]
    pub reading: InputArgs,
}

#[derive(Args)]
pub struct SearchArgs {
    /// The initialization [default: an NNDSVD; clusters of the leading singular vectors for onmf; spa for the volume models]
    #[arg(long, value_parser = create_name_parser(&Start::ALL, Start::name), help_heading = "Search")]
    pub start: Option<Start>,
    /// Keep the best of this many fits; all but the first start at random [default: 1; up to 8 for nmf of small data]
    #[arg(long, value_name = "N", help_heading = "Search")]
    starts: Option<usize>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0, value_name = "S", help_heading = "Search")]
    pub seed: u64,

    /// Converge when five iterations each lower the objective by about this fraction of it [default: 1e-4; for the volume models 1e-6, of lambda]
    #[arg(long, value_name = "X", help_heading = "Stopping")]
    tolerance: Option<f64>,
    /// The most iterations of one start [default: 500; 1000 for onmf; 5000 for the volume models]
    #[arg(long, value_name = "N", help_heading = "Stopping")]
    max_iterations: Option<usize>,
    /// Also stop once the relative error is this low
    #[arg(long, value_name = "X", help_heading = "Stopping")]
    error_target: Option<f64>,
    /// Also stop once an iteration changes the factors by this fraction or less
    #[arg(long, value_name = "X", help_heading = "Stopping")]
    factor_change: Option<f64>,
    /// Begin no iteration after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Stopping")]
    time_limit: Option<Duration>,
}

impl SearchArgs {
    pub fn start_count(&self) -> usize {
        self.starts.unwrap_or(1)
    }

    pub fn specified(&self) -> Specified {
        Specified {
            starts: self.starts.is_some(),
            tolerance: self.tolerance.is_some(),
            max_iterations: self.max_iterations.is_some(),
        }
    }

    pub fn create_stop_rule(&self, default: StopRule) -> StopRule {
        StopRule {
            tolerance: self.tolerance.unwrap_or(default.tolerance),
            max_iterations: self.max_iterations.unwrap_or(default.max_iterations),
            error_target: self.error_target,
            factor_change: self.factor_change,
            time_limit: self.time_limit,
        }
    }
}

#[derive(Args, Default, PartialEq)]
pub struct LossArgs {
    /// frobenius (squared error) or kl (for counts); for plain NMF also is (for power spectra), or any β as a number
    #[arg(long, default_value = "frobenius", value_parser = parse_loss, help_heading = "Model")]
    pub loss: Loss,
    /// Treat negative values as zero instead of rejecting them
    #[arg(long, help_heading = "Model")]
    pub clip_negative: bool,
}

/// Parses any of these `values` from its name.
pub fn create_name_parser<V: Copy + Send + Sync>(
    values: &'static [V],
    get_name: fn(V) -> &'static str,
) -> impl TypedValueParser<Value = V> {
    PossibleValuesParser::new(values.iter().copied().map(get_name)).try_map(move |name| {
        values.iter().copied().find(|&value| get_name(value) == name).ok_or("unknown")
    })
}

fn parse_loss(text: &str) -> Result<Loss, &'static str> {
    match text.to_lowercase().as_str() {
        "frobenius" => Ok(Loss::Frobenius),
        "kl" | "kullback-leibler" => Ok(Loss::KullbackLeibler),
        "is" | "itakura-saito" => Ok(Loss::ItakuraSaito),
        beta => beta.parse().map(Loss::Beta).map_err(|_| "expected frobenius, kl, is or a number"),
    }
}
