//! One multiplicative iteration on large dense data, beside scikit-learn and the processor's peak.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch};
use nmf_mu::{Nmf, Real, Solver, Start};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use crate::Settings;
use crate::timing::{beside_peer, median, nmf_iteration_seconds, show};

const ROWS: usize = 20_000;
const COLS: usize = 2_000;

pub fn table(settings: &Settings) -> Result<()> {
    println!("| k | Float | unmix | GFLOP/s | Share of peak | scikit-learn | Speed-up |");
    println!("|--:|---|--:|--:|--:|--:|--:|");
    let x = Data::synthetic(ROWS, COLS, 20);
    let exchange = Exchange::new(&x)?;
    rows::<f32>(settings, &x.cast(), &exchange)?;
    rows::<f64>(settings, &x, &exchange)
}

fn rows<T: Real>(settings: &Settings, x: &Data<T>, exchange: &Exchange) -> Result<()> {
    for component_count in [16, 32, 64] {
        let start = Start::Random.factors(x.matrix()?, component_count, 0)?;
        exchange.set_start(&PlainFactors::new(start.weights(), start.components()))?;
        let peer_seconds = |steps: usize| {
            let options = [format!("--float={}", T::NAME), format!("--steps={steps}")];
            exchange.run(Peer::SCIKIT_LEARN, component_count, &options).map(|(seconds, _)| seconds)
        };
        let (mut ours, mut peaks, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..settings.runs {
            let nmf = Nmf::new(component_count).solver(Solver::Multiplicative).start(Start::Random);
            ours.push(nmf_iteration_seconds(nmf, x)?);
            peaks.push(peak_flops::<T>());
            if Peer::SCIKIT_LEARN.is_available() {
                // The difference leaves out its checks and its first and last error.
                theirs.push((peer_seconds(45)? - peer_seconds(5)?) / 40.0);
            }
        }
        let seconds = median(ours);
        // Only the two products with the data are counted.
        let flops = (4 * ROWS * COLS * component_count) as f64 / seconds;
        let fraction = 100.0 * flops / median(peaks);
        let (time, peer) = (show(seconds), beside_peer(seconds, theirs));
        println!(
            "| {component_count} | {} | {time} | {:.0} | {fraction:.0}% | {peer} |",
            T::NAME,
            flops / 1e9
        );
    }
    Ok(())
}

/// Floating-point operations a second when every thread does nothing but multiply and add.
fn peak_flops<T: Real>() -> f64 {
    #[inline(always)]
    fn spin<T: Real, S: Simd>(simd: S) -> f64 {
        const ROUNDS: usize = 50_000_000;
        let splat = |value: f64| T::Native::<S>::splat(simd, black_box(T::from_f64(value)));
        let (factor, term) = (splat(0.5), splat(1.0));
        // Enough independent chains to hide the latency.
        let mut chains = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map(|i| splat(f64::from(i)));
        let began = Instant::now();
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = chain.mul_add(factor, term);
            }
        }
        let operations = 2 * ROUNDS * black_box(chains).len() * T::Native::<S>::LEN;
        operations as f64 / began.elapsed().as_secs_f64()
    }
    rayon::broadcast(|_| dispatch!(Level::new(), simd => spin::<T, _>(simd))).into_iter().sum()
}
