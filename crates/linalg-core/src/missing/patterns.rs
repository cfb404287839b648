//! The missing values of each line (row or column), kept as whichever list is shorter, and once for equal lines.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use crate::DataError;

/// What a list of places names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Listing {
    Missing,
    Observed,
}

/// One line's missing values, out of `width` places.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pattern<'a> {
    pub listing: Listing,
    /// Rising.
    pub indices: &'a [u32],
    pub width: usize,
}

impl Pattern<'_> {
    /// How many positions are `expected`.
    pub fn count(self, expected: Listing) -> usize {
        if expected == self.listing { self.indices.len() } else { self.width - self.indices.len() }
    }

    /// Calls `visit` on the positions that are `expected`, in rising order.
    #[inline]
    pub fn visit(self, expected: Listing, mut visit: impl FnMut(usize)) {
        let indices = self.indices.iter().map(|&index| index as usize);
        if expected == self.listing {
            return indices.for_each(visit);
        }
        let mut next = 0;
        for listed in indices.chain([self.width]) {
            (next..listed).for_each(&mut visit);
            next = listed + 1;
        }
    }
}

#[derive(Debug)]
pub struct Patterns {
    width: usize,
    /// Each line's pattern.
    pub pattern_indices: Vec<u32>,
    listings: Vec<Listing>,
    offsets: Vec<usize>,
    indices: Vec<u32>,
}

impl Patterns {
    /// `fill(outer, list)` appends the positions of a line that the `listing` names, in rising order.
    pub fn new(
        (lines, width): (usize, usize),
        listing: Listing,
        mut fill: impl FnMut(usize, &mut Vec<u32>),
    ) -> Result<Self, DataError> {
        let (pattern_indices, listings, indices) =
            (Vec::with_capacity(lines), Vec::new(), Vec::new());
        let mut patterns = Self { width, pattern_indices, listings, offsets: vec![0], indices };
        let (mut list, mut others, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for outer in 0..lines {
            list.clear();
            fill(outer, &mut list);
            let mut pattern = Pattern { listing, indices: &list, width };
            let is_mostly_observed = 2 * pattern.count(Listing::Missing) <= width;
            let shorter = if is_mostly_observed { Listing::Missing } else { Listing::Observed };
            if shorter != listing {
                others.clear();
                pattern.visit(shorter, |position| others.push(position as u32));
                pattern = Pattern { listing: shorter, indices: &others, width };
            }
            let index = match known.entry(known.hasher().hash_one(pattern)) {
                Entry::Occupied(earlier) if patterns.get(*earlier.get()) == pattern => {
                    *earlier.get()
                }
                entry => *entry.insert_entry(patterns.push(pattern)?).get(),
            };
            patterns.pattern_indices.push(index as u32);
        }
        Ok(patterns)
    }

    /// Each line lacks the positions that are in its own group.
    pub fn blocks(line_groups: &[u8], index_groups: &[u8]) -> Result<Self, DataError> {
        let groups = line_groups.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let of_groups =
            Self::new((groups, index_groups.len()), Listing::Missing, |group, list| {
                let indices =
                    (0..).zip(index_groups).filter(|(_, other)| usize::from(**other) == group);
                list.extend(indices.map(|(index, _)| index));
            })?;
        let pattern_indices = line_groups
            .iter()
            .map(|&group| of_groups.pattern_indices[usize::from(group)])
            .collect();
        Ok(Self { pattern_indices, ..of_groups })
    }

    fn push(&mut self, pattern: Pattern<'_>) -> Result<usize, DataError> {
        let bytes = 8.0 * self.indices.len() as f64;
        self.indices.try_reserve(pattern.indices.len()).map_err(|_| DataError::Memory { bytes })?;
        self.indices.extend_from_slice(pattern.indices);
        self.offsets.push(self.indices.len());
        self.listings.push(pattern.listing);
        Ok(self.len() - 1)
    }

    /// The number of different patterns.
    pub fn len(&self) -> usize {
        self.listings.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Pattern<'_> {
        let indices = &self.indices[self.offsets[index]..self.offsets[index + 1]];
        Pattern { listing: self.listings[index], indices, width: self.width }
    }

    #[inline]
    pub fn outer(&self, outer: usize) -> Pattern<'_> {
        self.get(self.pattern_indices[outer] as usize)
    }

    /// How many entries are `expected`, over all the lines.
    pub fn count(&self, expected: Listing) -> u64 {
        (0..self.pattern_indices.len()).map(|outer| self.outer(outer).count(expected) as u64).sum()
    }

    /// The same missing values by the other axis: a counting sort of whichever entries are fewer.
    pub fn relaid(&self) -> Result<Self, DataError> {
        let is_mostly_observed = self.count(Listing::Missing) <= self.count(Listing::Observed);
        let listing = if is_mostly_observed { Listing::Missing } else { Listing::Observed };
        DataError::check_available_memory(8.0 * self.count(listing) as f64)?;
        let (lines, mut ends) = (self.pattern_indices.len(), vec![0; self.width + 1]);
        (0..lines).for_each(|outer| self.outer(outer).visit(listing, |index| ends[index + 1] += 1));
        (0..self.width).for_each(|index| ends[index + 1] += ends[index]);
        let (starts, mut sorted) = (ends.clone(), vec![0; ends[self.width]]);
        for outer in 0..lines {
            self.outer(outer).visit(listing, |index| {
                sorted[ends[index]] = outer as u32;
                ends[index] += 1;
            });
        }
        Self::new((self.width, lines), listing, |index, list| {
            list.extend_from_slice(&sorted[starts[index]..ends[index]]);
        })
    }
}
