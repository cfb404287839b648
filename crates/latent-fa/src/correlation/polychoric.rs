//! Polychoric correlations in two steps (Olsson, 1979): each item's thresholds from its own
//! answers, and then each correlation from the table of its two items.

use linalg_core::faer::Mat;
use linalg_core::{Chunks, sweep};

use super::bivariate::{Cut, most_likely_correlation};
use super::{Correlations, pairs};
use crate::incomplete::Table;
use crate::{FaError, Fault};

/// The most different values of an ordinal item.
pub const MAX_CATEGORIES: usize = 30;

/// The code of a missing answer. Codes then fit in five bits.
const GAP: usize = 31;

struct Item {
    /// For each row, the rank of its answer among the item's values.
    codes: Vec<u8>,
    /// One more than there are categories, from −∞ to ∞.
    cuts: Vec<Cut>,
}

impl Item {
    fn new(answers: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let mut values: Vec<f64> = Vec::new();
        for answer in answers.clone().filter(|answer| !answer.is_nan()) {
            if !values.contains(&answer) {
                values.push(answer);
                if values.len() > MAX_CATEGORIES {
                    return None;
                }
            }
        }
        let code = |answer: f64| {
            if answer.is_nan() {
                GAP
            } else {
                values.iter().filter(|&&value| value < answer).count()
            }
        };
        let codes: Vec<u8> = answers.map(|answer| code(answer) as u8).collect();
        let mut below = vec![0.0; GAP + 2];
        codes.iter().for_each(|&code| below[usize::from(code) + 1] += 1.0);
        (1..=values.len()).for_each(|category| below[category] += below[category - 1]);
        let cuts = below[..=values.len()]
            .iter()
            .map(|count| Cut::at_fraction(count / below[values.len()]))
            .collect();
        Some(Self { codes, cuts })
    }

    /// `None` if the rows with both answers cannot show how the two items are related.
    fn correlation(&self, other: &Self) -> Option<f64> {
        let mut counts = [[0usize; GAP + 1]; GAP + 1];
        for (&a, &b) in self.codes.iter().zip(&other.codes) {
            counts[usize::from(a) & GAP][usize::from(b) & GAP] += 1;
        }
        let (rows, cols) = (self.cuts.len() - 1, other.cuts.len() - 1);
        let mut table = Mat::from_fn(rows, cols, |a, b| counts[a][b] as f64);
        let [own, others] = [table.as_ref(), table.transpose()]
            .map(|table| table.row_iter().filter(|row| row.sum() > 0.0).count());
        if own < 2 || others < 2 {
            return None;
        }
        if (rows, cols) == (2, 2) {
            // Here an empty cell would give ±1 whatever the others hold (Savalei, 2011).
            table = table.map(|&count| count.max(0.5));
        }
        Some(most_likely_correlation(table.as_ref(), &self.cuts, &other.cuts))
    }
}

pub(super) fn estimate(table: &Table) -> Result<Correlations, FaError> {
    let (samples, size) = (table.values.nrows(), table.values.ncols());
    let items =
        in_parallel(size, 64 * samples, |j| Item::new((0..samples).map(|i| table.values[(i, j)])));
    Fault::TooManyCategories.reject((0..size).filter(|&j| items[j].is_none()))?;
    let (items, pairs): (Vec<Item>, Vec<_>) =
        (items.into_iter().flatten().collect(), pairs(size).collect());
    let estimates = in_parallel(pairs.len(), 16 * samples + 200_000, |index| {
        items[pairs[index].0].correlation(&items[pairs[index].1])
    });

    let mut matrix = Mat::identity(size, size);
    for ((i, j), estimate) in pairs.into_iter().zip(estimates) {
        let correlation = estimate.ok_or_else(|| Fault::NoOverlap.of([i, j]))?;
        (matrix[(i, j)], matrix[(j, i)]) = (correlation, correlation);
    }
    let inner =
        |item: &Item| item.cuts[1..item.cuts.len() - 1].iter().map(|cut| cut.threshold).collect();
    let thresholds = Some(items.iter().map(inner).collect());
    Ok(Correlations {
        thresholds,
        ..Correlations::new(matrix, samples, table.units.clone(), table.dropped)
    })
}

fn in_parallel<R: Send>(
    count: usize,
    work: usize,
    job: impl Fn(usize) -> Option<R> + Sync,
) -> Vec<Option<R>> {
    let mut results: Vec<Option<R>> = (0..count).map(|_| None).collect();
    sweep(Chunks::new(count, work), &mut results[..], |range, results| {
        range.zip(results).for_each(|(index, result)| *result = job(index));
    });
    results
}
