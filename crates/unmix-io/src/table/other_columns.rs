//! Finds labels among the later columns, where they would become a variable.

use std::collections::HashSet;

use super::{
    TableError,
    error::excerpt,
    first_column::{UNLIKELY_RUN, is_label_heading},
    layout::Layout,
    sample::Line,
};
use crate::prepare::Use;

/// Rejects a column that the user has not mentioned and that seems to number the rows or the
/// subjects. Notes one that only has such a heading.
pub(super) fn review(layout: &mut Layout, data: &[Line]) -> Result<(), TableError> {
    let indent = usize::from(layout.named_rows);
    for column in
        (1 - indent..layout.columns).filter(|&index| layout.uses[index] == Use::Unmentioned)
    {
        let name = layout.column_names.as_ref().map(|names| names[column].as_str());
        let has_label_heading = name.is_some_and(is_label_heading);
        let whole_number = |line: &Line| {
            let number = line.contents.get(indent + column)?.number()?;
            (number.fract() == 0.0).then_some(number as i64)
        };
        let numbers = data.iter().map(whole_number).collect::<Option<Vec<_>>>().unwrap_or_default();
        let counts_rows = layout.columns > 1
            && numbers.len() >= UNLIKELY_RUN
            && numbers.is_sorted_by(|a, b| a.checked_add(1) == Some(*b));
        if counts_rows || (has_label_heading && could_be_subjects(&numbers)) {
            return Err(TableError::LabelColumn { column: layout.option_value(column) });
        }
        if let Some(name) = name.filter(|_| has_label_heading) {
            let name = excerpt(name);
            layout.notes.push(format!("column {name:?} read as data (--drop leaves it out)"));
        }
    }
    Ok(())
}

/// Whether each number is one subject's, whose rows stand together or come as often as the others'.
/// Counts of a word such as "name" are neither.
fn could_be_subjects(numbers: &[i64]) -> bool {
    let distinct = numbers.iter().collect::<HashSet<_>>().len();
    let stand_together = numbers.chunk_by(i64::eq).count() == distinct;
    let come_in_turn = numbers.iter().zip(&numbers[distinct..]).all(|(a, b)| a == b);
    numbers.len() >= 3
        && distinct > 1
        && !numbers[1..].contains(&0)
        && (stand_together || come_in_turn)
}
