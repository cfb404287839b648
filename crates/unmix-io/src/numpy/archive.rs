//! A `.npz` file: a zip archive of `.npy` arrays.

use std::{
    fs::File,
    io::{BufReader, Read},
};

use zip::{ZipArchive, result::ZipError};

use super::{NumpyError, array::Array};
use crate::{ReadProblem, limits};

/// An archive whose contents are known to be of a believable size.
pub(super) struct Archive(ZipArchive<BufReader<File>>);

impl Archive {
    pub fn open(file: File) -> Result<Self, ReadProblem> {
        let limit = limits::max_expanded(file.metadata()?.len());
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let mut expanded = 0_u64;
        for index in 0..zip.len() {
            expanded = expanded.saturating_add(zip.by_index_raw(index).map_err(damaged)?.size());
        }
        if expanded > limit {
            return Err(NumpyError::Expansion { expanded, limit }.into());
        }
        Ok(Self(zip))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    /// Opens the array `name` for `read`, and puts that name on any error.
    pub fn read<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(Array<&mut dyn Read>) -> Result<T, ReadProblem>,
    ) -> Result<T, ReadProblem> {
        let member = self.0.by_name(name).map_err(damaged);
        member
            .and_then(|mut member| {
                let size = member.size();
                read(Array::open(&mut member as &mut dyn Read, size)?)
            })
            .map_err(|problem| {
                let (name, problem) = (name.to_owned(), Box::new(problem));
                NumpyError::Member { name, problem }.into()
            })
    }
}

fn damaged(error: ZipError) -> ReadProblem {
    NumpyError::Archive(error.to_string()).into()
}
