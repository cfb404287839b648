//! FastICA (Hyvärinen, 1999): the fixed-point iteration b ← mean(g(y)·z) − mean(g′(y))·b.

use fit_core::{State, Step, StopRule};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Nonlinearity, Real, columns_mut, inner_product, multiply, polar};

use crate::Separation;
use crate::contrast::{Measure, Update};
use crate::likelihood::GAUSSIAN_LOG_COSH;
use crate::white::White;

/// The largest 1 − |cosine| between a row of `old` and the same row of `new`.
fn turn(old: MatRef<'_, f64>, new: MatRef<'_, f64>) -> f64 {
    let of_row =
        |i| 1.0 - inner_product(old.subrows(i, 1).transpose(), new.subrows(i, 1).transpose()).abs();
    (0..old.nrows()).map(of_row).fold(0.0, f64::max)
}

/// All the rows at once, each step ending at the nearest rotation.
pub(crate) struct Parallel<'a, T> {
    data: &'a White<'a, T>,
    contrast: Measure<'a>,
    unmixing: Mat<f64>,
    update: Update,
    last_turn: f64,
}

impl<'a, T: Real> Parallel<'a, T> {
    pub fn new(data: &'a White<'a, T>, start: Mat<f64>, contrast: Measure<'a>) -> Self {
        let update = Update::new(data, start.as_ref(), contrast);
        Self { data, contrast, unmixing: start, update, last_turn: f64::INFINITY }
    }
}

impl<T: Real> fit_core::Solver for Parallel<'_, T> {
    fn objective(&self) -> f64 {
        self.update.objectives.iter().sum()
    }

    fn step(&mut self) -> Step {
        let Some(unmixing) = polar(self.update.rows.as_ref()) else { return Step::Failed };
        self.last_turn = turn(self.unmixing.as_ref(), unmixing.as_ref());
        self.update = Update::new(self.data, unmixing.as_ref(), self.contrast);
        self.unmixing = unmixing;
        Step::Moved
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.each(columns_mut(&mut self.unmixing));
        state.each(columns_mut(&mut self.update.rows));
        state.values(&mut self.update.objectives);
        state.value(&mut self.last_turn);
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.last_turn < tolerance
    }
}

impl<T: Real> Separation for Parallel<'_, T> {
    fn unmixing(&self) -> MatRef<'_, f64> {
        self.unmixing.as_ref()
    }
}

/// One row after another, each kept orthogonal to those before it.
pub(crate) struct Deflation<'a, T> {
    data: &'a White<'a, T>,
    contrast: Measure<'a>,
    /// It holds for each row by itself.
    rule: StopRule,
    /// The rows after `row` are still those of the start.
    unmixing: Mat<f64>,
    objectives: Vec<f64>,
    row: usize,
    iterations_of_row: usize,
    update: Update,
    is_short_of_iterations: bool,
}

impl<'a, T: Real> Deflation<'a, T> {
    pub fn new(
        data: &'a White<'a, T>,
        start: Mat<f64>,
        contrast: Measure<'a>,
        rule: StopRule,
    ) -> Self {
        let update = Update::new(data, start.as_ref(), contrast);
        Self {
            data,
            contrast,
            rule,
            unmixing: start,
            objectives: update.objectives.clone(),
            row: 0,
            iterations_of_row: 0,
            update,
            is_short_of_iterations: false,
        }
    }

    fn evaluate_row(&mut self) {
        self.update = Update::new(self.data, self.unmixing.subrows(self.row, 1), self.contrast);
        self.objectives[self.row] = self.update.objectives[0];
    }
}

impl<T: Real> fit_core::Solver for Deflation<'_, T> {
    fn objective(&self) -> f64 {
        self.objectives.iter().sum()
    }

    fn step(&mut self) -> Step {
        let earlier = self.unmixing.subrows(0, self.row);
        let Some(new) = deflated(self.update.rows.subrows(0, 1), earlier) else {
            return Step::Failed;
        };
        let has_settled =
            turn(self.unmixing.subrows(self.row, 1), new.as_ref()) < self.rule.tolerance;
        self.unmixing.as_mut().subrows_mut(self.row, 1).copy_from(&new);
        self.iterations_of_row += 1;
        self.evaluate_row();

        if has_settled || self.iterations_of_row >= self.rule.max_iterations {
            self.is_short_of_iterations |= !has_settled;
            if self.row + 1 == self.unmixing.nrows() {
                return if self.is_short_of_iterations {
                    Step::OutOfIterations
                } else {
                    Step::PrecisionLimit
                };
            }
            (self.row, self.iterations_of_row) = (self.row + 1, 0);
            self.evaluate_row();
        }
        Step::Moved
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.each(columns_mut(&mut self.unmixing));
        state.values(&mut self.objectives);
        state.value(&mut self.row);
        state.value(&mut self.iterations_of_row);
        state.flag(&mut self.is_short_of_iterations);
        if state.is_loading() {
            self.evaluate_row();
        }
    }

    /// The last row's step says so instead.
    fn has_converged(&self, _: &[f64], _: f64) -> bool {
        false
    }
}

impl<T: Real> Separation for Deflation<'_, T> {
    fn unmixing(&self) -> MatRef<'_, f64> {
        self.unmixing.as_ref()
    }
}

/// Makes each row orthogonal to those before it. A deflation that was cut off has rows that are not.
pub(crate) fn complete_rotation(unmixing: &mut Mat<f64>) {
    for row in 1..unmixing.nrows() {
        if let Some(new) = deflated(unmixing.subrows(row, 1), unmixing.subrows(0, row)) {
            unmixing.as_mut().subrows_mut(row, 1).copy_from(&new);
        }
    }
}

/// The unit vector along the part of `row` that is orthogonal to the `earlier` rows, if any is.
fn deflated(row: MatRef<'_, f64>, earlier: MatRef<'_, f64>) -> Option<Mat<f64>> {
    let mut rest = row.to_owned();
    // Twice, because the first leaves rounding that may be large beside what remains.
    for _ in 0..2 {
        rest -= multiply(multiply(rest.as_ref(), earlier.transpose()).as_ref(), earlier);
    }
    let norm = rest.norm_l2();
    (norm > 0.0).then(|| rest / norm)
}

/// Takes a random rotation most of the way to a separation.
///
/// Far from one, these steps gain more than Picard's. They also give little weight to sources that
/// are nearly Gaussian, where Picard commits to a sign and can end with a flat mixture of super-Gaussian ones.
pub(crate) fn head_start<T: Real>(data: &White<'_, T>, mut unmixing: Mat<f64>) -> Mat<f64> {
    for _ in 0..20 {
        let moments = data.rough_moments(unmixing.as_ref(), Nonlinearity::Tanh);
        let update = Update::from_moments(unmixing.as_ref(), &moments, GAUSSIAN_LOG_COSH);
        let Some(next) = polar(update.rows.as_ref()) else { break };
        let is_near = turn(unmixing.as_ref(), next.as_ref()) < 1e-3;
        unmixing = next;
        if is_near {
            break;
        }
    }
    unmixing
}
