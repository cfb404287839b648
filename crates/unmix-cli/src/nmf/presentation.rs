//! What every NMF shows of its result: in `summary.json`, in `report.html` and on the terminal.

use fit_core::Report;
use linalg_core::Real;
use linalg_core::faer::MatRef;
use nmf_select::Stability;
use serde_json::{Value, json};
use unmix_report::text::{count, counted, fixed, significant};
use unmix_report::{
    Card, Cell, Convergence, Fact, Factorisation, Layout, Page, Section, Table, cluster_sizes,
};

use crate::dataset::{DatasetMetadata, rows_of};
use crate::output::{RunSummary, numbered, unconverged};
use crate::report::{add_course, drawn_with_rows, frame, time};

/// The parts of a result that are for people.
pub struct Presentation {
    pub converged: bool,
    pub warnings: Vec<String>,
    /// The entries of `summary.json`, as an object.
    pub summary: Value,
    pub page: Page,
    /// For standard output.
    pub text: String,
}

impl Presentation {
    /// What every single fit shows. `stages` are the iterations at which its objective changed.
    pub fn new<W>(
        context: &Context<'_>,
        method: String,
        relative_error: f64,
        (report, stages): (&Report<W>, &[usize]),
        describe: impl Fn(&W) -> String,
    ) -> Self {
        let unconverged = unconverged(report.stop, ", or carry on with --warm-start");
        let warnings =
            Vec::from_iter(unconverged.into_iter().chain(report.warnings.iter().map(describe)));
        let mut summary = json!(RunSummary::new(report, &warnings));
        summary["objective"] = json!(report.objective);
        summary["relative_error"] = json!(relative_error);
        let mut page = context.create_page(method, relative_error, &warnings);
        add_course(&mut page, report, stages);
        let Report { stop, iterations, seconds, .. } = report;
        let text = format!(
            "The fit {stop} after {iterations} iterations and {seconds:.3} s, with relative error {relative_error:.4e}.\n"
        );
        Self { converged: report.converged(), warnings, summary, page, text }
    }
}

/// What a result is presented with.
pub struct Context<'a> {
    pub data: &'a DatasetMetadata,
    /// Of the components.
    pub names: &'a [String],
    pub are_abundances: bool,
}

impl Context<'_> {
    pub fn quote_name(&self, component: usize) -> String {
        format!("{:?}", self.names[component])
    }

    pub fn create_consensus_page(
        &self,
        relative_error: f64,
        stability: &Stability,
        seconds: f64,
        warnings: &[String],
    ) -> Page {
        let starts: Vec<f64> =
            stability.starts.iter().map(|start| *start.as_ref().unwrap_or(&f64::NAN)).collect();
        let mut page = self.create_page(
            format!("Consensus of {} NMFs", count(starts.len())),
            relative_error,
            warnings,
        );
        page.facts.extend([
            Fact::new("Silhouette", fixed(stability.silhouette, 3))
                .remark("1 if the starts agree on the components"),
            Fact::new("Cophenetic correlation", fixed(stability.cophenetic, 3))
                .remark("1 if they agree on the clusters"),
            Fact::new("Starts", count(starts.len())).remark(format!(
                "in {}, with {} left out",
                time(seconds),
                counted(stability.outliers, "outlier")
            )),
        ]);
        let mut agreement = Table::new(["", "silhouette", "components pooled"]);
        for ((name, &silhouette), &support) in
            self.names.iter().zip(&stability.silhouettes).zip(&stability.support)
        {
            agreement.add(
                name,
                [Cell::bar(silhouette, fixed(silhouette, 3)), Cell::number(count(support))],
            );
        }
        let clusters = stability.clusters.iter().flatten().max().map_or(0, |last| last + 1);
        let cards = [
            Card::new("Agreement on each component", agreement),
            cluster_sizes(&numbered("cluster", clusters), &stability.clusters, "row"),
        ];
        let note = "A cluster holds rows that the starts put together. Its number is not that of a component.";
        page.sections.push(Convergence { history: &[], starts: &starts, stages: &[] }.section());
        page.sections.push(Section::new("Consensus", Layout::Charts, cards).note(note.to_owned()));
        page
    }

    pub fn create_page(&self, method: String, relative_error: f64, warnings: &[String]) -> Page {
        let facts = vec![
            Fact::new("Components", count(self.names.len())),
            Fact::new("Relative error", significant(relative_error, 3)).remark("‖X − WH‖ / ‖X‖"),
        ];
        Page { facts, ..frame(method, self.data, warnings) }
    }

    pub fn draw_factors<W: Real, H: Real>(
        &self,
        weights: MatRef<'_, W>,
        components: MatRef<'_, H>,
    ) -> Vec<Section> {
        drawn_with_rows(self.data, (weights.ncols(), &rows_of(weights)), |data, weights| {
            let factorisation = Factorisation {
                data,
                names: self.names,
                are_abundances: self.are_abundances,
                components: &|component, column| components[(component, column)].to_f64(),
                weights,
            };
            factorisation.sections()
        })
    }
}
