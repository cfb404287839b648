//! Ordinary inputs on which other tools fail.

use nmf_ortho::faer::{Mat, MatRef};
use nmf_ortho::{Loss, Matrix, OrthoNmf, Orthogonal, Real, Solver, Start, Warning};

use crate::common::{
    are_ground_truth, cast, clustered, create_all_estimators, create_hard_estimators, distance,
    forms, product,
};

#[test]
fn units_only_rescale_the_fit() {
    fn check<T: Real>(estimator: &OrthoNmf, x: &Mat<f64>) {
        let expected = estimator.fit(&cast::<T>(x, 1.0)).unwrap();
        for scale in [1e-12, 1e6] {
            let fit = estimator.fit(&cast::<T>(x, scale)).unwrap();
            let gap = distance((product(&fit) / scale).as_ref(), product(&expected).as_ref());
            assert!(gap < 2e-3 && fit.labels == expected.labels, "{estimator:?} × {scale}: {gap}");
        }
    }
    for estimator in create_all_estimators(3) {
        let x = clustered((30, 20), 3, 0.3, 1);
        let is_flipped = estimator.options().orthogonal == Orthogonal::Components;
        let x = if is_flipped { x.transpose().to_owned() } else { x };
        check::<f32>(&estimator, &x);
        check::<f64>(&estimator, &x);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let x = cast::<f32>(&clustered((2500, 80), 9, 1.0, 2), 1.0);
    let pools = [1, 2, 7].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    for estimator in
        create_all_estimators(6).into_iter().map(|estimator| estimator.max_iterations(22))
    {
        let fits = pools.each_ref().map(|pool| pool.install(|| estimator.fit(&x)).unwrap());
        for fit in &fits[1..] {
            assert!(fit.weights == fits[0].weights && fit.report.history == fits[0].report.history);
        }
    }
}

#[test]
fn the_layout_does_not_matter() {
    let x = clustered((30, 24), 3, 0.5, 3);
    let by_rows = x.transpose().to_owned();
    let spaced = Mat::from_fn(60, 24, |i, j| x[(i / 2, j)]);
    let spaced: Vec<f64> = spaced.row_iter().flat_map(|row| row.iter().copied()).collect();
    // Backwards, and each entry as two halves.
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.row_iter() {
        for (j, value) in row.iter().enumerate().rev().filter(|entry| *entry.1 > 0.0) {
            indices.extend([j, j]);
            values.extend([value / 2.0; 2]);
        }
        offsets.push(values.len());
    }
    let layouts = [
        by_rows.transpose().into(),
        MatRef::from_row_major_slice_with_stride(&spaced, 30, 24, 48).into(),
        Matrix::csr(30, 24, &offsets, &indices, &values).unwrap(),
    ];
    for estimator in create_all_estimators(3) {
        let expected = product(&estimator.fit(&x).unwrap());
        for layout in &layouts {
            let fit = estimator.fit(layout).unwrap();
            assert!(distance(product(&fit).as_ref(), expected.as_ref()) < 1e-5, "{estimator:?}");
        }
    }
}

#[test]
fn each_row_is_transformed_alone() {
    let x = clustered((40, 70), 4, 1.0, 4);
    for estimator in forms(4) {
        let fit = estimator.fit(&x).unwrap();
        let all = fit.model.transform(&x).unwrap();
        assert_eq!(fit.model.transform(x.subrows(7, 1)).unwrap(), all.subrows(7, 1));
        assert_eq!(fit.model.transform(x.reverse_rows()).unwrap(), all.reverse_rows());
        let rebuilt = fit.model.inverse_transform(all.as_ref()).unwrap();
        assert!(distance(rebuilt.as_ref(), x.as_ref()) <= fit.relative_error + 1e-12);
        assert_eq!(fit.model.transform(x.subrows(0, 0)).unwrap().shape(), (0, 4));
    }
}

#[test]
fn the_smallest_shapes_and_the_largest_k_work() {
    for (shape, component_count) in [((1, 1), 1), ((1, 6), 1), ((6, 1), 1), ((5, 5), 5)] {
        let x = clustered(shape, 5, 1.0, 5).map(|value| value + 0.1);
        for estimator in create_all_estimators(component_count) {
            let fit = estimator.fit(&x).unwrap();
            let max_count = if estimator.options().soft.is_some() { 0.3 } else { 1e-7 };
            assert!(
                fit.relative_error < max_count,
                "{estimator:?} on {shape:?}: {}",
                fit.relative_error
            );
        }
    }
    // There can be more clusters than columns.
    let x = Mat::from_fn(20, 2, |i, j| (1 + i) as f64 * [(i % 4) as f64, (3 - i % 4) as f64][j]);
    for estimator in [OrthoNmf::new(4), OrthoNmf::new(4).loss(Loss::KullbackLeibler)] {
        assert!(are_ground_truth(&estimator.fit(&x).unwrap().labels, 4));
    }
    assert!(
        create_hard_estimators(4).iter().all(|estimator| estimator
            .fit(&x)
            .unwrap()
            .orthogonality_error
            < 1e-12)
    );
}

#[test]
fn an_exact_sparse_fit_has_no_error() {
    let values: Vec<f64> =
        (0..12).map(|index| 7.0 * (1 + index / 3) as f64 * [0.1, 0.7, 0.3][index % 3]).collect();
    let indices: Vec<u32> = (0..12).map(|index| index % 3).collect();
    let x = Matrix::csr(4, 3, &[0, 3, 6, 9, 12], &indices, &values).unwrap();
    assert!(
        create_all_estimators(1)
            .iter()
            .all(|estimator| estimator.fit(&x).unwrap().relative_error < 1e-12)
    );
}

#[test]
fn zero_rows_and_columns_get_zeros() {
    let x = [[1.0, 3.0, 0.0], [0.0, 0.0, 0.0], [2.0, 6.0, 0.0], [5.0, 1.0, 0.0]];
    for estimator in create_all_estimators(2) {
        let fit = estimator.fit(&x).unwrap();
        assert_eq!((fit.weights.row(1).sum(), fit.model.components().col(2).sum()), (0.0, 0.0));
        let blank = if estimator.options().orthogonal == Orthogonal::Weights { 1 } else { 2 };
        assert!(fit.labels.iter().enumerate().all(|(i, label)| label.is_none() == (i == blank)));
        assert!(fit.relative_error < if estimator.options().soft.is_some() { 0.2 } else { 1e-7 });

        let nothing = estimator.fit(&[[0.0; 3]; 4]).unwrap();
        assert_eq!((nothing.weights.sum(), nothing.relative_error), (0.0, 0.0), "{estimator:?}");
        assert!(nothing.report.converged() && nothing.report.warnings.len() == 2);
    }
}

#[test]
fn mostly_zero_data_keep_their_blocks() {
    let x = Mat::from_fn(100, 60, |i, j| f64::from(i % 20 == j % 20) * (1 + i + j / 20) as f64);
    for estimator in create_hard_estimators(20)
        .into_iter()
        .filter(|estimator| estimator.options().batch_size.is_none())
    {
        assert!(are_ground_truth(&estimator.start(Start::Nndsvd).fit(&x).unwrap().labels, 20));
    }
    assert!(are_ground_truth(&OrthoNmf::new(20).fit(&x).unwrap().labels, 20));
}

#[test]
fn a_k_beyond_the_data_is_reported() {
    let x = clustered((12, 8), 2, 0.0, 6);
    for estimator in create_hard_estimators(4) {
        let fit = estimator.fit(&x).unwrap();
        assert!(fit.orthogonality_error < 1e-12 && fit.relative_error < 1e-7, "{estimator:?}");
        let is_duplicate = |warning: &_| matches!(warning, Warning::DuplicateComponent { .. });
        assert_eq!(
            fit.report.warnings.iter().filter(|w| is_duplicate(w)).count(),
            2,
            "{estimator:?}"
        );

        let two_rows = Mat::from_fn(5, 8, |i, j| f64::from(i < 2) * x[(i, j)]);
        let fit = estimator.fit(&two_rows).unwrap();
        assert_eq!(
            fit.report.warnings,
            [2, 3].map(|component| Warning::DeadComponent { component })
        );
        assert!(fit.relative_error < 1e-7 && fit.orthogonality_error > 1.0);
    }
}

#[test]
fn nearly_collinear_components_are_told_apart() {
    let x = Mat::from_fn(30, 10, |i, j| (1 + i) as f64 * (1.0 + 1e-4 * f64::from(i % 3 == j)));
    let fit = OrthoNmf::new(3).fit(&x).unwrap();
    assert!(are_ground_truth(&fit.labels, 3) && fit.relative_error < 1e-12);
    assert!(fit.report.warnings.is_empty());
    let soft = OrthoNmf::new(3).soft(1e-9).fit(&x).unwrap().model;
    let rebuilt = soft.inverse_transform(soft.transform(&x).unwrap().as_ref()).unwrap();
    assert!(distance(rebuilt.as_ref(), x.as_ref()) < 1e-4);
}

#[test]
fn bad_data_are_rejected() {
    let estimator = OrthoNmf::new(1).orthogonal(Orthogonal::Components);
    let message = |x: Matrix<'_, f64>| estimator.fit(x).unwrap_err().to_string();
    assert!(message((&[[1.0, f64::NAN], [1.0, 1.0]]).into()).contains("row 0, column 1"));
    assert!(message((&[[1.0, 1.0], [f64::INFINITY, 1.0]]).into()).contains("row 1, column 0"));
    assert!(message(Matrix::from_rows(&[], 0, 3).unwrap()).contains("0 rows and 3 columns"));

    let model = estimator.fit(&[[1.0, 2.0]]).unwrap().model;
    assert!(model.transform(&[[1.0]]).unwrap_err().to_string().contains("takes 2 columns, not 1"));
    assert!(model.predict(&[[1.0, f64::NAN]]).is_err());

    let huge = Matrix::<f64>::csr::<u32, u32>(1, 4_000_000_000, &[0, 0], &[], &[]).unwrap();
    let error = OrthoNmf::new(4000).solver(Solver::Adam).fit(huge).unwrap_err();
    assert!(error.to_string().contains("GB of memory"));
}
