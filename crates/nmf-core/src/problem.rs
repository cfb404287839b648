//! The optimisation problem, as solvers see it: checked, and in units that make it of order 1.

use linalg_core::{Observed, Real, Thin};
use nmf_init::{Factors, NonNegative};

use crate::shrinkage::Shrinkage;
use crate::views::RowIndices;
use crate::{
    Costs, Declarations, Factor, FactorView, FactorViews, Factorization, Loss, Method, NmfError,
    Objective, Options, Pair, Penalty, Side, Strength,
};

/// Minimise `loss(X, WH) + penalty` over `W` and `H` of the declared signs, holding some components fixed.
#[derive(Debug)]
pub struct Problem<'a, T: Real> {
    /// With zeros for any missing values.
    data: NonNegative<'a, T>,
    observed: Observed<'a, T>,
    loss: Loss,
    penalty: Penalty,
    /// Whether the caller asked for it.
    is_penalized: bool,
    /// It replaces the penalty.
    shrinkage: Option<Shrinkage>,
    fixed: usize,
    baseline: f64,
    declarations: Declarations,
    /// For each [`Side`].
    indices: [RowIndices; 2],
}

impl<'a, T: Real> Problem<'a, T> {
    /// `data` holds the values of `x`.
    pub(crate) fn new<M: Method>(
        x: &Observed<'a, T>,
        data: NonNegative<'a, T>,
        estimator: &Factorization<M>,
    ) -> Result<Self, NmfError> {
        let Options { loss, penalty, .. } = estimator.options;
        let fixed = estimator.known.fixed_count();
        let declarations = estimator.method.declarations();
        loss.check_data(x, data.summary())?;
        let (missing, observed_fraction) = (x.missing() as f64, observed_fraction(x, &data));
        let mean = data.mean() / observed_fraction;
        let baseline = match loss.is_frobenius() {
            true => 0.5 * data.summary().sum_of_squares,
            // Each missing value has counted as a zero, whose loss is the mean itself.
            false => data.matrix().divergence_from_constant(loss.beta(), mean) - missing * mean,
        };
        let penalty = penalty.for_data(&data, loss, observed_fraction);
        let observed = x.with_values(data.matrix().clone());
        let row_indices = match &estimator.row_indices {
            RowIndices::From(first) => {
                RowIndices::From(first + data.matrix().distribution().first())
            }
            listed => listed.clone(),
        };
        let problem = Self {
            declarations,
            indices: [row_indices, RowIndices::ALL],
            is_penalized: !penalty.is_none(),
            shrinkage: None,
            penalty,
            data,
            observed,
            loss,
            fixed,
            baseline,
        };
        if !(problem.objective_scale().is_normal() && baseline.is_finite()) {
            return Err(NmfError::Overflow { float: T::NAME });
        }
        Ok(problem)
    }

    /// The same data under the squared error, without penalties.
    pub(crate) fn least_squares(&self) -> Self {
        self.create_least_squares(self.observed.clone(), self.data.clone())
    }

    /// The same problem, whose only penalty is a unit-free L2 one of this `strength`.
    pub(crate) fn with_ridge(self, strength: f64) -> Self {
        let ridge = Penalty { weights: Strength { l1: 0.0, l2: strength }, ..Penalty::default() };
        let observed_fraction = observed_fraction(&self.observed, &self.data);
        Self {
            penalty: ridge.for_data(&self.data, self.loss, observed_fraction),
            is_penalized: false,
            ..self
        }
    }

    pub(crate) fn with_shrinkage(self, shrinkage: Shrinkage) -> Self {
        Self { shrinkage: Some(shrinkage), ..self }
    }

    pub(crate) fn shrinkage(&self) -> Option<&Shrinkage> {
        self.shrinkage.as_ref()
    }

    /// [`least_squares`](Self::least_squares) for other data `x` of this shape, which are of order 1.
    pub(crate) fn least_squares_on<'b>(&self, x: &Observed<'b, T>) -> Problem<'b, T> {
        self.create_least_squares(x.clone(), self.data.with_matrix(x.zero_filled().clone()))
    }

    fn create_least_squares<'b>(
        &self,
        observed: Observed<'b, T>,
        data: NonNegative<'b, T>,
    ) -> Problem<'b, T> {
        let baseline = 0.5 * data.summary().sum_of_squares;
        Problem {
            data,
            observed,
            loss: Loss::Frobenius,
            penalty: Penalty::default(),
            is_penalized: false,
            shrinkage: None,
            fixed: self.fixed,
            declarations: self.declarations,
            indices: self.indices.clone(),
            baseline,
        }
    }

    pub(crate) fn observed_count(&self) -> f64 {
        self.data.entries() - self.observed.missing() as f64
    }

    /// The same problem, for data that are these rows of the caller's.
    pub(crate) fn with_row_indices(self, indices: RowIndices) -> Self {
        Self { indices: [indices, RowIndices::ALL], ..self }
    }

    /// What the method has declared.
    pub fn declarations(&self) -> Declarations {
        self.declarations
    }

    pub(crate) fn get_indices(&self, side: Side) -> &RowIndices {
        &self.indices[side as usize]
    }

    /// `w` and `ht`, with their rows addressed by their indices in the caller's data.
    pub fn view_factors<'f>(&'f self, (w, ht): (&'f Thin<T>, &'f Thin<T>)) -> FactorViews<'f, T> {
        FactorViews {
            weights: FactorView { values: w, indices: self.get_indices(Side::Weights) },
            components: FactorView { values: ht, indices: self.get_indices(Side::Components) },
            data_scale: self.data.data_scale(),
        }
    }

    /// The data, with zeros for any missing values, and their totals.
    pub fn data(&self) -> &NonNegative<'a, T> {
        &self.data
    }

    pub(crate) fn observed(&self) -> &Observed<'a, T> {
        &self.observed
    }

    /// The data with a row for each row of the factor on `side`: `X` or `Xᵀ`.
    pub fn matrix(&self, side: Side) -> Observed<'a, T> {
        match side {
            Side::Weights => self.observed.clone(),
            Side::Components => self.observed.transposed(),
        }
    }

    /// The loss function.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// How many of the first columns of the factor on `side` must not change.
    pub fn held(&self, side: Side) -> usize {
        if side == Side::Components { self.fixed } else { 0 }
    }

    /// The least value for an entry under multiplicative updates, from which it can still grow.
    pub fn floor(&self) -> T {
        let floor = 0.5 * T::EPSILON * self.data.mean().sqrt();
        // From β = 0 down the smallest entries count as much as the largest, and must be in reach.
        let reach = if self.loss.beta() <= 0.0 { 1e-3 * self.data.summary().min } else { floor };
        T::from_f64(floor.min(reach))
    }

    /// The penalty for updating `factor`, the factor on `side`, while `fixed_factor` stays as it is.
    pub fn costs<F: Factor>(&self, side: Side, factor: &F, fixed_factor: &F) -> Costs {
        match &self.shrinkage {
            Some(shrinkage) => shrinkage.costs(side),
            None => self.penalty.costs::<T, F>(side, factor, fixed_factor),
        }
    }

    /// The objective at `factors`, whose `loss` is known.
    pub fn with_penalty(&self, loss: f64, factors: &impl Pair<T>) -> Objective {
        let penalty = match &self.shrinkage {
            Some(shrinkage) => shrinkage.value(factors.parts()),
            None => self.penalty.value(factors.parts()),
        };
        Objective { loss, penalty }
    }

    /// The objective at `factors`, computed afresh.
    pub fn objective(&self, factors: &Factors<T>) -> Objective {
        self.with_penalty(self.loss.between(&self.observed, self.data.summary(), factors), factors)
    }

    /// The same with the penalty of `method` added.
    pub fn compute_objective_of(&self, method: &impl Method, factors: &Factors<T>) -> Objective {
        let mut objective = self.objective(factors);
        objective.penalty += method.compute_penalty(self.view_factors(factors.parts()));
        objective
    }

    /// `½‖X − WH‖²`, whatever the loss.
    pub fn squared_error_loss(&self, factors: &impl Pair<T>) -> f64 {
        self.half_squared_error(factors, factors.overlap(self))
    }

    /// The same, given `⟨X, WH⟩` and `‖WH‖²`.
    pub(crate) fn half_squared_error(&self, factors: &impl Pair<T>, overlap: (f64, f64)) -> f64 {
        let expanded = Factors::<T>::expanded_error(self.data.summary().sum_of_squares, overlap);
        0.5 * expanded.unwrap_or_else(|| factors.squared_distance(self))
    }

    /// `‖X − WH‖ / ‖X‖` for `factors`, whose objective is known; 0 if the data are all zero.
    pub(crate) fn relative_error(&self, factors: &Factors<T>, objective: Objective) -> f64 {
        self.relative_error_from(objective, || self.squared_error_loss(factors))
    }

    /// The same. `half_squared_error` is asked for only if that is not the loss.
    pub(crate) fn relative_error_from(
        &self,
        objective: Objective,
        half_squared_error: impl FnOnce() -> f64,
    ) -> f64 {
        let half_square =
            if self.loss.is_frobenius() { objective.loss } else { half_squared_error() };
        let total = self.data.summary().sum_of_squares;
        if total > 0.0 { (2.0 * half_square / total).sqrt() } else { 0.0 }
    }

    /// What an objective of 1 stands for in the caller's units.
    pub(crate) fn objective_scale(&self) -> f64 {
        self.data.data_scale().powf(self.loss.beta())
    }

    /// The loss of a model that explains nothing: zero for the squared error, else the mean.
    pub(crate) fn baseline(&self) -> f64 {
        self.baseline
    }

    /// About Σxᵝ: the size of the terms that cancel in the loss, and so the scale of its rounding.
    pub fn term_size(&self) -> f64 {
        let (data, beta) = (&self.data, self.loss.beta());
        let by_large_entries = data.summary().sum * data.typical_entry().powf(beta - 1.0);
        by_large_entries.max(data.entries() * data.mean().powf(beta)) + self.baseline
    }

    /// The loss of a fit that is exact but for rounding, and for the floor where the data are zero.
    pub(crate) fn min_loss(&self, component_count: usize) -> f64 {
        let (beta, zeros) =
            (self.loss.beta(), self.data.entries() - self.data.summary().nonzeros as f64);
        let rounding = 2.0 * T::EPSILON * T::EPSILON * self.term_size();
        if self.loss.is_frobenius() || beta < 1.0 {
            return rounding;
        }
        rounding + zeros * (4.0 * component_count as f64 * self.floor().to_f64()).powf(beta) / beta
    }

    /// Whether the caller asked for a penalty.
    pub fn is_penalized(&self) -> bool {
        self.is_penalized
    }

    pub(crate) fn has_one_sided_penalty(&self) -> bool {
        self.depends_on_scale()
            && [self.penalty.weights, self.penalty.components].contains(&Strength::default())
    }

    pub(crate) fn depends_on_scale(&self) -> bool {
        self.penalty.depends_on_scale()
    }
}

fn observed_fraction<T: Real>(x: &Observed<'_, T>, data: &NonNegative<'_, T>) -> f64 {
    1.0 - x.missing() as f64 / data.entries()
}
