//! Watching a fit, and cancelling it.

use std::ops::ControlFlow;
use std::time::Duration;

/// Where a fit has got to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Which start is running, from 0.
    pub start: usize,
    /// Iterations done in this start.
    pub iteration: usize,
    /// The objective after them.
    pub objective: f64,
    /// Time since the whole fit began.
    pub elapsed: Duration,
}

/// Sees each start's first objective and every iteration after it, on the thread that called `fit`.
///
/// Closures are observers, and `()` is the one that does nothing.
pub trait Observer {
    /// Returning `Break` ends the fit, which returns what it has.
    fn observe(&mut self, progress: &Progress) -> ControlFlow<()>;
}

impl<F: FnMut(&Progress) -> ControlFlow<()>> Observer for F {
    fn observe(&mut self, progress: &Progress) -> ControlFlow<()> {
        self(progress)
    }
}

impl Observer for () {
    fn observe(&mut self, _: &Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
