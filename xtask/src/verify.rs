//! The checks.

use std::path::Path;

use anyhow::{Context, Result};

use crate::shell::{cargo, run};
use crate::{layers, peers};

/// Of the default members, which leave out `unmix-py`, `unmix-gpu` and `unmix-mpi`. Their format is checked here all the same.
pub fn rust() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    layers::verify()?;
    run(&mut cargo("clippy --locked --all-targets -- -D warnings"))?;
    run(cargo("doc --locked --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    // Without the examples, which clippy has checked and which take minutes to compile.
    for targets in ["--tests", "--doc"] {
        run(cargo("test --locked --quiet").arg(targets).env_remove("UNMIX_SIMD"))?;
    }
    for set in narrower_instruction_sets() {
        eprintln!("\nAgain, with UNMIX_SIMD={set}");
        run(cargo("test --locked --tests --quiet").env("UNMIX_SIMD", set))?;
    }
    eprintln!("\nAll checks passed.");
    Ok(())
}

/// The paths that this processor can run but would not choose.
fn narrower_instruction_sets() -> &'static [&'static str] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return &["avx2", "scalar"];
    }
    &["scalar"]
}

pub fn browser() -> Result<()> {
    run(&mut cargo("test --locked --test command -- --ignored report::browser"))
}

pub fn mpi() -> Result<()> {
    // With the default members, so that what `rust` has built is used again.
    let with_mpi =
        "--locked --workspace --exclude unmix-py --exclude unmix-gpu --features unmix-cli/mpi";
    run(&mut cargo(&format!("clippy {with_mpi} --all-targets -- -D warnings")))?;
    run(cargo("doc --locked --no-deps --package unmix-mpi --package unified-features")
        .env("RUSTDOCFLAGS", "-D warnings"))?;
    run(&mut cargo(&format!("test {with_mpi} --doc unmix-mpi")))?;
    run(&mut cargo(&format!("test {with_mpi} --test lifetime")))?;
    run(&mut cargo(&format!("test {with_mpi} --test command cluster::")))
}

pub fn real_data(directory: &Path) -> Result<()> {
    let directory =
        directory.canonicalize().with_context(|| format!("cannot find {}", directory.display()))?;
    let mut tests = cargo("test --locked --test real_data --test fits -- --ignored --nocapture");
    run(tests
        .env("UNMIX_DATA", directory)
        .env("UNMIX_PYTHON", peers::python()?)
        .env("UNMIX_RSCRIPT", peers::rscript()?))
}
