//! The stored form of a model.

use fit_core::{Arrays, Record, RecordError, Stored};
use nmf_core::WeightPrior;
use nmf_core::support::{store_components, stored_components};
use serde::{Deserialize, Serialize};

use crate::{Criterion, Model};

/// What a stored volume model holds besides its arrays.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    criterion: CriterionRecord,
    /// Whether the arrays hold a `WeightPrior`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    prior: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(clippy::enum_variant_names, reason = "they are the names of the models")]
enum CriterionRecord {
    MinVol,
    MaxVol,
    NormalizedMaxVol,
}

fit_core::serde_as_record!(Model);

impl Stored for Model {
    const KIND: &'static str = "volume";
    type Settings = Settings;

    fn to_record(&self) -> Record<Settings> {
        let criterion = match self.criterion {
            Criterion::MinVol => CriterionRecord::MinVol,
            Criterion::MaxVol => CriterionRecord::MaxVol,
            Criterion::NormalizedMaxVol => CriterionRecord::NormalizedMaxVol,
        };
        (
            Settings { criterion, prior: self.prior.is_some() },
            WeightPrior::store(self.prior.as_ref(), store_components(self.components())),
        )
    }

    fn from_record(settings: Settings, arrays: &Arrays) -> Result<Self, RecordError> {
        let criterion = match settings.criterion {
            CriterionRecord::MinVol => Criterion::MinVol,
            CriterionRecord::MaxVol => Criterion::MaxVol,
            CriterionRecord::NormalizedMaxVol => Criterion::NormalizedMaxVol,
        };
        let components = stored_components(arrays)?;
        let prior =
            settings.prior.then(|| WeightPrior::load(arrays, components.ncols())).transpose()?;
        Ok(Self { criterion, components, prior })
    }
}
