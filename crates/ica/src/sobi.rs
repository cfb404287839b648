//! Second-order blind identification (Belouchrani, Abed-Meraim, Cardoso and Moulines, 1997).
//!
//! Independent sources are uncorrelated at every lag, so the separating rotation diagonalizes all the
//! lagged covariances at once. It needs the sources' spectra to differ, and allows them to be Gaussian.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{DataError, Thin};

use crate::{
    Algorithm, IcaError, JointDiagonalization, OptionError, Separation, Warning, WhiteData,
};

/// SOBI, for rows that are consecutive instants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sobi {
    /// It uses the lags from 1 up to this, or up to a third of the samples if that is less.
    pub lag_count: usize,
}

impl Sobi {
    /// The default `lag_count`.
    pub const DEFAULT_LAG_COUNT: usize = 100;

    fn count_lags(self, data: WhiteData<'_>) -> usize {
        self.lag_count.min(data.sample_count() / 3).max(1)
    }

    /// For each lag τ, the mean of yₜyₜ₊τᵀ over the sources y that the rows of `unmixing` give.
    fn compute_covariances(self, data: WhiteData<'_>, unmixing: MatRef<'_, f64>) -> Vec<Thin<f64>> {
        let size = data.source_count();
        let sample_count = data.sample_count();
        let lag_count = self.count_lags(data);
        let create_sums = || vec![Thin::zeros(size, size); lag_count];
        let mut sums = data.sum_blocks(lag_count * size * size, create_sums, |sums, block| {
            let extended = block.start..sample_count.min(block.end + lag_count);
            let sources = data.read_samples(extended).times(unmixing.transpose());
            for (lag, sum) in (1..sources.nrows()).zip(sums) {
                let count = block.len().min(sources.nrows() - lag);
                let earlier = sources.rows(0..count).as_mat().transpose();
                sum.view_mut().add_product(earlier, sources.rows(lag..lag + count));
            }
        });
        for (lag, sum) in (1..).zip(&mut sums) {
            sum.scale_columns(&vec![1.0 / (sample_count - lag) as f64; size]);
        }
        sums
    }
}

impl Algorithm for Sobi {
    fn begin<'a>(
        &'a self,
        data: WhiteData<'a>,
        initial: Mat<f64>,
    ) -> Result<Box<dyn Separation + 'a>, IcaError> {
        OptionError::require_at_least_one("lag_count", self.lag_count)?;
        let size = data.source_count();
        // Several partial sums are alive at once.
        DataError::check_available_memory(
            8.0 * self.count_lags(data) as f64 * Thin::<f64>::bytes_for(size, size),
        )?;
        let covariances = self.compute_covariances(data, initial.as_ref());
        let get_entry =
            |lag: usize, i, j| covariances[lag][(i, j)].midpoint(covariances[lag][(j, i)]);
        Ok(Box::new(JointDiagonalization::new(initial, covariances.len(), get_entry)))
    }

    /// Names the sources whose autocorrelations differ from another's by no more than sampling error.
    fn diagnose(&self, data: WhiteData<'_>, unmixing: MatRef<'_, f64>) -> Option<Vec<Warning>> {
        let covariances = self.compute_covariances(data, unmixing);
        let size = data.source_count();
        let are_similar = |a: usize, b: usize| {
            let pairs = covariances.iter().map(|matrix| (matrix[(a, a)], matrix[(b, b)]));
            let distance: f64 = pairs.clone().map(|(a, b)| (a - b).powi(2)).sum();
            // Bartlett's variance of a sample autocorrelation, for the two sources together.
            let variance = 2.0 * (1.0 + pairs.map(|(a, b)| a * a + b * b).sum::<f64>())
                / data.sample_count() as f64;
            // The fit seeks out differences, so the usual χ² bound would be too low.
            let chance_level = (covariances.len() as f64).sqrt() + 2.0 + (size as f64).sqrt();
            distance <= variance * chance_level * chance_level
        };
        let components =
            Vec::from_iter((0..size).filter(|&a| (0..size).any(|b| b != a && are_similar(a, b))));
        Some(Vec::from_iter(
            (!components.is_empty()).then_some(Warning::SimilarSpectra { components }),
        ))
    }
}
