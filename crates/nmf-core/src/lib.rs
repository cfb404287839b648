//! What every non-negative matrix factorisation in unmix shares.
//!
//! To fit data, use a method crate such as `nmf-mu`. This crate is for writing one. A new update
//! for the squared error is one implementation of [`Rule`]; starts, penalties, extrapolation, stop
//! rules, restarts and the fitted [`Model`] come with it:
//!
//! ```
//! use nmf_core::linalg::{Real, ThinMut, ThinRef};
//! use nmf_core::{Factorization, Rule, Subproblem};
//!
//! #[derive(Default)]
//! struct OneSweep;
//!
//! impl Rule for OneSweep {
//!     fn update<T: Real>(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
//!         sub.quadratic.descend(rows, cross, 1);
//!     }
//! }
//!
//! let fit = Factorization::<OneSweep>::new(1).fit(&[[1.0, 2.0], [3.0, 6.0]])?;
//! assert!(fit.relative_error < 1e-12);
//! # Ok::<(), nmf_core::NmfError>(())
//! ```
//!
//! Invariants: does no I/O; solvers see only data of order 1; the objective of a fit never rises.

mod builder;
mod canonical;
mod curvature;
mod declarations;
mod diagnostics;
mod driver;
mod equilibration;
mod error;
mod known_factors;
mod least_squares;
mod loss;
mod method;
mod model;
mod momentum;
mod newton;
mod online;
mod pair;
mod penalty;
mod pipeline;
mod precision;
mod problem;
mod projection;
mod record;
mod refinement;
mod refit;
mod reinitialization;
mod ridge_initialization;
mod rows;
mod safeguarded;
mod search;
mod shrinkage;
mod starting;
#[cfg(feature = "testing")]
pub mod testing;
mod views;
mod weight_prior;

pub use fit_core::{
    Capabilities, CheckpointError, Checkpoints, Estimator, Feature, Observer, OptionError,
    Progress, State, Stop, StopRule, Unsupported,
};
pub use linalg_core as linalg;
pub use nmf_init::{Factors, InputError, MAX_COMPONENTS, MatrixRole, Start};

pub use builder::{Factorization, Options, Specified};
pub use curvature::Curvature;
pub use declarations::{Declarations, Sign, Signs};
pub use diagnostics::Warning;
pub use error::NmfError;
pub use known_factors::KnownFactors;
pub use least_squares::{
    HalfStep, LeastSquaresPasses, RowSubproblem, Rule, Subproblem, UpdatedComponents,
};
pub use loss::Loss;
pub use method::{Alternation, Method, Objective, Side, Style};
pub use model::{Fit, Model};
pub use momentum::Momentum;
pub use online::{DecaySchedule, Online};
pub use pair::{Factor, Pair};
pub use penalty::{Costs, Penalty, PenaltyUnits, Strength};
pub use pipeline::{Family, Requirements, ValidatedInput};
pub use problem::Problem;
pub use refinement::{Refinement, Refiner};
pub use refit::{Refit, Solved, Weighted};
pub use views::{FactorView, FactorViews};
pub use weight_prior::{PriorPenalty, WeightPrior};

/// The functions that a [`Family`], a [`Method`] or a back end is built from.
pub mod support {
    pub use crate::least_squares::least_squares;
    pub use crate::loss::convergence_scale;
    pub use crate::momentum::extrapolate;
    pub use crate::online::exchange_rows;
    pub use crate::pipeline::{run_pipeline, validate_input};
    pub use crate::projection::solve_with_missing;
    pub use crate::record::{store_components, stored_components};
    pub use crate::refinement::with_completed_data;
    pub use crate::rows::{impute, reconstruct, validate_components, validate_rows};
    pub use crate::starting::displace;
}

/// How an NMF went: its objective history, why it stopped, and warnings.
pub type Report = fit_core::Report<Warning>;
