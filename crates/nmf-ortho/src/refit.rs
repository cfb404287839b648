//! What the choice of k and consensus need.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Observed, Real, Thin, inverses};
use nmf_core::{KnownFactors, Loss, Refit, Solved, Start};

use crate::counts::get_zero_fraction;
use crate::partition::{Member, Partition};
use crate::{Fit, Model, OrthoError, OrthoNmf, Orthogonal, Solver};

impl Refit for OrthoNmf {
    type Model<T: Real> = Model<T>;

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
        let mut changed = self.with_component_count(self.options.rank).best_of(1).seed(seed);
        // The default start of alternation and of soft fits is itself drawn at random, and is much better.
        let is_drawn =
            self.options.soft.is_some() || self.options.chosen_solver() == Solver::Alternation;
        changed.options.start = (!is_drawn).then_some(Start::Random);
        changed
    }

    fn get_solution<T: Real>(fit: &Fit<T>) -> Solved<T> {
        Solved::new(fit.weights.as_ref(), fit.model.components(), &fit.report)
    }

    /// Medians of disjoint parts can overlap, and leave out the columns that the fits disagree on. Each
    /// column goes to the part that has most of it, or else to the part whose weights explain it best.
    fn reconcile<T: Real>(&self, x: &Observed<'_, T>, components: Mat<T>) -> Mat<T> {
        if self.options.orthogonal == Orthogonal::Weights || self.options.soft.is_some() {
            return components;
        }
        let (x, mut parts) =
            (x.zero_filled(), Partition::by_best(&Thin::<T>::from_mat(components.transpose())));
        parts.normalize();
        let mut directions = x.times(&parts.to_thin());
        let lengths = inverses(&directions.normalize_columns());
        let nearest = Partition::by_best(&x.transposed().times(&directions));
        for (member, nearest) in
            parts.members.iter_mut().zip(nearest.members).filter(|pair| pair.0.label().is_none())
        {
            *member = Member { weight: nearest.weight * lengths[nearest.cluster], ..nearest };
        }
        parts.normalize();
        parts.to_thin::<T>().as_mat().transpose().map(|&value| value)
    }

    fn fit_weights<T: Real>(
        &self,
        x: &Observed<'_, T>,
        components: MatRef<'_, T>,
    ) -> Result<(Model<T>, Mat<T>), OrthoError> {
        let smoothing = match self.options.loss.is_frobenius() {
            true => 0.0,
            false => get_zero_fraction(x, &x.zero_filled().summary()),
        };
        let model = Model::new(self.options.form(smoothing), components)?;
        let weights = model.transform(x)?;
        Ok((model, weights))
    }
}
