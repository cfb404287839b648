//! The fourth cumulants of white sources.

use linalg_core::faer::MatRef;
use linalg_core::{Real, Thin, blocks, vectorized};

use crate::jacobi_rounds::packed;
use crate::white::White;

/// Products of three sources that are formed at a time.
const GROUP: usize = 12;

/// The mean of yₐ·y_b·y_c·y_d is the same in any order, so only a ≤ b ≤ c ≤ d is computed: a
/// twenty-fourth of the tensor.
pub(super) struct Cumulants {
    /// For each c, the sums with a row for each pair (a, b) and a column for each d − c.
    sums: Vec<Thin<f64>>,
    samples: f64,
}

impl Cumulants {
    /// Of the sources that the rotation `unmixing` gives.
    pub fn new<T: Real>(data: &White<'_, T>, unmixing: MatRef<'_, f64>) -> Self {
        let (size, unmixing) = (data.size(), Thin::<T>::from_mat(unmixing));
        let pairs: Vec<(usize, usize)> =
            (0..size).flat_map(|b| (0..=b).map(move |a| (a, b))).collect();
        let sums = data.sum_tiles((size + 3).pow(4) / 24, |tiles| {
            let mut sums: Vec<_> =
                (0..size).map(|c| Thin::zeros(packed(c, c) + 1, size - c)).collect();
            let (mut y, mut triples) = (data.block(size), data.block(GROUP));
            tiles.visit(|tile, _| {
                y.view_mut().set_product(unmixing.as_mat(), tile);
                for (c, sums) in sums.iter_mut().enumerate() {
                    for group in blocks(0..sums.nrows(), GROUP) {
                        for (row, &(a, b)) in pairs[group.clone()].iter().enumerate() {
                            multiply_three(triples.row_mut(row), y.row(a), y.row(b), y.row(c));
                        }
                        let triples = triples.rows(0..group.len());
                        sums.view_mut()
                            .rows_mut(group)
                            .add_inner_products(triples, y.rows(c..size));
                    }
                }
            });
            sums
        });
        Self { sums, samples: data.samples() as f64 }
    }

    /// k.
    pub fn size(&self) -> usize {
        self.sums.len()
    }

    /// The fourth moment less what a Gaussian would give.
    pub fn get(&self, mut sources: [usize; 4]) -> f64 {
        sources.sort_unstable();
        let [a, b, c, d] = sources;
        let gaussian = if a == d { 3.0 } else { f64::from(u8::from(a == b && c == d)) };
        self.sums[c][(packed(a, b), d - c)] / self.samples - gaussian
    }
}

fn multiply_three<T: Real>(out: &mut [T], a: &[T], b: &[T], c: &[T]) {
    vectorized(
        #[inline(always)]
        move || {
            for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
                *out = a * b * c;
            }
        },
    );
}
