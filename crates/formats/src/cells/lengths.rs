//! Lengths of time that are more than a plain number.

use jobtrace_model::{Duration, Unit};

use super::parse_digits;

/// `[DAYS-]HOURS:MINUTES:SECONDS`, perhaps with a fraction; with `short`, `MINUTES:SECONDS` too.
#[inline]
pub(crate) fn parse_clock(cell: &[u8], short: bool) -> Option<Duration> {
    let pair = |tens: u8, ones: u8| {
        (matches!(tens, b'0'..=b'5') && ones.is_ascii_digit())
            .then(|| i64::from(tens - b'0') * 10 + i64::from(ones - b'0'))
    };
    let seconds = match *cell {
        [ref before @ .., b':', m1, m2, b':', s1, s2] => {
            let hours = match *before {
                [ref days @ .., b'-', h1, h2] => {
                    parse_digits(days)?.checked_mul(24)?.checked_add(pair(h1, h2)?)?
                }
                _ => parse_digits(before)?,
            };
            hours.checked_mul(3600)?.checked_add(pair(m1, m2)? * 60 + pair(s1, s2)?)?
        }
        [ref minutes @ .., b':', s1, s2] if short => {
            parse_digits(minutes)?.checked_mul(60)?.checked_add(pair(s1, s2)?)?
        }
        _ => {
            let (whole, fraction) = cell.split_at(cell.iter().position(|byte| *byte == b'.')?);
            return Some(parse_clock(whole, short)? + Duration(Unit::Duration.parse(fraction)?));
        }
    };
    Some(Duration::seconds(seconds)).filter(|length| length.0 <= Unit::Duration.limit())
}

/// `unlimited`, `1h30m`, or `2 days 01:00:00` as pandas and databases write it.
pub(crate) fn parse_length(cell: &[u8]) -> Option<Duration> {
    let text = str::from_utf8(cell).ok()?;
    if ["unlimited", "infinite"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some(Duration::UNLIMITED);
    }
    match text.rsplit_once(' ').filter(|_| text.contains(':')) {
        Some((days, clock)) => {
            let days = days.trim_end_matches(',').parse::<Duration>().ok().filter(|_| days.contains('d'))?;
            Some(days + parse_clock(clock.as_bytes(), false)?)
        }
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_read_as_schedulers_and_data_frames_write_them() {
        for (text, seconds) in [("1-02:00:00", 93_600.0), ("125:00:01", 450_001.0), ("01:07.5", 67.5)] {
            assert_eq!(parse_clock(text.as_bytes(), true).unwrap().to_f64(), seconds, "{text}");
        }
        assert_eq!(parse_length(b"1 day, 0:00:05"), Some(Duration::seconds(86_405)));
        for text in ["10:30", "1:61:00", "-01:00:00", "999999999999999-00:00:00", "1.5"] {
            assert_eq!(parse_clock(text.as_bytes(), false), None, "{text}");
        }
    }
}
