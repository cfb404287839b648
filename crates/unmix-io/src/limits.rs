//! The largest inputs that are read, so that a damaged file cannot exhaust the machine.

use crate::ReadProblem;

/// The most values that a matrix may store: 64 GiB in double precision.
pub const MAX_VALUES: u64 = 1 << 33;

/// The most rows, and the most columns, of a sparse matrix. Empty ones cost its file nothing
/// but cost every consumer memory.
pub const MAX_SPARSE_SIDE: u64 = 200_000_000;

/// The longest line of text, in bytes.
pub const MAX_LINE_BYTES: u64 = 1 << 27;

/// The largest ENVI header, in bytes.
pub const MAX_HEADER_BYTES: u64 = 1 << 24;

/// A compressed file may always expand to this many bytes; past it, [`MAX_EXPANSION_RATIO`] applies.
pub const FREE_EXPANSION_BYTES: u64 = 1 << 30;

/// How many times its own size a large compressed file may expand to. Real matrices stay near 10.
pub const MAX_EXPANSION_RATIO: u64 = 200;

/// The most bytes that a compressed file of `size` bytes may expand to.
pub(crate) fn max_expanded(size: u64) -> u64 {
    size.saturating_mul(MAX_EXPANSION_RATIO).max(FREE_EXPANSION_BYTES)
}

/// Passes a size that is within its limit and that this platform can address.
pub(crate) fn check(size: u64, limit: u64, unit: &'static str) -> Result<usize, ReadProblem> {
    usize::try_from(size).ok().filter(|_| size <= limit).ok_or(ReadProblem::TooLarge {
        size,
        unit,
        limit,
    })
}

/// Makes room for `more` values, with an error where `Vec::reserve` would abort.
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), ReadProblem> {
    let total = (values.len() as u64).saturating_add(more as u64);
    let total = check(total, MAX_VALUES, "values")?;
    let is_first = values.capacity() == 0;
    values.try_reserve(more).map_err(|_| ReadProblem::OutOfMemory { values: total })?;
    // Only for a first allocation, which callers make when they know the final size. A buffer that
    // has been advised in part can no longer grow in place.
    if is_first {
        linalg_core::prefer_huge_pages(values);
    }
    Ok(())
}

/// `count` zeros, with an error where `vec!` would abort.
pub(crate) fn zeros<T: bytemuck::Pod>(count: usize) -> Result<Vec<T>, ReadProblem> {
    let mut values = Vec::new();
    reserve(&mut values, count)?;
    values.resize(count, T::zeroed());
    Ok(values)
}
