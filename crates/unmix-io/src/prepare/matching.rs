//! Finding a model's columns among those of new data.

use std::collections::HashMap;

use super::choice::{index, number};
use super::{Picked, PrepareError, Preprocessing, Scaling};

/// How strictly columns are matched. By default each of the model's names must be there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Matching {
    /// Ignore the names (`--by-position`).
    pub by_position: bool,
    /// Read a column that the data lack as zeros (`--absent-as-zero`).
    pub absent_as_zero: bool,
}

/// Whether two columns have one name. Programs spell a wavelength as `503`, `503.0` or `503,0`.
pub fn is_same_name(a: &str, b: &str) -> bool {
    a == b || spelling(a).is_some_and(|a| Some(a) == spelling(b))
}

/// A decimal number without the zeros that add nothing. Codes such as `007` and long ones stay apart.
fn spelling(name: &str) -> Option<String> {
    number(name)?;
    let name = name.replace(',', ".");
    let (integer_part, fraction) = name.split_once('.').unwrap_or((&name, ""));
    Some(format!("{integer_part}.{}", fraction.trim_end_matches('0')))
}

impl Preprocessing {
    /// For each of the model's columns, its position among `width` columns with these `names`.
    ///
    /// Without names on both sides, the data must be as wide as the model or as the file it came from.
    pub fn locate(
        &self,
        width: usize,
        names: Option<&[String]>,
        how: Matching,
    ) -> Result<Vec<Option<usize>>, PrepareError> {
        let by_position = self.by_position(width);
        let (Some(stored), Some(incoming), false) = (&self.columns, names, how.by_position) else {
            return Ok(by_position?.into_iter().map(Some).collect());
        };
        // Even repeated names match, if they lie as they did.
        if let Ok(indices) = by_position
            && indices.iter().map(|&offset| &incoming[offset]).eq(stored)
        {
            return Ok(indices.into_iter().map(Some).collect());
        }
        let (stored_index, incoming_index) = (index(stored), index(incoming));
        // Only among names that match no other, since items 1.1 and 1.10 are two.
        let mut respelt: HashMap<String, usize> = (incoming.iter().enumerate())
            .filter(|(_, name)| !stored_index.contains_key(name.as_str()))
            .filter_map(|(offset, name)| Some((spelling(name)?, offset)))
            .collect();
        let position = |name: &String| match incoming_index.get(name.as_str()).map(Vec::as_slice) {
            None => Ok(spelling(name).and_then(|name| respelt.remove(&name))),
            Some(&[position]) if stored_index[name.as_str()].len() == 1 => Ok(Some(position)),
            Some(_) => Err(PrepareError::Repeated(name.clone())),
        };
        let indices = stored.iter().map(position).collect::<Result<Vec<_>, _>>()?;
        let (count, total) =
            (indices.iter().filter(|offset| offset.is_none()).count(), indices.len());
        match indices.iter().position(Option::is_none) {
            Some(offset) if !how.absent_as_zero || count == total => {
                Err(PrepareError::Absent { count, total, first: stored[offset].clone() })
            }
            _ => Ok(indices),
        }
    }

    fn by_position(&self, width: usize) -> Result<Vec<usize>, PrepareError> {
        match (&self.picked, self.widths().next()) {
            (Some(Picked { from, places }), _) if *from == width => Ok(places.clone()),
            (picked, Some(needed)) if needed != width => Err(PrepareError::Width {
                actual: width,
                needed: match picked {
                    Some(Picked { from, .. }) => format!("{needed}, or the {from} they came from"),
                    None => needed.to_string(),
                },
            }),
            _ => Ok((0..width).collect()),
        }
    }

    /// The number of the model's columns, by each step that knows it.
    pub(super) fn widths(&self) -> impl Iterator<Item = usize> {
        let weights = match &self.scaling {
            Some(Scaling::TfIdf { weights }) => Some(weights.len()),
            _ => None,
        };
        let picked = self.picked.as_ref().map(|picked| picked.places.len());
        [self.columns.as_ref().map(Vec::len), picked, weights].into_iter().flatten()
    }
}
