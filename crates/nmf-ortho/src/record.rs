//! The stored form of a model.

use fit_core::{Arrays, Record, RecordError, Stored};
use linalg_core::Real;
use nmf_core::support::{store_components, stored_components};
use nmf_core::{Loss, WeightPrior};
use serde::{Deserialize, Serialize};

use crate::{Form, Model, Orthogonal};

/// What a stored orthogonal NMF holds besides its arrays.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    orthogonal: OrthogonalRecord,
    soft: bool,
    beta: f64,
    l2: f64,
    smoothing: f64,
    clip_negative: bool,
    /// Whether the arrays hold a `WeightPrior`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    prior: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum OrthogonalRecord {
    Weights,
    Components,
}

fit_core::serde_as_record!(Model<T>);

/// A record of either precision makes a model of either.
impl<T: Real> Stored for Model<T> {
    const KIND: &'static str = "orthogonal";
    type Settings = Settings;

    fn to_record(&self) -> Record<Settings> {
        let Form { orthogonal, is_soft: soft, loss, l2, smoothing, clip_negative } = self.form();
        let orthogonal = match orthogonal {
            Orthogonal::Weights => OrthogonalRecord::Weights,
            Orthogonal::Components => OrthogonalRecord::Components,
        };
        let settings = Settings {
            orthogonal,
            soft,
            beta: loss.beta(),
            l2,
            smoothing,
            clip_negative,
            prior: self.prior.is_some(),
        };
        (settings, WeightPrior::store(self.prior.as_ref(), store_components(self.components())))
    }

    fn from_record(settings: Settings, arrays: &Arrays) -> Result<Self, RecordError> {
        let Settings { orthogonal, soft: is_soft, beta, l2, smoothing, clip_negative, prior } =
            settings;
        let orthogonal = match orthogonal {
            OrthogonalRecord::Weights => Orthogonal::Weights,
            OrthogonalRecord::Components => Orthogonal::Components,
        };
        let form =
            Form { orthogonal, is_soft, loss: Loss::of_beta(beta), l2, smoothing, clip_negative };
        let rejection =
            |name| move |cause| RecordError { name, requirement: format!("valid, but {cause}") };
        form.check().map_err(rejection("settings"))?;
        let model = Self::new(form, stored_components::<T>(arrays)?.as_mat().transpose())
            .map_err(rejection("components"))?;
        let prior =
            prior.then(|| WeightPrior::load(arrays, model.component_count())).transpose()?;
        Ok(Self { prior, ..model })
    }
}
