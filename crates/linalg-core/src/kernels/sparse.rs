//! Products that touch only the stored entries of a sparse matrix.

#![allow(unsafe_code, reason = "one check of the index replaces a check for each vector")]

use std::ops::Range;

use fearless_simd::{SimdBase, SimdFloat};

use super::lanes::{Lanes, MAX_LANES, prefetch};
use crate::{Real, ThinMut, ThinRef};

/// Entries summed before they join a row's total. One long sum in `f32` would lose its late terms.
const RUN: usize = 2048;

/// The positions of the stored entries in consecutive rows.
///
/// Row `i` has the entries `offsets[i] - offsets[0] .. offsets[i + 1] - offsets[0]`.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub offsets: &'a [usize],
    pub columns: &'a [u32],
    /// For each entry, a row of the right factor to fetch into cache meanwhile. May end early.
    pub upcoming: &'a [u32],
}

impl Pattern<'_> {
    #[inline(always)]
    fn entries(self, row: usize) -> Range<usize> {
        self.offsets[row] - self.offsets[0]..self.offsets[row + 1] - self.offsets[0]
    }
}

/// The start of a row of `matrix`, from which `stride` entries can be read.
#[inline(always)]
fn row_start<T: Real>(matrix: ThinRef<'_, T>, row: u32) -> *const T {
    assert!((row as usize) < matrix.nrows());
    matrix.padded().as_ptr().wrapping_add(row as usize * matrix.stride())
}

#[inline(always)]
fn fetch_rows<T: Real>(matrix: ThinRef<'_, T>, rows: &[u32], cols: Range<usize>) {
    for &row in rows {
        let start = matrix.padded().as_ptr().wrapping_add(row as usize * matrix.stride());
        let mut col = cols.start;
        while col < cols.end {
            prefetch(start.wrapping_add(col));
            col += 64 / size_of::<T>();
        }
    }
}

#[inline(always)]
pub fn sparse_product<T: Real, L: Lanes<T>>(
    lanes: L,
    mut out: ThinMut<'_, T>,
    scale: T,
    pattern: Pattern<'_>,
    values: &[T],
    right: ThinRef<'_, T>,
) {
    let (vectors, stride) = (right.ncols().div_ceil(L::COUNT), out.stride());
    for (row, out) in out.padded_mut().chunks_exact_mut(stride).enumerate() {
        let entries = pattern.entries(row);
        let ahead = pattern.upcoming.get(entries.start..).unwrap_or_default();
        let (columns, values) = (&pattern.columns[entries.clone()], &values[entries]);
        let row = WeightedRows { scale, columns, values, right, ahead };
        let mut vector = 0;
        while vector < vectors {
            let col = vector * L::COUNT;
            vector += match vectors - vector {
                1 => row.sum::<L, 1>(lanes, out, col),
                2 => row.sum::<L, 2>(lanes, out, col),
                3 | 6 => row.sum::<L, 3>(lanes, out, col),
                5 => row.sum::<L, 5>(lanes, out, col),
                _ => row.sum::<L, 4>(lanes, out, col),
            };
        }
    }
}

/// The rows of `right` that `columns` names, each times its value.
#[derive(Clone, Copy)]
struct WeightedRows<'a, T> {
    scale: T,
    columns: &'a [u32],
    values: &'a [T],
    right: ThinRef<'a, T>,
    ahead: &'a [u32],
}

impl<T: Real> WeightedRows<'_, T> {
    /// Stores the sum's `VECTORS` vectors from `col` on, and returns `VECTORS`.
    #[inline(always)]
    fn sum<L: Lanes<T>, const VECTORS: usize>(self, lanes: L, out: &mut [T], col: usize) -> usize {
        let mut totals = [lanes.splat(T::ZERO); VECTORS];
        let mut ahead = self.ahead.as_chunks::<2>().0.iter();
        for (columns, values) in self.columns.chunks(RUN).zip(self.values.chunks(RUN)) {
            // Two sets of sums, so that an entry need not wait for the one before it.
            let [mut even, mut odd] = [[lanes.splat(T::ZERO); VECTORS]; 2];
            let (column_pairs, last_column) = columns.as_chunks::<2>();
            let (value_pairs, last_value) = values.as_chunks::<2>();
            for (columns, values) in column_pairs.iter().zip(value_pairs) {
                if let Some(rows) = ahead.next() {
                    fetch_rows(self.right, rows, col..col + VECTORS * L::COUNT);
                }
                self.add(lanes, &mut even, columns[0], values[0], col);
                self.add(lanes, &mut odd, columns[1], values[1], col);
            }
            if let ([column], [value]) = (last_column, last_value) {
                self.add(lanes, &mut even, *column, *value, col);
            }
            for v in 0..VECTORS {
                totals[v] += even[v] + odd[v];
            }
        }
        for (v, total) in totals.into_iter().enumerate() {
            lanes.store(out, col + v * L::COUNT, total * self.scale);
        }
        VECTORS
    }

    #[inline(always)]
    fn add<L: Lanes<T>, const VECTORS: usize>(
        self,
        lanes: L,
        sums: &mut [L::Vector; VECTORS],
        row: u32,
        value: T,
        col: usize,
    ) {
        assert!(col + VECTORS * L::COUNT <= self.right.stride());
        let (start, value) = (row_start(self.right, row), lanes.splat(value));
        for (v, sum) in sums.iter_mut().enumerate() {
            // SAFETY: the row exists, and the assertion keeps the vector inside it.
            *sum = value.mul_add(unsafe { lanes.read(start.add(col + v * L::COUNT)) }, *sum);
        }
    }
}

#[inline(always)]
pub fn sampled_product<T: Real, L: Lanes<T>>(
    lanes: L,
    out: &mut [T],
    pattern: Pattern<'_>,
    left: ThinRef<'_, T>,
    right: ThinRef<'_, T>,
) {
    let width = right.ncols().next_multiple_of(L::COUNT);
    assert!(width <= right.stride());
    for (row, weights) in left.padded().chunks_exact(left.stride()).enumerate() {
        let entries = pattern.entries(row);
        // A vector's worth of entries at a time. The last group spills into the next row's
        // entries, whose results are then overwritten.
        for first in entries.step_by(L::COUNT) {
            if let Some(rows) = pattern.upcoming.get(first..first + L::COUNT) {
                fetch_rows(right, rows, 0..width);
            }
            let mut starts = [right.padded().as_ptr(); MAX_LANES];
            let columns = &pattern.columns[first..];
            if columns.len() >= L::COUNT {
                for lane in 0..L::COUNT {
                    starts[lane] = row_start(right, columns[lane]);
                }
            } else {
                for lane in 0..L::COUNT {
                    starts[lane] = row_start(right, columns[lane.min(columns.len() - 1)]);
                }
            }
            let mut products = [lanes.splat(T::ZERO); MAX_LANES];
            let mut col = 0;
            while col < width {
                let weights = lanes.load(weights, col);
                for lane in 0..L::COUNT {
                    // SAFETY: the row exists, and `width` is within its stride.
                    let other = unsafe { lanes.read(starts[lane].add(col)) };
                    products[lane] = weights.mul_add(other, products[lane]);
                }
                col += L::COUNT;
            }
            lanes.store(out, first, sum_each::<T, L>(products));
        }
    }
}

/// The vector whose lane `i` is the sum of the lanes of `vectors[i]`.
#[inline(always)]
fn sum_each<T: Real, L: Lanes<T>>(mut vectors: [L::Vector; MAX_LANES]) -> L::Vector {
    for half in [8, 4, 2, 1] {
        if half < L::COUNT {
            for i in 0..half {
                let (low, high) = vectors[i].interleave(vectors[i + half]);
                vectors[i] = low + high;
            }
        }
    }
    vectors[0]
}
