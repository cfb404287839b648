//! A pair of factors.

use linalg_core::faer::MatRef;
use linalg_core::{Matrix, Observed, Real, Thin, inner_product};

use crate::{InputError, MatrixRole, check_entries};

/// Non-negative weights `W` (n × k) and components `H` (k × p).
#[derive(Clone, Debug)]
pub struct Factors<T: Real> {
    /// `W`, n × k.
    pub w: Thin<T>,
    /// `Hᵀ`, p × k: transposed, so that it has the form of `w` and the same code updates both.
    pub ht: Thin<T>,
}

impl<T: Real> Factors<T> {
    /// Copies the caller's own factors, after checking their shapes and signs.
    pub fn new(weights: MatRef<'_, T>, components: MatRef<'_, T>) -> Result<Self, InputError> {
        let expected = (weights.ncols(), components.ncols());
        if components.shape() != expected {
            let (role, entries) = (MatrixRole::Components, components.shape());
            return Err(InputError::Shape { role, expected, actual: entries });
        }
        check_entries(&weights.into(), MatrixRole::Weights)?;
        check_entries(&components.into(), MatrixRole::Components)?;
        Ok(Self { w: Thin::from_mat(weights), ht: Thin::from_mat(components.transpose()) })
    }

    /// The components `ht` (p × k), with the weights that fit `x` best in least squares.
    pub fn from_components(x: &Matrix<'_, T>, ht: Thin<T>) -> Self {
        Self { w: x.nnls(&ht), ht }
    }

    /// Factors of zeros for data of this shape.
    pub fn zeros((rows, cols): (usize, usize), component_count: usize) -> Self {
        Self { w: Thin::zeros(rows, component_count), ht: Thin::zeros(cols, component_count) }
    }

    /// Factors of zeros for `x`, spread over ranks as it is.
    pub(crate) fn zeros_for(x: &Matrix<'_, T>, component_count: usize) -> Self {
        Self {
            w: x.zeros_with_same_rows(component_count),
            ht: x.transposed().zeros_with_same_rows(component_count),
        }
    }

    /// The number of components, k.
    pub fn component_count(&self) -> usize {
        self.w.ncols()
    }

    /// `W`, n × k.
    pub fn weights(&self) -> MatRef<'_, T> {
        self.w.as_mat()
    }

    /// `H`, k × p.
    pub fn components(&self) -> MatRef<'_, T> {
        self.ht.as_mat().transpose()
    }

    /// Multiplies `W` by `of_weights` and `H` by `of_components`.
    pub fn scale(&mut self, of_weights: f64, of_components: f64) {
        self.w.scale_columns(&vec![of_weights; self.component_count()]);
        self.ht.scale_columns(&vec![of_components; self.component_count()]);
    }

    /// `⟨X, WH⟩` and `‖WH‖²` over the observed entries, from one product with the data.
    pub fn overlap<'x>(&self, x: impl Into<Observed<'x, T>>) -> (f64, f64) {
        let x = x.into();
        let cross = x.zero_filled().times(&self.ht).sum_pairs(&self.w, |a, b| a * b);
        let square = match x.missing_mask() {
            None => inner_product(self.w.gram().as_ref(), self.ht.gram().as_ref()),
            Some(missing_mask) => missing_mask.observed_square(&self.w, &self.ht),
        };
        (cross, square)
    }

    /// `‖X − WH‖²`, given `total` = `‖X‖²` and the [`overlap`](Self::overlap).
    pub fn squared_error<'x>(
        &self,
        x: impl Into<Observed<'x, T>>,
        total: f64,
        overlap: (f64, f64),
    ) -> f64 {
        Self::expanded_error(total, overlap)
            .unwrap_or_else(|| x.into().squared_distance(&self.w, &self.ht))
    }

    /// The same from those three numbers alone. That is free but cancels, so near an exact fit
    /// there is no answer, and only the residual itself will do.
    pub fn expanded_error(total: f64, (cross, square): (f64, f64)) -> Option<f64> {
        let expanded = total - 2.0 * cross + square;
        if expanded < total * (2000.0 * T::EPSILON).max(1e-10) { None } else { Some(expanded) }
    }

    /// How far the factor that moved more is from what it was `before`, relative to its norm.
    pub fn relative_change(&self, before: &Self) -> f64 {
        let change = |now: &Thin<T>, before: &Thin<T>| {
            let moved = now.sum_pairs(before, |a, b| (a - b) * (a - b));
            (moved / now.sum_pairs(now, |a, b| a * b).max(f64::MIN_POSITIVE)).sqrt()
        };
        change(&self.w, &before.w).max(change(&self.ht, &before.ht))
    }

    /// Scales both factors alike, so that `WH` is as near to `x` as a multiple of it can be.
    pub(crate) fn fitted_in_scale(mut self, x: &Matrix<'_, T>) -> Self {
        let (cross, square) = self.overlap(x);
        if square > 0.0 {
            let scale = (cross / square).sqrt();
            self.scale(scale, scale);
        }
        self
    }
}
