//! Random numbers that depend on a seed and a position, never on the thread that draws them.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::sweep::sweep;
use crate::{Real, Thin};

/// The source of one purpose's random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// An independent seed for the `index`-th of several purposes.
    pub fn branch(self, index: u64) -> Self {
        let mut generator = self.generator();
        // Stream 0 holds this seed's own numbers.
        generator.set_stream(index.wrapping_add(1));
        Self(generator.next_u64())
    }

    /// A generator for drawing in sequence.
    pub fn generator(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.0)
    }

    /// The numbers below `count`, in random order.
    pub fn permutation(self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut self.generator());
        order
    }

    /// A matrix of draws from the open interval (`low`, `high`), keyed by row and column.
    pub fn uniform<T: Real>(self, rows: usize, cols: usize, low: f64, high: f64) -> Thin<T> {
        self.fill(Thin::zeros(rows, cols), low, high)
    }

    /// The same, in place of the entries of `draws`. A row gets the same on whichever rank it is.
    pub fn fill<T: Real>(self, mut draws: Thin<T>, low: f64, high: f64) -> Thin<T> {
        let step = (high - low) / 2f64.powi(32);
        let (first, cols) = (draws.distribution().first(), draws.ncols());
        sweep(draws.chunks(), draws.view_mut(), |rows, mut block| {
            let mut generator = self.generator();
            generator.set_word_pos(((first + rows.start) * cols) as u128);
            for row in 0..rows.len() {
                for value in block.row_mut(row) {
                    *value = T::from_f64(low + step * (f64::from(generator.next_u32()) + 0.5));
                }
            }
        });
        draws
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_does_not_depend_on_how_many_there_are() {
        let few = Seed(3).uniform::<f64>(30_000, 5, 0.0, 1.0);
        let many = Seed(3).uniform::<f64>(70_001, 5, 0.0, 1.0);
        assert_eq!(few.as_mat(), many.as_mat().subrows(0, 30_000));
        assert!(many.column_sums().iter().all(|sum| (sum / 70_001.0 - 0.5).abs() < 0.01));
    }

    #[test]
    fn branches_differ_from_each_other_and_from_neighbouring_seeds() {
        let mut seeds: Vec<u64> =
            (0..20).flat_map(|s| (0..20).map(move |i| Seed(s).branch(i).0)).chain(0..20).collect();
        seeds.sort_unstable();
        seeds.dedup();
        assert_eq!(seeds.len(), 420);
    }
}
