//! The kernels that update a factor, against plain loops.

use linalg_core::{Quadratic, Real, Seed, Thin, dot};
use nmf_mu::backend::Extrapolation;

use super::common::{GPU, assert_rows_close, create_stream};
use crate::factor::DeviceFactor;
use crate::nmf::updates::{
    descend, extrapolate_clipped, extrapolate_positive, multiply_by_gram, scale_by_curvature,
};

const SHAPES: [(usize, usize); 4] = [(1, 1), (65, 3), (300, 17), (5, 256)];

/// Runs `update(first, second)` on two random factors, and compares the first with `expected` of them.
fn check_update<T: Real>(
    (row_count, k): (usize, usize),
    epsilon_count: f64,
    update: impl FnOnce(&mut DeviceFactor, &DeviceFactor),
    expected: impl Fn(&mut [f64], &[f64]) + Sync,
) {
    let [first, second] = [1, 2].map(|seed| Seed(seed).uniform::<T>(row_count, k, 0.01, 1.0));
    let stream = create_stream::<T>(&GPU);
    let [mut first_copy, second_copy] =
        [&first, &second].map(|factor| DeviceFactor::upload(&stream, factor));
    update(&mut first_copy, &second_copy);

    let [mut first, second] = [first, second].map(|factor| Thin::<f64>::from_mat(factor.as_mat()));
    first.update_rows(|i, row| expected(row, second.row(i)));
    assert_rows_close(
        &first_copy.download::<T>(),
        &first,
        epsilon_count,
        &format!("{row_count} × {k}"),
    );
}

fn check_extrapolations<T: Real>(shape: (usize, usize)) {
    check_update::<T>(
        shape,
        8.0,
        |previous, current| extrapolate_clipped(previous, current, 0.5),
        |previous, current| {
            for (previous, current) in previous.iter_mut().zip(current) {
                *previous = (current + 0.5 * (current - *previous)).max(0.0);
            }
        },
    );
    let extrapolation = Extrapolation { momentum: 0.75, lift: 0.5, floor: T::from_f64(0.125) };
    check_update::<T>(
        shape,
        8.0,
        |previous, current| extrapolate_positive(previous, current, extrapolation),
        |previous, current| {
            let lifted = 0.5 * current.iter().copied().fold(0.0, f64::max);
            for (previous, &current) in previous.iter_mut().zip(current) {
                *previous = match current - *previous {
                    change @ 0.0.. => (current + 0.75 * change).max(lifted),
                    change => (current * current / (current - 0.75 * change)).max(0.125),
                };
            }
        },
    );
}

fn check_row_maps<T: Real>(shape: (usize, usize)) {
    let gram = Seed(3).uniform::<f64>(4, shape.1, 0.0, 1.0).gram();
    check_update::<T>(
        shape,
        32.0,
        |output, factor| multiply_by_gram(output, factor, gram.as_ref()),
        |output, row| (0..row.len()).for_each(|j| output[j] = dot(gram.col_as_slice(j), row)),
    );
    let means = gram.col_as_slice(0);
    check_update::<T>(
        shape,
        32.0,
        |output, factor| scale_by_curvature(output, factor, means),
        |output, row| (0..row.len()).for_each(|j| output[j] = row[j] / dot(row, means).sqrt()),
    );
}

fn check_descent<T: Real>(shape: (usize, usize), retained_fraction: f64, floor: f64) {
    let k = shape.1;
    let fixed_count = k / 3;
    let gram = Seed(3).uniform::<f64>(4 * k, k, -1.0, 1.0).gram() * (1.0 / k as f64);
    let costs = vec![0.01; k];
    let quadratic = Quadratic::<T>::with_costs(gram.as_ref(), &costs).holding_first(fixed_count);
    check_update::<T>(
        shape,
        64.0,
        |factor, linear_terms| {
            descend(factor, linear_terms, quadratic.descent(retained_fraction, 3), floor)
        },
        |row, linear_terms| {
            let initial = row.to_vec();
            for j in (0..3).flat_map(|_| fixed_count..k) {
                let slope = dot(gram.col_as_slice(j), row) - linear_terms[j] + costs[j];
                row[j] = (row[j] - slope / gram[(j, j)]).max(retained_fraction * initial[j]);
            }
            row[fixed_count..].iter_mut().for_each(|value| *value = value.max(floor));
        },
    );
}

#[test]
fn extrapolations_match_plain_loops() {
    SHAPES.into_iter().for_each(check_extrapolations::<f32>);
    SHAPES.into_iter().for_each(check_extrapolations::<f64>);
}

#[test]
fn row_maps_match_plain_loops() {
    SHAPES.into_iter().for_each(check_row_maps::<f32>);
    SHAPES.into_iter().for_each(check_row_maps::<f64>);
}

#[test]
fn descent_matches_plain_loops() {
    for shape in SHAPES {
        for (retained_fraction, floor) in [(0.0, 0.0), (0.5, 0.125)] {
            check_descent::<f32>(shape, retained_fraction, floor);
            check_descent::<f64>(shape, retained_fraction, floor);
        }
    }
}

#[test]
fn a_dispatch_of_more_workgroups_than_one_dimension_holds_reaches_every_row() {
    let row_count = 65_536 * 64 + 77;
    let linear_terms = Thin::from_fn(row_count, 1, |i, _| (i % 1000) as f32);
    let linear_copy = DeviceFactor::upload(&create_stream::<f32>(&GPU), &linear_terms);
    let mut factor = linear_copy.zeros_like();
    let quadratic = Quadratic::<f32>::new(linalg_core::faer::mat![[1.0]].as_ref());
    descend(&mut factor, &linear_copy, quadratic.descent(0.0, 1), 0.0);
    assert!(factor.download::<f32>().as_mat() == linear_terms.as_mat());
}
