//! Ordinary inputs on which unmixing goes wrong, and rejections.

use linalg_core::{Seed, multiply};
use nmf_volume::faer::Mat;
use nmf_volume::{Criterion, Matrix, Model, Solver, Stop, VolumeError, VolumeNmf, Warning};

use crate::common::*;

#[test]
fn units_and_precision_change_nothing_but_the_scale() {
    let x = Mixture::new((200, 15, 3), 30.0, 1).x;
    for criterion in CRITERIA {
        let estimator = VolumeNmf::new(criterion, 3);
        let expected = estimator.fit(&x).unwrap();
        for scale in [1e-12, 1e6] {
            let (double, single) = (
                estimator.fit(&(&x * scale)).unwrap(),
                estimator.fit(&x.map(|value| (value * scale) as f32)).unwrap(),
            );
            let (of_components, of_weights) =
                if criterion.sums_to_one() { (scale, 1.0) } else { (1.0, scale) };
            for (model, weights) in [
                (double.model, double.weights),
                (single.model, single.weights.map(|&w| f64::from(w))),
            ] {
                assert!(
                    distance(
                        (model.components() / of_components).as_ref(),
                        expected.model.components()
                    ) < 2e-3,
                    "{criterion}"
                );
                assert!(
                    distance((weights / of_weights).as_ref(), expected.weights.as_ref()) < 2e-3,
                    "{criterion}"
                );
                let new = model.transform(&(&x * scale)).unwrap();
                assert!(
                    !criterion.sums_to_one()
                        || new
                            .row_iter()
                            .all(|row| (row.sum() - 1.0).abs() < 1e-12 && row.min() >= Some(0.0))
                );
            }
        }
    }
}

#[test]
fn pixels_and_bands_without_data_get_zeros_and_change_nothing() {
    let x = Mixture::new((200, 15, 3), 30.0, 2).x;
    let padded =
        Mat::from_fn(260, 16, |i, j| if i >= 60 && j > 0 { x[(i - 60, j - 1)] } else { 0.0 });
    for estimator in create_estimators(3) {
        let (fit, expected) = (estimator.fit(&padded).unwrap(), estimator.fit(&x).unwrap());
        assert_eq!(
            [fit.weights.subrows(0, 60).norm_max(), fit.model.components().col(0).norm_max()],
            [0.0; 2]
        );
        assert!(
            distance(fit.model.components().subcols(1, 15), expected.model.components()) < 2e-3
        );
        assert_eq!(fit.model.transform(padded.subrows(0, 1)).unwrap().norm_max(), 0.0);
    }
}

#[test]
fn noise_below_zero_is_fitted_as_it_is() {
    let x = Mixture::new((300, 20, 3), 12.0, 3).x;
    assert!(x.as_ref().min() < Some(-0.1));
    for criterion in CRITERIA {
        let fit = VolumeNmf::new(criterion, 3).fit(&x).unwrap();
        let residual = &x - fit.model.inverse_transform(&fit.weights).unwrap();
        assert!((residual.norm_l2() / x.norm_l2() - fit.relative_error).abs() < 1e-12);
    }
}

#[test]
fn each_row_has_weights_of_its_own() {
    let x = Mixture::new((300, 400, 3), 30.0, 4).x;
    for criterion in CRITERIA {
        let fit = VolumeNmf::new(criterion, 3).max_iterations(30).fit(&x).unwrap();
        let (model, all) = (&fit.model, fit.model.transform(&x).unwrap());
        assert_eq!(model.transform(x.subrows(123, 1)).unwrap(), all.subrows(123, 1));
        assert_eq!(model.transform(x.reverse_rows()).unwrap(), all.reverse_rows());
        assert!(
            distance(
                model.transform(&x.map(|&v| v as f32)).unwrap().map(|&w| f64::from(w)).as_ref(),
                all.as_ref()
            ) < 1e-5
        );
        let reconstruction_error =
            |weights: &Mat<f64>| (&x - model.inverse_transform(weights).unwrap()).norm_l2();
        assert!(reconstruction_error(&all) <= reconstruction_error(&fit.weights) * (1.0 + 1e-12));
        assert!(
            criterion != Criterion::MinVol || distance(all.as_ref(), fit.weights.as_ref()) < 1e-12
        );
    }
}

#[test]
fn every_layout_gives_the_same_fit() {
    for (rows, cols) in [(150, 12), (30, 90)] {
        let x =
            Mixture::new((rows, cols, 3), 30.0, 5).x.map(|&value| (value as f32 - 0.35).max(0.0));
        let by_rows: Vec<f32> = x.row_iter().flat_map(|row| row.iter().copied()).collect();
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.row_iter() {
            (0..cols)
                .rev()
                .filter(|&j| row[j] != 0.0)
                .for_each(|j| (indices.push(j), values.push(row[j])).0);
            offsets.push(values.len());
        }
        for estimator in CRITERIA.map(|criterion| VolumeNmf::new(criterion, 3).max_iterations(8)) {
            let expected = estimator.fit(&x.map(|&value| f64::from(value))).unwrap().model;
            for layout in [
                (&x).into(),
                Matrix::from_rows(&by_rows, rows, cols).unwrap(),
                Matrix::csr(rows, cols, &offsets, &indices, &values).unwrap(),
            ] {
                assert!(
                    distance(
                        estimator.fit(layout).unwrap().model.components(),
                        expected.components()
                    ) < 1e-4
                );
            }
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let x = Mixture::new((9000, 60, 4), 30.0, 6).x.map(|&value| value as f32);
    for estimator in create_estimators(4) {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| estimator.clone().max_iterations(3).fit(&x))
                .map(|fit| (fit.weights, fit.report.history))
                .unwrap()
        });
        assert!(one == two && one == seven);
    }
}

#[test]
fn the_smallest_data_and_extreme_k_give_finite_fits() {
    for (rows, cols, component_count) in
        [(1, 1, 1), (1, 5, 1), (7, 1, 1), (4, 4, 4), (30, 3, 3), (3, 30, 3)]
    {
        let x = Seed(7).uniform::<f64>(rows, cols, 0.1, 1.0).to_mat();
        for estimator in create_estimators(component_count) {
            let fit = estimator.max_iterations(300).fit(&x).unwrap();
            assert!(
                fit.weights.is_all_finite()
                    && fit.report.objective.is_finite()
                    && fit.relative_error < 0.6
            );
        }
    }
    let exact = multiply(
        Seed(8).uniform(9, 1, 0.1, 1.0).as_mat(),
        Seed(9).uniform(1, 4, 0.1, 1.0).as_mat(),
    );
    assert!(VolumeNmf::normalized_max_vol(1).fit(&exact).unwrap().relative_error < 1e-12);
}

#[test]
fn a_saturated_sample_that_takes_a_component_is_named() {
    let mut x = Mixture::new((400, 20, 3), 30.0, 10).x;
    x.row_mut(77).fill(200.0);
    for criterion in CRITERIA {
        let warnings = VolumeNmf::new(criterion, 3).fit(&x).unwrap().report.warnings;
        assert!(
            warnings.iter().any(|warning| matches!(warning, Warning::Outlier { sample: 77, .. })),
            "{criterion}: {warnings:?}"
        );
    }
}

#[test]
fn known_components_give_the_least_squares_weights_of_any_rows() {
    let Mixture { x, components, weights } = Mixture::new((5, 20, 3), f64::INFINITY, 11);
    for criterion in CRITERIA {
        let known = Model::new(criterion, components.as_ref()).unwrap().transform(&x).unwrap();
        assert!(distance(known.as_ref(), weights.as_ref()) < 1e-10);
        let pure = VolumeNmf::new(criterion, 3)
            .fixed_components(components.as_ref())
            .fit(components.subrows(1, 1))
            .unwrap();
        assert!(
            pure.relative_error < 1e-10
                && pure.report.objective.is_finite()
                && (pure.weights[(0, 1)] - 1.0).abs() < 1e-10
        );
    }
}

#[test]
fn a_fit_that_is_cut_short_says_so() {
    let x = Mixture::new((100, 10, 3), 30.0, 8).x;
    for estimator in create_estimators(3) {
        assert_eq!(
            estimator.clone().max_iterations(5).fit(&x).unwrap().report.stop,
            Stop::IterationLimit
        );
        let mut cancel = |_: &nmf_volume::Progress| std::ops::ControlFlow::Break(());
        assert_eq!(estimator.fit_observed(&x, &mut cancel).unwrap().report.stop, Stop::Cancelled);
    }
}

#[test]
fn bad_data_and_options_are_named() {
    #[track_caller]
    fn assert_rejected<T>(result: Result<T, VolumeError>, cause: &str) {
        let message = result.err().expect("it was accepted").to_string();
        assert!(message.contains(cause), "{message}");
    }
    let (Mixture { x, components, .. }, three) =
        (Mixture::new((50, 8, 3), f64::INFINITY, 9), || VolumeNmf::min_vol(3));
    let gap = Mat::from_fn(50, 8, |i, j| if (i, j) == (4, 2) { f64::NAN } else { x[(i, j)] });
    let model = three().max_iterations(1).fit(&x).unwrap().model;
    assert_rejected(three().fit(&gap), "row 4, column 2");
    assert_rejected(model.transform(&gap), "row 4, column 2");
    assert_rejected(model.transform(x.subcols(0, 7)), "8 columns, not 7");
    assert_rejected(three().fit(&x.map(|value| value - 0.5)), "more than noise");
    assert_rejected(
        three().fit(&Mat::from_fn(50, 8, |i, j| if i == 7 { -1.0 } else { x[(i, j)] })),
        "row 7",
    );
    for scale in [1e-3, 1e3] {
        assert_rejected(
            three().fixed_components((components.subrows(0, 2) * scale).as_ref()).fit(&x),
            "in their units",
        );
    }
    assert_rejected(three().fit(x.subrows(0, 0)), "at least one");
    assert_rejected(three().fit(&[[0.0; 4]; 5]), "rank 0");
    assert_rejected(VolumeNmf::min_vol(4).fit(&x), "at most 3");
    assert_rejected(VolumeNmf::min_vol(4).fit(&x.map(|&value| value as f32)), "at most 3");
    assert_rejected(VolumeNmf::min_vol(0).fit(&x), "between 1 and");
    assert_rejected(three().lambda(-1.0).fit(&x), "lambda");
    assert_rejected(three().delta(f64::NAN).fit(&x), "delta");
    assert_rejected(three().solver(Solver::Admm).fit(&x), "MaxVol only");
    assert_rejected(
        VolumeNmf::min_vol(2).fixed_components(components.as_ref()).fit(&x),
        "at least 3",
    );
    assert_rejected(three().fixed_components(components.subcols(0, 5)).fit(&x), "must be 3 × 8");
    let huge = Matrix::<f32>::csr::<usize, u32>(1, 4_000_000_000, &[0, 0], &[], &[]).unwrap();
    assert_rejected(VolumeNmf::min_vol(4000).fit(huge), "GB of memory");
}
