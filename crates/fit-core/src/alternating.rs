//! Checkpoints of a fit whose ranks each save their own part.
//!
//! A job can be killed when only some ranks have saved. So each rank writes to two places in turn, and
//! the job resumes from the latest save that all of them have. No rank begins a save before all have
//! ended the one before, because they vote in between.

use std::io;

use linalg_core::cluster::Cluster;

use crate::Checkpoints;

/// One rank's two places for checkpoints, used so that the ranks always resume from the same save.
pub struct Alternating<'a> {
    cluster: Cluster,
    slots: [&'a mut dyn Checkpoints; 2],
    /// The slot of the save that must not be overwritten.
    latest: Option<usize>,
    /// The highest number that any rank has given a save. None is ever given twice.
    number: u64,
}

/// What follows the state in a place: the number of the save, and the number of ranks.
type Stamp = [u64; 2];

impl<'a> Alternating<'a> {
    /// For this rank of `cluster`. The `slots` are its own, such as two files.
    pub fn new(cluster: Cluster, slots: [&'a mut dyn Checkpoints; 2]) -> Self {
        Self { cluster, slots, latest: None, number: 0 }
    }

    /// The number of the save in a place, and its state.
    fn read(&mut self, slot: usize) -> io::Result<Option<(u64, Vec<u8>)>> {
        let Some(mut bytes) = self.slots[slot].load()? else { return Ok(None) };
        let stamp = bytes.split_off(bytes.len().saturating_sub(size_of::<Stamp>()));
        match bytemuck::try_pod_read_unaligned::<Stamp>(&stamp) {
            Ok([number, ranks]) if ranks == self.cluster.size() as u64 => Ok(Some((number, bytes))),
            _ => Err(rejection("it is damaged, or was saved by another number of ranks")),
        }
    }
}

fn rejection(reason: &str) -> io::Error {
    io::Error::other(format!("{reason}; remove its files or name another"))
}

impl Checkpoints for Alternating<'_> {
    fn load(&mut self) -> io::Result<Option<Vec<u8>>> {
        const EMPTY: f64 = 0.0;
        let mut local = [EMPTY; 2];
        for (slot, local) in local.iter_mut().enumerate() {
            *local = self.read(slot)?.map_or(EMPTY, |(number, _)| number as f64);
        }
        let all = self.cluster.gather(local);
        self.number = all.as_flattened().iter().map(|&number| number as u64).max().unwrap_or(0);
        let is_complete = |&slot: &usize| {
            local[slot] != EMPTY && all.iter().all(|theirs| theirs.contains(&local[slot]))
        };
        self.latest = (0..2).filter(is_complete).max_by_key(|&slot| local[slot] as u64);
        match self.latest {
            Some(slot) => Ok(self.read(slot)?.map(|(_, state)| state)),
            // The very first save may have been cut off, but a second shows that it was complete.
            None if all.iter().all(|theirs| theirs[1] == EMPTY) => Ok(None),
            None => Err(rejection("the part of some rank is missing")),
        }
    }

    fn is_due(&mut self) -> bool {
        self.cluster.any(self.slots[self.latest.unwrap_or(0)].is_due())
    }

    fn save(&mut self, mut state: Vec<u8>) -> io::Result<()> {
        let slot = self.latest.map_or(0, |latest| 1 - latest);
        self.number += 1;
        let stamp: Stamp = [self.number, self.cluster.size() as u64];
        state.reserve_exact(size_of::<Stamp>());
        state.extend_from_slice(bytemuck::bytes_of(&stamp));
        self.slots[slot].save(state)?;
        self.latest = Some(slot);
        Ok(())
    }
}
