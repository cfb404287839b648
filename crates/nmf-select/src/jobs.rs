//! Many fits, side by side.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use fit_core::{Observer, Progress};
use linalg_core::{DeviceError, Observed, Real};
use rayon::prelude::*;

use crate::SelectError;

/// From this many stored entries one fit keeps every thread busy, and more would only cost memory.
const LARGE: usize = 1 << 26;

/// How many of the fits have ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StudyProgress {
    /// The number of completed fits.
    pub done: usize,
    /// The number of fits in all.
    pub total: usize,
}

/// Is called at every iteration of every fit, on any thread. Returning `Break` cancels them all.
pub type StudyObserver<'a> = dyn Fn(StudyProgress) -> ControlFlow<()> + Sync + 'a;

pub(crate) struct Jobs<'a> {
    observer: &'a StudyObserver<'a>,
    total: usize,
    done: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl<'a> Jobs<'a> {
    pub fn new(total: usize, observer: &'a StudyObserver<'a>) -> Self {
        Self { observer, total, done: 0.into(), is_cancelled: false.into() }
    }

    /// The results of `job(0, observer)` up to `job(count − 1, observer)`, each of which fits `x`.
    pub fn run<T: Real, R: Send, E>(
        &self,
        x: &Observed<'_, T>,
        count: usize,
        job: impl Fn(usize, &mut dyn Observer) -> R + Sync,
    ) -> Result<Vec<R>, SelectError<E>> {
        let results = self.run_until_cancelled(x, count, job)?;
        if self.was_cancelled() { Err(SelectError::Cancelled) } else { Ok(results) }
    }

    /// The same, but a cancellation leaves the results of the jobs that had begun.
    pub fn run_until_cancelled<T: Real, R: Send>(
        &self,
        x: &Observed<'_, T>,
        count: usize,
        job: impl Fn(usize, &mut dyn Observer) -> R + Sync,
    ) -> Result<Vec<R>, DeviceError> {
        let matrix = x.zero_filled();
        // One task for each thread. With one for each fit, a thread that waits inside a fit would
        // begin another, and so on without bound.
        let is_side_by_side = matrix.stored() < LARGE && matrix.device().is_none();
        let workers = if is_side_by_side { rayon::current_num_threads() } else { 1 };
        if is_side_by_side {
            matrix.prepare_rows();
            matrix.transposed().prepare_rows();
        }
        let next = AtomicUsize::new(0);
        let take = || {
            Some(next.fetch_add(1, Relaxed))
                .filter(|&index| index < count && self.report().is_continue())
        };
        let work = |index| {
            let result = job(index, &mut |_: &Progress| self.report());
            self.done.fetch_add(1, Relaxed);
            (index, result)
        };
        let mut results: Vec<(usize, R)> = (0..workers)
            .into_par_iter()
            .flat_map_iter(|_| std::iter::from_fn(take).map(work))
            .collect();
        results.sort_by_key(|result| result.0);
        // The jobs that a lost device ended would otherwise pass for ones that the data defeated.
        matrix.check_device()?;
        Ok(results.into_iter().map(|result| result.1).collect())
    }

    pub fn was_cancelled(&self) -> bool {
        self.report().is_break()
    }

    fn report(&self) -> ControlFlow<()> {
        if (self.observer)(StudyProgress { done: self.done.load(Relaxed), total: self.total })
            .is_break()
        {
            self.is_cancelled.store(true, Relaxed);
        }
        if self.is_cancelled.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
