//! ENVI cubes, each a header of text beside a file of raw values: a row for each pixel.

mod cube;
mod fields;
mod header;
mod write;

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::numpy::{Precision, fits_single};
use crate::{Dataset, Description, Order, ReadProblem, Scene, Storage, Values, Wavelengths, names};
use header::Header;
pub use write::{CubeWriter, write_cube_header};

/// The format fixes no extension for the data file. These are the usual ones.
const DATA_EXTENSIONS: [&str; 9] = ["", "img", "dat", "raw", "bin", "bsq", "bil", "bip", "sli"];

/// Reads the cube that a header describes.
pub(crate) fn read_by_header(path: &Path) -> Result<Dataset, ReadProblem> {
    let header = Header::read(path)?;
    let stem = path.file_stem().unwrap_or_default();
    let actual: Vec<PathBuf> = (DATA_EXTENSIONS.iter())
        .filter_map(|extension| with_added(&path.with_file_name(stem), extension))
        .collect();
    match &actual[..] {
        [data] => read(&header, data).map_err(|problem| problem.inside(data)),
        _ => Err(ReadProblem::Malformed(format!(
            "{} data files were found for this header; give the data file in its place",
            if actual.is_empty() { "no" } else { "several" }
        ))),
    }
}

/// Reads a data file of any name, if it has a header beside it.
pub(crate) fn read_by_data(path: &Path) -> Option<Result<Dataset, ReadProblem>> {
    let actual = with_added(path, "hdr").or_else(|| with_added(&path.with_extension(""), "hdr"))?;
    let header = Header::read(&actual).map_err(|problem| problem.inside(&actual));
    Some(header.and_then(|header| read(&header, path)))
}

/// The file that is named `base` and then `extension`, in lower or upper case, if there is one.
fn with_added(base: &Path, extension: &str) -> Option<PathBuf> {
    let dot = if extension.is_empty() { "" } else { "." };
    [extension.to_owned(), extension.to_uppercase()].into_iter().find_map(|extension| {
        let mut path = base.to_owned();
        path.as_mut_os_string().push(format!("{dot}{extension}"));
        path.is_file().then_some(path)
    })
}

fn read(header: &Header, data: &Path) -> Result<Dataset, ReadProblem> {
    let mut file = File::open(data)?;
    let count = (header.lines * header.samples * header.bands) as u64;
    let declared = header.offset.saturating_add(count * header.element.size_field());
    // A longer file is rejected too: it is the only sign of a wrong type or side in the header.
    let actual = file.metadata()?.len();
    if actual != declared {
        return Err(ReadProblem::OtherSize { declared, actual });
    }
    file.seek(SeekFrom::Start(header.offset))?;
    match fits_single(&header.element) {
        true => read_pixels(file, header, Values::F32),
        false => read_pixels(file, header, Values::F64),
    }
}

fn read_pixels<T: Precision + Into<f64>>(
    file: File,
    header: &Header,
    wrap: fn(Storage<T>) -> Values,
) -> Result<Dataset, ReadProblem> {
    let &Header { lines, samples, .. } = header;
    let mut notes = vec![match header.is_library {
        true => "a row for each spectrum".to_owned(),
        false => format!("{lines} lines of {samples} pixels, a row for each pixel"),
    }];
    let mut values = cube::read(file, header)?;
    let cube::Selection { bands, pixels } = cube::clean(&mut values, header, &mut notes)?;
    let band_name = |&band: &usize| match &header.band_names {
        Some(names) => names[band].clone(),
        None => format!("band_{}", band + 1),
    };
    let pixel_name = |&pixel: &usize| match &header.spectrum_names {
        Some(names) => names[pixel].clone(),
        None if header.is_library => format!("spectrum_{}", pixel + 1),
        None => format!("line_{}_sample_{}", pixel / samples + 1, pixel % samples + 1),
    };
    let values = wrap(Storage::Dense { order: Order::RowMajor, values });
    let mut data = Dataset { notes, ..Dataset::unnamed(pixels.len(), bands.len(), values) };
    data.row_names = Some(pixels.iter().map(pixel_name).collect());
    data.column_names = Some(names::distinct(bands.iter().map(band_name).collect()));

    let wavelengths = header.wavelengths.as_ref().map(|all| Wavelengths {
        values: bands.iter().map(|&band| all[band]).collect(),
        unit: header.wavelength_unit.clone(),
    });
    let scene = (!header.is_library).then(|| Scene {
        lines,
        samples,
        pixels: (pixels.len() < lines * samples).then_some(pixels),
        georeference: header.georeference.clone(),
    });
    Ok(Dataset { description: Description { scene, wavelengths, ..Default::default() }, ..data })
}
