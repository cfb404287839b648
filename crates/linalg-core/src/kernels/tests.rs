//! Every kernel against plain loops, on every instruction set that this processor has.

use faer::Mat;
use fearless_simd::{Fallback, SimdBase};
use proptest::prelude::*;

use super::elementary::{exp, exp_m1, ln};
use super::lanes::Width;
use super::*;
use crate::{Seed, Thin};

/// The available kernels, and AVX-512's code (its width and its tiles) on pairs of AVX2 vectors.
trait Tested: Real {
    fn all() -> Vec<Box<dyn Kernels<Self>>>;
}

macro_rules! impl_tested {
    ($float:ty, $wide:ident) => {
        impl Tested for $float {
            fn all() -> Vec<Box<dyn Kernels<Self>>> {
                let all = InstructionSet::available().into_iter().map(InstructionSet::kernels);
                #[cfg(target_arch = "x86_64")]
                let all = all.chain(fearless_simd::Level::new().as_avx2().map(|simd| {
                    Box::new(Width::<_, fearless_simd::$wide<_>, 32>::new(simd))
                        as Box<dyn Kernels<Self>>
                }));
                all.collect()
            }
        }
    };
}

impl_tested!(f32, f32x16);
impl_tested!(f64, f64x8);

#[test]
fn the_environment_chooses_the_instruction_set() {
    let widest = InstructionSet::available()[0].to_string();
    assert_eq!(InstructionSet::active().to_string(), std::env::var("UNMIX_SIMD").unwrap_or(widest));
}

fn random<T: Real>(lanes: usize, rows: usize, cols: usize, seed: u64) -> Thin<T> {
    let (draws, mut thin) =
        (Seed(seed).uniform(rows, cols, 0.1, 1.0), Thin::padded_to(lanes, rows, cols));
    (0..rows).for_each(|i| thin.row_mut(i).copy_from_slice(draws.row(i)));
    thin
}

#[track_caller]
fn assert_near<T: Real>(actual: T, expected: f64, size: f64) {
    let error = (actual.to_f64() - expected).abs();
    assert!(error <= 32.0 * T::EPSILON * size, "{actual} is not {expected} in {}", T::NAME);
}

#[track_caller]
fn assert_entries<T: Real>(actual: &Thin<T>, expected: impl Fn(usize, usize) -> f64) {
    for i in 0..actual.nrows() {
        for (j, &value) in actual.rows(i..i + 1).padded().iter().enumerate() {
            let expected = if j < actual.ncols() { expected(i, j) } else { 0.0 };
            assert_near(value, expected, expected.abs());
        }
    }
}

fn check_products<T: Tested>(rows: usize, depth: usize, cols: usize) {
    for kernels in T::all() {
        let lanes = kernels.lanes();
        let (by_rows, right) =
            (random::<T>(lanes, rows, depth, 1), random::<T>(lanes, depth, cols, 2));
        // With long columns, so that the kernel takes its short steps.
        let by_columns = Mat::from_fn(rows + 130, depth, |i, l| by_rows[(i % rows, l)]);
        let plain = |i, j| {
            (0..depth).map(|l| by_rows[(i, l)].to_f64() * right[(l, j)].to_f64()).sum::<f64>()
        };
        for left in [by_rows.as_mat(), by_columns.subrows(0, rows)] {
            let mut out = random::<T>(lanes, rows, cols, 3);
            kernels.product(out.view_mut(), Output::Set, T::from_f64(2.0), left, right.view());
            kernels.product(out.view_mut(), Output::Add, T::ONE, left, right.view());
            assert_entries(&out, |i, j| 3.0 * plain(i, j));
        }

        let mut gram = Thin::padded_to(lanes, cols, cols);
        kernels.product(
            gram.view_mut(),
            Output::AddUpper,
            T::ONE,
            right.as_mat().transpose(),
            right.view(),
        );
        for (i, j) in (0..cols).flat_map(|i| (i..cols).map(move |j| (i, j))) {
            let plain: f64 =
                (0..depth).map(|l| right[(l, i)].to_f64() * right[(l, j)].to_f64()).sum();
            assert_near(gram[(i, j)], plain, plain);
        }
    }
}

fn check_sparse<T: Tested>(rows: &[Vec<u32>], component_count: usize) {
    // Offsets that do not begin at zero, as in a block from the middle of a matrix.
    let mut offsets = vec![5];
    rows.iter().for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len()));
    let columns = rows.concat();
    let pattern = Pattern { offsets: &offsets, columns: &columns, upcoming: &columns };
    let values: Vec<T> = (0..columns.len()).map(|e| T::from_f64(1.0 + e as f64)).collect();
    for kernels in T::all() {
        let lanes = kernels.lanes();
        let (left, right) = (
            random::<T>(lanes, rows.len(), component_count, 1),
            random::<T>(lanes, 40, component_count, 2),
        );
        let mut out = random::<T>(lanes, rows.len(), component_count, 3);
        kernels.sparse_product(out.view_mut(), T::from_f64(0.5), pattern, &values, right.view());
        let entries = |i: usize| offsets[i] - 5..offsets[i + 1] - 5;
        let other = |e: usize, j: usize| right[(columns[e] as usize, j)].to_f64();
        assert_entries(&out, |i, j| {
            entries(i).map(|e| 0.5 * values[e].to_f64() * other(e, j)).sum()
        });

        let mut sampled = vec![T::ZERO; columns.len() + lanes];
        kernels.sampled_product(&mut sampled, pattern, left.view(), right.view());
        for (i, e) in (0..rows.len()).flat_map(|i| entries(i).map(move |e| (i, e))) {
            let plain: f64 =
                (0..component_count).map(|j| left[(i, j)].to_f64() * other(e, j)).sum();
            assert_near(sampled[e], plain, plain);
        }

        let mut gathered = Thin::padded_to(lanes, columns.len(), component_count);
        kernels.gather_rows(gathered.view_mut(), &columns, &values, right.view());
        assert_entries(&gathered, |e, j| values[e].to_f64() * other(e, j));
    }
}

fn check_layout<T: Tested>(rows: usize, cols: usize) {
    for kernels in T::all() {
        let block = random::<T>(kernels.lanes(), rows, cols, 1);
        let mut transposed = Thin::padded_to(kernels.lanes(), cols, rows);
        kernels.transpose(transposed.view_mut(), block.view());
        assert_entries(&transposed, |j, i| block[(i, j)].to_f64());
        let mut wide = Thin::padded_to(kernels.lanes() * size_of::<T>() / 8, rows, cols);
        kernels.widen(wide.view_mut(), block.view());
        assert_entries(&wide, |i, j| block[(i, j)].to_f64());
    }
}

fn check_descent<T: Tested>(rows: usize, component_count: usize, retained_fraction: f64) {
    let coupling = Seed(4).uniform::<T>(
        1,
        component_count * component_count,
        -1.0 / component_count as f64,
        0.0,
    );
    let (step_size, bias) =
        (vec![T::from_f64(0.7); component_count], vec![T::from_f64(-0.1); component_count]);
    let coordinates: Vec<usize> = (0..component_count).filter(|j| j % 4 != 1).collect();
    let descent = Descent {
        coordinates: &coordinates,
        coupling: coupling.row(0),
        step_size: &step_size,
        bias: &bias,
        retained_fraction: T::from_f64(retained_fraction),
        sweeps: 2,
    };
    for kernels in T::all() {
        let (start, cross) = (
            random::<T>(kernels.lanes(), rows, component_count, 1),
            random::<T>(kernels.lanes(), rows, component_count, 2),
        );
        let mut actual = start.clone();
        kernels.descend(actual.view_mut(), cross.view(), descent);
        for i in 0..rows {
            let mut row: Vec<f64> = start.row(i).iter().map(|value| value.to_f64()).collect();
            for &j in coordinates.iter().chain(&coordinates) {
                let others: f64 = (0..component_count)
                    .map(|l| coupling[(0, j * component_count + l)].to_f64() * row[l])
                    .sum();
                row[j] = (0.7 * cross[(i, j)].to_f64() - 0.1 + others)
                    .max(retained_fraction * start[(i, j)].to_f64());
            }
            row.resize(actual.stride(), 0.0);
            actual
                .rows(i..i + 1)
                .padded()
                .iter()
                .zip(row)
                .for_each(|(&actual, plain)| assert_near(actual, plain, 1.0));
        }
    }
}

fn check_divergence<T: Tested>(length: usize, beta: f64) {
    for kernels in T::all() {
        let [mut data, model] = [1, 2].map(|seed| random::<T>(kernels.lanes(), 1, length, seed));
        if beta > 0.0 {
            data[(0, length / 2)] = T::ZERO;
        }
        let (mut numerator, mut denominator) = (model.clone(), model.clone());
        let sums = kernels.divergence_terms(DivergenceTerms {
            beta,
            scale: T::from_f64(2.0),
            data: data.row(0),
            model: numerator.view_mut().padded_mut(),
            denominator: denominator.view_mut().padded_mut(),
            with_sums: true,
        });
        let (mut loss, mut model_sum) = (0.0, 0.0);
        for e in 0..length {
            let (x, y) = (2.0 * data[(0, e)].to_f64(), model[(0, e)].to_f64());
            assert_near(numerator[(0, e)], x * y.powf(beta - 2.0), x * y.powf(beta - 2.0));
            if beta != 1.0 {
                assert_near(denominator[(0, e)], y.powf(beta - 1.0), y.powf(beta - 1.0));
            }
            model_sum += y;
            loss += match beta {
                0.0 => x / y - (x / y).ln() - 1.0,
                1.0 => y - x + if x > 0.0 { x * (x / y).ln() } else { 0.0 },
                _ => {
                    (x.powf(beta) + (beta - 1.0) * y.powf(beta) - beta * x * y.powf(beta - 1.0))
                        / (beta * (beta - 1.0))
                }
            };
        }
        assert_near(T::from_f64(sums.loss), loss, loss + length as f64);
        assert_near(T::from_f64(sums.model), model_sum, model_sum);
    }
}

fn check_elementary<T: Real>(power: f64) {
    let lanes = Width::<_, T::Native<Fallback>, 16>::new(Fallback::new());
    let (argument, number) = (T::from_f64(power), T::from_f64(power.exp()));
    let actual = exp(lanes, lanes.splat(argument)).as_slice()[0].to_f64();
    assert!((actual / argument.to_f64().exp() - 1.0).abs() < 4.0 * T::EPSILON, "exp {power}");
    let actual = exp_m1(lanes, lanes.splat(argument)).as_slice()[0].to_f64();
    assert!((actual / argument.to_f64().exp_m1() - 1.0).abs() < 8.0 * T::EPSILON, "exp_m1 {power}");
    let actual = ln(lanes, lanes.splat(number)).as_slice()[0].to_f64();
    let expected = number.to_f64().ln();
    assert!((actual - expected).abs() <= 4.0 * T::EPSILON * expected.abs(), "ln {number}");
}

fn check_inner_products<T: Tested>(lefts: usize, rights: usize, length: usize) {
    for kernels in T::all() {
        let lanes = kernels.lanes();
        let (left, right) =
            (random::<T>(lanes, lefts, length, 1), random::<T>(lanes, rights, length, 2));
        let mut out = Thin::zeros(lefts, rights);
        (0..2).for_each(|_| kernels.inner_products(out.view_mut(), left.view(), right.view()));
        for (i, j) in (0..lefts).flat_map(|i| (0..rights).map(move |j| (i, j))) {
            let plain: f64 =
                (0..length).map(|l| left[(i, l)].to_f64() * right[(j, l)].to_f64()).sum();
            assert_near(T::from_f64(out[(i, j)]), 2.0 * plain, 2.0 * plain);
        }
    }
}

fn check_contrast<T: Tested>(length: usize, size: f64, function: Nonlinearity) {
    // G, g and g′.
    let plain = |y: f64| match function {
        Nonlinearity::Tanh => {
            [y.abs() + (-2.0 * y.abs()).exp().ln_1p() - 2f64.ln(), y.tanh(), y.cosh().powi(-2)]
        }
        Nonlinearity::Gauss => {
            let bell = (-y * y / 2.0).exp();
            [1.0 - bell, y * bell, (1.0 - y * y) * bell]
        }
        Nonlinearity::Cube => [y.powi(4) / 4.0, y.powi(3), 3.0 * y * y],
    };
    for kernels in T::all() {
        let mut before = random::<T>(kernels.lanes(), 2, length, 1);
        before.update_rows(|_, row| {
            row.iter_mut().for_each(|y| *y = T::from_f64(size * (y.to_f64() - 0.5)))
        });
        let (mut after, mut sums) = (before.clone(), [ContrastSums::default(); 2]);
        kernels.contrast(after.view_mut(), function, &mut sums, before.view().padded());
        for (row, sums) in sums.iter().enumerate() {
            let terms: Vec<_> = before.row(row).iter().map(|y| plain(y.to_f64())).collect();
            for (&actual, term) in after.row(row).iter().zip(&terms) {
                assert_near(actual, term[1], 1.0 + term[1].abs());
            }
            assert!(after.rows(row..row + 1).padded()[length..].iter().all(|&v| v == T::ZERO));
            let slopes = sums.slope_change + length as f64 * function.slope_at_zero();
            for (actual, order) in [(sums.value, 0), (slopes, 2)] {
                let expected: f64 = terms.iter().map(|term| term[order]).sum();
                assert_near(T::from_f64(actual), expected, length as f64 + expected.abs());
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn dense_products(rows in 1..60usize, depth in prop_oneof![0..60usize, 500..530usize], cols in 1..120usize) {
        check_products::<f32>(rows, depth, cols);
        check_products::<f64>(rows, depth, cols);
    }

    #[test]
    fn sparse_products(
        rows in prop::collection::vec(prop::collection::vec(0..40u32, 0..35), 1..6),
        component_count in 1..120usize,
    ) {
        check_sparse::<f32>(&rows, component_count);
        check_sparse::<f64>(&rows, component_count);
    }

    #[test]
    fn inner_products_of_rows(lefts in 1..60usize, rights in 1..20usize, length in 1..200usize) {
        check_inner_products::<f32>(lefts, rights, length);
        check_inner_products::<f64>(lefts, rights, length);
    }

    #[test]
    fn contrasts(length in 1..1200usize, size in prop::sample::select(vec![0.01, 4.0, 30.0, 1e6])) {
        for function in [Nonlinearity::Tanh, Nonlinearity::Gauss, Nonlinearity::Cube] {
            check_contrast::<f32>(length, size, function);
            check_contrast::<f64>(length, size, function);
        }
    }

    #[test]
    fn layout_changes(rows in 1..50usize, cols in 1..50usize) {
        check_layout::<f32>(rows, cols);
        check_layout::<f64>(rows, cols);
    }

    #[test]
    fn coordinate_descent(rows in 1..300usize, component_count in 1..40usize, retained_fraction in prop_oneof![Just(0.0), Just(0.5)]) {
        check_descent::<f32>(rows, component_count, retained_fraction);
        check_descent::<f64>(rows, component_count, retained_fraction);
    }

    #[test]
    fn divergence_terms(length in 1..70usize, beta in prop::sample::select(vec![-1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0])) {
        check_divergence::<f32>(length, beta);
        check_divergence::<f64>(length, beta);
    }

    #[test]
    fn logarithm_and_exponential(fraction in -1.0..1.0f64) {
        for power in [1e-3 * fraction, fraction, 80.0 * fraction] {
            check_elementary::<f32>(power);
            check_elementary::<f64>(8.0 * power);
        }
    }
}

fn check_listed_gram<T: Tested>(listed: u32, cols: usize) {
    for kernels in T::all() {
        let source = random::<T>(kernels.lanes(), 40, cols, 4);
        let rows: Vec<u32> = (0..listed).map(|index| 3 * index + 1).collect();
        let mut gram = random::<T>(kernels.lanes(), cols, cols, 5);
        kernels.listed_gram(gram.view_mut(), &rows, source.view());
        for (i, j) in (0..cols).flat_map(|i| (i..cols).map(move |j| (i, j))) {
            let term =
                |&row: &u32| (source[(row as usize, i)] * source[(row as usize, j)]).to_f64();
            let expected = rows.iter().map(term).sum();
            assert_near(gram[(i, j)], expected, expected);
        }
    }
}

#[test]
fn listed_grams_match_plain_loops() {
    for (listed, cols) in [(0, 3), (1, 1), (6, 16), (7, 17), (13, 35)] {
        check_listed_gram::<f32>(listed, cols);
        check_listed_gram::<f64>(listed, cols);
    }
}
