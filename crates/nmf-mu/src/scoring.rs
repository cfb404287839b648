//! Fisher scoring with one Hessian for all the rows.
//!
//! With the [`Curvature`] of the loss taken as one shared matrix times a number for each row, the
//! Newton step is a least-squares problem, which HALS sweeps solve. It costs little more than a
//! multiplicative step and gains as much as many, but it is not sure to descend.

use linalg_core::faer::Mat;
use linalg_core::{Descent, Gradient, Quadratic, Real, Thin};
use nmf_core::{Costs, Curvature, Problem, Side};

/// No entry falls below this fraction of its value in one step: the model is only local.
const RETAINED_FRACTION: f64 = 0.5;
const SWEEPS: usize = 6;

/// A scoring step, shortened as often as it has failed.
#[derive(Clone, Copy, PartialEq)]
pub struct Scoring {
    damping: f64,
}

impl Scoring {
    pub const FULL: Self = Self { damping: 1.0 };

    /// Full steps, if the data are of the kind that the shared Hessian suits. That is judged by
    /// their values, so that sparse and dense copies are treated alike.
    pub fn for_problem<T: Real>(problem: &Problem<'_, T>) -> Option<Self> {
        let is_mostly_positive =
            2.0 * problem.data().summary().nonzeros as f64 > problem.data().entries();
        is_mostly_positive.then_some(Self::FULL)
    }

    /// Half the step, unless that is so short that multiplicative updates would gain more.
    pub fn shortened(self) -> Option<Self> {
        (self.damping > 0.2).then_some(Self { damping: self.damping / 2.0 })
    }

    /// The step for the factor on `side`, whose `curvature` has this shared `hessian`.
    pub fn step<T: Real>(
        self,
        problem: &Problem<'_, T>,
        side: Side,
        costs: Costs,
        curvature: Curvature,
        mut hessian: Mat<f64>,
    ) -> ScoringStep<T> {
        let (component_count, held) = (costs.l2.len(), problem.held(side));
        (0..component_count).for_each(|j| hessian[(j, j)] += costs.l2[j]);
        let quadratic = Quadratic::new(hessian.as_ref()).holding_first(held);
        let floor = problem.floor();
        ScoringStep { quadratic, curvature, costs, damping: self.damping, held, floor }
    }
}

/// The constants of a step. Each row `w` descends the `quadratic` whose linear term is
/// `G·w − gradient · damping / curvature.of_row(w)`, which has its minimum a Newton step away.
#[non_exhaustive]
pub struct ScoringStep<T: Real> {
    /// Its G is the shared Hessian.
    pub quadratic: Quadratic<T>,
    /// The curvature that G comes from.
    pub curvature: Curvature,
    /// The penalties, whose slope counts as part of the gradient.
    pub costs: Costs,
    /// The fraction of a full step to take.
    pub damping: f64,
    /// How many of the first columns must not change.
    held: usize,
    /// What the other entries are raised to at the end.
    pub floor: T,
}

impl<T: Real> ScoringStep<T> {
    /// The sweeps over the quadratic.
    pub fn descent(&self) -> Descent<'_, T> {
        self.quadratic.descent(RETAINED_FRACTION, SWEEPS)
    }

    /// Sets `out` to the update of `factor`.
    pub(crate) fn update(&self, out: &mut Thin<T>, factor: &Thin<T>, gradient: &Gradient<T>) {
        let (Self { quadratic, curvature, costs, .. }, component_count) = (self, factor.ncols());
        let [l1, l2] = [&costs.l1, &costs.l2]
            .map(|costs| costs.iter().copied().map(T::from_f64).collect::<Vec<_>>());
        out.update_blocks(
            || (),
            |rows, mut block, ()| {
                let before = factor.rows(rows.clone());
                let mut cross = Thin::zeros(rows.len(), component_count);
                cross.view_mut().set_product(before.as_mat(), quadratic.thin_gram());
                for (local, i) in rows.enumerate() {
                    let (row, numerator, denominator) =
                        (factor.row(i), gradient.numerator(i), gradient.denominator(i));
                    let length = T::from_f64(self.damping / curvature.of_row(row));
                    let cross = cross.row_mut(local);
                    let (numerator, denominator, row) = (
                        &numerator[..component_count],
                        &denominator[..component_count],
                        &row[..component_count],
                    );
                    for j in 0..component_count {
                        cross[j] +=
                            length * (numerator[j] - denominator[j] - l1[j] - l2[j] * row[j]);
                    }
                }
                block.padded_mut().copy_from_slice(before.padded());
                quadratic.descend_keeping(
                    RETAINED_FRACTION,
                    block.reborrow(),
                    cross.view(),
                    SWEEPS,
                );
                for local in 0..block.nrows() {
                    block.row_mut(local)[self.held..]
                        .iter_mut()
                        .for_each(|value| *value = value.at_least(self.floor));
                }
            },
        );
    }
}
