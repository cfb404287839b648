//! What orthogonal NMF is good for, and what not, each beside the obvious baselines.
//!
//! ```sh
//! cargo run --release -p unmix-benches --bin ortho_study -- DATA_FOLDER [EXAMPLE]...
//! ```
//!
//! k-means, LDA and JPEG run only if `UNMIX_PYTHON` names an interpreter with the peers.

mod clusters;
mod image;
mod recognition;
mod topics;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};

#[derive(Parser)]
struct Settings {
    /// The directory of real data sets
    data: PathBuf,
    /// The examples to run [default: all]
    examples: Vec<Example>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Example {
    /// Clusters of documents
    Documents,
    /// Communities in a graph; it reads no data
    Communities,
    /// Recognising faces from their parts
    Faces,
    /// Sorting messages into their newsgroups
    Newsgroups,
    /// Telling good reviews from bad
    Sentiment,
    /// The top words of topics
    Topics,
    /// How often a topic's top words occur together
    Coherence,
    /// An image in a tenth of the numbers
    Compression,
    /// An image without its noise
    Denoising,
}

fn main() -> Result<()> {
    let Settings { data, examples } = Settings::parse();
    for example in if examples.is_empty() { Example::value_variants() } else { &examples } {
        match example {
            Example::Documents => clusters::documents(&data),
            Example::Communities => clusters::communities(),
            Example::Faces => recognition::faces(&data),
            Example::Newsgroups => recognition::newsgroups(&data),
            Example::Sentiment => recognition::sentiment(&data),
            Example::Topics => topics::top_words(&data),
            Example::Coherence => topics::coherence(&data),
            Example::Compression => image::compression(&data),
            Example::Denoising => image::denoising(&data),
        }?;
        println!();
    }
    Ok(())
}

/// What a `method` of `baselines.py` makes of `x`, row after row, if there is a Python to run it.
fn baseline(method: &str, x: &Data, component_count: usize) -> Result<Option<Vec<f64>>> {
    if !Peer::BASELINES.is_available() {
        return Ok(None);
    }
    let exchange = Exchange::new(x)?;
    exchange.time(Peer::BASELINES, component_count, &[method])?;
    exchange.values("result").map(Some)
}

/// Begins a Markdown table.
fn heading(first: &str, others: impl IntoIterator<Item = impl ToString>) {
    let others: Vec<String> = others.into_iter().map(|cell| cell.to_string()).collect();
    println!("| {first} | {} |\n|---|{}", others.join(" | "), "--:|".repeat(others.len()));
}

/// A row of figures; `None` is one that was skipped.
fn row(name: impl ToString, figures: impl IntoIterator<Item = Option<f64>>) {
    let cell = |figure: Option<f64>| figure.map_or("skipped".into(), |f| format!("{f:.3}"));
    let cells: Vec<String> = figures.into_iter().map(cell).collect();
    println!("| {} | {} |", name.to_string(), cells.join(" | "));
}
