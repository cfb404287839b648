//! Fits that are interrupted, and data that are never in memory.

use std::ops::ControlFlow;

use nmf_mu::faer::Mat;
use nmf_mu::{CheckpointError, Fit, Matrix, Nmf, NmfError, Progress, Solver, Stop};

use crate::common::*;

fn essentials(fit: &Fit<f32>) -> impl PartialEq + use<> {
    let report = fit.report.clone();
    (
        fit.weights.clone(),
        fit.model.components().to_owned(),
        report.history,
        report.start_objectives,
        report.stop,
    )
}

#[test]
fn a_fit_that_is_interrupted_again_and_again_has_the_same_bits() {
    let x = cast::<f64, f32>(synthetic(40, 25, 4, 0.3).as_ref());
    for estimator in every_solver(4).map(|estimator| estimator.best_of(3).max_iterations(25)) {
        let (mut saved, mut calls) = (None, 0);
        let resumed = loop {
            let mut allowed = 0..4;
            let mut observer = |_: &Progress| {
                allowed.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
            };
            let fit = estimator.fit_resumable(&x, &mut observer, &mut saved).unwrap();
            calls += 1;
            if fit.report.stop != Stop::Cancelled {
                break fit;
            }
        };
        assert!((10..30).contains(&calls), "{calls} calls of {estimator:?}");
        assert!(essentials(&resumed) == essentials(&estimator.fit(&x).unwrap()), "{estimator:?}");
    }
}

#[test]
fn only_the_stop_rules_may_change() {
    let (x, estimator, mut saved) =
        (cast::<f64, f32>(synthetic(30, 20, 3, 0.3).as_ref()), Nmf::new(3), None);
    estimator.clone().max_iterations(3).fit_resumable(&x, &mut (), &mut saved).unwrap();
    let rejection = |estimator: &Nmf, x: &Mat<f32>, mut saved: Option<Vec<u8>>| {
        let before = saved.clone();
        let error = estimator.fit_resumable(x, &mut (), &mut saved).unwrap_err();
        assert_eq!(saved, before);
        error
    };
    let other_fit = NmfError::Checkpoint(CheckpointError::OtherFit);
    for other in
        [Nmf::new(4), estimator.clone().solver(Solver::Hals), estimator.clone().l1_weights(0.1)]
    {
        assert_eq!(rejection(&other, &x, saved.clone()), other_fit);
    }
    assert_eq!(rejection(&estimator, &x.reverse_rows().to_owned(), saved.clone()), other_fit);
    let bytes = saved.clone().unwrap();
    let mut flipped = bytes.clone();
    flipped[200] ^= 1;
    for damaged in [Vec::new(), bytes[..bytes.len() / 2].to_vec(), flipped] {
        assert_eq!(rejection(&estimator, &x, Some(damaged)), CheckpointError::Damaged.into());
    }
    let longer = estimator.fit_resumable(&x, &mut (), &mut saved).unwrap();
    assert!(
        longer.report.iterations > 3
            && essentials(&longer) == essentials(&estimator.fit(&x).unwrap())
    );
}

#[test]
fn integers_converted_tile_by_tile_give_the_bits_of_a_copy() {
    let (rows, cols) = (700, 90);
    let plain = synthetic(rows, cols, 4, 0.3);
    let counts: Vec<i16> = (0..rows * cols)
        .map(|index| (100.0 * plain[(index / cols, index % cols)]) as i16 - 1)
        .collect();
    let copy: Vec<f32> = counts.iter().map(|&count| count.into()).collect();
    let streamed = Matrix::streamed(rows, cols, |row, first, out: &mut [f32]| {
        out.iter_mut()
            .zip(&counts[row * cols + first..])
            .for_each(|(out, &count)| *out = count.into());
    });
    for estimator in
        every_solver(4).map(|estimator| estimator.clip_negative(true).max_iterations(4))
    {
        let expected = estimator.fit(Matrix::from_rows(&copy, rows, cols).unwrap()).unwrap();
        assert!(
            essentials(&estimator.fit(streamed.clone().out_of_core()).unwrap())
                == essentials(&expected),
            "{estimator:?}"
        );
    }
}
