//! Files of text that may be gzipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::limits;

/// The contents of a file, decompressed if its name ends in `.gz`.
pub(crate) struct Contents {
    pub bytes: Box<dyn Read + Send>,
    /// No more bytes than this will come.
    pub max_bytes: u64,
}

impl Contents {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // A pipe has no length.
        let size = if metadata.is_file() { metadata.len() } else { u64::MAX };
        if !is_gzipped(path) {
            return Ok(Self { bytes: Box::new(file), max_bytes: size });
        }
        let limit = limits::max_expanded(size);
        let bytes = Box::new(Expanding { decoder: MultiGzDecoder::new(file), expanded: 0, limit });
        Ok(Self { bytes, max_bytes: limit })
    }
}

pub(crate) fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Counts what comes out, because gzip declares no size that can be trusted.
struct Expanding<R> {
    decoder: R,
    expanded: u64,
    limit: u64,
}

impl<R: Read> Read for Expanding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let invalid = |reason| io::Error::new(io::ErrorKind::InvalidData, reason);
        let read = self.decoder.read(buffer).map_err(|cause| {
            let offset = self.expanded;
            invalid(format!("the gzip data are damaged or cut short after {offset} bytes: {cause}"))
        })?;
        self.expanded += read as u64;
        if self.expanded > self.limit {
            let limit = self.limit;
            return Err(invalid(format!(
                "it expands past the limit of {limit} bytes; decompress it first"
            )));
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_contents_stop_at_the_limit() {
        let mut endless = Expanding { decoder: io::repeat(b'0'), expanded: 0, limit: 100_000 };
        let error = io::copy(&mut endless, &mut io::sink()).unwrap_err();
        assert!(error.to_string().contains("limit of 100000 bytes"), "{error}");
    }
}
