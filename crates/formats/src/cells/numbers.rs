//! Numbers with a decimal point or a decimal comma, and perhaps marks between thousands.

use std::borrow::Cow;

use jobtrace_model::{Error, Result, Unit, decimal};

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl std::str::FromStr for DecimalMark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "." | "point" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err(Error::unknown("decimal mark", text, ["point", "comma"])),
        }
    }
}

/// How a file writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberStyle {
    Known(DecimalMark),
    /// Nothing shows whether this mark, followed by three digits, parts a fraction or thousands.
    Doubtful(u8),
}

impl Default for NumberStyle {
    fn default() -> Self {
        Self::Known(DecimalMark::Point)
    }
}

impl NumberStyle {
    /// The style that these cells show, in a file with this separator.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a [u8]>, separator: Option<u8>) -> Self {
        let only = |cell| match [b'.', b','].map(|mark| regroup(cell, mark).is_some()) {
            [true, false] => Some(DecimalMark::Point),
            [false, true] => Some(DecimalMark::Comma),
            _ => None,
        };
        let mut shown = cells.into_iter().filter_map(only);
        match (shown.next().filter(|first| shown.all(|mark| mark == *first)), separator) {
            (Some(mark), _) => Self::Known(mark),
            (None, Some(b';')) => Self::Doubtful(b'.'),
            (None, _) => Self::Doubtful(b','),
        }
    }

    /// Whether a point is sure to begin a fraction.
    #[inline]
    pub fn trusts_points(self) -> bool {
        matches!(self, Self::Known(DecimalMark::Point) | Self::Doubtful(b','))
    }

    /// The cell as programs write numbers; unchanged if it is no number in any style.
    pub fn plain(self, cell: &[u8]) -> Result<Cow<'_, [u8]>> {
        if !cell.iter().any(|byte| matches!(byte, b'.' | b',' | b' ' | 0xc2 | 0xe2)) {
            return Ok(Cow::Borrowed(cell));
        }
        let doubt = |problem: &str| {
            Error::input(format!("{} {problem}", Error::quote(cell)))
                .hint("pass --decimal-mark point or --decimal-mark comma")
        };
        match (regroup(cell, b'.'), regroup(cell, b','), self) {
            (None, None, _) => Ok(Cow::Borrowed(cell)),
            (Some(_), Some(_), Self::Doubtful(mark)) if cell.contains(&mark) => {
                Err(doubt("could hold a fraction or thousands"))
            }
            (Some(plain), _, Self::Known(DecimalMark::Point) | Self::Doubtful(b','))
            | (_, Some(plain), Self::Known(DecimalMark::Comma) | Self::Doubtful(_))
            | (Some(plain), None, Self::Doubtful(_)) => Ok(Cow::Owned(plain)),
            _ => Err(doubt("has another decimal mark than the file's other numbers")),
        }
    }
}

/// The number with no marks between thousands and with a point, if `mark` can be its decimal mark.
fn regroup(cell: &[u8], mark: u8) -> Option<Vec<u8>> {
    let text = str::from_utf8(cell).ok()?;
    let (whole, fraction) = text.split_once(char::from(mark)).map_or((text, None), |(a, b)| (a, Some(b)));
    let marks = [if mark == b'.' { ',' } else { '.' }, ' ', '\u{a0}', '\u{202f}'];
    let mut groups = whole.split(marks);
    let mut plain = groups.next()?.as_bytes().to_vec();
    let leads =
        matches!(plain.strip_prefix(b"-").unwrap_or(&plain), lead @ [b'1'..=b'9', ..] if lead.len() <= 3);
    for group in groups {
        (leads && group.len() == 3 && parse_digits(group.as_bytes()).is_some()).then_some(())?;
        plain.extend_from_slice(group.as_bytes());
    }
    plain.extend(fraction.iter().flat_map(|fraction| b".".iter().chain(fraction.as_bytes())));
    decimal::parse_float(&plain).map(|_| plain)
}

/// A number of 1 to 18 digits and nothing else.
#[inline]
pub(crate) fn parse_digits(cell: &[u8]) -> Option<i64> {
    if cell.is_empty() || cell.len() > 18 {
        return None;
    }
    cell.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))
}

/// The number of 1 to 18 digits that `text` begins with, and what follows it.
#[inline]
pub(crate) fn leading_digits(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut number, mut rest) = (0_i64, text);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (number, rest) = (number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), after);
    }
    (1..=18).contains(&(text.len() - rest.len())).then_some((number, rest))
}

/// Whether a cell that should hold a number or a time says that there is none.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    const WORDS: [&str; 11] =
        ["none", "unknown", "na", "n/a", "nan", "nat", "null", "-", "\\n", "partition_limit", "invalid"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// How many stored units one of a file's units makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scale {
    unit: Unit,
    each: i64,
    limit: i64,
}

impl Scale {
    pub fn new(unit: Unit, each: i64) -> Self {
        Self { unit, each, limit: unit.limit() }
    }

    /// The stored value of a whole number; `None` if it is too large.
    #[inline]
    pub fn whole(self, number: i64) -> Option<i64> {
        number.checked_mul(self.each).filter(|raw| raw.saturating_abs() <= self.limit)
    }

    /// The stored value of digits, with a fraction if `points` are sure to begin one; `None` for all else.
    #[inline]
    pub fn usual(self, cell: &[u8], points: bool) -> Option<i64> {
        let (whole, rest) = leading_digits(cell)?;
        let raw = self.whole(whole)?;
        match rest {
            [] => Some(raw),
            [b'.', fraction @ ..] if points => match parse_digits(fraction)? {
                0 => Some(raw),
                parts => {
                    let one = 10_i64.pow(fraction.len() as u32);
                    Some(raw + parts.checked_mul(self.each)?.checked_add(one / 2)? / one)
                        .filter(|raw| *raw <= self.limit)
                }
            },
            _ => None,
        }
    }

    /// The stored value of a floating-point number; `None` if it is too large.
    #[inline]
    pub fn float(self, number: f64) -> Option<i64> {
        decimal::round(number * self.each as f64).filter(|raw| raw.saturating_abs() <= self.limit)
    }

    /// The stored value of a plain number; `None` if it is none, or too large.
    #[inline]
    pub fn parse(self, plain: &[u8]) -> Option<i64> {
        if self.each == self.unit.scale() {
            return self.unit.parse(plain);
        }
        let raw = match decimal::parse(plain, 0).filter(|whole| whole.abs() > 1 << 32) {
            Some(large) if self.each <= 1000 => {
                let fraction = decimal::parse_float(plain)? - large as f64;
                large.checked_mul(self.each)?.checked_add(decimal::round(fraction * self.each as f64)?)?
            }
            _ => decimal::round(decimal::parse_float(plain)? * self.each as f64)?,
        };
        (raw.saturating_abs() <= self.limit).then_some(raw)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(separator: u8, cells: &[&str]) -> Result<Vec<String>> {
        let style = NumberStyle::of(cells.iter().map(|cell| cell.as_bytes()), Some(separator));
        cells.iter().map(|cell| Ok(String::from_utf8_lossy(&style.plain(cell.as_bytes())?).into())).collect()
    }

    #[test]
    fn one_clear_number_settles_the_others() {
        assert_eq!(read(b';', &["1.234", "0,5", "1\u{a0}234,5"]).unwrap(), ["1234", "0.5", "1234.5"]);
        assert_eq!(read(b';', &["1.234", "0.125"]).unwrap(), ["1.234", "0.125"]);
        assert_eq!(read(b',', &["1,234", "1,234,567"]).unwrap(), ["1234", "1234567"]);
    }

    #[test]
    fn a_mark_that_could_be_either_is_refused() {
        assert!(read(b';', &["7.662"]).unwrap_err().problem().contains("a fraction or thousands"));
        assert!(read(b',', &["7,662"]).is_err());
        assert!(read(b';', &["0,5", "0.5", "7.662"]).is_err());
        assert_eq!(read(b';', &["0,5", "0.5"]).unwrap(), ["0.5", "0.5"]);
        assert_eq!(read(b',', &["7.662"]).unwrap(), ["7.662"]);
    }
}
