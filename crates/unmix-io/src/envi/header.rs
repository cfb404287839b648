//! What an ENVI header says about its cube.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use npyz::TypeStr;

use super::fields::Fields;
use crate::{ReadProblem, limits, text};

/// The order of the values in the data file.
#[derive(Clone, Copy)]
pub(super) enum Interleave {
    /// Each band's whole image in turn.
    Bsq,
    /// Within each line, each band in turn.
    Bil,
    /// Each pixel's whole spectrum in turn.
    Bip,
}

pub(super) struct Header {
    pub lines: usize,
    pub samples: usize,
    pub bands: usize,
    pub interleave: Interleave,
    pub element: TypeStr,
    /// The bytes of the data file that come before the values.
    pub offset: u64,
    pub no_data: Option<f64>,
    /// The bad-band list, in which 0 marks a bad band.
    pub multipliers: Option<Vec<f64>>,
    pub gains: Option<Vec<f64>>,
    pub offsets: Option<Vec<f64>>,
    /// The stored value of a reflectance of 1.
    pub scale: Option<f64>,
    pub band_names: Option<Vec<String>>,
    pub wavelengths: Option<Vec<f64>>,
    pub wavelength_unit: Option<String>,
    pub georeference: Vec<(&'static str, String)>,
    /// Whether the rows are the spectra of a library, not pixels.
    pub is_library: bool,
    pub spectrum_names: Option<Vec<String>>,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self, ReadProblem> {
        let file = File::open(path)?;
        limits::check(file.metadata()?.len(), limits::MAX_HEADER_BYTES, "bytes of header")?;
        let mut bytes = Vec::new();
        text::decode(file).read_to_end(&mut bytes)?;
        Self::new(&Fields::parse(&String::from_utf8_lossy(&bytes))?)
    }

    fn new(fields: &Fields) -> Result<Self, ReadProblem> {
        let lines: usize = fields.required("lines")?;
        let (mut samples, mut bands) = (fields.required("samples")?, fields.required("bands")?);
        let count = (lines as u64).saturating_mul(samples as u64).saturating_mul(bands as u64);
        if limits::check(count, limits::MAX_VALUES, "values")? == 0 {
            return Err(ReadProblem::Empty);
        }
        for key in ["file compression", "major frame offsets", "minor frame offsets"] {
            if fields.text(key).is_some_and(|value| value.contains(|c| ('1'..='9').contains(&c))) {
                return Err(fields.reject(key, "is not supported; save the cube again without it"));
            }
        }
        let interleave = match fields.required::<String>("interleave")?.to_lowercase().as_str() {
            "bsq" => Interleave::Bsq,
            "bil" => Interleave::Bil,
            "bip" => Interleave::Bip,
            _ => return Err(fields.reject("interleave", "must be bsq, bil or bip")),
        };
        // A library is stored as an image of one band, with a line for each spectrum.
        let file_type = fields.text("file type").unwrap_or_default();
        let is_library = bands == 1 && file_type.eq_ignore_ascii_case("ENVI Spectral Library");
        if is_library {
            (samples, bands) = (1, samples);
        }
        let scale = fields.optional::<f64>("reflectance scale factor")?;
        if scale.is_some_and(|scale| !(scale.is_normal() && scale > 0.0)) {
            return Err(fields.reject("reflectance scale factor", "must be above zero"));
        }
        let gains = fields.list("data gain values", bands)?;
        let gains = gains.filter(|gains| gains.iter().any(|&gain| gain != 1.0));
        Ok(Self {
            lines,
            samples,
            bands,
            interleave: if is_library { Interleave::Bip } else { interleave },
            element: element(fields)?,
            offset: fields.optional("header offset")?.unwrap_or(0),
            no_data: fields.optional("data ignore value")?,
            multipliers: fields.list("bbl", bands)?,
            offsets: fields.list("data offset values", bands)?,
            // Each is a whole conversion of the stored values, so only one can apply.
            scale: scale.filter(|_| gains.is_none()),
            gains,
            band_names: match fields.list("wavelength", bands)? {
                // Names may hold commas, and are then past telling apart.
                None => fields.list("band names", bands).unwrap_or_default(),
                wavelengths => wavelengths,
            },
            wavelengths: fields.list("wavelength", bands)?,
            wavelength_unit: (fields.text("wavelength units").map(str::to_owned))
                .filter(|unit| !unit.eq_ignore_ascii_case("unknown")),
            georeference: georeference(fields),
            is_library,
            spectrum_names: fields.list("spectra names", lines * samples).unwrap_or_default(),
        })
    }
}

/// The fields that place the scene, with their values as they are to be written.
fn georeference(fields: &Fields) -> Vec<(&'static str, String)> {
    let lists =
        ["map info", "projection info", "coordinate system string", "geo points", "pixel size"]
            .map(|key| Some((key, format!("{{{}}}", fields.text(key)?))));
    let numbers = ["x start", "y start"].map(|key| Some((key, fields.text(key)?.to_owned())));
    lists.into_iter().chain(numbers).flatten().collect()
}

/// The type of the values, as NumPy spells it.
fn element(fields: &Fields) -> Result<TypeStr, ReadProblem> {
    let kind = match fields.required("data type")? {
        1 => "u1",
        2 => "i2",
        3 => "i4",
        4 => "f4",
        5 => "f8",
        12 => "u2",
        13 => "u4",
        14 => "i8",
        15 => "u8",
        _ => return Err(fields.reject("data type", "is not that of real numbers")),
    };
    let order = match (fields.optional("byte order")?, kind) {
        (Some(0), _) | (None, "u1") => '<',
        (Some(1), _) => '>',
        _ => return Err(fields.reject("byte order", "must be given as 0 or 1")),
    };
    Ok(format!("{order}{kind}").parse().expect("NumPy has each of these types"))
}
