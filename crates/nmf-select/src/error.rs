//! Why a comparison or a consensus has no result.

use fit_core::OptionError;
use linalg_core::{DataError, DeviceError};

use crate::MAX_POOLED;

/// What can go wrong. `E` is the error of the NMF itself.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SelectError<E> {
    /// Every fit failed, and this is why the first did.
    #[error(transparent)]
    Fit(E),
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(
        "to hold entries out the data need at least 3 rows and 3 columns, not {rows} and {cols}"
    )]
    TooSmall { rows: usize, cols: usize },
    #[error("the candidates have different losses, whose values cannot be compared")]
    MixedLosses,
    #[error(
        "{starts} starts of {component_count} components are more than the {MAX_POOLED} that can be pooled; use fewer starts"
    )]
    TooManyStarts { starts: usize, component_count: usize },
    #[error("the work was cancelled")]
    Cancelled,
}
