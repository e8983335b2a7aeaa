//! Several traces as one.

use jobtrace_model::{
    Clock, Column, Duration, Error, JobIndex, Kind, Platform, Result, Runs, Table, Trace, Unit, job,
};

use crate::repeats;

/// The traces one after another, each with the name of its file. A job that several hold counts once.
pub(crate) fn merge(parts: Vec<(String, Trace)>) -> Result<Trace> {
    let mut ends = Vec::new();
    for (_, part) in &parts {
        ends.push(ends.last().unwrap_or(&0) + part.len() as u32);
    }
    let mut trace = concatenate(parts)?;
    if ends.len() < 2 {
        return Ok(trace);
    }
    let (submit, end) = (trace.jobs.values(job::SUBMIT), trace.jobs.values(job::END));
    let (start, users) = (trace.jobs.values(job::START), trace.jobs.text(job::USER));
    let file = |row: u32| ends.partition_point(|end| *end <= row);
    let mut is_copy = vec![false; trace.len()];
    for mut rows in repeats::same_ids(&trace.jobs) {
        let key = |row: &u32| (submit.get(*row as usize), users.get(*row as usize));
        rows.sort_by_key(key);
        for alike in
            rows.chunk_by(|left, right| key(left) == key(right)).filter(|rows| key(&rows[0]).0.is_some())
        {
            let progress = |row: &&u32| (end.get(**row as usize), start.get(**row as usize));
            let best = *alike.iter().max_by_key(progress).expect("a chunk is not empty");
            alike
                .iter()
                .filter(|row| file(**row) != file(best))
                .for_each(|row| is_copy[*row as usize] = true);
        }
    }
    trace.notes.count(
        is_copy.iter().filter(|copy| **copy).count(),
        "job",
        "stood in another file too, and counted once",
    );
    Ok(trace.filter(|row| !is_copy[row]))
}

/// The traces one after another, on one clock.
pub(crate) fn concatenate(mut parts: Vec<(String, Trace)>) -> Result<Trace> {
    if parts.len() == 1 {
        return Ok(parts.remove(0).1);
    }
    let clock = share_clock(&mut parts)?;
    let mut whole =
        Trace { header: parts[0].1.header.clone(), origin: parts[0].1.origin.clone(), ..Trace::default() };
    for (name, part) in &parts {
        part.notes.iter().for_each(|note| whole.notes.add(format!("{name}: {note}")));
    }
    if let Some((name, _)) =
        parts.iter().find(|(_, part)| !std::sync::Arc::make_mut(&mut whole.power).complete(&part.power))
    {
        return Err(Error::input("another file has given these power figures")
            .in_file(name)
            .hint("give the files of one run"));
    }
    let mut stated: Vec<&Platform> = Vec::new();
    for platform in parts.iter().filter_map(|(_, part)| part.platform.as_ref()) {
        if !stated.contains(&platform) {
            stated.push(platform);
        }
    }
    let groups = || stated.iter().flat_map(|platform| &platform.groups);
    if stated.len() == 1 || !stated.is_empty() && groups().all(|group| group.cluster.is_some()) {
        whole.platform = Some(Platform { groups: groups().cloned().collect(), ..stated[0].clone() });
    } else if !stated.is_empty() {
        whole.notes.add("the files state different machines, so none is taken");
    }

    let (mut jobs, mut run_tables, mut before) = (Vec::new(), Vec::new(), 0);
    for (_, part) in &parts {
        jobs.extend(part.runs.jobs.iter().map(|job| JobIndex::of(before + job.row())));
        before += part.len();
        // A column that the runs lack has the job's values, which concatenation must not lose.
        let mut rows = part.jobs.take(&part.runs.jobs.iter().map(|job| job.0).collect::<Vec<_>>());
        part.runs.rows.columns().for_each(|(name, column)| rows.set(name, column.clone()));
        run_tables.push(rows);
    }
    whole.jobs = Table::concat(&parts.iter().map(|(_, part)| &part.jobs).collect::<Vec<_>>());
    if !jobs.is_empty() {
        whole.runs = Runs { jobs, rows: Table::concat(&run_tables.iter().collect::<Vec<_>>()) };
    }
    whole.change_tables(|table| {
        table.clock = clock.clone();
        table.sort_columns(job::position);
    });
    Ok(whole)
}

/// Moves the traces onto the clock of the first that has times.
fn share_clock(parts: &mut [(String, Trace)]) -> Result<Clock> {
    let is_time = |column: &Column| column.kind() == Kind::Numbers(Unit::Time);
    let mut timed =
        parts.iter_mut().filter(|(_, part)| part.jobs.columns().any(|(_, column)| is_time(column)));
    let Some((first, Trace { jobs: Table { clock, .. }, .. })) = timed.next() else {
        return Ok(Clock::default());
    };
    for (name, part) in timed {
        let walls = [&*clock, part.clock()].map(|clock| *clock == Clock::Local);
        let hint = match (clock.origin(), part.clock().origin()) {
            (None, None) => continue,
            (Some(ours), Some(theirs)) if walls[0] == walls[1] => {
                shift_times(part, theirs - ours);
                continue;
            }
            (Some(_), Some(_)) => "only one has a zone; pass --timezone ZONE",
            _ => "only one has dates; convert the other with --origin DATE first",
        };
        return Err(Error::input(format!("its times are on another clock than those of {first}"))
            .in_file(name)
            .hint(hint));
    }
    Ok(clock.clone())
}

fn shift_times(trace: &mut Trace, by: Duration) {
    if by != Duration::ZERO {
        trace.change_tables(|table| table.move_times(|time| time + by));
    }
}
