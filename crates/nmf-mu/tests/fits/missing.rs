//! Data with missing values.

use linalg_core::Seed;
use nmf_mu::faer::Mat;
use nmf_mu::{Fit, InputError, Loss, Matrix, Nmf, NmfError, Observed, Real, Solver, Warning};

use crate::common::*;

const LOSSES: [Loss; 2] = [Loss::Frobenius, Loss::KullbackLeibler];

/// `x` with NaN in about this `fraction` of its entries.
fn with_missing(x: &Mat<f64>, fraction: f64) -> Mat<f64> {
    let draws = Seed(8).uniform::<f64>(x.nrows(), x.ncols(), 0.0, 1.0);
    Mat::from_fn(
        x.nrows(),
        x.ncols(),
        |i, j| if draws[(i, j)] < fraction { f64::NAN } else { x[(i, j)] },
    )
}

fn fit<T: Real>(estimator: &Nmf, x: &Mat<T>) -> Fit<T> {
    estimator.fit(Observed::nan_missing(x).unwrap()).unwrap()
}

/// The sum of `term(i, j)` over the entries of `x` that are, or are not, missing.
fn sum_where(x: &Mat<f64>, is_missing: bool, term: impl Fn(usize, usize) -> f64) -> f64 {
    let indices = (0..x.nrows()).flat_map(|i| (0..x.ncols()).map(move |j| (i, j)));
    indices.filter(|&index| x[index].is_nan() == is_missing).map(|(i, j)| term(i, j)).sum()
}

fn gap_error<T: Real>(truth: &Mat<f64>, x: &Mat<f64>, loss: Loss) -> f64 {
    let narrow = cast::<f64, T>(x.as_ref());
    let observed = Observed::nan_missing(&narrow).unwrap();
    let filled = Nmf::new(5).loss(loss).fit(&observed).unwrap().model.impute(&observed).unwrap();
    assert_eq!(sum_where(x, false, |i, j| (filled[(i, j)] - narrow[(i, j)]).to_f64().abs()), 0.0);
    let error = sum_where(x, true, |i, j| (filled[(i, j)].to_f64() - truth[(i, j)]).powi(2));
    (error / sum_where(x, true, |i, j| truth[(i, j)].powi(2))).sqrt()
}

#[test]
fn a_third_of_an_exact_matrix_is_recovered() {
    let truth = synthetic(200, 100, 5, 0.0);
    for (loss, scale) in LOSSES.into_iter().flat_map(|loss| [(loss, 1e-12), (loss, 1e6)]) {
        let truth = &truth * scale;
        let x = with_missing(&truth, 0.3);
        let errors = [gap_error::<f32>(&truth, &x, loss), gap_error::<f64>(&truth, &x, loss)];
        assert!(errors.iter().all(|&error| error < 1e-3), "{loss} at {scale}: {errors:?}");
    }
}

#[test]
fn no_component_hides_huge_values_in_a_block_of_missing_values() {
    // Two parts that meet only in the missing entries. One component could serve both, by being huge there.
    let x = Mat::from_fn(60, 30, |i, j| match (i < 20, j < 10) {
        (true, true) => f64::NAN,
        (false, false) => 0.01,
        _ => 1.0 + ((i + j) % 3) as f64 / 10.0,
    });
    for loss in LOSSES {
        let [steadied, free] = [0.0, 1e-15]
            .map(|ridge| product(&fit(&Nmf::new(1).loss(loss).l2_weights(ridge), &x)).norm_max());
        assert!(steadied < 10.0 && free > 100.0, "{loss}: {steadied} and {free}");
    }
}

#[test]
fn the_objective_is_that_of_the_observed_entries_and_never_rises() {
    let complete = synthetic(60, 40, 3, 0.3);
    // Many rows with the same missing values, many with none, and some with their own.
    let mut blocky = with_missing(&complete, 0.02);
    blocky.as_mut().submatrix_mut(0, 0, 25, 15).fill(f64::NAN);
    for x in [with_missing(&complete, 0.1), with_missing(&complete, 0.7), blocky] {
        for estimator in every_solver(3)
            .into_iter()
            .filter(|estimator| LOSSES.contains(&estimator.options().loss))
        {
            let (loss, fit) = (
                estimator.options().loss,
                fit(&estimator.clone().start(nmf_mu::Start::Random).max_iterations(40), &x),
            );
            let (y, what) = (product(&fit), format!("{estimator:?}"));
            let squares = sum_where(&x, false, |i, j| (x[(i, j)] - y[(i, j)]).powi(2));
            let divergence = |x: f64, y: f64| y - x + if x > 0.0 { x * (x / y).ln() } else { 0.0 };
            let expected = if loss == Loss::Frobenius {
                squares / 2.0
            } else {
                sum_where(&x, false, |i, j| divergence(x[(i, j)], y[(i, j)]))
            };
            assert!((fit.loss / expected - 1.0).abs() < 1e-9, "{what}");
            let total = sum_where(&x, false, |i, j| x[(i, j)].powi(2));
            assert!((fit.relative_error - (squares / total).sqrt()).abs() < 1e-9, "{what}");
            // A wrong step would be discarded, and stall the fit.
            let history = &fit.report.history;
            assert!(
                history.is_sorted_by(|a, b| a >= b) && fit.report.stop != nmf_mu::Stop::Stalled,
                "{what}"
            );
            // The prior moves the final weights slightly off the minimum.
            assert!(fit.report.objective <= 1.05 * history[history.len() - 1], "{what}");
            assert!(expected < 0.4 * history[0], "{what}");
        }
    }
}

#[test]
fn a_converged_fit_is_stationary_in_both_factors() {
    let x = with_missing(&synthetic(40, 30, 3, 0.3), 0.4);
    for loss in LOSSES {
        // Any penalty replaces the ridge.
        let fit = fit(
            &Nmf::new(3).loss(loss).l2_weights(1e-15).tolerance(1e-12).max_iterations(5000),
            &x,
        );
        let (y, w, h) = (product(&fit), &fit.weights, fit.model.components());
        let slopes = Mat::from_fn(40, 30, |i, j| match x[(i, j)] {
            value if value.is_nan() => 0.0,
            value if loss == Loss::Frobenius => y[(i, j)] - value,
            value => 1.0 - if value > 0.0 { value / y[(i, j)] } else { 0.0 },
        });
        for (factor, gradient) in
            [(w.as_ref(), &slopes * h.transpose()), (h, w.transpose() * &slopes)]
        {
            let residual = Mat::from_fn(factor.nrows(), factor.ncols(), |i, j| {
                factor[(i, j)].min(gradient[(i, j)])
            });
            assert!(residual.norm_max() < 2e-3, "{loss}: {}", residual.norm_max());
        }
    }
}

#[test]
fn nan_a_mask_and_unstored_entries_mean_the_same() {
    let complete = synthetic(50, 30, 3, 0.2);
    let x = with_missing(&complete, 0.6);
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.row_iter() {
        for (column, &value) in row.iter().enumerate().filter(|entry| !entry.1.is_nan()) {
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
    }
    assert!(values.contains(&0.0), "a stored zero is an observation");
    let ratings =
        Observed::stored_only(Matrix::csr(50, 30, &offsets, &columns, &values).unwrap()).unwrap();
    let rubbish = x.map(|value| if value.is_nan() { -1e30 } else { *value });
    let masked = Observed::masked(&rubbish, |i, j| !x[(i, j)].is_nan()).unwrap();
    for loss in LOSSES {
        let estimator = Nmf::new(3).loss(loss).l2_weights(0.01).max_iterations(15);
        let expected = product(&fit(&estimator, &x));
        for same in [&ratings, &masked] {
            assert!(distance(&product(&estimator.fit(same).unwrap()), &expected) < 1e-6, "{loss}");
        }
    }
}

#[test]
fn a_row_is_transformed_alone_and_on_any_number_of_threads() {
    let x = with_missing(&synthetic(3000, 40, 4, 0.2), 0.03);
    for loss in LOSSES {
        let estimator = Nmf::new(4).loss(loss).l1_weights(0.02).max_iterations(5);
        let [one, many] = [1, 7].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| fit(&estimator, &x))
        });
        assert!(one.weights == many.weights && one.report.history == many.report.history, "{loss}");
        for row in 0..20 {
            let alone =
                one.model.transform(Observed::nan_missing(x.subrows(row, 1)).unwrap()).unwrap();
            assert!((&alone - one.weights.subrows(row, 1)).norm_max() < 1e-12, "{loss}, row {row}");
        }
    }
}

#[test]
fn fixed_components_hold_and_negative_entries_clip() {
    let mut x = with_missing(&synthetic(40, 12, 3, 0.1), 0.2);
    x[(0, 0)] = -0.1;
    let known = Mat::from_fn(1, 12, |_, j| (j % 3) as f64);
    for solver in [Solver::Accelerated, Solver::Multiplicative] {
        let estimator =
            Nmf::new(3).solver(solver).clip_negative(true).fixed_components(known.as_ref());
        let fit = fit(&estimator, &x);
        let y = product(&fit);
        let reconstruction_error =
            sum_where(&x, false, |i, j| (x[(i, j)].max(0.0) - y[(i, j)]).powi(2)) / 2.0;
        assert_eq!(fit.model.components().subrows(0, 1), known);
        assert!((fit.loss / reconstruction_error - 1.0).abs() < 1e-9, "{solver:?}");
    }
}

#[test]
fn nothing_is_made_up_for_a_row_or_column_that_was_never_seen() {
    let mut x = synthetic(30, 20, 2, 0.1);
    x.row_mut(4).fill(f64::NAN);
    x.col_mut(7).fill(f64::NAN);
    let observed = Observed::nan_missing(&x).unwrap();
    for loss in LOSSES {
        let fit = Nmf::new(2).loss(loss).fit(&observed).unwrap();
        assert_eq!(
            fit.report.warnings,
            [Warning::Underdetermined { rows: 1, columns: 1 }, Warning::EmptyRows { count: 1 }]
        );
        assert!(fit.relative_error < 0.1 && fit.weights.row(4).norm_max() == 0.0, "{loss}");
        let filled = fit.model.impute(&observed).unwrap();
        assert_eq!(sum_where(&filled, true, |_, _| 1.0), 49.0, "{loss}");
    }
}

#[test]
fn missing_values_must_be_declared_and_usable() {
    let x = with_missing(&synthetic(10, 8, 2, 0.1), 0.2);
    assert!(matches!(Nmf::new(2).fit(&x), Err(NmfError::Input(InputError::NotFinite { .. }))));
    let rejection = |estimator: Nmf, x: &Mat<f64>| {
        estimator.fit(Observed::nan_missing(x).unwrap()).unwrap_err()
    };
    assert!(matches!(rejection(Nmf::new(2).loss(Loss::Beta(1.5)), &x), NmfError::Unsupported(_)));
    assert_eq!(rejection(Nmf::new(2), &Mat::full(3, 3, f64::NAN)), NmfError::NothingObserved);
    let infinite = x.map(|value| if *value > 1.0 { f64::INFINITY } else { *value });
    assert!(matches!(
        rejection(Nmf::new(2), &infinite),
        NmfError::Input(InputError::NotFinite { .. })
    ));
}
