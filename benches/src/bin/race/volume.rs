//! Volume-regularised fits. No peer has them, so the baseline is scikit-learn's plain NMF in `f64`.

use anyhow::Result;
use linalg_core::Seed;
use nmf_volume::{Criterion, Real, VolumeNmf};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::scenes::Scene;

use crate::Settings;
use crate::timing::{beside_peer, median, show, timed, with_peak_memory};

const CRITERIA: [Criterion; 3] =
    [Criterion::MinVol, Criterion::MaxVol, Criterion::NormalizedMaxVol];

pub fn table(settings: &Settings, is_others: bool) -> Result<()> {
    println!("| Model | Data | k | Float | unmix | Iterations | Memory | Plain NMF | Speed-up |");
    println!("|---|---|--:|---|--:|--:|--:|--:|--:|");
    if is_others {
        for (samples, bands, component_count) in
            [(200, 20, 3), (20_000, 100, 8), (1_000_000, 200, 4)]
        {
            let name = format!("mixture {samples} × {bands}");
            if name.contains(&settings.only) {
                let mut x = Scene::mixed(
                    Seed(1).uniform(component_count, bands, 0.0, 1.0).as_mat(),
                    samples,
                    30.0,
                    2,
                )
                .x;
                x.values.iter_mut().for_each(|value| *value = value.max(0.0));
                rows::<f32>(settings, &name, &x, component_count)?;
            }
        }
    } else if let Some(directory) = &settings.data {
        for name in
            ["samson", "jasper_ridge"].into_iter().filter(|name| name.contains(&settings.only))
        {
            let Scene { x, component_count, .. } = Scene::real(directory, name)?;
            rows::<f32>(settings, name, &x, component_count)?;
            rows::<f64>(settings, name, &x, component_count)?;
        }
    } else {
        println!("| | skipped: no --data | | | | | | | |");
    }
    Ok(())
}

fn rows<T: Real>(settings: &Settings, name: &str, x: &Data, component_count: usize) -> Result<()> {
    let exchange = Peer::SCIKIT_LEARN.is_available().then(|| Exchange::new(x)).transpose()?;
    let (x, mut theirs) = (x.cast::<T>(), Vec::new());
    let mut ours = CRITERIA.map(|_| (Vec::new(), 0, 0.0));
    for _ in 0..settings.runs {
        for (criterion, (times, iterations, memory)) in CRITERIA.into_iter().zip(&mut ours) {
            let fit = || {
                Ok(VolumeNmf::new(criterion, component_count).fit(x.matrix()?)?.report.iterations)
            };
            let (peak, result) = with_peak_memory(|| timed(fit));
            let (seconds, count) = result?;
            times.push(seconds);
            (*iterations, *memory) = (count, peak);
        }
        theirs.extend(
            exchange
                .as_ref()
                .map(|exchange| {
                    exchange.time(Peer::SCIKIT_LEARN, component_count, &["--float=f64"])
                })
                .transpose()?,
        );
    }
    for (criterion, (times, iterations, memory)) in CRITERIA.into_iter().zip(ours) {
        let seconds = median(times);
        println!(
            "| {criterion} | {name} | {component_count} | {} | {} | {iterations} | {memory:.1} MB | {} |",
            T::NAME,
            show(seconds),
            beside_peer(seconds, theirs.clone())
        );
    }
    Ok(())
}
