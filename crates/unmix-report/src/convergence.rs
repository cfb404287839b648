//! How a fit went.

use crate::{Axis, Card, Chart, Layout, Section, Series, Style};

/// The course of a fit.
pub struct Convergence<'a> {
    /// The objective at the start and after each iteration. It can be empty.
    pub history: &'a [f64],
    /// The objective at which each start ended.
    pub starts: &'a [f64],
    /// The iterations at which the objective itself was changed.
    pub stages: &'a [usize],
}

impl Convergence<'_> {
    /// The objective, its steps, and the starts if there are several.
    pub fn section(&self) -> Section {
        let mut cards = Vec::new();
        if !self.history.is_empty() {
            let axis = Axis::suiting("", self.history.iter().copied());
            let chart = Chart::new(
                Axis::integer("iteration"),
                axis,
                [Series::numbered(Style::Line, 0, self.history)],
            )
            .marked(self.stages.iter().map(|&stage| stage as f64));
            cards.push(Card::new("Objective", chart));
        }
        // The objective looks flat long before a fit ends. Its steps show whether it still moved.
        let steps = (1..self.history.len())
            .filter(|iteration| !self.stages.contains(iteration))
            .map(|index| (index as f64, (self.history[index] - self.history[index - 1]).abs()))
            // A trial step that is discarded changes nothing.
            .filter(|&(_, step)| step > 0.0);
        if steps.clone().next().is_some() {
            let chart = Chart::new(
                Axis::integer("iteration").including(0.0),
                Axis::logarithmic(""),
                [Series::new(Style::Line, steps)],
            );
            cards.push(Card::new("Change in each iteration", chart));
        }
        if self.starts.len() > 1 {
            let ends = Series::numbered(Style::Dots, 1, self.starts);
            let chart = Chart::new(Axis::integer("start"), Axis::linear(""), [ends]);
            cards.push(Card::new("Final objective of each start", chart));
        }
        let staged = "At each dashed line a new stage begins, with an objective of its own.";
        Section::new("Convergence", Layout::Charts, cards)
            .note((!self.stages.is_empty()).then(|| staged.into()))
    }
}
