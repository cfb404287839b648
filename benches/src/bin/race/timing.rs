//! Clocks and scales.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use nmf_mu::{Nmf, Observer, Progress, Real};
pub use unmix_benches::clock::{median, show};
use unmix_benches::data::Data;

use crate::HEAP;

/// `None` unless there are several.
pub fn geometric_mean(ratios: &[f64]) -> Option<f64> {
    (ratios.len() > 1)
        .then(|| (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp())
}

/// The seconds that `job` takes, and its result. A short job is repeated, as it is for the peers.
pub fn timed<R>(mut job: impl FnMut() -> Result<R>) -> Result<(f64, R)> {
    let mut times = Vec::new();
    loop {
        let began = Instant::now();
        let result = job()?;
        times.push(began.elapsed().as_secs_f64());
        if times.iter().sum::<f64>() >= 0.3 {
            return Ok((median(times), result));
        }
    }
}

/// The most megabytes of heap that `job` adds, and its result.
pub fn with_peak_memory<R>(job: impl FnOnce() -> R) -> (f64, R) {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let result = job();
    ((HEAP.peak_usage() - before) as f64 / 1e6, result)
}

/// The median seconds of one of the first twenty iterations.
pub fn nmf_iteration_seconds<T: Real>(nmf: Nmf, x: &Data<T>) -> Result<f64> {
    let nmf = nmf.tolerance(0.0).max_iterations(20);
    iteration_seconds(|observer| Ok(nmf.fit_observed(x.matrix()?, observer)?))
}

/// The median seconds of an iteration of `fit`.
pub fn iteration_seconds<R>(fit: impl FnOnce(&mut dyn Observer) -> Result<R>) -> Result<f64> {
    let mut stamps = Vec::new();
    let mut stamp = |progress: &Progress| {
        stamps.push(progress.elapsed.as_secs_f64());
        ControlFlow::Continue(())
    };
    fit(&mut stamp)?;
    Ok(median(stamps.windows(2).map(|pair| pair[1] - pair[0]).collect()))
}

/// Two table cells: the peer's median time and our speed-up, blank if it did not run.
pub fn beside_peer(seconds: f64, peer_times: Vec<f64>) -> String {
    if peer_times.is_empty() {
        return " | ".into();
    }
    let theirs = median(peer_times);
    format!("{} | {:.1}×", show(theirs), theirs / seconds)
}
