//! Vector logarithm and exponential, good to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{SimdBase, SimdFloat};

use super::lanes::Lanes;
use crate::Real;

/// The layout of an IEEE float, and the series lengths that its precision needs.
struct Format {
    mantissa_bits: u32,
    exponent_bias: f64,
    atanh_terms: u32,
    exp_terms: u32,
}

const fn format<T>() -> Format {
    match size_of::<T>() {
        4 => Format { mantissa_bits: 23, exponent_bias: 127.0, atanh_terms: 5, exp_terms: 8 },
        _ => Format { mantissa_bits: 52, exponent_bias: 1023.0, atanh_terms: 11, exp_terms: 14 },
    }
}

/// `ln x` for normal, positive `x`. Zero gives a finite number, so `0 · ln 0` is 0.
#[inline(always)]
pub fn ln<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> L::Vector {
    let Format { mantissa_bits, exponent_bias, atanh_terms, .. } = const { format::<T>() };
    let one = lanes.constant(1.0);

    // Write x = 2ᵉ·m with m in [√½, √2).
    let shift = one.to_bits() - lanes.constant(FRAC_1_SQRT_2).to_bits();
    let biased = (x.to_bits() + shift) >> mantissa_bits;
    let mantissa = L::Vector::from_bits(x.to_bits() - (biased << mantissa_bits) + one.to_bits());
    // The low bits of a float this large count in ones, which converts an integer for free.
    let counter = (1u64 << mantissa_bits) as f64;
    let exponent = L::Vector::from_bits(biased | lanes.constant(counter).to_bits())
        - lanes.constant(counter + exponent_bias);

    // ln m = 2·atanh s = 2(s + s³/3 + s⁵/5 + …).
    let s = (mantissa - one) / (mantissa + one);
    let square = s * s;
    let mut series = lanes.constant(2.0 / f64::from(2 * atanh_terms - 1));
    for term in (0..atanh_terms - 1).rev() {
        series = series.mul_add(square, lanes.constant(2.0 / f64::from(2 * term + 1)));
    }
    exponent.mul_add(lanes.constant(LN_2), s * series)
}

/// `eˣ`, held inside the range of normal numbers.
#[inline(always)]
pub fn exp<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> L::Vector {
    let (power, excess) = split_exp(lanes, x);
    excess.mul_add(power, power)
}

/// `eˣ − 1`, accurate for small `x` too.
#[inline(always)]
pub fn exp_m1<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> L::Vector {
    let (power, excess) = split_exp(lanes, x);
    excess.mul_add(power, power - T::ONE)
}

/// `eˣ` as `2ⁿ · (1 + excess)`: the power of two, and the excess.
#[inline(always)]
fn split_exp<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> (L::Vector, L::Vector) {
    let limit = (const { format::<T>() }.exponent_bias - 2.0) * LN_2;
    let (power, rest) =
        reduce_exponent(lanes, x.max(lanes.constant(-limit)).min(lanes.constant(limit)));
    (power, small_exp_m1(lanes, rest))
}

/// `2ⁿ` and `rest`, where x = n·ln 2 + `rest` and |`rest`| ≤ ½ ln 2. `eˣ` must be a normal number.
#[inline(always)]
pub fn reduce_exponent<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> (L::Vector, L::Vector) {
    // ln 2 in two parts; the first is short enough for its multiples to be exact.
    const LN_2_HIGH: f64 = 355.0 / 512.0;
    const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;
    let Format { mantissa_bits, exponent_bias, .. } = const { format::<T>() };

    // Adding this rounds x / ln 2 to a whole n and leaves n + bias in the low bits.
    let counter = lanes.constant((1u64 << mantissa_bits) as f64 + exponent_bias);
    let counted = x.mul_add(lanes.constant(LOG2_E), counter);
    let integer_part = counted - counter;
    let rest = integer_part.mul_add(lanes.constant(-LN_2_HIGH), x);
    let rest = integer_part.mul_add(lanes.constant(-LN_2_LOW), rest);
    (L::Vector::from_bits(counted.to_bits() << mantissa_bits), rest)
}

/// `eˣ − 1` for |x| ≤ ½ ln 2, by Taylor's series.
#[inline(always)]
pub fn small_exp_m1<T: Real, L: Lanes<T>>(lanes: L, x: L::Vector) -> L::Vector {
    let Format { exp_terms, .. } = const { format::<T>() };
    let mut coefficient = 1.0;
    for term in 1..exp_terms {
        coefficient /= f64::from(term);
    }
    // The odd and the even terms are two short chains, which run side by side.
    let square = x * x;
    let mut sums = [lanes.splat(T::ZERO); 2];
    for term in (1..exp_terms).rev() {
        let (sum, constant) = (&mut sums[term as usize % 2], lanes.constant(coefficient));
        *sum = if term + 2 >= exp_terms { constant } else { sum.mul_add(square, constant) };
        coefficient *= f64::from(term);
    }
    sums[1].mul_add(x, sums[0] * square)
}
