//! Plane rotations of many symmetric matrices at once.
//!
//! Rotations of pairs that share no source do not affect each other's angles. So a sweep is cut
//! into rounds of k/2 such pairs, as a tournament is (Brent and Luk, 1985), and one parallel pass
//! over the matrices both plays a round and gathers what the next one's angles need.

use std::array;

use fit_core::State;
use linalg_core::{Chunks, sweep, vectorized};

/// Where entry (i, j) of a symmetric matrix is, when only one triangle is stored.
pub(crate) fn packed(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

/// Matrices stored side by side, so that one operation serves them all.
const LANES: usize = 8;

/// The same entry of several matrices.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Entry([f64; LANES]);

/// Pairs `[i, j]` with i < j, in which every source appears once. If k is odd, one sits the round
/// out as the partner of a source numbered k, whose entries are all zero.
pub(crate) struct Round {
    pub pairs: Vec<[usize; 2]>,
}

impl Round {
    /// Rounds in which every pair meets once.
    pub fn schedule(size: usize) -> Vec<Self> {
        // One source stays put while the others move round a circle.
        let circle = size.next_multiple_of(2) - 1;
        let round = |turn: usize| {
            let facing =
                (1..=circle / 2).map(|gap| [(turn + gap) % circle, (turn + circle - gap) % circle]);
            let pairs = facing.map(|[i, j]| [i.min(j), i.max(j)]).chain([[turn, circle]]);
            Self { pairs: pairs.collect() }
        };
        (0..circle).map(round).collect()
    }
}

/// Symmetric matrices of one size.
pub(crate) struct Matrices {
    /// Each holds one triangle of [`LANES`] matrices.
    stacks: Vec<Vec<Entry>>,
    size: usize,
}

impl Matrices {
    pub fn exchange(&mut self, state: &mut State<'_>) {
        self.stacks.iter_mut().flatten().for_each(|entry| state.values(&mut entry.0));
    }

    pub fn new(
        size: usize,
        count: usize,
        get_entry: impl Fn(usize, usize, usize) -> f64 + Sync,
    ) -> Self {
        let pairs: Vec<_> = (0..size).flat_map(|j| (0..=j).map(move |i| (i, j))).collect();
        let mut matrices = Self { stacks: vec![Vec::new(); count.div_ceil(LANES)], size };
        sweep(matrices.chunks(), &mut matrices.stacks[..], |range, stacks| {
            for (stack, index) in stacks.iter_mut().zip(range) {
                *stack = vec![Entry::default(); packed(0, size.next_multiple_of(2))];
                for (entry, &(i, j)) in stack.iter_mut().zip(&pairs) {
                    for (value, matrix) in entry.0.iter_mut().zip(index * LANES..count) {
                        *value = get_entry(matrix, i, j);
                    }
                }
            }
        });
        matrices
    }

    fn chunks(&self) -> Chunks<'static> {
        Chunks::new(self.stacks.len(), 8 * LANES * self.size * self.size)
    }

    /// The sum of the squares of the entries off the diagonals.
    pub fn off_diagonal_energy(&self) -> f64 {
        sweep(self.chunks(), (), |range, ()| {
            let mut sums = [0.0; LANES];
            for stack in &self.stacks[range] {
                for Entry(values) in (0..self.size).flat_map(|j| &stack[packed(0, j)..packed(j, j)])
                {
                    sums = array::from_fn(|lane| sums[lane] + values[lane] * values[lane]);
                }
            }
            2.0 * sums.iter().sum::<f64>()
        })
    }

    /// Turns the pairs of `round` by any `angles`, and returns the best angles for `next`.
    pub fn rotate(&mut self, round: &Round, angles: Option<&[f64]>, next: &Round) -> Vec<f64> {
        let turns: Vec<(f64, f64)> =
            angles.unwrap_or_default().iter().map(|angle| angle.sin_cos()).collect();
        let sums = sweep(self.chunks(), &mut self.stacks[..], |_, stacks| {
            let mut sums = vec![[Entry::default(); 3]; next.pairs.len()];
            vectorized(
                #[inline(always)]
                || {
                    for stack in stacks {
                        rotate_stack(stack, &round.pairs, &turns);
                        add_angle_sums(&mut sums, stack, &next.pairs);
                    }
                },
            );
            sums.as_flattened().iter().map(|lanes| lanes.0.iter().sum()).collect::<Vec<f64>>()
        });
        let angle = |(&[_, j], &[uu, uv, vv]): (&[usize; 2], &[f64; 3])| {
            // Where every angle is as good, rounding must not choose one.
            let is_constant = f64::hypot(2.0 * uv, uu - vv) <= 1e3 * f64::EPSILON * (1.0 + uu + vv);
            if j == self.size || is_constant { 0.0 } else { 0.25 * f64::atan2(2.0 * uv, uu - vv) }
        };
        next.pairs.iter().zip(sums.as_chunks().0).map(angle).collect()
    }
}

/// Q ← TᵀQT, one 2 × 2 block at a time.
#[inline(always)]
fn rotate_stack(stack: &mut [Entry], pairs: &[[usize; 2]], turns: &[(f64, f64)]) {
    for (index, (&[i, j], &row_turn)) in pairs.iter().zip(turns).enumerate() {
        for (&[l, m], &column_turn) in pairs[..=index].iter().zip(turns) {
            let indices = [packed(i, l), packed(i, m), packed(j, l), packed(j, m)];
            let (il, jl) = turned(stack[indices[0]], stack[indices[2]], row_turn);
            let (im, jm) = turned(stack[indices[1]], stack[indices[3]], row_turn);
            (stack[indices[0]], stack[indices[1]]) = turned(il, im, column_turn);
            (stack[indices[2]], stack[indices[3]]) = turned(jl, jm, column_turn);
        }
    }
}

#[inline(always)]
fn turned(Entry(a): Entry, Entry(b): Entry, (sin, cos): (f64, f64)) -> (Entry, Entry) {
    let (mut first, mut second) = (Entry::default(), Entry::default());
    for lane in 0..LANES {
        first.0[lane] = cos * a[lane] + sin * b[lane];
        second.0[lane] = cos * b[lane] - sin * a[lane];
    }
    (first, second)
}

/// Adds u², uv and v² for each pair, where u = Qᵢᵢ − Qⱼⱼ and v = 2Qᵢⱼ.
#[inline(always)]
fn add_angle_sums(sums: &mut [[Entry; 3]], stack: &[Entry], pairs: &[[usize; 2]]) {
    for ([uu, uv, vv], &[i, j]) in sums.iter_mut().zip(pairs) {
        let (ii, jj, ij) = (stack[packed(i, i)].0, stack[packed(j, j)].0, stack[packed(i, j)].0);
        for lane in 0..LANES {
            let (u, v) = (ii[lane] - jj[lane], 2.0 * ij[lane]);
            uu.0[lane] += u * u;
            uv.0[lane] += u * v;
            vv.0[lane] += v * v;
        }
    }
}
