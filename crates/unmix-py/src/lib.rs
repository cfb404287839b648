//! The native half of the Python package, `unmix._native`.
//!
//! It borrows NumPy's memory (`input`), runs a job without the interpreter's lock (`job`), and hands
//! arrays back (`output`). Each family of models has a file that calls its crate. Names, defaults and
//! scikit-learn's conventions belong to the Python half, in `python/unmix`.
//!
//! Invariants: holds no mathematics; all work runs on a pool from `pool`, and never on rayon's global
//! one, which would not survive a fork.

mod device;
mod error;
mod factors;
mod family;
mod input;
mod integers;
mod job;
mod model;
mod nmf;
mod nonnegative;
mod orthogonal;
mod output;
mod pool;
mod precision;
mod preprocessing;
mod request;
mod selection;
mod separation;
mod stream;
mod volume;

use pyo3::prelude::*;
#[cfg(feature = "unified-features")]
use unified_features as _;

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::device::open_device;
    #[pymodule_export]
    use crate::error::NegativeDataError;
    #[pymodule_export]
    use crate::factors::{adequacy, compare_factors, fit_factors, implied, standardised};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::nonnegative::fit_nonnegative;
    #[pymodule_export]
    use crate::selection::{compare_nonnegative, fit_consensus};
    #[pymodule_export]
    use crate::separation::{amari_index, fit_ica};
    #[pymodule_export]
    use crate::stream::Stream;
    #[pymodule_export]
    use crate::volume::match_components;
}
