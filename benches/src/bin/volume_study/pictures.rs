//! Spectra and abundance maps, with a row for each method and a column for each material.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use linalg_core::faer::Mat;
use nmf_volume::Matching;
use plotters::prelude::*;
use unmix_benches::scenes::Scene;

use crate::Estimate;

/// White pixels between two maps.
const MARGIN: usize = 3;

/// The reference is drawn in grey and as the last row of maps. Without one, the last method's
/// components set the order.
pub fn draw(
    directory: &Path,
    name: &str,
    scene: &Scene,
    results: &[(String, Estimate)],
) -> Result<()> {
    let reference =
        scene.truth.as_ref().map_or(&results[results.len() - 1].1.components, |truth| &truth.0);
    let path = directory.join(format!("{name}_spectra.svg"));
    let page =
        SVGBackend::new(&path, (260 * scene.component_count as u32, 150 * results.len() as u32))
            .into_drawing_area();
    page.fill(&WHITE)?;
    let (panels, mut maps) =
        (page.split_evenly((results.len(), scene.component_count)), Vec::new());
    for ((method, estimate), panels) in results.iter().zip(panels.chunks(scene.component_count)) {
        let matching = Matching::new(estimate.components.as_ref(), reference.as_ref())?;
        for (material, panel) in panels.iter().enumerate() {
            let (truth, ours) = (
                reference.row(material),
                estimate.components.row(matching.partners[material]) / matching.scales[material],
            );
            let caption = if scene.truth.is_some() {
                format!("{method}, {:.1}°", matching.angles[material])
            } else {
                method.clone()
            };
            let mut chart = ChartBuilder::on(panel)
                .caption(caption, ("sans-serif", 14))
                .margin(8)
                .build_cartesian_2d(0..truth.ncols(), 0.0..truth.norm_max().max(ours.norm_max()))?;
            if scene.truth.is_some() {
                chart.draw_series(LineSeries::new(
                    truth.iter().copied().enumerate(),
                    BLACK.mix(0.3).stroke_width(3),
                ))?;
            }
            chart.draw_series(LineSeries::new(ours.iter().copied().enumerate(), BLUE))?;
        }
        maps.push(matching.abundances(estimate.weights.as_ref())?);
    }
    page.present()?;
    maps.extend(scene.truth.as_ref().map(|truth| truth.1.clone()));
    draw_maps(&directory.join(format!("{name}_abundances.png")), &maps)
}

/// The scenes are square. White is an abundance of 1.
fn draw_maps(path: &Path, maps: &[Mat<f64>]) -> Result<()> {
    let side = maps[0].nrows().isqrt();
    let (cell, materials) = (side + MARGIN, maps[0].ncols());
    let (width, height) = (cell * materials, cell * maps.len());
    let grey = |index: usize| match (index / width, index % width) {
        (y, x) if y % cell < side && x % cell < side => {
            (255.0 * maps[y / cell][(y % cell * side + x % cell, x / cell)]) as u8
        }
        _ => u8::MAX,
    };
    let mut writer =
        png::Encoder::new(File::create(path)?, width as u32, height as u32).write_header()?;
    writer.write_image_data(&(0..width * height).map(grey).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
