//! The page of `unmix rank`.

use nmf_select::{Candidate, Comparison, HeldOut};
use unmix_report::text::count;
use unmix_report::{Axis, Card, Cell, Chart, Fact, Layout, Page, Section, Series, Style, Table};

use super::arguments::Arguments;
use super::table::Column;
use crate::dataset::DatasetMetadata;
use crate::report::frame;

pub fn page(
    data: &DatasetMetadata,
    arguments: &Arguments,
    comparison: &Comparison,
    columns: &[Column],
    warnings: &[String],
) -> Page {
    let (candidates, settings) = (&comparison.candidates, arguments.get_settings(comparison));
    let penalty =
        |strength: Option<f64>| Some(format!("{} {}", arguments.penalty_name()?, strength?));
    let pick = |label, index: usize| {
        let (component_count, strength) = settings[index];
        Fact::new(label, format!("k = {component_count}"))
            .remark(penalty(strength).unwrap_or_default())
    };
    let held_out = match comparison.held_out {
        HeldOut::Entries => "a tenth of the entries",
        HeldOut::RowsByColumns => "a tenth of the rows",
        HeldOut::Counts => "a fifth of the counts",
    };
    let mut page =
        frame(format!("The number of components for {}", arguments.method_name()), data, warnings);
    page.facts = vec![
        pick("Recommended", comparison.choice),
        pick("Lowest held-out loss", comparison.lowest),
        Fact::new("Folds", count(arguments.folds)).remark(format!("each holds out {held_out}")),
    ];

    // The candidates go through every strength for one k after another. That makes a curve for each
    // strength, unless there is only one k.
    let strengths = settings.iter().take_while(|setting| setting.0 == settings[0].0).count();
    let is_by_strength = strengths > 1 && strengths == settings.len();
    let (axis, positions, curves): (_, Vec<f64>, _) = if is_by_strength {
        let positions = settings.iter().filter_map(|setting| setting.1);
        (
            Axis::suiting(arguments.penalty_name().unwrap_or_default(), positions.clone()),
            positions.collect(),
            1,
        )
    } else {
        (Axis::integer("k"), settings.iter().map(|setting| setting.0 as f64).collect(), strengths)
    };
    let chart = |value: fn(&Candidate) -> Option<f64>, error: fn(&Candidate) -> Option<f64>| {
        let curve = |first: usize| {
            let along = || (first..candidates.len()).step_by(curves);
            let name = penalty(settings[first].1).filter(|_| !is_by_strength);
            let points = along()
                .map(|index| (positions[index], value(&candidates[index]).unwrap_or(f64::NAN)));
            Series::new(Style::Joined, points)
                .errors(along().map(|index| error(&candidates[index]).unwrap_or(f64::NAN)))
                .named(&name.unwrap_or_default())
        };
        let values = Axis::suiting("", candidates.iter().filter_map(value));
        Chart::new(axis.clone(), values, (0..curves).map(curve))
            .marked([positions[comparison.choice]])
    };
    let loss = chart(
        |row| Some(row.score.as_ref().ok()?.loss),
        |row| Some(row.score.as_ref().ok()?.standard_error),
    );
    let stability = [
        (
            "Silhouette",
            "1 if the starts agree on the components",
            chart(|row| Some(row.stability.as_ref()?.silhouette), |_| None),
        ),
        (
            "Cophenetic correlation",
            "1 if they agree on the clusters",
            chart(|row| Some(row.stability.as_ref()?.cophenetic), |_| None),
        ),
    ];
    let stability = stability.into_iter().filter(|card| !card.2.is_empty());
    let cards = [Card::new("Held-out loss", loss).detail("lower is better").wide()]
        .into_iter()
        .chain(stability.map(|(title, detail, chart)| Card::new(title, chart).detail(detail)));

    let mut table = Table::new(["k".into()].into_iter().chain(columns.iter().map(Column::heading)));
    for (row, candidate) in candidates.iter().enumerate() {
        table.add(
            &candidate.rank.to_string(),
            columns.iter().map(|column| Cell::number(column.cell(row))),
        );
    }
    table.choose(comparison.choice);
    let note = "The bars are standard errors of the difference from the lowest loss. The vertical line marks \
                the simplest candidate that is within one of it, and within 2% of it.";
    page.sections = vec![
        Section::new("The evidence", Layout::Charts, cards).note(note.to_owned()),
        Section::new("The candidates", Layout::Charts, [Card::new("", table)]),
    ];
    page
}
