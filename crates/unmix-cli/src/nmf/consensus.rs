//! `--consensus`: the components that many random starts of an NMF agree on.

use std::time::Instant;

use anyhow::Result;
use clap::Args;
use linalg_core::Observed;
use nmf_ortho::Orthogonal;
use nmf_select::{Consensus, ConsensusFit, Stability};
use serde_json::json;
use unmix_io::Float;

use super::family::{Family, FitResult};
use super::messages::{describe_study_warning, unwrap_fit_error};
use super::presentation::{Context, Presentation};
use crate::grid::Grid;
use crate::interrupt;
use crate::progress::counting_fits;

#[derive(Args)]
pub struct ConsensusArgs {
    /// Give the components that this many random starts agree on, and clusters of the samples
    #[arg(long, value_name = "N", conflicts_with_all = ["start", "starts", "warm_start", "checkpoint"], help_heading = "Search")]
    consensus: Option<usize>,
    /// With --consensus, drop components that are farther than this from their neighbours; 2 drops none
    #[arg(
        long,
        value_name = "X",
        default_value_t = 0.5,
        requires = "consensus",
        help_heading = "Search"
    )]
    outlier_distance: f64,
}

impl ConsensusArgs {
    pub fn is_requested(&self) -> bool {
        self.consensus.is_some()
    }

    pub fn fit<T: Float, F: Family>(
        &self,
        estimator: &F,
        seed: u64,
        x: &Observed<'_, T>,
        context: &Context<'_>,
    ) -> Result<FitResult<T, F::Model<T>>> {
        let consensus = Consensus::new(estimator.clone(), self.consensus.unwrap_or_default())
            .outlier_distance(self.outlier_distance)
            .keep_ended(true)
            .seed(seed);
        interrupt::catch();
        let start_time = Instant::now();
        let ConsensusFit { model, weights, relative_error, mut stability, .. } =
            consensus.fit_observed(x, &counting_fits()).map_err(unwrap_fit_error)?;
        let seconds = start_time.elapsed().as_secs_f64();

        let start_count = stability.starts.len();
        let converged = stability.unconverged == 0 && !interrupt::was_pressed();
        let cancelled = interrupt::was_pressed()
            .then(|| format!("the consensus was cancelled, and is that of the {start_count} starts that had ended"));
        let describe = |warning| describe_study_warning(&warning, &|j| context.quote_name(j));
        let warnings = Vec::from_iter(
            cancelled.into_iter().chain(stability.warnings().into_iter().map(describe)),
        );
        let mut page =
            context.create_consensus_page(relative_error, &stability, seconds, &warnings);
        page.sections.extend(context.draw_factors(weights.as_ref(), F::get_components(&model)));
        let labels = Some((Orthogonal::Weights, std::mem::take(&mut stability.clusters)));
        let summary = json!({
            "relative_error": relative_error,
            "converged": converged,
            "seconds": seconds,
            "warnings": warnings,
            "consensus": stability,
        });

        let Stability { silhouette, cophenetic, outliers, support, silhouettes, .. } = stability;
        let mut grid = Grid::new("", &["components pooled", "silhouette"]);
        for (j, name) in context.names.iter().enumerate() {
            grid.add(name, [support[j].to_string(), format!("{:.3}", silhouettes[j])]);
        }
        let text = format!(
            "{grid}The consensus of {start_count} starts took {seconds:.3} s, with relative error {relative_error:.4e}, \
             silhouette {silhouette:.3}, cophenetic correlation {cophenetic:.3} and {outliers} outliers.\n"
        );
        Ok(FitResult {
            model,
            weights,
            labels,
            presentation: Presentation { converged, warnings, summary, page, text },
        })
    }
}
