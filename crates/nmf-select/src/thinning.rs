//! Splitting Poisson counts into independent training and test counts (Neufeld et al., 2024).
//!
//! Every entry is in both parts, so a component that lives in a few rows or columns is still fitted and
//! still tested. Holding out entries would hide it in some folds and make their scores erratic.

use linalg_core::{DataError, Observed, OwnedMatrix, Real, Seed, dot};
use nmf_core::Factors;
use rand::RngExt;
use rand_distr::Binomial;

/// The probability that a count goes to the test part.
pub(crate) const TEST_FRACTION: f64 = 0.2;

/// Above this variance-to-mean ratio the two parts share noise, which further components would fit.
const MAX_DISPERSION: f64 = 1.15;

/// Whether `x` holds counts, and a copy of it can be fitted where it is.
pub(crate) fn can_be_thinned<T: Real>(x: &Observed<'_, T>) -> bool {
    let (matrix, max_count) = (x.zero_filled(), T::EPSILON.recip());
    !matrix.is_out_of_core()
        && matrix.device().is_none()
        && !matrix.any(|value| value < 0.0 || value > max_count || value.fract() != 0.0)
}

/// Pearson's estimate of the variance-to-mean ratio of the counts `x`, around a fit of them.
pub(crate) fn estimate_dispersion<T: Real>(
    x: &Observed<'_, T>,
    Factors { w, ht }: &Factors<T>,
) -> f64 {
    // At a Kullback–Leibler optimum Σy = Σx, so Σ(x − y)²/y = Σx²/y − Σx needs only the non-zero entries.
    let (mut statistic, mut column_has_counts) = (0.0, vec![false; ht.nrows()]);
    let mut row_count = 0.0;
    for row in 0..w.nrows() {
        let mut has_counts = false;
        x.zero_filled().visit_row(row, |column, count| {
            let count = count.to_f64();
            if count > 0.0 {
                statistic +=
                    count * count / dot(w.row(row), ht.row(column)).max(f64::MIN_POSITIVE) - count;
                (has_counts, column_has_counts[column]) = (true, true);
            }
        });
        row_count += f64::from(has_counts);
    }
    let column_count =
        column_has_counts.iter().map(|&has_counts| f64::from(has_counts)).sum::<f64>();
    let observed_fraction = 1.0 - x.missing() as f64 / (w.nrows() as f64 * ht.nrows() as f64);
    // Weights at zero are not free parameters.
    let count_free = |factor: &linalg_core::Thin<T>| {
        let threshold = Vec::from_iter(
            factor.column_sums().iter().map(|sum| 1e-4 * sum / factor.nrows() as f64),
        );
        let count_in_row =
            |i| factor.row(i).iter().zip(&threshold).filter(|(v, t)| v.to_f64() > **t).count();
        (0..factor.nrows()).map(count_in_row).sum::<usize>() as f64
    };
    let entry_count = observed_fraction * row_count * column_count;
    statistic / (entry_count - count_free(w) - count_free(ht)).max(0.1 * entry_count).max(1.0)
}

/// Whether counts of this `dispersion` are close enough to Poisson.
pub(crate) fn is_poisson(dispersion: f64) -> bool {
    dispersion <= MAX_DISPERSION
}

/// The training and the test part of the counts `x`.
pub(crate) fn split_counts<T: Real>(
    x: &Observed<'_, T>,
    seed: Seed,
) -> Result<[OwnedMatrix<T>; 2], DataError> {
    // Both parts replay the same draws.
    let create_part = |is_test: bool| {
        let mut generator = seed.generator();
        x.zero_filled().map_indexed(|_, _, count| {
            let distribution =
                Binomial::new(count as u64, TEST_FRACTION).expect("it is a probability");
            let drawn = generator.sample(distribution) as f64;
            if is_test { drawn } else { count - drawn }
        })
    };
    Ok([create_part(false)?, create_part(true)?])
}
