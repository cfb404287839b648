//! Times NMF on a GPU beside the processor and beside nmf-torch, and prints Markdown tables.
//!
//! `UNMIX_PYTHON` must name an interpreter that has nmf-torch, or that table is skipped.

mod inputs;

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use linalg_core::{InstructionSet, Observed, Real};
use nmf_mu::{Fit, Loss, Nmf, Progress};
use nmf_select::Consensus;
use unmix_benches::clock::{median, show};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;
use unmix_gpu::Gpu;

use inputs::{COMPONENT_COUNT, Input};

const FROBENIUS: Loss = Loss::Frobenius;
const KL: Loss = Loss::KullbackLeibler;
const CONSENSUS_RESTARTS: usize = 10;

const SMALL_DENSE: Input = Input::Dense { shape: (2_000, 500) };
const MEDIUM_DENSE: Input = Input::Dense { shape: (20_000, 2_000) };
const LARGE_DENSE: Input = Input::Dense { shape: (200_000, 10_000) };
const SMALL_SPARSE: Input = Input::Sparse { shape: (10_000, 20_000), draw_count: 130 };
/// Like single cells: 2·10⁸ stored entries, a tenth of all.
const LARGE_CELLS: Input = Input::Sparse { shape: (200_000, 10_000), draw_count: 1_600 };
/// Like documents: as many stored entries, in short rows.
const LARGE_TEXT: Input = Input::Sparse { shape: (2_000_000, 30_000), draw_count: 130 };

#[derive(Parser)]
struct Settings {
    /// Only the rows whose description contains all these words, such as `fit sparse` or `nmf-torch`
    words: Vec<String>,
    /// Skip the inputs that are larger than this. The largest takes 8
    #[arg(long, default_value_t = 8.0)]
    max_gigabytes: f64,
    /// Skip the processor's fits, which take most of the time
    #[arg(long)]
    no_cpu: bool,
}

struct Race {
    gpu: Gpu,
    settings: Settings,
}

struct TimedFit<T: Real> {
    upload_seconds: f64,
    /// The whole `fit` call, with the upload.
    total_seconds: f64,
    iteration_seconds: f64,
    fit: Fit<T>,
}

fn main() -> Result<()> {
    let race = Race { settings: Settings::parse(), gpu: Gpu::open()? };
    let thread_count = rayon::current_num_threads();
    println!(
        "{}, beside {thread_count} threads with {}.",
        race.gpu.adapter(),
        InstructionSet::active()
    );

    println!(
        "\n| Data | Loss | Upload | GPU iteration | GPU fit | CPU iteration | CPU fit | Ratio | Iterations, GPU / CPU | Loss, GPU ÷ CPU |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for input in [SMALL_DENSE, MEDIUM_DENSE, LARGE_DENSE, SMALL_SPARSE, LARGE_CELLS, LARGE_TEXT] {
        race.compare_fits::<f32>(input)?;
    }
    if race.gpu.adapter().has_f64 {
        race.compare_fits::<f64>(MEDIUM_DENSE)?;
        race.compare_fits::<f64>(LARGE_CELLS)?;
    }

    println!(
        "\n| Consensus of {CONSENSUS_RESTARTS} restarts | GPU | CPU | Ratio | Error, GPU ÷ CPU |"
    );
    println!("|---|--:|--:|--:|--:|");
    for input in [MEDIUM_DENSE, LARGE_DENSE, LARGE_CELLS] {
        race.compare_consensus(input)?;
    }

    if !Peer::NMF_TORCH.is_available() {
        println!("\nnmf-torch is skipped, because UNMIX_PYTHON is not set.");
        return Ok(());
    }
    println!(
        "\n| Data | Loss | nmf-torch's solver | Its error | Its upload | Its fit | Our error | Our upload | Our fit | Ratio, fits | Ratio, with uploads |"
    );
    println!("|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let jobs = [(FROBENIUS, "halsvar"), (FROBENIUS, "hals"), (FROBENIUS, "mu"), (KL, "mu")];
    race.compare_with_peer(MEDIUM_DENSE, &jobs)?;
    race.compare_with_peer(LARGE_DENSE, &jobs[..3])
}

impl Race {
    fn is_selected<T: Real>(&self, input: Input, description: &str) -> bool {
        let description = format!("{description} {}", input.format_name::<T>());
        self.settings.words.iter().all(|word| description.contains(word))
            && input.estimate_gigabytes::<T>() <= self.settings.max_gigabytes
    }

    fn compare_fits<T: Real>(&self, input: Input) -> Result<()> {
        let mut data = None;
        for loss in [FROBENIUS, KL] {
            if !self.is_selected::<T>(input, &format!("fit {loss}")) {
                continue;
            }
            let x = data.get_or_insert_with(|| input.generate::<T>());
            let nmf = Nmf::new(COMPONENT_COUNT).loss(loss);
            let gpu = time_fit(&nmf, x, Some(&self.gpu))?;
            let [upload, iteration, total] =
                [gpu.upload_seconds, gpu.iteration_seconds, gpu.total_seconds].map(show);
            let name =
                format!("{}, {:.1e} entries", input.format_name::<T>(), x.values.len() as f64);
            print!("| {name} | {loss} | {upload} | {iteration} | {total} |");
            if self.settings.no_cpu {
                println!(" | | | {} | |", gpu.fit.report.iterations);
                continue;
            }
            let cpu = time_fit(&nmf, x, None)?;
            println!(
                " {} | {} | {:.1}× | {} / {} | {:.4} |",
                show(cpu.iteration_seconds),
                show(cpu.total_seconds),
                cpu.total_seconds / gpu.total_seconds,
                gpu.fit.report.iterations,
                cpu.fit.report.iterations,
                gpu.fit.loss / cpu.fit.loss
            );
        }
        Ok(())
    }

    fn compare_consensus(&self, input: Input) -> Result<()> {
        if !self.is_selected::<f32>(input, "consensus") {
            return Ok(());
        }
        let x = input.generate::<f32>();
        let nmf = Nmf::new(COMPONENT_COUNT);
        compile_kernels(&nmf, &x, &self.gpu)?;
        let time_consensus = |gpu| -> Result<(f64, f64)> {
            let began = Instant::now();
            let fit = Consensus::new(nmf.clone(), CONSENSUS_RESTARTS).fit(upload(&x, gpu)?)?;
            Ok((began.elapsed().as_secs_f64(), fit.relative_error))
        };
        let (gpu_seconds, gpu_error) = time_consensus(Some(&self.gpu))?;
        print!("| {} | {} |", input.format_name::<f32>(), show(gpu_seconds));
        if self.settings.no_cpu {
            println!(" | | |");
            return Ok(());
        }
        let (cpu_seconds, cpu_error) = time_consensus(None)?;
        println!(
            " {} | {:.1}× | {:.4} |",
            show(cpu_seconds),
            cpu_seconds / gpu_seconds,
            gpu_error / cpu_error
        );
        Ok(())
    }

    /// The peer runs with its defaults, and unmix for the fewest iterations that reach the peer's error.
    fn compare_with_peer(&self, input: Input, jobs: &[(Loss, &str)]) -> Result<()> {
        if !self.is_selected::<f32>(input, "nmf-torch") {
            return Ok(());
        }
        let x = input.generate::<f32>();
        let exchange = Exchange::new(&x)?;
        for &(loss, solver) in jobs {
            let options = [format!("--beta={}", loss.beta()), format!("--solver={solver}")];
            let (peer_seconds, peer_factors) =
                exchange.run(Peer::NMF_TORCH, COMPONENT_COUNT, &options)?;
            let peer_upload_seconds = exchange.values("upload")?[0];
            let peer_error = peer_factors.reconstruction_error(&x, loss.beta())?;

            let nmf = Nmf::new(COMPONENT_COUNT).loss(loss).tolerance(1e-7);
            let complete = nmf.fit(upload(&x, Some(&self.gpu))?)?;
            let target = match loss {
                KL => peer_error,
                _ => complete.loss * (peer_error / complete.relative_error).powi(2),
            };
            let iteration_count =
                complete.report.history.iter().take_while(|&&loss| loss > target).count();
            let timed = time_fit(&nmf.max_iterations(iteration_count), &x, Some(&self.gpu))?;
            let factors =
                PlainFactors::new(timed.fit.weights.as_ref(), timed.fit.model.components());
            let fit_seconds = timed.total_seconds - timed.upload_seconds;
            println!(
                "| {} | {loss} | {solver} | {peer_error:.5e} | {} | {} | {:.5e} | {} | {} | {:.1}× | {:.1}× |",
                input.format_name::<f32>(),
                show(peer_upload_seconds),
                show(peer_seconds),
                factors.reconstruction_error(&x, loss.beta())?,
                show(timed.upload_seconds),
                show(fit_seconds),
                peer_seconds / fit_seconds,
                (peer_upload_seconds + peer_seconds) / timed.total_seconds,
            );
        }
        Ok(())
    }
}

fn upload<'a, T: Real>(x: &'a Data<T>, gpu: Option<&Gpu>) -> Result<Observed<'a, T>> {
    let matrix = x.matrix()?;
    Ok(match gpu {
        Some(gpu) => gpu.upload(matrix)?,
        None => matrix.into(),
    })
}

/// Fits the first rows, so that no timing includes the driver's compiler. The peer does the same.
fn compile_kernels<T: Real>(nmf: &Nmf, x: &Data<T>, gpu: &Gpu) -> Result<()> {
    let first_rows = x.matrix()?.select_rows(&Vec::from_iter(0..x.shape.0.min(2_000)));
    nmf.clone().max_iterations(3).fit(gpu.upload(first_rows)?)?;
    Ok(())
}

/// The median of three runs, or one run that takes over two seconds.
fn time_fit<T: Real>(nmf: &Nmf, x: &Data<T>, gpu: Option<&Gpu>) -> Result<TimedFit<T>> {
    gpu.map_or(Ok(()), |gpu| compile_kernels(nmf, x, gpu))?;
    let mut runs: Vec<TimedFit<T>> = Vec::new();
    while runs.len() < 3 && runs.iter().all(|run| run.total_seconds < 2.0) {
        let began = Instant::now();
        let x = upload(x, gpu)?;
        let upload_seconds = began.elapsed().as_secs_f64();
        let mut timestamps = Vec::new();
        let fit = nmf.fit_observed(&x, &mut |progress: &Progress| {
            timestamps.push(progress.elapsed.as_secs_f64());
            ControlFlow::Continue(())
        })?;
        let total_seconds = began.elapsed().as_secs_f64();
        let intervals =
            Vec::from_iter(timestamps.array_windows().map(|[before, after]| after - before));
        let iteration_seconds = if intervals.is_empty() { 0.0 } else { median(intervals) };
        runs.push(TimedFit { upload_seconds, total_seconds, iteration_seconds, fit });
    }
    runs.sort_by(|a, b| a.total_seconds.total_cmp(&b.total_seconds));
    Ok(runs.swap_remove(runs.len() / 2))
}
