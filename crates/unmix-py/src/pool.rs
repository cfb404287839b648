//! Thread pools that are kept between calls, and are safe to use after a fork.
//!
//! A job has a pool to itself. In a shared one, it could wait behind the whole of another thread's fit.

use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How many idle pools are kept.
const RETAINED: usize = 8;

/// The pools that no job is using, the most recent first.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

/// If it is dropped instead of given back, its threads end when their work does.
pub struct Pool {
    process: u32,
    size: usize,
    threads: ThreadPool,
}

/// Locked only under the interpreter's lock, which `os.fork` holds, so no child inherits it locked.
fn idle(_: Python<'_>) -> MutexGuard<'static, Vec<Pool>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// A pool of `size` threads; 0 leaves the number to rayon.
    pub fn take(py: Python<'_>, size: usize) -> PyResult<Self> {
        let (mut idle, process) = (idle(py), process::id());
        // A forked child has the parent's pools but not their threads. Even to drop one could hang.
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        if let Some(position) = idle.iter().position(|pool| pool.size == size) {
            return Ok(idle.remove(position));
        }
        // Whole fits run on these threads, so they get the stack that a main thread has.
        let builder = ThreadPoolBuilder::new().num_threads(size).stack_size(8 << 20);
        match builder.thread_name(|index| format!("unmix-{index}")).build() {
            Ok(threads) => Ok(Self { process, size, threads }),
            Err(error) => Err(PyRuntimeError::new_err(error.to_string())),
        }
    }

    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.threads.spawn(job);
    }

    pub fn give_back(self, py: Python<'_>) {
        let mut idle = idle(py);
        idle.insert(0, self);
        idle.truncate(RETAINED);
    }
}
