//! The stored form of a model.

use fit_core::{Array, Arrays, Record, RecordError, Stored};
use linalg_core::faer::MatRef;
use linalg_core::{Lu, Thin};
use serde::{Deserialize, Serialize};

use crate::extraction::Factors;
use crate::units::Units;
use crate::{Criterion, MAX_FACTORS, Model, Rotation};

/// What a stored factor model holds besides its arrays.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    rotation: Option<StoredRotation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRotation {
    criterion: StoredCriterion,
    kaiser: bool,
    raw: bool,
    starts: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredCriterion {
    Varimax,
    Quartimax,
    Oblimin(f64),
    Geomin(f64),
    Promax(f64),
    Target { oblique: bool },
    Custom { oblique: bool },
}

impl From<Rotation> for StoredRotation {
    fn from(Rotation { criterion, kaiser, raw, starts }: Rotation) -> Self {
        let criterion = match criterion {
            Criterion::Varimax => StoredCriterion::Varimax,
            Criterion::Quartimax => StoredCriterion::Quartimax,
            Criterion::Oblimin { gamma } => StoredCriterion::Oblimin(gamma),
            Criterion::Geomin { epsilon } => StoredCriterion::Geomin(epsilon),
            Criterion::Promax { power } => StoredCriterion::Promax(power),
            Criterion::Target { is_oblique } => StoredCriterion::Target { oblique: is_oblique },
            Criterion::Custom { is_oblique } => StoredCriterion::Custom { oblique: is_oblique },
        };
        Self { criterion, kaiser, raw, starts }
    }
}

impl From<StoredRotation> for Rotation {
    fn from(StoredRotation { criterion, kaiser, raw, starts }: StoredRotation) -> Self {
        let criterion = match criterion {
            StoredCriterion::Varimax => Criterion::Varimax,
            StoredCriterion::Quartimax => Criterion::Quartimax,
            StoredCriterion::Oblimin(gamma) => Criterion::Oblimin { gamma },
            StoredCriterion::Geomin(epsilon) => Criterion::Geomin { epsilon },
            StoredCriterion::Promax(power) => Criterion::Promax { power },
            StoredCriterion::Target { oblique } => Criterion::Target { is_oblique: oblique },
            StoredCriterion::Custom { oblique } => Criterion::Custom { is_oblique: oblique },
        };
        Self { criterion, kaiser, raw, starts }
    }
}

fit_core::serde_as_record!(Model);

impl Stored for Model {
    const KIND: &'static str = "factor-analysis";
    type Settings = Settings;

    fn to_record(&self) -> Record<Settings> {
        let matrix = |matrix: MatRef<'_, f64>| Array::matrix(matrix.shape(), |i, j| matrix[(i, j)]);
        let mut arrays = Arrays::default()
            .with("unrotated", matrix(self.unrotated.loadings.as_mat()))
            .with("uniquenesses", Array::vector(self.uniquenesses()))
            .with("scales", Array::vector(self.scales()))
            .with("axes", matrix(self.axes.as_ref()));
        if let Some(means) = self.means() {
            arrays = arrays.with("means", Array::vector(means));
        }
        (Settings { rotation: self.rotation().map(Into::into) }, arrays)
    }

    fn from_record(settings: Settings, arrays: &Arrays) -> Result<Self, RecordError> {
        let rotation = settings.rotation.map(Rotation::from);
        let is_allowed = rotation.is_none_or(|rotation| rotation.check().is_ok());
        RecordError::require(is_allowed, "rotation", "one that a fit could have")?;

        let (loadings, variables, size) = arrays.matrix("unrotated")?;
        let is_valid = size <= MAX_FACTORS && loadings.iter().all(|loading| loading.abs() <= 1e6);
        RecordError::require(is_valid, "unrotated", "the loadings of standardised variables")?;
        let within = |name, (low, high): (f64, f64)| {
            let values = arrays.shaped(name, &[variables])?;
            let is_within = values.iter().all(|value| (low..=high).contains(value));
            RecordError::require(is_within, name, &format!("between {low:e} and {high:e}"))?;
            Ok(values.to_vec())
        };
        let unrotated = Factors {
            loadings: Thin::from_mat(MatRef::from_row_major_slice(loadings, variables, size)),
            uniquenesses: within("uniquenesses", (1e-30, 1e6))?,
        };
        let means = arrays.optional("means", &[variables])?.map(<[f64]>::to_vec);
        let units = Units { means, scales: within("scales", (1e-130, 1e130))? };

        let axes = MatRef::from_row_major_slice(arrays.shaped("axes", &[size, size])?, size, size);
        let is_proper = axes.col_iter().all(|axis| (axis.norm_l2() - 1.0).abs() < 1e-6)
            && Lu::new(axes).inverse().norm_l2() < 1e6;
        RecordError::require(is_proper, "axes", "independent columns of unit length")?;
        Ok(Self::from_parts(unrotated, units).turned(rotation, axes.to_owned()))
    }
}
