//! Long series as short SVG paths.

use std::fmt::Write;

/// The path through `points` on a grid of whole numbers, which breaks at each `None`. Of a run of
/// points in one column only the extremes are kept, so that no spike is lost.
pub(super) fn path(points: impl Iterator<Item = Option<(i32, i32)>>) -> String {
    let (mut pen, mut run) = (Pen::default(), None::<Run>);
    for point in points {
        match (point, &mut run) {
            (Some((x, y)), Some(run)) if x == run.x => run.add(y),
            // A gap within one column could not be seen.
            (None, Some(run)) => run.ends_in_gap = true,
            (None, None) => {}
            (Some((x, y)), _) => {
                let next = Run { x, extremes: [y, y], ends_in_gap: false };
                run.replace(next).into_iter().for_each(|run| pen.draw(&run));
            }
        }
    }
    run.into_iter().for_each(|run| pen.draw(&run));
    pen.path
}

struct Run {
    x: i32,
    /// In the order in which they came.
    extremes: [i32; 2],
    ends_in_gap: bool,
}

impl Run {
    fn add(&mut self, y: i32) {
        let [first, second] = self.extremes;
        let (low, high) = (first.min(second), first.max(second));
        if y < low {
            self.extremes = [high, y];
        } else if y > high {
            self.extremes = [low, y];
        }
        self.ends_in_gap = false;
    }
}

#[derive(Default)]
struct Pen {
    path: String,
    /// `None` while it is lifted.
    cursor: Option<(i32, i32)>,
}

impl Pen {
    fn draw(&mut self, &Run { x, extremes: [first, second], ends_in_gap }: &Run) {
        // The step of no length makes a dot of a point that stays alone.
        _ = match self.cursor {
            None => write!(self.path, "M{x} {first}h0"),
            Some((from_x, from_y)) => write!(self.path, "l{} {}", x - from_x, first - from_y),
        };
        if second != first {
            _ = write!(self.path, "v{}", second - first);
        }
        self.cursor = (!ends_in_gap).then_some((x, second));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_spikes_of_a_column_in_their_order() {
        let points = [(0, 5), (1, 5), (1, 9), (1, 4), (1, 0), (1, 5), (2, 5)];
        assert_eq!(path(points.into_iter().map(Some)), "M0 5h0l1 4v-9l1 5");
    }

    #[test]
    fn breaks_at_gaps() {
        let points = [None, Some((0, 1)), Some((1, 2)), None, Some((3, 2)), None];
        assert_eq!(path(points.into_iter()), "M0 1h0l1 1M3 2h0");
    }
}
