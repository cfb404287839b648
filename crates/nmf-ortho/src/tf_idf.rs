//! Counts weighted for the squared error, which would cluster raw ones by their commonest columns.

use linalg_core::{Matrix, Real, RowDistribution, Seed, Thin};
use nmf_init::NonNegative;

/// The non-zeros that a copy is cut down to, by leaving out rows.
const MOST_ENTRIES: usize = 1 << 23;
/// But this many rows stay for each cluster.
const LEAST_ROWS: usize = 32;

/// A copy of some rows, each of unit norm, in which columns that few of them use count for more.
pub struct TfIdf<T> {
    rows: usize,
    /// Of the rows and of the columns.
    distributions: [RowDistribution; 2],
    rarities: Vec<f64>,
    /// Offsets and column indices, if it is sparse.
    pattern: Option<(Vec<usize>, Vec<u32>)>,
    values: Vec<T>,
}

impl<T: Real> TfIdf<T> {
    pub fn new(data: &NonNegative<'_, T>, component_count: usize, seed: Seed) -> Self {
        let (x, nonzeros) = (data.matrix(), data.summary().nonzeros);
        let total_rows = x.total_shape().0;
        let sample_size = (MOST_ENTRIES / nonzeros.div_ceil(total_rows).max(1))
            .max(LEAST_ROWS * component_count)
            .min(total_rows);
        let sampled = rand::seq::index::sample(&mut seed.generator(), total_rows, sample_size);
        let mut rows =
            Vec::from_iter(sampled.iter().filter_map(|row| x.distribution().locate(row)));
        rows.sort_unstable();
        let mut users = vec![0.0; x.ncols()];
        rows.iter()
            .for_each(|&i| x.visit_row(i, |j, count| users[j] += f64::from(count > T::ZERO)));
        let entries = users.iter().sum::<f64>() as usize;
        let rarity = |users: &f64| ((1.0 + sample_size as f64) / (1.0 + users)).ln() + 1.0;
        let rarities: Vec<f64> = x.distribution().sum(users).iter().map(rarity).collect();
        let get_square = |&row: &usize| {
            let mut square = 0.0;
            x.visit_row(row, |j, count| square += (count.to_f64() * rarities[j]).powi(2));
            square
        };
        let squares = x.column_distribution().sum(Vec::from_iter(rows.iter().map(get_square)));

        let is_sparse = 4.0 * (nonzeros as f64) < data.entries();
        let (mut offsets, mut indices) =
            (vec![0], Vec::with_capacity(entries * usize::from(is_sparse)));
        let mut values = vec![T::ZERO; if is_sparse { entries } else { rows.len() * x.ncols() }];
        for (position, (&row, square)) in rows.iter().zip(squares).enumerate() {
            x.visit_row(row, |j, count| {
                if count > T::ZERO {
                    let offset = if is_sparse { indices.len() } else { position * x.ncols() + j };
                    values[offset] = T::from_f64(
                        count.to_f64() * rarities[j] / square.max(f64::MIN_POSITIVE).sqrt(),
                    );
                    indices.extend(is_sparse.then_some(j as u32));
                }
            });
            offsets.push(indices.len());
        }
        Self {
            rows: rows.len(),
            distributions: [
                x.distribution().of_subset(rows.len()),
                x.column_distribution().clone(),
            ],
            rarities,
            pattern: is_sparse.then_some((offsets, indices)),
            values,
        }
    }

    pub fn matrix(&self) -> Matrix<'_, T> {
        let (rows, cols) = (self.rows, self.rarities.len());
        let matrix = match &self.pattern {
            Some((offsets, indices)) => Matrix::csr(rows, cols, offsets, indices, &self.values),
            None => Matrix::from_rows(&self.values, rows, cols),
        };
        let matrix = matrix.expect("the rows come from a matrix");
        match &self.distributions {
            [of_rows, of_columns] if of_columns.is_local() => matrix.with_distribution(of_rows),
            [_, of_columns] => matrix.transposed().with_distribution(of_columns).transposed(),
        }
    }

    /// The matrix by which raw counts rank clusters as their weighted form does by `directions`.
    pub fn for_counts(&self, mut directions: Thin<T>) -> Thin<T> {
        directions.scale_rows(&self.rarities);
        directions
    }
}
