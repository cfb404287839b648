//! Matrices that Python owns, borrowed without a copy.

#![allow(unsafe_code, reason = "NumPy's memory is read without the interpreter's lock")]

use anyhow::{Result, bail};
use linalg_core::faer::MatRef;
use linalg_core::{Matrix, Observed, Real, SparseIndex};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::integers::Integers;

/// Evaluates `$body` with `$x` as the [`Rows`] of an [`Input`], whichever their precision.
macro_rules! with_rows {
    ($input:expr, |$x:ident| $body:expr) => {
        match $input {
            $crate::input::Input::F32($x) => $body,
            $crate::input::Input::F64($x) => $body,
        }
    };
}

/// Evaluates `$body` with `$x` as the matrix of an [`Input`]. The indices of a sparse one are checked here.
macro_rules! with_matrix {
    ($input:expr, |$x:ident| $body:expr) => {
        $crate::input::with_rows!(&$input, |rows| {
            let $x = rows.matrix()?;
            $body
        })
    };
}
pub(crate) use {with_matrix, with_rows};

/// Data, as `lend` in `_input.py` gives them. Integers are read as `f64`.
#[derive(FromPyObject)]
pub enum Input {
    F64(Rows<f64>),
    F32(Rows<f32>),
}

impl Input {
    /// Whether the caller has said that some entries may be missing.
    pub fn has_missing(&self) -> bool {
        with_rows!(self, |rows| rows.missing_values.is_some())
    }
}

pub struct Rows<T: 'static> {
    storage: Storage<T>,
    is_out_of_core: bool,
    /// Which entries are missing: `nan`, or `unstored` too.
    missing_values: Option<String>,
}

impl<T: Real + Element> FromPyObject<'_, '_> for Rows<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (storage, is_out_of_core, missing_values) = object.extract()?;
        Ok(Self { storage, is_out_of_core, missing_values })
    }
}

enum Storage<T: 'static> {
    Dense(Dense<T>),
    Integers(Integers),
    Sparse { by_rows: bool, shape: (usize, usize), pattern: Pattern, values: Slice<T> },
}

#[derive(FromPyObject)]
enum Pattern {
    Narrow(Slice<i32>, Slice<i32>),
    Wide(Slice<i64>, Slice<i64>),
}

impl<T: Real> Rows<T> {
    pub fn matrix(&self) -> Result<Matrix<'_, T>> {
        let matrix = match &self.storage {
            Storage::Dense(dense) => dense.view().into(),
            Storage::Integers(integers) => integers.matrix(),
            Storage::Sparse { by_rows, shape, pattern, values } => match pattern {
                Pattern::Narrow(offsets, indices) => {
                    sparse(*by_rows, *shape, offsets, indices, values)?
                }
                Pattern::Wide(offsets, indices) => {
                    sparse(*by_rows, *shape, offsets, indices, values)?
                }
            },
        };
        Ok(if self.is_out_of_core { matrix.out_of_core() } else { matrix })
    }

    /// The matrix, with the missing values that the caller has declared.
    pub fn observed(&self) -> Result<Observed<'_, T>> {
        Ok(match (self.matrix()?, self.missing_values.as_deref()) {
            (matrix, None) => matrix.into(),
            (matrix, Some("unstored")) => Observed::stored_only(matrix)?,
            (matrix, Some(_)) => Observed::nan_missing(matrix)?,
        })
    }

    /// Rejects anything but a dense array of floats.
    pub fn dense(&self) -> Result<MatRef<'_, T>> {
        let Storage::Dense(dense) = &self.storage else {
            bail!("this must be a dense array of floats")
        };
        Ok(dense.view())
    }
}

fn sparse<'a, T: Real, I: SparseIndex>(
    by_rows: bool,
    (rows, cols): (usize, usize),
    offsets: &Slice<I>,
    indices: &'a Slice<I>,
    values: &'a Slice<T>,
) -> Result<Matrix<'a, T>> {
    let new = if by_rows { Matrix::csr } else { Matrix::csc };
    Ok(new(rows, cols, offsets.values, indices.values, values.values)?)
}

impl<T: Real + Element> FromPyObject<'_, '_> for Storage<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyArray2<T>>() {
            return Ok(Self::Dense(object.extract()?));
        }
        if !object.is_instance_of::<PyTuple>() {
            let is_integer = object.cast::<PyUntypedArray>()?.dtype().kind() != b'f';
            return match is_integer {
                true => Ok(Self::Integers(object.extract()?)),
                false => Err(PyValueError::new_err("the array is of the other precision")),
            };
        }
        let (by_rows, shape, pattern, values) = object.extract()?;
        Ok(Self::Sparse { by_rows, shape, pattern, values })
    }
}

/// An array of two dimensions, with any strides.
pub struct Dense<T: 'static> {
    /// It lives as long as the owner does, so it is lent out only for as long as `self`.
    view: MatRef<'static, T>,
    _owner: Py<PyArray2<T>>,
}

impl<T> Dense<T> {
    pub fn view(&self) -> MatRef<'_, T> {
        self.view
    }
}

impl<T: Element> FromPyObject<'_, '_> for Dense<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArray2<T>>()?;
        let (size, shape) = (size_of::<T>() as isize, array.shape());
        // NumPy leaves the stride of a side of length 1 arbitrary, and the kernels are quickest at 1.
        let steps = [0, 1].map(|side| if shape[side] > 1 { array.strides()[side] } else { size });
        if !array.data().is_aligned() || steps.iter().any(|step| step % size != 0) {
            return Err(PyValueError::new_err("the array is not aligned"));
        }
        // SAFETY: these are NumPy's own pointer, shape and strides, aligned for `T`, and the owner
        // keeps the memory alive. As with NumPy's routines, no thread may write to it meanwhile.
        let view = unsafe {
            MatRef::from_raw_parts(
                array.data(),
                shape[0],
                shape[1],
                steps[0] / size,
                steps[1] / size,
            )
        };
        Ok(Self { view, _owner: array.to_owned().unbind() })
    }
}

/// A contiguous array of one dimension.
struct Slice<T: 'static> {
    /// As for [`Dense`].
    values: &'static [T],
    _owner: Py<PyArray1<T>>,
}

impl<T: Element> FromPyObject<'_, '_> for Slice<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArray1<T>>()?;
        // SAFETY: `as_slice` checks the layout; the rest is as for `Dense`.
        let values = unsafe { &*std::ptr::from_ref(array.as_slice()?) };
        Ok(Self { values, _owner: array.to_owned().unbind() })
    }
}
