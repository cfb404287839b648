//! Whether the weights could be sufficiently scattered, which is what makes the solution of least
//! volume unique (Fu, Huang and Sidiropoulos, 2018).
//!
//! Deciding that is NP-hard, so only two necessary conditions are checked.

use std::fmt;

use linalg_core::{ActiveSet, Thin, dot};
use serde::{Deserialize, Serialize};

/// The distance from the cone of the samples that still counts as inside.
const INSIDE: f64 = 1e-6;

/// The outcome of the check. Components count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Scattering {
    /// Both conditions hold. That proves nothing, but is as much as can be checked.
    NotRefuted,
    /// Violated: fewer than k − 1 samples are free of this `component`.
    TooFewZeros { component: usize },
    /// Violated: no blend of the samples has all the others in equal parts and none of this
    /// `component`. The nearest is this `distance` away.
    Unreached { component: usize, distance: f64 },
}

impl Scattering {
    /// The verdict in words, with the caller's `name` for each component.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        match *self {
            Self::NotRefuted => "not refuted".into(),
            Self::TooFewZeros { component } => {
                format!("violated, as too few samples are free of {}", name(component))
            }
            Self::Unreached { component, .. } => {
                format!("violated, as the samples free of {} are too alike", name(component))
            }
        }
    }

    pub(crate) fn of(weights: &Thin<f64>) -> Self {
        let size = weights.ncols();
        let totals =
            Vec::from_iter((0..weights.nrows()).map(|i| weights.row(i).iter().sum::<f64>()));
        let classification = |component: usize| {
            // No weight is negative, so only the samples that are free of it can take part in a blend.
            let is_free = |&i: &usize| {
                totals[i] > 0.0 && weights[(i, component)] <= INSIDE * INSIDE * totals[i]
            };
            let rows = Vec::from_iter((0..weights.nrows()).filter(is_free));
            let free = Thin::from_fn(rows.len(), size, |i, j| weights[(rows[i], j)])
                .with_distribution(&weights.distribution().of_subset(rows.len()));
            if free.total_rows() + 1 < size {
                return Some(Self::TooFewZeros { component });
            }
            let distance = distance_to_cone(
                &(0..size).map(|j| f64::from(j != component)).collect::<Vec<_>>(),
                &free,
            );
            (distance > INSIDE).then_some(Self::Unreached { component, distance })
        };
        (0..size).find_map(classification).unwrap_or(Self::NotRefuted)
    }
}

impl fmt::Display for Scattering {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&|component| format!("component {component}")))
    }
}

/// Non-negative least squares over very many `rays`, by adding the most useful one at a time.
fn distance_to_cone(target: &[f64], rays: &Thin<f64>) -> f64 {
    let lengths = Vec::from_iter((0..rays.nrows()).map(|i| dot(rays.row(i), rays.row(i)).sqrt()));
    let (mut chosen, mut residual): (Vec<Vec<f64>>, _) = (Vec::new(), target.to_vec());
    for _ in 0..20 * target.len() {
        let slopes =
            lengths.iter().enumerate().map(|(i, length)| dot(rays.row(i), &residual) / length);
        let useful =
            slopes.map(|slope| if slope > 1e-3 * INSIDE { slope } else { f64::NEG_INFINITY });
        let Some(best) = rays.distribution().argmax(useful) else { break };
        chosen.push(rays.as_matrix().gather_row(best));
        let gram: Vec<f64> = chosen.iter().flat_map(|a| chosen.iter().map(|b| dot(a, b))).collect();
        let (cross, mut fractions): (Vec<f64>, _) =
            (chosen.iter().map(|ray| dot(ray, target)).collect(), vec![0.0; chosen.len()]);
        ActiveSet::new(chosen.len()).minimize(&mut fractions, &gram, &cross, f64::EPSILON);
        residual = (0..target.len())
            .map(|j| {
                target[j]
                    - chosen
                        .iter()
                        .zip(&fractions)
                        .map(|(ray, coefficient)| coefficient * ray[j])
                        .sum::<f64>()
            })
            .collect();
        chosen = chosen
            .into_iter()
            .zip(fractions)
            .filter(|pair| pair.1 > 0.0)
            .map(|pair| pair.0)
            .collect();
    }
    dot(&residual, &residual).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two samples on each edge of a triangle, at these fractions along it.
    fn on_edges(fractions: [f64; 2]) -> Thin<f64> {
        Thin::from_fn(6, 3, |i, j| [0.0, fractions[i / 3], 1.0 - fractions[i / 3]][(i + j) % 3])
    }

    #[test]
    fn each_edge_needs_samples_on_both_sides_of_its_middle() {
        assert_eq!(Scattering::of(&on_edges([0.3, 0.7])), Scattering::NotRefuted);
        assert_eq!(
            Scattering::of(&Thin::from_fn(9, 3, |_, _| 0.3)),
            Scattering::TooFewZeros { component: 0 }
        );
        let Scattering::Unreached { distance, .. } = Scattering::of(&on_edges([0.1, 0.25])) else {
            panic!()
        };
        // The distance of (1, 1) from the line through (1, 3).
        assert!((distance - 2.0 / 10f64.sqrt()).abs() < 1e-12);
    }
}
