//! Tables for the terminal.

use std::fmt;

/// Rows of cells, the first aligned to the left and the others to the right.
pub struct Grid {
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(corner: &str, headings: &[impl AsRef<str>]) -> Self {
        let mut grid = Self { rows: Vec::new() };
        grid.add(corner, headings.iter().map(|heading| heading.as_ref().to_owned()));
        grid
    }

    pub fn add(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        // Names come from files, and a control character would be a command to the terminal.
        let cells = [name.to_owned()].into_iter().chain(cells);
        self.rows.push(cells.map(|cell| cell.replace(char::is_control, " ")).collect());
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |index: usize| {
            self.rows.iter().filter_map(|row| row.get(index)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for row in &self.rows {
            let pad = |(index, (cell, &width)): (usize, (&String, &usize))| {
                let gap = " ".repeat(width - cell.chars().count());
                if index == 0 { format!("{cell}{gap}") } else { format!("  {gap}{cell}") }
            };
            writeln!(
                formatter,
                "{}",
                row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end()
            )?;
        }
        Ok(())
    }
}
