//! Online NMF beside scikit-learn's `MiniBatchNMF`, both in `f32` and batches of 1,024 rows.

use anyhow::Result;
use nmf_mu::{Fit, Loss, Nmf};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use crate::Settings;
use crate::nmf::jobs::Input::{self, Counts, Dense, LogNormalized, Synthetic, TfIdf};
use crate::timing::{median, show, timed};

const JOBS: [(Input, usize, Loss); 9] = [
    (TfIdf("newsgroups20"), 20, Loss::Frobenius),
    (TfIdf("tdt2_top30"), 30, Loss::Frobenius),
    (LogNormalized("pbmc3k"), 15, Loss::Frobenius),
    (Dense("cbcl_faces", "images.npy", 255.0), 49, Loss::Frobenius),
    (Dense("jasper_ridge", "pixels.npy", 5000.0), 4, Loss::Frobenius),
    (Synthetic(200_000, 200, 10), 10, Loss::Frobenius),
    (Counts("tdt2_top30"), 30, Loss::KullbackLeibler),
    (Counts("pbmc3k"), 12, Loss::KullbackLeibler),
    (Dense("jasper_ridge", "pixels.npy", 5000.0), 4, Loss::KullbackLeibler),
];

pub fn table(settings: &Settings) -> Result<()> {
    println!(
        "| Loss | Data | k | scikit-learn | Passes to its misfit | Their time | Speed-up | Default fit | Its misfit ÷ peer's |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for (input, component_count, loss) in JOBS {
        let label = format!("| {loss} | {input} | {component_count} |");
        if label.contains(&settings.only) && Peer::STUDIES.is_available() {
            match input.load(settings.data.as_deref())? {
                Some(x) => println!(
                    "{label} {} |",
                    race(settings, &x, Nmf::new(component_count).loss(loss))?
                ),
                None => println!("{label} skipped: no --data | | | | | |"),
            }
        }
    }
    Ok(())
}

fn race(settings: &Settings, x: &Data, nmf: Nmf) -> Result<String> {
    let (ours, component_count, beta) =
        (x.cast::<f32>(), nmf.options().rank, nmf.options().loss.beta());
    let x = &ours.cast::<f64>();
    let unmix_error = |fit: &Fit<f32>| {
        PlainFactors::new(fit.weights.as_ref(), fit.model.components())
            .reconstruction_error(x, beta)
    };
    let fit =
        |estimator: &Nmf| Ok(estimator.clone().online().fit(ours.matrix()?, 1024, &mut ())?);
    let (exchange, options) = (Exchange::new(x)?, ["--float=f32".into(), format!("--beta={beta}")]);

    let (seconds, factors) = exchange.run(Peer::STUDIES, component_count, &options)?;
    let (goal, (default_seconds, default)) =
        (factors.reconstruction_error(x, beta)?, timed(|| fit(&nmf))?);
    let of_default = format!("{} | {:.4}", show(default_seconds), unmix_error(&default)? / goal);
    for passes in 1..=default.report.iterations {
        let estimator = nmf.clone().max_iterations(passes);
        if unmix_error(&fit(&estimator)?)? <= goal {
            let (mut times, mut peer_times) = (vec![timed(|| fit(&estimator))?.0], vec![seconds]);
            for _ in 1..settings.runs {
                peer_times.push(exchange.time(Peer::STUDIES, component_count, &options)?);
                times.push(timed(|| fit(&estimator))?.0);
            }
            let (ours, theirs) = (median(times), median(peer_times));
            return Ok(format!(
                "{} | {passes} | {} | {:.1}× | {of_default}",
                show(theirs),
                show(ours),
                theirs / ours
            ));
        }
    }
    Ok(format!("{} | not reached | | | {of_default}", show(seconds)))
}
