//! The stored format, for every kind of model. The tests are here because this crate has them all.

mod damage;
pub mod version_1;

use fit_core::Stored;
use latent_fa::{Correlations, FactorAnalysis, Rotation};
use linalg_core::Seed;
use linalg_core::faer::Mat;
use nmf_mu::{Loss, Nmf, PenaltyUnits};
use nmf_ortho::{OrthoNmf, Orthogonal};
use nmf_volume::VolumeNmf;
use unmix_io::ModelFile;

/// Positive, and of rank 2 but for noise.
fn data() -> Mat<f64> {
    let draw = |seed, rows, cols| Seed(seed).uniform::<f64>(rows, cols, 0.05, 1.0).to_mat();
    draw(1, 60, 2) * draw(2, 2, 5) + draw(3, 60, 5) * 0.2
}

fn reopened<M: Stored, N: Stored>(model: &M) -> N {
    ModelFile::from_bytes(&ModelFile::new(model).to_bytes().unwrap()).unwrap().model().unwrap()
}

#[test]
fn a_reopened_nmf_gives_the_same_bits() {
    let (x, single) = (data(), data().map(|&value| value as f32));
    let penalised = Nmf::new(3).l1_weights(0.05).l2_weights(0.02).l1_components(0.03);
    let estimators = [
        Nmf::new(3).clip_negative(true),
        penalised.clone().loss(Loss::KullbackLeibler),
        penalised.loss(Loss::Beta(0.7)).penalty_units(PenaltyUnits::Absolute),
    ];
    for estimator in estimators {
        let fit = estimator.fit(&x).unwrap();
        let model: nmf_mu::Model<f64> = reopened(&fit.model);
        assert_eq!((model.transform(&x).unwrap(), model.loss()), (fit.weights, fit.model.loss()));
        assert_eq!(model.transform(&-&x).is_ok(), estimator.options().clip_negative);

        let fit = estimator.fit(&single).unwrap();
        let model: nmf_mu::Model<f32> = reopened(&fit.model);
        assert_eq!(model.transform(&single).unwrap(), fit.weights);
        let widened = reopened::<_, nmf_mu::Model<f64>>(&fit.model).transform(&x).unwrap();
        assert!((widened - fit.weights.map(|&weight| f64::from(weight))).norm_max() < 1e-3);
    }
}

#[test]
fn the_other_kinds_do_too() {
    let x = data();
    for estimator in
        [VolumeNmf::min_vol(2), VolumeNmf::max_vol(2), VolumeNmf::normalized_max_vol(2)]
    {
        let model = estimator.fit(&x).unwrap().model;
        let again: nmf_volume::Model = reopened(&model);
        assert_eq!(
            (again.criterion(), again.transform(&x)),
            (model.criterion(), model.transform(&x))
        );
    }

    let estimator = OrthoNmf::new(2);
    let counts = estimator.clone().loss(Loss::KullbackLeibler);
    for estimator in
        [estimator.clone().soft(0.1).l2(0.2), estimator.orthogonal(Orthogonal::Components), counts]
    {
        let model = estimator.fit(&x).unwrap().model;
        let again: nmf_ortho::Model<f64> = reopened(&model);
        assert_eq!((again.form(), again.transform(&x)), (model.form(), model.transform(&x)));
    }

    let model = ica::Ica::new().components(3).fit(&x).unwrap().model;
    let again: ica::Model = reopened(&model);
    assert_eq!(
        (again.remove(&x, &[1]), again.kurtosis()),
        (model.remove(&x, &[1]), model.kurtosis())
    );

    let correlations = Correlations::pearson(&x, Default::default()).unwrap();
    let correlations = Correlations::from_matrix(correlations.matrix(), 60).unwrap();
    for rotation in [Rotation::varimax().raw(true), Rotation::geomin(), Rotation::promax()] {
        let estimator = FactorAnalysis::new(2).rotation(rotation);
        for model in [estimator.fit(&x), estimator.fit_correlations(&correlations)]
            .map(|fit| fit.unwrap().model)
        {
            let again: latent_fa::Model = reopened(&model);
            assert_eq!(
                (again.transform(&x), again.rotation()),
                (model.transform(&x), Some(rotation))
            );
            assert_eq!(again.loadings(), model.loadings());
        }
    }
}

#[test]
fn other_entries_are_kept_and_do_not_disturb_the_model() {
    let mut file = ModelFile::new(&Nmf::new(2).fit(&data()).unwrap().model);
    file.metadata.insert("columns".into(), r#"["a","b","c","d","é"]"#.into());
    file.arrays.0.insert("mine/scales".into(), fit_core::Array::vector(&[0.1, 0.2]));
    let again = ModelFile::from_bytes(&file.to_bytes().unwrap()).unwrap();
    assert!(again == file && again.model::<nmf_mu::Model<f64>>().is_ok());
    assert!(again.model::<ica::Model>().unwrap_err().to_string().contains("kind `nmf`, not `ica`"));
}
