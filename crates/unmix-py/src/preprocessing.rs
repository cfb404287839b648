//! A model that remembers what the command did to its data.

use std::sync::Arc;

use anyhow::Result;
use linalg_core::Matrix;
use linalg_core::faer::Mat;
use unmix_io::{ModelFile, Preprocessing, Storage};

use crate::input::Input;
use crate::model::{Fitted, Model, Operation};
use crate::output::{Float, Output, Outputs};

/// It keeps the steps in every file and pickle. The estimator takes them before it applies it.
pub struct Preprocessed {
    bare: Arc<dyn Fitted>,
    steps: Preprocessing,
}

impl Preprocessed {
    /// `model` with those of the `steps` that concern Python, if any do. Names and the meaning of
    /// unstored entries are the estimator's to keep.
    pub fn wrap(model: Model, steps: Preprocessing) -> Model {
        let steps = Preprocessing { unstored_missing: false, ..steps };
        match steps.changes_values() || steps.picked.is_some() || steps.transposed {
            true => Model::of(Self { bare: model.0, steps }),
            false => model,
        }
    }
}

impl Fitted for Preprocessed {
    fn file(&self) -> ModelFile {
        self.bare.file().with_preprocessing(&self.steps)
    }

    fn attributes(&self) -> Outputs {
        self.bare.attributes()
    }

    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>> {
        self.bare.apply(operation, x)
    }

    fn as_factors(&self) -> Option<&latent_fa::Model> {
        self.bare.as_factors()
    }

    fn preprocessing(&self) -> Option<&Preprocessing> {
        Some(&self.steps)
    }
}

/// The stored values of `x` after the steps that change them, row after row, in one column.
pub fn prepared_values<T: Float>(steps: &Preprocessing, x: &Matrix<'_, T>) -> Result<Output> {
    let mut storage = Storage::copy_of(&steps.mark_missing(x, &mut Vec::new()));
    if let Some(scaling) = &steps.scaling {
        scaling.apply_to(&mut storage, x.shape())?;
    }
    let (Storage::Dense { values, .. } | Storage::Sparse { values, .. }) = storage else {
        unreachable!("a copy is in memory")
    };
    Ok(Mat::from_fn(values.len(), 1, |index, _| values[index]).into())
}
