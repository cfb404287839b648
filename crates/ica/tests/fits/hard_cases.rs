//! Ordinary inputs on which ICA tools go wrong.

use crate::common::{Mixture, SOLVERS, cast, distance, second_moments};
use ica::faer::{Mat, MatRef};
use ica::{Density, Fit, Ica, Matrix, Real, Solver, Warning, Whitening, amari_index};
use linalg_core::{Seed, multiply};

fn fit<T: Real>(x: &Mat<f64>) -> Fit {
    Ica::new().fit(&cast::<_, T>(x)).unwrap()
}

/// Subtracts the mean of the channels, computing in `T`.
fn average_referenced<T: Real>(x: &Mat<f64>) -> Mat<f64> {
    let x = cast::<_, T>(x);
    let mean = |t| x.row(t).iter().fold(T::ZERO, |sum, &v| sum + v) / T::from_f64(x.ncols() as f64);
    cast(&Mat::from_fn(x.nrows(), x.ncols(), |t, j| x[(t, j)] - mean(t)))
}

#[test]
fn units_change_nothing_but_the_scale() {
    let x = Mixture::new("LLUU", 2000, 1).x;
    for solver in SOLVERS {
        let ica = Ica::new().solver(solver);
        let expected = ica.fit(&x).unwrap().model;
        for scale in [1e-25, 1e-12, 1e-6, 1e6, 1e25] {
            for fit in [ica.fit(&(&x * scale)), ica.fit(&cast::<_, f32>(&(&x * scale)))] {
                let fit = fit.unwrap();
                assert!(fit.report.converged(), "{solver} × {scale}");
                assert!(
                    distance((fit.model.mixing() / scale).as_ref(), expected.mixing()) < 1e-4,
                    "{solver} × {scale}"
                );
            }
        }
    }
}

#[test]
fn channels_may_have_units_and_offsets_of_their_own() {
    let x = Mixture::new("LLLUU", 3000, 2).x;
    let (units, offsets) = ([1e-13, 1e-13, 1e-5, 1.0, 1e4], [0.0, 300.0, -1e3, 5.0, 0.0]);
    let recorded = Mat::from_fn(3000, 5, |t, j| (x[(t, j)] + offsets[j]) * units[j]);
    let expected = fit::<f64>(&x).model;
    let expected = Mat::from_fn(5, 5, |j, i| expected.mixing()[(j, i)] * units[j]);
    for fit in [fit::<f32>(&recorded), fit::<f64>(&recorded)] {
        assert_eq!((fit.rank, &fit.report.warnings[..]), (5, &[][..]));
        assert!(amari_index(fit.model.unmixing(), expected.as_ref()).unwrap() < 1e-4);
    }
}

#[test]
fn a_lost_direction_is_found_however_the_data_were_saved() {
    let x = Mixture::new("LLLLLLUU", 4000, 3).x * 5.0;
    let exact = average_referenced::<f64>(&x);
    let with_last = |last: &dyn Fn(usize) -> f64| {
        Mat::from_fn(4000, 8, |t, j| if j == 7 { last(t) } else { x[(t, j)] })
    };
    for (name, x) in [
        ("average reference", exact.clone()),
        ("referenced in f32", average_referenced::<f32>(&x)),
        ("stored as f32, then scaled", cast::<f32, f64>(&cast(&exact)) * 1e-6),
        ("with an offset", exact.map(|v| v + 1e3)),
        ("two decimals", exact.map(|v| (v * 100.0).round() / 100.0)),
        ("five digits", exact.map(|v| format!("{v:.4e}").parse().unwrap())),
        ("whole numbers", exact.map(|v| (v * 50.0).round())),
        ("a copy", with_last(&|t| x[(t, 2)])),
        ("interpolated", with_last(&|t| 0.3 * x[(t, 2)] + 0.7 * x[(t, 4)])),
        ("all zero", with_last(&|_| 0.0)),
        ("constant", with_last(&|_| 0.1)),
    ] {
        for fit in [fit::<f32>(&x), fit::<f64>(&x)] {
            let (model, warnings) = (&fit.model, &fit.report.warnings);
            assert!(
                warnings.contains(&Warning::ReducedRank { rank: 7, channels: 8 }),
                "{name}: {warnings:?}"
            );
            let is_constant = ["all zero", "constant"].contains(&name);
            assert_eq!(
                warnings.contains(&Warning::FlatChannels { channels: vec![7] }),
                is_constant,
                "{name}"
            );
            let rebuilt = model.inverse_transform(&model.transform(&x).unwrap()).unwrap();
            assert!(distance(rebuilt.as_ref(), x.as_ref()) < 1e-3, "{name}");
            assert!(model.unmixing().norm_max() * model.mixing().norm_max() < 100.0, "{name}");
            assert_eq!(model.remove(&x, &[]).unwrap(), x, "{name}");
        }
    }
}

#[test]
fn coarse_or_weak_signals_are_not_taken_for_rounding() {
    let x = Mixture::new("LLLU", 3000, 4).x;
    for x in [
        x.map(|v| v.signum()),
        x.map(|v| v.round()),
        x.map(|v| (v * 100.0).round()),
        x.map(|v| v + 3e4),
    ] {
        assert_eq!(fit::<f32>(&x).rank, 4);
    }
}

#[test]
fn an_offset_that_was_averaged_out_in_f32_is_pointed_out() {
    let x = average_referenced::<f32>(&Mixture::new("LLLLLLL", 3000, 5).x.map(|v| v + 1e4));
    assert!(fit::<f32>(&x).report.warnings.contains(&Warning::WeakDirections { rank: 6 }));
    let told = Ica::new().rank(6).fit(&x).unwrap();
    assert_eq!((told.model.sources(), told.report.warnings), (6, vec![]));
}

#[test]
fn removing_sources_keeps_what_the_model_left_out() {
    let x = Mixture::new("LLLUU", 2000, 6).x.map(|v| v + 2.0);
    let model = Ica::new().components(3).fit(&x).unwrap().model;
    let mut sources = model.transform(&x).unwrap();
    let left_out = &x - model.inverse_transform(&sources).unwrap();
    assert!(left_out.norm_max() > 1.0);
    sources.col_mut(1).fill(0.0);
    let expected = model.inverse_transform(&sources).unwrap() + left_out;
    assert!(distance(model.remove(&x, &[1, 1]).unwrap().as_ref(), expected.as_ref()) < 1e-12);
}

#[test]
fn fewer_components_are_the_leading_principal_ones_whichever_side_is_longer() {
    for (samples, channels) in [(400, 30), (60, 900)] {
        let patterns = Seed(1).uniform::<f64>(3, channels, -1.0, 1.0);
        let noise = Seed(2).uniform::<f64>(samples, channels, -1.0, 1.0);
        let x = multiply(Mixture::new("LLU", samples, 7).x.as_ref(), patterns.as_mat())
            + noise.as_mat();
        let centred =
            Mat::from_fn(samples, channels, |t, j| x[(t, j)] - x.col(j).sum() / samples as f64);
        let squares: Vec<f64> = centred.singular_values().unwrap().iter().map(|s| s * s).collect();
        let fit = Ica::new().components(3).fit(&x).unwrap();
        let fraction = squares[..3].iter().sum::<f64>() / squares.iter().sum::<f64>();
        assert!((fit.model.variance_explained().iter().sum::<f64>() - fraction).abs() < 1e-10);
        assert_eq!(fit.rank, channels.min(samples - 1));
        let covariance = second_moments(&fit.model.transform(&x).unwrap());
        assert!(distance(covariance.as_ref(), Mat::identity(3, 3).as_ref()) < 1e-9);
    }
}

#[test]
fn hundreds_of_channels_do_not_overflow() {
    let x = cast::<_, f32>(&(Mixture::new(&"L".repeat(200), 1500, 8).x * 1e6));
    let start = Whitening::fit(&x, None).unwrap();
    for solver in [Solver::Picard(Density::Extended), Solver::Infomax(Density::Logistic)] {
        let fit =
            Ica::new().solver(solver).warm_start(start.matrix()).max_iterations(3).fit(&x).unwrap();
        assert!(fit.report.objective < fit.report.history[0] && fit.model.mixing().is_all_finite());
        assert!(
            fit.report.warnings.contains(&Warning::FewSamples { samples: 1500, components: 200 })
        );
    }
}

#[test]
fn gaussian_sources_are_named() {
    for (seed, kinds) in ["GG", "LUGG", "LLUGGG", "GGGGGGGGGGGG", "LLUG"].into_iter().enumerate() {
        let mixture = Mixture::new(kinds, 4000, seed as u64);
        for solver in [SOLVERS[0], SOLVERS[1], SOLVERS[4], SOLVERS[6]] {
            let fit = Ica::new().solver(solver).max_iterations(100).fit(&mixture.x).unwrap();
            let fractions = multiply(fit.model.unmixing(), mixture.mixing.as_ref());
            let first = kinds.find('G').unwrap();
            let is_gaussian = |&i: &usize| {
                fractions.row(i).subcols(first, kinds.len() - first).squared_norm_l2() > 0.5
            };
            let components: Vec<usize> = (0..kinds.len()).filter(is_gaussian).collect();
            let expected =
                Vec::from_iter((components.len() > 1).then_some(Warning::Gaussian { components }));
            assert_eq!(fit.report.warnings, expected, "{kinds} {solver}");
        }
    }
}

#[test]
fn a_density_for_peaked_sources_says_when_they_are_flat() {
    let mixture = Mixture::new("LLUUU", 5000, 9);
    let fit = Ica::new().solver(Solver::Picard(Density::Logistic)).fit(&mixture.x).unwrap();
    assert!(mixture.error_of(&fit.model) > 0.1);
    assert!(
        matches!(&fit.report.warnings[..], [Warning::WrongDensity { components }] if components.len() == 3)
    );
}

#[test]
fn stability_tells_real_sources_from_arbitrary_ones() {
    let x = Mixture::new("LUGGGGGGGG", 3000, 10).x;
    assert_eq!(fit::<f64>(&x).stability, None);
    let fit = Ica::new().best_of(6).fit(&x).unwrap();
    let [Warning::Gaussian { components }] = &fit.report.warnings[..] else {
        panic!("{:?}", fit.report.warnings)
    };
    let stability = fit.stability.unwrap();
    assert!((0..10).filter(|i| !components.contains(i)).all(|i| stability[i] > 0.995));
    assert!(components.iter().map(|&i| stability[i]).sum::<f64>() < 0.9 * 8.0);
    assert_eq!(
        fit.report.objective,
        fit.report.start_objectives.iter().copied().fold(f64::MAX, f64::min)
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let x = cast::<_, f32>(&Mixture::new(&"LU".repeat(12), 12_000, 11).x);
    for solver in SOLVERS {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                let fit = Ica::new().solver(solver).max_iterations(3).fit(&x).unwrap();
                (fit.model.transform(&x).unwrap(), fit.report.history)
            })
        });
        assert!(one == two && one == seven, "{solver}");
    }
}

#[test]
fn every_layout_gives_the_same_fit() {
    let x = Mixture::new("LLU", 1000, 12).x.map(|v| if v.abs() < 0.5 { 0.0 } else { *v });
    let by_rows: Vec<f64> = x.row_iter().flat_map(|row| row.iter().copied()).collect();
    let spaced: Vec<f64> = by_rows.iter().flat_map(|&v| [v, f64::NAN]).collect();
    // Indices run backwards, and each entry comes in two halves.
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.row_iter() {
        for j in [2, 1, 0, 2, 1, 0].into_iter().filter(|&j| row[j] != 0.0) {
            indices.push(j);
            values.push(row[j] / 2.0);
        }
        offsets.push(values.len());
    }
    let strided = MatRef::from_row_major_slice_with_stride(&spaced, 1000, 1, 6);
    let expected = fit::<f64>(&x).model;
    for layout in [
        Matrix::from_rows(&by_rows, 1000, 3).unwrap(),
        Matrix::csr(1000, 3, &offsets, &indices, &values).unwrap(),
    ] {
        let model = Ica::new().fit(&layout).unwrap().model;
        assert_eq!(model.transform(&layout).unwrap(), expected.transform(&x).unwrap());
    }
    let first = Ica::new().fit(strided).unwrap().model;
    assert_eq!(first.mixing(), Ica::new().fit(x.subcols(0, 1)).unwrap().model.mixing());
}

#[test]
fn a_rows_sources_depend_on_that_row_alone_in_either_precision() {
    let x = Mixture::new("LLUUL", 700, 13).x;
    let model = fit::<f64>(&x).model;
    let all = model.transform(&x).unwrap();
    assert_eq!(model.transform(x.subrows(333, 1)).unwrap(), all.subrows(333, 1));
    assert_eq!(model.transform(x.reverse_rows()).unwrap(), all.reverse_rows());
    assert_eq!(model.transform(x.subrows(0, 0)).unwrap().shape(), (0, 5));
    assert!(
        distance(cast(&model.transform(&cast::<_, f32>(&x)).unwrap()).as_ref(), all.as_ref())
            < 1e-5
    );
}

#[test]
fn the_smallest_data_give_a_finite_model() {
    for (samples, channels) in [(2, 1), (2, 5), (3, 2), (4, 3), (6, 40), (50, 1)] {
        let x = Seed(14).uniform::<f64>(samples, channels, -1.0, 1.0).to_mat();
        for solver in SOLVERS {
            let model = Ica::new().solver(solver).max_iterations(50).fit(&x).unwrap().model;
            assert_eq!(model.sources(), channels.min(samples - 1));
            let rebuilt = model.inverse_transform(&model.transform(&x).unwrap()).unwrap();
            assert!(
                distance(rebuilt.as_ref(), x.as_ref()) < 1e-8,
                "{solver} on {samples} × {channels}"
            );
        }
    }
}
