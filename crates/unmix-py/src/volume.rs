//! Volume-regularised NMF.

use anyhow::Result;
use nmf_volume::{Fit, Matching, VolumeNmf};
use pyo3::prelude::*;
use serde_json::json;
use unmix_io::ModelFile;

use crate::family::Family;
use crate::input::{Dense, Input, with_rows};
use crate::job;
use crate::model::{Fitted, Model, Operation};
use crate::output::{FitOutput, Float, Output, Outputs};
use crate::request::Request;

impl Fitted for nmf_volume::Model {
    fn file(&self) -> ModelFile {
        ModelFile::new(self)
    }

    fn attributes(&self) -> Outputs {
        [("components_", self.components().into())].into()
    }

    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>> {
        Ok(Some(with_rows!(x, |x| match operation {
            Operation::Transform => self.transform(x.observed()?)?.into(),
            Operation::Impute => self.impute(&x.observed()?)?.into(),
            Operation::InverseTransform => self.inverse_transform(x.matrix()?)?.into(),
            _ => return Ok(None),
        })))
    }
}

impl Family for VolumeNmf {
    fn with_requested_options(self, request: &Request) -> Result<Self> {
        let options = request.options(self.options())?;
        Ok(self.with_options(options))
    }

    fn wrap_model<T: Float>(model: Self::Model<T>) -> Model {
        Model::of(model)
    }

    fn is_converged<T: Float>(fit: &Fit<T>) -> bool {
        fit.report.converged()
    }

    fn create_outcome<T: Float>(fit: Fit<T>) -> FitOutput {
        let details = json!({
            "relative_error": fit.relative_error,
            "loss": fit.diagnostics.misfit,
            "diagnostics": fit.diagnostics,
        });
        FitOutput::new(Model::of(fit.model), &fit.report, ToString::to_string, details)
            .with("weights", Some(fit.weights))
    }
}

/// The matching, as JSON.
#[pyfunction]
pub fn match_components(
    py: Python<'_>,
    estimate: Dense<f64>,
    reference: Dense<f64>,
) -> PyResult<String> {
    job::run(
        py,
        1,
        move || Ok(json!(Matching::new(estimate.view(), reference.view())?).to_string()),
    )
}
