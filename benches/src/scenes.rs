//! Mixtures for unmixing, with their true components where those are known.

use std::path::Path;

use anyhow::Result;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Seed, multiply};
use rand::RngExt;
use rand_distr::{Gamma, StandardNormal};

use crate::data::Data;

/// Alunite, buddingtonite, kaolinite and nontronite, as found at Cuprite.
const MINERALS: [usize; 4] = [17, 66, 232, 320];

/// Samples to unmix.
pub struct Scene {
    /// The samples.
    pub x: Data,
    /// k.
    pub component_count: usize,
    /// The reference components, k × p, and their n × k abundances.
    pub truth: Option<(Mat<f64>, Mat<f64>)>,
}

impl Scene {
    /// `samson`, `jasper_ridge` or `moffett`, on the usual scale.
    pub fn real(directory: &Path, name: &str) -> Result<Self> {
        let read = |file: &str| Data::read(&directory.join(name).join(file));
        let (component_count, scale) = match name {
            "samson" => (3, 1402.0),
            "jasper_ridge" => (4, 5000.0),
            _ => {
                return Ok(Self {
                    x: read("pixels.npy")?.divided(5326.0 / 0.8),
                    component_count: 3,
                    truth: None,
                });
            }
        };
        let truth = (
            read("endmembers.npy")?.dense().to_owned(),
            read("abundances.npy")?.dense().to_owned(),
        );
        Ok(Self { x: read("pixels.npy")?.divided(scale), component_count, truth: Some(truth) })
    }

    /// Four laboratory spectra of minerals.
    pub fn minerals(directory: &Path) -> Result<Mat<f64>> {
        let library = Data::read(&directory.join("usgs_minerals/spectra.npy"))?;
        Ok(Mat::from_fn(MINERALS.len(), library.shape.1, |i, j| library.dense()[(MINERALS[i], j)]))
    }

    /// Dirichlet(0.3) blends of the `components` in which none has more than 80%, with white noise at
    /// a ratio of signal to noise in `decibels`.
    pub fn mixed(components: MatRef<'_, f64>, samples: usize, decibels: f64, seed: u64) -> Self {
        let (component_count, mut generator) = (components.nrows(), Seed(seed).generator());
        let gamma = Gamma::new(0.3, 1.0).expect("its shape is positive");
        let mut abundances = Mat::zeros(samples, component_count);
        for mut row in abundances.row_iter_mut() {
            while !(row.sum() > 0.0 && row.norm_max() <= 0.8) {
                row.as_mut().iter_mut().for_each(|fraction| *fraction = generator.sample(gamma));
                row /= row.sum();
            }
        }
        let mut x = Data::from(multiply(abundances.as_ref(), components).as_ref());
        let noise =
            x.dense().norm_l2() / (x.values.len() as f64).sqrt() / 10f64.powf(decibels / 20.0);
        x.values
            .iter_mut()
            .for_each(|value| *value += noise * generator.sample::<f64, _>(StandardNormal));
        Self { x, component_count, truth: Some((components.to_owned(), abundances)) }
    }

    /// The same with each sample tilted by a smooth curve of its own, of about this relative `size`.
    /// Unlike white noise, that loss has structure.
    pub fn varied(mut self, size: f64, seed: u64) -> Self {
        let (samples, bands) = self.x.shape;
        let waves = Seed(seed).branch(1).uniform::<f64>(samples, 8, -size, size);
        for (index, value) in self.x.values.iter_mut().enumerate() {
            let angle = std::f64::consts::PI * (index % bands) as f64 / bands as f64;
            let wave = |(order, height): (u8, &f64)| {
                height * (f64::from(order) * angle).cos() / f64::from(order)
            };
            *value *= 1.0 + (1..).zip(waves.row(index / bands)).map(wave).sum::<f64>();
        }
        self
    }
}
