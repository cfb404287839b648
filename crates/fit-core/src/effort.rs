//! Extra work that a fit spends by default, where it is cheap.

/// Objectives within this fraction of each other count as the same minimum.
const AGREEMENT: f64 = 0.005;
/// A plateau is told from convergence by this fraction of the tolerance.
const TIGHTENING: f64 = 0.1;

/// When a fit takes further starts, and a tighter test of convergence. The decisions depend on the
/// objectives and the iteration count alone, so they survive a checkpoint and agree across ranks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effort {
    /// The starts end early once this many have reached the lowest objective. `None` runs them all.
    pub agreeing_starts: Option<usize>,
    /// No factors have a lower objective. 0 if nothing is known.
    pub lower_bound: f64,
    /// For this many iterations, a start that leads the earlier ones gets a tighter test.
    pub tight_iterations: usize,
}

impl Effort {
    /// The stop rule and the number of starts, as they are given.
    pub const NONE: Self = Self { agreeing_starts: None, lower_bound: 0.0, tight_iterations: 0 };

    /// Whether no further work could lower this `objective` by more than 5%.
    fn is_near_bound(&self, objective: f64) -> bool {
        objective <= 1.05 * self.lower_bound
    }

    /// The multiple of the tolerance for a start with this `history`, after starts with `earlier` objectives.
    pub(crate) fn get_tolerance_factor(&self, history: &[f64], earlier: &[f64]) -> f64 {
        let objective = history[history.len() - 1];
        let lowest = earlier.iter().copied().fold(f64::INFINITY, f64::min);
        if objective < (1.0 - AGREEMENT) * lowest {
            let is_tight = history.len() <= self.tight_iterations && !self.is_near_bound(objective);
            if is_tight { TIGHTENING } else { 1.0 }
        } else {
            // A start that is about to confirm an earlier one need not be finished.
            let is_confirming = self.agreeing_starts.is_some()
                && (lowest..=(1.0 + AGREEMENT) * lowest).contains(&objective);
            if is_confirming { TIGHTENING.recip() } else { 1.0 }
        }
    }

    /// Whether starts with these `objectives` leave no reason for another.
    pub(crate) fn is_sufficient(&self, objectives: &[f64]) -> bool {
        let Some(mut required) = self.agreeing_starts else { return false };
        let lowest = objectives.iter().copied().fold(f64::INFINITY, f64::min);
        // Two starts can meet in one poor minimum, but that is far above the bound.
        if lowest <= 1.5 * self.lower_bound {
            required = required.min(2);
        }
        let agreeing =
            objectives.iter().filter(|&&objective| objective <= (1.0 + AGREEMENT) * lowest);
        self.is_near_bound(lowest) || agreeing.count() >= required
    }
}
