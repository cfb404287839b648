//! From a solver's last factors to the result, in the caller's units and a fixed order.

use fit_core::{FitLoop, Run};
use linalg_core::{Observed, Real, Thin, falling_order, inner_product};
use nmf_core::{ValidatedInput, WeightPrior};

use crate::diagnostics::{self, Diagnostics};
use crate::model::best_weights;
use crate::volume::Penalty;
use crate::{Criterion, Fit, Model, Scattering, Stage, VolumeNmf};

/// Where a fit ended, for the scaled data.
pub(crate) struct Solution {
    /// `None` where the weights are to be those of least squares.
    pub w: Option<Thin<f64>>,
    pub ht: Thin<f64>,
    pub penalty: Penalty,
    pub lambda_multiple: f64,
    pub stages: Vec<Stage>,
    /// `None` if there was nothing to iterate on.
    pub run: Option<Run>,
}

impl Solution {
    /// `squares` holds each sample's squared norm.
    pub fn build_fit<T: Real>(
        self,
        estimator: &VolumeNmf,
        input: &ValidatedInput<'_, T>,
        squares: &[f64],
        mut fit_loop: FitLoop<'_>,
    ) -> Fit<T> {
        let Self { w, ht, penalty, lambda_multiple, stages, run } = self;
        let (x, data) = (&input.scaled(), &input.data);
        let criterion = penalty.criterion;
        let square_scale = data.data_scale().powi(2);
        let observed_count = data.entries() - x.missing() as f64;
        let mut prior = None;
        let w = w.unwrap_or_else(|| {
            let w = best_weights(criterion, x, squares, &ht, None);
            if x.missing_mask().is_none() {
                return w;
            }
            prior = WeightPrior::estimate(
                (&w, &ht),
                0.5 * x.sum_squared_residuals(&w, &ht),
                observed_count,
            );
            best_weights(criterion, x, squares, &ht, prior.as_ref())
        });
        let (mut model, order, scales) =
            canonical(estimator, &w.column_norms(), &ht, data.data_scale());
        let (mut w, ht) = (w.select_columns(&order), ht.select_columns(&order));

        let (w_gram, h_gram, half_square) =
            (w.gram(), ht.gram(), 0.5 * data.summary().sum_of_squares);
        let misfit =
            misfit(x, half_square + 0.5 * inner_product(w_gram.as_ref(), h_gram.as_ref()), &w, &ht);
        // MinVol's determinant has the square of the data's unit in each dimension.
        let (measured, gram_scale, sign) = if criterion == Criterion::MinVol {
            (&h_gram, square_scale, 1.0)
        } else {
            (&w_gram, 1.0, -1.0)
        };
        let (lambda, unit_volume) =
            (penalty.lambda * square_scale, ht.ncols() as f64 * gram_scale.ln());
        let diagnostics = Diagnostics {
            misfit: misfit * square_scale,
            log_volume: penalty.log_volume(measured.as_ref()) + unit_volume,
            lambda,
            lambda_multiple,
            delta: penalty.delta * gram_scale,
            condition: diagnostics::condition(&h_gram),
            scattering: Scattering::of(&w),
            stages,
        };
        let warnings = diagnostics::warnings(&w, &h_gram, criterion, estimator.known.fixed_count());
        let prior = prior
            .map(|prior| prior.reordered(&order))
            .or_else(|| WeightPrior::estimate((&w, &ht), misfit, observed_count));
        model.prior = prior.map(|prior| prior.scaled(&scales, square_scale));
        w.scale_columns(&scales);

        let objective = diagnostics.misfit + sign * lambda * diagnostics.log_volume;
        let run = run.unwrap_or_else(|| fit_loop.closed_form(objective));
        let mut report = fit_loop.report(run, objective, warnings);
        for (index, objective) in report.history.iter_mut().enumerate() {
            let stage = diagnostics.stages.iter().rfind(|stage| stage.first <= index);
            *objective += lambda * unit_volume * stage.map_or(0.0, |stage| stage.share);
        }
        report.start_objectives.iter_mut().for_each(|objective| *objective += lambda * unit_volume);
        let relative_error = if half_square > 0.0 { (misfit / half_square).sqrt() } else { 0.0 };
        Fit { model, weights: w.to_mat_in(), relative_error, diagnostics, report }
    }
}

/// ½‖X − WH‖², given ½(‖X‖² + ‖WH‖²).
fn misfit<T: Real>(x: &Observed<'_, T>, squares: f64, w: &Thin<f64>, ht: &Thin<f64>) -> f64 {
    if x.missing_mask().is_some() {
        return 0.5 * x.sum_squared_residuals(w, ht);
    }
    let expanded = squares - x.zero_filled().times_in_f64(ht).sum_pairs(w, |a, b| a * b);
    // The expansion cancels. Near an exact fit only the residual itself will do.
    if expanded > 1e-10 * squares {
        expanded
    } else {
        0.5 * x.squared_distance(&w.cast(), &ht.cast())
    }
}

/// The model; the solver's component at each of its positions; and what takes the weights of that
/// component to the model's scale.
pub(crate) fn canonical(
    estimator: &VolumeNmf,
    weight_norms: &[f64],
    ht: &Thin<f64>,
    data_scale: f64,
) -> (Model, Vec<usize>, Vec<f64>) {
    let (criterion, norms) = (estimator.options.criterion, ht.column_norms());
    let held = estimator.known.fixed_count();
    let energies = Vec::from_iter(norms.iter().zip(weight_norms).map(|(h, w)| h * w));
    let order = falling_order(&energies, held);
    let scale = |&j: &usize| match &estimator.known.fixed {
        _ if criterion.sums_to_one() || norms[j] == 0.0 => data_scale,
        Some(fixed) if j < held => fixed.row(j).norm_l2() / norms[j],
        _ => norms[j].recip(),
    };
    let scales: Vec<f64> = order.iter().map(scale).collect();
    let components = Thin::from_fn(ht.nrows(), ht.ncols(), |i, j| match &estimator.known.fixed {
        Some(fixed) if j < held => fixed[(j, i)],
        _ => ht[(i, order[j])] * scales[j],
    });
    (
        Model { criterion, components, prior: None },
        order,
        scales.iter().map(|scale| data_scale / scale).collect(),
    )
}
