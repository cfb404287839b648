//! The property harness of `nmf-core`, on every criterion.

use linalg_core::{Lu, multiply};
use nmf_core::Side;
use nmf_core::testing::{FamilyProperties, check_family};
use nmf_volume::faer::{Mat, MatRef};
use nmf_volume::{Criterion, Fit, Real, Start, VolumeNmf};

use crate::common::CRITERIA;

struct Properties(Criterion);

impl FamilyProperties for Properties {
    type Estimator = VolumeNmf;

    fn create_estimator(
        &self,
        component_count: usize,
        start: Start,
        tolerance: f64,
        max_iterations: usize,
    ) -> VolumeNmf {
        VolumeNmf::new(self.0, component_count)
            .start(start)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
    }

    fn compute_penalty<T: Real>(
        &self,
        fit: &Fit<T>,
        w: MatRef<'_, f64>,
        h: MatRef<'_, f64>,
    ) -> f64 {
        let unit_columns =
            Mat::from_fn(w.nrows(), w.ncols(), |i, j| w[(i, j)] / w.col(j).norm_l2());
        let (factor, sign) = match self.0 {
            Criterion::MinVol => (h.transpose(), 1.0),
            Criterion::MaxVol => (w, -1.0),
            Criterion::NormalizedMaxVol => (unit_columns.as_ref(), -1.0),
        };
        let shift = Mat::<f64>::identity(w.ncols(), w.ncols()) * fit.diagnostics.delta;
        sign * fit.diagnostics.lambda
            * Lu::new((multiply(factor.transpose(), factor) + shift).as_ref()).log_determinant()
    }

    fn project(&self, side: Side, row: &mut [f64]) {
        let mut threshold = 0.0;
        if side == Side::Weights && self.0.sums_to_one() {
            // The largest of (the sum of the m largest entries − 1) / m.
            let mut sorted = row.to_vec();
            sorted.sort_by(|a, b| b.total_cmp(a));
            let get_candidate =
                |count: usize| (sorted[..count].iter().sum::<f64>() - 1.0) / count as f64;
            threshold = (1..=row.len()).map(get_candidate).fold(f64::NEG_INFINITY, f64::max);
        }
        row.iter_mut().for_each(|value| *value = (*value - threshold).max(0.0));
    }

    fn get_monotone_history<'a, T: Real>(&self, fit: &'a Fit<T>) -> &'a [f64] {
        &fit.report.history[fit.diagnostics.stages.last().unwrap().first..]
    }
}

#[test]
fn every_criterion_has_the_properties_of_an_nmf() {
    for criterion in CRITERIA {
        check_family(&Properties(criterion))
            .unwrap_or_else(|violation| panic!("{violation}, for {criterion}"));
    }
}
