//! The uniquenesses that an extraction begins from.

use linalg_core::{Cholesky, Seed};

use super::ppca::probabilistic_pca;
use crate::Options;
use crate::sample::{Moments, Sample};

/// Where start number `index` begins.
pub(super) fn first_uniquenesses(sample: &Sample, options: &Options, index: usize) -> Vec<f64> {
    let (moments, variables) = (&sample.moments, sample.moments.shape().1);
    let guesses: Vec<f64> = if index > 0 {
        let draws =
            Seed(options.seed).branch(index as u64).uniform::<f64>(variables, 1, 0.05, 0.95);
        (0..variables).map(|j| draws[(j, 0)]).collect()
    } else if let Some(warm_start) = &sample.start {
        warm_start.clone()
    } else if let Moments::Square(correlations) = moments
        && correlations.samples() > 2 * variables
        && correlations.log_determinant.is_some()
        && let Ok(factor) = Cholesky::new(correlations.matrix(), 0.0)
    {
        // What the other variables cannot predict bounds a uniqueness from above (Jöreskog, 1967).
        let (precision, fraction) =
            (factor.inverse(), 1.0 - 0.5 * options.factors as f64 / variables as f64);
        (0..variables).map(|j| fraction / precision[(j, j)]).collect()
    } else {
        let principal =
            probabilistic_pca(moments, options.factors, &vec![1.0; variables], 0.0, 0.01);
        principal.communalities().iter().map(|common| 1.0 - common).collect()
    };
    guesses.into_iter().map(|guess| guess.clamp(options.min_uniqueness, 1.0)).collect()
}
