//! One start of a soft fit: descent under a penalty that stays as it is.

use fit_core::{Solver, State, Step, has_plateaued};
use linalg_core::{Real, Thin, in_pool, inner_product};
use nmf_core::support::extrapolate;
use nmf_core::{Factors, Momentum};

use crate::Options;
use crate::finishing::{Finish, Solution, with_unit_weights};
use crate::problem::Problem;
use crate::relaxed::{Penalized, Relaxation, RelaxedPair, Strengths};

/// Steps that need not descend are judged over this many times the usual window.
const WINDOW_STRIDE: usize = 5;

#[derive(Clone)]
struct Iterate<T: Real> {
    pair: RelaxedPair<T>,
    squared_error: f64,
    objective: f64,
}

pub struct Soft<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    strengths: Strengths,
    descent: Penalized<T>,
    best: Iterate<T>,
    /// The factors that `best` replaced.
    previous: Factors<T>,
    /// Where steps that need not descend have got to, if that is worse than `best`.
    astray: Option<RelaxedPair<T>>,
    /// The objective after each of those steps. They can begin far above a good start.
    wandering: Vec<f64>,
    momentum: Momentum,
}

impl<T: Real> Iterate<T> {
    fn new(problem: &Problem<'_, T>, strengths: Strengths, pair: RelaxedPair<T>) -> Self {
        let (w, w_gram) = (&pair.factors.w, pair.factors.w.gram());
        let overlap = (
            pair.cross.sum_pairs(w, |a, b| a * b),
            inner_product(w_gram.as_ref(), pair.gram.as_ref()),
        );
        let squared_error = pair.factors.squared_error(&problem.x, problem.total, overlap);
        let objective = 0.5 * squared_error + strengths.value(&w_gram, &pair.gram);
        Self { pair, squared_error, objective: objective * problem.data_scale * problem.data_scale }
    }
}

impl<'a, T: Real> Soft<'a, T> {
    pub fn new(
        problem: &'a Problem<'a, T>,
        strengths: Strengths,
        descent: Penalized<T>,
        start: Factors<T>,
    ) -> Self {
        let best = Iterate::new(problem, strengths, RelaxedPair::new(start, &problem.x));
        let (previous, momentum) = (best.pair.factors.clone(), Momentum::new(true));
        Self {
            problem,
            strengths,
            descent,
            best,
            previous,
            astray: None,
            wandering: Vec::new(),
            momentum,
        }
    }

    fn trial(&mut self) -> Iterate<T> {
        let (now, coefficient) = (&self.best.pair, self.momentum.coefficient());
        let ahead = |now: &Thin<T>, before: &Thin<T>| {
            let mut ahead = before.clone();
            extrapolate(&mut ahead.view_mut(), now.view(), coefficient);
            ahead
        };
        let mut pair = match self.astray.take() {
            Some(pair) => pair,
            None if coefficient == 0.0 => now.clone(),
            None => {
                let w = ahead(&now.factors.w, &self.previous.w);
                let ht = ahead(&now.factors.ht, &self.previous.ht);
                RelaxedPair::new(Factors { w, ht }, &self.problem.x)
            }
        };
        self.descent.descend(&mut pair, &self.problem.x, self.strengths);
        Iterate::new(self.problem, self.strengths, pair)
    }
}

impl<T: Real> Finish<T> for Soft<'_, T> {
    fn finish(self: Box<Self>, _: &Options) -> Solution<T> {
        with_unit_weights(self.best.pair.factors).into()
    }
}

impl<T: Real> Solver for Soft<'_, T> {
    fn objective(&self) -> f64 {
        self.best.objective
    }

    fn step(&mut self) -> Step {
        let trial = in_pool(|| self.trial());
        let objective_increase = trial.objective - self.best.objective;
        let step = match self.descent.is_monotone() {
            true => self.momentum.accept_or_reject(objective_increase, self.problem.rounding()),
            false => {
                self.wandering.push(trial.objective);
                if objective_increase <= 0.0 { Step::Moved } else { Step::Rejected }
            }
        };
        if step == Step::Moved {
            self.previous = std::mem::replace(&mut self.best, trial).pair.factors;
        } else if !self.descent.is_monotone() {
            self.astray = Some(trial.pair);
        }
        step
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        let convergence_scale = self.problem.convergence_scale(self.objective());
        let is_level = |history: &[f64], stride: usize| {
            let mut recent: Vec<f64> =
                history.iter().rev().step_by(stride).take(6).copied().collect();
            recent.reverse();
            has_plateaued(&recent, tolerance * stride as f64, convergence_scale)
        };
        self.objective() <= T::EPSILON * self.problem.rounding()
            || match self.descent.is_monotone() {
                true => is_level(history, 1),
                false => {
                    is_level(history, WINDOW_STRIDE) && is_level(&self.wandering, WINDOW_STRIDE)
                }
            }
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        let Iterate { pair, squared_error, objective } = &mut self.best;
        if let Some(astray) = state.presence(&mut self.astray, pair) {
            astray.exchange(state);
        }
        pair.exchange(state);
        state.value(squared_error);
        state.value(objective);
        state.matrices([&mut self.previous.w, &mut self.previous.ht]);
        state.list(&mut self.wandering);
        self.descent.exchange(state);
        self.momentum.exchange(state);
    }

    fn relative_error(&self) -> Option<f64> {
        Some(self.problem.relative(self.best.squared_error))
    }

    fn relative_change(&self) -> Option<f64> {
        Some(self.best.pair.factors.relative_change(&self.previous))
    }
}
