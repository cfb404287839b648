//! NMF.

use anyhow::Result;
use nmf_mu::{Loss, Nmf, PenaltyUnits, Real, Solver, Start};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use crate::read;

fn fit<T: Real>(nmf: &Nmf, x: &Data) -> Result<PlainFactors> {
    let fit = nmf.fit(x.cast::<T>().matrix()?)?;
    Ok(PlainFactors::new(fit.weights.as_ref(), fit.model.components()))
}

/// The factors with unit-norm components, sorted by the norm of their weights, as one list.
fn canonical(factors: &PlainFactors) -> Vec<f64> {
    let column = |factor: &[f64], j: usize| {
        factor[j..].iter().step_by(factors.component_count).copied().collect::<Vec<_>>()
    };
    let mut parts: Vec<(f64, Vec<f64>)> = (0..factors.component_count)
        .map(|j| {
            let (w, h) = (column(&factors.w, j), column(&factors.ht, j));
            let scaled =
                w.iter().map(|w| w * norm(&h)).chain(h.iter().map(|value| value / norm(&h)));
            (norm(&w) * norm(&h), scaled.collect())
        })
        .collect();
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    parts.into_iter().flat_map(|part| part.1).collect()
}

fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

#[test]
#[ignore = "needs scikit-learn"]
fn multiplicative_updates_follow_scikit_learn() -> Result<()> {
    let x = Data::synthetic(120, 70, 6);
    let start = Start::Random.factors(x.matrix()?, 6, 1)?;
    let exchange = Exchange::new(&x)?;
    exchange.set_start(&PlainFactors::new(start.weights(), start.components()))?;
    for beta in [2.0, 1.0, 0.0, 0.5, 1.5, 3.0] {
        let nmf = Nmf::new(6)
            .solver(Solver::Multiplicative)
            .loss(Loss::Beta(beta))
            .warm_start(start.weights(), start.components());
        let actual = fit::<f64>(&nmf.tolerance(0.0).max_iterations(50).final_solve(false), &x)?;
        let expected = exchange
            .run(Peer::SCIKIT_LEARN, 6, &[format!("--beta={beta}"), "--steps=50".into()])?
            .1;
        let gap = canonical(&actual)
            .iter()
            .zip(canonical(&expected))
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f64::max);
        println!("β = {beta}: the factors differ by at most {gap:.1e}");
        assert!(gap < 1e-8);
    }
    Ok(())
}

#[test]
#[ignore = "needs scikit-learn"]
fn an_absolute_penalty_reaches_scikit_learns_optimum() -> Result<()> {
    let (x, alpha_w, alpha_h, ratio) = (Data::synthetic(120, 70, 3), 0.02, 0.005, 0.4);
    let nmf = Nmf::new(3)
        .penalty_units(PenaltyUnits::Absolute)
        .l1_weights(70.0 * alpha_w * ratio)
        .l2_weights(70.0 * alpha_w * (1.0 - ratio))
        .l1_components(120.0 * alpha_h * ratio)
        .l2_components(120.0 * alpha_h * (1.0 - ratio));
    let actual = fit::<f64>(&nmf.tolerance(1e-14).max_iterations(20_000), &x)?;
    let options = ["--penalty".into(), alpha_w.to_string(), alpha_h.to_string(), ratio.to_string()];
    let expected = Exchange::new(&x)?.run(Peer::SCIKIT_LEARN, 3, &options)?.1;
    assert!(canonical(&actual).iter().zip(canonical(&expected)).all(|(a, b)| (a - b).abs() < 1e-4));
    // The split of scale between the factors agrees too.
    assert!((norm(&actual.ht) / norm(&expected.ht) - 1.0).abs() < 1e-4);
    Ok(())
}

#[test]
#[ignore = "needs real data and scikit-learn"]
fn default_fits_are_as_good_as_scikit_learns() -> Result<()> {
    let (counts, scene) =
        (read("cluto_tr41/counts.npz")?, read("jasper_ridge/pixels.npy")?.divided(5000.0));
    for (x, component_count, beta, allowed) in [
        (&counts.clone().tf_idf(), 10, 2.0, 1.001),
        (&scene, 4, 2.0, 1.001),
        (&counts, 10, 1.0, 1.005),
        (&scene, 4, 1.0, 1.005),
    ] {
        let reconstruction_error = |factors: PlainFactors| {
            if beta == 2.0 { factors.relative_error(x) } else { factors.divergence(x, beta) }
        };
        let expected = reconstruction_error(
            Exchange::new(x)?
                .run(Peer::SCIKIT_LEARN, component_count, &[format!("--beta={beta}")])?
                .1,
        )?;
        let nmf = Nmf::new(component_count).loss(Loss::Beta(beta));
        for actual in [
            reconstruction_error(fit::<f32>(&nmf, x)?)?,
            reconstruction_error(fit::<f64>(&nmf, x)?)?,
        ] {
            assert!(
                actual <= allowed * expected,
                "{:?}, β = {beta}: {actual} against {expected}",
                x.shape
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn the_swimmer_comes_apart_into_its_limbs() -> Result<()> {
    let x = read("swimmer/images.npy")?;
    let (images, pixels) = x.shape;
    let fit = Nmf::new(17).best_of(10).tolerance(1e-10).max_iterations(5000).fit(x.matrix()?)?;
    let error =
        PlainFactors::new(fit.weights.as_ref(), fit.model.components()).relative_error(&x)?;
    assert!(error < 1e-6 && fit.relative_error < 1e-6, "{error}");

    // A limb is a set of pixels that are on in the same images; the torso is on in all of them.
    let when_on = |pixel: usize| {
        (0..images).filter(|i| x.values[i * pixels + pixel] > 0.0).collect::<Vec<_>>()
    };
    let (torso, mut moving): (Vec<_>, Vec<_>) =
        (0..pixels).partition(|&pixel| when_on(pixel).len() == images);
    moving.sort_by_key(|&pixel| when_on(pixel));
    let limbs: Vec<_> = moving
        .chunk_by(|&a, &b| when_on(a) == when_on(b))
        .filter(|set| !when_on(set[0]).is_empty())
        .collect();
    assert_eq!((torso.len(), limbs.len()), (14, 16));

    let (mut matched, mut worst) = (Vec::new(), 1.0f64);
    for limb in limbs {
        let on = |pixels: &[usize], j| {
            pixels.iter().map(|&pixel| fit.model.components()[(j, pixel)]).collect::<Vec<_>>()
        };
        let cosine = |j| {
            on(limb, j).iter().sum::<f64>() / (limb.len() as f64).sqrt() / norm(&on(&moving, j))
        };
        let best = (0..17)
            .filter(|&j| cosine(j) > 0.99)
            .find(|j| !matched.contains(j))
            .expect("a limb has no component");
        worst = worst.min(cosine(best));
        matched.push(best);
    }
    println!("swimmer: error {:.1e}, lowest cosine {worst:.6}", fit.relative_error);
    Ok(())
}
