//! k-means on points of which only the inner products are known.

use linalg_core::Seed;
use linalg_core::faer::MatRef;
use rand::RngExt;

const MAX_ROUNDS: usize = 100;

pub(crate) struct KMeans<'a> {
    pub inner_products: MatRef<'a, f64>,
    /// The points that move the centers. The others are only assigned.
    pub retained: &'a [usize],
}

pub(crate) struct Partition {
    /// The nearest cluster of every point.
    pub nearest: Vec<usize>,
    /// The retained points of each cluster.
    pub members: Vec<Vec<usize>>,
    /// The sum of their squared distances from their centers.
    pub inertia: f64,
}

impl KMeans<'_> {
    /// The mean inner product of `point` with the `members` of a cluster.
    pub fn compute_overlap(&self, point: usize, members: &[usize]) -> f64 {
        let sum: f64 = members.iter().map(|&member| self.inner_products[(member, point)]).sum();
        sum / members.len().max(1) as f64
    }

    /// Lloyd's iteration from these `seeds`.
    pub fn run(&self, seeds: &[usize]) -> Partition {
        let mut centers = Vec::from_iter(seeds.iter().map(|&seed| vec![seed]));
        let mut partition = Partition { nearest: Vec::new(), members: Vec::new(), inertia: 0.0 };
        for _ in 0..MAX_ROUNDS {
            // A center is the mean of some points, so distances to it follow from the inner products.
            let squared_norms = Vec::from_iter(centers.iter().map(|center| {
                let sum: f64 =
                    center.iter().map(|&member| self.compute_overlap(member, center)).sum();
                sum / center.len() as f64
            }));
            let find_nearest = |point: usize| {
                let distances = centers.iter().zip(&squared_norms).map(|(center, square)| {
                    self.inner_products[(point, point)] + square
                        - 2.0 * self.compute_overlap(point, center)
                });
                distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
            };
            let (nearest, distances): (Vec<usize>, Vec<f64>) =
                (0..self.inner_products.nrows()).map(find_nearest).unzip();
            partition.inertia = self.retained.iter().map(|&point| distances[point]).sum();
            if nearest == partition.nearest {
                break;
            }
            partition.members = vec![Vec::new(); seeds.len()];
            self.retained.iter().for_each(|&point| partition.members[nearest[point]].push(point));
            for (center, members) in centers.iter_mut().zip(&partition.members) {
                if !members.is_empty() {
                    center.clone_from(members);
                }
            }
            partition.nearest = nearest;
        }
        partition
    }

    /// `count` seeds by k-means++ (Arthur and Vassilvitskii, 2007). There must be a retained point.
    pub fn draw_seeds(&self, count: usize, seed: Seed) -> Vec<usize> {
        let mut generator = seed.generator();
        let products = self.inner_products;
        // No two points of unit norm are farther apart.
        let mut squared_distances = vec![4.0; self.retained.len()];
        let draw_seed = |_| {
            let mut remainder = generator.random::<f64>() * squared_distances.iter().sum::<f64>();
            let position = squared_distances.iter().position(|square| {
                remainder -= square;
                remainder < 0.0
            });
            let drawn = self.retained[position.unwrap_or(0)];
            for (square, &point) in squared_distances.iter_mut().zip(self.retained) {
                let to_drawn = products[(point, point)] + products[(drawn, drawn)]
                    - 2.0 * products[(point, drawn)];
                *square = to_drawn.clamp(0.0, *square);
            }
            drawn
        };
        (0..count).map(draw_seed).collect()
    }
}
