//! What Python asks of a fit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use fit_core::{Capabilities, Estimator, Feature};
use linalg_core::faer::MatRef;
use linalg_core::{Device, Observed, Real};
use nmf_core::KnownFactors;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use unmix_io::CheckpointFile;

use crate::device;
use crate::input::{Dense, Rows};
use crate::job::{self, Link};

/// Mirrors `Request` in `_base.py`.
#[derive(FromPyObject)]
pub struct Request {
    /// JSON: those fields of the crate's `Options` that differ from its defaults.
    options: String,
    /// The options that are matrices.
    arrays: BTreeMap<String, Dense<f64>>,
    /// Of the columns, for messages.
    names: Option<Vec<String>>,
    /// The file, and the seconds between saves.
    checkpoint: Option<(PathBuf, f64)>,
    device: String,
    threads: usize,
    progress: Option<Py<PyAny>>,
}

impl Request {
    /// Runs `job` as was asked.
    pub fn run<R: Send + 'static>(
        mut self,
        py: Python<'_>,
        job: impl FnOnce(&Self, &Link) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        job::run_observed(py, self.threads, self.progress.take(), move |link| job(&self, link))
    }

    /// The `defaults`, with the caller's changes.
    pub fn options<O: Serialize + DeserializeOwned>(&self, defaults: &O) -> Result<O> {
        let mut options = serde_json::to_value(defaults)?;
        overlay(&mut options, serde_json::from_str(&self.options)?)?;
        Ok(serde_json::from_value(options)?)
    }

    /// The data, on the requested device, if an estimator with these `capabilities` can fit them there.
    pub fn upload<'a, T: Real>(
        &self,
        x: &'a Rows<T>,
        capabilities: &Capabilities,
    ) -> Result<Observed<'a, T>> {
        let x = x.observed()?;
        let device = (self.device.parse::<Device>()? != Device::Cpu).then_some(Feature::Device);
        capabilities.require(Feature::required_by(&x).chain(device))?;
        device::upload(&self.device, x)
    }

    /// Fits `x` through any checkpoints. They are removed if `is_converged` holds for the fit.
    pub fn fit<T: Real, E: Estimator>(
        &self,
        estimator: &E,
        x: &Observed<'_, T>,
        mut link: &Link,
        is_converged: impl Fn(&E::Fit<T>) -> bool,
    ) -> Result<E::Fit<T>, E::Error> {
        let mut file = self.checkpoint.as_ref().map(|(path, seconds)| {
            CheckpointFile::new(path, Duration::try_from_secs_f64(*seconds).unwrap_or_default())
        });
        let fit = estimator.run(x, &mut link, file.as_mut().map(|file| file as _))?;
        if let Some(file) = file.filter(|_| is_converged(&fit)) {
            // A file that stays is no reason to lose the result.
            _ = file.remove();
        }
        Ok(fit)
    }

    pub fn get_array(&self, name: &str) -> Option<MatRef<'_, f64>> {
        self.arrays.get(name).map(Dense::view)
    }

    /// The caller's `W` and `H`, and fixed components.
    pub fn known_factors(&self) -> KnownFactors {
        let copy = |name| self.get_array(name).map(|factor| factor.to_owned());
        KnownFactors { warm_start: copy("W").zip(copy("H")), fixed: copy("fixed_components") }
    }

    /// How a message refers to a column.
    pub fn column(&self, index: usize) -> String {
        match self.names.as_ref().and_then(|names| names.get(index)) {
            Some(name) => format!("{name:?}"),
            None => format!("column {index}"),
        }
    }
}

/// A null changes nothing. A field that does not exist is an error, which serde would let pass.
fn overlay(options: &mut Value, changes: Value) -> Result<()> {
    match (options, changes) {
        (_, Value::Null) => {}
        (Value::Object(fields), Value::Object(changes)) => {
            for (name, change) in changes {
                overlay(
                    fields.get_mut(&name).with_context(|| format!("no option {name}"))?,
                    change,
                )?;
            }
        }
        (option, change) => *option = change,
    }
    Ok(())
}
