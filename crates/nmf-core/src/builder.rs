//! Describing a fit.

use fit_core::StopRule;
use linalg_core::Real;
use nmf_init::Start;
use serde::{Deserialize, Serialize};

use crate::views::RowIndices;
use crate::{Fit, KnownFactors, Loss, Method, NmfError, Online, Penalty, PenaltyUnits};

/// The settings of a fit that are plain data. [`Factorization`] has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at the methods that set them")]
pub struct Options {
    pub rank: usize,
    pub loss: Loss,
    pub penalty: Penalty,
    pub start: Option<Start>,
    pub starts: usize,
    pub seed: u64,
    pub stop: StopRule,
    pub clip_negative: bool,
    pub final_solve: bool,
    #[serde(default)]
    pub specified: Specified,
}

/// Which options the caller set. A fit of small data exceeds the defaults of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named after its option")]
pub struct Specified {
    pub starts: bool,
    pub tolerance: bool,
    pub max_iterations: bool,
}

/// A factorisation `X ≈ WH` to be fitted by the method `M`. Rows of `X` are samples.
///
/// Settings are checked by [`fit`](Self::fit).
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct Factorization<M> {
    pub(crate) method: M,
    pub(crate) options: Options,
    pub(crate) known: KnownFactors,
    pub(crate) row_indices: RowIndices,
    /// Of the work that one fit of small data may spend on restarts and a tighter test.
    pub(crate) budget_fraction: f64,
}

impl<M: Method + Default> Factorization<M> {
    /// A factorisation into `component_count` components.
    pub fn new(component_count: usize) -> Self {
        Self::with_method(component_count, M::default())
    }
}

impl<M: Method> Factorization<M> {
    /// A factorisation into `component_count` components by `method`.
    pub fn with_method(component_count: usize, method: M) -> Self {
        let options = Options {
            rank: component_count,
            loss: Loss::default(),
            penalty: Penalty::default(),
            start: None,
            starts: 1,
            seed: 0,
            stop: StopRule::default(),
            clip_negative: false,
            final_solve: true,
            specified: Specified::default(),
        };
        Self {
            method,
            options,
            known: KnownFactors::default(),
            row_indices: RowIndices::ALL,
            budget_fraction: 1.0,
        }
    }

    fit_core::estimator_methods! {
        result: Result<Fit<T>, NmfError>,
        stop: options.stop,
        specified: specified,
        /// Converges when five iterations lower the objective by at most five times this fraction of
        /// the unexplained or of the explained part, whichever is less. Default: 10⁻⁴, and 10⁻⁵
        /// for small data.
        tolerance,
        /// The most iterations of one start. Default: 500, and up to 2000 for small data.
        max_iterations,
    }

    crate::nmf_setters! {
        /// Default: NNDSVD, with its zeros filled for multiplicative solvers, or random factors if k
        /// exceeds a side of the data.
        start,
        warm_start,
        fixed_components,
        error_target,
        factor_change,
        clip_negative,
    }

    /// The same model, to be learned from one batch of rows after another.
    pub fn online<T: Real>(self) -> Online<T, M> {
        Online::new(self)
    }

    /// The algorithm that it will use.
    pub fn method(&self) -> &M {
        &self.method
    }

    /// The algorithm.
    pub fn solver(self, method: M) -> Self {
        Self { method, ..self }
    }

    /// The loss function. Default: [`Loss::Frobenius`].
    pub fn loss(self, loss: Loss) -> Self {
        self.set(|options| options.loss = loss)
    }

    /// An L1 penalty on `W`: each sample uses fewer components. See [`PenaltyUnits`].
    pub fn l1_weights(self, strength: f64) -> Self {
        self.set(|options| options.penalty.weights.l1 = strength)
    }

    /// An L2 penalty on `W`. See [`PenaltyUnits`].
    pub fn l2_weights(self, strength: f64) -> Self {
        self.set(|options| options.penalty.weights.l2 = strength)
    }

    /// An L1 penalty on `H`: each component uses fewer columns. See [`PenaltyUnits`].
    pub fn l1_components(self, strength: f64) -> Self {
        self.set(|options| options.penalty.components.l1 = strength)
    }

    /// An L2 penalty on `H`. See [`PenaltyUnits`].
    pub fn l2_components(self, strength: f64) -> Self {
        self.set(|options| options.penalty.components.l2 = strength)
    }

    /// What the penalties' strengths mean. Default: [`PenaltyUnits::Relative`].
    pub fn penalty_units(self, units: PenaltyUnits) -> Self {
        self.set(|options| options.penalty.units = units)
    }

    /// Whether the weights are solved for afresh at the end, exactly as `transform` does it.
    /// Default: yes. Turn it off to study an algorithm's own iterates. A method that declares a
    /// penalty or coupled rows always keeps its own weights.
    pub fn final_solve(self, solve: bool) -> Self {
        self.set(|options| options.final_solve = solve)
    }

    fn set(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }
}
