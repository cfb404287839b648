//! What one cell holds.

use crate::DecimalMark;

/// How R, pandas, spreadsheets, SAS, databases and people write "no value", in any letter case.
/// A dash is not among them: accountants mean zero by it.
const MISSING: [&str; 12] =
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", ".", "?"];

/// Spaces (plain, no-break, narrow and thin) and apostrophes set off thousands under either mark.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A cell as far as it can be told before the decimal mark is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Missing,
    Number(f64),
    Text,
}

impl Content {
    pub fn of(cell: &str) -> Self {
        if is_missing(cell) {
            return Self::Missing;
        }
        parse(cell, DecimalMark::Point)
            .or_else(|| parse(cell, DecimalMark::Comma))
            .map_or(Self::Text, Self::Number)
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            Self::Missing | Self::Text => None,
        }
    }
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Parses a number that is written as programs write them. This is the fast path.
#[inline]
pub(super) fn parse_plain(cell: &str, mark: DecimalMark) -> Option<f64> {
    if let Some(value) = parse_short(cell.as_bytes(), mark) {
        return Some(value);
    }
    match mark {
        DecimalMark::Point => fast_float2::parse(cell).ok(),
        DecimalMark::Comma => {
            let mut buffer = [0; 32];
            let swapped = buffer.get_mut(..cell.len())?;
            for (to, from) in swapped.iter_mut().zip(cell.bytes()) {
                *to = match from {
                    b',' => b'.',
                    b'.' => return None,
                    other => other,
                };
            }
            fast_float2::parse(swapped).ok()
        }
    }
}

/// Parses counts and rounded measurements, such as `12` or `0.125`. The digits and the power of
/// ten are both exact in an `f64`, so their quotient is correctly rounded.
#[inline]
fn parse_short(cell: &[u8], mark: DecimalMark) -> Option<f64> {
    const POWERS: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
    if cell.len() > POWERS.len() || !cell.first()?.is_ascii_digit() {
        return None;
    }
    let mark = if mark == DecimalMark::Point { b'.' } else { b',' };
    let (mut digits, mut decimals) = (0_i64, None);
    for (position, &byte) in cell.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = 10 * digits + i64::from(byte - b'0');
        } else if byte == mark && decimals.is_none() {
            decimals = Some(cell.len() - position - 1);
        } else {
            return None;
        }
    }
    Some(digits as f64 / POWERS[decimals.unwrap_or(0)])
}

/// Parses a number that may also have grouped thousands or a typographic minus sign.
pub(super) fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    if let Some(value) = parse_plain(cell, mark) {
        return Some(value);
    }
    let (decimal, thousands) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let is_group_mark = |c| c == thousands || GROUP_MARKS.contains(&c);
    let cell = cell.replace('−', "-");
    let (integer_part, fraction) = cell.split_once(decimal).unwrap_or((&cell, ""));
    if integer_part.contains(is_group_mark) && !is_grouped(integer_part, is_group_mark) {
        return None;
    }
    let mut plain = integer_part.replace(is_group_mark, "");
    if cell.contains(decimal) {
        plain.extend([".", fraction]);
    }
    plain.parse().ok()
}

/// Whether `integer_part` is like `12,345,678`. Being strict keeps `1,5` from being read as 15.
fn is_grouped(integer_part: &str, is_group_mark: impl Fn(char) -> bool) -> bool {
    let all_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = integer_part.trim_start_matches(['+', '-']).split(is_group_mark);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && all_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && all_digits(group))
}
