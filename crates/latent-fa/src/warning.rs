//! What deserves a look before a solution is published.

use std::fmt;

use fit_core::list_names;
use serde::{Deserialize, Serialize};

use crate::SuspectedCodes;

/// A variable with no more than this fraction of its variance to itself is a Heywood case.
pub const HEYWOOD_UNIQUENESS: f64 = 0.005;

/// Something about a fit that its user should know. Variables count from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Warning {
    /// The factors explain practically all of these `variables`.
    Heywood { variables: Vec<usize> },
    /// The model has more parameters than there are correlations. The `maximum` factors that have not.
    Unidentified { most: usize },
    /// These `variables` never vary, and were given no loadings.
    Constant { variables: Vec<usize> },
    /// This many of the `factors` have no loadings.
    EmptyFactors { factors: usize },
    /// One of these `variables` is an exact combination of the others.
    Dependent { variables: Vec<usize> },
    /// No data could have these correlations, so they were moved, by at most `change`.
    Smoothed { change: f64 },
    /// This many `rows` were left out for their missing values.
    DroppedRows { rows: usize },
    /// No row has both variables of this `count` of pairs. The `first` is named.
    UnseenPairs { first: [usize; 2], count: usize },
    /// The data do not determine all the correlations, so there is no test of fit.
    UnsettledCorrelations,
    /// A lenient fit took values that look like codes for a missing answer as data.
    MissingCodes(SuspectedCodes),
    /// The rotation did not converge.
    UnsettledRotation,
}

pub(crate) type Namer<'a> = &'a dyn Fn(usize) -> String;

pub(crate) fn by_index(variable: usize) -> String {
    format!("column {variable}")
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&by_index))
    }
}

impl Warning {
    /// The warning in words, with the caller's `name` for each variable.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        match self {
            Self::Heywood { variables } => format!(
                "Heywood case: a communality of {} or more for {}; k may be too high, or the sample too small",
                1.0 - HEYWOOD_UNIQUENESS,
                list_names(variables, name)
            ),
            Self::Unidentified { most } => format!(
                "the degrees of freedom are negative, so other loadings fit just as well; these variables identify k up to {most}"
            ),
            Self::Constant { variables } => format!(
                "no variation in {}, so the likelihood means little and there is no test of fit",
                list_names(variables, name)
            ),
            Self::EmptyFactors { factors } => format!("nothing is left for the last {factors} of the factors to explain; lower k"),
            Self::Dependent { variables } => format!(
                "{} are exact combinations of each other, as a total and its items are, so there is no test of fit; leave one out",
                list_names(variables, name)
            ),
            Self::Smoothed { change } => format!(
                "the correlations contradict each other, and were moved by up to {change:.1e} to a matrix that data could have; it has no likelihood or test of fit, so prefer minimum residual"
            ),
            Self::DroppedRows { rows } => format!("rows left out for their missing values: {rows}"),
            Self::UnseenPairs { first, count } => format!(
                "no row has both {} (pairs like that: {count}), so only the model links them, and there is no test of fit",
                list_names(first, name)
            ),
            Self::UnsettledCorrelations => "too many values are missing to estimate every correlation, so there is no test of fit".into(),
            Self::MissingCodes(codes) => format!("the data hold {codes}; replace them by NaN if they mark missing values"),
            Self::UnsettledRotation => "the rotation did not converge; try another, or a lower k".into(),
        }
    }
}
