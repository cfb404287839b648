//! The white data Z, and the pass over them that every iteration makes.
//!
//! Z comes in tiles of a few hundred samples, with a row for each coordinate. The vectors then
//! run along the samples, and are full whatever k is. A tile stays in cache from the product that
//! makes its sources to the products that sum them up.

use std::ops::Range;

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{
    Chunks, ContrastSums, DataError, Matrix, Merge, Nonlinearity, Real, RowDistribution, Thin,
    ThinRef, sweep,
};

use crate::tiles::Whitener;

pub(crate) struct White<'a, T> {
    tiles: Tiles<'a, T>,
    /// k, and the samples in a tile. The last tile is filled up with zeros, which add nothing to any sum.
    tile_shape: (usize, usize),
    /// On all the ranks.
    samples: usize,
    /// Which tiles of the whole this rank has.
    local_tiles: Range<usize>,
    distribution: RowDistribution,
}

enum Tiles<'a, T> {
    Stored(Vec<Thin<T>>),
    /// Made afresh in every pass, from data too large to copy.
    Made(Box<dyn Fn(usize) -> Thin<T> + Sync + 'a>),
}

/// Some consecutive tiles.
pub(crate) struct Run<'a, T> {
    tiles: &'a Tiles<'a, T>,
    range: Range<usize>,
}

impl<T: Real> Run<'_, T> {
    /// Calls `visit(tile, values to fetch for the next one)` on each.
    pub fn visit(self, mut visit: impl FnMut(ThinRef<'_, T>, &[T])) {
        for index in self.range {
            match self.tiles {
                Tiles::Stored(tiles) => {
                    visit(
                        tiles[index].view(),
                        tiles.get(index + 1).map_or(&[], |next| next.view().padded()),
                    );
                }
                Tiles::Made(make) => visit(make(index).view(), &[]),
            }
        }
    }
}

/// Means over the samples, for sources `y = Bz` and a function G with derivative g.
pub(crate) struct Moments {
    /// g(yᵢ)·zⱼ.
    pub cross: Mat<f64>,
    /// G(yᵢ).
    pub values: Vec<f64>,
    /// g′(yᵢ).
    pub slopes: Vec<f64>,
    /// g(yᵢ)²·yⱼ², if it was asked for.
    pub squares: Option<Mat<f64>>,
}

impl<'a, T: Real> White<'a, T> {
    /// Applies the k × p `whitening` matrix to the data less `mean`.
    pub fn new(
        x: &Matrix<'a, T>,
        mean: &[f64],
        whitening: MatRef<'_, f64>,
    ) -> Result<Self, DataError> {
        let whitener = Whitener::new(x.clone(), mean, whitening);
        let (tile_shape, samples) = ((whitening.nrows(), whitener.width()), x.total_shape().0);
        let (local_tiles, distribution) = (whitener.local_tiles(), x.distribution().clone());
        let tiles = match x.is_out_of_core() {
            true => Tiles::Made(Box::new(move |index| whitener.tile(index))),
            false => Tiles::Stored(whitener.all()?),
        };
        Ok(Self { tiles, tile_shape, samples, local_tiles, distribution })
    }

    /// k.
    pub fn size(&self) -> usize {
        self.tile_shape.0
    }

    fn run(&self, range: Range<usize>) -> Run<'_, T> {
        Run { tiles: &self.tiles, range }
    }

    /// n.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// These rows of Z. The data must all be in this process.
    pub fn read_samples(&self, samples: Range<usize>) -> Thin<f64> {
        let (size, width) = self.tile_shape;
        let mut rows = Thin::zeros(samples.len(), size);
        let mut first = samples.start / width * width;
        self.run(samples.start / width..samples.end.div_ceil(width)).visit(|tile, _| {
            for sample in first.max(samples.start)..samples.end.min(first + width) {
                let row = rows.row_mut(sample - samples.start);
                (0..size).for_each(|j| row[j] = tile.row(j)[sample - first].to_f64());
            }
            first += width;
        });
        rows
    }

    /// Tiles from all through the data with about this many `samples`, if that is a small part.
    pub fn excerpt(&self, samples: usize) -> Option<White<'static, f32>> {
        let stride = Some(self.samples / samples).filter(|&stride| stride >= 4)?;
        let (mut tiles, tile_shape) = (Vec::new(), self.tile_shape);
        // The last tile is not full.
        let chosen = (0..self.samples.div_ceil(tile_shape.1) - 1).step_by(stride);
        for index in chosen.clone().filter(|index| self.local_tiles.contains(index)) {
            let index = index - self.local_tiles.start;
            let mut copy = self.block(self.size());
            self.run(index..index + 1).visit(|tile, _| copy.view_mut().set_rounded(tile));
            tiles.push(copy);
        }
        Some(White {
            samples: chosen.len() * tile_shape.1,
            local_tiles: 0..tiles.len(),
            tiles: Tiles::Stored(tiles),
            tile_shape,
            distribution: self.distribution.clone(),
        })
    }

    /// A scratch block with a tile's width.
    pub fn block<U: Real>(&self, rows: usize) -> Thin<U> {
        Thin::zeros(rows, self.tile_shape.1)
    }

    /// Calls `add(tiles)` on runs of tiles, in parallel and on every rank, and merges what it returns.
    pub fn sum_tiles<M: Merge>(
        &self,
        work_per_sample: usize,
        add: impl Fn(Run<'_, T>) -> M + Sync,
    ) -> M {
        let count = self.local_tiles.len();
        let chunks = Chunks::new(count, work_per_sample.saturating_mul(self.tile_shape.1));
        // A chunk's sums and scratch cost as much as part of a tile.
        let chunks = chunks.at_most((count / 4).min(16).max(count / 16).max(2));
        self.distribution.sum(sweep(chunks, (), |range, ()| add(self.run(range))))
    }

    /// The moments of the sources that the rows of `unmixing` give, from one pass.
    pub fn moments(
        &self,
        unmixing: MatRef<'_, f64>,
        function: Nonlinearity,
        with_squares: bool,
    ) -> Moments {
        self.moments_in(unmixing, function, with_squares, |tile, upcoming, _| (tile, upcoming))
    }

    /// The same in single precision, which is twice as fast and enough to choose a start by.
    pub fn rough_moments(&self, unmixing: MatRef<'_, f64>, function: Nonlinearity) -> Moments {
        if size_of::<T>() == size_of::<f32>() {
            return self.moments(unmixing, function, false);
        }
        self.moments_in::<f32>(unmixing, function, false, |tile, _, scratch| {
            let rounded = scratch.get_or_insert_with(|| self.block(self.size()));
            rounded.view_mut().set_rounded(tile);
            (rounded.view(), &[])
        })
    }

    /// `convert` gives a tile, and what to fetch for the next, in precision `U`.
    fn moments_in<U: Real>(
        &self,
        unmixing: MatRef<'_, f64>,
        function: Nonlinearity,
        with_squares: bool,
        convert: impl for<'t> Fn(
            ThinRef<'t, T>,
            &'t [T],
            &'t mut Option<Thin<U>>,
        ) -> (ThinRef<'t, U>, &'t [U])
        + Sync,
    ) -> Moments {
        let (count, size) = unmixing.shape();
        let unmixing = Thin::<U>::from_mat(unmixing);
        let ((cross, sums), squares) = self.sum_tiles(count.max(4) * (2 * size + 32), |tiles| {
            let (mut cross, mut sums) =
                (Thin::zeros(count, size), vec![ContrastSums::default(); count]);
            let (mut sources, mut scratch) = (self.block(count), None);
            let mut squares = with_squares.then(|| (Thin::zeros(count, count), self.block(count)));
            tiles.visit(|tile, upcoming| {
                let (tile, upcoming) = convert(tile, upcoming, &mut scratch);
                let mut y = sources.view_mut();
                y.set_product(unmixing.as_mat(), tile);
                if let Some((_, y_squared)) = &mut squares {
                    y_squared.view_mut().combine(y.view(), |_, y| y * y);
                }
                y.apply(function, &mut sums, upcoming);
                let mut g = y;
                cross.view_mut().add_inner_products(g.view(), tile);
                if let Some((sums, y_squared)) = &mut squares {
                    g.combine(y_squared.view(), |g, _| g * g);
                    sums.view_mut().add_inner_products(g.view(), y_squared.view());
                }
            });
            ((cross, sums), squares.map(|(sums, _)| sums))
        });

        let samples = self.samples as f64;
        Moments {
            cross: cross.to_mat() / samples,
            values: sums.iter().map(|sums| sums.value / samples).collect(),
            slopes: sums
                .iter()
                .map(|sums| function.slope_at_zero() + sums.slope_change / samples)
                .collect(),
            squares: squares.map(|squares| squares.to_mat() / samples),
        }
    }

    /// For each source, the means of ln cosh y and of y⁴.
    pub fn shapes(&self, unmixing: MatRef<'_, f64>) -> Vec<(f64, f64)> {
        let (count, size) = unmixing.shape();
        let unmixing = Thin::<T>::from_mat(unmixing);
        let (log_cosh, fourth) = self.sum_tiles(count * (size + 32), |tiles| {
            let [mut log_cosh, mut fourth] = [(); 2].map(|()| vec![ContrastSums::default(); count]);
            let (mut sources, mut copy) = (self.block(count), self.block(count));
            tiles.visit(|tile, _| {
                sources.view_mut().set_product(unmixing.as_mat(), tile);
                copy.view_mut().padded_mut().copy_from_slice(sources.view().padded());
                sources.view_mut().apply(Nonlinearity::Tanh, &mut log_cosh, &[]);
                copy.view_mut().apply(Nonlinearity::Cube, &mut fourth, &[]);
            });
            (log_cosh, fourth)
        });
        let mean = |sums: ContrastSums| sums.value / self.samples as f64;
        log_cosh.into_iter().zip(fourth).map(|(a, b)| (mean(a), 4.0 * mean(b))).collect()
    }
}
