//! Data with known classes, and how well clusters and features recover those.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Thin, best_matching};

use crate::data::Data;

/// The eight CLUTO sets of documents.
pub const CLUTO: [&str; 8] = [
    "cluto_classic",
    "cluto_k1b",
    "cluto_la1",
    "cluto_reviews",
    "cluto_tr11",
    "cluto_tr23",
    "cluto_tr41",
    "cluto_tr45",
];

/// Samples, each with a class.
#[derive(Clone)]
pub struct Labelled {
    /// The samples.
    pub x: Data,
    /// The class of each, from 0.
    pub classes: Vec<usize>,
}

/// The lines of a text file.
pub fn lines(path: &Path) -> Result<Vec<String>> {
    let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    Ok(text.lines().map(String::from).collect())
}

/// The position of the largest entry of each row.
pub fn largest_in_rows(matrix: MatRef<'_, f64>) -> Vec<usize> {
    let largest =
        |i| (0..matrix.ncols()).max_by(|&a, &b| matrix[(i, a)].total_cmp(&matrix[(i, b)]));
    (0..matrix.nrows()).filter_map(largest).collect()
}

impl Labelled {
    /// Reads the `file` and the `labels.txt` in a set's `directory`.
    pub fn read(directory: &Path, file: &str) -> Result<Self> {
        let labels = lines(&directory.join("labels.txt"))?;
        let names: BTreeSet<&String> = labels.iter().collect();
        let classes = labels.iter().map(|label| names.range::<&String, _>(..label).count());
        Ok(Self { x: Data::read(&directory.join(file))?, classes: classes.collect() })
    }

    /// The same, with the counts weighted by tf-idf.
    pub fn tf_idf(&self) -> Self {
        Self { x: self.x.clone().tf_idf(), classes: self.classes.clone() }
    }

    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.classes.iter().max().map_or(0, |last| last + 1)
    }

    /// The rows for which `is_training` holds, and the others.
    pub fn split(&self, is_training: impl Fn(usize) -> bool) -> [Self; 2] {
        [true, false].map(|expected| {
            let rows: Vec<_> =
                (0..self.x.shape.0).filter(|&i| is_training(i) == expected).collect();
            Self { x: self.x.rows(&rows), classes: rows.iter().map(|&i| self.classes[i]).collect() }
        })
    }

    /// The fraction of samples in the right one of the `clusters`, once those are matched one to one
    /// with the classes. A sample in no cluster is wrong.
    pub fn accuracy(&self, clusters: impl IntoIterator<Item = impl Into<Option<usize>>>) -> f64 {
        let size = self.class_count();
        let mut counts = Mat::zeros(size, size);
        for (&class, cluster) in self.classes.iter().zip(clusters) {
            cluster.into().into_iter().for_each(|cluster| counts[(class, cluster)] += 1.0);
        }
        let matched = best_matching(counts.as_ref()).into_iter().enumerate();
        matched.map(|pair| counts[pair]).sum::<f64>() / self.classes.len() as f64
    }

    /// The fraction of `test` that is classified rightly after training on these samples.
    ///
    /// The classifier is ridge regression of the classes on rows of unit norm. A sample gets the
    /// class whose mean prediction is nearest to its own, since with few features the largest
    /// prediction would never be that of some classes.
    pub fn classify(&self, test: &Self, ridge: f64) -> Result<f64> {
        let [training, unseen] = [self, test].map(|set| set.x.clone().unit_rows());
        let (x, size) = (training.matrix()?, self.class_count());
        let targets = Thin::from_fn(x.nrows(), size, |i, class| {
            f64::from(self.classes[i] == class) - 1.0 / size as f64
        });
        let coefficients = ridge_regression(&x, &targets, ridge);
        let mut means = x.times(&coefficients).cross(&targets);
        means.col_iter_mut().for_each(|mut mean| mean /= mean.norm_l2());
        let likeness = unseen.matrix()?.times(&coefficients).times(means.as_ref());
        let guesses = largest_in_rows(likeness.as_mat());
        let right = guesses.iter().zip(&test.classes).filter(|(guess, class)| guess == class);
        Ok(right.count() as f64 / guesses.len() as f64)
    }
}

/// Solves `(XᵀX + ridge·I)·B = XᵀY` by conjugate gradients.
fn ridge_regression(x: &Matrix<'_, f64>, y: &Thin<f64>, ridge: f64) -> Thin<f64> {
    let dot = |a: &Thin<f64>, b: &Thin<f64>| a.sum_pairs(b, |a, b| a * b);
    let mut residual = x.transposed().times(y);
    let (mut solution, mut direction) = (Thin::zeros(x.ncols(), y.ncols()), residual.clone());
    let first = dot(&residual, &residual);
    let mut square = first;
    while square > 1e-8 * first {
        let mut image = x.transposed().times(&x.times(&direction));
        image.view_mut().combine(direction.view(), move |image, d| image + ridge * d);
        let step = square / dot(&direction, &image);
        solution.view_mut().combine(direction.view(), move |value, d| value + step * d);
        residual.view_mut().combine(image.view(), move |value, image| value - step * image);
        let retained = dot(&residual, &residual) / square;
        direction.view_mut().combine(residual.view(), move |d, residual| residual + retained * d);
        square *= retained;
    }
    solution
}

#[cfg(test)]
mod tests {
    use linalg_core::faer::mat;

    use super::*;

    #[test]
    fn clusters_are_matched_one_to_one() {
        let set = Labelled { x: Data::synthetic(5, 1, 1), classes: vec![0, 0, 0, 1, 1] };
        assert_eq!(set.accuracy([Some(1), Some(1), Some(0), Some(0), None]), 0.6);
        assert_eq!(set.accuracy([0; 5]), 0.6);
    }

    #[test]
    fn ridge_regression_solves_its_equations() {
        let (x, y) = (mat![[1.0, 2.0], [0.5, 0.0], [3.0, 1.0]], mat![[1.0], [2.0], [0.0]]);
        let b = ridge_regression(&(&x).into(), &Thin::from_mat(y.as_ref()), 0.5).to_mat();
        assert!((x.transpose() * (&x * &b - y) + 0.5 * b).norm_l2() < 1e-10);
    }
}
