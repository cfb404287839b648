//! Large images at a bounded size, and the maps of a scene.

use crate::data::{fraction, peak};
use crate::figures::{Palette, Picture};
use crate::text::significant;
use crate::{Dataset, PerSample};

/// Every so many pixels of an image, along both sides.
pub(crate) struct Lattice {
    /// The height and the width that are left.
    pub shape: (usize, usize),
    /// Their positions in the whole image, line by line.
    pub pixels: Vec<usize>,
    step: usize,
}

impl Lattice {
    /// The finest with which this many `pictures` keep the page small.
    pub fn new((height, width): (usize, usize), pictures: usize) -> Self {
        const PIXELS_IN_ALL: usize = 600_000;
        const LONGEST_SIDE: usize = 512;
        let max_count = (PIXELS_IN_ALL / pictures.max(1)).max(1);
        let mut step = height.max(width).div_ceil(LONGEST_SIDE);
        while height.div_ceil(step) * width.div_ceil(step) > max_count {
            step += 1;
        }
        let line = |y: usize| (0..width).step_by(step).map(move |x| y * width + x);
        let pixels = (0..height).step_by(step).flat_map(line).collect();
        Self { shape: (height.div_ceil(step), width.div_ceil(step)), pixels, step }
    }

    /// The picture of one value for each of its pixels, or of three in colour, at full contrast.
    pub fn picture(&self, name: &str, values: &[f64], is_signed: bool) -> Picture {
        let palette = if is_signed { Palette::Signed } else { Palette::Light };
        let scale = fraction(1.0, peak(values.iter().copied()));
        let scaled = values.iter().map(|value| value * scale);
        match values.len() > self.pixels.len() {
            true if is_signed => {
                Picture::in_colour(name, self.shape, scaled.map(|value| 0.5 + 0.5 * value))
            }
            true => Picture::in_colour(name, self.shape, scaled),
            false => Picture::new(name, self.shape, palette, scaled),
        }
    }

    pub fn note(&self) -> Option<String> {
        (self.step > 1).then(|| format!("One pixel in {0} × {0} is drawn.", self.step))
    }
}

/// Each component's values over a scene.
pub(crate) struct Maps {
    pub lattice: Lattice,
    /// NaN where the scene has no data.
    pub layers: Vec<Vec<f64>>,
}

impl Maps {
    /// `None` unless the `data` are a scene.
    pub fn new(data: &Dataset<'_>, components: usize, per_sample: PerSample<'_>) -> Option<Self> {
        let (scene, samples) = (data.scene?, data.rows.count);
        let lattice = Lattice::new((scene.height, scene.width), components);
        let mut positions = (0..samples).map(|row| (row, (scene.pixel)(row))).peekable();
        let row = |&pixel: &usize| {
            while positions.next_if(|position| position.1 < pixel).is_some() {}
            positions.next_if(|position| position.1 == pixel).map(|position| position.0)
        };
        let rows: Vec<Option<usize>> = lattice.pixels.iter().map(row).collect();
        let spread = |values: Vec<f64>| {
            let mut values = values.into_iter();
            rows.iter().map(|row| row.and_then(|_| values.next()).unwrap_or(f64::NAN)).collect()
        };
        let present: Vec<usize> = rows.iter().flatten().copied().collect();
        Some(Self { layers: per_sample(&present).into_iter().map(spread).collect(), lattice })
    }

    /// The map of a `component`, and what its colours span.
    pub fn of(&self, component: usize, name: &str, is_signed: bool) -> (Picture, String) {
        let values = &self.layers[component];
        let top = significant(peak(values.iter().copied()), 3);
        let range = match is_signed {
            true => format!("Map from −{top} (red) to {top} (blue)"),
            false => format!("Map from 0 (black) to {top}"),
        };
        (self.lattice.picture(&format!("Map of {name}"), values, is_signed), range)
    }
}
