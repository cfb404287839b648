//! An NMF's iterations as the fit loop sees them: steps that never raise the objective.

use fit_core::{CheckpointError, FitLoop, Solver, State, Step, StopRule, has_plateaued};
use linalg_core::Real;
use nmf_init::Factors;

use crate::loss::convergence_scale;
use crate::{Alternation, Method, Momentum, NmfError, Problem};

/// The factors that `method` reaches from `start` under a stop `rule`, unobserved: for making starts.
pub(crate) fn iterate<T: Real>(
    method: &impl Method,
    problem: &Problem<'_, T>,
    start: Factors<T>,
    rule: StopRule,
) -> Result<Factors<T>, NmfError> {
    let mut solver = Safeguarded::new(method, problem, start)?;
    FitLoop::new(rule, &mut ())?.run(&mut solver);
    Ok(solver.finish())
}

/// Any [`Alternation`] as a monotone solver for the fit loop.
pub(crate) struct Safeguarded<'a, T: Real> {
    alternation: Box<dyn Alternation<T> + 'a>,
    problem: &'a Problem<'a, T>,
    momentum: Momentum,
    component_count: usize,
}

impl<'a, T: Real> Safeguarded<'a, T> {
    pub fn new(
        method: &'a impl Method,
        problem: &'a Problem<'a, T>,
        start: Factors<T>,
    ) -> Result<Self, NmfError> {
        let momentum = Momentum::new(method.style(problem.loss())?.extrapolated);
        problem.data().matrix().check_device()?;
        Ok(Self {
            component_count: start.component_count(),
            alternation: method.begin(problem, start),
            problem,
            momentum,
        })
    }

    pub fn finish(self) -> Factors<T> {
        self.alternation.finish()
    }
}

impl<T: Real> Solver for Safeguarded<'_, T> {
    fn objective(&self) -> f64 {
        self.alternation.objective().total() * self.problem.objective_scale()
    }

    fn step(&mut self) -> Step {
        let before = self.alternation.objective().total();
        let objective_increase =
            self.alternation.propose(self.momentum.coefficient()).total() - before;
        let step = self.momentum.accept_or_reject(
            objective_increase,
            32.0 * T::EPSILON * (self.problem.term_size() + before),
        );
        match step {
            Step::Moved => self.alternation.accept(),
            Step::PrecisionLimit | Step::Failed if self.alternation.fall_back() => {
                return self.step();
            }
            _ => {}
        }
        step
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        let value = self.alternation.objective().total();
        if value <= self.problem.min_loss(self.component_count) {
            return true;
        }
        let scale = convergence_scale(value, self.problem.baseline());
        has_plateaued(history, tolerance, scale * self.problem.objective_scale())
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.momentum.exchange(state);
        self.alternation.exchange(state);
        // What a failed device gave back must not replace a good checkpoint. The driver then
        // reports the device's own error.
        if let Err(error) = self.problem.data().matrix().check_device() {
            state.fail(CheckpointError::Io(error.to_string()));
        }
    }

    fn relative_error(&self) -> Option<f64> {
        let half_squared_error = || self.alternation.half_squared_error(self.problem);
        Some(self.problem.relative_error_from(self.alternation.objective(), half_squared_error))
    }

    fn relative_change(&self) -> Option<f64> {
        Some(self.alternation.relative_change())
    }
}
