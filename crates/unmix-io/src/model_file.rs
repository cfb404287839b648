//! The one stored format: safetensors, with JSON among its metadata.

use std::collections::{BTreeMap, HashMap};

use fit_core::{Array, Arrays, RecordError, Stored};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::prepare::SETTING;

/// The version that is written, and the highest that is read.
const VERSION: u32 = 1;

/// A stored model of any kind, with whatever else its writer kept beside it.
///
/// [`new`](Self::new) and [`to_bytes`](Self::to_bytes) save a model;
/// [`from_bytes`](Self::from_bytes) and [`model`](Self::model) open one, or
/// [`pipeline`](Self::pipeline) one that remembers its preprocessing.
///
/// ```
/// use nmf_mu::{Model, Nmf};
/// use unmix_io::ModelFile;
///
/// let fit = Nmf::new(1).fit(&[[1.0, 2.0], [3.0, 6.0]])?;
/// let bytes = ModelFile::new(&fit.model).to_bytes()?;
/// let opened: Model<f64> = ModelFile::from_bytes(&bytes)?.model()?;
/// assert_eq!(opened.components(), fit.model.components());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    kind: String,
    pub(crate) settings: Value,
    /// The model's arrays. Any others have a `/` in their names.
    pub arrays: Arrays,
    /// Entries that a reader may ignore, such as `columns`. The names `kind`, `version` and
    /// `settings` are taken.
    pub metadata: BTreeMap<String, String>,
}

/// Why some bytes are not the model that was asked for, or a model cannot be stored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ModelError {
    #[error("not a whole model file: {0}")]
    Container(String),
    #[error("not a model file of unmix: it has no `{0}`")]
    Foreign(&'static str),
    #[error("the file is of version {0}, and this unmix reads up to {VERSION}; use a later one")]
    Version(String),
    #[error("the file holds a model of kind `{actual}`, not `{expected}`")]
    Kind { expected: &'static str, actual: String },
    #[error("the model's settings are damaged, or need a later unmix: {0}")]
    Settings(#[from] serde_json::Error),
    #[error("the model needs its data preprocessed; open it with `ModelFile::pipeline`")]
    NeedsPreprocessing,
    #[error("the array `{0}` does not hold F32 or F64 values")]
    Values(String),
    #[error(transparent)]
    Record(#[from] RecordError),
}

impl ModelFile {
    /// The file of `model`.
    pub fn new<M: Stored>(model: &M) -> Self {
        let (settings, arrays) = model.to_record();
        let settings = serde_json::to_value(settings).expect("settings are plain data");
        Self { kind: M::KIND.into(), settings, arrays, metadata: BTreeMap::new() }
    }

    /// Which [`Stored::KIND`] of model it holds.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The model's settings, unchecked.
    pub fn settings(&self) -> &Value {
        &self.settings
    }

    /// The entry of the metadata with this `name`, as JSON.
    pub fn entry<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, ModelError> {
        Ok(self.metadata.get(name).map(|text| serde_json::from_str(text)).transpose()?)
    }

    /// The model, checked. It is rejected if it would be wrong without its preprocessing.
    pub fn model<M: Stored>(&self) -> Result<M, ModelError> {
        if self.kind != M::KIND {
            return Err(ModelError::Kind { expected: M::KIND, actual: self.kind.clone() });
        }
        if self.settings.get(SETTING).is_some() {
            return Err(ModelError::NeedsPreprocessing);
        }
        Ok(M::from_record(serde_json::from_value(self.settings.clone())?, &self.arrays)?)
    }

    /// Removes the optional setting `name`, and the arrays whose names begin with it.
    pub fn remove_setting(&mut self, name: &str) {
        self.settings.as_object_mut().map(|settings| settings.remove(name));
        self.arrays.0.retain(|array, _| !array.starts_with(name));
    }

    /// The contents of the file. It fails only if the metadata exceed 100 MB.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ModelError> {
        let mut metadata: HashMap<String, String> = self.metadata.clone().into_iter().collect();
        metadata.insert("kind".into(), self.kind.clone());
        metadata.insert("version".into(), VERSION.to_string());
        metadata.insert("settings".into(), self.settings.to_string());
        let encoded: Vec<_> = self.arrays.0.values().map(encode).collect();
        let views = self.arrays.0.iter().zip(&encoded).map(|((name, array), (dtype, bytes))| {
            let view = TensorView::new(*dtype, array.shape().to_vec(), bytes);
            (name, view.expect("an array fills its shape"))
        });
        let mut bytes = safetensors::serialize(views, Some(metadata)).map_err(container)?;
        sort_header(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads the contents of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(container)?;
        let mut metadata: BTreeMap<_, _> =
            header.metadata().clone().into_iter().flatten().collect();
        let mut take = |name| metadata.remove(name).ok_or(ModelError::Foreign(name));
        let version = take("version")?;
        if !version.parse().is_ok_and(|version| (1..=VERSION).contains(&version)) {
            return Err(ModelError::Version(version));
        }
        let (kind, settings) = (take("kind")?, serde_json::from_str(&take("settings")?)?);

        let data = bytes.len().checked_sub(header.data_len()).map(|start| &bytes[start..]);
        let data = data.ok_or(container("its arrays are longer than the file"))?;
        let mut arrays = Arrays::default();
        for (name, info) in header.tensors() {
            let (start, end) = info.data_offsets;
            let array = decode(info.dtype, &info.shape, &data[start..end]);
            arrays.0.insert(name.clone(), array.ok_or(ModelError::Values(name))?);
        }
        Ok(Self { kind, settings, arrays, metadata })
    }
}

/// The metadata come in the order of a hash map. Sorted, one model always gives the same bytes.
fn sort_header(file: &mut [u8]) -> serde_json::Result<()> {
    let (length, rest) =
        file.split_first_chunk_mut().expect("a file starts with its header's length");
    let header = &mut rest[..u64::from_le_bytes(*length) as usize];
    let mut entries: Value = serde_json::from_slice(header)?;
    entries.sort_all_objects();
    serde_json::to_writer(header, &entries)
}

fn container(cause: impl ToString) -> ModelError {
    ModelError::Container(cause.to_string())
}

fn encode(array: &Array) -> (Dtype, Vec<u8>) {
    let values = array.values().iter();
    match array.is_single() {
        true => (Dtype::F32, values.flat_map(|&value| (value as f32).to_le_bytes()).collect()),
        false => (Dtype::F64, values.flat_map(|value| value.to_le_bytes()).collect()),
    }
}

fn decode(dtype: Dtype, shape: &[usize], bytes: &[u8]) -> Option<Array> {
    let values = match dtype {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b).into()).collect(),
        Dtype::F64 => bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect(),
        _ => return None,
    };
    Some(Array::new(shape.to_vec(), values)?.single(dtype == Dtype::F32))
}
