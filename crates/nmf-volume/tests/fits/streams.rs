//! Learning from batches, and fits that are interrupted.

use std::ops::ControlFlow;

use nmf_volume::faer::{Mat, MatRef};
use nmf_volume::{Matching, Model, OnlineVolumeNmf, Progress, Stop, VolumeNmf};

use crate::common::*;

fn feed(online: &mut OnlineVolumeNmf, x: MatRef<'_, f64>, batch: usize) -> Model {
    for first in (0..x.nrows()).step_by(batch) {
        online.partial_fit(x.subrows(first, batch)).unwrap();
    }
    online.model().unwrap()
}

fn angle(a: &Model, b: &Model) -> f64 {
    Matching::new(a.components(), b.components()).unwrap().mean_angle()
}

#[test]
fn a_stream_ends_within_a_degree_of_the_batch_fit() {
    for (samples, batch) in [(500, 50), (12_000, 200)] {
        let x = Mixture::new((samples, 50, 4), 30.0, 1).x * 1e-6;
        for estimator in CRITERIA.map(|criterion| VolumeNmf::new(criterion, 4)) {
            let full = estimator.fit(&x).unwrap().model;
            let streamed = feed(&mut estimator.online(), x.as_ref(), batch);
            assert!(
                angle(&streamed, &full) < 0.3,
                "{}: {}°",
                full.criterion(),
                angle(&streamed, &full)
            );
            assert!((streamed.components().sum() / full.components().sum() - 1.0).abs() < 0.01);
        }
    }
}

#[test]
fn later_batches_move_the_components() {
    let first = Mixture::new((9000, 30, 3), 35.0, 2);
    // One material drifts by several degrees.
    let mut drifted = first.components.clone();
    drifted.row_mut(0).iter_mut().take(10).for_each(|value| *value += 0.3);
    let later = &first.x + &first.weights * (&drifted - &first.components);
    for estimator in CRITERIA.map(|criterion| VolumeNmf::new(criterion, 3)) {
        let (full, mut online) =
            (estimator.fit(&later).unwrap().model, estimator.online().half_life(200.0));
        let before = angle(&feed(&mut online, first.x.subrows(0, 1500), 100), &full);
        let after = angle(&feed(&mut online, later.as_ref(), 100), &full);
        assert!(
            before > 3.0 && after < 0.6 * before,
            "{}: from {before}° to {after}°",
            full.criterion()
        );
    }
}

#[test]
fn a_saved_stream_carries_on_and_a_bad_batch_changes_nothing() {
    let x = Mixture::new((1200, 10, 2), 30.0, 3).x;
    for seen in [200, 1100] {
        let mut online = VolumeNmf::min_vol(2).online();
        assert!(online.model().is_err());
        feed(&mut online, x.subrows(0, seen), 100);
        let mut restored = VolumeNmf::min_vol(2).online().restore(&online.save().unwrap()).unwrap();
        for bad in [Mat::full(2, 10, -1.0), Mat::full(2, 10, f64::NAN), Mat::ones(2, 9)] {
            assert!(online.partial_fit(&bad).is_err());
        }
        assert_eq!(
            feed(&mut restored, x.as_ref(), 300).components(),
            feed(&mut online, x.as_ref(), 300).components()
        );
    }
}

#[test]
fn a_fit_that_is_interrupted_again_and_again_has_the_same_bits() {
    let x = Mixture::new((120, 60, 3), 30.0, 4).x;
    for estimator in create_estimators(3).map(|estimator| estimator.best_of(2).max_iterations(120))
    {
        let (mut saved, mut calls) = (None, 0);
        let resumed = loop {
            let mut allowed = 0..17;
            let mut observer = |_: &Progress| {
                allowed.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
            };
            let fit = estimator.fit_resumable(&x, &mut observer, &mut saved).unwrap();
            calls += 1;
            if fit.report.stop != Stop::Cancelled {
                break fit;
            }
        };
        let full = estimator.fit(&x).unwrap();
        assert!(calls > 3 && resumed.weights == full.weights, "{estimator:?}");
        assert_eq!(
            (resumed.report.history, resumed.diagnostics.stages),
            (full.report.history, full.diagnostics.stages)
        );
    }
}
