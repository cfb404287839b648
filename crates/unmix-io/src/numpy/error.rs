//! What can be wrong with a NumPy or SciPy file.

use crate::ReadProblem;

/// A `.npy` or `.npz` file is malformed, or holds something other than a matrix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NumpyError {
    /// The start of an array is not a valid header.
    #[error("not a valid .npy header: {0}")]
    Header(String),
    /// The data is shorter or longer than the header says.
    #[error(
        "the header declares {declared} bytes of data, but {actual} follow it; \
         the file is cut short or damaged"
    )]
    WrongLength {
        /// Bytes of data according to the header.
        declared: u64,
        /// Bytes after the header.
        actual: u64,
    },
    /// The array, of this shape, does not have two dimensions.
    #[error(
        "the array has shape {0:?}, but a matrix is needed; reshape it to (samples, variables)"
    )]
    NotAMatrix(Vec<u64>),
    /// The elements are not of a type that is read.
    #[error("the array holds {actual}, but {needed} are needed; convert it with `astype`")]
    ElementType {
        /// What the elements are.
        actual: String,
        /// What they should be.
        needed: &'static str,
    },
    /// A part of the array is to be mapped, but is not in one piece.
    #[error(
        "the samples do not follow each other in the file, so a part of them cannot be mapped; \
         leave out --mmap yes, or save them as the rows of a C-order array"
    )]
    Scattered,
    /// The zip container is damaged.
    #[error("not a valid .npz archive, or one that is cut short: {0}")]
    Archive(String),
    /// The archive expands far more than real data does.
    #[error(
        "the archive expands to {expanded} bytes, past the limit of {limit} for its size; \
         if that is right, save it with `compressed=False`"
    )]
    Expansion {
        /// The size of its contents.
        expanded: u64,
        /// The most that is read.
        limit: u64,
    },
    /// The archive is a plain collection of arrays.
    #[error(
        "the archive was not written by `scipy.sparse.save_npz`; \
         save a dense matrix with `numpy.save`, as a .npy file"
    )]
    NotSparse,
    /// The sparse format, named here, is not one that is read.
    #[error("the sparse format {0:?} is not read; save `matrix.tocsr()` instead")]
    SparseFormat(String),
    /// The arrays of a sparse matrix contradict each other.
    #[error("{0}")]
    Inconsistent(String),
    /// One array of an archive has a problem.
    #[error("in {name}: {problem}")]
    Member {
        /// The array's file name inside the archive.
        name: String,
        /// What is wrong with it.
        problem: Box<ReadProblem>,
    },
}
