//! The volume models, learned from one batch of rows after another.
//!
//! Volume draws the components in by small steps, of which a fit needs hundreds. So the first rows
//! are kept and get a whole fit, which also sets λ and δ. Each later batch gets a few iterations of
//! the same solver, with running sums standing for the rows before it.

mod online_state;
mod pass;

use std::borrow::Cow;

use fit_core::{Estimator, Feature, State};
use linalg_core::{DataError, Matrix, Observed, Real, Thin, in_pool, magnitude_limit};
use nmf_core::support::exchange_rows;
use nmf_core::{DecaySchedule, NmfError};
use nmf_init::{NonNegative, check_size};

use self::online_state::OnlineState;
use crate::finishing::canonical;
use crate::problem::SufficientStatistics;
use crate::volume::Penalty;
use crate::{Model, VolumeError, VolumeNmf};

/// The rows kept for the first fit, for each component.
const FIRST_ROWS: usize = 500;

/// An online fit, from [`VolumeNmf::online`]. Its memory does not grow with the number of rows.
///
/// The first 500·k rows decide the start and λ, so they should be a fair sample: shuffle pixels
/// rather than feeding an image line by line.
///
/// ```
/// let mut online = nmf_volume::VolumeNmf::min_vol(2).online();
/// online.partial_fit(&[[1.0, 0.0, 2.0], [0.5, 2.0, 2.0]])?;
/// online.partial_fit(&[[0.0, 4.0, 2.0], [0.25, 3.0, 2.0]])?;
/// let abundances = online.model()?.transform(&[[0.5, 2.0, 2.0]])?;
/// assert!(f64::abs(abundances[(0, 0)] - 0.5) < 0.05);
/// # Ok::<(), nmf_volume::VolumeError>(())
/// ```
#[derive(Clone, Debug)]
pub struct OnlineVolumeNmf {
    estimator: VolumeNmf,
    decay: DecaySchedule,
    /// Zero until a batch has come.
    columns: usize,
    /// The rows so far, until there are enough for the first fit.
    waiting: Vec<f64>,
    online_state: Option<OnlineState>,
}

impl OnlineVolumeNmf {
    pub(crate) fn new(estimator: VolumeNmf) -> Self {
        Self {
            estimator,
            decay: DecaySchedule::default(),
            columns: 0,
            waiting: Vec::new(),
            online_state: None,
        }
    }

    /// Lets a batch count half after this many more rows, to follow data that drift. By default
    /// the memory grows with the stream, and spans about its last sixth.
    #[must_use]
    pub fn half_life(mut self, rows: f64) -> Self {
        self.decay.half_life = Some(rows);
        self
    }

    /// Learns from a `batch` of rows. Rows of zeros are passed over. An error changes nothing.
    pub fn partial_fit<'x, T: Real>(
        &mut self,
        batch: impl Into<Observed<'x, T>>,
    ) -> Result<(), VolumeError> {
        let batch = batch.into();
        self.estimator
            .capabilities()
            .require(Feature::required_by(&batch).chain([Feature::Online]))?;
        let batch = batch.zero_filled();
        let options = self.estimator.options;
        options.check()?;
        self.decay.check()?;
        check_size::<f64>(batch.shape(), options.rank, 8)?;
        if self.columns > 0 {
            DataError::require_width(batch.ncols(), self.columns)?;
        }
        let data = NonNegative::up_to_noise(batch.clone())?;
        match &mut self.online_state {
            Some(online_state)
                if data.summary().max * data.data_scale() / online_state.data_scale
                    > magnitude_limit::<f32>() =>
            {
                return Err(DataError::Overflow { float: T::NAME }.into());
            }
            Some(online_state) => {
                let data = data.with_data_scale(online_state.data_scale);
                in_pool(|| online_state.update_from_batch(&self.estimator, &data, &mut self.decay));
            }
            None => self.wait_for_more(batch)?,
        }
        self.columns = batch.ncols();
        Ok(())
    }

    fn wait_for_more<T: Real>(&mut self, batch: &Matrix<'_, T>) -> Result<(), VolumeError> {
        let (copy, before) = (batch.to_thin()?, self.waiting.len());
        let rows = (0..copy.nrows()).map(|row| copy.row(row));
        self.waiting.extend(rows.filter(|row| row.iter().any(|&value| value != 0.0)).flatten());
        let rows = self.waiting.len() / batch.ncols();
        if rows >= FIRST_ROWS * self.estimator.options.rank {
            let first = OnlineState::new(
                &self.estimator,
                Matrix::from_rows(&self.waiting, rows, batch.ncols())?,
            );
            self.online_state = Some(first.inspect_err(|_| self.waiting.truncate(before))?);
            self.decay.advance(rows, self.estimator.options.rank);
            self.waiting = Vec::new();
        }
        Ok(())
    }

    /// The model so far. Until there are 500·k rows, each call fits those that have come.
    pub fn model(&self) -> Result<Model, VolumeError> {
        let online_state = self.so_far()?;
        let OnlineState { data_scale, ht, past, .. } = &*online_state;
        let weight_norms: Vec<f64> = (0..ht.ncols()).map(|j| past.gram[(j, j)].sqrt()).collect();
        Ok(canonical(&self.estimator, &weight_norms, ht, *data_scale).0)
    }

    fn so_far(&self) -> Result<Cow<'_, OnlineState>, VolumeError> {
        match &self.online_state {
            Some(online_state) => Ok(Cow::Borrowed(online_state)),
            None if self.waiting.is_empty() => Err(NmfError::NothingLearned.into()),
            None => {
                let rows = Matrix::from_rows(
                    &self.waiting,
                    self.waiting.len() / self.columns,
                    self.columns,
                )?;
                OnlineState::new(&self.estimator, rows).map(Cow::Owned)
            }
        }
    }

    /// What has been learned, for [`restore`](Self::restore) in the same release.
    pub fn save(&self) -> Result<Vec<u8>, VolumeError> {
        Ok(State::save(|state| self.clone().exchange(state))?)
    }

    /// Carries on from the `bytes` that a fit with the same k and criterion saved.
    pub fn restore(mut self, bytes: &[u8]) -> Result<Self, VolumeError> {
        check_size::<f64>((0, 0), self.estimator.options.rank, 1)?;
        State::load(bytes, |state| self.exchange(state))?;
        Ok(self)
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        let (component_count, criterion) =
            (self.estimator.options.rank, self.estimator.options.criterion);
        state.require_same(component_count as u64);
        state.require_same(criterion as u64);
        self.decay.exchange(state);
        state.value(&mut self.columns);
        state.list(&mut self.waiting);
        self.online_state.take_if(|_| self.decay.seen() == 0);
        if self.decay.seen() > 0 {
            let OnlineState { data_scale, ht, past, penalty, lambda_multiple } =
                self.online_state.get_or_insert_with(|| {
                    let (empty, penalty) = (
                        Thin::zeros(0, component_count),
                        Penalty { criterion, lambda: 0.0, delta: 0.0 },
                    );
                    OnlineState {
                        data_scale: 1.0,
                        ht: empty.clone(),
                        past: SufficientStatistics { gram: empty.clone(), projected: empty },
                        penalty,
                        lambda_multiple: 0.0,
                    }
                });
            [data_scale, lambda_multiple, &mut penalty.lambda, &mut penalty.delta]
                .into_iter()
                .for_each(|value| state.value(value));
            [ht, &mut past.gram, &mut past.projected]
                .into_iter()
                .for_each(|thin| exchange_rows(thin, state));
        }
    }
}
