//! Streamed data, parts of a matrix, and missing values, against plain loops.

mod common;

use common::Stored;
use linalg_core::faer::Mat;
use linalg_core::{Gradient, Matrix, Observed, ObservedGram, Seed, Thin, dot};

fn entries(x: &Matrix<'_, f64>) -> Mat<f64> {
    x.to_thin().unwrap().to_mat()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, what: &str) {
    assert!(
        (actual - expected).abs() <= 1e-11 * (1.0 + expected.abs()),
        "{what}: {actual}, not {expected}"
    );
}

#[test]
fn streaming_changes_no_bits() {
    for (rows, cols) in [(1500, 130), (90, 2500), (700, 600), (3000, 7)] {
        let stored = Stored::random(rows, cols, 0.1);
        let [by_rows, by_columns, _, streamed_rows, streamed_columns, ..] = stored.layouts();
        let basis = Seed(1).uniform::<f64>(cols, 5, 0.0, 1.0);
        let results = |x: &Matrix<'_, f64>| {
            let (mut w, mut projected) = (Thin::zeros(rows, 5), Thin::zeros(cols, 5));
            x.update_and_project(
                &basis,
                &mut w,
                &mut projected,
                || (),
                |_, cross, mut w, ()| {
                    w.padded_mut().copy_from_slice(cross.padded());
                },
            );
            let loss = Gradient::new(1.0, rows, 5).evaluate_with_loss(x, &w, &basis);
            (x.summary(), w.to_mat(), projected.to_mat(), x.transposed().times(&w).to_mat(), loss)
        };
        assert!(results(&by_rows.1) == results(&streamed_rows.1), "{rows} × {cols} by rows");
        assert!(
            results(&by_columns.1) == results(&streamed_columns.1),
            "{rows} × {cols} by columns"
        );
    }
}

#[test]
fn parts_and_maps_keep_the_scale() {
    let (stored, rows, columns) = (Stored::random(9, 7, 0.4), [8, 2, 2, 5], [0, 3, 6]);
    for (layout, x) in stored.layouts() {
        let x = x.scaled(4.0).out_of_core();
        let part = x.select_rows(&rows).select_columns(&columns);
        let expected = Mat::from_fn(4, 3, |i, j| 4.0 * stored.plain[(rows[i], columns[j])]);
        assert_eq!(entries(&part), expected, "{layout}");
        let mut buffer = Vec::new();
        let squares = entries(&x.map(&mut buffer, |value| value * value));
        assert_eq!(squares, stored.plain.map(|value| 16.0 * value * value), "{layout}");
        assert_eq!(buffer.is_empty(), !x.is_sparse(), "{layout}");
    }
}

/// Checks every sum over the observed entries of `data`, which are those of `plain` that `is_observed`.
fn check_sums(
    data: &Observed<'_, f64>,
    plain: &Mat<f64>,
    is_observed: &dyn Fn(usize, usize) -> bool,
    what: &str,
) {
    let ((rows, cols), missing_mask) = (plain.shape(), data.missing_mask().unwrap());
    let filled =
        Mat::from_fn(rows, cols, |i, j| if is_observed(i, j) { plain[(i, j)] } else { 0.0 });
    assert_eq!(entries(data.zero_filled()), filled, "{what}");
    let left = Seed(2).uniform::<f64>(rows, 3, 0.1, 1.0);
    let mut right = Seed(3).uniform::<f64>(cols, 3, 0.1, 1.0);
    // A row that lacks this column would lose the other columns' digits to a subtraction.
    right[(1, 2)] = 300.0;

    let mut gradient = Gradient::new(1.0, rows, 3);
    let divergence = gradient.evaluate_with_loss(data, &left, &right);
    let complete = right.gram();
    let mut grams = ObservedGram::new(missing_mask, &right, complete.as_ref());
    let (mut missing, mut square, mut distance, mut loss) = (0, 0.0, 0.0, 0.0);
    for i in 0..rows {
        let observed: Vec<usize> = (0..cols).filter(|&j| is_observed(i, j)).collect();
        missing += cols - observed.len();
        for (index, &entry) in grams.of(missing_mask.pattern_of(i)).iter().enumerate() {
            let term = |&j: &usize| right[(j, index / 3)] * right[(j, index % 3)];
            assert_near(entry, observed.iter().map(term).sum(), what);
        }
        assert_near(
            gradient.denominator(i)[2],
            observed.iter().map(|&j| right[(j, 2)]).sum(),
            what,
        );
        if 2 * observed.len() >= cols {
            let (mut cross, model) = (Thin::zeros(1, 3), |j: usize| dot(left.row(i), right.row(j)));
            let gap_square =
                missing_mask.fill(&[i], left.rows(i..i + 1), &right, Some(cross.view_mut()));
            let unobserved = || (0..cols).filter(|&j| !is_observed(i, j));
            assert_near(gap_square, unobserved().map(|j| model(j) * model(j)).sum(), what);
            assert_near(cross[(0, 1)], unobserved().map(|j| model(j) * right[(j, 1)]).sum(), what);
        }
        for j in observed {
            let (x, y) = (plain[(i, j)], dot(left.row(i), right.row(j)));
            square += y * y;
            distance += (x - y) * (x - y);
            loss += if x > 0.0 { x * (x / y).ln() - x + y } else { y };
        }
    }
    assert_eq!(data.missing(), missing as u64, "{what}");
    assert_near(missing_mask.observed_square(&left, &right), square, what);
    assert_near(data.squared_distance(&left, &right), distance, what);
    assert_near(divergence, loss, what);
}

#[test]
fn sums_leave_out_the_missing_values() {
    let (stored, draws) = (Stored::random(600, 23, 0.3), Seed(5).uniform::<f64>(600, 23, 0.0, 1.0));
    // From complete rows to empty ones.
    let is_observed = |i: usize, j: usize| draws[(i, j)] > (i % 6) as f64 / 5.0;
    let groups = |count: usize| (0..count).map(|line| (line * 7 % 4) as u8).collect::<Vec<_>>();
    let (row_groups, column_groups) = (groups(600), groups(23));
    let is_retained = |i: usize, j: usize| row_groups[i] != column_groups[j];
    let (rows, columns): (Vec<usize>, _) = ((0..600).rev().step_by(7).collect(), [1, 4, 5, 22]);
    for (layout, x) in stored.layouts() {
        let check = |data: &Observed<'_, f64>, is_observed: &dyn Fn(usize, usize) -> bool| {
            check_sums(data, &stored.plain, is_observed, layout);
            let plain = stored.plain.transpose().to_owned();
            check_sums(&data.transposed(), &plain, &|j, i| is_observed(i, j), layout);
        };
        let masked = Observed::masked(&x, is_observed).unwrap();
        check(&masked, &is_observed);
        check(
            &Observed::from(&x).without_blocks(&row_groups, &column_groups).unwrap(),
            &is_retained,
        );
        let both = masked.without_blocks(&row_groups, &column_groups).unwrap();
        check(&both, &|i, j| is_observed(i, j) && is_retained(i, j));

        let part = Mat::from_fn(rows.len(), 4, |i, j| stored.plain[(rows[i], columns[j])]);
        let selected = masked.select(&rows, &columns).unwrap();
        check_sums(&selected, &part, &|i, j| is_observed(rows[i], columns[j]), layout);

        let mut buffer = Vec::new();
        let with_nan = x.map(&mut buffer, |value| if value > 0.8 { f64::NAN } else { value });
        check(&Observed::nan_missing(&with_nan).unwrap(), &|i, j| stored.plain[(i, j)] <= 0.8);
        let is_stored = |i: usize, j: usize| !x.is_sparse() || stored.plain[(i, j)] > 0.0;
        let ratings = Observed::stored_only(&with_nan).unwrap();
        check(&ratings, &|i, j| is_stored(i, j) && stored.plain[(i, j)] <= 0.8);
    }
}
