//! Target rotation, and criteria that are written against the public trait.

use fit_core::Stored;
use latent_fa::faer::Mat;
use latent_fa::{Criterion, FactorAnalysis, Model, Rotation, RotationCriterion, Target, Thin};
use linalg_core::{multiply, polar};

use crate::common::*;

/// Zero for each loading that `pattern` lacks, with its factors in this `order`. The rest are free.
fn create_zero_target(order: [usize; 3]) -> Mat<f64> {
    Mat::from_fn(12, 3, |i, j| if i % 3 == order[j] { f64::NAN } else { 0.0 })
}

fn save_and_load(model: &Model) -> Model {
    let (settings, arrays) = model.to_record();
    let text = serde_json::to_string(&settings).unwrap();
    Model::from_record(serde_json::from_str(&text).unwrap(), &arrays).unwrap()
}

#[test]
fn an_oblique_target_recovers_the_pattern_in_its_own_order() {
    let x = synthetic(20_000, 12, 3, 1);
    for order in [[0, 1, 2], [2, 0, 1]] {
        let target = Target::oblique(create_zero_target(order).as_ref());
        let model = FactorAnalysis::new(3).rotation_criterion(target).fit(&x).unwrap().model;
        let expected = Mat::from_fn(12, 3, |i, j| pattern(12, 3)[(i, order[j])]);
        assert!(
            max_difference(model.loadings(), expected.as_ref()) < 0.03,
            "{:.2?}",
            model.loadings()
        );
        assert!((model.factor_correlations()[(0, 1)] - 0.3).abs() < 0.03);
        assert_eq!(save_and_load(&model).loadings(), model.loadings());
    }
}

#[test]
fn a_complete_orthogonal_target_gives_the_procrustes_solution() {
    let unrotated = FactorAnalysis::new(3).fit(&synthetic(500, 12, 3, 2)).unwrap().model;
    // The negative column must keep its sign.
    let values = Mat::from_fn(12, 3, |i, j| pattern(12, 3)[(i, (j + 1) % 3)] * [1.0, -1.0, 1.0][j]);
    let (model, is_converged) =
        unrotated.rotated_by(&Target::orthogonal(values.as_ref()), 0).unwrap();
    let axes = polar(multiply(unrotated.loadings().transpose(), values.as_ref()).as_ref()).unwrap();
    let expected = multiply(unrotated.loadings(), axes.as_ref());
    assert!(is_converged && max_difference(model.loadings(), expected.as_ref()) < 1e-5);
}

#[test]
fn a_single_factor_takes_the_sign_of_its_target() {
    let unrotated = FactorAnalysis::new(1).fit(&synthetic(300, 5, 1, 5)).unwrap().model;
    for create_target in [Target::oblique, Target::orthogonal] {
        for sign in [1.0, -1.0] {
            let target = create_target(Mat::full(5, 1, 0.7 * sign).as_ref());
            let (model, is_converged) = unrotated.rotated_by(&target, 0).unwrap();
            assert!(is_converged);
            let expected = unrotated.loadings() * sign;
            assert!(max_difference(model.loadings(), expected.as_ref()) < 1e-12);
        }
    }
}

#[test]
fn a_target_that_does_not_determine_a_rotation_is_rejected() {
    let x = synthetic(300, 12, 3, 3);
    let fit = |target| FactorAnalysis::new(3).rotation_criterion(target).fit(&x);
    assert_rejected(fit(Target::oblique(Mat::zeros(12, 2).as_ref())), "got 12 × 2");
    assert_rejected(fit(Target::oblique(Mat::full(12, 3, f64::INFINITY).as_ref())), "infinite");
    let triangle = Mat::from_fn(12, 3, |i, j| if i < j { 0.0 } else { f64::NAN });
    assert_rejected(fit(Target::oblique(triangle.as_ref())), "at least k − 1 = 2");
    assert_rejected(fit(Target::orthogonal(Mat::full(12, 3, f64::NAN).as_ref())), "at least 0, 1");
    let loadings = fit(Target::orthogonal(triangle.as_ref())).unwrap().model.loadings().to_owned();
    assert!([(0, 1), (0, 2), (1, 2)].iter().all(|&index| loadings[index].abs() < 1e-4));

    let without_values = Rotation::new(Criterion::Target { is_oblique: true });
    assert_rejected(FactorAnalysis::new(3).rotation(without_values).fit(&x), "no matching");
}

/// −¼ Σ l⁴, which is quartimax.
#[derive(Debug)]
struct FourthPowers;

impl RotationCriterion for FourthPowers {
    fn is_oblique(&self) -> bool {
        false
    }

    fn differentiate(&self, loadings: &mut Thin<f64>) -> f64 {
        let value = -0.25 * loadings.as_mat().map(|loading| loading.powi(4)).sum();
        loadings
            .update_rows(|_, row| row.iter_mut().for_each(|loading| *loading = -loading.powi(3)));
        value
    }
}

#[test]
fn a_custom_criterion_gets_the_search_the_options_and_the_model_file() {
    let x = synthetic(500, 12, 3, 4);
    for kaiser in [false, true] {
        let expected =
            FactorAnalysis::new(3).rotation(Rotation::quartimax().kaiser(kaiser)).fit(&x).unwrap();
        let rotation = Rotation::new(FourthPowers.label()).kaiser(kaiser);
        let estimator = FactorAnalysis::new(3).rotation_criterion(FourthPowers).rotation(rotation);
        let model = save_and_load(&estimator.fit(&x).unwrap().model);
        assert!(max_difference(model.loadings(), expected.model.loadings()) < 1e-5);
    }
}
