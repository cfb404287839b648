//! Rows and columns with too few observed entries to determine their weights.

use nmf_mu::faer::Mat;
use nmf_mu::{Loss, Model, Nmf, Observed};

use crate::common::{distance, draw_counts, draw_gamma, hide_entries};

const LOSSES: [Loss; 2] = [Loss::Frobenius, Loss::KullbackLeibler];

/// The error of `imputed` where `incomplete` is NaN, as a fraction of that of the column means of `expected`.
fn compare_with_means(imputed: &Mat<f64>, incomplete: &Mat<f64>, expected: &Mat<f64>) -> f64 {
    let (mut actual, mut baseline) = (0.0, 0.0);
    for j in 0..expected.ncols() {
        let mean = expected.col(j).sum() / expected.nrows() as f64;
        for i in (0..expected.nrows())
            .filter(|&i| incomplete[(i, j)].is_nan() && !imputed[(i, j)].is_nan())
        {
            actual += (imputed[(i, j)] - expected[(i, j)]).powi(2);
            baseline += (mean - expected[(i, j)]).powi(2);
        }
    }
    (actual / baseline).sqrt()
}

#[test]
fn new_rows_with_few_values_are_imputed_better_than_by_column_means() {
    let components = draw_gamma(6, 30, 0.5, 1) * 5.0;
    let [training, expected] =
        [2, 3].map(|seed| draw_counts(&(draw_gamma(200, 6, 0.5, seed) * &components), seed));
    let incomplete = hide_entries(&expected, 0.8, 4);
    let x = Observed::nan_missing(&incomplete).unwrap();
    for loss in LOSSES {
        let model = Nmf::new(6).loss(loss).fit(&training).unwrap().model;
        let imputed = model.impute(&x).unwrap();
        let ratio = compare_with_means(&imputed, &incomplete, &expected);
        assert!(ratio < 0.75, "{loss}: {ratio}");

        let reloaded: Model<f64> =
            serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        assert!(distance(&reloaded.transform(&x).unwrap(), &model.transform(&x).unwrap()) < 1e-6);
        // A model without a prior, as of format version 1, solves complete rows alike and the others finitely.
        let bare = Model::new(loss, model.components()).unwrap();
        assert_eq!(bare.transform(&expected).unwrap(), model.transform(&expected).unwrap());
        assert!(bare.transform(&x).unwrap().is_all_finite());
    }
}

#[test]
fn a_mostly_empty_table_of_ratings_is_predicted_better_than_by_column_means() {
    let tastes = draw_gamma(120, 2, 8.0, 1) * draw_gamma(2, 300, 8.0, 2) / 40.0;
    let expected = tastes + draw_gamma(120, 300, 4.0, 3) * 0.3;
    let incomplete = hide_entries(&expected, 0.93, 4);
    let x = Observed::nan_missing(&incomplete).unwrap();
    for loss in LOSSES {
        let fit = Nmf::new(8).loss(loss).fit(&x).unwrap();
        assert!(fit.report.converged(), "{loss}");
        assert!(fit.report.history.is_sorted_by(|a, b| a >= b), "{loss}");
        assert_eq!(fit.model.transform(&x).unwrap(), fit.weights, "{loss}");
        let ratio = compare_with_means(&fit.model.impute(&x).unwrap(), &incomplete, &expected);
        assert!(ratio < 0.9, "{loss}: {ratio}");
    }
}

#[test]
fn columns_that_observe_only_zero_weights_do_not_stall_the_fit() {
    let x = draw_gamma(200, 4, 0.2, 1) * draw_gamma(4, 600, 1.0, 2)
        + draw_gamma(200, 600, 1.0, 3) * 0.1;
    let incomplete = hide_entries(&x, 0.98, 4);
    let fit =
        Nmf::new(4).max_iterations(30).fit(Observed::nan_missing(&incomplete).unwrap()).unwrap();
    assert_ne!(fit.report.stop, nmf_mu::Stop::Stalled);
}
