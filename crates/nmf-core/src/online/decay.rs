//! How fast running sums let go of earlier batches.

use fit_core::{OptionError, State};

/// By default a batch counts as this power of the rows seen up to it. Early batches were explained
/// by poor components, so they must fade; but ever more slowly, so that the noise averages out.
const RECENCY: i32 = 5;

/// Rows for each component that count as seen already, or a stream of single rows would at first
/// remember fewer rows than it has components.
const HEAD_START: f64 = 30.0;

/// The weight of the past in running sums (Mairal, Bach, Ponce and Sapiro, 2010).
#[derive(Clone, Copy, Debug, Default)]
pub struct DecaySchedule {
    /// The rows after which a batch counts half. With `None` the memory grows with the stream.
    pub half_life: Option<f64>,
    seen: u64,
    remembered: f64,
}

impl DecaySchedule {
    /// Rejects a half-life that is negative or NaN.
    pub fn check(&self) -> Result<(), OptionError> {
        match self.half_life {
            Some(value) if value.is_nan() || value < 0.0 => {
                Err(OptionError { name: "half_life", requirement: "zero or more", value })
            }
            _ => Ok(()),
        }
    }

    /// Counts a batch of `rows` for a model of this `component_count`, and returns what to multiply the sums by
    /// before adding it.
    pub fn advance(&mut self, rows: usize, component_count: usize) -> f64 {
        let before = self.seen as f64 + HEAD_START * component_count as f64;
        self.seen += rows as u64;
        let retained = match self.half_life {
            Some(half_life) => (-(rows as f64) / half_life).exp2(),
            None => (before / (before + rows as f64)).powi(RECENCY),
        };
        self.remembered = retained * self.remembered + rows as f64;
        retained
    }

    /// The same rule, before any rows.
    pub(crate) fn restarted(self) -> Self {
        Self { half_life: self.half_life, ..Self::default() }
    }

    /// Records that the sums were emptied.
    pub(crate) fn clear_memory(&mut self) {
        self.remembered = 0.0;
    }

    /// Calls `learn`, whose rows join the sums but do not count as seen a second time.
    pub(crate) fn replay<R>(&mut self, learn: impl FnOnce(&mut Self) -> R) {
        let seen = self.seen;
        learn(self);
        self.seen = seen;
    }

    /// How many rows there have been.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// How many rows the sums stand for.
    pub fn remembered(&self) -> f64 {
        self.remembered
    }

    /// Saves or loads the counts.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.seen);
        state.value(&mut self.remembered);
    }
}
