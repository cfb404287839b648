//! Data with missing values.

use linalg_core::Seed;
use nmf_ortho::faer::{Mat, mat};
use nmf_ortho::{Form, Model, Observed, OrthoNmf, Orthogonal, Stop};

use crate::common::{are_ground_truth, clustered, distance, forms};

fn hide(x: &Mat<f64>, fraction: f64) -> Mat<f64> {
    let draws = Seed(9).uniform::<f64>(x.nrows(), x.ncols(), 0.0, 1.0);
    Mat::from_fn(
        x.nrows(),
        x.ncols(),
        |i, j| if draws[(i, j)] < fraction { f64::NAN } else { x[(i, j)] },
    )
}

#[test]
fn every_form_recovers_the_clusters_and_the_missing_values() {
    let complete = clustered((160, 60), 4, 0.05, 1);
    for fraction in [0.1, 0.6] {
        let incomplete = hide(&complete, fraction);
        for estimator in forms(4) {
            let context = format!("{fraction} missing, {:?}", estimator.options());
            let [expected, x] = [complete.as_ref(), incomplete.as_ref()].map(|x| {
                match estimator.options().orthogonal {
                    Orthogonal::Weights => x,
                    Orthogonal::Components => x.transpose(),
                }
            });
            let x = Observed::nan_missing(x).unwrap();
            let fit = estimator.fit(&x).unwrap();
            assert_eq!(fit.report.stop, Stop::Converged, "{context}");
            assert!(are_ground_truth(&fit.labels, 4), "{:?}: {context}", fit.labels);
            let error = distance(fit.model.impute(&x).unwrap().as_ref(), expected);
            assert!(error < 0.04, "{error}: {context}");
            if estimator.options().soft.is_none() && estimator.options().loss.is_frobenius() {
                let transformed = fit.model.transform(&x).unwrap();
                assert!(distance(transformed.as_ref(), fit.weights.as_ref()) < 1e-9, "{context}");
            }
        }
    }
}

#[test]
fn a_complete_row_is_transformed_alike_beside_incomplete_ones() {
    let complete = clustered((40, 20), 3, 0.5, 2);
    let mut incomplete = hide(&complete, 0.3);
    incomplete.row_mut(0).copy_from(complete.row(0));
    incomplete.row_mut(1).fill(f64::NAN);
    for estimator in forms(3) {
        let fit = estimator.fit(&complete).unwrap();
        let weights = fit.model.transform(Observed::nan_missing(&incomplete).unwrap()).unwrap();
        assert_eq!(weights.row(0), fit.model.transform(&complete).unwrap().row(0));
        assert_eq!(weights.row(1).norm_max(), 0.0);
    }
}

#[test]
fn a_row_avoids_a_component_of_which_it_observes_almost_nothing() {
    let model =
        Model::new(Form::default(), mat![[1e-9, 1e-9, 1.0], [1.0, 0.9, 0.0]].as_ref()).unwrap();
    let x = Observed::nan_missing(&[[2.0, 2.0, f64::NAN]]).unwrap();
    assert_eq!(model.predict(&x).unwrap(), [Some(1)]);
}

#[test]
fn an_interrupted_fit_resumes_to_the_same_bits() {
    let incomplete = hide(&clustered((60, 20), 5, 1.0, 3), 0.3);
    let x = Observed::nan_missing(&incomplete).unwrap();
    for estimator in [OrthoNmf::new(3), OrthoNmf::new(3).soft(0.1)] {
        let mut checkpoints = None;
        let interrupted =
            estimator.clone().max_iterations(2).fit_resumable(&x, &mut (), &mut checkpoints);
        assert_eq!(interrupted.unwrap().report.stop, Stop::IterationLimit);
        let resumed = estimator.fit_resumable(&x, &mut (), &mut checkpoints).unwrap();
        assert_eq!(resumed.weights, estimator.fit(&x).unwrap().weights);
    }
}
