//! Every estimator against every feature: the result is that of the plain fit, or the error is
//! `Unsupported`. The tests live here because no other crate depends on all the methods.

use std::ops::ControlFlow;

use fit_core::{Estimator, Feature, Progress};
use ica::Ica;
use latent_fa::FactorAnalysis;
use linalg_core::cluster::testing::fit_on_ranks;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Observed, Seed, Share};
use nmf_mu::{Loss, Nmf};
use nmf_ortho::{OrthoNmf, Orthogonal};
use nmf_volume::VolumeNmf;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MANUAL: &str = include_str!("../../../../docs/choosing-a-method.md");

/// Three materials of different abundance, mostly pure, so that every method has one solution.
fn create_data() -> Mat<f64> {
    let draws = Seed(1).uniform::<f64>(2000, 13, 0.0, 1.0);
    Mat::from_fn(2000, 12, |i, j| {
        let material = [0, 0, 0, 0, 1, 1, 2][i % 7];
        let impurity = if i % 5 == 0 { 0.3 * draws[(i, 12)] } else { 0.0 };
        let get_band =
            |material: usize| f64::from(j / 4 == material % 3) * (1.0 + 0.2 * (j % 4) as f64);
        (1.0 - impurity) * get_band(material)
            + impurity * get_band(material + 1)
            + 0.03 * draws[(i, j)]
    })
}

/// The fit of `x` through `feature`, or `None` if this build cannot provide that.
fn fit_with<E: Estimator<Fit<f64>: Send>>(
    estimator: &E,
    x: &Mat<f64>,
    feature: Feature,
) -> Option<Result<E::Fit<f64>, E::Error>> {
    Some(match feature {
        Feature::MissingValues => estimator.run(
            &Observed::masked(x, |i, j| (i * 5 + j * 3) % 23 > 0).unwrap(),
            &mut (),
            None,
        ),
        Feature::Online => estimator.run_online(&x.into(), 100, &mut ()),
        Feature::Checkpoints => {
            let mut checkpoints = None;
            let mut cancel = |progress: &Progress| match progress.iteration {
                0 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            };
            let interrupted = estimator.run::<f64>(&x.into(), &mut cancel, Some(&mut checkpoints));
            assert_eq!(checkpoints.is_some(), interrupted.is_ok());
            estimator.run(&x.into(), &mut (), Some(&mut checkpoints))
        }
        Feature::Distributed => fit_on_ranks(&[2, 0, 3], x.nrows(), |cluster, rows| {
            let share = Share::new(x.subrows(rows.start, rows.len()), cluster).unwrap();
            estimator.run_distributed(&share, &mut (), None)
        })
        .remove(0),
        #[cfg(feature = "gpu")]
        Feature::Device => {
            static GPU: std::sync::LazyLock<unmix_gpu::Gpu> =
                std::sync::LazyLock::new(|| unmix_gpu::Gpu::open().unwrap());
            let uploaded = GPU.upload(x).unwrap();
            let before = GPU.transfers();
            let fit = estimator.run(&uploaded, &mut (), None);
            assert_eq!(GPU.transfers() != before, fit.is_ok());
            fit
        }
        #[cfg(not(feature = "gpu"))]
        Feature::Device => return None,
        other => panic!("no test runs {other}"),
    })
}

/// `get_result` gives a matrix that identifies the model.
fn assert_conforms<E>(estimator: &E, get_result: impl Fn(&E::Fit<f64>) -> MatRef<'_, f64>)
where
    E: Estimator<Fit<f64>: Send, Error: PartialEq> + std::fmt::Debug,
{
    let x = create_data();
    let plain_fit = estimator.run(&(&x).into(), &mut (), None).unwrap();
    let expected = get_result(&plain_fit);
    for feature in Feature::ALL {
        let Some(fit) = fit_with(estimator, &x, feature) else { continue };
        if let Err(unsupported) = estimator.capabilities().require([feature]) {
            assert_eq!(fit.err(), Some(unsupported.into()), "{feature}: {estimator:?}");
            continue;
        }
        // Missing values and batches change the estimate, and the other features only its rounding.
        let tolerance = match feature {
            Feature::MissingValues | Feature::Online => 0.02,
            Feature::Checkpoints => 0.0,
            _ => 1e-5,
        };
        let error = (get_result(&fit.unwrap()) - expected).norm_l2() / expected.norm_l2();
        assert!(error <= tolerance, "{feature} changes the result by {error}: {estimator:?}");
    }
    let incomplete = Observed::masked(&x, |i, j| i != j).unwrap();
    let unsupported = estimator.capabilities().require([Feature::MissingValues, Feature::Online]);
    assert!(unsupported.is_err());
    assert!(
        estimator
            .run_online(&incomplete, 100, &mut ())
            .err()
            .unwrap()
            .to_string()
            .contains("does not support")
    );
}

#[test]
fn plain_nmf_conforms() {
    for loss in [Loss::Frobenius, Loss::KullbackLeibler, Loss::Beta(1.5)] {
        assert_conforms(&Nmf::new(3).loss(loss), |fit| fit.model.components());
    }
}

#[test]
fn orthogonal_nmf_conforms() {
    for estimator in [
        OrthoNmf::new(3),
        OrthoNmf::new(3).orthogonal(Orthogonal::Components),
        OrthoNmf::new(3).loss(Loss::KullbackLeibler),
        OrthoNmf::new(3).soft(0.1),
        OrthoNmf::new(3).batch_size(500),
    ] {
        assert_conforms(&estimator, |fit| fit.model.components());
    }
}

#[test]
fn volume_nmf_conforms() {
    for estimator in
        [VolumeNmf::min_vol(3), VolumeNmf::max_vol(3), VolumeNmf::normalized_max_vol(3)]
    {
        assert_conforms(&estimator, |fit| fit.model.components());
    }
}

#[test]
fn factor_analysis_conforms() {
    assert_conforms(&FactorAnalysis::new(2), |fit| fit.model.loadings());
}

#[test]
fn ica_conforms() {
    for solver in [ica::Solver::PicardO, ica::Solver::Sobi { lag_count: 3 }] {
        assert_conforms(&Ica::new().components(2).solver(solver), |fit| fit.model.unmixing());
    }
}

#[test]
fn the_table_in_the_manual_lists_the_capabilities() {
    assert!(MANUAL.contains("| | NMF | Orthogonal | Volume | Factor analysis | ICA |"));
    let capabilities = [
        Nmf::new(1).capabilities(),
        OrthoNmf::new(1).capabilities(),
        VolumeNmf::min_vol(1).capabilities(),
        FactorAnalysis::new(1).capabilities(),
        Ica::new().capabilities(),
    ];
    let titles = [
        "| Missing values",
        "| [A stream of rows]",
        "| [Checkpoints]",
        "| [A GPU]",
        "| [Many machines]",
    ];
    for (feature, title) in Feature::ALL.into_iter().zip(titles) {
        let row = MANUAL.lines().find(|line| line.starts_with(title)).unwrap();
        let actual = Vec::from_iter(row.split('|').skip(2).take(5).map(str::trim));
        let expected = capabilities
            .each_ref()
            .map(|method| if method.supports(feature) { "Yes" } else { "No" });
        assert_eq!(actual, expected, "{feature}");
    }
}

#[test]
fn every_model_survives_serde_and_rejects_another_kind() {
    fn assert_round_trip<M: Serialize + DeserializeOwned>(
        model: &M,
        transform: impl Fn(&M) -> Mat<f64>,
    ) {
        let mut json = serde_json::json!(model);
        assert_eq!(transform(&serde_json::from_value(json.clone()).unwrap()), transform(model));
        json[0] = "other".into();
        assert!(serde_json::from_value::<M>(json).is_err());
    }
    let x = &create_data();
    assert_round_trip(&Nmf::new(3).l1_weights(0.1).fit(x).unwrap().model, |model| {
        model.transform(x).unwrap()
    });
    assert_round_trip(&OrthoNmf::new(3).fit(x).unwrap().model, |model| model.transform(x).unwrap());
    assert_round_trip(&VolumeNmf::min_vol(3).fit(x).unwrap().model, |model| {
        model.transform(x).unwrap()
    });
    assert_round_trip(&Ica::new().components(2).fit(x).unwrap().model, |model| {
        model.transform(x).unwrap()
    });
    let factor_model = FactorAnalysis::new(2).fit(x).unwrap().model;
    assert_round_trip(&factor_model, |model| model.scores(x, Default::default()).unwrap());
}
