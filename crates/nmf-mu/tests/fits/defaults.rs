//! Data on which one start and the usual test of convergence end far from the optimum.

use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Model, Nmf, Observed, PenaltyUnits, Start, Warning};

use crate::common::{
    cast, compute_worst_angle, distance, draw_counts, draw_gamma, hide_entries, product,
};

#[test]
fn overlapping_peaks_on_a_background_are_separated() {
    let profiles =
        Mat::from_fn(60, 3, |i, j| (-(i as f64 - [23.0, 30.0, 36.0][j]).powi(2) / 32.0).exp());
    // The last is too large for restarts.
    for (seed, cols) in (0..).zip([300, 300, 300, 300, 300, 300, 17_000]) {
        let spectra = draw_gamma(3, cols, 0.08, seed) * 2e3;
        let x = draw_counts(&(&profiles * spectra).map(|mean| mean + 3.0), seed);
        let fit = Nmf::new(3).loss(Loss::KullbackLeibler).fit(&x).unwrap();
        assert!(
            compute_worst_angle(fit.weights.transpose(), &profiles.transpose().to_owned()) < 8.0,
            "seed {seed}"
        );
    }
}

#[test]
fn a_dominant_column_or_row_does_not_end_the_fit() {
    for seed in 0..4 {
        let mut components = draw_gamma(4, 24, 0.3, seed);
        components.col_mut(0).iter_mut().for_each(|value| *value = 1e3 * (*value + 0.1));
        let x = draw_gamma(150, 4, 0.3, 10 + seed) * components;
        let estimator = Nmf::new(4).best_of(1).tolerance(1e-4);
        let of_transpose = product(&estimator.fit(x.transpose()).unwrap()).transpose().to_owned();
        for actual in [product(&estimator.fit(&x).unwrap()), of_transpose] {
            let error = distance(&actual.get(.., 1..).to_owned(), &x.get(.., 1..).to_owned());
            assert!(error < 0.02, "seed {seed}: {error}");
        }
    }
}

#[test]
fn f32_on_a_large_offset_reaches_its_rounding_and_reloads() {
    let signal = draw_gamma(200, 4, 0.3, 1) * draw_gamma(4, 20, 0.3, 2);
    let x: Mat<f32> = cast(signal.map(|value| value + 1e5).as_ref());
    let fit = Nmf::new(5).fit(&x).unwrap();
    let error = (product(&fit) - cast::<f32, f64>(x.as_ref())).norm_l2();
    assert!(error < 0.02 * signal.norm_l2(), "{error}");
    assert_eq!(reload(&fit.model).transform(&x).unwrap(), fit.weights);
}

#[test]
fn small_data_get_restarts_unless_an_option_says_otherwise() {
    let x = draw_counts(&(draw_gamma(60, 4, 0.5, 1) * draw_gamma(4, 20, 0.5, 2) * 20.0), 3);
    let estimator = || Nmf::new(4).loss(Loss::KullbackLeibler);
    let default = estimator().fit(&x).unwrap();
    assert!(default.report.start_objectives.len() > 1);
    for specified in [
        estimator().best_of(1),
        estimator().tolerance(1e-3),
        estimator().start(Start::Nndsvd),
        estimator().warm_start(default.weights.as_ref(), default.model.components()),
    ] {
        assert_eq!(specified.fit(&x).unwrap().report.start_objectives.len(), 1);
    }
    let [loose, tight] = [estimator().tolerance(1e-4), estimator()]
        .map(|estimator| estimator.best_of(1).fit(&x).unwrap().report);
    assert!(tight.iterations > loose.iterations);
    assert_eq!(tight.history[..=loose.iterations], loose.history);
}

#[test]
fn a_fit_near_the_error_of_the_svd_takes_one_start() {
    let x = draw_gamma(100, 2, 3.0, 1) * draw_gamma(2, 20, 3.0, 2) + draw_gamma(100, 20, 1.0, 3);
    assert_eq!(Nmf::new(2).fit(&x).unwrap().report.start_objectives.len(), 1);
}

#[test]
fn huge_rows_with_missing_values_lose_no_component() {
    for seed in 0..3 {
        let signatures = draw_gamma(4, 60, 0.15, seed);
        let mut exposures = draw_gamma(80, 4, 0.6, 10 + seed) * 25.0;
        exposures
            .col_mut(3)
            .iter_mut()
            .enumerate()
            .for_each(|(i, value)| *value = 3e4 * f64::from(i < 3));
        let x = hide_entries(&draw_counts(&(exposures * &signatures), seed), 0.02, seed);
        let estimator = Nmf::new(4).loss(Loss::KullbackLeibler).best_of(1).tolerance(1e-4);
        let fit = estimator.fit(Observed::nan_missing(&x).unwrap()).unwrap();
        assert!(compute_worst_angle(fit.model.components(), &signatures) < 10.0, "seed {seed}");
    }
}

fn reload<T: nmf_mu::Real>(model: &Model<T>) -> Model<T> {
    use fit_core::Stored;
    let (settings, arrays) = model.to_record();
    Model::from_record(settings, &arrays).unwrap()
}

#[test]
fn more_components_than_columns_fit_and_reload_to_the_same_weights() {
    for (seed, loss) in (0..4).zip([Loss::Frobenius, Loss::KullbackLeibler].into_iter().cycle()) {
        let x = draw_gamma(60, 2, 0.5, seed) * draw_gamma(2, 6, 0.5, 10 + seed);
        let x: Mat<f32> = cast(x.as_ref());
        let fit = Nmf::new(40).loss(loss).seed(seed).max_iterations(100).fit(&x).unwrap();
        assert!(fit.relative_error < 0.01, "{loss}");
        assert_eq!(reload(&fit.model).transform(&x).unwrap(), fit.weights, "{loss}");
    }
}

#[test]
fn a_stream_sorted_by_class_keeps_every_component() {
    let components = draw_gamma(4, 40, 0.3, 1);
    for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
        let mut online = Nmf::new(4).loss(loss).online();
        for batch in 0..40 {
            let means =
                draw_gamma(100, 1, 3.0, batch) * components.subrows(batch as usize / 10, 1) * 5.0;
            online.partial_fit(&draw_counts(&means, batch)).unwrap();
        }
        assert_eq!(online.rows_seen(), 4000);
        let angle = compute_worst_angle(online.model().unwrap().components(), &components);
        assert!(angle < 10.0, "{loss}: {angle}");
    }
}

#[test]
fn empty_rows_and_a_one_sided_absolute_penalty_are_reported() {
    let mut x = draw_gamma(30, 8, 1.0, 1);
    let penalized = Nmf::new(2).l1_weights(0.1).penalty_units(PenaltyUnits::Absolute);
    assert_eq!(penalized.fit(&x).unwrap().report.warnings, [Warning::OneSidedPenalty]);
    assert_eq!(penalized.l1_components(0.1).fit(&x).unwrap().report.warnings, []);
    x.subrows_mut(4, 3).fill(0.0);
    assert_eq!(Nmf::new(2).fit(&x).unwrap().report.warnings, [Warning::EmptyRows { count: 3 }]);
}
