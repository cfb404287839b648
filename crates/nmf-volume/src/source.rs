//! The data as the solvers see them: through two products in `f64`.

use linalg_core::{Matrix, Real, Svd, Thin};

pub(crate) trait RowSource: Sync {
    /// `X · basis`.
    fn times(&self, basis: &Thin<f64>) -> Thin<f64>;

    /// `Xᵀ · weights`.
    fn transposed_times(&self, weights: &Thin<f64>) -> Thin<f64>;
}

impl<T: Real> RowSource for Matrix<'_, T> {
    fn times(&self, basis: &Thin<f64>) -> Thin<f64> {
        self.times_in_f64(basis)
    }

    fn transposed_times(&self, weights: &Thin<f64>) -> Thin<f64> {
        self.transposed().times_in_f64(weights)
    }
}

/// The data's leading singular triples. They hold all that decides where the components point, at a
/// fraction of the cost of a product, so most iterations can run on them.
pub(crate) struct Sketch {
    /// `X · right`.
    left: Thin<f64>,
    right: Thin<f64>,
}

impl Sketch {
    pub fn new<T: Real>(x: &Matrix<'_, T>, svd: &Svd<T>) -> Self {
        // In `f32` the vectors are orthonormal to seven digits, which is not enough for exact data.
        let right = Thin::<f64>::from_mat(svd.right.as_mat().subcols(0, svd.rank()));
        let right = linalg_core::polar(right.as_mat())
            .map_or(right, |nearest| Thin::from_mat(nearest.as_ref()));
        Self { left: x.times_in_f64(&right), right }
    }
}

impl RowSource for Sketch {
    fn times(&self, basis: &Thin<f64>) -> Thin<f64> {
        self.left.times(self.right.cross(basis).as_ref())
    }

    fn transposed_times(&self, weights: &Thin<f64>) -> Thin<f64> {
        self.right.times(self.left.cross(weights).as_ref())
    }
}
