//! A consensus of 100 starts beside the same fits in scikit-learn, and a choice of k.

use anyhow::Result;
use nmf_mu::{Nmf, Real};
use nmf_select::{Consensus, Selection};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};

use crate::Settings;
use crate::timing::{beside_peer, median, show, timed, with_peak_memory};

const COMPONENT_COUNT: usize = 10;
const STARTS: usize = 100;

pub fn table(settings: &Settings) -> Result<()> {
    println!(
        "| Float | Consensus | Memory | Best start's error ÷ peer's | scikit-learn | Speed-up | Choice of k from 2 to 20 |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let Some(directory) = &settings.data else {
        println!("| skipped: no --data | | | | | | |");
        return Ok(());
    };
    let x = most_variable(&Data::read(&directory.join("pbmc3k/counts.npz"))?, 2000)?;
    row::<f32>(settings, &x)?;
    row::<f64>(settings, &x)
}

fn row<T: Real>(settings: &Settings, x: &Data) -> Result<()> {
    if !T::NAME.contains(&settings.only) {
        return Ok(());
    }
    let (ours, exchange) = (x.cast::<T>(), Exchange::new(x)?);
    let fit = || Ok(Consensus::new(Nmf::new(COMPONENT_COUNT), STARTS).fit(ours.matrix()?)?);
    let (memory, consensus_fit): (_, Result<_>) = with_peak_memory(fit);
    let minimum =
        consensus_fit?.stability.starts.into_iter().flatten().fold(f64::INFINITY, f64::min);
    let error = (2.0 * minimum / x.values.iter().map(|value| value * value).sum::<f64>()).sqrt();

    let (mut times, mut peer_times, mut quality) = (Vec::new(), Vec::new(), String::new());
    for _ in 0..settings.runs {
        times.push(timed(fit)?.0);
        if Peer::STUDIES.is_available() {
            let (seconds, best) = exchange.run(
                Peer::STUDIES,
                COMPONENT_COUNT,
                &[format!("--float={}", T::NAME), format!("--starts={STARTS}")],
            )?;
            peer_times.push(seconds);
            quality = format!("{:.4}", error / best.relative_error(x)?);
        }
    }
    let (choosing, comparison) =
        timed(|| Ok(Selection::ranks(&Nmf::new(1), 2..=20).run(ours.matrix()?)?))?;
    let (seconds, chosen) = (median(times), comparison.recommended().rank);
    println!(
        "| {} | {} | {memory:.0} MB | {quality} | {} | {} (k = {chosen}) |",
        T::NAME,
        show(seconds),
        beside_peer(seconds, peer_times),
        show(choosing)
    );
    Ok(())
}

/// The log-normalised values of the `count` genes in which those vary most.
fn most_variable(counts: &Data, count: usize) -> Result<Data> {
    let logs = counts.clone().log_normalized();
    let (x, cells) = (logs.matrix()?, counts.shape.0 as f64);
    let (sums, squares) = (x.column_sums(), x.transposed().sum_rows(|value| value * value));
    let variance = |gene: usize| squares[gene] - sums[gene] * sums[gene] / cells;
    let mut genes: Vec<usize> = (0..x.ncols()).collect();
    genes.sort_by(|&a, &b| variance(b).total_cmp(&variance(a)));
    genes.truncate(count);
    genes.sort_unstable();

    let (chosen, mut offsets, mut indices, mut values) =
        (x.select_columns(&genes), vec![0], Vec::new(), Vec::new());
    for cell in 0..x.nrows() {
        chosen.visit_row(cell, |gene, value| {
            indices.push(gene as u32);
            values.push(value);
        });
        offsets.push(values.len());
    }
    Ok(Data { shape: chosen.shape(), pattern: Some((offsets, indices)), values })
}
