//! Ordinary inputs on which NMF programs tend to go wrong.

use linalg_core::Seed;
use nmf_mu::faer::{Mat, MatRef, mat};
use nmf_mu::{Fit, Loss, Matrix, Nmf, Real, Solver, Start, Warning};

use crate::common::{cast, distance, every_solver, product, synthetic};

/// The offsets, indices and values of the rows of `x`.
fn compress(x: MatRef<'_, f64>) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.row_iter() {
        for (j, &value) in row.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
            indices.push(j);
            values.push(value);
        }
        offsets.push(values.len());
    }
    (offsets, indices, values)
}

/// Counts of which a share are zero.
fn thinned(rows: usize, cols: usize, zeros: f64) -> Mat<f64> {
    let (x, draws) = (synthetic(rows, cols, 4, 0.3), Seed(4).uniform::<f64>(rows, cols, 0.0, 1.0));
    Mat::from_fn(
        rows,
        cols,
        |i, j| if draws[(i, j)] < zeros { 0.0 } else { (4.0 * x[(i, j)]).ceil() },
    )
}

#[test]
fn units_change_nothing_but_the_scale() {
    fn check<T: Real>(nmf: &Nmf, x: &Mat<f64>, tolerance: f64) {
        let fit = |scale: f64| nmf.fit(&cast::<f64, T>((x * scale).as_ref())).unwrap();
        let plain = fit(1.0);
        for scale in [1e-25, 1e-12, 1e3, 1e6, 1e25] {
            let scaled = fit(scale);
            let components = |fit: &Fit<T>| cast(fit.model.components());
            assert!(
                distance(&components(&scaled), &components(&plain)) < tolerance,
                "{nmf:?} × {scale}"
            );
            assert!(
                distance(&(product(&scaled) / scale), &product(&plain)) < tolerance,
                "{nmf:?} × {scale}"
            );
            assert!((scaled.relative_error / plain.relative_error - 1.0).abs() < tolerance);
        }
    }
    let x = synthetic(60, 40, 3, 0.2) + Mat::full(60, 40, 0.01);
    let others =
        [Nmf::new(3).loss(Loss::ItakuraSaito), Nmf::new(3).l1_weights(0.05).l1_components(0.02)];
    for nmf in every_solver(3).into_iter().chain(others) {
        check::<f64>(&nmf, &x, 1e-7);
        check::<f32>(&nmf, &x, 5e-3);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let tall = thinned(3000, 150, 0.3);
    let (offsets, indices, values) = compress(tall.as_ref());
    let sparse = Matrix::csr(3000, 150, &offsets, &indices, &values).unwrap();
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut results = Vec::new();
        for x in [(&tall).into(), tall.transpose().into(), sparse.clone()] {
            for nmf in every_solver(9) {
                let fit = pool.install(|| nmf.max_iterations(3).best_of(2).fit(&x)).unwrap();
                results.push((fit.model.components().to_owned(), fit.weights, fit.report.history));
            }
        }
        results
    });
    assert!(one == two && one == seven);
}

#[test]
fn storage_does_not_change_the_fit() {
    for zeros in [0.2, 0.7] {
        let x = thinned(50, 30, zeros);
        let by_rows = x.transpose().to_owned();
        let reversed = Mat::from_fn(57, 30, |i, j| x[(i.min(49), 29 - j)]);
        let (csr, csc) = (compress(x.as_ref()), compress(x.transpose()));
        // Each entry as two halves, and each row backwards.
        let doubled: Vec<usize> = csr.0.iter().map(|offset| 2 * offset).collect();
        let order =
            || csr.0.windows(2).flat_map(|ends| (ends[0]..ends[1]).rev().chain(ends[0]..ends[1]));
        let (indices, halves): (Vec<_>, Vec<_>) =
            order().map(|e| (csr.1[e], csr.2[e] / 2.0)).unzip();
        let layouts = [
            by_rows.transpose().into(),
            reversed.subrows(0, 50).reverse_cols().into(),
            Matrix::csr(50, 30, &csr.0, &csr.1, &csr.2).unwrap(),
            Matrix::csc(50, 30, &csc.0, &csc.1, &csc.2).unwrap(),
            Matrix::csr(50, 30, &doubled, &indices, &halves).unwrap(),
        ];
        for nmf in every_solver(4) {
            let plain = nmf.fit(&x).unwrap();
            for layout in &layouts {
                let fit = nmf.fit(layout).unwrap();
                assert_eq!(fit.report.iterations, plain.report.iterations);
                assert!(distance(&fit.weights, &plain.weights) < 1e-6, "{nmf:?}");
            }
        }
    }
}

#[test]
fn a_rows_weights_depend_on_that_row_alone() {
    fn check<T: Real>(nmf: &Nmf, x: MatRef<'_, T>) {
        let fit = nmf.fit(x).unwrap();
        let components = fit.model.components().to_owned();
        assert!(fit.model.transform(x).unwrap() == fit.weights, "{nmf:?}");
        assert!(fit.model.transform(x.reverse_rows()).unwrap() == fit.weights.reverse_rows());
        assert!(fit.model.transform(x.subrows(77, 1)).unwrap() == fit.weights.subrows(77, 1));
        assert!(fit.model.components() == components);
    }
    let x = thinned(300, 25, 0.3);
    let penalised = [Loss::Frobenius, Loss::KullbackLeibler]
        .map(|loss| Nmf::new(6).loss(loss).l1_weights(0.05).l1_components(0.05));
    for nmf in every_solver(6).into_iter().chain(penalised) {
        check(&nmf, x.as_ref());
        check(&nmf, cast::<f64, f32>(x.as_ref()).as_ref());
    }
}

#[test]
fn transform_recovers_exact_weights_in_any_units() {
    for nmf in every_solver(4) {
        let model = nmf.fit(&synthetic(40, 30, 4, 0.1)).unwrap().model;
        let weights = mat![[1.0, 0.0, 2.0, 0.5], [0.0, 0.0, 3.0, 0.0], [1.0, 1.0, 1.0, 1.0]];
        for scale in [1e-40, 1.0, 1e40] {
            let rows = model.inverse_transform((&weights * scale).as_ref()).unwrap();
            assert!(distance(&(&rows / scale), &(&weights * model.components())) < 1e-14);
            assert!(
                distance(&(model.transform(&rows).unwrap() / scale), &weights) < 1e-6,
                "{nmf:?}"
            );
        }
    }
}

#[test]
fn extreme_shapes_and_ranks_fit() {
    for (rows, cols, component_count) in
        [(1, 1, 1), (1, 9, 1), (9, 1, 1), (1, 9, 3), (6, 4, 4), (4, 6, 4), (4, 3, 7)]
    {
        let x = Seed(1).uniform::<f64>(rows, cols, 0.5, 2.0).to_mat();
        for nmf in every_solver(component_count) {
            let fit = nmf.fit(&x).unwrap();
            assert!(distance(&product(&fit), &x) < 0.03, "{rows} × {cols}: {nmf:?}");
        }
    }
}

#[test]
fn an_exact_sparse_fit_has_an_error_near_zero() {
    let x = Mat::from_fn(4, 3, |i, j| 7.0 * (i + 1) as f64 * [0.1, 0.7, 0.3][j]);
    let (offsets, indices, values) = compress(x.as_ref());
    let single: Vec<f32> = values.iter().map(|&value| value as f32).collect();
    for nmf in every_solver(1) {
        let fit = nmf.fit(Matrix::csr(4, 3, &offsets, &indices, &values).unwrap()).unwrap();
        assert!(fit.relative_error < 1e-12 && fit.report.converged(), "{nmf:?}");
        let fit = nmf.fit(Matrix::csr(4, 3, &offsets, &indices, &single).unwrap()).unwrap();
        assert!(fit.relative_error < 1e-6 && fit.report.converged(), "{nmf:?}");
    }
}

#[test]
fn empty_rows_and_columns_get_zeros_and_leave_the_rest_alone() {
    let x = mat![[1.0, 3.0, 0.0], [0.0, 0.0, 0.0], [2.0, 6.0, 0.0]];
    for nmf in every_solver(1) {
        let fit = nmf.fit(&x).unwrap();
        assert_eq!((fit.weights[(1, 0)], fit.model.components()[(0, 2)]), (0.0, 0.0));
        assert!(distance(&product(&fit), &x) < 1e-7, "{nmf:?}");
        // A word never seen in training cannot be explained, and must not spoil the others.
        let unseen = fit.model.transform(&[[1.0, 3.0, 5.0]]).unwrap();
        assert!((unseen[(0, 0)] - fit.weights[(0, 0)]).abs() < 1e-7);
    }
}

#[test]
fn an_all_zero_matrix_gives_zero_factors() {
    let sparse = Matrix::<f32>::csr::<i32, i32>(3, 4, &[0; 4], &[], &[]).unwrap();
    for x in [(&[[0.0f32; 4]; 3]).into(), sparse] {
        for nmf in every_solver(2) {
            let fit = nmf.best_of(2).fit(&x).unwrap();
            assert_eq!(
                (product(&fit), fit.relative_error, fit.report.objective),
                (Mat::zeros(3, 4), 0.0, 0.0)
            );
            assert!(fit.report.converged());
            assert_eq!(fit.report.warnings[2..], [Warning::EmptyRows { count: 3 }]);
        }
    }
}

#[test]
fn the_zeros_of_a_start_do_not_lock_on_very_sparse_data() {
    let x = thinned(200, 120, 0.95);
    for nmf in every_solver(5) {
        let zeros = Start::Nndsvd.factors(&x, 5, 0).unwrap();
        let fit = nmf.clone().start(Start::Nndsvd).fit(&x).unwrap();
        let filled = nmf.clone().start(Start::NndsvdA).fit(&x).unwrap();
        assert!(fit.report.objective < 1.02 * filled.report.objective, "{nmf:?}");
        // Some column that the start left out of a component is now a large part of it.
        let (before, after) = (zeros.components(), fit.model.components());
        let has_grown = |start: usize| {
            let likeness = |j: &usize| before.row(start) * after.row(*j).transpose();
            let same = (0..5).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap();
            (0..120).any(|column| before[(start, column)] == 0.0 && after[(same, column)] > 0.01)
        };
        assert!((0..5).any(has_grown), "{nmf:?}");
    }
}

#[test]
fn k_above_the_rank_stays_finite_and_idle_components_are_reported() {
    let x = synthetic(30, 20, 1, 0.0);
    for nmf in every_solver(4) {
        for start in Start::ALL {
            let fit = nmf.clone().start(start).fit(&x).unwrap();
            assert!(distance(&product(&fit), &x) < 1e-3, "{start}: {nmf:?}");
            let is_spread_out = matches!(start, Start::Random | Start::Mean);
            assert!(is_spread_out || fit.report.warnings.len() == 3, "{start}: {nmf:?}");
        }
    }
    let twice = mat![[1.0, 2.0], [2.0, 4.0]];
    let fit = Nmf::new(2).fixed_components(twice.as_ref()).l2_weights(0.1).fit(&twice).unwrap();
    assert_eq!(fit.report.warnings, [Warning::DuplicateComponent { component: 1, original: 0 }]);
    let fit = Nmf::new(2).l1_weights(100.0).fit(&x).unwrap();
    assert_eq!(fit.report.warnings, [0, 1].map(|component| Warning::DeadComponent { component }));
}

#[test]
fn a_penalty_on_one_factor_cannot_be_dodged_by_inflating_the_other() {
    let x = synthetic(50, 40, 4, 0.2);
    let zeros = |factor: MatRef<'_, f64>| {
        factor.col_iter().flat_map(|c| c.iter()).filter(|&&v| v < 1e-6).count()
    };
    for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
        let nmf = Nmf::new(4).loss(loss).tolerance(0.0).max_iterations(2000);
        let plain = nmf.fit(&x).unwrap();
        for penalised in [
            nmf.clone().l1_weights(0.2),
            nmf.clone().l2_weights(0.2),
            nmf.clone().l1_components(0.2),
            nmf.clone().l2_components(0.2),
        ] {
            // Dodging would let the error sink back to the unpenalised one.
            assert!(
                penalised.fit(&x).unwrap().relative_error > 1.1 * plain.relative_error,
                "{penalised:?}"
            );
        }
    }
    let plain = Nmf::new(4).fit(&x).unwrap();
    let (few_weights, few_columns) = (Nmf::new(4).l1_weights(0.2), Nmf::new(4).l1_components(0.2));
    assert!(
        zeros(few_weights.fit(&x).unwrap().weights.as_ref()) > zeros(plain.weights.as_ref()) + 20
    );
    assert!(
        zeros(few_columns.fit(&x).unwrap().model.components())
            > zeros(plain.model.components()) + 20
    );
}

#[test]
fn restarts_from_a_deterministic_start_differ() {
    let x = thinned(60, 50, 0.8);
    let report = Nmf::new(6).start(Start::Spa).best_of(5).fit(&x).unwrap().report;
    let mut objectives = report.start_objectives.clone();
    assert_eq!(
        objectives[0],
        *Nmf::new(6).start(Start::Spa).fit(&x).unwrap().report.history.last().unwrap()
    );
    objectives.sort_by(f64::total_cmp);
    assert!(objectives.len() == 5 && objectives.is_sorted_by(|a, b| a < b));
    assert_eq!(objectives[0], report.start_objectives[report.best_start]);
    assert!(report.objective <= objectives[0]);
}

#[test]
fn nearly_collinear_components_still_give_the_right_residual() {
    let (common, unique) =
        (Seed(1).uniform::<f64>(1, 20, 1.0, 2.0), Seed(2).uniform::<f64>(5, 20, 0.0, 1.0));
    for spread in [1e-3, 1e-6, 1e-10, 0.0] {
        let components = Mat::from_fn(5, 20, |j, i| common[(0, i)] + spread * unique[(j, i)]);
        let x = Seed(3).uniform::<f64>(30, 5, 0.0, 1.0).as_mat() * &components;
        for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
            let nmf = Nmf::new(5).loss(loss).solver(Solver::Multiplicative).max_iterations(0);
            let fit = nmf.fixed_components(components.as_ref()).fit(&x).unwrap();
            assert!(distance(&product(&fit), &x) < 1e-7, "{loss}, spread {spread}");
        }
    }
}
