//! Smooth even functions G of each entry, with their first two derivatives g and g′.

use fearless_simd::{SimdBase, SimdFloat};

use super::elementary::{ln, reduce_exponent, small_exp_m1};
use super::lanes::{Lanes, prefetch};
use crate::{Merge, Real, ThinMut};

/// Vectors added up in `T`. The product of this many halves is still a normal number.
const RUN: usize = 64;

/// A function G with G(0) = 0, whose mean measures how far from Gaussian some values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nonlinearity {
    /// G = ln cosh y, g = tanh y.
    Tanh,
    /// G = 1 − exp(−y²/2), g = y·exp(−y²/2).
    Gauss,
    /// G = y⁴/4, g = y³.
    Cube,
}

impl Nonlinearity {
    /// g′(0).
    pub fn slope_at_zero(self) -> f64 {
        if self == Self::Cube { 0.0 } else { 1.0 }
    }
}

/// Sums along one row. Zeros add nothing to either, so padding does no harm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContrastSums {
    /// Σ G(y).
    pub value: f64,
    /// Σ (g′(y) − g′(0)).
    pub slope_change: f64,
}

#[inline(always)]
pub fn contrast<T: Real, L: Lanes<T>>(
    lanes: L,
    mut block: ThinMut<'_, T>,
    function: Nonlinearity,
    sums: &mut [ContrastSums],
    upcoming: &[T],
) {
    assert_eq!(sums.len(), block.nrows());
    let mut scratch = [[lanes.splat(T::ZERO); RUN]; 2];
    let mut upcoming = upcoming.chunks(64 / size_of::<T>());
    for (row, sums) in sums.iter_mut().enumerate() {
        for run in block.padded_row_mut(row).chunks_mut(RUN * L::COUNT) {
            upcoming.by_ref().take(size_of_val(run) / 64).for_each(|line| prefetch(line.as_ptr()));
            // Separate calls, so that each loop is compiled for one function.
            sums.merge(match function {
                Nonlinearity::Tanh => apply(lanes, run, Nonlinearity::Tanh, &mut scratch),
                Nonlinearity::Gauss => apply(lanes, run, Nonlinearity::Gauss, &mut scratch),
                Nonlinearity::Cube => apply(lanes, run, Nonlinearity::Cube, &mut scratch),
            });
        }
    }
}

/// In one loop, each operation would wait for the last. Three short ones overlap their iterations.
#[inline(always)]
fn apply<T: Real, L: Lanes<T>>(
    lanes: L,
    run: &mut [T],
    function: Nonlinearity,
    [powers, rests]: &mut [[L::Vector; RUN]; 2],
) -> ContrastSums {
    let (one, half) = (lanes.splat(T::ONE), lanes.constant(0.5));
    // Smaller powers are lost beside 1, and their products would be subnormal and slow.
    let lowest = lanes.constant(if size_of::<T>() == size_of::<f32>() { -40.0 } else { -100.0 });
    if function != Nonlinearity::Cube {
        for ((values, power), rest) in run.chunks_exact(L::COUNT).zip(&mut *powers).zip(&mut *rests)
        {
            let y = lanes.load(values, 0);
            let exponent = match function {
                Nonlinearity::Tanh => y.abs() * T::from_f64(-2.0),
                _ => y * y * T::from_f64(-0.5),
            };
            (*power, *rest) = reduce_exponent(lanes, exponent.max(lowest));
        }
        for (power, &rest) in powers[..run.len() / L::COUNT].iter_mut().zip(&*rests) {
            *power = small_exp_m1(lanes, rest).mul_add(*power, *power);
        }
    }

    let (mut value, mut slope_change) = (lanes.splat(T::ZERO), lanes.splat(T::ZERO));
    // Its logarithm belongs to `value`: one logarithm for a run, not one for each entry.
    let mut product = one;
    for (values, &power) in run.chunks_exact_mut(L::COUNT).zip(&*powers) {
        let y = lanes.load(values, 0);
        let derivative = match function {
            Nonlinearity::Tanh => {
                // cosh y = e^|y| · (1 + e^(−2|y|))/2, which cannot overflow.
                let mean = power.mul_add(half, half);
                let tanh = (one - mean) / mean;
                value += y.abs();
                product *= mean;
                slope_change = tanh.mul_add(-tanh, slope_change);
                tanh.copysign(y)
            }
            Nonlinearity::Gauss => {
                value += one - power;
                slope_change += (one - y * y).mul_add(power, -one);
                y * power
            }
            Nonlinearity::Cube => {
                let square = y * y;
                value += square * square * T::from_f64(0.25);
                slope_change += square * T::from_f64(3.0);
                square * y
            }
        };
        lanes.store(values, 0, derivative);
    }
    if function == Nonlinearity::Tanh {
        value += ln(lanes, product);
    }
    ContrastSums {
        value: value.reduce_sum().to_f64(),
        slope_change: slope_change.reduce_sum().to_f64(),
    }
}
