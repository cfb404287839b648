//! One new row and many, through a model fitted to the first 2,000.

use anyhow::Result;
use ica::Ica;
use latent_fa::FactorAnalysis;
use nmf_mu::{Loss, Matrix, Nmf};
use nmf_ortho::OrthoNmf;
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};

use crate::Settings;
use crate::timing::{beside_peer, median, show, timed};

const COMPONENT_COUNT: usize = 16;
const ROWS: usize = 100_000;

pub fn table(settings: &Settings) -> Result<()> {
    println!("| Model | Data | Rows | unmix | scikit-learn | Speed-up |");
    println!("|---|---|--:|--:|--:|--:|");
    let inputs = [
        ("dense, 200 columns", Data::synthetic(ROWS, 200, COMPONENT_COUNT)),
        ("sparse, 5000 columns", Data::counts(ROWS, 5000, 80)),
    ];
    for (name, x) in inputs {
        for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
            let model =
                Nmf::new(COMPONENT_COUNT).loss(loss).fit(first_rows(&x.cast(), 2000)?)?.model;
            let peer = (Peer::SCIKIT_LEARN, Some(format!("--beta={}", loss.beta())));
            race(
                settings,
                &format!("NMF, {loss} | {name}"),
                &x,
                peer,
                |x| Ok(model.transform(x)?),
            )?;
        }
        let model = OrthoNmf::new(COMPONENT_COUNT).fit(first_rows(&x.cast(), 2000)?)?.model;
        let (label, peer) =
            (format!("Orthogonal NMF, against plain | {name}"), (Peer::SCIKIT_LEARN, None));
        race(settings, &label, &x, peer, |x| Ok(model.transform(x)?))?;
    }
    let x = Data::common_factors(ROWS, 200, COMPONENT_COUNT);
    let model = FactorAnalysis::new(COMPONENT_COUNT).fit(first_rows(&x.cast(), 2000)?)?.model;
    let peer = (Peer::FACTOR_ANALYSIS, None);
    race(settings, "Factor analysis | dense, 200 columns", &x, peer, |x| Ok(model.transform(x)?))?;
    let x = Data::laplace_mixture(ROWS, 32);
    let model = Ica::new().components(COMPONENT_COUNT).fit(first_rows(&x.cast(), 2000)?)?.model;
    race(
        settings,
        "ICA | dense, 32 columns",
        &x,
        (Peer::FASTICA, None),
        |x| Ok(model.transform(x)?),
    )
}

fn race<R>(
    settings: &Settings,
    label: &str,
    x: &Data,
    (peer, option): (Peer, Option<String>),
    transform: impl Fn(Matrix<'_, f32>) -> Result<R>,
) -> Result<()> {
    if !label.contains(&settings.only) {
        return Ok(());
    }
    let (exchange, x) = (Exchange::new(x)?, x.cast::<f32>());
    for rows in [1, ROWS] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..settings.runs {
            ours.push(timed(|| transform(first_rows(&x, rows)?))?.0);
            if peer.is_available() {
                let mut options = vec!["--float=f32".into(), format!("--transform={rows}")];
                options.extend(option.clone());
                theirs.push(exchange.time(peer, COMPONENT_COUNT, &options)?);
            }
        }
        let seconds = median(ours);
        println!("| {label} | {rows} | {} | {} |", show(seconds), beside_peer(seconds, theirs));
    }
    Ok(())
}

fn first_rows(x: &Data<f32>, rows: usize) -> Result<Matrix<'_, f32>> {
    let cols = x.shape.1;
    Ok(match &x.pattern {
        None => Matrix::from_rows(&x.values[..rows * cols], rows, cols)?,
        Some((offsets, indices)) => {
            let end = offsets[rows];
            Matrix::csr(rows, cols, &offsets[..=rows], &indices[..end], &x.values[..end])?
        }
    })
}
