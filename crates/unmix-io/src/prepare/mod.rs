//! What is done to a matrix between its file and a fit, and again to any later data.

mod choice;
mod error;
mod matching;
mod pipeline;
mod reshape;
mod scaling;
mod stack;
mod stored;

use linalg_core::{DataError, Matrix, Observed, Real};
use serde::{Deserialize, Serialize};

pub(crate) use choice::Use;
pub use choice::{Choice, RequestedColumns};
pub use error::PrepareError;
pub use matching::{Matching, is_same_name};
pub use pipeline::{Pipeline, Prepared};
pub use scaling::Scaling;
pub(crate) use stored::SETTING;

use crate::{Dataset, ImageShape};

/// The steps from a file to the matrix that a model was fitted to, in the order that they are taken.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Preprocessing {
    /// Whether the file had a column for each sample.
    pub transposed: bool,
    /// The names of the model's columns, if it had any.
    pub columns: Option<Vec<String>>,
    /// Where the model's columns were, if some were left out.
    pub picked: Option<Picked>,
    /// The shape of the rows, if they were images.
    pub image: Option<ImageShape>,
    /// How counts were weighted.
    pub scaling: Option<Scaling>,
    /// Values that stand for a missing one.
    pub missing_codes: Vec<f64>,
    /// Whether what a sparse matrix leaves out is missing, and not zero.
    pub unstored_missing: bool,
}

/// Some of a file's columns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picked {
    /// How many columns the file had.
    pub from: usize,
    /// Those that were kept, counting from 0.
    pub places: Vec<usize>,
}

impl Preprocessing {
    /// Gives `data`, which has a row for each sample, the model's columns in the model's order.
    pub fn match_columns(&self, data: &mut Dataset, how: Matching) -> Result<(), PrepareError> {
        if let (Some(needed), Some(actual)) = (self.image, data.description.image)
            && needed != actual
        {
            return Err(PrepareError::ImageShape { actual, needed });
        }
        // The channels of sound are named after their files, and another take has other files.
        let is_other_take = data.sample_rate.is_some() && !self.shares_a_name_with(data);
        let how = Matching { by_position: how.by_position || is_other_take, ..how };
        let names = data.column_names.as_deref().filter(|_| !how.by_position);
        let (indices, width) = (self.locate(data.columns, names, how)?, data.columns);
        let absent = indices.iter().filter(|index| index.is_none()).count();
        let notes = [
            (self.columns.is_some() && names.is_none()).then(|| "matched by position".to_owned()),
            (width + absent > indices.len()).then(|| {
                format!(
                    "columns that the model lacks, left out: {}",
                    width + absent - indices.len()
                )
            }),
            (absent > 0).then(|| format!("absent columns read as zeros: {absent}")),
        ];
        data.notes.extend(notes.into_iter().flatten());
        let local_names = data.column_names.is_some() && absent == 0;
        data.gather_columns(&indices)?;
        if !local_names {
            data.column_names.clone_from(&self.columns);
        }
        Ok(())
    }

    /// `x` with NaN for the missing codes. `buffer` takes any copy.
    pub fn mark_missing<'a, T: Real>(
        &'a self,
        x: &'a Matrix<'_, T>,
        buffer: &'a mut Vec<T>,
    ) -> Matrix<'a, T> {
        if self.missing_codes.is_empty() {
            return x.clone();
        }
        let is_code = |value: T| self.missing_codes.iter().any(|&code| T::from_f64(code) == value);
        x.map(buffer, move |value| if is_code(value) { T::from_f64(f64::NAN) } else { value })
    }

    /// `x` without its missing entries.
    pub fn observe<'a, T: Real>(&self, x: Matrix<'a, T>) -> Result<Observed<'a, T>, DataError> {
        match self.unstored_missing && x.is_sparse() {
            true => Observed::stored_only(x),
            false => Observed::nan_missing(x),
        }
    }

    /// Whether the model would give wrong results, and no error, for data that skipped the steps.
    pub fn changes_values(&self) -> bool {
        self.scaling.is_some() || !self.missing_codes.is_empty() || self.unstored_missing
    }

    fn shares_a_name_with(&self, data: &Dataset) -> bool {
        (self.columns.as_ref().zip(data.column_names.as_ref()))
            .is_some_and(|(ours, theirs)| ours.iter().any(|name| theirs.contains(name)))
    }
}
