//! Means, covariances and affine maps against plain loops, in every storage.

mod common;

use common::Stored;
use linalg_core::faer::Mat;
use linalg_core::{Affine, Centred, DataError, Matrix, Seed};

#[test]
fn moments_match_plain_sums() {
    for (rows, cols) in [(2, 1), (7, 30), (5000, 13), (300, 200)] {
        let stored = Stored::random(rows, cols, 0.4);
        let means: Vec<f64> = stored.plain.col_iter().map(|c| c.sum() / rows as f64).collect();
        let centred = Mat::from_fn(rows, cols, |i, j| stored.plain[(i, j)] - means[j]);
        let expected = centred.transpose() * &centred / rows as f64;
        for (layout, x) in stored.layouts() {
            let data = Centred::new(x).unwrap();
            assert!((data.covariance().unwrap() - &expected).norm_max() < 1e-13, "{layout}");
            for (j, mean) in means.iter().enumerate() {
                assert!((data.means()[j] - mean).abs() < 1e-13, "{layout}");
                assert!((data.variances()[j] - expected[(j, j)]).abs() < 1e-13, "{layout}");
            }
            let copy = data.transposed_copy(&vec![2.0; cols]).unwrap();
            assert!((copy.as_mat() - centred.transpose() * 2.0).norm_max() < 1e-13, "{layout}");
        }
    }
}

#[test]
fn an_offset_costs_no_accuracy_and_a_constant_has_no_variance() {
    let x = Mat::from_fn(1000, 2, |i, j| if j == 0 { 1e12 + (i % 2) as f64 } else { 0.1 });
    let data = Centred::new((&x).into()).unwrap();
    assert_eq!((data.means(), data.variances()), (&[1e12 + 0.5, 0.1][..], &[0.25, 0.0][..]));
    assert_eq!(data.covariance().unwrap()[(0, 0)], 0.25);
}

#[test]
fn an_affine_map_matches_plain_loops() {
    let (stored, matrix) =
        (Stored::random(1000, 9, 0.4), Seed(1).uniform(9, 21, -1.0, 1.0).to_mat());
    let (origin, offset) = ([0.3; 9], [-2.0; 21]);
    let map = Affine { origin: Some(&origin), matrix: matrix.as_ref(), offset: Some(&offset) };
    let expected = (stored.plain.map(|value| value - 0.3) * &matrix).map(|value| value - 2.0);
    for (layout, x) in stored.layouts() {
        assert!((map.apply(&x).unwrap() - &expected).norm_max() < 1e-13, "{layout}");
    }
    assert_eq!(
        map.apply(&Matrix::from(&[[1.0]])),
        Err(DataError::Width { expected: 9, actual: 1 })
    );
    let huge = Mat::from_fn(9, 1, |_, _| 1e30);
    let overflow = Affine { origin: None, matrix: huge.as_ref(), offset: None }
        .apply(&Matrix::from(&[[1e30f32; 9]]));
    assert_eq!(overflow, Err(DataError::Overflow { float: "f32" }));
}
