//! From bytes to lines.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::MAX_LINE_BYTES;

/// The text in `bytes` as UTF-8, with every line, the last one too, ended by `\n`.
pub(crate) fn decode(bytes: impl Read) -> impl Read {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    UnixLines { text: text.chain(&b"\n"[..]), after_return: false, line_bytes: 0 }
}

/// Rewrites `\r\n` and `\r` as `\n`, so that later stages split and count lines one way.
struct UnixLines<R> {
    text: R,
    after_return: bool,
    line_bytes: u64,
}

impl<R> UnixLines<R> {
    /// Rewrites `block` in place and returns its new length.
    fn rewrite(&mut self, block: &mut [u8]) -> usize {
        let Some(&last) = block.last() else {
            return 0;
        };
        let mut retained = 0;
        let mut start = usize::from(self.after_return && block[0] == b'\n');
        self.after_return = last == b'\r';
        while let Some(length) = memchr::memchr(b'\r', &block[start..]) {
            block.copy_within(start..start + length, retained);
            block[retained + length] = b'\n';
            retained += length + 1;
            start += length + 1;
            start += usize::from(block.get(start) == Some(&b'\n'));
        }
        block.copy_within(start.., retained);
        retained + block.len() - start
    }

    /// Stops a file without line ends from being buffered whole.
    fn check_line_length(&mut self, block: &[u8]) -> io::Result<()> {
        self.line_bytes = match memchr::memrchr(b'\n', block) {
            Some(line_end) => (block.len() - line_end - 1) as u64,
            None => self.line_bytes + block.len() as u64,
        };
        if self.line_bytes > MAX_LINE_BYTES {
            let reason = format!("a line is longer than the limit of {MAX_LINE_BYTES} bytes");
            return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        }
        Ok(())
    }
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            let retained = self.rewrite(&mut buffer[..read]);
            self.check_line_length(&buffer[..retained])?;
            // A block of one dropped `\n` must not pass for the end of the file.
            if retained > 0 || read == 0 {
                return Ok(retained);
            }
        }
    }
}
