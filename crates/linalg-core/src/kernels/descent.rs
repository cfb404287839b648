//! Coordinate descent on many small quadratics that share their Hessian: the inner loop of HALS.
//!
//! Within a row each coordinate waits for the one before, so the vectors run across rows. A panel
//! of rows is transposed into cache, swept several times, and transposed back.

use fearless_simd::{Select, SimdBase, SimdFloat};

use super::lanes::Lanes;
use super::layout::transpose;
use crate::sweep::blocks;
use crate::{Real, Thin, ThinMut, ThinRef};

/// Vectors of rows in a panel: enough independent sums to keep the multipliers busy.
const PANEL: usize = 8;

/// The update `w[j] ← max(bound, step_size[j]·cross[j] + bias[j] + Σₗ coupling[j, l]·w[l])`.
#[derive(Clone, Copy)]
pub struct Descent<'a, T> {
    /// The coordinates `j` to update, in order.
    pub coordinates: &'a [usize],
    /// Row-major, k × k.
    pub coupling: &'a [T],
    /// For each coordinate.
    pub step_size: &'a [T],
    /// For each coordinate.
    pub bias: &'a [T],
    /// The bound is this fraction of an entry's value on entry.
    pub retained_fraction: T,
    /// How often each coordinate is updated.
    pub sweeps: usize,
}

#[inline(always)]
pub fn descend<T: Real, L: Lanes<T>>(
    lanes: L,
    mut rows: ThinMut<'_, T>,
    cross: ThinRef<'_, T>,
    descent: Descent<'_, T>,
) {
    let (component_count, height) = (rows.ncols(), PANEL * L::COUNT);
    let is_bounded = descent.retained_fraction > T::ZERO;
    let mut scratch = Thin::padded_to(
        L::COUNT,
        2 * component_count + if is_bounded { component_count } else { 1 },
        height,
    );
    let (mut current, rest) = scratch.view_mut().split_at(component_count);
    let (mut targets, mut bounds) = rest.split_at(component_count);
    // Anything smaller has a subnormal square, which many processors handle very slowly.
    let negligible = lanes.constant(T::MIN_POSITIVE.sqrt());

    for panel in blocks(0..rows.nrows(), height) {
        transpose(lanes, current.reborrow(), rows.view().rows(panel.clone()));
        transpose(lanes, targets.reborrow(), cross.rows(panel.clone()));
        if is_bounded {
            for (bound, &value) in bounds.padded_mut().iter_mut().zip(current.view().padded()) {
                *bound = descent.retained_fraction * value;
            }
        }
        for _ in 0..descent.sweeps {
            for &j in descent.coordinates {
                let (step_size, bias) =
                    (lanes.splat(descent.step_size[j]), lanes.splat(descent.bias[j]));
                let target = &targets.view().row(j)[..height];
                let mut sums = [bias; PANEL];
                for (v, sum) in sums.iter_mut().enumerate() {
                    *sum = step_size.mul_add(lanes.load(target, v * L::COUNT), bias);
                }
                let coupling = &descent.coupling[j * component_count..][..component_count];
                for (other, &weight) in current.view().padded().chunks_exact(height).zip(coupling) {
                    let weight = lanes.splat(weight);
                    for (v, sum) in sums.iter_mut().enumerate() {
                        *sum = weight.mul_add(lanes.load(other, v * L::COUNT), *sum);
                    }
                }
                let bound = &bounds.view().row(if is_bounded { j } else { 0 })[..height];
                let updated = &mut current.row_mut(j)[..height];
                for (v, sum) in sums.into_iter().enumerate() {
                    let sum = sum.simd_gt(negligible).select(sum, lanes.splat(T::ZERO));
                    lanes.store(updated, v * L::COUNT, sum.max(lanes.load(bound, v * L::COUNT)));
                }
            }
        }
        transpose(lanes, rows.rows_mut(panel.clone()), current.view().first_columns(panel.len()));
    }
}
