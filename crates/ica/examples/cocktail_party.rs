//! The cocktail party: several sounds play at once, and each microphone hears a different blend.
//!
//! ```sh
//! cargo run --release -p ica --example cocktail_party -- party one.wav two.wav three.wav
//! ```
//!
//! The clips, of equal length and rate, are mixed at random and separated again from the mixtures
//! alone. The directory `party` receives what each microphone heard, and each recovered source. There
//! are no echoes or delays here; ICA of this kind cannot undo those.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ica::faer::{Mat, MatRef};
use ica::{Ica, amari_index};
use linalg_core::{Seed, multiply};
use unmix_io::{Existing, OutputFolder, Storage, Values, read_recordings, write_clip};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [directory, paths @ ..] = &arguments[..] else {
        bail!("usage: cocktail_party Directory CLIP.wav CLIP.wav…")
    };
    let audio =
        read_recordings(paths).context("give a directory for the results, and then some clips")?;
    let (Values::F32(Storage::Dense { values, .. }), Some(names), Some(rate)) =
        (&audio.values, &audio.column_names, audio.sample_rate)
    else {
        bail!("joined recordings are dense, named and have a rate");
    };
    let clips =
        MatRef::from_column_major_slice(values, audio.rows, audio.columns).map(|&v| f64::from(v));

    let gains = Seed(1).uniform::<f64>(audio.columns, audio.columns, 0.2, 1.0).to_mat();
    let microphones = multiply(clips.as_ref(), gains.transpose());
    let fit = Ica::new().fit(&microphones)?;
    let sources = fit.model.transform(&microphones)?;

    println!("The fit {} in {:.3} s.", fit.report.stop, fit.report.seconds);
    fit.report.warnings.iter().for_each(|warning| println!("Note: {warning}"));
    if let Ok(index) = amari_index(fit.model.unmixing(), gains.as_ref()) {
        println!("Amari index against the true gains: {index:.4}");
    }
    for (clip, name) in names.iter().enumerate() {
        let ((_, before), (source, after)) =
            (closest(&clips, clip, &microphones), closest(&clips, clip, &sources));
        println!(
            "{name}: correlation {before:.3} with the best microphone, {after:.5} with source {}",
            source + 1
        );
    }

    let mut directory = OutputFolder::check(Path::new(directory), &[], Existing::Refuse)?;
    for (kind, signals) in [("microphone", &microphones), ("source", &sources)] {
        for (index, signal) in signals.col_iter().enumerate() {
            directory.write(&format!("{kind}_{}.wav", index + 1), |out| {
                write_clip(out, rate, audio.rows, |t| signal[t])
            })?;
        }
    }
    Ok(directory.commit()?)
}

/// The column of `signals` that correlates best with a `clip`, and that absolute correlation.
fn closest(clips: &Mat<f64>, clip: usize, signals: &Mat<f64>) -> (usize, f64) {
    let standardised = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let norm = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        values.iter().map(|value| (value - mean) / norm).collect::<Vec<_>>()
    };
    let clip = standardised(clips.col_as_slice(clip));
    let correlations = (0..signals.ncols())
        .map(|j| linalg_core::dot(&clip, &standardised(signals.col_as_slice(j))).abs());
    correlations.enumerate().fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
}
