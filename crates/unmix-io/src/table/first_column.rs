//! Tells row names from a first column of data.

use std::collections::HashSet;

use super::{
    TableError, cell,
    error::excerpt,
    layout::Header,
    sample::{CellCounts, Line},
};
use crate::{DecimalMark, RequestedColumns};

/// This many random values are in order, up or down, about once in 2,500 tables.
pub(super) const UNLIKELY_RUN: usize = 7;

/// Headings of columns that say which row this is, in lower case with only letters kept.
const LABEL_HEADINGS: &str = "case caseid id identifier idx index name no nr obs participant \
    participantid patient patientid pid respondent respondentid responseid row rowid rowname \
    rownames sample sampleid sid studentid subj subject subjectid subjid uid unnamed userid usubjid";

/// First words of the headings of an axis.
const AXIS_HEADINGS: &str = "ms s sec seconds t time times timestamp wavelength wavenumber";

/// Whether a heading, such as `Subject no.` or `cell_id`, announces labels and not measurements.
pub(super) fn is_label_heading(heading: &str) -> bool {
    let spaced = spaced_lower_case(heading);
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_listed = |word| LABEL_HEADINGS.split(' ').any(|listed| listed == word);
    match words[..] {
        [] => heading == "#",
        [word] => is_listed(word),
        [word, "no" | "nr" | "num" | "number" | "code" | "name" | "names"] => is_listed(word),
        // What pandas calls an index that it has once read as a column.
        ["unnamed", "0"] => true,
        [.., last] => last == "id",
    }
}

/// `SubjID` becomes `subj id`.
fn spaced_lower_case(heading: &str) -> String {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for letter in heading.chars() {
        spaced.extend((follows_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        follows_lower = letter.is_lowercase();
    }
    spaced
}

/// Whether the first column of `data` names the rows. Says so in `notes`, and also when a column
/// that is left as data gives some cause for doubt.
pub(super) fn holds_names(
    header: Option<&Header>,
    data: &[Line],
    requested: RequestedColumns<'_>,
    notes: &mut Vec<String>,
) -> Result<bool, TableError> {
    let heading = header.map(|header| header.names[0].as_str());
    if heading.is_some_and(|heading| !heading.is_empty() && requested.mentions(heading)) {
        return Ok(false);
    }
    let column = match heading {
        Some("") | None => "first column".to_owned(),
        Some(heading) => format!("first column {:?}", excerpt(heading)),
    };
    let classification = match classify(header, data) {
        Classification::Ambiguous if header.is_some() && requested.lists_every_name() => {
            Classification::Names
        }
        classification => classification,
    };
    match classification {
        Classification::Names => {
            notes.push(format!("{column} taken as row names"));
            Ok(true)
        }
        Classification::Data => Ok(false),
        Classification::ProbablyData => {
            notes.push(format!("{column} read as data (--row-names yes takes it as names)"));
            Ok(false)
        }
        Classification::Ambiguous => {
            let heading = heading.filter(|heading| !heading.is_empty());
            let cells = data.iter().map(|line| line.cells[0].as_str());
            let cells: Vec<_> = heading.into_iter().chain(cells).collect();
            Err(TableError::AmbiguousRowNames {
                line: (header.filter(|_| heading.is_some())).map_or(data[0].number, |h| h.line),
                text: excerpt(&cells.join(", ")),
            })
        }
    }
}

enum Classification {
    Names,
    Ambiguous,
    ProbablyData,
    Data,
}

fn classify(header: Option<&Header>, data: &[Line]) -> Classification {
    let cell_counts = CellCounts::of(data.iter().map(|line| &line.contents[0]));
    if cell_counts.texts > 0 && cell_counts.texts >= cell_counts.numbers || is_quoted_as_text(data)
    {
        return Classification::Names;
    }
    let numbers = first_numbers(data);
    let are_integers = numbers.iter().all(|number| number.fract() == 0.0);
    let distinct: HashSet<_> = data.iter().map(|line| &line.cells[0]).collect();
    let could_be_keys = are_integers && distinct.len() == data.len();

    if let Some(header) = header {
        let heading = &header.names[0];
        // A name may simply have been forgotten, and "NO" may be a gas: the values must agree.
        if header.was_short || is_label_heading(heading) {
            let agree = could_be_keys && (!header.was_short || counts_rows(data));
            return if agree { Classification::Names } else { Classification::Ambiguous };
        }
        if heading.is_empty() {
            return Classification::Names;
        }
    }
    let in_order = numbers.len() >= UNLIKELY_RUN && is_monotonic(&numbers);
    let is_axis = in_order && is_evenly_spaced(&numbers);
    if is_axis && header.is_some_and(|header| is_axis_heading(&header.names[0])) {
        Classification::Names
    } else if (counts_rows(data) && data.len() > 2) || (in_order && are_integers) || is_axis {
        Classification::Ambiguous
    } else if in_order || (could_be_keys && data.len() >= UNLIKELY_RUN) {
        Classification::ProbablyData
    } else {
        Classification::Data
    }
}

fn is_axis_heading(heading: &str) -> bool {
    let first_word = heading.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    AXIS_HEADINGS.split(' ').any(|listed| listed.eq_ignore_ascii_case(first_word))
}

/// Whether most steps are alike, as on a clock that was rounded or sometimes paused.
fn is_evenly_spaced(numbers: &[f64]) -> bool {
    let mut steps: Vec<f64> = numbers.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    steps.sort_by(f64::total_cmp);
    steps[steps.len() - 1 - steps.len() / 10] <= 1.5 * steps[0]
}

/// Whether the first cells are in quotes that no number would need, while the last are bare.
fn is_quoted_as_text(data: &[Line]) -> bool {
    let may_be_number_with_comma = |line: &Line| {
        let (first, last) = (&line.cells[0], &line.cells[line.cells.len() - 1]);
        first.contains(',')
            && (!last.contains('.') || cell::parse(first, DecimalMark::Point).is_some())
    };
    (data.iter()).all(|line| line.first_is_quoted && !line.last_is_quoted)
        && !data.iter().all(may_be_number_with_comma)
}

/// Whether the first column holds consecutive whole numbers.
pub(super) fn counts_rows(data: &[Line]) -> bool {
    let numbers = first_numbers(data);
    numbers.len() == data.len()
        && numbers.first().is_some_and(|first| first.fract() == 0.0)
        && numbers.is_sorted_by(|a, b| b - a == 1.0)
}

pub(super) fn is_monotonic(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

fn first_numbers(data: &[Line]) -> Vec<f64> {
    let cells = data.iter().map(|line| line.contents[0]);
    cells.filter_map(|content| content.number()).collect()
}
