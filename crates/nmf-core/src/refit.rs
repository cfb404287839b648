//! What the choice of k and consensus need from an NMF, whichever crate defines it.

use fit_core::{Estimator, Stop, Stored};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Observed, Real, Thin};
use nmf_init::{Factors, Start};

use crate::views::RowIndices;
use crate::{Factorization, Fit, KnownFactors, Loss, Method, Model, NmfError};

/// An NMF that can be fitted repeatedly, with changes. Every NMF's builder is one.
pub trait Refit: Estimator<Error: From<NmfError>> + Clone {
    /// The method's own model.
    type Model<T: Real>: Stored + Send;

    /// Whether a fit with missing values costs about as much as one without. If not, the choice of k
    /// holds out whole rows of complete data.
    const HAS_FAST_MASKED_FIT: bool = false;

    /// k.
    fn component_count(&self) -> usize;

    /// The loss that it minimizes.
    fn loss_function(&self) -> Loss {
        Loss::Frobenius
    }

    /// The same with another k, and without any warm start.
    fn with_component_count(&self, component_count: usize) -> Self;

    /// Its warm start and fixed components.
    fn known_factors(&self) -> &KnownFactors;

    /// The same with another warm start and other fixed components.
    fn with_known_factors(self, known: KnownFactors) -> Self;

    /// The same from one random start.
    fn with_random_start(&self, seed: u64) -> Self;

    /// The same, for data that are these `rows` of the caller's, in ascending order. Only a model
    /// that knows something about particular rows needs to implement it.
    fn with_row_indices(&self, _rows: &[usize]) -> Self {
        self.clone()
    }

    /// The same, as one of `fit_count` fits that share any budget for restarts and a tighter test.
    fn with_shared_budget(&self, _fit_count: usize) -> Self {
        self.clone()
    }

    /// The parts of a `fit` that every NMF has.
    fn get_solution<T: Real>(fit: &Self::Fit<T>) -> Solved<T>;

    /// Makes `components` (k × p) that were pieced together from several fits of `x` ones that this
    /// model could have. Most models allow any.
    fn reconcile<T: Real>(&self, _x: &Observed<'_, T>, components: Mat<T>) -> Mat<T> {
        components
    }

    /// The model with these `components` (k × p), and the weights that it gives the rows of `x`.
    fn fit_weights<T: Real>(
        &self,
        x: &Observed<'_, T>,
        components: MatRef<'_, T>,
    ) -> Result<Weighted<T, Self>, Self::Error>;
}

/// A model, and the weights (n × k) of some data under it.
pub type Weighted<T, P> = (<P as Refit>::Model<T>, Mat<T>);

/// The result of any NMF.
pub struct Solved<T: Real> {
    /// In the units of the data.
    pub factors: Factors<T>,
    /// The value that the fit minimised.
    pub objective: f64,
    /// Why it ended.
    pub stop: Stop,
}

impl<T: Real> Solved<T> {
    /// From `W` (n × k), `H` (k × p) and the report of a fit.
    pub fn new<U: Real, W>(
        weights: MatRef<'_, T>,
        components: MatRef<'_, U>,
        report: &fit_core::Report<W>,
    ) -> Self {
        let factors =
            Factors { w: Thin::from_mat(weights), ht: Thin::from_mat(components.transpose()) };
        Self { factors, objective: report.objective, stop: report.stop }
    }
}

impl<M: Method + Clone> Refit for Factorization<M> {
    type Model<T: Real> = Model<T>;

    const HAS_FAST_MASKED_FIT: bool = true;

    fn component_count(&self) -> usize {
        self.options.rank
    }

    fn loss_function(&self) -> Loss {
        self.options.loss
    }

    fn with_component_count(&self, component_count: usize) -> Self {
        let mut changed = self.clone();
        changed.known.warm_start = None;
        changed.options.rank = component_count;
        changed
    }

    fn known_factors(&self) -> &KnownFactors {
        &self.known
    }

    fn with_known_factors(self, known: KnownFactors) -> Self {
        Self { known, ..self }
    }

    fn with_random_start(&self, seed: u64) -> Self {
        self.clone().start(Start::Random).best_of(1).seed(seed)
    }

    fn with_row_indices(&self, rows: &[usize]) -> Self {
        Self { row_indices: RowIndices::Listed(rows.into()), ..self.clone() }
    }

    fn with_shared_budget(&self, fit_count: usize) -> Self {
        Self { budget_fraction: 1.0 / fit_count.max(1) as f64, ..self.clone() }
    }

    fn get_solution<T: Real>(fit: &Fit<T>) -> Solved<T> {
        Solved::new(fit.weights.as_ref(), fit.model.components(), &fit.report)
    }

    fn fit_weights<T: Real>(
        &self,
        x: &Observed<'_, T>,
        components: MatRef<'_, T>,
    ) -> Result<(Model<T>, Mat<T>), NmfError> {
        let mut estimator = self
            .with_random_start(self.options.seed)
            .fixed_components(components)
            .final_solve(true);
        // The final solve needs nothing from the iterations, unless a penalty or the prior for missing
        // values depends on the weights. A method with a penalty or coupled rows of its own has no final solve.
        if x.missing_mask().is_none()
            && self.options.penalty.components.l1 == 0.0
            && self.method.declarations().has_plain_rows()
        {
            estimator = estimator.max_iterations(0);
        }
        estimator.fit(x).map(|fit| (fit.model, fit.weights))
    }
}
