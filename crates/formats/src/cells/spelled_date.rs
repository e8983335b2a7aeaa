//! Dates in any spelling that holds a year, a month and a day.

use jiff::{
    civil::{Date, DateTime, Time},
    tz::Offset,
};

use super::{Order, parse_digits};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Why a text gives no date.
pub(super) enum Fault {
    NoDate,
    /// The day and the month could be either way round.
    Either,
}

/// The wall-clock reading, and the offset from UTC if the text has one.
pub(super) fn parse(text: &str, order: Option<Order>) -> Result<(DateTime, Option<Offset>), Fault> {
    let parts = Parts::of(text).ok_or(Fault::NoDate)?;
    let number = |digits: &str| parse_digits(digits.as_bytes()).ok_or(Fault::NoDate);
    let (year, month, day) = match (&parts.numbers[..], parts.month) {
        (&[year, day], Some(month)) if year.len() == 4 => (year, month, number(day)?),
        (&[day, year], Some(month)) => (year, month, number(day)?),
        (&[all], None) if all.len() == 8 => (&all[..4], number(&all[4..6])?, number(&all[6..])?),
        (&[year, month, day], None) if year.len() == 4 => (year, number(month)?, number(day)?),
        (&[first, second, year], None) => {
            let (first, second) = (number(first)?, number(second)?);
            match order {
                _ if parts.dotted => (year, second, first),
                Some(Order::MonthFirst) => (year, first, second),
                // With a short year, 20/04/25 could begin with the year.
                _ if year.len() == 2 => return Err(Fault::Either),
                Some(Order::DayFirst) => (year, second, first),
                None if first == second => (year, first, second),
                None => return Err(Fault::Either),
            }
        }
        _ => return Err(Fault::NoDate),
    };
    let year = match (year.len(), number(year)?) {
        (2, year) => year + if year < 69 { 2000 } else { 1900 },
        (4, year) => year,
        _ => return Err(Fault::NoDate),
    };
    let date = || Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok();
    Ok((date().ok_or(Fault::NoDate)?.to_datetime(parts.time.unwrap_or_default()), parts.offset))
}

#[derive(Default)]
struct Parts<'a> {
    numbers: Vec<&'a str>,
    dotted: bool,
    month: Option<i64>,
    time: Option<Time>,
    offset: Option<Offset>,
}

fn take<'a>(rest: &mut &'a str, keep: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|letter| !keep(letter)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn digits<'a>(rest: &mut &'a str) -> &'a str {
    take(rest, |letter| letter.is_ascii_digit())
}

impl<'a> Parts<'a> {
    fn of(mut rest: &'a str) -> Option<Self> {
        let mut parts = Self::default();
        while let Some(first) = rest.chars().next() {
            let dated = parts.numbers.len() + usize::from(parts.month.is_some()) == 3
                || matches!(parts.numbers[..], [all] if all.len() == 8);
            match first {
                '0'..='9' => {
                    let number = digits(&mut rest);
                    if number.len() == 14 {
                        parts.numbers.push(&number[..8]);
                        parts.read_time(&number[8..], &mut rest)?;
                    } else if dated || rest.starts_with(':') {
                        parts.read_time(number, &mut rest)?;
                    } else {
                        parts.numbers.push(number);
                        parts.dotted |= rest.starts_with('.') && parts.numbers.len() == 1;
                    }
                }
                '+' | '-' if parts.time.is_some() && dated => {
                    rest = &rest[1..];
                    let digits =
                        take(&mut rest, |letter| letter.is_ascii_digit() || letter == ':').replace(':', "");
                    let (hours, minutes) = digits.split_at(digits.len().min(2));
                    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
                    let seconds = hours.parse::<i32>().ok()? * 3600 + i32::from(minutes) * 60;
                    parts.offset =
                        Some(Offset::from_seconds(if first == '-' { -seconds } else { seconds }).ok()?);
                }
                'A'..='Z' | 'a'..='z' => {
                    parts.read_word(take(&mut rest, |letter| letter.is_ascii_alphabetic()))?
                }
                ' ' | ',' | '-' | '/' | '.' | '_' | '\u{a0}' | '\u{202f}' => rest = &rest[first.len_utf8()..],
                _ => return None,
            }
        }
        Some(parts)
    }

    fn read_time(&mut self, first: &'a str, rest: &mut &'a str) -> Option<()> {
        let mut fields = match first.len() {
            6 => vec![&first[..2], &first[2..4], &first[4..]],
            _ => vec![first],
        };
        while fields.len() < 3 && rest.starts_with([':', '.']) {
            *rest = &rest[1..];
            fields.push(digits(rest));
        }
        let mut nanoseconds = 0;
        if rest.starts_with(['.', ',']) && rest[1..].starts_with(|letter: char| letter.is_ascii_digit()) {
            *rest = &rest[1..];
            nanoseconds = format!("{:0<9.9}", digits(rest)).parse().ok()?;
        }
        let second = fields.get(2).map_or(Some(0), |second| second.parse().ok())?;
        let time =
            Time::new(fields[0].parse().ok()?, fields.get(1)?.parse().ok()?, second, nanoseconds).ok()?;
        self.time.replace(time).is_none().then_some(())
    }

    fn read_word(&mut self, word: &str) -> Option<()> {
        let lower = word.to_ascii_lowercase();
        let begins = |name: &&str| lower.len() >= 3 && name.to_ascii_lowercase().starts_with(&lower);
        match lower.as_str() {
            "t" | "st" | "nd" | "rd" | "th" | "at" => {}
            "z" | "utc" | "gmt" => self.offset = Some(Offset::UTC),
            "am" | "pm" => {
                let hour = Some(self.time?.hour()).filter(|hour| *hour <= 12)? % 12;
                self.time =
                    Some(self.time?.with().hour(hour + if lower == "pm" { 12 } else { 0 }).build().ok()?);
            }
            _ if jobtrace_model::derived::WEEKDAYS.iter().any(begins) => {}
            _ => match MONTHS.iter().position(begins) {
                Some(month) => self.month = Some(month as i64 + 1),
                // An abbreviation such as CST names several zones, so the time is taken as written.
                None => {
                    (self.time.is_some() && word.len() <= 5 && word.ends_with(['T', 'K'])).then_some(())?
                }
            },
        }
        Some(())
    }
}
