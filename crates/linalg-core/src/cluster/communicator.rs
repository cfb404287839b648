//! The ranks of a job, as one of them sees them.

use std::fmt::{self, Display};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe, RefUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::cluster::handshake::{self, Intent};
use crate::cluster::{ClusterError, Collective};

/// One rank's line to the others. The default is a process by itself, for which it costs nothing.
///
/// All ranks must call the methods that communicate in the same order. Those methods return no
/// errors. If another rank has failed they unwind to [`together`](Self::together), which spares the
/// solvers between them from knowing that ranks can fail.
#[derive(Clone, Default)]
pub struct Cluster(Option<Arc<Job>>);

struct Job {
    transport: Box<dyn Collective>,
    is_together: AtomicBool,
    exchanges: AtomicU64,
    bytes: AtomicU64,
}

// Unwinding passes only between exchanges, never through one.
impl RefUnwindSafe for Job {}

/// What one rank has handed to its transport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// The collective operations.
    pub exchanges: u64,
    /// The size of their values.
    pub bytes: u64,
}

impl Cluster {
    /// The ranks that `transport` joins.
    pub fn new(transport: impl Collective + 'static) -> Self {
        Self(Some(Arc::new(Job {
            transport: Box::new(transport),
            is_together: false.into(),
            exchanges: 0.into(),
            bytes: 0.into(),
        })))
    }

    /// Which of the ranks this is, from 0.
    pub fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |job| job.transport.rank())
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(1, |job| job.transport.size())
    }

    /// This rank's part of `count` things that are shared out evenly and in order.
    pub fn even_share(&self, count: usize) -> Range<usize> {
        let before = |process_rank: usize| (count * process_rank).div_ceil(self.size());
        before(self.rank())..before(self.rank() + 1)
    }

    /// The traffic so far.
    pub fn traffic(&self) -> Traffic {
        self.0.as_ref().map_or_else(Traffic::default, |job| Traffic {
            exchanges: job.exchanges.load(Relaxed),
            bytes: job.bytes.load(Relaxed),
        })
    }

    /// Runs `work`, so that it succeeds on every rank or on none.
    ///
    /// When it returns an error or panics on one rank, the others leave it at their next exchange and
    /// return [`ClusterError::Failed`]. Where calls are nested, it is the outermost that they leave.
    pub fn together<R, E: Display + From<ClusterError>>(
        &self,
        work: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        let Some(job) = self.0.as_ref().filter(|job| !job.is_together.swap(true, Relaxed)) else {
            return work();
        };
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        job.is_together.store(false, Relaxed);
        let finish = |failure| job.exchange_intents(Intent::Finish, 0, failure);
        match outcome.map_err(|cause| cause.downcast::<ClusterError>()) {
            Ok(Ok(result)) => Ok(finish(None).map(|_| result)?),
            Ok(Err(local)) => {
                _ = finish(Some(format!("{local:#}")));
                Err(local)
            }
            Err(Ok(of_another)) => Err((*of_another).into()),
            Err(Err(panic)) => {
                _ = finish(Some("the program panicked".into()));
                panic::resume_unwind(panic)
            }
        }
    }

    /// Replaces each value by its sum over the ranks.
    pub fn sum(&self, values: &mut [f64]) {
        if let Some(job) = &self.0 {
            job.synchronize(Intent::Sum { length: values.len() }, 0);
            job.count_traffic(values).sum(values);
        }
    }

    /// Whether any rank votes yes.
    pub fn any(&self, vote: bool) -> bool {
        self.0.as_ref().map_or(vote, |job| job.synchronize(Intent::Vote, vote.into()) != 0)
    }

    /// Every rank's few `values`, to the bit and in the order of the ranks.
    pub fn gather<const N: usize>(&self, values: [f64; N]) -> Vec<[f64; N]> {
        let Some(job) = &self.0 else { return vec![values] };
        job.synchronize(Intent::Gather { length: N }, 0);
        let mut slots = vec![[i64::MIN; N]; self.size()];
        slots[self.rank()] = values.map(|value| value.to_bits() as i64);
        job.count_traffic(&slots).max(slots.as_flattened_mut());
        slots.iter().map(|slot| slot.map(|bits| f64::from_bits(bits as u64))).collect()
    }

    /// The `bytes` of rank `from`. Those of the others are ignored.
    pub fn broadcast(&self, from: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        if let Some(job) = &self.0 {
            let local = if self.rank() == from { bytes.len() } else { 0 };
            bytes.resize(job.synchronize(Intent::Broadcast { from }, local as i64) as usize, 0);
            job.count_traffic(&bytes).broadcast(from, &mut bytes);
        }
        bytes
    }

    /// Rejects a `value` that is not the same on every rank. `what` names it.
    pub fn require_same(&self, what: &'static str, value: impl Hash) -> Result<(), ClusterError> {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(value);
        let digests = self.gather([f64::from_bits(digest)]);
        match digests.iter().all(|[other]| other.to_bits() == digest) {
            true => Ok(()),
            false => Err(ClusterError::Differ { what }),
        }
    }
}

impl Job {
    fn exchange_intents(
        &self,
        intent: Intent,
        number: i64,
        failure: Option<String>,
    ) -> Result<i64, ClusterError> {
        handshake::exchange_intents(
            self.count_traffic(&[0u8; handshake::BYTES]),
            intent,
            number,
            failure,
        )
    }

    /// A handshake that returns only if every rank can go on.
    fn synchronize(&self, intent: Intent, number: i64) -> i64 {
        self.exchange_intents(intent, number, None).unwrap_or_else(|error| {
            assert!(self.is_together.load(Relaxed), "{error}");
            // Unlike a panic, this prints nothing.
            panic::resume_unwind(Box::new(error))
        })
    }

    /// The transport, with an exchange of these `values` counted.
    fn count_traffic<V>(&self, values: &[V]) -> &dyn Collective {
        self.exchanges.fetch_add(1, Relaxed);
        self.bytes.fetch_add(size_of_val(values) as u64, Relaxed);
        &*self.transport
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "rank {} of {}", self.rank(), self.size())
    }
}
