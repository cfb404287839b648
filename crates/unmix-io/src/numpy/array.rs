//! The elements of one `.npy` array, converted block by block as they are read.

use std::fs::File;
use std::io::{self, Read};

use npyz::{Endianness, TypeChar};

use super::element::{Decode, Precision, decoder};
use super::{Mapped, NumpyError, header::Header};
use crate::{ReadProblem, limits};

/// Small enough to be converted while it is still in cache.
const BLOCK_BYTES: usize = 1 << 17;

/// An array whose header has been read, and agrees with the amount of data after it.
pub(super) struct Array<R> {
    pub header: Header,
    len: u64,
    data: R,
}

impl Array<&File> {
    /// Leaves booleans, integers or floats in the file, whose size then has no limit.
    pub fn mapped<T: Precision>(self) -> Result<Mapped<T>, ReadProblem> {
        let decode = self.decoder()?;
        Mapped::new(self.data, self.header, decode)
    }
}

impl<R: Read> Array<R> {
    /// Opens the array in `source`, which is `size` bytes long.
    pub fn open(mut source: R, size: u64) -> Result<Self, ReadProblem> {
        let header = Header::read(&mut source)?;
        let len = (header.shape.iter()).fold(1_u64, |len, &side| len.saturating_mul(side));
        // Pickled objects have no fixed size; they are rejected by their type later.
        if let Some(width) = header.element.num_bytes() {
            let declared = len.saturating_mul(width as u64);
            let actual = size.saturating_sub(header.bytes);
            if declared != actual {
                return Err(NumpyError::WrongLength { declared, actual }.into());
            }
        }
        Ok(Self { header, len, data: source })
    }

    /// The `len` elements that a reader gives, which is made from the source and where its elements begin.
    pub fn through<S>(self, len: u64, reader: impl FnOnce(R, u64) -> S) -> Array<S> {
        Array { data: reader(self.data, self.header.bytes), header: self.header, len }
    }

    /// Reads booleans, integers or floats.
    pub fn floats<T: Precision>(self) -> Result<Vec<T>, ReadProblem> {
        let (decode, width) = (self.decoder()?, self.element().1 as usize);
        self.read_all(|bytes, values| {
            let filled = values.len();
            values.resize(filled + bytes.len() / width, T::nearest(0.0));
            decode(bytes, &mut values[filled..]);
        })
    }

    fn decoder<T: Precision>(&self) -> Result<Decode<T>, ReadProblem> {
        decoder(&self.header.element)
            .ok_or_else(|| self.wrong_type("real numbers of at most 64 bits"))
    }

    /// Reads positions or sizes. Those that are negative or do not fit a `T` become `invalid`,
    /// which the caller's range check then finds.
    pub fn positions<T>(self, invalid: T) -> Result<Vec<T>, ReadProblem>
    where
        T: TryFrom<i64> + Copy,
    {
        let narrow = |position: i64| T::try_from(position).unwrap_or(invalid);
        match self.element() {
            (TypeChar::Int, 4) => self.decode(|b| narrow(i32::from_le_bytes(b).into())),
            (TypeChar::Int, 8) => self.decode(|b| narrow(i64::from_le_bytes(b))),
            _ => Err(self.wrong_type("32-bit or 64-bit integers")),
        }
    }

    /// Reads a short ASCII word, stored as bytes or as UTF-32.
    pub fn word(self) -> Result<String, ReadProblem> {
        let mut bytes = Vec::new();
        self.data.take(64).read_to_end(&mut bytes)?;
        bytes.retain(|&byte| byte != 0);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn element(&self) -> (TypeChar, u64) {
        let element = &self.header.element;
        (element.type_char(), element.size_field())
    }

    fn wrong_type(&self, needed: &'static str) -> ReadProblem {
        let actual = format!("elements of type '{}'", self.header.element);
        NumpyError::ElementType { actual, needed }.into()
    }

    /// Reads every element, of `N` bytes each, and hands it to `convert` in little-endian order.
    fn decode<const N: usize, T>(
        self,
        convert: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>, ReadProblem> {
        let is_big = self.header.element.endianness() == Endianness::Big;
        self.read_all(|bytes, values| {
            let elements = bytes.as_chunks_mut().0;
            elements.iter_mut().filter(|_| is_big).for_each(|element| element.reverse());
            values.extend(elements.iter().map(|&element| convert(element)));
        })
    }

    /// Calls `append(bytes, values)` on every block of elements.
    fn read_all<T>(
        mut self,
        append: impl Fn(&mut [u8], &mut Vec<T>),
    ) -> Result<Vec<T>, ReadProblem> {
        let (len, width) =
            (limits::check(self.len, limits::MAX_VALUES, "values")?, self.element().1 as usize);
        let mut values = Vec::new();
        limits::reserve(&mut values, len)?;
        let mut block = vec![0; BLOCK_BYTES.min(len * width)];
        while values.len() < len {
            block.truncate((len - values.len()) * width);
            self.data.read_exact(&mut block)?;
            append(&mut block, &mut values);
        }
        // An archive verifies its checksum only when it is read to the end.
        if self.data.read(&mut [0])? > 0 {
            return Err(io::Error::other("there is more data than was declared").into());
        }
        Ok(values)
    }
}
