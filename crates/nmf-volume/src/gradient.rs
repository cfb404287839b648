//! The step on W: accelerated projected gradient (Beck and Teboulle, 2009) with a step length that
//! adapts both ways, restarted when it overshoots (O'Donoghue and Candès, 2015).
//!
//! Every criterion has a gradient of the form WA − C, with C = XHᵀ and a k × k matrix A that depends
//! on W only through WᵀW. So a step is one pass over the weights, and all else is k × k.

use std::mem::swap;

use fit_core::State;
use linalg_core::faer::Mat;
use linalg_core::inner_product;

use crate::problem::{INNER_STEPS, PairSummary, Problem};
use crate::tiles::{Move, Tiles};

pub(crate) struct Accelerated {
    /// XHᵀ.
    cross: Tiles,
    before: Tiles,
    trial: Tiles,
    /// The inverse of the step length. It is carried from call to call.
    curvature: Option<f64>,
}

/// What is known of some weights, without the weights.
struct Summary {
    gram: Mat<f64>,
    /// ⟨W, C⟩.
    overlap: f64,
}

impl Accelerated {
    pub fn new(like: &Tiles) -> Self {
        Self { cross: like.clone(), before: like.clone(), trial: like.clone(), curvature: None }
    }

    /// Saves or loads the step length. The tiles are scratch.
    pub fn exchange(&mut self, state: &mut State<'_>) {
        let mut curvature = Vec::from_iter(self.curvature);
        state.list(&mut curvature);
        self.curvature = curvature.pop();
    }

    /// Sets `out.w` to the allowed weights nearest to `now` + `momentum`·(`now` − `out.w`).
    pub fn extrapolate(
        &mut self,
        problem: &Problem<'_>,
        out: &mut PairSummary,
        now: &PairSummary,
        momentum: f64,
    ) {
        let identity = Mat::identity(now.ht.ncols(), now.ht.ncols());
        let (cross, constraint) = (&now.w, problem.constraint);
        let step = Move {
            now: &now.w,
            before: &out.w,
            momentum,
            mix: identity.as_ref(),
            step_size: 0.0,
            cross,
            constraint,
            with_now: false,
        };
        out.w_gram = self.trial.take(&step).gram;
        swap(&mut out.w, &mut self.trial);
    }

    /// Lowers the objective over `pair.w`.
    pub fn update(&mut self, problem: &Problem<'_>, pair: &mut PairSummary) {
        self.cross.set(&problem.source.times(&pair.ht));
        let (h_gram, size) = (pair.ht.gram(), pair.ht.ncols());
        let value = |summary: &Summary| {
            0.5 * inner_product(summary.gram.as_ref(), h_gram.as_ref()) - summary.overlap
                + problem.penalty.of_weights(problem.global_gram(&summary.gram).as_ref())
        };
        let mut curvature = self.curvature.unwrap_or_else(|| h_gram.norm_l2());
        let mut now = Summary { gram: pair.w_gram.clone(), overlap: pair.w.overlap(&self.cross) };
        let (mut now_value, mut pace, mut ahead) = (value(&now), 1.0f64, None);

        'steps: for remaining in (0..INNER_STEPS).rev() {
            let (momentum, from) =
                ahead.as_ref().map_or((0.0, &now), |(momentum, from)| (*momentum, from));
            let (slope, from_value) = (
                &h_gram + problem.penalty.weights_slope(problem.global_gram(&from.gram).as_ref()),
                value(from),
            );
            curvature *= 0.9;
            let mut tries = 0..50;
            let (next, next_value, with_now) = loop {
                if tries.next().is_none() {
                    (self.curvature, pair.w_gram) = (None, now.gram);
                    return;
                }
                let mix = Mat::<f64>::identity(size, size) - &slope / curvature;
                let (before, cross, constraint) = (&self.before, &self.cross, problem.constraint);
                let step = Move {
                    now: &pair.w,
                    before,
                    momentum,
                    mix: mix.as_ref(),
                    step_size: curvature.recip(),
                    cross,
                    constraint,
                    with_now: remaining > 0,
                };
                let sums = self.trial.take(&step);
                let next = Summary { gram: sums.gram, overlap: sums.overlap };
                let (next_value, modelled) = (value(&next), curvature * sums.approach);
                if -modelled <= problem.rounding() && momentum == 0.0 {
                    // So small a step says nothing of the curvature, and gains nothing.
                    curvature /= 0.9;
                    break 'steps;
                } else if next_value <= from_value + modelled + problem.rounding() {
                    break (next, next_value, sums.with_now);
                }
                curvature *= 2.0;
            };
            if next_value > now_value {
                (pace, ahead) = (1.0, None);
                continue;
            }

            let next_pace = f64::midpoint(1.0, (1.0 + 4.0 * pace * pace).sqrt());
            let coefficient = (pace - 1.0) / next_pace;
            let (own, old) = (1.0 + coefficient, -coefficient);
            let gram = &next.gram * (own * own)
                + (&with_now + with_now.transpose()) * (own * old)
                + &now.gram * (old * old);
            ahead = Some((
                coefficient,
                Summary { gram, overlap: own * next.overlap + old * now.overlap },
            ));
            swap(&mut self.before, &mut pair.w);
            swap(&mut pair.w, &mut self.trial);
            (now, now_value, pace) = (next, next_value, next_pace);
        }
        (self.curvature, pair.w_gram) = (Some(curvature), now.gram);
    }
}
