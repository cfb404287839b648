//! Randomised truncated SVD by subspace iteration (Halko, Martinsson and Tropp, 2011).

use faer::Mat;

use crate::{Matrix, Real, Seed, Thin, symmetric_eigen};

/// Directions carried beyond those asked for, at least. They speed up convergence.
const OVERSAMPLING: usize = 8;

/// The leading singular triples: `X ≈ left · diag(values) · rightᵀ`.
///
/// Signs are fixed by making the cubes of each vector on the shorter side add up to zero or more.
///
/// A direction in which the data are zero to rounding has the value 0 and zero vectors. The values
/// come from Gram matrices, so that is any value below about 10⁻⁷ of the first in `f64`, and
/// 10⁻⁶ in `f32`.
#[derive(Clone, Debug)]
pub struct Svd<T: Real> {
    /// n × k, with orthonormal columns.
    pub left: Thin<T>,
    /// Largest first.
    pub values: Vec<f64>,
    /// p × k, with orthonormal columns.
    pub right: Thin<T>,
}

impl<T: Real> Svd<T> {
    /// The first `rank` triples of `x`, after `passes` multiplications by `XᵀX`.
    ///
    /// The data should be scaled to be of order 1.
    ///
    /// # Panics
    ///
    /// If `rank` exceeds a side of `x`, or an entry is not finite.
    pub fn truncated(x: &Matrix<'_, T>, rank: usize, passes: usize, seed: Seed) -> Self {
        Self::of(Operator { x: x.clone(), offset: None }, rank, passes, seed)
    }

    /// The same for `x` less `means` in every row, without forming that matrix.
    pub fn centred(
        x: &Matrix<'_, T>,
        means: &[f64],
        rank: usize,
        passes: usize,
        seed: Seed,
    ) -> Self {
        let ones = x.ones();
        let means = Thin::from_fn(x.ncols(), 1, |j, _| T::from_f64(means[j]));
        Self::of(Operator { x: x.clone(), offset: Some((&ones, &means)) }, rank, passes, seed)
    }

    /// How many of the values are not zero.
    pub fn rank(&self) -> usize {
        self.values.iter().filter(|&&value| value > 0.0).count()
    }

    fn of(operator: Operator<'_, T>, rank: usize, passes: usize, seed: Seed) -> Self {
        let (rows, cols) = operator.x.total_shape();
        if rows < cols {
            let Self { left, values, right } = Self::of(operator.transposed(), rank, passes, seed);
            return Self { left: right, values, right: left };
        }
        assert!(rank <= cols, "a {rows} × {cols} matrix has no {rank} singular values");

        // Only the short side is ever orthonormalised. Whole vectors of columns cost no more.
        let width = (rank + OVERSAMPLING).next_multiple_of(8).min(cols);
        let mut image = operator.x.zeros_with_same_rows(width);
        let mut basis = operator.x.transposed().zeros_with_same_rows(width);
        if width == cols {
            let first = basis.distribution().first();
            basis.update_rows(|i, row| row[first + i] = T::ONE);
        } else {
            basis = seed.fill(basis, -1.0, 1.0);
            for _ in 0..passes {
                basis = orthonormalized(&operator.normal_times(&basis, &mut image));
            }
            // Once is enough to keep the columns apart, but not to make them orthonormal.
            basis = orthonormalized(&orthonormalized(&basis));
        }

        operator.times_into(&mut image, &basis);
        let (squares, rotation) = symmetric_eigen(image.gram().as_ref());
        let noise = squares.first().map_or(0.0, |largest| {
            largest * (64.0 * f64::EPSILON).max(64.0 * T::EPSILON * T::EPSILON)
        });
        let values: Vec<f64> =
            squares[..rank].iter().map(|&s| if s > noise { s.sqrt() } else { 0.0 }).collect();
        let rotated = |vectors: &Thin<T>, scale: &dyn Fn(usize) -> f64| {
            let entry = |i, j| if values[j] > 0.0 { rotation[(i, j)] * scale(j) } else { 0.0 };
            vectors.times(Mat::from_fn(width, rank, entry).as_ref())
        };
        let mut right = rotated(&basis, &|_| 1.0);
        let signs: Vec<f64> =
            right.sum_columns(|v| v * v * v).into_iter().map(f64::signum).collect();
        right.scale_columns(&signs);
        Self { left: rotated(&image, &|j| signs[j] / values[j]), right, values }
    }
}

/// Rotates to the principal axes and scales them to unit length (Stathopoulos and Wu, 2002).
///
/// An axis too short for the Gram matrix to resolve is left short, for a later call to finish.
fn orthonormalized<T: Real>(vectors: &Thin<T>) -> Thin<T> {
    let (squares, axes) = symmetric_eigen(vectors.gram().as_ref());
    let shortest = (squares[0] * 16.0 * f64::EPSILON).max(T::MIN_POSITIVE);
    let scaled = |i, j| axes[(i, j)] / f64::max(squares[j], shortest).sqrt();
    vectors.times(Mat::from_fn(axes.nrows(), axes.ncols(), scaled).as_ref())
}

/// `X − abᵀ`, where `offset` holds the columns `a` and `b`.
struct Operator<'a, T: Real> {
    x: Matrix<'a, T>,
    offset: Option<(&'a Thin<T>, &'a Thin<T>)>,
}

impl<T: Real> Operator<'_, T> {
    fn transposed(&self) -> Self {
        Self { x: self.x.transposed(), offset: self.offset.map(|(a, b)| (b, a)) }
    }

    fn times_into(&self, product: &mut Thin<T>, basis: &Thin<T>) {
        self.x.times_into(product, basis);
        if let Some((a, b)) = self.offset {
            let shift = b.cross(basis);
            product.update_rows(|i, row| {
                row.iter_mut()
                    .zip(shift.row(0).iter())
                    .for_each(|(v, &shift)| *v -= a[(i, 0)] * shift);
            });
        }
    }

    /// `Aᵀ · A · basis`, with `image` as scratch.
    fn normal_times(&self, basis: &Thin<T>, image: &mut Thin<T>) -> Thin<T> {
        let mut result = basis.zeros_with_same_rows(basis.ncols());
        if self.offset.is_none() {
            self.x.update_and_project(
                basis,
                image,
                &mut result,
                || (),
                |_, cross, mut image, ()| {
                    image.padded_mut().copy_from_slice(cross.padded());
                },
            );
        } else {
            self.times_into(image, basis);
            self.transposed().times_into(&mut result, image);
        }
        result
    }
}
