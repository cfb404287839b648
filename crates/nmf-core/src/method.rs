//! What a method supplies to the shared driver.

use fit_core::{CheckpointError, State};
use linalg_core::{DeviceError, OnDevice, Real, ThinMut, ThinRef};
use nmf_init::Factors;

use crate::{Declarations, FactorViews, Loss, NmfError, Options, Problem, Subproblem};

/// A way to solve an NMF. For the squared error it is easier to implement [`Rule`](crate::Rule).
pub trait Method: Sync {
    /// How the driver should treat this method under `loss`; an error if it cannot handle it.
    fn style(&self, loss: Loss) -> Result<Style, NmfError>;

    /// How its problem differs from plain NMF's.
    fn declarations(&self) -> Declarations {
        Declarations::PLAIN
    }

    /// The method's own penalty, which the objectives of its [`Alternation`] include.
    fn compute_penalty<T: Real>(&self, _factors: FactorViews<'_, T>) -> f64 {
        0.0
    }

    /// Whether the method allows for missing values in the data. If not, data that have some are rejected.
    fn handles_missing(&self) -> bool {
        false
    }

    /// Whether the method combines rows only through sums that take in other ranks, and makes its
    /// factors [distributed](linalg_core::RowDistribution) as the data are. If not, distributed data are rejected.
    fn handles_distributed(&self) -> bool {
        false
    }

    /// Whether the method can run on data that have a copy on a device.
    fn handles_device(&self) -> bool {
        false
    }

    /// Rejects `options` that exceed the limits of this `device`.
    fn check_device<T: Real>(
        &self,
        _device: &OnDevice<T>,
        _options: &Options,
    ) -> Result<(), DeviceError> {
        Ok(())
    }

    /// The method's state at `start`.
    fn begin<'a, T: Real>(
        &'a self,
        problem: &'a Problem<'a, T>,
        start: Factors<T>,
    ) -> Box<dyn Alternation<T> + 'a>;

    /// Updates a block of rows for one batch of an online fit under the squared error. The weights
    /// arrive near their non-negative least-squares solution, so by default only the components move.
    fn update_online<T: Real>(
        &self,
        rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        subproblem: &Subproblem<T>,
    ) {
        if subproblem.side == Side::Components {
            subproblem.quadratic.descend(rows, cross, 3);
        }
    }
}

/// The traits of a method that matter outside its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Whether steps are tried with momentum first.
    pub extrapolated: bool,
    /// Whether a step multiplies each entry, so that a zero could never grow.
    pub multiplicative: bool,
}

/// A pair of factors being improved, first `W` and then `H`, by trial steps.
///
/// The driver decides how much momentum to try and which trials to keep, and never looks inside a
/// step. The factors can live wherever suits the method.
pub trait Alternation<T: Real> {
    /// The objective at the current factors.
    fn objective(&self) -> Objective;

    /// Computes trial factors and returns their objective; the current ones stay as they are.
    ///
    /// `momentum` is the fraction of the last accepted move to repeat. It is 0 at first and after
    /// every trial that was not accepted.
    fn propose(&mut self, momentum: f64) -> Objective;

    /// Makes the trial factors the current ones.
    fn accept(&mut self);

    /// Called when a trial without momentum failed. Returns whether a safer step will now be tried.
    fn fall_back(&mut self) -> bool {
        false
    }

    /// The current factors.
    fn current(&self) -> &Factors<T>;

    /// Just after [`accept`](Self::accept), the factors that were replaced.
    fn previous(&self) -> &Factors<T>;

    /// How far that step moved the factor that moved more, relative to its norm.
    fn relative_change(&self) -> f64 {
        self.current().relative_change(self.previous())
    }

    /// `½‖X − WH‖²` at the current factors, whatever the loss. It may cost a pass over the data.
    fn half_squared_error(&self, problem: &Problem<'_, T>) -> f64 {
        problem.squared_error_loss(self.current())
    }

    /// Saves or loads all that later trials depend on, for methods that can write checkpoints.
    fn exchange(&mut self, state: &mut State<'_>) {
        state.fail(CheckpointError::Unsupported);
    }

    /// Ends the work and gives up the current factors.
    fn finish(self: Box<Self>) -> Factors<T>;
}

/// The two terms of the objective, for the scaled data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Objective {
    /// The loss.
    pub loss: f64,
    /// The penalties.
    pub penalty: f64,
}

impl Objective {
    /// Their sum.
    pub fn total(self) -> f64 {
        self.loss + self.penalty
    }

    /// Saves or loads both.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.loss);
        state.value(&mut self.penalty);
    }
}

/// One of the two factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// `W`, with a row for each sample.
    Weights,
    /// `Hᵀ`, with a row for each column of the data.
    Components,
}
