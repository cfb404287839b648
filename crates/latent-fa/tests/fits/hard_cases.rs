//! Ordinary inputs on which factor analysis tools go wrong.

use latent_fa::faer::{Mat, mat};
use latent_fa::{Correlations, FactorAnalysis, Matrix, Method, Rotation, Stop, Warning};

use crate::common::*;

fn with_column(x: &Mat<f64>, column: impl Fn(usize) -> f64) -> Mat<f64> {
    Mat::from_fn(x.nrows(), x.ncols() + 1, |i, j| if j < x.ncols() { x[(i, j)] } else { column(i) })
}

#[test]
fn units_and_precision_change_nothing() {
    let x = synthetic(300, 9, 3, 1);
    for (method, x) in METHODS
        .into_iter()
        .map(|method| (method, x.clone()))
        .chain([(METHODS[0], with_missing(&x, 0.1, 1))])
    {
        let analysis = FactorAnalysis::new(3).method(method);
        let expected = analysis.fit(&x).unwrap().model;
        for scale in [1e-25, 1e-12, 1e6, 1e25] {
            let single = x.map(|value| (value * scale) as f32);
            for model in
                [analysis.fit(&(&x * scale)), analysis.fit(&single)].map(|fit| fit.unwrap().model)
            {
                assert!(
                    max_difference(model.loadings(), expected.loadings()) < 1e-4,
                    "{method} × {scale}"
                );
                let scores = model.transform(&single).unwrap().map(|&score| f64::from(score));
                assert!(
                    max_difference(scores.as_ref(), expected.transform(&x).unwrap().as_ref())
                        < 1e-3
                );
            }
        }
    }
}

#[test]
fn a_heywood_case_is_named() {
    // One factor would need a first loading of √(0.8·0.7/0.4), which is above 1.
    let matrix = mat![[1.0, 0.8, 0.7], [0.8, 1.0, 0.4], [0.7, 0.4, 1.0]];
    let correlations = Correlations::from_matrix(matrix.as_ref(), 100).unwrap();
    let fit = |method, floor| {
        FactorAnalysis::new(1)
            .method(method)
            .min_uniqueness(floor)
            .fit_correlations(&correlations)
            .unwrap()
    };
    for method in &METHODS[..4] {
        for fit in [fit(*method, 1e-6), fit(*method, 0.005)] {
            assert_eq!(fit.report.warnings, [Warning::Heywood { variables: vec![0] }], "{method}");
            assert!(fit.log_likelihood.is_finite());
        }
    }
    let (low, customary) = (fit(METHODS[0], 1e-6), fit(METHODS[0], 0.005));
    assert!(
        low.report.converged()
            && low.report.iterations < 30
            && low.log_likelihood > customary.log_likelihood
    );
    assert!(max_difference(low.model.loadings(), mat![[1.0], [0.8], [0.7]].as_ref()) < 1e-5);
}

#[test]
fn too_many_factors_still_converge() {
    for seed in 0..60 {
        let (variables, factors) = ([6, 12, 70][seed as usize % 3], 2 + seed as usize % 4);
        let x = synthetic(150, variables, 1, seed);
        for (method, x) in [(METHODS[0], &x), (METHODS[2], &x)]
            .into_iter()
            .chain((seed < 12).then_some((METHODS[0], &with_missing(&x, 0.05, seed))))
        {
            let fit = FactorAnalysis::new(factors).method(method).fit(x).unwrap();
            assert!(
                fit.report.converged(),
                "{method} on {seed}: {} after {}",
                fit.report.stop,
                fit.report.iterations
            );
        }
    }
}

#[test]
fn negative_degrees_of_freedom_fit_with_a_warning() {
    let x = synthetic(200, 5, 1, 2);
    for factors in [3, 4] {
        let fit = FactorAnalysis::new(factors).rotation(Rotation::oblimin()).fit(&x).unwrap();
        assert!(fit.report.warnings.contains(&Warning::Unidentified { most: 2 }));
        assert!(fit.indices().is_none() && fit.rmsr().unwrap() < 1e-3);
    }
}

#[test]
fn uncorrelated_variables_give_a_finite_model() {
    let correlations = Correlations::from_matrix(Mat::identity(8, 8).as_ref(), 100).unwrap();
    for method in METHODS {
        let fit = FactorAnalysis::new(2)
            .method(method)
            .rotation(Rotation::promax())
            .fit_correlations(&correlations)
            .unwrap();
        assert!(
            max_difference(fit.model.implied_covariance().unwrap().as_ref(), correlations.matrix())
                < 1e-4,
            "{method}"
        );
        assert!(
            fit.model.loadings().is_all_finite() && fit.model.factor_correlations().is_all_finite()
        );
    }
}

#[test]
fn a_constant_or_copied_column_is_named() {
    for (samples, variables) in [(200, 8), (20, 40)] {
        let (x, last) = (synthetic(samples, variables, 2, 3), format!("column {variables}"));
        for constant in [0.1, f64::NAN] {
            assert_rejected(
                FactorAnalysis::new(2).fit(&with_column(&x, |_| constant)),
                &format!("no variation in {last};"),
            );
        }
        let copied = with_column(&x, |i| 7.0 - 2.0 * x[(i, 1)]);
        assert_rejected(
            FactorAnalysis::new(2).best_of(4).fit(&copied),
            &format!("column 1 and {last} are copies"),
        );
        assert!(
            FactorAnalysis::new(2)
                .method(Method::MinimumResidual)
                .fit(&copied)
                .unwrap()
                .report
                .converged()
        );
    }
}

#[test]
fn a_total_beside_its_items_is_named_and_has_no_test() {
    let x = synthetic(300, 9, 2, 4);
    let fit =
        FactorAnalysis::new(2).fit(&with_column(&x, |i| x.row(i).subcols(2, 6).sum())).unwrap();
    assert_eq!(fit.report.warnings[0], Warning::Dependent { variables: vec![2, 3, 4, 5, 6, 7, 9] });
    assert!(fit.indices().is_none() && fit.correlations.unwrap().adequacy().is_none());
}

#[test]
fn more_variables_than_rows_match_the_fit_of_their_matrix() {
    for x in [synthetic(25, 120, 3, 5), synthetic(175, 190, 3, 5)] {
        let correlations = Correlations::pearson(&x, Default::default()).unwrap();
        for method in METHODS {
            let analysis = FactorAnalysis::new(3).method(method);
            let (wide, square) =
                (analysis.fit(&x).unwrap(), analysis.fit_correlations(&correlations).unwrap());
            assert!(
                wide.correlations.is_none()
                    && square.indices().is_none()
                    && square.report.warnings.is_empty()
            );
            assert!(
                max_difference(wide.model.loadings(), square.model.loadings()) < 1e-4,
                "{method}"
            );
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (tall, wide) = (synthetic(6000, 70, 3, 6), synthetic(60, 4000, 3, 7));
    for (x, ordinal) in [
        (&tall, false),
        (&wide, false),
        (&with_missing(&tall, 0.01, 1), false),
        (&tall.map(|value| value.round()), true),
    ] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                let analysis =
                    FactorAnalysis::new(3).ordinal(ordinal).rotation(Rotation::geomin().best_of(1));
                let fit = analysis.max_iterations(3).fit(x).unwrap();
                (fit.model.transform(x).unwrap(), fit.report.history)
            })
        });
        assert!(one == two && one == seven);
    }
}

#[test]
fn every_layout_gives_the_same_fit_and_each_row_its_own_scores() {
    for (rows, cols) in [(500, 6), (12, 30)] {
        let x = synthetic(rows, cols, 2, 8).map(|value| value.max(-0.3) + 0.3);
        let by_rows: Vec<f64> = x.row_iter().flat_map(|row| row.iter().copied()).collect();
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.row_iter() {
            (0..cols)
                .rev()
                .filter(|&j| row[j] != 0.0)
                .for_each(|j| (indices.push(j), values.push(row[j])).0);
            offsets.push(values.len());
        }
        let model = FactorAnalysis::new(2).fit(&x).unwrap().model;
        let scores = model.transform(&x).unwrap();
        for layout in [
            Matrix::from_rows(&by_rows, rows, cols).unwrap(),
            Matrix::csr(rows, cols, &offsets, &indices, &values).unwrap(),
        ] {
            assert_eq!(
                FactorAnalysis::new(2).fit(&layout).unwrap().model.transform(&layout).unwrap(),
                scores
            );
        }
        assert_eq!(model.transform(x.reverse_rows()).unwrap(), scores.reverse_rows());
        assert_eq!(model.transform(x.subrows(7, 1)).unwrap(), scores.subrows(7, 1));
        assert_eq!(model.transform(x.subrows(0, 0)).unwrap().shape(), (0, 2));
    }
}

#[test]
fn a_fit_that_is_cut_short_says_so() {
    let x = synthetic(200, 12, 3, 9);
    for method in &METHODS[..4] {
        let fit = FactorAnalysis::new(3).method(*method).max_iterations(1).fit(&x).unwrap();
        assert!(fit.report.stop == Stop::IterationLimit && fit.model.loadings().is_all_finite());
    }
    let mut cancel = |_: &latent_fa::Progress| std::ops::ControlFlow::Break(());
    assert_eq!(
        FactorAnalysis::new(3).fit_observed(&x, &mut cancel).unwrap().report.stop,
        Stop::Cancelled
    );
}
