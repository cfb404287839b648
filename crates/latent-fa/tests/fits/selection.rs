//! Choosing k.

use latent_fa::faer::Mat;
use latent_fa::{Comparison, Correlations, FactorAnalysis, Missing};

use crate::common::*;

#[test]
fn every_rule_recovers_the_planted_number() {
    for (seed, factors) in [(1, 1), (2, 3), (3, 4)] {
        let x = synthetic(1000, 16, factors, seed);
        for x in [with_missing(&x, 0.02, seed), x] {
            let picks = FactorAnalysis::new(1).compare(&x, 1..=5).unwrap().suggestions;
            assert_eq!(
                [
                    picks.bic.unwrap(),
                    picks.parallel_analysis,
                    picks.cross_validation.unwrap(),
                    picks.test_of_fit.unwrap()
                ],
                [factors; 4]
            );
            assert!((factors..=factors + 1).contains(&picks.aic.unwrap()));
        }
    }
}

#[test]
fn it_is_recovered_from_wide_data_ordinal_items_and_a_matrix() {
    let analysis = FactorAnalysis::new(1);
    let wide = analysis.compare(&synthetic(60, 300, 3, 4), 2..=5).unwrap().suggestions;
    assert_eq!(
        (wide.parallel_analysis, wide.cross_validation, wide.test_of_fit),
        (3, Some(3), None)
    );

    let x = synthetic(600, 12, 3, 5);
    let ordinal = analysis
        .clone()
        .ordinal(true)
        .compare(&x.map(|value| value.round()), 1..=4)
        .unwrap()
        .suggestions;
    assert_eq!((ordinal.parallel_analysis, ordinal.cross_validation), (3, None));

    // Shuffled rows and simulated matrices are two ways to the same chance level.
    let matrix = analysis
        .compare_correlations(&Correlations::pearson(&x, Missing::Listwise).unwrap(), 1..=4)
        .unwrap();
    for (simulated, shuffled) in
        matrix.candidates.iter().zip(analysis.compare(&x, 1..=4).unwrap().candidates)
    {
        assert!((simulated.chance_eigenvalue - shuffled.chance_eigenvalue).abs() < 0.05);
    }
    assert_eq!((matrix.suggestions.bic, matrix.suggestions.parallel_analysis), (Some(3), 3));
}

#[test]
fn noise_has_no_factor_above_chance() {
    let picks = FactorAnalysis::new(1).compare(&normal(300, 12, 6), 1..=3).unwrap().suggestions;
    assert_eq!(picks.parallel_analysis, 0);
}

#[test]
fn a_candidate_is_the_fit_that_it_names() {
    let x = synthetic(300, 10, 2, 7);
    let comparison = FactorAnalysis::new(1).compare(&x, 1..=2).unwrap();
    let ([one, two], candidate) = (
        [1, 2].map(|factors| FactorAnalysis::new(factors).fit(&x).unwrap()),
        &comparison.candidates[1],
    );
    assert_eq!(
        (candidate.indices, candidate.rmsr, two.parameters),
        (two.indices(), two.rmsr(), 39)
    );
    assert!(
        (candidate.bic.unwrap() - (39.0 * 300f64.ln() - 600.0 * two.log_likelihood)).abs() < 1e-9
    );
    let improvement = candidate.improvement.unwrap();
    assert!(
        (improvement.statistic - (one.aic() - two.aic() + 18.0)).abs() < 1e-8
            && improvement.freedom == 9.0
    );
    let read: Comparison =
        serde_json::from_str(&serde_json::to_string(&comparison).unwrap()).unwrap();
    assert_eq!(read.suggestions, comparison.suggestions);
}

#[test]
fn a_likelihood_that_means_nothing_is_left_out() {
    let x = synthetic(300, 9, 2, 8);
    let with_sum =
        Mat::from_fn(300, 10, |i, j| if j < 9 { x[(i, j)] } else { x.row(i).subcols(0, 3).sum() });
    let comparison = FactorAnalysis::new(1).compare(&with_sum, 1..=3).unwrap();
    assert_eq!(
        (comparison.candidates.len(), comparison.unbounded),
        (2, vec![(3, vec![0, 1, 2, 9])])
    );

    let impossible = Mat::from_fn(5, 5, |i, j| [1.0, 0.9, 0.1, 0.1, 0.1][i.abs_diff(j)]);
    let smoothed = Correlations::from_matrix(impossible.as_ref(), 100).unwrap();
    let comparison = FactorAnalysis::new(1).compare_correlations(&smoothed, 1..=2).unwrap();
    assert!(comparison.suggestions.bic.is_none() && comparison.candidates[1].improvement.is_none());
}

#[test]
fn the_scree_is_that_of_the_correlations() {
    for (samples, variables) in [(300, 9), (400, 200), (12, 150)] {
        let (x, analysis) = (synthetic(samples, variables, 2, 5), FactorAnalysis::new(2));
        let mut standard = x.clone();
        for mut column in standard.col_iter_mut() {
            let mean = column.sum() / samples as f64;
            column.as_mut().iter_mut().for_each(|value| *value -= mean);
            column /= column.norm_l2();
        }
        let correlations = linalg_core::multiply(standard.transpose(), standard.as_ref());
        let expected = linalg_core::symmetric_eigen(correlations.as_ref()).0;

        let actual = analysis.eigenvalues(&analysis.fit(&x).unwrap(), &x, 20).unwrap();
        assert_eq!(actual.len(), 20.min(samples).min(variables));
        assert!(
            actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-4)
        );
    }
}
