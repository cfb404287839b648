//! The options that let a long fit survive being stopped.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use fit_core::{Estimator, Feature, Observer};
use linalg_core::{Observed, Real};
use unmix_io::CheckpointFile;

use crate::cluster;
use crate::dataset::DatasetMetadata;
use crate::parsing::parse_seconds;

#[derive(Args)]
pub struct CheckpointArgs {
    /// Save the fit to this file as it runs, and carry on from the file if it is there
    #[arg(long, value_name = "FILE", help_heading = "Long fits")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds, requires = "checkpoint", help_heading = "Long fits")]
    checkpoint_every: Duration,
}

impl CheckpointArgs {
    pub fn feature(&self) -> Option<Feature> {
        self.checkpoint.as_ref().map(|_| Feature::Checkpoints)
    }

    /// Fits this process's rows `x` of the `data`, through any checkpoints.
    pub fn fit<T: Real, E: Estimator>(
        &self,
        estimator: &E,
        (x, data): (&Observed<'_, T>, &DatasetMetadata),
        observer: &mut dyn Observer,
    ) -> Result<E::Fit<T>> {
        Ok(match (data.share(x.zero_filled())?, &mut self.files()[..]) {
            (Some(share), [first, second]) => {
                estimator.run_distributed(&share, observer, Some([first, second]))
            }
            (Some(share), _) => estimator.run_distributed(&share, observer, None),
            (None, files) => estimator.run(x, observer, files.first_mut().map(|file| file as _)),
        }?)
    }

    /// Call once the results are written. The checkpoint of a fit that was cut short is kept.
    pub fn remove_if_converged(&self, converged: bool) -> Result<()> {
        // The vote also holds the other ranks back until the first has written.
        let is_retained = !converged;
        if cluster::job().map_or(is_retained, |job| job.any(is_retained)) {
            return Ok(());
        }
        self.paths().iter().try_for_each(|path| {
            CheckpointFile::new(path, self.checkpoint_every)
                .remove()
                .with_context(|| format!("cannot remove {}", path.display()))
        })
    }

    fn files(&self) -> Vec<CheckpointFile> {
        let paths = self.paths();
        if let Some(name) = self.checkpoint.as_ref().filter(|_| cluster::is_first())
            && paths.iter().any(|path| path.exists())
        {
            eprintln!("Carrying on from {}", name.display());
        }
        paths.iter().map(|path| CheckpointFile::new(path, self.checkpoint_every)).collect()
    }

    /// The file that was named or, with `--mpi`, this rank's two.
    fn paths(&self) -> Vec<PathBuf> {
        let (Some(path), Some(job)) = (&self.checkpoint, cluster::job()) else {
            return Vec::from_iter(self.checkpoint.clone());
        };
        let with_suffix = |turn| {
            let mut path = path.clone();
            path.as_mut_os_string().push(format!(".{}{turn}", job.rank()));
            path
        };
        ["a", "b"].map(with_suffix).into()
    }
}
