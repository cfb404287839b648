//! Names that files give to rows and columns.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::gzip::Contents;
use crate::{ReadError, ReadProblem, limits, text};

/// Reads a file with a name on each line. Blank lines, padding and quotes round a name are dropped.
pub fn read_names(path: &Path) -> Result<Vec<String>, ReadError> {
    let lines = read_lines(path, limits::MAX_SPARSE_SIDE as usize)
        .map_err(|problem| ReadError { path: path.to_owned(), problem })?;
    let unquoted = |line: String| match line.strip_prefix('"').and_then(|s| s.strip_suffix('"')) {
        Some(name) => name.replace("\"\"", "\""),
        None => line,
    };
    Ok(lines.into_iter().map(unquoted).collect())
}

/// The lines that are not blank, up to one more than the `max_count` that are expected.
pub(crate) fn read_lines(path: &Path, max_count: usize) -> Result<Vec<String>, ReadProblem> {
    let text = BufReader::new(text::decode(Contents::open(path)?.bytes));
    let mut lines = Vec::new();
    for (line, bytes) in (1..).zip(text.split(b'\n')) {
        let text = String::from_utf8(bytes?)
            .map_err(|_| ReadProblem::Line { line, reason: "it is not UTF-8 text".to_owned() })?;
        lines.extend(Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
        if lines.len() > max_count {
            break;
        }
    }
    Ok(lines)
}

/// Gives each repeat of a name the first free ending of `-2`, `-3`, …
pub(crate) fn distinct(mut names: Vec<String>) -> Vec<String> {
    let taken: HashSet<String> = names.iter().cloned().collect();
    let mut last_number = HashMap::new();
    for name in &mut names {
        let number = last_number.entry(name.clone()).or_insert(0_usize);
        *number += 1;
        if *number > 1 {
            while taken.contains(&format!("{name}-{number}")) {
                *number += 1;
            }
            *name = format!("{name}-{number}");
        }
    }
    names
}

/// The start of some text from a file, fit to be shown in a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(60)]);
    format!("{:?}", start.trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn endings_avoid_names_that_exist() {
        let names = ["a", "a", "a-2", "a", "a-2"].map(String::from).to_vec();
        assert_eq!(super::distinct(names), ["a", "a-3", "a-2", "a-4", "a-2-2"]);
    }
}
