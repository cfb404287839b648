//! Measures the time, traffic and heap of NMF on rows that each rank makes up for itself.
//!
//! ```sh
//! cargo build --release -p unmix-mpi --example scaling
//! RAYON_NUM_THREADS=1 mpirun -n 2 target/release/examples/scaling 200000 1000 20
//! ```

use std::ops::ControlFlow;

use anyhow::{Result, bail};
use nmf_mu::{Loss, Matrix, Nmf, Progress, Share};
use peak_alloc::PeakAlloc;
use unmix_mpi::{Cluster, Mpi};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ITERATIONS: usize = 20;

fn main() -> Result<()> {
    let sizes: Vec<usize> =
        std::env::args().skip(1).map(|n| n.parse()).collect::<Result<_, _>>()?;
    let [rows, cols, process_rank] = sizes[..] else { bail!("give the rows, the columns and k") };
    let mpi = Mpi::start()?;
    let world = mpi.world();
    world.together(|| {
        let local = world.even_share(rows);
        let entries = local.clone().flat_map(|row| (0..cols).map(move |col| entry(row, col)));
        let mut values = Vec::with_capacity(local.len() * cols);
        values.extend(entries);
        let share = Share::new(Matrix::from_rows(&values, local.len(), cols)?, &world)?;
        [Loss::Frobenius, Loss::KullbackLeibler]
            .into_iter()
            .try_for_each(|loss| measure(&Nmf::new(process_rank).loss(loss), &share, &world))
    })
}

/// Waves of many lengths, so that no small k fits exactly.
fn entry(row: usize, col: usize) -> f32 {
    ((row % 97 + 3) * (col % 89 + 5) % 61 + (row + 7 * col) % 11) as f32
}

fn measure(estimator: &Nmf, share: &Share<'_, f32>, world: &Cluster) -> Result<()> {
    let mut marks = Vec::new();
    let mut observer = |progress: &Progress| {
        marks.push((progress.elapsed.as_secs_f64(), world.traffic()));
        ControlFlow::Continue(())
    };
    HEAP.reset_peak_usage();
    let estimator = estimator.clone().tolerance(0.0).max_iterations(ITERATIONS);
    let report = estimator.fit_share(share, &mut observer, None)?.report;

    let steps = || marks.windows(2).map(|pair| (pair[0].1, pair[1].1));
    let bytes = steps().map(|(before, after)| after.bytes - before.bytes).max().unwrap_or(0);
    let exchanges = steps().map(|(before, after)| after.exchanges - before.exchanges).max();
    let heaps = world.gather([HEAP.peak_usage() as f64 / 1e6]);
    if world.rank() == 0 {
        println!(
            "{}: objective {:.6e} in {:.3} s; an iteration takes {:.2} ms, {bytes} bytes and {} \
             exchanges; peak heaps {:.0?} MB",
            estimator.options().loss,
            report.objective,
            report.seconds,
            1e3 * (marks[report.iterations].0 - marks[0].0) / report.iterations as f64,
            exchanges.unwrap_or(0),
            heaps.as_flattened(),
        );
    }
    Ok(())
}
