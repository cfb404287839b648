//! From the values of an ENVI data file to a row for each pixel.

use std::io::Read;

use super::header::{Header, Interleave};
use crate::numpy::{Precision, decoder};
use crate::{ReadProblem, limits};

/// How many values are read at once.
const BLOCK: usize = 1 << 16;

/// Every band of every pixel, pixel after pixel.
pub(super) fn read<T: Precision>(
    mut file: impl Read,
    header: &Header,
) -> Result<Vec<T>, ReadProblem> {
    let &Header { lines, samples, bands, .. } = header;
    let decode = decoder::<T>(&header.element).expect("every ENVI type has a decoder");
    let width = header.element.size_field() as usize;
    // In each interleave the file is groups of pixels, and each group is stored band by band.
    let group = match header.interleave {
        Interleave::Bsq => lines * samples,
        Interleave::Bil => samples,
        Interleave::Bip => 1,
    };
    let mut values = limits::zeros(lines * samples * bands)?;
    let (mut bytes, mut block) = (vec![0; BLOCK * width], vec![T::zeroed(); BLOCK]);
    let (mut first_pixel, mut band, mut pixel) = (0, 0, 0);
    for start in (0..values.len()).step_by(BLOCK) {
        let count = BLOCK.min(values.len() - start);
        file.read_exact(&mut bytes[..count * width])?;
        decode(&bytes, &mut block[..count]);
        for &value in &block[..count] {
            values[(first_pixel + pixel) * bands + band] = value;
            pixel += 1;
            if pixel == group {
                (band, pixel) = (band + 1, 0);
                if band == bands {
                    (first_pixel, band) = (first_pixel + group, 0);
                }
            }
        }
    }
    Ok(values)
}

/// The parts of a cube that hold data.
pub(super) struct Selection {
    pub bands: Vec<usize>,
    pub pixels: Vec<usize>,
}

/// Leaves out bad bands and what is wholly without data, marks the other gaps, and calibrates the
/// rest, in place.
pub(super) fn clean<T: Precision + Into<f64>>(
    values: &mut Vec<T>,
    header: &Header,
    notes: &mut Vec<String>,
) -> Result<Selection, ReadProblem> {
    // Rounded as the stored values were, or a value such as -0.01 would never match.
    let no_data = header.no_data.map_or(f64::NAN, |value| T::nearest(value).into());
    let is_absent = |value: f64| value.is_nan() || value == no_data;
    let of_band = |list: &Option<Vec<f64>>, band: usize| list.as_ref().map(|list| list[band]);

    let mut has_data = vec![false; header.bands];
    for spectrum in values.chunks_exact(header.bands) {
        for (has_data, &value) in has_data.iter_mut().zip(spectrum) {
            *has_data |= !is_absent(value.into());
        }
    }
    let is_good = |&band: &usize| has_data[band] && of_band(&header.multipliers, band) != Some(0.0);
    let bands: Vec<usize> = (0..header.bands).filter(is_good).collect();
    if bands.is_empty() {
        return Err(ReadProblem::Malformed("every band is bad or has no data".to_owned()));
    }
    let calibration: Vec<(f64, f64)> = (bands.iter())
        .map(|&band| {
            let gain = of_band(&header.gains, band).or(header.scale.map(f64::recip));
            (gain.unwrap_or(1.0), of_band(&header.offsets, band).unwrap_or(0.0))
        })
        .collect();

    let all_pixels = header.lines * header.samples;
    let (mut pixels, mut gaps, mut spectrum) = (Vec::new(), 0, Vec::new());
    for pixel in 0..all_pixels {
        spectrum.clear();
        spectrum.extend(bands.iter().map(|band| values[pixel * header.bands + band].into()));
        if spectrum.iter().copied().all(is_absent) {
            continue;
        }
        let row = &mut values[pixels.len() * bands.len()..][..bands.len()];
        pixels.push(pixel);
        for ((out, &value), (gain, offset)) in row.iter_mut().zip(&spectrum).zip(&calibration) {
            // Where 0 marks a blank pixel, it is also what a dark band of a real one holds.
            let is_gap = is_absent(value) && value != 0.0;
            gaps += usize::from(is_gap);
            *out = T::nearest(if is_gap { f64::NAN } else { value * gain + offset });
        }
    }
    values.truncate(pixels.len() * bands.len());

    let counts = [
        ("bad or empty bands left out", header.bands - bands.len()),
        ("pixels without data left out", all_pixels - pixels.len()),
        ("values without data in other pixels, read as missing", gaps),
    ];
    let counts = counts.into_iter().filter(|&(_, count)| count > 0);
    notes.extend(counts.map(|(what, count)| format!("{what}: {count}")));
    notes.extend(header.scale.filter(|&scale| scale != 1.0).map(|by| format!("divided by {by}")));
    if header.gains.is_some() || header.offsets.iter().flatten().any(|&offset| offset != 0.0) {
        notes.push("gains and offsets applied".to_owned());
    }
    Ok(Selection { bands, pixels })
}
