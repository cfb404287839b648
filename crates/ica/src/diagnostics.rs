//! What deserves a look before a separation is trusted.

use std::fmt;

use fit_core::list_names;
use serde::{Deserialize, Serialize};

use crate::likelihood::GAUSSIAN_LOG_COSH;
use crate::{Density, Options, Whitening};

/// The standard deviation of ln cosh y over Gaussian samples that are scaled to unit variance.
const LOG_COSH_DEVIATION: f64 = 0.0795;

/// Something about a fit that its user should know. Positions count from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Warning {
    /// The `channels` vary in only `rank` directions, as after an average reference.
    ReducedRank { rank: usize, channels: usize },
    /// These `channels` vary by no more than their rounding.
    FlatChannels { channels: Vec<usize> },
    /// The directions beyond the first `rank` are far weaker, and may be rounding too.
    WeakDirections { rank: usize },
    /// There are fewer `samples` than entries in the unmixing matrix of these `components`.
    FewSamples { samples: usize, components: usize },
    /// These `components` cannot be told from Gaussian noise, so any rotation of them is as good.
    Gaussian { components: Vec<usize> },
    /// These `components` are flat, which the chosen density cannot separate.
    WrongDensity { components: Vec<usize> },
    /// Each of these `components` has the autocorrelations of another, so SOBI cannot separate them.
    SimilarSpectra { components: Vec<usize> },
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&|channel| format!("channel {channel}"), &|component| {
            format!("component {component}")
        }))
    }
}

impl Warning {
    /// The warning in words, with the caller's names for channels and components.
    pub fn describe(
        &self,
        channel: &dyn Fn(usize) -> String,
        component: &dyn Fn(usize) -> String,
    ) -> String {
        match self {
            Self::ReducedRank { rank, channels } => format!(
                "the {channels} channels have rank {rank}, so they hold at most {rank} sources; an \
                 average reference and flat, copied or interpolated channels all lower the rank"
            ),
            Self::FlatChannels { channels } => {
                format!("no signal in {}", list_names(channels, channel))
            }
            Self::WeakDirections { rank } => format!(
                "all but {rank} directions of the data are over a hundred times weaker; if those are \
                 only rounding, set the rank to {rank}"
            ),
            Self::FewSamples { samples, components } => format!(
                "{samples} samples are too few for {components} sources; lower k, and check that \
                 rows are samples and columns are channels"
            ),
            Self::Gaussian { components } => format!(
                "not identifiable, being too close to Gaussian for this many samples: {}",
                list_names(components, component)
            ),
            Self::SimilarSpectra { components } => format!(
                "not identifiable by SOBI, because their autocorrelations are alike; check that the rows \
                 are in time order, or use the default solver: {}",
                list_names(components, component)
            ),
            Self::WrongDensity { components } => format!(
                "too flat for this density, so the sources may still be mixed; use the extended one: {}",
                list_names(components, component)
            ),
        }
    }
}

/// `shapes` holds each source's means of ln cosh y and y⁴. An algorithm's `own_warnings` replace those
/// about the sources' distributions.
pub(crate) fn warnings(
    whitening: &Whitening,
    shapes: &[(f64, f64)],
    samples: usize,
    options: &Options,
    own_warnings: Option<Vec<Warning>>,
) -> Vec<Warning> {
    let (rank, channels, components) = (whitening.rank(), whitening.mean.len(), shapes.len());
    let mut warnings = Vec::new();
    if options.rank.is_none() {
        if rank < channels.min(samples - 1) {
            warnings.push(Warning::ReducedRank { rank, channels });
        }
        if let Some(variances) = &whitening.spectrum {
            let is_gap = |&index: &usize| variances[index] < 1e-4 * variances[index - 1];
            warnings.extend(
                (rank / 2 + 1..rank).find(is_gap).map(|rank| Warning::WeakDirections { rank }),
            );
        }
    }
    if !whitening.constant.is_empty() {
        warnings.push(Warning::FlatChannels { channels: whitening.constant.clone() });
    }
    if samples < components * components {
        warnings.push(Warning::FewSamples { samples, components });
    }
    if let Some(own_warnings) = own_warnings {
        return [warnings, own_warnings].concat();
    }

    // In standard errors of a Gaussian: above zero for a flat source, below for a super-Gaussian one.
    let flatness = |source: usize| {
        (shapes[source].0 - GAUSSIAN_LOG_COSH) * (samples as f64).sqrt() / LOG_COSH_DEVIATION
    };
    let gaussian = gaussian_sources((0..components).map(|source| flatness(source).abs()).collect());
    let is_constant =
        |source: &usize| flatness(*source) > chance_level(1) && !gaussian.contains(source);
    let constant: Vec<usize> = (0..components).filter(is_constant).collect();
    if matches!(options.solver.density(), Some(Density::Logistic | Density::Sech))
        && !constant.is_empty()
        && components > 1
    {
        warnings.push(Warning::WrongDensity { components: constant });
    }
    if !gaussian.is_empty() {
        warnings.push(Warning::Gaussian { components: gaussian });
    }
    warnings
}

/// The largest set of two or more sources whose `scores` are all within chance. One Gaussian source
/// alone does no harm.
fn gaussian_sources(scores: Vec<f64>) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..scores.len()).collect();
    sources.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let count =
        (2..=scores.len()).rfind(|&count| scores[sources[count - 1]] <= chance_level(count));
    sources.truncate(count.unwrap_or(0));
    sources.sort_unstable();
    sources
}

/// The score that a fit can find in this many `dimensions` of pure Gaussian noise. It seeks out
/// the least Gaussian directions, so the usual bound for one direction would be too low.
fn chance_level(dimensions: usize) -> f64 {
    2.0 + 2.0 * (dimensions as f64).sqrt()
}
