//! Which crate may depend on which. The table in `docs/architecture.md` gives their order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, root};

const METHODS: [&str; 6] = ["ica", "latent-fa", "nmf-mu", "nmf-ortho", "nmf-select", "nmf-volume"];
/// Crates that would mean a file format, a command line or a C library had crept into a method.
const FORBIDDEN: [&str; 6] = ["cc", "clap", "csv-core", "indicatif", "npyz", "zip"];

pub fn verify() -> Result<()> {
    let page = fs::read_to_string(root().join("docs/architecture.md"))?;
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let order: Vec<&str> = first_cells.collect();
    let metadata: serde_json::Value =
        serde_json::from_str(&output(&mut cargo("metadata --no-deps --format-version 1"))?)?;
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let Some(name) = package["name"].as_str().filter(|name| is_ours(name)) else { continue };
        // Tests and examples may use any crate.
        let needs = package["dependencies"].as_array().into_iter().flatten();
        let needs =
            needs.filter(|need| need["kind"] != "dev").filter_map(|need| need["name"].as_str());
        check(&order, name, needs.filter(|need| is_ours(need)))?;
    }
    METHODS.iter().try_for_each(|method| forbid_dependencies(method, &FORBIDDEN))?;
    reject_cycles(read_imports(&root().join("crates/unmix-cli/src"))?)?;
    // The README's example needs only Rust, and does not wait for the GPU back end to compile.
    forbid_dependencies("unmix-cli", &["cc", "wgpu"])?;
    forbid_dependencies("unmix-gpu", &["cc"])
}

fn forbid_dependencies(package: &str, forbidden: &[&str]) -> Result<()> {
    let tree = format!("tree --locked --prefix none --edges normal,build --package {package}");
    for name in output(&mut cargo(&tree))?.lines().filter_map(|line| line.split(' ').next()) {
        ensure!(!forbidden.contains(&name), "{package} pulls in {name}");
    }
    Ok(())
}

/// For each top-level module in the `source` directory, the other modules that it names.
fn read_imports(source: &Path) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let mut imports = BTreeMap::new();
    for entry in fs::read_dir(source)? {
        let path = entry?.path();
        let module = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let text = read_recursively(&path)?;
        let names = text.split("crate::").skip(1).filter_map(|rest| rest.split("::").next());
        let others = names.filter(|name| *name != module).map(String::from).collect();
        imports.insert(module, others);
    }
    Ok(imports)
}

fn read_recursively(path: &Path) -> Result<String> {
    if path.is_file() {
        return Ok(fs::read_to_string(path)?);
    }
    fs::read_dir(path)?.map(|entry| read_recursively(&entry?.path())).collect()
}

/// Removes modules that import no remaining one, until none or only cycles are left.
fn reject_cycles(mut imports: BTreeMap<String, BTreeSet<String>>) -> Result<()> {
    while !imports.is_empty() {
        let remaining = BTreeSet::from_iter(imports.keys().cloned());
        imports.retain(|_, others| !others.is_disjoint(&remaining));
        ensure!(imports.len() < remaining.len(), "there is an import cycle among {remaining:?}");
    }
    Ok(())
}

fn is_ours(name: &str) -> bool {
    root().join("crates").join(name).exists()
}

fn check<'a>(order: &[&str], name: &str, needs: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let index = order.iter().position(|&listed| listed == name);
    let above = &order[..index.with_context(|| format!("docs/architecture.md lacks {name}"))?];
    for need in needs {
        ensure!(above.contains(&need), "{name} depends on {need}, which is not above it");
        ensure!(
            !(METHODS.contains(&name) && METHODS.contains(&need)),
            "{name} depends on {need}, another method"
        );
        ensure!(
            name.starts_with("unmix") || name.starts_with("nmf") || !need.starts_with("nmf"),
            "{name} is no NMF, and depends on {need}"
        );
    }
    Ok(())
}

#[test]
fn only_dependencies_on_the_base_pass() {
    let order = ["fit-core", "nmf-core", "nmf-mu", "nmf-ortho", "ica", "unmix-io"];
    assert!(check(&order, "nmf-ortho", ["fit-core", "nmf-core"]).is_ok());
    for (name, need) in [
        ("fit-core", "unmix-io"),
        ("nmf-ortho", "nmf-mu"),
        ("ica", "nmf-core"),
        ("new", "fit-core"),
    ] {
        assert!(check(&order, name, [need]).is_err(), "{name} on {need}");
    }
}

#[test]
fn only_acyclic_imports_pass() {
    let check = |edges: [(&str, &str); 3]| {
        reject_cycles(edges.map(|(from, to)| (from.into(), [to.into()].into())).into())
    };
    assert!(check([("a", "b"), ("b", "c"), ("c", "d")]).is_ok());
    assert!(check([("a", "b"), ("b", "c"), ("c", "b")]).is_err());
}
