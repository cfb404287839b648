//! Which k, and are the parts stable? For any NMF that implements [`Refit`], as every builder does.
//!
//! ```
//! use nmf_mu::{Nmf, faer::Mat};
//! use nmf_select::{Consensus, Selection};
//!
//! // Three groups of samples, each high in its own columns.
//! let noise = |i: usize, j: usize| ((i * i + 7 * j) * (j + 3) % 101) as f64 / 500.0;
//! let x = Mat::from_fn(60, 30, |i, j| f64::from(i % 3 == j % 3) + noise(i, j));
//!
//! let comparison = Selection::ranks(&Nmf::new(1), 1..=6).run(&x)?;
//! let rank = comparison.recommended().rank;
//! assert_eq!(rank, 3);
//!
//! let agreed = Consensus::new(Nmf::new(rank), 20).fit(&x)?;
//! assert!(agreed.stability.silhouette > 0.9);
//! assert_eq!(agreed.stability.clusters[0], agreed.stability.clusters[3]);
//! # Ok::<(), nmf_select::SelectError<nmf_mu::NmfError>>(())
//! ```
//!
//! Invariants: depends on no solver. Sparse data stay sparse, and nothing is n × n for large n. Fits
//! run side by side on the caller's rayon pool, with the same result on any number of threads.

mod agreement;
mod consensus;
mod error;
mod folds;
mod jobs;
mod kmeans;
mod loss;
mod pool;
mod selection;
mod thinning;
mod warning;

pub use linalg_core::{DataError, Matrix, Observed, Real};
pub use nmf_core::{OptionError, Refit};

pub use consensus::{Consensus, ConsensusFit, MAX_POOLED, Stability};
pub use error::SelectError;
pub use jobs::{StudyObserver, StudyProgress};
pub use selection::{Candidate, Comparison, HeldOut, Score, Selection};
pub use warning::Warning;
