//! Non-negative matrix factorisation: `X ≈ WH` with `W, H ≥ 0`, for dense and sparse data.
//!
//! ```
//! use nmf_mu::{Loss, Nmf};
//!
//! let counts = [[4.0, 0.0, 2.0], [0.0, 3.0, 3.0], [4.0, 6.0, 8.0]];
//! let fit = Nmf::new(2).loss(Loss::KullbackLeibler).seed(7).fit(&counts)?;
//! assert!(fit.report.converged() && fit.relative_error < 1e-3);
//!
//! let weights = fit.model.transform(&[[2.0, 3.0, 4.0]])?;
//! let rebuilt = fit.model.inverse_transform(weights.as_ref())?;
//! assert!(f64::abs(rebuilt[(0, 1)] - 3.0) < 1e-2);
//! # Ok::<(), nmf_mu::NmfError>(())
//! ```
//!
//! Rows are samples. [`Matrix`] borrows slices and sparse arrays, and [`Factorization`] lists the
//! options. A fit runs on the caller's rayon pool and gives the same bits on any number of threads.

pub mod backend;
mod divergence;
mod extrapolation;
mod hals;
mod multiplicative;
mod passes;
mod scoring;
mod solver;

pub use linalg_core::{
    DataError, DeviceError, EntryLocation, Matrix, MatrixError, Observed, Real, Share, SparseIndex,
    cluster, faer,
};
pub use nmf_core::{
    Capabilities, CheckpointError, Checkpoints, Estimator, Factorization, Feature, Fit, InputError,
    Loss, MAX_COMPONENTS, MatrixRole, Model, NmfError, Observer, Online, OptionError, Options,
    Penalty, PenaltyUnits, Progress, Report, Specified, Start, Stop, StopRule, Strength,
    Unsupported, Warning,
};

pub use solver::Solver;

/// Plain NMF, learned from batches of rows. Begin with `Nmf::new(k).online()`.
///
/// ```
/// let mut online = nmf_mu::Nmf::new(1).online();
/// online.partial_fit(&[[3.0, 4.0], [6.0, 8.0]])?;
/// online.partial_fit(&[[1.5, 2.0]])?;
/// assert!(f64::abs(online.model()?.components()[(0, 0)] - 0.6) < 1e-6);
/// # Ok::<(), nmf_mu::NmfError>(())
/// ```
pub type OnlineNmf<T> = Online<T, Solver>;

/// Plain NMF. Begin with `Nmf::new(k)`; the options are the methods of [`Factorization`].
///
/// Hold a known component, and fill a missing value:
///
/// ```
/// use nmf_mu::{Nmf, Observed, faer::mat};
///
/// let x = Observed::nan_missing(&[[1.0, 2.0], [2.0, f64::NAN], [3.0, 6.0]])?;
/// let fit = Nmf::new(1).fixed_components(mat![[1.0, 2.0]].as_ref()).fit(&x)?;
/// assert!((fit.model.impute(&x)?[(1, 1)] - 4.0).abs() < 1e-3);
/// # Ok::<(), nmf_mu::NmfError>(())
/// ```
///
/// Cancel a fit, and carry it on later:
///
/// ```
/// use std::ops::ControlFlow::{Break, Continue};
///
/// use nmf_mu::{Nmf, Progress, Stop};
///
/// let (estimator, x) = (Nmf::new(2), [[4.0, 0.0, 2.0], [0.0, 3.0, 3.0], [4.0, 6.0, 1.0]]);
/// let mut impatient = |now: &Progress| if now.iteration < 2 { Continue(()) } else { Break(()) };
/// let mut saved = None;
/// assert_eq!(estimator.fit_resumable(&x, &mut impatient, &mut saved)?.report.stop, Stop::Cancelled);
/// assert_eq!(estimator.fit_resumable(&x, &mut (), &mut saved)?.weights, estimator.fit(&x)?.weights);
/// # Ok::<(), nmf_mu::NmfError>(())
/// ```
///
/// Fit rows that several ranks hold. Here threads play the ranks; `unmix-mpi` has real ones:
///
/// ```
/// use nmf_mu::{Nmf, Share, cluster::testing::on_threads};
///
/// let errors = on_threads(2, |cluster| {
///     let own = [[1.0, 2.0], [3.0, 5.0 + cluster.rank() as f64]];
///     let share = Share::new(&own, cluster).unwrap();
///     Nmf::new(1).fit_share(&share, &mut (), None).unwrap().relative_error
/// });
/// assert_eq!(errors[0], errors[1]);
/// ```
pub type Nmf = Factorization<Solver>;
