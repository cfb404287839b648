//! The numerical base of unmix: one data matrix type, the sweep over its rows, and fast kernels.
//!
//! Every method here multiplies a large [`Matrix`] by [`Thin`] ones, which have many rows and a
//! few columns:
//!
//! ```
//! use linalg_core::{Matrix, Thin};
//!
//! let x = Matrix::from_rows(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3)?;
//! let ones = Thin::from_fn(3, 1, |_, _| 1.0);
//! assert_eq!(x.times(&ones).to_mat(), linalg_core::faer::mat![[6.0], [15.0]]);
//! # Ok::<(), linalg_core::MatrixError>(())
//! ```
//!
//! Invariants: knows no model and does no I/O; runs on the caller's rayon pool; gives the same
//! bits on any number of threads.

mod active_set;
mod centred;
pub mod cluster;
mod device;
mod distribution;
mod divergence;
mod error;
mod gram;
mod kernels;
mod leading;
mod lists;
mod matching;
mod matrix;
mod missing;
mod nnls;
mod pages;
mod products;
mod random;
mod real;
mod row_map;
mod small;
mod svd;
mod sweep;
mod thin;
mod widened;

pub use faer;

pub use active_set::ActiveSet;
pub use centred::Centred;
pub use device::{Device, DeviceCopy, DeviceError, DeviceFailure, DeviceView, OnDevice};
pub use distribution::{ReductionTerms, RowDistribution, Share};
pub use divergence::{Gradient, RowDivergence};
pub use error::{DataError, is_memory_available, magnitude_limit};
pub use gram::GramSum;
pub use kernels::{ContrastSums, Descent, InstructionSet, Nonlinearity, vectorized};
pub use leading::{Eigenpairs, LeadingEigen};
pub use lists::{falling_order, inverses};
pub use matching::best_matching;
pub use matrix::{
    EntryLocation, Matrix, MatrixError, OwnedMatrix, SparseIndex, SparseRows, Summary,
};
pub use missing::{MissingMask, Observed, ObservedGram};
pub use nnls::Quadratic;
pub use pages::prefer_huge_pages;
pub use random::Seed;
pub use real::{Real, dot};
pub use row_map::Affine;
pub use small::{
    Cholesky, Lu, columns_mut, inner_product, invert_in_place, multiply, polar, random_rotation,
    symmetric_eigen,
};
pub use svd::Svd;
pub use sweep::{Chunks, Merge, SplitRows, blocks, in_pool, sweep};
pub use thin::{Thin, ThinMut, ThinRef};
