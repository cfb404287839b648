//! The options that say what rows and columns stand for, where a file does not.

use anyhow::{Result, ensure};
use clap::Args;
use unmix_io::{Dataset, ImageShape, Scene};

#[derive(Args, Default)]
pub struct MetadataArgs {
    /// Each row is an image of this height and width, such as 8x8; 8x8x3 if it is in colour
    #[arg(long, value_name = "HxW", value_parser = parse_image)]
    image_shape: Option<ImageShape>,
    /// The rows are the pixels of a scene of this height and width, line after line
    #[arg(long, value_name = "HxW", value_parser = parse_scene)]
    scene_shape: Option<(usize, usize)>,
    /// The rows are instants, this many a second
    #[arg(long, value_name = "HZ", value_parser = parse_frequency)]
    sample_rate: Option<f64>,
}

impl MetadataArgs {
    /// Call it before any rows are left out, so that the others keep their positions in the scene.
    pub fn describe_rows(&self, data: &mut Dataset) -> Result<()> {
        let description = &mut data.description;
        description.frequency = self.sample_rate.or(description.frequency);
        if let Some((lines, samples)) = self.scene_shape {
            ensure!(
                lines.checked_mul(samples) == Some(data.rows),
                "a scene of {lines}x{samples} pixels does not fit its {} rows",
                data.rows
            );
            description.scene = Some(Scene::new(lines, samples));
        }
        Ok(())
    }

    /// Call it once columns such as labels have been left out.
    pub fn describe_columns(&self, data: &mut Dataset) -> Result<()> {
        if let Some(ImageShape { height, width, channels }) = self.image_shape {
            let values = height.saturating_mul(width).saturating_mul(channels);
            ensure!(
                values == data.columns,
                "--image-shape calls for {values} columns, but there are {}",
                data.columns
            );
            data.description.image = self.image_shape;
        }
        Ok(())
    }
}

fn sides(text: &str) -> Option<Vec<usize>> {
    text.split(['x', 'X', '×', ',']).map(|side| side.trim().parse().ok()).collect()
}

fn parse_image(text: &str) -> Result<ImageShape, &'static str> {
    match sides(text).as_deref() {
        Some(&[height, width]) => Ok(ImageShape { height, width, channels: 1 }),
        Some(&[height, width, channels @ (1 | 3)]) => Ok(ImageShape { height, width, channels }),
        _ => Err("expected a height and a width, such as 112x92, or 112x92x3 for colour"),
    }
}

fn parse_scene(text: &str) -> Result<(usize, usize), &'static str> {
    match sides(text).as_deref() {
        Some(&[lines, samples]) => Ok((lines, samples)),
        _ => Err("expected a height and a width, such as 100x100"),
    }
}

fn parse_frequency(text: &str) -> Result<f64, &'static str> {
    let hertz = text.parse().ok().filter(|hertz: &f64| hertz.is_normal() && *hertz > 0.0);
    hertz.ok_or("expected a number above zero")
}
