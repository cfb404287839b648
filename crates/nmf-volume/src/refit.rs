//! What the choice of k and consensus need.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Observed, Real};
use nmf_core::{KnownFactors, Refit, Solved};
use nmf_init::Start;

use crate::{Fit, Model, VolumeError, VolumeNmf};

impl Refit for VolumeNmf {
    type Model<T: Real> = Model;

    fn component_count(&self) -> usize {
        self.options.rank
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
        self.clone().start(Start::RandomConvex).best_of(1).seed(seed)
    }

    fn get_solution<T: Real>(fit: &Fit<T>) -> Solved<T> {
        Solved::new(fit.weights.as_ref(), fit.model.components(), &fit.report)
    }

    fn fit_weights<T: Real>(
        &self,
        x: &Observed<'_, T>,
        components: MatRef<'_, T>,
    ) -> Result<(Model, Mat<T>), VolumeError> {
        let model =
            Model::new(self.options.criterion, components.map(|value| value.to_f64()).as_ref())?;
        let weights = model.transform(x)?;
        Ok((model, weights))
    }
}
