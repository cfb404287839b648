//! The helpers for small matrices, against their definitions.

use linalg_core::faer::Mat;
use linalg_core::{
    Cholesky, LeadingEigen, Lu, Seed, Thin, best_matching, invert_in_place, multiply, polar,
    random_rotation,
};

fn random(rows: usize, cols: usize, seed: u64) -> Mat<f64> {
    Seed(seed).uniform(rows, cols, -1.0, 1.0).to_mat()
}

#[test]
fn products_take_any_layout_and_empty_sides() {
    for (rows, depth, cols) in [(1, 1, 1), (5, 0, 3), (0, 4, 2), (33, 17, 9)] {
        let (a, b) = (random(rows, depth, 1), random(depth, cols, 2));
        let plain =
            Mat::from_fn(rows, cols, |i, j| (0..depth).map(|l| a[(i, l)] * b[(l, j)]).sum::<f64>());
        assert!((multiply(a.as_ref(), b.as_ref()) - &plain).norm_max() < 1e-14);
        assert!((multiply(b.transpose(), a.transpose()) - plain.transpose()).norm_max() < 1e-14);
    }
}

#[test]
fn the_polar_factor_is_orthonormal_and_leaves_a_symmetric_rest() {
    for weakest in [1.0, 1e-6] {
        let matrix = random(9, 6, 1)
            * Mat::from_fn(6, 6, |i, j| {
                random(6, 6, 2)[(i, j)] * if i == 0 { weakest } else { 1.0 }
            });
        let nearest = polar(matrix.as_ref()).unwrap();
        assert!((nearest.transpose() * &nearest - Mat::<f64>::identity(6, 6)).norm_max() < 1e-11);
        let rest = nearest.transpose() * &matrix;
        assert!(
            (&rest - rest.transpose()).norm_max() < 1e-7
                && rest.diagonal().column_vector().min() > Some(0.0)
        );
    }
    assert!(
        polar(Mat::full(3, 2, 1.0).as_ref()).is_none()
            && polar(Mat::full(1, 1, f64::NAN).as_ref()).is_none()
    );
}

#[test]
fn lu_gives_the_inverse_and_a_determinant_beyond_the_range_of_floats() {
    let matrix = polar(random(200, 200, 1).as_ref()).unwrap() * 1e3;
    let lu = Lu::new(matrix.as_ref());
    assert!((lu.log_determinant() - 200.0 * 1e3f64.ln()).abs() < 1e-8);
    assert!((lu.inverse() * matrix - Mat::<f64>::identity(200, 200)).norm_max() < 1e-10);
}

#[test]
fn the_matching_is_the_best_of_all() {
    fn by_search(scores: &Mat<f64>, taken: &[usize]) -> f64 {
        let (row, free) = (taken.len(), (0..scores.ncols()).filter(|j| !taken.contains(j)));
        if row == scores.nrows() {
            return 0.0;
        }
        free.map(|j| scores[(row, j)] + by_search(scores, &[taken, &[j]].concat()))
            .fold(f64::MIN, f64::max)
    }
    for seed in 0..200 {
        // Rounded, to make ties.
        let (rows, spare) = (1 + seed as usize % 6, seed as usize / 100);
        let scores = random(rows, rows + spare, seed).map(|score| (4.0 * score).round());
        let matching = best_matching(scores.as_ref());
        assert!((0..rows).all(|i| !matching[..i].contains(&matching[i])));
        assert_eq!(
            (0..rows).map(|i| scores[(i, matching[i])]).sum::<f64>(),
            by_search(&scores, &[])
        );
    }
}

#[test]
fn cholesky_inverts_or_names_the_first_dependent_column() {
    for size in [5, 150] {
        let mut columns = random(2 * size, size, 1);
        let gram = multiply(columns.transpose(), columns.as_ref());
        let factor = Cholesky::new(gram.as_ref(), 1e-10).unwrap();
        assert!((multiply(factor.lower(), factor.lower().transpose()) - &gram).norm_max() < 1e-11);
        assert!((factor.inverse() - Lu::new(gram.as_ref()).inverse()).norm_max() < 1e-11);
        assert!((factor.log_determinant() - Lu::new(gram.as_ref()).log_determinant()).abs() < 1e-9);
        for dependent in (2..size).rev().step_by(size / 3) {
            (0..2 * size).for_each(|i| columns[(i, dependent)] = columns[(i, 0)] - columns[(i, 1)]);
            let gram = multiply(columns.transpose(), columns.as_ref());
            assert_eq!(Cholesky::new(gram.as_ref(), 1e-10).unwrap_err(), dependent);
        }
    }
}

#[test]
fn elimination_in_place_agrees_with_cholesky_at_any_scale() {
    let mut buffer = Thin::zeros(9, 9);
    for (size, scale) in [(1, 1.0), (5, 1e-90), (40, 1e30), (3, 1.0)] {
        let gram = Thin::<f64>::from_mat(random(size + 9, size, 4).as_ref()).gram() * scale;
        buffer.reset(size, size);
        buffer.update_rows(|i, row| row.copy_from_slice(gram.col_as_slice(i)));
        let (actual, factor) =
            (invert_in_place(buffer.view_mut()), Cholesky::new(gram.as_ref(), 0.0).unwrap());
        assert!((actual.unwrap() / factor.log_determinant() - 1.0).abs() < 1e-12);
        assert!((buffer.as_mat() - factor.inverse()).norm_max() < 1e-11 / scale);
    }
    let mut indefinite = Thin::from_fn(2, 2, |i, j| if i == j { 1.0 } else { 2.0 });
    assert_eq!(invert_in_place(indefinite.view_mut()), None);
}

#[test]
fn leading_eigenpairs_are_found_whatever_the_spectrum() {
    let spectra: [fn(usize) -> f64; 5] = [
        |i| 2.0 - i as f64 / 50.0,
        |i| if i < 2 { 1e6 } else { 9.0 / i as f64 },
        |i| if i < 7 { 3.0 } else { 1.0 },
        |i| if i < 3 { 5.0 } else { 0.0 },
        |_| 1.0,
    ];
    for size in [12, 200] {
        // One solver for all, so that each solve but the first starts from unrelated vectors.
        let mut solver = LeadingEigen::new(size, 5);
        for (seed, spectrum) in spectra.iter().enumerate() {
            let axes = random_rotation(size, Seed(seed as u64));
            let matrix = Thin::from_fn(size, size, |i, j| axes[(i, j)] * spectrum(j))
                .times(axes.transpose());
            let actual = solver.solve(&|block| matrix.times(block.as_mat()), 1e-9);
            assert!((actual.vectors.gram() - Mat::<f64>::identity(5, 5)).norm_max() < 1e-10);
            let image = matrix.times(actual.vectors.as_mat());
            for (j, value) in actual.values.iter().enumerate() {
                assert!((value - spectrum(j)).abs() < 1e-7, "{size} {seed}: {:?}", actual.values);
                assert!(
                    (image.as_mat().col(j) - actual.vectors.as_mat().col(j) * *value).norm_l2()
                        < 1e-7
                );
            }
        }
    }
}
