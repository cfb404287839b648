//! The likelihood of rows that a fit did not see. Their reconstruction error would not do: it
//! goes on falling as k grows.

use std::ops::RangeInclusive;

use linalg_core::{Seed, Thin};

use super::fit_with;
use crate::Options;
use crate::sample::Sample;

const FOLDS: usize = 5;

/// The mean held-out log-likelihood for each k, or `None` where the rows left to some fold cannot
/// be fitted. Each fold is standardised by its own training rows.
pub(super) fn log_likelihoods(
    options: &Options,
    rows: &Thin<f64>,
    range: RangeInclusive<usize>,
) -> Vec<Option<f64>> {
    let retained: Vec<usize> =
        (0..rows.nrows()).filter(|&row| options.missing.keeps(rows.row(row))).collect();
    let order = Vec::from_iter(
        Seed(options.seed).permutation(retained.len()).into_iter().map(|index| retained[index]),
    );
    let mut totals = vec![Some(0.0); range.clone().count()];
    for fold in 0..FOLDS {
        let held = fold * order.len() / FOLDS..(fold + 1) * order.len() / FOLDS;
        let training = rows.select_rows(&[&order[..held.start], &order[held.end..]].concat());
        let (sample, test) =
            (Sample::new(&training.as_mat().into(), options), rows.select_rows(&order[held]));
        for (total, factors) in totals.iter_mut().zip(range.clone()) {
            *total = total.and_then(|total| {
                let model = fit_with(options, sample.as_ref().ok()?, factors).ok()?.model;
                Some(
                    total
                        + model.log_likelihoods(test.as_mat()).ok()?.iter().sum::<f64>()
                            / order.len() as f64,
                )
            });
        }
    }
    totals
}
