//! Interrupted fits.

use std::ops::ControlFlow;

use nmf_ortho::{CheckpointError, NmfError, OrthoNmf, Progress, Solver, Stop};

use crate::common::{clustered, create_all_estimators};

#[test]
fn every_solver_resumes_to_the_bits_of_an_uninterrupted_fit() {
    let x = clustered((40, 24), 5, 1.0, 1);
    let soft = OrthoNmf::new(3).soft(0.05).solver(Solver::Adam).batch_size(16).max_iterations(60);
    for estimator in create_all_estimators(3).into_iter().chain([soft]) {
        let estimator = estimator.best_of(3).seed(2);
        let expected = estimator.fit(&x).unwrap();
        let mut checkpoint = None;
        let mut run_count = 0;
        let actual = loop {
            run_count += 1;
            // Runs of different lengths end in every stage of a fit.
            let mut countdown = (0..run_count % 7 + 1).map(|_| ControlFlow::Continue(()));
            let mut observer = |_: &Progress| countdown.next().unwrap_or(ControlFlow::Break(()));
            let fit = estimator.fit_resumable(&x, &mut observer, &mut checkpoint).unwrap();
            if fit.report.stop != Stop::Cancelled {
                break fit;
            }
        };
        assert!(run_count > 1, "{estimator:?}");
        assert_eq!(
            actual.report.start_objectives, expected.report.start_objectives,
            "{estimator:?}"
        );
        assert_eq!(actual.report.history, expected.report.history, "{estimator:?}");
        assert_eq!(actual.weights, expected.weights, "{estimator:?}");
        assert_eq!(actual.model.components(), expected.model.components(), "{estimator:?}");
    }
}

#[test]
fn a_checkpoint_of_another_solver_with_the_same_initial_state_is_rejected() {
    let x = clustered((40, 24), 5, 1.0, 1);
    let mut checkpoint = None;
    let mut fit = |solver, iteration_limit| {
        let estimator = OrthoNmf::new(3).solver(solver).max_iterations(iteration_limit);
        estimator.fit_resumable(&x, &mut (), &mut checkpoint).map(|fit| fit.report.iterations)
    };
    assert_eq!(fit(Solver::Lagrangian, 5), Ok(5));
    assert_eq!(fit(Solver::Gradient, 9), Err(NmfError::from(CheckpointError::OtherFit).into()));
    assert_eq!(fit(Solver::Lagrangian, 9), Ok(9));
}
