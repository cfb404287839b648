//! Orthogonal fits. No peer has them, so the baseline is scikit-learn's plain NMF.

use anyhow::Result;
use nmf_ortho::{Fit, Loss, OrthoNmf, Orthogonal, Real, Solver, Start};
use unmix_benches::data::Data;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use crate::Settings;
use crate::jobs::Input::{self, Counts, Synthetic, TfIdf};
use crate::jobs::{CBCL, JASPER, ORL};
use crate::timing::{beside_peer, median, show, timed, with_peak_memory};

const SIDES: [Orthogonal; 2] = [Orthogonal::Weights, Orthogonal::Components];

/// Inputs, each with its k. Counts are fitted under the Kullback–Leibler divergence.
pub const TARGETS: [(Input, usize); 2] = [(ORL, 40), (TfIdf("cluto_la1"), 6)];
pub const OTHERS: [(Input, usize); 9] = [
    (Synthetic(100, 20, 4), 4),
    (Synthetic(300_000, 24, 5), 5),
    (Synthetic(60, 100_000, 6), 6),
    (JASPER, 1),
    (JASPER, 4),
    (TfIdf("cluto_classic"), 3),
    (TfIdf("reuters21578"), 17),
    (TfIdf("cluto_tr41"), 100),
    (Counts("cluto_k1b"), 6),
];

pub fn table(settings: &Settings, jobs: &[(Input, usize)]) -> Result<()> {
    println!(
        "| Data | k | Float | Orthogonal | unmix | Iterations | Memory | Error | Plain NMF's error | Its time | Speed-up |"
    );
    println!("|---|--:|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for &(input, component_count) in jobs {
        rows::<f32>(settings, input, component_count)?;
        rows::<f64>(settings, input, component_count)?;
    }
    Ok(())
}

fn rows<T: Real>(settings: &Settings, input: Input, component_count: usize) -> Result<()> {
    let label = format!("| {input} | {component_count} | {} |", T::NAME);
    if !label.contains(&settings.only) {
        return Ok(());
    }
    let Some(x) = input.load(settings.data.as_deref())? else {
        println!("{label} skipped: no --data | | | | | | | |");
        return Ok(());
    };
    let loss = if matches!(input, Counts(_)) { Loss::KullbackLeibler } else { Loss::Frobenius };
    let (ours, exchange) = (x.cast::<T>(), Exchange::new(&x)?);
    let create_estimator = |side| OrthoNmf::new(component_count).orthogonal(side).loss(loss);
    let mut forms =
        Vec::from(SIDES.map(|side| (side.to_string(), create_estimator(side), Vec::new())));
    if loss.is_frobenius() {
        forms.push((
            "weights, soft 0.1".into(),
            create_estimator(Orthogonal::Weights).soft(0.1),
            Vec::new(),
        ));
    }
    let fit = |estimator: &OrthoNmf| Ok(estimator.fit(ours.matrix()?)?);
    let options = [format!("--float={}", T::NAME), format!("--beta={}", loss.beta())];
    let (mut theirs, mut their_error) = (Vec::new(), None);
    for _ in 0..settings.runs {
        for (_, estimator, times) in &mut forms {
            times.push(timed(|| fit(estimator))?.0);
        }
        if Peer::SCIKIT_LEARN.is_available() {
            let (seconds, factors) = exchange.run(Peer::SCIKIT_LEARN, component_count, &options)?;
            theirs.push(seconds);
            their_error = Some(format!("{:.4}", factors.relative_error(&x)?));
        }
    }
    for (form, estimator, times) in forms {
        let (memory, fit) = with_peak_memory(|| fit(&estimator));
        let (fit, seconds) = (fit?, median(times));
        println!(
            "{label} {form} | {} | {} | {memory:.1} MB | {:.4} | {} | {} |",
            show(seconds),
            fit.report.iterations,
            error(&fit, &x)?,
            their_error.as_deref().unwrap_or_default(),
            beside_peer(seconds, theirs.clone())
        );
    }
    Ok(())
}

fn error<T: Real>(fit: &Fit<T>, x: &Data) -> Result<f64> {
    PlainFactors::new(fit.weights.as_ref(), fit.model.components()).relative_error(x)
}

/// Error against time for every solver, in `f32`.
pub fn solver_table(settings: &Settings) -> Result<()> {
    let [weights, components] = SIDES;
    let jobs = [
        (ORL, 40, weights),
        (CBCL, 49, components),
        (JASPER, 4, weights),
        (TfIdf("cluto_la1"), 6, weights),
        (TfIdf("cluto_tr45"), 10, weights),
    ];
    let (mut headings, mut rows) = (String::new(), vec![String::new(); solvers(1).len()]);
    for (input, component_count, side) in jobs {
        let heading = format!(" {input}, {component_count} {side} |");
        let x = match input.load(settings.data.as_deref())? {
            Some(x) if heading.contains(&settings.only) => x,
            _ => continue,
        };
        headings += &heading;
        let single = x.cast::<f32>();
        for ((_, estimator), row) in solvers(component_count).into_iter().zip(&mut rows) {
            let estimator = estimator.orthogonal(side);
            let (seconds, fit) = timed(|| Ok(estimator.fit(single.matrix()?)?))?;
            *row += &format!(" {:.4} in {} |", error(&fit, &x)?, show(seconds));
        }
    }
    println!("| Solver |{headings}\n|---|{}", "--:|".repeat(headings.matches('|').count()));
    solvers(1).iter().zip(rows).for_each(|((name, _), row)| println!("| {name} |{row}"));
    Ok(())
}

fn solvers(component_count: usize) -> Vec<(String, OrthoNmf)> {
    let create_estimator = |solver| OrthoNmf::new(component_count).solver(solver);
    let from = |start| {
        (format!("alternation from {start}"), create_estimator(Solver::Alternation).start(start))
    };
    let batched =
        |solver| (format!("{solver}, batches of 64"), create_estimator(solver).batch_size(64));
    let mut solvers =
        Vec::from(Solver::ALL.map(|solver| (solver.to_string(), create_estimator(solver))));
    solvers.splice(1..1, [Start::Spa, Start::RandomConvex].map(from));
    solvers.extend(Solver::ALL.into_iter().filter(|solver| solver.takes_batches()).map(batched));
    solvers
}
