//! Why a file could not be read. Each family of formats adds its own detail.

use std::io;
use std::path::{Path, PathBuf};

use crate::{NumpyError, TableError};

/// A file that could not be read. The message is complete: it has no further `source`.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ReadError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: ReadProblem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadProblem {
    /// The extension names no format that is read.
    #[error(
        "unknown file type; give a .csv, .tsv, .txt or .mtx file (also with .gz), a .npy, .npz, \
         .hdr, .wav, .edf or .bdf file, a 10x Genomics directory or a directory of .png images"
    )]
    UnknownExtension,
    /// An option is set that this format would ignore.
    #[error("{option} applies only to .{} files; remove it", formats.join(", ."))]
    UnusedOption {
        /// Its name in the command.
        option: &'static str,
        /// The extensions of the formats that use it.
        formats: &'static [&'static str],
    },
    /// A directory holds nothing that is read.
    #[error(
        "the directory holds neither the matrix.mtx of 10x Genomics nor .png images; directories inside \
         it are not searched"
    )]
    UnknownDirectory,
    /// The problem is in one of the files that make up the input.
    #[error("{name}: {problem}")]
    Inside {
        /// The name of that file.
        name: String,
        /// What is wrong with it.
        problem: Box<ReadProblem>,
    },
    /// A line of text breaks the rules of its format.
    #[error("line {line}: {reason}")]
    Line {
        /// Which line, counted from 1.
        line: u64,
        /// What is wrong there.
        reason: String,
    },
    /// A field of a binary file breaks the rules of its format.
    #[error("byte {byte}: {reason}")]
    Byte {
        /// Where it starts, counted from 0.
        byte: u64,
        /// What is wrong there.
        reason: String,
    },
    /// A file or directory as a whole breaks the rules of its format.
    #[error("{0}")]
    Malformed(String),
    /// A file is shorter or longer than its header says.
    #[error("the header calls for {declared} bytes, but the file has {actual}")]
    OtherSize {
        /// The bytes that the header describes.
        declared: u64,
        /// The bytes in the file.
        actual: u64,
    },
    /// There is no matrix in the file, or it lacks rows or columns.
    #[error("the file holds no numbers")]
    Empty,
    /// A size is past one of the limits that the manual gives for files.
    #[error("{size} {unit} is past the limit of {limit}")]
    TooLarge {
        /// The size in the file.
        size: u64,
        /// What is counted.
        unit: &'static str,
        /// The most that is read.
        limit: u64,
    },
    /// The system has no room for the matrix.
    #[error("not enough memory for {values} values")]
    OutOfMemory {
        /// How many were to be held.
        values: usize,
    },
    /// The system could not open or read the file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A table is malformed or ambiguous.
    #[error(transparent)]
    Table(#[from] TableError),
    /// A NumPy or SciPy file is malformed, or holds something other than a matrix.
    #[error(transparent)]
    Numpy(#[from] NumpyError),
    /// A sound file is malformed, or compressed.
    #[error("cannot be read as sound: {0}; save it again as an uncompressed WAV file")]
    Wav(String),
    /// One of several files to be joined is not sound.
    #[error(
        "only .wav files can be joined into one recording; the rows of other files are stacked by --mpi"
    )]
    NotAudio,
    /// One of several files to be joined differs from the first in its length or rate.
    #[error(
        "it has {} samples at {} Hz and the first file has {} at {} Hz; they must be the same, and \
         start at the same instant",
        actual.0, actual.1, first.0, first.1
    )]
    OtherRecording {
        /// Its samples, and its samples a second.
        actual: (usize, u32),
        /// The same of the first file.
        first: (usize, u32),
    },
}

impl ReadProblem {
    /// Puts the name of the file that it was found in on a problem.
    pub(crate) fn inside(self, file: &Path) -> Self {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::Inside { name, problem: Box::new(self) }
    }
}
