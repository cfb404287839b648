//! What to check before a consensus or a choice of k is trusted.

use std::fmt;

use crate::{Comparison, Stability};

/// A component that fewer than this fraction of the starts find is not reliable.
const MIN_SUPPORT: f64 = 0.5;

/// A cluster of more than this many components for each start holds two parts.
const MAX_SUPPORT: f64 = 1.5;
/// Medians with this multiple of the best start's loss are not one solution.
const MAX_MEDIAN_LOSS_RATIO: f64 = 1.25;

/// Something about many fits that their user should know. Components count from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Warning {
    /// This `count` of starts failed and were left out, the first for this `reason`.
    FailedStarts { count: usize, reason: String },
    /// The candidate of this `component_count` has no score, for this `reason`.
    FailedCandidate { component_count: usize, reason: String },
    /// This `count` of fits ended before they converged.
    UnconvergedFits { count: usize },
    /// Only `support` of `start_count` starts found this `component`.
    RareComponent { component: usize, support: usize, start_count: usize },
    /// This `component` is the median of `support` components of only `start_count` starts.
    MergedComponent { component: usize, support: usize, start_count: usize },
    /// This `count` of rows had no weight in any start.
    EmptyRows { count: usize },
    /// The filter dropped every component of every start.
    OnlyOutliers,
    /// The medians had `loss_ratio` times the loss of the best start.
    NotUnique { loss_ratio: f64 },
    /// The recommended k is the highest that was compared.
    HighestRankChosen,
    /// The recommended k is the lowest that was compared, and above 1.
    LowestRankChosen,
}

impl Warning {
    /// The warning in words, with the caller's `name` for each component.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        match self {
            Self::FailedStarts { count, reason } => {
                format!("{count} starts failed and were left out; the first because {reason}")
            }
            Self::FailedCandidate { component_count, reason } => format!("k = {component_count} could not be fitted: {reason}"),
            Self::UnconvergedFits { count } => format!("{count} of the fits did not converge"),
            Self::RareComponent { component, support, start_count } => {
                format!("{} was found only {support} times in {start_count} starts; try a lower k", name(*component))
            }
            Self::MergedComponent { component, support, start_count } => {
                format!("{} pools {support} components of {start_count} starts, so it stands for two parts; try another k", name(*component))
            }
            &Self::EmptyRows { count } => nmf_core::Warning::EmptyRows { count }.to_string(),
            Self::OnlyOutliers => {
                "every component was dropped as an outlier, so the result is the best start; raise `outlier_distance` or lower k".into()
            }
            Self::NotUnique { loss_ratio } => format!(
                "the components are not unique: their medians had {loss_ratio:.2} times the loss of the best start, and were refitted"
            ),
            Self::HighestRankChosen => {
                "the highest k did best, so a higher one may do better; widen the range, or judge by stability".into()
            }
            Self::LowestRankChosen => "the lowest k did best, so a lower one may do better; widen the range".into(),
        }
    }

    fn for_unconverged(count: usize) -> Option<Self> {
        (count > 0).then_some(Self::UnconvergedFits { count })
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&|component| format!("component {component}")))
    }
}

impl Stability {
    /// The warnings about the starts and their agreement.
    pub fn warnings(&self) -> Vec<Warning> {
        let failures = Vec::from_iter(self.starts.iter().filter_map(|start| start.as_ref().err()));
        let start_count = self.starts.len() - failures.len();
        let failed = failures
            .first()
            .map(|&reason| Warning::FailedStarts { count: failures.len(), reason: reason.clone() });
        let has_only_outliers = self.support.iter().all(|&support| support == 0);
        let of_components = self.support.iter().enumerate().filter_map(|(component, &support)| {
            match support as f64 / start_count as f64 {
                _ if has_only_outliers => (component == 0).then_some(Warning::OnlyOutliers),
                ..MIN_SUPPORT => Some(Warning::RareComponent { component, support, start_count }),
                ratio => (ratio > MAX_SUPPORT).then_some(Warning::MergedComponent {
                    component,
                    support,
                    start_count,
                }),
            }
        });
        let not_unique = self.median_loss_ratio.filter(|&ratio| ratio > MAX_MEDIAN_LOSS_RATIO);
        let count = self.clusters.iter().filter(|cluster| cluster.is_none()).count();
        let warnings = failed
            .into_iter()
            .chain((count > 0).then_some(Warning::EmptyRows { count }))
            .chain(Warning::for_unconverged(self.unconverged));
        warnings
            .chain(of_components)
            .chain(not_unique.map(|loss_ratio| Warning::NotUnique { loss_ratio }))
            .collect()
    }
}

impl Comparison {
    /// The warnings about the candidates and the recommendation.
    pub fn warnings(&self) -> Vec<Warning> {
        let failed = self.candidates.iter().filter_map(|candidate| {
            let reason = candidate.score.as_ref().err()?.clone();
            Some(Warning::FailedCandidate { component_count: candidate.rank, reason })
        });
        let scores = self.candidates.iter().filter_map(|candidate| candidate.score.as_ref().ok());
        let unconverged = Warning::for_unconverged(scores.map(|score| score.unconverged).sum());
        let chosen = self.recommended().rank;
        let has_lower = self.candidates.iter().any(|candidate| candidate.rank < chosen);
        let has_higher = self.candidates.iter().any(|candidate| candidate.rank > chosen);
        let at_boundary = match (has_lower, has_higher) {
            (true, false) => Some(Warning::HighestRankChosen),
            (false, true) if chosen > 1 => Some(Warning::LowestRankChosen),
            _ => None,
        };
        failed.chain(unconverged).chain(at_boundary).collect()
    }
}
