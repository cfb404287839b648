//! A non-negative matrix with orthogonal columns, stored as what it is: one entry for each row.

use fit_core::State;
use linalg_core::{Real, RowDistribution, Thin, inverses, sweep};

/// A row's entry. With a weight of zero the row is in no cluster.
#[derive(Clone, Copy, Default)]
pub struct Member {
    pub cluster: usize,
    pub weight: f64,
}

impl Member {
    /// The largest of `scores`, if it is positive. The first wins a tie.
    #[inline]
    pub fn best<T: Real>(scores: &[T]) -> Self {
        let (mut cluster, mut best) = (0, T::ZERO);
        for (j, &score) in scores.iter().enumerate() {
            cluster = std::hint::select_unpredictable(score > best, j, cluster);
            best = score.at_least(best);
        }
        Self { cluster, weight: best.to_f64() }
    }

    pub fn label(self) -> Option<usize> {
        (self.weight > 0.0).then_some(self.cluster)
    }
}

#[derive(Clone)]
pub struct Partition {
    pub members: Vec<Member>,
    pub component_count: usize,
    distribution: RowDistribution,
}

impl Partition {
    /// Each row at its largest score.
    pub fn by_best<T: Real>(scores: &Thin<T>) -> Self {
        Self::by_choice(scores, |_, scores| Member::best(scores))
    }

    /// Each row at `choose(row, its scores)`.
    pub fn by_choice<T: Real>(
        scores: &Thin<T>,
        choose: impl Fn(usize, &[T]) -> Member + Sync,
    ) -> Self {
        let mut members = vec![Member::default(); scores.nrows()];
        sweep(scores.chunks(), &mut members[..], |rows, members| {
            rows.zip(members).for_each(|(row, member)| *member = choose(row, scores.row(row)));
        });
        Self {
            members,
            component_count: scores.ncols(),
            distribution: scores.distribution().clone(),
        }
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        for Member { cluster, weight } in &mut self.members {
            state.value(cluster);
            state.value(weight);
        }
    }

    pub fn labels(&self) -> impl Iterator<Item = Option<usize>> {
        self.members.iter().map(|member| member.label())
    }

    pub fn has_same_labels(&self, other: &Self) -> bool {
        !self.distribution.cluster().any(self.labels().ne(other.labels()))
    }

    /// For each cluster, the sum of `term(weight)` over its members.
    pub fn sum_clusters(&self, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.component_count];
        self.members.iter().for_each(|member| sums[member.cluster] += term(member.weight));
        self.distribution.sum(sums)
    }

    /// Scales each column to unit norm, and returns the norms that they had.
    pub fn normalize(&mut self) -> Vec<f64> {
        let norms: Vec<f64> = self.sum_clusters(|w| w * w).into_iter().map(f64::sqrt).collect();
        let scales = inverses(&norms);
        self.members.iter_mut().for_each(|member| member.weight *= scales[member.cluster]);
        norms
    }

    /// Moves to each empty cluster the row with the largest loss that is not alone in its own, which can
    /// only lower the total. Rows whose `sizes` are zero are not moved, so a cluster can stay empty.
    pub fn fill_empty(&mut self, sizes: &[f64], get_loss: impl Fn(usize, Member) -> f64) {
        loop {
            let counts = self.sum_clusters(|weight| f64::from(weight > 0.0));
            let Some(cluster) = counts.iter().position(|&count| count == 0.0) else { return };
            let losses = self.members.iter().enumerate().map(|(row, &member)| {
                let is_movable =
                    sizes[row] > 0.0 && member.label().is_none_or(|label| counts[label] > 1.0);
                if is_movable { get_loss(row, member) } else { f64::NEG_INFINITY }
            });
            let Some(row) = self.distribution.argmax(losses) else { return };
            if let Some(local) = self.distribution.locate(row) {
                self.members[local] = Member { cluster, weight: 1.0 };
            }
        }
    }

    /// The n × k matrix.
    pub fn to_thin<T: Real>(&self) -> Thin<T> {
        let mut thin = Thin::zeros(self.members.len(), self.component_count)
            .with_distribution(&self.distribution);
        thin.update_rows(|i, row| {
            row[self.members[i].cluster] = T::from_f64(self.members[i].weight)
        });
        thin
    }
}

/// For each row of `factor`, the component that adds most to its product with `fixed_factor`, if any does.
pub fn strongest<T: Real>(mut factor: Thin<T>, fixed_factor: &Thin<T>) -> Vec<Option<usize>> {
    factor.scale_columns(&fixed_factor.column_norms());
    Partition::by_best(&factor).labels().collect()
}
