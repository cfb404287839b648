//! Picard and Picard-O (Ablin, Cardoso and Gramfort, 2018): L-BFGS on relative steps, starting
//! each time from the Hessian that truly independent sources would have.

use fit_core::{Secants, State, Step};
use linalg_core::Real;
use linalg_core::columns_mut;
use linalg_core::faer::{Mat, MatRef};

use crate::Density;
use crate::Separation;
use crate::descent::Descent;
use crate::likelihood::Likelihood;
use crate::white::White;

/// Steps remembered.
const MEMORY: usize = 7;
/// The least curvature assumed in any direction.
const MIN_CURVATURE: f64 = 0.01;

pub(crate) struct Picard<'a, T> {
    descent: Descent<'a, T>,
    memory: Secants,
    /// hᵢⱼ, unless the search is among rotations.
    curvature: Option<Mat<f64>>,
}

impl<'a, T: Real> Picard<'a, T> {
    /// Picard-O if there is no `density`.
    pub fn new(data: &'a White<'a, T>, start: Mat<f64>, density: Option<Density>) -> Self {
        let descent =
            Descent::new(Likelihood { data, density, with_curvature: density.is_some() }, start);
        let curvature = descent.likelihood.curvature(&descent.point, &descent.weights);
        Self { descent, curvature, memory: Secants::new(MEMORY) }
    }

    fn direction(&self) -> Mat<f64> {
        let size = self.descent.weights.len();
        let precondition =
            |q: Vec<f64>| flat(&self.precondition(MatRef::from_column_major_slice(&q, size, size)));
        let direction = self.memory.direction(&flat(&self.descent.gradient), precondition);
        MatRef::from_column_major_slice(&direction, size, size).to_owned()
    }

    /// Divides by the approximate Hessian, in which entry (i, j) is coupled to (j, i) alone.
    fn precondition(&self, q: MatRef<'_, f64>) -> Mat<f64> {
        let Descent { point, weights, .. } = &self.descent;
        let size = weights.len();
        let Some(h) = &self.curvature else {
            // Among rotations, each pair of sources has one angle.
            let peakedness: Vec<f64> = (0..size).map(|i| point.peakedness(i).abs()).collect();
            let curvature = |i: usize, j: usize| f64::midpoint(peakedness[i], peakedness[j]);
            return Mat::from_fn(size, size, |i, j| q[(i, j)] / curvature(i, j).max(MIN_CURVATURE));
        };
        Mat::from_fn(size, size, |i, j| {
            if i == j {
                return q[(i, i)] / (1.0 + h[(i, i)]);
            }
            // The block is [[hᵢⱼ, 1], [1, hⱼᵢ]], with its smaller eigenvalue lifted.
            let (own, mirror) = (h[(i, j)], h[(j, i)]);
            let smaller = 0.5 * (own + mirror - ((own - mirror).powi(2) + 4.0).sqrt());
            let lift = (MIN_CURVATURE - smaller).max(0.0);
            let (own, mirror) = (own + lift, mirror + lift);
            (mirror * q[(i, j)] - q[(j, i)]) / (own * mirror - 1.0)
        })
    }

    /// Searches along `direction`, and remembers the step if there is one.
    fn advance(&mut self, direction: Mat<f64>) -> bool {
        let (gradient, weights) = (self.descent.gradient.clone(), self.descent.weights.clone());
        // A short step leaves the curvature much as it was, which spares a third of the pass.
        self.descent.likelihood.with_curvature =
            self.curvature.is_some() && direction.norm_max() > 0.02;
        let Some(length) = self.descent.search(direction.as_ref(), 1.0, 10) else { return false };
        let Descent { likelihood, point, weights: new_weights, .. } = &self.descent;
        self.curvature = likelihood.curvature(point, new_weights).or(self.curvature.take());
        if weights == *new_weights {
            self.memory
                .remember(flat(&(direction * length)), flat(&(&self.descent.gradient - gradient)));
        } else {
            // It is another objective now.
            self.memory.clear();
        }
        true
    }
}

fn flat(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.ncols()).map(|j| matrix.col_as_slice(j)).collect::<Vec<_>>().concat()
}

impl<T: Real> fit_core::Solver for Picard<'_, T> {
    fn objective(&self) -> f64 {
        self.descent.objective
    }

    fn step(&mut self) -> Step {
        if self.advance(self.direction()) {
            return Step::Moved;
        }
        self.memory.clear();
        if self.advance(-&self.descent.gradient) { Step::Moved } else { self.descent.dead_end() }
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.descent.exchange(state);
        self.memory.exchange(state);
        self.curvature.iter_mut().for_each(|curvature| state.each(columns_mut(curvature)));
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.descent.has_converged(tolerance)
    }
}

impl<T: Real> Separation for Picard<'_, T> {
    fn unmixing(&self) -> MatRef<'_, f64> {
        self.descent.point.unmixing.as_ref()
    }
}
