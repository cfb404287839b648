//! Weights as the features of a classifier.

use std::path::Path;

use anyhow::Result;
use unmix_benches::features::{Method, Task};
use unmix_benches::labelled::{Labelled, lines};

use crate::{heading, row};

const COMPONENT_COUNT: usize = 50;

pub fn faces(directory: &Path) -> Result<()> {
    compare("orl_faces", &Task::faces(directory)?)
}

pub fn newsgroups(directory: &Path) -> Result<()> {
    let directory = directory.join("newsgroups20");
    let (messages, parts) =
        (Labelled::read(&directory, "counts.npz")?.tf_idf(), lines(&directory.join("split.txt"))?);
    compare("newsgroups20", &Task::text(vec![messages.split(|row| parts[row] == "train")]))
}

pub fn sentiment(directory: &Path) -> Result<()> {
    let reviews = Labelled::read(&directory.join("movie_reviews"), "counts.npz")?.tf_idf();
    let folds = (0..5).map(|fold| reviews.split(|row| row % 5 != fold));
    compare("movie_reviews", &Task::text(folds.collect()))
}

fn compare(name: &str, task: &Task) -> Result<()> {
    heading(&format!("Features, k = {COMPONENT_COUNT}"), [name]);
    for method in Method::FEATURES {
        row(method, [Some(task.accuracy(Some(method), COMPONENT_COUNT)?)]);
    }
    row("All columns", [Some(task.accuracy(None, COMPONENT_COUNT)?)]);
    Ok(())
}
