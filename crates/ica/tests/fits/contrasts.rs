//! FastICA's other contrasts, and data or starts that are given in white coordinates.

use ica::faer::{Mat, MatRef};
use ica::{Contrast, Ica, Solver, Stop, Whitening};

use crate::common::{Mixture, distance, invertible, second_moments};

const SOLVERS: [Solver; 2] =
    [Solver::FastIca(Contrast::LogCosh), Solver::Deflation(Contrast::LogCosh)];

fn steep_tanh(alpha: f64) -> impl Fn(MatRef<'_, f64>) -> Option<(Mat<f64>, Vec<f64>)> {
    move |y| {
        let g = y.map(|y| (alpha * y).tanh());
        let slopes = g.row_iter().map(|g| alpha * (1.0 - g.squared_norm_l2() / y.ncols() as f64));
        Some((g.clone(), slopes.collect()))
    }
}

#[test]
fn a_custom_contrast_takes_the_steps_of_the_one_built_in() {
    // Not a whole number of tiles, so the last is padded.
    let x = Mixture::new("LUL", 1001, 1).x;
    for (solver, alpha) in SOLVERS.into_iter().flat_map(|solver| [(solver, 1.0), (solver, 1.7)]) {
        let ica = Ica::new().solver(solver).max_iterations(2);
        let built_in = ica.clone().steepness(alpha).fit(&x).unwrap().model;
        let custom = ica.custom_contrast(steep_tanh(alpha)).fit(&x).unwrap().model;
        assert!(distance(custom.unmixing(), built_in.unmixing()) < 1e-9, "{solver} at {alpha}");
    }
}

#[test]
fn a_failing_contrast_stalls_and_a_bad_steepness_is_rejected() {
    let x = Mixture::new("LU", 500, 2).x;
    for solver in SOLVERS {
        let fit = Ica::new().solver(solver).custom_contrast(|_| None).fit(&x).unwrap();
        assert!(fit.report.stop == Stop::Stalled && fit.model.unmixing().is_all_finite());
    }
    assert!(Ica::new().steepness(2.5).fit(&x).unwrap_err().to_string().contains("1 and 2"));
}

#[test]
fn white_data_are_only_rotated() {
    let x = Mixture::new("LUL", 4000, 3).x;
    let whitening = Whitening::fit(&x, None).unwrap();
    let model =
        Ica::new().already_white(true).fit(&whitening.transform(&x).unwrap()).unwrap().model;
    assert_eq!(model.mean(), [0.0; 3]);
    assert!(distance(model.unmixing().transpose(), model.mixing()) < 1e-10);
    let (full, expected) = (model.unmixing() * whitening.matrix(), Ica::new().fit(&x).unwrap());
    assert!(ica::amari_index(full.as_ref(), expected.model.mixing()).unwrap() < 1e-5);
}

#[test]
fn a_start_rotation_applies_to_the_principal_components() {
    let (x, rotation) = (Mixture::new("LUL", 2000, 4).x, invertible(3, 1.0, 5));
    let principal = Ica::new().fit(&x).unwrap().model.principal_whitening();
    let lengths = &principal * principal.transpose();
    assert!(lengths[(0, 1)].abs() < 1e-9 && lengths[(0, 0)] < lengths[(1, 1)]);
    let whitened = Whitening::fit(&x, None).unwrap();
    let centred = Mat::from_fn(2000, 3, |t, j| x[(t, j)] - whitened.mean()[j]);
    let moments = second_moments(&(centred * principal.transpose()));
    assert!(distance(moments.as_ref(), Mat::identity(3, 3).as_ref()) < 1e-9);

    let start = |ica: Ica| ica.max_iterations(0).fit(&x).unwrap().model;
    let rotated = start(Ica::new().start_rotation(rotation.as_ref()));
    let expected = start(Ica::new().warm_start((&rotation * &principal).as_ref()));
    assert!(distance(rotated.unmixing(), expected.unmixing()) < 1e-9);
}
