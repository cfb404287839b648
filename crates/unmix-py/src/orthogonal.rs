//! Orthogonal NMF.

use anyhow::Result;
use nmf_ortho::faer::MatRef;
use nmf_ortho::{Fit, OrthoNmf};
use serde_json::json;

use crate::family::Family;
use crate::input::Rows;
use crate::model::{Model, Operation};
use crate::output::{FitOutput, Float, Output};
use crate::precision::{Either, InPrecision};
use crate::request::Request;

pub type Orthogonal = Either<nmf_ortho::Model<f32>, nmf_ortho::Model<f64>>;

impl<T: Float> InPrecision<T> for nmf_ortho::Model<T> {
    fn components(&self) -> MatRef<'_, T> {
        self.components()
    }

    fn apply(&self, operation: &Operation, x: &Rows<T>) -> Result<Option<Output>> {
        Ok(Some(match operation {
            Operation::Transform => self.transform(x.observed()?)?.into(),
            Operation::InverseTransform => self.inverse_transform(x.matrix()?)?.into(),
            Operation::Predict => Output::Labels(self.predict(x.observed()?)?),
            Operation::Impute => self.impute(&x.observed()?)?.into(),
            _ => return Ok(None),
        }))
    }
}

impl Family for OrthoNmf {
    fn with_requested_options(self, request: &Request) -> Result<Self> {
        let options = request.options(self.options())?;
        Ok(self.with_options(options))
    }

    fn wrap_model<T: Float>(model: Self::Model<T>) -> Model {
        Model::of(Orthogonal::new(model))
    }

    fn is_converged<T: Float>(fit: &Fit<T>) -> bool {
        fit.report.converged()
    }

    fn create_outcome<T: Float>(fit: Fit<T>) -> FitOutput {
        let details = json!({
            "relative_error": fit.relative_error,
            "loss": fit.loss,
            "orthogonality_error": fit.orthogonality_error,
        });
        FitOutput::new(Self::wrap_model::<T>(fit.model), &fit.report, ToString::to_string, details)
            .with("weights", Some(fit.weights))
            .with("labels", Some(Output::Labels(fit.labels)))
    }
}
