//! Copies that change how a block is laid out.

use fearless_simd::SimdBase;

use super::lanes::{Lanes, MAX_LANES};
use crate::{Real, ThinMut, ThinRef};

#[inline(always)]
pub fn transpose<T: Real, L: Lanes<T>>(lanes: L, mut out: ThinMut<'_, T>, block: ThinRef<'_, T>) {
    assert!(out.nrows() >= block.ncols() && out.ncols() >= block.nrows());
    let out_stride = out.stride();
    for row in (0..block.nrows()).step_by(L::COUNT) {
        for col in (0..block.ncols()).step_by(L::COUNT) {
            let mut square = [lanes.splat(T::ZERO); MAX_LANES];
            for (i, vector) in square[..L::COUNT].iter_mut().enumerate() {
                if row + i < block.nrows() {
                    *vector = lanes.load(block.padded(), (row + i) * block.stride() + col);
                }
            }
            // Each perfect shuffle moves one bit of the row index into the lane index.
            for _ in 0..L::COUNT.ilog2() {
                let before = square;
                for i in 0..L::COUNT / 2 {
                    (square[2 * i], square[2 * i + 1]) =
                        before[i].interleave(before[i + L::COUNT / 2]);
                }
            }
            for (i, vector) in square[..L::COUNT].iter().enumerate() {
                if col + i < block.ncols() {
                    lanes.store(out.padded_mut(), (col + i) * out_stride + row, *vector);
                }
            }
        }
    }
}

#[inline(always)]
pub fn gather_rows<T: Real, L: Lanes<T>>(
    lanes: L,
    mut out: ThinMut<'_, T>,
    rows: &[u32],
    scales: &[T],
    source: ThinRef<'_, T>,
) {
    let stride = source.stride();
    for ((out, &row), &scale) in out.padded_mut().chunks_exact_mut(stride).zip(rows).zip(scales) {
        let row = &source.padded()[row as usize * stride..][..stride];
        for (out, values) in out.chunks_exact_mut(L::COUNT).zip(row.chunks_exact(L::COUNT)) {
            lanes.store(out, 0, lanes.load(values, 0) * scale);
        }
    }
}

#[inline(always)]
pub fn widen<T: Real, L: Lanes<T>>(_: L, mut out: ThinMut<'_, f64>, block: ThinRef<'_, T>) {
    // A fixed length, which every stride is a multiple of, compiles to whole vectors.
    let step = L::COUNT * size_of::<T>() / size_of::<f64>();
    let stride = out.stride();
    let rows = block.padded().chunks_exact(block.stride());
    for (wide, narrow) in out.padded_mut().chunks_exact_mut(stride).zip(rows) {
        for (wide, narrow) in wide.chunks_exact_mut(step).zip(narrow.chunks_exact(step)) {
            let mut widened = [0.0; MAX_LANES];
            for i in 0..step {
                widened[i] = narrow[i].to_f64();
            }
            wide.copy_from_slice(&widened[..step]);
        }
    }
}
