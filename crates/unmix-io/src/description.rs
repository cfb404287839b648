//! What the rows and columns of a matrix stand for, as far as its file tells.

/// The facts that let a result be drawn, or written back in the form of its data.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Description {
    /// Each row is an image of this shape.
    pub image: Option<ImageShape>,
    /// The rows are the pixels of this scene.
    pub scene: Option<Scene>,
    /// The columns are bands at these wavelengths.
    pub wavelengths: Option<Wavelengths>,
    /// The rows are instants, this many a second.
    pub frequency: Option<f64>,
    /// The columns are things that were counted.
    pub terms: Option<CountKind>,
}

/// Colour `c` of the pixel at (`y`, `x`) is column `(y * width + x) * channels + c`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImageShape {
    /// Pixels from top to bottom.
    pub height: usize,
    /// Pixels from left to right.
    pub width: usize,
    /// 1 for grey, or 3 for red, green and blue.
    pub channels: usize,
}

impl std::fmt::Display for ImageShape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.channels == 1 { "grey" } else { "in colour" };
        write!(formatter, "{} wide, {} high and {kind}", self.width, self.height)
    }
}

/// A picture whose pixels are rows, line after line. Pixels without data have no row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scene {
    /// Pixels from top to bottom.
    pub lines: usize,
    /// Pixels from left to right.
    pub samples: usize,
    /// The pixel of each row, rising, unless every pixel has a row.
    pub(crate) pixels: Option<Vec<usize>>,
    /// The fields of an ENVI header that place the scene on the Earth.
    pub(crate) georeference: Vec<(&'static str, String)>,
}

impl Scene {
    /// A scene with a row for every pixel.
    pub fn new(lines: usize, samples: usize) -> Self {
        Self { lines, samples, pixels: None, georeference: Vec::new() }
    }

    /// Where a row lies, as `line * samples + sample`.
    pub fn pixel(&self, row: usize) -> usize {
        self.pixels.as_ref().map_or(row, |pixels| pixels[row])
    }
}

/// The centre of each band.
#[derive(Debug, Clone, PartialEq)]
pub struct Wavelengths {
    /// One for each column.
    pub values: Vec<f64>,
    /// As the file spells it, such as `Nanometers`.
    pub unit: Option<String>,
}

/// What the columns of a matrix of counts are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CountKind {
    /// Genes, counted in cells.
    Genes,
    /// Words, counted in documents.
    Words,
}
