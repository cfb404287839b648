//! Which entries of a file are missing.

use anyhow::{Result, ensure};
use clap::Args;
use fit_core::{Capabilities, Feature};
use linalg_core::{Matrix, Observed, Real};

use crate::dataset::DatasetMetadata;

#[derive(Args)]
pub struct MissingArgs {
    /// Take the entries that a sparse matrix leaves out as missing, as in ratings, and not as zeros
    #[arg(long, conflicts_with_all = ["tf_idf", "log_normalize"], help_heading = "Preprocessing")]
    unstored_missing: bool,
}

impl MissingArgs {
    /// Adds the option to the preprocessing of the `data`.
    pub fn declare(&self, data: &mut DatasetMetadata) -> Result<()> {
        ensure!(
            data.is_sparse || !self.unstored_missing,
            "--unstored-missing is for sparse matrices; in a table, leave the missing cells empty"
        );
        data.preprocessing.unstored_missing = self.unstored_missing;
        Ok(())
    }
}

/// `x` without its missing entries, if the `capabilities` allow any beside the other `features` of the job.
pub fn observe<'a, T: Real>(
    data: &DatasetMetadata,
    x: Matrix<'a, T>,
    (capabilities, features): (&Capabilities, &[Feature]),
) -> Result<Observed<'a, T>> {
    let x = data.preprocessing.observe(x)?;
    capabilities.require(Feature::required_by(&x).chain(features.iter().copied()))?;
    if x.missing() > 0 {
        let percent = 100.0 * x.missing() as f64 / x.shape().0 as f64 / x.shape().1 as f64;
        eprintln!("Missing values: {} ({percent:.3}%)", x.missing());
    }
    Ok(x)
}
