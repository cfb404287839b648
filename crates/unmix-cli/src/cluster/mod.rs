//! `--mpi`: every rank runs the command on its own rows, and the first one writes and speaks.

mod options;

use std::sync::OnceLock;

use anyhow::Result;
use linalg_core::cluster::Cluster;

pub use options::reject_uncovered;

static JOB: OnceLock<Cluster> = OnceLock::new();

/// The ranks, if this is a run with `--mpi`.
pub fn job() -> Option<&'static Cluster> {
    JOB.get()
}

/// Whether this process is the first rank, or the only one.
pub fn is_first() -> bool {
    job().is_none_or(|job| job.rank() == 0)
}

/// Runs `command` on every rank, and then `report_outcome` on how it ended. A failure on one ends it on all.
#[cfg(feature = "mpi")]
pub fn run<R>(
    command: impl FnOnce() -> Result<()>,
    report_outcome: impl FnOnce(Result<()>) -> R,
) -> R {
    match unmix_mpi::Mpi::start() {
        Ok(mpi) => {
            // Concluded while MPI runs, since `mpirun` kills the other ranks once one has exited in failure.
            let status = report_outcome(JOB.get_or_init(|| mpi.world()).together(command));
            mpi.finalize();
            status
        }
        Err(error) => report_outcome(Err(error.into())),
    }
}

#[cfg(not(feature = "mpi"))]
pub fn run<R>(_: impl FnOnce() -> Result<()>, report_outcome: impl FnOnce(Result<()>) -> R) -> R {
    report_outcome(Err(anyhow::anyhow!(
        "--mpi needs an unmix that was built with `--features mpi`"
    )))
}
