//! The agreement of many starts.

use fit_core::{Capabilities, Estimator, FitLoop, StopRule};
use nmf_core::{KnownFactors, Refit, Solved, Weighted};
use nmf_mu::faer::MatRef;
use nmf_mu::{Fit, Loss, Model, Nmf, NmfError, Real};
use nmf_ortho::{OrthoNmf, Orthogonal};
use nmf_select::{Consensus, Observed, SelectError, Warning};
use nmf_volume::{Matching, VolumeNmf};

use crate::synthetic::{Noise, Synthetic};

fn angle<T: Real>(actual: MatRef<'_, T>, data: &Synthetic) -> f64 {
    Matching::new(actual.map(|value| value.to_f64()).as_ref(), data.components.as_ref())
        .unwrap()
        .mean_angle()
}

#[test]
fn planted_parts_are_stable_and_extra_ones_are_not() {
    let data = Synthetic::new((120, 80, 4), 0.1, Noise::Poisson(5.0), 1);
    for estimator in [Loss::Frobenius, Loss::KullbackLeibler].map(|loss| Nmf::new(4).loss(loss)) {
        let right = data.with_sparse(|x| Consensus::new(estimator.clone(), 10).fit(x)).unwrap();
        assert!(angle(right.model.components(), &data) < 5.0);
        assert!(
            right.stability.silhouette > 0.95 && right.stability.cophenetic > 0.99,
            "{:?}",
            right.stability
        );
        let single = estimator.fit(&data.x).unwrap();
        assert!((right.relative_error / single.relative_error - 1.0).abs() < 0.01);
        assert!(
            (right.model.transform(&data.x).unwrap() - &right.weights).norm_max()
                < 1e-3 * right.weights.norm_max()
        );
        let extra =
            Consensus::new(estimator.with_component_count(8), 10).fit(&data.x).unwrap().stability;
        assert!(
            extra.silhouette < 0.85 && extra.cophenetic < right.stability.cophenetic,
            "{extra:?}"
        );
    }
}

#[test]
fn components_of_weights_that_sum_to_one_keep_their_scale() {
    let (x, estimator) =
        (Synthetic::new((200, 20, 3), 0.5, Noise::Gaussian(0.05), 2).x, VolumeNmf::min_vol(3));
    let consensus_fit = Consensus::new(estimator.clone(), 4).fit(&x).unwrap();
    assert!(
        (consensus_fit.relative_error / estimator.fit(&x).unwrap().relative_error - 1.0).abs()
            < 0.05
    );
}

#[test]
fn disjoint_parts_stay_disjoint_and_cover_the_columns_that_starts_disagree_on() {
    let x = Synthetic::new((80, 60, 8), 0.9, Noise::Gaussian(0.3), 6).x;
    let estimator = OrthoNmf::new(6).orthogonal(Orthogonal::Components);
    let consensus_fit = Consensus::new(estimator.clone(), 10).fit(&x).unwrap();
    let components = consensus_fit.model.components();
    assert!(consensus_fit.stability.silhouette < 0.7, "the starts disagree");
    assert!(components.col_iter().all(|column| column.iter().filter(|&&h| h > 0.0).count() == 1));
    assert!(components.row_iter().all(|part| (part.norm_l2() - 1.0).abs() < 1e-5));
    assert!(consensus_fit.relative_error < 1.05 * estimator.fit(&x).unwrap().relative_error);
}

#[test]
fn threads_change_no_bits() {
    let x = Synthetic::new((100, 60, 4), 0.5, Noise::Gaussian(0.3), 3).x;
    let [one, many] = [1, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Consensus::new(Nmf::new(6), 9).fit(&x)).unwrap()
    });
    assert!(one.weights == many.weights && one.stability == many.stability);
    let mut objectives: Vec<f64> = one.stability.starts.into_iter().flatten().collect();
    objectives.dedup();
    assert_eq!(objectives.len(), 9, "the starts differ");
}

/// Fails from every start whose seed is odd.
#[derive(Clone)]
struct Unreliable(Nmf);

impl Estimator for Unreliable {
    type Fit<T: Real> = Fit<T>;
    type Error = NmfError;

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }

    fn stop_rule(&self) -> StopRule {
        self.0.stop_rule()
    }

    fn describe_options(&self) -> String {
        self.0.describe_options()
    }

    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Fit<T>, NmfError> {
        match self.0.options().seed % 2 {
            1 => Err(NmfError::Overflow { float: T::NAME }),
            _ => self.0.fit_validated(x, fit_loop),
        }
    }
}

impl Refit for Unreliable {
    type Model<T: Real> = Model<T>;

    fn component_count(&self) -> usize {
        self.0.component_count()
    }

    fn with_component_count(&self, component_count: usize) -> Self {
        Self(self.0.with_component_count(component_count))
    }

    fn with_random_start(&self, seed: u64) -> Self {
        Self(self.0.with_random_start(seed))
    }

    fn known_factors(&self) -> &KnownFactors {
        self.0.known_factors()
    }

    fn with_known_factors(self, known: KnownFactors) -> Self {
        Self(self.0.with_known_factors(known))
    }

    fn get_solution<T: Real>(fit: &Fit<T>) -> Solved<T> {
        Nmf::get_solution(fit)
    }

    fn fit_weights<T: Real>(
        &self,
        x: &Observed<'_, T>,
        components: MatRef<'_, T>,
    ) -> Result<Weighted<T, Self>, NmfError> {
        self.0.fit_weights(x, components)
    }
}

#[test]
fn starts_that_fail_do_not_sink_the_rest() {
    let data = Synthetic::new((60, 40, 3), 0.2, Noise::Gaussian(0.1), 4);
    let consensus_fit = Consensus::new(Unreliable(Nmf::new(3)), 16).fit(&data.x).unwrap();
    let fitted = consensus_fit.stability.starts.iter().flatten().count();
    assert!((3..14).contains(&fitted) && angle(consensus_fit.model.components(), &data) < 3.0);
    assert_eq!(consensus_fit.stability.support, [fitted; 3]);
    let warnings = consensus_fit.stability.warnings();
    assert!(matches!(warnings[..], [Warning::FailedStarts { count, .. }] if count == 16 - fitted));
}

#[test]
fn edges_work_or_are_rejected() {
    let x = [[1.0, 2.0, 0.0], [0.0, 0.0, 0.0], [2.0, 4.0, 0.0]];
    let consensus_fit = Consensus::new(Nmf::new(1), 3).fit(&x).unwrap();
    assert!(consensus_fit.relative_error < 1e-9 && consensus_fit.stability.silhouette > 0.999);
    assert_eq!(consensus_fit.stability.clusters, [Some(0), None, Some(0)]);
    let empty = Consensus::new(Nmf::new(2), 3).fit(&[[0.0; 3]; 4]).unwrap();
    assert_eq!((empty.relative_error, empty.stability.support), (0.0, vec![0, 0]));
    assert!(matches!(Consensus::new(Nmf::new(2), 1).fit(&x), Err(SelectError::Option(_))));
    assert!(matches!(
        Consensus::new(Nmf::new(2), usize::MAX).fit(&x),
        Err(SelectError::TooManyStarts { .. })
    ));
    assert!(matches!(Consensus::new(Nmf::new(0), 2).fit(&x), Err(SelectError::Fit(_))));
}

#[test]
fn a_cancelled_consensus_can_keep_the_starts_that_ended() {
    use std::ops::ControlFlow::{Break, Continue};

    let x = linalg_core::Seed(1).uniform::<f64>(30, 8, 0.1, 1.0).to_mat();
    let after = |ended, keeps| {
        let observer = |study_progress: nmf_select::StudyProgress| {
            if study_progress.done < ended { Continue(()) } else { Break(()) }
        };
        Consensus::new(Nmf::new(2), 2000).keep_ended(keeps).fit_observed(&x, &observer)
    };
    let stability = after(4, true).unwrap().stability;
    assert!((4..2000).contains(&stability.starts.len()) && stability.unconverged == 0);
    for (ended, keeps) in [(4, false), (0, true)] {
        assert!(matches!(after(ended, keeps), Err(nmf_select::SelectError::Cancelled)));
    }
}
