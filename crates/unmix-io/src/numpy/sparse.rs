//! The sparse matrices that `scipy.sparse.save_npz` writes.

use std::fs::File;

use super::{NumpyError, archive::Archive, element::fits_single};
use crate::{Dataset, Order, ReadProblem, Storage, Values, coordinates::compress, limits};

/// Reads a CSR or CSC matrix as it is stored, or a COO matrix as CSR.
pub(crate) fn read_sparse(file: File) -> Result<Dataset, ReadProblem> {
    let mut archive = Archive::open(file)?;
    if !archive.contains("format.npy") {
        return Err(NumpyError::NotSparse.into());
    }
    let format = archive.read("format.npy", |array| array.word())?;
    let (rows, columns) = read_shape(&mut archive)?;
    let pattern = match format.as_str() {
        "csr" => Pattern::compressed(&mut archive, Order::RowMajor, rows, columns)?,
        "csc" => Pattern::compressed(&mut archive, Order::ColumnMajor, columns, rows)?,
        "coo" => Pattern::coordinates(&mut archive, rows, columns)?,
        _ => return Err(NumpyError::SparseFormat(format).into()),
    };
    let values = archive.read("data.npy", |array| {
        Ok(match fits_single(&array.header.element) {
            true => Values::F32(pattern.fill(array.floats()?)?),
            false => Values::F64(pattern.fill(array.floats()?)?),
        })
    })?;
    Ok(Dataset::unnamed(rows, columns, values))
}

fn read_shape(archive: &mut Archive) -> Result<(usize, usize), ReadProblem> {
    let shape = archive.read("shape.npy", |array| match array.header.shape[..] {
        [0..=64] => array.positions(u64::MAX),
        _ => Err(inconsistent("this is not a list of sides".to_owned())),
    })?;
    match shape[..] {
        [0, _] | [_, 0] => Err(ReadProblem::Empty),
        [rows, columns] => Ok((
            limits::check(rows, limits::MAX_SPARSE_SIDE, "rows")?,
            limits::check(columns, limits::MAX_SPARSE_SIDE, "columns")?,
        )),
        _ => Err(NumpyError::NotAMatrix(shape).into()),
    }
}

/// Where the entries of a sparse matrix are.
enum Pattern {
    Compressed { order: Order, offsets: Vec<usize>, indices: Vec<u32> },
    Coordinates { rows: usize, row_indices: Vec<u32>, column_indices: Vec<u32> },
}

impl Pattern {
    /// Reads the pattern of `runs` rows (or columns), each `run_length` long.
    fn compressed(
        archive: &mut Archive,
        order: Order,
        runs: usize,
        run_length: usize,
    ) -> Result<Self, ReadProblem> {
        let indices = read_indices(archive, "indices.npy", run_length)?;
        let entries = indices.len();
        let offsets = archive.read("indptr.npy", |array| {
            let offsets = array.positions(usize::MAX)?;
            expect_count(offsets.len(), runs + 1)?;
            if offsets[0] == 0 && offsets.is_sorted() && offsets[runs] == entries {
                Ok(offsets)
            } else {
                let reason = format!("the offsets do not rise from 0 to {entries}");
                Err(inconsistent(reason))
            }
        })?;
        Ok(Self::Compressed { order, offsets, indices })
    }

    fn coordinates(
        archive: &mut Archive,
        rows: usize,
        columns: usize,
    ) -> Result<Self, ReadProblem> {
        Ok(Self::Coordinates {
            rows,
            row_indices: read_indices(archive, "row.npy", rows)?,
            column_indices: read_indices(archive, "col.npy", columns)?,
        })
    }

    /// Joins the pattern with one value for each of its entries.
    fn fill<T: Copy>(self, values: Vec<T>) -> Result<Storage<T>, ReadProblem> {
        match self {
            Self::Compressed { order, offsets, indices } => {
                expect_count(values.len(), indices.len())?;
                Ok(Storage::Sparse { order, offsets, indices, values })
            }
            Self::Coordinates { rows, row_indices, column_indices } => {
                expect_count(values.len(), row_indices.len())?;
                expect_count(values.len(), column_indices.len())?;
                Ok(compress(Order::RowMajor, rows, &row_indices, column_indices, values))
            }
        }
    }
}

fn read_indices(archive: &mut Archive, name: &str, side: usize) -> Result<Vec<u32>, ReadProblem> {
    archive.read(name, |array| {
        let indices = array.positions(u32::MAX)?;
        match indices.iter().position(|&index| index as usize >= side) {
            Some(entry) => {
                Err(inconsistent(format!("entry {entry} is not between 0 and {}", side - 1)))
            }
            None => Ok(indices),
        }
    })
}

fn expect_count(actual: usize, expected: usize) -> Result<(), ReadProblem> {
    if actual == expected {
        return Ok(());
    }
    Err(inconsistent(format!(
        "there are {actual} elements, but the other arrays call for {expected}"
    )))
}

fn inconsistent(reason: String) -> ReadProblem {
    NumpyError::Inconsistent(reason).into()
}
