//! What a transport supplies.

/// Operations that every rank calls in the same order, with slices of the same length.
///
/// Each must leave the same bits on every rank, since all later decisions are taken from them. Calls
/// come one at a time, though not always from the same thread.
pub trait Collective: Send + Sync {
    /// Which of the ranks this is, from 0.
    fn rank(&self) -> usize;

    /// How many ranks there are.
    fn size(&self) -> usize;

    /// Replaces each value by its sum over the ranks.
    fn sum(&self, values: &mut [f64]);

    /// Replaces each value by its maximum over the ranks.
    fn max(&self, values: &mut [i64]);

    /// Replaces the bytes by those of rank `from`.
    fn broadcast(&self, from: usize, bytes: &mut [u8]);
}
