//! Sound files: a row for each instant and a column for each channel.

use std::fs::File;
use std::io::{self, Cursor, Write};
use std::path::Path;

use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::default::formats::WavReader;

use crate::{
    Dataset, Description, Order, ReadError, ReadOptions, ReadProblem, Storage, Values, limits,
    names,
};

const CUT_SHORT: &str = "it ends before its header says it does";

pub(crate) fn read(file: File) -> Result<Dataset, ReadProblem> {
    let stream = MediaSourceStream::new(Box::new(file), Default::default());
    let mut reader = WavReader::try_new(stream, Default::default()).map_err(problem)?;
    let track = reader.default_track(TrackType::Audio).ok_or(ReadProblem::Empty)?;
    let (declared_rows, format) = (track.num_frames, track.codec_params.as_ref());
    let format = format.and_then(|codec| codec.audio()).ok_or(ReadProblem::Empty)?;
    let (sample_rate, columns) =
        (format.sample_rate, format.channels.as_ref().map_or(0, |all| all.count()));
    let mut decoder = symphonia::default::get_codecs()
        .make_audio_decoder(format, &Default::default())
        .map_err(problem)?;

    let mut values = Vec::new();
    loop {
        let packet = match reader.next_packet() {
            Ok(Some(packet)) => packet,
            Err(error) if !is_end_of_file(&error) => return Err(problem(error)),
            // A file that was written to a pipe declares no length, and simply ends.
            _ => break,
        };
        let (samples, start) = (decoder.decode(&packet).map_err(problem)?, values.len());
        limits::reserve(&mut values, samples.samples_interleaved())?;
        values.resize(start + samples.samples_interleaved(), 0.0f32);
        samples.copy_to_slice_interleaved(&mut values[start..]);
    }
    let rows = values.len() / columns.max(1);
    if declared_rows.is_some_and(|declared| declared > rows as u64) {
        return Err(ReadProblem::Wav(CUT_SHORT.into()));
    }
    if rows == 0 {
        return Err(ReadProblem::Empty);
    }
    let values = Values::F32(Storage::Dense { order: Order::RowMajor, values });
    let notes = sample_rate.iter().map(|rate| format!("{rate} Hz")).collect();
    let description = Description { frequency: sample_rate.map(f64::from), ..Default::default() };
    Ok(Dataset { sample_rate, description, notes, ..Dataset::unnamed(rows, columns, values) })
}

fn is_end_of_file(error: &Error) -> bool {
    matches!(error, Error::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof)
}

fn problem(error: Error) -> ReadProblem {
    ReadProblem::Wav(if is_end_of_file(&error) { CUT_SHORT.into() } else { error.to_string() })
}

/// Reads sound files that were recorded together, as the channels of one recording.
///
/// They must have the same rate and length. The channels are named after the files.
pub fn read_recordings(paths: &[impl AsRef<Path>]) -> Result<Dataset, ReadError> {
    let (mut names, mut channels, mut extent) = (Vec::new(), Vec::new(), None);
    for path in paths.iter().map(AsRef::as_ref) {
        let reject = |problem| ReadError { path: path.to_owned(), problem };
        let Dataset { rows, columns, values, sample_rate, .. } =
            crate::read(path, &ReadOptions::default())?;
        let (Some(rate), Values::F32(Storage::Dense { values, .. })) = (sample_rate, values) else {
            return Err(reject(ReadProblem::NotAudio));
        };
        let first = *extent.get_or_insert((rows, rate));
        if first != (rows, rate) {
            return Err(reject(ReadProblem::OtherRecording { actual: (rows, rate), first }));
        }
        limits::reserve(&mut channels, values.len()).map_err(reject)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        for column in 0..columns {
            channels.extend(values[column..].iter().step_by(columns));
            names.push(if columns == 1 {
                stem.to_string()
            } else {
                format!("{stem}_{}", column + 1)
            });
        }
    }
    let (rows, rate) =
        extent.ok_or(ReadError { path: Default::default(), problem: ReadProblem::Empty })?;
    let values = Values::F32(Storage::Dense { order: Order::ColumnMajor, values: channels });
    let joined = Dataset::unnamed(rows, names.len(), values);
    Ok(Dataset {
        column_names: Some(names::distinct(names)),
        sample_rate: Some(rate),
        description: Description { frequency: Some(rate.into()), ..Default::default() },
        notes: vec![format!("{rate} Hz")],
        ..joined
    })
}

/// Writes a WAV file of 32-bit floats, for which full scale is ±1 and nothing is clipped.
///
/// `value(row, channel)` gives each sample.
pub fn write_wav(
    mut out: impl Write,
    sample_rate: u32,
    (rows, channels): (usize, usize),
    value: impl Fn(usize, usize) -> f32,
) -> io::Result<()> {
    // The header counts bytes, and bytes a second, in 32 bits, and the bytes of a row in 16.
    let max_rows = (u32::MAX as usize - 100) / 4 / channels.max(1);
    if !(1..=0x3fff).contains(&channels)
        || !(1..=max_rows).contains(&(sample_rate as usize))
        || rows > max_rows
    {
        let message = format!(
            "a WAV file cannot hold {rows} samples of {channels} channels at {sample_rate} Hz"
        );
        return Err(io::Error::other(message));
    }
    let sample_format = hound::SampleFormat::Float;
    let format = hound::WavSpec {
        channels: channels as u16,
        sample_rate,
        bits_per_sample: 32,
        sample_format,
    };
    // In memory, because the writer goes back to fill in the header.
    let mut bytes = Cursor::new(Vec::new());
    let mut write = || {
        let mut writer = hound::WavWriter::new(&mut bytes, format)?;
        for row in 0..rows {
            (0..channels).try_for_each(|channel| writer.write_sample(value(row, channel)))?;
        }
        writer.finalize()
    };
    write().map_err(io::Error::other)?;
    out.write_all(bytes.get_ref())
}

/// Writes one channel of any scale as a WAV file whose peak is 0.9 of full scale.
pub fn write_clip(
    out: impl Write,
    sample_rate: u32,
    rows: usize,
    value: impl Fn(usize) -> f64,
) -> io::Result<()> {
    let peak = (0..rows).map(|row| value(row).abs()).fold(f64::MIN_POSITIVE, f64::max);
    write_wav(out, sample_rate, (rows, 1), |row, _| (0.9 * value(row) / peak) as f32)
}
