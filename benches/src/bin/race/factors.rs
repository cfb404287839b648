//! Whole factor analyses beside the faster of scikit-learn and `factanal`, and polychoric
//! correlations beside psych.

use std::path::Path;

use anyhow::Result;
use latent_fa::faer::{Mat, MatRef};
use latent_fa::{Correlations, FactorAnalysis, Missing, Real};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};

use crate::Settings;
use crate::timing::{beside_peer, geometric_mean, median, show, timed, with_peak_memory};

#[derive(Clone, Copy)]
pub enum Input {
    /// A set and its file, of which the complete rows are taken.
    Real(&'static str, &'static str),
    /// The same, after taking logarithms.
    Log(&'static str, &'static str),
    /// Rows, columns and true factors.
    Synthetic(usize, usize, usize),
}

use Input::{Log, Real as Plain, Synthetic};

impl Input {
    pub fn name(self) -> String {
        match self {
            Plain(set, _) => set.to_owned(),
            Log(set, _) => format!("log {set}"),
            Synthetic(rows, cols, _) => format!("planted {rows} × {cols}"),
        }
    }

    /// Standardised. `None` if it is a real set and there is no directory of those.
    pub fn load(self, directory: Option<&Path>) -> Result<Option<Data>> {
        let x = match (self, directory) {
            (Synthetic(rows, cols, factors), _) => Data::common_factors(rows, cols, factors),
            (Plain(set, file), Some(directory)) => Data::read(&directory.join(set).join(file))?,
            (Log(set, file), Some(directory)) => {
                let x = Data::read(&directory.join(set).join(file))?;
                Data::from(x.dense().map(|value| value.ln()).as_ref())
            }
            (_, None) => return Ok(None),
        };
        Ok(Some(x.complete_rows().standardised()))
    }
}

pub const TARGETS: [(Input, usize); 4] = [
    (Synthetic(20_000, 500, 20), 20),
    (Log("golub", "expression.npy"), 3),
    (Plain("cbcl_faces", "images.npy"), 20),
    (Plain("bfi", "items.csv"), 5),
];

pub const OTHERS: [(Input, usize); 8] = [
    (Plain("holzinger_swineford", "scores.csv"), 3),
    (Plain("bfi", "items.csv"), 1),
    (Plain("bfi", "items.csv"), 12),
    (Synthetic(1_000_000, 12, 3), 3),
    (Synthetic(3000, 200, 5), 17),
    (Synthetic(200, 50_000, 10), 10),
    (Plain("orl_faces", "images.npy"), 17),
    (Plain("cbcl_faces", "images.npy"), 100),
];

pub fn table(settings: &Settings, jobs: &[(Input, usize)]) -> Result<()> {
    println!(
        "| Data | k | Float | unmix | Iterations | Memory | Log-likelihood | Faster peer | Ours − peer's | Speed-up |"
    );
    println!("|---|--:|---|--:|--:|--:|--:|---|--:|--:|");
    group::<f32>(settings, jobs)?;
    group::<f64>(settings, jobs)
}

fn group<T: Real>(settings: &Settings, jobs: &[(Input, usize)]) -> Result<()> {
    let mut speed_ups = Vec::new();
    for &(input, factors) in jobs {
        let label = format!("| {} | {factors} | {} |", input.name(), T::NAME);
        if !label.contains(&settings.only) {
            continue;
        }
        match input.load(settings.data.as_deref())? {
            Some(x) => speed_ups.extend(race::<T>(settings, &label, &x, factors)?),
            None => println!("{label} skipped: no --data | | | | | | |"),
        }
    }
    if let Some(mean) = geometric_mean(&speed_ups) {
        println!("| **geometric mean** | | {} | | | | | | | **{mean:.1}×** |", T::NAME);
    }
    Ok(())
}

/// Prints one row, and returns its speed-up if there was a peer and our fit was as likely.
fn race<T: Real>(
    settings: &Settings,
    label: &str,
    x: &Data,
    factors: usize,
) -> Result<Option<f64>> {
    let input = x.cast::<T>();
    let x = &input.cast();
    let fit_ours = || Ok(FactorAnalysis::new(factors).fit(input.matrix()?)?);
    // The first fit on a thread also reserves faer's scratch space.
    fit_ours()?;
    let (memory, fit) = with_peak_memory(fit_ours);
    let fit = fit?;
    let ours = log_likelihood(x, fit.model.loadings(), fit.model.uniquenesses());

    let peers =
        [Peer::FACTOR_ANALYSIS, Peer::FACTANAL].into_iter().filter(|&peer| can_run(peer, x));
    let (exchange, mut times) = (Exchange::new(x)?, Vec::new());
    let mut peers: Vec<_> = peers.map(|peer| (peer, Vec::new(), 0.0)).collect();
    for _ in 0..settings.runs {
        times.push(timed(fit_ours)?.0);
        for (peer, times, theirs) in &mut peers {
            match exchange.time(*peer, factors, &[format!("--float={}", T::NAME)]) {
                Ok(seconds) => times.push(seconds),
                Err(error) => eprintln!("{error}"),
            }
            if !times.is_empty() {
                *theirs = log_likelihood(
                    x,
                    exchange.matrix("loadings", x.shape.1)?.as_ref(),
                    &exchange.values("uniquenesses")?,
                );
            }
        }
    }

    let seconds = median(times);
    print!("{label} {} | {} | {memory:.1} MB | {ours:.5} |", show(seconds), fit.report.iterations);
    let results = peers
        .into_iter()
        .filter(|peer| !peer.1.is_empty())
        .map(|(peer, times, theirs)| (peer, median(times), theirs));
    let Some((peer, peer_seconds, theirs)) = results.min_by(|a, b| a.1.total_cmp(&b.1)) else {
        println!(" | | |");
        return Ok(None);
    };
    let counts = ours >= theirs - 1e-9;
    let classification = if counts { "" } else { " (less likely: does not count)" };
    println!(
        " {} {} | {:.1e} | {:.1}×{classification} |",
        peer.name,
        show(peer_seconds),
        ours - theirs,
        peer_seconds / seconds
    );
    Ok(counts.then_some(peer_seconds / seconds))
}

/// Whether `peer` is installed and takes `x`: `factanal` needs more rows than columns.
pub fn can_run(peer: Peer, x: &Data) -> bool {
    peer.is_available() && (peer != Peer::FACTANAL || x.shape.0 > x.shape.1)
}

/// The one judge: the mean log-likelihood of standardised rows, by faer's plain operations.
pub fn log_likelihood(x: &Data, loadings: MatRef<'_, f64>, uniquenesses: &[f64]) -> f64 {
    let weights =
        Mat::from_fn(loadings.nrows(), loadings.ncols(), |j, l| loadings[(j, l)] / uniquenesses[j]);
    let precision =
        loadings.transpose() * &weights + Mat::<f64>::identity(loadings.ncols(), loadings.ncols());
    let (precision, (rows, x)) =
        (linalg_core::Lu::new(precision.as_ref()), (x.shape.0 as f64, x.dense()));
    let scores = x * (weights * precision.inverse());
    let errors = x - &scores * loadings.transpose();
    let own = errors.col_iter().zip(uniquenesses).map(|(error, psi)| {
        (std::f64::consts::TAU * psi).ln() + error.squared_norm_l2() / (psi * rows)
    });
    -0.5 * (own.sum::<f64>() + precision.log_determinant() + scores.squared_norm_l2() / rows)
}

pub fn polychoric_table(settings: &Settings) -> Result<()> {
    println!("| Items | unmix | psych | Speed-up |\n|---|--:|--:|--:|");
    let Some(directory) = &settings.data else {
        println!("| bfi | skipped: no --data | | |");
        return Ok(());
    };
    let x = Data::read(&directory.join("bfi/items.csv"))?;
    let (exchange, mut ours, mut theirs) = (Exchange::new(&x)?, Vec::new(), Vec::new());
    for _ in 0..settings.runs {
        ours.push(timed(|| Ok(Correlations::polychoric(x.matrix()?, Missing::Pairwise)?))?.0);
        if Peer::POLYCHORIC.is_available() {
            theirs.push(exchange.time(Peer::POLYCHORIC, 0, &[""])?);
        }
    }
    let seconds = median(ours);
    println!("| bfi | {} | {} |", show(seconds), beside_peer(seconds, theirs));
    Ok(())
}
