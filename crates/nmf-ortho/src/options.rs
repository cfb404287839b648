//! The settings of a fit, and which of them go together.

use std::fmt;

use fit_core::{OptionError, StopRule};
use nmf_core::{Loss, Start};
use serde::{Deserialize, Serialize};

use crate::relaxed::Strengths;
use crate::{Form, OrthoError};

/// Which factor is orthogonal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Orthogonal {
    /// `WᵀW = I`: each sample uses one component. The result is clusters of samples.
    #[default]
    Weights,
    /// `HHᵀ = I`: each column belongs to one component. The result is disjoint parts.
    Components,
}

impl Orthogonal {
    /// What is clustered.
    pub fn clustered_axis(self) -> &'static str {
        match self {
            Self::Weights => "row",
            Self::Components => "column",
        }
    }
}

impl fmt::Display for Orthogonal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Weights => "weights",
            Self::Components => "components",
        })
    }
}

/// The algorithm. In a hard fit every one ends with [`Alternation`](Self::Alternation).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// Gives each sample its best component, and each component its best direction, in turn
    /// (Pompili, Gillis, Absil and Glineur, 2014). Every iterate is feasible.
    Alternation,
    /// Coordinate descent under a growing penalty on overlap.
    Penalty,
    /// Projected gradient under that penalty, with the longest steps that must descend.
    Gradient,
    /// The same with Adagrad's steps (Duchi, Hazan and Singer, 2011).
    Adagrad,
    /// The same with Adam's steps (Kingma and Ba, 2015).
    Adam,
    /// Alternating least squares on an augmented Lagrangian, which draws an orthogonal and a
    /// non-negative copy of the factor together.
    Lagrangian,
    /// The multiplicative rule of Ding, Li, Peng and Park (2006).
    Multiplicative,
}

impl Solver {
    /// Every solver.
    pub const ALL: [Self; 7] = [
        Self::Alternation,
        Self::Penalty,
        Self::Gradient,
        Self::Adagrad,
        Self::Adam,
        Self::Lagrangian,
        Self::Multiplicative,
    ];

    /// The name that the command line and serialised options use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Alternation => "alternation",
            Self::Penalty => "penalty",
            Self::Gradient => "gradient",
            Self::Adagrad => "adagrad",
            Self::Adam => "adam",
            Self::Lagrangian => "lagrangian",
            Self::Multiplicative => "multiplicative",
        }
    }

    /// Whether it can take the data in [batches](crate::OrthoNmf::batch_size).
    pub fn takes_batches(self) -> bool {
        matches!(self, Self::Gradient | Self::Adagrad | Self::Adam)
    }

    /// Whether it can fit the [soft](crate::OrthoNmf::soft) form.
    pub(crate) fn has_soft_form(self) -> bool {
        self == Self::Penalty || self.takes_batches()
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The settings of a fit that are plain data. [`OrthoNmf`](crate::OrthoNmf) has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at the methods that set them")]
pub struct Options {
    pub rank: usize,
    pub orthogonal: Orthogonal,
    pub soft: Option<f64>,
    pub loss: Loss,
    pub l2: f64,
    pub solver: Option<Solver>,
    pub batch_size: Option<usize>,
    pub start: Option<Start>,
    pub starts: usize,
    pub seed: u64,
    pub stop: StopRule,
    pub clip_negative: bool,
}

impl Options {
    /// The solver that was asked for, or else the default for this form.
    pub fn chosen_solver(&self) -> Solver {
        self.solver.unwrap_or(match (self.batch_size, self.soft) {
            (Some(_), _) => Solver::Adam,
            (None, Some(_)) => Solver::Penalty,
            (None, None) => Solver::Alternation,
        })
    }

    /// The default stop rule.
    pub(crate) fn default_stop_rule() -> StopRule {
        StopRule { max_iterations: 1000, ..StopRule::default() }
    }

    pub(crate) fn strengths(&self) -> Strengths {
        Strengths { overlap: self.soft.unwrap_or(0.0), l2: self.l2 }
    }

    pub(crate) fn form(&self, smoothing: f64) -> Form {
        let Self { orthogonal, soft, loss, l2, clip_negative, .. } = *self;
        Form { orthogonal, is_soft: soft.is_some(), loss, l2, smoothing, clip_negative }
    }

    pub(crate) fn check(&self) -> Result<(), OrthoError> {
        self.form(0.0).check()?;
        if let Some(value) = self.soft.filter(|mu| !(0.0..=1.0).contains(mu)) {
            let (name, requirement) = ("soft", "between 0 and 1");
            return Err(OptionError { name, requirement, value }.into());
        }
        if self.batch_size == Some(0) {
            let (name, requirement) = ("batch_size", "at least 1");
            return Err(OptionError { name, requirement, value: 0.0 }.into());
        }
        match self.chosen_solver() {
            _ if !self.loss.is_frobenius() && self.batch_size.is_some() => {
                Err(OrthoError::NotForCounts { option: "batches" })
            }
            solver if !self.loss.is_frobenius() && solver != Solver::Alternation => {
                Err(OrthoError::NotForCounts { option: "a solver other than alternation" })
            }
            solver if self.soft.is_some() && !solver.has_soft_form() => {
                Err(OrthoError::NoSoftForm { solver })
            }
            solver if self.batch_size.is_some() && !solver.takes_batches() => {
                Err(OrthoError::NoBatches { solver })
            }
            _ => Ok(()),
        }
    }
}
