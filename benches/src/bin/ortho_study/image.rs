//! One photograph, approximated row by row or patch by patch.

use std::path::Path;

use anyhow::Result;
use linalg_core::Seed;
use linalg_core::faer::{Mat, MatRef};
use nmf_ortho::Orthogonal;
use rand::RngExt;
use rand_distr::StandardNormal;
use unmix_benches::data::Data;
use unmix_benches::features::Method;

use crate::{baseline, heading};

const ORTHOGONAL: Method = Method::Hard(Orthogonal::Weights);
const WHITE: f64 = 255.0;
/// The side of a patch.
const PATCH: usize = 8;

pub fn compression(directory: &Path) -> Result<()> {
    let photo = Data::read(&directory.join("camera/image.npy"))?;
    let (image, side) = (photo.dense(), photo.shape.0);
    let (budget, area) = (side * side / 10, PATCH * PATCH);
    heading("Compression", ["PSNR", "SSIM"]);
    // Orthogonal weights take two numbers for each sample, a label and a weight, whatever k is.
    for (method, by_patches, component_count) in [
        (ORTHOGONAL, false, (budget - 2 * side) / side),
        (Method::Svd, false, budget / (2 * side)),
        (ORTHOGONAL, true, (budget - 2 * side * side / area) / area),
        (Method::Svd, true, budget / (side * side / area + area)),
    ] {
        approximate(method, image, by_patches.then_some(PATCH), component_count, image)?;
    }
    match baseline("jpeg", &photo, 10)? {
        Some(pixels) => judge("JPEG", MatRef::from_row_major_slice(&pixels, side, side), image),
        None => println!("| JPEG | skipped | |"),
    }
    Ok(())
}

pub fn denoising(directory: &Path) -> Result<()> {
    let photo = Data::read(&directory.join("camera/image.npy"))?;
    let (image, mut generator) = (photo.dense(), Seed(1).generator());
    let noisy = image
        .map(|pixel| (pixel + 20.0 * generator.sample::<f64, _>(StandardNormal)).clamp(0.0, WHITE));
    heading("Denoising", ["PSNR", "SSIM"]);
    judge("The noisy image", noisy.as_ref(), image);
    for (method, stride, component_count) in
        [(ORTHOGONAL, None, 49), (ORTHOGONAL, Some(2), 256), (Method::Svd, Some(2), 10)]
    {
        approximate(method, noisy.as_ref(), stride, component_count, image)?;
    }
    let around = |index: usize| index.saturating_sub(1)..(index + 2).min(image.nrows());
    let blurred =
        Mat::from_fn(image.nrows(), image.ncols(), |y, x| mean(noisy.get(around(y), around(x))));
    judge("Mean of 3 × 3 pixels", blurred.as_ref(), image);
    Ok(())
}

/// Factorises the rows of a square `image`, or its patches at this `stride`, and judges the product.
fn approximate(
    method: Method,
    image: MatRef<'_, f64>,
    stride: Option<usize>,
    component_count: usize,
    truth: MatRef<'_, f64>,
) -> Result<()> {
    let product = |samples: MatRef<'_, f64>| {
        method
            .fit(&samples.into(), component_count)
            .map(|learned| learned.weights * learned.components)
    };
    let Some(stride) = stride else {
        judge(&format!("{method}, rows, k = {component_count}"), product(image)?.as_ref(), truth);
        return Ok(());
    };
    let (side, area) = (image.nrows(), PATCH * PATCH);
    let across = (side - PATCH) / stride + 1;
    let locate = |patch: usize, index: usize| {
        (patch / across * stride + index / PATCH, patch % across * stride + index % PATCH)
    };
    let patches =
        product(Mat::from_fn(across * across, area, |i, j| image[locate(i, j)]).as_ref())?;
    let (mut sums, mut counts) = (Mat::<f64>::zeros(side, side), Mat::<f64>::zeros(side, side));
    for (patch, index) in (0..patches.nrows()).flat_map(|i| (0..area).map(move |j| (i, j))) {
        sums[locate(patch, index)] += patches[(patch, index)];
        counts[locate(patch, index)] += 1.0;
    }
    let rebuilt = Mat::from_fn(side, side, |y, x| sums[(y, x)] / counts[(y, x)]);
    judge(&format!("{method}, patches, k = {component_count}"), rebuilt.as_ref(), truth);
    Ok(())
}

fn judge(name: &str, image: MatRef<'_, f64>, truth: MatRef<'_, f64>) {
    let image = image.map(|pixel| pixel.clamp(0.0, WHITE));
    let psnr = 10.0 * (WHITE * WHITE / mean((&image - truth).map(|e| e * e).as_ref())).log10();
    println!("| {name} | {psnr:.1} dB | {:.3} |", ssim(image.as_ref(), truth));
}

fn mean(pixels: MatRef<'_, f64>) -> f64 {
    pixels.sum() / (pixels.nrows() * pixels.ncols()) as f64
}

/// The structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004), over all 7 × 7 windows.
fn ssim(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> f64 {
    const WINDOW: usize = 7;
    let (for_means, for_variances) = ((0.01 * WHITE).powi(2), (0.03 * WHITE).powi(2));
    let local = Mat::from_fn(a.nrows() + 1 - WINDOW, a.ncols() + 1 - WINDOW, |y, x| {
        let [a, b] = [a, b].map(|image| image.submatrix(y, x, WINDOW, WINDOW));
        let variance = |pixels: MatRef<'_, f64>| {
            pixels.squared_norm_l2() / (WINDOW * WINDOW) as f64 - mean(pixels).powi(2)
        };
        let (means, variances) = (mean(a).powi(2) + mean(b).powi(2), variance(a) + variance(b));
        let twice_covariance = variances - variance((a - b).as_ref());
        (2.0 * mean(a) * mean(b) + for_means) * (twice_covariance + for_variances)
            / ((means + for_means) * (variances + for_variances))
    });
    mean(local.as_ref())
}
