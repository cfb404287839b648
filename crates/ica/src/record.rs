//! The stored form of a model.

use fit_core::{Array, Arrays, Record, RecordError, Stored};
use linalg_core::faer::MatRef;
use serde::{Deserialize, Serialize};

use crate::{MAX_SIDE, Model, Parts};

/// What a stored ICA holds besides its arrays: nothing.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {}

fit_core::serde_as_record!(Model);

impl Stored for Model {
    const KIND: &'static str = "ica";
    type Settings = Settings;

    fn to_record(&self) -> Record<Settings> {
        let matrix = |matrix: MatRef<'_, f64>| Array::matrix(matrix.shape(), |i, j| matrix[(i, j)]);
        let arrays = Arrays::default()
            .with("mean", Array::vector(self.mean()))
            .with("unmixing", matrix(self.unmixing()))
            .with("mixing", matrix(self.mixing()))
            .with("variance_explained", Array::vector(self.variance_explained()))
            .with("kurtosis", Array::vector(self.kurtosis()));
        (Settings {}, arrays)
    }

    fn from_record(_: Settings, arrays: &Arrays) -> Result<Self, RecordError> {
        let (unmixing, sources, channels) = arrays.matrix("unmixing")?;
        let max_rank = channels.min(MAX_SIDE);
        RecordError::require(sources <= max_rank, "unmixing", &format!("at most {max_rank} rows"))?;
        let mixing = arrays.shaped("mixing", &[channels, sources])?;
        let parts = Parts {
            mean: arrays.shaped("mean", &[channels])?.to_vec(),
            unmixing: MatRef::from_row_major_slice(unmixing, sources, channels).to_owned(),
            mixing: MatRef::from_row_major_slice(mixing, channels, sources).to_owned(),
            variance_explained: arrays.shaped("variance_explained", &[sources])?.to_vec(),
            kurtosis: arrays.shaped("kurtosis", &[sources])?.to_vec(),
        };
        let requirement = "what the unmixing matrix undoes".into();
        Self::new(parts).map_err(|_| RecordError { name: "mixing", requirement })
    }
}
