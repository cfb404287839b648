//! One fit of any NMF.

use anyhow::Result;
use pyo3::prelude::*;

use crate::family::{Family, with_family};
use crate::input::{Input, Rows, with_rows};
use crate::job::Link;
use crate::output::{FitOutput, Float};
use crate::request::Request;

#[pyfunction]
pub fn fit_nonnegative(
    py: Python<'_>,
    x: Input,
    request: Request,
    family: String,
) -> PyResult<FitOutput> {
    request.run(py, move |request, link| {
        with_family!(&family, |estimator| {
            let estimator = estimator.configure(request)?;
            with_rows!(&x, |x| fit(&estimator, x, request, link))
        })
    })
}

fn fit<T: Float, F: Family>(
    estimator: &F,
    x: &Rows<T>,
    request: &Request,
    link: &Link,
) -> Result<FitOutput> {
    let x = request.upload(x, &estimator.capabilities())?;
    Ok(F::create_outcome(request.fit(estimator, &x, link, F::is_converged)?))
}
