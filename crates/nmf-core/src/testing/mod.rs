//! The property harness: what must hold for every method, loss, start and precision.
//!
//! Call [`check`] from a test of the crate that defines the method, or [`check_family`] if it has a
//! model of its own. The cases are seeded, and the
//! objective is recomputed by plain loops that share nothing with the solvers. [`Benchmark`] then
//! times the method beside others.

mod benchmark;
mod case;
mod family;
mod invariants;
mod reference;

use std::fmt;

use linalg_core::{Matrix, Real};
use nmf_init::Start;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

pub use benchmark::Benchmark;
pub use family::{FamilyProperties, check_family};
pub use reference::Reference;

use crate::{Loss, Method, Signs};
use case::Case;

/// Cases for each loss and start, and for each loss when a fit must converge tightly.
const CASES: u32 = 6;

/// Something that holds for every correct method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    /// No factor has a non-finite entry at any iteration, or a negative one unless it is declared signed.
    NonNegative,
    /// The update itself, with no momentum and no safeguard to hide behind, never raises the
    /// objective. A method that can fall back on a safer step may use that instead.
    MonotoneStep,
    /// The history of a fit never rises, and the fit does not stall.
    MonotoneLoop,
    /// Every objective that the method reports equals a recomputation from its factors.
    TrueObjective,
    /// A tightly converged fit satisfies the Karush–Kuhn–Tucker conditions.
    Stationary,
    /// The factors satisfy the constraints of their family.
    Feasible,
}

impl Invariant {
    /// Everything that [`check`] checks.
    pub const ALL: [Self; 5] = [
        Self::NonNegative,
        Self::MonotoneStep,
        Self::MonotoneLoop,
        Self::TrueObjective,
        Self::Stationary,
    ];
}

impl fmt::Display for Invariant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::NonNegative => "non-negativity",
            Self::MonotoneStep => "monotonic loss (bare update)",
            Self::MonotoneLoop => "monotonic loss (safeguarded loop)",
            Self::TrueObjective => "reported objective = recomputed",
            Self::Feasible => "feasibility",
            Self::Stationary => "small KKT residual",
        })
    }
}

/// An invariant that failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{invariant} fails: {evidence}")]
pub struct Violation {
    /// Which.
    pub invariant: Invariant,
    /// The figures, and the smallest case found that shows them.
    pub evidence: String,
}

/// Checks every [`Invariant`] of `method` under `loss`: from every start, in both precisions, on
/// dense and sparse data of any scale, with and without penalties and fixed components.
pub fn check<M: Method + Clone>(method: &M, loss: Loss) -> Result<(), Violation> {
    check_on(&InMemory, method, loss)
}

/// Where the harness puts its data.
pub trait Placement {
    /// `x`, with a copy on the device if there is one.
    fn upload<'a, T: Real>(&self, x: Matrix<'a, T>) -> Matrix<'a, T>;
}

struct InMemory;

impl Placement for InMemory {
    fn upload<'a, T: Real>(&self, x: Matrix<'a, T>) -> Matrix<'a, T> {
        x
    }
}

/// [`check`], with the data in a `placement` such as a GPU.
pub fn check_on<M: Method + Clone>(
    placement: &impl Placement,
    method: &M,
    loss: Loss,
) -> Result<(), Violation> {
    let signs = method.declarations().signs;
    for (seed, start) in Start::ALL.into_iter().enumerate() {
        for_cases(seed as u64, loss, start, signs, |case| {
            invariants::bare_steps::<f64, M>(placement, method, case)?;
            invariants::bare_steps::<f32, M>(placement, method, case)?;
            invariants::full_fit::<f64, M>(placement, method, case)?;
            invariants::full_fit::<f32, M>(placement, method, case)
        })?;
    }
    for_cases(u64::MAX, loss, Start::Random, signs, |case| {
        invariants::stationarity(placement, method, case)
    })
}

fn for_cases(
    seed: u64,
    loss: Loss,
    start: Start,
    signs: Signs,
    property: impl Fn(&Case) -> Result<(), Violation>,
) -> Result<(), Violation> {
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&Case::strategy(loss, start, signs), |case| {
        property(&case).map_err(|violation| TestCaseError::fail(violation.to_string()))
    });
    match outcome {
        Ok(()) => Ok(()),
        Err(TestError::Fail(_, case)) => {
            property(&case).map_err(|Violation { invariant, evidence }| Violation {
                invariant,
                evidence: format!("{evidence}, in {case:?}"),
            })
        }
        Err(TestError::Abort(reason)) => unreachable!("no case is ever rejected: {reason}"),
    }
}
