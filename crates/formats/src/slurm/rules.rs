//! What a row of `sacct`'s columns means.

use std::{
    io::Write,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use jobtrace_model::{Duration, Error, Kind, Milli, Result, Slot, State, Trace, Unit, job};

use super::{
    arrays::Tasks,
    tres::{self, MemoryRequest, Tres},
};
use crate::{
    ParseOptions, Source,
    cells::{Memo, is_missing, parse_digits},
    delimited::{Layout, Row},
    dialect::{Dialect, Rules, Times},
    jobs::{Job, Jobs, run_until_last_time},
};

const DIALECT: Dialect = Dialect {
    map: "name=JobName user=User|UID queue=Partition runtime=ElapsedRaw|Elapsed \
          time_limit=TimelimitRaw:min time_limit=Timelimit",
    drops: "JobID Elapsed NCPUS AllocCPUS ReqCPUS NNodes AllocNodes ReqNodes ReqMem NodeList CPUTime CPUTimeRAW",
    times: Times::Unix,
    ..Dialect::PLAIN
};

/// The command that gives all that jobtrace uses.
const COMMAND: &str = "sacct -a -X -D -P -S 2024-01-01 -E now -o JobID,JobName,User,Account,Partition,QOS,State,\
    Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,NCPUS,ReqMem,ReqTRES,AllocTRES,NodeList";
/// The most jobs that the rows of pending arrays in one file may stand for.
const MOST_TASKS: usize = 5_000_000;

/// Reads a table of `sacct`'s columns, with a row for each of its records.
pub(super) fn read(source: Source, layout: &Layout, options: &ParseOptions) -> Result<Trace> {
    let options = &options.also_wanting(&[job::ID.name, job::CLUSTER.name, job::USER.name]);
    let has = |names: &str| names.split('|').any(|name| layout.position(name).is_some());
    // With no CPUs to divide it by, the CPU time is all that the dump says of a job's run.
    let drops = if has("NCPUS|AllocCPUS|AllocTRES") {
        DIALECT.drops
    } else {
        DIALECT.drops.trim_end_matches(" CPUTime CPUTimeRAW")
    };
    let dialect = Dialect { drops, ..DIALECT };
    let (mut trace, _) =
        dialect.read_with(source, layout, options, |jobs| Sacct::new(layout, jobs, options))?;
    let needed = [
        "JobID|JobIDRaw",
        "Submit",
        "Start",
        "Elapsed|ElapsedRaw|End",
        "NCPUS|AllocCPUS|AllocTRES|ReqCPUS|ReqTRES",
    ];
    let missing: Vec<&str> =
        needed.iter().filter(|names| !has(names)).filter_map(|names| names.split('|').next()).collect();
    if !missing.is_empty() {
        trace.notes.add_lack(
            format_args!("this dump has no {}", missing.join(", ")),
            format_args!("run: {COMMAND}"),
        );
    }
    run_until_last_time(&mut trace, |_| true);
    Ok(trace)
}

/// Where the fields stand that need more than a declaration.
#[derive(Clone)]
struct Places {
    id: Option<usize>,
    name: Option<usize>,
    /// A field that a step leaves empty and a job never does.
    owner: Option<usize>,
    user: Option<usize>,
    hosts: Option<usize>,
    cpus: Option<usize>,
    nodes: Option<usize>,
    asked_cpus: Option<usize>,
    asked_nodes: Option<usize>,
    asked_memory: Option<usize>,
    held: Option<usize>,
    asked: Option<usize>,
    held_gres: Option<usize>,
    asked_gres: Option<usize>,
    cpu_time: Option<usize>,
    /// Names that a fixed width may cut.
    cuttable: Vec<usize>,
    has_start: bool,
    has_end: bool,
}

#[derive(Clone)]
struct Sacct {
    at: Places,
    id: Option<Slot>,
    array: Option<Slot>,
    throttle: Option<Slot>,
    billing: Option<Slot>,
    allocation: Option<Slot>,
    gpu_type: Option<Slot>,
    /// Whether requests are wanted even where what was held is known.
    wants_requests: bool,
    tres: Memo<Tres>,
    memory: Memo<MemoryRequest>,
    /// The tasks of this row that are still to come, last first.
    tasks: Tasks,
    /// How many tasks such rows have stood for, on all threads.
    all_tasks: Arc<AtomicUsize>,
    word: Vec<u8>,
}

impl Sacct {
    fn new(layout: &Layout, jobs: &mut Jobs, options: &ParseOptions) -> Self {
        let at = |names: &str| names.split('|').find_map(|name| layout.position(name));
        let cuttable = ["JobID", "User", "Account", "Partition", "QOS", "AllocTRES"];
        let requests = [
            job::REQUESTED_CPUS.name,
            job::REQUESTED_GPUS.name,
            job::REQUESTED_MEMORY.name,
            job::GPU_TYPE.name,
        ];
        Self {
            at: Places {
                id: at("JobID|JobIDRaw"),
                name: at("JobName"),
                owner: at("User|Partition|QOS|Timelimit|TimelimitRaw"),
                user: at("User|Partition"),
                hosts: at("NodeList"),
                cpus: at("NCPUS|AllocCPUS"),
                nodes: at("NNodes|AllocNodes"),
                asked_cpus: at("ReqCPUS"),
                asked_nodes: at("ReqNodes"),
                asked_memory: at("ReqMem"),
                held: at("AllocTRES"),
                asked: at("ReqTRES"),
                held_gres: at("AllocGRES"),
                asked_gres: at("ReqGRES"),
                cpu_time: at("CPUTimeRAW|CPUTime").filter(|_| at("Elapsed|ElapsedRaw|End").is_none()),
                cuttable: cuttable.into_iter().filter_map(at).collect(),
                has_start: at("Start").is_some(),
                has_end: at("End").is_some(),
            },
            id: jobs.text_slot(job::ID, options),
            array: jobs.text_slot(job::ARRAY, options),
            throttle: options
                .wants("array_throttle")
                .then(|| jobs.rows.declare("array_throttle", Kind::Numbers(Unit::Count))),
            billing: options.wants(job::BILLING.name).then(|| jobs.rows.declare_key(job::BILLING)),
            allocation: jobs.text_slot(job::ALLOCATION, options),
            gpu_type: jobs.text_slot(job::GPU_TYPE, options),
            wants_requests: requests.iter().any(|name| options.wants(name)),
            tres: Memo::default(),
            memory: Memo::default(),
            tasks: Tasks::default(),
            all_tasks: Arc::default(),
            word: Vec::new(),
        }
    }

    /// The row's id. A data frame writes 7 as `7.0`, which would be a step if it had no user.
    #[inline]
    fn id<'a>(&self, row: &Row<'a>) -> &'a [u8] {
        match row.get(self.at.id) {
            [id @ .., b'.', b'0'] if !row.get(self.at.user).is_empty() => id,
            id => id,
        }
    }

    fn is_step(&self, id: &[u8], row: &Row) -> bool {
        match id {
            [] | [.., b'+'] if !id.contains(&b'.') => match self.at.owner {
                Some(owner) => row.cell(owner).is_empty(),
                None => matches!(row.get(self.at.name), b"batch" | b"extern" | b"interactive"),
            },
            _ => id.iter().take_while(|byte| **byte != b'[').any(|byte| *byte == b'.'),
        }
    }

    fn set_id(&mut self, row: &Row, jobs: &mut Jobs) {
        let id = self.id(row);
        let array = || id.iter().position(|byte| *byte == b'_').map(|end| &id[..end]);
        match self.tasks.numbers.pop() {
            Some(task) => {
                self.word.clear();
                self.word.extend_from_slice(array().unwrap_or(id));
                write!(self.word, "_{task}").expect("a vector takes any bytes");
                jobs.text(self.id, &self.word);
                self.throttle
                    .zip(self.tasks.throttle)
                    .into_iter()
                    .for_each(|(slot, most)| jobs.rows.number(slot, most));
            }
            None => jobs.text(self.id, id),
        }
        if self.array.is_some() {
            jobs.text(self.array, array().unwrap_or_default());
        }
    }

    /// Tells jobs that never started and jobs that have not ended from the rest; `true` if it started.
    fn settle_times(&self, job: &mut Job, row: &Row) -> bool {
        let hosts = row.get(self.at.hosts);
        let no_time =
            || job.runtime.map_or(job.start.is_some() && job.start == job.end, |it| it == Duration::ZERO);
        if job.state == Some(State::Pending) && job.start.is_some() && job.end.is_some() && !no_time() {
            job.state = Some(State::Requeued);
        }
        let unplaced = hosts.is_empty() && row.get(self.at.held).is_empty();
        let never = match job.state {
            _ if hosts == b"None assigned" => {
                job.runtime.is_none_or(|it| it == Duration::ZERO) || job.start.is_none()
            }
            Some(State::Pending) => true,
            _ if self.at.has_start && job.start.is_none() => {
                job.runtime.is_none_or(|it| it == Duration::ZERO)
            }
            Some(State::Cancelled) => unplaced && no_time(),
            _ => false,
        };
        let open = self.at.has_end && job.end.is_none() && job.state.is_none();
        if never {
            (job.start, job.runtime) = (None, None);
            job.end = job.end.filter(|_| job.state != Some(State::Pending));
        } else if open || matches!(job.state, Some(State::Running | State::Suspended)) {
            job.elapsed = job.runtime.take().or(job.start.map(|_| Duration::ZERO));
            job.end = None;
        }
        !never
    }

    fn set_sizes(&mut self, job: &mut Job, started: bool, row: &Row, jobs: &mut Jobs) -> Result<()> {
        let at = &self.at;
        let count = |place: Option<usize>, name: &str| match row.get(place) {
            [] => Ok(None),
            cell => match tres::count(cell) {
                None if !is_missing(cell) => Err(unreadable(cell, "a count", name)),
                count => Ok(count.filter(|count| *count > 0)),
            },
        };
        let (held, asked) = (row.get(at.held), row.get(at.asked));
        if started && !held.is_empty() {
            let mut take = |held: &Tres| {
                (job.cpus, job.gpus, job.memory, job.nodes) = (held.cpus, held.gpus, held.memory, held.nodes);
                jobs.number(self.billing, held.billing);
            };
            match Tres::parse_usual(held) {
                Some(usual) => take(&usual),
                None => take(
                    self.tres
                        .get(held, Tres::parse)
                        .ok_or_else(|| unreadable(held, "a list of resources", "AllocTRES"))?,
                ),
            }
        }
        if started && at.held_gres.is_some() {
            job.gpus = job.gpus.max(Tres::parse_gres(row.get(at.held_gres)).gpus);
        }
        if job.cpus.is_some()
            && job.gpus.is_some()
            && job.memory.is_some()
            && job.nodes.is_some()
            && !self.wants_requests
        {
            return Ok(());
        }
        let (cpus, nodes) = (count(at.cpus, "NCPUS")?.map(Milli::whole), count(at.nodes, "NNodes")?);
        let mut asked_nodes = count(at.asked_nodes, "ReqNodes")?;
        job.requested_cpus = count(at.asked_cpus, "ReqCPUS")?.map(Milli::whole);
        if !asked.is_empty() {
            let usual =
                Tres::parse_usual(asked).filter(|it| self.gpu_type.is_none() || it.gpus == Some(Milli::ZERO));
            let asked = usual
                .as_ref()
                .or_else(|| self.tres.get(asked, Tres::parse))
                .ok_or_else(|| unreadable(asked, "a list of resources", "ReqTRES"))?;
            (job.requested_cpus, asked_nodes) =
                (asked.cpus.or(job.requested_cpus), asked.nodes.or(asked_nodes));
            (job.requested_gpus, job.requested_memory) = (asked.gpus, asked.memory);
            jobs.text(self.gpu_type, asked.types.as_bytes());
        }
        job.cpus = if started { job.cpus.or(cpus) } else { job.requested_cpus.or(cpus) };
        job.nodes = if started { job.nodes.or(nodes).or(asked_nodes) } else { asked_nodes.or(nodes) };
        if at.asked_gres.is_some() && job.requested_gpus <= Some(Milli::ZERO) {
            let cell = row.get(at.asked_gres);
            let asked = Tres::parse_gres(cell);
            let times = if cell.starts_with(b"PER_JOB") { 1 } else { job.nodes.unwrap_or(1) };
            job.requested_gpus = asked.gpus.map(|each| Milli(each.0.saturating_mul(times)));
            job.gpus = job.gpus.filter(|gpus| at.held_gres.is_some() || *gpus > Milli::ZERO);
            jobs.text(self.gpu_type, asked.types.as_bytes());
        }
        let cell = row.get(at.asked_memory);
        let memory = self
            .memory
            .get(cell, MemoryRequest::parse)
            .ok_or_else(|| unreadable(cell, "an amount of memory", "ReqMem"))?;
        if job.requested_memory.is_none() {
            job.requested_memory = memory.total(job.requested_cpus.or(job.cpus), asked_nodes.or(job.nodes));
            job.memory = job.memory.or(memory.total(job.cpus.or(job.requested_cpus), job.nodes));
        }
        Ok(())
    }
}

#[cold]
fn unreadable(cell: &[u8], what: &str, column: &str) -> Error {
    Error::input(format!("{} is not {what}", Error::quote(cell))).in_column(column)
}

impl Rules for Sacct {
    #[inline]
    fn jobs_in(&mut self, row: &Row, jobs: &mut Jobs) -> Result<usize> {
        let id = self.id(row);
        self.tasks.numbers.clear();
        if parse_digits(id).is_some() {
            return Ok(1);
        } else if !id.first().is_none_or(u8::is_ascii_digit) {
            return Err(unreadable(id, "a job's id", "JobID"));
        } else if self.is_step(id, row) {
            jobs.count(true, "row", "stood for steps of jobs, and went unused");
            return Ok(0);
        }
        if let Some(bracket) = id.iter().position(|byte| *byte == b'[') {
            self.tasks = Tasks::parse(&id[bracket + 1..]).map_err(|error| error.in_column("JobID"))?;
            self.tasks.numbers.reverse();
            jobs.count(
                self.tasks.cut,
                "list",
                "of pending array tasks came cut short, so tasks are missing; dump with sacct --array",
            );
            let tasks = self.tasks.numbers.len();
            if self.all_tasks.fetch_add(tasks, Relaxed) + tasks > MOST_TASKS {
                return Err(Error::input(format!("the file's arrays have over {MOST_TASKS} pending tasks"))
                    .hint("split the dump, or leave pending jobs out of it"));
            }
        }
        Ok(self.tasks.numbers.len().max(1))
    }

    #[inline]
    fn adjust(&mut self, job: &mut Job, row: &Row, jobs: &mut Jobs) -> Result<()> {
        self.set_id(row, jobs);
        if self.at.cpu_time.is_some() {
            let cell = row.get(self.at.cpu_time);
            let work =
                parse_digits(cell).map(Duration::seconds).or_else(|| crate::cells::parse_clock(cell, true));
            job.runtime = work
                .zip(tres::count(row.get(self.at.cpus)))
                .and_then(|(work, cpus)| work.0.checked_div(cpus))
                .map(Duration);
        }
        let started = self.settle_times(job, row);
        self.set_sizes(job, started, row, jobs)?;
        if started && self.allocation.is_some() && row.get(self.at.hosts) != b"None assigned" {
            jobs.text(self.allocation, row.get(self.at.hosts));
        }
        if row.is_copied() {
            let cut = self.at.cuttable.iter().any(|at| row.cell(*at).ends_with(b"+"));
            jobs.count(
                cut,
                "job",
                "had an id, a name or resources cut short by sacct's fixed widths; dump with sacct -P",
            );
        }
        Ok(())
    }
}
