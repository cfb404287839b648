//! What must hold for any data.

use latent_fa::faer::Mat;
use latent_fa::{Correlations, FactorAnalysis, Method, Missing, Rotation, Scores};
use linalg_core::{Lu, Seed, multiply, symmetric_eigen};
use proptest::prelude::*;

use crate::common::*;

/// Samples, variables and factors: tall, large enough for the iterative eigen-solver, and wide.
fn shapes() -> impl Strategy<Value = (usize, usize, usize)> {
    prop_oneof![
        (150..400usize, 9..16usize, 1..4usize),
        (100..140usize, 45..60usize, 1..4usize),
        (15..50usize, 60..80usize, 1..4usize)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 18,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_method_descends_and_reports_its_true_likelihood((n, p, k) in shapes(), seed: u64) {
        let x = synthetic(n, p, k, seed).map(|value| 3.0 * value + 1.0);
        for method in METHODS {
            let fit = FactorAnalysis::new(k).method(method).fit(&x)?;
            prop_assert!(fit.report.converged(), "{method}");
            prop_assert!(fit.report.history.is_sorted_by(|a, b| a + 1e-9 >= *b), "{method}");
            let plain = plain_log_likelihoods(&fit.model, &x);
            prop_assert!((plain.iter().sum::<f64>() / n as f64 - fit.log_likelihood).abs() < 1e-8, "{method}");
            prop_assert!(max_slice_difference(&fit.model.log_likelihoods(&x)?, &plain) < 1e-8, "{method}");
        }
    }

    #[test]
    fn em_never_lowers_the_likelihood(k in 1..5usize, seed: u64) {
        // With no factors to find, and from random starts, it has far to go.
        let fit = FactorAnalysis::new(k).method(Method::Em).max_iterations(200).best_of(2).seed(seed).fit(&normal(40, 9, seed))?;
        prop_assert!(fit.report.history.is_sorted_by(|a, b| a + 1e-11 >= *b));
        prop_assert!(fit.report.objective < fit.report.history[0] - 1e-4);
    }

    #[test]
    fn solvers_of_one_objective_agree_at_a_stationary_point((n, p, k) in shapes(), seed: u64) {
        let x = synthetic(n, p, k, seed);
        let [profile, em, minres, axes, ppca] = METHODS.map(|method| FactorAnalysis::new(k).method(method).fit(&x).unwrap());
        prop_assert!((profile.log_likelihood - em.log_likelihood).abs() < 1e-6);
        prop_assert!(max_difference(profile.model.loadings(), em.model.loadings()) < 2e-3);
        prop_assert!(max_difference(minres.model.loadings(), axes.model.loadings()) < 1e-4);
        prop_assert!(profile.log_likelihood > ppca.log_likelihood.max(minres.log_likelihood));

        let (loadings, psi) = (profile.model.loadings(), profile.model.uniquenesses());
        let totals: Vec<f64> = profile.model.communalities().iter().zip(psi).map(|(common, unique)| common + unique).collect();
        prop_assert!(max_slice_difference(&totals, &vec![1.0; p]) < 1e-5);
        let information = multiply(loadings.transpose(), Mat::from_fn(p, k, |j, l| loadings[(j, l)] / psi[j]).as_ref());
        prop_assert!((0..k).all(|a| (0..a).all(|b| information[(a, b)].abs() < 1e-7)));
    }

    #[test]
    fn probabilistic_pca_has_its_closed_form((n, p, k) in shapes(), seed: u64) {
        let x = synthetic(n, p, k, seed);
        let x = Mat::from_fn(n, p, |i, j| (x[(i, j)] - x.col(j).sum() / n as f64) * (j % 4) as f64);
        let (values, _) = symmetric_eigen((multiply(x.transpose(), x.as_ref()) / n as f64).as_ref());
        let noise = values[k..].iter().sum::<f64>() / (p - k) as f64;
        let volume = values[..k].iter().map(|value| value.ln()).sum::<f64>() + (p - k) as f64 * noise.ln();
        let fit = FactorAnalysis::new(k).method(Method::Ppca).fit(&x)?;
        prop_assert!((fit.log_likelihood + 0.5 * (p as f64 * (std::f64::consts::TAU.ln() + 1.0) + volume)).abs() < 1e-9);
        let noises: Vec<f64> = fit.model.uniquenesses().iter().zip(fit.model.scales()).map(|(psi, sd)| psi * sd * sd).collect();
        prop_assert!(max_slice_difference(&noises, &vec![noise; p]) < 1e-9);
    }

    #[test]
    fn rotations_change_nothing_that_the_model_implies(k in 2..6usize, extra in 0..2usize, seed: u64) {
        let x = synthetic(300, 20, k, seed);
        let plain = FactorAnalysis::new(k + extra).fit(&x)?.model;
        let predicted = plain.inverse_transform(&plain.transform(&x)?)?;
        for rotation in rotations() {
            let (model, converged) = plain.rotated(rotation.best_of(3), seed)?;
            let (phi, fractions) = (model.factor_correlations(), model.variance_explained());
            prop_assert!(converged, "{rotation}");
            prop_assert!(max_difference(common_part(&model).as_ref(), common_part(&plain).as_ref()) < 1e-10, "{rotation}");
            prop_assert!(max_difference(multiply(model.loadings(), phi.as_ref()).as_ref(), model.structure().as_ref()) < 1e-10);
            prop_assert!(phi.diagonal().column_vector().iter().all(|entry| (entry - 1.0).abs() < 1e-12));
            prop_assert!(fractions.is_sorted_by(|a, b| a >= b) && model.loadings().col_iter().all(|column| column.sum() >= 0.0));
            prop_assert!((fractions.iter().sum::<f64>() - plain.communalities().iter().sum::<f64>() / 20.0).abs() < 1e-10);
            prop_assert!(max_difference(model.inverse_transform(&model.transform(&x)?)?.as_ref(), predicted.as_ref()) < 1e-9);
        }
    }

    #[test]
    fn the_scale_of_a_column_changes_nothing_standardised((n, p, k) in shapes(), seed: u64) {
        let (x, powers) = (synthetic(n, p, k, seed), Seed(seed).uniform::<f64>(1, p, -12.0, 12.0));
        let scaled = Mat::from_fn(n, p, |i, j| (x[(i, j)] + 5.0) * 10f64.powf(powers[(0, j)]));
        let shift = powers.row(0).iter().sum::<f64>() * 10f64.ln();
        for method in &METHODS[..4] {
            let analysis = FactorAnalysis::new(k).method(*method).rotation(Rotation::oblimin().best_of(2));
            let (first, second) = (analysis.fit(&x)?, analysis.fit(&scaled)?);
            prop_assert!(max_difference(first.model.loadings(), second.model.loadings()) < 1e-5, "{method}");
            prop_assert!(max_difference(first.model.transform(&x)?.as_ref(), second.model.transform(&scaled)?.as_ref()) < 1e-4);
            prop_assert!((first.log_likelihood - shift - second.log_likelihood).abs() < 1e-7);
        }
    }
}

#[test]
fn an_exact_matrix_gives_back_its_pattern_and_factor_correlations() {
    for (variables, factors) in [(12, 3), (90, 3)] {
        let (pattern, phi) = (
            pattern(variables, factors),
            Mat::from_fn(factors, factors, |a, b| if a == b { 1.0 } else { 0.3 }),
        );
        let mut matrix =
            multiply(multiply(pattern.as_ref(), phi.as_ref()).as_ref(), pattern.transpose());
        matrix.diagonal_mut().fill(1.0);
        let correlations = Correlations::from_matrix(matrix.as_ref(), 500).unwrap();
        for method in &METHODS[..4] {
            let fit = FactorAnalysis::new(factors)
                .method(*method)
                .rotation(Rotation::oblimin())
                .fit_correlations(&correlations)
                .unwrap();
            assert!(max_difference(fit.model.loadings(), pattern.as_ref()) < 2e-4, "{method}");
            assert!(
                max_difference(fit.model.factor_correlations().as_ref(), phi.as_ref()) < 2e-4,
                "{method}"
            );
            let indices = fit.indices().unwrap();
            assert!(
                indices.test.statistic < 1e-4
                    && indices.rmsea_interval == (0.0, 0.0)
                    && fit.rmsr().unwrap() < 1e-4
            );
        }
    }
}

#[test]
fn scores_and_implied_matrices_follow_their_textbook_formulas() {
    let x = synthetic(200, 9, 3, 1).map(|value| 4.0 * value - 2.0);
    let model = FactorAnalysis::new(3).rotation(Rotation::promax()).fit(&x).unwrap().model;
    let (covariance, precision) =
        (model.implied_covariance().unwrap(), model.implied_precision().unwrap());
    assert!(
        max_difference(
            multiply(covariance.as_ref(), precision.as_ref()).as_ref(),
            Mat::identity(9, 9).as_ref()
        ) < 1e-10
    );

    let loadings = model.raw_loadings();
    let centred = Mat::from_fn(200, 9, |i, j| x[(i, j)] - model.means().unwrap()[j]);
    let weights = multiply(precision.as_ref(), loadings.as_ref());
    let projected = multiply(centred.as_ref(), weights.as_ref());
    let regression = multiply(projected.as_ref(), model.factor_correlations().as_ref());
    let bartlett = multiply(
        projected.as_ref(),
        Lu::new(multiply(loadings.transpose(), weights.as_ref()).as_ref()).inverse().as_ref(),
    );
    assert!(max_difference(model.transform(&x).unwrap().as_ref(), regression.as_ref()) < 1e-10);
    assert!(
        max_difference(model.scores(&x, Scores::Bartlett).unwrap().as_ref(), bartlett.as_ref())
            < 1e-10
    );
}

#[test]
fn a_matrix_gives_the_same_fit_as_its_data() {
    let x = synthetic(250, 10, 2, 2);
    let from_data = FactorAnalysis::new(2).fit(&x).unwrap();
    let correlations = Correlations::pearson(&x, Missing::Listwise).unwrap();
    // A covariance matrix, as a lower triangle.
    let entry = |i: usize, j: usize| {
        if i < j { f64::NAN } else { correlations.matrix()[(i, j)] * ((i + 1) * (j + 1)) as f64 }
    };
    let matrix = Correlations::from_matrix(Mat::from_fn(10, 10, entry).as_ref(), 250).unwrap();
    let fit = FactorAnalysis::new(2).fit_correlations(&matrix).unwrap();
    assert!(max_difference(fit.model.loadings(), from_data.model.loadings()) < 1e-9);
    assert!(
        (fit.indices().unwrap().test.statistic - from_data.indices().unwrap().test.statistic).abs()
            < 1e-8
    );
    assert_rejected(fit.model.transform(&x), "needs the means");
    let scores = fit.model.standardised_by(&x).unwrap().transform(&x).unwrap();
    assert!(
        max_difference(scores.as_ref(), from_data.model.transform(&x).unwrap().as_ref()) < 1e-8
    );
}

#[test]
fn the_test_of_fit_rejects_a_true_model_as_often_as_it_says() {
    let tests = (0..300).map(|seed| {
        FactorAnalysis::new(2).fit(&synthetic(120, 10, 2, seed)).unwrap().indices().unwrap().test
    });
    let (mean, rejected) = tests.fold((0.0, 0), |(mean, rejected), test| {
        (mean + test.statistic / 300.0, rejected + usize::from(test.p_value < 0.05))
    });
    assert!((mean - 26.0).abs() < 1.3 && (5..=27).contains(&rejected), "{mean} {rejected}");
}

#[test]
fn adequacy_of_equal_correlations_has_a_closed_form() {
    let matrix = Mat::from_fn(4, 4, |i, j| if i == j { 1.0 } else { 0.5 });
    let adequacy = Correlations::from_matrix(matrix.as_ref(), 50).unwrap().adequacy().unwrap();
    // Each partial correlation is 1/4, and the determinant is 5/16.
    assert!(
        (adequacy.kmo - 0.8).abs() < 1e-14
            && max_slice_difference(&adequacy.kmo_by_variable, &[0.8; 4]) < 1e-14
    );
    assert!((adequacy.sphericity.statistic - (49.0 - 13.0 / 6.0) * 3.2f64.ln()).abs() < 1e-12);
}
