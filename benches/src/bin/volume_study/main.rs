//! Compares the ways to unmix on mixtures and on real scenes, and draws what they find.
//!
//! ```sh
//! cargo run --release -p unmix-benches --bin volume_study -- DATA_FOLDER PICTURE_FOLDER
//! ```

mod pictures;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use linalg_core::Seed;
use linalg_core::faer::Mat;
use nmf_mu::{Nmf, Start};
use nmf_volume::{Criterion, Matching, VolumeNmf};
use unmix_benches::data::Data;
use unmix_benches::scenes::Scene;

const CRITERIA: [Criterion; 3] =
    [Criterion::MinVol, Criterion::MaxVol, Criterion::NormalizedMaxVol];
const LAMBDAS: [f64; 6] = [0.03, 0.1, 0.3, 1.0, 4.0, 30.0];
/// Draws of each synthetic mixture to take the mean of.
const DRAWS: u64 = 5;

#[derive(Parser)]
struct Settings {
    /// The directory of real data sets
    data: PathBuf,
    /// The directory to draw in
    pictures: PathBuf,
}

#[derive(Clone, Copy)]
enum Method {
    Start(Start),
    Plain,
    Volume(Criterion, Option<f64>),
}

/// What a method found.
pub struct Estimate {
    weights: Mat<f64>,
    components: Mat<f64>,
}

impl Method {
    fn name(self) -> String {
        match self {
            Self::Start(start) => start.name().to_uppercase(),
            Self::Plain => "Plain NMF".into(),
            Self::Volume(criterion, None) => criterion.to_string(),
            Self::Volume(criterion, Some(lambda)) => format!("{criterion}, λ = {lambda}"),
        }
    }

    fn run(self, scene: &Scene) -> Result<Estimate> {
        let clipped = || Data {
            values: scene.x.values.iter().map(|value| value.max(0.0)).collect(),
            ..scene.x.clone()
        };
        Ok(match self {
            Self::Start(start) => {
                let factors = start.factors(clipped().dense(), scene.component_count, 0)?;
                Estimate {
                    weights: factors.weights().to_owned(),
                    components: factors.components().to_owned(),
                }
            }
            Self::Plain => {
                let fit = Nmf::new(scene.component_count).fit(clipped().dense())?;
                Estimate { components: fit.model.components().to_owned(), weights: fit.weights }
            }
            Self::Volume(criterion, lambda) => {
                let estimator = VolumeNmf::new(criterion, scene.component_count);
                let fit = lambda
                    .map_or(estimator.clone(), |lambda| estimator.lambda(lambda))
                    .fit(scene.x.dense())?;
                Estimate { components: fit.model.components().to_owned(), weights: fit.weights }
            }
        })
    }
}

/// The mean angle and abundance error or, where there is no reference, the relative error.
fn cell(method: Method, draws: &[Scene]) -> Result<String> {
    let (mut angle, mut error) = (0.0, 0.0);
    for scene in draws {
        let Estimate { weights, components } = method.run(scene)?;
        let Some((truth, abundances)) = &scene.truth else {
            let residual =
                scene.x.dense() - linalg_core::multiply(weights.as_ref(), components.as_ref());
            return Ok(format!("{:.1}%", 100.0 * residual.norm_l2() / scene.x.dense().norm_l2()));
        };
        let matching = Matching::new(components.as_ref(), truth.as_ref())?;
        angle += matching.mean_angle() / draws.len() as f64;
        error +=
            matching.abundance_rmse(weights.as_ref(), abundances.as_ref())? / draws.len() as f64;
    }
    Ok(format!("{angle:.2}° ({error:.3})"))
}

/// What a strong volume term does to the darkest material, and to the materials' fractions of the scene.
fn distortions(scene: &Scene) -> Result<()> {
    let (truth, abundances) = scene.truth.as_ref().context("the scene has no reference")?;
    let darkest = (0..scene.component_count)
        .min_by(|&a, &b| truth.row(a).norm_l2().total_cmp(&truth.row(b).norm_l2()))
        .unwrap_or(0);
    let fractions = |weights: &Mat<f64>, order: &[usize]| {
        order
            .iter()
            .map(|&j| format!("{:.2}", weights.col(j).sum() / weights.nrows() as f64))
            .collect::<Vec<_>>()
            .join(", ")
    };
    println!(
        "| Method | Brightness of the darkest ÷ the reference's | Shares of the scene |\n|---|--:|---|"
    );
    println!(
        "| Reference | 1.00 | {} |",
        fractions(abundances, &Vec::from_iter(0..scene.component_count))
    );
    for (criterion, lambdas) in
        [(Criterion::MinVol, [0.1, 1.0, 4.0]), (Criterion::MaxVol, [0.2, 1.0, 4.0])]
    {
        for method in lambdas.map(|lambda| Method::Volume(criterion, Some(lambda))) {
            let estimate = method.run(scene)?;
            let matching = Matching::new(estimate.components.as_ref(), truth.as_ref())?;
            println!(
                "| {} | {:.2} | {} |",
                method.name(),
                matching.scales[darkest],
                fractions(&estimate.weights, &matching.partners)
            );
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let settings = Settings::parse();
    let minerals = Scene::minerals(&settings.data)?;
    let uniform = |seed| Seed(seed).branch(0).uniform(4, 50, 0.0, 1.0).to_mat();
    let mixtures = |components: &dyn Fn(u64) -> Mat<f64>, decibels| {
        (0..DRAWS)
            .map(|seed| Scene::mixed(components(seed).as_ref(), 500, decibels, seed))
            .collect()
    };
    let mut columns: Vec<(&str, Vec<Scene>)> = vec![
        ("Uniform, exact", mixtures(&uniform, f64::INFINITY)),
        ("Uniform, 30 dB", mixtures(&uniform, 30.0)),
        ("Minerals, exact", mixtures(&|_| minerals.clone(), f64::INFINITY)),
        ("Minerals, 40 dB", mixtures(&|_| minerals.clone(), 40.0)),
        (
            "Minerals, varied",
            (0..DRAWS)
                .map(|seed| Scene::mixed(minerals.as_ref(), 500, 50.0, seed).varied(0.02, seed))
                .collect(),
        ),
    ];
    let real = ["samson", "jasper_ridge", "moffett"];
    for name in real {
        columns.push((name, vec![Scene::real(&settings.data, name)?]));
    }

    let defaults = [Method::Start(Start::Spa), Method::Start(Start::Vca), Method::Plain]
        .into_iter()
        .chain(CRITERIA.map(|criterion| Method::Volume(criterion, None)));
    let sweep = CRITERIA
        .into_iter()
        .flat_map(|criterion| LAMBDAS.map(|lambda| Method::Volume(criterion, Some(lambda))));
    println!(
        "| Method | {} |",
        columns.iter().map(|column| column.0).collect::<Vec<_>>().join(" | ")
    );
    println!("|---|{}", "--:|".repeat(columns.len()));
    for method in defaults.clone().chain(sweep) {
        let cells =
            columns.iter().map(|(_, draws)| cell(method, draws)).collect::<Result<Vec<_>>>()?;
        println!("| {} | {} |", method.name(), cells.join(" | "));
    }

    println!();
    distortions(&Scene::real(&settings.data, "jasper_ridge")?)?;

    fs::create_dir_all(&settings.pictures)?;
    for (name, draws) in columns.iter().filter(|column| real.contains(&column.0)) {
        let results = defaults
            .clone()
            .map(|method| Ok((method.name(), method.run(&draws[0])?)))
            .collect::<Result<Vec<_>>>()?;
        pictures::draw(&settings.pictures, name, &draws[0], &results)?;
    }
    Ok(())
}
