//! The exception that each of the library's errors becomes.

use std::error::Error;

use nmf_mu::{InputError, NmfError};
use nmf_ortho::OrthoError;
use nmf_select::SelectError;
use nmf_volume::VolumeError;
use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, create_exception};

create_exception!(
    unmix._native,
    NegativeDataError,
    PyValueError,
    "An NMF was given negative data."
);

/// A `ValueError`, unless `error` is Python's own.
pub fn convert_error(error: anyhow::Error) -> PyErr {
    use InputError::{MostlyNegative, NegativeData, NegativeRows};
    match find_nmf_error(&error) {
        Some(NmfError::Input(
            NegativeData { .. } | MostlyNegative { .. } | NegativeRows { .. },
        )) => NegativeDataError::new_err(error.to_string()),
        _ => error.downcast().unwrap_or_else(|error| PyValueError::new_err(error.to_string())),
    }
}

fn find_nmf_error(error: &anyhow::Error) -> Option<&NmfError> {
    match (find_fit_error(error), find_fit_error(error)) {
        (Some(OrthoError::Nmf(inner)), _) | (_, Some(VolumeError::Nmf(inner))) => Some(inner),
        _ => find_fit_error(error),
    }
}

/// The error of one fit, which may have been part of a selection or a consensus.
fn find_fit_error<E: Error + Send + Sync + 'static>(error: &anyhow::Error) -> Option<&E> {
    match error.downcast_ref() {
        Some(SelectError::Fit(inner)) => Some(inner),
        _ => error.downcast_ref(),
    }
}
