//! Numbers and names as a page writes them.

/// What stands for a value that is missing or not finite.
const NONE: &str = "–";

/// With this many `decimals`, and never as "−0.00".
pub fn fixed(value: f64, decimals: usize) -> String {
    if !value.is_finite() {
        return NONE.into();
    }
    let size = format!("{:.decimals$}", value.abs());
    let is_negative = value < 0.0 && size.contains(|digit| ('1'..='9').contains(&digit));
    if is_negative { format!("−{size}") } else { size }
}

/// To about this many significant `digits`, with an exponent if it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) || !size.is_finite() => {
            fixed(value, (digits as f64 - 1.0 - size.log10().floor()) as usize)
        }
        _ => scientific(value, digits.saturating_sub(1)),
    }
}

pub(crate) fn scientific(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$e}").replace('-', "−")
}

/// A `fraction` of 1 is 100%.
pub fn percent(fraction: f64) -> String {
    if fraction.is_finite() { fixed(100.0 * fraction, 1) + "%" } else { NONE.into() }
}

/// With commas between the thousands.
pub fn count(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// Such as "1 factor" and "1,200 factors".
pub fn counted(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// A name from a file, on one line and of a bounded length.
pub(crate) fn shorten(name: &str) -> String {
    const LONGEST: usize = 60;
    let mut letters = name.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut short: String = letters.by_ref().take(LONGEST).collect();
    short.extend(letters.next().map(|_| '…'));
    short
}

/// The sentence that owns up to a list being cut short, if it is.
pub(crate) fn only_first(shown: usize, total: usize, noun: &str) -> Option<String> {
    (shown < total)
        .then(|| format!("Only the first {shown} of {} are shown.", counted(total, noun)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_in_print() {
        assert_eq!(
            [fixed(-0.004, 2), fixed(-0.006, 2), fixed(f64::NAN, 2)],
            ["0.00", "−0.01", "–"]
        );
        let values = [0.0, 0.012345, -12.345, 123456.7, 1.2345e-7, f64::INFINITY];
        let written = ["0", "0.0123", "−12.3", "123457", "1.23e−7", "–"];
        assert_eq!(values.map(|value| significant(value, 3)), written);
        assert_eq!([counted(1, "row"), counted(1_002_030, "row")], ["1 row", "1,002,030 rows"]);
    }

    #[test]
    fn names_are_cut_between_letters() {
        assert_eq!(shorten(&"é".repeat(61)), "é".repeat(60) + "…");
        assert_eq!(shorten("a\nb"), "a b");
    }
}
