//! Each way a fit can end, on a solver whose every value is known.

use std::ops::ControlFlow;
use std::time::Duration;

use fit_core::{FitLoop, OptionError, Progress, Run, Solver, Step, Stop, StopRule, has_plateaued};

/// Halves the distance to `limit` at each step, until `last_step` says otherwise.
struct Halving {
    limit: f64,
    distance: f64,
    steps_left: usize,
    last_step: Step,
}

fn towards(limit: f64) -> Halving {
    Halving { limit, distance: 1.0, steps_left: usize::MAX, last_step: Step::Moved }
}

impl Solver for Halving {
    fn objective(&self) -> f64 {
        self.limit + self.distance
    }

    fn step(&mut self) -> Step {
        if self.steps_left == 0 {
            return self.last_step;
        }
        (self.distance, self.steps_left) = (self.distance / 2.0, self.steps_left - 1);
        Step::Moved
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        has_plateaued(history, tolerance, 1.0)
    }

    fn relative_error(&self) -> Option<f64> {
        Some(self.objective())
    }

    fn relative_change(&self) -> Option<f64> {
        Some(if self.steps_left == 0 { 0.0 } else { self.distance })
    }
}

fn ending(rule: StopRule, mut solver: Halving) -> (Stop, usize) {
    let run = FitLoop::new(rule, &mut ()).unwrap().run(&mut solver);
    assert_eq!(run.objective(), solver.objective());
    (run.stop, run.iterations())
}

#[test]
fn each_rule_ends_the_fit_at_the_right_iteration() {
    let rule = StopRule::default();
    // Five iterations gain 31 · 2⁻ⁱ, which is under 5 · 10⁻⁴ from i = 16.
    assert_eq!(ending(rule, towards(0.0)), (Stop::Converged, 16));
    assert_eq!(
        ending(StopRule { max_iterations: 16, ..rule }, towards(0.0)),
        (Stop::Converged, 16)
    );
    assert_eq!(
        ending(StopRule { max_iterations: 3, ..rule }, towards(0.0)),
        (Stop::IterationLimit, 3)
    );
    assert_eq!(
        ending(StopRule { max_iterations: 0, ..rule }, towards(0.0)),
        (Stop::IterationLimit, 0)
    );
    assert_eq!(
        ending(StopRule { error_target: Some(1.25), ..rule }, towards(1.0)),
        (Stop::ErrorTarget, 2)
    );
    assert_eq!(
        ending(StopRule { factor_change: Some(0.1), ..rule }, towards(0.0)),
        (Stop::FactorChange, 4)
    );
    assert_eq!(
        ending(StopRule { time_limit: Some(Duration::ZERO), ..rule }, towards(0.0)),
        (Stop::TimeLimit, 0)
    );
}

#[test]
fn the_solver_can_end_the_fit() {
    let after_two = |last_step| Halving { steps_left: 2, last_step, ..towards(0.0) };
    assert_eq!(ending(StopRule::default(), after_two(Step::PrecisionLimit)), (Stop::Converged, 3));
    assert_eq!(ending(StopRule::default(), after_two(Step::Failed)), (Stop::Stalled, 3));
}

#[test]
fn a_discarded_trial_is_not_a_small_change() {
    let rule = StopRule { factor_change: Some(0.1), max_iterations: 3, ..StopRule::default() };
    let stuck = Halving { steps_left: 0, last_step: Step::Rejected, ..towards(0.0) };
    assert_eq!(ending(rule, stuck), (Stop::IterationLimit, 3));
}

fn best_of(fit_loop: &mut FitLoop<'_>, limits: &[f64]) -> Result<Run, Box<dyn std::error::Error>> {
    fit_loop.best_of(limits.len(), |start| Ok(towards(limits[start]))).map(|(_, run)| run)
}

#[test]
fn the_best_start_is_kept_and_all_are_reported() {
    let mut observer = ();
    let mut fit_loop = FitLoop::new(StopRule::default(), &mut observer).unwrap();
    let run = best_of(&mut fit_loop, &[3.0, 1.0, 2.0, 1.0]).unwrap();
    let report = fit_loop.report::<()>(run, 1.0, Vec::new());
    assert_eq!((report.best_start, report.history[0], report.converged()), (1, 2.0, true));
    assert_eq!(
        report.start_objectives.iter().map(|o| o.round()).collect::<Vec<_>>(),
        [3.0, 1.0, 2.0, 1.0]
    );
}

#[test]
fn cancelling_a_later_start_keeps_the_best_so_far() {
    let mut seen = Vec::new();
    let mut observer = |progress: &Progress| {
        seen.push((progress.start, progress.iteration, progress.objective));
        if progress.start == 1 && progress.iteration == 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut fit_loop = FitLoop::new(StopRule::default(), &mut observer).unwrap();
    let run = best_of(&mut fit_loop, &[1.0, 2.0, 0.0]).unwrap();
    assert_eq!((run.start, run.stop), (0, Stop::Cancelled));
    assert_eq!(seen[17..], [(1, 0, 3.0), (1, 1, 2.5), (1, 2, 2.25)]);
}

#[test]
fn bad_settings_are_named() {
    let rule = StopRule { tolerance: f64::NAN, ..StopRule::default() };
    let message = FitLoop::new(rule, &mut ()).err().unwrap().to_string();
    assert_eq!(message, "`tolerance` must be a finite number, zero or more, got NaN");
    let error = best_of(&mut FitLoop::new(StopRule::default(), &mut ()).unwrap(), &[]).unwrap_err();
    assert_eq!(error.downcast::<OptionError>().unwrap().name, "starts");
}

#[test]
fn all_ranks_stop_when_one_is_out_of_time() {
    let endings = linalg_core::cluster::testing::on_threads(3, |cluster| {
        let time_limit = Some(Duration::from_secs([3600, 0, 3600][cluster.rank()]));
        let (rule, observer) = (StopRule { time_limit, ..StopRule::default() }, &mut ());
        let mut fit_loop = FitLoop::new(rule, observer).unwrap().across(cluster.clone());
        let run = fit_loop.run(&mut towards(0.0));
        (run.stop, run.iterations())
    });
    assert_eq!(endings, [(Stop::TimeLimit, 0); 3]);
}
