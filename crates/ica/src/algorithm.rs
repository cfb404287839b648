//! What an ICA algorithm of the caller's implements, and what it is given.

use std::fmt;
use std::ops::Range;

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Chunks, Merge, Thin, blocks, sweep};

use crate::{IcaError, Warning};

/// A way to separate white data. [`Ica::algorithm`](crate::Ica::algorithm) adds the whitening,
/// restarts, stop rules and the model. [`Sobi`](crate::Sobi) is an example.
pub trait Algorithm: fmt::Debug + Send + Sync {
    /// The algorithm's state at the orthogonal k × k matrix `initial`.
    fn begin<'a>(
        &'a self,
        data: WhiteData<'a>,
        initial: Mat<f64>,
    ) -> Result<Box<dyn Separation + 'a>, IcaError>;

    /// Warnings about the sources that the rows of `unmixing` give. `None` leaves them to the test
    /// for Gaussian sources, which suits any algorithm that relies on their distributions.
    fn diagnose(&self, _data: WhiteData<'_>, _unmixing: MatRef<'_, f64>) -> Option<Vec<Warning>> {
        None
    }
}

/// A running algorithm.
pub trait Separation: fit_core::Solver {
    /// The current B, which turns white data into sources: Y = ZBᵀ.
    fn unmixing(&self) -> MatRef<'_, f64>;
}

impl<S: Separation + ?Sized> Separation for Box<S> {
    fn unmixing(&self) -> MatRef<'_, f64> {
        (**self).unmixing()
    }
}

/// The data Z, n × k, with zero mean and the identity as their covariance.
#[derive(Clone, Copy)]
pub struct WhiteData<'a> {
    pub(crate) shape: (usize, usize),
    pub(crate) read: &'a (dyn Fn(Range<usize>) -> Thin<f64> + Sync),
}

impl WhiteData<'_> {
    /// n.
    pub fn sample_count(&self) -> usize {
        self.shape.0
    }

    /// k.
    pub fn source_count(&self) -> usize {
        self.shape.1
    }

    /// A copy of these rows of Z.
    ///
    /// # Panics
    ///
    /// If they go beyond the last row.
    pub fn read_samples(&self, samples: Range<usize>) -> Thin<f64> {
        assert!(samples.end <= self.sample_count());
        (self.read)(samples)
    }

    /// Calls `add(sums, samples)` on blocks that cover the rows, in parallel, and merges the sums in
    /// a fixed order. `work_per_sample` counts multiplications, and decides how the rows are divided.
    pub fn sum_blocks<M: Merge>(
        &self,
        work_per_sample: usize,
        create_sums: impl Fn() -> M + Sync,
        add: impl Fn(&mut M, Range<usize>) + Sync,
    ) -> M {
        const BLOCK_SAMPLES: usize = 1024;
        sweep(Chunks::new(self.sample_count(), work_per_sample).coarse(), (), |samples, ()| {
            let mut sums = create_sums();
            blocks(samples, BLOCK_SAMPLES).for_each(|block| add(&mut sums, block));
            sums
        })
    }
}
