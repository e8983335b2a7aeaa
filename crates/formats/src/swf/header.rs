//! The comments at the top of an SWF file, of which some are `Label: value`.

use jobtrace_model::{Clock, Milli, Platform, Time, Unit};

use super::reader;

/// The comments before the first record, less their `;`.
pub(crate) fn lines(head: &[u8]) -> Vec<String> {
    let text = |line: &[u8]| {
        String::from_utf8_lossy(line.strip_prefix(b" ").unwrap_or(line).trim_ascii_end()).into_owned()
    };
    reader::lines(head).map_while(reader::comment).map(text).collect()
}

/// Whether `line`, less its `;`, states `label`; and if so, the first word of the value.
pub(super) fn value_of<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (name, value) = line.split_once(':')?;
    name.trim().eq_ignore_ascii_case(label).then(|| value.split_whitespace().next().unwrap_or_default())
}

pub(crate) fn value<'a>(header: &'a [String], label: &str) -> Option<&'a str> {
    header.iter().find_map(|line| value_of(line, label))
}

/// A pool of `MaxProcs` processors; with none stated, each of `MaxNodes` nodes is one.
pub(super) fn platform(header: &[String]) -> Option<Platform> {
    let size = |label| value(header, label)?.parse().ok().filter(|size| *size > Milli::ZERO);
    Some(Platform::pool(Some(size("MaxProcs").or_else(|| size("MaxNodes"))?), None))
}

/// The standard has given up the numeric `TimeZone` as faulty, so only `TimeZoneString` counts.
pub(crate) fn clock(header: &[String]) -> Clock {
    let origin = value(header, "UnixStartTime").and_then(|seconds| Unit::Time.parse(seconds.as_bytes()));
    Clock::Relative {
        origin: origin.map(Time).filter(|origin| *origin != Time::seconds(-1)),
        zone: value(header, "TimeZoneString").and_then(|name| Clock::zone_named(name).ok()),
    }
}
