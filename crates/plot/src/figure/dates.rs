//! Ticks at round dates and times on the cluster's own wall clock.

use jiff::{Span, civil::DateTime};
use jobtrace_model::{Clock, Time};

use super::{
    axis::Ruler,
    ticks::{CLOCK_STEPS, DAY, MINUTE, Tick, round_step},
};

const MONTH: f64 = 30.4 * DAY;

/// `label`, with the zone where one is known.
pub(crate) fn label(label: &str, clock: &Clock) -> String {
    match clock.zone() {
        _ if *clock == Clock::Local => label.to_owned(),
        None => format!("{label} (UTC)"),
        Some(zone) => zone.iana_name().map_or_else(|| label.to_owned(), |name| format!("{label} ({name})")),
    }
}

/// Ticks at least `least` seconds apart. The larger unit stands under the first, and where it changes.
pub(super) fn ticks(clock: &Clock, ruler: &Ruler, least: f64) -> Vec<Tick> {
    let Some((first, step, [upper, lower])) =
        clock.wall(Time((ruler.low * 1e6) as i64)).and_then(|it| plan(it, least))
    else {
        return Vec::new();
    };
    let mut ticks: Vec<Tick> = Vec::new();
    let mut shown = String::new();
    for wall in first.series(step) {
        let Some(value) = clock.time_of(wall).map(Time::to_f64).filter(|it| *it <= ruler.high) else { break };
        // A time that daylight saving skips has no place of its own.
        if value >= ruler.low && clock.time_of(wall).and_then(|time| clock.wall(time)) == Some(wall) {
            let context = wall.strftime(lower).to_string();
            let below = if context == shown { String::new() } else { context.clone() };
            ticks.push(Tick { value, text: wall.strftime(upper).to_string(), below });
            shown = context;
        }
    }
    ticks
}

/// A round time no later than `begin`, the step from it, and the formats of a tick's two lines.
fn plan(begin: DateTime, least: f64) -> Option<(DateTime, Span, [&'static str; 2])> {
    let (day, year) = (begin.start_of_day(), begin.start_of_day().first_of_year());
    if let Some(seconds) = CLOCK_STEPS.into_iter().find(|step| *step >= least) {
        let steps = (begin.duration_since(day).as_secs_f64() / seconds).floor();
        let first = day.checked_add(Span::new().seconds((steps * seconds) as i64)).ok()?;
        let formats = [if seconds < MINUTE { "%H:%M:%S" } else { "%H:%M" }, "%b %-d, %Y"];
        Some((first, Span::new().seconds(seconds as i64), formats))
    } else if let Some(days) = [1, 2, 4, 7, 14].into_iter().find(|days| f64::from(*days) * DAY >= least) {
        let since_monday = if days < 7 { 0 } else { day.weekday().to_monday_zero_offset() };
        Some((
            day.checked_sub(Span::new().days(since_monday)).ok()?,
            Span::new().days(days),
            ["%b %-d", "%Y"],
        ))
    } else if let Some(months) = [1, 2, 3, 6].into_iter().find(|months| f64::from(*months) * MONTH >= least) {
        Some((year, Span::new().months(months), ["%b", "%Y"]))
    } else {
        let years = round_step(least / (12.0 * MONTH)).clamp(1.0, 5000.0) as i16;
        let first = year.with().year(year.year() - year.year().rem_euclid(years)).build().ok()?;
        Some((first, Span::new().years(years), ["%Y", ""]))
    }
}
