//! The one judge of every contestant's factors: plain loops in `f64`, none of the fast kernels.

use anyhow::Result;
use linalg_core::Real;
use linalg_core::faer::MatRef;
use rayon::prelude::*;

use crate::data::Data;

/// `W` (n × k) and `Hᵀ` (p × k), each row after row.
#[derive(Clone)]
pub struct PlainFactors {
    /// k.
    pub component_count: usize,
    /// `W`.
    pub w: Vec<f64>,
    /// `Hᵀ`.
    pub ht: Vec<f64>,
}

impl PlainFactors {
    /// Copies `W` and `H`.
    pub fn new<T: Real>(weights: MatRef<'_, T>, components: MatRef<'_, T>) -> Self {
        let flat = |m: MatRef<'_, T>| {
            m.row_iter().flat_map(|row| row.iter().map(|v| v.to_f64())).collect()
        };
        Self {
            component_count: weights.ncols(),
            w: flat(weights),
            ht: flat(components.transpose()),
        }
    }

    /// An entry of `WH`.
    pub fn entry(&self, row: usize, column: usize) -> f64 {
        let (w, h) = (
            &self.w[row * self.component_count..][..self.component_count],
            &self.ht[column * self.component_count..],
        );
        w.iter().zip(h).map(|(w, h)| w * h).sum()
    }

    /// The relative error for β = 2, and otherwise the divergence.
    pub fn reconstruction_error<T: Real>(&self, x: &Data<T>, beta: f64) -> Result<f64> {
        if beta == 2.0 { self.relative_error(x) } else { self.divergence(x, beta) }
    }

    /// `‖X − WH‖ / ‖X‖`.
    pub fn relative_error<T: Real>(&self, x: &Data<T>) -> Result<f64> {
        let gram = |factor: &[f64], a: usize, b: usize| {
            factor.chunks(self.component_count).map(|row| row[a] * row[b]).sum::<f64>()
        };
        let pairs =
            (0..self.component_count).flat_map(|a| (0..self.component_count).map(move |b| (a, b)));
        let model: f64 = pairs.map(|(a, b)| gram(&self.w, a, b) * gram(&self.ht, a, b)).sum();
        let residual = self.sum_stored(x, |x, y| x * (x - 2.0 * y))? + model;
        let squares = |values: &[T]| values.iter().map(|x| x.to_f64().powi(2)).sum::<f64>();
        Ok((residual.max(0.0) / x.values.par_chunks(1 << 16).map(squares).sum::<f64>()).sqrt())
    }

    /// The β-divergence; for β other than 1 the data must be dense.
    pub fn divergence<T: Real>(&self, x: &Data<T>, beta: f64) -> Result<f64> {
        if beta != 1.0 {
            return self.sum_stored(x, |x, y| match beta {
                0.0 => x / y - (x / y).ln() - 1.0,
                _ => {
                    (x.powf(beta) + (beta - 1.0) * y.powf(beta) - beta * x * y.powf(beta - 1.0))
                        / (beta * (beta - 1.0))
                }
            });
        }
        let sum = |factor: &[f64], j: usize| {
            factor.chunks(self.component_count).map(|row| row[j]).sum::<f64>()
        };
        let model: f64 =
            (0..self.component_count).map(|j| sum(&self.w, j) * sum(&self.ht, j)).sum();
        // scikit-learn rounds small entries to zero, which would make its divergence infinite.
        let term = |x: f64, y: f64| {
            if x > 0.0 { x * (x / y.max(f32::EPSILON.into())).ln() - x } else { 0.0 }
        };
        Ok(self.sum_stored(x, term)? + model)
    }

    fn sum_stored<T: Real>(
        &self,
        x: &Data<T>,
        term: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<f64> {
        let matrix = x.matrix()?;
        let of_row = |row| {
            let mut sum = 0.0;
            matrix.visit_row(row, |column, x| sum += term(x.to_f64(), self.entry(row, column)));
            sum
        };
        Ok((0..x.shape.0).into_par_iter().map(of_row).sum())
    }
}
