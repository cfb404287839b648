//! Directories that hold one matrix in several files.

use std::path::Path;

use crate::{Dataset, ReadProblem, images, tenx};

/// Reads a 10x Genomics directory, or else a directory of images.
pub(crate) fn read(directory: &Path) -> Result<Dataset, ReadProblem> {
    let mut names = Vec::new();
    for entry in directory.read_dir()? {
        let name = entry?.file_name();
        // macOS leaves a hidden `._name` beside each file on other systems' disks.
        if !name.as_encoded_bytes().starts_with(b".") {
            names.push(name);
        }
    }
    if let Some(prefix) = tenx::find_prefix(&names)? {
        return tenx::read(directory, prefix);
    }
    let count = names.len();
    names.retain(|name| crate::extension(Path::new(name)) == "png");
    let others = count - names.len();
    if names.is_empty() {
        return Err(ReadProblem::UnknownDirectory);
    }
    let mut data = images::read(directory, names)?;
    data.notes.extend((others > 0).then(|| format!("files that are not PNG, left out: {others}")));
    Ok(data)
}
