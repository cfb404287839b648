//! Why a job of several ranks ends early.

/// What can go wrong between ranks, which count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ClusterError {
    /// What the other ranks get when one fails. That one gets its own error.
    #[error("on rank {process_rank}: {message}")]
    Failed { process_rank: usize, message: String },
    #[error("the ranks differ in {what}")]
    Differ { what: &'static str },
    #[error("the ranks are out of step; each must make the same calls in the same order")]
    OutOfStep,
    #[error("{what} cannot be spread over several processes; run it in one")]
    Unsupported { what: String },
}

impl ClusterError {
    /// The rejection of something that needs all the rows in one process.
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported { what: what.into() }
    }
}
