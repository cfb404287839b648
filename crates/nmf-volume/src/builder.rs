//! Describing a fit.

use fit_core::{OptionError, StopRule};
use nmf_core::KnownFactors;
use nmf_init::Start;
use serde::{Deserialize, Serialize};

use crate::{Criterion, Fit, OnlineVolumeNmf, VolumeError};

/// The algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Accelerated projected gradient with an adaptive step for W, and HALS for H, both with
    /// momentum. The objective never rises within a stage.
    #[default]
    Gradient,
    /// The alternating direction method of multipliers, for MaxVol only. It is slower.
    Admm,
}

/// The settings of a fit that are plain data. [`VolumeNmf`] has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at the methods that set them")]
pub struct Options {
    pub criterion: Criterion,
    pub rank: usize,
    pub solver: Solver,
    pub lambda: Option<f64>,
    pub delta: Option<f64>,
    pub start: Start,
    pub starts: usize,
    pub seed: u64,
    pub stop: StopRule,
}

impl Options {
    pub(crate) fn default_stop_rule() -> StopRule {
        StopRule { tolerance: 1e-6, max_iterations: 5000, ..StopRule::default() }
    }

    pub(crate) fn check(&self) -> Result<(), VolumeError> {
        for (name, value) in [("lambda", self.lambda), ("delta", self.delta)] {
            if let Some(value) = value.filter(|value| !(1e-9..=1e9).contains(value)) {
                return Err(OptionError { name, requirement: "between 1e-9 and 1e9", value }.into());
            }
        }
        if let Some(value) = self.stop.error_target.or(self.stop.factor_change) {
            let name =
                if self.stop.error_target.is_some() { "error_target" } else { "factor_change" };
            return Err(OptionError { name, requirement: "unset in a volume model", value }.into());
        }
        match (self.solver, self.criterion) {
            (Solver::Admm, criterion) if criterion != Criterion::MaxVol => {
                Err(VolumeError::AdmmOnlyForMaxVol { criterion })
            }
            _ => Ok(()),
        }
    }
}

/// A volume-regularised factorisation to be fitted. Settings are checked by [`fit`](Self::fit),
/// which allows a few slightly negative entries in the data.
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct VolumeNmf {
    pub(crate) options: Options,
    pub(crate) known: KnownFactors,
}

impl VolumeNmf {
    /// A factorisation into `component_count` components under `criterion`.
    pub fn new(criterion: Criterion, component_count: usize) -> Self {
        let (solver, start) = (Solver::default(), Start::Spa);
        let options = Options {
            criterion,
            rank: component_count,
            solver,
            lambda: None,
            delta: None,
            start,
            starts: 1,
            seed: 0,
            stop: Options::default_stop_rule(),
        };
        Self { options, known: KnownFactors::default() }
    }

    /// Shrinks the volume of the components.
    pub fn min_vol(component_count: usize) -> Self {
        Self::new(Criterion::MinVol, component_count)
    }

    /// Grows the volume of the weights, which sum to one.
    pub fn max_vol(component_count: usize) -> Self {
        Self::new(Criterion::MaxVol, component_count)
    }

    /// Grows the volume of the normalised weights. It suits scenes of uneven brightness.
    pub fn normalized_max_vol(component_count: usize) -> Self {
        Self::new(Criterion::NormalizedMaxVol, component_count)
    }

    fit_core::estimator_methods! {
        result: Result<Fit<T>, VolumeError>,
        stop: options.stop,
        /// Converges when five consecutive steps each lower the objective by at most this fraction of
        /// λ. Default: 10⁻⁶.
        tolerance,
        /// The most iterations of one start, over all its stages. Default: 5000.
        max_iterations,
    }

    nmf_core::nmf_setters! {
        /// Default: successive projection. Further starts take samples at random.
        start,
        warm_start,
        /// Where weights sum to one, they must be in the units of the data. With all k fixed, the
        /// weights are those of least squares.
        fixed_components,
    }

    /// The same model, to be learned from one batch of rows after another.
    pub fn online(self) -> OnlineVolumeNmf {
        OnlineVolumeNmf::new(self)
    }

    /// The algorithm.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.options.solver = solver;
        self
    }

    /// The weight of the volume, as a multiple of the k-th singular value of the data times the next:
    /// the weakest signal times the strongest loss. [`Diagnostics`](crate::Diagnostics) gives the
    /// default that was used.
    pub fn lambda(mut self, multiple: f64) -> Self {
        self.options.lambda = Some(multiple);
        self
    }

    /// What is added to the diagonal inside the determinant. It is a multiple of the k-th squared
    /// singular value over n for MinVol (0.1 by default), and of n/k for MaxVol (0.001). For
    /// normalised MaxVol it stands as it is (0.5), and higher values tolerate more mixing.
    pub fn delta(mut self, multiple: f64) -> Self {
        self.options.delta = Some(multiple);
        self
    }
}
