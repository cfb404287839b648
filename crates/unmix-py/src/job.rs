//! Running Rust while Python stays responsive.
//!
//! Only the main thread can handle a signal. So a job runs on a pool, and the thread that called waits
//! for it without the interpreter's lock, waking now and then to look for Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;
use fit_core::{Observer, Progress};
use nmf_select::StudyProgress;
use pyo3::prelude::*;

use crate::error::convert_error;
use crate::pool::Pool;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// How long an interrupted job is waited for. It owns what it reads, so one that is in the middle of
/// a long step can be left to end by itself.
const GRACE: Duration = Duration::from_millis(250);

enum Event {
    Iteration(Progress),
    /// Another of many fits has ended.
    Fits(StudyProgress),
    Ended,
}

/// A job's line to the thread that waits for it.
pub struct Link {
    events: Sender<Event>,
    is_observed: bool,
    is_cancelled: Arc<AtomicBool>,
    fits_done: AtomicUsize,
}

impl Link {
    /// For [`nmf_select::StudyObserver`].
    pub fn observe_study(&self, study_progress: StudyProgress) -> ControlFlow<()> {
        let is_news = self.fits_done.fetch_max(study_progress.done, Relaxed) < study_progress.done;
        self.report(is_news.then_some(Event::Fits(study_progress)))
    }

    fn report(&self, event: Option<Event>) -> ControlFlow<()> {
        if let Some(event) = event.filter(|_| self.is_observed) {
            // It fails only when nobody is waiting any more.
            _ = self.events.send(event);
        }
        match self.is_cancelled.load(Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

impl Observer for &Link {
    fn observe(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.report(Some(Event::Iteration(*progress)))
    }
}

/// Runs `job` on this many `threads`. Its error becomes a `ValueError`, unless it is Python's own.
pub fn run<R: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> Result<R> + Send + 'static,
) -> PyResult<R> {
    run_observed(py, threads, None, |_| job())
}

/// The same for a job with iterations, which Ctrl-C cancels and `progress` is called on.
pub fn run_observed<R: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    progress: Option<Py<PyAny>>,
    job: impl FnOnce(&Link) -> Result<R> + Send + 'static,
) -> PyResult<R> {
    let ((events, mut receiver), (results, result)) = (mpsc::channel(), mpsc::sync_channel(1));
    let cancel = Arc::new(AtomicBool::new(false));
    let link = Link {
        events,
        is_observed: progress.is_some(),
        is_cancelled: cancel.clone(),
        fits_done: 0.into(),
    };
    let pool = Pool::take(py, threads)?;
    pool.spawn(move || {
        _ = results.send(panic::catch_unwind(AssertUnwindSafe(|| job(&link))));
        _ = link.events.send(Event::Ended);
    });

    if let Err(interruption) = wait(py, &mut receiver, progress.as_ref()) {
        cancel.store(true, Relaxed);
        py.detach(move || drop(result.recv_timeout(GRACE)));
        return Err(interruption);
    }
    pool.give_back(py);
    let result = result.recv().expect("the job has ended");
    result.unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(convert_error)
}

/// Until the job ends, or a signal or the callback raises an exception.
fn wait(
    py: Python<'_>,
    events: &mut Receiver<Event>,
    progress: Option<&Py<PyAny>>,
) -> PyResult<()> {
    loop {
        let events = &mut *events;
        match (py.detach(move || events.recv_timeout(SIGNAL_INTERVAL)), progress) {
            (Ok(Event::Ended) | Err(RecvTimeoutError::Disconnected), _) => return Ok(()),
            (
                Ok(Event::Iteration(Progress { start, iteration, objective, elapsed, .. })),
                Some(show),
            ) => {
                show.call1(py, (start, iteration, objective, elapsed.as_secs_f64()))?;
            }
            (Ok(Event::Fits(StudyProgress { done, total })), Some(show)) => {
                _ = show.call1(py, (done, total))?
            }
            _ => {}
        }
        py.check_signals()?;
    }
}
