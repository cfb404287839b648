//! The three measures of volume. Each is a function of one k × k Gram matrix.

use std::fmt;

use linalg_core::Cholesky;
use linalg_core::faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

/// What is added to the loss ½‖X − WH‖².
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// λ·ln det(HHᵀ + δI), with weights that sum to one (Fu et al., 2016; Leplat, Ang and Gillis, 2019).
    MinVol,
    /// −λ·ln det(WᵀW + δI), with weights that sum to one (Vu Thanh and Gillis, 2026).
    MaxVol,
    /// The same for W with columns of unit norm, and weights of any sum (the same authors).
    NormalizedMaxVol,
}

impl Criterion {
    /// Whether each sample's weights sum to one.
    pub fn sums_to_one(self) -> bool {
        self != Self::NormalizedMaxVol
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::MinVol => "MinVol",
            Self::MaxVol => "MaxVol",
            Self::NormalizedMaxVol => "normalised MaxVol",
        })
    }
}

/// A criterion with its λ and δ, for the scaled data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Penalty {
    pub criterion: Criterion,
    pub lambda: f64,
    pub delta: f64,
}

impl Penalty {
    /// The log-determinant, from the Gram matrix of the factor that the criterion measures.
    pub fn log_volume(&self, gram: MatRef<'_, f64>) -> f64 {
        self.factor(gram).map_or(f64::NAN, |(factor, _)| factor.log_determinant())
    }

    /// The term that depends on W, given WᵀW. NaN where it has no value, which no step accepts.
    pub fn of_weights(&self, gram: MatRef<'_, f64>) -> f64 {
        match self.criterion {
            Criterion::MinVol => 0.0,
            // A column of zeros has no direction.
            Criterion::NormalizedMaxVol if gram.diagonal().column_vector().min() <= Some(0.0) => {
                f64::NAN
            }
            _ => -self.lambda * self.log_volume(gram),
        }
    }

    /// The term that depends on H, given HHᵀ.
    pub fn of_components(&self, gram: MatRef<'_, f64>) -> f64 {
        if self.criterion == Criterion::MinVol { self.lambda * self.log_volume(gram) } else { 0.0 }
    }

    /// The symmetric A for which the gradient of [`of_weights`](Self::of_weights) is WA.
    pub fn weights_slope(&self, gram: MatRef<'_, f64>) -> Mat<f64> {
        if self.criterion == Criterion::MinVol {
            Mat::zeros(gram.nrows(), gram.ncols())
        } else {
            -self.slope(gram)
        }
    }

    /// The symmetric A for which the gradient of [`of_components`](Self::of_components) is AH.
    ///
    /// ln det is concave, so ½⟨A, HHᵀ⟩ also bounds that term from above, up to a constant.
    pub fn components_slope(&self, gram: MatRef<'_, f64>) -> Mat<f64> {
        if self.criterion == Criterion::MinVol {
            self.slope(gram)
        } else {
            Mat::zeros(gram.nrows(), gram.ncols())
        }
    }

    /// Twice the derivative of λ·ln det in the Gram matrix.
    fn slope(&self, gram: MatRef<'_, f64>) -> Mat<f64> {
        let size = gram.nrows();
        let Some((factor, scales)) = self.factor(gram) else { return Mat::zeros(size, size) };
        let mut inverse = factor.inverse();
        if self.criterion == Criterion::NormalizedMaxVol {
            // A column's length does not count, so the part of its gradient along itself is removed.
            inverse
                .diagonal_mut()
                .column_vector_mut()
                .iter_mut()
                .for_each(|entry| *entry -= 1.0 - self.delta * *entry);
        }
        Mat::from_fn(size, size, |i, j| 2.0 * self.lambda * inverse[(i, j)] * scales[i] * scales[j])
    }

    /// The factor of SGS + δI, with the diagonal S that normalises G if the criterion does.
    fn factor(&self, gram: MatRef<'_, f64>) -> Option<(Cholesky, Vec<f64>)> {
        let size = gram.nrows();
        let scale = |j: usize| {
            if self.criterion == Criterion::NormalizedMaxVol {
                gram[(j, j)].max(f64::MIN_POSITIVE).sqrt().recip()
            } else {
                1.0
            }
        };
        let scales: Vec<f64> = (0..size).map(scale).collect();
        let lifted = Mat::from_fn(size, size, |i, j| {
            gram[(i, j)] * scales[i] * scales[j] + if i == j { self.delta } else { 0.0 }
        });
        Some((Cholesky::new(lifted.is_all_finite().then_some(lifted)?.as_ref(), 0.0).ok()?, scales))
    }
}

#[cfg(test)]
mod tests {
    use linalg_core::{Seed, Thin, inner_product};

    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        for (seed, criterion) in (0..9).zip(
            [Criterion::MinVol, Criterion::MaxVol, Criterion::NormalizedMaxVol].into_iter().cycle(),
        ) {
            let [factor, change] =
                [0, 1].map(|branch| Seed(seed).branch(branch).uniform::<f64>(12, 4, 0.0, 1.0));
            let penalty = Penalty { criterion, lambda: 0.7, delta: 0.3 };
            let value = |step: f64| {
                let gram =
                    Thin::from_fn(12, 4, |i, j| factor[(i, j)] + step * change[(i, j)]).gram();
                penalty.of_weights(gram.as_ref()) + penalty.of_components(gram.as_ref())
            };
            let gram = factor.gram();
            let gradient = factor.times(
                (penalty.weights_slope(gram.as_ref()) + penalty.components_slope(gram.as_ref()))
                    .as_ref(),
            );
            let slope = (value(1e-5) - value(-1e-5)) / 2e-5;
            assert!(
                (inner_product(gradient.as_mat(), change.as_mat()) - slope).abs() < 1e-8,
                "{criterion}"
            );
            if criterion == Criterion::NormalizedMaxVol {
                assert!(gradient.cross(&factor).diagonal().column_vector().norm_max() < 1e-14);
            }
        }
    }
}
