//! The relaxed methods by themselves. In a fit, the alternation that follows would hide a broken one.

use linalg_core::faer::Mat;
use linalg_core::{Seed, Thin};
use nmf_core::testing::Reference;
use nmf_core::{Factors, Loss, Penalty, Start};

use super::{Ding, Lagrangian, Penalized, Relaxation, RelaxedPair, Strengths};
use crate::Solver;
use crate::problem::Problem;

const COMPONENT_COUNT: usize = 4;

/// Noisy multiples of four directions, and a random start.
fn case(seed: u64) -> (Mat<f64>, RelaxedPair<f64>) {
    let draws = |branch, rows, cols| Seed(seed).branch(branch).uniform::<f64>(rows, cols, 0.0, 1.0);
    let (directions, noise) = (draws(0, COMPONENT_COUNT, 15), draws(1, 60, 16));
    let x = Mat::from_fn(60, 15, |i, j| {
        (1.0 + noise[(i, 15)]) * directions[(i % COMPONENT_COUNT, j)].powi(3) + 0.1 * noise[(i, j)]
    });
    let pair =
        RelaxedPair::new(Start::Random.factors(&x, COMPONENT_COUNT, seed).unwrap(), &(&x).into());
    (x, pair)
}

/// The penalised objective, by plain loops.
fn objective(x: &Mat<f64>, factors: &Factors<f64>, Strengths { overlap, l2 }: Strengths) -> f64 {
    let (w, h) = (factors.weights(), factors.components());
    let mut total = Reference::new(x.as_ref(), Loss::Frobenius, Penalty::default()).objective(w, h);
    for (i, j) in (0..COMPONENT_COUNT).flat_map(|i| (0..COMPONENT_COUNT).map(move |j| (i, j))) {
        let shared: f64 = (0..w.nrows()).map(|row| w[(row, i)] * w[(row, j)]).sum();
        let strength = if i == j { l2 } else { overlap };
        total += 0.5 * strength * shared * h.row(i).norm_l2() * h.row(j).norm_l2();
    }
    total
}

fn compute_loss(x: &Mat<f64>, factors: &Factors<f64>) -> f64 {
    objective(x, factors, Strengths::default())
}

/// `‖WᵀW − I‖` with unit columns.
fn overlap(w: &Thin<f64>) -> f64 {
    let (gram, norms) = (w.gram(), w.column_norms());
    Mat::from_fn(COMPONENT_COUNT, COMPONENT_COUNT, |i, j| {
        gram[(i, j)] / norms[i] / norms[j] - f64::from(i == j)
    })
    .norm_l2()
}

/// The objective before each of 150 passes at fixed strengths, and after the last.
fn descent(seed: u64, solver: Solver, batch: Option<usize>, strengths: Strengths) -> Vec<f64> {
    let (x, mut pair) = case(seed);
    let problem = Problem::new((&x).into());
    let mut method = Penalized::new(&problem, COMPONENT_COUNT, solver, batch, Seed(seed));
    let mut history = vec![objective(&x, &pair.factors, strengths)];
    for _ in 0..150 {
        method.descend(&mut pair, &problem.x, strengths);
        assert!(pair.factors.weights().min() >= Some(0.0));
        assert!(pair.factors.components().min() >= Some(0.0));
        history.push(objective(&x, &pair.factors, strengths));
    }
    history
}

#[test]
fn penalty_and_projected_gradient_never_rise_at_fixed_strengths() {
    for (seed, solver) in (0..3).flat_map(|s| [(s, Solver::Penalty), (s, Solver::Gradient)]) {
        for (overlap, l2) in [(0.0, 0.0), (0.1, 0.0), (0.4, 0.3), (1.5, 0.0)] {
            let history = descent(seed, solver, None, Strengths { overlap, l2 });
            let descends = history.is_sorted_by(|a, b| *b <= a + 1e-12 * history[0]);
            assert!(descends && history[150] < 0.8 * history[0], "{solver} at {overlap}");
        }
    }
}

#[test]
fn every_step_rule_comes_near_the_minimum_that_coordinate_descent_finds() {
    let strengths = Strengths { overlap: 0.05, l2: 0.0 };
    let minimum = descent(1, Solver::Penalty, None, strengths)[150];
    for solver in [Solver::Gradient, Solver::Adagrad, Solver::Adam] {
        for batch in [None, Some(16)] {
            let history = descent(1, solver, batch, strengths);
            let left = (history[150] - minimum) / (history[0] - minimum);
            assert!(left < 0.02, "{solver} in {batch:?} leaves {left}");
        }
    }
}

#[test]
fn the_quadratics_have_the_gradients_of_the_objective() {
    let ((x, pair), strengths) = (case(2), Strengths { overlap: 0.3, l2: 0.2 });
    let Factors { w, ht } = &pair.factors;
    let of_w = w.as_mat() * strengths.weights_hessian(&pair.gram) - &x * ht.as_mat();
    let of_ht = ht.as_mat() * strengths.components_hessian(w.gram()) - x.transpose() * w.as_mat();
    for (is_w, gradient) in [(true, of_w), (false, of_ht)] {
        for index in (0..15).map(|row| (row, row % COMPONENT_COUNT)) {
            let nudged = |step: f64| {
                let mut factors = pair.factors.clone();
                *if is_w { &mut factors.w[index] } else { &mut factors.ht[index] } += step;
                objective(&x, &factors, strengths)
            };
            assert!(((nudged(1e-5) - nudged(-1e-5)) / 2e-5 - gradient[index]).abs() < 1e-6);
        }
    }
}

fn run_through(method: &mut dyn Relaxation<f64>, pair: &mut RelaxedPair<f64>, x: &Mat<f64>) {
    let last = method.iterations() - 1;
    (0..=last).for_each(|step| method.step(pair, &x.into(), step as f64 / last as f64));
}

#[test]
fn the_growing_penalty_ends_orthogonal() {
    for solver in Solver::ALL.into_iter().filter(|solver| solver.has_soft_form()) {
        let (x, mut pair) = case(3);
        let before = compute_loss(&x, &pair.factors);
        let mut method =
            Penalized::new(&Problem::new((&x).into()), COMPONENT_COUNT, solver, None, Seed(0));
        run_through(&mut method, &mut pair, &x);
        assert!(
            overlap(&pair.factors.w) < 1e-3 && compute_loss(&x, &pair.factors) < 0.1 * before,
            "{solver}"
        );
    }
}

#[test]
fn the_lagrangian_lowers_the_misfit_and_closes_the_split() {
    for seed in 0..3 {
        let (x, mut pair) = case(seed);
        let before = compute_loss(&x, &pair.factors);
        let mut method = Lagrangian::new(&mut pair, &(&x).into());
        let split = |method: &Lagrangian, pair: &RelaxedPair<f64>| {
            (method.orthonormal.as_mat() - pair.factors.weights()).norm_l2()
        };
        assert!(split(&method, &pair) > 0.3);
        run_through(&mut method, &mut pair, &x);
        assert!(overlap(&method.orthonormal) < 1e-10 && split(&method, &pair) < 1e-3);
        assert!(compute_loss(&x, &pair.factors) < 0.1 * before);
    }
}

#[test]
fn dings_rule_lowers_the_misfit_and_the_overlap() {
    for seed in 0..3 {
        let (x, mut pair) = case(seed);
        let before = (compute_loss(&x, &pair.factors), overlap(&pair.factors.w));
        run_through(&mut Ding::new(&mut pair, &(&x).into()), &mut pair, &x);
        assert!(compute_loss(&x, &pair.factors) < 0.1 * before.0);
        assert!(overlap(&pair.factors.w) < 0.05 * before.1);
    }
}
