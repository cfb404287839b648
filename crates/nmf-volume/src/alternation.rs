//! The default solver: W and then H, with momentum that is kept only where it helps.

use std::mem::swap;

use fit_core::{State, Step};
use linalg_core::faer::Mat;
use nmf_core::Momentum;
use nmf_core::support::extrapolate;

use crate::gradient::Accelerated;
use crate::problem::{PairSummary, Problem};
use crate::stages::Iteration;

/// Small gains in a row that count as convergence.
const CONVERGENCE_WINDOW: usize = 5;

pub(crate) struct Alternation {
    current: PairSummary,
    /// The previous pair, which a trial extrapolates from and then overwrites.
    other: PairSummary,
    weights: Accelerated,
    momentum: Momentum,
    objective: f64,
    /// Of the latest accepted trials, as fractions of λ.
    decreases: Vec<f64>,
}

impl Alternation {
    pub fn new(start: PairSummary) -> Self {
        let (weights, other) = (Accelerated::new(&start.w), start.clone());
        Self {
            current: start,
            other,
            weights,
            momentum: Momentum::new(true),
            objective: f64::NAN,
            decreases: Vec::new(),
        }
    }

    /// The pair after a few steps from `start`, as a batch or an imputation gets.
    pub fn improve(problem: &Problem<'_>, start: PairSummary) -> PairSummary {
        const STEPS: usize = 8;
        let mut solver = Self::new(start);
        solver.begin(problem);
        for _ in 0..STEPS {
            if matches!(solver.step(problem), Step::PrecisionLimit | Step::Failed) {
                break;
            }
        }
        solver.current
    }

    /// Sets `other` to the update of an extrapolated `current`, and returns its objective.
    fn propose(&mut self, problem: &Problem<'_>, momentum: f64) -> f64 {
        let trial = &mut self.other;
        self.weights.extrapolate(problem, trial, &self.current, momentum);
        extrapolate(&mut trial.ht.view_mut(), self.current.ht.view(), momentum);
        self.weights.update(problem, trial);
        problem.update_components(trial).total()
    }

    /// Gives each component unit norm. Only the step length cares, and is best so.
    fn normalize(&mut self) {
        let norms: Vec<f64> = self
            .current
            .ht
            .column_norms()
            .into_iter()
            .map(|norm| if norm > 0.0 { norm } else { 1.0 })
            .collect();
        for pair in [&mut self.current, &mut self.other] {
            pair.w.scale(&norms);
            pair.w_gram = Mat::from_fn(norms.len(), norms.len(), |i, j| {
                pair.w_gram[(i, j)] * norms[i] * norms[j]
            });
            pair.ht.scale_columns(&norms.iter().map(|norm| norm.recip()).collect::<Vec<_>>());
        }
    }
}

impl Iteration for Alternation {
    fn begin(&mut self, problem: &Problem<'_>) {
        self.objective = problem.terms(&self.current).total();
        self.decreases.clear();
    }

    fn objective(&self) -> f64 {
        self.objective
    }

    fn step(&mut self, problem: &Problem<'_>) -> Step {
        let objective = self.propose(problem, self.momentum.coefficient());
        let step = self.momentum.accept_or_reject(objective - self.objective, problem.rounding());
        if step == Step::Moved {
            swap(&mut self.current, &mut self.other);
            self.decreases.push((self.objective - objective) / problem.penalty.lambda);
            self.objective = objective;
            // The sums of an online fit hold the components to their scale.
            if !problem.penalty.criterion.sums_to_one() && problem.past.is_none() {
                self.normalize();
            }
        }
        step
    }

    fn has_converged(&self, tolerance: f64) -> bool {
        self.decreases
            .last_chunk::<CONVERGENCE_WINDOW>()
            .is_some_and(|decreases| decreases.iter().all(|&decrease| decrease <= tolerance))
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.current.exchange(state);
        self.other.exchange(state);
        self.weights.exchange(state);
        self.momentum.exchange(state);
        state.value(&mut self.objective);
        state.list(&mut self.decreases);
    }

    fn pair(&self) -> &PairSummary {
        &self.current
    }
}

#[cfg(test)]
mod tests {
    use linalg_core::Seed;
    use nmf_init::{NonNegative, Start};

    use super::*;
    use crate::starting::Starter;
    use crate::tiles::Constraint;
    use crate::volume::Penalty;
    use crate::{Criterion, VolumeNmf};

    /// A fit discards a step that rises, so its history cannot show this.
    #[test]
    fn the_bare_update_never_raises_the_objective() {
        for seed in 0..18 {
            let criterion =
                [Criterion::MinVol, Criterion::MaxVol, Criterion::NormalizedMaxVol][seed % 3];
            let lambda = [0.01, 1.0, 30.0][seed / 3 % 3];
            let x = Seed(seed as u64).uniform::<f64>(40 + 9 * seed, 6 + seed, 0.0, 1.0);
            let data = NonNegative::up_to_noise(x.as_mat().into()).unwrap();
            let squares = data.matrix().sum_rows(|value| value * value);
            let problem = Problem {
                source: data.matrix(),
                half_square: 0.5 * data.summary().sum_of_squares,
                constraint: &Constraint::new(criterion, &squares),
                held: 0,
                penalty: Penalty { criterion, lambda, delta: 0.5 },
                past: None,
            };
            let estimator = VolumeNmf::new(criterion, 2 + seed % 4).start(Start::Random);
            let mut solver = Alternation::new(
                Starter { estimator: &estimator, data: &data, squares: &squares, fixed: None }
                    .pair(0)
                    .unwrap(),
            );
            let mut history = vec![problem.terms(&solver.current).total()];
            for _ in 0..30 {
                history.push(solver.propose(&problem, 0.0));
                swap(&mut solver.current, &mut solver.other);
            }
            let descends = history.is_sorted_by(|a, b| *b <= a + problem.rounding());
            assert!(descends, "{criterion}, λ = {lambda}: {history:?}");
            assert!(history[30] < history[0], "{criterion}, λ = {lambda}");
        }
    }
}
