//! Threads in place of processes, so that tests of a cluster need no MPI.

use std::any::Any;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{panic, thread};

use crate::cluster::{Cluster, Collective};

/// How long a rank waits for another before it panics, which turns a hang into a failed test.
const TIMEOUT: Duration = Duration::from_secs(120);

type Message = Box<dyn Any + Send>;

/// Runs `work` on each of `size` threads, as the ranks of a cluster, and returns their results.
///
/// # Panics
///
/// If a rank does, or waits two minutes for another.
pub fn on_threads<R: Send>(size: usize, work: impl Fn(&Cluster) -> R + Sync) -> Vec<R> {
    let mut ranks: Vec<Channels> = (0..size)
        .map(|process_rank| Channels { process_rank, to: Vec::new(), from: Vec::new() })
        .collect();
    for (sender, receiver) in (0..size * size).map(|pair| (pair / size, pair % size)) {
        let (to, from) = mpsc::channel();
        ranks[sender].to.push(to);
        ranks[receiver].from.push(Mutex::new(from));
    }
    thread::scope(|scope| {
        // A pool for each, as processes have. In a shared one, ranks could occupy every thread while they wait.
        let start = |channels| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(2)
                .build()
                .expect("threads are available");
            let work = &work;
            scope.spawn(move || pool.install(|| work(&Cluster::new(channels))))
        };
        let running: Vec<_> = ranks.into_iter().map(start).collect();
        let results = running.into_iter().map(|process_rank| process_rank.join());
        results.map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

/// A channel to and from each rank, itself included.
struct Channels {
    process_rank: usize,
    to: Vec<Sender<Message>>,
    from: Vec<Mutex<Receiver<Message>>>,
}

impl Channels {
    /// Every rank's `values`, in the order of the ranks.
    fn exchange<V: Clone + Send + 'static>(&self, values: &[V]) -> Vec<Vec<V>> {
        for channel in &self.to {
            channel.send(Box::new(values.to_vec())).expect("a rank has left");
        }
        let receive = |channel: &Mutex<Receiver<Message>>| {
            let channel = channel.lock().expect("an earlier exchange failed");
            let message = channel.recv_timeout(TIMEOUT).expect("a rank has left, or hangs");
            let theirs: Vec<V> = *message.downcast().expect("the ranks call the same operation");
            assert_eq!(theirs.len(), values.len());
            theirs
        };
        self.from.iter().map(receive).collect()
    }

    fn reduce<V: Copy + Send + 'static>(&self, values: &mut [V], combine: impl Fn(V, V) -> V) {
        let all = self.exchange(values);
        for (index, value) in values.iter_mut().enumerate() {
            *value = all[1..].iter().map(|theirs| theirs[index]).fold(all[0][index], &combine);
        }
    }
}

impl Collective for Channels {
    fn rank(&self) -> usize {
        self.process_rank
    }

    fn size(&self) -> usize {
        self.to.len()
    }

    fn sum(&self, values: &mut [f64]) {
        self.reduce(values, |a, b| a + b);
    }

    fn max(&self, values: &mut [i64]) {
        self.reduce(values, i64::max);
    }

    fn broadcast(&self, from: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.exchange(bytes)[from]);
    }
}
