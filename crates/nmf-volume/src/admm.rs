//! ADMM for MaxVol (Vu Thanh and Gillis, 2026). The volume is moved onto a k × k matrix Y that must
//! come to equal WᵀW, through the Lagrangian
//! f₀ − λ·ln det(Y + δI) + ⟨Λ, Y − WᵀW⟩ + (ρ/2)‖Y − WᵀW‖².

use std::mem::swap;

use fit_core::{State, Step};
use linalg_core::faer::Mat;
use linalg_core::{columns_mut, multiply, symmetric_eigen};

use crate::problem::{INNER_STEPS, PairSummary, Problem};
use crate::stages::Iteration;
use crate::tiles::{Move, Tiles};

pub(crate) struct Admm {
    pair: PairSummary,
    /// XHᵀ.
    cross: Tiles,
    trial: Tiles,
    y: Mat<f64>,
    /// Λ.
    multiplier: Mat<f64>,
    rho: f64,
    objective: f64,
    iterations: usize,
    /// The largest of the two residuals and the change of the objective over λ.
    unrest: f64,
}

impl Admm {
    pub fn new(pair: PairSummary) -> Self {
        let (cross, trial, y) = (pair.w.clone(), pair.w.clone(), pair.w_gram.clone());
        Self {
            multiplier: y.clone(),
            pair,
            cross,
            trial,
            y,
            rho: f64::NAN,
            objective: f64::NAN,
            iterations: 0,
            unrest: f64::INFINITY,
        }
    }

    /// The Lagrangian is quartic in W, so no step length is safe everywhere. It is smooth relative to
    /// (3ρ/2)‖W‖⁴ + (σ/2)‖W‖², though, and the Bregman step under that always descends.
    fn update_weights(&mut self, problem: &Problem<'_>) {
        self.cross.set(&problem.source.times(&self.pair.ht));
        let (h_gram, rho, size) = (self.pair.ht.gram(), self.rho, self.y.nrows());
        let quadratic = &h_gram - (&self.multiplier + &self.y * rho) * 2.0;
        let sigma = symmetric_eigen(quadratic.as_ref()).0[0].max(1e-12 * trace(&h_gram));
        for _ in 0..INNER_STEPS {
            let mut square = trace(&self.pair.w_gram);
            let mix = Mat::<f64>::identity(size, size) * (6.0 * rho * square + sigma)
                - &quadratic
                - &self.pair.w_gram * (2.0 * rho);
            // The step is project(Q/c) with c = 6ρt + σ, where t must be the step's own squared norm.
            let (mut low, mut high) = (square / size as f64, square * size as f64);
            for tries_left in (0..60).rev() {
                let divisor = 6.0 * rho * square + sigma;
                let (now, mix, constraint) = (&self.pair.w, &mix / divisor, problem.constraint);
                let step = Move {
                    now,
                    before: now,
                    momentum: 0.0,
                    mix: mix.as_ref(),
                    step_size: divisor.recip(),
                    cross: &self.cross,
                    constraint,
                    with_now: false,
                };
                let sums = self.trial.take(&step);
                let excess = square - trace(&sums.gram);
                if excess.abs() <= 1e-12 * square || tries_left == 0 {
                    self.pair.w_gram = sums.gram;
                    break;
                }
                if excess > 0.0 {
                    high = square
                } else {
                    low = square
                }
                let newton = square
                    - excess / (1.0 + 12.0 * rho / divisor * (trace(&sums.gram) - sums.fractions));
                square =
                    if (low..=high).contains(&newton) { newton } else { f64::midpoint(low, high) };
            }
            swap(&mut self.pair.w, &mut self.trial);
        }
    }

    /// Y has the eigenvectors of WᵀW − Λ/ρ, and each eigenvalue solves a quadratic. Λ's update then
    /// makes it λ(Y + δI)⁻¹.
    fn update_volume(&mut self, lambda: f64, delta: f64) {
        let (values, vectors) =
            symmetric_eigen((&self.pair.w_gram - &self.multiplier / self.rho).as_ref());
        let root = |a: f64| {
            let larger = f64::midpoint(a.abs(), (a * a + 4.0 * lambda / self.rho).sqrt());
            if a > 0.0 { larger } else { lambda / self.rho / larger }
        };
        let roots: Vec<f64> = values.iter().map(|value| root(value + delta)).collect();
        self.y = with_eigenvalues(&vectors, |j| roots[j] - delta);
        self.multiplier = with_eigenvalues(&vectors, |j| lambda / roots[j]);
    }
}

fn trace(matrix: &Mat<f64>) -> f64 {
    matrix.diagonal().column_vector().sum()
}

fn with_eigenvalues(vectors: &Mat<f64>, value: impl Fn(usize) -> f64) -> Mat<f64> {
    multiply(
        Mat::from_fn(vectors.nrows(), vectors.ncols(), |i, j| vectors[(i, j)] * value(j)).as_ref(),
        vectors.transpose(),
    )
}

impl Iteration for Admm {
    fn begin(&mut self, problem: &Problem<'_>) {
        let (lambda, delta) = (problem.penalty.lambda, problem.penalty.delta);
        let (values, vectors) = symmetric_eigen(self.pair.w_gram.as_ref());
        self.y = self.pair.w_gram.clone();
        self.multiplier = with_eigenvalues(&vectors, |j| lambda / (values[j].max(0.0) + delta));
        self.rho = lambda / (values[values.len() - 1].max(0.0) + delta).powi(2);
        (self.objective, self.iterations, self.unrest) =
            (problem.terms(&self.pair).total(), 0, f64::INFINITY);
    }

    fn objective(&self) -> f64 {
        self.objective
    }

    fn step(&mut self, problem: &Problem<'_>) -> Step {
        self.update_weights(problem);
        let (objective, earlier) =
            (problem.update_components(&mut self.pair).total(), self.y.clone());
        self.update_volume(problem.penalty.lambda, problem.penalty.delta);

        let primal = (&self.y - &self.pair.w_gram).norm_l2() / self.pair.w_gram.norm_l2();
        let dual = self.rho * (&self.y - earlier).norm_l2() / self.multiplier.norm_l2();
        let change =
            ((objective - self.objective).abs() - problem.rounding()) / problem.penalty.lambda;
        (self.unrest, self.objective, self.iterations) =
            (primal.max(dual).max(change), objective, self.iterations + 1);
        // ρ balances the residuals at first. It must come to rest for the method to converge.
        if self.iterations.is_multiple_of(10) && self.iterations <= 500 {
            self.rho *= if primal > 10.0 * dual {
                2.0
            } else if dual > 10.0 * primal {
                0.5
            } else {
                1.0
            };
        }
        Step::Moved
    }

    fn has_converged(&self, tolerance: f64) -> bool {
        self.unrest < tolerance
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.pair.exchange(state);
        state.each(columns_mut(&mut self.y));
        state.each(columns_mut(&mut self.multiplier));
        [&mut self.rho, &mut self.objective, &mut self.unrest]
            .into_iter()
            .for_each(|value| state.value(value));
        state.value(&mut self.iterations);
    }

    fn pair(&self) -> &PairSummary {
        &self.pair
    }
}
