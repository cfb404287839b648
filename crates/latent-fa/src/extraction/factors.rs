//! Loadings and uniquenesses, before any rotation.

use linalg_core::faer::Mat;
use linalg_core::{Thin, dot, symmetric_eigen};

/// A model of standardised variables, with uncorrelated factors.
#[derive(Clone, Debug)]
pub(crate) struct Factors {
    /// p × k.
    pub loadings: Thin<f64>,
    pub uniquenesses: Vec<f64>,
}

impl Factors {
    /// ‖Lⱼ‖² for each variable.
    pub fn communalities(&self) -> Vec<f64> {
        squared_row_norms(&self.loadings)
    }

    /// B = Ψ⁻¹L, and the precision of the factors given a row, M = I + LᵀB.
    pub fn weights_and_precision(&self) -> (Thin<f64>, Mat<f64>) {
        let (mut weights, size) = (self.loadings.clone(), self.loadings.ncols());
        weights.scale_rows(&self.uniquenesses.iter().map(|psi| psi.recip()).collect::<Vec<_>>());
        let precision = self.loadings.cross(&weights) + Mat::<f64>::identity(size, size);
        (weights, precision)
    }

    /// Rescales each variable to an implied variance of 1, and returns its former deviation.
    pub fn standardise(&mut self) -> Vec<f64> {
        let variances: Vec<f64> = self
            .communalities()
            .iter()
            .zip(&self.uniquenesses)
            .map(|(common, unique)| common + unique)
            .collect();
        self.uniquenesses.iter_mut().zip(&variances).for_each(|(psi, variance)| *psi /= variance);
        self.loadings.scale_rows(
            &variances.iter().map(|variance| variance.sqrt().recip()).collect::<Vec<_>>(),
        );
        variances.into_iter().map(f64::sqrt).collect()
    }

    /// Leaves a `variable` to its noise.
    pub fn detach(&mut self, variable: usize) {
        self.loadings.row_mut(variable).fill(0.0);
        self.uniquenesses[variable] = 1.0;
    }

    /// With empty factors added, if there are fewer than `size`.
    pub fn padded_to(mut self, size: usize) -> Self {
        let (actual, loadings) = (self.loadings.ncols(), &self.loadings);
        if size > actual {
            let entry = |j, l| if l < actual { loadings[(j, l)] } else { 0.0 };
            self.loadings = Thin::from_fn(loadings.nrows(), size, entry);
        }
        self
    }

    /// Turns the factors so that LᵀΨ⁻¹L is diagonal, as the profile likelihood leaves them.
    pub fn oriented(mut self) -> Self {
        let (_, axes) = symmetric_eigen(self.weights_and_precision().1.as_ref());
        self.loadings = self.loadings.times(axes.as_ref());
        self
    }
}

pub(crate) fn squared_row_norms(matrix: &Thin<f64>) -> Vec<f64> {
    (0..matrix.nrows()).map(|j| dot(matrix.row(j), matrix.row(j))).collect()
}
