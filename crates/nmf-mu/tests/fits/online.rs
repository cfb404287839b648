//! Learning from batches.

use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Model, Nmf, NmfError, OnlineNmf, PenaltyUnits, Real};

use crate::common::*;

const LOSSES: [Loss; 2] = [Loss::Frobenius, Loss::KullbackLeibler];

fn feed<T: Real>(online: &mut OnlineNmf<T>, x: &Mat<T>, batch: usize) -> Model<T> {
    for first in (0..x.nrows()).step_by(batch) {
        online.partial_fit(x.subrows(first, batch.min(x.nrows() - first))).unwrap();
    }
    online.model().unwrap()
}

fn error<T: Real>(model: &Model<T>, x: &Mat<T>) -> f64 {
    let rebuilt = model.inverse_transform(model.transform(x).unwrap().as_ref()).unwrap();
    distance(&cast(rebuilt.as_ref()), &cast(x.as_ref()))
}

#[test]
fn one_pass_nears_the_batch_fit_whatever_the_size_of_a_batch() {
    let x = cast::<f64, f32>(synthetic(3000, 40, 4, 0.2).as_ref());
    for loss in LOSSES {
        let best = Nmf::new(4).loss(loss).fit(&x).unwrap().relative_error;
        for batch in [1, 10, 200] {
            let actual = error(&feed(&mut Nmf::new(4).loss(loss).online(), &x, batch), &x);
            assert!(actual < 1.03 * best, "{loss} in batches of {batch}: {actual}, not {best}");
        }
    }
}

#[test]
fn passes_converge_to_the_penalised_objective() {
    let x = synthetic(1500, 30, 3, 0.2);
    for estimator in LOSSES
        .map(|loss| Nmf::new(3).loss(loss).l1_weights(0.05).l1_components(0.03).l2_weights(0.02))
    {
        let (best, mut online) = (estimator.fit(&x).unwrap(), estimator.clone().online());
        let fit = online.fit(&x, 100, &mut ()).unwrap();
        assert!(
            fit.report.converged() && fit.report.objective < 1.01 * best.report.objective,
            "{estimator:?}"
        );
        assert_eq!(fit.model.transform(&x).unwrap(), fit.weights);
        let model = online.model().unwrap();
        let rebuilt = model.inverse_transform(model.transform(&x).unwrap().as_ref()).unwrap();
        assert!(distance(&rebuilt, &product(&fit)) < 0.02, "{estimator:?}");
    }
}

#[test]
fn units_only_rescale_the_model() {
    let x = synthetic(400, 20, 3, 0.2);
    for loss in LOSSES {
        let components = |scale: f64| {
            feed(&mut Nmf::new(3).loss(loss).online(), &(&x * scale), 50).components().to_owned()
        };
        assert!(distance(&components(1e-12), &components(1e6)) < 1e-6, "{loss}");
    }
}

#[test]
fn a_half_life_follows_data_that_change() {
    let before = synthetic(3000, 30, 3, 0.05);
    let after = Mat::from_fn(200, 30, |i, j| before[(i, j)] * (1 + j % 3) as f64);
    for loss in LOSSES {
        let [steady, nimble] =
            [Nmf::new(3).loss(loss).online(), Nmf::new(3).loss(loss).online().half_life(20.0)].map(
                |mut online| {
                    feed(&mut online, &before, 100);
                    error(&feed(&mut online, &after, 10), &after)
                },
            );
        assert!(nimble < 0.06 && steady > 2.0 * nimble, "{loss}: {nimble} and {steady}");
    }
}

#[test]
fn columns_and_parts_that_come_late_are_learned() {
    // The first rows use two of the three parts, and the third has columns of its own.
    let part = |i: usize| if i < 100 { i % 2 } else { i % 3 };
    let x = Mat::from_fn(3000, 12, |i, j| {
        if j / 4 == part(i) { (1 + i % 5) as f64 * (1 + j % 4) as f64 } else { 0.0 }
    });
    for loss in LOSSES {
        let actual = error(&feed(&mut Nmf::new(3).loss(loss).online(), &x, 50), &x);
        assert!(actual < 0.02, "{loss}: {actual}");
    }
}

#[test]
fn a_saved_fit_carries_on_and_a_bad_batch_changes_nothing() {
    let (x, estimator) = (
        synthetic(200, 10, 2, 0.2),
        Nmf::new(2).l1_weights(0.1).penalty_units(PenaltyUnits::Absolute),
    );
    let mut online = estimator.clone().online();
    online.partial_fit(&Mat::<f64>::zeros(3, 10)).unwrap();
    assert_eq!(online.model().unwrap_err(), NmfError::NothingLearned);
    feed(&mut online, &x, 50);
    let saved = online.save().unwrap();
    for bad in [
        Mat::full(2, 10, -1.0),
        Mat::full(2, 10, f64::NAN),
        Mat::ones(2, 9),
        Mat::zeros(0, 10),
        Mat::full(2, 10, 1e90),
    ] {
        assert!(online.partial_fit(&bad).is_err());
    }
    let mut restored = estimator.online().restore(&saved).unwrap();
    assert_eq!(feed(&mut restored, &x, 50).components(), feed(&mut online, &x, 50).components());
    assert_eq!(restored.rows_seen(), 400);
    assert!(Nmf::new(3).online::<f64>().restore(&saved).is_err());
    let rejection = Nmf::new(2).loss(Loss::ItakuraSaito).online().partial_fit(&x);
    assert!(matches!(rejection, Err(NmfError::Unsupported(_))));
}
