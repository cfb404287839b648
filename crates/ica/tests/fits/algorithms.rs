//! SOBI, and algorithms that are written against the public trait.

use ica::cluster::testing::on_threads;
use ica::faer::{Mat, MatRef};
use ica::{
    Algorithm, Ica, IcaError, JointDiagonalization, Separation, Share, Solver, Warning, WhiteData,
    amari_index,
};
use linalg_core::{Lu, multiply};

use crate::common::*;

const SOBI: Solver = Solver::Sobi { lag_count: 20 };

/// Gaussian sources, each of which is its coefficient times its previous value, plus noise.
fn mix_autoregressive(coefficients: &[f64], sample_count: usize, seed: u64) -> Mixture {
    let Mixture { mut x, mixing } =
        Mixture::new(&"G".repeat(coefficients.len()), sample_count, seed);
    x = multiply(x.as_ref(), Lu::new(mixing.as_ref()).inverse().transpose());
    for (j, coefficient) in coefficients.iter().enumerate() {
        (1..sample_count).for_each(|t| x[(t, j)] += coefficient * x[(t - 1, j)]);
    }
    Mixture { x: multiply(x.as_ref(), mixing.transpose()), mixing }
}

/// The sum of squares off the diagonals of the symmetrized lagged covariances, by plain loops.
fn compute_off_diagonal_sum(y: MatRef<'_, f64>, lag_count: usize) -> f64 {
    let mut total = 0.0;
    for lag in 1..=lag_count {
        let count = y.nrows() - lag;
        let covariance = y.subrows(0, count).transpose() * y.subrows(lag, count) / count as f64;
        for (a, b) in (0..y.ncols()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            total += 2.0 * covariance[(a, b)].midpoint(covariance[(b, a)]).powi(2);
        }
    }
    total
}

#[test]
fn sobi_separates_gaussian_sources_by_their_spectra() {
    for seed in 0..4 {
        let mixture = mix_autoregressive(&[0.9, 0.6, 0.1, -0.4, -0.8], 20_011, seed);
        let fit = Ica::new().solver(SOBI).fit(&mixture.x).unwrap();
        assert!(mixture.error_of(&fit.model) < 0.03, "{}", mixture.error_of(&fit.model));
        assert!(fit.report.converged() && fit.report.warnings.is_empty(), "{:?}", fit.report);
        assert!(fit.report.history.is_sorted_by(|a, b| *b <= a + 1e-12));

        let expected =
            compute_off_diagonal_sum(fit.model.transform(&mixture.x).unwrap().as_ref(), 20);
        assert!(
            (fit.report.objective / expected - 1.0).abs() < 1e-8,
            "{}, {expected}",
            fit.report.objective
        );
        let in_f32 = Ica::new().solver(SOBI).fit(&cast::<f64, f32>(&mixture.x)).unwrap();
        assert!(amari_index(in_f32.model.unmixing(), fit.model.mixing()).unwrap() < 1e-4);
    }
}

#[test]
fn sobi_names_the_sources_that_have_the_same_spectrum() {
    for seed in 0..6 {
        for (coefficients, expected_count) in [([0.0; 4], 4), ([0.8, 0.8, 0.0, -0.7], 2)] {
            let x = mix_autoregressive(&coefficients, 5000, seed).x;
            let warnings = Ica::new().solver(SOBI).fit(&x).unwrap().report.warnings;
            let [Warning::SimilarSpectra { components }] = &warnings[..] else {
                panic!("{coefficients:?}, seed {seed}: {warnings:?}");
            };
            assert_eq!(components.len(), expected_count, "{coefficients:?}, seed {seed}");
        }
    }
}

#[test]
fn sobi_limits_its_lags_to_the_recording_and_rejects_none_or_several_processes() {
    let x = mix_autoregressive(&[0.9, -0.5], 60, 1).x;
    let fit = |lag_count| Ica::new().solver(Solver::Sobi { lag_count }).fit(&x);
    assert_eq!(fit(usize::MAX).unwrap().model.unmixing(), fit(20).unwrap().model.unmixing());
    assert!(fit(0).unwrap_err().to_string().contains("lag_count"));
    for error in on_threads(2, |cluster| {
        let share = Share::new(x.get(cluster.even_share(60), ..), cluster).unwrap();
        Ica::new().solver(SOBI).fit_share(&share, &mut (), None).unwrap_err()
    }) {
        assert!(matches!(error, IcaError::Unsupported(_)), "{error}");
    }
}

/// Diagonalizes the covariances of the two halves of a recording (Matsuoka et al., 1995).
#[derive(Debug)]
struct VarianceChange;

impl Algorithm for VarianceChange {
    fn begin<'a>(
        &'a self,
        data: WhiteData<'a>,
        initial: Mat<f64>,
    ) -> Result<Box<dyn Separation + 'a>, IcaError> {
        let half = data.read_samples(0..data.sample_count() / 2).times(initial.transpose());
        let covariance = half.as_mat().transpose() * half.as_mat() / half.nrows() as f64;
        Ok(Box::new(JointDiagonalization::new(initial, 1, |_, i, j| covariance[(i, j)])))
    }
}

#[test]
fn a_custom_algorithm_gets_whitening_restarts_and_a_model() {
    let Mixture { x, mixing } = Mixture::new("GGG", 20_000, 3);
    let mut sources = multiply(x.as_ref(), Lu::new(mixing.as_ref()).inverse().transpose());
    for (j, scale) in [0.3, 1.0, 3.0].into_iter().enumerate() {
        sources.col_mut(j).subrows_mut(0, 10_000).iter_mut().for_each(|value| *value *= scale);
    }
    let mixture = Mixture { x: multiply(sources.as_ref(), mixing.transpose()), mixing };
    let fit = Ica::new().algorithm(VarianceChange).best_of(3).fit(&mixture.x).unwrap();
    assert!(mixture.error_of(&fit.model) < 0.03, "{}", mixture.error_of(&fit.model));
    assert_eq!(fit.report.start_objectives.len(), 3);
}

#[test]
fn a_steepness_that_the_solver_would_ignore_is_rejected() {
    let x = Mixture::new("LU", 500, 1).x;
    let error = Ica::new().steepness(1.5).fit(&x).unwrap_err().to_string();
    assert!(error.contains("steepness") && error.contains("FastICA"), "{error}");
}
