//! What holds for every solver, from every start.

use linalg_core::{Seed, multiply};
use nmf_core::Penalty;
use nmf_core::testing::Reference;
use nmf_ortho::faer::Mat;
use nmf_ortho::{Fit, Loss, OrthoNmf, Orthogonal, Real, Solver, Start, Stop};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{
    are_ground_truth, cast, clustered, create_hard_estimators, distance, product, wide,
};

const SIDES: [Orthogonal; 2] = [Orthogonal::Weights, Orthogonal::Components];

/// The orthogonal factor and the other, each with a column for each component.
fn by_role<T: Real>(fit: &Fit<T>) -> [Mat<f64>; 2] {
    let [w, ht] = [fit.weights.as_ref(), fit.model.components().transpose()].map(wide);
    if fit.model.form().orthogonal == Orthogonal::Weights { [w, ht] } else { [ht, w] }
}

fn orthogonality_error(factor: &Mat<f64>) -> f64 {
    let component_count = factor.ncols();
    (multiply(factor.transpose(), factor.as_ref())
        - Mat::<f64>::identity(component_count, component_count))
    .norm_l2()
}

fn check_hard_fit<T: Real>(estimator: &OrthoNmf, x: &Mat<T>) {
    let (fit, options) = (estimator.fit(x).unwrap(), estimator.options());
    let ([orthogonal, other], report) = (by_role(&fit), &fit.report);
    let (rounding, case) = (100.0 * T::EPSILON, format!("{options:?} in {}", T::NAME));
    assert!(report.stop == Stop::Converged && report.warnings.is_empty(), "{case}: {report:?}");
    assert!(orthogonal.as_ref().min() >= Some(0.0) && other.as_ref().min() >= Some(0.0), "{case}");
    assert!(orthogonality_error(&orthogonal).max(fit.orthogonality_error) < rounding, "{case}");
    for (row, label) in orthogonal.row_iter().zip(&fit.labels) {
        assert!((0..options.rank).all(|j| (row[j] > 0.0) == (Some(j) == *label)), "{case}");
    }
    assert!(other.col_iter().map(|column| -column.norm_l2()).is_sorted(), "{case}");

    let reference = Reference::new(x.as_ref(), options.loss, Penalty::default());
    let objective = reference.objective(fit.weights.as_ref(), fit.model.components());
    let slack = rounding * reference.size();
    assert!((report.objective - objective).abs() <= slack, "{case}");
    assert!(objective <= report.history[report.iterations] + slack, "{case}");
    assert!((fit.relative_error - distance(product(&fit).as_ref(), x.as_ref())).abs() < 1e-5);
    if options.chosen_solver() == Solver::Alternation {
        assert!(report.history.is_sorted_by(|a, b| a >= b), "{case}");
    }
    let again = fit.model.transform(x).unwrap();
    assert!(distance(again.as_ref(), fit.weights.as_ref()) < rounding, "{case}");
}

#[test]
fn every_hard_solver_ends_exactly_feasible_and_reports_its_true_loss() {
    for (seed, estimator) in create_hard_estimators(4).into_iter().enumerate() {
        let x = clustered((50, 35), 5, 1.0, seed as u64);
        for estimator in SIDES.map(|side| estimator.clone().orthogonal(side)) {
            check_hard_fit(&estimator, &x);
            check_hard_fit(&estimator, &cast::<f32>(&x, 1.0));
        }
    }
}

#[test]
fn hard_solvers_are_feasible_for_each_initialization() {
    for (seed, start) in Start::ALL.into_iter().enumerate() {
        let x = clustered((24, 18), 4, 1.0, seed as u64);
        for estimator in create_hard_estimators(3) {
            check_hard_fit(
                &estimator.start(start).orthogonal(SIDES[seed % 2]).seed(seed as u64),
                &x,
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_hard_fit_is_orthogonal_on_any_data_at_any_iteration(
        (row_count, column_count) in (4..30usize, 4..20usize),
        estimator in (1..=4usize).prop_flat_map(|k| proptest::sample::select(create_hard_estimators(k))),
        side in proptest::sample::select(&SIDES[..]),
        iteration_limit in prop_oneof![0..30usize, 30..1000usize],
        zero_fraction in 0.0..0.9,
        exponent in -9..9,
        seed: u64,
    ) {
        let draws = Seed(seed).uniform::<f64>(row_count, column_count, 0.0, 1.0);
        let x = draws.as_mat().map(|value| f64::max(value - zero_fraction, 0.0) * 10f64.powi(exponent));
        let estimator = estimator.orthogonal(side).max_iterations(iteration_limit).seed(seed);
        let [orthogonal, other] = by_role(&estimator.fit(&x).unwrap());
        prop_assert!(other.is_all_finite());
        prop_assert!(other.as_ref().min() >= Some(0.0));
        prop_assert!(orthogonal.as_ref().min() >= Some(0.0));
        for row in orthogonal.row_iter() {
            prop_assert!(row.iter().filter(|&&value| value != 0.0).count() <= 1);
        }
        // Data with fewer than k rows that are not zero leave a column empty.
        for norm in orthogonal.col_iter().map(|column| column.norm_l2()) {
            prop_assert!(norm == 0.0 || (norm - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn every_hard_solver_finds_planted_clusters() {
    let x = clustered((120, 40), 6, 0.4, 1);
    for estimator in create_hard_estimators(6) {
        assert!(are_ground_truth(&estimator.fit(&x).unwrap().labels, 6), "{estimator:?}");
        let of_columns = estimator.orthogonal(Orthogonal::Components).fit(x.transpose()).unwrap();
        assert!(are_ground_truth(&of_columns.labels, 6));
    }
    // More rows than the start looks at.
    let fit = OrthoNmf::new(12).fit(&clustered((6000, 60), 12, 0.4, 2)).unwrap();
    assert!(are_ground_truth(&fit.labels, 12));
}

#[test]
fn alternation_descends_to_the_leading_singular_pair_of_each_cluster() {
    for seed in 0..5 {
        let x = clustered((80, 12), 7, 1.5, seed);
        let fit = OrthoNmf::new(4).start(Start::Random).seed(seed).tolerance(0.0).fit(&x).unwrap();
        // A plain step that rose would have stalled the fit.
        assert!(fit.report.converged() && fit.report.objective < 0.95 * fit.report.history[0]);
        let best_of_cluster = |j| {
            let rows = Mat::from_fn(80, 12, |i, c| x[(i, c)] * f64::from(fit.labels[i] == Some(j)));
            rows.singular_values().unwrap()[0].powi(2)
        };
        let minimum = 0.5 * (x.squared_norm_l2() - (0..4).map(best_of_cluster).sum::<f64>());
        assert!((fit.report.objective / minimum - 1.0).abs() < 1e-10);
        let projected = multiply(fit.weights.transpose(), x.as_ref());
        assert!(distance(fit.model.components(), projected.as_ref()) < 1e-6);
    }
}

#[test]
fn counts_without_zeros_go_to_the_cluster_of_least_divergence() {
    // Smoothing by 1/p, as published, would put the first kind of row with the second.
    let x = Mat::from_fn(20, 2, |i, j| (i + 1) as f64 * [[6.0, 4.0], [7.0, 3.0]][i % 2][j]);
    let fit = OrthoNmf::new(2).loss(Loss::KullbackLeibler).start(Start::Spa).fit(&x).unwrap();
    assert!(are_ground_truth(&fit.labels, 2) && fit.relative_error < 1e-12);
    assert_eq!(fit.model.predict(&x).unwrap(), fit.labels);
}

#[test]
fn a_stronger_soft_penalty_trades_fit_for_orthogonality() {
    let x = clustered((60, 30), 4, 1.0, 3);
    for side in SIDES {
        let fits = [0.0, 0.02, 0.2, 1.0].map(|strength| {
            let fit = OrthoNmf::new(4).orthogonal(side).soft(strength).fit(&x).unwrap();
            let [orthogonal, other] = by_role(&fit);
            assert!((orthogonality_error(&orthogonal) - fit.orthogonality_error).abs() < 1e-12);
            // The sum over i ≠ j of wᵢ·wⱼ‖hᵢ‖‖hⱼ‖, row by row.
            let overlap = |i| {
                let fractions = (0..4).map(|j| orthogonal[(i, j)] * other.col(j).norm_l2());
                fractions.clone().sum::<f64>().powi(2)
                    - fractions.map(|fraction| fraction * fraction).sum::<f64>()
            };
            let penalty = strength * (0..orthogonal.nrows()).map(overlap).sum::<f64>();
            let objective = 0.5 * ((&x - product(&fit)).squared_norm_l2() + penalty);
            for reported in [fit.report.objective, fit.report.history[fit.report.iterations]] {
                assert!((reported / objective - 1.0).abs() < 1e-10);
            }
            assert!(fit.report.converged() && fit.report.history.is_sorted_by(|a, b| a >= b));
            fit
        });
        assert!(fits.is_sorted_by(|a, b| a.relative_error < b.relative_error));
        assert!(fits.is_sorted_by(|a, b| a.orthogonality_error > b.orthogonality_error));
    }
}

#[test]
fn a_soft_fit_is_no_worse_than_the_hard_one() {
    // A bright background, as images have, makes all the samples nearly parallel.
    let x = clustered((80, 50), 16, 0.3, 5).map(|value| value + 1.0);
    for estimator in SIDES.map(|side| OrthoNmf::new(16).orthogonal(side)) {
        let hard = estimator.fit(&x).unwrap().report.objective;
        for strength in [0.01, 0.1, 1.0] {
            let soft = estimator.clone().soft(strength).fit(&x).unwrap().report;
            assert!(soft.objective <= hard * (1.0 + 1e-12) && soft.warnings.is_empty());
        }
    }
}

#[test]
fn every_soft_solver_gains_most_of_what_there_is_to_gain_on_the_hard_fit() {
    let x = cast::<f32>(&clustered((90, 30), 6, 1.0, 4), 1.0);
    let (hard, estimator) = (OrthoNmf::new(4).fit(&x).unwrap().report, OrthoNmf::new(4).soft(0.02));
    let decrease = hard.objective - estimator.fit(&x).unwrap().report.objective;
    assert!(decrease > 0.05 * hard.objective);
    for solver in Solver::ALL.into_iter().filter(|solver| solver.takes_batches()) {
        for estimator in
            [estimator.clone().solver(solver), estimator.clone().solver(solver).batch_size(32)]
        {
            let report = estimator.fit(&x).unwrap().report;
            let fraction = (hard.objective - report.objective) / decrease;
            assert!(report.converged() && fraction > 0.85, "{estimator:?}: {fraction}");
        }
    }
}
