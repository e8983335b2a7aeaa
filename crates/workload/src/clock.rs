//! Moving a trace to another clock.

use std::sync::Arc;

use jobtrace_model::{Clock, Duration, Error, Result, Time, Trace, job};

/// Replaces every time that a trace holds, in its jobs or elsewhere.
fn move_times(trace: &mut Trace, to: impl Fn(Time) -> Time + Sync) {
    trace.change_tables(|table| table.move_times(&to));
    move_platform(trace, &to);
    Arc::make_mut(&mut trace.power).move_times(&to);
    let window = trace.window.since.iter_mut().chain(&mut trace.window.until);
    window.filter(|time| **time != Time::NEVER).for_each(|time| *time = to(*time));
}

/// Replaces the times at which the platform changes.
pub(crate) fn move_platform(trace: &mut Trace, to: impl Fn(Time) -> Time) {
    trace.platform.iter_mut().for_each(|platform| platform.change_times(&to));
}

fn set_clock(trace: &mut Trace, clock: &Clock) {
    trace.change_tables(|table| table.clock = clock.clone());
}

/// Says where the cluster stands. Wall-clock readings become the times that they were there.
pub fn set_zone(trace: &mut Trace, name: &str) -> Result<()> {
    let zone = Some(Clock::zone_named(name)?);
    let clock = match trace.clock() {
        Clock::Relative { origin, .. } => Clock::Relative { origin: *origin, zone },
        Clock::Utc { .. } | Clock::Local => Clock::Utc { zone },
    };
    if *trace.clock() == Clock::Local {
        move_times(trace, |time| {
            Clock::Local.wall(time).and_then(|wall| clock.time_of(wall)).unwrap_or(time)
        });
    }
    set_clock(trace, &clock);
    Ok(())
}

/// Gives a relative clock the Unix time of its zero.
pub fn set_origin(trace: &mut Trace, origin: Time) -> Result<()> {
    if !trace.clock().is_relative() {
        return Err(Error::usage("this trace has dates already").hint("leave out --origin"));
    }
    set_clock(trace, &Clock::Relative { origin: Some(origin), zone: trace.clock().zone().cloned() });
    Ok(())
}

/// Moves to a relative clock on which the first submit in the window is at `first`. Dates stay known.
pub fn rebase(trace: &mut Trace, first: Duration) {
    let earliest = |key| trace.jobs.values(key).known().filter(|time| trace.window.contains(*time)).min();
    let Some(earliest) = earliest(job::SUBMIT).or_else(|| earliest(job::START)) else { return };
    count_from(trace, earliest - first);
}

/// Puts the trace on a relative clock whose 0 is `zero`. Its times keep their dates.
pub fn count_from(trace: &mut Trace, zero: Time) {
    let shift = zero - Time::ZERO;
    let origin = trace.clock().origin().map(|origin| origin + shift);
    move_times(trace, |time| time - shift);
    set_clock(trace, &Clock::Relative { origin, zone: trace.clock().zone().cloned() });
}
