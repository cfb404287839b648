//! β-divergences Σ d(x, y) between the data and a product `Y = left · rightᵀ` that is never formed.
//!
//! d(x, y) = (xᵝ + (β − 1)yᵝ − βxyᵝ⁻¹) / (β(β − 1)), with its limits at β = 0 and 1. The data
//! should be scaled to be of order 1.

mod row;
mod stored_entries;
mod tiles;

pub use row::RowDivergence;

use crate::kernels::DivergenceTerms;
use crate::matrix::Storage;
use crate::{Matrix, Merge, Observed, Real, Thin, dot};

/// The gradient of a divergence in `left`, as the difference `denominator − numerator` of non-negative parts.
pub struct Gradient<T> {
    beta: f64,
    numerator: Thin<T>,
    /// For β = 1 without missing values all rows are equal, and one is kept.
    denominator: Thin<T>,
}

impl<T: Real> Gradient<T> {
    /// Room for the gradient in a `left` factor of this shape.
    pub fn new(beta: f64, rows: usize, cols: usize) -> Self {
        let denominator_rows = if beta == 1.0 { 1 } else { rows };
        Self {
            beta,
            numerator: Thin::zeros(rows, cols),
            denominator: Thin::zeros(denominator_rows, cols),
        }
    }

    /// Computes the gradient at `left` and `right`. The data may have missing values only if β is 1.
    pub fn evaluate<'x>(&mut self, x: impl Into<Observed<'x, T>>, left: &Thin<T>, right: &Thin<T>) {
        self.compute(&x.into(), left, right, false);
    }

    /// Computes the gradient and returns the divergence, from the same pass.
    pub fn evaluate_with_loss<'x>(
        &mut self,
        x: impl Into<Observed<'x, T>>,
        left: &Thin<T>,
        right: &Thin<T>,
    ) -> f64 {
        self.compute(&x.into(), left, right, true).clamp(0.0, f64::INFINITY)
    }

    /// A row of `(X ∘ Yᵝ⁻²) · right`, with its padding.
    #[inline]
    pub fn numerator(&self, row: usize) -> &[T] {
        self.numerator.rows(row..row + 1).padded()
    }

    /// A row of `Yᵝ⁻¹ · right`, with its padding.
    #[inline]
    pub fn denominator(&self, row: usize) -> &[T] {
        let row = row.min(self.denominator.nrows() - 1);
        self.denominator.rows(row..row + 1).padded()
    }

    fn compute(
        &mut self,
        data: &Observed<'_, T>,
        left: &Thin<T>,
        right: &Thin<T>,
        with_loss: bool,
    ) -> f64 {
        let x = data.zero_filled();
        x.assert_distributed_like(left, right);
        let loss = self.compute_local(data, left, right, with_loss);
        x.column_distribution().add_up_listed(|terms| {
            self.numerator.list_terms(terms);
            self.denominator.list_terms(terms);
        });
        if with_loss { x.entry_distribution().sum(loss) } else { 0.0 }
    }

    /// The same over this rank's entries.
    fn compute_local(
        &mut self,
        data: &Observed<'_, T>,
        left: &Thin<T>,
        right: &Thin<T>,
        with_loss: bool,
    ) -> f64 {
        let x = data.zero_filled();
        let model = Model { x, beta: self.beta, left, right, with_loss };
        if self.beta != 1.0 {
            assert!(
                data.missing_mask().is_none(),
                "only the Kullback–Leibler gradient allows for missing values"
            );
            return model.by_tiles(&mut self.numerator, Some(&mut self.denominator));
        }
        let right_sums = right.sum_local_columns(|value| value);
        let on_device = x.on_device(|copy, view| copy.kullback_leibler(view, left, right));
        let loss = match (on_device, &x.storage) {
            (Some((loss, numerator)), _) => {
                self.numerator = numerator;
                loss
            }
            (None, Storage::Sparse(sparse)) => {
                model.kullback_leibler(sparse.by_rows(), &mut self.numerator, &right_sums)
            }
            _ => model.by_tiles(&mut self.numerator, None),
        };
        let Some(missing_mask) = data.missing_mask() else {
            self.denominator = Thin::from_fn(1, right.ncols(), |_, j| T::from_f64(right_sums[j]));
            return loss;
        };
        // Read as a zero, a missing value has added nothing to `numerator`, and its y to the loss.
        self.denominator = missing_mask.observed_sums(right);
        let everywhere = dot(&left.column_sums(), &right_sums);
        loss - everywhere + left.sum_pairs(&self.denominator, |a, b| a * b)
    }
}

impl<T: Real> Matrix<'_, T> {
    /// The β-divergence from the matrix whose every entry is `level`.
    pub fn divergence_from_constant(&self, beta: f64, level: f64) -> f64 {
        if beta == 1.0 && self.device().is_some() {
            let [left, right] = [(self.nrows(), 1.0), (self.ncols(), level)]
                .map(|(rows, value)| Thin::from_fn(rows, 1, |_, _| T::from_f64(value)));
            return Gradient::new(beta, self.nrows(), 1).evaluate_with_loss(self, &left, &right);
        }
        let loss_of = |data: &[T]| {
            let padded = data.len().next_multiple_of(T::kernels().lanes());
            let (model, denominator) =
                (&mut vec![T::from_f64(level); padded], &mut vec![T::ZERO; padded]);
            let terms = DivergenceTerms {
                beta,
                scale: self.scale,
                data,
                model,
                denominator,
                with_sums: true,
            };
            T::kernels().divergence_terms(terms).loss
        };
        let zeros = self.unstored();
        let of_zeros = if zeros > 0.0 { zeros * loss_of(&[T::ZERO]) } else { 0.0 };
        self.entry_distribution().sum(self.reduce_values(0.0, loss_of) + of_zeros)
    }

    /// ‖X − left·rightᵀ‖², accurate even when the product fits almost exactly.
    ///
    /// Very sparse data are the exception: there the absolute error is about 10⁻¹⁶‖X‖².
    pub fn squared_distance(&self, left: &Thin<T>, right: &Thin<T>) -> f64 {
        if self.affords_every_residual()
            && let Some(distance) =
                self.on_device(|copy, view| copy.squared_distance(view, left, right))
        {
            return distance;
        }
        let model = Model { x: self, beta: 2.0, left, right, with_loss: true };
        self.assert_distributed_like(left, right);
        self.entry_distribution().sum(match &self.storage {
            Storage::Sparse(sparse) if !self.affords_every_residual() => {
                model.squared_distance(sparse.by_rows()).clamp(0.0, f64::INFINITY)
            }
            _ => 2.0 * model.loss_by_tiles(),
        })
    }

    /// Whether [`squared_distance`](Self::squared_distance) visits every entry, unstored zeros too.
    pub fn affords_every_residual(&self) -> bool {
        self.affords_zeros(self.unstored())
    }

    /// Whether visiting this many `zeros` costs a small enough multiple of the stored entries.
    pub(crate) fn affords_zeros(&self, zeros: f64) -> bool {
        zeros <= 32.0 * self.stored() as f64
    }
}

/// What a pass evaluates.
#[derive(Clone, Copy)]
struct Model<'a, T: Real> {
    x: &'a Matrix<'a, T>,
    beta: f64,
    left: &'a Thin<T>,
    right: &'a Thin<T>,
    with_loss: bool,
}
