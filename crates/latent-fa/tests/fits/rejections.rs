//! Bad data, matrices and options.

use latent_fa::faer::{Mat, mat};
use latent_fa::{
    Correlations, Criterion, FactorAnalysis, Matrix, Method, Missing, Rotation, Warning,
};

use crate::common::*;

#[test]
fn bad_data_and_options_are_named() {
    let (x, two) = (synthetic(100, 6, 2, 1), || FactorAnalysis::new(2));
    let infinite = Mat::from_fn(100, 6, |i, j| {
        [f64::NAN, f64::INFINITY].get(i + j).copied().unwrap_or(x[(i, j)])
    });
    let model = two().fit(&x).unwrap().model;
    assert_rejected(two().fit(&infinite), "row 0, column 1");
    assert_rejected(model.transform(&infinite), "row 0, column 1");
    assert_rejected(model.log_likelihoods(&infinite), "row 0, column 1");
    assert_rejected(model.transform(x.subcols(0, 5)), "6 columns, not 5");
    assert_rejected(two().fit(&(&x * 1e200)), "rescale");
    for (rows, cols) in [(0, 6), (1, 6), (100, 1)] {
        assert_rejected(
            two().fit(x.submatrix(0, 0, rows, cols)),
            "at least 3 samples of 2 variables",
        );
    }
    for factors in [0, 6, usize::MAX] {
        assert_rejected(FactorAnalysis::new(factors).fit(&x), "between 1 and 5");
    }
    assert_rejected(two().fit(x.subrows(0, 3)), "between 1 and 1");
    assert_rejected(two().min_uniqueness(0.0).fit(&x), "min_uniqueness");
    assert_rejected(two().tolerance(-1.0).fit(&x), "tolerance");
    assert_rejected(two().best_of(0).fit(&x), "starts");
    assert_rejected(
        two().rotation(Rotation::new(Criterion::Promax { power: f64::NAN })).fit(&x),
        "power",
    );
    assert_rejected(two().ordinal(true).fit(&x), "too many to be ordinal");
    assert_rejected(
        two().method(Method::Ppca).fit(&with_missing(&synthetic(9, 20, 1, 1), 0.1, 1)),
        "use maximum likelihood",
    );
    assert_rejected(two().compare(&x, 1..=9), "between 1 and 5");
}

#[test]
fn a_matrix_is_checked() {
    let from = |matrix: Mat<f64>| Correlations::from_matrix(matrix.as_ref(), 100);
    assert_rejected(from(Mat::identity(2, 3)), "square");
    assert_rejected(from(mat![[1.0, 0.5], [0.4, 1.0]]), "not symmetric at column 0 and column 1");
    assert_rejected(from(mat![[1.0, 1.5], [1.5, 1.0]]), "between −1 and 1");
    assert_rejected(from(mat![[1.0, f64::NAN], [f64::NAN, 1.0]]), "between −1 and 1");
    assert_rejected(from(mat![[1.0, 0.0], [0.0, 0.0]]), "diagonal");
    let impossible = from(mat![[1.0, 0.9, 0.9], [0.9, 1.0, 0.1], [0.9, 0.1, 1.0]]).unwrap();
    assert!(
        matches!(impossible.warnings(), [Warning::Smoothed { change }] if (0.05..0.2).contains(change))
    );
}

#[test]
fn what_could_not_fit_in_memory_is_rejected_at_once() {
    let empty = |rows: usize, cols| {
        Matrix::<f32>::csr::<usize, u32>(rows, cols, &vec![0; rows + 1], &[], &[]).unwrap()
    };
    assert_rejected(FactorAnalysis::new(1000).fit(empty(2000, 4_000_000_000)), "GB of memory");
    assert_rejected(Correlations::pearson(empty(100, 100_000), Missing::Pairwise), "at most 8192");
}

#[test]
fn a_missing_code_is_rejected_unless_screening_is_off() {
    let mut x = synthetic(200, 6, 2, 1).map(|value| (value + 3.0).round().clamp(1.0, 5.0));
    (0..30).for_each(|i| x[(i, i % 6)] = -99.0);
    assert_rejected(FactorAnalysis::new(2).fit(&x), "-99 in 30 cells");
    assert!(FactorAnalysis::new(2).screen_missing_codes(false).fit(&x).is_ok());
}

#[test]
fn a_correlation_matrix_is_not_fitted_as_rows() {
    let x = Mat::from_fn(6, 6, |i, j| if i == j { 1.0 } else { 0.4 });
    assert_rejected(FactorAnalysis::new(1).fit(&x), "fit_correlations");
}
