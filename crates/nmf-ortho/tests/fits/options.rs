//! Stop rules, restarts, penalties, and what is rejected.

use std::ops::ControlFlow;
use std::time::Duration;

use nmf_ortho::faer::{Mat, mat};
use nmf_ortho::{Form, Loss, Model, OrthoNmf, Orthogonal, Progress, Solver, Start, Stop};

use crate::common::{
    clustered, create_all_estimators, create_hard_estimators, distance, forms, product,
};

/// No clusters to speak of, so that fits take a while and starts differ.
fn vague() -> Mat<f64> {
    clustered((100, 80), 50, 2.0, 1)
}

#[test]
fn a_hard_fit_is_feasible_however_it_is_cut_short() {
    let x = vague();
    for estimator in
        create_hard_estimators(5).into_iter().map(|estimator| estimator.start(Start::Random))
    {
        let mut cancel = |progress: &Progress| match progress.iteration {
            1 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        for (fit, stop) in [
            (estimator.clone().max_iterations(0).fit(&x), Stop::IterationLimit),
            (estimator.clone().time_limit(Duration::ZERO).best_of(3).fit(&x), Stop::TimeLimit),
            (estimator.fit_observed(&x, &mut cancel), Stop::Cancelled),
        ] {
            let fit = fit.unwrap();
            assert_eq!((fit.report.stop, fit.report.converged()), (stop, false));
            assert!(fit.orthogonality_error < 1e-12 && fit.weights.as_ref().min() >= Some(0.0));
            assert!(fit.report.objective <= fit.report.history[fit.report.iterations] + 1e-9);
        }
    }
}

#[test]
fn the_error_target_and_the_factor_change_end_a_fit_early() {
    let x = vague();
    for estimator in forms(5).into_iter().chain([OrthoNmf::new(5).solver(Solver::Penalty)]) {
        let estimator = estimator.start(Start::Random);
        let full = estimator.fit(&x).unwrap();
        let first_error = estimator.clone().max_iterations(0).fit(&x).unwrap().relative_error;
        let target = full.relative_error.midpoint(first_error);
        let near = estimator.clone().error_target(target).fit(&x).unwrap();
        assert!(
            near.report.stop == Stop::ErrorTarget && near.relative_error <= target,
            "{estimator:?}"
        );
        let still = estimator.clone().tolerance(0.0).factor_change(0.9).fit(&x).unwrap();
        assert_eq!(still.report.stop, Stop::FactorChange, "{estimator:?}");
    }
}

#[test]
fn restarts_differ_and_the_best_is_kept() {
    let x = clustered((100, 60), 100, 2.0, 1);
    for estimator in forms(8).into_iter().chain([OrthoNmf::new(8).solver(Solver::Penalty)]) {
        let report = estimator.clone().best_of(4).fit(&x).unwrap().report;
        let objectives = &report.start_objectives;
        assert_eq!(objectives[0], estimator.fit(&x).unwrap().report.start_objectives[0]);
        assert!(objectives[1..].iter().any(|other| (other / objectives[0] - 1.0).abs() > 1e-6));
        assert!(objectives.iter().all(|&other| report.objective <= other * (1.0 + 1e-12)));
    }
}

#[test]
fn a_warm_start_carries_on_from_an_earlier_fit() {
    let x = vague() * 1e6;
    for estimator in forms(5) {
        let first = estimator.clone().start(Start::Random).seed(3).fit(&x).unwrap();
        let again = estimator.warm_start(first.weights.as_ref(), first.model.components()).fit(&x);
        let decrease = 1.0 - again.unwrap().report.history[0] / first.report.objective;
        assert!((-1e-12..1e-3).contains(&decrease), "{decrease}");
    }
}

#[test]
fn l2_shrinks_the_product_and_cannot_be_dodged() {
    let x = clustered((40, 20), 3, 0.5, 2);
    for estimator in
        forms(3).into_iter().filter(|estimator| estimator.options().loss.is_frobenius())
    {
        let (free, fit) = (estimator.fit(&x).unwrap(), estimator.clone().l2(0.25).fit(&x).unwrap());
        let shrinkage = product(&fit).norm_l2() / product(&free).norm_l2();
        assert!((0.79..0.9).contains(&shrinkage), "{estimator:?}: {shrinkage}");
        assert!(
            (fit.report.history[fit.report.iterations] / fit.report.objective - 1.0).abs() < 1e-4
        );
        if estimator.options().soft.is_none() {
            assert!(distance(product(&fit).as_ref(), (product(&free) / 1.25).as_ref()) < 1e-3);
            let penalty = 0.125 * product(&fit).squared_norm_l2();
            assert!((fit.report.objective - fit.loss - penalty).abs() < 1e-10);
            let again = fit.model.transform(&x).unwrap();
            assert!(distance(again.as_ref(), fit.weights.as_ref()) < 1e-12);
        }
    }
}

#[test]
fn a_model_is_its_form_and_its_components() {
    let x = vague();
    for estimator in forms(4) {
        let model = estimator.fit(&x).unwrap().model;
        let rebuilt = Model::new(model.form(), model.components()).unwrap();
        assert_eq!(rebuilt.transform(&x), model.transform(&x));
    }
    let form = Form { orthogonal: Orthogonal::Components, ..Form::default() };
    let error = Model::new(form, mat![[1.0, 1.0], [0.0, 1.0]].as_ref()).unwrap_err();
    assert!(error.to_string().contains("several use column 1"));
}

#[test]
fn negative_entries_are_located_or_clipped() {
    let (x, clipped) =
        ([[1.0, 2.0], [3.0, -1.0], [0.0, 2.0]], [[1.0, 2.0], [3.0, 0.0], [0.0, 2.0]]);
    for estimator in create_all_estimators(2) {
        let message = estimator.fit(&x).unwrap_err().to_string();
        assert!(message.contains("row 1, column 1") && message.contains("clip_negative"));
        let expected = estimator.fit(&clipped).unwrap();
        assert!(expected.model.transform(&x).is_err());
        let fit = estimator.clip_negative(true).fit(&x).unwrap();
        assert_eq!(fit.weights, expected.weights);
        assert_eq!(fit.model.transform(&x), expected.model.transform(&clipped));
    }
}

#[test]
fn bad_options_are_named() {
    let x = clustered((6, 4), 2, 0.1, 0);
    let create_estimator = || OrthoNmf::new(2);
    let counts = || create_estimator().loss(Loss::KullbackLeibler);
    for (estimator, expected) in [
        (OrthoNmf::new(0), "k must be between 1 and"),
        (OrthoNmf::new(7), "a row of the data for each component, so k can be at most 6"),
        (OrthoNmf::new(5).orthogonal(Orthogonal::Components), "at most 4"),
        (create_estimator().soft(1.5), "between 0 and 1"),
        (create_estimator().soft(f64::NAN), "between 0 and 1"),
        (create_estimator().l2(-1.0), "l2"),
        (create_estimator().best_of(0), "starts"),
        (create_estimator().tolerance(f64::NAN), "tolerance"),
        (create_estimator().batch_size(0), "batch_size"),
        (create_estimator().batch_size(2).solver(Solver::Penalty), "takes no batches"),
        (create_estimator().soft(0.1).solver(Solver::Lagrangian), "no soft form"),
        (create_estimator().loss(Loss::ItakuraSaito), "not Itakura–Saito"),
        (counts().soft(0.1), "the soft form"),
        (counts().batch_size(2), "combined with batches"),
        (counts().l2(0.1), "an L2 penalty"),
        (counts().solver(Solver::Adam), "other than alternation"),
        (create_estimator().warm_start(x.subcols(0, 2), x.subrows(0, 3)), "must be 2 × 4"),
    ] {
        let message = estimator.fit(&x).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
