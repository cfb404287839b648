//! A directory of PNG images: a row for each image, and a column for each pixel or colour of one.

use std::ffi::OsString;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use png::{BitDepth, ColorType, Decoder, DecodingError, Reader, Transformations};
use rayon::prelude::*;

use crate::{Dataset, Description, ImageShape, Order, ReadProblem, Storage, Values, limits};

/// No deflate stream expands to more than this many times its size.
const DEFLATE_RATIO: u64 = 1032;

/// Reads the images of these `names`, from 0 for black to 1 for white.
pub(crate) fn read(directory: &Path, mut names: Vec<OsString>) -> Result<Dataset, ReadProblem> {
    names.sort_by_cached_key(|name| (natural_key(&name.to_string_lossy()), name.clone()));
    let paths: Vec<PathBuf> = names.iter().map(|name| directory.join(name)).collect();
    let shape = Shape::of_all(&paths)?;
    let columns = shape.values() as usize;
    let mut values = limits::zeros(paths.len() * columns)?;
    let failure = values.par_chunks_mut(columns).zip(&paths).find_map_first(|(row, path)| {
        decode(row, path, shape).err().map(|problem| problem.inside(path))
    });
    failure.map_or(Ok(()), Err)?;

    let Shape { width, height, is_colour } = shape;
    let kind = if is_colour { "red, green and blue for each pixel" } else { "grey" };
    let mut notes = vec![format!("images {width} wide and {height} high, {kind}, from 0 to 1")];
    if values.iter().any(|value: &f32| value.is_nan()) {
        notes.push("transparent pixels read as missing".to_owned());
    }
    let values = Values::F32(Storage::Dense { order: Order::RowMajor, values });
    let row_names = Some(names.iter().map(|name| name.to_string_lossy().into_owned()).collect());
    let image =
        ImageShape { height: height as usize, width: width as usize, channels: shape.channels() };
    let description = Description { image: Some(image), ..Default::default() };
    Ok(Dataset { row_names, description, notes, ..Dataset::unnamed(paths.len(), columns, values) })
}

/// A key by which `face2` sorts before `face10`: each run of digits is padded to one length.
fn natural_key(name: &str) -> Vec<u8> {
    let name = name.to_lowercase();
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 32_usize.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}

#[derive(Clone, Copy)]
struct Shape {
    width: u32,
    height: u32,
    is_colour: bool,
}

impl Shape {
    /// The shape that holds each of the images, from their headers alone.
    fn of_all(paths: &[PathBuf]) -> Result<Self, ReadProblem> {
        let (mut common, mut file_bytes) = (None, 0);
        for path in paths {
            let mut include = || {
                let (reader, size) = open(path)?;
                let shape = Self::of(&reader);
                let common: &mut Self = common.get_or_insert(shape);
                common.is_colour |= shape.is_colour;
                file_bytes += size;
                common.admit(shape)
            };
            include().map_err(|problem| problem.inside(path))?;
        }
        let shape = common.ok_or(ReadProblem::Empty)?;
        let limit = limits::max_expanded(file_bytes).min(limits::MAX_VALUES);
        limits::check(shape.values().saturating_mul(paths.len() as u64), limit, "values")?;
        Ok(shape)
    }

    fn of(reader: &Reader<BufReader<File>>) -> Self {
        let info = reader.info();
        let is_colour = match info.color_type {
            ColorType::Grayscale | ColorType::GrayscaleAlpha => false,
            ColorType::Rgb | ColorType::Rgba => true,
            ColorType::Indexed => {
                (info.palette.as_deref().unwrap_or_default().as_chunks().0.iter())
                    .any(|[red, green, blue]| red != green || green != blue)
            }
        };
        Self { width: info.width, height: info.height, is_colour }
    }

    fn admit(self, other: Self) -> Result<(), ReadProblem> {
        if (self.width, self.height) == (other.width, other.height) {
            return Ok(());
        }
        Err(ReadProblem::Malformed(format!(
            "it is {} wide and {} high, but the first image is {} wide and {} high",
            other.width, other.height, self.width, self.height
        )))
    }

    fn channels(self) -> usize {
        if self.is_colour { 3 } else { 1 }
    }

    fn values(self) -> u64 {
        (u64::from(self.width) * u64::from(self.height)).saturating_mul(self.channels() as u64)
    }
}

/// An image with its header read, and the size of its file.
fn open(path: &Path) -> Result<(Reader<BufReader<File>>, u64), ReadProblem> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut decoder = Decoder::new(BufReader::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = info.size();
    let bits = (u64::from(width) * u64::from(height)).saturating_mul(info.bits_per_pixel() as u64);
    if bits / 8 > size.saturating_mul(DEFLATE_RATIO) {
        let reason = format!("{width} × {height} pixels are declared, more than the file can hold");
        return Err(ReadProblem::Malformed(reason));
    }
    let reader = decoder.read_info().map_err(damaged)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        let reason = "it is an animation; save each frame as an image";
        return Err(ReadProblem::Malformed(reason.to_owned()));
    }
    Ok((reader, size))
}

fn decode(row: &mut [f32], path: &Path, shape: Shape) -> Result<(), ReadProblem> {
    let (mut reader, _) = open(path)?;
    let mut bytes = limits::zeros(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    shape.admit(Shape { width: frame.width, height: frame.height, ..shape })?;
    reader.finish().map_err(damaged)?;

    // Expanded, a pixel is grey or three colours, then perhaps opacity, each of 8 or 16 bits.
    let (samples, is_wide) = (frame.color_type.samples(), frame.bit_depth == BitDepth::Sixteen);
    let level = |pixel: &[u8], sample: usize| match is_wide {
        true => f32::from(u16::from_be_bytes([pixel[2 * sample], pixel[2 * sample + 1]])) / 65535.0,
        false => f32::from(pixel[sample]) / 255.0,
    };
    let pixels = bytes.chunks_exact(if is_wide { 2 * samples } else { samples });
    for (out, pixel) in row.chunks_exact_mut(shape.channels()).zip(pixels) {
        let is_transparent = matches!(samples, 2 | 4) && level(pixel, samples - 1) == 0.0;
        for (channel, out) in out.iter_mut().enumerate() {
            let sample = if samples < 3 { 0 } else { channel };
            *out = if is_transparent { f32::NAN } else { level(pixel, sample) };
        }
    }
    Ok(())
}

fn damaged(error: DecodingError) -> ReadProblem {
    ReadProblem::Malformed(format!("cannot be read as a PNG image: {error}"))
}
