//! The few largest of many values.

use crate::Values;
use crate::data::fraction;

/// Keeps the highest positive scores that it is offered. The first of equals wins.
#[derive(Clone)]
pub(crate) struct Highest {
    room: usize,
    /// What a score must exceed to be kept.
    floor: f64,
    retained: Vec<(usize, f64)>,
}

impl Highest {
    pub fn new(room: usize) -> Self {
        Self { room, floor: 0.0, retained: Vec::new() }
    }

    /// The positions of the `room` highest `scores`.
    pub fn among(room: usize, scores: impl Iterator<Item = f64>) -> Vec<usize> {
        let mut highest = Self::new(room);
        scores.enumerate().for_each(|(index, score)| highest.offer(index, score));
        highest.indices()
    }

    pub fn offer(&mut self, index: usize, score: f64) {
        if score > self.floor {
            self.retained.insert(
                self.retained.partition_point(|retained| retained.1 >= score),
                (index, score),
            );
            self.retained.truncate(self.room);
            if self.retained.len() == self.room {
                self.floor = self.retained[self.room - 1].1;
            }
        }
    }

    /// Highest first.
    pub fn indices(&self) -> Vec<usize> {
        self.retained.iter().map(|retained| retained.0).collect()
    }
}

/// The position of the highest of the `scores`, if any is positive.
pub(crate) fn leader(scores: impl Iterator<Item = f64>) -> Option<usize> {
    let better = |best: (Option<usize>, f64), (index, score)| {
        if score > best.1 { (Some(index), score) } else { best }
    };
    scores.enumerate().fold((None, 0.0), better).0
}

/// The columns that say most about a component.
pub(crate) struct Strongest {
    /// By their size in it.
    pub largest: Vec<usize>,
    /// The rest, by how far they exceed their size in every other component, all at unit length. Common
    /// words and housekeeping genes are large everywhere, and these are not.
    pub specific: Vec<usize>,
}

/// For each of the `components`, which are the rows of `values`.
pub(crate) fn strongest(values: Values<'_>, components: usize, columns: usize) -> Vec<Strongest> {
    const LARGEST: usize = 10;
    const SPECIFIC: usize = 5;
    let mut largest = vec![Highest::new(LARGEST); components];
    let mut squares = vec![0.0; components];
    // Column by column, as the solvers store them.
    for column in 0..columns {
        for component in 0..components {
            let value = values(component, column);
            largest[component].offer(column, value.abs());
            squares[component] += value * value;
        }
    }
    let scales: Vec<f64> = squares.iter().map(|sum| fraction(1.0, sum.sqrt())).collect();
    let mut specific = vec![Highest::new(LARGEST + SPECIFIC); components];
    for column in (0..columns).filter(|_| components > 1) {
        let (mut leader, mut first, mut second) = (0, 0.0, 0.0);
        for (component, scale) in scales.iter().enumerate() {
            let size = values(component, column).abs() * scale;
            if size > first {
                (leader, first, second) = (component, size, first);
            } else if size > second {
                second = size;
            }
        }
        specific[leader].offer(column, first - second);
    }
    let both = |(largest, specific): (&Highest, &Highest)| {
        let largest = largest.indices();
        let further = specific.indices().into_iter().filter(|column| !largest.contains(column));
        Strongest { specific: further.take(SPECIFIC).collect(), largest }
    };
    largest.iter().zip(&specific).map(both).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_sort() {
        let scores: Vec<f64> = (0..500).map(|index| f64::from(index * 37 % 101) - 20.0).collect();
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        assert_eq!(Highest::among(12, scores.into_iter()), order[..12]);
        assert_eq!(Highest::among(3, [0.0, f64::NAN, 1.0].into_iter()), [2]);
    }

    #[test]
    fn a_column_that_is_large_everywhere_is_not_specific() {
        let value = |component, column| match column {
            0..12 => 9.0,
            _ => f64::from(column == 12 + component),
        };
        // The second is in other units.
        let actual =
            strongest(&|component, column| [1.0, 1e3][component] * value(component, column), 2, 14);
        assert_eq!(actual[0].largest, Vec::from_iter(0..10));
        assert_eq!([actual[0].specific[0], actual[1].specific[0]], [12, 13]);
    }
}
