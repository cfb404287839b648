//! The largest eigenpairs of a symmetric matrix that is known only through its products.

use faer::Mat;

use crate::{Real, Seed, Thin, in_pool, symmetric_eigen};

/// Eigenvectors followed beyond those asked for, at least. They speed up convergence.
const SPARE: usize = 4;
const MAX_ITERATIONS: usize = 500;

/// Eigenvalues, largest first, with their vectors.
#[derive(Clone, Debug)]
pub struct Eigenpairs {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// Orthonormal columns.
    pub vectors: Thin<f64>,
    /// The largest ‖Av − λv‖ that is more than rounding.
    pub residual: f64,
}

/// Locally optimal block conjugate gradients (Knyazev, 2001), for a series of similar matrices.
/// Each solve starts from the vectors of the last.
#[derive(Clone, Debug)]
pub struct LeadingEigen {
    size: usize,
    count: usize,
    vectors: Option<Thin<f64>>,
}

impl LeadingEigen {
    /// A solver for the `count` largest eigenvalues of matrices with `size` rows.
    pub fn new(size: usize, count: usize) -> Self {
        assert!(count <= size, "a matrix of size {size} has no {count} eigenvalues");
        Self { size, count, vectors: None }
    }

    /// Iterates until the residual is within `accuracy`. `multiply` applies the matrix to columns.
    pub fn solve(
        &mut self,
        multiply: &(dyn Fn(&Thin<f64>) -> Thin<f64> + Sync),
        accuracy: f64,
    ) -> Eigenpairs {
        let (size, count) = (self.size, self.count);
        let width = (count + SPARE).next_multiple_of(4);
        if size <= 5 * width {
            let identity = Thin::from_fn(size, size, |i, j| f64::from(u8::from(i == j)));
            let (mut values, vectors) = symmetric_eigen(multiply(&identity).as_mat());
            values.truncate(count);
            return Eigenpairs {
                values,
                vectors: Thin::from_mat(vectors.subcols(0, count)),
                residual: 0.0,
            };
        }

        in_pool(|| self.iterate(multiply, width, accuracy))
    }

    /// The basis is always orthonormal: the current vectors, then the way that they last moved, then
    /// their residuals (Hetmaniuk and Lehoucq, 2006).
    fn iterate(
        &mut self,
        multiply: &dyn Fn(&Thin<f64>) -> Thin<f64>,
        width: usize,
        accuracy: f64,
    ) -> Eigenpairs {
        let (size, count) = (self.size, self.count);
        let random =
            || new_directions(Seed(0).uniform(size, width, -1.0, 1.0), &Thin::zeros(size, 0));
        let mut basis = self.vectors.take().unwrap_or_else(random);
        let mut image = multiply(&basis);
        let (mut misses, mut iterations) = (image.clone(), 0);
        loop {
            let directions = new_directions(misses, &basis);
            (image, basis) = (image.beside(&multiply(&directions)), basis.beside(&directions));
            let (mut values, rotation) = symmetric_eigen(basis.cross(&image).as_ref());
            let best = Thin::from_mat(rotation.subcols(0, width));
            let moves =
                Thin::from_fn(
                    best.nrows(),
                    width,
                    |i, j| if i < width { 0.0 } else { best[(i, j)] },
                );
            let retained = best.beside(&new_directions(moves, &best));
            (basis, image) = (basis.times(retained.as_mat()), image.times(retained.as_mat()));

            misses = Thin::from_fn(size, width, |i, j| image[(i, j)] - values[j] * basis[(i, j)]);
            iterations += 1;
            // Each iteration adds the rounding of another rotation to the image.
            let largest = values[0].abs().max(values[values.len() - 1].abs());
            let rounding = 16.0 * ((size * iterations) as f64).sqrt() * f64::EPSILON * largest;
            let residual = misses.column_norms()[..count]
                .iter()
                .filter(|&&norm| norm > rounding)
                .fold(0.0, |a, &b| b.max(a));
            if residual <= accuracy || iterations == MAX_ITERATIONS {
                values.truncate(count);
                let [vectors, all] = [count, width]
                    .map(|columns| Thin::from_mat(basis.as_mat().subcols(0, columns)));
                self.vectors = Some(new_directions(all, &Thin::zeros(size, 0)));
                return Eigenpairs { values, vectors, residual };
            }
        }
    }
}

/// Orthonormal columns for what `block` adds to the span of the orthonormal `basis`.
fn new_directions(mut block: Thin<f64>, basis: &Thin<f64>) -> Thin<f64> {
    // The first round may magnify rounding, and the second removes that.
    for is_first in [true, false] {
        let inside = basis.times(basis.cross(&block).as_ref());
        block.view_mut().combine(inside.view(), |entry, inside| entry - inside);
        let (gram, width) = (block.gram(), block.ncols());
        if width == 0 {
            break;
        }
        let scale = |j: usize| {
            if is_first { gram[(j, j)].at_least(f64::MIN_POSITIVE).sqrt().recip() } else { 1.0 }
        };
        let (squares, axes) = symmetric_eigen(
            Mat::from_fn(width, width, |i, j| gram[(i, j)] * scale(i) * scale(j)).as_ref(),
        );
        let retained = squares
            .iter()
            .take_while(|&&square| square > if is_first { 1e-13 } else { 0.01 })
            .count();
        block = block.times(
            Mat::from_fn(width, retained, |i, j| scale(i) * axes[(i, j)] / squares[j].sqrt())
                .as_ref(),
        );
    }
    block
}
