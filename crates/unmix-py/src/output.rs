//! Results on their way to Python.

use std::collections::BTreeMap;

use linalg_core::Real;
use linalg_core::faer::{Mat, MatRef};
use numpy::ndarray::{ArrayView2, ShapeBuilder};
use numpy::{Element, PyArray1, PyArray2};
use pyo3::prelude::*;
use serde_json::Value;

use crate::model::Model;

/// What becomes a NumPy array.
pub enum Output {
    F32(Mat<f32>),
    F64(Mat<f64>),
    Vector(Vec<f64>),
    /// `None` becomes -1.
    Labels(Vec<Option<usize>>),
}

/// Arrays by name.
pub type Outputs = BTreeMap<&'static str, Output>;

/// `f32` or `f64`.
pub trait Float: Real + Element {
    fn output(matrix: Mat<Self>) -> Output;
}

impl Float for f32 {
    fn output(matrix: Mat<Self>) -> Output {
        Output::F32(matrix)
    }
}

impl Float for f64 {
    fn output(matrix: Mat<Self>) -> Output {
        Output::F64(matrix)
    }
}

impl<T: Float> From<Mat<T>> for Output {
    fn from(matrix: Mat<T>) -> Self {
        T::output(matrix)
    }
}

impl<T: Float> From<MatRef<'_, T>> for Output {
    fn from(matrix: MatRef<'_, T>) -> Self {
        T::output(matrix.map(|&value| value))
    }
}

impl From<&[f64]> for Output {
    fn from(values: &[f64]) -> Self {
        Self::Vector(values.to_vec())
    }
}

impl<'py> IntoPyObject<'py> for Output {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::F32(matrix) => give_away(py, matrix),
            Self::F64(matrix) => give_away(py, matrix),
            Self::Vector(values) => Ok(PyArray1::from_vec(py, values).into_any()),
            Self::Labels(labels) => {
                let labels = labels.into_iter().map(|label| label.map_or(-1, |label| label as i64));
                Ok(PyArray1::from_iter(py, labels).into_any())
            }
        }
    }
}

/// The base object of an array whose memory is Rust's.
#[pyclass(frozen)]
struct Memory {
    _matrix: Box<dyn Send + Sync>,
}

/// A contiguous array in Fortran order, in the matrix's own memory. A copy would cost a large
/// `transform` as much as its arithmetic does.
#[allow(unsafe_code, reason = "NumPy takes over the memory")]
fn give_away<T: Float>(py: Python<'_>, mut matrix: Mat<T>) -> PyResult<Bound<'_, PyAny>> {
    let ((rows, cols), stride) = (matrix.shape(), matrix.col_stride() as usize);
    let first = matrix.as_ptr_mut();
    if stride != rows {
        // SAFETY: faer pads each column to `stride` ≥ `rows` within one allocation. Each column moves
        // towards the start, over memory that no later column occupies.
        (1..cols).for_each(|j| unsafe { first.add(j * stride).copy_to(first.add(j * rows), rows) });
    }
    let owner = Bound::new(py, Memory { _matrix: Box::new(matrix) })?.into_any();
    // SAFETY: the first `rows · cols` values are now the entries. Moving the matrix did not move
    // them, and from here on the owner only frees them.
    let array = unsafe {
        PyArray2::borrow_from_array(&ArrayView2::from_shape_ptr((rows, cols).f(), first), owner)
    };
    Ok(array.into_any())
}

/// The result of a fit. In Python it is a dictionary.
#[derive(IntoPyObject)]
pub struct FitOutput {
    model: Model,
    arrays: Outputs,
    /// JSON.
    details: String,
    warnings: Vec<String>,
}

impl FitOutput {
    /// `details` is an object, and the report joins it. The report's warnings are also put in words.
    pub fn new<W: serde::Serialize>(
        model: Model,
        report: &fit_core::Report<W>,
        describe: impl Fn(&W) -> String,
        mut details: Value,
    ) -> Self {
        details["report"] = serde_json::json!(report);
        details["converged"] = report.converged().into();
        details["ending"] = report.stop.to_string().into();
        let warnings = report.warnings.iter().map(describe).collect();
        Self { model, arrays: Outputs::new(), details: details.to_string(), warnings }
    }

    /// With an array that describes the fit, and is no part of the model.
    pub fn with(mut self, name: &'static str, array: Option<impl Into<Output>>) -> Self {
        self.arrays.extend(array.map(|array| (name, array.into())));
        self
    }
}
