//! What the loop needs from a method.

use crate::{CheckpointError, State};

/// An iterative method together with its state. Where and how the data are stored is its own affair.
pub trait Solver {
    /// The value being minimised, at the current state.
    fn objective(&self) -> f64;

    /// One iteration.
    fn step(&mut self) -> Step;

    /// The method's own test of convergence. `history` holds the objective at the start and after
    /// each iteration.
    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool;

    /// The error relative to the size of the data, for methods that have one. It is asked for only
    /// when the caller set a target, so it may cost a pass over the data.
    fn relative_error(&self) -> Option<f64> {
        None
    }

    /// How far the last step moved the parameters, relative to their size. It is asked for only
    /// after [`Step::Moved`], and only when the caller set a bound.
    fn relative_change(&self) -> Option<f64> {
        None
    }

    /// Saves or loads all that later steps depend on, for methods that can write checkpoints.
    fn exchange(&mut self, state: &mut State<'_>) {
        state.fail(CheckpointError::Unsupported);
    }
}

impl<S: Solver + ?Sized> Solver for Box<S> {
    fn objective(&self) -> f64 {
        (**self).objective()
    }

    fn step(&mut self) -> Step {
        (**self).step()
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        (**self).has_converged(history, tolerance)
    }

    fn relative_error(&self) -> Option<f64> {
        (**self).relative_error()
    }

    fn relative_change(&self) -> Option<f64> {
        (**self).relative_change()
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        (**self).exchange(state);
    }
}

/// What an iteration did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The state changed.
    Moved,
    /// A trial was discarded, and the next will be more cautious.
    Rejected,
    /// Nothing is left to gain but rounding.
    PrecisionLimit,
    /// Even the most cautious step made things worse.
    Failed,
    /// The method has a count of iterations of its own, and that ran out.
    OutOfIterations,
}
