//! Why a fit or a transform is rejected.

use fit_core::{CheckpointError, OptionError, Unsupported};
use linalg_core::cluster::ClusterError;
use linalg_core::{DataError, DeviceError, MatrixError};
use nmf_init::InputError;

use crate::Loss;

/// What can go wrong in an NMF. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum NmfError {
    #[error(transparent)]
    Matrix(#[from] MatrixError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    Cluster(#[from] ClusterError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("every entry of the data is missing")]
    NothingObserved,
    #[error("there is no model until a batch with an entry above zero has been fitted")]
    NothingLearned,
    #[error(
        "the {loss} loss is infinite at zero, and the data have zeros ({zeros} of them); add a \
         small constant or use a loss with β above 0"
    )]
    Zeros { loss: Loss, zeros: u64 },
    #[error(
        "under the {loss} loss the smallest entries matter, but the largest is {range:.1e} times \
         as large and {float} can span {limit:.0e}; add a small constant to the data"
    )]
    Range { loss: Loss, range: f64, limit: f64, float: &'static str },
    #[error("this solver does not support the {loss} loss; use the default solver")]
    UnsupportedLoss { loss: Loss },
    #[error("{fixed} components are fixed, so k must be at least {fixed}, not {component_count}")]
    TooManyFixed { fixed: usize, component_count: usize },
    #[error(
        "column {column} has data but every component is fixed and zero there, which makes the \
         {loss} loss infinite; drop the column or add a free component"
    )]
    Unexplained { loss: Loss, column: usize },
    #[error("a dense {rows} × {cols} result does not fit in memory; pass fewer rows at a time")]
    OutputTooLarge { rows: usize, cols: usize },
    #[error(
        "the result is outside the range of {float}; rescale the data, or use f64 or a β nearer 1"
    )]
    Overflow { float: &'static str },
}
