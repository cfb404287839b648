//! What scikit-learn's users expect: any k up to p, constant columns, a start, and raw rotations.

use latent_fa::faer::Mat;
use latent_fa::{FactorAnalysis, Method, Rotation, Warning};

use crate::common::*;

#[test]
fn a_constant_column_leaves_the_others_as_they_were() {
    for (samples, variables) in [(200, 8), (20, 40)] {
        let x = synthetic(samples, variables, 2, 1);
        let padded =
            Mat::from_fn(samples, variables + 1, |i, j| if j == 0 { 7.0 } else { x[(i, j - 1)] });
        for method in METHODS.into_iter().filter(|&method| method != Method::Ppca) {
            let analysis = FactorAnalysis::new(2).method(method).lenient(true);
            let (fit, expected) = (analysis.fit(&padded).unwrap(), analysis.fit(&x).unwrap().model);
            let loadings = fit.model.loadings();
            assert!(
                max_difference(loadings.subrows(1, variables), expected.loadings()) < 1e-3,
                "{method}"
            );
            assert!(loadings.row(0).norm_l2() == 0.0 && fit.report.converged(), "{method}");
            assert!(fit.report.warnings.contains(&Warning::Constant { variables: vec![0] }));
            let rows = fit.model.log_likelihoods(&padded).unwrap();
            assert!((rows.iter().sum::<f64>() / samples as f64 - fit.log_likelihood).abs() < 1e-8);
        }
    }
}

#[test]
fn no_factors_and_as_many_as_variables_are_the_two_extremes() {
    let x = synthetic(200, 5, 2, 2);
    let fit = |factors, method| FactorAnalysis::new(factors).method(method).lenient(true).fit(&x);
    for method in [Method::MaximumLikelihood, Method::Ppca] {
        let (none, all) = (fit(0, method).unwrap(), fit(5, method).unwrap());
        let correlations = all.correlations.as_ref().unwrap().matrix();
        let scales = all.model.scales();
        let sample = Mat::from_fn(5, 5, |i, j| correlations[(i, j)] * scales[i] * scales[j]);
        assert!(
            max_difference(all.model.implied_covariance().unwrap().as_ref(), sample.as_ref())
                < 1e-4
        );
        assert_eq!(all.model.transform(&x).unwrap().col(4).norm_l2(), 0.0);

        let noise = none.model.implied_covariance().unwrap();
        let traces = [&noise, &sample].map(|matrix| matrix.diagonal().column_vector().sum());
        assert!(noise[(0, 1)] == 0.0 && (traces[0] / traces[1] - 1.0).abs() < 1e-4);
        assert_rejected(fit(6, method), "k must be");
    }
}

#[test]
fn a_warm_start_at_the_answer_needs_no_work() {
    let x = synthetic(300, 8, 2, 3) * 50.0;
    let first = FactorAnalysis::new(2).fit(&x).unwrap();
    let again = FactorAnalysis::new(2).warm_start(first.model.noise_variances()).fit(&x).unwrap();
    assert!(again.report.iterations <= 1 && first.report.iterations > 2);
    assert_rejected(FactorAnalysis::new(2).warm_start(&[1.0; 7]).fit(&x), "8 positive");
}

#[test]
fn a_raw_rotation_simplifies_the_loadings_in_their_own_units() {
    let x = synthetic(300, 8, 2, 4);
    let x = Mat::from_fn(300, 8, |i, j| x[(i, j)] * (1 + j * j) as f64);
    let fourth_powers = |raw| {
        let analysis = FactorAnalysis::new(2).rotation(Rotation::quartimax().raw(raw));
        let loadings = analysis.fit(&x).unwrap().model.raw_loadings();
        loadings.map(|loading| loading.powi(4)).sum()
    };
    assert!(fourth_powers(true) > fourth_powers(false) * (1.0 + 1e-6));
}
