//! Whole fits with default options, start included, beside the faster peer.

use anyhow::Result;
use nmf_mu::{Loss, Nmf, Real};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use super::jobs::Group;
use crate::Settings;
use crate::timing::{geometric_mean, median, show, timed, with_peak_memory};

pub fn table(settings: &Settings, groups: &[Group]) -> Result<()> {
    println!(
        "| Job | Data | k | Float | unmix | Iterations | Memory | Misfit | Faster peer | Misfit ÷ peer's | Level with it at iteration | Speed-up |"
    );
    println!("|---|---|--:|---|--:|--:|--:|--:|---|--:|--:|--:|");
    for group in groups {
        race_group::<f32>(settings, group)?;
        race_group::<f64>(settings, group)?;
    }
    Ok(())
}

fn race_group<T: Real>(settings: &Settings, group: &Group) -> Result<()> {
    let mut speed_ups = Vec::new();
    for &(input, component_count) in group.jobs {
        let label = format!("| {} | {input} | {component_count} | {} |", group.title, T::NAME);
        if !label.contains(&settings.only) {
            continue;
        }
        match input.load(settings.data.as_deref())? {
            Some(x) => {
                speed_ups.extend(race::<T>(settings, &label, &x, component_count, group.beta)?)
            }
            None => println!("{label} skipped: no --data | | | | | | | |"),
        }
    }
    if let Some(mean) = geometric_mean(&speed_ups) {
        println!(
            "| {} | **geometric mean** | | {} | | | | | | | | **{mean:.1}×** |",
            group.title,
            T::NAME
        );
    }
    Ok(())
}

/// Prints one row, and returns its speed-up if there was a peer and our fit was as good.
fn race<T: Real>(
    settings: &Settings,
    label: &str,
    x: &Data,
    component_count: usize,
    beta: f64,
) -> Result<Option<f64>> {
    // The peers and the judge see the very values that we do.
    let ours = x.cast::<T>();
    let x = &ours.cast::<f64>();
    let reconstruction_error = |factors: &PlainFactors| factors.reconstruction_error(x, beta);
    let nmf = Nmf::new(component_count).loss(Loss::Beta(beta));
    let fit_ours = || Ok(nmf.fit(ours.matrix()?)?);
    // The first fit on a thread also reserves faer's scratch space.
    fit_ours()?;
    let (memory, fit) = with_peak_memory(fit_ours);
    let fit = fit?;
    let unmix_error =
        reconstruction_error(&PlainFactors::new(fit.weights.as_ref(), fit.model.components()))?;

    let exchange = Exchange::new(x)?;
    let options = [format!("--float={}", T::NAME), format!("--beta={beta}")];
    let mut peers: Vec<_> = [Peer::SCIKIT_LEARN, Peer::RCPPML]
        .into_iter()
        .filter(|&peer| peer.is_available() && (beta == 2.0 || peer == Peer::SCIKIT_LEARN))
        .map(|peer| (peer, Vec::new(), 0.0))
        .collect();
    let mut times = Vec::new();
    for _ in 0..settings.runs {
        times.push(timed(fit_ours)?.0);
        for (peer, times, peer_error) in &mut peers {
            let (seconds, factors) = exchange.run(*peer, component_count, &options)?;
            times.push(seconds);
            *peer_error = reconstruction_error(&factors)?;
        }
    }

    let seconds = median(times);
    print!(
        "{label} {} | {} | {memory:.1} MB | {unmix_error:.5e} |",
        show(seconds),
        fit.report.iterations
    );
    let results = peers
        .into_iter()
        .map(|(peer, times, reconstruction_error)| (peer, median(times), reconstruction_error));
    let Some((peer, peer_seconds, peer_error)) = results.min_by(|a, b| a.1.total_cmp(&b.1)) else {
        println!(" | | | |");
        return Ok(None);
    };
    let (quality, speed_up) = (unmix_error / peer_error, peer_seconds / seconds);
    let peer_objective =
        fit.report.objective / if beta == 2.0 { quality * quality } else { quality };
    let level = fit.report.history.iter().position(|&objective| objective <= peer_objective);
    let level = level.map_or("–".into(), |iteration| iteration.to_string());
    let counts = quality <= if beta == 2.0 { 1.001 } else { 1.005 };
    let classification = if counts { "" } else { " (worse fit: does not count)" };
    println!(
        " {} {} | {quality:.4} | {level} | {speed_up:.1}×{classification} |",
        peer.name,
        show(peer_seconds)
    );
    Ok(counts.then_some(speed_up))
}
