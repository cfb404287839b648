//! Rows that are distributed over ranks, here threads, give the solution of one process.

use latent_fa::cluster::testing::{LAYOUTS, fit_on_ranks};
use latent_fa::faer::Mat;
use latent_fa::{FaError, FactorAnalysis, Fit, Rotation, Share};

use crate::common::*;

fn fits_on(
    layout: &[usize],
    estimator: &FactorAnalysis,
    x: &Mat<f64>,
) -> Vec<Result<Fit, FaError>> {
    fit_on_ranks(layout, x.nrows(), |cluster, rows| {
        estimator.fit_share(&Share::new(x.subrows(rows.start, rows.len()), cluster)?, &mut (), None)
    })
}

#[test]
fn every_method_matches_whatever_the_offset() {
    let x = synthetic(400, 9, 3, 1).map(|value| value + 1e4);
    for method in METHODS {
        let estimator = FactorAnalysis::new(3).method(method).rotation(Rotation::varimax());
        let expected = estimator.fit(&x).unwrap();
        for fit in LAYOUTS.iter().flat_map(|layout| fits_on(layout, &estimator, &x)) {
            let fit = fit.unwrap();
            assert_eq!(fit.samples, 400);
            assert!((fit.report.objective / expected.report.objective - 1.0).abs() < 1e-8);
            assert!((fit.log_likelihood / expected.log_likelihood - 1.0).abs() < 1e-8);
            assert!(
                max_difference(fit.model.loadings(), expected.model.loadings()) < 1e-5,
                "{method}"
            );
        }
    }
}

#[test]
fn what_needs_the_rows_themselves_is_rejected_by_name() {
    let (x, estimator) = (synthetic(70, 6, 2, 2), FactorAnalysis::new(2));
    let with_last = |value| Mat::from_fn(70, 6, |i, j| if i == 69 { value } else { x[(i, j)] });
    let cases = [
        (estimator.clone().ordinal(true), x.clone(), "ordinal items"),
        (estimator.clone(), x.transpose().to_owned(), "more columns than rows"),
        (estimator.clone(), with_last(f64::NAN), "missing values"),
        (estimator, with_last(f64::INFINITY), "(inf) at row 69, column 0"),
    ];
    for (estimator, x, name) in cases {
        for fit in fits_on(&[5, 0, 2], &estimator, &x) {
            let message = fit.unwrap_err().to_string();
            assert!(message.contains(name), "{message}");
        }
    }
}

#[test]
fn a_distributed_correlation_matrix_is_not_fitted_as_rows() {
    let x = Mat::from_fn(12, 12, |i, j| if i == j { 1.0 } else { 0.4 });
    for fit in LAYOUTS.iter().flat_map(|layout| fits_on(layout, &FactorAnalysis::new(1), &x)) {
        assert!(fit.is_err_and(|error| error.to_string().contains("fit_correlations")));
    }
}
