//! Synthetic inputs with 32 components, generated on all cores because they have billions of entries.

use linalg_core::{Real, Seed, Thin};
use rand::RngExt;
use rayon::prelude::*;
use unmix_benches::data::Data;

pub const COMPONENT_COUNT: usize = 32;

#[derive(Clone, Copy)]
pub enum Input {
    /// The product of two factors that are half zeros, plus uniform noise.
    Dense { shape: (usize, usize) },
    /// Counts of `draw_count` words in each row, from three topics. Each topic has its own Zipf law.
    Sparse { shape: (usize, usize), draw_count: usize },
}

impl Input {
    pub fn format_name<T: Real>(self) -> String {
        let (kind, (row_count, column_count)) = match self {
            Self::Dense { shape } => ("dense", shape),
            Self::Sparse { shape, .. } => ("sparse", shape),
        };
        format!("{kind} {row_count}x{column_count} {}", T::NAME)
    }

    /// An upper bound on the size of the data in memory.
    pub fn estimate_gigabytes<T: Real>(self) -> f64 {
        let byte_count = match self {
            Self::Dense { shape } => shape.0 * shape.1 * size_of::<T>(),
            Self::Sparse { shape, draw_count } => 2 * shape.0 * draw_count * (size_of::<T>() + 4),
        };
        byte_count as f64 / 1e9
    }

    pub fn generate<T: Real>(self) -> Data<T> {
        match self {
            Self::Dense { shape } => generate_dense(shape),
            Self::Sparse { shape, draw_count } => generate_counts(shape, draw_count),
        }
    }
}

fn generate_dense<T: Real>(shape @ (row_count, column_count): (usize, usize)) -> Data<T> {
    const BAND_ROWS: usize = 64;
    let generate_factor = |row_count, seed| {
        let mut factor = Seed(seed).uniform::<T>(row_count, COMPONENT_COUNT, -1.0, 1.0);
        factor.update_rows(|_, row| {
            row.iter_mut().for_each(|value| *value = value.at_least(T::ZERO))
        });
        factor
    };
    let w = generate_factor(row_count, 1);
    let h = Thin::<T>::from_mat(generate_factor(column_count, 2).as_mat().transpose());
    let mut values = vec![T::ZERO; row_count * column_count];
    values.par_chunks_mut(BAND_ROWS * column_count).enumerate().for_each(|(band, output)| {
        let rows = band * BAND_ROWS..band * BAND_ROWS + output.len() / column_count;
        let mut sum = Seed(3).branch(band as u64).uniform::<T>(rows.len(), column_count, 0.0, 0.6);
        sum.view_mut().add_product(w.rows(rows).as_mat(), h.view());
        output
            .chunks_mut(column_count)
            .enumerate()
            .for_each(|(i, row)| row.copy_from_slice(sum.row(i)));
    });
    Data { shape, pattern: None, values }
}

fn generate_counts<T: Real>(
    shape @ (row_count, column_count): (usize, usize),
    draw_count: usize,
) -> Data<T> {
    let vocabularies = Vec::from_iter(
        (0..COMPONENT_COUNT as u64).map(|topic| Seed(4).branch(topic).permutation(column_count)),
    );
    let generate_row = |row: usize| {
        let mut generator = Seed(5).branch(row as u64).generator();
        let topics = [(); 3].map(|()| &vocabularies[generator.random_range(0..COMPONENT_COUNT)]);
        let mut words = Vec::from_iter((0..draw_count).map(|draw| {
            let frequency_rank = (column_count as f64).powf(generator.random_range(0.0..1.0));
            topics[draw % 3][frequency_rank as usize - 1] as u32
        }));
        words.sort_unstable();
        Vec::from_iter(
            words.chunk_by(u32::eq).map(|repeats| (repeats[0], T::from_f64(repeats.len() as f64))),
        )
    };
    let mut offsets = vec![0];
    let mut entries = (Vec::new(), Vec::new());
    for row in (0..row_count).into_par_iter().map(generate_row).collect::<Vec<_>>() {
        entries.extend(row);
        offsets.push(entries.0.len());
    }
    Data { shape, pattern: Some((offsets, entries.0)), values: entries.1 }
}
