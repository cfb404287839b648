//! Describing a fit.

use std::sync::Arc;
use std::time::Duration;

use fit_core::StopRule;
use linalg_core::faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use crate::contrast::{Custom, Measure};
use crate::{Algorithm, Contrast, Fit, IcaError, Solver};

/// The settings of a fit that are plain data. [`Ica`] has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at the methods that set them")]
pub struct Options {
    pub components: Option<usize>,
    pub rank: Option<usize>,
    pub already_white: bool,
    pub solver: Solver,
    pub steepness: f64,
    pub starts: usize,
    pub seed: u64,
    pub tolerance: Option<f64>,
    pub max_iterations: Option<usize>,
    pub time_limit: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            components: None,
            rank: None,
            already_white: false,
            solver: Solver::default(),
            steepness: 1.0,
            starts: 1,
            seed: 0,
            tolerance: None,
            max_iterations: None,
            time_limit: None,
        }
    }
}

impl Options {
    /// The stop rule, with the solver's own values where none was set.
    pub fn stop_rule(&self) -> StopRule {
        StopRule {
            tolerance: self.tolerance.unwrap_or(self.solver.default_tolerance()),
            max_iterations: self.max_iterations.unwrap_or(self.solver.default_max_iterations()),
            time_limit: self.time_limit,
            ..StopRule::default()
        }
    }
}

/// An independent component analysis to be fitted. Settings are checked by [`fit`](Self::fit).
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct Ica {
    pub(crate) options: Options,
    pub(crate) start: Option<Start>,
    custom: Option<Custom>,
    pub(crate) algorithm: Option<Arc<dyn Algorithm>>,
}

/// The caller's first start.
#[derive(Clone, Debug)]
pub(crate) enum Start {
    /// Of the channels.
    Unmixing(Mat<f64>),
    /// Of the white principal components.
    Rotation(Mat<f64>),
}

impl Ica {
    /// Picard-O, with as many sources as the data have independent directions.
    pub fn new() -> Self {
        Self::default()
    }

    fit_core::estimator_methods! {
        result: Result<Fit, IcaError>,
        stop: options,
        /// Converges below this: the largest entry of the relative gradient for Picard and Infomax, the
        /// largest 1 − |cosine| between two iterates for FastICA, the largest angle of a sweep for JADE and SOBI.
        tolerance,
        /// The most iterations of one start; for deflation, of one source.
        max_iterations,
    }

    /// Looks for this many sources, within the leading principal components.
    ///
    /// Those depend on the channels' units, so give channels of different kinds a common scale.
    pub fn components(mut self, components: usize) -> Self {
        self.options.components = Some(components);
        self
    }

    /// Takes the data to have this many independent directions, whatever is detected.
    pub fn rank(mut self, rank: usize) -> Self {
        self.options.rank = Some(rank);
        self
    }

    /// The algorithm.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.options.solver = solver;
        self.algorithm = None;
        self
    }

    /// An algorithm of the caller's, in place of the solver. It starts from random rotations, with
    /// the default solver's tolerance and iteration limit, and needs all the rows in one process.
    pub fn algorithm(self, algorithm: impl Algorithm + 'static) -> Self {
        Self { algorithm: Some(Arc::new(algorithm)), ..self.solver(Solver::default()) }
    }

    /// Makes the first start this k × p `unmixing` matrix, such as an earlier model's. It sets k.
    pub fn warm_start(mut self, unmixing: MatRef<'_, f64>) -> Self {
        self.start = Some(Start::Unmixing(unmixing.to_owned()));
        self
    }

    /// The same, for a k × k matrix that applies to the principal components of unit variance, each
    /// signed so that it enters the first channel positively. That is scikit-learn's `w_init`.
    pub fn start_rotation(mut self, rotation: MatRef<'_, f64>) -> Self {
        self.start = Some(Start::Rotation(rotation.to_owned()));
        self
    }

    /// Takes the data to be centred and white as they are. There is then a source for each channel,
    /// and the sources keep the order and signs that the solver gave them.
    pub fn already_white(mut self, is_white: bool) -> Self {
        self.options.already_white = is_white;
        self
    }

    /// Makes FastICA's [`Contrast::LogCosh`] ln cosh(αy)/α, for this α from 1 (the default) to 2.
    pub fn steepness(mut self, alpha: f64) -> Self {
        self.options.steepness = alpha;
        self
    }

    /// Replaces FastICA's contrast by a function G of the caller's. Given a block with a row of values
    /// y for each source, `derivatives` returns G′(y) for each value and the mean of G″(y) for each
    /// row. `None` stalls the fit.
    pub fn custom_contrast(
        mut self,
        derivatives: impl Fn(MatRef<'_, f64>) -> Option<(Mat<f64>, Vec<f64>)> + Send + Sync + 'static,
    ) -> Self {
        self.custom = Some(Custom(Arc::new(derivatives)));
        self
    }

    /// What stands for the solver's `contrast`.
    pub(crate) fn measure(&self, contrast: Contrast) -> Measure<'_> {
        match (&self.custom, contrast, self.options.steepness) {
            (Some(custom), ..) => Measure::Custom(custom),
            (None, Contrast::LogCosh, alpha) if alpha != 1.0 => Measure::Steep(alpha),
            _ => Measure::Named(contrast),
        }
    }
}
