//! The factors that a caller supplies to any NMF, and the setters that its builder shares with the others.

use linalg_core::faer::Mat;
use nmf_init::MatrixRole;

use crate::{NmfError, Signs};

/// The caller's warm start and fixed components, in the units of the data.
#[derive(Clone, Debug, Default)]
pub struct KnownFactors {
    /// `W` and `H`. Under distribution, `W` has this rank's rows.
    pub warm_start: Option<(Mat<f64>, Mat<f64>)>,
    /// The first rows of `H`.
    pub fixed: Option<Mat<f64>>,
}

impl KnownFactors {
    /// The number of fixed components.
    pub fn fixed_count(&self) -> usize {
        self.fixed.as_ref().map_or(0, Mat::nrows)
    }

    /// The parts that must be equal on all ranks, as text.
    pub fn describe(&self) -> String {
        format!("{:?} {:?}", self.warm_start.as_ref().map(|(_, components)| components), self.fixed)
    }

    /// Rejects factors that do not suit `component_count` components of these `signs` for data of this shape.
    pub(crate) fn validate(
        &self,
        (rows, cols): (usize, usize),
        component_count: usize,
        signs: Signs,
    ) -> Result<(), NmfError> {
        if let Some((weights, components)) = &self.warm_start {
            signs.weights.validate_factor(
                weights.as_ref(),
                MatrixRole::Weights,
                (rows, component_count),
            )?;
            signs.components.validate_factor(
                components.as_ref(),
                MatrixRole::Components,
                (component_count, cols),
            )?;
        }
        if let Some(fixed) = &self.fixed {
            signs.components.validate_factor(
                fixed.as_ref(),
                MatrixRole::Components,
                (fixed.nrows(), cols),
            )?;
        }
        match self.fixed_count() {
            fixed if fixed > component_count => {
                Err(NmfError::TooManyFixed { fixed, component_count })
            }
            _ => Ok(()),
        }
    }
}

/// Defines the named setters inside the `impl` block of an NMF's builder, which has the fields
/// `options` and `known: KnownFactors`. Documentation before a name is added to that setter's.
#[macro_export]
macro_rules! nmf_setters {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {
        $($crate::nmf_setters!(@$name $(#[$doc])*);)+
    };
    (@start $(#[$doc:meta])*) => {
        /// The initialization of the first start. It replaces any warm start.
        $(#[$doc])*
        pub fn start(mut self, start: $crate::Start) -> Self {
            self.options.start = start.into();
            self.known.warm_start = None;
            self
        }
    };
    (@warm_start) => {
        /// Starts from these `weights` (n × k) and `components` (k × p), such as those of any earlier NMF.
        pub fn warm_start<T: $crate::linalg::Real>(
            mut self,
            weights: $crate::linalg::faer::MatRef<'_, T>,
            components: $crate::linalg::faer::MatRef<'_, T>,
        ) -> Self {
            let factors = [weights, components].map(|factor| factor.map(|value| value.to_f64()));
            self.known.warm_start = Some(factors.into());
            self
        }
    };
    (@fixed_components $(#[$doc:meta])*) => {
        /// Holds the rows of `components` fixed as the first components. They count towards k, and
        /// are returned unchanged.
        $(#[$doc])*
        pub fn fixed_components<T: $crate::linalg::Real>(
            mut self,
            components: $crate::linalg::faer::MatRef<'_, T>,
        ) -> Self {
            self.known.fixed = Some(components.map(|value| value.to_f64()));
            self
        }
    };
    (@error_target) => {
        /// Also stops once `‖X − WH‖ / ‖X‖` is this low.
        pub fn error_target(mut self, error: f64) -> Self {
            self.options.stop.error_target = Some(error);
            self
        }
    };
    (@factor_change) => {
        /// Also stops once an iteration changes each factor by at most this fraction of its norm.
        pub fn factor_change(mut self, fraction: f64) -> Self {
            self.options.stop.factor_change = Some(fraction);
            self
        }
    };
    (@clip_negative) => {
        /// Treats negative entries as zero, here and in `transform`, instead of rejecting them. Data
        /// that have some are copied.
        pub fn clip_negative(mut self, clip: bool) -> Self {
            self.options.clip_negative = clip;
            self
        }
    };
}
