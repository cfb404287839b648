//! Installing the peers and the Python tools, under `target/peers`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::shell::{command, root, run};

/// An interpreter with the pinned packages: `UNMIX_PYTHON`, or else a virtual environment.
pub fn python() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("UNMIX_PYTHON") {
        return Ok(chosen.into());
    }
    let python = new_environment(&root().join("target/peers/python"))?;
    run(&mut command(&python, "-m pip install --quiet -r benches/peers/requirements.txt"))?;
    Ok(python)
}

/// The interpreter of a virtual environment in `directory`, which is made unless it is there.
pub fn new_environment(directory: &Path) -> Result<PathBuf> {
    let python = directory.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        run(command("python3", "-m venv").arg(directory))?;
    }
    Ok(python)
}

/// An `Rscript` with the R peers: `UNMIX_RSCRIPT`, or else conda-forge's, by way of `micromamba`.
pub fn rscript() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("UNMIX_RSCRIPT") {
        return Ok(chosen.into());
    }
    let environment = root().join("target/peers/r");
    let verb = if environment.join("conda-meta").exists() { "install" } else { "create" };
    let options =
        "--yes --quiet --channel conda-forge --file benches/peers/r-packages.txt --prefix";
    run(command("micromamba", &format!("{verb} {options}")).arg(&environment))?;
    Ok(environment.join("bin/Rscript"))
}
