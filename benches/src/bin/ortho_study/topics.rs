//! Components as topics.

use std::path::Path;

use anyhow::Result;
use linalg_core::faer::MatRef;
use nmf_ortho::Orthogonal;
use unmix_benches::data::Data;
use unmix_benches::features::Method;
use unmix_benches::labelled::lines;

use crate::{baseline, heading, row};

const TOPICS: usize = 20;
const TOP_WORDS: usize = 10;

/// The counts of `newsgroups20` and its words, less `ax`: that is from encoded pictures, and would
/// take a topic of its own.
fn newsgroups(directory: &Path) -> Result<(Data, Vec<String>)> {
    let mut counts = Data::read(&directory.join("newsgroups20/counts.npz"))?;
    let words = lines(&directory.join("newsgroups20/vocabulary.txt"))?;
    let indices = counts.pattern.iter().flat_map(|(_, indices)| indices);
    for (count, &word) in counts.values.iter_mut().zip(indices) {
        *count *= f64::from(words[word as usize] != "ax");
    }
    Ok((counts, words))
}

pub fn top_words(directory: &Path) -> Result<()> {
    let (counts, words) = newsgroups(directory)?;
    let learned = Method::Hard(Orthogonal::Weights).fit(&counts.tf_idf(), TOPICS)?;
    println!("| Messages | Top words |\n|--:|---|");
    for (weights, top) in learned.weights.col_iter().zip(largest(learned.components.as_ref())) {
        let top: Vec<&str> = top.iter().map(|&word| &*words[word]).collect();
        println!("| {} | {} |", weights.iter().filter(|&&w| w > 0.0).count(), top.join(" "));
    }
    Ok(())
}

pub fn coherence(directory: &Path) -> Result<()> {
    let sets = [newsgroups(directory)?.0, Data::read(&directory.join("reuters21578/counts.npz"))?];
    heading("NPMI", ["newsgroups20", "reuters21578"]);
    let hard = [Orthogonal::Weights, Orthogonal::Components].map(Method::Hard);
    for method in hard.into_iter().chain([Method::Counts, Method::Plain]) {
        let of_set = |counts: &Data| {
            let x = if method == Method::Counts { counts.clone() } else { counts.clone().tf_idf() };
            npmi(counts, method.fit(&x, TOPICS)?.components.as_ref()).map(Some)
        };
        row(method, sets.iter().map(of_set).collect::<Result<Vec<_>>>()?);
    }
    let of_set = |counts: &Data| {
        let (topics, words) = (baseline("lda", counts, TOPICS)?, counts.shape.1);
        topics.map(|t| npmi(counts, MatRef::from_row_major_slice(&t, TOPICS, words))).transpose()
    };
    row("LDA on counts", sets.iter().map(of_set).collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// The top words of each topic.
fn largest(topics: MatRef<'_, f64>) -> impl Iterator<Item = Vec<usize>> {
    topics.row_iter().map(|topic| {
        let mut words: Vec<usize> = (0..topic.ncols()).collect();
        words.sort_by(|&a, &b| topic[b].total_cmp(&topic[a]));
        words.truncate(TOP_WORDS);
        words
    })
}

/// The mean normalised pointwise mutual information (Bouma, 2009) of the pairs of a topic's top
/// words: 1 if they always share their documents, 0 by chance, and −1 if they never do.
fn npmi(counts: &Data, topics: MatRef<'_, f64>) -> Result<f64> {
    let by_word = counts.matrix()?.transposed();
    let documents_with = |&word: &usize| {
        let mut has_word = vec![false; counts.shape.0];
        by_word.visit_row(word, |document, count| has_word[document] = count > 0.0);
        has_word
    };
    let fraction = |a: &[bool], b: &[bool]| {
        a.iter().zip(b).filter(|(a, b)| **a && **b).count() as f64 / a.len() as f64
    };
    let mut scores = Vec::new();
    for top in largest(topics) {
        let uses: Vec<Vec<bool>> = top.iter().map(documents_with).collect();
        for (index, a) in uses.iter().enumerate() {
            scores.extend(uses[..index].iter().map(|b| match fraction(a, b) {
                0.0 => -1.0,
                both => (both / fraction(a, a) / fraction(b, b)).ln() / -both.ln(),
            }));
        }
    }
    Ok(scores.iter().sum::<f64>() / scores.len() as f64)
}
