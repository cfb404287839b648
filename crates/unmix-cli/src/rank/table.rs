//! The table of a comparison, for the terminal, the file and the page.

use nmf_select::{Candidate, Comparison};
use unmix_report::text::significant;

use super::arguments::Arguments;

/// A column of the table, with a value for each candidate.
pub struct Column {
    pub name: String,
    pub values: Vec<Option<f64>>,
    show: fn(f64) -> String,
}

impl Column {
    pub fn heading(&self) -> String {
        self.name.replace('_', " ")
    }

    pub fn cell(&self, row: usize) -> String {
        self.values[row].map_or("–".into(), self.show)
    }
}

pub fn create_columns(arguments: &Arguments, comparison: &Comparison) -> Vec<Column> {
    let column =
        |name: &str, show: fn(f64) -> String, value: fn(&Candidate) -> Option<f64>| Column {
            name: name.into(),
            values: comparison.candidates.iter().map(value).collect(),
            show,
        };
    let coefficient: fn(f64) -> String = |value| format!("{value:.3}");
    let strengths =
        arguments.get_settings(comparison).into_iter().map(|setting| setting.1).collect();
    let mut columns = vec![
        Column {
            name: arguments.penalty_name().unwrap_or_default(),
            values: strengths,
            show: |value| value.to_string(),
        },
        column(
            "held_out_loss",
            |value| significant(value, 6),
            |candidate| Some(candidate.score.as_ref().ok()?.loss),
        ),
        column(
            "standard_error",
            |value| significant(value, 2),
            |candidate| Some(candidate.score.as_ref().ok()?.standard_error),
        ),
        column("silhouette", coefficient, |candidate| {
            Some(candidate.stability.as_ref()?.silhouette)
        }),
        column("cophenetic", coefficient, |candidate| {
            Some(candidate.stability.as_ref()?.cophenetic)
        }),
    ];
    columns.retain(|column| column.values.iter().any(Option::is_some));
    columns
}
