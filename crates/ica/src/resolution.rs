//! How finely each channel was recorded. A direction finer than that is rounding, not signal.

use linalg_core::{Centred, Chunks, Real, sweep};

/// Rows looked at. Among this many, neighbouring values occur on any grid of up to 10⁵ steps.
const SAMPLE: usize = 2048;

/// For each channel, the standard deviation that rounding alone could give a direction.
///
/// The data may have been stored as `f32` at some time, whatever they are now, or have been saved
/// as whole numbers or with a few digits.
pub(crate) fn noise_levels<T: Real>(data: &Centred<'_, T>) -> Vec<f64> {
    let (x, (rows, cols)) = (data.matrix(), data.matrix().total_shape());
    let count = SAMPLE.min(rows);
    let mut samples = vec![vec![0.0; count]; cols];
    let own = |index: usize| Some((index, x.distribution().locate(index * rows / count)?));
    for (index, row) in (0..count).filter_map(own) {
        x.visit_row(row, |column, value| samples[column][index] = value.to_f64());
    }
    x.distribution().add_up(&mut samples);

    // An average reference shares its own rounding between all the channels, hence the root.
    let relative = 4.0 * (cols as f64).sqrt() * f64::from(f32::EPSILON);
    let mut levels = vec![0.0; cols];
    sweep(Chunks::new(cols, 512 * count), &mut levels[..], |columns, levels| {
        for (column, level) in columns.zip(levels) {
            let sample = &samples[column];
            let deviation = data.variances()[column].sqrt();
            // A coarser grid is the nature of the signal, as in a square wave or a rating.
            let steps = [significant_step(sample), grid_step(sample)].into_iter().flatten();
            let step = steps.filter(|&step| step <= 0.01 * deviation).reduce(f64::max);
            // Rounding to a grid has a standard deviation of 0.29 steps.
            *level = f64::max(
                relative * deviation.hypot(data.means()[column]),
                0.5 * step.unwrap_or(0.0),
            );
        }
    });
    levels
}

/// The smallest gap between two values, if it recurs too often to be chance.
fn grid_step(values: &[f64]) -> Option<f64> {
    // Integers sort twice as fast. This map keeps the order, and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys: Vec<i64> = values.iter().map(|value| flip(value.to_bits() as i64)).collect();
    keys.sort_unstable();
    let values: Vec<f64> = keys.into_iter().map(|key| f64::from_bits(flip(key) as u64)).collect();
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
    let smallest = gaps.clone().reduce(f64::min)?;
    (gaps.filter(|&gap| gap <= 1.05 * smallest).count() >= 6).then_some(smallest)
}

/// The usual size of the last digit, if the values have no more than six significant ones.
fn significant_step(values: &[f64]) -> Option<f64> {
    const CHECKED: usize = 64;
    let checked =
        values.iter().step_by(values.len().div_ceil(CHECKED)).filter(|&&value| value != 0.0);
    // The slack is the rounding of `f32`.
    let has_digits = |mantissa: f64, digits: i32| {
        let scale = 10f64.powi(digits - 1);
        (mantissa * scale - (mantissa * scale).round()).abs() <= 1e-6 * scale
    };
    let (mut digits, mut count, mut squares) = (3, 0, 0.0);
    for value in checked {
        let decade = 10f64.powi(value.abs().log10().floor() as i32);
        digits = (digits..=6).find(|&digits| has_digits(value / decade, digits))?;
        (count, squares) = (count + 1, squares + decade * decade);
    }
    (count >= 16).then(|| (squares / f64::from(count)).sqrt() / 10f64.powi(digits - 1))
}
