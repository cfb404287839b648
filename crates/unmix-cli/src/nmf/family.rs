//! What the pipeline needs from a family of NMFs, and what it gets back from any fit.

use anyhow::Result;
use linalg_core::Observed;
use linalg_core::faer::{Mat, MatRef};
use nmf_ortho::Orthogonal;
use nmf_select::Refit;
use serde_json::Value;
use unmix_io::Float;

use super::presentation::{Context, Presentation};
use super::reference::Reference;

pub trait Family: Refit {
    /// The precision of the components for data of the precision `T`.
    type ComponentFloat<T: Float>: Float;

    /// Whether a single fit writes `labels.csv`.
    const HAS_LABELS: bool = false;

    fn serialize_options(&self) -> Value;

    /// Whether the weights are fractions of each sample.
    fn has_abundances(&self) -> bool {
        false
    }

    fn get_components<T: Float>(model: &Self::Model<T>) -> MatRef<'_, Self::ComponentFloat<T>>;

    fn impute<T: Float>(model: &Self::Model<T>, x: &Observed<'_, T>)
    -> Result<Mat<T>, Self::Error>;

    fn present<T: Float>(
        &self,
        fit: Self::Fit<T>,
        context: &Context<'_>,
        reference: Option<&Reference>,
    ) -> Result<FitResult<T, Self::Model<T>>>;
}

/// A fit or a consensus, ready to be written.
pub struct FitResult<T, M> {
    pub model: M,
    pub weights: Mat<T>,
    /// The factor whose rows are clustered, and the cluster of each.
    pub labels: Option<(Orthogonal, Vec<Option<usize>>)>,
    pub presentation: Presentation,
}
