//! The project's checks and benchmarks: `cargo xtask verify` and `cargo xtask bench`.

mod bench;
mod downstream;
mod gpu;
mod layers;
mod packages;
mod peers;
mod python;
mod shell;
mod verify;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check format, the direction of dependencies, lints, docs and tests. Without a suite it needs only Rust
    Verify {
        #[command(subcommand)]
        suite: Option<Suite>,
    },
    /// Run the criterion suites, then the race against the peers
    Bench(bench::Arguments),
    /// Time NMF on a GPU, beside the processor and nmf-torch
    BenchGpu {
        /// Arguments for the race; `-- --help` lists them
        #[arg(last = true)]
        race: Vec<String>,
    },
    /// Time every solver and option beside scikit-learn on awkward inputs, and list the worst first
    Survey {
        /// Words that a row must all contain
        only: Vec<String>,
    },
}

#[derive(Subcommand)]
enum Suite {
    /// Build the Python package, test it, install its wheel, and lint all Python code
    Python,
    /// Build with MPI, and run jobs of several ranks on this machine. Needs Open MPI and libclang
    Mpi,
    /// Test the GPU back end through Rust, the command and Python. Needs a Vulkan or Metal driver, which may be a software one
    Gpu {
        /// The directory of data sets; without it the fits of real data are skipped
        #[arg(long)]
        data: Option<PathBuf>,
    },
    /// Test on real data and against scikit-learn
    Data {
        /// The directory of data sets
        #[arg(long)]
        data: PathBuf,
    },
    /// Open each kind of report in Chromium: `UNMIX_CHROMIUM`, or else the one on the path
    Browser,
    /// Install the last commit from git, and run the README's examples and the guide's variant
    Downstream,
    /// Package the library crates, and run each method from those packages in a new project
    Packages,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Verify { suite: None } => verify::rust(),
        Task::Verify { suite: Some(Suite::Python) } => python::verify(),
        Task::Verify { suite: Some(Suite::Mpi) } => verify::mpi(),
        Task::Verify { suite: Some(Suite::Gpu { data }) } => gpu::verify(data.as_deref()),
        Task::Verify { suite: Some(Suite::Data { data }) } => verify::real_data(&data),
        Task::Verify { suite: Some(Suite::Browser) } => verify::browser(),
        Task::Verify { suite: Some(Suite::Downstream) } => downstream::verify(),
        Task::Verify { suite: Some(Suite::Packages) } => packages::verify(),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::BenchGpu { race } => gpu::bench(&race),
        Task::Survey { only } => bench::survey(&only),
    }
}
