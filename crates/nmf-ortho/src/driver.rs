//! Orthogonal NMF as an estimator: its capabilities, and its part of the pipeline.

use fit_core::{Capabilities, Estimator, Feature, FitLoop, OptionError, Run, StopRule};
use linalg_core::{Observed, Real, in_pool};
use nmf_core::support::{run_pipeline, with_completed_data};
use nmf_core::{Family, Refiner, Requirements, Signs, Start, ValidatedInput};
use nmf_init::NonNegative;

use crate::counts::Counts;
use crate::finishing::Solution;
use crate::masked::Masked;
use crate::problem::Problem;
use crate::starting::Starter;
use crate::{Fit, Options, OrthoError, OrthoNmf, Orthogonal, Solver};

impl Estimator for OrthoNmf {
    type Fit<T: Real> = Fit<T>;
    type Error = OrthoError;

    fn capabilities(&self) -> Capabilities {
        use Feature::{Device, Distributed, Online};
        let Options { orthogonal, start, batch_size, .. } = self.options;
        // These solve for, or pick, whole rows of Xᵀ, and no rank has one.
        let needs_whole_rows =
            start.is_some_and(|start| start.has_zeros() && start != Start::Nndsvd);
        Capabilities::all("orthogonal NMF")
            // A column of W is constrained over all the rows, including those that a stream has dropped.
            .without([Online])
            .without_if(batch_size.is_some(), "with a batch size", [Device, Distributed])
            .without_if(
                self.options.chosen_solver() == Solver::Lagrangian,
                "by the lagrangian solver",
                [Distributed],
            )
            .without_if(
                orthogonal == Orthogonal::Components && needs_whole_rows,
                "of the components from this start",
                [Distributed],
            )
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
    ) -> Result<Fit<T>, OrthoError> {
        run_pipeline(self, x, fit_loop)
    }
}

impl Family for OrthoNmf {
    fn requirements(&self) -> Result<Requirements<'_>, OrthoError> {
        self.options.check()?;
        if self.known.fixed.is_some() {
            let name = "fixed_components";
            return Err(OptionError {
                name,
                requirement: "empty in an orthogonal NMF",
                value: self.known.fixed_count() as f64,
            }
            .into());
        }
        Ok(Requirements {
            component_count: self.options.rank,
            starts: self.options.starts,
            factor_pairs: 8,
            has_f64_factors: false,
            signs: Signs::NON_NEGATIVE,
            clip_negative: self.options.clip_negative,
            allows_negative_noise: false,
            known: &self.known,
        })
    }

    fn solve<T: Real>(
        &self,
        input: &ValidatedInput<'_, T>,
        mut fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, OrthoError> {
        let Options { rank: component_count, orthogonal, seed, .. } = self.options;
        let input = match orthogonal {
            Orthogonal::Weights => input,
            Orthogonal::Components => &ValidatedInput {
                original: input.original.transposed(),
                data: input.data.transposed(),
            },
        };
        let max_count = input.data.matrix().total_shape().0;
        if component_count > max_count {
            return Err(OrthoError::ComponentCount { orthogonal, component_count, max_count });
        }
        let run_starts =
            |completed: &NonNegative<'_, T>| self.run_starts(input, completed, &mut fit_loop);
        let (solution, run) = with_completed_data(input, (component_count, seed), run_starts)??;
        Ok(solution.build_fit(&self.options, input, (fit_loop, run)))
    }
}

impl OrthoNmf {
    /// Returns the best start. `completed` is the data of `input`, with any missing values imputed.
    fn run_starts<T: Real>(
        &self,
        input: &ValidatedInput<'_, T>,
        completed: &NonNegative<'_, T>,
        fit_loop: &mut FitLoop<'_>,
    ) -> Result<(Solution<T>, Run), OrthoError> {
        let options = &self.options;
        let problem = Problem {
            data_scale: completed.data_scale(),
            l2: options.l2,
            ..Problem::new(completed.matrix().clone())
        };
        let counts = (!options.loss.is_frobenius()).then(|| Counts::new(&problem, completed));
        let mut starter = Starter::new(self, completed, &problem, counts.as_ref());
        // An initialization is many short sweeps, each of which would otherwise have to wake the pool.
        let mut create_solver = |index| in_pool(|| starter.create_solver(index));
        let x = input.scaled();
        if x.missing_mask().is_none() {
            let (best, run) = fit_loop.best_of(options.starts, create_solver)?;
            return Ok((best.finish(options), run));
        }
        let masked = Masked::new(options, &x, &input.data);
        let (best, run) = fit_loop.best_of(options.starts, |index| {
            let mut solver = create_solver(index)?;
            FitLoop::run_unobserved(Options::default_stop_rule(), &mut solver);
            Ok::<_, OrthoError>(Refiner::new(&x, &masked, solver.finish(options).factors))
        })?;
        Ok((masked.finish(best.finish()), run))
    }
}
