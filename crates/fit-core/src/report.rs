//! What a fit says about itself.

use serde::{Deserialize, Serialize};

use crate::Stop;

/// The course of one start.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Which start this was, from 0.
    pub start: usize,
    /// The objective at the start and after each iteration.
    pub history: Vec<f64>,
    /// Why it ended.
    pub stop: Stop,
}

impl Run {
    /// The number of iterations.
    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    /// The last objective.
    pub fn objective(&self) -> f64 {
        self.history[self.iterations()]
    }
}

/// How a fit went. `W` is the method's type of warning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report<W> {
    /// The objective of the returned result. A finishing step can put it below the last of `history`.
    pub objective: f64,
    /// Of the best start: the objective at the start and after each iteration.
    pub history: Vec<f64>,
    /// The number of iterations of the best start.
    pub iterations: usize,
    /// Why the best start ended, or why the remaining ones were not run.
    pub stop: Stop,
    /// Which start was best, from 0.
    pub best_start: usize,
    /// The last objective of each start that ran.
    pub start_objectives: Vec<f64>,
    /// The time the whole fit took.
    pub seconds: f64,
    /// What deserves a look before the result is trusted.
    pub warnings: Vec<W>,
}

impl<W> Report<W> {
    /// Whether the fit reached a goal, rather than being cut short.
    pub fn converged(&self) -> bool {
        self.stop.is_converged()
    }
}

/// The names of the first dozen `indices`, for a message.
pub fn list_names(indices: &[usize], name: &dyn Fn(usize) -> String) -> String {
    const SHOWN: usize = 12;
    let mut names: Vec<String> = indices.iter().take(SHOWN).map(|&index| name(index)).collect();
    names.extend((indices.len() > SHOWN).then(|| format!("{} more", indices.len() - SHOWN)));
    match names.split_last() {
        Some((last, earlier @ [_, ..])) => format!("{} and {last}", earlier.join(", ")),
        _ => names.concat(),
    }
}
