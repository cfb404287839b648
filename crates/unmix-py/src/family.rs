//! What the fits, the consensus and the choice of k need from each kind of NMF.

use anyhow::Result;
use nmf_select::Refit;
use serde::Deserialize;

use crate::model::Model;
use crate::output::{FitOutput, Float};
use crate::request::Request;

/// The kind of NMF. From Python it comes as JSON.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FamilyName {
    Plain(nmf_mu::Solver),
    Orthogonal,
    Volume,
}

/// Evaluates `$body` with `$estimator` as the builder of the family that this JSON names, at its defaults.
macro_rules! with_family {
    ($json:expr, |$estimator:ident| $body:expr) => {
        match serde_json::from_str($json)? {
            $crate::family::FamilyName::Plain(solver) => {
                let $estimator = nmf_mu::Nmf::with_method(0, solver);
                $body
            }
            $crate::family::FamilyName::Orthogonal => {
                let $estimator = nmf_ortho::OrthoNmf::new(0);
                $body
            }
            $crate::family::FamilyName::Volume => {
                let $estimator = nmf_volume::VolumeNmf::min_vol(0);
                $body
            }
        }
    };
}
pub(crate) use with_family;

pub trait Family: Refit {
    /// This estimator with the options of the `request`.
    fn with_requested_options(self, request: &Request) -> Result<Self>;

    /// This estimator with any setting that the `name` of its family holds.
    fn with_name(self, _name: FamilyName) -> Self {
        self
    }

    fn wrap_model<T: Float>(model: Self::Model<T>) -> Model;

    fn is_converged<T: Float>(fit: &Self::Fit<T>) -> bool;

    fn create_outcome<T: Float>(fit: Self::Fit<T>) -> FitOutput;

    /// This estimator with the options and the factors of the `request`.
    fn configure(self, request: &Request) -> Result<Self> {
        Ok(self.with_requested_options(request)?.with_known_factors(request.known_factors()))
    }
}
