//! Tables with a row for each sample, and the cubes that they make if the samples are pixels.

use std::io;
use std::ops::Range;

use anyhow::Result;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, blocks};
use unmix_io::{ArrayWriter, CubeWriter, Float, write_cube_header, write_header, write_rows};

use super::{Format, Results};
use crate::dataset::{DatasetMetadata, Fetch, rows_of};

/// The most values that are computed, or fetched from other ranks, at a time.
const BLOCK_VALUES: usize = 1 << 20;

/// Takes the values of some consecutive rows.
type Sink<'a, U> = dyn FnMut(Range<usize>, MatRef<'_, U>) -> io::Result<()> + 'a;
/// Gives every row to a sink, in order. Its own failure is the inner one.
type Rows<'a, U> = dyn Fn(&mut Sink<'_, U>) -> io::Result<Result<()>> + 'a;

/// The header and the data file of the cube that goes with a table, if one does.
pub(super) fn cube_files(stem: &str) -> Option<[String; 2]> {
    let cube = match stem {
        "weights" => "abundances",
        "scores" | "sources" => stem,
        _ => return None,
    };
    Some(["hdr", "img"].map(|extension| format!("{cube}.{extension}")))
}

impl Results {
    /// Writes the table `stem`, which has a row for each row of the `data`.
    pub fn per_sample<U: Float>(
        &mut self,
        (stem, columns): (&str, &[impl AsRef<str>]),
        data: &DatasetMetadata,
        values: MatRef<'_, U>,
    ) -> Result<()> {
        let columns = self.list_names(stem, data.rows.names.as_deref(), columns);
        if data.partition.is_some() {
            return self.in_blocks((stem, &columns), data, columns.len(), &rows_of(values));
        }
        self.write_samples(stem, &columns, data, &|sink| sink(0..values.nrows(), values).map(Ok))
    }

    /// The same for values that `compute` gives for a block of `x` at a time. So they need not fit in
    /// memory any more than `x`.
    pub fn per_block<T: Real, U: Float>(
        &mut self,
        (stem, columns): (&str, &[impl AsRef<str>]),
        (x, data): (&Matrix<'_, T>, &DatasetMetadata),
        compute: impl Fn(&Matrix<'_, T>) -> Result<Mat<U>>,
    ) -> Result<()> {
        if !x.is_out_of_core() && data.partition.is_none() {
            return self.per_sample((stem, columns), data, compute(x)?.as_ref());
        }
        let columns = self.list_names(stem, data.rows.names.as_deref(), columns);
        // An error that names a row of a block would name the wrong one of the file.
        let explain = |error| x.require_finite().err().map_or(error, Into::into);
        let local = |rows: &[usize]| compute(&x.select_rows(rows)).map_err(explain);
        self.in_blocks((stem, &columns), data, columns.len().max(x.ncols()), &local)
    }

    /// `local` gives the values for this process's rows, and handles `row_values` for each.
    fn in_blocks<U: Float>(
        &mut self,
        (stem, columns): (&str, &[String]),
        data: &DatasetMetadata,
        row_values: usize,
        local: &Fetch<'_, U>,
    ) -> Result<()> {
        data.fetching((columns.len(), local), |fetch| {
            self.write_samples(stem, columns, data, &|sink| {
                for block in blocks(0..data.rows.count, BLOCK_VALUES.div_ceil(row_values)) {
                    match fetch(&Vec::from_iter(block.clone())) {
                        Ok(values) => sink(block, values.as_ref())?,
                        Err(error) => return Ok(Err(error)),
                    }
                }
                Ok(Ok(()))
            })
        })
    }

    fn write_samples<U: Float>(
        &mut self,
        stem: &str,
        columns: &[String],
        data: &DatasetMetadata,
        rows: &Rows<'_, U>,
    ) -> Result<()> {
        let (format, width, mut computed) = (self.format, columns.len(), Ok(()));
        self.file(&format.file_name(stem), |out| {
            if format == Format::Csv {
                write_header(&mut *out, "sample", columns)?;
                computed = rows(&mut |block, values| {
                    write_rows(&mut *out, &data.rows.names_in(block), width, |i, j| values[(i, j)])
                })?;
                return Ok(());
            }
            let mut array = ArrayWriter::new(out, (data.rows.count, width))?;
            computed = rows(&mut |block, values| array.write(block.len(), |i, j| values[(i, j)]))?;
            if computed.is_ok() { array.finish() } else { Ok(()) }
        })?;
        let (Ok(()), Some(scene), Some([header, file])) =
            (&computed, &data.description.scene, cube_files(stem))
        else {
            return computed;
        };
        self.file(&header, |out| write_cube_header(out, scene, columns))?;
        self.file(&file, |out| {
            let mut cube = CubeWriter::new(out, scene, width);
            computed = rows(&mut |block, values| {
                cube.write(block.len(), |i, j| values[(i, j)].to_f64() as f32)
            })?;
            cube.finish()
        })?;
        computed
    }
}
