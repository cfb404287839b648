//! ICA.

use anyhow::Result;
use ica::faer::{Mat, MatRef};
use ica::{Contrast, Density, Ica, Solver, Warning, Whitening, amari_index};
use linalg_core::{Seed, polar};
use unmix_benches::data::Data;
use unmix_benches::independence::sources;
use unmix_benches::peers::{Exchange, Peer};

use crate::read;

fn audio() -> Result<(Mat<f64>, Data)> {
    let clips = ["speech_1", "speech_2", "speech_3", "strings"]
        .map(|name| read(&format!("audio/{name}.wav")));
    let clips = clips.into_iter().collect::<Result<Vec<_>>>()?;
    let clips = Mat::from_fn(clips[0].shape.0, 4, |t, j| clips[j].values[t]);
    let mixture = &clips * Seed(1).uniform::<f64>(4, 4, -1.0, 1.0).as_mat();
    Ok((clips, mixture.as_ref().into()))
}

/// The Amari index between our solution and the peer's, whose sources may have any scale.
fn disagreement(x: &Data, expected: MatRef<'_, f64>, ica: &Ica) -> Result<f64> {
    Ok(amari_index(expected, ica.fit(x.matrix()?)?.model.mixing())?)
}

#[test]
#[ignore = "needs real data and the Python peers"]
fn from_the_same_start_we_agree_with_scikit_learn_and_python_picard() -> Result<()> {
    let (speech, heart) = (audio()?.1, read("foetal_ecg/signals.npy")?);
    for (name, x) in
        [("Laplace", Data::laplace_mixture(20_000, 10)), ("audio", speech), ("foetal_ecg", heart)]
    {
        let (size, x) = (x.shape.1, x.matrix()?);
        let white = Data::from(Whitening::fit(&x, None)?.transform(&x)?.as_ref());
        let start =
            polar(Seed(2).uniform::<f64>(size, size, -1.0, 1.0).as_mat()).expect("it is regular");
        let exchange = Exchange::new(&white)?;
        exchange.put("start", start.as_ref())?;
        for (solver, options) in [
            (Solver::FastIca(Contrast::LogCosh), "--method=parallel"),
            (Solver::FastIca(Contrast::Exp), "--contrast=exp"),
            (Solver::FastIca(Contrast::Cube), "--contrast=cube"),
            (Solver::Deflation(Contrast::LogCosh), "--method=deflation"),
            (Solver::PicardO, "--method=picard-o"),
            (Solver::Picard(Density::Sech), "--method=sech"),
            (Solver::Picard(Density::Extended), "--method=extended"),
        ] {
            // There the iteration never settles, for either side.
            if (name, options) == ("foetal_ecg", "--contrast=cube") {
                continue;
            }
            let tolerance = format!("--tolerance={}", solver.default_tolerance());
            exchange.time(Peer::FASTICA, size, &[options, "--start", &tolerance])?;
            let ica = Ica::new().solver(solver).warm_start(start.as_ref());
            let index = disagreement(&white, exchange.matrix("unmixing", size)?.as_ref(), &ica)?;
            println!("{name}, {solver}: Amari index {index:.1e}");
            assert!(index < 1e-4);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs real data and R"]
fn jade_agrees_with_r() -> Result<()> {
    let x = read("foetal_ecg/signals.npy")?;
    let exchange = Exchange::new(&x)?;
    exchange.time(Peer::JADE, 8, &[""])?;
    let index = disagreement(
        &x,
        exchange.matrix("unmixing", 8)?.as_ref(),
        &Ica::new().solver(Solver::Jade),
    )?;
    println!("foetal_ecg, JADE: Amari index {index:.1e}");
    assert!(index < 1e-6);
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn four_clips_come_apart() -> Result<()> {
    let (clips, mixture) = audio()?;
    let model = Ica::new().fit(mixture.cast::<f32>().matrix()?)?.model;
    let clips = sources(&clips.as_ref().into(), Mat::identity(4, 4).as_ref());
    let correlations =
        clips.transpose() * sources(&mixture, model.unmixing()) / clips.nrows() as f64;
    let lowest = correlations.row_iter().map(|clip| clip.norm_max()).fold(1.0, f64::min);
    println!("audio: lowest correlation {lowest:.5}");
    assert!(lowest > 0.99);
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn a_source_carries_the_foetal_beat() -> Result<()> {
    let x = read("foetal_ecg/signals.npy")?;
    let ica::Fit { model, report, .. } = Ica::new().fit(x.matrix()?)?;
    assert!(
        !report.warnings.iter().any(|warning| matches!(warning, Warning::WeakDirections { .. }))
    );
    // Beats a minute, and how regular they are, by the best lag of the power between 60 and 200.
    let rhythm = |signal: &[f64]| {
        let power: Vec<f64> = signal.iter().map(|value| value * value - 1.0).collect();
        let at_lag = |lag: usize| power.iter().zip(&power[lag..]).map(|(a, b)| a * b).sum::<f64>();
        let lag = (75..220).max_by(|&a, &b| at_lag(a).total_cmp(&at_lag(b))).unwrap();
        (60.0 * 250.0 / lag as f64, at_lag(lag) / at_lag(0))
    };
    let is_foetal =
        |&(rate, regularity): &(f64, f64)| (125.0..145.0).contains(&rate) && regularity > 0.4;
    let rhythms =
        |signals: Mat<f64>| (0..8).map(|j| rhythm(signals.col_as_slice(j))).collect::<Vec<_>>();
    let (leads, actual) = (
        rhythms(sources(&x, Mat::identity(8, 8).as_ref())),
        rhythms(model.transform(x.matrix()?)?),
    );
    println!("foetal_ecg: rates and regularities {actual:.2?}");
    assert!(actual.iter().any(is_foetal) && !leads.iter().any(is_foetal));
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn the_default_converges_on_eeg_and_finds_the_rank_of_its_average_reference() -> Result<()> {
    let x = read("eeglab_sample/signals.npy")?.cast::<f32>();
    let fit = Ica::new().fit(x.matrix()?)?;
    assert!(
        fit.report.converged() && fit.rank == 32 && fit.report.warnings.is_empty(),
        "{:?}",
        fit.report
    );

    let mut referenced = x;
    for row in referenced.values.chunks_mut(32) {
        let mean = row.iter().sum::<f32>() / 32.0;
        row.iter_mut().for_each(|value| *value -= mean);
    }
    let (mut volts, mut rounded) = (referenced.clone(), referenced.clone());
    volts.values.iter_mut().for_each(|value| *value *= 1e-6);
    rounded.values.iter_mut().for_each(|value| *value = (*value * 10.0).round() / 10.0);
    for x in [referenced, volts, rounded] {
        let report = Ica::new().fit(x.matrix()?)?.report;
        assert!(report.converged());
        assert_eq!(report.warnings, [Warning::ReducedRank { rank: 31, channels: 32 }]);
    }
    Ok(())
}
