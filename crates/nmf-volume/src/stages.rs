//! Continuation. A weak volume term leaves the start room to find the data's own structure, so λ is
//! raised in stages. All but the last of them run on the sketch.

use fit_core::{Solver, State, Step, StopRule};
use linalg_core::in_pool;
use serde::{Deserialize, Serialize};

use crate::problem::{PairSummary, Problem};
use crate::source::RowSource;
use crate::volume::Penalty;

/// The early fractions of λ, and the most iterations at each.
const WARM_UP: [f64; 3] = [0.03, 0.1, 0.3];
const WARM_UP_ITERATIONS: usize = 25;

/// A solver of one stage's problem after another.
pub(crate) trait Iteration: Send {
    /// Carries on from the current factors, under a new problem.
    fn begin(&mut self, problem: &Problem<'_>);
    fn objective(&self) -> f64;
    fn step(&mut self, problem: &Problem<'_>) -> Step;
    fn has_converged(&self, tolerance: f64) -> bool;
    fn exchange(&mut self, state: &mut State<'_>);
    fn pair(&self) -> &PairSummary;
}

/// A run of iterations under one objective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stage {
    /// Where it begins in the report's history, with the objective before its first step.
    pub first: usize,
    /// Its λ, as a fraction of the final one.
    pub share: f64,
    /// Whether it ran on the data themselves, and not on their leading singular vectors.
    pub is_exact: bool,
}

pub(crate) struct Staged<'a> {
    pub iteration: Box<dyn Iteration>,
    /// The last stage's.
    problem: Problem<'a>,
    sketch: Option<&'a dyn RowSource>,
    rule: StopRule,
    /// What an objective of 1 stands for in the caller's units.
    data_scale: f64,
    /// Those begun so far.
    pub stages: Vec<Stage>,
    /// The fractions of those to come, last first.
    upcoming: Vec<f64>,
    iterations: usize,
    is_at_precision_limit: bool,
}

impl<'a> Staged<'a> {
    pub fn new(
        iteration: Box<dyn Iteration>,
        problem: Problem<'a>,
        sketch: Option<&'a dyn RowSource>,
        rule: StopRule,
        data_scale: f64,
    ) -> Self {
        let upcoming = WARM_UP.into_iter().chain(sketch.map(|_| 1.0)).chain([1.0]).rev().collect();
        let mut staged = Self {
            iteration,
            problem,
            sketch,
            rule,
            data_scale,
            stages: Vec::new(),
            upcoming,
            iterations: 0,
            is_at_precision_limit: false,
        };
        staged.begin_next();
        staged
    }

    fn stage_problem(&self, stage: Stage) -> Problem<'a> {
        let penalty =
            Penalty { lambda: stage.share * self.problem.penalty.lambda, ..self.problem.penalty };
        Problem {
            source: self.sketch.filter(|_| !stage.is_exact).unwrap_or(self.problem.source),
            penalty,
            ..self.problem
        }
    }

    fn begin_next(&mut self) {
        let share = self.upcoming.pop().expect("the last stage is never left");
        let stage = Stage {
            first: self.iterations,
            share,
            is_exact: self.upcoming.is_empty() || self.sketch.is_none(),
        };
        self.stages.push(stage);
        self.is_at_precision_limit = false;
        self.iteration.begin(&self.stage_problem(stage));
    }

    fn is_over(&self, stage: Stage) -> bool {
        let is_spent = match stage.share < 1.0 {
            true => self.iterations > stage.first + WARM_UP_ITERATIONS,
            // Some iterations must be left for the data themselves.
            false => self.iterations > self.rule.max_iterations - self.rule.max_iterations / 4,
        };
        is_spent || self.is_at_precision_limit || self.iteration.has_converged(self.rule.tolerance)
    }
}

impl Solver for Staged<'_> {
    fn objective(&self) -> f64 {
        self.iteration.objective() * self.data_scale
    }

    fn step(&mut self) -> Step {
        let (stage, is_last) = (self.stages[self.stages.len() - 1], self.upcoming.is_empty());
        self.iterations += 1;
        if !is_last && self.is_over(stage) {
            self.begin_next();
            return Step::Moved;
        }
        let problem = self.stage_problem(stage);
        match in_pool(|| self.iteration.step(&problem)) {
            Step::PrecisionLimit | Step::Failed if !is_last => {
                self.is_at_precision_limit = true;
                Step::Rejected
            }
            step => step,
        }
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.iteration.exchange(state);
        state.length(&mut self.stages);
        for Stage { first, share, is_exact } in &mut self.stages {
            state.value(first);
            state.value(share);
            state.flag(is_exact);
        }
        state.list(&mut self.upcoming);
        state.value(&mut self.iterations);
        state.flag(&mut self.is_at_precision_limit);
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.upcoming.is_empty() && self.iteration.has_converged(tolerance)
    }
}
