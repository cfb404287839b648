//! A method that can be fitted, and the one path by which every fit starts.

use std::error::Error;

use linalg_core::cluster::ClusterError;
use linalg_core::{Observed, Real, Share};

use crate::checkpoint::digest;
use crate::{
    Alternating, Capabilities, CheckpointError, Checkpoints, Feature, FitLoop, Observer,
    OptionError, StopRule, Unsupported,
};

/// An error type that can hold what any fit can fail with.
pub trait FitError:
    Error
    + Send
    + Sync
    + 'static
    + From<OptionError>
    + From<Unsupported>
    + From<CheckpointError>
    + From<ClusterError>
{
}

impl<E> FitError for E where
    E: Error
        + Send
        + Sync
        + 'static
        + From<OptionError>
        + From<Unsupported>
        + From<CheckpointError>
        + From<ClusterError>
{
}

/// A method with its options. Every builder is one, and gets its `fit` methods and common setters
/// from [`estimator_methods`](crate::estimator_methods).
pub trait Estimator: Sync {
    /// The result of a fit of data in the precision `T`.
    type Fit<T: Real>;
    /// The method's error.
    type Error: FitError;

    /// The features that it has with its current options.
    fn capabilities(&self) -> Capabilities;

    /// The stop rule of one start.
    fn stop_rule(&self) -> StopRule;

    /// Everything that decides the result, as text, except the stop rule and this rank's rows. It
    /// must be equal on all ranks, and between a checkpoint and the fit that resumes from it.
    fn describe_options(&self) -> String;

    /// The method's own part of a fit. Call [`run`](Self::run), which checks the capabilities and
    /// builds the loop.
    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Self::Fit<T>, Self::Error>;

    /// Fits `x`, showing every iteration to `observer`, and resuming from and writing any `checkpoints`.
    fn run<T: Real>(
        &self,
        x: &Observed<'_, T>,
        observer: &mut dyn Observer,
        checkpoints: Option<&mut dyn Checkpoints>,
    ) -> Result<Self::Fit<T>, Self::Error> {
        let resumable = checkpoints.as_ref().map(|_| Feature::Checkpoints);
        self.capabilities().require(Feature::required_by(x).chain(resumable))?;
        let mut fit_loop = FitLoop::new(self.stop_rule(), observer)?
            .across(x.zero_filled().distribution().cluster());
        if let Some(checkpoints) = checkpoints {
            fit_loop.checkpoints = Some((checkpoints, digest(self.describe_options().as_bytes())));
        }
        self.fit_validated(x, fit_loop)
    }

    /// [`run`](Self::run) on every rank of a cluster. Any `checkpoints` are two slots of this rank's own.
    fn run_distributed<T: Real>(
        &self,
        share: &Share<'_, T>,
        observer: &mut dyn Observer,
        checkpoints: Option<[&mut dyn Checkpoints; 2]>,
    ) -> Result<Self::Fit<T>, Self::Error> {
        share.with_matrix(|x| {
            let cluster = x.distribution().cluster();
            let options = format!("{} {:?}", self.describe_options(), self.stop_rule());
            cluster.require_same("their options", (options, checkpoints.is_some()))?;
            let mut checkpoints = checkpoints.map(|slots| Alternating::new(cluster, slots));
            self.run(&x.into(), observer, checkpoints.as_mut().map(|slots| slots as _))
        })
    }

    /// Fits `x` online, from shuffled batches of `batch_rows`. An estimator with [`Feature::Online`] overrides it.
    fn run_online<T: Real>(
        &self,
        _x: &Observed<'_, T>,
        _batch_rows: usize,
        _observer: &mut dyn Observer,
    ) -> Result<Self::Fit<T>, Self::Error> {
        let capabilities = self.capabilities().without([Feature::Online]);
        Err(capabilities.require([Feature::Online]).expect_err("it is excluded").into())
    }
}

/// Defines the methods that every builder has, inside the `impl` block of an [`Estimator`]. They are
/// inherent, so that a caller imports no trait.
///
/// The builder needs a field `options` of a type `Options`, with `starts` and `seed`. `stop` is the
/// path to the struct that has `tolerance`, `max_iterations` and `time_limit`. `specified` is a field of
/// the options that records which of `starts`, `tolerance` and `max_iterations` were set.
#[macro_export]
macro_rules! estimator_methods {
    (
        result: $result:ty,
        stop: $($stop:ident).+,
        $(specified: $specified:ident,)?
        $(#[$tolerance_doc:meta])+ tolerance,
        $(#[$iterations_doc:meta])+ max_iterations,
    ) => {
        /// Fits `x`, whose rows are samples: a faer matrix or view, an array of rows, any `Matrix`, or
        /// `Observed` data with missing values.
        pub fn fit<'x, T: $crate::linalg::Real>(&self, x: impl Into<$crate::linalg::Observed<'x, T>>) -> $result {
            self.fit_observed(x, &mut ())
        }

        /// Fits `x`, showing every iteration to `observer`, which can cancel.
        pub fn fit_observed<'x, T: $crate::linalg::Real>(
            &self,
            x: impl Into<$crate::linalg::Observed<'x, T>>,
            observer: &mut dyn $crate::Observer,
        ) -> $result {
            $crate::Estimator::run(self, &x.into(), observer, None)
        }

        /// Fits `x`, resuming from the last of the `checkpoints` and writing new ones. The result has
        /// the bits of an uninterrupted fit. Only the stop rule may change between calls.
        pub fn fit_resumable<'x, T: $crate::linalg::Real>(
            &self,
            x: impl Into<$crate::linalg::Observed<'x, T>>,
            observer: &mut dyn $crate::Observer,
            checkpoints: &mut dyn $crate::Checkpoints,
        ) -> $result {
            $crate::Estimator::run(self, &x.into(), observer, Some(checkpoints))
        }

        /// Fits the rows that the ranks of a cluster hold between them. All call this with the same
        /// options, and all get the same model and report. Values for each row, such as weights, are
        /// those of this rank's rows. Any `checkpoints` are two slots of this rank's own.
        pub fn fit_share<T: $crate::linalg::Real>(
            &self,
            share: &$crate::linalg::Share<'_, T>,
            observer: &mut dyn $crate::Observer,
            checkpoints: Option<[&mut dyn $crate::Checkpoints; 2]>,
        ) -> $result {
            $crate::Estimator::run_distributed(self, share, observer, checkpoints)
        }

        /// The settings that are plain data.
        pub fn options(&self) -> &Options {
            &self.options
        }

        /// Replaces all the settings that are plain data, such as with deserialized ones.
        pub fn with_options(self, options: Options) -> Self {
            Self { options, ..self }
        }

        /// Keeps the best of this many fits. All but the first start at random. Default: 1, or
        /// a few for a plain NMF of small data.
        pub fn best_of(mut self, starts: usize) -> Self {
            self.options.starts = starts;
            $(self.options.$specified.starts = true;)?
            self
        }

        /// The seed of every random choice. Default: 0.
        pub fn seed(mut self, seed: u64) -> Self {
            self.options.seed = seed;
            self
        }

        $(#[$tolerance_doc])+
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.$($stop).+.tolerance = tolerance.into();
            $(self.options.$specified.tolerance = true;)?
            self
        }

        $(#[$iterations_doc])+
        pub fn max_iterations(mut self, iterations: usize) -> Self {
            self.$($stop).+.max_iterations = iterations.into();
            $(self.options.$specified.max_iterations = true;)?
            self
        }

        /// Begins no iteration after this long, counted over all starts. The result so far is returned.
        pub fn time_limit(mut self, limit: ::std::time::Duration) -> Self {
            self.$($stop).+.time_limit = Some(limit);
            self
        }
    };
}
