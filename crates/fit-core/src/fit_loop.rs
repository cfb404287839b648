//! The loop.

use std::time::Instant;

use linalg_core::cluster::Cluster;

use crate::{
    Checkpoints, Effort, Observer, OptionError, Progress, Report, Run, Solver, State, Step, Stop,
    StopRule,
};

/// Runs the starts of one fit, under one clock and one observer.
pub struct FitLoop<'a> {
    rule: StopRule,
    pub(crate) effort: Effort,
    observer: &'a mut dyn Observer,
    began: Instant,
    cluster: Cluster,
    pub(crate) start_objectives: Vec<f64>,
    /// With the digest of the options that they must have been written under.
    pub(crate) checkpoints: Option<(&'a mut dyn Checkpoints, u64)>,
}

/// A start so far.
pub(crate) struct RunState {
    history: Vec<f64>,
    last_step: Option<Step>,
}

impl RunState {
    pub fn new(solver: &dyn Solver) -> Self {
        Self { history: vec![solver.objective()], last_step: None }
    }

    pub fn step(&mut self, solver: &mut dyn Solver) {
        self.last_step = Some(solver.step());
        self.history.push(solver.objective());
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        use Step::*;
        state.list(&mut self.history);
        let steps = [
            None,
            Some(Moved),
            Some(Rejected),
            Some(PrecisionLimit),
            Some(Failed),
            Some(OutOfIterations),
        ];
        state.choice(&mut self.last_step, &steps);
    }
}

impl<'a> FitLoop<'a> {
    /// Checks the rule and starts the clock.
    pub fn new(rule: StopRule, observer: &'a mut dyn Observer) -> Result<Self, OptionError> {
        rule.check()?;
        let (began, cluster) = (Instant::now(), Cluster::default());
        Ok(Self {
            rule,
            effort: Effort::NONE,
            observer,
            began,
            cluster,
            start_objectives: Vec::new(),
            checkpoints: None,
        })
    }

    /// The same loop, for a solver that counts its own iterations.
    pub fn without_iteration_limit(self) -> Self {
        Self { rule: StopRule { max_iterations: usize::MAX, ..self.rule }, ..self }
    }

    /// Spends this `effort`. The iteration limit rises to its tight iterations, if that is more.
    pub fn set_effort(&mut self, effort: Effort) {
        self.rule.max_iterations = self.rule.max_iterations.max(effort.tight_iterations);
        self.effort = effort;
    }

    /// The same loop, run by every rank of `cluster`. All else follows from sums that they share, but
    /// each has its own clock and observer, so they vote: all stop when one would.
    pub fn across(self, cluster: Cluster) -> Self {
        Self { cluster, ..self }
    }

    /// Iterates `solver` under a valid `rule`, with no observer and no report: for an initialization.
    /// A `rule` with a time limit could end the ranks of a cluster at different iterations.
    pub fn run_unobserved(rule: StopRule, solver: &mut dyn Solver) {
        FitLoop::new(rule, &mut ()).expect("the rule is valid").run(solver);
    }

    /// Iterates until a stop rule holds.
    pub fn run(&mut self, solver: &mut dyn Solver) -> Run {
        let mut run_state = RunState::new(solver);
        loop {
            match self.check_termination(solver, &run_state) {
                Some(stop) => return self.end_run(run_state, stop),
                None => run_state.step(solver),
            }
        }
    }

    /// Shows the progress to the observer, and says whether the start ends here.
    pub(crate) fn check_termination(
        &mut self,
        solver: &dyn Solver,
        run_state: &RunState,
    ) -> Option<Stop> {
        let progress = Progress {
            start: self.start_objectives.len(),
            iteration: run_state.history.len() - 1,
            objective: solver.objective(),
            elapsed: self.began.elapsed(),
        };
        if self.cluster.any(self.observer.observe(&progress).is_break()) {
            return Some(Stop::Cancelled);
        }
        self.find_stop_reason(solver, &run_state.history, run_state.last_step)
    }

    pub(crate) fn end_run(&mut self, run_state: RunState, stop: Stop) -> Run {
        let run = Run { start: self.start_objectives.len(), history: run_state.history, stop };
        self.start_objectives.push(run.objective());
        run
    }

    /// The run of a method that needs no iteration.
    pub fn closed_form(&mut self, objective: f64) -> Run {
        self.start_objectives.push(objective);
        Run { start: 0, history: vec![objective], stop: Stop::Converged }
    }

    /// Goals come before limits, so that converging on the last iteration counts.
    fn find_stop_reason(
        &self,
        solver: &dyn Solver,
        history: &[f64],
        step: Option<Step>,
    ) -> Option<Stop> {
        let rule = &self.rule;
        let tolerance =
            rule.tolerance * self.effort.get_tolerance_factor(history, &self.start_objectives);
        let is_within = |bound: Option<f64>, measure: &dyn Fn() -> Option<f64>| {
            bound.is_some_and(|bound| measure().is_some_and(|value| value <= bound))
        };
        if is_within(rule.error_target, &|| solver.relative_error()) {
            Some(Stop::ErrorTarget)
        } else if step == Some(Step::Failed) {
            Some(Stop::Stalled)
        } else if step == Some(Step::OutOfIterations) {
            Some(Stop::IterationLimit)
        } else if step == Some(Step::PrecisionLimit) || solver.has_converged(history, tolerance) {
            Some(Stop::Converged)
        } else if step == Some(Step::Moved)
            && is_within(rule.factor_change, &|| solver.relative_change())
        {
            Some(Stop::FactorChange)
        } else if history.len() > rule.max_iterations {
            Some(Stop::IterationLimit)
        } else {
            self.is_out_of_time().then_some(Stop::TimeLimit)
        }
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        self.rule.time_limit.is_some_and(|limit| self.cluster.any(self.began.elapsed() >= limit))
    }

    /// Stops the clock and reports on the fit, whose result has this `objective`.
    pub fn report<W>(self, best: Run, objective: f64, warnings: Vec<W>) -> Report<W> {
        Report {
            objective,
            iterations: best.iterations(),
            history: best.history,
            stop: best.stop,
            best_start: best.start,
            start_objectives: self.start_objectives,
            seconds: self.began.elapsed().as_secs_f64(),
            warnings,
        }
    }
}
