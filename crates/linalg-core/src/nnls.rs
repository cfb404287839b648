//! Non-negative least squares for many rows that share one basis.

use faer::MatRef;

use crate::kernels::Descent;
use crate::{ActiveSet, Matrix, Real, Thin, ThinMut, ThinRef};

/// `w ↦ ½wᵀGw − (c − cost)ᵀw` over `w ≥ 0`, for rows `w` that each have their own `c`.
///
/// With `G = HHᵀ` and `c = Hx` this is `½‖x − wH‖²` up to a constant, plus an L1 penalty.
#[derive(Clone, Debug)]
pub struct Quadratic<T: Real> {
    /// Row-major.
    gram: Vec<f64>,
    thin_gram: Thin<T>,
    cost: Vec<f64>,
    /// The coordinates that are free to move and have an effect.
    coordinates: Vec<usize>,
    /// The terms of the coordinate update, as the kernel takes them.
    coupling: Vec<T>,
    step_size: Vec<T>,
    bias: Vec<T>,
}

impl<T: Real> Quadratic<T> {
    /// The quadratic with `gram` as G, and no costs.
    pub fn new(gram: MatRef<'_, f64>) -> Self {
        Self::with_costs(gram, &vec![0.0; gram.nrows()])
    }

    /// The same with a `cost` for each coordinate.
    pub fn with_costs(gram: MatRef<'_, f64>, cost: &[f64]) -> Self {
        let size = cost.len();
        assert_eq!(gram.shape(), (size, size));
        let has_effect = |j: usize| gram[(j, j)] > T::MIN_POSITIVE / T::EPSILON;
        let step_size: Vec<f64> =
            (0..size).map(|j| if has_effect(j) { gram[(j, j)].recip() } else { 0.0 }).collect();
        let entries = || (0..size).flat_map(|j| (0..size).map(move |l| (j, l)));
        let coupling = |(j, l): (usize, usize)| {
            T::from_f64(if j == l { 0.0 } else { -step_size[j] * gram[(l, j)] })
        };
        Self {
            gram: entries().map(|(j, l)| gram[(l, j)]).collect(),
            thin_gram: Thin::from_mat(gram),
            cost: cost.to_vec(),
            coordinates: (0..size).filter(|&j| has_effect(j)).collect(),
            coupling: entries().map(coupling).collect(),
            bias: step_size
                .iter()
                .zip(cost)
                .map(|(step_size, cost)| T::from_f64(-step_size * cost))
                .collect(),
            step_size: step_size.into_iter().map(T::from_f64).collect(),
        }
    }

    /// Leaves the first `count` coordinates as they are in [`descend`](Self::descend).
    pub fn holding_first(mut self, count: usize) -> Self {
        self.coordinates.retain(|&j| j >= count);
        self
    }

    /// G.
    pub fn gram(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.gram, self.cost.len(), self.cost.len())
    }

    /// G in working precision, to multiply rows by.
    pub fn thin_gram(&self) -> ThinRef<'_, T> {
        self.thin_gram.view()
    }

    /// The cost of a unit of each coordinate.
    pub fn cost(&self) -> &[f64] {
        &self.cost
    }

    /// Sweeps over the coordinates of every row, moving each to its exact minimum given the
    /// others. This is HALS (Cichocki, Zdunek and Amari, 2007). O(k²) per row and sweep.
    pub fn descend(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sweeps: usize) {
        self.descend_keeping(0.0, rows, cross, sweeps);
    }

    /// As [`descend`](Self::descend), but no entry falls below `fraction` of its value on entry.
    pub fn descend_keeping(
        &self,
        fraction: f64,
        rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        sweeps: usize,
    ) {
        T::kernels().descend(rows, cross, self.descent(fraction, sweeps));
    }

    /// The terms of [`descend_keeping`](Self::descend_keeping), for a device to carry it out.
    pub fn descent(&self, fraction: f64, sweeps: usize) -> Descent<'_, T> {
        let Self { coordinates, coupling, step_size, bias, .. } = self;
        Descent {
            coordinates,
            coupling,
            step_size,
            bias,
            retained_fraction: T::from_f64(fraction),
            sweeps,
        }
    }

    /// The minimum for every row of `x`, with `c = x · basis`.
    ///
    /// A row's result depends on that row alone, to the last bit.
    pub fn solve(&self, x: &Matrix<'_, T>, basis: &Thin<T>) -> Thin<T> {
        let mut weights = x.zeros_with_same_rows(self.cost.len());
        x.update_rows(basis, &mut weights, |_, cross, block| self.minimize(block, cross));
        weights
    }

    /// Moves every row of `block` to its minimum, with `c` from the same row of `cross`.
    pub fn minimize(&self, mut block: ThinMut<'_, T>, cross: ThinRef<'_, T>) {
        let size = self.cost.len();
        // Sweeps find the zeros cheaply, but crawl when the basis is nearly collinear.
        self.descend(block.reborrow(), cross, 32);
        let mut active_set = ActiveSet::new(size);
        let (mut row, mut target) = (vec![0.0; size], vec![0.0; size]);
        for i in 0..block.nrows() {
            let stored = block.row_mut(i);
            row.iter_mut().zip(&*stored).for_each(|(wide, value)| *wide = value.to_f64());
            for ((target, cross), cost) in target.iter_mut().zip(cross.row(i)).zip(&self.cost) {
                *target = cross.to_f64() - cost;
            }
            active_set.minimize(&mut row, &self.gram, &target, 2.0 * T::EPSILON);
            stored.iter_mut().zip(&row).for_each(|(value, &wide)| *value = T::from_f64(wide));
        }
    }
}

impl<T: Real> Matrix<'_, T> {
    /// The non-negative `W` that minimises `‖X − W · basisᵀ‖`.
    ///
    /// ```
    /// use linalg_core::{Matrix, Thin, faer::mat};
    ///
    /// let basis = Thin::<f64>::from_mat(mat![[1.0, 1.0], [0.0, 1.0]].as_ref());
    /// // Least squares would give (−1, 2), and clipping that (0, 2).
    /// let weights = Matrix::from(&[[1.0, 2.0]]).nnls(&basis);
    /// assert_eq!(weights.row(0), [0.0, 1.5]);
    /// ```
    pub fn nnls(&self, basis: &Thin<T>) -> Thin<T> {
        Quadratic::new(basis.gram().as_ref()).solve(self, basis)
    }
}
