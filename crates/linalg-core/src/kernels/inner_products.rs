//! The inner products of the rows of one block with those of another.
//!
//! The vectors run along the rows, so no lane is wasted however few rows there are.

#![allow(unsafe_code, reason = "bounds checks in the innermost loop would halve its speed")]

use fearless_simd::{SimdBase, SimdFloat};

use super::lanes::Lanes;
use crate::{Real, ThinMut, ThinRef, blocks};

/// Twelve sums, three vectors of `right` and one of `left` fill sixteen registers.
const LEFT_ROWS: usize = 4;
const RIGHT_ROWS: usize = 3;

#[inline(always)]
pub fn inner_products<T: Real, L: Lanes<T>>(
    lanes: L,
    mut out: ThinMut<'_, f64>,
    left: ThinRef<'_, T>,
    right: ThinRef<'_, T>,
) {
    assert!(out.nrows() == left.nrows() && out.ncols() >= right.nrows());
    assert!(left.stride() == right.stride() && left.stride().is_multiple_of(L::COUNT));
    // Each group of rows of `left` stays in cache while all of `right` goes by.
    let groups = blocks(0..left.nrows(), 6 * LEFT_ROWS);
    let cols = (0..right.nrows()).step_by(RIGHT_ROWS);
    for (rows, col) in groups.flat_map(|rows| cols.clone().map(move |col| (rows.clone(), col))) {
        let rights = starts::<T, RIGHT_ROWS>(right, col);
        for row in rows.step_by(LEFT_ROWS) {
            let lefts = starts::<T, LEFT_ROWS>(left, row);
            let mut sums = [[lanes.splat(T::ZERO); RIGHT_ROWS]; LEFT_ROWS];
            let mut terms = [lanes.splat(T::ZERO); RIGHT_ROWS];
            for offset in (0..left.stride()).step_by(L::COUNT) {
                for (term, start) in terms.iter_mut().zip(rights) {
                    // SAFETY: `start` begins a padded row, which is whole vectors long.
                    *term = unsafe { lanes.read(start.add(offset)) };
                }
                for (sums, start) in sums.iter_mut().zip(lefts) {
                    // SAFETY: as above.
                    let factor = unsafe { lanes.read(start.add(offset)) };
                    for (sum, term) in sums.iter_mut().zip(terms) {
                        *sum = factor.mul_add(term, *sum);
                    }
                }
            }
            for (r, sums) in sums.iter().enumerate() {
                if row + r < left.nrows() {
                    let out = &mut out.row_mut(row + r)[col..right.nrows()];
                    for (c, sum) in sums.iter().enumerate() {
                        if let Some(out) = out.get_mut(c) {
                            *out += sum.reduce_sum().to_f64();
                        }
                    }
                }
            }
        }
    }
}

/// Where `ROWS` rows from `first` on begin. Past the end of the block, the last is repeated.
#[inline(always)]
fn starts<T: Real, const ROWS: usize>(block: ThinRef<'_, T>, first: usize) -> [*const T; ROWS] {
    let mut starts = [block.padded().as_ptr(); ROWS];
    for (r, start) in starts.iter_mut().enumerate() {
        *start = start.wrapping_add((first + r).min(block.nrows() - 1) * block.stride());
    }
    starts
}
