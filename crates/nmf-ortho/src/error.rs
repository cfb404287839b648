//! Why a fit or a transform is rejected.

use nmf_core::{Loss, NmfError};

use crate::{Orthogonal, Solver};

/// Input that orthogonal NMF cannot use.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum OrthoError {
    /// What any NMF would reject.
    #[error(transparent)]
    Nmf(NmfError),
    #[error(
        "orthogonal {orthogonal} need a {} of the data for each component, so k can be at most \
         {max_count}, not {component_count}",
        orthogonal.clustered_axis()
    )]
    ComponentCount { orthogonal: Orthogonal, component_count: usize, max_count: usize },
    #[error("orthogonal NMF has the Frobenius and Kullback–Leibler losses, not {loss}")]
    UnsupportedLoss { loss: Loss },
    #[error("the Kullback–Leibler loss cannot be combined with {option}; leave one out")]
    NotForCounts { option: &'static str },
    #[error("the {solver} solver has no soft form; use the penalty solver or a gradient solver")]
    NoSoftForm { solver: Solver },
    #[error("the {solver} solver takes no batches; use gradient, adagrad or adam")]
    NoBatches { solver: Solver },
    #[error("the components are not orthogonal: several use column {column}, counting from 0")]
    Overlap { column: usize },
}

impl<E: Into<NmfError>> From<E> for OrthoError {
    fn from(error: E) -> Self {
        Self::Nmf(error.into())
    }
}
