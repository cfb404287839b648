//! The progress bar, which draws only on a terminal, and the end of a fit by Ctrl-C.

use std::ops::ControlFlow;

use fit_core::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nmf_select::StudyProgress;

use crate::interrupt;

pub struct Bar {
    bar: ProgressBar,
    starts: usize,
}

impl Bar {
    /// A bar that fills as a start nears its iteration limit, and vanishes when dropped.
    pub fn new(starts: usize, max_iterations: usize) -> Self {
        let bar = new_bar(max_iterations, "iteration {pos} of at most {len}, {msg}");
        bar.set_message("finding a start");
        interrupt::catch();
        Self { bar, starts }
    }
}

impl Observer for Bar {
    fn observe(&mut self, progress: &Progress) -> ControlFlow<()> {
        let start = match self.starts {
            1 if progress.start == 0 => String::new(),
            1 => format!("start {}, ", progress.start + 1),
            starts => format!("start {} of {starts}, ", progress.start + 1),
        };
        // A fit of small data can go beyond the default limit.
        self.bar.set_length(self.bar.length().unwrap_or(0).max(progress.iteration as u64));
        self.bar.set_position(progress.iteration as u64);
        self.bar.set_message(format!("{start}objective {:.5e}", progress.objective));
        carry_on()
    }
}

/// A bar that counts fits as they end, and vanishes when dropped.
pub fn counting_fits() -> impl Fn(StudyProgress) -> ControlFlow<()> + Sync {
    let bar = new_bar(0, "{pos} of {len} fits");
    move |study_progress| {
        bar.update(|state| {
            state.set_len(study_progress.total as u64);
            state.set_pos(study_progress.done as u64);
        });
        carry_on()
    }
}

fn carry_on() -> ControlFlow<()> {
    if interrupt::was_pressed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn new_bar(length: usize, text: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{elapsed:>4}} {{bar:30}} {text}"))
        .expect("the template is well formed");
    ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}
