//! Stretching the times between arrivals, to change the load.

use jobtrace_model::{Duration, Error, Origin, Resource, Result, Time, Trace, Unit, job};
use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

use crate::clock::move_platform;

/// The offered load over the covered period, on the more loaded of CPUs and GPUs.
pub fn offered_load(trace: &Trace) -> Option<(Resource, f64)> {
    let arrivals = trace.covered_period()?.arrivals;
    let load = |resource| Some((resource, trace.offered_load(resource, arrivals)?));
    [Resource::Cpus, Resource::Gpus]
        .into_iter()
        .filter_map(load)
        .max_by(|left, right| left.1.total_cmp(&right.1))
}

/// The jobs submitted in the window, with the times between their submissions multiplied by `factor`.
///
/// The recorded schedule no longer holds, so starts, ends and allocations go. A job's other times
/// keep their distance from its submission, and changes of capacity move with the arrivals.
pub fn stretch(trace: &Trace, factor: f64) -> Result<Trace> {
    let mut trace = trace.submitted().into_owned();
    let submits = trace.jobs.values(job::SUBMIT);
    let (first, last) = submits.known().min().zip(submits.known().max()).ok_or_else(|| {
        Error::input("no job has a submit time, so there are no arrivals to stretch").hint("leave out --load")
    })?;
    if !(0.0..Unit::Time.limit() as f64 / 4.0).contains(&((last - first).0 as f64 * factor)) {
        return Err(Error::usage("the arrivals would span thousands of years").hint("ask for a higher load"));
    }
    // Whole seconds stay whole, unless that would bunch jobs up enough to matter.
    let whole = submits.known().all(|time| time.0 % Duration::SECOND.0 == 0);
    let step = if whole && (last - first).to_f64() * factor >= 1e5 { Duration::SECOND.0 } else { 1 };
    let moved = |time: Time| {
        first
            + Duration((((time - first).0 as f64 * factor / step as f64).round() as i64).saturating_mul(step))
    };
    let shifts: Vec<Duration> =
        (0..trace.len()).map(|row| submits.get(row).map_or(Duration::ZERO, |it| moved(it) - it)).collect();
    move_platform(&mut trace, moved);
    Ok(shifted(trace, &shifts))
}

/// The jobs submitted in the window, arriving `per_minute` at the start of each minute from the first
/// submit, as PAI's simulator re-times them. They keep their order, unless a seed to `shuffle` them is given.
pub fn at_rate(trace: &Trace, per_minute: f64, shuffle: Option<u64>) -> Result<Trace> {
    if !(per_minute.is_finite() && trace.len() as f64 / per_minute < 1e9 && per_minute > 0.0) {
        return Err(Error::usage("a rate must be above 0").hint("1000 is a thousand jobs a minute"));
    }
    let mut trace = trace.submitted().into_owned();
    let submits = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<(Time, usize)> =
        (0..trace.len()).filter_map(|row| Some((submits.get(row)?, row))).collect();
    order.sort_unstable();
    let (first, mut shifts) =
        (order.first().map_or(Time::ZERO, |first| first.0), vec![Duration::ZERO; trace.len()]);
    if let Some(seed) = shuffle {
        order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
    }
    for (place, (submit, row)) in order.into_iter().enumerate() {
        shifts[row] = first + Duration::seconds((place as f64 / per_minute) as i64 * 60) - submit;
    }
    trace
        .notes
        .add(format!("jobs arrive at {per_minute} a minute; recorded starts and ends no longer apply"));
    Ok(shifted(trace, &shifts))
}

/// Moves each job by its own shift, and drops the recorded schedule.
pub(crate) fn shifted(mut trace: Trace, shifts: &[Duration]) -> Trace {
    let mut ran = vec![false; trace.len()];
    trace.runs().for_each(|run| ran[run.job.row()] = true);
    trace.jobs.edit(job::END, (0..ran.len()).filter(|row| ran[*row]).map(|row| (row, None)));
    if trace.jobs.values(job::END).known().next().is_none() {
        trace.jobs.remove(job::END.name);
    }
    trace.runs.rows.remove(job::END.name);
    trace.change_tables(|table| {
        table.retain(|name, _| ![job::START.name, job::ALLOCATION.name].contains(&name))
    });
    trace.jobs.move_rows(|row, time| time + shifts[row]);
    let jobs = &trace.runs.jobs;
    trace.runs.rows.move_rows(|row, time| time + shifts[jobs[row].row()]);
    Trace { origin: Origin::Recorded, power: Default::default(), ..trace }
}

/// Stretches arrivals, as [`stretch`] does, until [`offered_load`] is `load`.
pub fn stretch_to_load(trace: &Trace, load: f64) -> Result<Trace> {
    if !(load.is_finite() && load > 0.0) {
        return Err(Error::usage("a load must be above 0").hint("0.9 is 90% of the machine"));
    }
    let mut stretched = stretch(trace, 1.0)?;
    let (resource, before) =
        offered_load(&stretched).filter(|(_, load)| *load > 0.0).ok_or_else(|| match trace.platform {
            None => Error::input("the size of the machine is unknown, and so is the load")
                .hint("pass --cpus N, --gpus N or --platform FILE"),
            Some(_) => Error::input("this trace has no offered load to stretch").hint(
                "that takes jobs that ran, on a resource that the machine has, submitted at different times",
            ),
        })?;
    // Which edges count as empty can change with the scale, and then the load is not in proportion.
    let (mut factor, mut now) = (1.0, before);
    for _ in 0..4 {
        if (now / load - 1.0).abs() > 1e-5 {
            factor *= now / load;
            stretched = stretch(trace, factor)?;
            now = offered_load(&stretched).map_or(load, |(_, load)| load);
        }
    }
    stretched.notes.add(format!(
        "the times between arrivals were multiplied by {factor:.4}, which takes the offered load on {} from \
         {before:.3} to {now:.3}; recorded starts and ends no longer apply",
        resource.noun()
    ));
    Ok(stretched)
}

#[cfg(test)]
mod tests {
    use jobtrace_model::{Clock, Column, Milli, Platform, Table};

    use super::*;

    #[test]
    fn halving_the_load_doubles_the_gaps_and_keeps_how_long_a_job_was_held() {
        let times = |seconds: [i64; 2]| Column::of(seconds.map(|seconds| Some(Time::seconds(seconds))));
        let jobs = Table::new(2, Clock::default())
            .with("submit", times([100, 200]))
            .with("eligible", times([100, 207]))
            .with("start", times([100, 207]))
            .with("runtime", Column::of([Some(Duration::seconds(50)); 2]))
            .with("cpus", Column::of([Some(Milli::ONE); 2]));
        let mut trace = Trace::new(jobs);
        assert!(stretch_to_load(&trace, 0.5).unwrap_err().remedy().unwrap().contains("--cpus"));
        trace.platform = Some(Platform::pool(Some(Milli::ONE), None));
        let half = stretch_to_load(&trace, 0.5).unwrap();
        assert_eq!(half.jobs.column("eligible"), Some(&times([100, 307])));
        assert_eq!(half.jobs.column("start"), None);
        assert_eq!(offered_load(&half), Some((Resource::Cpus, 0.5)));
    }
}
