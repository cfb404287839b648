//! The least-squares half-step where entries are missing.
//!
//! Each row then has a Gram matrix of its own: that of the columns it observes. Rows with a common
//! pattern of missing values share theirs and are updated together. A row with few missing values has them filled from the
//! model and is updated as if complete, which bounds its loss from above and is nearly as good a step
//! at a k-th of the cost. The remaining rows are updated one by one.

use std::ops::Range;

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{
    ActiveSet, MissingMask, ObservedGram, Real, Thin, ThinMut, ThinRef, dot, vectorized,
};

use super::subproblem::BlockRows;
use crate::{HalfStep, Problem, Rule, Side, Subproblem};

/// The most of a row that is filled. Each step leaves about this fraction of the way still to go.
const MAX_FILLED: f64 = 0.35;

/// `½wᵀGw − cᵀw` for a row whose missing values few others have. Penalties are included.
#[non_exhaustive]
pub struct RowSubproblem<'a> {
    /// G, k × k and symmetric. A coordinate whose diagonal entry is zero must not change.
    pub gram: &'a [f64],
    /// The product of the row's observed entries with the other factor.
    pub cross: &'a [f64],
    /// The cost of a unit of each coordinate: c is `cross` less this.
    pub cost: &'a [f64],
    /// The least value for an entry under multiplicative updates.
    pub floor: f64,
    scratch: &'a mut (ActiveSet, Vec<f64>),
    block_update: &'a dyn Fn(&mut [f64]),
}

impl RowSubproblem<'_> {
    /// Sweeps over the coordinates of `row`, moving each to its exact minimum given the others.
    pub fn descend(&mut self, row: &mut [f64], sweeps: usize) {
        let (active_set, linear) = &mut *self.scratch;
        linear.clear();
        linear.extend(self.cross.iter().zip(self.cost).map(|(cross, cost)| cross - cost));
        active_set.descend(row, self.gram, linear, sweeps);
    }

    /// Applies [`Rule::update`] to a block that holds `row` alone.
    pub(crate) fn update_as_block(&self, row: &mut [f64]) {
        (self.block_update)(row);
    }
}

/// A half-step on data that have missing entries.
pub(super) struct MaskedHalfStep<'a, T: Real> {
    half_step: &'a HalfStep<T>,
    previous: Option<&'a Thin<T>>,
    missing_mask: MissingMask,
    fixed_factor: &'a Thin<T>,
    fixed_gram: Mat<f64>,
    common: Vec<(usize, Shared<T>)>,
    complete: Shared<T>,
}

/// The half-step of the rows that have one pattern, and its Gram matrix without penalties.
struct Shared<T: Real> {
    half_step: HalfStep<T>,
    gram: Thin<f64>,
}

impl<T: Real> Shared<T> {
    /// Σ wᵀGw over the `rows`.
    fn square(&self, rows: &Thin<T>) -> f64 {
        let [mut wide, mut fitted] = [(); 2].map(|()| Thin::zeros(rows.nrows(), rows.ncols()));
        wide.view_mut().set_rounded(rows.view());
        fitted.view_mut().set_product(wide.as_mat(), self.gram.view());
        wide.view().sum_pairs(fitted.view(), |a, b| a * b)
    }
}

impl<'a, T: Real> MaskedHalfStep<'a, T> {
    /// `None` if the data have no missing entries.
    pub fn new(
        problem: &Problem<'_, T>,
        half_step: &'a HalfStep<T>,
        fixed_factor: &'a Thin<T>,
        previous: Option<&'a Thin<T>>,
    ) -> Option<Self> {
        let missing_mask = problem.matrix(half_step.side).missing_mask()?.clone();
        let component_count = fixed_factor.ncols();
        let fixed_gram = fixed_factor.gram();
        let mut grams = ObservedGram::new(&missing_mask, fixed_factor, fixed_gram.as_ref());
        let shared = |gram: MatRef<'_, f64>| Shared {
            half_step: half_step.with_observed_gram(gram.to_owned()),
            gram: Thin::from_mat(gram),
        };
        let of_pattern = |pattern| {
            (
                pattern,
                shared(MatRef::from_column_major_slice(
                    grams.of(pattern),
                    component_count,
                    component_count,
                )),
            )
        };
        let (common, complete) = (
            missing_mask.common_patterns().into_iter().map(of_pattern).collect(),
            shared(fixed_gram.as_ref()),
        );
        Some(Self { half_step, previous, missing_mask, fixed_factor, fixed_gram, common, complete })
    }

    /// Updates the `block` of these `rows`. For the components, which come second, it also returns
    /// the new Σy² over their observed entries.
    pub fn update(
        &self,
        rule: &impl Rule,
        rows: Range<usize>,
        mut block: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
    ) -> f64 {
        let (mut groups, mut filled, mut alone) =
            (vec![Vec::new(); self.common.len()], Vec::new(), Vec::new());
        // With few entries for each weight, the missing values can hide most of a component.
        let is_fillable = |row| {
            self.missing_mask.missing_in(row) as f64
                <= MAX_FILLED * self.fixed_factor.nrows() as f64
                && self.missing_mask.observed_in(row) >= 4 * block.ncols()
        };
        for (local, row) in rows.clone().enumerate() {
            let pattern = self.missing_mask.pattern_of(row);
            match self.common.binary_search_by_key(&pattern, |common| common.0) {
                Ok(group) => groups[group].push(local),
                Err(_) if is_fillable(row) => filled.push(local),
                Err(_) => alone.push((local, pattern)),
            }
        }
        let mut square = self.update_alone(rule, rows.start, &alone, &mut block, cross);
        let filled_rows: Vec<usize> = filled.iter().map(|local| rows.start + local).collect();
        let groups = groups
            .iter()
            .zip(&self.common)
            .map(|(members, (_, shared))| (members, shared, &[][..]));
        for (members, shared, to_fill) in groups
            .chain([(&filled, &self.complete, &filled_rows[..])])
            .filter(|group| !group.0.is_empty())
        {
            let [mut together, mut cross] =
                [block.view(), cross].map(|source| source.select_rows(members));
            self.missing_mask.fill(
                to_fill,
                together.view(),
                self.fixed_factor,
                Some(cross.view_mut()),
            );
            let member_rows = Vec::from_iter(members.iter().map(|local| rows.start + local));
            let subproblem = Subproblem {
                half_step: &shared.half_step,
                rows: BlockRows::Listed(&member_rows),
                previous: self.previous,
            };
            rule.update(together.view_mut(), cross.view(), &subproblem);
            for (i, &local) in members.iter().enumerate() {
                if to_fill.is_empty() {
                    self.reset_unobserved(together.row_mut(i), |j| shared.gram[(j, j)]);
                }
                block.row_mut(local).copy_from_slice(together.row(i));
            }
            if self.half_step.side == Side::Components {
                square += shared.square(&together)
                    - self.missing_mask.fill(to_fill, together.view(), self.fixed_factor, None);
            }
        }
        square
    }

    /// The same for the rows of `block` that are listed, with their patterns, in `alone`.
    fn update_alone(
        &self,
        rule: &impl Rule,
        first_row: usize,
        alone: &[(usize, usize)],
        block: &mut ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
    ) -> f64 {
        if alone.is_empty() {
            return 0.0;
        }
        let component_count = block.ncols();
        let HalfStep { held, floor, ref costs, .. } = *self.half_step;
        let mut grams =
            ObservedGram::new(&self.missing_mask, self.fixed_factor, self.fixed_gram.as_ref());
        let [mut row, mut wide_cross, mut diagonal] = [(); 3].map(|()| vec![0.0; component_count]);
        let (mut scratch, mut square) = ((ActiveSet::new(component_count), Vec::new()), 0.0);
        for &(local, pattern) in alone {
            let (gram, stored) = (grams.of(pattern), block.row_mut(local));
            for (j, entry) in gram.iter_mut().step_by(component_count + 1).enumerate() {
                (row[j], wide_cross[j], diagonal[j]) =
                    (stored[j].to_f64(), cross.row(local)[j].to_f64(), *entry);
                let is_free = j >= held && *entry > Self::MIN_CURVATURE;
                *entry = if is_free { *entry + costs.l2[j] } else { 0.0 };
            }
            let block_update = |row: &mut [f64]| {
                let entry = |i: usize, j: usize| {
                    if i == j { diagonal[j] } else { gram[i * component_count + j] }
                };
                let half_step = self.half_step.with_observed_gram(Mat::from_fn(
                    component_count,
                    component_count,
                    entry,
                ));
                let subproblem = Subproblem::new(&half_step, first_row + local, self.previous);
                let mut block =
                    Thin::<T>::from_mat(MatRef::from_row_major_slice(row, 1, component_count));
                rule.update(block.view_mut(), cross.rows(local..local + 1), &subproblem);
                row.iter_mut().zip(block.row(0)).for_each(|(wide, value)| *wide = value.to_f64());
            };
            let subproblem = RowSubproblem {
                gram,
                cross: &wide_cross,
                cost: &costs.l1,
                floor: floor.to_f64(),
                scratch: &mut scratch,
                block_update: &block_update,
            };
            rule.update_row(&mut row, subproblem);

            self.reset_unobserved(&mut row, |j| diagonal[j]);
            for (j, entry) in gram.iter_mut().step_by(component_count + 1).enumerate() {
                stored[j] = T::from_f64(row[j]);
                (row[j], *entry) = (stored[j].to_f64(), diagonal[j]);
            }
            square += vectorized(
                #[inline(always)]
                || {
                    gram.chunks_exact(component_count)
                        .zip(&row)
                        .map(|(line, w)| w * dot(line, &row))
                        .sum::<f64>()
                },
            );
        }
        square
    }

    /// Below this a Gram matrix summed in `T` has lost its digits to underflow.
    const MIN_CURVATURE: f64 = T::MIN_POSITIVE / T::EPSILON;

    /// Only its penalty holds an entry whose component the row does not observe, and momentum would
    /// carry it off. So it is set to the minimum of that penalty.
    fn reset_unobserved<U: Real>(&self, row: &mut [U], curvature: impl Fn(usize) -> f64) {
        // Its neighbours hold it, if the rule couples rows.
        if self.previous.is_some() {
            return;
        }
        for (j, value) in row.iter_mut().enumerate().skip(self.half_step.held) {
            // A component that is zero everywhere is waiting to be reinitialized.
            if curvature(j) <= Self::MIN_CURVATURE && self.fixed_gram[(j, j)] > Self::MIN_CURVATURE
            {
                let (l1, l2) = (self.half_step.costs.l1[j], self.half_step.costs.l2[j]);
                *value = U::from_f64(if l1 < 0.0 && l2 > 0.0 { -l1 / l2 } else { 0.0 });
            }
        }
    }
}
