//! Tells a header from a first row of data.

use super::{
    TableError,
    cell::Content,
    first_column::{self, UNLIKELY_RUN, is_label_heading, is_monotonic},
    sample::Line,
};

/// What stands above a column of names. It can also be such a name, as in a list of words.
const KINDS_OF_NAME: &str = "barcode cell compound country feature gene genes item probe protein species symbol term variable word";

/// Whether a row is plainly names. Its first cell counts only when it is alone, because rows of
/// data may start with a name too.
pub(super) fn is_mostly_text(line: &Line) -> bool {
    let cell_counts = line.cell_counts();
    cell_counts.texts > cell_counts.numbers || line.contents == [Content::Text]
}

/// Whether `first`, a row with numbers in it, names the columns of the rows `below`.
pub(super) fn holds_names(first: &Line, below: &[Line]) -> Result<bool, TableError> {
    let (corner, corner_content) = (&first.cells[0], first.contents[0]);
    let is_label = |line: &Line| line.contents[0] == Content::Text;
    let labels_below = below.first().is_some_and(is_label);

    // Programs that quote names leave numbers bare. A cell with a comma is quoted either way.
    let last = &first.cells[first.cells.len() - 1];
    let quoted_as_text = first.last_is_quoted
        && (!last.contains(',') || (first.first_is_quoted && !corner.contains(',')))
        && below.first().is_some_and(|line| !line.last_is_quoted);
    // A blank corner might be a missing value, but not above an index.
    let heads_an_index = corner.is_empty() && (labels_below || first_column::counts_rows(below));
    if quoted_as_text || heads_an_index || is_label_heading(corner) {
        return Ok(true);
    }

    let odd_corner = corner.is_empty()
        || (corner_content == Content::Text && !labels_below)
        || KINDS_OF_NAME.split(' ').any(|kind| kind.eq_ignore_ascii_case(corner));
    let is_short = (below.first()).is_some_and(|line| line.cells.len() == first.cells.len() + 1);
    let has_text =
        first.cell_counts().texts > 0 && below.iter().all(|line| line.cell_counts().texts == 0);
    if !below.is_empty() && (odd_corner || is_short || has_text || looks_like_axis(first, below)) {
        return Err(TableError::AmbiguousHeader {
            line: first.number,
            text: first.excerpt.clone(),
        });
    }
    Ok(false)
}

/// Whether the numbers in `first` look like column numbers, wavelengths or years.
fn looks_like_axis(first: &Line, below: &[Line]) -> bool {
    let numbers = |line: &Line| -> Vec<f64> {
        let cells = line.contents.iter();
        cells.filter_map(|content| content.number()).collect()
    };
    let axis = numbers(first);
    if axis.len() < 2 || !is_monotonic(&axis) {
        return false;
    }
    let rows: Vec<_> = below.iter().map(numbers).collect();
    let counts_from = |start: u32| axis.iter().zip(start..).all(|(&x, i)| x == f64::from(i));
    // Where most rows rise or fall all the way, it says nothing that the first one does.
    let order_is_rare = 2 * rows.iter().filter(|row| is_monotonic(row)).count() < rows.len();
    let lowest = axis[0].min(axis[axis.len() - 1]);
    let towers_over_data = rows.iter().flatten().all(|value| 2.0 * value.abs() < lowest);
    let is_local = |row: &[f64]| row.iter().all(|value| value.fract() == 0.0);
    let alone_is_whole = is_local(&axis) && rows.len() > 2 && !rows.iter().any(|row| is_local(row));
    let stands_out = axis.len() > 2 && (counts_from(1) || alone_is_whole);

    counts_from(0)
        || (order_is_rare && (axis.len() >= UNLIKELY_RUN || stands_out))
        || (towers_over_data && rows.len() > 1)
}
