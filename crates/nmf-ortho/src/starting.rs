//! The solver of each start, at its initial factors.

use linalg_core::{Matrix, Real, Seed, Thin};
use nmf_core::{Factors, InputError, Start};
use nmf_init::NonNegative;

use crate::counts::{CountAlternation, Counts};
use crate::finishing::Finish;
use crate::hard::Hard;
use crate::problem::Problem;
use crate::relaxed::Penalized;
use crate::sketch::{Sketch, converge};
use crate::soft::Soft;
use crate::tf_idf::TfIdf;
use crate::{Options, OrthoError, OrthoNmf, Orthogonal, Solver};

pub struct Starter<'a, T: Real> {
    options: &'a Options,
    /// Already transposed if the components are to be orthogonal.
    data: &'a NonNegative<'a, T>,
    problem: &'a Problem<'a, T>,
    /// For the Kullback–Leibler loss.
    counts: Option<&'a Counts<'a, T>>,
    warm_start: Option<Factors<T>>,
    /// This and the next are made when they are first needed.
    sketch: Option<Sketch<T>>,
    tf_idf: Option<TfIdf<T>>,
}

impl<'a, T: Real> Starter<'a, T> {
    pub fn new(
        estimator: &'a OrthoNmf,
        data: &'a NonNegative<'a, T>,
        problem: &'a Problem<'a, T>,
        counts: Option<&'a Counts<'a, T>>,
    ) -> Self {
        let options = &estimator.options;
        let warm_start = estimator.known.warm_start.as_ref().map(|(weights, components)| {
            // In f64, because the caller's units may be out of the range of T.
            let mut factors = [weights.as_ref(), components.transpose()].map(Thin::<f64>::from_mat);
            if options.orthogonal == Orthogonal::Components {
                factors.reverse();
            }
            let [w, ht] = factors;
            let mut w = w.with_distribution(data.matrix().distribution());
            let mut ht = ht.with_distribution(data.matrix().column_distribution());
            w.scale_columns(&Vec::from_iter(
                ht.normalize_columns().iter().map(|norm| norm / data.data_scale()),
            ));
            Factors { w: w.cast(), ht: ht.cast() }
        });
        Self { options, data, problem, counts, warm_start, sketch: None, tf_idf: None }
    }

    pub fn create_solver(&mut self, index: usize) -> Result<Box<dyn Finish<T> + 'a>, OrthoError> {
        let Self { options, problem, .. } = *self;
        let (solver, seed) = (options.chosen_solver(), self.get_seed(index));
        let requested = self.take_requested(index)?;
        let created: Box<dyn Finish<T>> = if let Some(counts) = self.counts {
            let partition = match requested {
                Some(Factors { ht, .. }) => counts.likeliest(&ht, counts.smoothing),
                None => counts.nearest(&self.cluster_tf_idf(index)),
            };
            Box::new(CountAlternation::new(counts, partition))
        } else if options.soft.is_some() {
            // A hard fit pays no penalty, so from it the result can only be better. From overlapping
            // weights, the quickest way to pay less is for one component to take everything.
            let start = requested.unwrap_or_else(|| {
                converge(problem, self.find_directions(&problem.x, index)).factors()
            });
            let descent = Penalized::new(problem, options.rank, solver, options.batch_size, seed);
            Box::new(Soft::new(problem, options.strengths(), descent, start))
        } else if solver == Solver::Alternation {
            let components =
                requested.map_or_else(|| self.find_directions(&problem.x, index), |start| start.ht);
            Box::new(Hard::exact(problem, components))
        } else {
            let has_svd = index == 0 && options.rank <= problem.x.total_shape().1;
            let default = if has_svd { Start::Nndsvd } else { Start::Random };
            let start = requested
                .map_or_else(|| default.scaled_factors(self.data, options.rank, seed), Ok)?;
            Box::new(Hard::relaxed(problem, options, start, seed))
        };
        problem.x.check_device()?;
        Ok(created)
    }

    fn get_seed(&self, index: usize) -> Seed {
        match index {
            0 => Seed(self.options.seed),
            _ => Seed(self.options.seed).branch(u64::MAX / 2 + index as u64),
        }
    }

    /// The start that the caller asked for, which is only ever the first.
    fn take_requested(&mut self, index: usize) -> Result<Option<Factors<T>>, InputError> {
        match (self.warm_start.take(), self.options.start.filter(|_| index == 0)) {
            (None, Some(start)) => {
                start.scaled_factors(self.data, self.options.rank, self.get_seed(0)).map(Some)
            }
            (warm_start, _) => Ok(warm_start),
        }
    }

    /// Directions from the sketch of `x`, which must be the same matrix every time.
    fn find_directions(&mut self, x: &Matrix<'_, T>, index: usize) -> Thin<T> {
        let (component_count, first, seed) =
            (self.options.rank, self.get_seed(0), self.get_seed(index));
        self.sketch.get_or_insert_with(|| Sketch::new(x, component_count, first)).directions(seed)
    }

    /// The basis by which raw counts rank the clusters of their tf-idf form.
    fn cluster_tf_idf(&mut self, index: usize) -> Thin<T> {
        let copy = self
            .tf_idf
            .take()
            .unwrap_or_else(|| TfIdf::new(self.data, self.options.rank, self.get_seed(0)));
        let weighted = Problem::new(copy.matrix());
        let basis = copy
            .for_counts(converge(&weighted, self.find_directions(&weighted.x, index)).directions);
        drop(weighted);
        self.tf_idf = Some(copy);
        basis
    }
}
