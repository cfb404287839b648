//! What must hold for any data, and how well the models recover a mixture.

use linalg_core::{Lu, Seed, multiply};
use nmf_volume::faer::{Mat, mat};
use nmf_volume::{Criterion, Diagnostics, Matching, Scattering, Solver, Start, VolumeNmf};
use proptest::prelude::*;

use crate::common::*;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fits_are_feasible_monotone_bounded_and_truly_reported(
        shape in (40..300usize, 6..60usize, 1..6usize),
        lambda in prop::sample::select(vec![0.02, 0.3, 20.0]),
        start in prop::sample::select(Start::ALL.to_vec()),
        iterations in prop_oneof![0..3usize, Just(200)],
        seed: u64,
    ) {
        let (x, (n, k)) = (Mixture::new(shape, 25.0, seed).x * 37.0, (shape.0 as f64, shape.2 as f64));
        for estimator in create_estimators(shape.2) {
            let (criterion, solver) = (estimator.options().criterion, estimator.options().solver);
            let fit = estimator.lambda(lambda).start(start).seed(seed).max_iterations(iterations).fit(&x)?;
            let (w, h) = (fit.weights.as_ref(), fit.model.components());
            prop_assert!(w.min() >= Some(0.0) && h.min() >= Some(0.0));
            prop_assert!(!criterion.sums_to_one() || w.row_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));

            let Diagnostics { lambda, delta, log_volume, misfit, ref stages, .. } = fit.diagnostics;
            let ends = stages.iter().skip(1).map(|stage| stage.first).chain([fit.report.history.len()]);
            for (stage, end) in stages.iter().zip(ends).filter(|_| solver == Solver::Gradient) {
                prop_assert!(fit.report.history[stage.first..end].is_sorted_by(|a, b| a >= b), "{criterion}");
            }

            let unit_columns = Mat::from_fn(shape.0, shape.2, |i, j| w[(i, j)] / w.col(j).norm_l2());
            let (measured, sign, bounds) = match criterion {
                Criterion::MinVol => (h.transpose(), 1.0, k * delta.ln()..=f64::INFINITY),
                Criterion::MaxVol => (w, -1.0, k * delta.ln()..=k * (n / k + delta).ln()),
                _ => (unit_columns.as_ref(), -1.0, (k + delta).ln() + (k - 1.0) * delta.ln()..=k * delta.ln_1p()),
            };
            let lifted = multiply(measured.transpose(), measured) + Mat::<f64>::identity(shape.2, shape.2) * delta;
            let (volume, residual) = (Lu::new(lifted.as_ref()).log_determinant(), (&x - multiply(w, h)).norm_l2());
            prop_assert!((volume - log_volume).abs() < 1e-9 && (bounds.start() - 1e-9..=bounds.end() + 1e-9).contains(&volume));
            let slack = 1e-12 * x.squared_norm_l2();
            prop_assert!((0.5 * residual * residual - misfit).abs() < slack && (residual / x.norm_l2() - fit.relative_error).abs() < 1e-9);
            prop_assert!((misfit + sign * lambda * volume - fit.report.objective).abs() < slack, "{criterion}");
            if fit.report.converged() {
                let last = fit.report.history[fit.report.iterations];
                prop_assert!((last - 1e-3 * lambda..last + slack).contains(&fit.report.objective), "{criterion}");
            }
        }
    }
}

#[test]
fn mixtures_without_a_pure_sample_are_recovered() {
    for (decibels, maximum) in [(f64::INFINITY, 0.15), (30.0, 1.1)] {
        for mixture in (0..2).map(|seed| Mixture::new((500, 50, 4), decibels, seed)) {
            for criterion in CRITERIA {
                let fit = VolumeNmf::new(criterion, 4)
                    .fit(&mixture.x.map(|&value| value as f32))
                    .unwrap();
                let matching =
                    Matching::new(fit.model.components(), mixture.components.as_ref()).unwrap();
                assert!(fit.report.converged() && fit.report.warnings.is_empty(), "{criterion}");
                assert!(matching.mean_angle() < maximum, "{criterion}: {}", matching.mean_angle());
                assert!(
                    matching
                        .abundance_rmse(fit.weights.as_ref(), mixture.weights.as_ref())
                        .unwrap()
                        < 0.02 * maximum
                );
                assert_eq!(fit.diagnostics.scattering, Scattering::NotRefuted);
            }
        }
    }
}

#[test]
fn both_max_vol_solvers_reach_one_objective() {
    for seed in 0..3 {
        let x = Mixture::new((300, 20, 3), 30.0, seed).x;
        let [gradient, admm] = [Solver::Gradient, Solver::Admm]
            .map(|solver| VolumeNmf::max_vol(3).solver(solver).tolerance(1e-8).fit(&x).unwrap());
        // ADMM converges only once both its residuals are below the tolerance.
        assert!(admm.report.converged());
        assert!((gradient.report.objective / admm.report.objective - 1.0).abs() < 1e-7);
        assert!(distance(admm.model.components(), gradient.model.components()) < 1e-3);
    }
}

#[test]
fn a_huge_lambda_reaches_the_bounds_of_the_volume() {
    let x = Mixture::new((120, 12, 3), 30.0, 4).x;
    // Hard clusters of equal size, and orthogonal weights.
    for (criterion, bound) in
        [(Criterion::MaxVol, 3.0 * 40.04f64.ln()), (Criterion::NormalizedMaxVol, 3.0 * 1.5f64.ln())]
    {
        let fit = VolumeNmf::new(criterion, 3).lambda(1e5).fit(&x).unwrap();
        assert!(
            (fit.diagnostics.log_volume - bound).abs() < 0.05,
            "{criterion}: {}",
            fit.diagnostics.log_volume
        );
    }
    let collapsed = VolumeNmf::min_vol(3).lambda(1e4).fit(&x).unwrap();
    assert!(!collapsed.report.warnings.is_empty());
}

#[test]
fn every_start_and_other_fits_lead_to_the_components() {
    let mixture = Mixture::new((300, 20, 3), 40.0, 5);
    let other = VolumeNmf::normalized_max_vol(3).fit(&mixture.x).unwrap();
    for criterion in CRITERIA {
        let create_estimator = || VolumeNmf::new(criterion, 3);
        let starts = [Start::Vca, Start::SvdProjection, Start::Random]
            .map(|start| create_estimator().start(start));
        for estimator in starts.into_iter().chain([
            create_estimator().warm_start(other.weights.as_ref(), other.model.components())
        ]) {
            assert!(
                mixture.angle_of(&estimator.fit(&mixture.x).unwrap().model) < 0.7,
                "{:?}",
                estimator.options()
            );
        }
        let objectives = create_estimator()
            .max_iterations(2)
            .best_of(3)
            .fit(&mixture.x)
            .unwrap()
            .report
            .start_objectives;
        assert!(objectives[0] != objectives[1] && objectives[1] != objectives[2]);
    }
}

#[test]
fn known_components_stay_as_they_are() {
    let mixture = Mixture::new((300, 20, 3), 40.0, 6);
    for estimator in create_estimators(3) {
        let fit = estimator
            .clone()
            .fixed_components(mixture.components.subrows(1, 2))
            .fit(&mixture.x)
            .unwrap();
        assert_eq!(fit.model.components().subrows(0, 2), mixture.components.subrows(1, 2));
        assert!(mixture.angle_of(&fit.model) < 0.5, "{:?}", estimator.options());
        let all = estimator.fixed_components(mixture.components.as_ref()).fit(&mixture.x).unwrap();
        assert!(
            all.report.converged()
                && distance(all.weights.as_ref(), mixture.weights.as_ref()) < 0.03
        );
    }
}

#[test]
fn matching_pairs_components_by_angle_and_compares_abundances() {
    let (reference, actual) = (
        mat![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        mat![[0.0, 3.0, 3.0], [0.0, 0.0, 1.0], [2.0, 0.0, 0.0]],
    );
    let matching = Matching::new(actual.as_ref(), reference.as_ref()).unwrap();
    assert!(matching.partners == [2, 0] && (matching.mean_angle() - 22.5).abs() < 1e-9);
    assert!(
        (matching.correlations[0] - 1.0).abs() < 1e-12
            && (matching.correlations[1] - 0.5).abs() < 1e-12
    );
    let weights = mat![[1.0 / 18f64.sqrt(), 9.0, 1.5]];
    assert!(
        (matching.abundance_rmse(weights.as_ref(), mat![[0.65, 0.35]].as_ref()).unwrap() - 0.1)
            .abs()
            < 1e-12
    );
    assert!(Matching::new(reference.as_ref(), actual.as_ref()).is_err());
    assert!(Matching::new(actual.as_ref(), Seed(1).uniform(2, 4, 0.0, 1.0).as_mat()).is_err());
}
