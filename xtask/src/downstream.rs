//! What a user gets who depends on this repository by its git URL.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::python;
use crate::shell::{cargo, command, example, output, root, run};

/// The guide to adding a variant promises an example shorter than this.
const VARIANT_LINES: usize = 60;

pub fn verify() -> Result<()> {
    let (readme, variant) =
        (example("README.md", "rust")?, example("docs/adding-a-variant.md", "rust")?);
    ensure!(variant.lines().count() < VARIANT_LINES, "the variant has grown too long");

    let commit = output(&mut command("git", "rev-parse HEAD"))?;
    let source = format!("git = 'file://{}', rev = '{}'", root().display(), commit.trim());
    let solver = format!("nmf-mu = {{ {source} }}");
    let core = format!("{solver}\nnmf-core = {{ {source}, features = ['testing'] }}");
    // Two packages in one workspace, so that what they share is built once.
    let (project, packages) =
        (tempfile::tempdir()?, [("readme", readme, solver), ("variant", variant, core)]);
    let workspace = "[workspace]\nresolver = '3'\nmembers = ['readme', 'variant']\n";
    fs::write(project.path().join("Cargo.toml"), workspace)?;
    for (name, code, dependencies) in &packages {
        let directory = project.path().join(name);
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n\n[dependencies]\n{dependencies}\n"
        );
        fs::create_dir_all(directory.join("src"))?;
        fs::write(directory.join("Cargo.toml"), manifest)?;
        fs::write(directory.join("src/main.rs"), code)?;
    }
    packages.iter().try_for_each(|(name, ..)| {
        run(cargo("run --release --quiet --bin").arg(name).current_dir(&project))
    })?;
    run_installed_command(commit.trim(), project.path())?;
    python::verify_git_install(commit.trim())
}

/// Installs the command into `directory` from the git URL, and runs the README's example there.
fn run_installed_command(commit: &str, directory: &Path) -> Result<()> {
    let mut install = cargo(&format!("install --locked --quiet unmix-cli --rev {commit} --git"));
    install.arg(format!("file://{}", root().display())).arg("--root").arg(directory);
    // Optimizing it would take minutes, and show nothing about the installation.
    install.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    run(install.arg("--target-dir").arg(directory.join("target")).current_dir(directory))?;

    let script = example("README.md", "sh")?;
    let line = script.lines().find_map(|line| line.split_once("unmix-cli -- "));
    let words: Vec<&str> =
        line.context("the README does not run the command")?.1.split(' ').collect();
    let mut unmix = command(directory.join("bin/unmix"), "");
    for word in &words {
        // The sample is in the checkout, and the results are to be outside it.
        let sample = root().join(word);
        unmix.arg(if sample.is_file() { sample.as_path() } else { word.as_ref() });
    }
    run(unmix.current_dir(directory))?;
    let results = words.iter().skip_while(|&&word| word != "-o").nth(1).context("it has no -o")?;
    for name in ["weights.csv", "components.csv", "summary.json", "model.unmix", "report.html"] {
        ensure!(directory.join(results).join(name).is_file(), "the example wrote no {name}");
    }
    Ok(())
}
