//! The weights, stored for their inner iteration, and the one pass that every step on them makes.
//!
//! A tile holds a few hundred samples with a row for each component, so the vectors run along the
//! samples and are full whatever k is.

use fit_core::State;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Chunks, Merge, Real, RowDistribution, Thin, ThinMut, sweep};

use crate::Criterion;
use crate::simplex::{self, PANEL};

/// Whole panels, and whole register tiles of the products.
const WIDTH: usize = 15 * PANEL;

/// An n × k matrix. The last tile is filled up with zeros.
#[derive(Clone)]
pub(crate) struct Tiles {
    tiles: Vec<Thin<f64>>,
    samples: usize,
    size: usize,
    distribution: RowDistribution,
}

/// The weights that are allowed.
pub(crate) enum Constraint {
    NonNegative,
    /// With each sample's sum: 1, or 0 for a sample of zeros and for the filling of the last tile.
    Simplex(Vec<f64>),
}

impl Constraint {
    /// That of a `criterion`, for samples with these `squared_norms`.
    pub fn new(criterion: Criterion, squared_norms: &[f64]) -> Self {
        if !criterion.sums_to_one() {
            return Self::NonNegative;
        }
        let mut totals: Vec<f64> =
            squared_norms.iter().map(|&square| f64::from(square > 0.0)).collect();
        totals.resize(totals.len().next_multiple_of(WIDTH), 0.0);
        Self::Simplex(totals)
    }
}

/// N = project(V·`mix` + `step_size`·C), where V = `now` + `momentum`·(`now` − `before`) and C is `cross`.
pub(crate) struct Move<'a> {
    pub now: &'a Tiles,
    pub before: &'a Tiles,
    pub momentum: f64,
    pub mix: MatRef<'a, f64>,
    pub step_size: f64,
    pub cross: &'a Tiles,
    pub constraint: &'a Constraint,
    /// Whether to find [`Sums::with_now`].
    pub with_now: bool,
}

/// What a [`Move`] finds.
pub(crate) struct Sums {
    /// NᵀN.
    pub gram: Mat<f64>,
    /// Nᵀ·`now`.
    pub with_now: Mat<f64>,
    /// ⟨N, C⟩.
    pub overlap: f64,
    /// ½‖N − Y‖² − ½‖V − Y‖², where Y is the point before projection. For a gradient step, this over
    /// the step length is the change that the quadratic bound predicts.
    pub approach: f64,
    /// What [`simplex::project`] returns.
    pub fractions: f64,
}

impl Tiles {
    pub fn from_thin(rows: &Thin<f64>) -> Self {
        let (samples, size) = (rows.nrows(), rows.ncols());
        let tiles = (0..samples.div_ceil(WIDTH)).map(|_| Thin::zeros(size, WIDTH)).collect();
        let mut tiles = Self { tiles, samples, size, distribution: rows.distribution().clone() };
        tiles.set(rows);
        tiles
    }

    pub fn set(&mut self, rows: &Thin<f64>) {
        self.update(|index, mut tile| {
            tile.set_transpose(rows.rows(index * WIDTH..rows.nrows().min((index + 1) * WIDTH)))
        });
    }

    pub fn to_thin(&self) -> Thin<f64> {
        let mut rows = Thin::zeros(self.samples, self.size).with_distribution(&self.distribution);
        let (mut pieces, mut rest) = (Vec::new(), rows.view_mut());
        while rest.nrows() > 0 {
            let (count, piece) = (rest.nrows().min(WIDTH), rest);
            let (piece, later) = piece.split_at(count);
            pieces.push(piece);
            rest = later;
        }
        sweep(self.chunks(16), &mut pieces[..], |range, pieces| {
            for (tile, piece) in self.tiles[range].iter().zip(pieces) {
                piece.set_transpose(tile.view().first_columns(piece.nrows()));
            }
        });
        rows
    }

    /// Multiplies each component's weights by its scale.
    pub fn scale(&mut self, scales: &[f64]) {
        self.update(|_, mut tile| {
            for (j, &scale) in scales.iter().enumerate() {
                tile.row_mut(j).iter_mut().for_each(|value| *value *= scale);
            }
        });
    }

    pub fn exchange(&mut self, state: &mut State<'_>) {
        state.matrices(&mut self.tiles);
    }

    /// ⟨self, other⟩.
    pub fn overlap(&self, other: &Self) -> f64 {
        self.distribution.sum(sweep(self.chunks(16), (), |range, ()| {
            range
                .map(|index| {
                    self.tiles[index].view().sum_pairs(other.tiles[index].view(), |a, b| a * b)
                })
                .sum()
        }))
    }

    /// Makes these the weights N of a move.
    pub fn take(&mut self, step: &Move<'_>) -> Sums {
        let (size, momentum, step_size) = (self.size, step.momentum, step.step_size);
        let local_sums = sweep(self.chunks(64 + 8 * size), &mut self.tiles[..], |range, tiles| {
            let [mut ahead, mut unprojected] = [(); 2].map(|()| Thin::zeros(size, WIDTH));
            let (mut gram, mut with_now, mut scalars) =
                (Thin::zeros(size, size), Thin::zeros(size, size), vec![0.0; 3]);
            for (index, tile) in range.zip(tiles) {
                let (now, cross) = (step.now.tiles[index].view(), step.cross.tiles[index].view());
                let from = if momentum == 0.0 {
                    now
                } else {
                    ahead.view_mut().set_combined(
                        now,
                        step.before.tiles[index].view(),
                        move |now, before| now + momentum * (now - before),
                    );
                    ahead.view()
                };
                unprojected.view_mut().set_product(step.mix.transpose(), from);
                unprojected
                    .view_mut()
                    .combine(cross, move |mixed, cross| mixed + step_size * cross);
                let fractions = step.constraint.project(tile.view_mut(), &unprojected, index);

                gram.view_mut().add_inner_products(tile.view(), tile.view());
                if step.with_now {
                    with_now.view_mut().add_inner_products(tile.view(), now);
                }
                let (new, beyond) = (tile.view(), unprojected.view());
                let [to_new, to_old] =
                    [new, from].map(|point| point.sum_pairs(beyond, |a, b| (a - b) * (a - b)));
                scalars.merge(vec![
                    new.sum_pairs(cross, |a, b| a * b),
                    0.5 * (to_new - to_old),
                    fractions,
                ]);
            }
            ((gram, with_now), scalars)
        });
        let ((gram, with_now), scalars) = self.distribution.sum(local_sums);
        Sums {
            gram: gram.to_mat(),
            with_now: with_now.to_mat(),
            overlap: scalars[0],
            approach: scalars[1],
            fractions: scalars[2],
        }
    }

    fn chunks(&self, work_per_entry: usize) -> Chunks<'static> {
        Chunks::new(self.tiles.len(), work_per_entry * WIDTH * self.size)
    }

    fn update(&mut self, update: impl Fn(usize, ThinMut<'_, f64>) + Sync) {
        sweep(self.chunks(16), &mut self.tiles[..], |range, tiles| {
            range.zip(tiles).for_each(|(index, tile)| update(index, tile.view_mut()))
        });
    }
}

impl Constraint {
    fn project(&self, mut out: ThinMut<'_, f64>, points: &Thin<f64>, tile: usize) -> f64 {
        match self {
            Self::NonNegative => {
                out.combine(points.view(), |_, point| point.at_least(0.0));
                0.0
            }
            Self::Simplex(totals) => {
                out.padded_mut().copy_from_slice(points.view().padded());
                simplex::project(out, &totals[tile * WIDTH..][..WIDTH])
            }
        }
    }
}
