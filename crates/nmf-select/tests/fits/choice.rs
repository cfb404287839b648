//! The choice of k and of a penalty.

use std::ops::ControlFlow;

use nmf_mu::faer::Mat;
use nmf_mu::{InputError, Loss, Nmf, NmfError};
use nmf_select::{HeldOut, Observed, SelectError, Selection};
use nmf_volume::VolumeNmf;

use crate::synthetic::{Noise, Synthetic};

/// In how many of `draws` the ground-truth k, from 3 to 12, is chosen from among those `reach` either side.
fn hits(draws: u64, reach: usize, noise: Noise, is_sparse: bool) -> usize {
    let is_hit = |&seed: &u64| {
        let component_count = 3 + (seed as usize * 7) % 10;
        let data = Synthetic::new(
            (150, 100, component_count),
            if is_sparse { 0.05 } else { 0.5 },
            noise,
            seed,
        );
        let loss = if matches!(noise, Noise::Poisson(_)) {
            Loss::KullbackLeibler
        } else {
            Loss::Frobenius
        };
        let selection = Selection::ranks(
            &Nmf::new(1).loss(loss),
            component_count.saturating_sub(reach).max(1)..=component_count + reach,
        )
        .seed(seed);
        let comparison =
            if is_sparse { data.with_sparse(|x| selection.run(x)) } else { selection.run(&data.x) }
                .unwrap();
        comparison.recommended().rank == component_count
    };
    (0..draws).filter(is_hit).count()
}

const KINDS: [(Noise, bool); 4] = [
    (Noise::Gaussian(0.3), false),
    (Noise::Gaussian(0.3), true),
    (Noise::Poisson(10.0), false),
    (Noise::Poisson(1.0), true),
];

#[test]
fn the_true_k_is_chosen() {
    for (noise, is_sparse) in KINDS {
        assert_eq!(hits(2, 1, noise, is_sparse), 2, "{noise:?}, sparse: {is_sparse}");
    }
}

#[test]
#[ignore = "thousands of fits; `cargo xtask verify data` runs it"]
fn the_true_k_is_chosen_in_eighteen_of_twenty_draws() {
    let counts = KINDS.map(|(noise, is_sparse)| hits(20, 6, noise, is_sparse));
    println!("{KINDS:?}: {counts:?} of 20");
    assert!(counts.iter().all(|&count| count >= 18));
}

#[test]
fn missing_values_units_and_exact_data_do_not_mislead() {
    let selection = Selection::ranks(&Nmf::new(1), 2..=6);
    let exact = Synthetic::new((60, 40, 4), 0.5, Noise::Gaussian(0.0), 1).x;
    assert_eq!(selection.run(&exact).unwrap().recommended().rank, 4);

    let x = Synthetic::new((80, 60, 4), 0.5, Noise::Gaussian(0.2), 2).x;
    let run = |scale: f32| {
        let scaled = x.map(|value| value * scale);
        selection.run(Observed::masked(&scaled, |i, j| (i * i + 3 * j) % 7 > 1).unwrap()).unwrap()
    };
    let (small, large) = (run(1e-12), run(1e6));
    assert_eq!((small.recommended().rank, large.recommended().rank), (4, 4));
    let [small, large] =
        [small, large].map(|comparison| comparison.recommended().score.clone().unwrap().loss);
    assert!((large / small / 1e36 - 1.0).abs() < 0.01);
    // Half the variance of the noise, and a little for what the fit cannot know.
    let noise = 0.5 * (0.2 * f64::from(x.sum()) / 4800.0).powi(2);
    assert!((0.8..1.6).contains(&(large / 1e12 / noise)), "{large} against {noise}");
}

#[test]
fn a_penalty_is_chosen_where_it_helps() {
    let x = Synthetic::new((40, 30, 3), 0.5, Noise::Gaussian(0.8), 3).x;
    let candidates =
        [10.0, 0.1, 1e-6].map(|strength| Nmf::new(8).l1_weights(strength).l1_components(strength));
    assert_eq!(Selection::new(candidates).run(&x).unwrap().choice, 1);
}

#[test]
fn models_without_missing_values_are_tested_on_rows_by_columns() {
    let x = Synthetic::new((300, 60, 3), 0.5, Noise::Gaussian(0.1), 4).x;
    let comparison = Selection::ranks(&VolumeNmf::normalized_max_vol(1), 2..=5).run(&x).unwrap();
    assert_eq!((comparison.held_out, comparison.recommended().rank), (HeldOut::RowsByColumns, 3));
    let lambdas = [1000.0, 0.1].map(|lambda| VolumeNmf::normalized_max_vol(3).lambda(lambda));
    assert_eq!(Selection::new(lambdas).run(&x).unwrap().choice, 1);
    let general =
        Selection::ranks(&Nmf::new(1).loss(Loss::Beta(1.5)), 2..=4).folds(1).run(&x).unwrap();
    assert_eq!((general.held_out, general.recommended().rank), (HeldOut::RowsByColumns, 3));
}

#[test]
fn a_candidate_that_fails_does_not_sink_the_rest() {
    let x = Synthetic::new((60, 20, 3), 0.5, Noise::Gaussian(0.1), 5).x;
    let comparison = Selection::ranks(&Nmf::new(1), [0, 3]).stability(4).run(&x).unwrap();
    assert!(comparison.candidates[0].score.as_ref().unwrap_err().contains("k must be"));
    assert!(
        comparison.choice == 1
            && comparison.recommended().stability.as_ref().unwrap().silhouette > 0.9
    );
}

#[test]
fn rejections_name_the_cause() {
    let mut x = Mat::from_fn(30, 20, |i, j| (i * j % 7) as f64);
    let estimator = VolumeNmf::min_vol(1);
    assert_eq!(
        Selection::ranks(&estimator, 2..4).run_observed(&x, &|_| ControlFlow::Break(())),
        Err(SelectError::Cancelled)
    );
    assert!(matches!(Selection::ranks(&estimator, []).run(&x), Err(SelectError::Option(_))));
    assert!(matches!(
        Selection::ranks(&estimator, [2]).folds(11).run(&x),
        Err(SelectError::Option(_))
    ));
    assert!(matches!(
        Selection::ranks(&estimator, [1]).run(x.subrows(0, 2)),
        Err(SelectError::TooSmall { .. })
    ));
    let mixed = [Nmf::new(2), Nmf::new(2).loss(Loss::KullbackLeibler)];
    assert_eq!(Selection::new(mixed).run(&x), Err(SelectError::MixedLosses));
    x[(29, 3)] = -1.0;
    let rejection = Selection::ranks(&Nmf::new(1).loss(Loss::Beta(1.5)), 1..3).run(&x);
    assert!(
        matches!(rejection, Err(SelectError::Fit(NmfError::Input(InputError::NegativeData { entries }))) if entries.row == 29)
    );
}
