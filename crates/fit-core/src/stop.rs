//! When a fit ends, and why it did.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The conditions that end a fit. The first to hold does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StopRule {
    /// For the method's test of convergence. Relative, so it does not depend on units.
    pub tolerance: f64,
    /// The most iterations of one start.
    pub max_iterations: usize,
    /// Stop once the relative error is this low.
    pub error_target: Option<f64>,
    /// Stop once a step changes the factors by this fraction or less.
    pub factor_change: Option<f64>,
    /// Begin no iteration after this long, counted over all starts.
    pub time_limit: Option<Duration>,
}

impl Default for StopRule {
    fn default() -> Self {
        Self {
            tolerance: 1e-4,
            max_iterations: 500,
            error_target: None,
            factor_change: None,
            time_limit: None,
        }
    }
}

impl StopRule {
    pub(crate) fn check(&self) -> Result<(), OptionError> {
        OptionError::require_non_negative("tolerance", self.tolerance)?;
        OptionError::require_non_negative("error_target", self.error_target.unwrap_or(0.0))?;
        OptionError::require_non_negative("factor_change", self.factor_change.unwrap_or(0.0))
    }
}

/// Why a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The method's test of convergence held, or only rounding was left.
    Converged,
    /// The error reached its target.
    ErrorTarget,
    /// The factors stopped changing.
    FactorChange,
    /// The iterations ran out.
    IterationLimit,
    /// The time ran out.
    TimeLimit,
    /// The observer asked to stop.
    Cancelled,
    /// The method could not lower the objective although it had not converged.
    Stalled,
}

impl Stop {
    /// Whether the fit reached a goal, rather than being cut short.
    pub fn is_converged(self) -> bool {
        matches!(self, Self::Converged | Self::ErrorTarget | Self::FactorChange)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Converged => "converged",
            Self::ErrorTarget => "reached the error target",
            Self::FactorChange => "stopped changing",
            Self::IterationLimit => "hit the iteration limit",
            Self::TimeLimit => "hit the time limit",
            Self::Cancelled => "was cancelled",
            Self::Stalled => "stalled",
        })
    }
}

/// Whether the objective fell by at most `tolerance · scale` per iteration over the last five.
///
/// One iteration is too few to judge by: accelerated methods pause when they restart.
pub fn has_plateaued(history: &[f64], tolerance: f64, scale: f64) -> bool {
    const WINDOW: usize = 5;
    history
        .last_chunk::<{ WINDOW + 1 }>()
        .is_some_and(|last| last[0] - last[WINDOW] <= WINDOW as f64 * tolerance * scale)
}

/// An option has a value that it cannot take.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{name}` must be {requirement}, got {value}")]
pub struct OptionError {
    /// The option's identifier. The command prints it as a flag.
    pub name: &'static str,
    /// What it must be.
    pub requirement: &'static str,
    /// What it was.
    pub value: f64,
}

impl OptionError {
    /// Rejects a count of zero.
    pub fn require_at_least_one(name: &'static str, count: usize) -> Result<(), Self> {
        if count > 0 { Ok(()) } else { Err(Self { name, requirement: "at least 1", value: 0.0 }) }
    }

    /// Rejects a value that is negative, infinite or NaN.
    pub fn require_non_negative(name: &'static str, value: f64) -> Result<(), Self> {
        if value.is_finite() && value >= 0.0 {
            return Ok(());
        }
        Err(Self { name, requirement: "a finite number, zero or more", value })
    }
}
