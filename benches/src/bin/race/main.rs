//! Races unmix against its peers and prints Markdown tables. Run it with `cargo xtask bench`.

mod factors;
mod files;
mod nmf;
mod orthogonal;
mod python;
mod scaling;
mod separation;
mod studies;
mod timing;
mod transform;
mod volume;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use linalg_core::InstructionSet;
use unmix_benches::peers::Peer;

use nmf::{fits, iteration, jobs};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[derive(Parser)]
struct Settings {
    /// The tables to print [default: all]
    tables: Vec<Table>,
    /// The directory of real data sets; without it their rows are skipped
    #[arg(long)]
    data: Option<PathBuf>,
    /// Only the rows that contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// Interleaved runs to take the median of
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    /// Whole NMF fits on the sets that have targets
    Nmf,
    /// Whole NMF fits on other sets, shapes and k
    NmfOthers,
    /// One NMF iteration on large dense data
    Iteration,
    /// One NMF iteration with missing entries
    Gaps,
    /// Online NMF
    Online,
    /// A consensus of many starts, and a choice of k
    Consensus,
    /// The memory for a mapped file of 4 GB, and for 200 million sparse entries
    Large,
    /// Orthogonal fits on the sets that have targets
    Ortho,
    /// The same on other sets, shapes and k
    OrthoOthers,
    /// Error against time for every orthogonal solver
    OrthoSolvers,
    /// Volume-regularised fits on the scenes that have targets
    Volume,
    /// The same on mixtures of other sizes, up to a million pixels
    VolumeOthers,
    /// Whole ICA fits on the sets that have targets
    Ica,
    /// Whole ICA fits on other sets, shapes and k
    IcaOthers,
    /// Whole factor analyses on the sets that have targets
    Fa,
    /// Whole factor analyses on other sets, shapes and k
    FaOthers,
    /// A matrix of polychoric correlations
    Polychoric,
    /// Growth with rows and threads
    Scaling,
    /// New rows through each model
    Transform,
    /// The rows that have targets, and the smallest jobs, through the Python package
    Python,
    /// Reading 200 MB of CSV and of Matrix Market
    Reading,
    /// The whole command on text, against a script
    Command,
}

fn main() -> Result<()> {
    let settings = Settings::parse();
    println!("{} threads, {}", rayon::current_num_threads(), InstructionSet::active());
    for (language, peer) in [("Python", Peer::SCIKIT_LEARN), ("R", Peer::RCPPML)] {
        if !peer.is_available() {
            println!(
                "Skipping {} and the other {language} peers: they are not installed.",
                peer.name
            );
        }
    }
    let tables =
        if settings.tables.is_empty() { Table::value_variants() } else { &settings.tables };
    for table in tables {
        println!();
        match table {
            Table::Nmf => fits::table(&settings, &jobs::TARGETS)?,
            Table::NmfOthers => fits::table(&settings, &jobs::OTHERS)?,
            Table::Iteration => iteration::table(&settings)?,
            Table::Gaps => studies::gaps::table(&settings)?,
            Table::Online => studies::online::table(&settings)?,
            Table::Consensus => studies::consensus::table(&settings)?,
            Table::Large => studies::large::table(&settings)?,
            Table::Ortho => orthogonal::table(&settings, &orthogonal::TARGETS)?,
            Table::OrthoOthers => orthogonal::table(&settings, &orthogonal::OTHERS)?,
            Table::OrthoSolvers => orthogonal::solver_table(&settings)?,
            Table::Volume => volume::table(&settings, false)?,
            Table::VolumeOthers => volume::table(&settings, true)?,
            Table::Ica => separation::table(&settings, &separation::TARGETS)?,
            Table::IcaOthers => separation::table(&settings, &separation::OTHERS)?,
            Table::Fa => factors::table(&settings, &factors::TARGETS)?,
            Table::FaOthers => factors::table(&settings, &factors::OTHERS)?,
            Table::Polychoric => factors::polychoric_table(&settings)?,
            Table::Scaling => scaling::table(&settings)?,
            Table::Transform => transform::table(&settings)?,
            Table::Python => python::table(&settings)?,
            Table::Reading => files::reading_table(&settings)?,
            Table::Command => files::command_table(&settings)?,
        }
    }
    Ok(())
}
