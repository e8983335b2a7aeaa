//! What every reader fills: one job at a time, with the times that a log leaves out worked out.

use jobtrace_model::{
    Bytes, Clock, Duration, Error, Key, Kind, Milli, Notes, Quantity, Result, Slot, State, States,
    TableBuilder, Text, Time, Trace, job,
};

use rayon::prelude::*;

use crate::{
    ParseOptions,
    cells::{Dates, Form},
};

/// These are read whatever is wanted, since any use of a trace may depend on them.
const ALWAYS: [&str; 9] = ["state", "submit", "start", "end", "runtime", "elapsed", "cpus", "gpus", "run"];

macro_rules! parts {
    (stored { $($part:ident: $quantity:ident = $key:ident,)* } passing { $($(#[$doc:meta])* $aid:ident: $cells:ident,)* }) => {
        /// The figures of one job or run that depend on each other.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub(crate) struct Job {
            $(pub $part: Option<$quantity>,)*
            $($(#[$doc])* pub $aid: Option<$cells>,)*
            pub state: Option<State>,
        }

        /// Names a figure of a [`Job`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(non_camel_case_types)]
        pub(crate) enum Part { $($part,)* $($aid,)* }

        impl Part {
            /// The part that a column of this name fills, and what it holds.
            pub fn named(name: &str) -> Option<(Self, Kind)> {
                [$((job::$key.name, Self::$part, $quantity::UNIT),)* $((stringify!($aid), Self::$aid, $cells::UNIT),)*]
                    .into_iter()
                    .find_map(|(known, part, unit)| (known == name).then_some((part, Kind::Numbers(unit))))
            }
        }

        impl Job {
            #[inline]
            pub fn set(&mut self, part: Part, raw: i64) {
                match part {
                    $(Part::$part => self.$part = Some($quantity::from_raw(raw)),)*
                    $(Part::$aid => self.$aid = Some($cells::from_raw(raw)),)*
                }
            }
        }

        #[derive(Clone)]
        struct Slots { $($part: Option<Slot>,)* }

        impl Slots {
            fn new(rows: &mut TableBuilder, options: &ParseOptions) -> Self {
                Self { $($part: is_needed(job::$key.name, options).then(|| rows.declare_key(job::$key)),)* }
            }

            #[inline]
            fn store(&self, job: &Job, rows: &mut TableBuilder) {
                $(if let (Some(slot), Some(value)) = (self.$part, job.$part) {
                    rows.number(slot, value);
                })*
            }
        }
    };
}

parts! {
    stored {
        submit: Time = SUBMIT,
        eligible: Time = ELIGIBLE,
        start: Time = START,
        end: Time = END,
        runtime: Duration = RUNTIME,
        elapsed: Duration = ELAPSED,
        time_limit: Duration = TIME_LIMIT,
        cpus: Milli = CPUS,
        gpus: Milli = GPUS,
        memory: Bytes = MEMORY,
        nodes: i64 = NODES,
        instances: i64 = INSTANCES,
        requested_cpus: Milli = REQUESTED_CPUS,
        requested_gpus: Milli = REQUESTED_GPUS,
        requested_memory: Bytes = REQUESTED_MEMORY,
    }
    passing {
        /// Gives the start, where a log has none.
        wait: Duration,
        /// The share of each of its GPUs, for a dialect to work with.
        gpu_share: Milli,
    }
}

/// Whether the column `name` is to be stored.
pub(crate) fn is_needed(name: &str, options: &ParseOptions) -> bool {
    ALWAYS.contains(&name) || options.wants(name)
}

/// The rows whose times do not agree.
#[derive(Clone, Copy, Default)]
struct Oddities {
    /// Rows with a start, an end and a run time, and those of them whose run time is far from fitting.
    timed: usize,
    overlong: usize,
    backward: usize,
    early: usize,
    /// Running jobs of which the log does not say for how long.
    open: usize,
}

/// Builds a trace row by row, perhaps as one of several pieces.
#[derive(Clone)]
pub(crate) struct Jobs {
    pub rows: TableBuilder,
    pub dates: Dates,
    slots: Slots,
    state: Slot,
    /// For each [`Form`], the first line with a time written so.
    forms: [u64; 3],
    oddities: Oddities,
    /// How many of each noun a note is to be about, with the rest of that note.
    counts: Vec<(usize, &'static str, &'static str)>,
}

impl Jobs {
    pub fn new(options: &ParseOptions, dates: Dates) -> Self {
        let mut rows = TableBuilder::default();
        let (slots, state) = (Slots::new(&mut rows, options), rows.declare(job::STATE.name, Kind::Text));
        Self {
            rows,
            dates,
            slots,
            state,
            forms: [u64::MAX; 3],
            oddities: Oddities::default(),
            counts: Vec::new(),
        }
    }

    /// Declares a column of text or ids, if it is wanted.
    pub fn text_slot(&mut self, key: Key<Text>, options: &ParseOptions) -> Option<Slot> {
        let kind = job::field(key.name).map_or(Kind::Text, |field| field.kind);
        options.wants(key.name).then(|| self.rows.declare(key.name, kind))
    }

    /// Declares those of these columns that are wanted: ours with their kinds, and others as text.
    pub fn slots<const N: usize>(
        &mut self,
        names: [&'static str; N],
        options: &ParseOptions,
    ) -> [Option<Slot>; N] {
        names.map(|name| self.text_slot(Key::new(name), options))
    }

    /// Sets a cell of a column of numbers.
    #[inline]
    pub fn number(&mut self, slot: Option<Slot>, value: Option<impl Quantity>) {
        if let Some((slot, value)) = slot.zip(value) {
            self.rows.number(slot, value);
        }
    }

    /// If `holds`, counts one more for the note "N `noun`s `rest`".
    #[inline]
    pub fn count(&mut self, holds: bool, noun: &'static str, rest: &'static str) {
        if holds {
            self.add_count((1, noun, rest));
        }
    }

    fn add_count(&mut self, more: (usize, &'static str, &'static str)) {
        match self.counts.iter_mut().find(|known| known.2 == more.2) {
            Some(known) => known.0 += more.0,
            None => self.counts.push(more),
        }
    }

    /// Sets a cell of a column of text or ids.
    #[inline]
    pub fn text(&mut self, slot: Option<Slot>, word: &[u8]) {
        if let Some(slot) = slot {
            self.rows.text(slot, word);
        }
    }

    /// Sets the state to a word that has no [`State`].
    pub fn own_state(&mut self, word: &[u8]) {
        self.rows.text(self.state, &word.to_ascii_lowercase());
    }

    /// Records how a time on this line was written.
    #[inline]
    pub fn saw(&mut self, form: Form, line: u64) {
        self.forms[form as usize] = self.forms[form as usize].min(line);
    }

    /// Completes a job and ends its row.
    #[inline]
    pub fn push(&mut self, job: &mut Job) {
        if self.dates.met_fold {
            self.unfold(job);
        }
        self.complete(job);
        self.slots.store(job, &mut self.rows);
        if let Some(state) = job.state {
            self.rows.state(self.state, state);
        }
        self.rows.end_row();
    }

    #[inline]
    fn complete(&mut self, job: &mut Job) {
        if job.start.is_none() {
            let from_end = job.end.zip(job.runtime).map(|(end, runtime)| end - runtime);
            job.start = job.submit.zip(job.wait).map(|(submit, wait)| submit + wait).or(from_end);
        }
        match (job.start, job.end, job.runtime) {
            (Some(start), Some(end), Some(runtime)) => {
                self.oddities.timed += usize::from(runtime > Duration::MINUTE);
                self.oddities.overlong +=
                    usize::from(runtime > Duration::MINUTE && runtime.0 / 10 > (end - start).0);
            }
            (Some(start), None, Some(runtime)) => job.end = Some(start + runtime),
            (Some(start), Some(end), None) if end >= start => job.runtime = Some(end - start),
            (Some(_), Some(_), None) => self.oddities.backward += 1,
            (Some(_), None, None) if job.state == Some(State::Running) => {
                self.oddities.open += usize::from(job.elapsed.is_none())
            }
            _ => {}
        }
        self.oddities.early += usize::from(job.start.is_some() && job.start < job.submit);
        job.cpus = job.cpus.or(job.requested_cpus);
        job.gpus = job.gpus.or(job.requested_gpus);
        job.memory = job.memory.or(job.requested_memory);
    }

    /// Of the two readings of an hour that the clocks repeat, picks those that keep the times in order
    /// and fit the run time best.
    #[cold]
    fn unfold(&mut self, job: &mut Job) {
        self.dates.met_fold = false;
        let readings = (0..16).map(|later: u8| {
            let mut times = [job.submit, job.eligible, job.start, job.end];
            for (_, time) in times.iter_mut().enumerate().filter(|(at, _)| later & (8 >> at) != 0) {
                *time = time.and_then(|time| self.dates.repeat_of(time)).or(*time);
            }
            times
        });
        let misfit = |times: &[Option<Time>; 4]| {
            let length = times[2]
                .zip(times[3])
                .zip(job.runtime)
                .map(|((start, end), run)| (end - start - run).0.abs());
            (!times.iter().flatten().is_sorted(), length)
        };
        [job.submit, job.eligible, job.start, job.end] =
            readings.min_by_key(misfit).expect("there are 16 readings");
    }

    pub fn drain(&mut self, piece: &mut Self) {
        self.rows.drain(&mut piece.rows);
        piece.counts.drain(..).for_each(|count| self.add_count(count));
        self.forms = [0, 1, 2].map(|form| self.forms[form].min(piece.forms[form]));
        let (ours, theirs) = (&mut self.oddities, std::mem::take(&mut piece.oddities));
        ours.timed += theirs.timed;
        ours.overlong += theirs.overlong;
        ours.backward += theirs.backward;
        ours.early += theirs.early;
        ours.open += theirs.open;
    }

    fn clock(&self) -> Result<Clock> {
        let zone = self.dates.zone().cloned();
        let mut lines = self.forms;
        lines.sort_unstable();
        let mixed = |problem: &str, hint: &str| Err(Error::input(problem).at_line(lines[1]).hint(hint));
        match self.forms.map(|line| line < u64::MAX) {
            [_, false, false] => Ok(Clock::Relative { origin: None, zone }),
            [false, true, false] => Ok(Clock::Local),
            [false, false, true] => Ok(Clock::Utc { zone }),
            [false, true, true] => {
                mixed("some times have a zone and some have none", "pass --timezone ZONE for the latter")
            }
            [true, ..] => mixed("some times are dates and some are plain numbers", "write them all one way"),
        }
    }

    /// The trace, with a job for each row.
    pub fn finish(self, mut notes: Notes) -> Result<Trace> {
        let (clock, Oddities { timed, overlong, backward, early, open }) = (self.clock()?, self.oddities);
        if overlong > timed / 2 {
            return Err(Error::input("most run times are over ten times as long as from start to end").hint(
                "give their units, as in --map runtime=duration:ms; if a spreadsheet made day numbers of the \
                 dates, save them as text",
            ));
        }
        let remedy =
            if clock == Clock::Local { "; if the clocks were put back, pass --timezone" } else { "" };
        notes.count(
            backward,
            "job",
            format_args!("ended before starting, so the run time is unknown{remedy}"),
        );
        notes.count(early, "job", format_args!("started before being submitted{remedy}"));
        self.counts.iter().for_each(|(count, noun, rest)| notes.count(*count, noun, rest));
        let mut trace = Trace { notes, ..Trace::new(self.rows.finish(clock)) };
        if open > 0 {
            run_until_last_time(&mut trace, |elapsed| elapsed.is_none());
        }
        trace.jobs.sort_columns(job::position);
        let submit = trace.jobs.values(job::SUBMIT);
        let edges = submit.known().next().zip(submit.known().next_back());
        if let Some((first, last)) = edges
            && let years @ 50.. = (last - first).0.saturating_abs() / (365 * Duration::DAY.0)
            && trace.clock().is_relative()
        {
            trace.notes.add(format!(
                "the submit times span {years} years; if they are not in that unit, give theirs, as in --map submit=arrival:us"
            ));
        }
        Ok(trace)
    }
}

/// Has the running jobs whose elapsed time `picks` accepts hold their resources until the log's last
/// time, at least.
pub(crate) fn run_until_last_time(trace: &mut Trace, picks: impl Fn(Option<Duration>) -> bool) {
    let [submit, start, end] = [job::SUBMIT, job::START, job::END].map(|key| trace.jobs.values(key));
    let (states, elapsed) = (States::of(&trace.jobs), trace.jobs.values(job::ELAPSED));
    let is_open = |row: &usize| {
        end.get(*row).is_none() && states.get(*row) == Some(State::Running) && picks(elapsed.get(*row))
    };
    let open: Vec<usize> = (0..trace.len()).filter(is_open).collect();
    if !open.is_empty() {
        let last =
            [submit, start, end].par_iter().filter_map(|times| times.known().max()).max().unwrap_or_default();
        let longer = |row: usize| Some((row, elapsed.get(row).max(Some(last - start.get(row)?))));
        let cells: Vec<_> = open.into_iter().filter_map(longer).collect();
        trace.jobs.edit(job::ELAPSED, cells);
    }
}
