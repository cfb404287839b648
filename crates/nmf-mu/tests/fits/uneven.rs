//! Data whose entries differ by many orders of magnitude, or by almost nothing.

use linalg_core::Seed;
use nmf_core::testing::Reference;
use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Nmf, NmfError, Penalty};

use crate::common::{cast, distance, every_solver, product, synthetic};

/// Rows and columns whose sizes span `10^±decades`.
fn uneven(decades: f64) -> Mat<f64> {
    let (x, powers) =
        (synthetic(60, 40, 4, 0.05), Seed(5).uniform::<f64>(60, 2, -decades, decades));
    Mat::from_fn(60, 40, |i, j| (x[(i, j)] + 0.05) * 10f64.powf(powers[(i, 0)] + powers[(j, 1)]))
}

#[test]
fn faint_rows_and_columns_are_fitted_as_well_as_bright_ones() {
    for loss in [Loss::KullbackLeibler, Loss::ItakuraSaito] {
        let (x, nmf) = (uneven(2.5), Nmf::new(4).loss(loss));
        let best = nmf.clone().tolerance(1e-8).max_iterations(5000).best_of(3).fit(&x).unwrap();
        let report = nmf.fit(&x).unwrap().report;
        assert!(
            report.objective < 1.3 * best.report.objective,
            "{loss}: {report:?} {}",
            best.report.objective
        );
        assert_eq!(report.warnings, []);
    }
}

#[test]
fn one_huge_column_does_not_make_the_components_look_alike() {
    let x = synthetic(60, 40, 4, 0.05);
    let x = Mat::from_fn(60, 40, |i, j| (x[(i, j)] + 0.05) * if j == 7 { 1e6 } else { 1.0 });
    for loss in [Loss::Frobenius, Loss::KullbackLeibler, Loss::ItakuraSaito] {
        assert_eq!(Nmf::new(4).loss(loss).fit(&x).unwrap().report.warnings, [], "{loss}");
    }
}

#[test]
fn a_beta_next_to_zero_or_one_keeps_its_precision_in_f32() {
    let x = cast::<f64, f32>(uneven(0.1).as_ref());
    for (near, limit) in [(1e-6, 0.0), (0.999_999, 1.0), (1.000_001, 1.0)] {
        let fit = Nmf::new(4).loss(Loss::Beta(near)).fit(&x).unwrap();
        let reference = Reference::new(x.as_ref(), Loss::Beta(limit), Penalty::default());
        let objective = reference.objective(fit.weights.as_ref(), fit.model.components());
        assert!((fit.report.objective / objective - 1.0).abs() < 1e-3 && fit.relative_error < 0.04);
    }
}

#[test]
fn the_final_solve_keeps_a_nearly_exact_fit_in_f32() {
    let x = cast::<f64, f32>((synthetic(60, 40, 4, 0.05) + Mat::full(60, 40, 1000.0)).as_ref());
    let report = Nmf::new(5).loss(Loss::KullbackLeibler).fit(&x).unwrap().report;
    assert!(report.objective <= 1.01 * report.history[report.iterations]);
}

#[test]
fn a_range_that_the_precision_cannot_span_is_rejected() {
    let mut x = uneven(0.1);
    x.row_mut(3).iter_mut().for_each(|value| *value *= 1e-25);
    let nmf = Nmf::new(4).loss(Loss::ItakuraSaito);
    assert!(matches!(nmf.fit(&cast::<f64, f32>(x.as_ref())), Err(NmfError::Range { .. })));
    let model = product(&nmf.fit(&x).unwrap());
    assert!((model.row(3) - x.row(3)).norm_l2() < 0.05 * x.row(3).norm_l2());
}

fn blocks() -> Mat<f64> {
    Mat::from_fn(60, 30, |i, j| {
        if i / 10 == j / 5 { (1 + i % 4 + i / 10) as f64 * (1 + j % 3) as f64 } else { 0.0 }
    })
}

#[test]
fn an_exact_fit_with_zeros_converges() {
    for nmf in every_solver(6) {
        let fit = nmf.fit(&blocks()).unwrap();
        assert!(fit.report.converged() && distance(&product(&fit), &blocks()) < 1e-7, "{nmf:?}");
    }
}

#[test]
fn equal_singular_values_do_not_leave_the_components_equal() {
    let identity = Mat::<f64>::identity(12, 12);
    let report = Nmf::new(4).loss(Loss::KullbackLeibler).fit(&identity).unwrap().report;
    // At best each component covers three of the twelve; one for all of them would give 12 ln 12.
    assert!(report.objective < 1.2 * 12.0 * 3f64.ln(), "{}", report.objective);
}

#[test]
fn dead_components_are_revived() {
    let x = blocks();
    let penalised = Nmf::new(6).l1_weights(1.3).fit(&x).unwrap();
    assert!(!penalised.report.warnings.is_empty());
    for (w, h) in [
        (&Mat::zeros(60, 6), Mat::zeros(6, 30).as_ref()),
        (&penalised.weights, penalised.model.components()),
    ] {
        let fit = Nmf::new(6).warm_start(w.as_ref(), h).fit(&x).unwrap();
        assert!(fit.relative_error < 1e-7 && fit.report.warnings.is_empty(), "{:?}", fit.report);
    }
}
