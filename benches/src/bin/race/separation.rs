//! Whole ICA fits, whitening included, beside the peer that has the same algorithm.

use std::path::Path;

use anyhow::Result;
use ica::{Contrast, Density, Ica, Real, Solver};
use unmix_benches::data::Data;
use unmix_benches::independence::objective;
use unmix_benches::peers::{Exchange, Peer};

use crate::Settings;
use crate::timing::{median, show, timed, with_peak_memory};

/// Our solver, its peer, and the peer's name for the method.
pub type Pairing = (Solver, Peer, &'static str);

pub const FASTICA: Pairing = (Solver::FastIca(Contrast::LogCosh), Peer::FASTICA, "parallel");
const DEFLATION: Pairing = (Solver::Deflation(Contrast::LogCosh), Peer::FASTICA, "deflation");
const PICARD_O: Pairing = (Solver::PicardO, Peer::PICARD, "picard-o");
const PICARD: Pairing = (Solver::Picard(Density::Sech), Peer::PICARD, "sech");
const INFOMAX: Pairing = (Solver::Picard(Density::Extended), Peer::MNE, "mne");
const JADE: Pairing = (Solver::Jade, Peer::JADE, "");

#[derive(Clone, Copy)]
pub enum Input {
    /// A set and its file.
    Real(&'static str, &'static str),
    /// Samples and channels.
    Laplace(usize, usize),
}

impl Input {
    pub fn name(self) -> String {
        match self {
            Self::Real(set, _) => set.into(),
            Self::Laplace(rows, cols) => format!("Laplace {rows} × {cols}"),
        }
    }

    /// `None` if it is a real set and there is no directory of those.
    pub fn load(self, directory: Option<&Path>) -> Result<Option<Data>> {
        match self {
            Self::Real(set, file) => {
                directory.map(|directory| Data::read(&directory.join(set).join(file))).transpose()
            }
            Self::Laplace(rows, cols) => Ok(Some(Data::laplace_mixture(rows, cols))),
        }
    }
}

/// What both sides are given.
pub fn tolerance((solver, peer, _): Pairing, float: &str) -> f64 {
    // In `f32` scikit-learn cannot resolve our default, and would run to its limit.
    if peer == Peer::FASTICA && float == "f32" { 1e-5 } else { solver.default_tolerance() }
}

/// An input, its k, and the races to run on it.
pub type Job = (Input, usize, &'static [Pairing]);

pub const TARGETS: [Job; 2] = [
    (Input::Real("eeglab_sample", "signals.npy"), 32, &[FASTICA, PICARD_O, PICARD, INFOMAX, JADE]),
    (Input::Laplace(200_000, 64), 64, &[FASTICA, PICARD_O, PICARD]),
];

pub const OTHERS: [Job; 6] = [
    (Input::Laplace(300, 3), 3, &[FASTICA, PICARD_O, JADE]),
    (Input::Real("foetal_ecg", "signals.npy"), 8, &[FASTICA, DEFLATION, PICARD_O, JADE]),
    (Input::Laplace(2_000_000, 3), 3, &[FASTICA, PICARD_O, JADE]),
    (Input::Laplace(50_000, 17), 17, &[FASTICA, DEFLATION, PICARD_O, JADE]),
    (Input::Laplace(60_000, 100), 100, &[FASTICA, PICARD_O]),
    (Input::Real("orl_faces", "images.npy"), 17, &[PICARD_O]),
];

pub fn table(settings: &Settings, jobs: &[Job]) -> Result<()> {
    println!(
        "| Solver | Data | k | Float | unmix | Iterations | Memory | Peer | Its iterations | Objective − peer's | Speed-up |"
    );
    println!("|---|---|--:|---|--:|--:|--:|---|--:|--:|--:|");
    for &(input, components, pairings) in jobs {
        let name = input.name();
        let Some(x) = input.load(settings.data.as_deref())? else {
            println!("| | {name} | | | skipped: no --data | | | | | | |");
            continue;
        };
        for &pairing in pairings {
            let label =
                |float: &str| format!("| {} | {name} | {components} | {float} |", pairing.0);
            if label("f32").contains(&settings.only) {
                println!("{} {}", label("f32"), race::<f32>(settings, &x, components, pairing)?);
            }
            if label("f64").contains(&settings.only) {
                println!("{} {}", label("f64"), race::<f64>(settings, &x, components, pairing)?);
            }
        }
    }
    Ok(())
}

/// One side's results, with another seed in each run.
#[derive(Default)]
struct Runs {
    seconds: Vec<f64>,
    iterations: Vec<f64>,
    objectives: Vec<f64>,
}

fn race<T: Real>(
    settings: &Settings,
    x: &Data,
    components: usize,
    (solver, peer, method): Pairing,
) -> Result<String> {
    let input = x.cast::<T>();
    let (x, mut memory) = (&input.cast(), 0.0);
    let (exchange, mut ours, mut theirs) = (Exchange::new(x)?, Runs::default(), Runs::default());
    let tolerance = tolerance((solver, peer, method), T::NAME);
    for seed in 0..settings.runs {
        let ica =
            Ica::new().components(components).solver(solver).tolerance(tolerance).seed(seed.into());
        let fit = || Ok(ica.fit(input.matrix()?)?);
        let (seconds, result) = timed(fit)?;
        if seed == 0 {
            memory = with_peak_memory(fit).0;
        }
        ours.seconds.push(seconds);
        ours.iterations.push(result.report.iterations as f64);
        ours.objectives.push(objective(x, result.model.unmixing(), solver));
        if peer.is_available() {
            let options = format!(
                "--float={} --method={method} --tolerance={tolerance} --seed={seed}",
                T::NAME
            );
            theirs.seconds.push(exchange.time(
                peer,
                components,
                &options.split(' ').collect::<Vec<_>>(),
            )?);
            theirs.objectives.push(objective(
                x,
                exchange.matrix("unmixing", components)?.as_ref(),
                solver,
            ));
            // R's JADE does not count its sweeps, and scikit-learn gives the most of one deflation.
            theirs.iterations.extend(
                exchange
                    .values("iterations")
                    .ok()
                    .filter(|_| method != "deflation")
                    .map(|count| count[0]),
            );
        }
    }

    let seconds = median(ours.seconds.clone());
    let local_cells =
        format!("{} | {} | {memory:.1} MB |", show(seconds), median(ours.iterations.clone()));
    if theirs.seconds.is_empty() {
        return Ok(format!("{local_cells} | | | |"));
    }
    let pace = |runs: &Runs| runs.seconds.iter().sum::<f64>() / runs.iterations.iter().sum::<f64>();
    // Where FastICA takes long, its number of iterations depends much on its start.
    let per_iteration = (matches!(solver, Solver::FastIca(_))
        && median(ours.iterations.clone()) > 50.0)
        .then(|| format!("; {:.1}× an iteration", pace(&theirs) / pace(&ours)));
    let peer_seconds = median(theirs.seconds);
    Ok(format!(
        "{local_cells} {} {} | {} | {:.4} | {:.1}×{} |",
        peer.name,
        show(peer_seconds),
        if theirs.iterations.is_empty() {
            "–".into()
        } else {
            median(theirs.iterations).to_string()
        },
        // Adding zero drops the sign of one that was rounded to.
        ((median(ours.objectives) - median(theirs.objectives)) * 1e4).round() / 1e4 + 0.0,
        peer_seconds / seconds,
        per_iteration.unwrap_or_default(),
    ))
}
