//! Whitening the data a tile at a time.
//!
//! Tiles are cut from all the rows, however those are distributed over ranks, and each belongs to the rank
//! that has its first row. So excerpts, and the rough sums within a tile, are the same on any number.

use std::collections::BTreeSet;
use std::ops::Range;

use linalg_core::faer::MatRef;
use linalg_core::{Chunks, DataError, Matrix, Real, Thin, blocks, sweep};

/// The most bytes in a row of a tile. Not a power of two, or the rows would share cache sets.
const ROW_BYTES: usize = 1920;
/// Whole register tiles for every instruction set.
const TILE_STEP: usize = 48;

pub(crate) struct Whitener<'a, T: Real> {
    x: Matrix<'a, T>,
    mean: Vec<f64>,
    /// p × k. In `f64`, because weak directions are differences of strong channels.
    matrix: Thin<f64>,
    /// This rank's last tile, if later ranks have some of its rows.
    joined: Option<Thin<T>>,
}

impl<'a, T: Real> Whitener<'a, T> {
    pub fn new(x: Matrix<'a, T>, mean: &[f64], whitening: MatRef<'_, f64>) -> Self {
        x.prepare_rows();
        let matrix = Thin::from_mat(whitening.transpose());
        let mut whitener = Self { x, mean: mean.to_vec(), matrix, joined: None };
        whitener.join_cut_tiles();
        whitener
    }

    fn join_cut_tiles(&mut self) {
        let (distribution, width) = (self.x.distribution(), self.width());
        let firsts = distribution.cluster().gather([distribution.first() as f64]);
        let cuts = firsts.iter().map(|&[first]| first as usize).filter(|first| first % width > 0);
        for index in cuts.map(|first| first / width).collect::<BTreeSet<_>>() {
            let tile = distribution.sum(self.local_part(index));
            if self.local_tiles().contains(&index) {
                self.joined = Some(tile);
            }
        }
    }

    /// The samples in a tile.
    pub fn width(&self) -> usize {
        let samples = self.x.total_shape().0;
        let count = samples.div_ceil(ROW_BYTES / size_of::<T>());
        samples.div_ceil(count).next_multiple_of(TILE_STEP)
    }

    /// Those of all the tiles that belong to this rank.
    pub fn local_tiles(&self) -> Range<usize> {
        let first = self.x.distribution().first();
        first.div_ceil(self.width())..(first + self.x.nrows()).div_ceil(self.width())
    }

    /// Each of those, made in parallel.
    pub fn all(&self) -> Result<Vec<Thin<T>>, DataError> {
        let (samples, channels) = self.x.shape();
        DataError::check_available_memory(Thin::<T>::bytes_for(self.matrix.ncols(), samples))?;
        let mut tiles = vec![None; self.local_tiles().len()];
        let chunks =
            Chunks::new(tiles.len(), self.width() * (channels + 16) * self.matrix.stride());
        sweep(chunks, &mut tiles[..], |range, tiles| {
            range.zip(tiles).for_each(|(index, tile)| *tile = Some(self.tile(index)));
        });
        Ok(tiles.into_iter().flatten().collect())
    }

    /// One of them: k × width.
    pub fn tile(&self, index: usize) -> Thin<T> {
        match &self.joined {
            Some(tile) if index + 1 == self.local_tiles().len() => tile.clone(),
            _ => self.local_part(self.local_tiles().start + index),
        }
    }

    /// A tile of the whole, with zeros for the rows that other ranks have.
    fn local_part(&self, index: usize) -> Thin<T> {
        let ((samples, channels), size, width) =
            (self.x.shape(), self.matrix.ncols(), self.width());
        let first = self.x.distribution().first();
        let local_row = |row: usize| row.saturating_sub(first).min(samples);
        let rows = local_row(index * width)..local_row((index + 1) * width);
        let skipped = first.saturating_sub(index * width).min(width);
        let mut centred = Thin::zeros(TILE_STEP.min(samples), channels);
        let (mut white, mut narrowed) =
            (Thin::zeros(TILE_STEP, size), Thin::zeros(skipped + rows.len(), size));
        for block in blocks(rows.clone(), TILE_STEP) {
            let (mut centred, mut white) =
                (centred.first_rows_mut(block.len()), white.first_rows_mut(block.len()));
            self.x.load_rows(centred.reborrow(), block.clone(), &self.mean);
            white.set_product(centred.view().as_mat(), self.matrix.view());
            let local = skipped + block.start - rows.start..skipped + block.end - rows.start;
            narrowed.view_mut().rows_mut(local).set_rounded(white.view());
        }
        let mut tile = Thin::zeros(size, width);
        tile.view_mut().set_transpose(narrowed.view());
        tile
    }
}
