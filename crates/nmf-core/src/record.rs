//! The stored form of a model.

use fit_core::{Array, Arrays, Record, RecordError, Stored};
use linalg_core::faer::MatRef;
use linalg_core::{Real, Thin, magnitude_limit};
use nmf_init::MAX_COMPONENTS;
use serde::{Deserialize, Serialize};

use crate::projection::Projection;
use crate::{Costs, Loss, Model, Sign, Signs, WeightPrior};

/// What a stored NMF holds besides its arrays.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    beta: f64,
    clip_negative: bool,
    /// The matrices that may hold negative values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    signed: Vec<StoredMatrix>,
    /// Whether `f32` rows are solved in `f64`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    widened: bool,
    /// Whether the arrays hold a `WeightPrior`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    prior: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredMatrix {
    Data,
    Weights,
    Components,
}

const STORED_MATRICES: [StoredMatrix; 3] =
    [StoredMatrix::Data, StoredMatrix::Weights, StoredMatrix::Components];

fit_core::serde_as_record!(Model<T>);

/// A record of either precision makes a model of either.
impl<T: Real> Stored for Model<T> {
    const KIND: &'static str = "nmf";
    type Settings = Settings;

    fn to_record(&self) -> Record<Settings> {
        let mut arrays = store_components(self.components());
        let Costs { l1, l2 } = self.projection.costs();
        for (name, costs) in [("l1", l1), ("l2", l2)] {
            if costs.iter().any(|&cost| cost != 0.0) {
                arrays = arrays.with(name, Array::vector(costs));
            }
        }
        let arrays = WeightPrior::store(self.projection.prior.as_ref(), arrays);
        let Signs { data, weights, components } = self.signs;
        let matrices = STORED_MATRICES.into_iter().zip([data, weights, components]);
        let signed =
            matrices.filter_map(|(matrix, sign)| (sign == Sign::Any).then_some(matrix)).collect();
        (
            Settings {
                beta: self.loss().beta(),
                clip_negative: self.clip_negative,
                signed,
                widened: self.projection.is_widened(),
                prior: self.projection.prior.is_some(),
            },
            arrays,
        )
    }

    fn from_record(settings: Settings, arrays: &Arrays) -> Result<Self, RecordError> {
        let Settings { beta, clip_negative, signed, widened, prior } = settings;
        let loss = Loss::of_beta(beta);
        RecordError::require(loss.check().is_ok(), "beta", "between -10 and 10")?;
        RecordError::require(
            signed.is_empty() || loss.is_frobenius(),
            "signed",
            "empty unless beta is 2",
        )?;
        let [data, weights, components] = STORED_MATRICES
            .map(|matrix| if signed.contains(&matrix) { Sign::Any } else { Sign::NonNegative });
        let signs = Signs { data, weights, components };
        let components = read_components(arrays, signs.components)?;
        let costs = |name| {
            let component_count = components.ncols();
            let costs = arrays
                .optional(name, &[component_count])?
                .map_or(vec![0.0; component_count], <[f64]>::to_vec);
            RecordError::require(costs.iter().all(|&cost| cost >= 0.0), name, "zero or more")?;
            Ok(costs)
        };
        let costs = Costs { l1: costs("l1")?, l2: costs("l2")? };
        let is_linear =
            signs.weights == Sign::NonNegative || costs.l1.iter().all(|&cost| cost == 0.0);
        RecordError::require(is_linear, "l1", "zero if the weights are signed")?;
        let mut projection = Projection::new(&components, loss, &costs, signs.weights);
        if widened {
            projection.widen(&components, signs.weights);
        }
        projection.prior =
            prior.then(|| WeightPrior::load(arrays, components.ncols())).transpose()?;
        Ok(Self { components, projection, signs, clip_negative })
    }
}

impl Loss {
    /// The loss that a record's β stands for, by its name if it has one.
    pub fn of_beta(beta: f64) -> Self {
        let named = [Self::Frobenius, Self::KullbackLeibler, Self::ItakuraSaito];
        named.into_iter().find(|loss| loss.beta() == beta).unwrap_or(Self::Beta(beta))
    }
}

/// The arrays of any NMF's record, with `H` (k × p) among them.
pub fn store_components<T: Real>(components: MatRef<'_, T>) -> Arrays {
    let array = Array::matrix(components.shape(), |i, j| components[(i, j)].to_f64());
    Arrays::default().with("components", array.single(size_of::<T>() == size_of::<f32>()))
}

/// `Hᵀ` from those arrays, checked.
pub fn stored_components<T: Real>(arrays: &Arrays) -> Result<Thin<T>, RecordError> {
    read_components(arrays, Sign::NonNegative)
}

fn read_components<T: Real>(arrays: &Arrays, sign: Sign) -> Result<Thin<T>, RecordError> {
    let ((values, component_count, cols), limit) =
        (arrays.matrix("components")?, magnitude_limit::<T>());
    let (minimum, minimum_text) =
        if sign == Sign::Any { (-limit, format!("{:e}", -limit)) } else { (0.0, "0".into()) };
    let is_valid = component_count <= MAX_COMPONENTS
        && values.iter().all(|value| (minimum..=limit).contains(value));
    let requirement =
        format!("at most {MAX_COMPONENTS} rows of values from {minimum_text} to {limit:e}");
    RecordError::require(is_valid, "components", &requirement)?;
    Ok(Thin::from_mat(MatRef::from_column_major_slice(values, cols, component_count)))
}
