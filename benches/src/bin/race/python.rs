//! The rows that have targets, and the smallest jobs, with unmix called from Python.

use anyhow::Result;
use ica::Solver;
use unmix_benches::data::Data;
use unmix_benches::independence::objective;
use unmix_benches::peers::{Exchange, Peer};
use unmix_benches::quality::PlainFactors;

use crate::nmf::jobs::{self, Input::Dense, Input::TfIdf};
use crate::timing::{median, show};
use crate::{Settings, factors, separation};

/// What a contestant's result is judged by. Lower is better.
#[derive(Clone, Copy)]
enum Judge {
    /// The loss under this β.
    Loss(f64),
    Likelihood,
    Independence(Solver),
    /// Our result is not the peer's.
    Nothing,
}

struct Job<'a> {
    title: String,
    /// The class in the package, and its parameters as JSON.
    estimator: (&'a str, String),
    peers: Vec<Peer>,
    peer_options: Vec<String>,
    /// Time the transform of this many rows, instead of a fit.
    transform: Option<usize>,
    judge: Judge,
}

impl Job<'_> {
    fn nmf(title: &str, beta: f64) -> Self {
        let (solver, peers) = match beta {
            2.0 => ("cd", vec![Peer::SCIKIT_LEARN, Peer::RCPPML]),
            _ => ("mu", vec![Peer::SCIKIT_LEARN]),
        };
        Self {
            title: format!("NMF, {title}"),
            estimator: ("NMF", format!(r#"{{"solver": "{solver}", "beta_loss": {beta}}}"#)),
            peers,
            peer_options: vec![format!("--beta={beta}")],
            transform: None,
            judge: Judge::Loss(beta),
        }
    }

    fn factors() -> Self {
        Self {
            title: "Factor analysis".into(),
            estimator: ("FactorAnalysis", "{}".into()),
            peers: vec![Peer::FACTOR_ANALYSIS, Peer::FACTANAL],
            peer_options: Vec::new(),
            transform: None,
            judge: Judge::Likelihood,
        }
    }

    fn separation(pairing: separation::Pairing, float: &str) -> Self {
        let ((solver, peer, method), tol) = (pairing, separation::tolerance(pairing, float));
        let (class, parameters) = match solver {
            Solver::FastIca(_) => ("FastICA", String::new()),
            Solver::Jade => ("ICA", r#", "method": "jade""#.into()),
            Solver::Picard(density) => {
                ("ICA", format!(r#", "method": "picard", "density": "{density:?}""#).to_lowercase())
            }
            _ => ("ICA", String::new()),
        };
        Self {
            title: solver.to_string(),
            estimator: (class, format!(r#"{{"tol": {tol}{parameters}}}"#)),
            peers: vec![peer],
            peer_options: vec![format!("--method={method}"), format!("--tolerance={tol}")],
            transform: None,
            judge: Judge::Independence(solver),
        }
    }

    /// Against scikit-learn alone, which is always the first peer.
    fn of_scikit_learn(mut self, transform: Option<usize>) -> Self {
        self.peers.truncate(1);
        let Some(rows) = transform else { return self };
        let title = format!("{}: transform of {rows}", self.title);
        Self { title, transform, judge: Judge::Nothing, ..self }
    }
}

pub fn table(settings: &Settings) -> Result<()> {
    println!("| Job | Data | k | Float | unmix | Faster peer | Quality | Speed-up |");
    println!("|---|---|--:|---|--:|---|--:|--:|");
    if !Peer::PACKAGE.is_available() {
        return Ok(());
    }
    for float in ["f32", "f64"] {
        let table = Table { settings, float };
        table.targets()?;
        table.small_fits_and_transforms()?;
    }
    Ok(())
}

struct Table<'a> {
    settings: &'a Settings,
    float: &'a str,
}

impl Table<'_> {
    fn targets(&self) -> Result<()> {
        let directory = self.settings.data.as_deref();
        for group in &jobs::TARGETS {
            for &(input, component_count) in group.jobs {
                self.row(
                    Job::nmf(group.title, group.beta),
                    &input.to_string(),
                    component_count,
                    || input.load(directory),
                )?;
            }
        }
        // No peer has these models, so the baseline is scikit-learn's plain NMF.
        for (class, input, component_count) in [
            ("OrthogonalNMF", Dense("orl_faces", "images.npy", 255.0), 40),
            ("OrthogonalNMF", TfIdf("cluto_la1"), 6),
            ("MinVolNMF", Dense("jasper_ridge", "pixels.npy", 5000.0), 4),
            ("MaxVolNMF", Dense("jasper_ridge", "pixels.npy", 5000.0), 4),
        ] {
            let (title, estimator) = (class.into(), (class, "{}".into()));
            let job = Job { title, estimator, judge: Judge::Nothing, ..Job::nmf("", 2.0) };
            self.row(job.of_scikit_learn(None), &input.to_string(), component_count, || {
                input.load(directory)
            })?;
        }
        for (input, component_count) in factors::TARGETS {
            self.row(Job::factors(), &input.name(), component_count, || input.load(directory))?;
        }
        for (input, component_count, pairings) in separation::TARGETS {
            for &pairing in pairings {
                self.row(
                    Job::separation(pairing, self.float),
                    &input.name(),
                    component_count,
                    || input.load(directory),
                )?;
            }
        }
        Ok(())
    }

    fn small_fits_and_transforms(&self) -> Result<()> {
        let sizes =
            [(100, 20, 4, None), (100_000, 200, 16, Some(1)), (100_000, 200, 16, Some(100_000))];
        for (rows, cols, component_count, transform) in sizes {
            let row = |job: Job<'_>, cols: usize, make: &dyn Fn() -> Data| {
                let name = format!("planted {rows} × {cols}");
                self.row(job.of_scikit_learn(transform), &name, component_count, || {
                    Ok(Some(make()))
                })
            };
            row(Job::nmf("Frobenius", 2.0), cols, &|| {
                Data::synthetic(rows, cols, component_count)
            })?;
            row(Job::factors(), cols, &|| {
                Data::common_factors(rows, cols, component_count).standardised()
            })?;
            let (fastica, channels) =
                (Job::separation(separation::FASTICA, self.float), cols.min(32));
            row(fastica, channels, &|| Data::laplace_mixture(rows, channels))?;
        }
        Ok(())
    }

    /// `load` gives `None` for a real set when there is no directory of those.
    fn row(
        &self,
        job: Job<'_>,
        name: &str,
        component_count: usize,
        load: impl FnOnce() -> Result<Option<Data>>,
    ) -> Result<()> {
        let label = format!("| {} | {name} | {component_count} | {} |", job.title, self.float);
        if !label.contains(&self.settings.only) {
            return Ok(());
        }
        let Some(x) = load()? else {
            println!("{label} skipped: no --data | | | |");
            return Ok(());
        };
        // The judge sees the very values that the contestants do.
        let x = &if self.float == "f32" { x.cast::<f32>().cast() } else { x.cast() };
        let (exchange, mut common) = (Exchange::new(x)?, vec![format!("--float={}", self.float)]);
        common.extend(job.transform.map(|rows| format!("--transform={rows}")));
        let ours = (Peer::PACKAGE, vec![job.estimator.0.into(), job.estimator.1]);
        let peers = job.peers.iter().filter(|&&peer| factors::can_run(peer, x));
        let contestants =
            [ours].into_iter().chain(peers.map(|&peer| (peer, job.peer_options.clone())));
        let mut results: Vec<_> = contestants.map(|entry| (entry, Vec::new(), 0.0)).collect();
        for _ in 0..self.settings.runs {
            for ((peer, options), times, score) in &mut results {
                times.push(exchange.time(
                    *peer,
                    component_count,
                    &[&common[..], options].concat(),
                )?);
                *score = job.judge.score(&exchange, x, component_count)?;
            }
        }

        let mut results =
            results.into_iter().map(|((peer, _), times, score)| (peer, median(times), score));
        let (_, seconds, ours) = results.next().expect("ours is the first");
        let Some((peer, peer_seconds, theirs)) = results.min_by(|a, b| a.1.total_cmp(&b.1)) else {
            println!("{label} {} | | | |", show(seconds));
            return Ok(());
        };
        println!(
            "{label} {} | {} {} | {} | {:.1}× |",
            show(seconds),
            peer.name,
            show(peer_seconds),
            job.judge.classification(ours, theirs),
            peer_seconds / seconds
        );
        Ok(())
    }
}

impl Judge {
    /// Of the result that was last written to the `exchange`.
    fn score(self, exchange: &Exchange, x: &Data, component_count: usize) -> Result<f64> {
        Ok(match self {
            Self::Loss(beta) => {
                let factors = PlainFactors {
                    component_count,
                    w: exchange.values("w")?,
                    ht: exchange.values("ht")?,
                };
                if beta == 2.0 {
                    factors.relative_error(x)?
                } else {
                    factors.divergence(x, beta)?
                }
            }
            Self::Likelihood => {
                let loadings = exchange.matrix("loadings", x.shape.1)?;
                -factors::log_likelihood(x, loadings.as_ref(), &exchange.values("uniquenesses")?)
            }
            Self::Independence(solver) => {
                objective(x, exchange.matrix("unmixing", component_count)?.as_ref(), solver)
            }
            Self::Nothing => 0.0,
        })
    }

    fn classification(self, ours: f64, theirs: f64) -> String {
        match self {
            Self::Loss(_) => format!("× {:.4}", ours / theirs),
            Self::Likelihood | Self::Independence(_) => format!("{:+.1e}", ours - theirs),
            Self::Nothing => String::new(),
        }
    }
}
