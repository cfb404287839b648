//! The parts of `report.html` that the pages of all the commands share.

use fit_core::{Report, Stop};
use linalg_core::Real;
use unmix_io::CountKind;
use unmix_report::text::{counted, significant};
use unmix_report::{
    Convergence, Dataset, Fact, Image, Names, Page, PerSample, Scene, Section, Wavelengths,
};

use crate::dataset::{DatasetMetadata, Fetch};

/// A page with its heading and `warnings`, and nothing else yet.
pub fn frame(method: String, data: &DatasetMetadata, warnings: &[String]) -> Page {
    let title = data.path.file_name().unwrap_or(data.path.as_os_str());
    // A page is passed on, and the directories that its data were in are no business of the reader's.
    let input_summary = data.input_summary.replace(&format!("{}: ", data.path.display()), "");
    Page {
        method,
        title: title.to_string_lossy().into(),
        subtitle: input_summary,
        warnings: warnings.into(),
        footer: format!(
            "Made by unmix {}. The files beside this one hold the results in full.",
            env!("CARGO_PKG_VERSION")
        ),
        ..Page::default()
    }
}

/// Adds how the fit ended to the facts, and its curves to the sections.
pub fn add_course<W>(page: &mut Page, report: &Report<W>, stages: &[usize]) {
    let ending = if report.converged() { "Converged" } else { "Not converged" };
    let cause =
        if report.stop == Stop::Converged { String::new() } else { format!("{} ", report.stop) };
    let (iterations, time) = (counted(report.iterations, "iteration"), time(report.seconds));
    page.facts
        .push(Fact::new("Fit", ending).remark(format!("{cause}after {iterations} and {time}")));
    let (history, starts) = (&report.history[..], &report.start_objectives[..]);
    page.sections.push(Convergence { history, starts, stages }.section());
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{} ms", significant(1e3 * seconds, 2)),
        _ => format!("{} s", significant(seconds, 2)),
    }
}

/// The sections that `draw` makes for these `data`.
pub fn drawn(
    data: &DatasetMetadata,
    draw: impl FnOnce(&Dataset<'_>) -> Vec<Section>,
) -> Vec<Section> {
    // Columns that were picked keep the numbers that they had in the file.
    let columns = data.columns.names();
    let described = &data.description;
    let scene = described.scene.as_ref().map(|scene| (scene, |row| scene.pixel(row)));
    draw(&Dataset {
        rows: Names { count: data.rows.count, given: data.rows.names.as_deref() },
        columns: Names { count: columns.len(), given: Some(&columns) },
        is_sparse: data.is_sparse,
        terms: described.terms.map(|terms| match terms {
            CountKind::Genes => "genes",
            CountKind::Words => "words",
        }),
        image: described.image.map(|image| Image {
            height: image.height,
            width: image.width,
            has_colour: image.channels == 3,
        }),
        scene: scene.as_ref().map(|(scene, pixel)| Scene {
            height: scene.lines,
            width: scene.samples,
            pixel,
        }),
        wavelengths: described
            .wavelengths
            .as_ref()
            .map(|bands| Wavelengths { values: &bands.values, unit: bands.unit.as_deref() }),
        sample_rate: described.frequency,
    })
}

/// The same for sections that show a result for some of the rows. `local` is its width, and gives it for
/// the rows of this process.
pub fn drawn_with_rows<T: Real>(
    data: &DatasetMetadata,
    local: (usize, &Fetch<'_, T>),
    draw: impl FnOnce(&Dataset<'_>, PerSample<'_>) -> Vec<Section>,
) -> Vec<Section> {
    const CHECKED: &str = "the fit has checked these data";
    let sections = data.fetching(local, |fetch| {
        let columns = |rows: &[usize]| {
            let values = fetch(rows).expect(CHECKED);
            values.col_iter().map(|column| column.iter().map(|v| v.to_f64()).collect()).collect()
        };
        Ok(drawn(data, |data| draw(data, &columns)))
    });
    sections.expect(CHECKED)
}
