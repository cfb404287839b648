//! From a solver's last factors to the result: fixed scale, final weights, fixed order.

use fit_core::Feature;
use linalg_core::faer::Mat;
use linalg_core::{Observed, Real, Thin, falling_order};
use nmf_init::Factors;

use crate::projection::Projection;
use crate::shrinkage::Shrinkage;
use crate::{
    Costs, Declarations, Factorization, Method, Model, NmfError, Problem, Side, WeightPrior,
};

pub(crate) struct Finished<T: Real> {
    pub model: Model<T>,
    pub weights: Mat<T>,
    /// The same result in the solver's units.
    pub scaled: Factors<T>,
    /// What takes each column of the scaled weights to the caller's units.
    pub weight_scales: Vec<f64>,
}

impl<T: Real> Finished<T> {
    /// `x` is the data in the caller's units, and `factors` are in the solver's. `is_widened` says that
    /// they were found in `f64`.
    pub fn new<M: Method>(
        estimator: &Factorization<M>,
        x: &Observed<'_, T>,
        problem: &Problem<'_, T>,
        mut factors: Factors<T>,
        (final_solve, is_widened): (bool, bool),
    ) -> Result<Self, NmfError> {
        let held = problem.held(Side::Components);
        // Multiplicative updates leave their floor where the answer is exactly zero.
        if problem.declarations() == Declarations::PLAIN {
            let column_sums = problem.data().matrix().column_sums();
            factors.ht.update_rows(|column, row| {
                if column_sums[column] == 0.0 {
                    row[held..].fill(T::ZERO);
                }
            });
        }

        let mut costs = problem.costs(Side::Weights, &factors.w, &factors.ht);
        // It becomes the model's prior, which leaves complete rows exact.
        if problem.shrinkage().is_some() {
            costs.l1.fill(0.0);
            costs.l2.fill(0.0);
        }
        let (mut model, of_weights) =
            rescaled_model(estimator, problem.data().data_scale(), &factors.ht, costs)?;

        if is_widened {
            model.projection.widen(&model.components, model.signs.weights);
        }
        if problem.observed().missing_mask().is_some() {
            let loss = problem.objective(&factors).loss;
            model.projection.prior = create_prior(problem, &factors, loss, &of_weights);
        }

        // The weights can be a large part of memory, so no more than two copies live at once.
        let mut w = factors.w;
        if final_solve && problem.declarations().has_plain_rows() {
            drop(w);
            w = model.projection.weights(x)?;
        } else {
            w.scale_columns(&of_weights);
        }

        let order = sort(&mut model, &w.column_norms(), held);
        w = w.select_columns(&order);
        let weights = w.to_mat();

        let weight_scales = Vec::from_iter(order.iter().map(|&j| of_weights[j]));
        w.scale_columns(&Vec::from_iter(weight_scales.iter().map(|scale| scale.recip())));
        let scaled = Factors { w, ht: factors.ht.select_columns(&order) };
        Ok(Self { model, weights, scaled, weight_scales })
    }
}

/// The prior, in the caller's units, of a model whose scaled `factors` have this `loss`. `None` if the
/// caller has chosen a penalty for missing values, or the loss allows no missing values.
pub(crate) fn create_prior<T: Real>(
    problem: &Problem<'_, T>,
    factors: &Factors<T>,
    loss: f64,
    weight_scales: &[f64],
) -> Option<WeightPrior> {
    let has_own_penalty = problem.is_penalized() && problem.observed().missing_mask().is_some();
    if has_own_penalty || !problem.loss().capabilities().supports(Feature::MissingValues) {
        return None;
    }
    let prior = match problem.shrinkage() {
        Some(Shrinkage { strength, means: [mean, _] }) => {
            WeightPrior::isotropic(mean.clone(), *strength)
        }
        None => WeightPrior::estimate((&factors.w, &factors.ht), loss, problem.observed_count())?,
    };
    Some(prior.scaled(weight_scales, problem.objective_scale()))
}

/// The model of the solver's components `ht`, in the caller's units, and what takes each column of
/// the solver's weights there. `costs` are those of the weights, and `data_scale` is that of the data.
pub(crate) fn rescaled_model<T: Real, M: Method>(
    estimator: &Factorization<M>,
    data_scale: f64,
    ht: &Thin<T>,
    Costs { mut l1, mut l2 }: Costs,
) -> Result<(Model<T>, Vec<f64>), NmfError> {
    let (loss, of_components) =
        (estimator.options.loss, component_scales(estimator, data_scale, ht));
    let of_weights: Vec<f64> = of_components.iter().map(|scale| data_scale / scale).collect();
    let components = Thin::from_fn(ht.nrows(), ht.ncols(), |i, j| match &estimator.known.fixed {
        Some(fixed) if j < fixed.nrows() => T::from_f64(fixed[(j, i)]),
        _ => T::from_f64(ht[(i, j)].to_f64() * of_components[j]),
    });
    let objective_scale = data_scale.powf(loss.beta());
    for (j, scale) in of_weights.iter().enumerate() {
        l1[j] *= objective_scale / scale;
        l2[j] *= objective_scale / scale / scale;
    }
    if !components.column_sums().iter().all(|sum| sum.is_finite()) {
        return Err(NmfError::Overflow { float: T::NAME });
    }
    let signs = estimator.method.declarations().signs;
    let projection = Projection::new(&components, loss, &Costs { l1, l2 }, signs.weights);
    Ok((
        Model { components, projection, signs, clip_negative: estimator.options.clip_negative },
        of_weights,
    ))
}

/// Sorts all but the first `held` components by their fraction of the data, and returns the old position of each.
pub(crate) fn sort<T: Real>(model: &mut Model<T>, weight_norms: &[f64], held: usize) -> Vec<usize> {
    let energies: Vec<f64> =
        weight_norms.iter().zip(model.components.column_norms()).map(|(w, h)| w * h).collect();
    let order = falling_order(&energies, held);
    model.projection.reorder(&order);
    model.components = model.components.select_columns(&order);
    order
}

/// What takes each of the solver's components to its final scale: unit norm, unless the caller
/// fixed the component or an absolute penalty ties it down.
fn component_scales<T: Real, M>(
    estimator: &Factorization<M>,
    data_scale: f64,
    ht: &Thin<T>,
) -> Vec<f64> {
    let scale = |(j, norm): (usize, f64)| match &estimator.known.fixed {
        _ if estimator.options.penalty.depends_on_scale() || norm == 0.0 => data_scale.sqrt(),
        Some(fixed) if j < fixed.nrows() => {
            fixed.row(j).iter().map(|v| v * v).sum::<f64>().sqrt() / norm
        }
        _ => norm.recip(),
    };
    ht.column_norms().into_iter().enumerate().map(scale).collect()
}
