//! Non-negative weights that sum to one: the nearest ones, and those that fit best.

use linalg_core::{ActiveSet, Real, ThinMut, vectorized};

/// Samples projected together. They fill a few vectors, which stay in registers.
pub(crate) const PANEL: usize = 16;

/// Replaces each column of `tile` by the nearest point of the simplex, or by zeros where `totals`
/// has 0 in place of 1. Returns the sum over the former of 1/(number of positive entries).
///
/// That point is [v − τ]₊ for the τ that makes the sum 1. Newton's method finds τ from below in at
/// most k steps (Michelot, 1986). It needs no sorting, so all the columns of a panel go in step.
pub(crate) fn project(mut tile: ThinMut<'_, f64>, totals: &[f64]) -> f64 {
    let (size, stride) = (tile.nrows(), tile.stride());
    let values = tile.padded_mut().as_chunks_mut::<PANEL>().0;
    vectorized(
        #[inline(always)]
        move || {
            let mut fractions = [0.0; PANEL];
            for (panel, totals) in totals.as_chunks::<PANEL>().0.iter().enumerate() {
                let rows = || (0..size).map(move |j| j * (stride / PANEL) + panel);
                let (mut shifts, mut counts) = ([f64::NEG_INFINITY; PANEL], [0.0; PANEL]);
                for _ in 0..size {
                    let (mut sums, mut above) = ([-1.0; PANEL], [0.0; PANEL]);
                    for row in rows().map(|index| &values[index]) {
                        for lane in 0..PANEL {
                            let is_above = row[lane] > shifts[lane];
                            sums[lane] += if is_above { row[lane] } else { 0.0 };
                            above[lane] += if is_above { 1.0 } else { 0.0 };
                        }
                    }
                    let mut changes = 0u64;
                    for lane in 0..PANEL {
                        changes |= f64::to_bits(above[lane]) ^ f64::to_bits(counts[lane]);
                    }
                    if changes == 0 {
                        break;
                    }
                    for lane in 0..PANEL {
                        shifts[lane] = sums[lane] / above[lane];
                    }
                    counts = above;
                }
                for index in rows() {
                    for (lane, value) in values[index].iter_mut().enumerate() {
                        *value = (*value - shifts[lane]).at_least(0.0) * totals[lane];
                    }
                }
                for lane in 0..PANEL {
                    fractions[lane] += totals[lane] / counts[lane];
                }
            }
            fractions.iter().sum()
        },
    )
}

/// Buffers for the weights on the simplex that fit one sample best.
///
/// On the simplex the residual is Σwⱼ(hⱼ − x). Minimizing ‖Σuⱼ(hⱼ − x)‖² + ρ(Σuⱼ − 1)² over u ≥ 0
/// gives a multiple of the best w for any ρ > 0, and is plain non-negative least squares.
pub(crate) struct LeastSquares {
    active_set: ActiveSet,
    shifted: Vec<f64>,
    target: Vec<f64>,
}

impl LeastSquares {
    pub fn new(size: usize) -> Self {
        Self {
            active_set: ActiveSet::new(size),
            shifted: vec![0.0; size * size],
            target: vec![0.0; size],
        }
    }

    /// Sets `weights` from `gram` = HHᵀ, `cross` = Hx and `square` = ‖x‖². A sample of zeros gets zeros.
    pub fn solve(&mut self, weights: &mut [f64], gram: &[f64], cross: &[f64], square: f64) {
        if square == 0.0 {
            return weights.fill(0.0);
        }
        let size = weights.len();
        let rho = gram.iter().step_by(size + 1).copied().fold(0.0, f64::max) + square;
        for (j, (shifted, gram)) in
            self.shifted.chunks_exact_mut(size).zip(gram.chunks_exact(size)).enumerate()
        {
            for ((entry, gram), other) in shifted.iter_mut().zip(gram).zip(cross) {
                *entry = gram - (other + cross[j]) + (square + rho);
            }
        }
        self.target.fill(rho);
        weights.fill(1.0 / size as f64);
        self.active_set.minimize(weights, &self.shifted, &self.target, f64::EPSILON);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
}

#[cfg(test)]
mod tests {
    use linalg_core::{Seed, dot};

    use linalg_core::Thin;

    use super::*;

    /// By sorting (Held, Wolfe and Crowder, 1974).
    fn plain_projection(point: &[f64]) -> Vec<f64> {
        let mut sorted = point.to_vec();
        sorted.sort_by(|a, b| b.total_cmp(a));
        let shift = (1..=point.len())
            .map(|m| (sorted[..m].iter().sum::<f64>() - 1.0) / m as f64)
            .fold(f64::MIN, f64::max);
        point.iter().map(|value| (value - shift).max(0.0)).collect()
    }

    #[test]
    fn the_projection_is_the_nearest_point_stays_put_and_ignores_a_constant() {
        for (seed, size) in [1, 2, 3, 4, 9, 40].into_iter().enumerate() {
            for spread in [1e-3, 1.0, 50.0] {
                let points = Seed(seed as u64).uniform::<f64>(size, 48, -spread, spread).to_mat();
                let totals: Vec<f64> = (0..48).map(|index| f64::from(index % 7 > 0)).collect();
                let projected = |mut tile: Thin<f64>| (project(tile.view_mut(), &totals), tile);
                let (fractions, once) = projected(Thin::from_mat(points.as_ref()));
                let others =
                    [once.clone(), Thin::from_mat(points.map(|value| value + 3.0).as_ref())]
                        .map(|tile| projected(tile).1);
                let mut expected_fractions = 0.0;
                for (index, total) in totals.iter().enumerate() {
                    let expected = plain_projection(points.col_as_slice(index));
                    expected_fractions +=
                        total / expected.iter().filter(|&&value| value > 0.0).count() as f64;
                    for tile in others.iter().chain([&once]) {
                        assert!(
                            (0..size)
                                .all(|j| (tile[(j, index)] - total * expected[j]).abs() < 1e-13
                                    && tile[(j, index)] >= 0.0)
                        );
                    }
                }
                assert!((fractions - expected_fractions).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn least_squares_weights_are_a_fixed_point_of_the_projected_gradient() {
        for (seed, (size, spread)) in
            [(1, 1.0), (3, 1.0), (6, 1.0), (5, 1e-4), (14, 1.0)].into_iter().enumerate()
        {
            let ht = Seed(seed as u64).uniform::<f64>(10, size, 1.0 - spread, 1.0);
            let x = Seed(9).uniform::<f64>(60, 10, 1.0 - 1.2 * spread, 1.0 + 0.2 * spread);
            let (cross, gram) = (x.times(ht.as_mat()), ht.gram());
            let mut weights = cross.clone();
            let flat_gram =
                Vec::from_iter(gram.col_iter().flat_map(|column| column.iter().copied()));
            weights.update_rows(|i, row| {
                LeastSquares::new(size).solve(
                    row,
                    &flat_gram,
                    cross.row(i),
                    dot(x.row(i), x.row(i)),
                )
            });
            let fitted = weights.times(gram.as_ref());
            for i in 0..60 {
                let stepped: Vec<f64> = (0..size)
                    .map(|j| weights[(i, j)] - (fitted[(i, j)] - cross[(i, j)]) / spread.powi(2))
                    .collect();
                assert!(
                    plain_projection(&stepped)
                        .iter()
                        .zip(weights.row(i))
                        .all(|(a, b)| (a - b).abs() < 1e-13 / spread.powi(2))
                );
            }
        }
    }
}
