//! Missing values and ordinal items.

use latent_fa::faer::Mat;
use latent_fa::{Correlations, FactorAnalysis, Method, Missing, Rotation, Scores, Warning};

use crate::common::*;

#[test]
fn full_information_maximises_the_likelihood_of_the_values_present() {
    for (seed, (n, p)) in [(300, 9), (30, 70)].into_iter().enumerate() {
        let x =
            with_missing(&synthetic(n, p, 2, seed as u64).map(|value| 7.0 * value + 3.0), 0.2, 1);
        let fit = FactorAnalysis::new(2).rotation(Rotation::oblimin()).fit(&x).unwrap();
        let plain = plain_log_likelihoods(&fit.model, &x);
        assert!(
            fit.report.converged()
                && max_slice_difference(&fit.model.log_likelihoods(&x).unwrap(), &plain) < 1e-9
        );
        assert!((plain.iter().sum::<f64>() / n as f64 - fit.log_likelihood).abs() < 1e-9);
        assert_eq!(fit.indices().is_some(), n > p);
        let pairwise = FactorAnalysis::new(2).missing(Missing::Pairwise).fit(&x).unwrap().model;
        assert!(
            pairwise.log_likelihoods(&x).unwrap().iter().sum::<f64>() < plain.iter().sum::<f64>()
        );
    }
}

#[test]
fn full_information_is_unbiased_where_deletion_is_not() {
    // Those who answer the first item high skip the next three.
    let complete = synthetic(8000, 6, 1, 2);
    let x = Mat::from_fn(8000, 6, |i, j| {
        if (1..4).contains(&j) && complete[(i, 0)] > 0.0 { f64::NAN } else { complete[(i, j)] }
    });
    let error = |missing| {
        max_difference(
            FactorAnalysis::new(1).missing(missing).fit(&x).unwrap().model.loadings(),
            pattern(6, 1).as_ref(),
        )
    };
    assert!(
        error(Missing::FullInformation) < 0.03
            && error(Missing::Pairwise) > 0.08
            && error(Missing::Listwise) > 0.08
    );
    let fit = FactorAnalysis::new(1).fit(&x).unwrap();
    assert!(
        max_slice_difference(fit.model.means().unwrap(), &[0.0; 6]) < 0.06
            && fit.indices().unwrap().test.p_value > 0.01
    );
    let minres = FactorAnalysis::new(1).method(Method::MinimumResidual).fit(&x).unwrap().model;
    assert!(max_difference(minres.loadings(), pattern(6, 1).as_ref()) < 0.03);
}

#[test]
fn a_saturated_factor_model_is_as_likely_as_unrestricted_correlations() {
    let x = with_missing(&synthetic(400, 3, 1, 3), 0.25, 2);
    let fit = FactorAnalysis::new(1).fit(&x).unwrap();
    assert!(fit.rmsr().unwrap() < 1e-5 && fit.indices().is_none());
}

#[test]
fn deletion_uses_exactly_the_rows_it_says() {
    let complete = synthetic(200, 5, 1, 4);
    let x = Mat::from_fn(200, 5, |i, j| {
        if i == 199 || (i >= 150 && j == 4) { f64::NAN } else { complete[(i, j)] }
    });
    let of_first =
        |rows| Correlations::pearson(complete.subrows(0, rows), Missing::Listwise).unwrap();
    let (short, long, pairwise) =
        (of_first(150), of_first(199), Correlations::pearson(&x, Missing::Pairwise).unwrap());
    let expected =
        Mat::from_fn(5, 5, |i, j| if i.max(j) == 4 { &short } else { &long }.matrix()[(i, j)]);
    assert!(
        max_difference(pairwise.matrix(), expected.as_ref()) < 1e-13 && pairwise.samples() == 199
    );

    let listwise = FactorAnalysis::new(1).missing(Missing::Listwise).fit(&x).unwrap();
    let expected = FactorAnalysis::new(1).fit(complete.subrows(0, 150)).unwrap();
    assert!(max_difference(listwise.model.loadings(), expected.model.loadings()) < 1e-9);
    assert!((listwise.bic() - expected.bic()).abs() < 1e-8);
    assert_eq!(listwise.report.warnings, [Warning::DroppedRows { rows: 50 }]);
}

#[test]
fn items_that_nobody_saw_together_still_fit_but_have_no_test() {
    let complete = synthetic(1500, 6, 1, 5);
    let x = Mat::from_fn(1500, 6, |i, j| if j == i % 2 { f64::NAN } else { complete[(i, j)] });
    let fit = FactorAnalysis::new(1).fit(&x).unwrap();
    assert!(
        max_difference(fit.model.loadings(), pattern(6, 1).as_ref()) < 0.06
            && fit.indices().is_none()
    );
    assert_eq!(fit.report.warnings, [Warning::UnseenPairs { first: [0, 1], count: 1 }]);
    assert!(fit.rmsr().is_none() && fit.correlations.is_none());
    assert_rejected(
        FactorAnalysis::new(1).method(Method::MinimumResidual).fit(&x),
        "column 0 and column 1",
    );
    assert_rejected(
        FactorAnalysis::new(1).missing(Missing::Pairwise).fit(&x),
        "column 0 and column 1",
    );
    assert_rejected(FactorAnalysis::new(1).missing(Missing::Listwise).fit(&x), "only 0 rows");
}

#[test]
fn a_row_with_missing_values_is_scored_from_the_rest() {
    let x = synthetic(300, 6, 2, 6);
    let model = FactorAnalysis::new(2).fit(&x).unwrap().model;
    // The values that these scores predict exactly, with ever more of them gone.
    let exact = model.inverse_transform(&[[1.5, -0.5]]).unwrap();
    let rows = Mat::from_fn(7, 6, |i, j| if j < i { f64::NAN } else { exact[(0, j)] });
    let bartlett = model.scores(&rows, Scores::Bartlett).unwrap();
    assert!(
        max_difference(bartlett.subrows(0, 5), Mat::from_fn(5, 2, |_, l| [1.5, -0.5][l]).as_ref())
            < 1e-9
    );
    assert!(bartlett[(5, 0)].is_nan() && bartlett[(6, 1)].is_nan());
    let means = model.transform(&rows).unwrap();
    assert!(means.subrows(0, 6).is_all_finite() && means[(6, 0)].is_nan());
    assert!(model.log_likelihoods(&rows).unwrap()[6].abs() < 1e-12);
}

#[test]
fn polychoric_correlations_see_through_uneven_categories() {
    let cuts: [&[f64]; 6] =
        [&[0.8], &[-1.0, 0.0, 1.0], &[-1.2], &[0.5, 1.0, 1.5, 2.8], &[-2.0, -1.0], &[-0.3, 0.3]];
    let latent = synthetic(20_000, 6, 1, 7);
    // The codes skip numbers, as where nobody chose a category.
    let answers = Mat::from_fn(20_000, 6, |i, j| {
        (cuts[j].iter().filter(|&&cut| latent[(i, j)] > cut).count() as f64).powi(2) - 1.0
    });
    let answers = with_missing(&answers, 0.1, 3);
    let fit = FactorAnalysis::new(1).ordinal(true).fit(&answers).unwrap();
    assert!(max_difference(fit.model.loadings(), pattern(6, 1).as_ref()) < 0.025);
    for (entries, truth) in fit.correlations.unwrap().thresholds().unwrap().iter().zip(cuts) {
        assert!(max_slice_difference(entries, truth) < 0.1);
    }
    assert!(
        max_difference(
            FactorAnalysis::new(1).fit(&answers).unwrap().model.loadings(),
            pattern(6, 1).as_ref()
        ) > 0.15
    );
}

#[test]
fn a_two_by_two_table_has_its_closed_form_and_survives_an_empty_cell() {
    let correlation = |counts: [usize; 4]| {
        let cells: Vec<usize> = (0..4).flat_map(|cell| vec![cell; counts[cell]]).collect();
        let x = Mat::from_fn(cells.len(), 2, |i, j| (cells[i] >> j & 1) as f64);
        Correlations::polychoric(&x, Missing::Pairwise).unwrap().matrix()[(0, 1)]
    };
    // With both items split in half, a fraction s agree where the correlation is −cos πs.
    assert!((correlation([40, 10, 10, 40]) + (0.8 * std::f64::consts::PI).cos()).abs() < 1e-8);
    assert!((0.3..0.95).contains(&correlation([50, 0, 40, 10])));
}

#[test]
fn sparse_tables_give_a_usable_matrix() {
    for seed in 0..10 {
        let answers =
            with_missing(&synthetic(30, 12, 2, seed).map(|value| (1.5 * value).round()), 0.1, seed);
        let fit = FactorAnalysis::new(2)
            .ordinal(true)
            .method(Method::MinimumResidual)
            .fit(&answers)
            .unwrap();
        let is_smoothed =
            fit.report.warnings.iter().any(|warning| matches!(warning, Warning::Smoothed { .. }));
        assert!(
            fit.report.converged()
                && fit.model.loadings().is_all_finite()
                && is_smoothed == fit.indices().is_none()
        );
        assert!(
            *linalg_core::symmetric_eigen(fit.correlations.unwrap().matrix()).0.last().unwrap()
                > -1e-12
        );
    }
}
