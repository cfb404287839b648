//! What a page is told of the data and of a result.

use crate::text::shorten;

/// What is known of the data, apart from their values.
#[derive(Clone, Copy, Default)]
pub struct Dataset<'a> {
    /// The samples.
    pub rows: Names<'a>,
    /// The variables.
    pub columns: Names<'a>,
    /// Whether they were stored as a sparse matrix, as counts of words and genes are.
    pub is_sparse: bool,
    /// What the columns count, such as "words", if that is known.
    pub terms: Option<&'a str>,
    /// If each row is an image.
    pub image: Option<Image>,
    /// If each row is a pixel.
    pub scene: Option<Scene<'a>>,
    /// If each row is a spectrum.
    pub wavelengths: Option<Wavelengths<'a>>,
    /// Rows a second, if they are a recording.
    pub sample_rate: Option<f64>,
}

/// The rows or the columns of the data.
#[derive(Clone, Copy, Default)]
pub struct Names<'a> {
    /// How many there are.
    pub count: usize,
    /// What the file calls them.
    pub given: Option<&'a [String]>,
}

impl Dataset<'_> {
    pub(crate) fn row(&self, index: usize) -> String {
        self.rows.name("row", index)
    }

    pub(crate) fn column(&self, index: usize) -> String {
        self.columns.name("column", index)
    }
}

impl Names<'_> {
    fn name(&self, noun: &str, index: usize) -> String {
        self.given.map_or_else(|| format!("{noun}_{}", index + 1), |names| shorten(&names[index]))
    }
}

/// The shape of an image that is one row of the data, line after line.
#[derive(Clone, Copy)]
pub struct Image {
    /// The number of lines.
    pub height: usize,
    /// The pixels in a line.
    pub width: usize,
    /// Whether a pixel is three columns, red, green and blue, rather than one.
    pub has_colour: bool,
}

/// An image whose pixels are the rows of the data, line after line.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The number of lines.
    pub height: usize,
    /// The pixels in a line.
    pub width: usize,
    /// The pixel of each row. It rises, and skips those that have no data.
    pub pixel: &'a dyn Fn(usize) -> usize,
}

/// Where in the spectrum each column is.
#[derive(Clone, Copy)]
pub struct Wavelengths<'a> {
    /// One for each column.
    pub values: &'a [f64],
    /// Such as `nm`.
    pub unit: Option<&'a str>,
}

/// The entry of a matrix in a row and a column. So a large one of any type needs no copy.
pub type Values<'a> = &'a dyn Fn(usize, usize) -> f64;

/// For each component, its values in the listed rows. A page asks for a bounded number of rows, so
/// the others need never be computed.
pub type PerSample<'a> = &'a dyn Fn(&[usize]) -> Vec<Vec<f64>>;

/// The largest finite size among `values`, or 0.
pub(crate) fn peak(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().filter(|value| value.is_finite()).map(f64::abs).fold(0.0, f64::max)
}

/// `part / total`, or 0 where there is no whole.
pub(crate) fn fraction(part: f64, total: f64) -> f64 {
    if total > 0.0 { part / total } else { 0.0 }
}
