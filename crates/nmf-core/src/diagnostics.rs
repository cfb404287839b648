//! Warnings about the result of a fit.

use std::fmt;

use linalg_core::{Matrix, MissingMask, Real, Thin, inner_product};
use nmf_init::Factors;
use serde::{Deserialize, Serialize};

use crate::{Curvature, Problem, Side};

/// Less than a degree apart.
const DUPLICATE_COSINE: f64 = 0.9999;

/// Something about the fitted components that deserves a look. Components count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// A component explains nothing of the training data.
    DeadComponent {
        /// Which.
        component: usize,
    },
    /// A component, or its weights, has the direction of an earlier one: one would do for both.
    DuplicateComponent {
        /// Which.
        component: usize,
        /// The earlier one.
        original: usize,
    },
    /// Some rows or columns have fewer than k observed entries, so their missing values are guesses.
    Underdetermined {
        /// How many rows.
        rows: usize,
        /// How many columns.
        columns: usize,
    },
    /// Some rows have no value other than zero, so all their weights are zero.
    EmptyRows {
        /// How many.
        count: usize,
    },
    /// An absolute penalty is on one factor alone, which can shrink while the other grows.
    OneSidedPenalty,
}

impl Warning {
    /// The warning in words, with the caller's `name` for each component.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        match *self {
            Self::DeadComponent { component } => {
                format!(
                    "{} explains nothing; try a lower k, more starts or a weaker penalty",
                    name(component)
                )
            }
            Self::DuplicateComponent { component, original } => {
                format!(
                    "{} repeats {}; try a lower k or more starts",
                    name(component),
                    name(original)
                )
            }
            Self::EmptyRows { count } => format!("{count} of the rows are empty, so their weights are all zero"),
            Self::OneSidedPenalty => "the absolute penalty is on one factor alone, so the fit avoids it by moving scale to the other; penalize both, or use relative penalties".into(),
            Self::Underdetermined { rows, columns } => format!(
                "{rows} rows and {columns} columns have fewer than k observed entries, so their missing values are uncertain"
            ),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&|component| format!("component {component}")))
    }
}

/// `loss` is that of the `factors`.
pub(crate) fn diagnose<T: Real>(
    problem: &Problem<'_, T>,
    factors: &Factors<T>,
    loss: f64,
) -> Vec<Warning> {
    // Lengths and angles as the loss sees them: under Itakura–Saito faint columns count in full.
    let Factors { w, ht } = factors;
    let grams = [(ht, w), (w, ht)].map(|(factor, fixed_factor)| {
        Curvature::new(problem.loss(), factor, fixed_factor).shared(fixed_factor)
    });
    let energy = |j: usize| grams[0][(j, j)] * grams[1][(j, j)];
    let total = inner_product(grams[0].as_ref(), grams[1].as_ref());
    let is_dead = |j: usize| energy(j) <= (64.0 * T::EPSILON).powi(2) * total;
    let are_alike = |a: usize, b: usize| {
        let cosines =
            grams.each_ref().map(|gram| gram[(a, b)] / (gram[(a, a)] * gram[(b, b)]).sqrt());
        let sines: f64 = cosines
            .iter()
            .map(|cosine| (1.0 - cosine * cosine - 16.0 * T::EPSILON).max(0.0))
            .product();
        // What the best single component replacing them would leave unexplained, about. A small
        // angle alone proves nothing when one column of the data dwarfs the rest.
        let lost = sines * energy(a).min(energy(b)) / total * problem.term_size();
        cosines[0].max(cosines[1]) >= DUPLICATE_COSINE
            && lost <= 0.01 * loss + T::EPSILON.powi(2) * problem.term_size()
    };
    let warning = |component: usize| {
        if is_dead(component) {
            return Some(Warning::DeadComponent { component });
        }
        let original = (0..component).find(|&j| !is_dead(j) && are_alike(j, component))?;
        Some(Warning::DuplicateComponent { component, original })
    };
    let [rows, columns] = [Side::Weights, Side::Components].map(|side| {
        let x = problem.matrix(side);
        let is_short = |missing_mask: &MissingMask, outer| {
            missing_mask.missing_in(outer) > 0
                && missing_mask.observed_in(outer) < factors.component_count()
        };
        (0..x.shape().0)
            .filter(|&outer| {
                x.missing_mask().is_some_and(|missing_mask| is_short(missing_mask, outer))
            })
            .count()
    });
    let underdetermined =
        (rows + columns > 0).then_some(Warning::Underdetermined { rows, columns });
    let has_free_scale = problem.held(Side::Components) < factors.component_count();
    let one_sided =
        (has_free_scale && problem.has_one_sided_penalty()).then_some(Warning::OneSidedPenalty);
    let count = count_empty_rows(problem.data().matrix(), w);
    let empty = (count > 0).then_some(Warning::EmptyRows { count });
    (0..factors.component_count())
        .filter_map(warning)
        .chain([underdetermined, empty, one_sided].into_iter().flatten())
        .collect()
}

/// Only rows whose weights `w` are all zero are read.
fn count_empty_rows<T: Real>(x: &Matrix<'_, T>, w: &Thin<T>) -> usize {
    let is_empty = |&row: &usize| {
        let mut is_empty = w.row(row).iter().all(|&weight| weight == T::ZERO);
        if is_empty {
            x.visit_row(row, |_, value| is_empty &= value == T::ZERO);
        }
        is_empty
    };
    x.distribution().sum((0..x.nrows()).filter(is_empty).count() as f64) as usize
}
