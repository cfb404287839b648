//! The property harness of `nmf-core`, on every form.

use nmf_core::Side;
use nmf_core::testing::{FamilyProperties, check_family};
use nmf_ortho::faer::MatRef;
use nmf_ortho::{Fit, OrthoNmf, Orthogonal, Real, Start};

use crate::common::forms;

struct Properties(OrthoNmf);

impl FamilyProperties for Properties {
    type Estimator = OrthoNmf;

    fn create_estimator(
        &self,
        component_count: usize,
        start: Start,
        tolerance: f64,
        max_iterations: usize,
    ) -> OrthoNmf {
        nmf_core::Refit::with_component_count(&self.0, component_count)
            .start(start)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
    }

    fn compute_penalty<T: Real>(&self, _: &Fit<T>, w: MatRef<'_, f64>, h: MatRef<'_, f64>) -> f64 {
        let options = self.0.options();
        let (orthogonal, other) = match options.orthogonal {
            Orthogonal::Weights => (w, h.transpose()),
            Orthogonal::Components => (h.transpose(), w),
        };
        let mut penalty = 0.0;
        for (i, j) in (0..w.ncols()).flat_map(|i| (0..w.ncols()).map(move |j| (i, j))) {
            let strength = if i == j { options.l2 } else { options.soft.unwrap_or(0.0) };
            let overlap: f64 = orthogonal.row_iter().map(|row| row[i] * row[j]).sum();
            penalty += 0.5 * strength * overlap * other.col(i).norm_l2() * other.col(j).norm_l2();
        }
        penalty
    }

    fn project(&self, side: Side, row: &mut [f64]) {
        let options = self.0.options();
        let is_exclusive = options.soft.is_none()
            && (side == Side::Weights) == (options.orthogonal == Orthogonal::Weights);
        let largest = row.iter().copied().fold(0.0, f64::max);
        row.iter_mut()
            .filter(|value| **value < if is_exclusive { largest } else { 0.0 })
            .for_each(|value| *value = 0.0);
    }

    fn get_monotone_history<'a, T: Real>(&self, fit: &'a Fit<T>) -> &'a [f64] {
        &fit.report.history
    }
}

#[test]
fn every_form_has_the_properties_of_an_nmf() {
    for estimator in
        forms(1).into_iter().chain([OrthoNmf::new(1).l2(0.2), OrthoNmf::new(1).l2(0.2).soft(0.3)])
    {
        let options = *estimator.options();
        check_family(&Properties(estimator))
            .unwrap_or_else(|violation| panic!("{violation}, with {options:?}"));
    }
}
