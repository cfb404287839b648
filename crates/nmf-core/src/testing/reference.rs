//! The objective as the documentation states it, in plain `f64` loops.

use linalg_core::Real;
use linalg_core::faer::{Mat, MatRef};

use crate::{Loss, Penalty, PenaltyUnits, Sign, Signs};

/// A function of `W` and `H`.
type MethodPenalty<'a> = &'a dyn Fn(MatRef<'_, f64>, MatRef<'_, f64>) -> f64;

/// An objective to hold a solver's figures against.
pub struct Reference<'a> {
    x: Mat<f64>,
    beta: f64,
    penalty: Penalty,
    pub(super) signs: Signs,
    method_penalty: Option<MethodPenalty<'a>>,
}

impl<'a> Reference<'a> {
    /// The objective for these data, in their own units. NaN marks a missing value.
    pub fn new<T: Real>(x: MatRef<'_, T>, loss: Loss, penalty: Penalty) -> Self {
        Self {
            x: widened(x),
            beta: loss.beta(),
            penalty,
            signs: Signs::NON_NEGATIVE,
            method_penalty: None,
        }
    }

    pub(super) fn with_signs(self, signs: Signs) -> Self {
        Self { signs, ..self }
    }

    pub(super) fn with_method_penalty(self, penalty: MethodPenalty<'a>) -> Self {
        Self { method_penalty: Some(penalty), ..self }
    }

    /// Σxᵝ, the size of the objective's largest terms.
    pub fn size(&self) -> f64 {
        entries(self.x.as_ref()).map(|x| x.powf(self.beta)).sum()
    }

    /// The loss plus the penalty.
    pub fn objective<T: Real>(&self, weights: MatRef<'_, T>, components: MatRef<'_, T>) -> f64 {
        let (w, h) = (widened(weights), widened(components));
        let mut total = self.method_penalty.map_or(0.0, |penalty| penalty(w.as_ref(), h.as_ref()));
        for (i, j) in (0..w.nrows()).flat_map(|i| (0..h.ncols()).map(move |j| (i, j))) {
            total += self
                .divergence(self.x[(i, j)], (0..w.ncols()).map(|l| w[(i, l)] * h[(l, j)]).sum());
        }
        total
            + (0..w.ncols())
                .map(|l| self.penalty(norms(w.subcols(l, 1)), norms(h.subrows(l, 1))))
                .sum::<f64>()
    }

    fn divergence(&self, x: f64, y: f64) -> f64 {
        match self.beta {
            _ if x.is_nan() => 0.0,
            beta if x == 0.0 => y.powf(beta) / beta,
            0.0 => x / y - (x / y).ln() - 1.0,
            1.0 => x * (x / y).ln() - x + y,
            2.0 => 0.5 * (x - y) * (x - y),
            beta => {
                (x.powf(beta) + (beta - 1.0) * y.powf(beta) - beta * x * y.powf(beta - 1.0))
                    / (beta * (beta - 1.0))
            }
        }
    }

    fn penalty(&self, (w1, w2): (f64, f64), (h1, h2): (f64, f64)) -> f64 {
        let Penalty { weights, components, units } = self.penalty;
        if units == PenaltyUnits::Absolute {
            return weights.l1 * w1
                + components.l1 * h1
                + 0.5 * (weights.l2 * w2 * w2 + components.l2 * h2 * h2);
        }
        let (sum, norm) = norms(self.x.as_ref());
        let on_weights = weights.l1 * norm / (self.x.nrows() as f64).sqrt() * w1 * h2;
        let on_components = components.l1 * norm / (self.x.ncols() as f64).sqrt() * h1 * w2;
        let on_both = 0.5 * (weights.l2 + components.l2) * (w2 * h2).powi(2);
        (norm * norm / sum).powf(self.beta - 2.0) * (on_weights + on_components + on_both)
    }

    /// The longest projected-gradient step of any entry, as a fraction of its component's norm. It is
    /// zero exactly at a stationary point. The first `held` components are not free.
    ///
    /// The gradient is taken by finite differences, so no formula is shared with a solver.
    pub fn kkt_residual(
        &self,
        weights: MatRef<'_, f64>,
        components: MatRef<'_, f64>,
        held: usize,
    ) -> f64 {
        let mut factors = [weights.to_owned(), components.transpose().to_owned()];
        let (at_rest, size) = (self.objective(weights, components), self.size());
        let mut worst: f64 = 0.0;
        for side in 0..2 {
            for l in side * held..weights.ncols() {
                let norm = norms(factors[side].subcols(l, 1)).1;
                for i in (0..factors[side].nrows()).filter(|_| norm > 0.0) {
                    let (value, step) = (factors[side][(i, l)], 1e-7 * norm);
                    factors[side][(i, l)] += step;
                    let slope = (self.objective(factors[0].as_ref(), factors[1].transpose())
                        - at_rest)
                        / step;
                    factors[side][(i, l)] = value;
                    let is_signed = [self.signs.weights, self.signs.components][side] == Sign::Any;
                    let distance_to_bound = if is_signed { f64::INFINITY } else { value / norm };
                    worst = worst.max((slope * norm / size).min(distance_to_bound).abs());
                }
            }
        }
        worst
    }
}

fn widened<T: Real>(matrix: MatRef<'_, T>) -> Mat<f64> {
    matrix.map(|value| value.to_f64())
}

fn entries(matrix: MatRef<'_, f64>) -> impl Iterator<Item = f64> {
    matrix.col_iter().flat_map(|column| column.iter().copied()).filter(|value| !value.is_nan())
}

/// The L1 norm and the Euclidean norm.
fn norms(matrix: MatRef<'_, f64>) -> (f64, f64) {
    (
        entries(matrix).map(f64::abs).sum(),
        entries(matrix).map(|value| value * value).sum::<f64>().sqrt(),
    )
}
