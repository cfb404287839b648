//! Orthogonal NMF: `X ≈ WH` with `W, H ≥ 0` and `WᵀW = I`, both exactly.
//!
//! Non-negative vectors are orthogonal only if no two share a place. So each sample uses one
//! component, and the fit clusters the samples by direction:
//!
//! ```
//! use nmf_ortho::OrthoNmf;
//!
//! let x = [[4.0, 2.0, 0.0], [0.0, 1.0, 3.0], [8.0, 4.1, 0.0], [0.1, 2.0, 6.0]];
//! let fit = OrthoNmf::new(2).fit(&x)?;
//! assert_eq!(fit.labels, [Some(0), Some(1), Some(0), Some(1)]);
//! assert!(fit.orthogonality_error < 1e-12 && fit.relative_error < 0.02);
//! assert_eq!(fit.model.predict(&[[0.0, 5.0, 9.0]])?, [Some(1)]);
//! # Ok::<(), nmf_ortho::OrthoError>(())
//! ```
//!
//! Rows are samples. [`OrthoNmf`] lists the options, among them `HHᵀ = I` instead. A fit runs on the
//! caller's rayon pool and gives the same bits on any number of threads.
//!
//! Inside the crate the orthogonal factor is always called `W`: the other form is solved on `Xᵀ`.

mod alternation;
mod builder;
mod counts;
mod driver;
mod error;
mod finishing;
mod hard;
mod masked;
mod model;
mod options;
mod partition;
mod problem;
mod projection;
mod record;
mod refit;
mod relaxed;
mod sketch;
mod soft;
mod starting;
mod tf_idf;

pub use linalg_core::{
    DataError, EntryLocation, Matrix, MatrixError, Observed, Real, Share, SparseIndex, cluster,
    faer,
};
pub use nmf_core::{
    Capabilities, CheckpointError, Checkpoints, Estimator, Feature, InputError, Loss, MatrixRole,
    NmfError, Observer, OptionError, Progress, Report, Start, Stop, StopRule, Unsupported, Warning,
};

pub use builder::OrthoNmf;
pub use error::OrthoError;
pub use model::{Fit, Form, Model};
pub use options::{Options, Orthogonal, Solver};
