//! The exact minimum of one small convex quadratic over non-negative vectors.
//!
//! This is the method of Lawson and Hanson (1974), started from any feasible guess. From a good
//! guess it needs one Cholesky factorisation and a few changes to it.

use crate::vectorized;

/// Buffers for minimising `½wᵀGw − cᵀw` over `w ≥ 0`.
pub struct ActiveSet {
    size: usize,
    /// The coordinates that may be positive, in the order of the factorisation.
    free: Vec<usize>,
    /// The Cholesky factor of G on `free`, and its transpose, so that both solves run along rows.
    lower: Vec<f64>,
    upper: Vec<f64>,
    inverse_pivots: Vec<f64>,
    /// The fraction by which the factor enlarges the diagonal of G. Zero unless G is singular on `free`.
    damping: f64,
    /// `Gw`.
    fitted: Vec<f64>,
    step: Vec<f64>,
}

impl ActiveSet {
    /// Buffers for `size` coordinates.
    pub fn new(size: usize) -> Self {
        Self {
            size,
            free: Vec::with_capacity(size),
            lower: vec![0.0; size * size],
            upper: vec![0.0; size * size],
            inverse_pivots: vec![0.0; size],
            damping: 0.0,
            fitted: vec![0.0; size],
            step: vec![0.0; size],
        }
    }

    /// Moves `weights` to the minimum. `gram` is symmetric positive semi-definite, and a slope
    /// counts as zero when it is under `precision` times the terms it is the difference of.
    pub fn minimize(&mut self, weights: &mut [f64], gram: &[f64], cross: &[f64], precision: f64) {
        vectorized(
            #[inline(always)]
            || self.run(weights, gram, cross, precision),
        );
    }

    /// Sweeps of coordinate descent: a cheap way to find most of the zeros before
    /// [`minimize`](Self::minimize), which finds them one at a time.
    pub fn descend(&mut self, weights: &mut [f64], gram: &[f64], cross: &[f64], sweeps: usize) {
        vectorized(
            #[inline(always)]
            || {
                self.refit(weights, gram);
                for _ in 0..sweeps {
                    for (j, row) in gram.chunks_exact(self.size).enumerate() {
                        let slope = cross[j] - self.fitted[j];
                        if row[j] > 0.0 && (weights[j] > 0.0 || slope > 0.0) {
                            let best = (weights[j] + slope / row[j]).max(0.0);
                            add_multiple(&mut self.fitted, best - weights[j], row);
                            weights[j] = best;
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn run(&mut self, weights: &mut [f64], gram: &[f64], cross: &[f64], precision: f64) {
        let size = self.size;
        let curvature = |j: usize| gram[j * size + j];
        let descent = |j: usize, fitted: &[f64]| {
            let slope = cross[j] - fitted[j];
            let is_noise = slope.abs() <= precision * (cross[j].abs() + fitted[j].abs());
            if is_noise || curvature(j) <= 0.0 { 0.0 } else { slope }
        };
        (0..size).filter(|&j| curvature(j) <= 0.0).for_each(|j| weights[j] = 0.0);
        self.refit(weights, gram);
        let is_optimal = |j| match descent(j, &self.fitted) {
            slope if weights[j] > 0.0 => slope == 0.0,
            slope => slope <= 0.0,
        };
        if (0..size).all(is_optimal) {
            return;
        }

        // Small weights are the likeliest to leave, and the last rows are the cheapest to redo.
        let strength = |j: usize| weights[j] * weights[j] * curvature(j);
        self.free.clear();
        self.free.extend((0..size).filter(|&j| weights[j] > 0.0));
        self.free.sort_unstable_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        self.damping = 0.0;
        self.factor_from(0, gram);

        let mut is_refined = false;
        // In exact arithmetic no set comes twice; the bound is for rounding.
        for _ in 0..10 * size + 10 {
            let blocked = self.step_towards_minimum(weights, cross);
            self.refit(weights, gram);
            if let Some(position) = blocked {
                self.free.remove(position);
                self.factor_from(position, gram);
                continue;
            }
            let decrease = |j: usize| descent(j, &self.fitted).powi(2) / curvature(j);
            let entering = (0..size)
                .filter(|&j| weights[j] == 0.0 && descent(j, &self.fitted) > 0.0)
                .filter(|j| !self.free.contains(j))
                .max_by(|&a, &b| decrease(a).total_cmp(&decrease(b)));
            let Some(entering) = entering else {
                // A damped step falls slightly short, and a second one takes the rest.
                if self.damping == 0.0 || std::mem::replace(&mut is_refined, true) {
                    return;
                }
                continue;
            };
            self.free.push(entering);
            self.factor_from(self.free.len() - 1, gram);
        }
    }

    /// Takes the Newton step on the free coordinates as far as they stay non-negative, and
    /// returns the position in `free` of the one that stopped it.
    #[inline(always)]
    fn step_towards_minimum(&mut self, weights: &mut [f64], cross: &[f64]) -> Option<usize> {
        let count = self.free.len();
        for (step, &j) in self.step.iter_mut().zip(&self.free) {
            *step = cross[j] - self.fitted[j];
        }
        self.solve_lower(count);
        for i in (0..count).rev() {
            self.step[i] *= self.inverse_pivots[i];
            let solved = self.step[i];
            add_multiple(&mut self.step[..i], -solved, &self.lower[i * self.size..]);
        }

        let (mut length, mut blocked) = (1.0, None);
        for (position, (&j, &step)) in self.free.iter().zip(&self.step).enumerate() {
            if weights[j] + length * step < 0.0 {
                (length, blocked) = (-weights[j] / step, Some(position));
            }
        }
        for (position, (&j, &step)) in self.free.iter().zip(&self.step).enumerate() {
            let moved = (weights[j] + length * step).max(0.0);
            weights[j] = if blocked == Some(position) { 0.0 } else { moved };
        }
        blocked
    }

    /// Recomputes the factor's rows from `first` on.
    #[inline(always)]
    fn factor_from(&mut self, first: usize, gram: &[f64]) {
        let size = self.size;
        let mut row = first;
        while row < self.free.len() {
            let column = &gram[self.free[row] * size..][..size];
            for (entry, &j) in self.step[..row].iter_mut().zip(&self.free) {
                *entry = column[j];
            }
            self.solve_lower(row);
            let diagonal = column[self.free[row]];
            let mut pivot = (1.0 + self.damping) * diagonal;
            for (i, &entry) in self.step[..row].iter().enumerate() {
                (self.lower[row * size + i], self.upper[i * size + row]) = (entry, entry);
                pivot -= entry * entry;
            }
            // Damping gives a dependent coordinate a tiny pivot: a long step along the flat direction,
            // which ends at a bound and so removes the dependence. It must exceed the rounding of G,
            // or the errors of successive pivots multiply until they overflow.
            let minimum = (16.0 * size as f64 * f64::EPSILON).max(0.5 * self.damping);
            if pivot < minimum * diagonal && self.damping < 1.0 {
                self.damping = 64.0 * minimum;
                row = 0;
                continue;
            }
            self.inverse_pivots[row] = pivot.max(minimum * diagonal).sqrt().recip();
            row += 1;
        }
    }

    /// Forward substitution on the first `count` entries of `step`.
    #[inline(always)]
    fn solve_lower(&mut self, count: usize) {
        for i in 0..count {
            self.step[i] *= self.inverse_pivots[i];
            let solved = self.step[i];
            add_multiple(
                &mut self.step[i + 1..count],
                -solved,
                &self.upper[i * self.size + i + 1..],
            );
        }
    }

    #[inline(always)]
    fn refit(&mut self, weights: &[f64], gram: &[f64]) {
        self.fitted.fill(0.0);
        for (&weight, row) in weights.iter().zip(gram.chunks_exact(self.size)) {
            if weight != 0.0 {
                add_multiple(&mut self.fitted, weight, row);
            }
        }
    }
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}
