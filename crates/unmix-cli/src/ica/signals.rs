//! The sources and the cleaned recording: sound files for sound, and otherwise tables.

use anyhow::{Result, ensure};
use ica::{Matrix, Model};
use unmix_io::{Float, write_clip, write_wav};

use super::tables::source_names;
use crate::dataset::DatasetMetadata;
use crate::output::numbered;
use crate::results::Results;

/// The files for this many `sources`, and then the file for the cleaned recording.
fn file_names(data: &DatasetMetadata, sources: usize) -> (Vec<String>, &'static str) {
    match data.sample_rate {
        Some(_) => (
            numbered("source", sources).iter().map(|name| format!("{name}.wav")).collect(),
            "cleaned.wav",
        ),
        None => (vec!["sources".into()], "cleaned"),
    }
}

/// Checks that up to this many `sources` can be written, and that those to `remove`, counted from 1,
/// are among them.
pub fn expect(
    results: &mut Results,
    data: &DatasetMetadata,
    sources: usize,
    remove: &[usize],
) -> Result<()> {
    let highest = remove.iter().copied().max().unwrap_or(0);
    ensure!(highest <= sources, "--remove names source {highest}, but there are only {sources}");
    let (all, cleaned) = file_names(data, data.columns.count);
    results.could_write(&all);
    results.could_write(&[cleaned]);
    results.expect(&all[..sources.min(all.len())])?;
    results.expect(if remove.is_empty() { &[] } else { std::slice::from_ref(&cleaned) })
}

pub fn write<T: Float>(
    results: &mut Results,
    model: &Model,
    x: &Matrix<'_, T>,
    data: &DatasetMetadata,
    remove: &[usize],
) -> Result<()> {
    expect(results, data, model.sources(), remove)?;
    let (source_files, cleaned_file) = file_names(data, model.sources());
    let removed: Vec<usize> = remove.iter().map(|number| number - 1).collect();
    let Some(rate) = data.sample_rate else {
        results.per_block((&source_files[0], &source_names(model)), (x, data), |rows| {
            Ok(model.transform(rows)?)
        })?;
        if !remove.is_empty() {
            results.per_block((cleaned_file, &data.columns.names()), (x, data), |rows| {
                Ok(model.remove(rows, &removed)?)
            })?;
        }
        return Ok(());
    };

    let sources = model.transform(x)?;
    for (source, name) in source_files.iter().enumerate() {
        results.file(name, |out| {
            write_clip(out, rate, x.nrows(), |i| sources[(i, source)].to_f64())
        })?;
    }
    drop(sources);
    if !remove.is_empty() {
        let cleaned = model.remove(x, &removed)?;
        results.file(cleaned_file, |out| {
            write_wav(out, rate, x.shape(), |i, j| cleaned[(i, j)].to_f64() as f32)
        })?;
    }
    Ok(())
}
