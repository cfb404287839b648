//! Rows that several ranks hold, here threads, give the fit of one process.

use nmf_volume::cluster::testing::{LAYOUTS, fit_on_ranks};
use nmf_volume::faer::Mat;
use nmf_volume::{Real, Share, Start, VolumeNmf};

use crate::common::{Mixture, create_estimators, distance};

fn assert_matches_one_process<T: Real>(estimator: VolumeNmf, x: &Mat<T>, layouts: &[&[usize]]) {
    let estimator = estimator.max_iterations(100);
    let expected = estimator.fit(x).unwrap();
    let tolerance = 1e-5 + 1e4 * T::EPSILON;
    for layout in layouts {
        let fits = fit_on_ranks(layout, x.nrows(), |cluster, rows| {
            let share = Share::new(x.subrows(rows.start, rows.len()), cluster).unwrap();
            estimator.fit_share(&share, &mut (), None).unwrap()
        });
        let context = format!("{layout:?} {:?}", estimator.options());
        for fit in &fits {
            assert_eq!(fit.model.components(), fits[0].model.components(), "{context}");
            assert_eq!(fit.diagnostics, fits[0].diagnostics, "{context}");
            assert_eq!(fit.report.warnings, expected.report.warnings, "{context}");
            assert!(
                (fit.relative_error / expected.relative_error - 1.0).abs() < tolerance,
                "{context}"
            );
        }
        let rows = Vec::from_iter(fits.iter().flat_map(|fit| fit.weights.row_iter()));
        let weights = Mat::from_fn(x.nrows(), expected.weights.ncols(), |i, j| rows[i][j].to_f64());
        let error =
            distance(weights.as_ref(), expected.weights.map(|value| value.to_f64()).as_ref());
        assert!(error < tolerance, "{error}: {context}");
    }
}

#[test]
fn every_model_matches_in_every_layout_and_precision() {
    for shape in [(300, 50, 3), (40, 90, 3)] {
        let x = Mixture::new(shape, 25.0, 1).x;
        for estimator in create_estimators(3) {
            assert_matches_one_process(estimator, &x, &LAYOUTS[2..]);
        }
        assert_matches_one_process(VolumeNmf::min_vol(3), &x.map(|&value| value as f32), &LAYOUTS);
    }
}

#[test]
fn every_start_and_fixed_components_match() {
    let mixture = Mixture::new((120, 15, 3), 25.0, 2);
    let from_starts = Start::ALL.map(|start| VolumeNmf::min_vol(3).start(start));
    let fixed = [1, 3]
        .map(|count| VolumeNmf::max_vol(3).fixed_components(mixture.components.subrows(0, count)));
    for estimator in from_starts.into_iter().chain(fixed) {
        assert_matches_one_process(estimator, &mixture.x, &LAYOUTS[3..4]);
    }
}
