//! The best weights for rows of data, given the components. Each row is solved alone.

use linalg_core::{Matrix, MissingMask, Observed, Real, Thin, inverses};
use nmf_core::support::solve_with_missing;

use crate::partition::Member;
use crate::{Form, Model, Orthogonal};

/// When a row chooses its cluster, each missing entry counts as a zero of this weight. Otherwise a
/// component that is nearly zero wherever the row is observed could win with a huge weight.
const MISSING_WEIGHT: f64 = 1e-3;

impl<T: Real> Model<T> {
    /// The weights of valid rows.
    pub(crate) fn solve_weights(&self, x: &Observed<'_, T>) -> Thin<T> {
        let mut weights = match (&self.quadratic, x.missing_mask()) {
            (Some(quadratic), None) => quadratic.solve(x.zero_filled(), &self.basis),
            (Some(quadratic), Some(missing_mask)) => {
                let l2 = vec![self.form.l2; self.component_count()];
                let prior = self
                    .prior
                    .as_ref()
                    .map(|prior| prior.scaled(&inverses(&self.scales), 1.0).to_penalty());
                solve_with_missing(
                    x.zero_filled(),
                    missing_mask,
                    &self.basis,
                    quadratic,
                    (&l2, prior.as_ref()),
                )
            }
            (None, missing_mask) => self.solve_hard(x.zero_filled(), missing_mask),
        };
        weights.scale_columns(&self.scales);
        weights
    }

    fn solve_hard(&self, x: &Matrix<'_, T>, missing_mask: Option<&MissingMask>) -> Thin<T> {
        let Form { orthogonal, loss, smoothing, .. } = self.form;
        let is_count_clustering = orthogonal == Orthogonal::Weights && !loss.is_frobenius();
        let row_sums = is_count_clustering.then(|| x.sum_rows(|count| count));
        let masked = missing_mask.map(|mask| (mask, self.compute_coverage(mask)));
        let mut weights = Thin::zeros(x.nrows(), self.component_count());
        x.update_rows(&self.basis, &mut weights, |rows, scores, mut block| {
            for (local, row) in rows.enumerate() {
                let (scores, weights) = (scores.row(local), block.row_mut(local));
                let get_total =
                    |j: usize| row_sums.as_ref().map_or(scores[j].to_f64(), |sums| sums[row]);
                let Some((mask, coverage)) =
                    masked.as_ref().filter(|(mask, _)| mask.missing_in(row) > 0)
                else {
                    match orthogonal {
                        Orthogonal::Components => weights.copy_from_slice(scores),
                        Orthogonal::Weights => {
                            let Member { cluster, weight } = Member::best(scores);
                            weights[cluster] = T::from_f64(if is_count_clustering {
                                get_total(cluster)
                            } else {
                                weight
                            });
                        }
                    }
                    continue;
                };
                let get_coverage = |j: usize| coverage[(row, j)].to_f64();
                let observed_fraction = mask.observed_in(row) as f64 / x.ncols() as f64;
                let get_score = |j: usize| match is_count_clustering {
                    // The log-likelihood under the smoothed distribution, given that a count is observed.
                    true => {
                        scores[j].to_f64()
                            - get_total(j) * (get_coverage(j) + smoothing * observed_fraction).ln()
                    }
                    false => {
                        scores[j].to_f64()
                            / (get_coverage(j) + MISSING_WEIGHT * (1.0 - get_coverage(j))).sqrt()
                    }
                };
                let covered = (0..self.component_count()).filter(|&j| get_coverage(j) > 0.0);
                let set_weight =
                    |j: usize| weights[j] = T::from_f64(get_total(j) / get_coverage(j));
                match orthogonal {
                    Orthogonal::Components => covered.for_each(set_weight),
                    Orthogonal::Weights => {
                        let best = covered.min_by(|&a, &b| get_score(b).total_cmp(&get_score(a)));
                        best.into_iter().for_each(set_weight);
                    }
                }
            }
        });
        weights
    }

    /// For each row and component, the curvature of the row's objective in that weight, as a fraction of
    /// a complete row's.
    fn compute_coverage(&self, missing_mask: &MissingMask) -> Thin<T> {
        let mut masses = self.components.clone();
        if self.form.loss.is_frobenius() {
            masses.view_mut().combine(self.basis.view(), |_, direction| direction * direction);
        } else {
            masses.scale_columns(&self.scales);
        }
        let l2 = T::from_f64(self.form.l2);
        let mut coverage = missing_mask.observed_sums(&masses);
        coverage.update_rows(|_, row| {
            row.iter_mut().for_each(|value| *value = (*value + l2) / (T::ONE + l2))
        });
        coverage
    }
}
