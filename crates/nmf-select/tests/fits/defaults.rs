//! Studies on which held-out entries or plain medians go wrong.

use linalg_core::Seed;
use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Nmf};
use nmf_select::{Consensus, HeldOut, Selection, Warning};
use rand::RngExt;
use rand_distr::{Gamma, Poisson};

fn draw_gamma(rows: usize, cols: usize, shape: f64, seed: u64) -> Mat<f64> {
    let (mut generator, distribution) = (Seed(seed).generator(), Gamma::new(shape, 1.0).unwrap());
    Mat::from_fn(rows, cols, |_, _| generator.sample(distribution))
}

fn draw_counts(means: &Mat<f64>) -> Mat<f64> {
    let mut generator = Seed(7).generator();
    Mat::from_fn(means.nrows(), means.ncols(), |i, j| {
        generator.sample(Poisson::new(means[(i, j)] + 1e-9).unwrap())
    })
}

#[test]
fn thinning_finds_a_component_of_two_rows_and_is_not_used_for_overdispersed_counts() {
    let mut exposures = draw_gamma(50, 4, 0.6, 1) * 30.0;
    exposures
        .col_mut(3)
        .iter_mut()
        .enumerate()
        .for_each(|(i, value)| *value = 100.0 * f64::from(i < 2));
    let means = exposures * draw_gamma(4, 40, 0.3, 2);
    let selection = Selection::ranks(&Nmf::new(1).loss(Loss::KullbackLeibler), 2..=6);

    let comparison = selection.run(&draw_counts(&means)).unwrap();
    assert_eq!(comparison.held_out, HeldOut::Counts);
    assert_eq!(comparison.recommended().rank, 4);

    let factors = draw_gamma(50, 40, 5.0, 3) / 5.0;
    let overdispersed = draw_counts(&Mat::from_fn(50, 40, |i, j| means[(i, j)] * factors[(i, j)]));
    let comparison = selection.run(&overdispersed).unwrap();
    assert_eq!(comparison.held_out, HeldOut::Entries);
    assert!(comparison.dispersion.unwrap() > 2.0);
}

#[test]
fn an_open_ended_range_grows_only_while_its_end_is_chosen() {
    for (rank, candidate_count) in [(3, 10), (12, 15)] {
        let signal = draw_gamma(150, rank, 0.3, 1) * draw_gamma(rank, 50, 0.3, 2);
        let noise = draw_gamma(150, 50, 400.0, 3) / 400.0;
        let x = Mat::from_fn(150, 50, |i, j| signal[(i, j)] * noise[(i, j)]);
        let comparison = Selection::open_ended(&Nmf::new(1)).run(&x).unwrap();
        assert_eq!(comparison.candidates.len(), candidate_count);
        assert!((rank..=rank + 1).contains(&comparison.recommended().rank));
    }
}

#[test]
fn a_consensus_of_overlapping_parts_fits_as_well_as_its_starts_and_warns() {
    let x =
        draw_gamma(120, 4, 3.0, 1) * draw_gamma(4, 40, 3.0, 2) + draw_gamma(120, 40, 1.0, 3) * 0.02;
    let consensus_fit = Consensus::new(Nmf::new(4), 10).fit(&x).unwrap();
    assert!(consensus_fit.relative_error < 1.02 * Nmf::new(4).fit(&x).unwrap().relative_error);
    let warnings = consensus_fit.stability.warnings();
    assert!(
        warnings.iter().any(|warning| matches!(warning, Warning::NotUnique { .. })),
        "{warnings:?}"
    );
}

#[test]
fn a_filter_that_drops_everything_names_its_option() {
    let consensus = Consensus::new(Nmf::new(3), 4).outlier_distance(0.0);
    let mut stability = consensus.fit(&draw_gamma(30, 12, 1.0, 1)).unwrap().stability;
    assert_eq!(stability.warnings(), [Warning::OnlyOutliers]);
    assert!(Warning::OnlyOutliers.to_string().contains("outlier_distance"));
    stability.support = vec![4, 8, 4];
    assert_eq!(
        stability.warnings(),
        [Warning::MergedComponent { component: 1, support: 8, start_count: 4 }]
    );
}
