//! How any fit in unmix runs: the [`Estimator`] and its [`Capabilities`], the loop, its stop rules,
//! the observer and the report; and the record that a model is stored as.
//!
//! An algorithm implements [`Solver`], which is little more than one step. [`FitLoop`] does the rest:
//!
//! ```
//! use fit_core::{FitLoop, Solver, Step, Stop, StopRule};
//!
//! /// Minimises x² by halving x.
//! struct Halving(f64);
//!
//! impl Solver for Halving {
//!     fn objective(&self) -> f64 {
//!         self.0 * self.0
//!     }
//!     fn step(&mut self) -> Step {
//!         self.0 /= 2.0;
//!         Step::Moved
//!     }
//!     fn has_converged(&self, _history: &[f64], tolerance: f64) -> bool {
//!         self.0.abs() < tolerance
//!     }
//! }
//!
//! let run = FitLoop::new(StopRule::default(), &mut ())?.run(&mut Halving(1.0));
//! assert_eq!((run.stop, run.iterations()), (Stop::Converged, 14));
//! # Ok::<(), fit_core::OptionError>(())
//! ```
//!
//! Invariant: knows no model, and prints nothing.

mod alternating;
mod capabilities;
mod checkpoint;
mod effort;
mod estimator;
mod fit_loop;
mod multi_start;
mod observer;
mod record;
mod report;
mod secants;
mod solver;
mod stop;

#[doc(hidden)]
pub use linalg_core as linalg;
#[doc(hidden)]
pub use serde;

pub use alternating::Alternating;
pub use capabilities::{Capabilities, Feature, Unsupported};
pub use checkpoint::{CheckpointError, Checkpoints, State};
pub use effort::Effort;
pub use estimator::{Estimator, FitError};
pub use fit_loop::FitLoop;
pub use multi_start::BestRun;
pub use observer::{Observer, Progress};
pub use record::{Array, Arrays, Record, RecordError, Stored};
pub use report::{Report, Run, list_names};
pub use secants::{Secants, objective_change};
pub use solver::{Solver, Step};
pub use stop::{OptionError, Stop, StopRule, has_plateaued};
