//! What one stage minimises, and the steps that both solvers share.

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::{Merge, Quadratic, Thin, columns_mut, inner_product};
use nmf_core::Factors;

use crate::source::RowSource;
use crate::tiles::{Constraint, Tiles};
use crate::volume::Penalty;

/// Steps on one factor for each product with the data.
pub(crate) const INNER_STEPS: usize = 10;

/// In units that make the data of order 1.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub source: &'a dyn RowSource,
    /// ½‖X‖².
    pub half_square: f64,
    pub constraint: &'a Constraint,
    /// How many of the first components are fixed.
    pub held: usize,
    pub penalty: Penalty,
    /// In an online fit, the samples before this batch.
    pub past: Option<&'a SufficientStatistics>,
}

/// Samples whose weights are frozen. These sums are all that the objective needs of them.
#[derive(Clone, Debug)]
pub(crate) struct SufficientStatistics {
    /// WᵀW.
    pub gram: Thin<f64>,
    /// XᵀW.
    pub projected: Thin<f64>,
}

/// A pair of factors.
#[derive(Clone)]
pub(crate) struct PairSummary {
    pub w: Tiles,
    /// WᵀW.
    pub w_gram: Mat<f64>,
    pub ht: Thin<f64>,
}

impl PairSummary {
    pub fn new(w: &Thin<f64>, ht: Thin<f64>) -> Self {
        Self { w_gram: w.gram(), w: Tiles::from_thin(w), ht }
    }

    pub fn to_factors(&self) -> Factors<f64> {
        Factors { w: self.w.to_thin(), ht: self.ht.clone() }
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        self.w.exchange(state);
        state.each(columns_mut(&mut self.w_gram));
        state.matrices([&mut self.ht]);
    }
}

/// The two terms of the objective.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ObjectiveTerms {
    pub reconstruction_error: f64,
    pub volume: f64,
}

impl ObjectiveTerms {
    pub fn total(self) -> f64 {
        self.reconstruction_error + self.volume
    }
}

impl Problem<'_> {
    /// Differences of the objective within this mean nothing.
    pub fn rounding(&self) -> f64 {
        16.0 * f64::EPSILON * (self.half_square + 16.0 * self.penalty.lambda)
    }

    pub fn terms(&self, pair: &PairSummary) -> ObjectiveTerms {
        self.terms_given(pair, &self.projected(pair))
    }

    /// WᵀW over all the samples, from that of the present ones.
    pub fn global_gram(&self, gram: &Mat<f64>) -> Mat<f64> {
        self.past.map_or_else(|| gram.clone(), |past| gram + past.gram.as_mat())
    }

    /// XᵀW over all the samples.
    pub fn projected(&self, pair: &PairSummary) -> Thin<f64> {
        let mut projected = self.source.transposed_times(&pair.w.to_thin());
        if let Some(past) = self.past {
            projected.merge(past.projected.clone());
        }
        projected
    }

    /// Improves H by HALS, and returns the terms after that.
    pub fn update_components(&self, pair: &mut PairSummary) -> ObjectiveTerms {
        let projected = self.projected(pair);
        let gram =
            self.global_gram(&pair.w_gram) + self.penalty.components_slope(pair.ht.gram().as_ref());
        let quadratic = Quadratic::new(gram.as_ref()).holding_first(self.held);
        pair.ht.update_blocks(
            || (),
            |rows, ht, ()| quadratic.descend(ht, projected.rows(rows), INNER_STEPS),
        );
        self.terms_given(pair, &projected)
    }

    /// `projected` is XᵀW.
    fn terms_given(&self, pair: &PairSummary, projected: &Thin<f64>) -> ObjectiveTerms {
        let (w_gram, h_gram) = (self.global_gram(&pair.w_gram), pair.ht.gram());
        let w_gram = w_gram.as_ref();
        ObjectiveTerms {
            reconstruction_error: self.half_square - pair.ht.sum_pairs(projected, |a, b| a * b)
                + 0.5 * inner_product(w_gram, h_gram.as_ref()),
            volume: self.penalty.of_weights(w_gram) + self.penalty.of_components(h_gram.as_ref()),
        }
    }
}
