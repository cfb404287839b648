//! Checking and timing the GPU back end.

use std::env;
use std::path::{self, Path};
use std::process::Command;

use anyhow::Result;

use crate::shell::{cargo, command, root, run};
use crate::{peers, python};

const ADAPTER_VARIABLE: &str = "UNMIX_GPU_ADAPTER";
/// With the default members, so that what `verify` has built is used again.
const WITH_GPU: &str = "--locked --workspace --exclude unmix-py --exclude unmix-mpi \
    --features unmix-cli/gpu,unmix-benches/gpu";

pub fn verify(data_directory: Option<&Path>) -> Result<()> {
    run(&mut cargo(&format!("clippy {WITH_GPU} --all-targets -- -D warnings")))?;
    run(cargo("doc --locked --no-deps --package unmix-gpu --package unified-features")
        .env("RUSTDOCFLAGS", "-D warnings"))?;
    let create_tests = |arguments| with_adapter(cargo(&format!("test {WITH_GPU} {arguments}")));
    run(&mut create_tests("--lib"))?;
    run(&mut create_tests("--doc unmix-gpu"))?;
    run(&mut create_tests("--test command -- device:: conformance::"))?;
    if let Some(directory) = data_directory {
        let mut tests = create_tests("--test command device:: -- --ignored --nocapture");
        run(tests.env("UNMIX_DATA", path::absolute(directory)?))?;
    }

    let python = peers::python()?;
    python::install(&python, "dev")?;
    run(&mut with_adapter(command(
        python,
        "-m pytest --quiet crates/unmix-py/tests/test_device.py",
    )))
}

/// Unless the caller selects an adapter, tests take the first, even if it is a software one.
fn with_adapter(mut command: Command) -> Command {
    command.env(ADAPTER_VARIABLE, env::var_os(ADAPTER_VARIABLE).unwrap_or("0".into()));
    command
}

/// `arguments` are those of `gpu_race`.
pub fn bench(arguments: &[String]) -> Result<()> {
    let mut race =
        cargo("run --locked --release --package unmix-benches --features gpu --bin gpu_race --");
    if env::var_os("UNMIX_PYTHON").is_none() {
        // An environment of its own, because PyTorch takes gigabytes that no other peer needs.
        let installed =
            peers::new_environment(&root().join("target/peers/torch")).and_then(|python| {
                run(&mut command(
                    &python,
                    "-m pip install --quiet -r benches/peers/requirements-gpu.txt",
                ))?;
                Ok(python)
            });
        match installed {
            Ok(python) => _ = race.env("UNMIX_PYTHON", python),
            // The race names the peer that it goes without.
            Err(error) => eprintln!("{error:#}"),
        }
    }
    run(race.args(arguments))
}
