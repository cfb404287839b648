//! Why a fit or a score is rejected.

use fit_core::{CheckpointError, OptionError, Unsupported, list_names};
use linalg_core::cluster::ClusterError;
use linalg_core::{DataError, MatrixError};

use crate::warning::{Namer, by_index};
use crate::{MAX_CATEGORIES, MAX_VARIABLES, Method, SuspectedCodes};

/// Input that factor analysis cannot use. Variables count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FaError {
    #[error(transparent)]
    Matrix(#[from] MatrixError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Cluster(#[from] ClusterError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(
        "the data are a correlation or covariance matrix; pass it to `fit_correlations` with the size of its sample"
    )]
    CorrelationsAsRows,
    #[error(
        "the data hold {0}; replace them by NaN if they mark missing values, or else pass `screen_missing_codes(false)`"
    )]
    MissingCodes(SuspectedCodes),
    #[error(
        "factor analysis needs at least 3 samples of 2 variables, not {samples} of {variables}"
    )]
    TooSmall { samples: usize, variables: usize },
    #[error(
        "k must be between 1 and {max_count} for {samples} samples of {variables} variables, not {factors}"
    )]
    Factors { factors: usize, max_count: usize, samples: usize, variables: usize },
    #[error("the start must be {variables} positive noise variances, one for each variable")]
    Start { variables: usize },
    #[error("with missing values and full information, k must be at least 1")]
    NoFactors,
    #[error("{reason}")]
    Criterion { reason: String },
    #[error("the range of k is empty")]
    EmptyRange,
    #[error(
        "a correlation matrix can have at most {MAX_VARIABLES} variables, not {variables}; use fewer"
    )]
    TooManyVariables { variables: usize },
    #[error(
        "only {complete} rows have no missing value; use full information instead of listwise deletion"
    )]
    TooFewCompleteRows { complete: usize },
    #[error(
        "{method} cannot use full information on data this wide; use maximum likelihood, or pairwise or listwise deletion"
    )]
    NeedsLikelihood { method: Method },
    #[error("a correlation or covariance matrix must be square, not {rows} × {cols}")]
    NotSquare { rows: usize, cols: usize },
    #[error(
        "the model was fitted to a matrix, so it needs the means of the variables before it can take rows"
    )]
    NoMeans,
    /// Something is wrong with these `variables`, which [`describe`](Self::describe) can name.
    #[error("{}", fault.describe(variables, &by_index))]
    Variables { fault: Fault, variables: Vec<usize> },
}

/// What can be wrong with particular variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Each has fewer than two different values.
    Constant,
    /// The two have too few rows in common for a correlation.
    NoOverlap,
    /// Each has too many different values to be ordinal.
    TooManyCategories,
    /// One is a combination of the others, which makes the likelihood unbounded.
    Dependent,
    /// The entries for the two differ, on either side of a matrix's diagonal.
    Asymmetric,
    /// The entry for the two is missing, or implies a correlation beyond ±1.
    OutOfRange,
    /// The diagonal entry is not a positive number.
    NoVariance,
}

impl Fault {
    fn describe(self, variables: &[usize], name: Namer<'_>) -> String {
        let names = list_names(variables, name);
        match self {
            Self::Constant => {
                format!("no variation in {names}; leave out what is constant or empty")
            }
            Self::NoOverlap => format!(
                "too few rows with differing values of both {names} to correlate them; leave one out"
            ),
            Self::TooManyCategories => format!(
                "more than {MAX_CATEGORIES} different values in {names}, too many to be ordinal"
            ),
            Self::Dependent => format!(
                "{names} are copies or exact combinations of each other, so the likelihood has no \
                 maximum; leave one out, or use minimum residual"
            ),
            Self::Asymmetric => format!("the matrix is not symmetric at {names}"),
            Self::OutOfRange => {
                format!("the matrix has no correlation between −1 and 1 for {names}")
            }
            Self::NoVariance => {
                format!("the matrix's diagonal is not a positive number for {names}")
            }
        }
    }

    pub(crate) fn of(self, variables: impl IntoIterator<Item = usize>) -> FaError {
        FaError::Variables { fault: self, variables: variables.into_iter().collect() }
    }

    /// Rejects the `variables`, if there are any.
    pub(crate) fn reject(self, variables: impl Iterator<Item = usize>) -> Result<(), FaError> {
        let mut variables = variables.peekable();
        if variables.peek().is_some() { Err(self.of(variables)) } else { Ok(()) }
    }
}

impl FaError {
    /// The message, with the caller's `name` for each variable.
    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> String {
        match self {
            Self::Variables { fault, variables } => fault.describe(variables, name),
            other => other.to_string(),
        }
    }
}
