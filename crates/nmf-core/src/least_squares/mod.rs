//! The iteration for the squared error, around any rule that updates rows one by one.
//!
//! With one factor held, the objective in each row of the other is the same small quadratic, whose
//! linear term comes from one product with the data. So an iteration is two products. This file
//! sees only k × k matrices; the work on the data and the factors is in [`LeastSquaresPasses`].

mod fused;
mod masked;
mod rule;
mod subproblem;

use std::mem::swap;

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Real, inner_product};
use nmf_init::Factors;

pub use masked::RowSubproblem;
pub use rule::Rule;
pub use subproblem::{HalfStep, Subproblem};

use crate::reinitialization::reinitialize_components;
use crate::{Alternation, Costs, Factor, Objective, Pair, Problem, Side};

/// Each costs a pass over the data, and a component that keeps dying is not needed.
const MAX_REVIVALS: usize = 10;

/// The three passes of a trial, in order. At first `trial` holds the factors before `current`, and
/// to extrapolate is to make it `[current + momentum · (current − trial)]₊`, unclipped if it is signed.
pub trait LeastSquaresPasses<T: Real> {
    /// The factors.
    type Pair: Pair<T>;

    /// Extrapolates the components, and returns `HHᵀ`.
    fn extrapolate_components(
        &mut self,
        trial: &mut Self::Pair,
        current: &Self::Pair,
        momentum: f64,
    ) -> Mat<f64>;

    /// Extrapolates the weights, updates them, and returns `WᵀW`.
    fn update_weights(
        &mut self,
        trial: &mut Self::Pair,
        current: &Self::Pair,
        momentum: f64,
        half_step: &HalfStep<T>,
    ) -> Mat<f64>;

    /// Updates the components.
    fn update_components(
        &mut self,
        trial: &mut Self::Pair,
        half_step: &HalfStep<T>,
    ) -> UpdatedComponents;

    /// [`Rule::penalty`], if the update is a rule's.
    fn compute_penalty(&self, _factors: &Self::Pair) -> f64 {
        0.0
    }

    /// [`Rule::add_costs`], if the update is a rule's. The factors are `W` and `Hᵀ`.
    fn add_costs(
        &self,
        _costs: &mut Costs,
        _side: Side,
        _factors: (&FactorOf<Self, T>, &FactorOf<Self, T>),
    ) {
    }
}

type FactorOf<P, T> = <<P as LeastSquaresPasses<T>>::Pair as Pair<T>>::Factor;

/// The sums from which the objective of a trial follows.
pub struct UpdatedComponents {
    /// `HHᵀ`.
    pub gram: Mat<f64>,
    /// `⟨X, WH⟩`.
    pub cross: f64,
    /// `‖WH‖²` over the observed entries, if there are missing values.
    pub observed_square: Option<f64>,
}

/// The iteration made of these `passes`, at `start`, whose `objective` is known.
pub fn least_squares<'a, T: Real, P: LeastSquaresPasses<T> + 'a>(
    problem: &'a Problem<'a, T>,
    passes: P,
    start: P::Pair,
    objective: Objective,
) -> Box<dyn Alternation<T> + 'a> {
    let (w, ht) = start.parts();
    let norms = w.column_norms().into_iter().zip(ht.column_norms());
    // A penalty zeroes components on purpose.
    let is_revivable = !problem.is_penalized() && problem.declarations().has_plain_rows();
    let mut state = LeastSquares {
        passes,
        problem,
        other: start.zeros_like(),
        current: start,
        objective,
        trial_objective: objective,
        trial_sizes: norms.map(|(w, h)| (w * h).powi(2)).collect(),
        revivals_left: if is_revivable { MAX_REVIVALS } else { 0 },
    };
    state.reinitialize_zero_components();
    Box::new(state)
}

struct LeastSquares<'a, T: Real, P: LeastSquaresPasses<T>> {
    passes: P,
    problem: &'a Problem<'a, T>,
    current: P::Pair,
    /// The previous factors, which a trial extrapolates from and then overwrites.
    other: P::Pair,
    objective: Objective,
    trial_objective: Objective,
    /// The squared norm of each component's fraction of the product.
    trial_sizes: Vec<f64>,
    revivals_left: usize,
}

impl<T: Real, P: LeastSquaresPasses<T>> LeastSquares<'_, T, P> {
    fn reinitialize_zero_components(&mut self) {
        // Against the loss, not the data: a faint component can be all that a close fit has left.
        let rounding = (64.0 * T::EPSILON).powi(2) * self.objective.loss;
        let free = self.problem.held(Side::Components)..self.trial_sizes.len();
        let dead: Vec<usize> = free.filter(|&j| self.trial_sizes[j] <= rounding).collect();
        if !dead.is_empty() && self.revivals_left > 0 {
            self.revivals_left -= 1;
            self.current.edit(|factors| {
                reinitialize_components(self.problem.data().matrix(), factors, &dead)
            });
        }
    }
}

impl<T: Real, P: LeastSquaresPasses<T>> Alternation<T> for LeastSquares<'_, T, P> {
    fn objective(&self) -> Objective {
        self.objective
    }

    fn propose(&mut self, momentum: f64) -> Objective {
        let Self { passes, problem, current, other: trial, .. } = self;
        let h_gram = passes.extrapolate_components(trial, current, momentum);

        let (w, ht) = (current.parts().0, trial.parts().1);
        let mut costs = problem.costs(Side::Weights, w, ht);
        passes.add_costs(&mut costs, Side::Weights, (w, ht));
        let half_step = HalfStep::new(problem, Side::Weights, costs, h_gram);
        let w_gram = passes.update_weights(trial, current, momentum, &half_step);

        let (w, ht) = trial.parts();
        let mut costs = problem.costs(Side::Components, ht, w);
        passes.add_costs(&mut costs, Side::Components, (w, ht));
        let half_step = HalfStep::new(problem, Side::Components, costs, w_gram.clone());
        let UpdatedComponents { gram: h_gram, cross, observed_square } =
            passes.update_components(trial, &half_step);

        self.trial_sizes = (0..w_gram.nrows()).map(|j| w_gram[(j, j)] * h_gram[(j, j)]).collect();
        let square =
            observed_square.unwrap_or_else(|| inner_product(w_gram.as_ref(), h_gram.as_ref()));
        let loss = problem.half_squared_error(trial, (cross, square));
        self.trial_objective = problem.with_penalty(loss, trial);
        self.trial_objective.penalty += passes.compute_penalty(trial);
        self.trial_objective
    }

    fn accept(&mut self) {
        swap(&mut self.current, &mut self.other);
        self.objective = self.trial_objective;
        self.reinitialize_zero_components();
    }

    fn current(&self) -> &Factors<T> {
        self.current.on_host()
    }

    fn previous(&self) -> &Factors<T> {
        self.other.on_host()
    }

    fn relative_change(&self) -> f64 {
        self.current.relative_change(&self.other)
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        for pair in [&mut self.current, &mut self.other] {
            pair.edit(|Factors { w, ht }| state.matrices([w, ht]));
        }
        self.objective.exchange(state);
        state.value(&mut self.revivals_left);
    }

    fn finish(self: Box<Self>) -> Factors<T> {
        self.current.into_host()
    }
}
