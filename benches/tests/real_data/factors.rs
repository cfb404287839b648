//! Factor analysis, beside R.

use anyhow::Result;
use latent_fa::faer::{Mat, MatRef};
use latent_fa::{Correlations, FactorAnalysis, Method, Missing, Model, Rotation, Scores};
use linalg_core::best_matching;
use unmix_benches::peers::{Exchange, Peer};

use crate::read;

/// Half a unit in the third decimal.
const AGREEMENT: f64 = 5e-4;

#[track_caller]
fn assert_agree(what: &str, actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let gaps = actual.iter().zip(expected).map(|(a, b)| (a - b).abs());
    println!("{what}: within {:.1e}", gaps.clone().fold(0.0, f64::max));
    assert!(gaps.clone().all(|gap| gap < AGREEMENT), "{what}: {actual:?} against {expected:?}");
}

fn flat(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

/// Compares loadings and factor correlations, in whatever order and sign R has the factors.
fn assert_same_rotation(what: &str, model: &Model, loadings: Mat<f64>, correlations: Mat<f64>) {
    let size = model.component_count();
    let gap = |a: usize, b: usize, sign: f64| {
        (model.loadings().col(a) - loadings.col(b) * sign).norm_l2()
    };
    let order = best_matching(
        Mat::from_fn(size, size, |a, b| -gap(a, b, 1.0).min(gap(a, b, -1.0))).as_ref(),
    );
    let sign = |a: usize| (gap(a, order[a], -1.0) - gap(a, order[a], 1.0)).signum();
    let arranged = Mat::from_fn(loadings.nrows(), size, |j, a| sign(a) * loadings[(j, order[a])]);
    let between =
        Mat::from_fn(size, size, |a, b| sign(a) * sign(b) * correlations[(order[a], order[b])]);
    let actual = [flat(model.loadings()), flat(model.factor_correlations().as_ref())].concat();
    assert_agree(what, &actual, &[flat(arranged.as_ref()), flat(between.as_ref())].concat());
}

#[test]
#[ignore = "needs real data and R"]
fn solutions_agree_with_factanal_psych_gparotation_and_lavaan() -> Result<()> {
    for (file, samples, factors, statistic) in [
        ("harman74/correlation.csv", Some(145), 4, 226.684),
        ("ability/covariance.csv", Some(112), 2, 6.107),
        ("holzinger_swineford/scores.csv", None, 3, 22.377),
        ("bfi/items.csv", None, 5, 1490.587),
    ] {
        let x = read(file)?;
        let (r, size) = (Exchange::new(&x)?, x.shape.1);
        r.time(
            Peer::REFERENCE_SOLUTIONS,
            factors,
            &Vec::from_iter(samples.map(|n: usize| n.to_string())),
        )?;
        let agree = |name: &str, actual: &[f64]| {
            r.values(name)
                .map(|expected| assert_agree(&format!("{file} {name}"), actual, &expected))
        };
        let fit_by = |method| {
            let analysis = FactorAnalysis::new(factors).method(method).missing(Missing::Listwise);
            match samples {
                Some(samples) => {
                    analysis.fit_correlations(&Correlations::from_matrix(x.dense(), samples)?)
                }
                None => analysis.fit(x.dense()),
            }
        };

        let fit = fit_by(Method::MaximumLikelihood)?;
        agree("uniquenesses", fit.model.uniquenesses())?;
        agree("unrotated", &flat(fit.model.loadings()))?;
        assert!(fit.log_likelihood - fit_by(Method::Em)?.log_likelihood < 1e-6);
        agree("minres", fit_by(Method::MinimumResidual)?.model.uniquenesses())?;
        agree("pa", fit_by(Method::PrincipalAxis)?.model.uniquenesses())?;
        for (name, rotation) in [
            ("varimax", Rotation::varimax()),
            ("plain_varimax", Rotation::varimax().kaiser(false)),
            ("quartimax", Rotation::quartimax()),
            ("oblimin", Rotation::oblimin()),
            ("kaiser_oblimin", Rotation::oblimin().kaiser(true)),
            ("geomin", Rotation::geomin()),
            ("promax", Rotation::promax()),
        ] {
            let (model, converged) = fit.model.rotated(rotation, 0)?;
            assert!(converged);
            assert_same_rotation(
                &format!("{file} {name}"),
                &model,
                r.matrix(name, size)?,
                r.matrix(&format!("{name}_phi"), factors)?,
            );
        }

        let (indices, adequacy) =
            (fit.indices().unwrap(), fit.correlations.as_ref().unwrap().adequacy().unwrap());
        let (test, (low, high)) = (indices.test, indices.rmsea_interval);
        assert!((test.statistic - statistic).abs() < 6e-4);
        // psych's conventions: n for n − 1 in one term, and each pair counted once in a mean over both.
        let n = fit.samples as f64;
        let rmsea =
            (indices.rmsea.powi(2) - test.statistic / (test.freedom * n * (n - 1.0))).sqrt();
        agree(
            "indices",
            &[
                test.statistic,
                test.freedom,
                test.p_value,
                rmsea,
                low,
                high,
                indices.tli,
                fit.rmsr().unwrap() / 2f64.sqrt(),
            ],
        )?;
        agree(
            "adequacy",
            &[&[adequacy.kmo, adequacy.sphericity.statistic], &adequacy.kmo_by_variable[..]]
                .concat(),
        )?;

        if samples.is_none() {
            // R standardises with the divisor n − 1.
            let (complete, ratio) = (x.complete_rows(), (1.0 - 1.0 / fit.samples as f64).sqrt());
            for (name, kind) in
                [("regression", Scores::PosteriorMean), ("Bartlett", Scores::Bartlett)]
            {
                agree(name, &flat((fit.model.scores(complete.dense(), kind)? * ratio).as_ref()))?;
            }
        }
        if fit.samples < x.shape.0 && samples.is_none() {
            agree(
                "pairwise",
                &flat(Correlations::pearson(x.dense(), Missing::Pairwise)?.matrix()),
            )?;
            let fit = FactorAnalysis::new(factors).fit(x.dense())?;
            let (indices, total) =
                (fit.indices().unwrap(), fit.log_likelihood * fit.samples as f64);
            let (low, high) = indices.rmsea_interval;
            agree("fiml", fit.model.uniquenesses())?;
            agree(
                "fiml_indices",
                &[
                    total,
                    indices.test.statistic,
                    indices.rmsea,
                    low,
                    high,
                    indices.tli,
                    fit.aic(),
                    fit.bic(),
                ],
            )?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs real data and R"]
fn polychoric_correlations_agree_with_psych() -> Result<()> {
    let x = read("bfi/items.csv")?;
    let (r, actual) = (Exchange::new(&x)?, Correlations::polychoric(x.dense(), Missing::Pairwise)?);
    r.time(Peer::POLYCHORIC, 0, &[""])?;
    assert_agree("bfi polychorics", &flat(actual.matrix()), &r.values("correlations")?);
    assert_agree(
        "bfi thresholds",
        &actual.thresholds().unwrap().concat(),
        &r.values("thresholds")?,
    );
    Ok(())
}
