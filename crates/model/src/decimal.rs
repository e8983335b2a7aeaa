//! Decimal text to and from scaled integers, exactly.

/// Reads a decimal number as a whole number of 10^-`places`, rounding halves away from zero.
///
/// ```
/// assert_eq!(jobtrace_model::decimal::parse(b"-1.25", 3), Some(-1250));
/// ```
#[inline]
pub fn parse(text: &[u8], places: u32) -> Option<i64> {
    let (negative, digits) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let mut whole = 0_i64;
    let mut read = 0;
    while read < digits.len().min(18) && digits[read].is_ascii_digit() {
        whole = whole * 10 + i64::from(digits[read] - b'0');
        read += 1;
    }
    let scaled = whole.checked_mul(10_i64.pow(places));
    let value = match &digits[read..] {
        [] if read > 0 => scaled?,
        [b'.', fraction @ ..] if read + fraction.len() > 0 && fraction.iter().all(u8::is_ascii_digit) => {
            scaled?.checked_add(scale_fraction(fraction, places as usize))?
        }
        _ => return parse_with_exponent(text, places),
    };
    Some(if negative { -value } else { value })
}

fn scale_fraction(digits: &[u8], places: usize) -> i64 {
    let digit = |at: usize| digits.get(at).map_or(0, |digit| i64::from(digit - b'0'));
    (0..places).fold(0, |sum, at| sum * 10 + digit(at)) + i64::from(digit(places) >= 5)
}

#[cold]
fn parse_with_exponent(text: &[u8], places: u32) -> Option<i64> {
    round(parse_float(text)? * 10_i64.pow(places) as f64)
}

/// Reads a finite floating-point number.
pub fn parse_float(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// The nearest whole number, if there is one in range.
pub fn round(value: f64) -> Option<i64> {
    (value.abs() < 9e18).then(|| value.round() as i64)
}

/// Reads a number that would be written back the same: digits only, and no leading zero.
#[inline]
pub fn parse_canonical(text: &[u8]) -> Option<i64> {
    if !matches!(text, [b'0'] | [b'1'..=b'9', ..]) || text.len() > 18 {
        return None;
    }
    text.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')))
}

/// Appends `value` x 10^-`PLACES`, with no trailing zeros.
#[inline]
pub fn write<const PLACES: u32>(out: &mut Vec<u8>, value: i64) {
    let one = 10_u64.pow(PLACES);
    let (whole, fraction) = (value.unsigned_abs() / one, value.unsigned_abs() % one);
    if value < 0 {
        out.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    out.extend_from_slice(buffer.format(whole).as_bytes());
    if fraction > 0 {
        out.push(b'.');
        out.extend_from_slice(&buffer.format(one + fraction).trim_end_matches('0').as_bytes()[1..]);
    }
}

/// Appends the shortest text that reads back as `value`; a whole number gets no decimal point.
pub fn write_float(out: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact_and_round_halves_up() {
        for (text, value) in [("12", 12_000), (".5", 500), ("5.", 5000), ("0.0005", 1), ("1.5e3", 1_500_000)]
        {
            assert_eq!(parse(text.as_bytes(), 3), Some(value), "{text}");
        }
    }

    #[test]
    fn what_is_no_number_or_too_large_is_refused() {
        for text in ["", "-", ".", "1x", "1.2.3", "nan", "inf", "1e300", "99999999999999999999"] {
            assert_eq!(parse(text.as_bytes(), 3), None, "{text}");
        }
    }

    #[test]
    fn writing_drops_trailing_zeros_and_keeps_leading_ones() {
        for (value, text) in [(0, "0"), (-50, "-0.05"), (12_000, "12"), (1001, "1.001")] {
            let mut out = Vec::new();
            write::<3>(&mut out, value);
            assert_eq!(out, text.as_bytes());
        }
    }
}
