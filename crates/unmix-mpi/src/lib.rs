//! Runs unmix's fits on the ranks of an MPI job. Start the program with `mpirun`.
//!
//! ```no_run
//! use nmf_mu::{Nmf, Share, faer::Mat};
//!
//! let world = unmix_mpi::Mpi::start()?.world();
//! let own_rows = Mat::from_fn(1000, 12, |i, j| f64::from((i + world.rank()) % 3 == j % 3));
//! let fit = Nmf::new(3).fit_share(&Share::new(&own_rows, &world)?, &mut (), None)?;
//! // Every rank has the same model, and the weights of its own rows.
//! assert_eq!(fit.weights.shape(), (1000, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Invariant: knows no matrix and no method. It is the three operations of [`Collective`].

use std::sync::{Arc, Mutex, PoisonError};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::{Universe, threading_support};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};

pub use linalg_core::cluster::{Cluster, ClusterError, Collective, Traffic};

/// MPI counts in 32 bits, and an all-reduce needs a copy of what it is given.
const PIECE: usize = 1 << 22;

/// The MPI library cannot be called from a fit's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("MPI must allow calls from any thread, one at a time (MPI_THREAD_SERIALIZED)")]
pub struct ThreadingError;

/// A running MPI. If this started it, it is finalized when this and every cluster from it are dropped.
pub struct Mpi {
    universe: SharedUniverse,
    world: Cluster,
}

impl Mpi {
    /// Starts MPI, unless the program has done that.
    pub fn start() -> Result<Self, ThreadingError> {
        let started = mpi::initialize_with_threading(Threading::Serialized);
        if threading_support() < Threading::Serialized {
            return Err(ThreadingError);
        }
        let universe = Arc::new(Mutex::new(started.map(|(universe, _)| universe)));
        Ok(Self { universe: universe.clone(), world: Cluster::new(World { _universe: universe }) })
    }

    /// Finalizes MPI now, if this started it: for programs that keep a cluster in a `static`. No
    /// cluster may communicate afterwards.
    pub fn finalize(self) {
        self.universe.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// All the ranks of the job. It keeps MPI running.
    pub fn world(&self) -> Cluster {
        self.world.clone()
    }
}

/// Dropping the `Universe` finalizes MPI.
type SharedUniverse = Arc<Mutex<Option<Universe>>>;

struct World {
    _universe: SharedUniverse,
}

impl World {
    fn call<R>(&self, operation: impl FnOnce(SimpleCommunicator) -> R) -> R {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        operation(SimpleCommunicator::world())
    }

    fn reduce<V: Equivalence + Clone>(&self, values: &mut [V], operation: SystemOperation) {
        for piece in values.chunks_mut(PIECE) {
            let local = piece.to_vec();
            self.call(|world| world.all_reduce_into(&local[..], piece, operation));
        }
    }
}

impl Collective for World {
    fn rank(&self) -> usize {
        self.call(|world| world.rank() as usize)
    }

    fn size(&self) -> usize {
        self.call(|world| world.size() as usize)
    }

    fn sum(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::sum());
    }

    fn max(&self, values: &mut [i64]) {
        self.reduce(values, SystemOperation::max());
    }

    fn broadcast(&self, from: usize, bytes: &mut [u8]) {
        for piece in bytes.chunks_mut(PIECE) {
            self.call(|world| world.process_at_rank(from as i32).broadcast_into(piece));
        }
    }
}
