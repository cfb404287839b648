//! Passes over the data against plain loops, for every storage and for shapes that take each path.

mod common;

use common::Stored;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Gradient, GramSum, Matrix, RowDivergence, Seed, Thin};

/// Tiny, tall and wide; the large ones are cut into several chunks, blocks and tiles.
const SHAPES: [(usize, usize); 6] = [(1, 1), (7, 3), (3, 7), (2100, 90), (70, 2300), (530, 500)];

#[track_caller]
fn assert_close(actual: MatRef<'_, f64>, expected: MatRef<'_, f64>, what: &str) {
    assert!((actual - expected).norm_max() <= 1e-11 * expected.norm_max(), "{what}");
}

#[test]
fn products_match_faer() {
    for (rows, cols) in SHAPES {
        let stored = Stored::random(rows, cols, 0.5);
        let basis = Seed(1).uniform::<f64>(cols, 11, -1.0, 1.0);
        let cross = &stored.plain * basis.as_mat() * 0.25;
        for (layout, x) in stored.layouts() {
            let x = x.scaled(0.25);
            assert_close(x.times(&basis).as_mat(), cross.as_ref(), layout);

            let (mut weights, mut projected) = (Thin::zeros(rows, 11), Thin::zeros(cols, 11));
            let gram = x.update_and_project(
                &basis,
                &mut weights,
                &mut projected,
                || GramSum::new(11),
                |_, cross, mut block, gram| {
                    block.combine(cross, |_, cross| 2.0 * cross);
                    gram.add(block.view());
                },
            );
            assert_close(weights.as_mat(), (&cross * 2.0).as_ref(), layout);
            assert_close(
                projected.as_mat(),
                (stored.plain.transpose() * &cross * 0.5).as_ref(),
                layout,
            );
            assert_close(
                gram.finish().as_ref(),
                (cross.transpose() * &cross * 4.0).as_ref(),
                layout,
            );
        }
    }
}

#[test]
fn single_precision_sums_stay_accurate_over_many_rows() {
    let (rows, value) = (3_000_000, 0.1f32);
    let values = vec![value; rows];
    let x = Matrix::from_rows(&values, rows, 1).unwrap();
    let offsets: Vec<usize> = (0..=rows).collect();
    let indices = vec![0u32; rows];
    for x in [x, Matrix::csr(rows, 1, &offsets, &indices, &values).unwrap()] {
        let error = x.column_sums()[0] / (rows as f64 * f64::from(value)) - 1.0;
        assert!(error.abs() < 2e-5, "{error}");
    }
}

#[test]
fn summaries_match_plain_loops() {
    for (rows, cols) in SHAPES {
        let stored = Stored::random(rows, cols, 0.5);
        let entries = || stored.plain.col_iter().flat_map(|column| column.iter().map(|v| 2.0 * v));
        for (layout, x) in stored.layouts() {
            let summary = x.scaled(2.0).summary();
            assert!((summary.sum - entries().sum::<f64>()).abs() < 1e-7, "{layout}");
            assert!((summary.sum_of_squares - entries().map(|v| v * v).sum::<f64>()).abs() < 1e-7);
            assert_eq!(summary.min, entries().fold(f64::INFINITY, f64::min), "{layout}");
            assert_eq!(summary.max, entries().fold(0.0, f64::max), "{layout}");
            assert_eq!(summary.nonzeros, entries().filter(|&v| v != 0.0).count(), "{layout}");
        }
    }
}

fn plain_divergence(beta: f64, x: f64, y: f64) -> f64 {
    match beta {
        0.0 => x / y - (x / y).ln() - 1.0,
        1.0 => y - x + if x > 0.0 { x * (x / y).ln() } else { 0.0 },
        _ => {
            (x.powf(beta) + (beta - 1.0) * y.powf(beta) - beta * x * y.powf(beta - 1.0))
                / (beta * (beta - 1.0))
        }
    }
}

#[test]
fn divergences_and_their_gradients_match_plain_loops() {
    for ((rows, cols), beta) in SHAPES.into_iter().flat_map(|s| [0.0, 1.0, 1.5].map(|b| (s, b))) {
        let stored = Stored::random(rows, cols, if beta > 0.0 { 0.5 } else { 0.0 });
        let (left, right) =
            (Seed(1).uniform(rows, 5, 0.1, 0.6), Seed(2).uniform(cols, 5, 0.1, 0.6));
        let model = left.as_mat() * right.as_mat().transpose();
        let each = |term: &dyn Fn(f64, f64) -> f64| {
            Mat::from_fn(rows, cols, |i, j| term(stored.plain[(i, j)], model[(i, j)]))
        };
        let loss = each(&|x, y| plain_divergence(beta, x, y)).sum();
        let flat_loss = each(&|x, _| plain_divergence(beta, x, 0.4)).sum();
        let numerator = each(&|x, y| x * y.powf(beta - 2.0)) * right.as_mat();
        let denominator = each(&|_, y| y.powf(beta - 1.0)) * right.as_mat();
        for (layout, x) in stored.layouts() {
            let mut gradient = Gradient::new(beta, rows, 5);
            assert!(
                (gradient.evaluate_with_loss(&x, &left, &right) / loss - 1.0).abs() < 1e-10,
                "{layout}"
            );
            gradient.evaluate(&x, &left, &right);
            assert_close(
                Mat::from_fn(rows, 5, |i, j| gradient.numerator(i)[j]).as_ref(),
                numerator.as_ref(),
                layout,
            );
            assert_close(
                Mat::from_fn(rows, 5, |i, j| gradient.denominator(i)[j]).as_ref(),
                denominator.as_ref(),
                layout,
            );
            assert!(
                (x.divergence_from_constant(beta, 0.4) / flat_loss - 1.0).abs() < 1e-10,
                "{layout}"
            );
        }
    }
}

#[test]
fn squared_distance_matches_the_residual() {
    for ((rows, cols), zeros) in SHAPES.into_iter().flat_map(|s| [(s, 0.5), (s, 0.99)]) {
        let stored = Stored::random(rows, cols, zeros);
        let (left, right) =
            (Seed(1).uniform(rows, 5, 0.0, 0.1), Seed(2).uniform(cols, 5, 0.0, 0.1));
        let plain = (&stored.plain - left.as_mat() * right.as_mat().transpose()).squared_norm_l2();
        for (layout, x) in stored.layouts() {
            assert!((x.squared_distance(&left, &right) / plain - 1.0).abs() < 1e-10, "{layout}");
        }
    }
}

#[test]
fn row_derivatives_match_finite_differences() {
    const STEP: f64 = 1e-5;
    let stored = Stored::random(2, 300, 0.4);
    let basis = Seed(1).uniform::<f64>(300, 3, 0.1, 1.0);
    let sums = basis.sum_columns(|value| value);
    for beta in [1.0, 1.5] {
        let mut row = RowDivergence::new(beta, &basis, &sums);
        let scale = row.load(&stored.layouts()[3].1, 1, &[true; 300]);
        let mut evaluate = |weights: [f64; 3]| {
            let (mut numerator, mut denominator, mut hessian) = ([0.0; 3], [0.0; 3], [0.0; 9]);
            let loss = row.evaluate(&mut numerator, &mut denominator, &weights);
            row.hessian(&mut hessian);
            (loss, [0, 1, 2].map(|j| denominator[j] - numerator[j]), hessian)
        };
        let weights = [0.2, 0.5, 0.1];
        let (loss, gradient, hessian) = evaluate(weights);
        let term = |j| {
            plain_divergence(
                beta,
                stored.plain[(1, j)] / scale,
                linalg_core::dot(basis.row(j), &weights),
            )
        };
        assert!((loss - (0..300).map(term).sum::<f64>()).abs() < 1e-10);
        for j in 0..3 {
            let [below, above] = [-STEP, STEP].map(|step| {
                evaluate([0, 1, 2].map(|l| weights[l] + if l == j { step } else { 0.0 }))
            });
            assert!(((above.0 - below.0) / (2.0 * STEP) - gradient[j]).abs() < 1e-5);
            for l in 0..3 {
                assert!(
                    ((above.1[l] - below.1[l]) / (2.0 * STEP) - hessian[3 * j + l]).abs() < 1e-5
                );
            }
        }
    }
}
