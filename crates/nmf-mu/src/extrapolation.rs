//! Momentum under a β-divergence.

use linalg_core::{Real, Thin, vectorized};

/// Momentum for entries that must stay positive.
///
/// A growing entry moves on along a line, and a shrinking one along a line in its reciprocal. So it
/// never reaches zero, which a multiplicative update could not leave. One that turns to grow near
/// the `floor` would need hundreds of iterations to matter, so it is raised at once to `lift` times
/// the largest entry of its row.
#[derive(Clone, Copy)]
pub struct Extrapolation<T> {
    /// The fraction of the last move to repeat.
    pub momentum: f64,
    /// The least size of a growing entry, as a fraction of the largest in its row.
    pub lift: f64,
    /// The least size of a shrinking entry.
    pub floor: T,
}

impl<T: Real> Extrapolation<T> {
    /// Turns `previous` into `current` moved on by a fraction of the move between them.
    pub(crate) fn apply(self, previous: &mut Thin<T>, current: &Thin<T>) {
        previous.update_blocks(
            || (),
            |rows, mut block, ()| {
                let (width, current) = (current.stride(), current.rows(rows).padded());
                if self.momentum == 0.0 {
                    // `previous` may hold a failed trial, infinities and all.
                    return block.padded_mut().copy_from_slice(current);
                }
                let rows =
                    block.padded_mut().chunks_exact_mut(width).zip(current.chunks_exact(width));
                vectorized(
                    #[inline(always)]
                    move || {
                        for (previous, current) in rows {
                            self.move_row(previous, current);
                        }
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn move_row(self, previous: &mut [T], current: &[T]) {
        let coefficient = T::from_f64(self.momentum);
        let minimum =
            T::from_f64(self.lift) * current.iter().fold(T::ZERO, |maximum, v| v.at_least(maximum));
        for (slot, &now) in previous.iter_mut().zip(current) {
            let before = *slot;
            let grown = if now > before {
                (now + coefficient * (now - before)).at_least(minimum)
            } else {
                now
            };
            let shrunk = (now * (now / (now + coefficient * (before - now)))).at_least(self.floor);
            *slot = if now < before { shrunk } else { grown };
        }
    }
}
