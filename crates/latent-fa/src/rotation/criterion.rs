//! Measures of how far a table of loadings is from simple.

use std::fmt;

use linalg_core::Thin;
use serde::{Deserialize, Serialize};

use crate::FaError;

/// A function of the loadings for a rotation to minimize. [`Target`](crate::Target) is an example.
///
/// [`FactorAnalysis::rotation_criterion`](crate::FactorAnalysis::rotation_criterion) adds the search,
/// its restarts and the model.
pub trait RotationCriterion: fmt::Debug + Send + Sync {
    /// Whether the factors may correlate.
    fn is_oblique(&self) -> bool;

    /// Replaces the p × k `loadings` by the gradient with respect to them, and returns the value.
    fn differentiate(&self, loadings: &mut Thin<f64>) -> f64;

    /// Whether the value depends on the order of the factors. They are then left unsorted.
    fn has_ordered_factors(&self) -> bool {
        false
    }

    /// Rejects a number of variables and of factors that it does not suit.
    fn validate_shape(&self, _shape: (usize, usize)) -> Result<(), FaError> {
        Ok(())
    }

    /// How a model names it.
    fn label(&self) -> Criterion {
        Criterion::Custom { is_oblique: self.is_oblique() }
    }
}

/// What a rotation minimises.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// Orthogonal: the variance of each factor's squared loadings, negated (Kaiser, 1958).
    Varimax,
    /// Orthogonal: the sum of the fourth powers, negated (Neuhaus and Wrigley, 1954).
    Quartimax,
    /// Oblique: the products of squared loadings on different factors (Jennrich and Sampson, 1966).
    Oblimin {
        /// Higher values let the factors correlate more.
        gamma: f64,
    },
    /// Oblique: the geometric mean of each variable's squared loadings (Yates, 1987; Browne, 2001).
    Geomin {
        /// Added to each square.
        epsilon: f64,
    },
    /// Varimax, and then the oblique fit to a power of its loadings (Hendrickson and White, 1964).
    Promax {
        /// Higher values let the factors correlate more.
        power: f64,
    },
    /// The distance from a [`Target`](crate::Target), which must be supplied with it.
    Target {
        /// Whether the factors may correlate.
        is_oblique: bool,
    },
    /// A [`RotationCriterion`] of the caller's, which must be supplied with it.
    Custom {
        /// Whether the factors may correlate.
        is_oblique: bool,
    },
}

impl Criterion {
    /// Whether the factors may correlate.
    pub fn is_oblique(self) -> bool {
        match self {
            Self::Varimax | Self::Quartimax => false,
            Self::Oblimin { .. } | Self::Geomin { .. } | Self::Promax { .. } => true,
            Self::Target { is_oblique } | Self::Custom { is_oblique } => is_oblique,
        }
    }

    /// What the search minimizes, unless the caller supplies that. Promax searches as varimax does.
    pub(super) fn create_function(self) -> Option<Box<dyn RotationCriterion>> {
        let quartic = |weights, is_oblique| Box::new(Quartic { weights, is_oblique });
        Some(match self {
            Self::Varimax | Self::Promax { .. } => quartic((0.0, -1.0, 1.0, 0.0), false),
            Self::Quartimax => quartic((0.0, -1.0, 0.0, 0.0), false),
            Self::Oblimin { gamma } => quartic((1.0, 0.0, 0.0, -gamma), true),
            Self::Geomin { epsilon } => Box::new(Geomin { epsilon }),
            Self::Target { .. } | Self::Custom { .. } => return None,
        })
    }
}

#[derive(Debug)]
struct Geomin {
    epsilon: f64,
}

impl RotationCriterion for Geomin {
    fn is_oblique(&self) -> bool {
        true
    }

    fn differentiate(&self, loadings: &mut Thin<f64>) -> f64 {
        let epsilon = self.epsilon;
        let size = loadings.ncols() as f64;
        sum_over_rows(loadings, |row| {
            // Sixteen terms at a time cannot underflow, and spare most of the logarithms.
            let logarithm =
                |terms: &[f64]| terms.iter().map(|l| l * l + epsilon).product::<f64>().ln();
            let mean = (row.chunks(16).map(logarithm).sum::<f64>() / size).exp();
            row.iter_mut().for_each(|l| *l *= 2.0 * mean / (size * (*l * *l + epsilon)));
            mean
        })
    }
}

/// ¼ Σ l²·w, with w linear in the squared loadings.
#[derive(Debug)]
struct Quartic {
    /// In w: of the row's other squares, the entry's own, and the means of its column and of the others.
    weights: (f64, f64, f64, f64),
    is_oblique: bool,
}

impl RotationCriterion for Quartic {
    fn is_oblique(&self) -> bool {
        self.is_oblique
    }

    fn differentiate(&self, loadings: &mut Thin<f64>) -> f64 {
        let variables = loadings.nrows() as f64;
        let (others, own, column, other_columns) = self.weights;
        let squares = loadings.sum_columns(|loading| loading * loading);
        let total: f64 = squares.iter().sum();
        let offsets: Vec<f64> = squares
            .iter()
            .map(|sum| (column * sum + other_columns * (total - sum)) / variables)
            .collect();
        sum_over_rows(loadings, |row| {
            let (row_total, mut value) = (linalg_core::dot(row, row), 0.0);
            for (loading, offset) in row.iter_mut().zip(&offsets) {
                let square = *loading * *loading;
                let weight = others * (row_total - square) + own * square + offset;
                value += 0.25 * square * weight;
                *loading *= weight;
            }
            value
        })
    }
}

fn sum_over_rows(loadings: &mut Thin<f64>, term: impl Fn(&mut [f64]) -> f64 + Sync) -> f64 {
    loadings.update_blocks(
        || 0.0,
        |rows, mut block, sum| {
            *sum += (0..rows.len()).map(|row| term(block.row_mut(row))).sum::<f64>()
        },
    )
}

impl fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Varimax => write!(formatter, "varimax"),
            Self::Quartimax => write!(formatter, "quartimax"),
            Self::Oblimin { gamma } => write!(formatter, "oblimin (gamma {gamma})"),
            Self::Geomin { epsilon } => write!(formatter, "oblique geomin (epsilon {epsilon})"),
            Self::Promax { power } => write!(formatter, "promax (power {power})"),
            Self::Target { is_oblique: true } => write!(formatter, "oblique target"),
            Self::Target { is_oblique: false } => write!(formatter, "orthogonal target"),
            Self::Custom { .. } => write!(formatter, "a custom criterion"),
        }
    }
}
