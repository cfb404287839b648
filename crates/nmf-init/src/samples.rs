//! Starts whose components are samples of the data.

use linalg_core::{Matrix, Real, Seed, Thin, dot};

use crate::Factors;

/// `candidates` are local rows.
pub fn at_random<T: Real>(
    x: &Matrix<'_, T>,
    candidates: &[usize],
    component_count: usize,
    seed: Seed,
) -> Thin<T> {
    let distribution = x.distribution().of_subset(candidates.len());
    let drawn = rand::seq::index::sample(
        &mut seed.generator(),
        distribution.total(candidates.len()),
        component_count,
    );
    // Only the rank that holds a candidate knows its row.
    let get_row = |index| {
        distribution.locate(index).map_or(0, |local| x.distribution().first() + candidates[local])
    };
    let rows = distribution.sum(Vec::from_iter(drawn.iter().map(|index| get_row(index) as f64)));
    as_columns(x.ncols(), &Vec::from_iter(rows.into_iter().map(|row| x.gather_row(row as usize))))
}

pub fn weighted_by_cosines<T: Real>(x: &Matrix<'_, T>, ht: Thin<T>) -> Factors<T> {
    let component_count = ht.ncols();
    let mut w = x.times(&ht);
    // A sample's own norm drops out when its cosines are scaled to sum to one.
    w.scale_columns(&ht.column_norms().into_iter().map(f64::recip).collect::<Vec<_>>());
    w.update_rows(|_, row| match row.iter().copied().sum::<T>() {
        sum if sum > T::ZERO => row.iter_mut().for_each(|value| *value /= sum),
        _ => row.fill(T::from_f64(1.0 / component_count as f64)),
    });
    Factors { w, ht }
}

/// Picks the candidate farthest from the span of those picked so far, `component_count` times. Each sample is
/// first divided by its entry of any `sums`. `candidates` are local rows.
pub fn successive_projection<T: Real>(
    x: &Matrix<'_, T>,
    candidates: &[usize],
    component_count: usize,
    sums: Option<&[f64]>,
) -> Thin<T> {
    // Residuals are never formed: each new direction is only subtracted from their squared norms.
    let mut squares = vec![f64::NEG_INFINITY; x.nrows()];
    let all_squares = x.sum_rows(|value| value * value);
    candidates.iter().for_each(|&row| squares[row] = all_squares[row]);
    let (mut chosen, mut span) = (Vec::new(), Span::default());
    for _ in 0..component_count {
        let get_distance = |row: usize| squares[row] / sums.map_or(1.0, |sums| sums[row].powi(2));
        let row = x.distribution().argmax((0..x.nrows()).map(get_distance)).unwrap_or_default();
        if let Some(local) = x.distribution().locate(row) {
            squares[local] = f64::NEG_INFINITY;
        }
        let sample = x.gather_row(row);
        let direction = span.extend(sample.clone());
        let along = x.times(&Thin::from_fn(x.ncols(), 1, |i, _| T::from_f64(direction[i])));
        candidates.iter().for_each(|&row| squares[row] -= along[(row, 0)].to_f64().powi(2));
        chosen.push(sample);
    }
    as_columns(x.ncols(), &chosen)
}

fn as_columns<T: Real>(length: usize, samples: &[Vec<f64>]) -> Thin<T> {
    Thin::from_fn(length, samples.len(), |i, j| T::from_f64(samples[j][i]))
}

/// An orthonormal basis that grows by Gram–Schmidt.
#[derive(Default)]
pub struct Span(Vec<Vec<f64>>);

impl Span {
    /// Removes from `vector` its part inside the span.
    pub fn project_out(&self, vector: &mut [f64]) {
        // Twice, because once leaves the rounding of a large removed part behind.
        for axis in self.0.iter().chain(&self.0) {
            let along = dot(axis, vector);
            vector.iter_mut().zip(axis).for_each(|(value, axis)| *value -= along * axis);
        }
    }

    /// Adds `vector`, and returns the new axis: zero if the vector was inside the span already.
    pub fn extend(&mut self, mut vector: Vec<f64>) -> &[f64] {
        let noise = 64.0 * f64::EPSILON * dot(&vector, &vector).sqrt();
        self.project_out(&mut vector);
        let norm = dot(&vector, &vector).sqrt();
        vector.iter_mut().for_each(|value| *value = if norm > noise { *value / norm } else { 0.0 });
        self.0.push(vector);
        &self.0[self.0.len() - 1]
    }
}
