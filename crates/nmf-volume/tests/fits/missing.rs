//! Data with missing values.

use linalg_core::Seed;
use nmf_volume::faer::Mat;
use nmf_volume::{Model, Observed, Stop, VolumeNmf};

use crate::common::{CRITERIA, Mixture, create_estimators, distance};

fn hide(x: &Mat<f64>, fraction: f64) -> Mat<f64> {
    let draws = Seed(9).uniform::<f64>(x.nrows(), x.ncols(), 0.0, 1.0);
    Mat::from_fn(
        x.nrows(),
        x.ncols(),
        |i, j| if draws[(i, j)] < fraction { f64::NAN } else { x[(i, j)] },
    )
}

#[test]
fn every_model_recovers_the_components_and_the_missing_values() {
    let mixture = Mixture::new((400, 40, 3), 35.0, 1);
    for fraction in [0.1, 0.6] {
        let incomplete = hide(&mixture.x, fraction).map(|&value| value as f32);
        let x = Observed::nan_missing(&incomplete).unwrap();
        for estimator in create_estimators(3) {
            let context = format!("{fraction} missing, {:?}", estimator.options());
            let fit = estimator.fit(&x).unwrap();
            assert_eq!(fit.report.stop, Stop::Converged, "{context}");
            let angle = mixture.angle_of(&fit.model);
            assert!(angle < 1.0, "{angle}°: {context}");
            let imputed = fit.model.impute(&x).unwrap().map(|&value| f64::from(value));
            assert!((imputed - &mixture.x).norm_l2() < 0.02 * mixture.x.norm_l2(), "{context}");
        }
    }
}

#[test]
fn a_row_gets_the_weights_of_a_model_of_its_observed_columns() {
    let mixture = Mixture::new((20, 12, 3), 20.0, 2);
    let incomplete = Mat::from_fn(20, 12, |i, j| if j < 7 { mixture.x[(i, j)] } else { f64::NAN });
    let x = Observed::nan_missing(&incomplete).unwrap();
    for criterion in CRITERIA {
        let narrow = Model::new(criterion, mixture.components.subcols(0, 7)).unwrap();
        let expected = narrow.transform(mixture.x.subcols(0, 7)).unwrap();
        let wide = Model::new(criterion, mixture.components.as_ref()).unwrap();
        assert!(
            distance(wide.transform(&x).unwrap().as_ref(), expected.as_ref()) < 1e-9,
            "{criterion}"
        );
        // A fitted model also has a prior, which its own weights share.
        let fit = VolumeNmf::new(criterion, 3)
            .fixed_components(mixture.components.as_ref())
            .fit(&x)
            .unwrap();
        let transformed = fit.model.transform(&x).unwrap();
        assert!(distance(transformed.as_ref(), fit.weights.as_ref()) < 1e-9, "{criterion}");
    }
}
