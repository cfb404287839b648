//! What must hold for every mixture, and how well each solver separates.

use crate::common::{Mixture, SOLVERS, cast, distance, invertible, second_moments};
use ica::faer::Mat;
use ica::{Contrast, Density, Ica, Real, Solver, Whitening, amari_index};
use linalg_core::multiply;
use proptest::prelude::*;

fn identity(size: usize) -> Mat<f64> {
    Mat::identity(size, size)
}

fn check_whiteness<T: Real>(x: &Mat<f64>, components: Option<usize>) {
    let x = cast::<_, T>(&x.map(|value| value + 3.0));
    let z = Whitening::fit(&x, components).unwrap().transform(&x).unwrap();
    let size = components.unwrap_or(x.ncols());
    assert!(distance(second_moments(&z).as_ref(), identity(size).as_ref()) < 2e3 * T::EPSILON);
    assert!(
        cast::<_, f64>(&z).col_iter().all(|z| z.sum().abs() < 1e3 * T::EPSILON * x.nrows() as f64)
    );
}

/// The fourth cumulants of white `y` that are not of the form (a, b, i, i), squared and added.
fn off_diagonal_energy(y: &Mat<f64>) -> f64 {
    let size = y.ncols();
    let indices = (0..size.pow(4))
        .map(|index| [1, size, size * size, size.pow(3)].map(|step| index / step % size));
    let cumulant = |[a, b, i, j]: [usize; 4]| {
        let moment =
            y.row_iter().map(|y| y[a] * y[b] * y[i] * y[j]).sum::<f64>() / y.nrows() as f64;
        moment - f64::from(u8::from(a == i && b == j) + u8::from(a == j && b == i))
    };
    indices.filter(|[.., i, j]| i != j).map(|index| cumulant(index).powi(2)).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whitened_data_are_white(kinds in "[LUG]{2,20}", samples in 100..1500usize, seed: u64) {
        let x = Mixture::new(&kinds, samples, seed).x;
        for components in [None, Some(kinds.len() / 2)] {
            check_whiteness::<f32>(&x, components);
            check_whiteness::<f64>(&x, components);
        }
    }

    #[test]
    fn sources_are_canonical_and_rotations_leave_them_uncorrelated(
        kinds in "[LU]{1,7}", iterations in prop_oneof![0..4usize, Just(60)], seed: u64,
    ) {
        let (x, size) = (Mixture::new(&kinds, 700, seed).x, kinds.len());
        let total: f64 = x.col_iter().map(|c| c.squared_norm_l2() / 700.0 - (c.sum() / 700.0).powi(2)).sum();
        for solver in SOLVERS {
            let model = Ica::new().solver(solver).max_iterations(iterations).fit(&x)?.model;
            let (y, mixing) = (model.transform(&x)?, model.mixing());
            let covariance = second_moments(&y);
            if solver.density().is_none() {
                prop_assert!(distance(covariance.as_ref(), identity(size).as_ref()) < 1e-10, "{solver}");
            }
            prop_assert!(distance(model.inverse_transform(&y)?.as_ref(), x.as_ref()) < 1e-10);
            prop_assert!(model.variance_explained().is_sorted_by(|a, b| a >= b));
            for j in 0..size {
                let fourth = y.col(j).iter().map(|y| y.powi(4)).sum::<f64>() / 700.0;
                prop_assert!((covariance[(j, j)] - 1.0).abs() < 1e-10);
                prop_assert!((model.kurtosis()[j] - (fourth - 3.0)).abs() < 1e-9);
                prop_assert!((model.variance_explained()[j] - mixing.col(j).squared_norm_l2() / total).abs() < 1e-10);
                prop_assert!(mixing.col(j).max().unwrap() >= 0.999 * mixing.col(j).norm_max());
            }
        }
    }

    #[test]
    fn the_likelihood_never_falls(kinds in "[LUG]{2,6}", seed: u64) {
        let x = Mixture::new(&kinds, 600, seed).x;
        for density in [Density::Logistic, Density::Sech] {
            for solver in [Solver::Picard, Solver::Infomax, Solver::PlainInfomax].map(|solver| solver(density)) {
                let ica = Ica::new().solver(solver).seed(seed).max_iterations(40);
                for (report, slack) in [(ica.fit(&x)?.report, 1e-13), (ica.fit(&cast::<_, f32>(&x))?.report, 1e-5)] {
                    prop_assert!(report.history.is_sorted_by(|a, b| a + slack >= *b), "{solver}");
                    prop_assert!(report.objective < report.history[0] - 1e-3, "{solver}");
                }
            }
        }
    }

    #[test]
    fn jade_never_raises_the_off_diagonal_energy_and_reports_it(kinds in "[LUG]{2,5}", seed: u64) {
        let x = Mixture::new(&kinds, 500, seed).x;
        let fit = Ica::new().solver(Solver::Jade).fit(&x)?;
        prop_assert!(fit.report.converged() && fit.report.history.is_sorted_by(|a, b| a + 1e-12 >= *b));
        prop_assert!((fit.report.objective - off_diagonal_energy(&fit.model.transform(&x)?)).abs() < 1e-9);
    }

    #[test]
    fn any_invertible_mixing_gives_the_same_sources(kinds in "[LU]{2,4}", condition in 1.0..3e3f64, seed: u64) {
        let x = Mixture::new(&kinds, 2000, seed).x;
        let again = invertible(kinds.len(), condition, !seed);
        let remixed = multiply(x.as_ref(), again.transpose());
        // Deflation's result depends on the order in which its start finds the sources.
        for solver in SOLVERS.into_iter().filter(|solver| !matches!(solver, Solver::Deflation(_))) {
            let ica = Ica::new().solver(solver);
            let expected = multiply(again.as_ref(), ica.fit(&x)?.model.mixing());
            let index = amari_index(ica.fit(&remixed)?.model.unmixing(), expected.as_ref())?;
            prop_assert!(index < 1e-4, "{solver}: {index}");
        }
    }
}

#[test]
fn every_solver_separates_within_its_budget() {
    use {Contrast::*, Density::*, Solver::*};
    for seed in 0..3 {
        let (super_gaussian, both) =
            (Mixture::new("LLLLLL", 5000, seed), Mixture::new("LLLUUU", 5000, seed));
        for (solver, mixture, budget) in [
            (PicardO, &both, 12),
            (Picard(Extended), &both, 20),
            (Picard(Logistic), &super_gaussian, 20),
            (Picard(Sech), &super_gaussian, 20),
            (Infomax(Extended), &both, 600),
            (Infomax(Logistic), &super_gaussian, 300),
            (PlainInfomax(Logistic), &super_gaussian, 300),
            (FastIca(LogCosh), &both, 15),
            (FastIca(Exp), &both, 15),
            (FastIca(Cube), &both, 15),
            (Deflation(LogCosh), &both, 70),
            (Deflation(Exp), &both, 70),
            (Deflation(Cube), &both, 70),
            (Jade, &both, 10),
        ] {
            let ica = Ica::new().solver(solver).seed(seed);
            for fit in [ica.fit(&mixture.x).unwrap(), ica.fit(&cast::<_, f32>(&mixture.x)).unwrap()]
            {
                let (error, report) = (mixture.error_of(&fit.model), fit.report);
                assert!(report.converged() && report.iterations <= budget, "{solver}: {report:?}");
                assert!(
                    error < 0.03 && report.warnings.is_empty(),
                    "{solver}: {error} {:?}",
                    report.warnings
                );
            }
        }
    }
}

#[test]
fn an_excerpt_shortens_a_long_fit_without_changing_its_end() {
    let x = Mixture::new("LLLLUUUU", 90_000, 2).x;
    let ica = Ica::new().solver(SOLVERS[4]);
    let plain = ica.clone().warm_start(identity(8).as_ref()).fit(&x).unwrap();
    let fit = ica.fit(&x).unwrap();
    assert!(fit.report.iterations <= 3 && plain.report.iterations > 3);
    assert!(distance(fit.model.mixing(), plain.model.mixing()) < 1e-4);
}

#[test]
fn solvers_with_the_same_objective_reach_the_same_point() {
    let x = Mixture::new("LLUU", 3000, 1).x;
    let fit = |solver| Ica::new().solver(solver).tolerance(1e-11).fit(&x).unwrap();
    for (first, second) in
        [(SOLVERS[0], SOLVERS[4]), (SOLVERS[1], SOLVERS[2]), (SOLVERS[1], SOLVERS[3])]
    {
        let (first, second) = (fit(first), fit(second));
        assert!(distance(first.model.mixing(), second.model.mixing()) < 1e-5);
        assert!((first.report.objective - second.report.objective).abs() < 1e-10);
    }
}

#[test]
fn the_amari_index_runs_from_a_scaled_permutation_to_a_uniform_blend() {
    let index = |product: Mat<f64>| amari_index(product.as_ref(), identity(2).as_ref()).unwrap();
    assert_eq!(index(ica::faer::mat![[0.0, -3.0], [0.5, 0.0]]), 0.0);
    assert!((index(ica::faer::mat![[1.0, 1.0], [-7.0, 7.0]]) - 1.0).abs() < 1e-15);
    // Rows leak 0.75 and 0; columns, after the rows are scaled, 0 and 0.6.
    assert!((index(ica::faer::mat![[4.0, 3.0], [0.0, 2.0]]) - 1.35 / 4.0).abs() < 1e-15);
    assert!(amari_index(identity(2).as_ref(), identity(3).as_ref()).is_err());
}
