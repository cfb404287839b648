//! Updates that are written for a block of rows of a factor.

use linalg_core::{Real, ThinMut, ThinRef};
use nmf_init::Factors;

use super::fused::FusedPasses;
use super::least_squares;
use crate::{
    Alternation, Costs, Declarations, FactorViews, Loss, Method, NmfError, Problem, RowSubproblem,
    Side, Style, Subproblem,
};

/// How often a rule is applied to each factor for one batch of an online fit.
const ONLINE_UPDATE_COUNT: usize = 3;

/// An update for the squared error. It is written once, and applied to `W` and to `Hᵀ` in turn.
pub trait Rule: Sync {
    /// How the driver should treat the rule.
    const STYLE: Style = Style { extrapolated: true, multiplicative: false };

    /// How its problem differs from plain NMF's.
    const DECLARATIONS: Declarations = Declarations::PLAIN;

    /// Lowers `½wᵀGw − (c − cost)ᵀw`, plus any penalty of the rule's own, for each row `w` of `rows`,
    /// within the declared sign. `c` is the same row of `cross`; `G` and the costs are in `subproblem`.
    fn update<T: Real>(
        &self,
        rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        subproblem: &Subproblem<T>,
    );

    /// The same for one row that has a `G` of its own, because of its missing values. By default
    /// that is `update` on a block of one row, which is correct but slow.
    fn update_row(&self, row: &mut [f64], subproblem: RowSubproblem<'_>) {
        subproblem.update_as_block(row);
    }

    /// The rule's own penalty, which is added to `½‖X − WH‖²`. Declare it in `DECLARATIONS`.
    ///
    /// It must not change when the components are reordered, or when scale moves from a column of
    /// `W` to its row of `H`: without that, the factors would drift to dodge it.
    fn penalty<T: Real>(&self, _factors: FactorViews<'_, T>) -> f64 {
        0.0
    }

    /// Adds any part of that penalty that is the same L1 or L2 cost for every row of the factor on
    /// `side`. It is called once for each half-step, and the result is in the subproblem's quadratic.
    fn add_costs<T: Real>(&self, _costs: &mut Costs, _side: Side, _factors: FactorViews<'_, T>) {}
}

impl<R: Rule> Method for R {
    fn handles_missing(&self) -> bool {
        true
    }

    fn handles_distributed(&self) -> bool {
        !R::DECLARATIONS.couples_rows
    }

    fn style(&self, loss: Loss) -> Result<Style, NmfError> {
        if loss.is_frobenius() { Ok(R::STYLE) } else { Err(NmfError::UnsupportedLoss { loss }) }
    }

    fn declarations(&self) -> Declarations {
        R::DECLARATIONS
    }

    fn compute_penalty<T: Real>(&self, factors: FactorViews<'_, T>) -> f64 {
        let penalty = self.penalty(factors);
        let is_declared = R::DECLARATIONS.has_penalty || penalty == 0.0;
        assert!(is_declared, "a rule that has a `penalty` must declare `with_penalty`");
        penalty
    }

    fn begin<'a, T: Real>(
        &'a self,
        problem: &'a Problem<'a, T>,
        start: Factors<T>,
    ) -> Box<dyn Alternation<T> + 'a> {
        let objective = problem.compute_objective_of(self, &start);
        least_squares(
            problem,
            FusedPasses::new(self, problem, start.component_count()),
            start,
            objective,
        )
    }

    fn update_online<T: Real>(
        &self,
        mut rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        subproblem: &Subproblem<T>,
    ) {
        (0..ONLINE_UPDATE_COUNT).for_each(|_| self.update(rows.reborrow(), cross, subproblem));
    }
}
