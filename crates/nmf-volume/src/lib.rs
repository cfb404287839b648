//! Volume-regularised NMF: among the many factorisations `X ≈ WH` that fit equally well, finds the
//! one whose components enclose the data most tightly. No sample need be pure.
//!
//! ```
//! use nmf_volume::{Matching, VolumeNmf, faer::{Mat, mat}};
//!
//! // Blends of three spectra. Each leaves one out, and none has more than 80% of any.
//! let spectra = mat![[0.9, 0.5, 0.2, 0.1], [0.2, 0.8, 0.7, 0.3], [0.1, 0.2, 0.5, 0.9]];
//! let share = |i: usize, j: usize| [0.0, 0.2 + 0.01 * (i / 3) as f64, 0.8 - 0.01 * (i / 3) as f64][(i + j) % 3];
//! let x = Mat::from_fn(183, 3, share) * &spectra;
//!
//! let fit = VolumeNmf::min_vol(3).fit(&x)?;
//! assert!(Matching::new(fit.model.components(), spectra.as_ref())?.mean_angle() < 0.2);
//! assert!((fit.weights.row(0).sum() - 1.0).abs() < 1e-12);
//! # Ok::<(), nmf_volume::VolumeError>(())
//! ```
//!
//! Rows are samples. [`VolumeNmf`] lists the options. The factors are kept in `f64` whatever the data
//! are, because the volume is far below the rounding of the loss in `f32`. A fit runs on the
//! caller's rayon pool and gives the same bits on any number of threads.

mod admm;
mod alternation;
mod builder;
mod diagnostics;
mod driver;
mod error;
mod finishing;
mod gradient;
mod masked;
mod metrics;
mod model;
mod online;
mod problem;
mod record;
mod refit;
mod scattering;
mod simplex;
mod source;
mod stages;
mod starting;
mod tiles;
mod volume;

pub use fit_core::{
    Capabilities, CheckpointError, Checkpoints, Estimator, Feature, Observer, OptionError,
    Progress, Stop, StopRule, Unsupported,
};
pub use linalg_core::{
    DataError, EntryLocation, Matrix, MatrixError, Observed, Real, Share, SparseIndex, cluster,
    faer,
};
pub use nmf_core::NmfError;
pub use nmf_init::{InputError, MatrixRole, Start};

pub use builder::{Options, Solver, VolumeNmf};
pub use diagnostics::{Diagnostics, Warning};
pub use error::VolumeError;
pub use metrics::Matching;
pub use model::{Fit, Model};
pub use online::OnlineVolumeNmf;
pub use scattering::Scattering;
pub use stages::Stage;
pub use volume::Criterion;

/// How a fit went.
pub type Report = fit_core::Report<Warning>;
