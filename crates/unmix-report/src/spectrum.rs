//! Power spectra by Welch's method (1967): the mean periodogram of windowed segments.

use std::f64::consts::TAU;

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection};

pub(crate) struct Welch {
    /// Hann's.
    window: Vec<f64>,
    transform: Radix4<f64>,
    /// The rows of one segment after another.
    pub rows: Vec<usize>,
}

impl Welch {
    /// Segments of about the `expected` length, spread over a recording of this many `samples`. They
    /// overlap by half at most, and take up no more than `max_rows`.
    pub fn new(samples: usize, expected: usize, max_rows: usize) -> Self {
        let length = 1 << expected.min(samples).max(1).ilog2();
        let spare = samples.saturating_sub(length);
        let segments = (2 * spare / length + 1).min(max_rows / length);
        let starts = (0..segments).map(|segment| segment * spare / (segments - 1).max(1));
        let hann = |index: usize| 0.5 - 0.5 * (TAU * index as f64 / length as f64).cos();
        Self {
            window: (0..length).map(hann).collect(),
            transform: Radix4::new(length, FftDirection::Forward),
            rows: starts.flat_map(|start| start..start + length).collect(),
        }
    }

    /// Frequencies above zero, each with the one-sided density there, from the `values` in `rows`.
    pub fn density(&self, values: &[f64], rate: f64) -> Vec<(f64, f64)> {
        let length = self.window.len();
        let mut segments = Vec::with_capacity(values.len());
        for segment in values.chunks(length) {
            let mean = segment.iter().sum::<f64>() / length as f64;
            segments.extend(
                segment
                    .iter()
                    .zip(&self.window)
                    .map(|(value, weight)| Complex::from((value - mean) * weight)),
            );
        }
        self.transform.process(&mut segments);
        let energy: f64 = self.window.iter().map(|weight| weight * weight).sum();
        let scale = 2.0 / (rate * energy * (values.len() / length) as f64);
        let index = |bin: usize| {
            let power: f64 = segments.chunks(length).map(|segment| segment[bin].norm_sqr()).sum();
            (bin as f64 * rate / length as f64, scale * power)
        };
        (1..length / 2).map(index).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_has_its_variance_at_its_frequency() {
        let (welch, rate) = (Welch::new(1_000_000, 256, 4096), 128.0);
        let tone = |&row: &usize| 7.0 + 3.0 * (TAU * 10.0 * row as f64 / rate).sin();
        let density = welch.density(&Vec::from_iter(welch.rows.iter().map(tone)), rate);
        let highest = density.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let variance: f64 = density.iter().map(|point| point.1 * rate / 256.0).sum();
        assert_eq!((highest.0, welch.rows.last()), (10.0, Some(&999_999)));
        assert!((variance - 4.5).abs() < 1e-9, "{variance}");
    }
}
