//! The means and covariances of greatest likelihood for a table with missing values, by EM (Dempster, Laird
//! and Rubin, 1977). No factor model can be more likely, so they are what its fit is tested against.

use std::f64::consts::TAU;

use fit_core::{FitLoop, Solver, Step, StopRule};
use linalg_core::faer::Mat;
use linalg_core::{Cholesky, GramSum, Thin, blocks, dot, inner_product, invert_in_place, sweep};

use super::{Correlations, DEPENDENCE, pairs, standardised};
use crate::incomplete::{Table, take_missing};
use crate::{FaError, Fault, Warning};

/// The data say nothing of the correlation of two variables that no row has both of. That is rejected,
/// unless the result `may_be_start` for a fit to the rows themselves.
pub(crate) fn estimate(table: &Table, may_be_start: bool) -> Result<Correlations, FaError> {
    let (samples, size) = (table.values.nrows(), table.values.ncols());
    let shared_rows = table.gram(1, |_, _| 1.0)?;
    let unseen: Vec<[usize; 2]> =
        pairs(size).filter(|&index| shared_rows[index] == 0.0).map(Into::into).collect();
    if let (Some(&pair), false) = (unseen.first(), may_be_start) {
        return Err(Fault::NoOverlap.of(pair));
    }
    // The table is standardised, so this start is the best model of uncorrelated variables.
    let start = Normal { mean: vec![0.0; size], covariance: Mat::identity(size, size) };
    let (uncorrelated, next) = start.improved(&table.values).expect("the identity is regular");
    let mut em = Em {
        values: &table.values,
        log_likelihood: uncorrelated,
        estimate: next,
        change: f64::INFINITY,
    };
    let rule = StopRule { tolerance: 1e-8, max_iterations: 1000, ..StopRule::default() };
    let run = FitLoop::new(rule, &mut ())?.run(&mut em);

    let Normal { mean, covariance } = em.estimate;
    let deviations: Vec<f64> = (0..size).map(|j| covariance[(j, j)].sqrt()).collect();
    let units = table.units.shifted(&mean).stretched(&deviations);
    let mut correlations = Correlations::new(
        standardised(covariance.as_ref(), &deviations),
        samples,
        units,
        table.dropped,
    );
    correlations.bounds = Some((em.log_likelihood, uncorrelated));
    if let Some(&first) = unseen.first() {
        correlations.mark_as_start();
        correlations.warnings.push(Warning::UnseenPairs { first, count: unseen.len() });
    } else if !run.stop.is_converged() && correlations.log_determinant.take().is_some() {
        correlations.warnings.push(Warning::UnsettledCorrelations);
    }
    Ok(correlations)
}

struct Normal {
    mean: Vec<f64>,
    covariance: Mat<f64>,
}

impl Normal {
    /// Its log-likelihood for each sample, and the estimate that one step of EM gives.
    ///
    /// With P the inverse covariance, the missing values m of a row have covariance Pₘₘ⁻¹ and mean −Pₘₘ⁻¹Pₘₒxₒ.
    fn improved(&self, values: &Thin<f64>) -> Option<(f64, Self)> {
        let (samples, size) = (values.nrows() as f64, values.ncols());
        let factor = Cholesky::new(self.covariance.as_ref(), DEPENDENCE).ok()?;
        let (precision, log_determinant) = (factor.inverse(), factor.log_determinant());
        let ((products, totals), (uncertainty, constants)) =
            sweep(values.square_chunks(), (), |rows, ()| {
                let (mut products, mut totals) = (GramSum::new(size), vec![0.0; size]);
                let (mut uncertainty, mut constants) = (Thin::<f64>::zeros(size, size), 0.0);
                let (mut filled, mut missing_values) = (Thin::zeros(96, size), Vec::new());
                let mut imputer = Imputer {
                    precision: &precision,
                    covariance: Thin::zeros(0, 0),
                    pulls: Vec::new(),
                };
                for block in blocks(rows, 96) {
                    for (local, row) in block.clone().enumerate() {
                        let x = filled.row_mut(local);
                        x.iter_mut()
                            .zip(values.row(row))
                            .zip(&self.mean)
                            .for_each(|((x, value), mean)| *x = value - mean);
                        take_missing(x, &mut missing_values);
                        constants +=
                            log_determinant + (size - missing_values.len()) as f64 * TAU.ln();
                        if !missing_values.is_empty() {
                            constants += imputer.fill(x, &missing_values, &mut uncertainty);
                        }
                        totals.iter_mut().zip(x).for_each(|(total, x)| *total += *x);
                    }
                    products.add_wide(filled.rows(0..block.len()));
                }
                ((products, totals), (uncertainty, constants))
            });

        let products = products.finish();
        let log_likelihood =
            -0.5 * (constants + inner_product(precision.as_ref(), products.as_ref())) / samples;
        let entry = |i, j| {
            (products[(i, j)] + uncertainty[(i, j)] - totals[i] * totals[j] / samples) / samples
        };
        let mean =
            self.mean.iter().zip(&totals).map(|(mean, total)| mean + total / samples).collect();
        log_likelihood
            .is_finite()
            .then(|| (log_likelihood, Self { mean, covariance: Mat::from_fn(size, size, entry) }))
    }
}

/// Buffers for filling one row's missing values after another.
struct Imputer<'a> {
    precision: &'a Mat<f64>,
    covariance: Thin<f64>,
    pulls: Vec<f64>,
}

impl Imputer<'_> {
    /// Puts their expected values in the `missing_values` of `x`, adds their covariance to `uncertainty`, and
    /// returns ln det Pₘₘ.
    fn fill(
        &mut self,
        x: &mut [f64],
        missing_values: &[usize],
        uncertainty: &mut Thin<f64>,
    ) -> f64 {
        let covariance = &mut self.covariance;
        covariance.reset(missing_values.len(), missing_values.len());
        self.pulls.clear();
        for (a, &i) in missing_values.iter().enumerate() {
            let column = self.precision.col_as_slice(i);
            covariance
                .row_mut(a)
                .iter_mut()
                .zip(missing_values)
                .for_each(|(entry, &j)| *entry = column[j]);
            self.pulls.push(dot(column, x));
        }
        let Some(log_determinant) = invert_in_place(covariance.view_mut()) else { return f64::NAN };
        for (a, &i) in missing_values.iter().enumerate() {
            x[i] = -dot(covariance.row(a), &self.pulls);
            let sums = uncertainty.row_mut(i);
            missing_values.iter().zip(covariance.row(a)).for_each(|(&j, entry)| sums[j] += entry);
        }
        log_determinant
    }
}

struct Em<'a> {
    values: &'a Thin<f64>,
    /// Of the estimate before this one.
    log_likelihood: f64,
    estimate: Normal,
    change: f64,
}

impl Solver for Em<'_> {
    fn objective(&self) -> f64 {
        -self.log_likelihood
    }

    fn step(&mut self) -> Step {
        let Some((log_likelihood, next)) = self.estimate.improved(self.values) else {
            return Step::Failed;
        };
        self.change = (&next.covariance - &self.estimate.covariance).norm_max();
        // On the way to a singular matrix the entries settle while the likelihood goes on rising.
        self.change = self.change.max(log_likelihood - self.log_likelihood);
        (self.log_likelihood, self.estimate) = (log_likelihood, next);
        Step::Moved
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.change < tolerance
    }
}
