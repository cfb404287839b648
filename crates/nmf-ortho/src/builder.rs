//! Describing a fit.

use nmf_core::{KnownFactors, Loss};

use crate::{Fit, Options, OrthoError, Orthogonal, Solver};

/// An orthogonal factorisation to be fitted. Settings are checked by [`fit`](Self::fit).
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `fit` is called"]
pub struct OrthoNmf {
    pub(crate) options: Options,
    pub(crate) known: KnownFactors,
}

impl OrthoNmf {
    /// A factorisation into `component_count` components, with orthogonal weights.
    pub fn new(component_count: usize) -> Self {
        let options = Options {
            rank: component_count,
            orthogonal: Orthogonal::default(),
            soft: None,
            loss: Loss::default(),
            l2: 0.0,
            solver: None,
            batch_size: None,
            start: None,
            starts: 1,
            seed: 0,
            stop: Options::default_stop_rule(),
            clip_negative: false,
        };
        Self { options, known: KnownFactors::default() }
    }

    fit_core::estimator_methods! {
        result: Result<Fit<T>, OrthoError>,
        stop: options.stop,
        /// Converges when an iteration lowers the objective, on average over five, by at most this
        /// fraction of the unexplained or of the explained part, whichever is less. Default: 10⁻⁴. A
        /// Kullback–Leibler fit of complete data continues until no label changes.
        tolerance,
        /// The most iterations of one start, over all its stages. A hard fit is feasible however early
        /// it ends. Default: 1000.
        max_iterations,
    }

    nmf_core::nmf_setters! {
        /// By default alternation starts from the best of four clusterings along the leading singular
        /// vectors, a soft fit from where that ends, and the other hard solvers from NNDSVD.
        start,
        warm_start,
        error_target,
        factor_change,
        clip_negative,
    }

    /// Which factor is orthogonal. Default: the weights.
    ///
    /// ```
    /// use nmf_ortho::{OrthoNmf, Orthogonal};
    ///
    /// let x = [[1.0, 2.0, 0.0], [2.0, 4.0, 1.0], [0.0, 0.1, 3.0]];
    /// let fit = OrthoNmf::new(2).orthogonal(Orthogonal::Components).fit(&x)?;
    /// // The labels are then those of the columns.
    /// assert_eq!(fit.labels, [Some(0), Some(0), Some(1)]);
    /// # Ok::<(), nmf_ortho::OrthoError>(())
    /// ```
    pub fn orthogonal(self, factor: Orthogonal) -> Self {
        self.set(|options| options.orthogonal = factor)
    }

    /// Penalises overlap instead of forbidding it, by `strength`/2 · Σ wᵢ·wⱼ‖hᵢ‖‖hⱼ‖ over i ≠ j, or
    /// the same with the factors exchanged. It runs from 0, which is plain NMF, to 1. Try 0.1.
    ///
    /// ```
    /// let (estimator, x) = (nmf_ortho::OrthoNmf::new(2), [[4.0, 0.0], [0.0, 3.0], [2.0, 2.0]]);
    /// assert!(estimator.clone().soft(0.1).fit(&x)?.relative_error < estimator.fit(&x)?.relative_error);
    /// # Ok::<(), nmf_ortho::OrthoError>(())
    /// ```
    pub fn soft(self, strength: f64) -> Self {
        self.set(|options| options.soft = Some(strength))
    }

    /// [`Loss::Frobenius`], the default, or [`Loss::KullbackLeibler`] for counts.
    pub fn loss(self, loss: Loss) -> Self {
        self.set(|options| options.loss = loss)
    }

    /// Adds `strength`/2 · Σ‖wⱼ‖²‖hⱼ‖². In a hard fit that divides the other factor by
    /// 1 + `strength`, and changes no cluster.
    pub fn l2(self, strength: f64) -> Self {
        self.set(|options| options.l2 = strength)
    }

    /// The algorithm. Default: alternation; the penalty method if soft; Adam if in batches.
    pub fn solver(self, solver: Solver) -> Self {
        self.set(|options| options.solver = Some(solver))
    }

    /// Makes a gradient solver step on this many shuffled rows of the orthogonal factor at a time.
    /// An iteration is then one pass over all of them.
    pub fn batch_size(self, rows: usize) -> Self {
        self.set(|options| options.batch_size = Some(rows))
    }

    fn set(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }
}
