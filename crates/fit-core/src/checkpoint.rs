//! Saving a fit as it runs, so that it can resume to the result it would have had.

use std::hash::{DefaultHasher, Hasher};
use std::io;

use bytemuck::Pod;
use linalg_core::{Real, Thin};

/// A place that keeps the latest state of a fit.
///
/// The bytes suit only the same release, data, model and instruction set. Anything else is rejected.
pub trait Checkpoints {
    /// What was saved last, if anything.
    fn load(&mut self) -> io::Result<Option<Vec<u8>>>;

    /// Asked before every iteration. A fit that is cut short is saved whatever this says.
    fn is_due(&mut self) -> bool;

    /// Replaces what was saved.
    fn save(&mut self, state: Vec<u8>) -> io::Result<()>;
}

/// Keeps every iteration, in memory.
impl Checkpoints for Option<Vec<u8>> {
    fn load(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(self.clone())
    }

    fn is_due(&mut self) -> bool {
        true
    }

    fn save(&mut self, state: Vec<u8>) -> io::Result<()> {
        *self = Some(state);
        Ok(())
    }
}

/// Why a fit cannot be saved or resumed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum CheckpointError {
    #[error("the checkpoint cannot be read or written: {0}")]
    Io(String),
    #[error("the checkpoint is damaged, or is none; remove it or name another file")]
    Damaged,
    #[error(
        "the checkpoint is of a fit with other data, options, instruction set or release; remove it \
         or name another file"
    )]
    OtherFit,
    #[error("this solver cannot write checkpoints")]
    Unsupported,
}

impl From<io::Error> for CheckpointError {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

/// Bytes that some state is being saved to or loaded from.
///
/// One function lists the fields for both directions, so the two cannot disagree:
///
/// ```
/// use fit_core::State;
///
/// let bytes = State::save(|state| state.list(&mut vec![1.5, 2.5]))?;
/// let mut values: Vec<f64> = Vec::new();
/// State::load(&bytes, |state| state.list(&mut values))?;
/// assert_eq!(values, [1.5, 2.5]);
/// # Ok::<(), fit_core::CheckpointError>(())
/// ```
pub struct State<'a> {
    saved: Vec<u8>,
    /// What is left to load, unless this is a save.
    unread: Option<&'a [u8]>,
    failure: Option<CheckpointError>,
}

impl State<'_> {
    /// The bytes of what `exchange` lists, with a checksum.
    pub fn save(exchange: impl FnOnce(&mut State<'_>)) -> Result<Vec<u8>, CheckpointError> {
        let mut state = State { saved: Vec::new(), unread: None, failure: None };
        exchange(&mut state);
        state.value(&mut digest(&state.saved));
        state.failure.map_or(Ok(state.saved), Err)
    }

    /// Sets what `exchange` lists from the `bytes` of a save.
    pub fn load(
        bytes: &[u8],
        exchange: impl FnOnce(&mut State<'_>),
    ) -> Result<(), CheckpointError> {
        let (bytes, _) = bytes
            .split_last_chunk()
            .filter(|(bytes, sum)| digest(bytes).to_ne_bytes() == **sum)
            .ok_or(CheckpointError::Damaged)?;
        let mut state = State { saved: Vec::new(), unread: Some(bytes), failure: None };
        exchange(&mut state);
        if state.unread != Some(&[]) {
            state.fail(CheckpointError::OtherFit);
        }
        state.failure.map_or(Ok(()), Err)
    }

    /// Whether fields are being set, and without a failure, so that derived ones need computing.
    pub fn is_loading(&self) -> bool {
        self.unread.is_some() && self.failure.is_none()
    }

    /// Makes the whole save or load fail. The first reason stands.
    pub fn fail(&mut self, reason: CheckpointError) {
        self.failure.get_or_insert(reason);
    }

    /// Values whose number is known to both sides.
    pub fn values<P: Pod>(&mut self, values: &mut [P]) {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        match self.unread.as_mut().map(|unread| unread.split_off(..bytes.len())) {
            _ if self.failure.is_some() => {}
            None => {
                // Factors can be a large part of memory, so the buffer must not double.
                self.saved.reserve_exact(if bytes.len() > 1 << 20 {
                    bytes.len() + (1 << 16)
                } else {
                    0
                });
                self.saved.extend_from_slice(bytes);
            }
            Some(Some(saved)) => bytes.copy_from_slice(saved),
            Some(None) => self.fail(CheckpointError::OtherFit),
        }
    }

    /// One value.
    pub fn value<P: Pod>(&mut self, value: &mut P) {
        self.values(std::slice::from_mut(value));
    }

    /// Saves or loads each of some slices, such as the columns of a matrix.
    pub fn each<'v, P: Pod>(&mut self, slices: impl IntoIterator<Item = &'v mut [P]>) {
        slices.into_iter().for_each(|values| self.values(values));
    }

    /// Saves or loads `matrices` whose shapes are known to both sides.
    pub fn matrices<'m, T: Real>(&mut self, matrices: impl IntoIterator<Item = &'m mut Thin<T>>) {
        matrices.into_iter().for_each(|matrix| self.values(matrix.view_mut().padded_mut()));
    }

    /// Saves or loads a flag.
    pub fn flag(&mut self, flag: &mut bool) {
        self.choice(flag, &[false, true]);
    }

    /// Saves or loads whether `option` has a value, and returns it. A value that is to be loaded starts
    /// as a copy of `template`, for its shape.
    pub fn presence<'v, V: Clone>(
        &mut self,
        option: &'v mut Option<V>,
        template: &V,
    ) -> Option<&'v mut V> {
        let mut is_present = option.is_some();
        self.flag(&mut is_present);
        option.take_if(|_| !is_present);
        is_present.then(|| option.get_or_insert_with(|| template.clone()))
    }

    /// One of a few `choices`, such as `[false, true]`.
    pub fn choice<C: Copy + PartialEq>(&mut self, value: &mut C, choices: &[C]) {
        let mut index = choices.iter().position(|choice| choice == value).unwrap_or(usize::MAX);
        self.value(&mut index);
        match choices.get(index) {
            Some(&choice) => *value = choice,
            None => self.fail(CheckpointError::OtherFit),
        }
    }

    /// The length of a list, which is resized to it. Each item must take at least a byte.
    pub fn length<I: Default>(&mut self, list: &mut Vec<I>) {
        let mut length = list.len();
        self.value(&mut length);
        match self.unread {
            Some(unread) if length > unread.len() => self.fail(CheckpointError::OtherFit),
            _ => list.resize_with(length, I::default),
        }
    }

    /// Any number of values.
    pub fn list<P: Pod + Default>(&mut self, values: &mut Vec<P>) {
        self.length(values);
        self.values(values);
    }

    /// A value that must be the same on loading as it was on saving.
    pub fn require_same(&mut self, expected: u64) {
        let mut actual = expected;
        self.value(&mut actual);
        if actual != expected {
            self.fail(CheckpointError::OtherFit);
        }
    }
}

pub(crate) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
