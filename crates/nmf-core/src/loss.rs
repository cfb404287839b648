//! The loss functions.

use std::fmt;

use fit_core::{Capabilities, Feature, OptionError};
use linalg_core::{Gradient, Observed, Real, Summary};
use nmf_init::Factors;
use serde::{Deserialize, Serialize};

use crate::NmfError;

/// The β-divergence Σ d(x, y) between the data and their model `Y = WH`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// β = 2: ½(x − y)². For noise of one size everywhere.
    #[default]
    Frobenius,
    /// β = 1: x·ln(x/y) − x + y. For counts.
    KullbackLeibler,
    /// β = 0: x/y − ln(x/y) − 1. For power spectra, whose noise grows with the signal.
    ItakuraSaito,
    /// Any other β from −10 to 10: (xᵝ + (β − 1)yᵝ − βxyᵝ⁻¹) / (β(β − 1)).
    Beta(f64),
}

impl Loss {
    /// The β of this loss.
    pub fn beta(self) -> f64 {
        match self {
            Self::Frobenius => 2.0,
            Self::KullbackLeibler => 1.0,
            Self::ItakuraSaito => 0.0,
            Self::Beta(beta) => beta,
        }
    }

    /// Whether this is the squared error, however it was spelled.
    pub fn is_frobenius(self) -> bool {
        self.beta() == 2.0
    }

    /// The capabilities of NMF under this loss.
    pub(crate) fn capabilities(self) -> Capabilities {
        let features = [Feature::MissingValues, Feature::Online, Feature::Device];
        Capabilities::all("NMF").without_if(
            ![1.0, 2.0].contains(&self.beta()),
            format_args!("under the {self} loss"),
            features,
        )
    }

    /// The γ for which multiplying a factor by `(numerator / denominator)^γ` never raises the objective
    /// (Févotte and Idier, 2011). An L2 penalty grows faster than a loss with β < 2, so it needs a
    /// shorter step.
    pub fn multiplicative_exponent(self, has_l2_penalty: bool) -> f64 {
        let beta = self.beta();
        let denominator_power = (beta - 1.0).max(if has_l2_penalty { 1.0 } else { 0.0 });
        1.0 / (denominator_power - (beta - 2.0).min(0.0))
    }

    pub(crate) fn check(self) -> Result<(), OptionError> {
        if self.beta().abs() <= 10.0 {
            return Ok(());
        }
        Err(OptionError { name: "beta", requirement: "between -10 and 10", value: self.beta() })
    }

    /// The loss of `factors` on the observed entries of `x`, which are of order 1 and have these totals.
    pub fn between<T: Real>(
        self,
        x: &Observed<'_, T>,
        summary: &Summary,
        factors: &Factors<T>,
    ) -> f64 {
        let Factors { w, ht } = factors;
        if !self.is_frobenius() {
            return Gradient::new(self.beta(), w.nrows(), w.ncols()).evaluate_with_loss(x, w, ht);
        }
        0.5 * factors.squared_error(x, summary.sum_of_squares, factors.overlap(x))
    }

    /// Rejects data, with these totals, on which the loss is not defined.
    pub(crate) fn check_data<T: Real>(
        self,
        x: &Observed<'_, T>,
        summary: &Summary,
    ) -> Result<(), NmfError> {
        let shape = x.zero_filled().total_shape();
        let zeros = (shape.0 as u64).saturating_mul(shape.1 as u64) - summary.nonzeros as u64;
        if self.beta() <= 0.0 && zeros > 0 {
            return Err(NmfError::Zeros { loss: self, zeros });
        }
        let (range, limit) = (summary.max / summary.min, T::EPSILON.powf(-2.5));
        if self.beta() <= 0.0 && range > limit {
            return Err(NmfError::Range { loss: self, range, limit, float: T::NAME });
        }
        Ok(())
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frobenius => write!(formatter, "Frobenius"),
            Self::KullbackLeibler => write!(formatter, "Kullback–Leibler"),
            Self::ItakuraSaito => write!(formatter, "Itakura–Saito"),
            Self::Beta(beta) => write!(formatter, "β = {beta}"),
        }
    }
}

/// Scale of the convergence test: `min(objective, abs(baseline - objective))`.
/// `baseline` is the objective of a model that explains nothing.
///
/// A fit to text explains a few percent, and by the first alone would stop before it began.
pub fn convergence_scale(objective: f64, baseline: f64) -> f64 {
    objective.min((baseline - objective).abs())
}
