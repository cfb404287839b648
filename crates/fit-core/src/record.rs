//! A fitted model as plain data, ready to be stored.
//!
//! Every release must open what earlier ones stored. So a model's `record.rs` spells out its
//! settings in types of their own, and a field added to those needs a default.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A model that can be taken apart into a [`Record`] and built again.
pub trait Stored: Sized {
    /// The name of this kind of model in a file.
    const KIND: &'static str;
    /// All that is not an array.
    type Settings: Serialize + DeserializeOwned;

    /// Everything that applying the model needs, and nothing of the training rows.
    fn to_record(&self) -> Record<Self::Settings>;

    /// The model, if the record is that of a sound one. Arrays that it does not know are ignored.
    fn from_record(settings: Self::Settings, arrays: &Arrays) -> Result<Self, RecordError>;
}

/// A model's settings and its arrays.
pub type Record<S> = (S, Arrays);

/// Implements `Serialize` and `Deserialize` for a [`Stored`] model, as its kind and its [`Record`].
/// Deserializing validates the record, as opening a model file does.
#[macro_export]
macro_rules! serde_as_record {
    ($model:ident $(<$float:ident>)?) => {
        impl$(<$float: $crate::linalg::Real>)? $crate::serde::Serialize for $model$(<$float>)? {
            fn serialize<S: $crate::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let (settings, arrays) = $crate::Stored::to_record(self);
                (<Self as $crate::Stored>::KIND, settings, arrays).serialize(serializer)
            }
        }

        impl<'de $(, $float: $crate::linalg::Real)?> $crate::serde::Deserialize<'de> for $model$(<$float>)? {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let (kind, settings, arrays): (String, _, _) = $crate::serde::Deserialize::deserialize(deserializer)?;
                let expected = <Self as $crate::Stored>::KIND;
                $crate::RecordError::require(kind == expected, "kind", expected)
                    .and_then(|()| $crate::Stored::from_record(settings, &arrays))
                    .map_err($crate::serde::de::Error::custom)
            }
        }
    };
}

/// Why a record is not that of a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the model's `{name}` must be {requirement}")]
pub struct RecordError {
    /// The array or setting.
    pub name: &'static str,
    /// What it must be.
    pub requirement: String,
}

impl RecordError {
    /// An error about `name`, unless it `holds` that it is as required.
    pub fn require(holds: bool, name: &'static str, requirement: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { name, requirement: requirement.into() }) }
    }
}

/// Numbers with a shape, in row-major order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedArray")]
pub struct Array {
    shape: Vec<usize>,
    values: Vec<f64>,
    is_single: bool,
}

#[derive(Deserialize)]
struct UncheckedArray {
    shape: Vec<usize>,
    values: Vec<f64>,
    is_single: bool,
}

impl TryFrom<UncheckedArray> for Array {
    type Error = &'static str;

    fn try_from(
        UncheckedArray { shape, values, is_single }: UncheckedArray,
    ) -> Result<Self, Self::Error> {
        Ok(Self::new(shape, values).ok_or("`values` must fill `shape`")?.single(is_single))
    }
}

impl Array {
    /// `None` unless the `values` fill the `shape`.
    pub fn new(shape: Vec<usize>, values: Vec<f64>) -> Option<Self> {
        let size = shape.iter().try_fold(1usize, |size, &side| size.checked_mul(side));
        (size == Some(values.len())).then_some(Self { shape, values, is_single: false })
    }

    /// An array of one dimension.
    pub fn vector(values: &[f64]) -> Self {
        Self { shape: vec![values.len()], values: values.to_vec(), is_single: false }
    }

    /// The matrix of `entry(row, column)`.
    pub fn matrix((rows, cols): (usize, usize), entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        (0..rows).for_each(|i| values.extend((0..cols).map(|j| entry(i, j))));
        Self { shape: vec![rows, cols], values, is_single: false }
    }

    /// Says whether the values came from `f32`, so that they are stored as such.
    pub fn single(self, is_single: bool) -> Self {
        Self { is_single, ..self }
    }

    /// Whether the values came from `f32`.
    pub fn is_single(&self) -> bool {
        self.is_single
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// All the values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// Arrays by name. Its methods give only those that are finite and not empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrays(pub BTreeMap<String, Array>);

impl Arrays {
    /// With one more.
    pub fn with(mut self, name: &str, array: Array) -> Self {
        self.0.insert(name.into(), array);
        self
    }

    /// A matrix of any shape, with its numbers of rows and columns.
    pub fn matrix(&self, name: &'static str) -> Result<(&[f64], usize, usize), RecordError> {
        match self.finite(name)? {
            Array { shape, values, .. } if shape.len() == 2 => Ok((values, shape[0], shape[1])),
            _ => Err(RecordError { name, requirement: "a matrix".into() }),
        }
    }

    /// An array of this `shape`.
    pub fn shaped(&self, name: &'static str, shape: &[usize]) -> Result<&[f64], RecordError> {
        let array = self.finite(name)?;
        let requirement = format!("of shape {shape:?}, not {:?}", array.shape);
        RecordError::require(array.shape == shape, name, &requirement)?;
        Ok(&array.values)
    }

    /// The same, if there is one.
    pub fn optional(
        &self,
        name: &'static str,
        shape: &[usize],
    ) -> Result<Option<&[f64]>, RecordError> {
        self.0.contains_key(name).then(|| self.shaped(name, shape)).transpose()
    }

    fn finite(&self, name: &'static str) -> Result<&Array, RecordError> {
        let array = self.0.get(name).ok_or(RecordError { name, requirement: "present".into() })?;
        let is_valid = !array.values.is_empty() && array.values.iter().all(|v| v.is_finite());
        RecordError::require(is_valid, name, "finite, and not empty")?;
        Ok(array)
    }
}
