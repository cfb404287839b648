//! Independent component analysis.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use ica::faer::{Mat, MatRef};
use ica::{Ica, IcaError, Matrix, Real};
use pyo3::prelude::*;
use serde_json::json;
use unmix_io::ModelFile;

use crate::input::{Dense, Input, with_matrix};
use crate::job::{self, Link};
use crate::model::{Fitted, Model, Operation};
use crate::output::{FitOutput, Output, Outputs};
use crate::request::Request;

impl Fitted for ica::Model {
    fn file(&self) -> ModelFile {
        ModelFile::new(self)
    }

    fn attributes(&self) -> Outputs {
        Outputs::from([
            ("components_", self.unmixing().into()),
            ("mixing_", self.mixing().into()),
            ("mean_", self.mean().into()),
            ("whitening_", self.principal_whitening().into()),
            ("explained_variance_ratio_", self.variance_explained().into()),
            ("kurtosis_", self.kurtosis().into()),
        ])
    }

    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>> {
        Ok(Some(with_matrix!(x, |x| match operation {
            Operation::Transform => self.transform(x)?.into(),
            Operation::InverseTransform => self.inverse_transform(x)?.into(),
            Operation::Remove(components) => self.remove(x, components)?.into(),
            _ => return Ok(None),
        })))
    }
}

/// `contrast` is Python's function for [`Ica::custom_contrast`].
#[pyfunction]
pub fn fit_ica(
    py: Python<'_>,
    x: Input,
    request: Request,
    contrast: Option<Py<PyAny>>,
) -> PyResult<FitOutput> {
    request.run(py, move |request, link| {
        let mut ica = Ica::new().with_options(request.options(&ica::Options::default())?);
        if let Some(unmixing) = request.get_array("unmixing") {
            ica = ica.warm_start(unmixing);
        }
        if let Some(rotation) = request.get_array("rotation") {
            ica = ica.start_rotation(rotation);
        }
        let exception = Arc::new(OnceLock::new());
        if let Some(function) = contrast {
            let exception = exception.clone();
            ica = ica.custom_contrast(move |sources| {
                Python::attach(|py| call(py, &function, sources))
                    .map_err(|raised| exception.set(raised))
                    .ok()
            });
        }
        let fit = with_matrix!(x, |x| fit_within_rank(ica, &x, request, link));
        if let Some(raised) = exception.get() {
            return Err(Python::attach(|py| raised.clone_ref(py)).into());
        }
        let fit = fit?;
        let describe = |warning: &ica::Warning| {
            warning
                .describe(&|column| request.column(column), &|index| format!("component {index}"))
        };
        let outcome = FitOutput::new(
            Model::of(fit.model),
            &fit.report,
            describe,
            json!({ "rank": fit.rank }),
        );
        Ok(outcome.with("stability", fit.stability.as_deref()))
    })
}

/// Scripts often ask for a source for each channel, whatever the rank. Python warns of the change.
fn fit_within_rank<T: Real>(
    ica: Ica,
    x: &Matrix<'_, T>,
    request: &Request,
    link: &Link,
) -> Result<ica::Fit, IcaError> {
    let fit = |ica: &Ica| request.fit::<T, _>(ica, &x.into(), link, |fit| fit.report.converged());
    match fit(&ica) {
        Err(IcaError::Components { components, rank }) if components > rank => {
            fit(&ica.components(rank))
        }
        result => result,
    }
}

fn call(
    py: Python<'_>,
    function: &Py<PyAny>,
    sources: MatRef<'_, f64>,
) -> PyResult<(Mat<f64>, Vec<f64>)> {
    let (values, slopes): (Dense<f64>, _) =
        function.call1(py, (Output::from(sources),))?.extract(py)?;
    Ok((values.view().to_owned(), slopes))
}

#[pyfunction]
pub fn amari_index(py: Python<'_>, unmixing: Dense<f64>, mixing: Dense<f64>) -> PyResult<f64> {
    job::run(py, 1, move || Ok(ica::amari_index(unmixing.view(), mixing.view())?))
}
