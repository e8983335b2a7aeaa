//! One line of SWF: 18 numbers, of which the negative are unknown.

use jobtrace_model::{Duration, Error, Milli, Result, Unit, decimal};

pub(super) const FIELDS: usize = 18;

/// The fields, in the file's order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Job,
    Submit,
    Wait,
    Run,
    Allocated,
    CpuTime,
    UsedMemory,
    Requested,
    Limit,
    RequestedMemory,
    Status,
    User,
    Group,
    Executable,
    Queue,
    Partition,
    Preceding,
    ThinkTime,
}

const SECONDS: i64 = Unit::Duration.limit() / 1_000_000;
const PROCESSORS: i64 = Unit::Milli.limit() / 1000;
const ANY: i64 = Unit::Count.limit();

/// The name of each field, and the largest number that it may hold.
const ABOUT: [(&str, i64); FIELDS] = [
    ("job number", ANY),
    ("submit time", SECONDS),
    ("wait time", SECONDS),
    ("run time", SECONDS),
    ("allocated processors", PROCESSORS),
    ("average CPU time", SECONDS),
    ("used memory", ANY),
    ("requested processors", PROCESSORS),
    ("requested time", SECONDS),
    ("requested memory", ANY),
    ("status", ANY),
    ("user", ANY),
    ("group", ANY),
    ("executable", ANY),
    ("queue", ANY),
    ("partition", ANY),
    ("preceding job", ANY),
    ("think time", SECONDS),
];

/// The values of [`Field::Status`].
pub(super) mod status {
    pub const FAILED: i64 = 0;
    pub const COMPLETED: i64 = 1;
    pub const PART_CONTINUED: i64 = 2;
    pub const PART_COMPLETED: i64 = 3;
    pub const PART_FAILED: i64 = 4;
    pub const CANCELLED: i64 = 5;
}

/// The digits that `bytes` begin with, and their count. Lengths are hard to predict, so nothing branches on them.
#[inline]
fn eight_digits(bytes: &[u8; 8]) -> (i64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(*bytes) ^ (EACH * u64::from(b'0'));
    let others = (values | values.wrapping_add(EACH * (128 - 10))) & (EACH * 128);
    let count = others.trailing_zeros() / 8;
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, count as usize)
}

#[derive(Clone, Default)]
pub(super) struct Record {
    whole: [i64; FIELDS],
    millionths: [i32; FIELDS],
}

impl Record {
    /// Reads a line into this record, and gives back what follows the last field.
    #[inline]
    pub fn parse<'a>(&mut self, line: &'a [u8]) -> Result<&'a [u8]> {
        self.millionths = [0; FIELDS];
        let mut rest = line;
        for (field, (_, largest)) in ABOUT.iter().enumerate() {
            if let [b'-', b'1', b' ', after @ ..] = rest {
                (self.whole[field], rest) = (-1, after);
                continue;
            }
            while let [b' ' | b'\t', after @ ..] = rest {
                rest = after;
            }
            let (mut number, mut digits) = rest.first_chunk().map_or((0, 0), eight_digits);
            while let Some(digit @ b'0'..=b'9') = rest.get(digits) {
                number = number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
                digits += 1;
            }
            match &rest[digits..] {
                [b' ', after @ ..] if digits < 18 && number <= *largest => {
                    (self.whole[field], rest) = (number, after)
                }
                [b'-', b'1', after @ ..] if digits == 0 && matches!(after, [] | [b' ', ..]) => {
                    (self.whole[field], rest) = (-1, after)
                }
                _ => rest = self.parse_any(field, rest)?,
            }
        }
        Ok(rest.trim_ascii())
    }

    /// Reads a field that is not a plain whole number followed by a space.
    fn parse_any<'a>(&mut self, field: usize, rest: &'a [u8]) -> Result<&'a [u8]> {
        let (text, after) =
            rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        let (name, largest) = ABOUT[field];
        let refuse = |problem: String, hint: &str| {
            Err(Error::input(problem).in_field(format!("field {} ({name})", field + 1)).hint(hint))
        };
        let exact =
            decimal::parse(text, 6).map(|it| (it.div_euclid(1_000_000), it.rem_euclid(1_000_000) as i32));
        match exact.or_else(|| Some((decimal::parse(text, 0)?, 0))) {
            Some(number) if number.0 <= largest => (self.whole[field], self.millionths[field]) = number,
            _ if text.is_empty() => {
                let problem = format!("the line ends after {field} of SWF's {FIELDS} fields");
                return refuse(
                    problem,
                    "if the file was cut short, copy it again; else write -1 for what is unknown",
                );
            }
            _ if decimal::parse_float(text).is_some() => {
                return refuse(
                    format!("{} is out of range", Error::quote(text)),
                    &format!("write at most {largest}"),
                );
            }
            _ => {
                return refuse(
                    format!("{} is not a number", Error::quote(text)),
                    "write a number, or -1 for unknown",
                );
            }
        }
        Ok(after)
    }

    #[inline]
    pub fn number(&self, field: Field) -> Option<i64> {
        Some(self.whole[field as usize]).filter(|whole| *whole >= 0)
    }

    #[inline]
    pub fn seconds(&self, field: Field) -> Option<Duration> {
        Some(Duration(self.number(field)? * 1_000_000 + i64::from(self.millionths[field as usize])))
    }

    /// A number of processors, unless it is none.
    #[inline]
    pub fn processors(&self, field: Field) -> Option<Milli> {
        Some(Milli(self.seconds(field)?.0 / 1000)).filter(|processors| *processors > Milli::ZERO)
    }

    /// A field that may have decimals and be of any size.
    #[inline]
    pub fn float(&self, field: Field) -> Option<f64> {
        Some(self.number(field)? as f64 + f64::from(self.millionths[field as usize]) / 1e6)
    }

    /// Appends a field to a cell of the `swf_original` column.
    pub fn keep(&self, field: Field, original: &mut Vec<u8>) {
        if !original.is_empty() {
            original.push(b' ');
        }
        decimal::write::<0>(original, field as i64 + 1);
        original.push(b'=');
        decimal::write_float(original, self.float(field).unwrap_or(-1.0));
    }
}
