//! The way between the caller's units and standardised variables.

use linalg_core::{Centred, Real};

use crate::{FaError, Fault};

/// The means and standard deviations (divisor n) that standardise the variables.
#[derive(Clone, Debug)]
pub(crate) struct Units {
    /// Unknown for a matrix.
    pub means: Option<Vec<f64>>,
    pub scales: Vec<f64>,
}

impl Units {
    pub fn of<T: Real>(data: &Centred<'_, T>) -> Self {
        let scales = data.variances().iter().map(|variance| variance.sqrt()).collect();
        Self { means: Some(data.means().to_vec()), scales }
    }

    /// With each mean moved by this many of its standard deviations.
    pub fn shifted(&self, shifts: &[f64]) -> Self {
        let moved = |means: &Vec<f64>| {
            (0..means.len()).map(|j| means[j] + self.scales[j] * shifts[j]).collect()
        };
        Self { means: self.means.as_ref().map(moved), scales: self.scales.clone() }
    }

    /// With each standard deviation multiplied by its factor.
    pub fn stretched(mut self, factors: &[f64]) -> Self {
        self.scales.iter_mut().zip(factors).for_each(|(scale, factor)| *scale *= factor);
        self
    }

    /// Rejects variables that differ by no more than the rounding of `T`.
    pub fn require_variation<T: Real>(&self) -> Result<(), FaError> {
        let mean = |j: usize| self.means.as_ref().map_or(0.0, |means| means[j].abs());
        Fault::Constant
            .reject((0..self.scales.len()).filter(|&j| self.scales[j] <= T::EPSILON * mean(j)))
    }
}
