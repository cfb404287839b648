//! One start of a hard fit: plain NMF, then a relaxed method, then alternation.
//!
//! Until alternation begins, the objective shown is that of the iterate made feasible. So the whole
//! history is of one kind, and a start that is cut short cannot win by breaking the constraint.

use fit_core::{State, Step};
use linalg_core::{Real, Seed, Thin, in_pool, inverses, sweep};
use nmf_core::Factors;

use crate::alternation::Alternation;
use crate::finishing::{Finish, Solution};
use crate::problem::Problem;
use crate::relaxed::{Ding, Lagrangian, Penalized, Relaxation, RelaxedPair, Strengths};
use crate::{Options, Orthogonal, Solver};

/// Iterations of plain NMF.
const WARM_UP: usize = 20;

pub enum Hard<'a, T: Real> {
    Relaxed(Box<Approach<'a, T>>),
    Exact(Box<Alternation<'a, T>>),
}

pub struct Approach<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    options: &'a Options,
    seed: Seed,
    pair: RelaxedPair<T>,
    /// `None` while warming up.
    method: Option<Box<dyn Relaxation<T>>>,
    steps: usize,
    /// What the best feasible weights would explain with these components.
    explained: f64,
}

impl<T: Real> Approach<'_, T> {
    /// Returns whether the method has more iterations to go.
    fn advance(&mut self) -> bool {
        let Self { problem, options, seed, pair, .. } = self;
        let x = &problem.x;
        let mut has_more = true;
        if let Some(step) = self.steps.checked_sub(WARM_UP) {
            let method =
                self.method.get_or_insert_with(|| create_method(problem, options, *seed, pair));
            let last = method.iterations() - 1;
            method.step(pair, x, step as f64 / last as f64);
            has_more = step < last;
        } else {
            Penalized::new(problem, options.rank, Solver::Penalty, None, *seed).descend(
                pair,
                x,
                Strengths::default(),
            );
        }
        self.steps += 1;
        self.explained = explained_if_feasible(pair);
        has_more
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.seed.0);
        state.value(&mut self.steps);
        state.value(&mut self.explained);
        // Before the pair, which creating a method changes.
        if self.steps > WARM_UP {
            let create = || create_method(self.problem, self.options, self.seed, &mut self.pair);
            self.method.get_or_insert_with(create).exchange(state);
        }
        self.pair.exchange(state);
    }

    fn components(&self) -> Thin<T> {
        self.pair.factors.ht.clone()
    }
}

fn create_method<T: Real>(
    problem: &Problem<'_, T>,
    options: &Options,
    seed: Seed,
    pair: &mut RelaxedPair<T>,
) -> Box<dyn Relaxation<T>> {
    match options.chosen_solver() {
        Solver::Lagrangian => Box::new(Lagrangian::new(pair, &problem.x)),
        Solver::Multiplicative => Box::new(Ding::new(pair, &problem.x)),
        solver => Box::new(Penalized::new(problem, options.rank, solver, options.batch_size, seed)),
    }
}

fn explained_if_feasible<T: Real>(pair: &RelaxedPair<T>) -> f64 {
    let norms: Vec<f64> = (0..pair.gram.nrows()).map(|j| pair.gram[(j, j)].sqrt()).collect();
    let scales = inverses(&norms);
    let longest = |row| {
        let scores = pair.cross.row(row).iter().zip(&scales);
        scores.map(|(score, scale)| score.to_f64() * scale).fold(0.0, f64::max)
    };
    let local_sum = sweep(pair.cross.chunks(), (), |rows, ()| {
        rows.map(|row| longest(row).powi(2)).sum::<f64>()
    });
    pair.cross.distribution().sum(local_sum)
}

impl<'a, T: Real> Hard<'a, T> {
    pub fn relaxed(
        problem: &'a Problem<'a, T>,
        options: &'a Options,
        start: Factors<T>,
        seed: Seed,
    ) -> Self {
        let pair = RelaxedPair::new(start, &problem.x);
        let explained = explained_if_feasible(&pair);
        let approach = Approach { problem, options, seed, pair, method: None, steps: 0, explained };
        Self::Relaxed(Box::new(approach))
    }

    pub fn exact(problem: &'a Problem<'a, T>, components: Thin<T>) -> Self {
        Self::Exact(Box::new(Alternation::new(problem, components)))
    }
}

impl<T: Real> Finish<T> for Hard<'_, T> {
    fn finish(self: Box<Self>, options: &Options) -> Solution<T> {
        let alternation = match *self {
            Self::Relaxed(approach) => Alternation::new(approach.problem, approach.components()),
            Self::Exact(alternation) => *alternation,
        };
        alternation.finish(options.orthogonal == Orthogonal::Weights).into()
    }
}

impl<T: Real> fit_core::Solver for Hard<'_, T> {
    fn objective(&self) -> f64 {
        match self {
            Self::Relaxed(approach) => approach.problem.objective(approach.explained),
            Self::Exact(alternation) => alternation.objective(),
        }
    }

    fn step(&mut self) -> Step {
        match self {
            Self::Relaxed(approach) => {
                if !in_pool(|| approach.advance()) {
                    *self = Self::exact(approach.problem, approach.components());
                }
                Step::Moved
            }
            Self::Exact(alternation) => alternation.step(),
        }
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        matches!(self, Self::Exact(alternation) if alternation.has_converged(history, tolerance))
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        let mut is_exact = matches!(self, Self::Exact(_));
        state.flag(&mut is_exact);
        if is_exact && let Self::Relaxed(approach) = self {
            *self = Self::exact(approach.problem, approach.components());
        }
        match self {
            Self::Relaxed(approach) => approach.exchange(state),
            Self::Exact(alternation) => alternation.exchange(state),
        }
    }

    fn relative_error(&self) -> Option<f64> {
        match self {
            Self::Relaxed(approach) => Some(approach.problem.relative_error(approach.explained)),
            Self::Exact(alternation) => alternation.relative_error(),
        }
    }

    /// Before alternation, factors that stand still are only waiting for the penalty to grow.
    fn relative_change(&self) -> Option<f64> {
        match self {
            Self::Relaxed(_) => None,
            Self::Exact(alternation) => alternation.relative_change(),
        }
    }
}
