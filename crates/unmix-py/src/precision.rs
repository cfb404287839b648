//! Models that Rust has in one precision, made to take data in either.

use std::any::Any;
use std::sync::OnceLock;

use anyhow::Result;
use fit_core::{Array, Stored};
use linalg_core::faer::MatRef;
use unmix_io::ModelFile;

use crate::input::{Input, Rows};
use crate::model::{Fitted, Operation};
use crate::output::{Output, Outputs};

/// A non-negative model for data of type `T`.
pub trait InPrecision<T>: Stored + Send + Sync + 'static {
    fn components(&self) -> MatRef<'_, T>;

    /// As [`Fitted::apply`].
    fn apply(&self, operation: &Operation, x: &Rows<T>) -> Result<Option<Output>>;
}

/// The model in the precision of its fit, and in the other once data of that kind arrive.
pub enum Either<Single, Double> {
    Single(Single, OnceLock<Double>),
    Double(Double, OnceLock<Single>),
}

impl<S: InPrecision<f32>, D: InPrecision<f64>> Either<S, D> {
    /// `model` must be an `S` or a `D`, which generic code cannot show to the compiler.
    pub fn new(model: impl Any) -> Self {
        match (Box::new(model) as Box<dyn Any>).downcast() {
            Ok(single) => Self::Single(*single, OnceLock::new()),
            Err(other) => {
                Self::Double(*other.downcast().expect("a model is f32 or f64"), OnceLock::new())
            }
        }
    }

    pub fn open(file: &ModelFile) -> Result<Self> {
        Ok(match file.arrays.0.get("components").is_some_and(Array::is_single) {
            true => Self::Single(file.model()?, OnceLock::new()),
            false => Self::Double(file.model()?, OnceLock::new()),
        })
    }

    fn converted<'a, M: Stored>(&self, slot: &'a OnceLock<M>) -> Result<&'a M> {
        if let Some(model) = slot.get() {
            return Ok(model);
        }
        let model = self.file().model()?;
        Ok(slot.get_or_init(|| model))
    }
}

impl<S: InPrecision<f32>, D: InPrecision<f64>> Fitted for Either<S, D> {
    fn file(&self) -> ModelFile {
        match self {
            Self::Single(model, _) => ModelFile::new(model),
            Self::Double(model, _) => ModelFile::new(model),
        }
    }

    fn attributes(&self) -> Outputs {
        let components = match self {
            Self::Single(model, _) => model.components().into(),
            Self::Double(model, _) => model.components().into(),
        };
        [("components_", components)].into()
    }

    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>> {
        match (self, x) {
            (Self::Single(model, _), Input::F32(x)) => model.apply(operation, x),
            (Self::Double(model, _), Input::F64(x)) => model.apply(operation, x),
            (Self::Single(_, other), Input::F64(x)) => self.converted(other)?.apply(operation, x),
            (Self::Double(_, other), Input::F32(x)) => self.converted(other)?.apply(operation, x),
        }
    }
}
