//! Ways to lower `½wᵀGw − cᵀw` over `w ≥ 0` for every row `w` of a factor.

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Quadratic, Real, Thin, sweep, symmetric_eigen, vectorized};

use crate::Solver;

const SWEEPS: usize = 3;
/// How much of their old values Adam's two moments keep.
const MEMORY: [f64; 2] = [0.9, 0.999];

/// A step rule, with what it remembers of each entry's gradients.
pub struct Stepper<T: Real> {
    solver: Solver,
    /// The size of a typical entry, which sets the adaptive rules' rates.
    typical: f64,
    /// Of the gradients and of their squares. They have no rows unless the rule is adaptive.
    moments: [Thin<T>; 2],
    steps: i32,
}

impl<T: Real> Stepper<T> {
    pub fn new(solver: Solver, (rows, component_count): (usize, usize), typical: f64) -> Self {
        let rows = if matches!(solver, Solver::Adagrad | Solver::Adam) { rows } else { 0 };
        Self {
            solver,
            typical,
            moments: [(); 2].map(|()| Thin::zeros(rows, component_count)),
            steps: 0,
        }
    }

    pub fn is_adaptive(&self) -> bool {
        matches!(self.solver, Solver::Adagrad | Solver::Adam)
    }

    pub fn follows_gradient(&self) -> bool {
        self.solver != Solver::Penalty
    }

    /// A step on `factor`, with `c` from the rows of `cross`, at `pace` times the rule's own length.
    pub fn step(&mut self, factor: &mut Thin<T>, cross: &Thin<T>, hessian: &Mat<f64>, pace: f64) {
        self.count_step();
        let tiny = T::from_f64(T::MIN_POSITIVE.sqrt());
        match self.solver {
            Solver::Adagrad => {
                let rate = T::from_f64(0.5 * self.typical * pace);
                self.against_gradient(factor, cross, hessian, move |gradient, _, squares| {
                    *squares += gradient * gradient;
                    rate * gradient / (squares.sqrt() + tiny)
                });
            }
            Solver::Adam => {
                let [of_mean, of_squares] = MEMORY.map(|memory| 1.0 - memory.powi(self.steps));
                let rate = T::from_f64(0.05 * self.typical * pace * of_squares.sqrt() / of_mean);
                let news = MEMORY.map(|memory| T::from_f64(1.0 - memory));
                self.against_gradient(factor, cross, hessian, move |gradient, mean, squares| {
                    *mean += news[0] * (gradient - *mean);
                    *squares += news[1] * (gradient * gradient - *squares);
                    rate * *mean / (squares.sqrt() + tiny)
                });
            }
            Solver::Gradient => {
                let curvature = symmetric_eigen(hessian.as_ref()).0[0].max(tiny.to_f64());
                let (rate, mut step) =
                    (T::from_f64(pace / curvature), factor.times(hessian.as_ref()));
                step.view_mut().combine(cross.view(), move |denominator, numerator| {
                    rate * (denominator - numerator)
                });
                factor.view_mut().combine(step.view(), |w, step| (w - step).at_least(T::ZERO));
            }
            _ => {
                let quadratic = Quadratic::new(hessian.as_ref());
                factor.update_blocks(
                    || (),
                    |rows, block, ()| quadratic.descend(block, cross.rows(rows), SWEEPS),
                );
            }
        }
    }

    /// The same for a `batch` that holds these `rows` of the factor. Once every row has had its
    /// turn, call [`count_step`](Self::count_step).
    pub fn step_rows(
        &mut self,
        rows: &[usize],
        batch: &mut Thin<T>,
        cross: &Thin<T>,
        hessian: &Mat<f64>,
        pace: f64,
    ) {
        let rows = if self.is_adaptive() { rows } else { &[] };
        let moments = self.moments.each_ref().map(|moment| moment.select_rows(rows));
        let mut part = Self { moments, ..*self };
        part.step(batch, cross, hessian, pace);
        self.moments.iter_mut().zip(&part.moments).for_each(|(all, part)| scatter(all, rows, part));
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.matrices(&mut self.moments);
        state.value(&mut self.steps);
    }

    pub fn count_step(&mut self) {
        self.steps = self.steps.saturating_add(1);
    }

    /// Takes `step(gradient, first moment, second moment)` off every entry, and clips at zero.
    fn against_gradient(
        &mut self,
        factor: &mut Thin<T>,
        cross: &Thin<T>,
        hessian: &Mat<f64>,
        step: impl Fn(T, &mut T, &mut T) -> T + Copy + Sync,
    ) {
        let (denominator, [means, squares]) = (factor.times(hessian.as_ref()), &mut self.moments);
        let chunks = factor.chunks();
        let outputs = (factor.view_mut(), (means.view_mut(), squares.view_mut()));
        sweep(chunks, outputs, |rows, (mut factor, (mut means, mut squares))| {
            let parts =
                denominator.rows(rows.clone()).padded().iter().zip(cross.rows(rows).padded());
            let moments = means.padded_mut().iter_mut().zip(squares.padded_mut());
            let entries = factor.padded_mut().iter_mut().zip(parts).zip(moments);
            vectorized(
                #[inline(always)]
                move || {
                    for ((value, (&denominator, &numerator)), (mean, square)) in entries {
                        *value = (*value - step(denominator - numerator, mean, square))
                            .at_least(T::ZERO);
                    }
                },
            );
        });
    }
}

pub fn scatter<T: Real>(all: &mut Thin<T>, rows: &[usize], part: &Thin<T>) {
    rows.iter().enumerate().for_each(|(i, &row)| all.row_mut(row).copy_from_slice(part.row(i)));
}
