//! NMF learned from one batch of rows after another, in memory that does not grow with their number.

mod decay;
mod epochs;
mod first_rows;
mod replay;
mod reservoir;
mod statistics;

use fit_core::{Estimator, Feature, FitLoop, State, StopRule};
use linalg_core::faer::Mat;
use linalg_core::{DataError, Matrix, Observed, Real, Seed, Thin, in_pool};
use nmf_init::check_size;

pub use decay::DecaySchedule;
pub(crate) use epochs::fit_in_batches;

use self::first_rows::FirstRows;
use self::replay::replay;
use self::reservoir::Reservoir;
use self::statistics::SufficientStatistics;
use crate::canonical::{rescaled_model, sort};
use crate::rows::clipped;
use crate::safeguarded::iterate;
use crate::search::find_factors;
use crate::starting::Starter;
use crate::views::RowIndices;
use crate::{Declarations, Factorization, Family, KnownFactors, Method, Model, NmfError, Problem};

/// Iterations of the full solver on the first batch, which give the first components.
const FIRST_ITERATIONS: usize = 6;
const MIN_SAMPLE_ROWS: usize = 200;

/// An online NMF under the Frobenius or the Kullback–Leibler loss, from [`Factorization::online`].
///
/// The first batch, or the first 20·k rows if that is more, gives the start. If later rows differ, as in a
/// stream that is sorted by class, a sample of 40·k rows restores the balance.
#[derive(Clone, Debug)]
pub struct Online<T: Real, M> {
    estimator: Factorization<M>,
    decay: DecaySchedule,
    statistics: Option<SufficientStatistics<T>>,
    first_rows: FirstRows<T>,
    reservoir: Reservoir<T>,
}

impl<T: Real, M: Method> Online<T, M> {
    pub(crate) fn new(estimator: Factorization<M>) -> Self {
        Self {
            estimator,
            decay: DecaySchedule::default(),
            statistics: None,
            first_rows: FirstRows::default(),
            reservoir: Reservoir::new(),
        }
    }

    /// Lets a batch count half after this many more rows, to follow data that drift. By default
    /// the memory grows with the stream, and spans about its last sixth.
    #[must_use]
    pub fn half_life(mut self, rows: f64) -> Self {
        self.decay.half_life = Some(rows);
        self
    }

    /// Learns from a `batch` of rows. Returns its objective under the components as they were before,
    /// which after the first batch is an honest measure of fit. A batch that is rejected changes nothing.
    pub fn partial_fit<'x>(&mut self, batch: impl Into<Observed<'x, T>>) -> Result<f64, NmfError> {
        let (Self { estimator, decay, statistics, first_rows, reservoir }, batch) =
            (self, batch.into());
        estimator.capabilities().require(Feature::required_by(&batch).chain([Feature::Online]))?;
        let batch = batch.zero_filled();
        let (seen, enough) = (decay.seen(), enough_rows(estimator));
        let objective = in_pool(|| {
            learn(
                estimator,
                (statistics, decay),
                batch.clone(),
                RowIndices::From(seen as usize),
                FIRST_ITERATIONS,
            )
        })?;
        // A start from a handful of rows could spoil the whole stream, so it is made again from more.
        let is_retained = if seen == 0 { batch.nrows() < enough } else { first_rows.len() > 0 };
        if is_retained && decay.seen() > seen && estimator.known.warm_start.is_none() {
            first_rows.extend(batch);
            if first_rows.len() >= enough {
                let (rows, mut fresh) = (std::mem::take(first_rows), (None, decay.restarted()));
                in_pool(|| {
                    learn(
                        estimator,
                        (&mut fresh.0, &mut fresh.1),
                        rows.matrix(batch.ncols())?,
                        RowIndices::ALL,
                        FIRST_ITERATIONS,
                    )
                })?;
                (*statistics, *decay) = fresh;
            }
        }
        // A half-life asks for the past to be forgotten, and a warm start for its components to be kept.
        let is_sampled = decay.half_life.is_none()
            && estimator.known.warm_start.is_none()
            && estimator.method.declarations() == Declarations::PLAIN;
        if is_sampled
            && decay.seen() > seen
            && let Some(statistics) = statistics
        {
            let (mut buffer, options) = (Vec::new(), &estimator.options);
            let batch = clipped(batch, options.clip_negative, &mut buffer);
            let (capacity, seed) = ((2 * enough).max(MIN_SAMPLE_ROWS), Seed(options.seed));
            if reservoir.add_batch(&batch, seen as usize, capacity, seed) {
                reservoir.with_rows(|sample, indices| {
                    in_pool(|| replay(estimator, (statistics, decay), sample, indices))
                })??;
            }
        }
        Ok(objective)
    }

    /// The model so far.
    pub fn model(&self) -> Result<Model<T>, NmfError> {
        let statistics = self.statistics.as_ref().ok_or(NmfError::NothingLearned)?;
        let (mut model, of_weights) = rescaled_model(
            &self.estimator,
            statistics.data_scale,
            &statistics.ht,
            statistics.costs.clone(),
        )?;
        let norms: Vec<f64> =
            statistics.weight_norms().iter().zip(of_weights).map(|(a, b)| a * b).collect();
        sort(&mut model, &norms, self.estimator.known.fixed_count());
        Ok(model)
    }

    /// How many rows have been learned from.
    pub fn rows_seen(&self) -> u64 {
        self.decay.seen()
    }

    /// What has been learned, for [`restore`](Self::restore) in the same release.
    pub fn save(&self) -> Result<Vec<u8>, NmfError> {
        let (statistics, mut first_rows, mut decay) =
            (self.statistics.clone(), self.first_rows.clone(), self.decay);
        let mut statistics = statistics.ok_or(NmfError::NothingLearned)?;
        Ok(State::save(|state| {
            exchange(&self.estimator, (&mut statistics, &mut decay, &mut first_rows), state)
        })?)
    }

    /// Carries on from the `bytes` that a fit with the same k, loss and precision saved.
    pub fn restore(mut self, bytes: &[u8]) -> Result<Self, NmfError> {
        check_size::<T>((0, 0), self.estimator.options.rank, 1)?;
        let mut statistics =
            SufficientStatistics::new(1.0, Thin::zeros(0, self.estimator.options.rank));
        State::load(bytes, |state| {
            exchange(
                &self.estimator,
                (&mut statistics, &mut self.decay, &mut self.first_rows),
                state,
            )
        })?;
        Ok(Self { statistics: Some(statistics), ..self })
    }
}

/// The fewest rows for a start.
fn enough_rows<M>(estimator: &Factorization<M>) -> usize {
    estimator.options.rank.saturating_mul(20)
}

fn exchange<T: Real, M>(
    estimator: &Factorization<M>,
    (statistics, decay, first_rows): (
        &mut SufficientStatistics<T>,
        &mut DecaySchedule,
        &mut FirstRows<T>,
    ),
    state: &mut State<'_>,
) {
    for setting in [
        estimator.options.rank as u64,
        estimator.options.loss.beta().to_bits(),
        size_of::<T>() as u64,
    ] {
        state.require_same(setting);
    }
    decay.exchange(state);
    statistics.exchange(state);
    first_rows.exchange(state);
}

/// Saves or loads any number of rows, in a form that does not depend on the processor.
pub fn exchange_rows<T: Real>(thin: &mut Thin<T>, state: &mut State<'_>) {
    let cols = thin.ncols();
    let mut values: Vec<f64> =
        (0..thin.nrows()).flat_map(|i| thin.row(i)).map(|value| value.to_f64()).collect();
    state.list(&mut values);
    if state.is_loading() {
        *thin = Thin::from_fn(values.len() / cols, cols, |i, j| T::from_f64(values[i * cols + j]));
    }
}

/// One batch. The first to hold any data also gets `first_iterations` of the full solver.
fn learn<T: Real, M: Method>(
    estimator: &Factorization<M>,
    (statistics, decay): (&mut Option<SufficientStatistics<T>>, &mut DecaySchedule),
    batch: Matrix<'_, T>,
    row_indices: RowIndices,
    first_iterations: usize,
) -> Result<f64, NmfError> {
    let options = &estimator.options;
    decay.check()?;
    let requirements = estimator.requirements()?;
    check_size::<T>(batch.shape(), options.rank, 5)?;
    let mut buffer = Vec::new();
    let batch = clipped(&batch, options.clip_negative, &mut buffer);
    let mut data = requirements.validate_data(batch.clone())?;
    if let Some(statistics) = statistics {
        DataError::require_width(batch.ncols(), statistics.ht.nrows())?;
        data = data.with_data_scale(statistics.data_scale);
        // Sums of squares in the first batch's unit must stay in range.
        if data.summary().max > T::MIN_POSITIVE.powf(-0.25) {
            return Err(NmfError::Overflow { float: T::NAME });
        }
    }
    if data.summary().nonzeros == 0 {
        return Ok(0.0);
    }
    let problem = Problem::new(&batch.into(), data, estimator)?.with_row_indices(row_indices);
    let statistics = match statistics {
        Some(statistics) => statistics,
        None => statistics.insert(SufficientStatistics::new(
            problem.data().data_scale(),
            first_components(estimator, &problem, first_iterations)?,
        )),
    };
    Ok(statistics.update_from_batch(&estimator.method, &problem, decay) * problem.objective_scale())
}

fn first_components<T: Real, M: Method>(
    estimator: &Factorization<M>,
    batch: &Problem<'_, T>,
    iterations: usize,
) -> Result<Thin<T>, NmfError> {
    let Factorization { method, options, known, .. } = estimator;
    let (rows, cols) = batch.data().matrix().shape();
    // The weights of a warm start belong to other rows.
    let warm_start = known
        .warm_start
        .as_ref()
        .map(|(_, components)| (Mat::ones(rows, options.rank), components.clone()));
    let known = KnownFactors { warm_start, fixed: known.fixed.clone() };
    known.validate((rows, cols), options.rank, method.declarations().signs)?;
    // A lone batch is the whole problem.
    if iterations == options.stop.max_iterations && known.warm_start.is_none() {
        return Ok(find_factors(
            estimator,
            batch,
            None,
            &mut FitLoop::new(options.stop, &mut ())?,
        )?
        .0
        .ht);
    }
    let start =
        Starter::new(options, &known, batch, method.style(options.loss)?, None)?.factors(0)?;
    if known.warm_start.is_some() || rows < estimator.options.rank {
        return Ok(start.ht);
    }
    Ok(iterate(
        &estimator.method,
        batch,
        start,
        StopRule { max_iterations: iterations, ..estimator.options.stop },
    )?
    .ht)
}
