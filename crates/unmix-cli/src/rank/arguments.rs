//! The options of `unmix rank`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use nmf_mu::{MAX_COMPONENTS, Nmf};
use nmf_ortho::{OrthoNmf, Orthogonal};
use nmf_select::Comparison;
use nmf_volume::{Criterion, VolumeNmf};

use crate::device::DeviceArgs;
use crate::input::{FORMATS, InputArgs};
use crate::missing_values::MissingArgs;
use crate::nmf::arguments::{LossArgs, SearchArgs};
use crate::nmf::orthogonal::OrthogonalArgs;
use crate::nmf::plain::PlainArgs;
use crate::nmf::volume::VolumeArgs;
use crate::output::OptionalOutput;
use crate::parsing::parse_range;

const EXAMPLES: &str = "\
Examples:
  unmix rank counts.npz -k 2..20 --loss kl
  unmix rank cells.npz -k 5..15 --stability 20 -o choice
  unmix rank ratings.npz -k 2..8 --unstored-missing --penalty l2-weights --strengths 0,0.03,0.1
  unmix rank pixels.npy -k 3..6 --method minvol --penalty lambda --strengths 0.03,0.1,0.3";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    #[arg(help = FORMATS)]
    pub input: PathBuf,
    /// The numbers of components to compare, both ends included [default: 1..10, widened up to 50 while its end is best]
    #[arg(short = 'k', long = "components", value_name = "FIRST..LAST", value_parser = parse_range)]
    ranks: Option<RangeInclusive<usize>>,
    #[command(flatten)]
    pub output: OptionalOutput,

    /// The kind of NMF
    #[arg(long, default_value = "nmf", help_heading = "Model")]
    method: Method,
    #[command(flatten)]
    loss: LossArgs,
    #[command(flatten)]
    plain: PlainArgs,
    #[command(flatten)]
    orthogonal: OrthogonalArgs,
    #[command(flatten)]
    volume: VolumeArgs,
    /// A penalty to compare at each k, named as the method's own command names it
    #[arg(long, requires_all = ["strengths", "ranks"], help_heading = "Comparing")]
    penalty: Option<Penalty>,
    /// Its strengths
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        requires = "penalty",
        help_heading = "Comparing"
    )]
    strengths: Vec<f64>,
    /// How many times each model is fitted, each time without another tenth of the data
    #[arg(long, default_value_t = 3, value_name = "N", help_heading = "Comparing")]
    pub folds: usize,
    /// Also measure how well this many random starts of each model agree
    #[arg(long, value_name = "N", help_heading = "Comparing")]
    pub stability: Option<usize>,

    /// The algorithm, as the method's own command names it
    #[arg(long, help_heading = "Search")]
    solver: Option<String>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
    #[command(flatten)]
    pub missing_values: MissingArgs,
    #[command(flatten)]
    pub reading: InputArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Plain NMF
    Nmf,
    /// Orthogonal weights: clusters of samples
    Onmf,
    /// Orthogonal components: disjoint parts
    OnmfComponents,
    /// The least volume of the components
    Minvol,
    /// The greatest volume of the weights
    Maxvol,
    /// The same for normalised weights
    NormalizedMaxvol,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Penalty {
    L1Weights,
    L1Components,
    L2Weights,
    L2Components,
    Soft,
    Lambda,
}

/// The models to compare, simplest first.
pub enum Candidates {
    Plain(Vec<Nmf>),
    Orthogonal(Vec<OrthoNmf>),
    Volume(Vec<VolumeNmf>),
}

impl Arguments {
    /// As `--method` takes it.
    pub fn method_name(&self) -> String {
        self.method.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// The option that sets the compared penalty in the method's own command.
    pub fn penalty_name(&self) -> Option<String> {
        Some(self.penalty?.to_possible_value()?.get_name().to_owned())
    }

    /// Whether the library chooses the range of k.
    pub fn is_open_ended(&self) -> bool {
        self.ranks.is_none()
    }

    /// The k and the strength of each candidate of a `comparison` that these options gave.
    pub fn get_settings(&self, comparison: &Comparison) -> Vec<(usize, Option<f64>)> {
        let strengths = self.list_settings().into_iter().map(|(_, strength)| strength).cycle();
        comparison.candidates.iter().map(|candidate| candidate.rank).zip(strengths).collect()
    }

    /// Each k with each strength, simplest first.
    fn list_settings(&self) -> Vec<(usize, Option<f64>)> {
        let mut strengths: Vec<Option<f64>> = self.strengths.iter().copied().map(Some).collect();
        strengths.sort_by(|a, b| b.unwrap_or_default().total_cmp(&a.unwrap_or_default()));
        strengths.dedup();
        strengths.resize(strengths.len().max(1), None);
        self.ranks
            .clone()
            .unwrap_or(1..=1)
            .flat_map(|component_count| {
                strengths.iter().map(move |&strength| (component_count, strength))
            })
            .collect()
    }

    pub fn candidates(&self) -> Result<Candidates> {
        let (first, last) = self.ranks.clone().unwrap_or(1..=1).into_inner();
        ensure!(
            1 <= first && first <= last && last <= MAX_COMPONENTS,
            "-k must rise within 1..{MAX_COMPONENTS}, not {first}..{last}"
        );
        ensure!(
            self.strengths.iter().all(|strength| strength.is_finite() && *strength >= 0.0),
            "--strengths must be zero or more"
        );
        let is_plain = self.method == Method::Nmf;
        let is_orthogonal = matches!(self.method, Method::Onmf | Method::OnmfComponents);
        let is_volume = !is_plain && !is_orthogonal;
        let settings = self.list_settings().into_iter().map(|(component_count, strength)| {
            let (plain, orthogonal, volume) = self.set_strength(strength)?;
            for (is_allowed, is_unset, options) in [
                (is_plain, plain == PlainArgs::default(), "the penalties of `unmix nmf`"),
                (is_orthogonal, orthogonal == OrthogonalArgs::default(), "--soft and --l2"),
                (is_volume, volume == VolumeArgs::default(), "--lambda and --delta"),
                (!is_volume, self.loss == LossArgs::default(), "--loss and --clip-negative"),
            ] {
                ensure!(
                    is_allowed || is_unset,
                    "{options} are not for --method {}",
                    self.method_name()
                );
            }
            Ok((component_count, plain, orthogonal, volume))
        });
        let settings = settings.collect::<Result<Vec<_>>>()?.into_iter();
        let Self { loss, search, .. } = self;
        let create_volume = |criterion| {
            let solver = self
                .parse_solver(|name| ValueEnum::from_str(name, false).ok())?
                .unwrap_or_default();
            let estimators = settings.clone().map(|(component_count, .., volume)| {
                volume.create_estimator(criterion, component_count, solver, search)
            });
            Ok(Candidates::Volume(estimators.collect()))
        };
        let create_orthogonal = |factor| {
            let solver = self.parse_solver(|name| {
                nmf_ortho::Solver::ALL.into_iter().find(|solver| solver.name() == name)
            })?;
            let estimators = settings.clone().map(|(component_count, _, orthogonal, _)| {
                orthogonal
                    .create_estimator(component_count, solver, loss, search)
                    .orthogonal(factor)
            });
            Ok(Candidates::Orthogonal(estimators.collect()))
        };
        match self.method {
            Method::Nmf => {
                let solver = self
                    .parse_solver(|name| ValueEnum::from_str(name, false).ok())?
                    .unwrap_or_default();
                let estimators = settings.map(|(component_count, plain, ..)| {
                    plain.create_estimator(component_count, solver, loss, search)
                });
                Ok(Candidates::Plain(estimators.collect()))
            }
            Method::Onmf => create_orthogonal(Orthogonal::Weights),
            Method::OnmfComponents => create_orthogonal(Orthogonal::Components),
            Method::Minvol => create_volume(Criterion::MinVol),
            Method::Maxvol => create_volume(Criterion::MaxVol),
            Method::NormalizedMaxvol => create_volume(Criterion::NormalizedMaxVol),
        }
    }

    /// The options of the three families, with the compared penalty at `strength`.
    fn set_strength(
        &self,
        strength: Option<f64>,
    ) -> Result<(PlainArgs, OrthogonalArgs, VolumeArgs)> {
        let Self { mut plain, mut orthogonal, mut volume, .. } = *self;
        if let Some((penalty, strength)) = self.penalty.zip(strength) {
            let option = match penalty {
                Penalty::L1Weights => &mut plain.l1_weights,
                Penalty::L1Components => &mut plain.l1_components,
                Penalty::L2Weights => &mut plain.l2_weights,
                Penalty::L2Components => &mut plain.l2_components,
                Penalty::Soft => &mut orthogonal.soft,
                Penalty::Lambda => &mut volume.lambda,
            };
            if option.replace(strength).is_some() {
                bail!(
                    "--{} cannot also be the --penalty to compare",
                    self.penalty_name().unwrap_or_default()
                );
            }
        }
        Ok((plain, orthogonal, volume))
    }

    fn parse_solver<S>(&self, parse: impl Fn(&str) -> Option<S>) -> Result<Option<S>> {
        let parse = |name| {
            parse(name)
                .with_context(|| format!("--method {} has no --solver {name}", self.method_name()))
        };
        self.solver.as_deref().map(parse).transpose()
    }
}
