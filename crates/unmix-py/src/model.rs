//! One Python class for a fitted model of any kind.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use fit_core::{Array, Stored};
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn};
use pyo3::prelude::*;
use pyo3::types::PyType;
use serde_json::json;
use unmix_io::{Matching, ModelFile, Preprocessing};

use crate::input::{Input, with_matrix};
use crate::job;
use crate::nmf::Plain;
use crate::orthogonal::Orthogonal;
use crate::output::{Output, Outputs};
use crate::preprocessing::{Preprocessed, prepared_values};

/// What a model can be asked to do with a matrix. Each kind can do only some of it.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Transform,
    InverseTransform,
    /// The rows less these components.
    Remove(Vec<usize>),
    Scores(latent_fa::Scores),
    LogLikelihoods,
    Predict,
    Impute,
}

/// A model, as Python sees it.
pub trait Fitted: Send + Sync {
    fn file(&self) -> ModelFile;

    /// The arrays that describe it, under the names of the estimator's attributes.
    fn attributes(&self) -> Outputs;

    /// `None` if it is not an operation of this kind of model.
    fn apply(&self, operation: &Operation, x: &Input) -> Result<Option<Output>>;

    /// The model, if it is a factor model.
    fn as_factors(&self) -> Option<&latent_fa::Model> {
        None
    }

    /// The steps that its data need, if any.
    fn preprocessing(&self) -> Option<&Preprocessing> {
        None
    }
}

#[pyclass(frozen, module = "unmix._native", from_py_object)]
#[derive(Clone)]
pub struct Model(pub Arc<dyn Fitted>);

type Numbers<'py> = BTreeMap<String, PyArrayLikeDyn<'py, f64, AllowTypeChange>>;
type Entries = BTreeMap<String, String>;

impl Model {
    pub fn of(model: impl Fitted + 'static) -> Self {
        Self(Arc::new(model))
    }

    fn open(file: &ModelFile) -> Result<Self> {
        let (file, steps) = file.clone().split()?;
        Ok(Preprocessed::wrap(Self::open_bare(&file)?, steps))
    }

    fn open_bare(file: &ModelFile) -> Result<Self> {
        Ok(match file.kind() {
            nmf_mu::Model::<f64>::KIND => Self::of(Plain::open(file)?),
            nmf_ortho::Model::<f64>::KIND => Self::of(Orthogonal::open(file)?),
            nmf_volume::Model::KIND => Self::of(file.model::<nmf_volume::Model>()?),
            ica::Model::KIND => Self::of(file.model::<ica::Model>()?),
            latent_fa::Model::KIND => Self::of(file.model::<latent_fa::Model>()?),
            kind => bail!("the file holds a model of kind `{kind}`, which needs a later unmix"),
        })
    }

    fn steps(&self) -> Result<&Preprocessing> {
        self.0.preprocessing().context("the model has no preprocessing")
    }

    /// Its file, with `arrays` added or replaced.
    fn file_with(&self, arrays: Vec<(String, Array)>) -> ModelFile {
        let mut file = self.0.file();
        for (name, array) in arrays {
            let is_single = file.arrays.0.get(&name).is_some_and(Array::is_single);
            file.arrays.0.insert(name, array.single(is_single));
        }
        file
    }
}

#[pymethods]
impl Model {
    /// Opens the bytes of a file. It is also how a pickle is read.
    #[new]
    fn new(py: Python<'_>, bytes: Vec<u8>) -> PyResult<Self> {
        job::run(py, 1, move || Self::open(&ModelFile::from_bytes(&bytes)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.to_bytes(py, Entries::new(), Numbers::new())?,)))
    }

    /// The model in a file, all the file's metadata, and its other arrays.
    #[staticmethod]
    fn read(
        py: Python<'_>,
        bytes: Vec<u8>,
    ) -> PyResult<(Self, Entries, BTreeMap<String, Bound<'_, PyAny>>)> {
        let (model, file) = job::run(py, 1, move || {
            let file = ModelFile::from_bytes(&bytes)?;
            Ok((Self::open(&file)?, file))
        })?;
        let mut metadata = file.metadata.clone();
        metadata.insert("kind".into(), file.kind().into());
        metadata.insert("settings".into(), file.settings().to_string());
        let mut others = BTreeMap::new();
        for (name, array) in file.arrays.0.iter().filter(|(name, _)| name.contains('/')) {
            let values = PyArray1::from_slice(py, array.values());
            others.insert(name.clone(), values.call_method1("reshape", (array.shape(),))?);
        }
        Ok((model, metadata, others))
    }

    /// The bytes of its file, with other `metadata` and `arrays` beside it.
    fn to_bytes(
        &self,
        py: Python<'_>,
        metadata: Entries,
        arrays: Numbers<'_>,
    ) -> PyResult<Vec<u8>> {
        let (model, arrays) = (self.clone(), owned(arrays));
        job::run(py, 1, move || {
            let mut file = model.file_with(arrays);
            file.metadata.extend(metadata);
            Ok(file.to_bytes()?)
        })
    }

    /// The model that has these `arrays` in its record instead.
    fn replaced(&self, py: Python<'_>, arrays: Numbers<'_>) -> PyResult<Self> {
        let (model, arrays) = (self.clone(), owned(arrays));
        job::run(py, 1, move || {
            let mut file = model.file_with(arrays);
            // It describes the weights of the components as they were.
            file.remove_setting("prior");
            Self::open(&file)
        })
    }

    fn attributes(&self, py: Python<'_>, threads: usize) -> PyResult<Outputs> {
        let model = self.clone();
        job::run(py, threads, move || Ok(model.0.attributes()))
    }

    /// What its preprocessing does, as JSON.
    #[getter]
    fn preprocessing(&self) -> Option<String> {
        let steps = self.0.preprocessing()?;
        let picked = steps.picked.as_ref();
        let input_summary = json!({
            "columns_left_out": picked.map_or(0, |picked| picked.from - picked.places.len()),
            "scaling": steps.scaling.as_ref().map(|scaling| scaling.name()),
            "missing_codes": steps.missing_codes,
        });
        Some(input_summary.to_string())
    }

    #[getter]
    fn changes_values(&self) -> bool {
        self.0.preprocessing().is_some_and(Preprocessing::changes_values)
    }

    /// This model, which has learnt from data as `earlier` prepared them, with the same steps.
    fn after(&self, earlier: &Self) -> Self {
        Preprocessed::wrap(self.clone(), earlier.0.preprocessing().cloned().unwrap_or_default())
    }

    /// The positions of its columns among `width` with these `names`.
    fn locate(
        &self,
        py: Python<'_>,
        width: usize,
        names: Option<Vec<String>>,
    ) -> PyResult<Vec<usize>> {
        let model = self.clone();
        job::run(py, 1, move || {
            let indices = model.steps()?.locate(width, names.as_deref(), Matching::default())?;
            Ok(indices.into_iter().flatten().collect())
        })
    }

    fn prepared_values(&self, py: Python<'_>, x: Input, threads: usize) -> PyResult<Output> {
        let model = self.clone();
        job::run(py, threads, move || with_matrix!(x, |x| prepared_values(model.steps()?, &x)))
    }

    /// `operation` is JSON.
    fn apply(
        &self,
        py: Python<'_>,
        operation: String,
        x: Input,
        threads: usize,
    ) -> PyResult<Output> {
        let model = self.clone();
        job::run(py, threads, move || {
            let operation = serde_json::from_str(&operation)?;
            let Some(result) = model.0.apply(&operation, &x)? else {
                bail!("this kind of model has no operation {operation:?}")
            };
            Ok(result)
        })
    }
}

fn owned(arrays: Numbers<'_>) -> Vec<(String, Array)> {
    let copy = |(name, array): (String, PyArrayLikeDyn<'_, f64, AllowTypeChange>)| {
        let view = array.as_array();
        let array = Array::new(view.shape().to_vec(), view.iter().copied().collect());
        (name, array.expect("an array fills its shape"))
    };
    arrays.into_iter().map(copy).collect()
}
