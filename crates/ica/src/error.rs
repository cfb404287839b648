//! Why a fit or a transform is rejected.

use fit_core::{CheckpointError, OptionError, Unsupported};
use linalg_core::cluster::ClusterError;
use linalg_core::{DataError, MatrixError};

use crate::{MAX_JADE_COMPONENTS, MAX_SIDE};

/// Input that ICA cannot use. Positions count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum IcaError {
    #[error(transparent)]
    Matrix(#[from] MatrixError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    Cluster(#[from] ClusterError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(
        "the data have {rows} rows and {cols} columns, and one of the two must be at most \
         {MAX_SIDE}; use fewer channels"
    )]
    TooLarge { rows: usize, cols: usize },
    #[error("data that are white already can have at most {MAX_SIDE} channels, not {channels}")]
    TooManyWhite { channels: usize },
    #[error("every channel is constant, so there is nothing to separate")]
    Constant,
    #[error("k must be between 1 and {rank}, the rank of these data, not {components}")]
    Components { components: usize, rank: usize },
    #[error("the rank must be between 1 and {max_rank} for these data, not {rank}")]
    Rank { rank: usize, max_rank: usize },
    #[error(
        "JADE needs about {:.1} GB of memory for k = {components}, and takes k up to \
         {MAX_JADE_COMPONENTS} where that is available; lower k, or use Picard-O, the default solver",
        bytes / 1e9
    )]
    JadeMemory { components: usize, bytes: f64 },
    #[error("the start must be {} × {}, not {} × {}", expected.0, expected.1, actual.0, actual.1)]
    StartShape { expected: (usize, usize), actual: (usize, usize) },
    #[error(
        "the rows of the start must be finite, and give sources that are not combinations of each other"
    )]
    SingularStart,
    #[error(
        "a model needs a finite mean, a mixing and an unmixing matrix that undo each other, and statistics for each source"
    )]
    Parts,
    #[error("there is no component {component}; they are numbered from 0 to {}", components - 1)]
    NoSuchComponent { component: usize, components: usize },
    #[error("the Amari index needs a k × p unmixing and a p × k mixing matrix, not {} × {} and {} × {}", unmixing.0, unmixing.1, mixing.0, mixing.1)]
    AmariShapes { unmixing: (usize, usize), mixing: (usize, usize) },
}
