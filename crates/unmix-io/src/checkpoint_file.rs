//! Checkpoints in a file that is whole at every moment.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fit_core::Checkpoints;

use crate::output_folder::write_durably;

/// Keeps a fit's latest state in one file. A new state goes to a hidden file beside it, is flushed to
/// the disk, and then takes its name in one step.
///
/// ```
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("fit.checkpoint");
/// let mut file = unmix_io::CheckpointFile::new(&path, std::time::Duration::from_secs(60));
/// let estimator = nmf_mu::Nmf::new(1).max_iterations(1);
/// estimator.fit_resumable(&[[1.0, 2.0], [3.0, 5.0]], &mut (), &mut file)?;
/// // It was cut short, so the same call with more iterations would carry on.
/// assert!(path.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct CheckpointFile {
    path: PathBuf,
    interval: Duration,
    /// `None` until the first save, which is due at once so that a bad path shows early.
    last_save: Option<Instant>,
}

impl CheckpointFile {
    /// Resumes from the file at `path` if there is one, and saves there after every `interval`.
    pub fn new(path: &Path, interval: Duration) -> Self {
        Self { path: path.to_owned(), interval, last_save: None }
    }

    /// Deletes the checkpoint, once the result is safe.
    pub fn remove(self) -> io::Result<()> {
        absent_as_none(fs::remove_file(self.unfinished()))?;
        absent_as_none(fs::remove_file(&self.path)).map(drop)
    }

    /// Always the same name, so that runs that are killed leave one such file between them.
    fn unfinished(&self) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().display();
        self.path.with_file_name(format!(".{name}.unmix-unfinished"))
    }
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl Checkpoints for CheckpointFile {
    fn load(&mut self) -> io::Result<Option<Vec<u8>>> {
        absent_as_none(fs::read(&self.path))
    }

    fn is_due(&mut self) -> bool {
        self.last_save.is_none_or(|last| last.elapsed() >= self.interval)
    }

    fn save(&mut self, state: Vec<u8>) -> io::Result<()> {
        write_durably(&self.unfinished(), |out| out.write_all(&state))?;
        fs::rename(self.unfinished(), &self.path)?;
        self.last_save = Some(Instant::now());
        Ok(())
    }
}
