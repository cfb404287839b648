//! The volume models as an estimator: their capabilities, and their part of the pipeline.

use fit_core::{Capabilities, Estimator, FitLoop, Observer, StopRule};
use linalg_core::{Observed, Real, Seed, Svd};
use nmf_core::support::{run_pipeline, with_completed_data};
use nmf_core::{Family, Refiner, Requirements, Signs, ValidatedInput};
use nmf_init::NonNegative;

use crate::admm::Admm;
use crate::alternation::Alternation;
use crate::finishing::Solution;
use crate::masked::Masked;
use crate::problem::Problem;
use crate::source::{RowSource, Sketch};
use crate::stages::{Iteration, Staged};
use crate::starting::{Starter, scale_fixed};
use crate::tiles::Constraint;
use crate::volume::Penalty;
use crate::{Criterion, Fit, Options, Solver, Stage, VolumeError, VolumeNmf};

/// Singular values found beyond the first k. They make the sketch, and show what the residual is like.
const SPARE_VALUES: usize = 12;
const SVD_PASSES: usize = 2;

impl Estimator for VolumeNmf {
    type Fit<T: Real> = Fit<T>;
    type Error = VolumeError;

    fn capabilities(&self) -> Capabilities {
        Capabilities::all("volume NMF")
    }

    fn stop_rule(&self) -> StopRule {
        self.options.stop
    }

    fn describe_options(&self) -> String {
        format!(
            "{:?} {}",
            Options { stop: StopRule::default(), ..self.options },
            self.known.describe()
        )
    }

    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, VolumeError> {
        run_pipeline(self, x, fit_loop)
    }

    fn run_online<T: Real>(
        &self,
        x: &Observed<'_, T>,
        batch_rows: usize,
        observer: &mut dyn Observer,
    ) -> Result<Fit<T>, VolumeError> {
        self.clone().online().fit(x, batch_rows, observer)
    }
}

impl Family for VolumeNmf {
    fn requirements(&self) -> Result<Requirements<'_>, VolumeError> {
        self.options.check()?;
        Ok(Requirements {
            component_count: self.options.rank,
            starts: self.options.starts,
            factor_pairs: 8,
            has_f64_factors: true,
            signs: Signs::NON_NEGATIVE,
            clip_negative: false,
            allows_negative_noise: true,
            known: &self.known,
        })
    }

    fn solve<T: Real>(
        &self,
        input: &ValidatedInput<'_, T>,
        mut fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, VolumeError> {
        let Options { criterion, rank: component_count, seed, .. } = self.options;
        let squares = input.data.matrix().sum_rows(|value| value * value);
        let solution = match scale_fixed(self, &input.data, &squares)? {
            // No volume is left to choose, so the weights are those of least squares.
            Some(ht) if ht.ncols() == component_count => {
                let penalty =
                    Penalty { criterion, lambda: 0.0, delta: 1e-9 * (1.0 + ht.gram().norm_max()) };
                Solution {
                    w: None,
                    ht,
                    penalty,
                    lambda_multiple: 0.0,
                    stages: Vec::new(),
                    run: None,
                }
            }
            fixed => with_completed_data(input, (component_count, seed), |data| {
                let starter = Starter { estimator: self, data, squares: &squares, fixed };
                self.run_starts(&input.scaled(), &starter, &mut fit_loop)
            })??,
        };
        Ok(solution.build_fit(self, input, &squares, fit_loop))
    }
}

impl VolumeNmf {
    /// Returns the best start. The data of `starter` are `observed`, with any missing values imputed.
    fn run_starts<T: Real>(
        &self,
        observed: &Observed<'_, T>,
        starter: &Starter<'_, T>,
        fit_loop: &mut FitLoop<'_>,
    ) -> Result<Solution, VolumeError> {
        let Options { rank: component_count, criterion, seed, solver, starts, stop, .. } =
            self.options;
        let data: &NonNegative<'_, T> = starter.data;
        let x = data.matrix();
        let (rows, cols) = x.total_shape();
        let svd = Svd::truncated(
            x,
            (component_count + SPARE_VALUES).min(rows).min(cols),
            SVD_PASSES,
            Seed(seed),
        );
        x.check_device()?;
        if svd.rank() < component_count {
            return Err(VolumeError::LowRank { component_count, actual: svd.rank() });
        }
        let sample_count = x
            .distribution()
            .sum(starter.squares.iter().filter(|&&square| square > 0.0).count() as f64);
        let (penalty, lambda_multiple) = choose_penalty(&self.options, &svd.values, sample_count);
        // It pays only where a product with it is much cheaper than one with the data.
        let sketch = (data.summary().nonzeros > 2 * svd.rank() * (rows + cols))
            .then(|| Sketch::new(x, &svd));
        drop(svd);

        let problem = Problem {
            source: x,
            half_square: 0.5 * data.summary().sum_of_squares,
            constraint: &Constraint::new(criterion, starter.squares),
            held: self.known.fixed_count(),
            penalty,
            past: None,
        };
        let objective_scale = data.data_scale().powi(2);
        let create_solver = |index, rule| {
            let iteration: Box<dyn Iteration> = match solver {
                Solver::Gradient => Box::new(Alternation::new(starter.pair(index)?)),
                Solver::Admm => Box::new(Admm::new(starter.pair(index)?)),
            };
            let sketch = sketch.as_ref().map(|sketch| sketch as &dyn RowSource);
            Ok::<_, VolumeError>(Staged::new(iteration, problem, sketch, rule, objective_scale))
        };
        let (factors, stages, run) = if observed.missing_mask().is_none() {
            let (best, run) = fit_loop.best_of(starts, |index| create_solver(index, stop))?;
            (best.iteration.pair().to_factors(), best.stages, run)
        } else {
            let masked = Masked { x: observed, problem, objective_scale };
            let (best, run) = fit_loop.best_of(starts, |index| {
                let mut staged = create_solver(index, Options::default_stop_rule())?;
                FitLoop::run_unobserved(Options::default_stop_rule(), &mut staged);
                Ok::<_, VolumeError>(Refiner::new(
                    observed,
                    &masked,
                    staged.iteration.pair().to_factors(),
                ))
            })?;
            (best.finish(), vec![Stage { first: 0, share: 1.0, is_exact: true }], run)
        };
        let w = (criterion != Criterion::MinVol).then_some(factors.w);
        Ok(Solution { w, ht: factors.ht, penalty, lambda_multiple, stages, run: Some(run) })
    }
}

/// λ and δ for the scaled data, from their singular `values`; and λ as the caller would give it.
fn choose_penalty(options: &Options, values: &[f64], samples: f64) -> (Penalty, f64) {
    let Options { criterion, rank: component_count, .. } = *options;
    let weakest = values[component_count - 1];
    let spare = |value: Option<&f64>| value.map_or(0.0, |&value| value).max(1e-3 * weakest);
    let (reconstruction_error, noise) =
        (spare(values.get(component_count)), spare(values[component_count..].last()));
    // White noise has a flat tail of singular values, and spreads the samples beyond the true
    // components. A falling tail is structure that the model lacks, which a stronger volume overrules.
    let structure = (0.5 * reconstruction_error / noise).min(4.0);
    let (lambda, delta, delta_unit) = match criterion {
        Criterion::MinVol => (0.1, 0.1, weakest * weakest / samples),
        Criterion::MaxVol => (0.2, 1e-3, samples / component_count as f64),
        Criterion::NormalizedMaxVol => (structure, 0.5, 1.0),
    };
    let multiple = options.lambda.unwrap_or(lambda);
    (
        Penalty {
            criterion,
            lambda: multiple * weakest * reconstruction_error,
            delta: options.delta.unwrap_or(delta) * delta_unit,
        },
        multiple,
    )
}
