//! How an iteration's time and a fit's memory grow with the rows, and what a second thread gives.

use anyhow::Result;
use ica::{Contrast, Ica, Solver};
use nmf_mu::{Loss, Nmf, Start};
use rayon::ThreadPoolBuilder;
use unmix_benches::data::Data;

use crate::Settings;
use crate::timing::{iteration_seconds, median, nmf_iteration_seconds, show, with_peak_memory};

type Input<'a> = &'a dyn Fn(usize) -> Data;

pub fn table(settings: &Settings) -> Result<()> {
    println!(
        "| Model | Data | Iteration | Memory | Time at 10× the rows | Memory at 10× the rows | Two threads ÷ one |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    let inputs: [(_, Input<'_>); 2] = [
        ("dense", &|rows| Data::synthetic(rows, 1000, 10)),
        ("sparse", &|rows| Data::counts(rows, 20_000, 200)),
    ];
    for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
        for (name, input) in inputs {
            row(settings, &format!("NMF, {loss} | {name}"), input, |x| {
                nmf_iteration_seconds(Nmf::new(20).loss(loss), x)
            })?;
        }
    }
    let ica =
        Ica::new().solver(Solver::FastIca(Contrast::LogCosh)).tolerance(0.0).max_iterations(20);
    row(settings, "FastICA | dense", &|rows| Data::laplace_mixture(rows, 64), |x| {
        iteration_seconds(|observer| Ok(ica.fit_observed(x.matrix()?, observer)?))
    })
}

fn row(
    settings: &Settings,
    label: &str,
    input: Input<'_>,
    iteration: impl Fn(&Data<f32>) -> Result<f64> + Sync,
) -> Result<()> {
    if !label.contains(&settings.only) {
        return Ok(());
    }
    let [small, large] = [20_000, 200_000].map(|rows| input(rows).cast::<f32>());
    let measure = |x: &Data<f32>, threads: usize| -> Result<(f64, f64)> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        let run = |_| pool.install(|| iteration(x));
        // The first large eigenproblem on a thread reserves faer's scratch space.
        pool.broadcast(|_| {
            Start::Nndsvd.factors(Data::synthetic(200, 200, 4).matrix().ok()?, 100, 0).ok()
        });
        let (memory, times) =
            with_peak_memory(|| (0..settings.runs).map(run).collect::<Result<_>>());
        Ok((median(times?), memory))
    };
    let ((seconds, memory), grown, alone) =
        (measure(&small, 2)?, measure(&large, 2)?, measure(&large, 1)?);
    println!(
        "| {label} {} × {} | {} | {memory:.1} MB | {:.1}× | {:.1}× | {:.2}× |",
        small.shape.0,
        small.shape.1,
        show(seconds),
        grown.0 / seconds,
        grown.1 / memory,
        alone.0 / grown.0,
    );
    Ok(())
}
