//! How far a solution can be trusted.

use std::fmt;

use linalg_core::faer::Mat;
use linalg_core::{Thin, symmetric_eigen};
use serde::{Deserialize, Serialize};

use crate::{Criterion, Scattering, Stage};

/// Less than a degree apart.
const DUPLICATE_COSINE: f64 = 0.9999;
/// A component's fraction of the fit, or its norm, beside the largest.
const COLLAPSE: f64 = 0.01;

/// The objective is `loss + lambda·log_volume` for MinVol, and `loss − lambda·log_volume` otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// ½‖X − WH‖².
    pub misfit: f64,
    /// The criterion's log-determinant.
    pub log_volume: f64,
    /// λ, in the units of the loss.
    pub lambda: f64,
    /// λ as [`VolumeNmf::lambda`](crate::VolumeNmf::lambda) takes it.
    pub lambda_multiple: f64,
    /// δ, in the units of the Gram matrix.
    pub delta: f64,
    /// The condition number of the components, each at unit norm. Noise in the data is magnified up
    /// to this much in the weights.
    pub condition: f64,
    /// Whether the weights could make the solution unique.
    pub scattering: Scattering,
    /// How λ was raised.
    pub stages: Vec<Stage>,
}

/// Something about the fitted components that deserves a look. They count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Warning {
    /// A `component` has shrunk to nearly nothing, or no sample uses it.
    Collapsed { component: usize },
    /// A `component` serves little but this one `sample`, which may be faulty.
    Outlier { component: usize, sample: usize },
    /// A `component` is within a degree of an `original`.
    Duplicate { component: usize, original: usize },
}

impl Warning {
    /// The warning in words, with the caller's `name` for each component and `row` for each sample.
    pub fn describe(
        &self,
        name: &dyn Fn(usize) -> String,
        row: &dyn Fn(usize) -> String,
    ) -> String {
        match *self {
            Self::Collapsed { component } => {
                format!("{} has collapsed; try a lower lambda or k", name(component))
            }
            Self::Outlier { component, sample } => format!(
                "{} serves little but {}; if that sample is faulty, set it to zeros and fit again",
                name(component),
                row(sample)
            ),
            Self::Duplicate { component, original } => {
                format!("{} repeats {}; try a lower lambda or k", name(component), name(original))
            }
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            &self.describe(&|component| format!("component {component}"), &|sample| {
                format!("row {sample}")
            }),
        )
    }
}

fn cosines(gram: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(gram.nrows(), gram.ncols(), |i, j| {
        gram[(i, j)] / (gram[(i, i)] * gram[(j, j)]).sqrt().max(f64::MIN_POSITIVE)
    })
}

/// At most 10⁸, beyond which a Gram matrix cannot tell.
pub(crate) fn condition(h_gram: &Mat<f64>) -> f64 {
    let (squares, _) = symmetric_eigen(cosines(h_gram).as_ref());
    (squares[0] / squares[squares.len() - 1].max(0.0)).sqrt().min(1e8)
}

pub(crate) fn warnings(
    w: &Thin<f64>,
    h_gram: &Mat<f64>,
    criterion: Criterion,
    held: usize,
) -> Vec<Warning> {
    let (size, cosines) = (h_gram.nrows(), cosines(h_gram));
    let (squares, fourths) =
        (w.sum_columns(|weight| weight.powi(2)), w.sum_columns(|weight| weight.powi(4)));
    let is_faint = |j: usize, measure: &dyn Fn(usize) -> f64| {
        measure(j) <= COLLAPSE.powi(2) * (0..size).map(measure).fold(0.0, f64::max)
    };
    let has_collapsed = |j: usize| match criterion.sums_to_one() {
        true => is_faint(j, &|j| h_gram[(j, j)]) || is_faint(j, &|j| squares[j]),
        false => is_faint(j, &|j| h_gram[(j, j)] * squares[j]),
    };
    let warning = |component: usize| {
        if has_collapsed(component) {
            return Some(Warning::Collapsed { component });
        }
        // In effect it has fewer than three samples, out of many.
        if w.total_rows() >= 20 * size && squares[component].powi(2) < 3.0 * fourths[component] {
            let sample = w.distribution().argmax(w.as_mat().col(component).iter().copied())?;
            return Some(Warning::Outlier { component, sample });
        }
        let original = (0..component).find(|&j| cosines[(j, component)] >= DUPLICATE_COSINE)?;
        Some(Warning::Duplicate { component, original })
    };
    (held..size).filter_map(warning).collect()
}
