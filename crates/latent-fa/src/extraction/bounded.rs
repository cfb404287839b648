//! L-BFGS within bounds, preconditioned by a diagonal that the criterion supplies.
//!
//! That diagonal is what makes it quick: with many variables it is nearly the whole Hessian, and as
//! a uniqueness heads for zero it lengthens the steps that would otherwise crawl.

use fit_core::{Secants, Solver, Step, objective_change};
use linalg_core::dot;

/// The most that one step changes a coordinate.
const MAX_MOVE: f64 = 1.5;

/// A function to minimise.
pub(super) trait Criterion {
    /// What else an evaluation finds.
    type Detail;

    /// The lowest and the highest value of a coordinate.
    fn bounds(&self, coordinate: usize) -> (f64, f64);

    /// The gradient need only be as good as `accuracy`.
    fn evaluate(&mut self, position: &[f64], accuracy: f64) -> Evaluation<Self::Detail>;
}

pub(super) struct Evaluation<D> {
    pub value: f64,
    /// Differences of the value within this mean nothing.
    pub rounding: f64,
    pub gradient: Vec<f64>,
    /// How far off the gradient may be.
    pub error: f64,
    /// A positive guess at the diagonal of the Hessian.
    pub curvature: Vec<f64>,
    pub detail: D,
}

pub(super) struct Bounded<C: Criterion> {
    pub criterion: C,
    pub position: Vec<f64>,
    pub evaluation: Evaluation<C::Detail>,
    /// False where the gradient presses a coordinate against its bound.
    is_free: Vec<bool>,
    memory: Secants,
}

impl<C: Criterion> Bounded<C> {
    pub fn new(mut criterion: C, position: Vec<f64>) -> Self {
        let evaluation = criterion.evaluate(&position, 1e-2);
        let mut solver =
            Self { criterion, position, evaluation, is_free: Vec::new(), memory: Secants::new(12) };
        solver.find_free();
        solver
    }

    fn find_free(&mut self) {
        let is_free = |(j, (&position, &slope)): (usize, (&f64, &f64))| {
            let (low, high) = self.criterion.bounds(j);
            !(position <= low && slope >= 0.0 || position >= high && slope <= 0.0)
        };
        let is_free: Vec<bool> =
            self.position.iter().zip(&self.evaluation.gradient).enumerate().map(is_free).collect();
        if is_free != self.is_free {
            self.memory.clear();
            self.is_free = is_free;
        }
    }

    /// The largest free entry of the gradient, in units of its standard error for one sample.
    ///
    /// The plain gradient in ln ψ vanishes with ψ, and would pass any small uniqueness as final.
    fn steepness(&self) -> f64 {
        let free = (0..self.position.len()).filter(|&j| self.is_free[j]);
        free.map(|j| self.evaluation.gradient[j].abs() / self.evaluation.curvature[j].sqrt())
            .fold(0.0, f64::max)
    }

    fn search(&mut self) -> bool {
        let mut direction = self.memory.direction(&self.evaluation.gradient, |mut entries| {
            for ((entry, &is_free), curvature) in
                entries.iter_mut().zip(&self.is_free).zip(&self.evaluation.curvature)
            {
                *entry = if is_free { *entry / curvature } else { 0.0 };
            }
            entries
        });
        direction.iter_mut().for_each(|entry| *entry = entry.clamp(-MAX_MOVE, MAX_MOVE));
        // An error is distributed over all the coordinates, so this leaves each far more accurate.
        let accuracy = 0.5 * self.steepness().min(1.0);
        for halvings in 0..12 {
            let moved = |j: usize| {
                let (low, high) = self.criterion.bounds(j);
                (self.position[j] + direction[j] * 0.5f64.powi(halvings)).clamp(low, high)
            };
            let position: Vec<f64> = (0..direction.len()).map(moved).collect();
            let step = difference(&position, &self.position);
            let slope = dot(&self.evaluation.gradient, &step);
            if slope >= 0.0 {
                continue;
            }
            let evaluation = self.criterion.evaluate(&position, accuracy);
            let change = objective_change(
                evaluation.value - self.evaluation.value,
                evaluation.rounding,
                || (slope, dot(&evaluation.gradient, &step)),
            );
            if change < 1e-4 * slope {
                self.memory
                    .remember(step, difference(&evaluation.gradient, &self.evaluation.gradient));
                (self.position, self.evaluation) = (position, evaluation);
                self.find_free();
                return true;
            }
        }
        false
    }
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

impl<C: Criterion> Solver for Bounded<C> {
    fn objective(&self) -> f64 {
        self.evaluation.value
    }

    fn step(&mut self) -> Step {
        if self.search() {
            return Step::Moved;
        }
        // Either the memory or a rough gradient has misled.
        self.memory.clear();
        self.evaluation = self.criterion.evaluate(&self.position, 0.0);
        self.find_free();
        match self.search() {
            true => Step::Moved,
            false if self.steepness().powi(2) < 1e3 * self.evaluation.rounding => {
                Step::PrecisionLimit
            }
            false => Step::Failed,
        }
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.steepness().max(self.evaluation.error) < tolerance
    }
}

/// The largest difference between the gradient at `position` and central differences.
#[cfg(test)]
pub(super) fn gradient_error(criterion: &mut impl Criterion, position: &[f64]) -> f64 {
    let gradient = criterion.evaluate(position, 0.0).gradient;
    let error = |(j, slope): (usize, &f64)| {
        let [above, below] = [1e-5, -1e-5].map(|step| {
            let mut moved = position.to_vec();
            moved[j] += step;
            criterion.evaluate(&moved, 0.0).value
        });
        ((above - below) / 2e-5 - slope).abs()
    };
    gradient
        .iter()
        .enumerate()
        .map(error)
        .fold(0.0, |worst, error| if error <= worst { worst } else { error })
}
