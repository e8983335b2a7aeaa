//! PAI's raw tables of jobs, tasks and group tags, which have no header, and their join.

use jobtrace_model::{
    Bytes, Column, Error, Key, Milli, Result, Shape, State, States, Table, Text, Time, Trace, job,
};
use rustc_hash::FxHashMap;

use crate::{
    ParseOptions, Source,
    cells::{Dates, parse_state},
    delimited::{Layout, Syntax},
    dialect::Dialect,
    jobs::{Job, Jobs},
    merge::concatenate,
};

/// One of the tables: its name, its columns, and the column in which its rows have a status.
struct Kind(&'static str, &'static str, Option<usize>, Dialect);

/// A job's `start_time` is its submission. A task's requests are for each instance.
const KINDS: [Kind; 3] = [
    Kind(
        "jobs",
        "job_name inst_id user status start_time end_time",
        Some(3),
        Dialect {
            map: "job_id=job_name state=status submit=start_time end=end_time",
            adjust: forget_zeros,
            ..Dialect::PLAIN
        },
    ),
    Kind(
        "tasks",
        "job_name task_name inst_num status start_time end_time plan_cpu plan_mem plan_gpu gpu_type",
        Some(3),
        Dialect {
            map: "job_id=job_name instances=inst_num state=status start=start_time end=end_time \
              cpus=plan_cpu:percent memory_mib=plan_mem:GiB gpus=plan_gpu:percent",
            drops: "task_name",
            adjust: forget_zeros,
            ..Dialect::PLAIN
        },
    ),
    Kind(
        "tags",
        "inst_id user gpu_type_spec group workload",
        None,
        Dialect { map: "gpu_type=gpu_type_spec", ..Dialect::PLAIN },
    ),
];
const INSTANCE: Key<Text> = Key::new("inst_id");

fn forget_zeros(job: &mut Job) {
    for time in [&mut job.submit, &mut job.start, &mut job.end] {
        *time = time.filter(|time| *time > Time::ZERO);
    }
}

fn find(head: &[u8]) -> Option<(&'static Kind, Layout)> {
    let is_hash = |cell: &String| cell.len() >= 12 && cell.bytes().all(|byte| byte.is_ascii_hexdigit());
    KINDS.iter().find_map(|kind @ Kind(_, names, status, dialect)| {
        let suits = |row: &[String]| match status {
            Some(at) => {
                ["Terminated", "Failed", "Running", "Waiting"].contains(&row[*at].as_str())
                    && parse_state(row[0].as_bytes()).is_none()
                    && row[4..6].iter().all(|time| time.bytes().all(|byte| b"0123456789.,".contains(&byte)))
            }
            None => is_hash(&row[0]) && is_hash(&row[1]) && is_hash(&row[3]),
        };
        let headed = Dialect { known_by: names, ..*dialect }.layout(head);
        let bare = || {
            let names: Vec<&str> = names.split(' ').collect();
            let layout = Layout::without_header(head, &names, suits)?;
            let is_other =
                |header: &[String]| header.iter().filter(|name| !name.is_empty()).count() >= names.len();
            Layout::with_header(&head[..layout.body.0], is_other).is_none().then_some(layout)
        };
        Some((kind, headed.or_else(bare).filter(|it| matches!(it.syntax, Syntax::Quoted(_)))?))
    })
}

pub(super) fn recognizes(head: &[u8]) -> bool {
    find(head).is_some()
}

/// Reads one table. The trace's header says which it is.
pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let (Kind(name, .., dialect), layout) = find(source.head()).ok_or_else(|| {
        Error::input("this is none of pai_job_table, pai_task_table and pai_group_tag_table")
            .hint("leave out --from")
    })?;
    let options = options.also_wanting(&["job_id", "inst_id", "instances", "memory_mib", "gpu_type"]);
    Ok(Trace { header: vec![(*name).to_owned()], ..dialect.read_table(source, &layout, &options)? })
}

pub(super) fn gather(mut parts: Vec<(String, Trace)>, options: &ParseOptions) -> Result<Trace> {
    let mut of_kind = |name: &str| {
        let same: Vec<_> = parts.extract_if(.., |(_, part)| part.header[0] == name).collect();
        if same.is_empty() { Ok(Trace::default()) } else { concatenate(same) }
    };
    let (listed, tasks, tags) = (of_kind("jobs")?, of_kind("tasks")?, of_kind("tags")?);
    let mut notes = listed.notes.clone();
    [&tasks, &tags].iter().for_each(|part| notes.extend(&part.notes));
    match (listed.is_empty(), tasks.is_empty()) {
        (true, false) => notes.add_lack("only pai_job_table has submit times and users", "give it too"),
        (_, true) => notes.add_lack("only pai_task_table has starts and sizes", "give it too"),
        _ if tags.is_empty() => notes.add("gpu_type is the type that a job got; for the type that it demanded, give pai_group_tag_table too"),
        _ => {}
    }
    // Jobs are numbered by their rows in the job table, and those that it lacks come after.
    let (job_ids, task_ids) = (listed.jobs.text(job::ID), tasks.jobs.text(job::ID));
    let mut ids: Vec<Option<&str>> = job_ids.iter().collect();
    ids.resize(listed.len(), None);
    let mut numbers: FxHashMap<Option<&str>, u32> = ids.iter().copied().zip(0..).collect();
    numbers.reserve(tasks.len().saturating_sub(listed.len()));
    let mut number = |id| *numbers.entry(id).or_insert_with(|| (ids.push(id), ids.len() as u32 - 1).1);
    let mut owners: Vec<(u32, usize)> =
        (0..tasks.len()).map(|row| (number(task_ids.get(row)), row)).collect();
    owners.sort_unstable();
    if !listed.is_empty() {
        notes.count(
            ids.len() - listed.len(),
            "job",
            "had tasks but no row in pai_job_table, and so no submit time",
        );
    }

    let mut jobs = Jobs::new(options, Dates::new(options, None));
    let [shapes, gpu_type] = jobs.slots([job::SHAPES.name, job::GPU_TYPE.name], options);
    let (submit, end, states) =
        (listed.jobs.values(job::SUBMIT), listed.jobs.values(job::END), States::of(&listed.jobs));
    let (tasks, mut rest) = (Tasks::of(&tasks.jobs), &owners[..]);
    for row in 0..ids.len() {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|(owner, _)| *owner as usize == row).count());
        let (mut job, parts) = tasks.sum(own.iter().map(|(_, row)| *row));
        job.state = states.get(row).or(job.state);
        job.submit = submit.get(row);
        job.end =
            end.get(row).or(job.end).filter(|_| !matches!(job.state, Some(State::Running | State::Pending)));
        if shapes.is_some()
            && parts
                .windows(2)
                .any(|pair| Shape { instances: pair[1].instances, ..pair[0].clone() } != pair[1])
        {
            let free = |part: &Shape| {
                Shape { gpu_type: part.gpu_type.clone().filter(|_| tags.is_empty()), ..part.clone() }
                    .to_string()
            };
            jobs.text(shapes, parts.iter().map(free).collect::<Vec<_>>().join(" ").as_bytes());
        }
        let got = parts.iter().find_map(|part| part.gpu_type.as_deref()).filter(|_| tags.is_empty());
        jobs.text(gpu_type, got.unwrap_or_default().as_bytes());
        jobs.push(&mut job);
    }
    let mut trace = jobs.finish(notes)?;
    let all: Vec<u32> = (0..ids.len() as u32).collect();
    trace.jobs.set(job::ID.name, Column::text(ids));
    copy(&mut trace.jobs, &listed.jobs, &["user", "inst_id"], &all);
    if !tags.is_empty() {
        let (theirs, ours) = (tags.jobs.text(INSTANCE), listed.jobs.text(INSTANCE));
        let rows: FxHashMap<&str, u32> =
            theirs.iter().zip(0..).filter_map(|(id, row)| Some((id?, row))).collect();
        let tagged =
            |row: &u32| ours.get(*row as usize).and_then(|id| rows.get(id)).copied().unwrap_or(u32::MAX);
        copy(
            &mut trace.jobs,
            &tags.jobs,
            &["gpu_type", "group", "workload"],
            &all.iter().map(tagged).collect::<Vec<_>>(),
        );
    }
    trace.jobs.sort_columns(job::position);
    Ok(trace)
}

fn copy(to: &mut Table, from: &Table, names: &[&str], rows: &[u32]) {
    from.columns()
        .filter(|(name, _)| names.contains(name))
        .for_each(|(name, column)| to.set(name, column.take(rows)));
}

struct Tasks<'a> {
    times: [jobtrace_model::Values<'a, Time>; 2],
    sizes: [jobtrace_model::Values<'a, i64>; 4],
    types: Text,
    states: States,
}

impl<'a> Tasks<'a> {
    fn of(table: &'a Table) -> Self {
        let [cpus, gpus, memory] = jobtrace_model::Resource::ALL.map(|resource| resource.held(table));
        let (times, sizes) = (
            [job::START, job::END].map(|key| table.values(key)),
            [table.values(job::INSTANCES), cpus, gpus, memory],
        );
        Self { times, sizes, types: table.text(job::GPU_TYPE), states: States::of(table) }
    }

    /// The job that these tasks make, and the shape of each. It starts with its earliest task.
    fn sum(&self, rows: impl Iterator<Item = usize> + Clone) -> (Job, Vec<Shape>) {
        let shape = |row| {
            let [instances, cpus, gpus, memory] = self.sizes.map(|sizes| sizes.get(row).unwrap_or(0));
            let gpu_type = self.types.get(row).filter(|name| gpus > 0 && *name != "CPU").map(str::to_owned);
            Shape {
                instances: instances.clamp(1, 1 << 24) as u32,
                cpus: Milli(cpus),
                gpus: Milli(gpus),
                memory: Bytes(memory),
                gpu_type,
            }
        };
        let shapes: Vec<Shape> = rows.clone().map(shape).collect();
        let total = |each: fn(&Shape) -> i64| {
            shapes.iter().map(|it| each(it).saturating_mul(it.instances.into())).reduce(i64::saturating_add)
        };
        let job = Job {
            start: rows.clone().filter_map(|row| self.times[0].get(row)).min(),
            end: rows.clone().filter_map(|row| self.times[1].get(row)).max(),
            state: rows.filter_map(|row| self.states.get(row)).max(),
            instances: total(|_| 1),
            cpus: total(|shape| shape.cpus.0).map(Milli),
            gpus: total(|shape| shape.gpus.0).map(Milli),
            memory: total(|shape| shape.memory.0).map(Bytes),
            ..Job::default()
        };
        (job, shapes)
    }
}
