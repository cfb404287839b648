//! How the samples of an NMF use its components.

use crate::data::{fraction, peak};
use crate::figures::{Palette, Picture};
use crate::strongest::{Highest, leader};
use crate::text::{count, counted, only_first, percent, shorten};
use crate::{Card, Cell, Dataset, PerSample, Table};

/// The most components or clusters that are listed.
const MAX_LISTED: usize = 60;
/// The most samples that are listed by name.
const FEW_SAMPLES: usize = 50;

/// What each component adds to the sum of each fitted row. Unlike a weight, that does not depend on
/// how the scale is split between the two factors.
pub(crate) struct Contributions {
    /// The rows that were looked at.
    rows: Vec<usize>,
    /// For each component, in those rows.
    parts: Vec<Vec<f64>>,
}

impl Contributions {
    /// `sums` are those of the components. With ones, the weights count as they stand.
    pub fn new(data: &Dataset<'_>, weights: PerSample<'_>, sums: &[f64]) -> Self {
        const MAX_ROWS: usize = 50_000;
        const MAX_VALUES: usize = 1_500_000;
        let rows = spread(data.rows.count, MAX_ROWS.min(MAX_VALUES.div_ceil(sums.len().max(1))));
        let mut parts = weights(&rows);
        for (weights, sum) in parts.iter_mut().zip(sums) {
            weights.iter_mut().for_each(|weight| *weight *= sum);
        }
        Self { rows, parts }
    }

    /// Each component's fraction of the whole.
    pub fn fractions(&self) -> Vec<f64> {
        let totals: Vec<f64> = self.parts.iter().map(|part| part.iter().sum()).collect();
        let sum = totals.iter().sum();
        totals.iter().map(|&total| fraction(total, sum)).collect()
    }

    pub fn note(&self, data: &Dataset<'_>) -> Option<String> {
        let (seen, all) = (count(self.rows.len()), count(data.rows.count));
        (seen != all)
            .then(|| format!("The shares are estimated from {seen} rows, spread over all {all}."))
    }

    /// The fractions as bars, with the samples that have most of each component if all were seen.
    pub fn totals(&self, data: &Dataset<'_>, names: &[String], quantity: &str) -> Card {
        let has_examples = data.rows.given.is_some() && self.rows.len() == data.rows.count;
        let mut table =
            Table::new(["", "share"].into_iter().chain(has_examples.then_some("largest in")));
        let fractions = self.fractions();
        let top = peak(fractions.iter().copied());
        for ((name, part), &total) in names.iter().zip(&self.parts).zip(&fractions).take(MAX_LISTED)
        {
            let examples = has_examples.then(|| {
                let rows = Highest::among(4, part.iter().copied());
                Cell::words(Vec::from_iter(rows.into_iter().map(|row| data.row(row))).join(", "))
            });
            table.add(
                name,
                [Cell::bar(fraction(total, top), percent(total))].into_iter().chain(examples),
            );
        }
        let card = Card::new(&format!("Share of {quantity}"), table)
            .footnote(only_first(MAX_LISTED, names.len(), "component").unwrap_or_default());
        if data.scene.is_some() { card } else { card.wide() }
    }

    /// What each sample is made of: a table of a few samples, or else bands across all of them.
    pub fn by_sample(&self, data: &Dataset<'_>, names: &[String]) -> Vec<Card> {
        let (samples, names) = (self.rows.len(), &names[..names.len().min(MAX_LISTED)]);
        if names.len() < 2 {
            return Vec::new();
        }
        let mut totals = vec![0.0; samples];
        for part in &self.parts {
            totals.iter_mut().zip(part).for_each(|(total, part)| *total += part);
        }
        let within =
            |component: usize, index: usize| fraction(self.parts[component][index], totals[index]);
        if data.rows.count <= FEW_SAMPLES {
            let rows = self.rows.iter().map(|&row| data.row(row));
            let table = Table::heat_map(rows, names, &|index, component| within(component, index));
            return vec![Card::new("Shares within each sample", table).wide()];
        }

        let bands = |title: &str, order: &[usize]| {
            let width = samples.min(600);
            let mean = |pixel: usize| {
                let (component, x) = (pixel / width, pixel % width);
                let run = &order[x * samples / width..(x + 1) * samples / width];
                run.iter().map(|&index| within(component, index)).sum::<f64>() / run.len() as f64
            };
            let means: Vec<f64> = (0..names.len() * width).map(mean).collect();
            let top = peak(means.iter().copied());
            let shades = means.iter().map(|&mean| fraction(mean, top));
            let picture = Picture::new(title, (names.len(), width), Palette::Ink, shades);
            Card::new(title, picture.in_bands(names.iter().map(|name| shorten(name)).collect()))
                .detail(format!("from none of a sample (white) to {} of it", percent(top)))
                .wide()
        };
        let position = |index: usize| match leader(self.parts.iter().map(|part| part[index])) {
            Some(component) => (component, -within(component, index), index),
            None => (usize::MAX, 0.0, index),
        };
        let mut positions: Vec<_> = (0..samples).map(position).collect();
        positions.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        vec![
            bands(
                "Samples by their largest component",
                &Vec::from_iter(positions.iter().map(|position| position.2)),
            ),
            bands("Samples in the order of the file", &Vec::from_iter(0..samples)),
        ]
    }
}

/// Up to `max_count` of `count` rows, one from each of as many equal stretches. Its position there follows the
/// golden ratio, so that rows which take turns are met alike.
fn spread(count: usize, max_count: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let taken = count.min(max_count);
    let pick = |stretch: usize| {
        let (first, end) = (stretch * count / taken, (stretch + 1) * count / taken);
        first + ((stretch as f64 * GOLDEN).fract() * (end - first) as f64) as usize
    };
    (0..taken).map(pick).collect()
}

/// Bars for how many of the `labels` name each cluster. They label things of this `noun`.
pub fn cluster_sizes(names: &[String], labels: &[Option<usize>], noun: &str) -> Card {
    let mut sizes = vec![0; names.len() + 1];
    labels.iter().for_each(|label| sizes[label.unwrap_or(names.len())] += 1);
    let (top, mut table) = (
        peak(sizes.iter().map(|&size| size as f64)),
        Table::new(["", &format!("{noun}s"), "share"]),
    );
    let listed = names.iter().map(String::as_str).zip(sizes.iter().copied()).take(MAX_LISTED);
    for (name, size) in
        listed.chain([("in none", sizes[names.len()])].into_iter().filter(|none| none.1 > 0))
    {
        let bar = Cell::bar(fraction(size as f64, top), count(size));
        table.add(name, [bar, Cell::number(percent(fraction(size as f64, labels.len() as f64)))]);
    }
    Card::new("Cluster sizes", table)
        .detail(counted(labels.len(), noun))
        .footnote(only_first(MAX_LISTED, names.len(), "cluster").unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_that_take_turns_are_met_alike() {
        let rows = spread(1_000_000, 50_000);
        assert!(rows.is_sorted_by(|a, b| a < b) && rows[49_999] < 1_000_000);
        for period in [2, 4, 5, 20] {
            let met = rows.iter().filter(|&row| row % period == 0).count();
            assert!(met.abs_diff(50_000 / period) < 100, "{met} for a period of {period}");
        }
        assert_eq!(spread(3, 10), [0, 1, 2]);
    }
}
