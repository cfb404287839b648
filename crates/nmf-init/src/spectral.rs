//! Starts made from singular vectors.

use linalg_core::{Matrix, Real, Seed, Svd, Thin};

use crate::{Factors, NonNegative};

/// Passes of the randomised SVD. A start needs the leading subspace, not its last digits.
pub const SVD_PASSES: usize = 4;

/// Entries below this fraction of the usual size are zeros that the SVD has blurred.
const BLURRED_ZERO: f64 = 1e-5;

/// What NNDSVD puts in place of its zeros.
#[derive(Clone, Copy, PartialEq)]
pub enum Zeros {
    Retained,
    Level,
    Random,
    Margins,
}

pub fn absolute_axes<T: Real>(x: &Matrix<'_, T>, component_count: usize, seed: Seed) -> Thin<T> {
    let axes = Svd::truncated(x, component_count, SVD_PASSES, seed).right;
    let absolute =
        Thin::from_fn(axes.nrows(), component_count, |i, j| axes[(i, j)].at_least(-axes[(i, j)]));
    without_empty_columns(absolute, seed)
}

pub fn projected_axes<T: Real>(x: &Matrix<'_, T>, component_count: usize, seed: Seed) -> Thin<T> {
    let axes = Svd::truncated(x, component_count, SVD_PASSES, seed).right;
    without_empty_columns(longer_parts(axes), seed)
}

pub fn mean_and_principal_axes<T: Real>(
    x: &Matrix<'_, T>,
    component_count: usize,
    seed: Seed,
) -> Thin<T> {
    let means = column_means(x);
    let parts = longer_parts(Svd::centred(x, &means, component_count - 1, SVD_PASSES, seed).right);
    let entry = |i: usize, j| if j == 0 { T::from_f64(means[i]) } else { parts[(i, j - 1)] };
    without_empty_columns(Thin::from_fn(x.ncols(), component_count, entry), seed)
}

pub fn column_means<T: Real>(x: &Matrix<'_, T>) -> Vec<f64> {
    x.column_sums().into_iter().map(|sum| sum / x.total_shape().0 as f64).collect()
}

pub fn nndsvd<T: Real>(
    data: &NonNegative<'_, T>,
    component_count: usize,
    zeros: Zeros,
    seed: Seed,
) -> Factors<T> {
    let Svd { left, values, right } =
        Svd::truncated(data.matrix(), component_count, SVD_PASSES, seed);
    let (left_parts, right_parts) = (part_norms(&left), part_norms(&right));
    // uvᵀ is positive where u and v have the same sign: keep the heavier of those two blocks.
    let (left_scales, right_scales): (Vec<f64>, Vec<f64>) = (0..component_count)
        .map(|j| {
            let ([u_plus, u_minus], [v_plus, v_minus]) = (left_parts[j], right_parts[j]);
            let is_plus = u_plus * v_plus >= u_minus * v_minus;
            let (u, v) = if is_plus { (u_plus, v_plus) } else { (-u_minus, -v_minus) };
            let norm = (values[j] * u * v).sqrt();
            if norm > 0.0 { (norm / u, norm / v) } else { (0.0, 0.0) }
        })
        .unzip();

    let level = data.factor_level(component_count);
    let finish = |mut factor: Thin<T>, scales: &[f64], lines: &Matrix<'_, T>, seed: Seed| {
        // Each zero becomes `level` times a draw from this range, times its line's relative mean.
        let (low, high) = match zeros {
            Zeros::Retained => (0.0, 0.0),
            Zeros::Level => (1.0, 1.0),
            Zeros::Random => (0.0, 0.01),
            Zeros::Margins => (0.9, 1.1),
        };
        let draws = (low < high)
            .then(|| seed.fill(factor.zeros_with_same_rows(component_count), low, high));
        let means = (zeros == Zeros::Margins).then(|| column_means(&lines.transposed()));
        factor.update_rows(|i, row| {
            let level = means.as_ref().map_or(level, |means| level * means[i] / data.mean());
            for (j, (value, scale)) in row.iter_mut().zip(scales).enumerate() {
                let scaled = value.to_f64() * scale;
                let imputer = level * draws.as_ref().map_or(low, |draws| draws[(i, j)].to_f64());
                *value = T::from_f64(if scaled > BLURRED_ZERO * level { scaled } else { imputer });
            }
        });
        // Beyond the rank of the data, constants would make components that stay identical.
        randomize_columns(&mut factor, |j| scales[j] == 0.0, level / 100.0, seed);
        factor
    };
    Factors {
        w: finish(left, &left_scales, data.matrix(), seed.branch(0)),
        ht: finish(right, &right_scales, &data.matrix().transposed(), seed.branch(1)),
    }
}

/// For each column, the norms of its positive and of its negative part.
fn part_norms<T: Real>(vectors: &Thin<T>) -> Vec<[f64; 2]> {
    let positive = vectors.sum_columns(|value| value * value.at_least(0.0));
    let negative = vectors.sum_columns(|value| -value * (-value).at_least(0.0));
    positive.iter().zip(&negative).map(|(plus, minus)| [plus.sqrt(), minus.sqrt()]).collect()
}

/// The positive part of each column or of its negation, whichever is longer.
fn longer_parts<T: Real>(mut axes: Thin<T>) -> Thin<T> {
    let sign = |[plus, minus]: [f64; 2]| if plus >= minus { T::ONE } else { -T::ONE };
    let signs: Vec<T> = part_norms(&axes).into_iter().map(sign).collect();
    axes.update_rows(|_, row| {
        row.iter_mut()
            .zip(&signs)
            .for_each(|(value, &sign)| *value = (*value * sign).at_least(T::ZERO));
    });
    axes
}

/// No solver can reinitialize a component that is zero in both factors, so none is handed one.
pub fn without_empty_columns<T: Real>(mut factor: Thin<T>, seed: Seed) -> Thin<T> {
    let sums = factor.column_sums();
    randomize_columns(&mut factor, |j| sums[j] == 0.0, 1.0, seed.branch(1));
    factor
}

fn randomize_columns<T: Real>(
    factor: &mut Thin<T>,
    expected: impl Fn(usize) -> bool,
    high: f64,
    seed: Seed,
) {
    let columns: Vec<usize> = (0..factor.ncols()).filter(|&j| expected(j)).collect();
    if !columns.is_empty() {
        let draws = seed.fill(factor.zeros_with_same_rows(columns.len()), 0.0, high);
        factor.update_rows(|i, row| {
            columns.iter().zip(draws.row(i)).for_each(|(&j, &draw)| row[j] = draw);
        });
    }
}
