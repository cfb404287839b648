//! The one path from input files to the matrix that a command works on.

mod distributed;
mod factor;
mod metadata;
mod selecting;
mod source;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use unmix_io::{CountKind, Dataset, Matching, Picked, Preprocessing, Scaling, Values};

pub use factor::{find_table, read_across, read_factor, read_finite};
pub use source::InputFile;

use crate::cluster;
use crate::dataset::DatasetMetadata;

/// The help for the input of every command.
pub const FORMATS: &str = "The data, with a row for each sample: .csv, .tsv, .txt or .mtx (also \
    .gz), .npy, .npz, ENVI .hdr, .wav, .edf, .bdf, a 10x Genomics directory or a directory of .png images";

/// Picks a range of the rows of an array, given how many it has.
pub type Part<'a> = Option<&'a dyn Fn(usize) -> Range<usize>>;

/// A name for the data, the data, and the steps that they have been through.
pub type Prepared = (PathBuf, Dataset, Preprocessing);

/// How the data of a fit are read and weighted.
#[derive(Args)]
pub struct InputArgs {
    #[command(flatten)]
    pub source: InputFile,
    /// Weight word counts by their rarity, and scale each row to unit norm
    #[arg(long, help_heading = "Preprocessing")]
    tf_idf: bool,
    /// Scale each row of counts to a sum of 10,000, and take ln(1 + x)
    #[arg(
        long,
        alias = "log-normalise",
        conflicts_with = "tf_idf",
        help_heading = "Preprocessing"
    )]
    log_normalize: bool,
}

impl InputArgs {
    /// Reads one file, or several sound files side by side, and says what it held. The labels have
    /// the steps that were taken.
    pub fn read(&self, paths: &[impl AsRef<Path>]) -> Result<(DatasetMetadata, Values)> {
        self.read_before(paths, None)
    }

    /// The same, when the options also describe a `later` file.
    pub fn read_before(
        &self,
        paths: &[impl AsRef<Path>],
        later: Option<&Path>,
    ) -> Result<(DatasetMetadata, Values)> {
        self.source.options().validate_for(paths.iter().map(AsRef::as_ref).chain(later))?;
        if let Some(job) = cluster::job() {
            return distributed::read(self, &Vec::from_iter(paths.iter().map(AsRef::as_ref)), job);
        }
        let (path, data, steps) = self.prepare(paths, None)?;
        Ok(DatasetMetadata::announce(&path, data, steps))
    }

    /// The same in silence, and of all or `part` of the file.
    pub fn prepare(&self, paths: &[impl AsRef<Path>], part: Part<'_>) -> Result<Prepared> {
        let mut file = self.source.read(paths, part, None)?;
        let mut weigh = || {
            let scaling = match (self.tf_idf, self.log_normalize) {
                (true, _) => (Scaling::tf_idf(&file.data)?, CountKind::Words),
                (_, true) => (Scaling::LOG_NORMALIZE, CountKind::Genes),
                _ => return Ok(None),
            };
            file.data.description.terms.get_or_insert(scaling.1);
            self.source.require_memory(&mut file.data)?;
            scaling.0.apply(&mut file.data)?;
            anyhow::Ok(Some(scaling.0))
        };
        let scaling = weigh().with_context(|| file.path.display().to_string())?;
        let steps = Preprocessing {
            transposed: file.is_transposed,
            columns: file.data.column_names.clone(),
            picked: file.retained.map(|(from, places)| Picked { from, places }),
            image: file.data.description.image,
            scaling,
            ..Default::default()
        };
        Ok((file.path, file.data, steps))
    }
}

impl InputFile {
    /// Reads data for a model, and takes the `steps` that its own data went through.
    pub fn read_for(
        &self,
        paths: &[impl AsRef<Path>],
        steps: &Preprocessing,
        how: Matching,
    ) -> Result<(DatasetMetadata, Values)> {
        let mut file = self.read(paths, None, Some((steps, how)))?;
        let mut prepare = || {
            let was_mapped = source::is_mapped(&file.data);
            steps.match_columns(&mut file.data, how)?;
            if steps.scaling.is_some() || (was_mapped && !source::is_mapped(&file.data)) {
                self.require_memory(&mut file.data)?;
            }
            steps.scaling.iter().try_for_each(|scaling| scaling.apply(&mut file.data))?;
            anyhow::Ok(())
        };
        prepare().with_context(|| match file.is_transposed {
            true => {
                format!("{}, transposed (--transpose=no takes it as it is)", file.path.display())
            }
            false => file.path.display().to_string(),
        })?;
        Ok(DatasetMetadata::announce(&file.path, file.data, steps.clone()))
    }
}
