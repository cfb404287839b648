//! Entrywise terms of the β-divergence d(x, y), whose derivative in y is `denominator − numerator`.

use std::slice::ChunksExactMut;

use fearless_simd::{Select, SimdBase, SimdFloat};

use super::elementary::{exp, exp_m1, ln};
use super::lanes::{Lanes, MAX_LANES};
use crate::Real;

/// A run of entries. `model` and `denominator` extend past `data` to a whole vector.
pub struct DivergenceTerms<'a, T> {
    pub beta: f64,
    /// The data are x = `scale · data`.
    pub scale: T,
    pub data: &'a [T],
    /// Holds y on entry and numerator = x·y^(β−2) on return.
    pub model: &'a mut [T],
    /// Receives y^(β−1), except for β = 1, where that is 1.
    pub denominator: &'a mut [T],
    /// The sums cost a logarithm for each entry, so they are left zero unless requested.
    pub with_sums: bool,
}

/// Sums over a run of entries. They are added in `T`, so runs should be short.
#[derive(Clone, Copy, Default)]
pub struct TermSums {
    /// Σ d(x, y).
    pub loss: f64,
    /// Σ y.
    pub model: f64,
}

/// The values of β that have a formula of their own.
const ITAKURA_SAITO: u8 = 0;
const KULLBACK_LEIBLER: u8 = 1;
const SQUARED: u8 = 2;
const GENERAL: u8 = 3;

#[inline(always)]
pub fn divergence_terms<T: Real, L: Lanes<T>>(lanes: L, terms: DivergenceTerms<'_, T>) -> TermSums {
    match (terms.beta, terms.with_sums) {
        (0.0, false) => run::<T, L, ITAKURA_SAITO, false>(lanes, terms),
        (0.0, true) => run::<T, L, ITAKURA_SAITO, true>(lanes, terms),
        (1.0, false) => run::<T, L, KULLBACK_LEIBLER, false>(lanes, terms),
        (1.0, true) => run::<T, L, KULLBACK_LEIBLER, true>(lanes, terms),
        (2.0, _) => run::<T, L, SQUARED, true>(lanes, terms),
        (_, false) => run::<T, L, GENERAL, false>(lanes, terms),
        (_, true) => run::<T, L, GENERAL, true>(lanes, terms),
    }
}

#[inline(always)]
fn run<T: Real, L: Lanes<T>, const FORM: u8, const SUMS: bool>(
    lanes: L,
    terms: DivergenceTerms<'_, T>,
) -> TermSums {
    let DivergenceTerms { beta, scale, data, model, denominator, .. } = terms;
    let (data, tail) = data.split_at(data.len() - data.len() % L::COUNT);
    let zero = lanes.splat(T::ZERO);
    let [mut loss_sum, mut model_sum] = [zero; 2];
    let mut denominators = denominator.chunks_exact_mut(L::COUNT);
    let (model, model_tail) = model.split_at_mut(data.len());

    for (data, model) in data.chunks_exact(L::COUNT).zip(model.chunks_exact_mut(L::COUNT)) {
        let (x, y) = (lanes.load(data, 0) * scale, lanes.load(model, 0));
        let loss = step::<T, L, FORM>(lanes, beta, (x, y), model, &mut denominators);
        (loss_sum, model_sum) = (loss_sum + loss, model_sum + y);
    }
    if !tail.is_empty() {
        let [mut padded, mut is_inside] = [[T::ZERO; MAX_LANES]; 2];
        for lane in 0..L::COUNT {
            (padded[lane], is_inside[lane]) =
                tail.get(lane).map_or((T::ZERO, T::ZERO), |&x| (x, T::ONE));
        }
        let (x, y) = (lanes.load(&padded, 0) * scale, lanes.load(model_tail, 0));
        let loss = step::<T, L, FORM>(lanes, beta, (x, y), model_tail, &mut denominators);
        let is_inside = lanes.load(&is_inside, 0).simd_gt(zero);
        loss_sum += is_inside.select(loss, zero);
        model_sum += is_inside.select(y, zero);
    }
    // Without a use for the sums the compiler drops the logarithms too.
    match SUMS {
        true => TermSums {
            loss: loss_sum.reduce_sum().to_f64(),
            model: model_sum.reduce_sum().to_f64(),
        },
        false => TermSums::default(),
    }
}

/// Stores numerator and denominator for one vector, and returns d(x, y).
#[inline(always)]
fn step<T: Real, L: Lanes<T>, const FORM: u8>(
    lanes: L,
    beta: f64,
    (x, y): (L::Vector, L::Vector),
    numerator_slot: &mut [T],
    denominator_slots: &mut ChunksExactMut<'_, T>,
) -> L::Vector {
    let (zero, one) = (lanes.splat(T::ZERO), lanes.splat(T::ONE));
    // Data are of order 1, so this turns 0/0 into 0 and changes nothing else.
    let positive = y.max(lanes.constant(T::EPSILON * T::EPSILON * T::EPSILON));
    let ratio = x / positive;
    let (numerator, denominator) = match FORM {
        ITAKURA_SAITO => (ratio / positive, one / positive),
        KULLBACK_LEIBLER => (ratio, one),
        SQUARED => (x, y),
        _ => {
            let denominator = exp(lanes, ln(lanes, positive) * T::from_f64(beta - 1.0));
            (ratio * denominator, denominator)
        }
    };
    lanes.store(numerator_slot, 0, numerator);
    if FORM != KULLBACK_LEIBLER {
        lanes.store(
            denominator_slots.next().expect("`push` is as long as `model`"),
            0,
            denominator,
        );
    }
    // Written in the ratio alone where possible: its rounding then cancels as x nears y.
    match FORM {
        ITAKURA_SAITO => (ratio - one) - ln(lanes, ratio),
        KULLBACK_LEIBLER => {
            positive.mul_add(ratio.mul_add(ln(lanes, ratio), one - ratio), y - positive)
        }
        SQUARED => (x - y) * (x - y) * T::from_f64(0.5),
        _ => {
            // The textbook formula cancels as x nears y, and as β nears 0 or 1. It is kept for
            // where x and y are so far apart that a power of their ratio could overflow.
            let is_zero = x.simd_eq(zero);
            let power = is_zero.select(zero, exp(lanes, ln(lanes, x) * T::from_f64(beta)));
            let slope = y * T::from_f64(beta - 1.0) - x * T::from_f64(beta);
            let textbook =
                denominator.mul_add(slope, power) * T::from_f64(1.0 / (beta * (beta - 1.0)));

            let (order, weight, divisor) =
                if beta < 0.5 { (beta, one, beta - 1.0) } else { (beta - 1.0, ratio, beta) };
            let exponent = ln(lanes, ratio) * T::from_f64(order);
            // (rᵃ − 1)/a, which tends to ln r as a tends to 0.
            let near_log = exp_m1(lanes, exponent) * T::from_f64(1.0 / order);
            let careful = denominator
                * positive
                * weight.mul_add(near_log, one - ratio)
                * T::from_f64(1.0 / divisor);
            (is_zero | exponent.abs().simd_gt(lanes.constant(4.0))).select(textbook, careful)
        }
    }
}
