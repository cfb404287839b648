//! Data with a known k.

use linalg_core::{Matrix, Seed, multiply};
use nmf_mu::faer::Mat;
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    /// With this fraction of the mean entry as its standard deviation.
    Gaussian(f64),
    /// With this mean count.
    Poisson(f64),
}

pub struct Synthetic {
    pub x: Mat<f32>,
    pub components: Mat<f64>,
}

impl Synthetic {
    /// From factors of which this fraction is not zero.
    pub fn new(
        (rows, cols, component_count): (usize, usize, usize),
        density: f64,
        noise: Noise,
        seed: u64,
    ) -> Self {
        let factor = |rows, branch| {
            let draws = Seed(seed).branch(branch).uniform::<f64>(
                rows,
                component_count,
                1.0 - 1.0 / density,
                1.0,
            );
            Mat::from_fn(rows, component_count, |i, j| {
                if i % component_count == j { 1.0 } else { draws[(i, j)].max(0.0) }
            })
        };
        let components = factor(cols, 1).transpose().to_owned();
        let exact = multiply(factor(rows, 0).as_ref(), components.as_ref());
        let (mean, mut generator) = (exact.sum() / (rows * cols) as f64, Seed(seed).generator());
        let mut noisy = |value: f64| match noise {
            _ if value == 0.0 => 0.0,
            Noise::Gaussian(fraction) => {
                (value + fraction * mean * generator.sample::<f64, _>(StandardNormal)).max(0.0)
            }
            Noise::Poisson(count) => generator.sample(Poisson::new(value / mean * count).unwrap()),
        };
        Self { x: Mat::from_fn(rows, cols, |i, j| noisy(exact[(i, j)]) as f32), components }
    }

    /// Calls `visit` with the data in sparse storage.
    pub fn with_sparse<R>(&self, visit: impl FnOnce(Matrix<'_, f32>) -> R) -> R {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in self.x.row_iter() {
            for (column, &value) in row.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                columns.push(column);
                values.push(value);
            }
            offsets.push(values.len());
        }
        visit(Matrix::csr(self.x.nrows(), self.x.ncols(), &offsets, &columns, &values).unwrap())
    }
}
