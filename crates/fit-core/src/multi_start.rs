//! The best of several starts, and the checkpoints from which they can resume.

use crate::checkpoint::digest;
use crate::fit_loop::RunState;
use crate::{CheckpointError, FitLoop, OptionError, Run, Solver, State, Stop};

/// How the starts of a fit ended.
pub struct BestRun<S> {
    /// The solver with the lowest objective; the first wins a tie.
    pub best: S,
    /// Its run.
    pub run: Run,
    /// What was noted of each start, in order.
    pub notes: Vec<Vec<f64>>,
}

/// The state of all the starts, between two iterations.
struct MultiStartState<S> {
    /// Identifies the fit by its first state, which follows from the data and the options.
    fingerprint: u64,
    best: Option<(S, Run)>,
    notes: Vec<Vec<f64>>,
    solver: S,
    run_state: RunState,
}

impl FitLoop<'_> {
    /// Runs the solvers that `prepare(0)`, `prepare(1)`, … give, and keeps the one with the
    /// lowest objective; the first wins a tie. It resumes from and writes the loop's checkpoints.
    ///
    /// Cancellation and the time limit end all the starts, and are then the reason reported.
    pub fn best_of<S: Solver, E: From<OptionError> + From<CheckpointError>>(
        &mut self,
        starts: usize,
        prepare: impl FnMut(usize) -> Result<S, E>,
    ) -> Result<(S, Run), E> {
        let BestRun { best, run, .. } =
            self.best_of_with_notes(starts, prepare, |_, _| Vec::new())?;
        Ok((best, run))
    }

    /// [`best_of`](Self::best_of), which also keeps the values that `note` gives for each start.
    pub fn best_of_with_notes<S: Solver, E: From<OptionError> + From<CheckpointError>>(
        &mut self,
        starts: usize,
        mut prepare: impl FnMut(usize) -> Result<S, E>,
        mut note: impl FnMut(&S, &Run) -> Vec<f64>,
    ) -> Result<BestRun<S>, E> {
        let mut multi_start = MultiStartState::new(starts, &mut prepare)?;
        self.resume(&mut multi_start, &mut prepare)?;
        loop {
            let stop = loop {
                let stop = self.check_termination(&multi_start.solver, &multi_start.run_state);
                if let Some((checkpoints, _)) = &mut self.checkpoints
                    && !stop.is_some_and(Stop::is_converged)
                    && (checkpoints.is_due() || stop.is_some())
                {
                    let bytes = State::save(|state| {
                        multi_start.exchange(state, &mut self.start_objectives, || None)
                    })?;
                    checkpoints.save(bytes).map_err(CheckpointError::from)?;
                }
                match stop {
                    Some(stop) => break stop,
                    None => multi_start.run_state.step(&mut multi_start.solver),
                }
            };
            let MultiStartState { fingerprint, best, mut notes, solver, run_state } = multi_start;
            let run = self.end_run(run_state, stop);
            notes.push(note(&solver, &run));
            let (best, mut run) = match best {
                Some(best)
                    if !(run.objective() < best.1.objective() || best.1.objective().is_nan()) =>
                {
                    best
                }
                _ => (solver, run),
            };
            let is_last =
                notes.len() >= starts || self.effort.is_sufficient(&self.start_objectives);
            if matches!(stop, Stop::Cancelled | Stop::TimeLimit) {
                run.stop = stop;
            } else if !is_last && self.is_out_of_time() {
                run.stop = Stop::TimeLimit;
            } else if !is_last {
                let solver = prepare(notes.len())?;
                let run_state = RunState::new(&solver);
                multi_start = MultiStartState {
                    fingerprint,
                    best: Some((best, run)),
                    notes,
                    solver,
                    run_state,
                };
                continue;
            }
            return Ok(BestRun { best, run, notes });
        }
    }

    /// Moves `multi_start` from its initial state to that of the last checkpoint, if there is one.
    fn resume<S: Solver, E: From<CheckpointError>>(
        &mut self,
        multi_start: &mut MultiStartState<S>,
        prepare: &mut impl FnMut(usize) -> Result<S, E>,
    ) -> Result<(), E> {
        let Some((checkpoints, options_digest)) = &mut self.checkpoints else { return Ok(()) };
        multi_start.fingerprint = digest(&State::save(|state| {
            state.value(options_digest);
            state.value(&mut multi_start.solver.objective());
            multi_start.solver.exchange(state);
        })?);
        let Some(bytes) = checkpoints.load().map_err(CheckpointError::from)? else { return Ok(()) };
        let mut prepared = Ok(());
        State::load(&bytes, |state| {
            let create_solver = || prepare(0).map_err(|error| prepared = Err(error)).ok();
            multi_start.exchange(state, &mut self.start_objectives, create_solver);
        })?;
        prepared
    }
}

impl<S: Solver> MultiStartState<S> {
    fn new<E: From<OptionError>>(
        starts: usize,
        prepare: &mut impl FnMut(usize) -> Result<S, E>,
    ) -> Result<Self, E> {
        OptionError::require_at_least_one("starts", starts)?;
        let solver = prepare(0)?;
        let run_state = RunState::new(&solver);
        Ok(Self { fingerprint: 0, best: None, notes: Vec::new(), solver, run_state })
    }

    /// `create_solver` gives a solver to load the best of the earlier starts into.
    fn exchange(
        &mut self,
        state: &mut State<'_>,
        start_objectives: &mut Vec<f64>,
        create_solver: impl FnOnce() -> Option<S>,
    ) {
        state.require_same(self.fingerprint);
        state.list(start_objectives);
        state.length(&mut self.notes);
        self.notes.iter_mut().for_each(|note| state.list(note));
        self.run_state.exchange(state);
        self.solver.exchange(state);
        if state.is_loading() && !self.notes.is_empty() {
            let run = Run { start: 0, history: Vec::new(), stop: Stop::Converged };
            self.best = create_solver().map(|solver| (solver, run));
        }
        if let Some((solver, run)) = &mut self.best {
            use Stop::*;
            state.value(&mut run.start);
            state.list(&mut run.history);
            state.choice(
                &mut run.stop,
                &[Converged, ErrorTarget, FactorChange, IterationLimit, Stalled],
            );
            solver.exchange(state);
        }
    }
}
