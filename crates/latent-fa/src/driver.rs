//! A whole fit: check, extract, rotate, and look the result over.

use fit_core::{Capabilities, Estimator, Feature, FitLoop, StopRule};
use linalg_core::faer::Mat;
use linalg_core::{Cholesky, DataError, Matrix, Observed, Real, Thin};

use crate::correlation::{DEPENDENCE, combination};
use crate::extraction::{Extraction, extract};
use crate::rotation::empty_factors;
use crate::sample::{Moments, Sample};
use crate::screening::reject_correlations;
use crate::{
    Correlations, FaError, FactorAnalysis, Fault, Method, Model, Options, Report,
    RotationCriterion, SuspectedCodes, Warning,
};

/// The largest number of factors.
pub const MAX_FACTORS: usize = 1024;

/// The result of [`FactorAnalysis::fit`](crate::FactorAnalysis::fit).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// What was learnt.
    pub model: Model,
    /// The rows that were used.
    pub samples: usize,
    /// The Gaussian log-likelihood, as a mean over those rows, in the variables' own units.
    pub log_likelihood: f64,
    /// The number of free parameters, the means included.
    pub parameters: usize,
    /// The correlations that were analysed. They are not formed for more variables than rows.
    pub correlations: Option<Correlations>,
    /// How the extraction went. Its objective is the negated log-likelihood of the standardised
    /// variables or, for least squares, half the sum of the squared residuals.
    pub report: Report,
    pub(crate) discrepancy: Option<f64>,
    pub(crate) is_full_information: bool,
}

impl Estimator for FactorAnalysis {
    type Fit<T: Real> = Fit;
    type Error = FaError;

    fn capabilities(&self) -> Capabilities {
        Capabilities::all("factor analysis")
            // After one pass over the data, the iterations see only their correlations.
            .without([Feature::Online, Feature::Checkpoints, Feature::Device])
            .without_if(self.options.ordinal, "of ordinal items", [Feature::Distributed])
    }

    fn stop_rule(&self) -> StopRule {
        self.options.stop_rule()
    }

    fn describe_options(&self) -> String {
        let options =
            Options { tolerance: None, max_iterations: None, time_limit: None, ..self.options };
        format!("{:?}", self.clone().with_options(options))
    }

    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Fit, FaError> {
        let x = x.nan_filled();
        fit(self, x.total_shape(), &|| self.create_sample(&x), fit_loop)
    }
}

impl FactorAnalysis {
    /// The sample of rows `x`, in which NaN marks a missing value, unless they are not such rows.
    pub(crate) fn create_sample<T: Real>(&self, x: &Matrix<'_, T>) -> Result<Sample, FaError> {
        if !x.distribution().is_local() && x.any(f64::is_nan) {
            self.capabilities().require([Feature::MissingValues, Feature::Distributed])?;
        }
        reject_correlations(x)?;
        match self.screens_missing_codes.then(|| SuspectedCodes::find(x)).flatten() {
            Some(codes) if !self.options.lenient => Err(FaError::MissingCodes(codes)),
            suspected_codes => Ok(Sample { suspected_codes, ..Sample::new(x, &self.options)? }),
        }
    }
}

/// `create_sample` is called once the options are known to suit data of this `shape`.
pub(crate) fn fit(
    estimator: &FactorAnalysis,
    shape: (usize, usize),
    create_sample: &dyn Fn() -> Result<Sample, FaError>,
    fit_loop: FitLoop<'_>,
) -> Result<Fit, FaError> {
    let (options, criterion) = (&estimator.options, estimator.criterion.as_deref());
    check(options, shape)?;
    criterion.map_or(Ok(()), |criterion| criterion.validate_shape((shape.1, options.factors)))?;
    let sample = create_sample()?.starting_from(estimator.first_noise.as_deref())?;
    let mut fit = fit_sample(options, criterion, &sample, fit_loop)?;
    fit.correlations = sample.correlations().cloned();
    Ok(fit)
}

/// The most factors that can be fitted. With n − 1, the rows would be fitted exactly.
pub(crate) fn max_factors((samples, variables): (usize, usize)) -> usize {
    variables.saturating_sub(1).min(samples.saturating_sub(2)).min(MAX_FACTORS)
}

pub(crate) fn check(
    options: &Options,
    (samples, variables): (usize, usize),
) -> Result<(), FaError> {
    let (factors, max_count) = (options.factors, max_factors((samples, variables)));
    let is_excused = options.lenient && factors <= variables.min(MAX_FACTORS);
    if max_count == 0 {
        return Err(FaError::TooSmall { samples, variables });
    } else if !(1..=max_count).contains(&factors) && !is_excused {
        return Err(FaError::Factors { factors, max_count, samples, variables });
    }
    // The largest use is L-BFGS under full information: about 32 unpadded vectors of p·(k + 2) values.
    DataError::check_available_memory(
        32.0 * variables as f64 * (factors + 2) as f64 * size_of::<f64>() as f64,
    )?;
    Ok(options.check()?)
}

/// The fit, without its copy of the correlations.
pub(crate) fn fit_sample(
    options: &Options,
    criterion: Option<&dyn RotationCriterion>,
    sample: &Sample,
    mut fit_loop: FitLoop<'_>,
) -> Result<Fit, FaError> {
    let (samples, variables) = sample.moments.shape();
    check(options, (samples, variables))?;
    let asked = options.factors;
    let options = &Options { factors: asked.min(max_factors((samples, variables))), ..*options };
    let mut warnings = match &sample.moments {
        Moments::Square(correlations) => correlations.warnings().to_vec(),
        &Moments::Wide { dropped, .. } => {
            Vec::from_iter((dropped > 0).then_some(Warning::DroppedRows { rows: dropped }))
        }
    };
    warnings.extend(sample.suspected_codes.clone().map(Warning::MissingCodes));
    let is_likelihood = options.method.is_maximum_likelihood();
    for warning in warnings.iter().filter(|_| is_likelihood) {
        // With a factor for each of the others, the last is explained exactly.
        if let Warning::Dependent { variables } = warning
            && variables.len() <= options.factors + 1
        {
            return Err(Fault::Dependent.of(variables.clone()));
        }
    }

    let Extraction { factors, units, log_likelihood, discrepancy, run } =
        extract(sample, options, &mut fit_loop)?;
    let factors = factors.padded_to(asked);
    let empty = empty_factors(&factors.loadings).min(asked);
    let mut model = Model::canonical(factors, units);
    let heywood = if options.method == Method::Ppca { Vec::new() } else { model.heywood_cases() };
    if is_likelihood && !sample.correlations().is_some_and(Correlations::is_smoothed) {
        reject_collapse(&sample.moments, &heywood, options.factors)?;
    }
    let parameters = parameters(options.method, variables, options.factors);
    let identified = (0..options.factors + 1).rfind(|&factors| {
        degrees_of_freedom(variables, self::parameters(options.method, variables, factors)) >= 0.0
    });
    warnings.extend(
        identified
            .filter(|&max_count| max_count < options.factors)
            .map(|max_count| Warning::Unidentified { most: max_count }),
    );
    let constants = sample.constants.clone();
    warnings.extend((!constants.is_empty()).then_some(Warning::Constant { variables: constants }));
    warnings.extend((!heywood.is_empty()).then_some(Warning::Heywood { variables: heywood }));
    warnings.extend((empty > 0).then_some(Warning::EmptyFactors { factors: empty }));
    if let Some(rotation) = options.rotation {
        let (rotated, converged) = model.rotate(rotation, criterion, options.seed)?;
        model = rotated;
        warnings.extend((!converged).then_some(Warning::UnsettledRotation));
    }

    let (objective, is_full_information) = (run.objective(), sample.incomplete.is_some());
    let report = fit_loop.report(run, objective, warnings);
    Ok(Fit {
        model,
        samples,
        log_likelihood,
        parameters,
        correlations: None,
        report,
        discrepancy,
        is_full_information,
    })
}

/// The loadings, less the rotations that change nothing, and then the noise and the means.
pub(crate) fn parameters(method: Method, variables: usize, factors: usize) -> usize {
    let noise = if method == Method::Ppca { 1 } else { variables };
    variables * factors - factors * factors.saturating_sub(1) / 2 + noise + variables
}

/// The means and covariances, less the parameters.
pub(crate) fn degrees_of_freedom(variables: usize, parameters: usize) -> f64 {
    variables as f64 * (variables as f64 + 3.0) / 2.0 - parameters as f64
}

/// Rejects a fit that has spent its factors on variables which determine each other. Its likelihood
/// is then as high as the floor of the uniquenesses allows, and means nothing.
fn reject_collapse(moments: &Moments, heywood: &[usize], factors: usize) -> Result<(), FaError> {
    // Nearly exact data can make every variable a case, and the first few then tell.
    let heywood = &heywood[..heywood.len().min(4 * factors + 4)];
    let picks = Thin::from_fn(moments.shape().1, heywood.len(), |j, index| {
        f64::from(u8::from(j == heywood[index]))
    });
    let among: Mat<f64> = picks.cross(&moments.times(&picks));
    match Cholesky::new(among.as_ref(), DEPENDENCE) {
        Err(last) if last <= factors => Err(Fault::Dependent
            .of(combination(among.as_ref(), last).into_iter().map(|index| heywood[index]))),
        _ => Ok(()),
    }
}
