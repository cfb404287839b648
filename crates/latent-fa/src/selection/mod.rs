//! Choosing the number of factors.

mod cross_validation;
mod parallel;
mod scree;

use std::ops::RangeInclusive;

use fit_core::FitLoop;
use linalg_core::Thin;
use serde::{Deserialize, Serialize};

use crate::driver::{self, degrees_of_freedom, fit_sample, parameters};
use crate::sample::Sample;
use crate::{
    ChiSquare, Correlations, FaError, FactorAnalysis, Fault, Fit, FitIndices, Options, Warning,
};

/// The evidence for each number of factors in a range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// By rising k.
    pub candidates: Vec<Candidate>,
    /// Each k that is left out because its likelihood has no maximum, with the variables to blame.
    pub unbounded: Vec<(usize, Vec<usize>)>,
    /// The k that each rule picks.
    pub suggestions: Suggestions,
}

/// The evidence for one number of factors. The fields are those of a [`Fit`] unless described.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented at `Fit`")]
pub struct Candidate {
    pub factors: usize,
    /// `None`, as are the next two, for smoothed correlations.
    pub log_likelihood: Option<f64>,
    pub aic: Option<f64>,
    pub bic: Option<f64>,
    pub indices: Option<FitIndices>,
    pub rmsr: Option<f64>,
    /// The likelihood ratio against the candidate before. Its χ² distribution is only nominal, and
    /// it asks for too many factors.
    pub improvement: Option<ChiSquare>,
    /// The mean log-likelihood of rows held out in five folds. It needs rows of continuous data.
    pub cross_validated: Option<f64>,
    /// The k-th eigenvalue of the correlation matrix.
    pub eigenvalue: f64,
    /// The 95th percentile of that eigenvalue for unrelated variables (Horn, 1965).
    pub chance_eigenvalue: f64,
    pub converged: bool,
    pub warnings: Vec<Warning>,
}

/// The k that each rule picks within the range. A pick at the top of the range may be too low.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suggestions {
    /// The lowest AIC.
    pub aic: Option<usize>,
    /// The lowest BIC.
    pub bic: Option<usize>,
    /// The first k whose test of fit passes at 5%.
    pub test_of_fit: Option<usize>,
    /// The highest held-out likelihood.
    pub cross_validation: Option<usize>,
    /// Parallel analysis: how many leading eigenvalues exceed chance. It can be below the range.
    pub parallel_analysis: usize,
}

impl FactorAnalysis {
    /// The most factors that this many `samples` and `variables` identify, or 1 if they identify none.
    pub fn max_identified(&self, samples: usize, variables: usize) -> usize {
        let is_identified = |&factors: &usize| {
            degrees_of_freedom(variables, parameters(self.options().method, variables, factors))
                >= 0.0
        };
        (1..=driver::max_factors((samples, variables)))
            .take_while(is_identified)
            .last()
            .unwrap_or(1)
    }
}

pub(crate) fn check(
    options: &Options,
    shape: (usize, usize),
    range: &RangeInclusive<usize>,
) -> Result<(), FaError> {
    if range.is_empty() {
        return Err(FaError::EmptyRange);
    }
    [*range.start(), *range.end()].into_iter().try_for_each(|factors| {
        driver::check(&Options { factors, lenient: false, ..*options }, shape)
    })
}

/// Unrotated, since no rotation changes the fit.
fn fit_with(options: &Options, sample: &Sample, factors: usize) -> Result<Fit, FaError> {
    fit_sample(
        &Options { factors, rotation: None, ..*options },
        None,
        sample,
        FitLoop::new(options.stop_rule(), &mut ())?,
    )
}

pub(crate) fn compare(
    options: &Options,
    sample: &Sample,
    rows: Option<&Thin<f64>>,
    range: RangeInclusive<usize>,
) -> Result<Comparison, FaError> {
    let (mut fits, mut unbounded) = (Vec::new(), Vec::new());
    for factors in range.clone() {
        match fit_with(options, sample, factors) {
            Err(FaError::Variables { fault: Fault::Dependent, variables }) => {
                unbounded.push((factors, variables))
            }
            fit => fits.push(fit?),
        }
    }
    if let ([], [(_, variables), ..]) = (&fits[..], &unbounded[..]) {
        return Err(Fault::Dependent.of(variables.clone()));
    }
    let has_likelihood = !sample.correlations().is_some_and(Correlations::is_smoothed);
    let held_out = rows
        .filter(|_| !options.ordinal)
        .map(|rows| cross_validation::log_likelihoods(options, rows, range.clone()));
    let (eigenvalues, chance) = parallel::eigenvalues(options, sample, rows, *range.end())?;

    let candidate = |(index, fit): (usize, &Fit)| {
        let (factors, correlations) = (fit.model.component_count(), sample.correlations());
        let improvement = |fewer: &Fit| {
            let gain = 2.0 * fit.samples as f64 * (fit.log_likelihood - fewer.log_likelihood);
            ChiSquare::new(gain, (fit.parameters - fewer.parameters) as f64)
        };
        Candidate {
            factors,
            log_likelihood: has_likelihood.then_some(fit.log_likelihood),
            aic: has_likelihood.then(|| fit.aic()),
            bic: has_likelihood.then(|| fit.bic()),
            indices: correlations.and_then(|all| fit.indices_against(all)),
            rmsr: correlations.map(|all| fit.rmsr_against(all)),
            improvement: fits[..index].last().filter(|_| has_likelihood).map(improvement),
            cross_validated: held_out.as_ref().and_then(|all| all[factors - range.start()]),
            eigenvalue: eigenvalues[factors - 1],
            chance_eigenvalue: chance[factors - 1],
            converged: fit.report.converged(),
            warnings: fit.report.warnings.clone(),
        }
    };
    let candidates: Vec<Candidate> = fits.iter().enumerate().map(candidate).collect();
    let lowest = |measure: fn(&Candidate) -> Option<f64>| {
        let measured = candidates
            .iter()
            .filter_map(|candidate| Some((measure(candidate)?, candidate.factors)));
        measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, factors)| factors)
    };
    let suggestions = Suggestions {
        aic: lowest(|candidate| candidate.aic),
        bic: lowest(|candidate| candidate.bic),
        test_of_fit: lowest(|candidate| {
            (candidate.indices?.test.p_value > 0.05).then_some(candidate.factors as f64)
        }),
        cross_validation: lowest(|candidate| Some(-candidate.cross_validated?)),
        parallel_analysis: eigenvalues
            .iter()
            .zip(&chance)
            .take_while(|(actual, chance)| actual > chance)
            .count(),
    };
    Ok(Comparison { candidates, unbounded, suggestions })
}
