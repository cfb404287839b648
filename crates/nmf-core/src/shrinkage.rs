//! Shrinkage towards the mean row of each factor, for data that are too incomplete to determine them.
//!
//! In a table of ratings most columns have fewer values than there are components. Shrinking them
//! towards zero would predict low ratings for all rare items, so they are shrunk towards the mean.
//! The strength is the one that predicts a held-out tenth of the observed entries best.

use fit_core::StopRule;
use linalg_core::{Real, Seed, Thin};
use nmf_init::{Factors, Start};

use crate::ridge_initialization::Sweeps;
use crate::safeguarded::iterate;
use crate::starting::Starter;
use crate::{
    Costs, Declarations, Factor, Factorization, Method, NmfError, Options, Problem, Rule, Side,
};

/// Fewer observed entries would leave too few to hold out.
const MIN_OBSERVED: f64 = 1000.0;
const GROUP_COUNT: usize = 10;
const ITERATIONS_PER_STRENGTH: usize = 8;
const MAX_STRENGTH_COUNT: usize = 30;

/// The penalty `½·strength·‖row − mean‖²` on every row of both factors.
#[derive(Clone, Debug)]
pub(crate) struct Shrinkage {
    pub strength: f64,
    /// For each [`Side`].
    pub means: [Vec<f64>; 2],
}

impl Shrinkage {
    fn towards_means<T: Real>(factors: &Factors<T>, strength: f64) -> Self {
        let means = [&factors.w, &factors.ht].map(|factor| {
            factor.column_sums().iter().map(|sum| sum / factor.nrows() as f64).collect()
        });
        Self { strength, means }
    }

    /// Whether the observed entries of `problem` are too few for the slight ridge to suffice.
    pub fn is_needed<T: Real>(problem: &Problem<'_, T>, component_count: usize) -> bool {
        let x = problem.matrix(Side::Components);
        let Some(mask) = x.missing_mask() else { return false };
        let (observed, (cols, rows)) = (problem.observed_count(), x.shape());
        let is_mostly_missing = observed < 0.75 * problem.data().entries();
        let has_few_per_parameter = observed < 10.0 * (component_count * (rows + cols)) as f64;
        let is_undetermined =
            |column| (1..component_count.min(rows / 2)).contains(&mask.observed_in(column));
        observed >= MIN_OBSERVED
            && rows.min(cols) >= GROUP_COUNT
            && problem.declarations() == Declarations::PLAIN
            && problem.held(Side::Components) == 0
            && !problem.is_penalized()
            && (is_mostly_missing && has_few_per_parameter || (0..cols).any(is_undetermined))
    }

    /// The shrinkage for `problem`, and the factors that it gave under the squared error.
    pub fn estimate<T: Real, M: Method>(
        estimator: &Factorization<M>,
        problem: &Problem<'_, T>,
    ) -> Result<(Self, Factors<T>), NmfError> {
        let (x, (rows, cols)) = (problem.observed(), problem.observed().shape());
        let [row_groups, column_groups] = [(rows, 1), (cols, 2)].map(|(count, branch)| {
            let order = Seed(estimator.options.seed).branch(branch).permutation(count);
            Vec::from_iter(order.iter().map(|index| (index % GROUP_COUNT) as u8))
        });
        let training = x.without_blocks(&row_groups, &column_groups)?;
        let held_out_count = (training.missing() - x.missing()).max(1) as f64;
        let compute_error = |Factors { w, ht }: &Factors<T>| {
            let squares = x.squared_distance(w, ht) - training.squared_distance(w, ht);
            (squares.max(0.0) / held_out_count).sqrt()
        };

        // Noise of unit size has about this spectral norm, and a stronger penalty leaves only the means.
        let observed = problem.observed_count();
        let noise_norm = (observed / rows as f64).sqrt() + (observed / cols as f64).sqrt();
        let summary = problem.data().summary();
        let variance = summary.sum_of_squares / observed - (summary.sum / observed).powi(2);
        let mut strength = 2.0 * noise_norm * variance.max(T::EPSILON).sqrt();

        // The singular vectors of such data describe which entries are observed, not their values.
        let options =
            Options { start: estimator.options.start.or(Some(Start::Random)), ..estimator.options };
        let plain = problem.least_squares();
        let mut factors =
            Starter::new(&options, &estimator.known, &plain, Sweeps::STYLE, None)?.factors(0)?;
        equalize_means(&mut factors);

        let rule = StopRule { max_iterations: ITERATIONS_PER_STRENGTH, ..StopRule::default() };
        let mut best: Option<(f64, f64, Factors<T>)> = None;
        for _ in 0..MAX_STRENGTH_COUNT {
            let shrunk = plain
                .least_squares_on(&training)
                .with_shrinkage(Self::towards_means(&factors, strength));
            factors = iterate(&Sweeps, &shrunk, factors, rule)?;
            let error = compute_error(&factors);
            match &best {
                Some((lowest, ..)) if error > 1.005 * lowest => break,
                Some((lowest, ..)) if error >= *lowest => {}
                _ => best = Some((error, strength, factors.clone())),
            }
            strength = (strength / 2.0).min(noise_norm * error).max(T::EPSILON * noise_norm);
        }
        let (_, strength, factors) = best.expect("the first strength is always recorded");
        let curvature = problem.data().typical_entry().powf(problem.loss().beta() - 2.0);
        Ok((Self::towards_means(&factors, strength * curvature), factors))
    }

    pub fn costs(&self, side: Side) -> Costs {
        let mean = &self.means[side as usize];
        let l1 = mean.iter().map(|mean| -self.strength * mean).collect();
        Costs { l1, l2: vec![self.strength; mean.len()] }
    }

    pub fn value<F: Factor>(&self, (w, ht): (&F, &F)) -> f64 {
        let sum_squared_deviations = |(factor, mean): (&F, &Vec<f64>)| {
            let (sums, norms, rows) =
                (factor.column_sums(), factor.column_norms(), factor.shape().0 as f64);
            (0..mean.len())
                .map(|j| norms[j].powi(2) + mean[j] * (rows * mean[j] - 2.0 * sums[j]))
                .sum::<f64>()
        };
        0.5 * self.strength
            * [w, ht].into_iter().zip(&self.means).map(sum_squared_deviations).sum::<f64>()
    }
}

/// Moves scale between the factors until their means are equal, so that one strength suits both.
fn equalize_means<T: Real>(factors: &mut Factors<T>) {
    let get_mean =
        |factor: &Thin<T>| factor.column_sums().iter().sum::<f64>() / factor.nrows() as f64;
    let scale = (get_mean(&factors.ht) / get_mean(&factors.w)).sqrt();
    if scale.is_normal() {
        factors.scale(scale, scale.recip());
    }
}
