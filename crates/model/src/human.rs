//! Numbers as a person would write them.

/// With commas between thousands.
pub fn count(count: impl Into<i128>) -> String {
    let count = count.into();
    let digits = count.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if count < 0 { "-" } else { "" }, groups.join(","))
}

/// To about three significant digits, but never cutting the whole part.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => value.to_string(),
        size if size >= 100.0 || size.fract() == 0.0 => count(value.round() as i128),
        10.0.. => format!("{value:.1}"),
        1.0.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// A share of 1, to a tenth of a percent.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
