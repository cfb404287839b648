//! The `key = value` text of an ENVI header.

use std::collections::HashMap;
use std::str::FromStr;

use crate::{ReadProblem, names::excerpt};

/// The line and the value of each key, which is in lower case.
pub(super) struct Fields(HashMap<String, (u64, String)>);

impl Fields {
    pub fn parse(text: &str) -> Result<Self, ReadProblem> {
        let mut lines = (1..).zip(text.lines().map(str::trim));
        if !lines.next().is_some_and(|(_, first)| first.starts_with("ENVI")) {
            let reason = "an ENVI header starts with the word ENVI".to_owned();
            return Err(ReadProblem::Line { line: 1, reason });
        }
        let mut lines = lines.filter(|(_, text)| !text.starts_with(';'));
        let mut fields = HashMap::new();
        while let Some((line, text)) = lines.next() {
            let Some((key, value)) = text.split_once('=') else {
                continue;
            };
            let mut value = value.trim().to_owned();
            if let Some(mut part) = value.clone().strip_prefix('{') {
                value.clear();
                while !part.contains('}') {
                    value.extend([part, " "]);
                    let reason = || "this { is never closed".to_owned();
                    part =
                        lines.next().ok_or_else(|| ReadProblem::Line { line, reason: reason() })?.1;
                }
                value.extend(part.rsplit_once('}').map(|(inside, _)| inside));
            }
            let key = key.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
            fields.insert(key, (line, value.trim().to_owned()));
        }
        fields.retain(|_, (_, value)| !value.is_empty());
        Ok(Self(fields))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|(_, value)| value.as_str())
    }

    pub fn optional<T: FromStr>(&self, key: &str) -> Result<Option<T>, ReadProblem> {
        self.text(key).map(|value| self.parse_item(key, value)).transpose()
    }

    pub fn required<T: FromStr>(&self, key: &str) -> Result<T, ReadProblem> {
        self.optional(key)?.ok_or_else(|| self.reject(key, "is missing"))
    }

    /// A list, which must have `count` items.
    pub fn list<T: FromStr>(&self, key: &str, count: usize) -> Result<Option<Vec<T>>, ReadProblem> {
        let Some(text) = self.text(key) else {
            return Ok(None);
        };
        let items = text.split_terminator(',');
        match items.clone().count() {
            actual if actual == count => {
                items.map(|item| self.parse_item(key, item).map(Some)).collect()
            }
            actual => {
                Err(self.reject(key, &format!("has {actual} items, where {count} are needed")))
            }
        }
    }

    /// An error that names a key and its line.
    pub fn reject(&self, key: &str, reason: &str) -> ReadProblem {
        let reason = format!("`{key}` {reason}");
        match self.0.get(key) {
            Some(&(line, _)) => ReadProblem::Line { line, reason },
            None => ReadProblem::Malformed(reason),
        }
    }

    fn parse_item<T: FromStr>(&self, key: &str, item: &str) -> Result<T, ReadProblem> {
        let reject = |_| self.reject(key, &format!("cannot be {}", excerpt(item.as_bytes())));
        item.trim().parse().map_err(reject)
    }
}
