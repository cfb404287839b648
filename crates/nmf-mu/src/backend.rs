//! What a device needs in order to run these solvers. Only back ends use it.
//!
//! A back end implements [`nmf_core::LeastSquaresPasses`] and [`DivergencePasses`] on its own
//! factors, and lists its [`Steps`] in [`linalg_core::DeviceCopy::steps`]. Every decision stays here.

use linalg_core::{DeviceError, Real};
use nmf_core::{Alternation, Factors, Options, Problem};

use crate::Solver;
pub use crate::divergence::divergence;
pub use crate::extrapolation::Extrapolation;
pub use crate::hals::sweeps as hals_sweeps;
pub use crate::multiplicative::{Multiplier, UpdateForm};
pub use crate::passes::{DivergencePasses, FactorOf};
pub use crate::scoring::ScoringStep;

/// A device's way to run plain NMF.
pub struct Steps<T: Real> {
    /// Rejects what the device cannot do.
    pub check: fn(&Options) -> Result<(), DeviceError>,
    /// The solver's state at a start, for a problem whose data are on the device.
    pub begin: Begin<T>,
}

/// [`nmf_core::Method::begin`], as a function.
pub type Begin<T> =
    for<'a> fn(Solver, &'a Problem<'a, T>, Factors<T>) -> Box<dyn Alternation<T> + 'a>;
