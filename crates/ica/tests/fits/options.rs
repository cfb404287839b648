//! Stopping, starting, and rejections.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::common::{Mixture, SOLVERS, cast, distance, second_moments};
use ica::faer::Mat;
use ica::{Ica, IcaError, Matrix, Options, Progress, Report, Solver, Stop};

#[track_caller]
fn assert_rejected<T>(result: Result<T, IcaError>, cause: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_fit_that_is_cut_short_says_so_and_returns_a_usable_model() {
    let x = Mixture::new("LLUUL", 1000, 1).x;
    for solver in SOLVERS {
        let ica = || Ica::new().solver(solver);
        let mut cancel = |progress: &Progress| match progress.iteration {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        };
        for (fit, stop) in [
            (ica().max_iterations(1).fit(&x), Stop::IterationLimit),
            (ica().time_limit(Duration::ZERO).best_of(3).fit(&x), Stop::TimeLimit),
            (ica().best_of(3).fit_observed(&x, &mut cancel), Stop::Cancelled),
        ] {
            let fit = fit.unwrap();
            assert_eq!((fit.report.stop, fit.stability), (stop, None), "{solver}");
            let covariance = second_moments(&fit.model.transform(&x).unwrap());
            let is_white = distance(covariance.as_ref(), Mat::identity(5, 5).as_ref()) < 1e-10;
            assert!(is_white || solver.density().is_some(), "{solver}");
        }
    }
}

#[test]
fn single_precision_reaches_the_default_tolerance() {
    for seed in 0..40 {
        let x = cast::<_, f32>(&Mixture::new(["L", "LU", "LLU"][seed % 3], 300, seed as u64).x);
        for solver in &SOLVERS[..3] {
            let report = Ica::new().solver(*solver).fit(&x).unwrap().report;
            assert!(report.converged(), "{solver} on {seed}: {report:?}");
        }
    }
}

#[test]
fn a_warm_start_from_the_optimum_stays_there() {
    let x = Mixture::new("LLUU", 2000, 2).x;
    for solver in [SOLVERS[0], SOLVERS[4], SOLVERS[6]] {
        let first = Ica::new().solver(solver).components(3).fit(&x).unwrap().model;
        let again = Ica::new().solver(solver).warm_start(first.unmixing()).fit(&x).unwrap();
        assert!(
            again.report.iterations <= 1 && distance(again.model.mixing(), first.mixing()) < 1e-4
        );
    }
}

#[test]
fn options_and_reports_survive_json() {
    let ica = Ica::new().solver(SOLVERS[5]).components(2).time_limit(Duration::from_secs(9));
    let text = serde_json::to_string(ica.options()).unwrap();
    assert_eq!(&serde_json::from_str::<Options>(&text).unwrap(), ica.options());
    let report = Ica::new().fit(&Mixture::new("GGL", 500, 3).x).unwrap().report;
    let read: Report = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
    assert!(!report.warnings.is_empty() && read.warnings == report.warnings);
}

#[test]
fn bad_data_and_options_are_named() {
    let x = Mixture::new("LLU", 200, 4).x;
    let with_entry =
        |value| Mat::from_fn(200, 3, |t, j| if (t, j) == (17, 2) { value } else { x[(t, j)] });
    let model = Ica::new().fit(&x).unwrap().model;
    for bad in [f64::NAN, f64::INFINITY].map(with_entry) {
        assert_rejected(Ica::new().fit(&bad), "row 17, column 2");
        assert_rejected(model.transform(&bad), "row 17, column 2");
        assert_rejected(model.inverse_transform(&bad), "row 17, column 2");
        assert_rejected(model.remove(&bad, &[]), "row 17, column 2");
    }
    assert_rejected(Ica::new().fit(&with_entry(1e200)), "column 2");
    assert_rejected(Ica::new().fit(&(&x * 1e-200)), "rescale");
    assert_rejected(Ica::new().fit(x.subrows(0, 1)), "at least 2 rows");
    assert_rejected(Ica::new().fit(x.subcols(0, 0)), "1 column");
    assert_rejected(Ica::new().fit(&[[1.0, 0.0]; 9]), "constant");
    assert_rejected(Ica::new().components(0).fit(&x), "between 1 and 3");
    assert_rejected(Ica::new().components(usize::MAX).fit(&x), "between 1 and 3");
    assert_rejected(Ica::new().rank(4).fit(&x), "rank must be between 1 and 3");
    assert_rejected(Ica::new().best_of(0).fit(&x), "starts");
    assert_rejected(Ica::new().tolerance(f64::NAN).fit(&x), "tolerance");
    assert_rejected(Ica::new().warm_start(Mat::identity(2, 2).as_ref()).fit(&x), "2 × 3");
    for value in [0.0, 1.0, f64::NAN] {
        assert_rejected(
            Ica::new().warm_start(Mat::full(3, 3, value).as_ref()).fit(&x),
            "rows of the start",
        );
    }
    assert_rejected(model.transform(x.subcols(0, 2)), "3 columns, not 2");
    assert_rejected(model.remove(&x, &[3]), "from 0 to 2");
}

#[test]
fn what_could_not_fit_in_memory_is_rejected_at_once() {
    let empty = |rows: usize, cols| {
        Matrix::<f32>::csr::<usize, u32>(rows, cols, &vec![0; rows + 1], &[], &[]).unwrap()
    };
    assert_rejected(Ica::new().fit(empty(1_000_000, 1_000_000)), "at most 8192");
    assert_rejected(Ica::new().fit(empty(8000, 4_000_000_000)), "GB of memory");
    let jade = Ica::new().solver(Solver::Jade);
    assert_rejected(jade.clone().components(500).fit(empty(1_000_000, 500)), "Picard-O");
    assert_rejected(jade.fit(&Mixture::new(&"U".repeat(140), 300, 5).x), "Picard-O");
}
