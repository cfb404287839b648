//! Clusters against known classes.

use std::path::Path;

use anyhow::Result;
use linalg_core::Seed;
use nmf_ortho::Orthogonal;
use rand::RngExt;
use unmix_benches::data::Data;
use unmix_benches::features::Method;
use unmix_benches::labelled::{CLUTO, Labelled, largest_in_rows};

use crate::{baseline, heading, row};

pub fn documents(directory: &Path) -> Result<()> {
    let read = |name: &&str| Labelled::read(&directory.join(name), "counts.npz");
    heading("Accuracy", CLUTO.map(|name| &name["cluto_".len()..]).into_iter().chain(["Mean"]));
    compare(&CLUTO.iter().map(read).collect::<Result<Vec<_>>>()?)
}

pub fn communities() -> Result<()> {
    let fractions = [0.5, 0.65, 0.75];
    let names = fractions.map(|fraction| format!("{:.0}% of edges at random", 100.0 * fraction));
    heading("Accuracy", names.into_iter().chain(["Mean".into()]));
    compare(&fractions.map(graph))
}

fn compare(sets: &[Labelled]) -> Result<()> {
    let table_row = |name: String, cluster: &dyn Fn(&Labelled) -> Result<Option<Vec<usize>>>| {
        let accuracy = |set: &Labelled| Ok(cluster(set)?.map(|clusters| set.accuracy(clusters)));
        let figures = sets.iter().map(accuracy).collect::<Result<Vec<_>>>()?;
        let mean = figures.iter().copied().sum::<Option<f64>>().map(|sum| sum / sets.len() as f64);
        row(name, figures.into_iter().chain([mean]));
        anyhow::Ok(())
    };
    for method in [Method::Hard(Orthogonal::Weights), Method::Counts, Method::Plain] {
        table_row(method.to_string(), &|set| {
            let x = if method == Method::Counts { set.x.clone() } else { set.tf_idf().x };
            Ok(Some(largest_in_rows(method.fit(&x, set.class_count())?.weights.as_ref())))
        })?;
    }
    table_row("k-means, best of 10".into(), &|set| {
        let clusters = baseline("k-means", &set.tf_idf().x, set.class_count())?;
        Ok(clusters.map(|clusters| clusters.into_iter().map(|c| c as usize).collect()))
    })
}

/// The adjacency matrix of 4,000 nodes in ten communities. Each node draws 3 to 27 edges, a `fraction`
/// of them to any node and the rest within its community.
fn graph(fraction: f64) -> Labelled {
    let (nodes, communities, mut generator) = (4000, 10, Seed(1).generator());
    let mut neighbours = vec![Vec::new(); nodes];
    for node in 0..nodes {
        for _ in 0..generator.random_range(3..=27) {
            let mut other = generator.random_range(0..nodes);
            if !generator.random_bool(fraction) {
                other = other - other % communities + node % communities;
            }
            neighbours[node].push(other as u32);
            neighbours[other].push(node as u32);
        }
    }
    let (mut offsets, mut indices) = (vec![0], Vec::new());
    for mut list in neighbours {
        list.sort_unstable();
        list.dedup();
        indices.extend(list);
        offsets.push(indices.len());
    }
    let values = vec![1.0; indices.len()];
    let x = Data { shape: (nodes, nodes), pattern: Some((offsets, indices)), values };
    Labelled { x, classes: (0..nodes).map(|node| node % communities).collect() }
}
