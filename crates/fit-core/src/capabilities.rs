//! What an estimator can do beyond a plain fit, and the error for what it cannot.

use std::fmt;

use linalg_core::{Observed, Real};

/// A way to run a fit that not every estimator has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Data with missing values.
    MissingValues,
    /// Learning from one batch of rows after another.
    Online,
    /// Saving the fit as it runs, and resuming it.
    Checkpoints,
    /// Data that have a copy on a GPU.
    Device,
    /// Rows that several processes hold.
    Distributed,
}

impl Feature {
    /// Every feature.
    pub const ALL: [Self; 5] =
        [Self::MissingValues, Self::Online, Self::Checkpoints, Self::Device, Self::Distributed];

    /// The features that any fit of `x` needs.
    pub fn required_by<T: Real>(x: &Observed<'_, T>) -> impl Iterator<Item = Self> + use<T> {
        let missing_values = x.missing_mask().map(|_| Self::MissingValues);
        let device = x.zero_filled().device().map(|_| Self::Device);
        let distributed = (!x.zero_filled().distribution().is_local()).then_some(Self::Distributed);
        [missing_values, device, distributed].into_iter().flatten()
    }

    /// Whether one fit can use both. Checkpoints go with any full-batch fit, and the others exclude each other.
    fn combines_with(self, other: Self) -> bool {
        let pair = [self, other];
        self == other || (pair.contains(&Self::Checkpoints) && !pair.contains(&Self::Online))
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::MissingValues => "missing values",
            Self::Online => "online fits",
            Self::Checkpoints => "checkpoints",
            Self::Device => "the GPU",
            Self::Distributed => "distributed fits",
        })
    }
}

/// A fit needs a feature that its method, options or other features rule out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{method} does not support {feature}")]
pub struct Unsupported {
    /// The method, with the option or the other feature that is the cause.
    pub method: String,
    /// What it cannot do.
    pub feature: Feature,
}

/// The features that an estimator has with its current options.
///
/// ```
/// use fit_core::{Capabilities, Feature};
///
/// let capabilities = Capabilities::all("PCA").without([Feature::Online]);
/// assert!(capabilities.supports(Feature::Device));
/// let error = capabilities.require([Feature::Online]).unwrap_err();
/// assert_eq!(error.to_string(), "PCA does not support online fits");
/// ```
#[derive(Clone, Debug)]
pub struct Capabilities {
    method: &'static str,
    exclusions: Vec<Unsupported>,
}

impl Capabilities {
    /// Every feature, for the method of this name.
    pub fn all(method: &'static str) -> Self {
        Self { method, exclusions: Vec::new() }
    }

    /// Excludes `features` that the method never has.
    #[must_use]
    pub fn without(self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.without_if(true, "", features)
    }

    /// Excludes `features` if `condition` holds. `cause` follows the method's name in the error.
    #[must_use]
    pub fn without_if(
        mut self,
        condition: bool,
        cause: impl fmt::Display,
        features: impl IntoIterator<Item = Feature>,
    ) -> Self {
        for feature in features.into_iter().filter(|_| condition) {
            let method = format!("{} {cause}", self.method).trim_end().into();
            self.exclusions.push(Unsupported { method, feature });
        }
        self
    }

    /// Whether a fit can use `feature`, if it uses no other.
    pub fn supports(&self, feature: Feature) -> bool {
        self.require([feature]).is_ok()
    }

    /// Rejects a fit that would use all of `features`.
    pub fn require(&self, features: impl IntoIterator<Item = Feature>) -> Result<(), Unsupported> {
        let features = Vec::from_iter(features);
        if let Some(exclusion) =
            self.exclusions.iter().find(|error| features.contains(&error.feature))
        {
            return Err(exclusion.clone());
        }
        for (index, &feature) in features.iter().enumerate() {
            if let Some(other) =
                features[..index].iter().find(|other| !other.combines_with(feature))
            {
                return Err(Unsupported {
                    method: format!("{} with {other}", self.method),
                    feature,
                });
            }
        }
        Ok(())
    }
}
