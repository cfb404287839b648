//! Exact alternation for the squared error (Pompili, Gillis, Absil and Glineur, 2014).
//!
//! Given the components' directions, the best feasible `W` keeps each row's longest projection on
//! one of them. Given `W` with unit columns, the best `H` is `WᵀX`, which leaves `‖X‖² − ‖H‖²`.

use fit_core::{Solver, State, Step, has_plateaued};
use linalg_core::{Real, Thin, dot, in_pool};
use nmf_core::Factors;

use crate::partition::{Member, Partition};
use crate::problem::Problem;

/// A feasible `W` with unit columns, and `H = WᵀX`.
#[derive(Clone)]
pub struct Clustering<T: Real> {
    pub partition: Partition,
    /// `Hᵀ` with unit columns.
    pub directions: Thin<T>,
    /// The norms that they had.
    lengths: Vec<f64>,
}

impl<T: Real> Clustering<T> {
    /// The weights of `partition` are its rows' projections.
    fn new(problem: &Problem<'_, T>, mut partition: Partition) -> Self {
        let squares = &problem.squares;
        partition.fill_empty(squares, |row, member| squares[row] - member.weight.powi(2));
        partition.normalize();
        let mut directions = problem.x.transposed().times(&partition.to_thin());
        Self { partition, lengths: directions.normalize_columns(), directions }
    }

    /// `‖WH‖²`.
    pub fn explained(&self) -> f64 {
        dot(&self.lengths, &self.lengths)
    }

    /// The best cluster for a row if it had no say in its own cluster's direction.
    ///
    /// In many dimensions that say is enough to hold a row wherever it happens to be.
    fn impartial_choice(&self, row: usize, square: f64, scores: &[T]) -> Member {
        let Member { cluster, weight } = self.partition.members[row];
        let (score, length) = (scores[cluster].to_f64(), self.lengths[cluster]);
        let rest = length * length - 2.0 * weight * score * length + weight * weight * square;
        // A row that is nearly all of its cluster leaves only rounding behind.
        let impartial = match rest > 1e-3 * length * length {
            true => (score * length - weight * square) / rest.sqrt(),
            false => score,
        };
        let (before, mut after) =
            (Member::best(&scores[..cluster]), Member::best(&scores[cluster + 1..]));
        after.cluster += cluster + 1;
        let rival = if after.weight > before.weight { after } else { before };
        if rival.weight > impartial.max(0.0) {
            rival
        } else {
            Member { cluster, weight: score.max(0.0) }
        }
    }

    pub fn factors(&self) -> Factors<T> {
        let mut ht = self.directions.clone();
        ht.scale_columns(&self.lengths);
        Factors { w: self.partition.to_thin(), ht }
    }
}

pub struct Alternation<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    pub current: Clustering<T>,
    /// What the last step replaced.
    previous: Option<Clustering<T>>,
    /// Whether rows still choose impartially. That need not descend, and ends when it does not.
    is_bold: bool,
    steps: usize,
}

impl<'a, T: Real> Alternation<'a, T> {
    /// Starts from the clusters of the columns of `ht`.
    pub fn new(problem: &'a Problem<'a, T>, mut ht: Thin<T>) -> Self {
        ht.normalize_columns();
        let current = Clustering::new(problem, Partition::by_best(&problem.x.times(&ht)));
        Self { problem, current, previous: None, is_bold: true, steps: 0 }
    }

    fn trial(&self) -> Clustering<T> {
        let Self { problem, current, .. } = self;
        let scores = problem.x.times(&current.directions);
        let partition = match self.is_bold {
            true => Partition::by_choice(&scores, |row, scores| {
                current.impartial_choice(row, problem.squares[row], scores)
            }),
            false => Partition::by_best(&scores),
        };
        Clustering::new(problem, partition)
    }

    /// The factors, with unit columns in `W`. With `ends_on_weights` those are solved for once more,
    /// as `transform` will do it; otherwise `H` is what was solved for last.
    pub fn finish(mut self, ends_on_weights: bool) -> Factors<T> {
        if ends_on_weights {
            let mut partition = Partition::by_best(&self.problem.x.times(&self.current.directions));
            let lengths = partition.normalize();
            // Of two equal components the first would take all, and leave W short of a column.
            if lengths.iter().zip(&self.current.lengths).all(|(&new, &old)| new > 0.0 || old == 0.0)
            {
                (self.current.partition, self.current.lengths) = (partition, lengths);
            }
        }
        self.current.lengths.iter_mut().for_each(|length| *length *= self.problem.shrinkage());
        self.current.factors()
    }
}

impl<T: Real> Solver for Alternation<'_, T> {
    fn objective(&self) -> f64 {
        self.problem.objective(self.current.explained())
    }

    fn step(&mut self) -> Step {
        self.steps += 1;
        let trial = in_pool(|| self.trial());
        let objective_increase = self.problem.objective(trial.explained()) - self.objective();
        if objective_increase < 0.0 {
            self.previous = Some(std::mem::replace(&mut self.current, trial));
            Step::Moved
        } else if std::mem::take(&mut self.is_bold) {
            Step::Rejected
        } else if objective_increase <= self.problem.rounding() {
            Step::PrecisionLimit
        } else {
            Step::Failed
        }
    }

    fn has_converged(&self, history: &[f64], tolerance: f64) -> bool {
        let convergence_scale = self.problem.convergence_scale(self.objective());
        // Once no row moves, what is left is a power iteration in each cluster, which never pauses.
        let is_settled = self.previous.as_ref().is_some_and(|previous| {
            self.problem.objective(previous.explained()) - self.objective()
                <= tolerance * convergence_scale
                && previous.partition.has_same_labels(&self.current.partition)
        });
        let own_history = &history[history.len() - 1 - self.steps..];
        is_settled || has_plateaued(own_history, tolerance, convergence_scale)
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        state.flag(&mut self.is_bold);
        state.value(&mut self.steps);
        let previous = state.presence(&mut self.previous, &self.current);
        for Clustering { partition, directions, lengths } in
            previous.into_iter().chain([&mut self.current])
        {
            partition.exchange(state);
            state.matrices([directions]);
            state.values(lengths);
        }
    }

    fn relative_error(&self) -> Option<f64> {
        Some(self.problem.relative_error(self.current.explained()))
    }

    fn relative_change(&self) -> Option<f64> {
        Some(self.current.factors().relative_change(&self.previous.as_ref()?.factors()))
    }
}
