//! The header of a `.npy` array: parsed by `npyz`, once it is known to be safe to parse.

use std::io::{self, Read};

use npyz::{DType, NpyHeader, TypeStr};

use super::NumpyError;
use crate::{Order, ReadProblem};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit. A matrix's header takes about 128 bytes.
const MAX_TEXT_BYTES: u32 = 10_000;

/// What a header says about the bytes that follow it.
pub(super) struct Header {
    pub shape: Vec<u64>,
    pub order: Order,
    pub element: TypeStr,
    /// The length of the header itself.
    pub bytes: u64,
}

impl Header {
    /// Reads a header and leaves `source` at the first element.
    pub fn read(source: &mut impl Read) -> Result<Self, ReadProblem> {
        let mut bytes = Vec::new();
        let start = read_more(source, &mut bytes, MAGIC.len() + 2)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some(_) => 4,
            None => return Err(invalid("the file does not start as NumPy's files do")),
        };
        let mut length = [0; 4];
        length[..length_bytes].copy_from_slice(read_more(source, &mut bytes, length_bytes)?);
        let length = u32::from_le_bytes(length);
        if length > MAX_TEXT_BYTES {
            return Err(invalid(format!("it claims to be {length} bytes long")));
        }
        screen(read_more(source, &mut bytes, length as usize)?)?;

        let parsed = NpyHeader::from_reader(bytes.as_slice()).map_err(invalid)?;
        let DType::Plain(element) = parsed.dtype() else {
            return Err(records());
        };
        Ok(Self {
            shape: parsed.shape().to_vec(),
            order: match parsed.order() {
                npyz::Order::C => Order::RowMajor,
                npyz::Order::Fortran => Order::ColumnMajor,
            },
            element,
            bytes: bytes.len() as u64,
        })
    }
}

/// Appends the next `count` bytes to `bytes` and returns them.
fn read_more<'a>(
    source: &mut impl Read,
    bytes: &'a mut Vec<u8>,
    count: usize,
) -> Result<&'a [u8], ReadProblem> {
    let start = bytes.len();
    bytes.resize(start + count, 0);
    match source.read_exact(&mut bytes[start..]) {
        Ok(()) => Ok(&bytes[start..]),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(invalid("the file ends inside it"))
        }
        Err(error) => Err(error.into()),
    }
}

/// Rejects what `npyz` does not survive: its parser takes exponential time on nested brackets,
/// and it multiplies the sides without checking for overflow.
fn screen(text: &[u8]) -> Result<(), ReadProblem> {
    // A plain array has one dictionary and one shape; only named fields need more.
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(records());
    }
    let text = String::from_utf8_lossy(text);
    let shape = text.split(['(', '[', ')', ']']).nth(1).unwrap_or_default();
    shape
        .split(',')
        .map(str::trim)
        .filter(|side| !side.is_empty())
        .try_fold(1_u64, |size, side| size.checked_mul(side.parse::<u64>().ok()?.max(1)))
        .map(drop)
        .ok_or_else(|| invalid(format!("the shape ({shape}) is impossible")))
}

fn invalid(reason: impl ToString) -> ReadProblem {
    NumpyError::Header(reason.to_string()).into()
}

fn records() -> ReadProblem {
    let actual = "records with named fields".to_owned();
    let needed = "real numbers";
    NumpyError::ElementType { actual, needed }.into()
}
