//! Keeps a spreadsheet from running a name as a formula, by a leading apostrophe.

/// Whether a name needs the apostrophe. One that has it already gets another, so that
/// [`unguard`] can always take exactly one away.
pub(super) fn needs_guard(name: &str) -> bool {
    let bare = name.trim_start_matches(['\'', ' ']);
    let is_plain_number = || bare.parse().is_ok_and(f64::is_finite);
    bare.starts_with(['=', '+', '-', '@', '\t', '\r', '\n']) && !is_plain_number()
}

/// The name that a cell stands for.
pub(super) fn unguard(cell: &str) -> String {
    let guarded = cell.strip_prefix('\'').filter(|name| needs_guard(name));
    guarded.unwrap_or(cell).to_owned()
}
