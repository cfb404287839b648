//! From the same initial factors, the GPU takes the processor's steps.

use linalg_core::Real;
use nmf_mu::{Loss, Nmf, Report, Solver, Start};

use super::common::{GPU, LOSSES, Sample, assert_close};
use crate::MAX_COMPONENT_COUNT;

const METHODS: [(Solver, Loss); 5] = [
    (Solver::Accelerated, Loss::Frobenius),
    (Solver::Hals, Loss::Frobenius),
    (Solver::Multiplicative, Loss::Frobenius),
    (Solver::Accelerated, Loss::KullbackLeibler),
    (Solver::Multiplicative, Loss::KullbackLeibler),
];

fn compare_twenty_iterations<T: Real>(tolerance: f64) {
    let mut max_difference = 0f64;
    // Kullback–Leibler takes scoring steps on the mostly positive data, and multiplicative ones on the rest.
    for (shape, k, density) in [((300, 70), 9, 1.0), ((50, 600), 12, 0.2)] {
        let sample = Sample::<T>::generate(shape, k + 3, density);
        for x in [sample.dense(), sample.sparse()] {
            let uploaded = GPU.upload(x.clone()).unwrap();
            let initial = Nmf::new(k).start(Start::Random).max_iterations(0).final_solve(false);
            let initial = initial.fit(&x).unwrap();
            for (solver, loss) in METHODS {
                let plain = Nmf::new(k).solver(solver).loss(loss).tolerance(0.0).max_iterations(20);
                let plain = plain.warm_start(initial.weights.as_ref(), initial.model.components());
                let fixed = initial.model.components().subrows(0, 1);
                let penalized =
                    plain.clone().l1_weights(0.02).l2_components(0.01).fixed_components(fixed);
                for nmf in [plain, penalized] {
                    let expected = nmf.fit(&x).unwrap().report;
                    let actual = nmf.fit(&uploaded).unwrap().report;
                    let context = format!("{shape:?}, {solver:?}, {:?}", nmf.options());
                    assert_eq!(expected.iterations, 20, "{context}");
                    assert_eq!(actual.iterations, 20, "{context}");
                    let pairs = actual.history.iter().zip(&expected.history);
                    for (&actual, &expected) in
                        pairs.chain([(&actual.objective, &expected.objective)])
                    {
                        assert_close(actual, expected, tolerance, &context);
                        max_difference = max_difference.max((actual / expected - 1.0).abs());
                    }
                }
            }
        }
    }
    println!("{} on {}: objectives within {max_difference:.1e}", T::NAME, GPU.adapter());
}

#[test]
fn twenty_iterations_match_in_f64() {
    compare_twenty_iterations::<f64>(1e-8);
}

#[test]
fn twenty_iterations_match_in_f32() {
    compare_twenty_iterations::<f32>(1e-4);
}

#[test]
fn iterations_match_at_the_largest_k() {
    let sample = Sample::<f64>::generate((40, 30), 9, 1.0);
    for x in [sample.dense(), sample.sparse()] {
        let uploaded = GPU.upload(x.clone()).unwrap();
        for loss in LOSSES {
            let nmf = Nmf::new(MAX_COMPONENT_COUNT).loss(loss).max_iterations(2).final_solve(false);
            assert_close(
                nmf.fit(&uploaded).unwrap().loss,
                nmf.fit(&x).unwrap().loss,
                1e-8,
                "the loss",
            );
        }
    }
}

#[test]
fn whole_fits_and_their_stop_rules_match() {
    let sample = Sample::<f64>::generate((120, 40), 3, 0.9);
    for x in sample.layouts() {
        let uploaded = GPU.upload(x.clone()).unwrap();
        for loss in LOSSES {
            let nmf = Nmf::new(3).loss(loss);
            let error = nmf.clone().max_iterations(3).fit(&x).unwrap().relative_error;
            for nmf in
                [nmf.clone().best_of(3), nmf.clone().error_target(error), nmf.factor_change(0.02)]
            {
                let expected = nmf.fit(&x).unwrap();
                let actual = nmf.fit(&uploaded).unwrap();
                let summarize =
                    |report: &Report| (report.stop, report.iterations, report.best_start);
                assert_eq!(summarize(&actual.report), summarize(&expected.report));
                assert_close(actual.relative_error, expected.relative_error, 1e-8, "the error");
                let weights = actual.model.transform(&uploaded).unwrap();
                assert!((&weights - &expected.weights).norm_l2() < 1e-5 * weights.norm_l2());
            }
        }
    }
}
