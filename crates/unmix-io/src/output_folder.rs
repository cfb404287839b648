//! A directory that receives a set of result files together, or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempDir;

/// What to do about files that are already in the directory under a result's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// Stop with an error.
    Refuse,
    /// Replace them, once every new file is complete.
    Overwrite,
}

/// Why results cannot be saved. The message is complete: it has no further `source`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// An earlier result is in the way.
    #[error("{} already exists; pass --overwrite to replace it, or choose another directory", .0.display())]
    Exists(PathBuf),
    /// A result would replace the data that it comes from.
    #[error("{} is an input, and a result has its name; choose another directory", .0.display())]
    Input(PathBuf),
    /// A directory has the name of a result file. It is never replaced.
    #[error("{} is a directory, but a result file needs that name", .0.display())]
    DirectoryInTheWay(PathBuf),
    /// The system failed to create or write something.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The directory or the result file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

/// The directory for a run's results: [`check`](Self::check) it before the work, then
/// [`write`](Self::write) each file and [`commit`](Self::commit).
///
/// Dropped without a commit, it leaves the disk as it found it.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    existing: Existing,
    inputs: Vec<PathBuf>,
    staging: Option<Staging>,
    complete: Vec<String>,
}

impl OutputFolder {
    /// Checks that files called `names` can be written in the directory `path`.
    ///
    /// Nothing stays on the disk, so a run that is killed before it writes leaves no trace.
    pub fn check(path: &Path, names: &[&str], existing: Existing) -> Result<Self, OutputError> {
        let directory = Self {
            path: path.to_owned(),
            existing,
            inputs: Vec::new(),
            staging: None,
            complete: Vec::new(),
        };
        for name in names {
            directory.check_name(name)?;
        }
        // Permission bits do not tell the whole story; only trying does.
        Staging::create(path)?;
        Ok(directory)
    }

    /// Never replaces the file `input`, by whatever path it is reached.
    pub fn protect_input(&mut self, input: &Path) {
        self.inputs.extend(input.canonicalize());
    }

    /// Writes the file `name` out of sight. `contents` gets a buffered writer.
    pub fn write(
        &mut self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let staging = match &self.staging {
            Some(staging) => staging,
            None => self.staging.insert(Staging::create(&self.path)?),
        };
        self.complete.retain(|other| other != name);
        write_durably(&staging.new_file(name), contents)
            .map_err(cannot_write(&self.path.join(name)))?;
        self.complete.push(name.to_owned());
        Ok(())
    }

    /// Whether the file `name` has been written.
    pub fn has(&self, name: &str) -> bool {
        self.complete.iter().any(|other| other == name)
    }

    /// Moves the written files into place. If one cannot be moved, all moves are undone.
    pub fn commit(mut self) -> Result<(), OutputError> {
        let Some(mut staging) = self.staging.take() else {
            return Ok(());
        };
        let mut moves = Vec::new();
        for name in &self.complete {
            let target = self.path.join(name);
            // Checked again because another run may have finished during this one.
            if self.check_name(name)? {
                moves.push((target.clone(), staging.old_file(name)));
            }
            moves.push((staging.new_file(name), target));
        }
        staging.move_all(&moves).map_err(cannot_write(&self.path))
    }

    /// Whether `name` has a file to replace; an error if it has one that must stay.
    pub fn check_name(&self, name: &str) -> Result<bool, OutputError> {
        let target = self.path.join(name);
        if target.canonicalize().is_ok_and(|target| self.inputs.contains(&target)) {
            return Err(OutputError::Input(target));
        }
        match (fs::symlink_metadata(&target), self.existing) {
            (Err(_), _) => Ok(false),
            (Ok(actual), _) if actual.is_dir() => Err(OutputError::DirectoryInTheWay(target)),
            (Ok(_), Existing::Refuse) => Err(OutputError::Exists(target)),
            (Ok(_), Existing::Overwrite) => Ok(true),
        }
    }
}

pub(crate) fn write_durably(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    contents(&mut out)?;
    out.into_inner()?.sync_all()
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> OutputError {
    move |cause| OutputError::Io { path: path.to_owned(), cause }
}

/// A hidden directory inside the output directory: on the same file system, so moves are atomic.
#[derive(Debug)]
struct Staging {
    // Fields drop in order, and the directories around this one can only go once it has.
    hidden: TempDir,
    _created: CreatedDirectories,
}

impl Staging {
    fn create(directory: &Path) -> Result<Self, OutputError> {
        let missing = directory.ancestors().take_while(|path| !path.exists());
        let created = CreatedDirectories(missing.map(Path::to_owned).collect());
        let hidden = fs::create_dir_all(directory)
            .and_then(|()| TempDir::with_prefix_in(".unmix-", directory))
            .map_err(cannot_write(directory))?;
        Ok(Self { hidden, _created: created })
    }

    fn new_file(&self, name: &str) -> PathBuf {
        self.hidden.path().join(format!("new-{name}"))
    }

    fn old_file(&self, name: &str) -> PathBuf {
        self.hidden.path().join(format!("old-{name}"))
    }

    fn move_all(&mut self, moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                for (from, to) in moves[..done].iter().rev() {
                    if fs::rename(to, from).is_err() {
                        // The only copy of an earlier result may now be in here.
                        self.hidden.disable_cleanup(true);
                    }
                }
                return Err(cause);
            }
        }
        Ok(())
    }
}

/// Directories made for this run, innermost first. Those still empty at the end are removed.
#[derive(Debug)]
struct CreatedDirectories(Vec<PathBuf>);

impl Drop for CreatedDirectories {
    fn drop(&mut self) {
        for directory in &self.0 {
            // Fails, as it should, once the directory holds results.
            let _ = fs::remove_dir(directory);
        }
    }
}
