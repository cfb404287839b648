//! Rows that are distributed over ranks, here threads, give the fit of one process.

use std::ops::{ControlFlow, Range};

use nmf_core::{Alternation, Factors, Method, Problem, Style};
use nmf_mu::cluster::testing::{LAYOUTS, fit_on_ranks};
use nmf_mu::cluster::{Cluster, ClusterError};
use nmf_mu::faer::{Mat, MatRef};
use nmf_mu::{
    Factorization, Fit, Loss, Matrix, Nmf, NmfError, PenaltyUnits, Progress, Real, Share, Solver,
    Start, Stop,
};

use crate::common::*;

fn share<'a, T: Real>(x: &'a Mat<T>, rows: Range<usize>, cluster: &Cluster) -> Share<'a, T> {
    Share::new(x.subrows(rows.start, rows.len()), cluster).unwrap()
}

/// Calls `work` on a sparse copy of `x`.
fn with_sparse<R>(x: MatRef<'_, f64>, work: impl FnOnce(Matrix<'_, f64>) -> R) -> R {
    let (mut offsets, mut entries) = (vec![0], (Vec::new(), Vec::new()));
    for row in x.row_iter() {
        entries.extend(row.iter().copied().enumerate().filter(|entry| entry.1 != 0.0));
        offsets.push(entries.0.len());
    }
    work(Matrix::csr(x.nrows(), x.ncols(), &offsets, &entries.0, &entries.1).unwrap())
}

/// Checks every layout. `is_sparse` says which ranks store their rows so.
fn assert_matches(estimator: &Nmf, x: &Mat<f64>, is_sparse: fn(usize) -> bool) {
    let expected = estimator.fit(x).unwrap();
    for layout in LAYOUTS {
        let fits = fit_on_ranks(layout, x.nrows(), |cluster, rows| {
            let fit = |local: Matrix<'_, f64>| {
                estimator.fit_share(&Share::new(local, cluster).unwrap(), &mut (), None).unwrap()
            };
            let local = x.subrows(rows.start, rows.len());
            if is_sparse(cluster.rank()) { with_sparse(local, fit) } else { fit(local.into()) }
        });
        let (first, context) = (&fits[0], format!("{layout:?} {:?}", estimator.options()));
        let course = |fit: &Fit<f64>| {
            let report = &fit.report;
            [&report.history[..], &[report.objective, fit.relative_error]].concat()
        };
        assert_eq!(first.report.iterations, expected.report.iterations, "{context}");
        assert_eq!(first.report.warnings, expected.report.warnings, "{context}");
        for (actual, expected) in course(first).into_iter().zip(course(&expected)) {
            assert!((actual / expected - 1.0).abs() < 1e-8, "{actual} and {expected}: {context}");
        }
        for fit in &fits {
            assert!(fit.model.components() == first.model.components(), "{context}");
            assert_eq!(course(fit), course(first), "{context}");
        }
        let rows: Vec<_> = fits.iter().flat_map(|fit| fit.weights.row_iter()).collect();
        let weights = Mat::from_fn(rows.len(), expected.weights.ncols(), |i, j| rows[i][j]);
        assert!(distance(&weights, &expected.weights) < 1e-6, "{context}");
    }
}

fn fixed_length(estimator: Nmf) -> Nmf {
    estimator.tolerance(0.0).max_iterations(12)
}

#[test]
fn every_solver_matches_on_tall_and_wide_and_dense_and_sparse_data() {
    for (rows, cols) in [(300, 40), (45, 130), (12, 30), (200, 9)] {
        let dense = synthetic(rows, cols, 4, 0.3);
        let holed =
            Mat::from_fn(rows, cols, |i, j| dense[(i, j)] * f64::from((i * 7 + j * j) % 5 < 2));
        for estimator in every_solver(4).map(fixed_length) {
            assert_matches(&estimator, &dense, |_| false);
            assert_matches(&estimator, &holed, |_| true);
            assert_matches(&estimator, &holed, |component_count| component_count % 2 == 1);
        }
    }
}

#[test]
fn options_match() {
    let (x, fixed) = (synthetic(150, 30, 4, 0.3), synthetic(1, 30, 1, 0.3));
    let shifted = x.map(|value| value - 0.2);
    for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
        let create_estimator = || fixed_length(Nmf::new(4).loss(loss));
        let starts = Start::ALL.into_iter();
        let others = [
            create_estimator().l1_weights(0.05).l1_components(0.02).l2_weights(0.01),
            create_estimator()
                .l1_weights(0.1)
                .l2_components(0.1)
                .penalty_units(PenaltyUnits::Absolute),
            create_estimator().fixed_components(fixed.as_ref()),
            create_estimator().best_of(3),
            create_estimator().final_solve(false),
            Nmf::new(4).loss(loss).factor_change(0.01),
            Nmf::new(4).loss(loss).error_target(0.17),
        ];
        for estimator in starts.map(|start| create_estimator().start(start)).chain(others) {
            assert_matches(&estimator, &x, |_| false);
        }
        assert_matches(&create_estimator().clip_negative(true), &shifted, |component_count| {
            component_count == 1
        });
    }
    let positive = x.map(|value| value + 0.1);
    assert_matches(&fixed_length(Nmf::new(3).loss(Loss::ItakuraSaito)), &positive, |_| false);
}

#[test]
fn a_warm_start_takes_each_ranks_own_weights_and_its_dead_components_are_revived_alike() {
    let (x, mut w) = (synthetic(100, 20, 4, 0.3), synthetic(100, 4, 4, 0.3));
    let mut h = synthetic(4, 20, 4, 0.3);
    w.subcols_mut(2, 2).fill(0.0);
    h.subrows_mut(2, 2).fill(0.0);
    let create_estimator = |w: MatRef<'_, f64>| fixed_length(Nmf::new(4).warm_start(w, h.as_ref()));
    let expected = create_estimator(w.as_ref()).fit(&x).unwrap();
    assert!(expected.report.warnings.is_empty());
    for layout in LAYOUTS {
        fit_on_ranks(layout, 100, |cluster, rows| {
            let estimator = create_estimator(w.subrows(rows.start, rows.len()));
            let fit = estimator.fit_share(&share(&x, rows, cluster), &mut (), None).unwrap();
            assert!((fit.report.objective / expected.report.objective - 1.0).abs() < 1e-8);
        });
    }
}

#[test]
fn exact_zero_and_single_precision_data_are_fitted() {
    let exact = cast::<f64, f32>(synthetic(200, 20, 1, 0.0).as_ref());
    for (x, layout) in [exact, Mat::zeros(50, 7)].iter().flat_map(|x| LAYOUTS.map(|l| (x, l))) {
        fit_on_ranks(layout, x.nrows(), |cluster, rows| {
            for estimator in every_solver(1) {
                let fit =
                    estimator.fit_share(&share(x, rows.clone(), cluster), &mut (), None).unwrap();
                assert!(fit.report.converged() && fit.relative_error < 1e-5, "{estimator:?}");
            }
        });
    }
}

#[test]
fn the_traffic_of_an_iteration_does_not_depend_on_the_rows() {
    let (cols, component_count) = (30, 4);
    let per_iteration = |estimator: &Nmf, rows: usize| {
        let x = synthetic(rows, cols, component_count, 0.3);
        fit_on_ranks(&[2, 5], rows, |cluster, rows| {
            let mut sent = Vec::new();
            let mut observer = |_: &Progress| {
                sent.push(cluster.traffic().bytes);
                ControlFlow::Continue(())
            };
            estimator.fit_share(&share(&x, rows, cluster), &mut observer, None).unwrap();
            sent[2] - sent[1]
        })[0] as usize
    };
    let [squared, kl, ..] = every_solver(component_count).map(fixed_length);
    // XᵀW and a triangle of WᵀW, with the roll call for them and the vote on stopping.
    let expected =
        8 * (cols * component_count + component_count * (component_count + 1) / 2) + 2 * 32;
    assert_eq!([100, 10_000].map(|rows| per_iteration(&squared, rows)), [expected; 2]);
    assert_eq!(per_iteration(&kl, 100), per_iteration(&kl, 10_000));
}

#[test]
fn all_ranks_stop_when_one_is_cancelled() {
    let x = synthetic(100, 20, 4, 0.3);
    let endings = fit_on_ranks(&[1, 1, 1], 100, |cluster, rows| {
        let (x, is_last) = (share(&x, rows, cluster), cluster.rank() == 2);
        let mut cancel = |progress: &Progress| match is_last && progress.iteration == 3 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let report = Nmf::new(4).fit_share(&x, &mut cancel, None).unwrap().report;
        (report.stop, report.iterations)
    });
    assert_eq!(endings, [(Stop::Cancelled, 3); 3]);
}

#[test]
fn a_resumed_job_has_the_bits_of_an_unbroken_one() {
    let x = synthetic(90, 25, 4, 0.3);
    fit_on_ranks(&[5, 0, 2], 90, |cluster, rows| {
        let x = share(&x, rows, cluster);
        for estimator in every_solver(4).map(|estimator| fixed_length(estimator).best_of(2)) {
            let (mut first, mut second) = (None, None);
            let mut run = |last: (usize, usize)| {
                let mut observer =
                    |progress: &Progress| match (progress.start, progress.iteration) == last {
                        true => ControlFlow::Break(()),
                        false => ControlFlow::Continue(()),
                    };
                estimator.fit_share(&x, &mut observer, Some([&mut first, &mut second])).unwrap()
            };
            assert_eq!([run((0, 5)).report.stop, run((1, 4)).report.stop], [Stop::Cancelled; 2]);
            // A fit that began again would be cancelled here.
            let (resumed, unbroken) =
                (run((1, 3)), estimator.fit_share(&x, &mut (), None).unwrap());
            assert_eq!(resumed.report.start_objectives, unbroken.report.start_objectives);
            assert!(resumed.weights == unbroken.weights);
        }
    });
}

/// A method that has not said that it can run on distributed rows.
#[derive(Default)]
struct Novel;

impl Method for Novel {
    fn style(&self, _: Loss) -> Result<Style, NmfError> {
        Ok(Style { extrapolated: false, multiplicative: false })
    }

    fn begin<'a, T: Real>(
        &'a self,
        problem: &'a Problem<'a, T>,
        start: Factors<T>,
    ) -> Box<dyn Alternation<T> + 'a> {
        Solver::Hals.begin(problem, start)
    }
}

#[test]
fn what_is_not_covered_is_rejected_by_name() {
    let x = synthetic(60, 10, 3, 0.3);
    fit_on_ranks(&[2, 5], 60, |cluster, rows| {
        let x = share(&x, rows, cluster);
        let novel = Factorization::<Novel>::new(3).fit_share(&x, &mut (), None).unwrap_err();
        assert_eq!(novel.to_string(), "NMF by this solver does not support distributed fits");
    });
}

#[test]
fn bad_input_on_one_rank_is_an_error_on_all() {
    for bad in [-1.0, f64::NAN] {
        let mut x = synthetic(70, 10, 3, 0.3);
        (x[(55, 4)], x[(69, 2)]) = (bad, bad);
        let expected = Nmf::new(3).fit(&x).unwrap_err().to_string();
        fit_on_ranks(&[4, 0, 2, 1], 70, |cluster, rows| {
            let error = Nmf::new(3).fit_share(&share(&x, rows, cluster), &mut (), None);
            assert_eq!(error.unwrap_err().to_string(), expected);
        });
    }
    let x = synthetic(70, 10, 3, 0.3);
    fit_on_ranks(&[1, 1], 70, |cluster, rows| {
        let (component_count, local) = (cluster.rank(), share(&x, rows, cluster));
        let differ = |what| ClusterError::Differ { what };
        let widths = Share::new(x.subcols(0, 5 + component_count), cluster).unwrap_err();
        assert_eq!(widths, differ("their number of columns"));
        let options = Nmf::new(3 + component_count).fit_share(&local, &mut (), None).unwrap_err();
        assert_eq!(options, differ("their options").into());
        let start = Nmf::new(3).warm_start(x.get(..35 - component_count, ..3), x.get(..3, ..));
        let error = start.fit_share(&local, &mut (), None).unwrap_err().to_string();
        let cause = "the given weights must be 35 × 3, not 34 × 3";
        assert_eq!(error, [format!("on rank 1: {cause}"), cause.into()][component_count]);
    });
}
