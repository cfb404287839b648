//! Removing eye blinks from EEG.
//!
//! ```sh
//! cargo run --release -p ica --example remove_blinks -- eeg.npy 1 clean
//! ```
//!
//! The recording has a column for each channel, and the number names one on the forehead, counting
//! from 1. Blinks are rare and large, so their source is by far the most peaked of those that reach
//! that channel. The directory `clean` receives the recording without it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ica::faer::{Mat, MatRef};
use ica::{Ica, Real};
use unmix_io::{Existing, Order, OutputFolder, Storage, Values, write_table};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, channel, directory] = &arguments[..] else {
        bail!("usage: remove_blinks RECORDING FOREHEAD_CHANNEL Directory")
    };
    let mut directory =
        OutputFolder::check(Path::new(directory), &["cleaned.csv"], Existing::Refuse)?;
    let recording = unmix_io::read(Path::new(path), &Default::default())?;
    let (samples, channels) = (recording.rows, recording.columns);
    let eeg = match &recording.values {
        Values::F32(storage) => dense(storage, samples, channels)?,
        Values::F64(storage) => dense(storage, samples, channels)?,
    };
    let forehead = channel.parse::<usize>()?.wrapping_sub(1);
    ensure!(forehead < channels, "the channel must be between 1 and {channels}");

    let fit = Ica::new().fit(&eeg)?;
    println!(
        "{} sources; the fit {} in {:.2} s.",
        fit.model.sources(),
        fit.report.stop,
        fit.report.seconds
    );
    fit.report.warnings.iter().for_each(|warning| println!("Note: {warning}"));

    // Each source's part in the channel's fourth cumulant.
    let (mixing, kurtosis) = (fit.model.mixing(), fit.model.kurtosis());
    let spikiness = |source: usize| mixing[(forehead, source)].powi(4) * kurtosis[source];
    let blink = (0..kurtosis.len())
        .max_by(|&a, &b| spikiness(a).total_cmp(&spikiness(b)))
        .context("no sources")?;
    let cleaned = fit.model.remove(&eeg, &[blink])?;

    let swing = |x: &Mat<f64>| {
        x.col(forehead).max().zip(x.col(forehead).min()).map_or(0.0, |(high, low)| high - low)
    };
    println!(
        "Source {} has kurtosis {:.0} and {:.1}% of the variance. Without it, the channel spans {:.4} instead of {:.4}.",
        blink + 1,
        kurtosis[blink],
        100.0 * fit.model.variance_explained()[blink],
        swing(&cleaned),
        swing(&eeg),
    );

    let numbers =
        |stem: &str, count| (1..=count).map(|number| format!("{stem}_{number}")).collect();
    let rows: Vec<String> = recording.row_names.unwrap_or_else(|| numbers("row", samples));
    let columns = recording.column_names.unwrap_or_else(|| numbers("column", channels));
    directory.write("cleaned.csv", |out| {
        write_table(out, "sample", &rows, &columns, |i, j| cleaned[(i, j)])
    })?;
    Ok(directory.commit()?)
}

fn dense<T: Real>(storage: &Storage<T>, rows: usize, cols: usize) -> Result<Mat<f64>> {
    let view = match storage {
        Storage::Dense { order: Order::RowMajor, values } => {
            MatRef::from_row_major_slice(values, rows, cols)
        }
        Storage::Dense { order: Order::ColumnMajor, values } => {
            MatRef::from_column_major_slice(values, rows, cols)
        }
        _ => bail!("a recording is not a sparse matrix"),
    };
    Ok(view.map(|value| value.to_f64()))
}
