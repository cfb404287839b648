//! The library's errors and warnings, in terms of the user's file and this command's options.

use std::error::Error;

use anyhow::anyhow;
use linalg_core::DataError;
use nmf_mu::{InputError, MatrixRole, NmfError};
use nmf_ortho::OrthoError;
use nmf_select::{SelectError, Warning};
use nmf_volume::VolumeError;

use crate::dataset::DatasetMetadata;

pub fn explain(error: anyhow::Error, data: &DatasetMetadata) -> anyhow::Error {
    let cause = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(OrthoError::Nmf(cause)), _) | (_, Some(VolumeError::Nmf(cause))) => Some(cause),
        _ => error.downcast_ref(),
    };
    match cause {
        Some(NmfError::Input(InputError::NegativeData { entries })) => anyhow!(
            "{}; NMF needs values of zero or more: pass --clip-negative to treat them as zero",
            data.locate(entries, "negative")
        ),
        Some(&NmfError::Input(InputError::NotFinite { role: MatrixRole::Data, entries })) => {
            data.explain(&DataError::NotFinite { entries })
        }
        Some(&NmfError::Input(InputError::NegativeRows { row, count })) => anyhow!(
            "{} holds one negative value throughout (rows like it: {count}); if that marks missing data, leave such rows out, or give the value as an ENVI header's `data ignore value`",
            data.rows.describe(row)
        ),
        Some(&NmfError::Unexplained { column, .. }) => anyhow!(
            "{} has data, but every fixed component is zero there; drop the column or raise -k",
            data.columns.describe(column)
        ),
        _ => error,
    }
}

/// The error of a consensus or a selection, in the form that [`explain`] recognizes.
pub fn unwrap_fit_error<E: Error + Send + Sync + 'static>(error: SelectError<E>) -> anyhow::Error {
    match error {
        SelectError::Fit(error) => error.into(),
        other => other.into(),
    }
}

pub fn describe_study_warning(warning: &Warning, name: &dyn Fn(usize) -> String) -> String {
    let remedy = if matches!(warning, Warning::UnconvergedFits { .. }) {
        "; raise --max-iterations"
    } else {
        ""
    };
    warning.describe(name).replace("`outlier_distance`", "--outlier-distance") + remedy
}
