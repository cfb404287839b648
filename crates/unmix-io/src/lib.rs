//! Reads the matrices people have, and writes results they can open.
//!
//! Invariants: knows no method, and prints nothing. A malformed or
//! ambiguous file gives an error with its position, never a panic; what a reader decided by itself
//! is listed in [`Dataset::notes`].
//!
//! ```
//! use unmix_io::{Existing, OutputFolder, ReadOptions, read, write_table};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let results = scratch.path();
//! let mut directory = OutputFolder::check(results, &["weights.csv"], Existing::Refuse)?;
//! let weights = [[0.5, 1.0], [0.25, 2.0]];
//! directory.write("weights.csv", |out| {
//!     write_table(out, "sample", &["a", "b"], &["c1", "c2"], |i, j| weights[i][j])
//! })?;
//! directory.commit()?;
//!
//! let table = read(&results.join("weights.csv"), &ReadOptions::default())?;
//! assert_eq!((table.rows, table.columns), (2, 2));
//! assert_eq!(table.row_names.unwrap(), ["a", "b"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint_file;
mod coordinates;
mod dataset;
mod description;
mod directory;
mod edf;
mod envi;
mod error;
mod gzip;
mod images;
mod lending;
mod limits;
mod market;
mod model_file;
mod names;
mod number;
mod numpy;
mod options;
mod output_folder;
mod prepare;
mod table;
mod tenx;
mod text;
mod wav;

use std::{fs::File, path::Path};

pub use checkpoint_file::CheckpointFile;
pub use dataset::{Dataset, Order, Storage, Values};
pub use description::{CountKind, Description, ImageShape, Scene, Wavelengths};
pub use envi::{CubeWriter, write_cube_header};
pub use error::{ReadError, ReadProblem};
pub use model_file::{ModelError, ModelFile};
pub use names::read_names;
pub use number::{Float, Number};
pub use numpy::{ArrayWriter, LEFT_ON_DISK, Mapped, NumpyError, Precision, read_array_part};
pub use options::{DecimalMark, ReadOptions};
pub use output_folder::{Existing, OutputError, OutputFolder};
pub use prepare::{
    Choice, Matching, Picked, Pipeline, PrepareError, Prepared, Preprocessing, RequestedColumns,
    Scaling, is_same_name,
};
pub use table::{TableError, write_header, write_rows, write_table};
pub use wav::{read_recordings, write_clip, write_wav};

/// Reads the matrix in a file, in the format that its extension names in any letter case, or the
/// matrix in a directory.
///
/// | Path | Format |
/// |---|---|
/// | `.csv`, `.tsv`, `.txt`, each also with `.gz` | Table of text |
/// | `.npy`, `.npz` | NumPy array, SciPy sparse matrix |
/// | `.mtx`, `.mtx.gz` | Matrix Market |
/// | `.hdr`, or the data file beside it | ENVI cube |
/// | `.wav` | Sound |
/// | `.edf`, `.bdf` | EEG and other biosignals |
/// | A directory | 10x Genomics counts, or PNG images |
///
/// The result has at least one row and one column.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Dataset, ReadError> {
    read_columns(path, options, RequestedColumns::All)
}

/// The same, where only some columns are `requested`, so that a table may have text in the others.
pub fn read_columns(
    path: &Path,
    options: &ReadOptions,
    requested: RequestedColumns<'_>,
) -> Result<Dataset, ReadError> {
    read_by_name(path, options, requested)
        .map_err(|problem| ReadError { path: path.to_owned(), problem })
}

fn read_by_name(
    path: &Path,
    options: &ReadOptions,
    requested: RequestedColumns<'_>,
) -> Result<Dataset, ReadProblem> {
    if path.metadata()?.is_dir() {
        return directory::read(path);
    }
    match get_format(path).as_str() {
        format if TABLE_FORMATS.contains(&format) => {
            table::read(gzip::Contents::open(path)?.bytes, options, requested)
        }
        "mtx" => {
            let mut matrix = market::read(path)?;
            let advice = "its rows are genes; give its directory to have cells as rows, with names";
            matrix.notes.extend(tenx::owns(path).then(|| advice.to_owned()));
            Ok(matrix)
        }
        _ if gzip::is_gzipped(path) => Err(ReadProblem::UnknownExtension),
        "npy" => numpy::read_dense(File::open(path)?, options.mapped),
        "npz" => numpy::read_sparse(File::open(path)?),
        "wav" => wav::read(File::open(path)?),
        "edf" | "bdf" => edf::read(File::open(path)?),
        "hdr" => envi::read_by_header(path),
        _ => envi::read_by_data(path).unwrap_or(Err(ReadProblem::UnknownExtension)),
    }
}

const TABLE_FORMATS: [&str; 3] = ["csv", "tsv", "txt"];

/// The extension that names the format, which comes before any `.gz`.
fn get_format(path: &Path) -> String {
    if gzip::is_gzipped(path) { extension(&path.with_extension("")) } else { extension(path) }
}

/// The extension in lower case, or nothing.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
