//! Going down the likelihood along given directions: what Infomax and Picard share.

use fit_core::{State, Step, objective_change};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Real, columns_mut, inner_product, multiply};

use crate::likelihood::{Likelihood, Point};

/// The current point, with the objective and the gradient under the weights that suit it.
pub(crate) struct Descent<'a, T> {
    pub likelihood: Likelihood<'a, T>,
    pub point: Point,
    pub weights: Vec<f64>,
    pub objective: f64,
    pub gradient: Mat<f64>,
}

impl<'a, T: Real> Descent<'a, T> {
    pub fn new(likelihood: Likelihood<'a, T>, start: Mat<f64>) -> Self {
        let point = likelihood.evaluate(start);
        let weights = likelihood.weights(&point);
        let objective = likelihood.objective(&point, &weights);
        let gradient = likelihood.gradient(&point, &weights);
        Self { likelihood, point, weights, objective, gradient }
    }

    /// Moves to B ← (I + ηD)B, or exp(ηD)B among rotations, with the first η that is lower. η is
    /// `length` at first and is halved after each of the `tries`. Returns it.
    pub fn search(
        &mut self,
        direction: MatRef<'_, f64>,
        mut length: f64,
        tries: usize,
    ) -> Option<f64> {
        let (likelihood, size) = (&self.likelihood, self.weights.len());
        let rounding = 4.0 * T::EPSILON * (size as f64 + self.objective.abs());
        for _ in 0..tries {
            let step = direction * length;
            let factor = match likelihood.density {
                Some(_) => step + Mat::<f64>::identity(size, size),
                None => exponential(step),
            };
            let unmixing = multiply(factor.as_ref(), self.point.unmixing.as_ref());
            let point = likelihood.evaluate(unmixing);
            let difference = likelihood.objective(&point, &self.weights) - self.objective;
            let change = objective_change(difference, rounding, || {
                let slope =
                    |gradient: &Mat<f64>| length * inner_product(gradient.as_ref(), direction);
                (slope(&self.gradient), slope(&likelihood.gradient(&point, &self.weights)))
            });
            if change < 0.0 {
                self.weights = likelihood.weights(&point);
                self.objective = likelihood.objective(&point, &self.weights);
                self.gradient = likelihood.gradient(&point, &self.weights);
                self.point = point;
                return Some(length);
            }
            length /= 2.0;
        }
        None
    }

    /// Saves or loads B, from which all else follows.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.each(columns_mut(&mut self.point.unmixing));
        if state.is_loading() {
            *self = Self::new(Likelihood { ..self.likelihood }, self.point.unmixing.clone());
        }
    }

    pub fn has_converged(&self, tolerance: f64) -> bool {
        self.gradient.norm_max() < tolerance
    }

    /// What it means that no search succeeds.
    pub fn dead_end(&self) -> Step {
        if self.has_converged(32.0 * T::EPSILON) { Step::PrecisionLimit } else { Step::Failed }
    }
}

/// The matrix exponential, by Taylor's series of a halved matrix and then squaring.
fn exponential(mut matrix: Mat<f64>) -> Mat<f64> {
    let halvings = (2.0 * matrix.norm_l2()).log2().ceil().clamp(0.0, 64.0) as i32;
    matrix *= 0.5f64.powi(halvings);
    let mut sum = &matrix + Mat::<f64>::identity(matrix.nrows(), matrix.nrows());
    let (mut term, norm) = (matrix.clone(), matrix.norm_l2());
    for order in 2..20 {
        if term.norm_l2() * norm < f64::EPSILON {
            break;
        }
        term = multiply(term.as_ref(), matrix.as_ref()) / f64::from(order);
        sum += &term;
    }
    (0..halvings).fold(sum, |power, _| multiply(power.as_ref(), power.as_ref()))
}
