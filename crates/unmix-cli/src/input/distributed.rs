//! Each rank reads its own range of one `.npy` file, or its fraction of a list of files.

use std::cell::Cell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use linalg_core::RowDistribution;
use linalg_core::cluster::{Cluster, ClusterError};
use serde::{Deserialize, Serialize};
use unmix_io::{Dataset, Order, Preprocessing, Storage, Values};

use super::{InputArgs, Prepared};
use crate::dataset::{DatasetMetadata, RowPartition};

/// What the other ranks must know of a file, or of a range of one.
#[derive(Serialize, Deserialize)]
struct Piece {
    /// Its position in the list.
    file: usize,
    rows: usize,
    row_names: Option<Vec<String>>,
    columns: usize,
    column_names: Option<Vec<String>>,
}

/// The labels of all the rows, and the values of this rank's.
pub fn read(
    reading: &InputArgs,
    paths: &[&Path],
    job: &Cluster,
) -> Result<(DatasetMetadata, Values)> {
    let (mut pieces, mut local) = (Vec::new(), None::<(Dataset, Preprocessing)>);
    let is_one_array =
        matches!(paths, [path] if path.extension().is_some_and(|e| e.eq_ignore_ascii_case("npy")));
    let files = if is_one_array { 0..1 } else { job.even_share(paths.len()) };
    ensure!(
        files.len() <= 1 || !reading.source.insists_on_mapping(),
        "a rank joins its files in memory; leave out --mmap yes, or start a rank for each file"
    );
    for file in files {
        let (_, mut data, steps) = match is_one_array {
            true => read_range(reading, paths[file], job)?,
            false => reading.prepare(&[paths[file]], None)?,
        };
        if data.sample_rate.is_some() || data.description.scene.is_some() {
            bail!(ClusterError::unsupported("a fit of a sound file or an ENVI cube"));
        }
        let ((rows, columns), column_names) = (data.shape(), data.column_names.clone());
        pieces.push(Piece { file, rows, row_names: data.row_names.take(), columns, column_names });
        pieces[pieces.len() - 1].require_columns_of(&pieces[0], paths)?;
        local = Some(match local {
            None => (data, steps),
            Some((stack, steps)) => (in_memory(stack.stacked(data)?), steps),
        });
    }

    let pieces = of_all_ranks(job, &pieces, paths)?;
    let (mut data, steps) =
        local.unwrap_or_else(|| (no_rows(pieces[0].columns), Default::default()));
    if job.any(data.values.is_double()) {
        let shape = data.shape();
        data.values = Values::F64(data.values.into_storage(shape)?);
    }
    let files = pieces.iter().map(|piece| (paths[piece.file].to_owned(), piece.rows));
    let files = files.filter(|_| paths.len() > 1).collect();
    let distribution = RowDistribution::new(job, data.rows);
    let partition = RowPartition {
        local: distribution.first()..distribution.first() + data.rows,
        distribution,
        files,
    };
    (data.rows, data.row_names) = (partition.distribution.total(data.rows), row_names(pieces));

    let path = match paths {
        [path] => path.to_path_buf(),
        _ => PathBuf::from(format!("the stack of {} files", paths.len())),
    };
    let (mut labels, values) = DatasetMetadata::announce(&path, data, steps);
    (labels.is_sparse, labels.partition) = (job.any(labels.is_sparse), Some(partition));
    Ok((labels, values))
}

fn read_range(reading: &InputArgs, path: &Path, job: &Cluster) -> Result<Prepared> {
    let skipped = Cell::new(0);
    let choose = |rows| -> Range<usize> {
        skipped.set(job.even_share(rows).start);
        job.even_share(rows)
    };
    reading.prepare(&[path], Some(&choose)).map_err(|error| match skipped.get() {
        0 => error,
        rows => error.context(format!("counting rows from the one after row {rows}")),
    })
}

fn in_memory(mut stack: Dataset) -> Dataset {
    stack.notes.retain(|note| note != unmix_io::LEFT_ON_DISK);
    stack
}

fn no_rows(columns: usize) -> Dataset {
    let values = Storage::Dense { order: Order::RowMajor, values: Vec::new() };
    Dataset::unnamed(0, columns, Values::F32(values))
}

/// Every rank's pieces, in order. Only the first rank, which writes, keeps the names of the rows.
fn of_all_ranks(job: &Cluster, local: &[Piece], paths: &[&Path]) -> Result<Vec<Piece>> {
    let mut all: Vec<Piece> = Vec::new();
    for process_rank in 0..job.size() {
        let bytes =
            if process_rank == job.rank() { serde_json::to_vec(local)? } else { Vec::new() };
        for mut piece in serde_json::from_slice::<Vec<Piece>>(&job.broadcast(process_rank, bytes))?
        {
            let named = all.iter().find(|earlier| earlier.column_names.is_some());
            named
                .or(all.first())
                .map(|first| piece.require_columns_of(first, paths))
                .transpose()?;
            piece.column_names.take_if(|_| named.is_some());
            piece.row_names.take_if(|_| job.rank() > 0);
            all.push(piece);
        }
    }
    Ok(all)
}

/// If any piece has names, then the rows of the others go by their numbers in the whole.
fn row_names(pieces: Vec<Piece>) -> Option<Vec<String>> {
    pieces.iter().find(|piece| piece.row_names.is_some())?;
    let mut names = Vec::new();
    for Piece { rows, row_names, .. } in pieces {
        let numbers = names.len() + 1..=names.len() + rows;
        names.extend(row_names.unwrap_or_else(|| numbers.map(|n| format!("row_{n}")).collect()));
    }
    Some(names)
}

impl Piece {
    fn require_columns_of(&self, first: &Self, paths: &[&Path]) -> Result<()> {
        let [path, first_path] = [self, first].map(|piece| paths[piece.file].display());
        let (count, first_count) = (self.columns, first.columns);
        ensure!(
            count == first_count,
            "{path} has {count} columns, but {first_path} has {first_count}"
        );
        let mut pairs = self.column_names.iter().flatten().zip(first.column_names.iter().flatten());
        match pairs.find(|(name, first_name)| name != first_name) {
            Some((name, first_name)) => bail!(
                "{path} has the column {name:?} where {first_path} has {first_name:?}; give every file \
                 the same columns in the same order"
            ),
            None => Ok(()),
        }
    }
}
