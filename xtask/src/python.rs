//! Building and checking the Python package.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::peers::{self, new_environment};
use crate::shell::{build_command, cargo, command, example, root, run};

const PACKAGE: &str = "crates/unmix-py";

pub fn verify() -> Result<()> {
    let python = peers::python()?;
    run(cargo("clippy --locked --package unmix-py --features unified-features -- -D warnings")
        .env("PYO3_PYTHON", &python))?;
    run(cargo("test --locked --test files -- --ignored").env("UNMIX_PYTHON", &python))?;
    let (wheel, program) = (install(&python, "dev")?, build_command("dev")?);
    for check in [
        "ruff check .",
        "ruff format --check .",
        &format!("mypy --strict --ignore-missing-imports benches/peers {PACKAGE}/python"),
        "mypy --strict --ignore-missing-imports benches/survey",
        &format!("pytest --quiet {PACKAGE}"),
    ] {
        run(command(&python, &format!("-m {check}")).env("UNMIX_COMMAND", &program))?;
    }

    run_readme_example(&wheel)?;
    eprintln!("\nAll checks passed.");
    Ok(())
}

/// Installs the package from the git URL of `commit`, and runs the README's example.
pub fn verify_git_install(commit: &str) -> Result<()> {
    let url = format!("git+file://{}@{commit}#subdirectory={PACKAGE}", root().display());
    run_readme_example(url.as_ref())
}

/// Builds a wheel of the working tree with Cargo's `profile`, and installs it for `python`.
pub fn install(python: &Path, profile: &str) -> Result<PathBuf> {
    let directory = root().join("target/wheels");
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    let features = if profile == "dev" { "--features unified-features" } else { "" };
    let build = format!(
        "-m maturin build --profile {profile} {features} --manifest-path {PACKAGE}/Cargo.toml --out"
    );
    run(command(python, &build).arg(&directory).arg("--interpreter").arg(python))?;
    let wheel = fs::read_dir(directory)?.next().context("maturin made no wheel")??.path();
    run(command(python, "-m pip install --quiet --force-reinstall --no-deps").arg(&wheel))?;
    Ok(wheel)
}

/// In a new environment outside the checkout, with nothing but what pip installs for `source`.
fn run_readme_example(source: &Path) -> Result<()> {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("example.py"), example("README.md", "python")?)?;

    let python = new_environment(&directory.path().join("environment"))?;
    // pip builds from a new clone, so nothing of ours is ever cached. Optimising it would take minutes,
    // and show nothing that the wheel has not.
    run(command(&python, "-m pip install --quiet --no-compile")
        .arg(source)
        .current_dir(&directory)
        .env("CARGO_TARGET_DIR", root().join("target/pip-from-git"))
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"))?;
    run(command(&python, "-I example.py").current_dir(&directory))
}
