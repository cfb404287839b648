//! The range of an axis, and its ticks.

use crate::text::{count, fixed, scientific};

/// What an axis measures, and how.
#[derive(Clone)]
pub struct Axis {
    pub(super) label: String,
    spacing: Spacing,
    included: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Linear,
    Whole,
    Logarithmic,
}

impl Axis {
    /// Evenly spaced.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), spacing: Spacing::Linear, included: Vec::new() }
    }

    /// With ticks at whole numbers only.
    pub fn integer(label: impl Into<String>) -> Self {
        Self { spacing: Spacing::Whole, ..Self::linear(label) }
    }

    /// With ticks at powers of ten. Values that are not positive are left out.
    pub(crate) fn logarithmic(label: impl Into<String>) -> Self {
        Self { spacing: Spacing::Logarithmic, ..Self::linear(label) }
    }

    /// Logarithmic if that shows all these `values`, and they differ greatly in size.
    pub fn suiting(label: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extremes(values);
        if low > 0.0 && high > 20.0 * low { Self::logarithmic(label) } else { Self::linear(label) }
    }

    /// Makes it reach `value`, even if the data do not.
    #[must_use]
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Spans the `values` that it can show, with this fraction of their range to spare at each end.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, margin: f64) -> Scale {
        let spacing = self.spacing;
        let values = values.chain(self.included.iter().copied());
        let (low, high) = extremes(values.filter_map(|value| spacing.straighten(value)));
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let size = low.abs().max(high.abs());
        // Below this, the ticks would tell of nothing but rounding.
        let is_flat = high - low <= (1e-11 * size).max(1e-290);
        let spare = match spacing {
            // So that two powers of ten are always in range.
            Spacing::Logarithmic if high - low < 2.0 => {
                return Scale { spacing, low: low.floor(), high: high.floor() + 1.0 };
            }
            Spacing::Linear if is_flat && size > 1e-280 => size / 10.0,
            _ if is_flat => (size * 1e-9).max(1.0),
            _ => margin * (high - low),
        };
        Scale { spacing, low: low - spare, high: high + spare }
    }
}

/// The least and the greatest. With no values, the first exceeds the second.
fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values
        .into_iter()
        .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

impl Spacing {
    /// Where a value lies on an even scale. The bound keeps differences from overflowing.
    fn straighten(self, value: f64) -> Option<f64> {
        Some(if self == Self::Logarithmic { value.log10() } else { value })
            .filter(|value| value.abs() < 1e300)
    }
}

/// An axis that has been fitted to data.
pub(super) struct Scale {
    spacing: Spacing,
    low: f64,
    high: f64,
}

pub(super) struct Tick {
    /// From 0 to 1.
    pub position: f64,
    pub label: String,
}

impl Scale {
    /// From 0 at the low end to 1 at the high one.
    pub fn position(&self, value: f64) -> Option<f64> {
        Some((self.spacing.straighten(value)? - self.low) / (self.high - self.low))
    }

    /// Up to `max_count` + 1 multiples of 1, 2 or 5 times a power of ten.
    pub fn ticks(&self, max_count: usize) -> Vec<Tick> {
        let span = self.high - self.low;
        let minimum = if self.spacing == Spacing::Linear { 0.0 } else { 1.0 };
        let expected = (span / max_count as f64).max(minimum);
        let power = 10f64.powf(expected.log10().floor());
        let multiple = [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * power >= expected);
        let step = multiple.unwrap_or(10.0) * power;
        let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let tick = |multiple| {
            let value = multiple as f64 * step;
            Tick { position: (value - self.low) / span, label: self.label(value, step) }
        };
        multiples.map(tick).collect()
    }

    /// With just the digits that tell neighbours apart.
    fn label(&self, value: f64, step: f64) -> String {
        let exponent = |value: f64| (value.abs().log10() + 1e-9).floor();
        match self.spacing {
            Spacing::Logarithmic if (-2.0..=3.0).contains(&value) => {
                fixed(10f64.powf(value), -value as usize)
            }
            Spacing::Logarithmic => format!("1e{}", fixed(value, 0)),
            _ if value == 0.0 => "0".into(),
            Spacing::Whole if value > 0.0 => count(value as usize),
            _ if (1e-3..1e5).contains(&self.low.abs().max(self.high.abs())) => {
                fixed(value, -exponent(step) as usize)
            }
            _ => scientific(value, (exponent(value) - exponent(step)) as usize),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> Vec<String> {
        axis.fit(values.into_iter(), 0.0).ticks(5).into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels(&Axis::linear(""), [-0.3, 0.45]), ["−0.2", "0", "0.2", "0.4"]);
        assert_eq!(labels(&Axis::linear(""), [1.1e7, 1.7e7]), ["1.2e7", "1.4e7", "1.6e7"]);
        assert_eq!(labels(&Axis::integer(""), [1.0, 3.0]), ["1", "2", "3"]);
        assert_eq!(labels(&Axis::logarithmic(""), [1e-5, 30.0]), ["1e−4", "0.01", "1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn any_values_give_distinct_ticks_within_the_axis(
            first in proptest::num::f64::ANY,
            other in proptest::num::f64::ANY,
            closeness in 0..20,
        ) {
            for values in [[first, other], [first, first * (1.0 + 0.1f64.powi(closeness))]] {
                for axis in [Axis::linear(""), Axis::logarithmic("")] {
                    let scale = axis.fit(values.into_iter(), 0.05);
                    let ticks = scale.ticks(5);
                    prop_assert!((2..=6).contains(&ticks.len()));
                    prop_assert!(ticks.windows(2).all(|pair| pair[0].label != pair[1].label));
                    let data = values.into_iter().filter_map(|value| scale.position(value));
                    let mut positions = ticks.iter().map(|tick| tick.position).chain(data);
                    prop_assert!(positions.all(|position| (-0.001..=1.001).contains(&position)));
                }
            }
        }
    }
}
