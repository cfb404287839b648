//! The best weights for rows of data, given the components. Each row is solved alone.

use std::cmp::Ordering;

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{
    ActiveSet, Matrix, MissingMask, Observed, ObservedGram, Quadratic, Real, Thin, inverses,
    symmetric_eigen,
};

use crate::newton::RowProblem;
use crate::{Costs, Loss, NmfError, PriorPenalty, Sign, WeightPrior};

/// Components made ready for solving: of unit norm, and in an order of their own.
///
/// Where several weights fit equally well, the order of the components decides between them. So it
/// is taken from the components themselves, and sorting a model's output changes no result.
#[derive(Clone, Debug)]
pub(crate) struct Projection<T: Real> {
    loss: Loss,
    /// As they were given, in the order of the outputs.
    costs: Costs,
    /// For rows with missing values, in the order of the outputs.
    pub prior: Option<WeightPrior>,
    /// What solves instead, for data that need `f64`.
    wide: Option<Box<Projection<f64>>>,
    basis: Thin<T>,
    solver: RowSolver<T>,
    /// For each output column, its column of `basis` and the factor that undoes the unit norm.
    outputs: Vec<(usize, f64)>,
}

#[derive(Clone, Debug)]
enum RowSolver<T: Real> {
    /// With the L2 costs that the quadratic includes.
    LeastSquares(Quadratic<T>, Vec<f64>),
    /// For signed weights, with their L2 costs.
    Unconstrained(Vec<f64>),
    Newton(RowProblem),
}

impl<T: Real> Projection<T> {
    /// `components` is `Hᵀ`; the costs are those of the weights, in the caller's units.
    pub fn new(components: &Thin<T>, loss: Loss, costs: &Costs, weight_sign: Sign) -> Self {
        let mut scales = inverses(&components.column_norms());
        let sums = Vec::from_iter(
            components.column_sums().iter().zip(&scales).map(|(sum, scale)| sum * scale),
        );
        let compare = |&a: &usize, &b: &usize| {
            let get_direction = |j: usize| {
                let scale = scales[j];
                (0..components.nrows())
                    .map(move |i| T::from_f64(components[(i, j)].to_f64() * scale))
            };
            let by_entries =
                || get_direction(a).partial_cmp(get_direction(b)).unwrap_or(Ordering::Equal);
            sums[b].total_cmp(&sums[a]).then_with(by_entries)
        };
        let mut order = Vec::from_iter(0..sums.len());
        order.sort_by(compare);
        // Nothing orders equal components, so the first gets all the weight, unless a penalty divides it.
        let is_free = |j: usize| costs.l1[j] == 0.0 && costs.l2[j] == 0.0;
        let repeats = order
            .array_windows()
            .filter(|[a, b]| is_free(*a) && is_free(*b) && compare(a, b).is_eq());
        let repeats = Vec::from_iter(repeats.map(|[_, later]| *later));
        repeats.into_iter().for_each(|j| scales[j] = 0.0);

        let mut basis = components.select_columns(&order);
        basis.scale_columns(&order.iter().map(|&j| scales[j]).collect::<Vec<_>>());
        let l1 = order.iter().map(|&j| costs.l1[j] * scales[j]).collect();
        let l2 = order.iter().map(|&j| costs.l2[j] * scales[j] * scales[j]).collect();
        let (given, costs) = (costs.clone(), Costs { l1, l2 });
        let solver = if weight_sign == Sign::Any {
            RowSolver::Unconstrained(costs.l2)
        } else if loss.is_frobenius() {
            RowSolver::LeastSquares(costs.quadratic(basis.gram()), costs.l2)
        } else {
            RowSolver::Newton(RowProblem::new(&basis, loss, costs))
        };

        let mut outputs = vec![(0, 0.0); order.len()];
        order.iter().enumerate().for_each(|(position, &j)| outputs[j] = (position, scales[j]));
        Self { loss, costs: given, prior: None, wide: None, basis, solver, outputs }
    }

    /// Solves in `f64` from now on. The arguments are those that it was made from.
    pub fn widen(&mut self, components: &Thin<T>, weight_sign: Sign) {
        self.wide = Some(Box::new(Projection::new(
            &components.cast(),
            self.loss,
            &self.costs,
            weight_sign,
        )));
    }

    pub fn is_widened(&self) -> bool {
        self.wide.is_some()
    }

    pub fn loss(&self) -> Loss {
        self.loss
    }

    pub fn costs(&self) -> &Costs {
        &self.costs
    }

    /// Makes output `j` what output `order[j]` was.
    pub fn reorder(&mut self, order: &[usize]) {
        self.outputs = order.iter().map(|&j| self.outputs[j]).collect();
        self.wide.iter_mut().for_each(|wide| wide.reorder(order));
        self.prior = self.prior.as_ref().map(|prior| prior.reordered(order));
        for costs in [&mut self.costs.l1, &mut self.costs.l2] {
            *costs = order.iter().map(|&j| costs[j]).collect();
        }
    }

    /// The prior, for the weights of `basis`.
    fn create_penalty(&self, prior: &WeightPrior) -> PriorPenalty {
        let mut order = Vec::from_iter(0..self.outputs.len());
        order.sort_by_key(|&j| self.outputs[j].0);
        let scales = inverses(&Vec::from_iter(order.iter().map(|&j| self.outputs[j].1)));
        prior.reordered(&order).scaled(&scales, 1.0).to_penalty()
    }

    /// The weights for checked data `x`.
    pub fn weights(&self, data: &Observed<'_, T>) -> Result<Thin<T>, NmfError> {
        let Some(wide) = &self.wide else { return self.solve(data, self.prior.as_ref()) };
        let values = data.zero_filled().map_indexed::<f64>(|_, _, value| value)?;
        Ok(wide.solve(&data.with_values(values.view()), self.prior.as_ref())?.cast())
    }

    fn solve(
        &self,
        data: &Observed<'_, T>,
        prior: Option<&WeightPrior>,
    ) -> Result<Thin<T>, NmfError> {
        let x = data.zero_filled();
        let prior = data.missing_mask().and(prior).map(|prior| self.create_penalty(prior));
        let prior = prior.as_ref();
        let solved = match (&self.solver, data.missing_mask()) {
            (RowSolver::LeastSquares(quadratic, l2), Some(mask)) => {
                solve_with_missing(x, mask, &self.basis, quadratic, (l2, prior))
            }
            (RowSolver::LeastSquares(quadratic, _), None) => quadratic.solve(x, &self.basis),
            (RowSolver::Unconstrained(l2), mask) => {
                solve_unconstrained(x, mask, &self.basis, (l2, prior))
            }
            (RowSolver::Newton(problem), mask) => problem.solve(x, mask, &self.basis, prior),
        };
        let weights = Thin::from_fn(x.nrows(), self.outputs.len(), |i, j| {
            let (position, scale) = self.outputs[j];
            T::from_f64(solved[(i, position)].to_f64() * scale)
        })
        .with_distribution(x.distribution());
        match weights.column_sums().iter().all(|sum| sum.is_finite()) {
            true => Ok(weights),
            false => Err(NmfError::Overflow { float: T::NAME }),
        }
    }
}

/// The pseudo-inverse of a Gram matrix whose entries were summed from values of type `T`.
pub(crate) fn invert_gram<T: Real>(gram: MatRef<'_, f64>) -> Mat<f64> {
    let (values, axes) = symmetric_eigen(gram);
    let threshold = 4.0 * T::EPSILON * values[0];
    let get_term = |i, j, l: usize| {
        if values[l] > threshold { axes[(i, l)] * axes[(j, l)] / values[l] } else { 0.0 }
    };
    Mat::from_fn(values.len(), values.len(), |i, j| {
        (0..values.len()).map(|l| get_term(i, j, l)).sum()
    })
}

/// Least squares on the observed entries of each row, with the least norm where that has several solutions.
fn solve_unconstrained<T: Real>(
    x: &Matrix<'_, T>,
    mask: Option<&MissingMask>,
    basis: &Thin<T>,
    (l2, prior): (&[f64], Option<&PriorPenalty>),
) -> Thin<T> {
    let size = basis.ncols();
    let complete_gram = basis.gram();
    let invert = |gram: MatRef<'_, f64>| {
        let penalized =
            Mat::from_fn(size, size, |i, j| gram[(i, j)] + if i == j { l2[j] } else { 0.0 });
        invert_gram::<T>(penalized.as_ref())
    };
    let complete_inverse = invert(complete_gram.as_ref());
    let mut weights = x.zeros_with_same_rows(size);
    x.update_rows(basis, &mut weights, |rows, cross, mut block| {
        let mut grams =
            mask.map(|mask| (mask, ObservedGram::new(mask, basis, complete_gram.as_ref())));
        for (local, row) in rows.enumerate() {
            let mut linear = Vec::from_iter(cross.row(local).iter().map(|value| value.to_f64()));
            let incomplete = grams.as_mut().filter(|(mask, _)| mask.missing_in(row) > 0);
            let row_inverse = incomplete.map(|(mask, grams)| {
                let gram = grams.of(mask.pattern_of(row));
                if let Some(prior) = prior.filter(|_| mask.observed_in(row) > 0) {
                    prior.add_precision(gram, 1.0);
                    prior.add_linear(&mut linear);
                }
                invert(MatRef::from_column_major_slice(gram, size, size))
            });
            let inverse = row_inverse.as_ref().unwrap_or(&complete_inverse);
            for (j, weight) in block.row_mut(local).iter_mut().enumerate() {
                *weight = T::from_f64(linalg_core::dot(inverse.col_as_slice(j), &linear));
            }
        }
    });
    weights
}

/// Non-negative least squares on the observed entries of each row. `quadratic` is that of a complete
/// row, and includes the `l2` costs. The `prior` applies to the others, unless they are empty.
pub fn solve_with_missing<T: Real>(
    x: &Matrix<'_, T>,
    missing_mask: &MissingMask,
    basis: &Thin<T>,
    quadratic: &Quadratic<T>,
    (l2, prior): (&[f64], Option<&PriorPenalty>),
) -> Thin<T> {
    let (component_count, complete) = (basis.ncols(), basis.gram());
    let mut weights = Thin::zeros(x.nrows(), component_count);
    x.update_rows(basis, &mut weights, |rows, cross, mut block| {
        // A complete row gets the bits that it would get among other complete rows.
        if rows.clone().any(|row| missing_mask.missing_in(row) == 0) {
            quadratic.minimize(block.reborrow(), cross);
        }
        let mut incomplete: Vec<usize> =
            rows.clone().filter(|&row| missing_mask.missing_in(row) > 0).collect();
        incomplete.sort_by_key(|&row| missing_mask.pattern_of(row));
        let mut grams = ObservedGram::new(missing_mask, basis, complete.as_ref());
        let (mut active_set, mut solved, mut linear) = (
            ActiveSet::new(component_count),
            vec![0.0; component_count],
            vec![0.0; component_count],
        );
        for alike in
            incomplete.chunk_by(|&a, &b| missing_mask.pattern_of(a) == missing_mask.pattern_of(b))
        {
            let gram = grams.of(missing_mask.pattern_of(alike[0]));
            gram.iter_mut()
                .step_by(component_count + 1)
                .zip(l2)
                .for_each(|(entry, l2)| *entry += l2);
            let prior = prior.filter(|_| missing_mask.observed_in(alike[0]) > 0);
            prior.inspect(|prior| prior.add_precision(gram, 1.0));
            for local in alike.iter().map(|row| row - rows.start) {
                for ((linear, cross), cost) in
                    linear.iter_mut().zip(cross.row(local)).zip(quadratic.cost())
                {
                    *linear = cross.to_f64() - cost;
                }
                prior.inspect(|prior| prior.add_linear(&mut linear));
                solved.fill(0.0);
                active_set.descend(&mut solved, gram, &linear, 8);
                active_set.minimize(&mut solved, gram, &linear, 2.0 * T::EPSILON);
                block
                    .row_mut(local)
                    .iter_mut()
                    .zip(&solved)
                    .for_each(|(out, &w)| *out = T::from_f64(w));
            }
        }
    });
    weights
}
