//! The best weights of one row under a β-divergence, by Newton's method with bounds.
//!
//! Multiplicative updates would take hundreds of passes to settle. A few of them get the sizes
//! right; then each step minimises the quadratic model over non-negative weights exactly.

use linalg_core::{ActiveSet, Matrix, MissingMask, Real, RowDivergence, Thin, dot, sweep};

use crate::{Costs, Loss, PriorPenalty};

const MULTIPLICATIVE_STEPS: usize = 6;
const MAX_NEWTON_STEPS: usize = 100;
const MAX_STEP_TRIALS: usize = 30;

/// No step takes the model of a positive entry below this fraction of its value. The quadratic model
/// cannot see the pole at zero, and Newton's method climbs out of it only by doubling.
const RETAINED_FRACTION: f64 = 0.1;

/// The Hessian is only corrected, not recomputed, for as long as each step gains at most this fraction of the one before.
const FAST_PROGRESS: f64 = 0.3;

/// What all rows share.
#[derive(Clone, Debug)]
pub(crate) struct RowProblem {
    loss: Loss,
    costs: Costs,
    basis_sums: Vec<f64>,
    /// The columns of the data in which some component is not zero.
    covered: Vec<bool>,
    /// The basis in `f64`, if it is not already.
    wide_basis: Option<Thin<f64>>,
}

impl RowProblem {
    pub fn new<T: Real>(basis: &Thin<T>, loss: Loss, costs: Costs) -> Self {
        let covered =
            (0..basis.nrows()).map(|i| basis.row(i).iter().any(|&v| v > T::ZERO)).collect();
        let wide_basis = (T::EPSILON > f64::EPSILON).then(|| Thin::from_mat(basis.as_mat()));
        Self { loss, costs, wide_basis, basis_sums: basis.column_sums(), covered }
    }

    /// The `prior` applies to the rows that have both observed and missing values.
    pub fn solve<T: Real>(
        &self,
        x: &Matrix<'_, T>,
        missing_mask: Option<&MissingMask>,
        basis: &Thin<T>,
        prior: Option<&PriorPenalty>,
    ) -> Thin<T> {
        let observed_sums =
            missing_mask.map(|missing_mask| (missing_mask, missing_mask.observed_sums(basis)));
        let mut weights = Thin::zeros(x.nrows(), basis.ncols());
        sweep(x.row_chunks(64 * basis.stride()), weights.view_mut(), |rows, mut block| {
            let mut solver = RowSolver::new(self, basis);
            let mut wide_solver = None;
            for (local, row) in rows.enumerate() {
                let out = block.row_mut(local);
                let row_sums = observed_sums
                    .as_ref()
                    .filter(|(missing_mask, _)| missing_mask.missing_in(row) > 0);
                let row_sums = row_sums.map(|(_, sums)| sums.row(row));
                let prior = prior.filter(|_| {
                    row_sums.is_some() && missing_mask.is_some_and(|mask| mask.observed_in(row) > 0)
                });
                solver.solve(out, x, row, (row_sums, prior));
                if let Some(wide_basis) =
                    self.wide_basis.as_ref().filter(|_| solver.is_lost_in_rounding())
                {
                    wide_solver.get_or_insert_with(|| RowSolver::new(self, wide_basis)).solve(
                        out,
                        x,
                        row,
                        (row_sums, prior),
                    );
                }
            }
        });
        weights
    }
}

/// Buffers for one row at a time, all in units of that row's largest entry.
struct RowSolver<'a, T> {
    problem: &'a RowProblem,
    divergence: RowDivergence<'a, T>,
    active_set: ActiveSet,
    costs: Costs,
    /// With the row's largest entry.
    prior: Option<(&'a PriorPenalty, f64)>,
    /// The last point evaluated, and the objective and its gradient `denominator − numerator` there.
    weights: Vec<f64>,
    objective: f64,
    numerator: Vec<f64>,
    denominator: Vec<f64>,
    hessian: Vec<f64>,
    /// Where the current step began, and where it would end at full length.
    origin: Vec<f64>,
    origin_gradient: Vec<f64>,
    origin_model: Vec<T>,
    target: Vec<f64>,
    linear_term: Vec<f64>,
}

impl<'a, T: Real> RowSolver<'a, T> {
    fn new(problem: &'a RowProblem, basis: &'a Thin<T>) -> Self {
        let component_count = basis.ncols();
        Self {
            problem,
            divergence: RowDivergence::new(problem.loss.beta(), basis, &problem.basis_sums),
            active_set: ActiveSet::new(component_count),
            costs: problem.costs.clone(),
            prior: None,
            weights: vec![0.0; component_count],
            objective: 0.0,
            numerator: vec![0.0; component_count],
            denominator: vec![0.0; component_count],
            hessian: vec![0.0; component_count * component_count],
            origin: vec![0.0; component_count],
            origin_gradient: vec![0.0; component_count],
            origin_model: Vec::new(),
            target: vec![0.0; component_count],
            linear_term: vec![0.0; component_count],
        }
    }

    /// `row_sums` are those of the basis over the row's observed columns, if it has missing values.
    fn solve<U: Real>(
        &mut self,
        out: &mut [U],
        x: &Matrix<'_, U>,
        row: usize,
        (row_sums, prior): (Option<&[U]>, Option<&'a PriorPenalty>),
    ) {
        for (j, sum) in self.divergence.basis_sums().iter_mut().enumerate() {
            *sum = row_sums.map_or(self.problem.basis_sums[j], |sums| sums[j].to_f64());
        }
        let data_scale = self.divergence.load(x, row, &self.problem.covered);
        if data_scale == 0.0 {
            self.objective = f64::INFINITY;
            if let Some(prior) = prior {
                self.solve_zero_row(prior);
                out.iter_mut().zip(&self.weights).for_each(|(out, w)| *out = U::from_f64(*w));
            }
            return;
        }
        self.prior = prior.map(|prior| (prior, data_scale));
        let per_weight = data_scale.powf(1.0 - self.problem.loss.beta());
        for (j, (l1, l2)) in self.costs.l1.iter_mut().zip(&mut self.costs.l2).enumerate() {
            let scaled = |cost: f64, scale: f64| if cost > 0.0 { cost * scale } else { 0.0 };
            *l1 = scaled(self.problem.costs.l1[j], per_weight);
            *l2 = scaled(self.problem.costs.l2[j], per_weight * data_scale);
        }
        self.approach();
        self.converge();
        out.iter_mut().zip(&self.weights).for_each(|(out, w)| *out = U::from_f64(w * data_scale));
    }

    /// Where every observed count is zero the loss is linear, so with the prior the problem is quadratic.
    fn solve_zero_row(&mut self, prior: &PriorPenalty) {
        let (size, costs) = (self.weights.len(), &self.problem.costs);
        self.hessian.copy_from_slice(&prior.precision);
        for (j, sum) in self.divergence.basis_sums().iter().enumerate() {
            self.hessian[j * size + j] += costs.l2[j];
            self.linear_term[j] = prior.linear[j] - sum - costs.l1[j];
        }
        self.weights.fill(0.0);
        self.active_set.minimize(&mut self.weights, &self.hessian, &self.linear_term, T::EPSILON);
    }

    /// Whether the last row fits so closely that what the solve left ungained, one unit of
    /// rounding, could be a noticeable fraction of its loss.
    fn is_lost_in_rounding(&self) -> bool {
        let constant = self.prior.map_or(0.0, |(prior, scale)| prior.constant / scale);
        self.objective + constant <= 200.0 * self.rounding()
    }

    /// The rounding error of the objective, whose terms are of size Σyᵝ.
    fn rounding(&self) -> f64 {
        T::EPSILON * dot(&self.weights, &self.denominator)
    }

    /// Multiplicative steps from equal fractions of the row's total.
    fn approach(&mut self) {
        let total: f64 = self.divergence.data().iter().map(|value| value.to_f64()).sum();
        let fraction = total / self.weights.len() as f64;
        for (weight, &sum) in self.weights.iter_mut().zip(&*self.divergence.basis_sums()) {
            *weight = if sum > 0.0 { fraction / sum } else { 0.0 };
        }
        let exponent = self.problem.loss.multiplicative_exponent(self.costs.has_l2());
        // Their task is to share the total out, which takes fewer steps among few weights.
        for _ in 0..MULTIPLICATIVE_STEPS.min(2 * self.weights.len() - 1) {
            self.divergence.differentiate(
                &mut self.numerator,
                &mut self.denominator,
                &self.weights,
            );
            for (j, weight) in self.weights.iter_mut().enumerate() {
                let denominator =
                    self.denominator[j] + self.costs.l1[j] + self.costs.l2[j] * *weight;
                let ratio = self.numerator[j] / denominator.max(f64::MIN_POSITIVE);
                *weight *= if exponent == 1.0 { ratio } else { ratio.powf(exponent) };
            }
        }
        self.evaluate();
    }

    fn converge(&mut self) {
        let (mut last_decrease, mut is_hessian_stale) = (f64::INFINITY, true);
        for _ in 0..MAX_NEWTON_STEPS {
            if is_hessian_stale {
                self.update_hessian();
            }
            let decrease = self.aim();
            let rounding = self.rounding();
            if decrease <= rounding {
                return self.weights.copy_from_slice(&self.target);
            }
            if !self.search(decrease, rounding) {
                return;
            }
            is_hessian_stale = decrease > FAST_PROGRESS * last_decrease || !self.correct_hessian();
            last_decrease = decrease;
        }
    }

    fn evaluate(&mut self) {
        self.objective =
            self.divergence.evaluate(&mut self.numerator, &mut self.denominator, &self.weights);
        let costs = self.costs.l1.iter().zip(&self.costs.l2);
        for ((denominator, weight), (l1, l2)) in
            self.denominator.iter_mut().zip(&self.weights).zip(costs)
        {
            self.objective += weight * (l1 + 0.5 * l2 * weight);
            *denominator += l1 + l2 * weight;
        }
        if let Some((prior, scale)) = self.prior {
            for (j, row) in prior.precision.chunks_exact(self.weights.len()).enumerate() {
                let product = scale * dot(row, &self.weights);
                self.objective += self.weights[j] * (0.5 * product - prior.linear[j]);
                self.denominator[j] += product;
                self.numerator[j] += prior.linear[j];
            }
        }
    }

    fn update_hessian(&mut self) {
        self.divergence.hessian(&mut self.hessian);
        let diagonal = self.hessian.iter_mut().step_by(self.weights.len() + 1);
        for (entry, l2) in diagonal.zip(&self.costs.l2) {
            // It was summed in `T`; this keeps rounding from making it indefinite.
            *entry = *entry * (1.0 + 16.0 * T::EPSILON) + l2;
        }
        if let Some((prior, scale)) = self.prior {
            prior.add_precision(&mut self.hessian, scale);
        }
    }

    /// Makes the Hessian agree with the change of gradient along the last step (the BFGS update),
    /// and returns whether the curvature there allowed it.
    fn correct_hessian(&mut self) -> bool {
        let component_count = self.weights.len();
        let (step, change, predicted) =
            (&mut self.origin, &mut self.origin_gradient, &mut self.linear_term);
        for j in 0..component_count {
            step[j] = self.weights[j] - step[j];
            change[j] = self.denominator[j] - self.numerator[j] - change[j];
        }
        for (predicted, row) in predicted.iter_mut().zip(self.hessian.chunks_exact(component_count))
        {
            *predicted = dot(row, step);
        }
        let (actual, expected) = (dot(change, step), dot(predicted, step));
        if !(actual > 0.1 * expected && expected > 0.0) {
            return false;
        }
        for (j, row) in self.hessian.chunks_exact_mut(component_count).enumerate() {
            let (of_change, of_predicted) = (change[j] / actual, predicted[j] / expected);
            for ((entry, change), predicted) in row.iter_mut().zip(&*change).zip(&*predicted) {
                *entry += of_change * change - of_predicted * predicted;
            }
        }
        true
    }

    /// Puts the minimum of the quadratic model in `target`, and returns the first-order decrease.
    fn aim(&mut self) -> f64 {
        let rows = self.hessian.chunks_exact(self.weights.len());
        for (j, (term, row)) in self.linear_term.iter_mut().zip(rows).enumerate() {
            *term = dot(row, &self.weights) + self.numerator[j] - self.denominator[j];
        }
        self.target.copy_from_slice(&self.weights);
        self.active_set.descend(&mut self.target, &self.hessian, &self.linear_term, 2);
        self.active_set.minimize(&mut self.target, &self.hessian, &self.linear_term, T::EPSILON);
        let decrease = |j: usize| {
            (self.numerator[j] - self.denominator[j]) * (self.target[j] - self.weights[j])
        };
        (0..self.weights.len()).map(decrease).sum()
    }

    /// Moves towards `target` as far as is safe and pays, and returns whether any of the way did.
    fn search(&mut self, decrease: f64, rounding: f64) -> bool {
        let before = self.objective;
        self.origin.copy_from_slice(&self.weights);
        for ((slope, denominator), numerator) in
            self.origin_gradient.iter_mut().zip(&self.denominator).zip(&self.numerator)
        {
            *slope = denominator - numerator;
        }
        self.origin_model.clear();
        self.origin_model.extend_from_slice(self.divergence.model());
        let mut length = 1.0;
        for _ in 0..MAX_STEP_TRIALS {
            for ((weight, origin), target) in
                self.weights.iter_mut().zip(&self.origin).zip(&self.target)
            {
                *weight = (1.0 - length) * origin + length * target;
            }
            self.evaluate();
            if self.objective <= before - 1e-4 * length * decrease + 8.0 * rounding
                && !self.nears_pole()
            {
                return true;
            }
            length *= if length == 1.0 { 1.0 - 1.5 * RETAINED_FRACTION } else { 0.5 };
        }
        self.weights.copy_from_slice(&self.origin);
        false
    }

    fn nears_pole(&self) -> bool {
        let (data, fraction) = (self.divergence.data(), T::from_f64(RETAINED_FRACTION));
        let models = self.divergence.model().iter().zip(&self.origin_model);
        // No early exit, so that it vectorises.
        models.zip(data).fold(false, |actual, ((&now, &before), &x)| {
            actual | ((now < fraction * before) & (now < fraction * x))
        })
    }
}
