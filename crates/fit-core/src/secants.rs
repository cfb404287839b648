//! The memory of L-BFGS, and a measure of descent that outlasts rounding.

use crate::State;

/// The latest steps of a minimisation, with what each did to the gradient.
#[derive(Clone, Debug)]
pub struct Secants {
    /// Oldest first: a step, the change of the gradient, and their inner product.
    pairs: Vec<(Vec<f64>, Vec<f64>, f64)>,
    capacity: usize,
}

impl Secants {
    /// A memory for this many steps.
    pub fn new(capacity: usize) -> Self {
        Self { pairs: Vec::new(), capacity }
    }

    /// Forgets every step, as when the objective has changed.
    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    /// Saves or loads the steps.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.length(&mut self.pairs);
        for (step, change, curvature) in &mut self.pairs {
            state.list(step);
            state.list(change);
            state.value(curvature);
        }
    }

    /// Remembers a step, unless the objective curved downwards along it.
    pub fn remember(&mut self, step: Vec<f64>, gradient_change: Vec<f64>) {
        let curvature = dot(&step, &gradient_change);
        if curvature > 0.0 {
            self.pairs.push((step, gradient_change, curvature));
            if self.pairs.len() > self.capacity {
                self.pairs.remove(0);
            }
        }
    }

    /// The quasi-Newton step, by the two-loop recursion (Nocedal, 1980).
    ///
    /// `precondition` divides by a guess at the Hessian, which the remembered steps then correct.
    pub fn direction(
        &self,
        gradient: &[f64],
        precondition: impl FnOnce(Vec<f64>) -> Vec<f64>,
    ) -> Vec<f64> {
        let add = |sum: &mut [f64], coefficient: f64, term: &[f64]| {
            sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += coefficient * term);
        };
        let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        let mut coefficients = Vec::with_capacity(self.pairs.len());
        for (step, change, curvature) in self.pairs.iter().rev() {
            let coefficient = dot(step, &direction) / curvature;
            add(&mut direction, -coefficient, change);
            coefficients.push(coefficient);
        }
        direction = precondition(direction);
        for ((step, change, curvature), coefficient) in
            self.pairs.iter().zip(coefficients.iter().rev())
        {
            let coefficient = coefficient - dot(change, &direction) / curvature;
            add(&mut direction, coefficient, step);
        }
        direction
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// How much a step changed the objective: the `difference` of its values or, if that is within
/// their `rounding`, the mean of the `slopes` along the whole step at its two ends.
///
/// An objective falls with the square of its gradient, so it is the first to be lost in rounding,
/// while the slopes still tell (Hager and Zhang, 2005).
pub fn objective_change(
    difference: f64,
    rounding: f64,
    slopes: impl FnOnce() -> (f64, f64),
) -> f64 {
    if difference.abs() <= rounding {
        let (before, after) = slopes();
        return f64::midpoint(before, after);
    }
    difference
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conjugate_steps_recover_newtons_direction() {
        // The Hessian is [[2, 1], [1, 3]].
        let mut secants = Secants::new(2);
        secants.remember(vec![5.0, 5.0], vec![1.0, 0.0]);
        secants.remember(vec![1.0, 0.0], vec![2.0, 1.0]);
        secants.remember(vec![1.0, 1.0], vec![-1.0, 0.0]);
        secants.remember(vec![1.0, -2.0], vec![0.0, -5.0]);
        let direction = secants.direction(&[3.0, 4.0], |direction| direction);
        assert!(direction.iter().all(|entry| (entry + 1.0).abs() < 1e-15), "{direction:?}");
    }
}
