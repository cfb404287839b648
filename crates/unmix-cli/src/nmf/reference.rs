//! `--reference`: the comparison of a result with known components.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use nmf_volume::faer::{Mat, MatRef};
use nmf_volume::{Matching, Real};
use serde_json::json;
use unmix_report::{Card, Cell, Layout, Section, Table};

use super::presentation::Presentation;
use crate::dataset::DatasetMetadata;
use crate::grid::Grid;
use crate::input::{read_across, read_finite};

#[derive(Args)]
pub struct ReferenceArgs {
    /// Print the spectral angles to these components, one a row
    #[arg(long, value_name = "FILE", conflicts_with = "consensus", help_heading = "Comparing")]
    reference: Option<PathBuf>,
    /// Also print the error against these abundances of the reference's components
    #[arg(long, value_name = "FILE", requires = "reference", help_heading = "Comparing")]
    reference_weights: Option<PathBuf>,
}

pub struct Reference {
    names: Vec<String>,
    components: Mat<f64>,
    weights: Option<Mat<f64>>,
}

impl ReferenceArgs {
    pub fn read(
        &self,
        data: &DatasetMetadata,
        component_count: usize,
    ) -> Result<Option<Reference>> {
        let Some(path) = &self.reference else { return Ok(None) };
        let (metadata, components) = read_across(path, data)?;
        let is_comparable =
            metadata.rows.count <= component_count || self.reference_weights.is_none();
        ensure!(
            is_comparable,
            "--reference-weights needs a reference of no more than -k components"
        );
        let validate = |file: &DatasetMetadata| {
            file.rows.require_same_as(&data.rows).and(file.columns.require_same_as(&metadata.rows))
        };
        let weights = self.reference_weights.as_ref().map(|path| read_finite(path, validate));
        let weights = weights.transpose().context("the reference's weights")?;
        Ok(Some(Reference { names: metadata.rows.names().into(), components, weights }))
    }
}

impl Reference {
    /// Adds the comparison with the factors of a fit, whose components have these `names`.
    pub fn compare<T: Real>(
        &self,
        (weights, components): (MatRef<'_, T>, MatRef<'_, f64>),
        names: &[String],
        Presentation { summary, page, text, .. }: &mut Presentation,
    ) -> Result<()> {
        // From the shorter list to the longer: in a library, each component finds its entry.
        let mut lists = [(&self.names[..], self.components.as_ref()), (names, components)];
        lists.sort_by_key(|(names, _)| names.len());
        let [(shorter_names, shorter), (longer_names, longer)] = lists;
        let matching = Matching::new(longer, shorter)?;
        summary["matching"] = json!(matching);

        let headings = ["matches", "angle", "correlation"];
        let mut grid = Grid::new("", &headings);
        let mut table = Table::new([""].into_iter().chain(headings));
        for (index, name) in shorter_names.iter().enumerate() {
            let cells = [
                longer_names[matching.partners[index]].clone(),
                format!("{:.2}°", matching.angles[index]),
                format!("{:.4}", matching.correlations[index]),
            ];
            table.add(name, cells.iter().map(Cell::number));
            grid.add(name, cells);
        }
        page.sections.push(Section::new(
            "Against the reference",
            Layout::Charts,
            [Card::new("", table)],
        ));
        *text += &format!("\n{grid}Mean spectral angle {:.2}°\n", matching.mean_angle());
        if let Some(expected) = &self.weights {
            let error = matching.abundance_rmse(weights, expected.as_ref())?;
            summary["abundance_rmse"] = json!(error);
            *text += &format!("Abundance RMSE {error:.4}\n");
        }
        Ok(())
    }
}
