//! The components of all the starts: their outliers, clusters and medians.

use linalg_core::faer::Mat;
use linalg_core::{Real, Seed, Thin};

use crate::kmeans::KMeans;

/// The neighbours that decide whether a component is an outlier, as a fraction of the starts.
const NEIGHBOURS: f64 = 0.3;
const SEEDING_COUNT: u64 = 10;
/// The inertia for each start that a seeding must save. Splitting a tight cluster saves less.
const MIN_INERTIA_DECREASE: f64 = 2e-3;

pub(crate) struct Pool<T> {
    component_count: usize,
    /// A column for each component of each start, with unit norm or none.
    directions: Thin<T>,
    norms: Vec<f64>,
    cosines: Mat<f64>,
}

pub(crate) struct Clustering {
    /// The nearest cluster of every component, outliers included.
    nearest: Vec<usize>,
    /// The components of each cluster, outliers aside.
    pub members: Vec<Vec<usize>>,
    pub outliers: usize,
}

impl<T: Real> Pool<T> {
    /// From each start's `Hᵀ`.
    pub fn new(starts: &[&Thin<T>]) -> Self {
        let (cols, component_count) = (starts[0].nrows(), starts[0].ncols());
        let norms: Vec<f64> = starts.iter().flat_map(|ht| ht.column_norms()).collect();
        let directions = Thin::from_fn(cols, norms.len(), |i, j| match norms[j] {
            0.0 => T::ZERO,
            norm => {
                T::from_f64(starts[j / component_count][(i, j % component_count)].to_f64() / norm)
            }
        });
        Self { component_count, cosines: directions.gram(), directions, norms }
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        (self.cosines[(a, a)] + self.cosines[(b, b)] - 2.0 * self.cosines[(b, a)]).max(0.0).sqrt()
    }

    fn is_outlier(&self, component: usize, limit: f64) -> bool {
        let others = (0..self.norms.len()).filter(|&other| other != component);
        let mut distances: Vec<f64> = others.map(|other| self.distance(component, other)).collect();
        let count = (NEIGHBOURS * (self.norms.len() / self.component_count) as f64).ceil() as usize;
        if distances.len() > count {
            distances.select_nth_unstable_by(count, f64::total_cmp);
        }
        self.norms[component] == 0.0
            || distances.iter().take(count).sum::<f64>() > limit * count as f64
    }

    /// k-means from the components of the `best` start and from random seeds, since even the best start
    /// can lack a component that most others have. The clusters keep that start's order.
    pub fn cluster(&self, best: usize, outlier_distance: f64, seed: Seed) -> Clustering {
        let (count, total) = (self.component_count, self.norms.len());
        let retained =
            Vec::from_iter((0..total).filter(|&j| !self.is_outlier(j, outlier_distance)));
        let kmeans = KMeans { inner_products: self.cosines.as_ref(), retained: &retained };
        let references = Vec::from_iter(best * count..(best + 1) * count);
        let mut partition = kmeans.run(&references);
        let margin = MIN_INERTIA_DECREASE * (total / count) as f64;
        for index in 0..SEEDING_COUNT {
            if partition.inertia <= margin {
                break;
            }
            let candidate = kmeans.run(&kmeans.draw_seeds(count, seed.branch(index)));
            if candidate.inertia < partition.inertia - margin {
                partition = candidate;
            }
        }

        let get_overlap = |cluster: usize, position: usize| {
            kmeans.compute_overlap(references[position], &partition.members[cluster])
        };
        let order = match_greedily(count, get_overlap);
        let get_position = |cluster: &usize| order.iter().position(|matched| matched == cluster);
        Clustering {
            nearest: partition.nearest.iter().filter_map(get_position).collect(),
            members: order.iter().map(|&cluster| partition.members[cluster].clone()).collect(),
            outliers: total - retained.len(),
        }
    }

    /// The mean silhouette (Rousseeuw, 1987) over all the components, and over each cluster. Outliers
    /// count, or dropping them would make any k look stable.
    pub fn silhouettes(&self, Clustering { nearest, .. }: &Clustering) -> (f64, Vec<f64>) {
        let (mut sizes, mut sums) =
            (vec![0.0; self.component_count], vec![0.0; self.component_count]);
        nearest.iter().for_each(|&cluster| sizes[cluster] += 1.0);
        for (component, &own) in nearest.iter().enumerate().filter(|(_, own)| sizes[**own] > 1.0) {
            let mut totals = vec![0.0; self.component_count];
            nearest
                .iter()
                .enumerate()
                .for_each(|(other, &cluster)| totals[cluster] += self.distance(component, other));
            let within = totals[own] / (sizes[own] - 1.0);
            // With no other cluster, the farthest that a non-negative one could be.
            let others =
                (0..self.component_count).filter(|&cluster| cluster != own && sizes[cluster] > 0.0);
            let between = others
                .map(|cluster| totals[cluster] / sizes[cluster])
                .fold(std::f64::consts::SQRT_2, f64::min);
            if self.norms[component] > 0.0 {
                sums[own] += (between - within) / between.max(within).max(f64::MIN_POSITIVE);
            }
        }
        let overall = sums.iter().sum::<f64>() / nearest.len() as f64;
        (overall, sums.iter().zip(sizes).map(|(sum, size)| sum / f64::max(size, 1.0)).collect())
    }

    /// `Hᵀ`: each cluster's median entry by entry, at its median norm.
    pub fn medians(&self, clustering: &Clustering, best: usize) -> Thin<T> {
        let members = |j: usize| match &clustering.members[j][..] {
            [] => vec![best * self.component_count + j],
            members => members.to_vec(),
        };
        let members: Vec<Vec<usize>> = (0..self.component_count).map(members).collect();
        let mut ht = Thin::from_fn(self.directions.nrows(), self.component_count, |i, j| {
            T::from_f64(median(
                members[j].iter().map(|&member| self.directions[(i, member)].to_f64()),
            ))
        });
        let scale = |(norm, members): (f64, &Vec<usize>)| {
            if norm > 0.0 {
                median(members.iter().map(|&member| self.norms[member])) / norm
            } else {
                0.0
            }
        };
        ht.scale_columns(
            &ht.column_norms().into_iter().zip(&members).map(scale).collect::<Vec<_>>(),
        );
        ht
    }
}

/// The columns of `ht`, in the order of the columns of `reference` that they resemble.
pub(crate) fn align<T: Real>(ht: &Thin<T>, reference: &Thin<T>) -> Thin<T> {
    let (count, pool) = (ht.ncols(), Pool::new(&[ht, reference]));
    ht.select_columns(&match_greedily(count, |item, position| {
        pool.cosines[(item, count + position)]
    }))
}

/// The item for each of `count` positions. Pairs of higher `get_score(item, position)` are matched first.
fn match_greedily(count: usize, get_score: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let score = |pair| (get_score(pair / count, pair % count), pair / count, pair % count);
    let mut pairs = Vec::from_iter((0..count * count).map(score));
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut is_matched, mut items) = (vec![false; count], vec![None; count]);
    for (_, item, position) in pairs {
        if !is_matched[item] && items[position].is_none() {
            (is_matched[item], items[position]) = (true, Some(item));
        }
    }
    items.into_iter().flatten().collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let (count, middle) = (values.len(), values.len() / 2);
    let (lower, &mut upper, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    if count % 2 == 1 {
        upper
    } else {
        upper.midpoint(lower.iter().copied().fold(f64::MIN, f64::max))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A start whose two components are in a plane, at these angles in degrees.
    fn start(angles: [f64; 2]) -> Thin<f64> {
        Thin::from_fn(2, 2, |i, j| 3.0 * [f64::cos, f64::sin][i](angles[j].to_radians()))
    }

    #[test]
    fn outliers_lower_the_silhouette_but_not_the_medians() {
        let starts = [[0.0, 90.0], [90.0, 0.0], [0.0, 90.0], [40.0, 90.0]].map(start);
        let pool = Pool::new(&starts.each_ref());
        let clustering = pool.cluster(1, 0.5, Seed(0));
        assert_eq!(
            (&clustering.members, clustering.outliers),
            (&vec![vec![1, 2, 5, 7], vec![0, 3, 4]], 1)
        );
        assert!((pool.medians(&clustering, 1).as_mat() - starts[1].as_mat()).norm_max() < 1e-12);

        let chord = |degrees: f64| 2.0 * (degrees / 2.0).to_radians().sin();
        let with_outlier =
            (3.0 * (1.0 - chord(40.0) / 3.0 / chord(90.0)) + 1.0 - chord(40.0) / chord(50.0)) / 4.0;
        let (overall, each) = pool.silhouettes(&clustering);
        assert!((each[0] - 1.0).abs() < 1e-7 && (each[1] - with_outlier).abs() < 1e-7, "{each:?}");
        assert!((overall - with_outlier.midpoint(1.0)).abs() < 1e-7);
    }

    #[test]
    fn a_component_that_only_the_best_start_lacks_gets_a_cluster() {
        // The others have the unit vectors 0, 1 and 2. The best splits the first, and joins the last two.
        let usual = Thin::<f64>::from_fn(4, 3, |i, j| f64::from(i == j));
        let rows = [[1.0, 0.9, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [0.0, 0.4, 0.0]];
        let best = Thin::from_fn(4, 3, |i, j| rows[i][j]);
        let pool = Pool::new(&[[&best].as_slice(), &[&usual; 9]].concat());
        let medians = pool.medians(&pool.cluster(0, 0.5, Seed(0)), 0);
        assert_eq!(
            medians.as_mat() * medians.as_mat().transpose(),
            usual.as_mat() * usual.as_mat().transpose()
        );
    }
}
