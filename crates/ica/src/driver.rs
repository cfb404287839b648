//! A whole fit: whiten, run the starts, and put the best in canonical form.

use std::cell::LazyCell;

use fit_core::{
    BestRun, Capabilities, Estimator, Feature, FitLoop, OptionError, Run, Stop, StopRule,
};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{
    Lu, Matrix, Observed, Real, Seed, falling_order, multiply, polar, random_rotation,
};

use crate::Separation;
use crate::builder::Start;
use crate::fastica::{Deflation, Parallel, complete_rotation, head_start};
use crate::infomax::{Gradient, Infomax};
use crate::jade::{self, begin_jade};
use crate::metrics::{stability, unit_rows};
use crate::picard::Picard;
use crate::white::White;
use crate::whitening::{centre, principal_rotation, signs};
use crate::{
    Algorithm, Fit, Ica, IcaError, Model, Options, Parts, Sobi, Solver, WhiteData, Whitening,
    diagnostics,
};

impl Estimator for Ica {
    type Fit<T: Real> = Fit;
    type Error = IcaError;

    fn capabilities(&self) -> Capabilities {
        let is_sobi = matches!(self.options.solver, Solver::Sobi { .. });
        Capabilities::all("ICA")
            .without([Feature::MissingValues, Feature::Online, Feature::Device])
            // Lagged pairs of samples cross the boundaries between ranks.
            .without_if(is_sobi, "by SOBI", [Feature::Distributed])
            .without_if(self.algorithm.is_some(), "by a custom algorithm", [Feature::Distributed])
    }

    fn stop_rule(&self) -> StopRule {
        self.options.stop_rule()
    }

    fn describe_options(&self) -> String {
        let options =
            Options { tolerance: None, max_iterations: None, time_limit: None, ..self.options };
        format!("{:?}", self.clone().with_options(options))
    }

    fn fit_validated<T: Real>(
        &self,
        x: &Observed<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Fit, IcaError> {
        fit(self, x.zero_filled().clone(), fit_loop)
    }
}

fn fit<T: Real>(ica: &Ica, x: Matrix<'_, T>, mut fit_loop: FitLoop<'_>) -> Result<Fit, IcaError> {
    let options = &ica.options;
    if matches!(options.solver, Solver::Deflation(_)) && options.max_iterations != Some(0) {
        // It counts the iterations of each source itself.
        fit_loop = fit_loop.without_iteration_limit();
    }
    if !(1.0..=2.0).contains(&options.steepness) {
        let (name, value) = ("steepness", options.steepness);
        return Err(OptionError { name, requirement: "between 1 and 2", value }.into());
    }

    if options.steepness != 1.0
        && !matches!(options.solver, Solver::FastIca(_) | Solver::Deflation(_))
    {
        let requirement = "1 unless the solver is FastICA";
        return Err(OptionError { name: "steepness", requirement, value: options.steepness }.into());
    }
    let algorithm: Option<&dyn Algorithm> = match options.solver {
        Solver::Sobi { lag_count } => Some(&Sobi { lag_count }),
        _ => ica.algorithm.as_deref(),
    };
    let of_start = |(Start::Unmixing(start) | Start::Rotation(start)): &Start| start.nrows();
    let components = options.components.or(ica.start.as_ref().map(of_start));
    let check_size = |components| match options.solver {
        Solver::Jade => jade::check_size(components),
        _ => Ok(()),
    };
    // Before any pass over the data, if k is known by then.
    components.map_or(Ok(()), check_size)?;
    let data = centre(x)?;
    let whitening = match options.already_white {
        true => Whitening::identity(data.matrix().ncols())?,
        false => Whitening::new(&data, components, options.rank)?,
    };
    check_size(whitening.matrix().nrows())?;
    let warm_start = ica.start.as_ref().map(|start| whitened_start(start, &whitening, ica));
    let warm_start = warm_start.transpose()?;
    let white = White::new(data.matrix(), whitening.mean(), whitening.matrix())?;
    let read = |samples| white.read_samples(samples);
    let white_data = WhiteData { shape: (white.samples(), white.size()), read: &read };
    let Solutions { best, run, others } = solve(
        Starts { fit_loop: &mut fit_loop, count: options.starts },
        &white,
        ica,
        algorithm.map(|algorithm| (algorithm, white_data)),
        warm_start,
    )?;

    let (unmixing, mixing) = match options.already_white {
        true => (best.clone(), Lu::new(best.as_ref()).inverse()),
        false => canonical(best.as_ref(), &whitening),
    };
    let shapes = white.shapes(unmixing.as_ref());
    let total_variance: f64 = data.variances().iter().sum();
    let model = Model(Parts {
        unmixing: multiply(unmixing.as_ref(), whitening.matrix()),
        variance_explained: mixing
            .col_iter()
            .map(|a| a.squared_norm_l2() / total_variance)
            .collect(),
        kurtosis: shapes.iter().map(|(_, fourth)| fourth - 3.0).collect(),
        mixing,
        mean: whitening.mean.clone(),
    });
    let own_warnings =
        algorithm.and_then(|algorithm| algorithm.diagnose(white_data, unmixing.as_ref()));
    let warnings =
        diagnostics::warnings(&whitening, &shapes, white.samples(), options, own_warnings);
    let objective = run.objective();
    Ok(Fit {
        model,
        rank: whitening.rank(),
        stability: stability(unmixing.as_ref(), &others),
        report: fit_loop.report(run, objective, warnings),
    })
}

/// Where the starts ended, as matrices B with rows of unit length.
struct Solutions {
    best: Mat<f64>,
    run: Run,
    others: Vec<Mat<f64>>,
}

fn solve<T: Real>(
    starts: Starts<'_, '_>,
    data: &White<'_, T>,
    ica: &Ica,
    algorithm: Option<(&dyn Algorithm, WhiteData<'_>)>,
    warm_start: Option<Mat<f64>>,
) -> Result<Solutions, IcaError> {
    let (options, size) = (&ica.options, data.size());
    let is_jacobi = matches!(options.solver, Solver::Jade | Solver::Sobi { .. });
    let first = warm_start.or(is_jacobi.then(|| Mat::identity(size, size)));
    // Far from a separation, a part of a long recording shows the way as well as the whole.
    let excerpt = LazyCell::new(|| data.excerpt((8 * size * size).max(20_000)));
    let start = |index: usize| {
        let random = || random_rotation(size, Seed(options.seed).branch(index as u64));
        let rough = || excerpt.iter().fold(random(), |start, excerpt| head_start(excerpt, start));
        match (&first, options.solver) {
            (Some(first), _) if index == 0 => first.clone(),
            _ if algorithm.is_some() => random(),
            (_, Solver::PicardO | Solver::Picard(_)) => head_start(data, rough()),
            (_, Solver::FastIca(_)) => rough(),
            _ => random(),
        }
    };
    if let Some((algorithm, data)) = algorithm {
        return starts.try_run(|i| algorithm.begin(data, start(i)));
    }
    let mut solutions = match options.solver {
        Solver::PicardO | Solver::Picard(_) => {
            starts.run(|i| Picard::new(data, start(i), options.solver.density()))
        }
        Solver::Infomax(density) => {
            starts.run(|i| Infomax::new(data, start(i), density, Gradient::Natural))
        }
        Solver::PlainInfomax(density) => {
            starts.run(|i| Infomax::new(data, start(i), density, Gradient::Plain))
        }
        Solver::FastIca(contrast) => {
            starts.run(|i| Parallel::new(data, start(i), ica.measure(contrast)))
        }
        Solver::Deflation(contrast) => starts
            .run(|i| Deflation::new(data, start(i), ica.measure(contrast), options.stop_rule())),
        Solver::Jade => starts.run(|i| begin_jade(data, start(i))),
        Solver::Sobi { .. } => unreachable!("it is an `Algorithm`"),
    }?;
    if matches!(options.solver, Solver::Deflation(_)) {
        complete_rotation(&mut solutions.best);
    }
    Ok(solutions)
}

/// How the starts are to be run.
struct Starts<'a, 'o> {
    fit_loop: &'a mut FitLoop<'o>,
    count: usize,
}

impl Starts<'_, '_> {
    fn run<S: Separation>(self, new_solver: impl Fn(usize) -> S) -> Result<Solutions, IcaError> {
        self.try_run(|index| Ok(new_solver(index)))
    }

    fn try_run<S: Separation>(
        self,
        prepare: impl Fn(usize) -> Result<S, IcaError>,
    ) -> Result<Solutions, IcaError> {
        let note = |solver: &S, run: &Run| match run.stop {
            // A start that was cut off says nothing about stability.
            Stop::Cancelled | Stop::TimeLimit => Vec::new(),
            _ => unit_rows(solver.unmixing())
                .col_iter()
                .flat_map(|column| column.iter())
                .copied()
                .collect(),
        };
        let BestRun { best, run, mut notes } =
            self.fit_loop.best_of_with_notes(self.count, prepare, note)?;
        let best = unit_rows(best.unmixing());
        notes.remove(run.start);
        let matrix = |note: &Vec<f64>| {
            MatRef::from_column_major_slice(note, best.nrows(), best.ncols()).to_owned()
        };
        let others = notes.iter().filter(|note| !note.is_empty()).map(matrix).collect();
        Ok(Solutions { best, run, others })
    }
}

/// The B that gives the same sources as the caller's `start`, as far as the solver allows.
fn whitened_start(start: &Start, whitening: &Whitening, ica: &Ica) -> Result<Mat<f64>, IcaError> {
    let (warm_start, from_white) = match start {
        Start::Rotation(warm_start) if !ica.options.already_white => {
            (warm_start, &principal_rotation(whitening.backward.as_ref()))
        }
        Start::Unmixing(warm_start) | Start::Rotation(warm_start) => {
            (warm_start, &whitening.backward)
        }
    };
    let expected = from_white.transpose().shape();
    if warm_start.shape() != expected {
        return Err(IcaError::StartShape { expected, actual: warm_start.shape() });
    }
    let start = unit_rows(multiply(warm_start.as_ref(), from_white.as_ref()).as_ref());
    let rotation = polar(start.as_ref()).ok_or(IcaError::SingularStart)?;
    Ok(if ica.options.solver.density().is_some() { start } else { rotation })
}

/// B and the p × k mixing matrix, with the sources in falling order of variance explained, each
/// entering its strongest channel with a positive sign.
fn canonical(unmixing: MatRef<'_, f64>, whitening: &Whitening) -> (Mat<f64>, Mat<f64>) {
    let mixing = multiply(whitening.backward.as_ref(), Lu::new(unmixing).inverse().as_ref());
    let ((channels, size), signs) = (mixing.shape(), signs(mixing.as_ref()));
    let norms: Vec<f64> = mixing.col_iter().map(|column| column.norm_l2()).collect();
    let order = falling_order(&norms, 0);
    (
        Mat::from_fn(size, size, |i, j| signs[order[i]] * unmixing[(order[i], j)]),
        Mat::from_fn(channels, size, |j, i| signs[order[i]] * mixing[(j, order[i])]),
    )
}
