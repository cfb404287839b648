//! NNLS against a search of every support, and the truncated SVD against faer's full one.

use linalg_core::faer::linalg::solvers::SolveLstsq;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, Seed, Svd, Thin};

/// The lowest residual norm over all subsets of the columns whose least-squares fit is positive.
fn best_residual(basis: MatRef<'_, f64>, target: MatRef<'_, f64>) -> f64 {
    let residual = |subset: u32| {
        let columns: Vec<usize> = (0..basis.ncols()).filter(|j| subset >> j & 1 == 1).collect();
        let chosen = Mat::from_fn(basis.nrows(), columns.len(), |i, j| basis[(i, columns[j])]);
        let weights = chosen.qr().solve_lstsq(target);
        weights.col(0).iter().all(|&w| w >= 0.0).then(|| (target - chosen * &weights).norm_l2())
    };
    let subsets = (1..1u32 << basis.ncols()).filter(|s| s.count_ones() as usize <= basis.nrows());
    subsets.filter_map(residual).fold(target.norm_l2(), f64::min)
}

fn check_nnls<T: Real>(cols: usize, spread: f64, slack: f64) {
    let (common, unique) =
        (Seed(1).uniform::<f64>(cols, 1, 0.5, 1.0), Seed(2).uniform::<f64>(cols, 6, 0.0, 1.0));
    let basis = Thin::from_fn(cols, 6, |i, j| {
        T::from_f64((1.0 - spread) * common[(i, 0)] + spread * unique[(i, j)])
    });
    let x = Seed(3).uniform::<T>(40, cols, 0.0, 1.0);
    let weights = Thin::<f64>::from_mat(Matrix::from(x.as_mat()).nnls(&basis).as_mat());
    let (x, basis) = (Thin::<f64>::from_mat(x.as_mat()), Thin::<f64>::from_mat(basis.as_mat()));
    for i in 0..40 {
        assert!(weights.row(i).iter().all(|&w| w >= 0.0));
        let target = x.rows(i..i + 1).as_mat().transpose();
        let actual =
            (target - basis.as_mat() * weights.rows(i..i + 1).as_mat().transpose()).norm_l2();
        let best = best_residual(basis.as_mat(), target);
        assert!(actual <= best + slack, "{} spread {spread}: {actual} > {best}", T::NAME);
    }
}

#[test]
fn nnls_finds_the_best_residual_however_collinear_the_basis() {
    // With four columns of data the six components are dependent outright.
    for cols in [4, 15] {
        for spread in [1.0, 1e-2, 1e-4, 1e-7, 1e-12] {
            check_nnls::<f64>(cols, spread, 1e-9);
            check_nnls::<f32>(cols, spread, 2e-5);
        }
    }
}

/// A matrix whose singular values fall by about half at each step.
fn decaying(rows: usize, cols: usize, rank: usize) -> Mat<f64> {
    let mut left = Seed(1).uniform::<f64>(rows, rank, -1.0, 1.0);
    left.scale_columns(&(0..rank as i32).map(|j| 0.5f64.powi(j)).collect::<Vec<_>>());
    left.as_mat() * Seed(2).uniform::<f64>(cols, rank, -1.0, 1.0).as_mat().transpose()
}

fn check_svd<T: Real>(svd: &Svd<T>, x: &Mat<f64>, tolerance: f64) {
    let expected = x.singular_values().unwrap();
    let (left, right) =
        (Thin::<f64>::from_mat(svd.left.as_mat()), Thin::<f64>::from_mat(svd.right.as_mat()));
    let rank = svd.values.len();
    let diagonal = Mat::from_fn(rank, rank, |i, j| if i == j { expected[i] } else { 0.0 });
    assert!(
        (left.as_mat().transpose() * x * right.as_mat() - diagonal).norm_max()
            < tolerance * expected[0]
    );
    assert!(
        svd.values
            .iter()
            .zip(&expected)
            .all(|(actual, value)| (actual / value - 1.0).abs() < tolerance)
    );
    for gram in [left.gram(), right.gram()] {
        assert!((gram - Mat::<f64>::identity(rank, rank)).norm_max() < tolerance);
    }
}

#[test]
fn truncated_svd_matches_the_full_one() {
    for (rows, cols) in [(200, 60), (60, 200), (9, 7)] {
        let x = decaying(rows, cols, 40);
        check_svd(&Svd::truncated(&(&x).into(), 6, 3, Seed(0)), &x, 1e-8);
        let single = Thin::<f32>::from_mat(x.as_ref());
        check_svd(&Svd::truncated(&single.as_mat().into(), 6, 3, Seed(0)), &x, 1e-3);

        let means: Vec<f64> = x.col_iter().map(|column| 3.0 + column.sum() / rows as f64).collect();
        let shifted = Mat::from_fn(rows, cols, |i, j| x[(i, j)] + 3.0);
        let centred = Mat::from_fn(rows, cols, |i, j| shifted[(i, j)] - means[j]);
        check_svd(&Svd::centred(&(&shifted).into(), &means, 5, 3, Seed(0)), &centred, 1e-8);
    }
}

#[test]
fn directions_beyond_the_rank_are_zero() {
    let x = decaying(80, 50, 3);
    let svd = Svd::truncated(&(&x).into(), 6, 3, Seed(0));
    assert!(svd.values[2] > 1.0);
    assert_eq!(svd.values[3..], [0.0; 3]);
    assert_eq!(svd.left.column_norms()[3..], [0.0; 3]);
}
