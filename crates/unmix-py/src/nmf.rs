//! Plain NMF.

use anyhow::Result;
use nmf_mu::faer::MatRef;
use nmf_mu::{Fit, Nmf};
use serde_json::json;

use crate::family::{Family, FamilyName};
use crate::input::Rows;
use crate::model::{Model, Operation};
use crate::output::{FitOutput, Float, Output};
use crate::precision::{Either, InPrecision};
use crate::request::Request;

pub type Plain = Either<nmf_mu::Model<f32>, nmf_mu::Model<f64>>;

impl<T: Float> InPrecision<T> for nmf_mu::Model<T> {
    fn components(&self) -> MatRef<'_, T> {
        self.components()
    }

    fn apply(&self, operation: &Operation, x: &Rows<T>) -> Result<Option<Output>> {
        Ok(Some(match operation {
            Operation::Transform => self.transform(x.observed()?)?.into(),
            Operation::Impute => self.impute(&x.observed()?)?.into(),
            Operation::InverseTransform => self.inverse_transform(x.matrix()?)?.into(),
            _ => return Ok(None),
        }))
    }
}

impl Family for Nmf {
    fn with_requested_options(self, request: &Request) -> Result<Self> {
        let options = request.options(self.options())?;
        Ok(self.with_options(options))
    }

    fn with_name(self, name: FamilyName) -> Self {
        if let FamilyName::Plain(solver) = name { self.solver(solver) } else { self }
    }

    fn wrap_model<T: Float>(model: Self::Model<T>) -> Model {
        Model::of(Plain::new(model))
    }

    fn is_converged<T: Float>(fit: &Fit<T>) -> bool {
        fit.report.converged()
    }

    fn create_outcome<T: Float>(fit: Fit<T>) -> FitOutput {
        let details = json!({ "relative_error": fit.relative_error, "loss": fit.loss });
        FitOutput::new(Self::wrap_model::<T>(fit.model), &fit.report, ToString::to_string, details)
            .with("weights", Some(fit.weights))
    }
}
