//! Bad input gets an error that names the position and the remedy.

use nmf_mu::faer::{Mat, mat};
use nmf_mu::{InputError, Loss, Matrix, Nmf, NmfError, Solver};

const GOOD: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [4.0, 0.0, 6.0]];

#[track_caller]
fn assert_says<T>(result: Result<T, NmfError>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_entries_are_counted_and_located() {
    let negative = [[1.0, 2.0, 3.0], [4.0, -0.5, -6.0]];
    assert_eq!(
        Nmf::new(1).fit(&negative).unwrap_err().to_string(),
        "the data hold 2 negative entries, the first (-0.5) at row 1, column 1, counting from 0; \
         NMF needs values of zero or more: use the `clip_negative` option to treat them as zero"
    );
    let model = Nmf::new(1).fit(&GOOD).unwrap().model;
    assert_says(model.transform(&negative), "2 negative entries");
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let (x, role) = ([[1.0, 2.0, bad], [4.0, 5.0, 6.0]], format!("({bad}) at row 0, column 2"));
        assert_says(Nmf::new(1).fit(&x), &role);
        assert_says(Nmf::new(1).clip_negative(true).fit(&x), &role);
        assert_says(model.transform(&x), &role);
        assert_says(
            model.inverse_transform(mat![[bad]].as_ref()),
            "the given weights hold 1 NaN or infinite",
        );
    }
}

#[test]
fn clipping_treats_negative_entries_as_zero() {
    let clipped = Nmf::new(1).fit(&GOOD).unwrap();
    let values = [1.0, 2.0, 3.0, 4.0, -5.0, 6.0];
    let sparse = Matrix::csr(2, 3, &[0, 3, 6], &[0, 1, 2, 0, 1, 2], &values).unwrap();
    for x in [Matrix::from_rows(&values, 2, 3).unwrap(), sparse] {
        let fit = Nmf::new(1).clip_negative(true).fit(&x).unwrap();
        assert!((&fit.weights - &clipped.weights).norm_max() < 1e-12);
        assert_eq!(fit.model.transform(&x).unwrap(), fit.weights);
    }
}

#[test]
fn bad_shapes_are_named() {
    assert_says(Nmf::new(1).fit(&Mat::<f64>::zeros(0, 3)), "0 rows and 3 columns");
    assert_says(Nmf::new(1).fit(&Mat::<f64>::zeros(3, 0)), "3 rows and 0 columns");
    let model = Nmf::new(2).fit(&GOOD).unwrap().model;
    assert_says(model.transform(&[[1.0, 2.0]]), "takes 3 columns, not 2");
    assert_says(model.inverse_transform(Mat::ones(1, 3).as_ref()), "takes 2 columns, not 3");
    assert_eq!(model.transform(&Mat::zeros(0, 3)).unwrap().shape(), (0, 2));
    assert_eq!(model.inverse_transform(Mat::zeros(0, 2).as_ref()).unwrap().shape(), (0, 3));

    let ones = Mat::<f64>::ones;
    assert_says(
        Nmf::new(2).warm_start(ones(3, 2).as_ref(), ones(2, 3).as_ref()).fit(&GOOD),
        "weights must be 2 × 2, not 3 × 2",
    );
    assert_says(
        Nmf::new(2).warm_start(ones(2, 2).as_ref(), (-ones(2, 3)).as_ref()).fit(&GOOD),
        "components hold 6 negative",
    );
    assert_says(
        Nmf::new(2).fixed_components(ones(1, 4).as_ref()).fit(&GOOD),
        "components must be 1 × 3, not 1 × 4",
    );
    assert_says(
        Nmf::new(1).fixed_components(ones(2, 3).as_ref()).fit(&GOOD),
        "k must be at least 2",
    );
}

#[test]
fn bad_options_are_named() {
    let nmf = || Nmf::new(1);
    for (nmf, words) in [
        (Nmf::new(0), "k must be between 1 and 4096, not 0"),
        (Nmf::new(usize::MAX), "k must be between 1 and 4096"),
        (nmf().tolerance(-1.0), "tolerance"),
        (nmf().error_target(f64::NAN), "error_target"),
        (nmf().factor_change(f64::INFINITY), "factor_change"),
        (nmf().best_of(0), "starts"),
        (nmf().l1_weights(-0.1), "l1_weights"),
        (nmf().l2_components(f64::NAN), "l2_components"),
        (nmf().loss(Loss::Beta(f64::NAN)), "`beta` must be between -10 and 10"),
        (nmf().loss(Loss::KullbackLeibler).solver(Solver::Hals), "use the default solver"),
        (nmf().loss(Loss::ItakuraSaito), "have zeros (1 of them); add a small constant"),
        (
            nmf().loss(Loss::KullbackLeibler).fixed_components(mat![[1.0, 0.0, 1.0]].as_ref()),
            "column 1 has data",
        ),
    ] {
        assert_says(nmf.fit(&GOOD), words);
    }
}

#[test]
fn magnitudes_that_would_overflow_are_rejected() {
    assert_says(Nmf::new(1).fit(&[[1e35f32, 1.0]]), "rescale");
    assert_says(Nmf::new(1).fit(&[[1e-35f32, 0.0]]), "rescale");
    assert_says(Nmf::new(1).fit(&[[1e308, 1e308]]), "rescale");
    assert_says(Nmf::new(1).loss(Loss::Beta(10.0)).fit(&[[1e90, 1e89]]), "rescale");
}

#[test]
fn a_fit_too_large_for_memory_is_rejected_before_it_allocates() {
    let vast = Matrix::csr(1, u32::MAX as usize, &[0, 1], &[7u32], &[1.0]).unwrap();
    assert!(matches!(Nmf::new(4096).fit(vast), Err(NmfError::Input(InputError::Memory { .. }))));
}
