//! What a user gets from the library crates' packages alone.

use std::fs;

use anyhow::Result;

use crate::shell::{cargo, command, example, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What the methods need, and the methods.
const CORE: &str = "linalg-core fit-core nmf-init nmf-core nmf-mu nmf-ortho nmf-volume \
    nmf-select latent-fa ica";
const EDGES: &str = "unmix-io unmix-report unmix-gpu unmix-mpi";
/// The first example on each of these pages runs a method.
const PAGES: [&str; 6] = ["nmf", "orthogonal", "volume", "choosing-k", "factor-analysis", "ica"];

pub fn verify() -> Result<()> {
    let project = tempfile::tempdir()?;
    // Cargo's own check would build each package once more; the project below builds them together.
    let mut package = cargo("package --locked --allow-dirty --no-verify --quiet --target-dir");
    package.arg(project.path());
    for name in CORE.split_whitespace().chain(EDGES.split_whitespace()) {
        package.args(["--package", name]);
    }
    run(&mut package)?;

    let (mut needs, mut sources) = (String::new(), String::new());
    for name in CORE.split_whitespace().chain(["unmix-io", "unmix-report"]) {
        let unpack = format!("xzf package/{name}-{VERSION}.crate");
        run(command("tar", &unpack).current_dir(&project))?;
        needs += &format!("{name} = '{VERSION}'\n");
        sources += &format!("{name} = {{ path = '{name}-{VERSION}' }}\n");
    }
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n\n[dependencies]\n{needs}\n\
         [patch.crates-io]\n{sources}\n[profile.dev]\ndebug = false\n"
    );
    fs::write(project.path().join("Cargo.toml"), manifest)?;
    fs::create_dir_all(project.path().join("src/bin"))?;
    for page in PAGES {
        let code = example(&format!("docs/{page}.md"), "rust")?;
        fs::write(project.path().join(format!("src/bin/{page}.rs")), code)?;
    }
    PAGES
        .iter()
        .try_for_each(|page| run(cargo("run --quiet --bin").arg(page).current_dir(&project)))
}
