//! Plain NMF as an estimator: its capabilities, and its part of the pipeline.

use fit_core::{Capabilities, Estimator, Feature, FitLoop, Observer, Run, StopRule};
use linalg_core::{Observed, Real};
use nmf_init::Factors;

use crate::canonical::{Finished, create_prior};
use crate::diagnostics::diagnose;
use crate::online::fit_in_batches;
use crate::pipeline::run_pipeline;
use crate::precision::needs_f64;
use crate::ridge_initialization::RidgeInitialization;
use crate::search::find_factors;
use crate::shrinkage::Shrinkage;
use crate::{
    Factorization, Family, Fit, Method, NmfError, Options, Problem, Requirements, ValidatedInput,
};

impl<M: Method> Estimator for Factorization<M> {
    type Fit<T: Real> = Fit<T>;
    type Error = NmfError;

    fn capabilities(&self) -> Capabilities {
        use Feature::{Device, Distributed, MissingValues, Online};
        let method = &self.method;
        self.options
            .loss
            .capabilities()
            .without_if(!method.handles_missing(), "by this solver", [MissingValues])
            .without_if(!method.handles_distributed(), "by this solver", [Distributed])
            .without_if(!method.handles_device(), "by this solver", [Device])
            // The running sums stand for the loss alone, and the earlier rows are gone.
            .without_if(
                !method.declarations().has_plain_rows(),
                "with a declared penalty or coupled rows",
                [Online],
            )
    }

    fn stop_rule(&self) -> StopRule {
        self.options.stop
    }

    fn describe_options(&self) -> String {
        let options =
            Options { stop: StopRule::default(), specified: Default::default(), ..self.options };
        format!("{options:?} {:?} {}", self.method.style(options.loss), self.known.describe())
    }

    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, NmfError> {
        run_pipeline(self, x, fit_loop)
    }

    fn run_online<T: Real>(
        &self,
        x: &Observed<'_, T>,
        batch_rows: usize,
        observer: &mut dyn Observer,
    ) -> Result<Fit<T>, NmfError> {
        fit_in_batches(self, (&mut None, &mut Default::default()), x, batch_rows, observer)
    }
}

impl<M: Method> Family for Factorization<M> {
    fn requirements(&self) -> Result<Requirements<'_>, NmfError> {
        let Options { rank: component_count, starts, clip_negative, loss, penalty, .. } =
            self.options;
        loss.check()?;
        penalty.check()?;
        self.method.style(loss)?;
        let declarations = self.method.declarations();
        declarations.validate_options(&self.options)?;
        Ok(Requirements {
            component_count,
            starts,
            factor_pairs: 5,
            has_f64_factors: false,
            signs: declarations.signs,
            clip_negative,
            allows_negative_noise: false,
            known: &self.known,
        })
    }

    fn solve<T: Real>(
        &self,
        input: &ValidatedInput<'_, T>,
        mut fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, NmfError> {
        let Self { method, options, .. } = self;
        let x = &input.original;
        if let Some(device) = x.zero_filled().device() {
            method.check_device(device, options)?;
        }
        let style = method.style(options.loss)?;
        let (mut problem, mut first_factors) = (Problem::new(x, input.data.clone(), self)?, None);
        // The solvers without momentum stay as they were published, and an absolute penalty depends
        // on a scale that this initialization does not keep.
        if style.extrapolated && Shrinkage::is_needed(&problem, options.rank) {
            let (shrinkage, factors) = Shrinkage::estimate(self, &problem)?;
            first_factors = Some(factors);
            problem = problem.with_shrinkage(shrinkage);
        } else if x.missing_mask().is_some() && style.extrapolated && !problem.depends_on_scale() {
            let RidgeInitialization { factors, ridge } = RidgeInitialization::new(self, &problem)?;
            first_factors = Some(factors);
            if !problem.is_penalized() {
                problem = problem.with_ridge(ridge);
            }
        }
        let is_widened =
            style.extrapolated && x.missing_mask().is_none() && needs_f64(x.zero_filled());
        let (factors, run) = if is_widened {
            let values = x.zero_filled().map_indexed::<f64>(|_, _, value| value)?;
            let data = self
                .requirements()?
                .validate_data(values.view())?
                .with_data_scale(input.data.data_scale());
            let (Factors { w, ht }, run) = find_factors(
                self,
                &Problem::new(&values.view().into(), data, self)?,
                None,
                &mut fit_loop,
            )?;
            (Factors { w: w.cast(), ht: ht.cast() }, run)
        } else {
            find_factors(self, &problem, first_factors, &mut fit_loop)?
        };
        let finished =
            Finished::new(self, x, &problem, factors, (options.final_solve, is_widened))?;
        build_fit(method, &problem, finished, (fit_loop, run))
    }
}

/// Measures the result, and reports on it.
pub(crate) fn build_fit<T: Real>(
    method: &impl Method,
    problem: &Problem<'_, T>,
    Finished { mut model, weights, scaled, weight_scales }: Finished<T>,
    (fit_loop, run): (FitLoop<'_>, Run),
) -> Result<Fit<T>, NmfError> {
    let objective = problem.compute_objective_of(method, &scaled);
    let relative_error = problem.relative_error(&scaled, objective);
    if problem.observed().missing_mask().is_none() {
        model.projection.prior = create_prior(problem, &scaled, objective.loss, &weight_scales);
    }
    let warnings = diagnose(problem, &scaled, objective.loss);
    let loss = objective.loss * problem.objective_scale();
    let objective = objective.total() * problem.objective_scale();
    if !(objective.is_finite() && relative_error.is_finite()) {
        return Err(NmfError::Overflow { float: T::NAME });
    }
    let report = fit_loop.report(run, objective, warnings);
    Ok(Fit { model, weights, relative_error, loss, report })
}
