//! Exploratory factor analysis: explains the correlations of many variables by a few hidden factors.
//!
//! ```
//! use latent_fa::{Correlations, FactorAnalysis, Rotation, faer::mat};
//!
//! // Three tests of words and three of shapes, taken by 300 people.
//! let table = mat![
//!     [1.00, 0.63, 0.55, 0.21, 0.15, 0.20],
//!     [0.63, 1.00, 0.49, 0.16, 0.19, 0.14],
//!     [0.55, 0.49, 1.00, 0.18, 0.11, 0.17],
//!     [0.21, 0.16, 0.18, 1.00, 0.47, 0.52],
//!     [0.15, 0.19, 0.11, 0.47, 1.00, 0.44],
//!     [0.20, 0.14, 0.17, 0.52, 0.44, 1.00],
//! ];
//! let correlations = Correlations::from_matrix(table.as_ref(), 300)?;
//! let fit = FactorAnalysis::new(2).rotation(Rotation::oblimin()).fit_correlations(&correlations)?;
//!
//! let loadings = fit.model.loadings();
//! assert!(loadings[(0, 0)] > 0.8 && loadings[(0, 1)].abs() < 0.1);
//! assert!(fit.indices().is_some_and(|indices| indices.test.p_value > 0.05));
//! # Ok::<(), latent_fa::FaError>(())
//! ```
//!
//! [`FactorAnalysis`] lists the options, and also fits raw data: rows are samples, and NaN marks a
//! missing value. Work is done in `f64` on the caller's rayon pool, and gives the same bits on any
//! number of threads.

mod builder;
mod correlation;
mod distributions;
mod driver;
mod error;
mod extraction;
mod incomplete;
mod indices;
mod model;
mod posterior;
mod record;
mod rotation;
mod sample;
mod screening;
mod selection;
mod units;
mod warning;

pub use fit_core::{
    Capabilities, Estimator, Feature, Observer, OptionError, Progress, RecordError, Stop, StopRule,
    Unsupported,
};
pub use linalg_core::{
    DataError, EntryLocation, Matrix, MatrixError, Observed, Real, Share, SparseIndex, Thin,
    cluster, faer,
};

pub use builder::{FactorAnalysis, Method, Missing, Options};
pub use correlation::{Correlations, MAX_CATEGORIES, MAX_VARIABLES};
pub use driver::{Fit, MAX_FACTORS};
pub use error::{FaError, Fault};
pub use indices::{Adequacy, ChiSquare, FitIndices};
pub use model::{Model, Scores};
pub use rotation::{Criterion, Rotation, RotationCriterion, Target};
pub use screening::SuspectedCodes;
pub use selection::{Candidate, Comparison, Suggestions};
pub use warning::{HEYWOOD_UNIQUENESS, Warning};

/// How a fit went.
pub type Report = fit_core::Report<Warning>;
