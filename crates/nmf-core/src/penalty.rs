//! L1 and L2 penalties on the factors.
//!
//! A penalty on `W` alone is no penalty at all if `W` can shrink while `H` grows. So by default each
//! column of a factor is measured as if its partner had unit norm: ‖wⱼ‖₁‖hⱼ‖₂, not ‖wⱼ‖₁. Moving
//! scale between the factors then changes nothing.

use fit_core::OptionError;
use linalg_core::faer::Mat;
use linalg_core::{Quadratic, Real};
use nmf_init::NonNegative;
use serde::{Deserialize, Serialize};

use crate::{Factor, Loss, Side};

/// The penalties on both factors. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Penalty {
    /// On `W`.
    pub weights: Strength,
    /// On `H`.
    pub components: Strength,
    /// What the strengths mean.
    pub units: PenaltyUnits,
}

/// The penalty on one factor: `l1·‖·‖₁ + ½·l2·‖·‖²`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strength {
    /// Makes entries zero.
    pub l1: f64,
    /// Shrinks entries, and shares them between similar components.
    pub l2: f64,
}

/// What the strengths of a [`Penalty`] mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PenaltyUnits {
    /// Free of the data's units and size; try 0.01 to 0.3. The penalty is
    ///
    /// mᵝ⁻² Σⱼ (l1_W·‖X‖/√n·‖wⱼ‖₁‖hⱼ‖ + l1_H·‖X‖/√p·‖hⱼ‖₁‖wⱼ‖ + ½(l2_W + l2_H)‖wⱼ‖²‖hⱼ‖²),
    ///
    /// where m = Σx² / Σx is a typical entry.
    #[default]
    Relative,
    /// Added to the loss as they stand, as in scikit-learn, whose `alpha_W` and `l1_ratio` give
    /// `l1 = p·alpha_W·l1_ratio` and `l2 = p·alpha_W·(1 − l1_ratio)`, and likewise with n for `H`.
    /// The fitted factors keep their scale. Penalise both, or the other one absorbs it.
    Absolute,
}

impl Penalty {
    pub(crate) fn check(&self) -> Result<(), OptionError> {
        OptionError::require_non_negative("l1_weights", self.weights.l1)?;
        OptionError::require_non_negative("l2_weights", self.weights.l2)?;
        OptionError::require_non_negative("l1_components", self.components.l1)?;
        OptionError::require_non_negative("l2_components", self.components.l2)
    }

    pub(crate) fn is_none(&self) -> bool {
        self.weights == Strength::default() && self.components == Strength::default()
    }

    /// Whether moving scale from one factor to the other would change the objective.
    pub(crate) fn depends_on_scale(&self) -> bool {
        self.units == PenaltyUnits::Absolute && !self.is_none()
    }

    /// The same penalty as coefficients for the scaled data, each factor having half their unit.
    /// A relative one shrinks with the fraction of the entries that are observed, as the loss does.
    pub(crate) fn for_data<T: Real>(
        self,
        data: &NonNegative<'_, T>,
        loss: Loss,
        observed_fraction: f64,
    ) -> Self {
        let convert = |strength: Strength, rows: usize| {
            let (l1, l2) = match self.units {
                PenaltyUnits::Relative => {
                    let curvature = data.typical_entry().powf(loss.beta() - 2.0);
                    let row_norm =
                        (data.summary().sum_of_squares / observed_fraction / rows as f64).sqrt();
                    (observed_fraction * curvature * row_norm, observed_fraction * curvature)
                }
                PenaltyUnits::Absolute => (
                    data.data_scale().powf(0.5 - loss.beta()),
                    data.data_scale().powf(1.0 - loss.beta()),
                ),
            };
            Strength { l1: strength.l1 * l1, l2: strength.l2 * l2 }
        };
        let (rows, cols) = data.matrix().total_shape();
        let (weights, components) = (convert(self.weights, rows), convert(self.components, cols));
        Self { weights, components, units: self.units }
    }

    pub(crate) fn value<F: Factor>(&self, (w, ht): (&F, &F)) -> f64 {
        if self.is_none() {
            return 0.0;
        }
        let term = |strength: Strength, factor: Norms, fixed_factor: Norms| {
            let measure = if self.units == PenaltyUnits::Relative { fixed_factor.l2 } else { 1.0 };
            strength.l1 * factor.l1 * measure + 0.5 * strength.l2 * (factor.l2 * measure).powi(2)
        };
        let pairs = Norms::of(w).into_iter().zip(Norms::of(ht));
        pairs.map(|(w, h)| term(self.weights, w, h) + term(self.components, h, w)).sum()
    }

    /// Costs for updating the factor `factor`, on `side`, while `fixed_factor` stays as it is.
    pub(crate) fn costs<T: Real, F: Factor>(
        &self,
        side: Side,
        factor: &F,
        fixed_factor: &F,
    ) -> Costs {
        let (ours, theirs) = match side {
            Side::Weights => (self.weights, self.components),
            Side::Components => (self.components, self.weights),
        };
        let component_count = factor.shape().1;
        if self.is_none() || self.units == PenaltyUnits::Absolute {
            return Costs {
                l1: vec![ours.l1; component_count],
                l2: vec![ours.l2; component_count],
            };
        }
        let pairs = Norms::of(factor).into_iter().zip(Norms::of(fixed_factor));
        let (l1, l2) = pairs
            .map(|(factor, fixed_factor)| {
                // The other factor's L1 term contains ‖own‖, which couples the rows. The quadratic
                // (‖own‖² / a + a) / 2 lies above it, touches it at ‖own‖ = a, and does not.
                let anchor = factor.l2.max(T::EPSILON * T::EPSILON);
                let l2 = (ours.l2 + theirs.l2) * fixed_factor.l2.powi(2)
                    + theirs.l1 * fixed_factor.l1 / anchor;
                (ours.l1 * fixed_factor.l2, l2)
            })
            .unzip();
        Costs { l1, l2 }
    }
}

/// A penalty as one half-step sees it: an entry `v` of column `j` costs `l1[j]·v + ½·l2[j]·v²`.
///
/// Up to a constant this is the penalty, or lies above it and touches it at the current factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    /// For each component. It is negative where data with missing values are shrunk towards a mean.
    pub l1: Vec<f64>,
    /// For each component.
    pub l2: Vec<f64>,
}

impl Costs {
    /// The penalised quadratic of a least-squares problem with this Gram matrix.
    pub fn quadratic<T: Real>(&self, mut gram: Mat<f64>) -> Quadratic<T> {
        self.l2.iter().enumerate().for_each(|(j, l2)| gram[(j, j)] += l2);
        Quadratic::with_costs(gram.as_ref(), &self.l1)
    }

    /// Whether any component has an L2 cost.
    pub fn has_l2(&self) -> bool {
        self.l2.iter().any(|&cost| cost > 0.0)
    }
}

/// The norms of one column of a factor.
#[derive(Clone, Copy)]
struct Norms {
    l1: f64,
    l2: f64,
}

impl Norms {
    fn of(factor: &impl Factor) -> Vec<Self> {
        let pairs = factor.column_sums().into_iter().zip(factor.column_norms());
        pairs.map(|(l1, l2)| Self { l1, l2 }).collect()
    }
}
