//! `unmix onmf`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use linalg_core::Thin;
use nmf_ortho::faer::{Mat, MatRef};
use nmf_ortho::{Fit, Model, Observed, OrthoError, OrthoNmf, Orthogonal, Real, Solver};
use serde_json::{Value, json};
use unmix_io::Float;
use unmix_report::text::significant;
use unmix_report::{Fact, Layout, Section, cluster_sizes};

use super::arguments::{FitArgs, LossArgs, SearchArgs, create_name_parser};
use super::family::{Family, FitResult};
use super::pipeline::Job;
use super::presentation::{Context, Presentation};
use super::reference::Reference;
use crate::dataset::DatasetMetadata;
use crate::grid::Grid;

const EXAMPLES: &str = "\
Examples:
  unmix onmf counts.npz -k 20 -o topics --loss kl
  unmix onmf faces.npy -k 40 -o parts --orthogonal components
  unmix onmf counts.npz -k 20 -o topics --tf-idf --column-names vocabulary.txt";

#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// The factor that is orthogonal
    #[arg(long, default_value = "weights", value_name = "FACTOR", help_heading = "Model")]
    orthogonal: OrthogonalName,
    #[command(flatten)]
    loss: LossArgs,
    #[command(flatten)]
    model: OrthogonalArgs,
    /// The algorithm [default: alternation; penalty with --soft; adam with --batch-size]
    #[arg(long, value_parser = create_name_parser(&Solver::ALL, Solver::name), help_heading = "Search")]
    solver: Option<Solver>,
    /// Let gradient, adagrad or adam step on this many rows of the orthogonal factor at a time
    #[arg(long, value_name = "N", help_heading = "Search")]
    batch_size: Option<usize>,
    #[command(flatten)]
    fit: FitArgs,
}

#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct OrthogonalArgs {
    /// Penalise overlap instead of forbidding it; from 0 to 1, try 0.1
    #[arg(long, value_name = "X", help_heading = "Model")]
    pub soft: Option<f64>,
    /// L2 penalty, which shrinks the factor that is not orthogonal
    #[arg(long, value_name = "X", help_heading = "Model")]
    l2: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum OrthogonalName {
    /// Each sample uses one component: clusters of samples
    Weights,
    /// Each column belongs to one component: disjoint parts
    Components,
}

impl Arguments {
    pub fn run(&self) -> Result<()> {
        let Self { orthogonal, loss, model, solver, batch_size, fit } = self;
        let mut estimator = model
            .create_estimator(fit.component_count, *solver, loss, &fit.search)
            .orthogonal(match orthogonal {
                OrthogonalName::Weights => Orthogonal::Weights,
                OrthogonalName::Components => Orthogonal::Components,
            });
        if let Some(rows) = *batch_size {
            estimator = estimator.batch_size(rows);
        }
        Job { arguments: fit, estimator, fixed: None, batch_size: None, reference: None }.run()
    }
}

impl OrthogonalArgs {
    pub fn create_estimator(
        &self,
        component_count: usize,
        solver: Option<Solver>,
        loss: &LossArgs,
        search: &SearchArgs,
    ) -> OrthoNmf {
        let estimator = OrthoNmf::new(component_count)
            .loss(loss.loss)
            .clip_negative(loss.clip_negative)
            .l2(self.l2.unwrap_or_default())
            .best_of(search.start_count())
            .seed(search.seed);
        let mut options = *estimator.options();
        options.soft = self.soft;
        options.solver = solver;
        options.start = search.start;
        options.stop = search.create_stop_rule(options.stop);
        estimator.with_options(options)
    }
}

impl Family for OrthoNmf {
    type ComponentFloat<T: Float> = T;

    const HAS_LABELS: bool = true;

    fn serialize_options(&self) -> Value {
        json!(self.options())
    }

    fn get_components<T: Float>(model: &Model<T>) -> MatRef<'_, T> {
        model.components()
    }

    fn impute<T: Float>(model: &Model<T>, x: &Observed<'_, T>) -> Result<Mat<T>, OrthoError> {
        model.impute(x)
    }

    fn present<T: Float>(
        &self,
        fit: Fit<T>,
        context: &Context<'_>,
        _: Option<&Reference>,
    ) -> Result<FitResult<T, Model<T>>> {
        let Fit { model, weights, labels, relative_error, orthogonality_error, report, .. } = fit;
        let form = model.form();
        let labels = if form.orthogonal == Orthogonal::Weights {
            gather_labels(labels, context.data)
        } else {
            labels
        };
        let method = format!("NMF with orthogonal {}, {} loss", form.orthogonal, form.loss);
        let mut presentation =
            Presentation::new(context, method, relative_error, (&report, &[]), |warning| {
                warning.describe(&|j| context.quote_name(j))
            });
        let Presentation { summary, page, text, .. } = &mut presentation;
        summary["orthogonality_error"] = json!(orthogonality_error);
        summary["solver"] = json!(self.options().chosen_solver());
        summary["form"] = json!(form);

        let noun = form.orthogonal.clustered_axis();
        let overlap = Fact::new("Orthogonality error", significant(orthogonality_error, 2));
        page.facts.insert(2, overlap.remark("0 is no overlap"));
        let mut factors = context.draw_factors(weights.as_ref(), model.components()).into_iter();
        page.sections.extend(factors.next());
        page.sections.push(Section::new(
            "Clusters",
            Layout::Charts,
            [cluster_sizes(context.names, &labels, noun)],
        ));
        page.sections.extend(factors);
        let clusters = tabulate_clusters(context, noun, &labels, model.components());
        *text = format!("{clusters}{text}Orthogonality error {orthogonality_error:.1e}\n");
        Ok(FitResult { model, weights, labels: Some((form.orthogonal, labels)), presentation })
    }
}

/// The labels of all the rows, from those of this process.
fn gather_labels(local: Vec<Option<usize>>, data: &DatasetMetadata) -> Vec<Option<usize>> {
    if data.partition.is_none() {
        return local;
    }
    let numbers =
        Thin::from_fn(local.len(), 1, |i, _| local[i].map_or(0.0, |cluster| cluster as f64 + 1.0));
    let numbers = numbers.with_distribution(&data.distribution()).gather();
    (0..numbers.nrows()).map(|i| (numbers[(i, 0)] as usize).checked_sub(1)).collect()
}

/// The size of each cluster, and the columns that are largest in its component.
fn tabulate_clusters<T: Real>(
    context: &Context<'_>,
    noun: &str,
    labels: &[Option<usize>],
    components: MatRef<'_, T>,
) -> Grid {
    const SHOWN: usize = 4;
    let mut sizes = vec![0; context.names.len()];
    labels.iter().flatten().for_each(|&cluster| sizes[cluster] += 1);
    let column_names = context.data.columns.names();
    let mut grid = Grid::new("", &[&format!("{noun}s"), "largest columns"]);
    for ((name, size), component) in context.names.iter().zip(sizes).zip(components.row_iter()) {
        let mut used: Vec<usize> =
            (0..column_names.len()).filter(|&j| component[j] > T::ZERO).collect();
        used.sort_by(|&a, &b| component[b].to_f64().total_cmp(&component[a].to_f64()));
        let largest: Vec<&str> = used.iter().take(SHOWN).map(|&j| &*column_names[j]).collect();
        grid.add(name, [size.to_string(), largest.join(", ")]);
    }
    grid
}
