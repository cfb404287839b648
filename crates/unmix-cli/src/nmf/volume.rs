//! `unmix minvol` and `unmix maxvol`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use nmf_volume::faer::{Mat, MatRef};
use nmf_volume::{
    Criterion, Diagnostics, Fit, Model, Observed, Scattering, Solver, VolumeError, VolumeNmf,
};
use serde_json::{Value, json};
use unmix_io::Float;
use unmix_report::Fact;
use unmix_report::text::significant;

use super::arguments::{FitArgs, SearchArgs};
use super::family::{Family, FitResult};
use super::pipeline::Job;
use super::presentation::{Context, Presentation};
use super::reference::{Reference, ReferenceArgs};

const EXAMPLES: &str = "\
Examples:
  unmix minvol cube.hdr -k 4 -o materials
  unmix minvol pixels.npy -k 4 -o materials --scene-shape 100x100
  unmix maxvol spectra.csv -k 4 -o materials --header yes --drop 1350..1450
  unmix maxvol pixels.npy -k 4 -o materials --normalize --reference library.csv";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(mut_arg("error_target", |option| option.hide(true)))]
#[command(mut_arg("factor_change", |option| option.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    model: VolumeArgs,
    /// Known components, one a row, to hold fixed; with K of them, this gives the weights of new data
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    fixed: Option<PathBuf>,
    #[command(flatten)]
    reference: ReferenceArgs,
    /// Learn online, in one pass over shuffled batches of this many rows: rougher, and sooner for many rows
    #[arg(long, value_name = "N", conflicts_with = "consensus", help_heading = "Search")]
    batch_size: Option<usize>,
    #[command(flatten)]
    fit: FitArgs,
}

#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct VolumeArgs {
    /// The weight of the volume, free of units [default: chosen from the data, and printed]
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub lambda: Option<f64>,
    /// What is added inside the determinant, free of units [default: 0.1, 0.001, or 0.5 with --normalize]
    #[arg(long, value_name = "X", help_heading = "Model")]
    delta: Option<f64>,
}

#[derive(Args)]
pub struct MaxVolArguments {
    /// Measure the volume of normalised weights, which then need not sum to one
    #[arg(long)]
    normalize: bool,
    /// The algorithm
    #[arg(long, default_value = "gradient")]
    solver: SolverName,
    #[command(flatten)]
    shared: Arguments,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum SolverName {
    /// Accelerated gradient with an adaptive step
    #[default]
    Gradient,
    /// The alternating direction method of multipliers; slower, and not with --normalize
    Admm,
}

impl Arguments {
    pub fn run(&self, criterion: Criterion, solver: SolverName) -> Result<()> {
        let Self { model, fixed, reference, batch_size, fit } = self;
        let estimator = model.create_estimator(criterion, fit.component_count, solver, &fit.search);
        Job {
            arguments: fit,
            estimator,
            fixed: fixed.as_deref(),
            batch_size: *batch_size,
            reference: Some(reference),
        }
        .run()
    }
}

impl MaxVolArguments {
    pub fn run(&self) -> Result<()> {
        self.shared.run(
            if self.normalize { Criterion::NormalizedMaxVol } else { Criterion::MaxVol },
            self.solver,
        )
    }
}

impl VolumeArgs {
    pub fn create_estimator(
        &self,
        criterion: Criterion,
        component_count: usize,
        solver: SolverName,
        search: &SearchArgs,
    ) -> VolumeNmf {
        let solver = match solver {
            SolverName::Gradient => Solver::Gradient,
            SolverName::Admm => Solver::Admm,
        };
        let estimator = VolumeNmf::new(criterion, component_count)
            .solver(solver)
            .best_of(search.start_count())
            .seed(search.seed);
        let mut options = *estimator.options();
        options.lambda = self.lambda;
        options.delta = self.delta;
        options.start = search.start.unwrap_or(options.start);
        options.stop = search.create_stop_rule(options.stop);
        estimator.with_options(options)
    }
}

impl Family for VolumeNmf {
    type ComponentFloat<T: Float> = f64;

    fn serialize_options(&self) -> Value {
        json!(self.options())
    }

    fn has_abundances(&self) -> bool {
        self.options().criterion.sums_to_one()
    }

    fn get_components<T: Float>(model: &Self::Model<T>) -> MatRef<'_, f64> {
        model.components()
    }

    fn impute<T: Float>(model: &Model, x: &Observed<'_, T>) -> Result<Mat<T>, VolumeError> {
        model.impute(x)
    }

    fn present<T: Float>(
        &self,
        fit: Fit<T>,
        context: &Context<'_>,
        reference: Option<&Reference>,
    ) -> Result<FitResult<T, Model>> {
        let Fit { model, weights, relative_error, diagnostics, report, .. } = fit;
        let Diagnostics { lambda_multiple, misfit, log_volume, condition, scattering, .. } =
            diagnostics;
        let method = format!("Volume-regularised NMF, {}", model.criterion());
        let stages = Vec::from_iter(diagnostics.stages.iter().skip(1).map(|stage| stage.first));
        let quote_name = |j| context.quote_name(j);
        let mut presentation =
            Presentation::new(context, method, relative_error, (&report, &stages), |warning| {
                warning.describe(&quote_name, &|row| context.data.rows.describe(row))
            });
        let Presentation { summary, page, text, .. } = &mut presentation;
        summary["diagnostics"] = json!(diagnostics);
        summary["matching"] = Value::Null;
        summary["abundance_rmse"] = Value::Null;
        page.facts.extend([
            Fact::new("Lambda", significant(lambda_multiple, 3)).remark("the weight of the volume"),
            Fact::new("Condition number", significant(condition, 3)).remark("of the components"),
            match scattering {
                Scattering::NotRefuted => {
                    Fact::new("Scattering", "Not refuted").remark("the solution can be unique")
                }
                _ => {
                    Fact::new("Scattering", "Insufficient").remark("the solution may not be unique")
                }
            },
        ]);
        page.sections.extend(context.draw_factors(weights.as_ref(), model.components()));
        *text += &format!(
            "{}: lambda {lambda_multiple:.3}, loss {misfit:.5e}, log-volume {log_volume:.4}, condition number \
             {condition:.1}\nSufficient scattering: {}\n",
            model.criterion(),
            scattering.describe(&quote_name),
        );
        if let Some(reference) = reference {
            reference.compare(
                (weights.as_ref(), model.components()),
                context.names,
                &mut presentation,
            )?;
        }
        Ok(FitResult { model, weights, labels: None, presentation })
    }
}
