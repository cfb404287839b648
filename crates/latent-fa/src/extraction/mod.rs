//! Finding loadings L and uniquenesses Ψ such that R ≈ LLᵀ + Ψ.

mod bounded;
mod em;
mod factors;
mod full_information;
mod least_squares;
mod ppca;
mod profile;
mod spectrum;
mod starts;

use std::f64::consts::TAU;

use fit_core::{FitLoop, Run, Solver};
use linalg_core::{Thin, dot};

pub(crate) use factors::{Factors, squared_row_norms};
pub(crate) use spectrum::Spectrum;

use crate::incomplete::Table;
use crate::sample::{Moments, Sample};
use crate::units::Units;
use crate::{FaError, Method, Options};
use bounded::Bounded;
use em::{Em, log_likelihood};
use full_information::FullInformation;
use least_squares::{PrincipalAxis, Residual};
use profile::Profile;
use starts::first_uniquenesses;

pub(crate) struct Extraction {
    pub factors: Factors,
    pub units: Units,
    /// For each sample, in the caller's units.
    pub log_likelihood: f64,
    /// Twice its distance from the likelihood of unrestricted correlations, if they have one.
    pub discrepancy: Option<f64>,
    pub run: Run,
}

pub(crate) fn extract(
    sample: &Sample,
    options: &Options,
    fit_loop: &mut FitLoop<'_>,
) -> Result<Extraction, FaError> {
    match &sample.incomplete {
        Some(table) if options.factors > 0 => from_rows(sample, table, options, fit_loop),
        Some(_) => Err(FaError::NoFactors),
        None => from_moments(sample, options, fit_loop),
    }
}

fn from_rows(
    sample: &Sample,
    table: &Table,
    options: &Options,
    fit_loop: &mut FitLoop<'_>,
) -> Result<Extraction, FaError> {
    let (solver, run) = fit_loop.best_of(options.starts, |index| {
        let start = first_uniquenesses(sample, options, index);
        FullInformation::solver(
            table,
            &sample.moments,
            options.factors,
            options.min_uniqueness,
            start,
        )
    })?;
    let (mut factors, shifts) = solver.criterion.unpack(&solver.position);
    let units = table.units.shifted(&shifts).stretched(&factors.standardise());
    let bounds = sample.correlations().and_then(|all| all.log_determinant.and(all.bounds));
    let discrepancy = bounds.map(|(unrestricted, _)| 2.0 * (unrestricted + run.objective()));
    let log_likelihood =
        -run.objective() - dot(&solver.criterion.fractions, &logarithms(&table.units.scales));
    Ok(Extraction { factors: factors.oriented(), units, log_likelihood, discrepancy, run })
}

fn from_moments(
    sample: &Sample,
    options: &Options,
    fit_loop: &mut FitLoop<'_>,
) -> Result<Extraction, FaError> {
    let (moments, mut units) = (&sample.moments, sample.moments.units().clone());
    let (mut factors, run) = solve(sample, options, fit_loop)?;
    sample.constants.iter().for_each(|&j| factors.detach(j));
    let (standardised, variables) = (log_likelihood(moments, &factors), units.scales.len() as f64);
    let volume = sample.correlations().and_then(|all| all.log_determinant);
    let discrepancy =
        volume.map(|volume| -2.0 * standardised - variables * (TAU.ln() + 1.0) - volume);
    let log_likelihood = standardised - logarithms(&units.scales).iter().sum::<f64>();
    if options.method == Method::Ppca {
        // It alone implies other variances than the sample has.
        units = units.stretched(&factors.standardise());
    }
    Ok(Extraction { factors, units, log_likelihood, discrepancy, run })
}

fn solve(
    sample: &Sample,
    options: &Options,
    fit_loop: &mut FitLoop<'_>,
) -> Result<(Factors, Run), FaError> {
    let (moments, size, floor) = (&sample.moments, options.factors, options.min_uniqueness);
    let start = |index| first_uniquenesses(sample, options, index);
    let profile = |index| Profile::solver(moments, size, floor, start(index));
    let residual = || Residual::new(moments, size, floor);
    // Least squares fits only what is off the diagonal, and leaves the rest to the uniquenesses.
    let completed = |factors: Factors| {
        let uniquenesses =
            factors.communalities().iter().map(|common| (1.0 - common).max(floor)).collect();
        Factors { uniquenesses, ..factors }
    };
    let starts = options.starts;
    match options.method {
        _ if size == 0 => {
            let factors = independent(moments, options.method);
            let run = fit_loop.closed_form(-log_likelihood(moments, &factors));
            Ok((factors, run))
        }
        Method::MaximumLikelihood => {
            best(fit_loop, starts, profile, |solver| solver.evaluation.detail)
        }
        Method::Em => {
            let em = |index| Em::new(moments, profile(index).evaluation.detail, floor);
            best(fit_loop, starts, em, |solver| solver.factors.oriented())
        }
        Method::MinimumResidual => {
            let bounded = |index| Bounded::new(residual(), start(index));
            best(fit_loop, starts, bounded, |solver| completed(solver.evaluation.detail))
        }
        Method::PrincipalAxis => {
            let axes = |index| PrincipalAxis::new(residual(), &start(index));
            best(fit_loop, starts, axes, |solver| completed(solver.evaluation.detail))
        }
        Method::Ppca => {
            let factors =
                ppca::probabilistic_pca(moments, size, &moments.units().scales, floor, 0.0);
            let run = fit_loop.closed_form(-log_likelihood(moments, &factors));
            Ok((factors, run))
        }
    }
}

/// Noise alone, beside one empty factor.
fn independent(moments: &Moments, method: Method) -> Factors {
    let variances: Vec<f64> = moments.units().scales.iter().map(|scale| scale * scale).collect();
    let mean = dot(&variances, &moments.diagonal()) / variances.len() as f64;
    let unique = |variance: &f64| if method == Method::Ppca { mean / variance } else { 1.0 };
    Factors {
        loadings: Thin::zeros(variances.len(), 1),
        uniquenesses: variances.iter().map(unique).collect(),
    }
}

fn best<S: Solver>(
    fit_loop: &mut FitLoop<'_>,
    starts: usize,
    new_solver: impl Fn(usize) -> S,
    finish: impl FnOnce(S) -> Factors,
) -> Result<(Factors, Run), FaError> {
    let (solver, run) = fit_loop.best_of(starts, |index| Ok::<_, FaError>(new_solver(index)))?;
    Ok((finish(solver), run))
}

fn logarithms(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.ln()).collect()
}

#[cfg(test)]
mod tests {
    use linalg_core::Seed;

    use super::bounded::gradient_error;
    use super::*;
    use crate::FactorAnalysis;

    fn draws(seed: u64, count: usize, low: f64, high: f64) -> Vec<f64> {
        Seed(seed).uniform(1, count, low, high).row(0).to_vec()
    }

    #[test]
    fn gradients_match_finite_differences() {
        for (seed, (samples, variables)) in [(0, (60, 7)), (1, (9, 20)), (2, (300, 45))] {
            let mut x = Seed(seed).uniform::<f64>(samples, variables, -1.0, 1.0);
            x.update_rows(|_, row| (2..row.len()).for_each(|j| row[j] += row[j % 2]));
            let moments =
                Sample::new(&x.as_mat().into(), FactorAnalysis::new(2).options()).unwrap().moments;
            let psi = draws(seed, variables, 0.2, 0.9);
            let mut profile = Profile::solver(&moments, 2, 1e-6, psi.clone()).criterion;
            assert!(gradient_error(&mut profile, &logarithms(&psi)) < 1e-7);
            assert!(gradient_error(&mut Residual::new(&moments, 2, 1e-6), &psi) < 1e-7);

            x.update_rows(|i, row| {
                (0..row.len())
                    .filter(|j| (i + j * j) % 5 == 0 && i % 3 > 0)
                    .for_each(|j| row[j] = f64::NAN)
            });
            let position = draws(seed, 4 * variables, -1.0, 1.0);
            assert!(gradient_error(&mut FullInformation::new(&x, 2, 1e-6), &position) < 1e-7);
        }
    }
}
