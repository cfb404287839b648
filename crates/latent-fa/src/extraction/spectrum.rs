//! The leading eigenpairs of the correlation matrix, scaled on both sides.

use linalg_core::faer::Mat;
use linalg_core::{Eigenpairs, GramSum, LeadingEigen, Matrix, Thin, blocks, sweep};

use crate::sample::Moments;

/// Solves for `DRD` with one diagonal D after another, each time from the last vectors.
pub(crate) struct Spectrum<'a> {
    moments: &'a Moments,
    solver: LeadingEigen,
    count: usize,
}

impl<'a> Spectrum<'a> {
    pub fn new(moments: &'a Moments, count: usize) -> Self {
        let size = match moments {
            Moments::Square(correlations) => correlations.matrix().nrows(),
            Moments::Wide { factor, .. } => factor.ncols(),
        };
        Self { moments, count, solver: LeadingEigen::new(size, count) }
    }

    /// For D = diag(`scales`).
    pub fn of_scaled(&mut self, scales: &[f64], accuracy: f64) -> Eigenpairs {
        let scaled = |mut block: Thin<f64>| {
            block.scale_rows(scales);
            block
        };
        let Moments::Wide { factor, .. } = self.moments else {
            return self
                .solver
                .solve(&|block| scaled(self.moments.times(&scaled(block.clone()))), accuracy);
        };

        // DFFᵀD has the eigenvalues of the n × n matrix FᵀD²F. Forming that costs as much as applying
        // it to n/4 columns, and a solve applies it several times to a few more than it seeks.
        let mut pairs = if factor.ncols() <= 24 * (self.count + 4) {
            let gram = Thin::from_mat(scaled_gram(factor, scales).as_ref());
            self.solver.solve(&|block| gram.times(block.as_mat()), accuracy)
        } else {
            self.solver.solve(&|block| scaled_gram_times(factor, scales, block), accuracy)
        };
        let length =
            |&value: &f64| if value > 1e-14 * pairs.values[0] { value.sqrt().recip() } else { 0.0 };
        pairs.vectors.scale_columns(&pairs.values.iter().map(length).collect::<Vec<_>>());
        Eigenpairs { vectors: scaled(factor.times(pairs.vectors.as_mat())), ..pairs }
    }
}

/// FᵀD²F.
fn scaled_gram(factor: &Thin<f64>, scales: &[f64]) -> Mat<f64> {
    let sum = sweep(factor.square_chunks(), (), |rows, ()| {
        let (mut sum, mut scratch) =
            (GramSum::new(factor.ncols()), Thin::zeros(96, factor.ncols()));
        for block in blocks(rows, 96) {
            for (local, row) in block.clone().enumerate() {
                scale_into(scratch.row_mut(local), factor.row(row), scales[row]);
            }
            sum.add_wide(scratch.rows(0..block.len()));
        }
        sum
    });
    sum.finish()
}

/// FᵀD²F · `block`, from one pass over F.
fn scaled_gram_times(factor: &Thin<f64>, scales: &[f64], block: &Thin<f64>) -> Thin<f64> {
    let (mut image, mut result) = (Thin::zeros(scales.len(), block.ncols()), block.clone());
    Matrix::from(factor.as_mat()).update_and_project(
        block,
        &mut image,
        &mut result,
        || (),
        |rows, cross, mut image, ()| {
            for (local, scale) in scales[rows].iter().enumerate() {
                scale_into(image.row_mut(local), cross.row(local), scale * scale);
            }
        },
    );
    result
}

fn scale_into(out: &mut [f64], values: &[f64], scale: f64) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out = value * scale);
}
