//! Descent on `½‖X − WH‖² + (μ/2)·Σ wᵢ·wⱼ‖hᵢ‖‖hⱼ‖`, summed over i ≠ j.
//!
//! The norms keep `W` from dodging the penalty by shrinking, and make μ a pure number: above 1 every
//! local minimum is orthogonal. With unit components both half-steps are quadratics whose rows are
//! independent, so any [`Stepper`] serves.

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Matrix, Real, Seed, inner_product};

use super::steps::{Stepper, scatter};
use super::{Relaxation, RelaxedPair, geometric};
use crate::Solver;
use crate::problem::Problem;

#[derive(Clone, Copy, Default)]
pub struct Strengths {
    /// μ.
    pub overlap: f64,
    pub l2: f64,
}

impl Strengths {
    /// The penalty, from the Gram matrices of the orthogonal factor and of the other.
    pub fn value(self, w_gram: &Mat<f64>, h_gram: &Mat<f64>) -> f64 {
        let size = w_gram.nrows();
        let term = |i, j| self.between(i, j) * (h_gram[(i, i)] * h_gram[(j, j)]).sqrt();
        0.5 * inner_product(w_gram.as_ref(), Mat::from_fn(size, size, term).as_ref())
    }

    fn between(self, i: usize, j: usize) -> f64 {
        if i == j { self.l2 } else { self.overlap }
    }

    pub(super) fn weights_hessian(self, h_gram: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(h_gram.nrows(), h_gram.nrows(), |i, j| h_gram[(i, j)] + self.between(i, j))
    }

    /// `‖hᵢ‖‖hⱼ‖ ≤ ½(‖hᵢ‖² + ‖hⱼ‖²)`, with equality now, so a ridge bounds the penalty from above.
    pub(super) fn components_hessian(self, mut w_gram: Mat<f64>) -> Mat<f64> {
        let size = w_gram.nrows();
        for i in 0..size {
            w_gram[(i, i)] += (0..size).map(|j| self.between(i, j) * w_gram[(i, j)]).sum::<f64>();
        }
        w_gram
    }
}

pub struct Penalized<T: Real> {
    of_weights: Stepper<T>,
    of_components: Stepper<T>,
    /// The rows in a batch, if that is not all of them.
    batch_size: Option<usize>,
    seed: Seed,
    passes: u64,
}

impl<T: Real> Penalized<T> {
    /// `solver` must be one that has a soft form.
    pub fn new(
        problem: &Problem<'_, T>,
        component_count: usize,
        solver: Solver,
        batch_size: Option<usize>,
        seed: Seed,
    ) -> Self {
        let (rows, cols) = problem.x.shape();
        let (total_rows, total_cols) = problem.x.total_shape();
        let typical_weight = (problem.total / (total_rows * component_count) as f64).sqrt();
        Self {
            of_weights: Stepper::new(solver, (rows, component_count), typical_weight),
            of_components: Stepper::new(
                solver,
                (cols, component_count),
                (total_cols as f64).sqrt().recip(),
            ),
            batch_size: batch_size.filter(|&size| size < rows),
            seed,
            passes: 0,
        }
    }

    /// Whether a pass never raises the objective.
    pub fn is_monotone(&self) -> bool {
        self.batch_size.is_none() && !self.of_weights.is_adaptive()
    }

    /// One pass over the data. `pair` has unit components, before and after.
    pub fn descend(&mut self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, strengths: Strengths) {
        // Steps that ignore the curvature must shrink, or they would never settle.
        let pace = if self.is_monotone() { 1.0 } else { 1.0 / (1.0 + self.passes as f64 / 50.0) };
        self.passes += 1;
        match self.batch_size {
            Some(size) => self.in_batches(pair, x, strengths, size, pace),
            None => {
                let (w, hessian) = (&mut pair.factors.w, strengths.weights_hessian(&pair.gram));
                self.of_weights.step(w, &pair.cross, &hessian, pace);
                let (cross, hessian) =
                    (x.transposed().times(w), strengths.components_hessian(w.gram()));
                self.of_components.step(&mut pair.factors.ht, &cross, &hessian, pace);
            }
        }
        pair.normalize(x);
    }

    fn in_batches(
        &mut self,
        pair: &mut RelaxedPair<T>,
        x: &Matrix<'_, T>,
        strengths: Strengths,
        size: usize,
        pace: f64,
    ) {
        let order = self.seed.branch(self.passes).permutation(x.nrows());
        let (all_weights, ht) = (&mut pair.factors.w, &mut pair.factors.ht);
        for rows in order.chunks(size) {
            let (batch, mut w) = (x.select_rows(rows), all_weights.select_rows(rows));
            let hessian = strengths.weights_hessian(&ht.gram());
            self.of_weights.step_rows(rows, &mut w, &batch.times(ht), &hessian, pace);
            scatter(all_weights, rows, &w);

            // A batch's gradient is noisy, so it gets less of a say.
            let say = (rows.len() as f64 / x.nrows() as f64).sqrt();
            let hessian = strengths.components_hessian(w.gram());
            self.of_components.step(ht, &batch.transposed().times(&w), &hessian, pace * say);
            ht.normalize_columns();
        }
        self.of_weights.count_step();
    }
}

impl<T: Real> Relaxation<T> for Penalized<T> {
    fn iterations(&self) -> usize {
        if self.batch_size.is_none() && self.of_weights.follows_gradient() { 200 } else { 100 }
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.of_weights.exchange(state);
        self.of_components.exchange(state);
        state.value(&mut self.seed.0);
        state.value(&mut self.passes);
    }

    fn step(&mut self, pair: &mut RelaxedPair<T>, x: &Matrix<'_, T>, progress: f64) {
        self.descend(pair, x, Strengths { overlap: geometric(1e-3, 1.5, progress), l2: 0.0 });
    }
}
