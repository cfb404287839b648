//! `unmix nmf`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use nmf_mu::faer::{Mat, MatRef};
use nmf_mu::{Fit, Model, Nmf, NmfError, Observed, PenaltyUnits, Solver};
use serde_json::{Value, json};
use unmix_io::Float;

use super::arguments::{FitArgs, LossArgs, SearchArgs};
use super::family::{Family, FitResult};
use super::pipeline::Job;
use super::presentation::{Context, Presentation};
use super::reference::Reference;

const EXAMPLES: &str = "\
Examples:
  unmix nmf spectra.csv -k 4 -o parts
  unmix nmf counts.npz -k 20 -o topics --tf-idf --column-names vocabulary.txt
  unmix nmf counts.npz -k 20 -o topics --loss kl --starts 5
  unmix nmf filtered_feature_bc_matrix/ -k 10 -o programmes --log-normalize --consensus 100
  unmix nmf genes-by-samples.tsv.gz -k 3 -o programmes --transpose
  unmix nmf faces/ -k 25 -o parts
  unmix nmf with-gaps.csv -k 4 -o filled --impute
  unmix nmf large.npy -k 32 -o parts --device gpu
  unmix nmf huge.npy -k 16 -o parts --checkpoint huge.checkpoint --format npy";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    #[command(flatten)]
    loss: LossArgs,
    #[command(flatten)]
    model: PlainArgs,
    /// Known components, one a row, to hold fixed; they count towards K
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    fixed: Option<PathBuf>,
    /// The algorithm
    #[arg(long, default_value = "accelerated", help_heading = "Search")]
    solver: SolverName,
    /// Learn online, from shuffled batches of this many rows: rougher, and sooner for many rows
    #[arg(long, value_name = "N", conflicts_with_all = ["starts", "consensus", "error_target", "factor_change"], help_heading = "Search")]
    batch_size: Option<usize>,
    #[command(flatten)]
    fit: FitArgs,
}

#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct PlainArgs {
    /// L1 penalty that makes each sample use fewer components; try 0.01 to 0.3
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub l1_weights: Option<f64>,
    /// L1 penalty that makes each component use fewer columns
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub l1_components: Option<f64>,
    /// L2 penalty on the weights
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub l2_weights: Option<f64>,
    /// L2 penalty on the components
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub l2_components: Option<f64>,
    /// Add the penalties to the loss as they stand, not relative to the data
    #[arg(long, help_heading = "Model")]
    absolute_penalties: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum SolverName {
    /// The fastest for the loss
    #[default]
    Accelerated,
    /// Coordinate descent without momentum; squared error only
    Hals,
    /// Lee and Seung's updates, as published
    Multiplicative,
}

impl Arguments {
    pub fn run(&self) -> Result<()> {
        let Self { loss, model, fixed, solver, batch_size, fit } = self;
        let estimator = model.create_estimator(fit.component_count, *solver, loss, &fit.search);
        Job {
            arguments: fit,
            estimator,
            fixed: fixed.as_deref(),
            batch_size: *batch_size,
            reference: None,
        }
        .run()
    }
}

impl PlainArgs {
    pub fn create_estimator(
        &self,
        component_count: usize,
        solver: SolverName,
        loss: &LossArgs,
        search: &SearchArgs,
    ) -> Nmf {
        let solver = match solver {
            SolverName::Accelerated => Solver::Accelerated,
            SolverName::Hals => Solver::Hals,
            SolverName::Multiplicative => Solver::Multiplicative,
        };
        let estimator = Nmf::with_method(component_count, solver)
            .loss(loss.loss)
            .clip_negative(loss.clip_negative)
            .l1_weights(self.l1_weights.unwrap_or_default())
            .l1_components(self.l1_components.unwrap_or_default())
            .l2_weights(self.l2_weights.unwrap_or_default())
            .l2_components(self.l2_components.unwrap_or_default())
            .penalty_units(if self.absolute_penalties {
                PenaltyUnits::Absolute
            } else {
                PenaltyUnits::Relative
            })
            .best_of(search.start_count())
            .seed(search.seed);
        let mut options = *estimator.options();
        options.stop = search.create_stop_rule(options.stop);
        options.start = search.start;
        options.specified = search.specified();
        estimator.with_options(options)
    }
}

impl Family for Nmf {
    type ComponentFloat<T: Float> = T;

    fn serialize_options(&self) -> Value {
        json!(self.options())
    }

    fn get_components<T: Float>(model: &Model<T>) -> MatRef<'_, T> {
        model.components()
    }

    fn impute<T: Float>(model: &Model<T>, x: &Observed<'_, T>) -> Result<Mat<T>, NmfError> {
        model.impute(x)
    }

    fn present<T: Float>(
        &self,
        fit: Fit<T>,
        context: &Context<'_>,
        _: Option<&Reference>,
    ) -> Result<FitResult<T, Model<T>>> {
        let Fit { model, weights, relative_error, report, .. } = fit;
        let method = format!("Non-negative matrix factorisation, {} loss", model.loss());
        let mut presentation =
            Presentation::new(context, method, relative_error, (&report, &[]), |warning| {
                warning.describe(&|j| context.quote_name(j))
            });
        presentation.summary["solver"] = json!(self.method());
        presentation
            .page
            .sections
            .extend(context.draw_factors(weights.as_ref(), model.components()));
        Ok(FitResult { model, weights, labels: None, presentation })
    }
}
