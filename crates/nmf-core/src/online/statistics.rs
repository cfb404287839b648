//! The running sums of an online fit, and the step that each batch makes.
//!
//! A batch's weights are found with the components as they stand, and then frozen. Its loss is then
//! a quadratic in the components, or under Kullback–Leibler is bounded by a simple function of them
//! (Lefèvre, Bach and Févotte, 2011). Such functions add up, so a few sums stand for all the past.

use fit_core::State;
use linalg_core::{Gradient, GramSum, Merge, Real, Thin, inner_product};
use nmf_init::Factors;

use super::{DecaySchedule, exchange_rows};
use crate::newton::RowProblem;
use crate::reinitialization::reinitialize_components;
use crate::{Costs, HalfStep, Method, Problem, Side, Subproblem};

const WEIGHT_SWEEPS: usize = 12;

/// Under Kullback–Leibler each component keeps this fraction of a typical one's entry in every column,
/// or it could never take up a column that the first batches gave to another.
const MIN_FRACTION: f64 = 1e-3;

/// In the solver's units.
#[derive(Clone, Debug)]
pub struct SufficientStatistics<T: Real> {
    /// That of the first batch.
    pub data_scale: f64,
    pub ht: Thin<T>,
    /// The costs of the weights, averaged over the batches.
    pub costs: Costs,
    /// ΣWᵀW.
    gram: Thin<f64>,
    /// The mean of `XᵀW` over the rows; under Kullback–Leibler, of each component's fraction of the data.
    cross: Thin<T>,
    /// The summed costs of the components. Under Kullback–Leibler `l1` includes the weights' sums.
    component_costs: Costs,
}

impl<T: Real> SufficientStatistics<T> {
    pub fn new(data_scale: f64, ht: Thin<T>) -> Self {
        let component_count = ht.ncols();
        let costs = Costs { l1: vec![0.0; component_count], l2: vec![0.0; component_count] };
        let (gram, cross) = (
            Thin::zeros(component_count, component_count),
            Thin::zeros(ht.nrows(), component_count),
        );
        Self { data_scale, ht, component_costs: costs.clone(), costs, gram, cross }
    }

    /// The norm of each component's weights over the rows remembered.
    pub fn weight_norms(&self) -> Vec<f64> {
        (0..self.ht.ncols()).map(|j| self.gram[(j, j)].sqrt()).collect()
    }

    /// Learns from a batch, and returns its objective under the components as they were before.
    pub fn update_from_batch(
        &mut self,
        method: &impl Method,
        batch: &Problem<'_, T>,
        decay: &mut DecaySchedule,
    ) -> f64 {
        let (rows, component_count) = (batch.data().matrix().nrows(), self.ht.ncols());
        // Some penalties depend on the size of the weights, which the past foretells.
        let fraction = rows as f64 / decay.remembered().max(1.0);
        let norms = match decay.remembered() {
            0.0 => batch.data().matrix().nnls(&self.ht).column_norms(),
            _ => self.weight_norms().iter().map(|norm| norm * fraction.sqrt()).collect(),
        };
        let expected = Thin::from_fn(1, component_count, |_, j| T::from_f64(norms[j]));
        let costs = batch.costs(Side::Weights, &expected, &self.ht);

        let ht = std::mem::replace(&mut self.ht, Thin::zeros(0, component_count));
        let mut factors = Factors { w: Thin::zeros(rows, component_count), ht };
        let (cross, loss) = match batch.loss().is_frobenius() {
            true => least_squares_weights(method, batch, &mut factors, &costs),
            false => kullback_leibler_weights(batch, &mut factors, &costs),
        };
        let objective = batch.with_penalty(loss, &factors).total();

        let (retained, remembered) = (decay.advance(rows, component_count), decay.remembered());
        let (new_fraction, mut added) =
            (rows as f64 / remembered, batch.costs(Side::Components, &factors.ht, &factors.w));
        if !batch.loss().is_frobenius() {
            added.l1.merge(factors.w.column_sums());
        }
        blend(&mut self.costs, 1.0 - new_fraction, &costs, new_fraction);
        blend(&mut self.component_costs, retained, &added, 1.0);
        let gram = Thin::from_mat(factors.w.gram().as_ref());
        self.gram.view_mut().combine(gram.view(), move |past, new| retained * past + new);
        let (of_past, of_new) = (T::from_f64(1.0 - new_fraction), T::from_f64(remembered.recip()));
        // What has faded is dropped before it can become subnormal.
        let faded = T::from_f64(T::MIN_POSITIVE.sqrt());
        let blended = move |past: T, new: T| {
            of_past * (if past > faded || past < -faded { past } else { T::ZERO }) + of_new * new
        };
        self.cross
            .update_blocks(|| (), |rows, mut past, ()| past.combine(cross.rows(rows), blended));

        match batch.loss().is_frobenius() {
            true => self.least_squares_components(method, batch, &mut factors, remembered),
            false => self.kullback_leibler_components(batch, &mut factors.ht, remembered),
        }
        self.ht = factors.ht;
        objective
    }

    fn least_squares_components(
        &mut self,
        method: &impl Method,
        batch: &Problem<'_, T>,
        factors: &mut Factors<T>,
        rows: f64,
    ) {
        let (held, mut costs) = (batch.held(Side::Components), self.component_costs.clone());
        costs.l1.iter_mut().chain(&mut costs.l2).for_each(|cost| *cost /= rows);
        let half_step = HalfStep::new(batch, Side::Components, costs, self.gram.to_mat() / rows);
        factors.ht.update_blocks(
            || (),
            |rows, ht, ()| {
                let subproblem = Subproblem::new(&half_step, rows.start, None);
                method.update_online(ht, self.cross.rows(rows), &subproblem);
            },
        );

        let sizes = factors.ht.column_norms().into_iter().zip(self.weight_norms());
        let sizes: Vec<f64> = sizes.map(|(h, w)| h * w).collect();
        let rounding = 64.0 * T::EPSILON * sizes.iter().sum::<f64>();
        let dead: Vec<usize> = (held..sizes.len()).filter(|&j| sizes[j] <= rounding).collect();
        // A penalty kills components on purpose.
        if !dead.is_empty() && !batch.is_penalized() {
            reinitialize_components(batch.data().matrix(), factors, &dead);
            let is_alive: Vec<f64> =
                (0..sizes.len()).map(|j| f64::from(!dead.contains(&j))).collect();
            self.cross.scale_columns(&is_alive);
            self.gram.scale_columns(&is_alive);
            self.gram.scale_rows(&is_alive);
        }
    }

    /// Minimises `l1·h + ½·l2·h² − cross·ln h` for each entry.
    fn kullback_leibler_components(&self, batch: &Problem<'_, T>, ht: &mut Thin<T>, rows: f64) {
        let (Costs { l1, l2 }, held) = (&self.component_costs, batch.held(Side::Components));
        let total: f64 = l1.iter().sum();
        let columns = ht.nrows() as f64;
        let mean_column = self.cross.column_sums().iter().sum::<f64>() / columns;
        if total == 0.0 || mean_column == 0.0 {
            return;
        }
        ht.update_rows(|i, row| {
            let fractions = self.cross.row(i);
            let column: f64 = fractions.iter().map(|fraction| fraction.to_f64()).sum();
            let minimum = MIN_FRACTION * (column + MIN_FRACTION * mean_column) * rows / total;
            for j in (held..row.len()).filter(|&j| l1[j] > 0.0) {
                let fraction = rows * fractions[j].to_f64();
                let root = if l2[j] > 0.0 {
                    (l1[j] * l1[j] + 4.0 * l2[j] * fraction).sqrt()
                } else {
                    l1[j]
                };
                row[j] = T::from_f64((2.0 * fraction / (l1[j] + root)).max(minimum));
            }
        });
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.value(&mut self.data_scale);
        exchange_rows(&mut self.ht, state);
        exchange_rows(&mut self.cross, state);
        exchange_rows(&mut self.gram, state);
        for Costs { l1, l2 } in [&mut self.costs, &mut self.component_costs] {
            state.values(l1);
            state.values(l2);
        }
    }
}

fn blend(past: &mut Costs, of_past: f64, new: &Costs, of_new: f64) {
    let pairs = past.l1.iter_mut().zip(&new.l1).chain(past.l2.iter_mut().zip(&new.l2));
    pairs.for_each(|(past, new)| *past = of_past * *past + of_new * new);
}

/// Fills the weights, and returns `XᵀW` and the loss.
fn least_squares_weights<T: Real>(
    method: &impl Method,
    batch: &Problem<'_, T>,
    factors: &mut Factors<T>,
    costs: &Costs,
) -> (Thin<T>, f64) {
    let component_count = factors.component_count();
    // The noise of a batch is far above the rounding of this sum.
    let h_gram = factors
        .ht
        .update_blocks(|| GramSum::new(component_count), |_, ht, gram| gram.add_roughly(ht.view()))
        .finish();
    let half_step = HalfStep::new(batch, Side::Weights, costs.clone(), h_gram.clone());
    let mut projected = Thin::zeros(factors.ht.nrows(), component_count);
    let (w_gram, cross) = batch.data().matrix().update_and_project(
        &factors.ht,
        &mut factors.w,
        &mut projected,
        || (GramSum::new(component_count), 0.0),
        |rows, cross, mut w, (gram, overlap)| {
            // New rows have no weights yet, and most updates would be slow to leave zero.
            half_step.quadratic.descend(w.reborrow(), cross, WEIGHT_SWEEPS);
            method.update_online(
                w.reborrow(),
                cross,
                &Subproblem::new(&half_step, rows.start, None),
            );
            gram.add(w.view());
            *overlap += w.view().sum_pairs(cross, |a, b| a * b);
        },
    );
    let square = inner_product(w_gram.finish().as_ref(), h_gram.as_ref());
    (projected, batch.half_squared_error(factors, (cross, square)))
}

/// Fills the weights, and returns each component's fraction of each column's total, and the loss.
fn kullback_leibler_weights<T: Real>(
    batch: &Problem<'_, T>,
    Factors { w, ht }: &mut Factors<T>,
    costs: &Costs,
) -> (Thin<T>, f64) {
    let x = batch.data().matrix();
    *w = RowProblem::new(ht, batch.loss(), costs.clone()).solve(x, None, ht, None);
    let mut gradient = Gradient::new(1.0, ht.nrows(), ht.ncols());
    let loss = gradient.evaluate_with_loss(x.transposed(), ht, w);
    let mut fractions = ht.clone();
    fractions.update_rows(|i, row| {
        row.iter_mut().zip(gradient.numerator(i)).for_each(|(h, &numerator)| *h *= numerator)
    });
    (fractions, loss)
}
