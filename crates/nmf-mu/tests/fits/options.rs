//! What each option does to a fit.

use std::ops::ControlFlow;
use std::time::Duration;

use linalg_core::Seed;
use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Nmf, PenaltyUnits, Progress, Report, Solver, Start, Stop};

use crate::common::{cast, distance, every_solver, product, synthetic};

#[test]
fn multiplicative_updates_are_the_published_formulas() {
    let x = Seed(1).uniform::<f64>(30, 20, 0.2, 2.0).to_mat();
    let start = Start::Random.factors(&x, 4, 0).unwrap();
    for (beta, exponent) in
        [(0.0, 0.5), (0.5, 1.0 / 1.5), (1.0, 1.0), (1.5, 1.0), (2.0, 1.0), (3.0, 0.5)]
    {
        let update = |x: &Mat<f64>, w: &Mat<f64>, h: &Mat<f64>| {
            let y = w * h;
            let each = |term: &dyn Fn(f64, f64) -> f64| {
                Mat::from_fn(x.nrows(), x.ncols(), |i, j| term(x[(i, j)], y[(i, j)]))
                    * h.transpose()
            };
            let (numerator, denominator) =
                (each(&|x, y| x * y.powf(beta - 2.0)), each(&|_, y| y.powf(beta - 1.0)));
            Mat::from_fn(w.nrows(), 4, |i, j| {
                w[(i, j)] * (numerator[(i, j)] / denominator[(i, j)]).powf(exponent)
            })
        };
        let flip = |matrix: &Mat<f64>| matrix.transpose().to_owned();
        let (mut w, mut h) = (start.weights().to_owned(), start.components().to_owned());
        let nmf = Nmf::new(4)
            .loss(Loss::Beta(beta))
            .solver(Solver::Multiplicative)
            .warm_start(w.as_ref(), h.as_ref());
        let fit = nmf.tolerance(0.0).max_iterations(50).final_solve(false).fit(&x).unwrap();
        for _ in 0..50 {
            w = update(&x, &w, &h);
            h = flip(&update(&flip(&x), &flip(&h), &flip(&w)));
        }
        assert!(distance(&product(&fit), &(w * h)) < 1e-12, "β = {beta}");
    }
}

#[test]
fn the_default_solver_gets_further_in_the_same_number_of_iterations() {
    let dense = synthetic(100, 80, 10, 0.0);
    let sparse =
        Mat::from_fn(100, 80, |i, j| if dense[(i, j)] > 2.0 { dense[(i, j)] } else { 0.0 });
    for (x, loss, plain, fraction) in [
        (&dense, Loss::Frobenius, Solver::Hals, 0.5),
        (&dense, Loss::KullbackLeibler, Solver::Multiplicative, 0.05),
        (&sparse, Loss::KullbackLeibler, Solver::Multiplicative, 0.98),
    ] {
        let nmf =
            Nmf::new(10).loss(loss).start(Start::Random).max_iterations(30).final_solve(false);
        let slow = nmf.clone().solver(plain).fit(x).unwrap().report.objective;
        let fast = nmf.fit(x).unwrap().report.objective;
        assert!(fast < fraction * slow, "{loss}: {fast} against {slow}");
    }
}

#[test]
fn an_exact_factorisation_is_found_to_working_precision() {
    let x = synthetic(60, 50, 5, 0.0);
    let nmf = Nmf::new(5).max_iterations(5000);
    let fit = nmf.fit(&x).unwrap();
    assert!(fit.report.converged() && distance(&product(&fit), &x) < 1e-12);
    let fit = nmf.fit(&cast::<f64, f32>(x.as_ref())).unwrap();
    let error = distance(&product(&fit), &x);
    assert!(fit.report.converged() && error < 5e-6 && fit.relative_error < 5e-6);
}

#[test]
fn components_have_unit_norm_and_come_largest_first() {
    let x = synthetic(50, 40, 5, 0.2);
    for nmf in every_solver(5) {
        let fit = nmf.start(Start::Random).fit(&x).unwrap();
        assert!(fit.model.components().row_iter().all(|row| (row.norm_l2() - 1.0).abs() < 1e-14));
        assert!(fit.weights.col_iter().map(|column| column.norm_l2()).is_sorted_by(|a, b| a >= b));
        assert!((fit.relative_error - distance(&product(&fit), &x)).abs() < 1e-12);
    }
    // So different starts that reach the same optimum give the same output.
    let [a, b] = [1, 2]
        .map(|seed| Nmf::new(5).start(Start::Random).seed(seed).tolerance(1e-12).fit(&x).unwrap());
    assert!(distance(&a.weights, &b.weights) < 0.05);
}

#[test]
fn each_limit_returns_a_usable_result_and_says_why_it_stopped() {
    let x = synthetic(50, 40, 5, 0.05);
    for nmf in every_solver(5).map(|nmf| nmf.start(Start::Random)) {
        let capped = nmf.clone().max_iterations(3).fit(&x).unwrap();
        let Report { stop, iterations, history, .. } = &capped.report;
        assert_eq!((*stop, *iterations, history.len()), (Stop::IterationLimit, 3, 4));
        assert!(!capped.report.converged() && distance(&product(&capped), &x) < 0.6);

        let timed = nmf.clone().time_limit(Duration::ZERO).best_of(3).fit(&x).unwrap().report;
        assert_eq!(
            (timed.stop, timed.iterations, timed.start_objectives.len()),
            (Stop::TimeLimit, 0, 1)
        );

        let mut cancel = |progress: &Progress| {
            if progress.iteration == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let cancelled = nmf.fit_observed(&x, &mut cancel).unwrap();
        assert_eq!((cancelled.report.stop, &cancelled.weights), (Stop::Cancelled, &capped.weights));
    }
}

#[test]
fn targets_stop_the_fit_at_the_first_iteration_that_meets_them() {
    let x = synthetic(50, 40, 5, 0.05);
    for nmf in every_solver(5).map(|nmf| nmf.start(Start::Random).final_solve(false)) {
        let after = |iterations| nmf.clone().max_iterations(iterations).fit(&x).unwrap();
        let fit = nmf.clone().error_target(0.1).fit(&x).unwrap();
        assert_eq!(fit.report.stop, Stop::ErrorTarget);
        assert!(fit.relative_error <= 0.1 && after(fit.report.iterations - 1).relative_error > 0.1);

        let fit = nmf.clone().factor_change(0.02).fit(&x).unwrap();
        assert_eq!(fit.report.stop, Stop::FactorChange);
        let change = distance(&product(&after(fit.report.iterations - 1)), &product(&fit));
        assert!(change > 1e-4 && change < 0.04, "{change}");
    }
}

#[test]
fn a_warm_start_carries_on_where_a_fit_ended() {
    let x = synthetic(50, 40, 5, 0.2) * 1e-9;
    for nmf in every_solver(5) {
        let first = nmf.clone().max_iterations(5).fit(&x).unwrap();
        let second =
            nmf.warm_start(first.weights.as_ref(), first.model.components()).fit(&x).unwrap();
        assert!((second.report.history[0] / first.report.objective - 1.0).abs() < 1e-9);
        assert!(second.report.objective < first.report.objective);
    }
}

#[test]
fn fixed_components_come_back_untouched_and_the_others_adapt() {
    let x = synthetic(60, 40, 4, 0.0);
    let truth = Nmf::new(4).tolerance(1e-9).fit(&x).unwrap();
    // The two weakest, on a scale of their own.
    let known = Mat::from_fn(2, 40, |j, i| truth.model.components()[(3 - j, i)] * [3e-7, 41.0][j]);
    for nmf in every_solver(4) {
        let nmf = nmf.fixed_components(known.as_ref()).max_iterations(3000);
        let warm = nmf.clone().warm_start(Mat::<f64>::ones(60, 4).as_ref(), x.subrows(0, 4));
        for fit in [nmf.best_of(2).fit(&x).unwrap(), warm.fit(&x).unwrap()] {
            assert_eq!(fit.model.components().subrows(0, 2), known);
            assert!(distance(&product(&fit), &x) < 0.01);
            assert_eq!(fit.model.transform(&x).unwrap(), fit.weights);
        }
    }
}

#[test]
fn an_absolute_penalty_has_its_closed_form_solution_and_is_not_rescaled() {
    // For rank one, equal L2 penalties λ take λ off the singular value and share the rest equally.
    let nmf = Nmf::new(1).l2_weights(1.0).l2_components(1.0).penalty_units(PenaltyUnits::Absolute);
    let fit = nmf.tolerance(0.0).fit(&[[6.0f64, 8.0], [0.0, 0.0]]).unwrap();
    assert!((fit.weights[(0, 0)] - 3.0).abs() < 1e-6);
    assert!((fit.model.components().norm_l2() - 3.0).abs() < 1e-6);
    assert!((fit.report.objective - 9.5).abs() < 1e-10);
}

#[test]
fn options_and_reports_survive_serialisation() {
    let nmf = Nmf::new(3)
        .loss(Loss::Beta(0.5))
        .start(Start::NndsvdAr)
        .l1_weights(0.5)
        .time_limit(Duration::from_secs(900));
    let json = serde_json::to_string(nmf.options()).unwrap();
    assert!(json.contains(&format!("\"{}\"", Start::NndsvdAr)));
    assert_eq!(
        Nmf::new(1).with_options(serde_json::from_str(&json).unwrap()).options(),
        nmf.options()
    );

    let report = Nmf::new(2).fit(&[[1.0, 2.0], [2.0, 4.0]]).unwrap().report;
    let restored: Report = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
    assert_eq!((restored.stop, restored.warnings), (report.stop, report.warnings));
}
