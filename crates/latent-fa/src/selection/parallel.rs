//! Parallel analysis (Horn, 1965): the eigenvalues that unrelated variables reach by chance.

use linalg_core::faer::Mat;
use linalg_core::{Seed, Thin, sweep};
use rand::RngExt;
use rand_distr::{ChiSquared, Distribution, StandardNormal};

use crate::extraction::Spectrum;
use crate::incomplete::usable_rows;
use crate::sample::{Moments, Sample};
use crate::{Correlations, FaError, Options};

/// With 39, the second highest is the 95th percentile.
const REPLICATES: u64 = 39;

/// The `count` leading eigenvalues of the sample, and the 95th percentile of each by chance.
pub(super) fn eigenvalues(
    options: &Options,
    sample: &Sample,
    rows: Option<&Thin<f64>>,
    count: usize,
) -> Result<(Vec<f64>, Vec<f64>), FaError> {
    let (samples, variables) = sample.moments.shape();
    let leading = |moments: &Moments, accuracy| {
        Spectrum::new(moments, count).of_scaled(&vec![1.0; variables], accuracy).values
    };
    let rows = rows.map(|rows| usable_rows(&rows.as_mat().into(), options.missing)).transpose()?;
    let mut columns = rows.map(|(rows, _)| Thin::<f64>::from_mat(rows.as_mat().transpose()));

    let mut by_chance = Vec::new();
    for seed in (0..REPLICATES).map(|replicate| Seed(options.seed).branch(replicate)) {
        let replicate = match &mut columns {
            Some(columns) => {
                shuffle_answers(columns, seed);
                Sample::new(&columns.as_mat().transpose().into(), options)?
            }
            None => normal_correlations(samples, variables, seed)?.into(),
        };
        // An eigenvalue's error is about the square of this.
        by_chance.push(leading(&replicate.moments, 1e-2));
    }
    let percentile = |rank: usize| {
        let mut values: Vec<f64> = by_chance.iter().map(|values| values[rank]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() - 2]
    };
    Ok((leading(&sample.moments, 1e-6), (0..count).map(percentile).collect()))
}

/// Shuffles each variable by itself, which keeps its distribution and its missing values (Buja and Eyuboglu, 1992).
fn shuffle_answers(variables: &mut Thin<f64>, seed: Seed) {
    sweep(variables.chunks(), variables.view_mut(), |range, mut chunk| {
        for (local, variable) in range.enumerate() {
            let (values, mut generator) =
                (chunk.row_mut(local), seed.branch(variable as u64).generator());
            let present: Vec<usize> =
                (0..values.len()).filter(|&index| !values[index].is_nan()).collect();
            for last in (1..present.len()).rev() {
                values.swap(present[last], present[generator.random_range(0..=last)]);
            }
        }
    });
}

/// The correlations of independent normal samples, drawn without the samples (Bartlett, 1933).
fn normal_correlations(
    samples: usize,
    variables: usize,
    seed: Seed,
) -> Result<Correlations, FaError> {
    let mut generator = seed.generator();
    let root = Mat::from_fn(variables.min(samples - 1), variables, |i, j| match j.cmp(&i) {
        std::cmp::Ordering::Less => 0.0,
        std::cmp::Ordering::Equal => ChiSquared::new((samples - 1 - i) as f64)
            .expect("it is positive")
            .sample(&mut generator)
            .sqrt(),
        std::cmp::Ordering::Greater => generator.sample(StandardNormal),
    });
    Correlations::from_matrix(Thin::<f64>::from_mat(root.as_ref()).gram().as_ref(), samples)
}
