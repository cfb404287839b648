//! How several processes, or *ranks*, run one fit: they add up sums, vote, and fail together.
//!
//! Every rank runs the same code on its own rows. [`Collective`] is the little that a transport must
//! supply, and `unmix-mpi` supplies it over MPI. Here threads stand in for the ranks:
//!
//! ```
//! let totals = linalg_core::cluster::testing::on_threads(3, |cluster| {
//!     let mut values = [cluster.rank() as f64];
//!     cluster.sum(&mut values);
//!     values[0]
//! });
//! assert_eq!(totals, [3.0; 3]);
//! ```
//!
//! Invariants: knows no matrix and needs no MPI. No rank waits for one that has failed.

mod collective;
mod communicator;
mod error;
mod handshake;
pub mod testing;

pub use collective::Collective;
pub use communicator::{Cluster, Traffic};
pub use error::ClusterError;
