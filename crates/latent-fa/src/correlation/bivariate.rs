//! The correlation of two normal variables, from counts in the rectangles that thresholds cut.

use std::f64::consts::{FRAC_PI_2, SQRT_2, TAU};

use linalg_core::faer::{Mat, MatRef};
use statrs::function::erf::erfc_inv;

/// Estimates stay this far inside ±1, where the distribution collapses onto a line.
const LIMIT: f64 = 0.9999;

/// Below this, a rectangle's probability is mostly the rounding of the four terms that make it.
const RESOLVED: f64 = 1e-10;

/// The positive half of the eight-point Gauss–Legendre rule: places and weights.
const RULE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];

/// A threshold on a standard normal variable.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub threshold: f64,
    /// The probability below it.
    fraction: f64,
}

impl Cut {
    pub fn at_fraction(fraction: f64) -> Self {
        Self { threshold: -SQRT_2 * erfc_inv(2.0 * fraction), fraction }
    }
}

/// Fisher's scoring, kept inside a bracket that the sign of the slope narrows.
pub(super) fn most_likely_correlation(counts: MatRef<'_, f64>, rows: &[Cut], cols: &[Cut]) -> f64 {
    let (mut low, mut high, mut correlation) = (-LIMIT, LIMIT, 0.0);
    let mut last_step = f64::INFINITY;
    while high - low > 1e-9 {
        let (slope, information) = score(counts, rows, cols, correlation);
        let step = slope / information;
        if step.abs() < 1e-9 {
            break;
        }
        // A slope of zero with no information is the plateau towards ±1.
        if slope > 0.0 || (slope == 0.0 && correlation > 0.0) {
            low = correlation
        } else {
            high = correlation
        }
        let is_good = (low..high).contains(&(correlation + step)) && step.abs() < 0.5 * last_step;
        let next = if is_good { correlation + step } else { f64::midpoint(low, high) };
        (last_step, correlation) = ((next - correlation).abs(), next);
    }
    correlation
}

/// The derivative of the log-likelihood, and the mean of its square.
fn score(counts: MatRef<'_, f64>, rows: &[Cut], cols: &[Cut], correlation: f64) -> (f64, f64) {
    let nodes = quadrature(correlation);
    let corners = Mat::from_fn(rows.len(), cols.len(), |a, b| {
        Corner::new(rows[a], cols[b], correlation, &nodes)
    });
    let (mut slope, mut information) = (0.0, 0.0);
    for (a, b) in (0..counts.nrows()).flat_map(|a| (0..counts.ncols()).map(move |b| (a, b))) {
        let around =
            [corners[(a, b)], corners[(a + 1, b + 1)], corners[(a + 1, b)], corners[(a, b + 1)]];
        let inside = |of: fn(&Corner) -> f64| {
            of(&around[0]) + of(&around[1]) - of(&around[2]) - of(&around[3])
        };
        let probability = inside(|corner| corner.below);
        let log_slope = if probability > RESOLVED {
            // The density at a corner is the derivative of the probability below it (Plackett, 1954).
            inside(|corner| corner.log_density.exp()) / probability
        } else {
            // So far out, the probability is the density at the nearest corner over its log-slope.
            around
                .iter()
                .max_by(|a, b| a.log_density.total_cmp(&b.log_density))
                .map_or(0.0, |corner| {
                    corner.log_slope - 4.0 * correlation / (1.0 - correlation * correlation)
                })
        };
        slope += counts[(a, b)] * log_slope;
        information += counts[(a, b)] * log_slope * log_slope;
    }
    (slope, information)
}

#[derive(Clone, Copy)]
struct Corner {
    /// The probability that both variables are below it.
    below: f64,
    log_density: f64,
    /// The derivative of `log_density` in the correlation.
    log_slope: f64,
}

impl Corner {
    fn new(row: Cut, col: Cut, r: f64, nodes: &[(f64, f64, f64)]) -> Self {
        let (h, k, independent) = (row.threshold, col.threshold, row.fraction * col.fraction);
        if h.is_infinite() || k.is_infinite() {
            return Self { below: independent, log_density: f64::NEG_INFINITY, log_slope: 0.0 };
        }
        let distance = |r: f64| h * h + k * k - 2.0 * r * h * k;
        let added: f64 = nodes
            .iter()
            .map(|&(sin, cos_squared, weight)| weight * (-0.5 * distance(sin) / cos_squared).exp())
            .sum();
        let spread = 1.0 - r * r;
        Self {
            below: independent + added / TAU,
            log_density: -0.5 * distance(r) / spread - (TAU * spread.sqrt()).ln(),
            log_slope: (r + h * k - r * distance(r) / spread) / spread,
        }
    }
}

/// sin θ, cos² θ and a weight for each node of an integral over θ from 0 to asin r (Drezner and
/// Wesolowsky, 1990). The integrand sharpens towards a right angle, so the panels shrink with the
/// distance to it.
fn quadrature(r: f64) -> Vec<(f64, f64, f64)> {
    let (mut nodes, mut start, last) = (Vec::new(), 0.0, r.abs().asin());
    while start < last {
        let end = last.min(start + 0.3 * (FRAC_PI_2 - start));
        let (middle, half) = (f64::midpoint(start, end), (end - start) / 2.0);
        for (index, weight) in
            RULE.into_iter().flat_map(|(index, weight)| [(index, weight), (-index, weight)])
        {
            let (sin, cos) = (middle + half * index).sin_cos();
            nodes.push((sin.copysign(r), cos * cos, (half * weight).copysign(r)));
        }
        start = end;
    }
    nodes
}

#[cfg(test)]
mod tests {
    use statrs::function::erf::erfc;

    use super::*;

    /// The probability of a rectangle, as a plain sum over thin strips of the first variable.
    fn rectangle(rows: &[Cut], cols: &[Cut], r: f64) -> f64 {
        let (left, right) = (rows[0].threshold.max(-9.0), rows[1].threshold.min(9.0));
        let width = (right - left) / 20_000.0;
        let strip = |x: f64| {
            let [low, high] =
                [cols[0], cols[1]].map(|cut| (cut.threshold - r * x) / (2.0 - 2.0 * r * r).sqrt());
            let fraction =
                if low > 0.0 { erfc(low) - erfc(high) } else { erfc(-high) - erfc(-low) };
            (-x * x / 2.0).exp() / TAU.sqrt() * fraction / 2.0
        };
        (0..20_000).map(|step| width * strip(left + width * (f64::from(step) + 0.5))).sum()
    }

    fn cuts() -> (Vec<Cut>, Vec<Cut>) {
        (
            [0.0, 0.03, 0.4, 0.9, 1.0].map(Cut::at_fraction).into(),
            [0.0, 0.35, 0.95, 1.0].map(Cut::at_fraction).into(),
        )
    }

    #[test]
    fn expected_counts_give_back_their_correlation() {
        let (rows, cols) = cuts();
        for r in [-0.995, -0.6, 0.0, 0.2, 0.93, 0.999] {
            let counts = Mat::from_fn(4, 3, |a, b| rectangle(&rows[a..], &cols[b..], r));
            assert!(
                (most_likely_correlation(counts.as_ref(), &rows, &cols) - r).abs() < 1e-6,
                "{r}"
            );
        }
    }

    #[test]
    fn one_careless_answer_has_its_true_weight() {
        let (rows, cols) = cuts();
        let mut counts =
            Mat::from_fn(4, 3, |a, b| (3000.0 * rectangle(&rows[a..], &cols[b..], 0.97)).round());
        counts[(0, 2)] = 1.0;
        let likelihood = |r: f64| -> f64 {
            (0..12)
                .map(|index| {
                    counts[(index / 3, index % 3)]
                        * rectangle(&rows[index / 3..], &cols[index % 3..], r).ln()
                })
                .sum()
        };
        let actual = most_likely_correlation(counts.as_ref(), &rows, &cols);
        assert!(rectangle(&rows, &cols[2..], actual) < RESOLVED);
        assert!(
            [-0.001, 0.001].iter().all(|step| likelihood(actual + step) < likelihood(actual)),
            "{actual}"
        );
    }
}
