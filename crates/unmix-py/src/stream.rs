//! Fits that learn from one batch of rows after another.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::bail;
use nmf_mu::{Nmf, OnlineNmf};
use nmf_volume::{OnlineVolumeNmf, VolumeNmf};
use pyo3::prelude::*;

use crate::family::{Family, FamilyName};
use crate::input::{Input, with_rows};
use crate::job;
use crate::model::Model;
use crate::output::FitOutput;
use crate::request::Request;

enum Learner {
    Single(OnlineNmf<f32>),
    Double(OnlineNmf<f64>),
    Volume(OnlineVolumeNmf),
}

/// What an online fit has learned.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Stream(Arc<Mutex<Learner>>);

const OTHER_PRECISION: &str = "a batch must have the precision of the first";

impl Stream {
    fn learner(&self) -> MutexGuard<'_, Learner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Stream {
    /// One that has seen no rows, or carries on from what [`Self::save`] gave.
    #[new]
    fn new(
        py: Python<'_>,
        request: Request,
        family: String,
        is_single: bool,
        half_life: Option<f64>,
        saved: Option<Vec<u8>>,
    ) -> PyResult<Self> {
        request.run(py, move |request, _| {
            macro_rules! prepared {
                ($online:expr) => {{
                    let online =
                        half_life.into_iter().fold($online, |online, rows| online.half_life(rows));
                    match &saved {
                        Some(bytes) => online.restore(bytes)?,
                        None => online,
                    }
                }};
            }
            let learner = match serde_json::from_str(&family)? {
                FamilyName::Plain(solver) if is_single => Learner::Single(prepared!(
                    Nmf::with_method(0, solver).configure(request)?.online()
                )),
                FamilyName::Plain(solver) => Learner::Double(prepared!(
                    Nmf::with_method(0, solver).configure(request)?.online()
                )),
                FamilyName::Volume => {
                    Learner::Volume(prepared!(VolumeNmf::min_vol(0).configure(request)?.online()))
                }
                FamilyName::Orthogonal => bail!("orthogonal NMF has no online form"),
            };
            Ok(Self(Arc::new(learner.into())))
        })
    }

    /// Learns from a batch, and returns the model so far.
    fn partial_fit(&self, py: Python<'_>, x: Input, threads: usize) -> PyResult<Model> {
        let stream = self.clone();
        job::run(py, threads, move || {
            Ok(match (&mut *stream.learner(), &x) {
                (Learner::Single(online), Input::F32(x)) => {
                    online.partial_fit(x.observed()?)?;
                    Nmf::wrap_model::<f32>(online.model()?)
                }
                (Learner::Double(online), Input::F64(x)) => {
                    online.partial_fit(x.observed()?)?;
                    Nmf::wrap_model::<f64>(online.model()?)
                }
                (Learner::Volume(online), x) => {
                    with_rows!(x, |x| online.partial_fit(x.observed()?))?;
                    Model::of(online.model()?)
                }
                _ => bail!(OTHER_PRECISION),
            })
        })
    }

    /// Makes passes over `x` in batches of this many `rows`.
    fn fit(&self, py: Python<'_>, x: Input, rows: usize, request: Request) -> PyResult<FitOutput> {
        let stream = self.clone();
        request.run(py, move |_, mut link| {
            Ok(match (&mut *stream.learner(), &x) {
                (Learner::Single(online), Input::F32(x)) => {
                    Nmf::create_outcome(online.fit(x.observed()?, rows, &mut link)?)
                }
                (Learner::Double(online), Input::F64(x)) => {
                    Nmf::create_outcome(online.fit(x.observed()?, rows, &mut link)?)
                }
                _ => bail!(OTHER_PRECISION),
            })
        })
    }

    /// Bytes that only this release can carry on from. `None` if nothing has been learned.
    fn save(&self, py: Python<'_>) -> PyResult<Option<Vec<u8>>> {
        let stream = self.clone();
        job::run(py, 1, move || {
            Ok(match &*stream.learner() {
                Learner::Single(online) => online.save().ok(),
                Learner::Double(online) => online.save().ok(),
                Learner::Volume(online) => online.save().ok(),
            })
        })
    }
}
