//! How Slurm spells its values, and the macro that declares a record of them.

use jiff::civil::DateTime;

use super::Tres;
use crate::Duration;

/// One way of writing a value. `parse` undoes `show`.
pub(super) trait Syntax {
    type Value;
    /// What a value should look like, to follow "write".
    fn expected() -> String;
    fn parse(text: &str) -> Option<Self::Value>;
    fn show(value: &Self::Value) -> String;
}

/// The words by which Slurm's files and commands say that there is no value.
pub fn is_unset(text: &str) -> bool {
    ["", "(null)", "n/a", "none", "unlimited", "infinite", "-1"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(text))
}

macro_rules! syntax {
    ($($name:ident: $value:ty = $expected:literal, $parse:expr, $show:expr;)*) => {$(
        pub(super) struct $name;

        impl Syntax for $name {
            type Value = $value;
            fn expected() -> String {
                $expected.to_owned()
            }
            fn parse(text: &str) -> Option<$value> {
                let parse: fn(&str) -> Option<$value> = $parse;
                parse(text)
            }
            fn show(value: &$value) -> String {
                let show: fn(&$value) -> String = $show;
                show(value)
            }
        }
    )*};
}

syntax! {
    Count: u32 = "a whole number", count, u32::to_string;
    Positive: u32 = "a whole number above 0", |text| count(text).filter(|it| *it > 0), u32::to_string;
    Factor: f64 = "a number", |text| text.parse().ok().filter(|it| (0.0..1e12).contains(it)), f64::to_string;
    Seconds: Duration = "whole seconds", |text| Some(Duration::seconds(count(text)?.into())), show_seconds;
    Period: Duration = "whole seconds above 0",
        |text| Seconds::parse(text).filter(|it| it.0 > 0), show_seconds;
    Minutes: Duration = "minutes, hours:minutes:seconds or days-hours", time, show_time;
    Flag: bool = "YES or NO", flag, |flag| if *flag { "YES" } else { "NO" }.to_owned();
    Name: String = "a name", |text| Some(text.to_owned()), String::clone;
    Names: Vec<String> = "names with commas between", |text| Some(list(text)), |names| names.join(",");
    Amounts: Tres = "amounts such as cpu=64,mem=1T,gres/gpu=8", Tres::amounts, Tres::to_string;
    Weights: Tres = "weights such as CPU=1,Mem=0.25G,GRES/gpu=8", Tres::weights, Tres::to_string;
    Date: DateTime = "a date such as 2024-03-01T08:00:00", |text| text.parse().ok(), DateTime::to_string;
    Share: Option<u32> = "a whole number or `parent`",
        |text| if text.eq_ignore_ascii_case("parent") { Some(None) } else { count(text).map(Some) },
        |share| share.map_or("parent".to_owned(), |share| share.to_string());
    // `FORCE:4` says how many jobs may share a CPU; only `EXCLUSIVE` is modeled.
    Sharing: String = "NO, YES, FORCE or EXCLUSIVE",
        |text| {
            let (word, jobs) = text.split_once(':').unwrap_or((text, "1"));
            let known = ["no", "yes", "force", "exclusive"].iter().any(|it| it.eq_ignore_ascii_case(word));
            (known && count(jobs).is_some()).then(|| text.to_ascii_uppercase())
        },
        String::clone;
}

/// A value that may be absent, or unlimited.
pub(super) struct Maybe<S>(S);

impl<S: Syntax> Syntax for Maybe<S> {
    type Value = Option<S::Value>;
    fn expected() -> String {
        S::expected()
    }
    fn parse(text: &str) -> Option<Self::Value> {
        if is_unset(text) { Some(None) } else { S::parse(text).map(Some) }
    }
    fn show(value: &Self::Value) -> String {
        value.as_ref().map_or("NONE".to_owned(), S::show)
    }
}

/// The known words of a setting, in any letter case. A plugin's name may lack its `kind/`.
pub(super) trait Vocabulary {
    const WORDS: &'static [&'static str];

    fn find(text: &str) -> Option<&'static str> {
        let is = |word: &str| word.eq_ignore_ascii_case(text);
        Self::WORDS.iter().copied().find(|word| is(word) || word.split_once('/').is_some_and(|it| is(it.1)))
    }
}

/// One word of a vocabulary.
pub(super) struct OneOf<V>(V);

impl<V: Vocabulary> Syntax for OneOf<V> {
    type Value = &'static str;
    fn expected() -> String {
        format!("one of {}", V::WORDS.join(", "))
    }
    fn parse(text: &str) -> Option<&'static str> {
        V::find(if text == "(null)" { "none" } else { text })
    }
    fn show(value: &&'static str) -> String {
        (*value).to_owned()
    }
}

/// Any words of a vocabulary.
pub(super) struct SomeOf<V>(V);

impl<V: Vocabulary> Syntax for SomeOf<V> {
    type Value = Vec<&'static str>;
    fn expected() -> String {
        format!("any of {}", V::WORDS.join(", "))
    }
    fn parse(text: &str) -> Option<Self::Value> {
        let mut words = list(text).iter().map(|word| V::find(word)).collect::<Option<Vec<_>>>()?;
        words.sort_unstable();
        Some(words)
    }
    fn show(value: &Self::Value) -> String {
        if value.is_empty() { "NONE".to_owned() } else { value.join(",") }
    }
}

macro_rules! vocabularies {
    ($($name:ident = $words:expr;)*) => {$(
        struct $name;

        impl super::syntax::Vocabulary for $name {
            const WORDS: &'static [&'static str] = &$words;
        }
    )*};
}
pub(super) use vocabularies;

/// Declares a struct of settings, each with its syntax, default and names. The first name is the
/// one that is written.
macro_rules! record {
    ($(#[$doc:meta])* $record:ident {
        $($field:ident: $value:ty = $default:expr, $syntax:ty, [$name:literal $(, $alias:literal)*], $about:literal;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $record {
            $(#[doc = concat!("`", $name, "`: ", $about, ".")] pub $field: $value,)*
        }

        impl Default for $record {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl super::Record for $record {
            const NAMES: &'static [&'static str] = &[$($name),*];

            fn set(&mut self, key: &str, value: &str) -> crate::Result<bool> {
                use super::syntax::Syntax;
                $(if [$name $(, $alias)*].iter().any(|name| name.eq_ignore_ascii_case(key)) {
                    self.$field = <$syntax>::parse(value.trim()).ok_or_else(|| {
                        crate::Error::input(format!("{} is not a value for {}", crate::Error::quote(value), $name))
                            .hint(format!("write {}", <$syntax>::expected()))
                    })?;
                    return Ok(true);
                })*
                Ok(false)
            }

            fn entries(&self) -> Vec<(&'static str, String)> {
                use super::syntax::Syntax;
                vec![$(($name, <$syntax>::show(&self.$field))),*]
            }
        }
    };
}
pub(super) use record;

/// Commas separate the items; so does `+`, since a policy's own settings are separated by commas.
fn list(text: &str) -> Vec<String> {
    let items = text.split([',', '+']).map(str::trim);
    items.filter(|item| !is_unset(item) && !item.eq_ignore_ascii_case("all")).map(str::to_owned).collect()
}

fn count(text: &str) -> Option<u32> {
    match text.strip_suffix(['k', 'K']) {
        Some(thousands) => thousands.parse::<u32>().ok()?.checked_mul(1024),
        None => text.parse().ok(),
    }
}

fn flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "" | "yes" | "true" | "up" | "1" => Some(true),
        "no" | "false" | "down" | "0" => Some(false),
        _ => None,
    }
}

/// Minutes, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
fn time(text: &str) -> Option<Duration> {
    let number = |text: &str| text.parse::<u32>().ok().map(i64::from);
    let (days, rest) = match text.split_once('-') {
        Some((days, rest)) => (Some(number(days)?), rest),
        None => (None, text),
    };
    let parts = rest.split(':').map(number).collect::<Option<Vec<_>>>()?;
    let units: &[i64] = if days.is_some() || parts.len() == 3 { &[3600, 60, 1] } else { &[60, 1] };
    let seconds: i64 = parts.iter().zip(units).map(|(part, unit)| part * unit).sum();
    let seconds = days.unwrap_or(0) * 86_400 + seconds;
    (parts.len() <= 3 && seconds < 1 << 36).then(|| Duration::seconds(seconds))
}

fn show_seconds(length: &Duration) -> String {
    (length.0 / Duration::SECOND.0).to_string()
}

fn show_time(length: &Duration) -> String {
    let seconds = length.0 / Duration::SECOND.0;
    let clock = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    if seconds < 86_400 { clock } else { format!("{}-{clock}", seconds / 86_400) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_read() {
        let cases = [("90", 5400), ("10:30", 630), ("1:00:05", 3605), ("7-0", 604_800), ("1-2:03", 93_780)];
        for (text, seconds) in cases {
            let length = Duration::seconds(seconds);
            assert_eq!((time(text), time(&show_time(&length))), (Some(length), Some(length)), "{text}");
        }
        assert_eq!(["1h", "1:2:3:4", "-5", ""].map(time), [None; 4]);
    }
}
