//! The totals or means that spreadsheets often have at the bottom, which are no samples.

const SUMMARY_NAMES: &str =
    "all,average,avg,count,grand total,max,mean,median,min,sd,std,stdev,sum,total,totals";

/// Both are often shown rounded, and means to fewer digits.
const SUM_TOLERANCE: f64 = 1e-3;
const MEAN_TOLERANCE: f64 = 2e-2;

/// Removes the last rows that are named as summaries, if one of them is the sum or the mean of the
/// rows above. Returns a note on that, or on a last row that only seems to be one.
pub(super) fn review(
    values: &mut Vec<f64>,
    row_names: &mut Vec<String>,
    columns: usize,
) -> Option<String> {
    let is_summary = |name: &&String| {
        SUMMARY_NAMES
            .split(',')
            .any(|listed| name.trim_end_matches(':').eq_ignore_ascii_case(listed))
    };
    let named = row_names.iter().rev().take_while(is_summary).count();
    let (above, last) = values.split_at(values.len().checked_sub(named.max(1) * columns)?);
    let sums_up = |row| matches(row, above, |sum, _| sum, SUM_TOLERANCE);
    let is_mean = |row| matches(row, above, |sum, count| sum / count, MEAN_TOLERANCE);
    let doubt = || "the last row was read as data, but looks like totals".to_owned();
    if named == 0 {
        return sums_up(last).then(doubt);
    }
    let kind = match last.chunks(columns) {
        rows if rows.clone().any(sums_up) => "sum",
        rows if rows.clone().any(is_mean) => "mean",
        _ => return Some(doubt()),
    };
    values.truncate(above.len());
    Some(match &row_names.split_off(row_names.len() - named)[..] {
        [name] => format!("last row {name:?} skipped: it is the {kind} of the others"),
        names => format!("last rows {names:?} skipped: one is the {kind} of the others"),
    })
}

/// Whether each value of `row` is `statistic(sum, count)` of its column `above`.
fn matches(row: &[f64], above: &[f64], statistic: fn(f64, f64) -> f64, tolerance: f64) -> bool {
    let agrees = |(column, shown): (usize, &f64)| {
        let entries = above[column..].iter().step_by(row.len()).filter(|value| !value.is_nan());
        let (sum, count) =
            entries.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        // A column that is not requested, such as one of text, has no values to add.
        let is_blank = shown.is_nan() && sum == 0.0;
        is_blank || (statistic(sum, count) - shown).abs() <= tolerance * shown.abs()
    };
    above.len() >= 2 * row.len()
        && row.iter().any(|&shown| shown.abs() > 0.0)
        && row.iter().enumerate().all(agrees)
}
