//! Preprocessing in a model file.
//!
//! Steps that change values are a setting, so a reader that cannot take them rejects the file. Steps
//! that only find the columns are metadata: without them the wrong data are of the wrong width.

use fit_core::{Array, RecordError, Stored};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Picked, Pipeline, Preprocessing, Scaling};
use crate::{ImageShape, ModelError, ModelFile};

pub(crate) const SETTING: &str = "preprocessing";
const WEIGHTS: &str = "preprocessing/idf";
const COLUMNS: &str = "columns";
const INPUT: &str = "input";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setting {
    scaling: Option<ScalingName>,
    missing_codes: Vec<f64>,
    unstored_missing: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum ScalingName {
    TfIdf,
    LogNormalize { total: f64 },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Input {
    transposed: bool,
    picked: Option<Picked>,
    image: Option<ImageShape>,
}

impl ModelFile {
    /// The file of a model that was fitted to data after these `steps`.
    pub fn with_preprocessing(mut self, steps: &Preprocessing) -> Self {
        let Preprocessing {
            transposed,
            columns,
            picked,
            image,
            missing_codes,
            unstored_missing,
            ..
        } = steps.clone();
        if let Some(columns) = columns {
            self.metadata.insert(COLUMNS.into(), json!(columns).to_string());
        }
        if transposed || picked.is_some() || image.is_some() {
            self.metadata
                .insert(INPUT.into(), json!(Input { transposed, picked, image }).to_string());
        }
        let scaling = steps.scaling.as_ref().map(|scaling| match *scaling {
            Scaling::TfIdf { ref weights } => {
                self.arrays.0.insert(WEIGHTS.into(), Array::vector(weights));
                ScalingName::TfIdf
            }
            Scaling::LogNormalize { total } => ScalingName::LogNormalize { total },
        });
        if steps.changes_values() {
            self.settings[SETTING] = json!(Setting { scaling, missing_codes, unstored_missing });
        }
        self
    }

    /// The model together with its preprocessing, which may be none.
    pub fn pipeline<M: Stored>(&self) -> Result<Pipeline<M>, ModelError> {
        let (file, steps) = self.clone().split()?;
        Ok(Pipeline { model: file.model()?, steps })
    }

    /// The file of the bare model, and the steps that the caller must now take before it.
    pub fn split(mut self) -> Result<(Self, Preprocessing), ModelError> {
        let setting = self.settings.as_object_mut().and_then(|all| all.remove(SETTING));
        let Setting { scaling, missing_codes, unstored_missing } =
            setting.map(serde_json::from_value).transpose()?.unwrap_or_default();
        let Input { transposed, picked, image } = self.entry(INPUT)?.unwrap_or_default();
        let scaling = scaling.map(|name| match name {
            ScalingName::TfIdf => {
                let weights = self.arrays.0.remove(WEIGHTS);
                Scaling::TfIdf { weights: weights.map_or(Vec::new(), |all| all.values().to_vec()) }
            }
            ScalingName::LogNormalize { total } => Scaling::LogNormalize { total },
        });
        let steps = Preprocessing {
            transposed,
            columns: self.entry(COLUMNS)?,
            picked,
            image,
            scaling,
            missing_codes,
            unstored_missing: unstored_missing
                || self.python_parameter("missing").is_some_and(|value| value == "unstored"),
        };
        check(&steps)?;
        Ok((self, steps))
    }

    /// A parameter of the estimator that saved the file, or of the one inside it.
    pub fn python_parameter(&self, name: &str) -> Option<Value> {
        let python: Value = self.entry("python").ok()??;
        let state = &python["state"];
        state.get(name).or(state["estimator"]["state"].get(name)).cloned()
    }
}

fn check(steps: &Preprocessing) -> Result<(), RecordError> {
    let is_positive = |value: &f64| *value > 0.0 && value.is_finite();
    let is_valid = match &steps.scaling {
        Some(Scaling::TfIdf { weights }) => weights.iter().all(is_positive),
        Some(Scaling::LogNormalize { total }) => is_positive(total),
        None => true,
    };
    let are_picks_valid = steps.picked.as_ref().is_none_or(|Picked { from, places }| {
        places.is_sorted_by(|a, b| a < b) && places.last().is_some_and(|last| last < from)
    });
    let is_one_width =
        steps.widths().min() == steps.widths().max() && steps.widths().min() != Some(0);
    RecordError::require(is_valid, SETTING, "positive and finite")?;
    RecordError::require(are_picks_valid, INPUT, "a rising list of the file's columns")?;
    RecordError::require(is_one_width, SETTING, "for one number of columns")
}
