//! Momentum with a safeguard (after Ang and Gillis, 2019): a trial is kept only if it is no worse.

use fit_core::{State, Step};
use linalg_core::{Real, ThinMut, ThinRef};

use crate::Sign;

/// How much of the last move a trial repeats. It grows while trials succeed, under a ceiling that
/// remembers where the last one failed.
#[derive(Clone, Copy, Debug)]
pub struct Momentum {
    coefficient: f64,
    ceiling: f64,
    /// Whether the last trial was accepted, so that there is a move to repeat.
    is_moving: bool,
}

impl Momentum {
    /// Always zero unless `extrapolated`.
    pub fn new(extrapolated: bool) -> Self {
        Self { coefficient: if extrapolated { 0.5 } else { 0.0 }, ceiling: 1.0, is_moving: false }
    }

    /// The coefficient for the next trial.
    pub fn coefficient(&self) -> f64 {
        if self.is_moving { self.coefficient } else { 0.0 }
    }

    /// Saves or loads it.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.coefficient);
        state.value(&mut self.ceiling);
        state.flag(&mut self.is_moving);
    }

    /// What to make of a trial that changed the objective by `objective_increase`. Keep it on [`Step::Moved`].
    pub fn accept_or_reject(&mut self, objective_increase: f64, rounding: f64) -> Step {
        let had_momentum = self.coefficient() > 0.0;
        // False for NaN too.
        self.is_moving = objective_increase <= 0.0;
        if self.is_moving {
            self.coefficient = self.ceiling.min(1.05 * self.coefficient);
            self.ceiling = (1.01 * self.ceiling).min(1.0);
            Step::Moved
        } else if had_momentum {
            (self.ceiling, self.coefficient) = (self.coefficient, self.coefficient / 1.5);
            Step::Rejected
        } else if objective_increase <= rounding {
            Step::PrecisionLimit
        } else {
            Step::Failed
        }
    }
}

/// Turns `previous` into `[current + momentum · (current − previous)]₊`.
pub fn extrapolate<T: Real>(previous: &mut ThinMut<'_, T>, current: ThinRef<'_, T>, momentum: f64) {
    extrapolate_within(Sign::NonNegative, previous, current, momentum);
}

/// The same, clipped at zero only if `sign` requires it.
pub(crate) fn extrapolate_within<T: Real>(
    sign: Sign,
    previous: &mut ThinMut<'_, T>,
    current: ThinRef<'_, T>,
    momentum: f64,
) {
    if momentum == 0.0 {
        // `previous` may hold a failed trial, infinities and all.
        return previous.padded_mut().copy_from_slice(current.padded());
    }
    let momentum = T::from_f64(momentum);
    let minimum = if sign == Sign::Any { T::from_f64(f64::NEG_INFINITY) } else { T::ZERO };
    previous
        .combine(current, move |before, now| (now + momentum * (now - before)).at_least(minimum));
}
