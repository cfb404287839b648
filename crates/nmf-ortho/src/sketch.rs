//! The default start: clusters found along the k leading singular vectors.
//!
//! There an iteration costs k numbers a row, so several tries are cheap. And the noise that holds
//! a row in its cluster in the full space is gone.

use fit_core::{FitLoop, StopRule};
use linalg_core::{Chunks, Matrix, Real, Seed, Svd, Thin, inverses, sweep};

use crate::alternation::{Alternation, Clustering};
use crate::partition::Member;
use crate::problem::Problem;

const SVD_PASSES: usize = 3;
const TRIES: usize = 4;
/// Rows that compete to be each first direction.
const CANDIDATES: usize = 8;

pub struct Sketch<T: Real> {
    /// The coordinates of each row.
    points: Thin<T>,
    /// The right singular vectors.
    axes: Thin<T>,
    component_count: usize,
    /// Whether a product with the points is much cheaper than one with the data.
    is_cheap: bool,
}

impl<T: Real> Sketch<T> {
    pub fn new(x: &Matrix<'_, T>, component_count: usize, seed: Seed) -> Self {
        let svd = Svd::truncated(x, component_count.min(x.total_shape().1), SVD_PASSES, seed);
        let Svd { left: mut points, values, right: axes } = svd;
        points.scale_columns(&values);
        let is_cheap = x.summary().nonzeros > 2 * points.total_rows() * points.ncols();
        Self { points, axes, component_count, is_cheap }
    }

    /// The clusters' directions in the space of the data, p × k. Some entries may be negative.
    pub fn directions(&self, seed: Seed) -> Thin<T> {
        let all = Problem::new(self.points.as_matrix());
        let size = (32 * self.component_count).max(2048);
        let is_sampled = self.points.total_rows() > size;
        // Every rank makes the same tries, on all of the sample.
        let sample =
            if is_sampled { self.sample(&all, size).gather() } else { self.points.gather() };
        let mut directions = self.best_try(&sample, seed);
        if is_sampled && self.is_cheap {
            directions = converge(&all, directions).directions;
        }
        self.axes.times(Thin::<f64>::from_mat(directions.as_mat()).as_mat())
    }

    /// Up to `size` points whose loss stands for that of all: a point's fraction of the loss goes with
    /// its squared norm, so they are taken at equal steps along the running sum of those.
    fn sample(&self, all: &Problem<'_, T>, size: usize) -> Thin<T> {
        let step = (all.total / size as f64).max(f64::MIN_POSITIVE);
        let distribution = self.points.distribution();
        let mut owed = (0.5 * step + distribution.sum_before(all.squares.iter().sum())) % step;
        let mut taken = Vec::new();
        for (row, &square) in all.squares.iter().enumerate() {
            owed += square;
            let fraction = step * (owed / step).floor();
            if fraction > 0.0 && square > 0.0 {
                taken.push((row, T::from_f64((fraction / square).sqrt())));
                owed -= fraction;
            }
        }
        Thin::from_fn(taken.len(), self.points.ncols(), |i, j| {
            self.points[(taken[i].0, j)] * taken[i].1
        })
        .with_distribution(&distribution.of_subset(taken.len()))
    }

    fn best_try(&self, points: &Thin<T>, seed: Seed) -> Thin<T> {
        let problem = Problem::new(points.as_mat().into());
        if problem.total == 0.0 {
            return Thin::zeros(points.ncols(), self.component_count);
        }
        let mut tries = [const { None }; TRIES];
        sweep(Chunks::new(TRIES, usize::MAX), &mut tries[..], |indices, tries| {
            for (index, outcome) in indices.zip(tries) {
                let first =
                    spread_out(&problem, points, self.component_count, seed.branch(index as u64));
                *outcome = Some(converge(&problem, first));
            }
        });
        let better = |a: Clustering<T>, b: Clustering<T>| {
            // Tries that differ only by rounding found the same clusters, in another order.
            if b.explained() > a.explained() * (1.0 + 4.0 * T::EPSILON) { b } else { a }
        };
        tries.into_iter().flatten().reduce(better).expect("there are tries").directions
    }
}

/// Alternation from the columns of `directions`, to its end.
pub fn converge<T: Real>(problem: &Problem<'_, T>, directions: Thin<T>) -> Clustering<T> {
    let mut alternation = Alternation::new(problem, directions);
    FitLoop::run_unobserved(StopRule::default(), &mut alternation);
    alternation.current
}

/// `component_count` of the `points`, as columns. Each is the best of a few that are drawn by how much of them
/// is still unexplained, as in greedy k-means++ (Arthur and Vassilvitskii, 2007).
fn spread_out<T: Real>(
    problem: &Problem<'_, T>,
    points: &Thin<T>,
    component_count: usize,
    seed: Seed,
) -> Thin<T> {
    let draws = seed.uniform::<f64>(component_count, CANDIDATES, 0.0, 1.0);
    let scales = inverses(&problem.squares.iter().map(|square| square.sqrt()).collect::<Vec<_>>());
    let as_columns = |rows: &[usize]| {
        let entry = |i, j: usize| T::from_f64(points[(rows[j], i)].to_f64() * scales[rows[j]]);
        Thin::from_fn(points.ncols(), rows.len(), entry)
    };
    // Each point's longest projection so far.
    let (mut reaches, mut chosen) = (vec![T::ZERO; points.nrows()], Vec::new());
    let mut running = vec![0.0; points.nrows()];
    for turn in 0..component_count {
        let mut sum = 0.0;
        for ((slot, square), reach) in running.iter_mut().zip(&problem.squares).zip(&reaches) {
            sum += (square - reach.to_f64().powi(2)).max(0.0);
            *slot = sum;
        }
        let drawn = |draw: &f64| running.partition_point(|&before| before < draw * sum);
        let candidates: Vec<usize> = draws.row(turn).iter().map(drawn).collect();

        let mut scores = problem.x.times(&as_columns(&candidates));
        scores.update_rows(|i, row| row.iter_mut().for_each(|v| *v = v.at_least(reaches[i])));
        let explained = scores.sum_columns(|score| score * score);
        let best = Member::best(&explained).cluster;
        reaches.iter_mut().enumerate().for_each(|(i, reach)| *reach = scores[(i, best)]);
        chosen.push(candidates[best]);
    }
    as_columns(&chosen)
}
