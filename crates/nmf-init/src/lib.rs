//! Starting points for non-negative matrix factorisation, `X ≈ WH`.
//!
//! ```
//! use nmf_init::Start;
//!
//! let x = [[1.0, 0.0, 2.0], [0.0, 3.0, 1.0], [0.5, 1.5, 1.5]];
//! let start = Start::Spa.factors(&x, 2, 0)?;
//! // The third sample is a mixture of the other two, which become the components.
//! assert_eq!(start.components(), nmf_init::faer::mat![[0.0, 3.0, 1.0], [1.0, 0.0, 2.0]]);
//! # Ok::<(), nmf_init::InputError>(())
//! ```
//!
//! Invariants: depends on no solver and does no I/O. Every start is non-negative, no worse than
//! `WH = 0`, and follows the units of the data.

mod data;
mod error;
mod factors;
mod samples;
mod spectral;
mod start;
mod vertices;

pub use linalg_core::{Matrix, MatrixError, Real, faer};

pub use data::{MAX_COMPONENTS, NonNegative, check_entries, check_magnitude, check_size};
pub use error::{InputError, MatrixRole};
pub use factors::Factors;
pub use start::Start;
