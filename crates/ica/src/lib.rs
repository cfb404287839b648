//! Independent component analysis: recovers sources from recordings that mix them linearly.
//!
//! ```
//! use ica::{Ica, faer::Mat};
//!
//! // Two microphones, each hearing a tone and a sawtooth.
//! let source = |t: usize, j| if j == 0 { (t as f64 / 7.0).sin() } else { (t % 31) as f64 / 31.0 };
//! let gains = [[1.0, 0.6], [0.4, 1.0]];
//! let x = Mat::from_fn(2000, 2, |t, i| gains[i][0] * source(t, 0) + gains[i][1] * source(t, 1));
//!
//! let fit = Ica::new().fit(&x)?;
//! assert!(fit.report.converged());
//! let mixing = fit.model.mixing();
//! assert!(f64::abs(mixing[(1, 0)] / mixing[(0, 0)] - 0.4) < 0.01);
//!
//! let sources = fit.model.transform(&x)?;
//! let without_the_tone = fit.model.remove(&x, &[0])?;
//! assert_eq!((sources.shape(), without_the_tone.shape()), ((2000, 2), (2000, 2)));
//! # Ok::<(), ica::IcaError>(())
//! ```
//!
//! Rows are samples and columns are channels. [`Ica`] lists the options. A fit runs on the
//! caller's rayon pool and gives the same bits on any number of threads.

mod algorithm;
mod builder;
mod contrast;
mod descent;
mod diagnostics;
mod driver;
mod error;
mod fastica;
mod infomax;
mod jacobi_rounds;
mod jade;
mod joint_diagonalization;
mod likelihood;
mod metrics;
mod model;
mod picard;
mod record;
mod resolution;
mod root;
mod sobi;
mod solver;
mod tiles;
mod white;
mod whitening;

pub use fit_core::{
    Capabilities, CheckpointError, Checkpoints, Estimator, Feature, Observer, OptionError,
    Progress, Solver as Iteration, State, Step, Stop, StopRule, Unsupported,
};
pub use linalg_core::{
    DataError, EntryLocation, Matrix, MatrixError, Observed, Real, Share, SparseIndex, Thin,
    cluster, faer,
};

pub use algorithm::{Algorithm, Separation, WhiteData};
pub use builder::{Ica, Options};
pub use diagnostics::Warning;
pub use error::IcaError;
pub use jade::MAX_JADE_COMPONENTS;
pub use joint_diagonalization::JointDiagonalization;
pub use metrics::amari_index;
pub use model::{Fit, Model, Parts};
pub use sobi::Sobi;
pub use solver::{Contrast, Density, Solver};
pub use whitening::{MAX_SIDE, Whitening};

/// How a fit went.
pub type Report = fit_core::Report<Warning>;
