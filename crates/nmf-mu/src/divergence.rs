//! The iteration for β-divergences other than the squared error.
//!
//! The loss at a point and the gradient in `W` there come from the same pass over the data. So a
//! trial is: step `W`, step `H`, extrapolate, and evaluate. If it is accepted, the next step's
//! gradient is already known, and an iteration costs two passes like an unchecked one.

use std::iter::successors;
use std::mem::swap;

use linalg_core::Real;
use nmf_core::{Alternation, Curvature, Factors, Objective, Pair, Problem, Side, State};

use crate::Solver;
use crate::extrapolation::Extrapolation;
use crate::multiplicative::Multiplier;
use crate::passes::DivergencePasses;
use crate::scoring::Scoring;

/// The size to which a growing entry is first raised, as a fraction of the largest in its row times
/// the relative error: small enough to cost little, and vanishing as the fit becomes exact.
const LIFT: f64 = 0.01;

/// The iteration of `solver` that is made of these `passes`, at `start`.
pub fn divergence<'a, T: Real, P: DivergencePasses<T> + 'a>(
    problem: &'a Problem<'a, T>,
    mut passes: P,
    start: P::Pair,
    solver: Solver,
) -> Box<dyn Alternation<T> + 'a> {
    let objective = problem.with_penalty(passes.evaluate(&start), &start);
    Box::new(Divergence {
        problem,
        passes,
        scoring: Scoring::for_problem(problem).filter(|_| solver == Solver::Accelerated),
        lift: LIFT,
        stepped: start.zeros_like(),
        has_stepped: false,
        trial: start.zeros_like(),
        current: start,
        objective,
        trial_objective: objective,
    })
}

struct Divergence<'a, T: Real, P: DivergencePasses<T>> {
    problem: &'a Problem<'a, T>,
    passes: P,
    /// Multiplicative updates are used when this is `None`.
    scoring: Option<Scoring>,
    /// Halved by every failed trial, in case it was the cause.
    lift: f64,
    current: P::Pair,
    /// The plain step from `current` if `has_stepped`, else the factors before `current`.
    stepped: P::Pair,
    has_stepped: bool,
    /// The plain step before that one, which a trial extrapolates from and then overwrites.
    trial: P::Pair,
    objective: Objective,
    trial_objective: Objective,
}

impl<T: Real, P: DivergencePasses<T>> Divergence<'_, T, P> {
    fn step(&mut self) {
        let Self { problem, passes, scoring, current, stepped, .. } = self;
        let update = |passes: &mut P, out: &mut _, side, factor: &_, fixed_factor: &_| {
            let costs = problem.costs(side, factor, fixed_factor);
            let Some(scoring) = *scoring else {
                return passes.multiply(out, side, factor, &Multiplier::of(problem, side, &costs));
            };
            let curvature = Curvature::new(problem.loss(), factor, fixed_factor);
            let hessian = passes.shared_curvature(side, &curvature, fixed_factor);
            passes.score(
                out,
                side,
                factor,
                &scoring.step(problem, side, costs, curvature, hessian),
            );
        };
        let ((w, ht), (new_w, new_ht)) = (current.parts(), stepped.parts_mut());
        update(passes, new_w, Side::Weights, w, ht);
        passes.differentiate_components(new_w, ht);
        update(passes, new_ht, Side::Components, ht, new_w);
        self.has_stepped = true;
    }
}

impl<T: Real, P: DivergencePasses<T>> Alternation<T> for Divergence<'_, T, P> {
    fn objective(&self) -> Objective {
        self.objective
    }

    fn propose(&mut self, momentum: f64) -> Objective {
        if self.has_stepped {
            self.lift /= 2.0;
        } else {
            self.step();
        }
        let reconstruction_error = (self.objective.loss / self.problem.term_size()).min(1.0).sqrt();
        // At full momentum, scale keeps drifting from one factor to the other. That leaves a tiny
        // error of its own, which only a nearly exact fit would notice.
        let momentum = if reconstruction_error < 1e-6 { momentum.min(0.9) } else { momentum };
        let extrapolation = Extrapolation {
            momentum,
            lift: self.lift * reconstruction_error,
            floor: self.problem.floor(),
        };
        self.passes.extrapolate(&mut self.trial, &self.stepped, extrapolation);
        let loss = self.passes.evaluate(&self.trial);
        self.trial_objective = self.problem.with_penalty(loss, &self.trial);
        self.trial_objective
    }

    fn accept(&mut self) {
        swap(&mut self.current, &mut self.trial);
        swap(&mut self.trial, &mut self.stepped);
        self.has_stepped = false;
        self.objective = self.trial_objective;
    }

    fn fall_back(&mut self) -> bool {
        let Some(scoring) = self.scoring else { return false };
        (self.scoring, self.has_stepped) = (scoring.shortened(), false);
        self.passes.evaluate(&self.current);
        true
    }

    fn current(&self) -> &Factors<T> {
        self.current.on_host()
    }

    fn previous(&self) -> &Factors<T> {
        self.stepped.on_host()
    }

    fn relative_change(&self) -> f64 {
        self.current.relative_change(&self.stepped)
    }

    fn half_squared_error(&self, problem: &Problem<'_, T>) -> f64 {
        problem.squared_error_loss(&self.current)
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        for pair in [&mut self.current, &mut self.stepped, &mut self.trial] {
            pair.edit(|Factors { w, ht }| state.matrices([w, ht]));
        }
        let dampings = successors(Some(Scoring::FULL), |scoring| scoring.shortened());
        state.choice(&mut self.scoring, &dampings.map(Some).chain([None]).collect::<Vec<_>>());
        state.flag(&mut self.has_stepped);
        state.value(&mut self.lift);
        if state.is_loading() {
            let loss = self.passes.evaluate(&self.current);
            self.objective = self.problem.with_penalty(loss, &self.current);
        }
    }

    fn finish(self: Box<Self>) -> Factors<T> {
        self.current.into_host()
    }
}
