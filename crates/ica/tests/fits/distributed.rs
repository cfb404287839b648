//! Rows that are distributed over ranks, here threads, give the separation of one process.

use std::ops::ControlFlow;

use ica::cluster::ClusterError;
use ica::cluster::testing::{LAYOUTS, fit_on_ranks};
use ica::faer::Mat;
use ica::{Fit, Ica, IcaError, Progress, Share, Stop};

use crate::common::*;

fn fit_on(layout: &[usize], estimator: &Ica, x: &Mat<f64>) -> Result<Fit, IcaError> {
    let mut fits = fit_on_ranks(layout, x.nrows(), |cluster, rows| {
        estimator.fit_share(&Share::new(x.subrows(rows.start, rows.len()), cluster)?, &mut (), None)
    });
    let essence = |fit: &Result<Fit, IcaError>| {
        fit.clone().map(|fit| (fit.model.unmixing().to_owned(), fit.report.history))
    };
    assert!(fits.iter().all(|fit| essence(fit) == essence(&fits[0])));
    fits.remove(0)
}

fn assert_matches(estimator: &Ica, x: &Mat<f64>) {
    let expected = estimator.fit(x).unwrap();
    for layout in LAYOUTS {
        let (fit, context) =
            (fit_on(layout, estimator, x).unwrap(), format!("{layout:?} {estimator:?}"));
        assert_eq!(fit.report.iterations, expected.report.iterations, "{context}");
        assert_eq!(fit.report.warnings, expected.report.warnings, "{context}");
        for (actual, expected) in fit.report.history.iter().zip(&expected.report.history) {
            assert!((actual / expected - 1.0).abs() < 1e-8, "{actual} and {expected}: {context}");
        }
        assert!(distance(fit.model.unmixing(), expected.model.unmixing()) < 1e-9, "{context}");
    }
}

#[test]
fn every_solver_matches() {
    // The shorter is a single tile, which every rank has a part of.
    for x in [200, 3000].map(|samples| Mixture::new("LULU", samples, 1).x) {
        for solver in SOLVERS {
            assert_matches(&Ica::new().solver(solver).tolerance(0.0).max_iterations(3), &x);
        }
    }
}

#[test]
fn a_long_recording_starts_from_the_same_excerpt() {
    let x = Mixture::new("LUL", 85_000, 2).x;
    assert_matches(&Ica::new().solver(SOLVERS[4]).tolerance(0.0).max_iterations(1), &x);
}

#[test]
fn rounding_and_a_lowered_rank_are_found_in_the_whole() {
    let mixed = Mixture::new("LUL", 2500, 3).x;
    let channel = |t, j| if j < 3 { mixed[(t, j)] } else { -mixed.row(t).sum() };
    let x = Mat::from_fn(2500, 4, |t, j| (1e3 * channel(t, j)).round());
    assert_eq!(Ica::new().fit(&x).unwrap().rank, 3);
    assert_matches(&Ica::new().max_iterations(2), &x);
}

#[test]
fn a_resumed_job_has_the_bits_of_an_unbroken_one() {
    let (x, estimator) = (Mixture::new("LULU", 2000, 4).x, Ica::new().solver(SOLVERS[2]));
    fit_on_ranks(&[5, 0, 2], 2000, |cluster, rows| {
        let x = Share::new(x.subrows(rows.start, rows.len()), cluster).unwrap();
        let (mut first, mut second) = (None, None);
        let [stopped, resumed] = [5, 4].map(|last| {
            let mut observer =
                |progress: &Progress| match progress.iteration == last && cluster.rank() == 1 {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                };
            estimator.fit_share(&x, &mut observer, Some([&mut first, &mut second])).unwrap().report
        });
        assert_eq!((stopped.stop, stopped.iterations), (Stop::Cancelled, 5));
        assert_eq!(resumed.history, estimator.fit_share(&x, &mut (), None).unwrap().report.history);
    });
}

#[test]
fn wide_data_and_bad_entries_are_rejected() {
    let mut x = Mixture::new("LULU", 70, 5).x;
    let wide = fit_on(&[2, 5], &Ica::new(), &x.transpose().to_owned()).unwrap_err();
    assert_eq!(wide, ClusterError::unsupported("ICA with more columns than rows").into());
    x[(50, 1)] = f64::INFINITY;
    assert_eq!(fit_on(&[2, 5], &Ica::new(), &x).unwrap_err(), Ica::new().fit(&x).unwrap_err());
}
