//! From a solver's last factors to the result: fixed order, the caller's units, and diagnostics.

use fit_core::{FitLoop, Run, Solver};
use linalg_core::faer::Mat;
use linalg_core::{Real, falling_order};
use nmf_core::{Factors, ValidatedInput, Warning, WeightPrior};

use crate::partition::strongest;
use crate::{Fit, Model, Options, Orthogonal};

/// The solver of one start, of any form.
pub trait Finish<T: Real>: Solver + Send {
    fn finish(self: Box<Self>, options: &Options) -> Solution<T>;
}

pub struct Solution<T: Real> {
    /// In the solver's units and orientation, with unit columns in `W`.
    pub factors: Factors<T>,
    /// In the caller's units, if it is the loss.
    pub divergence: Option<f64>,
    pub smoothing: f64,
}

/// Under the squared error.
impl<T: Real> From<Factors<T>> for Solution<T> {
    fn from(factors: Factors<T>) -> Self {
        Self { factors, divergence: None, smoothing: 0.0 }
    }
}

impl<T: Real> Solution<T> {
    /// `input` is in the solver's orientation.
    pub fn build_fit(
        self,
        options: &Options,
        input: &ValidatedInput<'_, T>,
        (fit_loop, run): (FitLoop<'_>, Run),
    ) -> Fit<T> {
        let factors = largest_first(self.factors);
        let x = input.scaled();
        let total = input.data.summary().sum_of_squares;
        let data_scale = input.data.data_scale();
        let (w_gram, h_gram) = (factors.w.gram(), factors.ht.gram());
        let squared_error = factors.squared_error(&x, total, factors.overlap(&x));
        let loss = self.divergence.unwrap_or(0.5 * squared_error * data_scale * data_scale);
        let objective =
            loss + options.strengths().value(&w_gram, &h_gram) * data_scale * data_scale;
        let warnings = diagnose::<T>(&h_gram, squared_error);

        let Factors { w, mut ht } = factors;
        let (oriented, weight_scale) = match options.orthogonal {
            Orthogonal::Weights => ((&w, &ht), 1.0),
            Orthogonal::Components => ((&ht, &w), data_scale),
        };
        let observed_count = input.data.entries() - x.missing() as f64;
        let prior = options
            .soft
            .and_then(|_| WeightPrior::estimate(oriented, 0.5 * squared_error, observed_count));
        let prior = prior
            .map(|prior| prior.scaled(&vec![weight_scale; options.rank], data_scale * data_scale));
        ht.scale_columns(&vec![data_scale; options.rank]);
        let labels = strongest(w.clone(), &ht);
        let (weights, components) = match options.orthogonal {
            Orthogonal::Weights => (w.to_mat(), ht),
            Orthogonal::Components => (ht.to_mat(), w),
        };
        Fit {
            model: Model {
                prior,
                ..Model::of_transposed(options.form(self.smoothing), components)
            },
            weights,
            labels,
            relative_error: if total > 0.0 { (squared_error / total).sqrt() } else { 0.0 },
            orthogonality_error: (w_gram - Mat::<f64>::identity(options.rank, options.rank))
                .norm_l2(),
            loss,
            report: fit_loop.report(run, objective, warnings),
        }
    }
}

/// The same product, with unit columns in `W`.
pub fn with_unit_weights<T: Real>(Factors { mut w, mut ht }: Factors<T>) -> Factors<T> {
    ht.scale_columns(&w.normalize_columns());
    Factors { w, ht }
}

fn largest_first<T: Real>(Factors { w, ht }: Factors<T>) -> Factors<T> {
    let order = falling_order(&ht.column_norms(), 0);
    Factors { w: w.select_columns(&order), ht: ht.select_columns(&order) }
}

/// Dead components, and clusters so alike that merging them would cost next to nothing.
fn diagnose<T: Real>(h_gram: &Mat<f64>, squared_error: f64) -> Vec<Warning> {
    let are_alike = |larger: usize, smaller: usize| {
        let retained = h_gram[(larger, smaller)].powi(2) / h_gram[(larger, larger)];
        let lost = h_gram[(smaller, smaller)] - retained;
        // A small angle alone proves nothing when one column of the data dwarfs the rest.
        let negligible = (2e-4 * retained).min(0.01 * squared_error);
        lost <= negligible + (16.0 * f64::EPSILON).max(16.0 * T::EPSILON * T::EPSILON) * retained
    };
    let warning = |component: usize| {
        if h_gram[(component, component)] == 0.0 {
            return Some(Warning::DeadComponent { component });
        }
        let original = (0..component).find(|&larger| are_alike(larger, component))?;
        Some(Warning::DuplicateComponent { component, original })
    };
    (0..h_gram.nrows()).filter_map(warning).collect()
}
