//! Why a fit, a transform or a comparison is rejected.

use nmf_core::NmfError;

use crate::Criterion;

/// Input that volume-regularised NMF cannot use.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum VolumeError {
    /// What any NMF would reject.
    #[error(transparent)]
    Nmf(NmfError),
    #[error(
        "the data have rank {actual}, so {component_count} components would enclose no volume; k can be at most {actual}"
    )]
    LowRank { component_count: usize, actual: usize },
    #[error("ADMM solves MaxVol only, not {criterion}; use the default solver")]
    AdmmOnlyForMaxVol { criterion: Criterion },
    #[error("fixed component {component}, counting from 0, is all zeros; leave it out")]
    EmptyFixed { component: usize },
    #[error(
        "the brightest fixed component is {ratio:.1e} times as bright as the samples; put it in their \
         units, or use normalised MaxVol, for which its scale does not matter"
    )]
    FixedScale { ratio: f64 },
    #[error("a {} × {} reference cannot be matched with {} × {}", reference.0, reference.1, actual.0, actual.1)]
    Reference { reference: (usize, usize), actual: (usize, usize) },
}

impl<E: Into<NmfError>> From<E> for VolumeError {
    fn from(error: E) -> Self {
        Self::Nmf(error.into())
    }
}
