//! The passes over the data and the sums over a factor, against plain loops.

use linalg_core::{DeviceView, Matrix, Real, Seed, Thin, dot};

use super::common::{GPU, Sample, assert_close, assert_rows_close, create_stream, open_gpu};
use crate::Gpu;
use crate::factor::{ColumnSum, DeviceFactor};
use crate::matrix::DeviceMatrix;

/// Checks every kind of pass over the `view` of `matrix`, whose entries are `expected`.
fn check_passes<T: Real>(matrix: &DeviceMatrix, view: DeviceView, expected: &Thin<f64>, k: usize) {
    let (row_count, column_count) = expected.as_mat().shape();
    let context = format!("{row_count} × {column_count}, k = {k}, {view:?}");
    let left = Seed(5).uniform::<T>(row_count, k, 0.1, 1.0);
    let right = Seed(6).uniform::<T>(column_count, k, 0.1, 1.0);
    let model = Thin::from_fn(row_count, column_count, |i, j| dot(left.row(i), right.row(j)));
    let multiply = |term: &(dyn Fn(f64, f64) -> f64 + Sync)| {
        Thin::from_fn(row_count, k, |i, l| {
            (0..column_count)
                .map(|j| term(expected[(i, j)], model[(i, j)]) * right[(j, l)].to_f64())
                .sum()
        })
    };
    let sum = |term: fn(f64, f64) -> f64| -> f64 {
        let sum_row =
            |i| (0..column_count).map(|j| term(expected[(i, j)], model[(i, j)])).sum::<f64>();
        (0..row_count).map(sum_row).sum()
    };

    let failure = Default::default();
    let stream = matrix.create_stream(&failure);
    let [left_copy, right_copy] =
        [&left, &right].map(|factor| DeviceFactor::upload(&stream, factor));
    // Each product must overwrite all of its output.
    let create_output = || {
        DeviceFactor::upload(&stream, &Thin::from_fn(row_count, k, |_, _| T::from_f64(f64::NAN)))
    };
    let [mut product, mut ratios, mut ratios_with_loss] = [(); 3].map(|()| create_output());
    matrix.multiply(view, &mut product, &right_copy);
    matrix.multiply_ratios(view, &mut ratios, &left_copy, &right_copy);
    let divergence =
        matrix.compute_divergence(view, &mut ratios_with_loss, &left_copy, &right_copy);
    let squared_error = matrix.compute_squared_error(view, &left_copy, &right_copy);
    failure.check().unwrap();

    assert_rows_close(&product.download::<T>(), &multiply(&|x, _| x), 100.0, &context);
    let expected_ratios = multiply(&|x, y| x / y);
    assert_rows_close(&ratios.download::<T>(), &expected_ratios, 100.0, &context);
    assert_rows_close(&ratios_with_loss.download::<T>(), &expected_ratios, 100.0, &context);
    let expected_divergence = sum(|x, y| if x > 0.0 { x * (x / y).ln() - x + y } else { y });
    assert_close(divergence, expected_divergence, 100.0 * T::EPSILON, &context);
    assert_close(squared_error, sum(|x, y| (x - y).powi(2)), 100.0 * T::EPSILON, &context);
}

fn check_both_orientations<T: Real>(gpu: &Gpu, sample: &Sample<T>, x: &Matrix<'_, T>, k: usize) {
    let matrix = DeviceMatrix::upload(&gpu.0, x).unwrap();
    let values = sample.values.as_mat();
    check_passes::<T>(&matrix, DeviceView::IDENTITY, &Thin::from_mat(values), k);
    check_passes::<T>(
        &matrix,
        DeviceView::IDENTITY.transposed(),
        &Thin::from_mat(values.transpose()),
        k,
    );
}

fn check_awkward_sizes<T: Real>() {
    // Around a vector, a tile, a workgroup's rows and a slice. Each k has a tiling of its own.
    for (shape, k) in [
        ((1, 1), 1),
        ((3, 17), 3),
        ((257, 15), 4),
        ((16, 4099), 2),
        ((129, 530), 17),
        ((300, 33), 37),
        ((70, 50), 67),
        ((21, 19), 256),
    ] {
        let sample = Sample::<T>::generate(shape, 3, if shape == (1, 1) { 1.0 } else { 0.6 });
        sample.layouts().iter().for_each(|x| check_both_orientations(&GPU, &sample, x, k));
    }
}

#[test]
fn passes_match_plain_loops_in_f32() {
    check_awkward_sizes::<f32>();
}

#[test]
fn passes_match_plain_loops_in_f64() {
    check_awkward_sizes::<f64>();
}

fn check_views_across_blocks<T: Real>(gpu: &Gpu) {
    let mut values = Sample::<T>::generate((700, 610), 3, 0.3).values;
    // Empty rows, and a row and a column that are split into segments.
    values.update_rows(|i, row| match i {
        0 | 333 | 699 => row.fill(T::ZERO),
        100 => row.fill(T::ONE),
        _ => (row[7], row[8]) = (T::ONE, -T::ONE),
    });
    let sample = Sample::new(values);
    let view = DeviceView { scale: 0.25, is_clipped: true, ..DeviceView::IDENTITY };
    let get_entry = |i, j| 0.25 * sample.values[(i, j)].to_f64().max(0.0);
    let rows = Vec::from_iter((0..700).rev().filter(|i| i % 7 != 3));
    let columns = Vec::from_iter((0..610).filter(|j| j % 5 != 1));
    for x in sample.layouts() {
        let matrix = DeviceMatrix::upload(&gpu.0, &x).unwrap();
        check_passes::<T>(&matrix, view, &Thin::from_fn(700, 610, get_entry), 3);
        check_passes::<T>(
            &matrix,
            view.transposed(),
            &Thin::from_fn(610, 700, |j, i| get_entry(i, j)),
            3,
        );

        let selected = matrix.select_rows(view, &rows).unwrap();
        let selected = selected.select_rows(view, &Vec::from_iter(5..rows.len())).unwrap();
        let selected = selected.select_rows(view.transposed(), &columns).unwrap();
        let expected =
            Thin::from_fn(rows.len() - 5, columns.len(), |i, j| get_entry(rows[5 + i], columns[j]));
        check_passes::<T>(&selected, view, &expected, 3);
        check_passes::<T>(
            &selected,
            view.transposed(),
            &Thin::from_mat(expected.as_mat().transpose()),
            3,
        );
    }
}

#[test]
fn views_match_plain_loops_across_block_boundaries() {
    // Dense data take at least nine blocks, and sparse data three.
    let gpu = open_gpu(|context| context.max_binding_bytes = 200_000);
    check_views_across_blocks::<f32>(&gpu);
    check_views_across_blocks::<f64>(&gpu);
}

/// A subgroup then holds several clusters, as it does on hardware.
#[test]
fn sparse_passes_match_plain_loops_with_smaller_clusters() {
    let gpu = open_gpu(|context| context.min_subgroup_size = 4);
    let sample = Sample::<f32>::generate((40, 900), 3, 0.7);
    check_both_orientations(&gpu, &sample, &sample.sparse(), 32);
}

#[test]
fn data_larger_than_a_binding_of_the_adapter_are_multiplied() {
    let row_count = 150 << 10;
    let x = Matrix::streamed(row_count, 256, |i, first, out: &mut [f32]| {
        (first..).zip(out).for_each(|(j, value)| *value = ((i + 3 * j) % 11) as f32);
    });
    let uploaded = GPU.upload(x.clone()).unwrap();
    for (x, uploaded) in [
        (x.clone(), uploaded.zero_filled().clone()),
        (x.transposed(), uploaded.zero_filled().transposed()),
    ] {
        // Small integers, whose sums are exact.
        let basis = Thin::from_fn(x.ncols(), 2, |j, l| ((j + l) % 3) as f32);
        assert!(uploaded.times(&basis).as_mat() == x.times(&basis).as_mat());
        uploaded.check_device().unwrap();
    }
}

#[test]
fn the_divergence_is_accurate_near_an_exact_fit_and_at_extreme_ratios() {
    let ratios = [1.0 + 1e-5, 1.0 - 1e-5, 0.75, 1.42, 1e-200, 1e60];
    let one = Thin::from_fn(1, 1, |_, _| 1.0);
    for ratio in ratios {
        let x = [[ratio]];
        let uploaded = GPU.upload(&x).unwrap();
        let device = uploaded.zero_filled().device().unwrap();
        let (actual, _) = device.copy().kullback_leibler(device.view(), &one, &one).unwrap();
        assert_close(actual, f64::ln(ratio).mul_add(ratio, 1.0 - ratio), 1e-10, "the divergence");
    }
}

fn check_factor_sums<T: Real>(row_count: usize, k: usize, tolerance: f64) {
    let context = format!("{row_count} × {k} in {}", T::NAME);
    let [a, b] = [1, 2].map(|seed| Seed(seed).uniform::<T>(row_count, k, 0.0, 1.0));
    let stream = create_stream::<T>(&GPU);
    let [a_copy, b_copy] = [&a, &b].map(|factor| DeviceFactor::upload(&stream, factor));
    assert!(a_copy.download::<T>().as_mat() == a.as_mat(), "{context}");

    let sums = a_copy.compare_columns(&b_copy);
    let gram = a_copy.compute_gram();
    let sum = |term: &dyn Fn(usize) -> f64| (0..row_count).map(term).sum::<f64>();
    for j in 0..k {
        let get_pair = |i| (a[(i, j)].to_f64(), b[(i, j)].to_f64());
        for (row, term) in [
            (ColumnSum::Values, (|(a, _)| a) as fn((f64, f64)) -> f64),
            (ColumnSum::Products, |(a, b)| a * b),
            (ColumnSum::SquaredDifferences, |(a, b)| (a - b).powi(2)),
        ] {
            assert_close(
                a_copy.read_column_sums(&sums, row)[j],
                sum(&|i| term(get_pair(i))),
                tolerance,
                &context,
            );
        }
        for l in 0..k {
            assert_close(
                gram[(j, l)],
                sum(&|i| get_pair(i).0 * a[(i, l)].to_f64()),
                tolerance,
                &context,
            );
        }
    }
}

#[test]
fn sums_over_a_factor_match_plain_loops() {
    for (row_count, k) in [(1, 1), (15, 5), (1_003, 33), (70, 256)] {
        check_factor_sums::<f32>(row_count, k, 4e-7);
        check_factor_sums::<f64>(row_count, k, 1e-14);
    }
}

/// The objective is a difference of such sums, so the rounding of one `f32` would hide its progress.
#[test]
fn long_f32_sums_are_more_precise_than_f32() {
    check_factor_sums::<f32>(300_001, 6, 2e-9);
}
