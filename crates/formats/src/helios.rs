//! The Helios traces of SenseTime, and Philly's CSV, which follows their layout.

use std::path::{Path, PathBuf};

use jobtrace_model::{Column, Error, Milli, NodeGroup, Platform, Progress, Result, Text, Trace, job};

use crate::{
    ParseOptions, Sheet, Source,
    cells::{Dates, Order},
    dialect::{Dialect, Times},
    format::{Format, dialect_reader},
};

pub(crate) const FORMAT: Format = Format {
    name: "helios",
    about: "Helios cluster_log.csv or its folder; Philly's CSV in the same layout",
    extensions: &[],
    reader: dialect_reader!(DIALECT),
    writer: None,
};

/// The log's `queue` is the wait, and its virtual cluster is our queue.
const DIALECT: Dialect = Dialect {
    known_by: "gpu_num submit_time duration|end_time",
    map: "name=jobname queue=vc state=state|status wait=queue gpus=gpu_num cpus=cpu_num nodes=node_num \
          submit=submit_time start=start_time end=end_time runtime=duration",
    drops: "gpu_time",
    times: Times::Dates,
    ..Dialect::PLAIN
};

const LOG: &str = "cluster_log.csv";
const CAPACITY: &str = "cluster_gpu_number.csv";
const GPUS_PER_NODE: i64 = 8;

fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let endings = ["", ".gz", ".zst", ".bz2", ".xz"];
    endings.iter().map(|ending| folder.join(format!("{name}{ending}"))).find(|path| path.is_file())
}

/// The job log of a cluster's folder, if `folder` is one.
pub(crate) fn log_in(folder: &Path) -> Option<PathBuf> {
    file_in(folder, LOG)
}

/// The table of capacities that lies beside the log at `path`, if there is one.
pub(crate) fn capacity_beside(path: &Path) -> Option<PathBuf> {
    path.file_name()?.to_str().filter(|name| name.starts_with(LOG))?;
    file_in(path.parent()?, CAPACITY)
}

/// Gives the trace of the log at `path` its folder's name as its cluster, and the platform beside it.
pub(crate) fn add_folder(trace: &mut Trace, path: &Path, options: &ParseOptions) -> Result<()> {
    if !path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(LOG)) {
        return Ok(());
    }
    let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.file_name()?.to_owned()));
    let cluster = folder.map(|name| name.to_string_lossy().into_owned());
    if let Some(cluster) =
        cluster.as_ref().filter(|_| options.wants("cluster") && trace.jobs.column("cluster").is_none())
    {
        let names = Text::repeated(cluster, trace.len());
        trace.jobs.set(job::CLUSTER.name, Column::Text(names));
        trace.jobs.sort_columns(job::position);
    }
    if let Some(path) = capacity_beside(path) {
        let mut platform = read_helios_capacity(Source::open(&path, &Progress::default())?, options)?;
        platform.groups.iter_mut().for_each(|group| group.cluster.clone_from(&cluster));
        trace.platform = Some(platform);
    }
    Ok(())
}

/// Reads a `cluster_gpu_number.csv`: a group of nodes for each virtual cluster, with an entry in
/// `in_service` for each day that the file lists.
pub fn read_helios_capacity(mut source: Source, options: &ParseOptions) -> Result<Platform> {
    let file = source.name().to_owned();
    let mut dates = Dates::new(options, Order::of(&mut source)?);
    let sheet = Sheet::read(source, &["date"], &ParseOptions { fields: None, ..options.clone() })?;
    let place =
        |error: Error, row: usize, name: &str| error.in_column(name).at_line(sheet.lines[row]).in_file(&file);
    let written = sheet.text("date");
    let day = |row| {
        dates.parse(written.get(row).unwrap_or_default().as_bytes()).map_err(|it| place(it, row, "date"))
    };
    let days = (0..sheet.table.len()).map(day).collect::<Result<Vec<_>>>()?;
    let mut groups = Vec::new();
    for (name, column) in sheet.table.columns() {
        if ["date", "total"].iter().any(|other| name.eq_ignore_ascii_case(other)) {
            continue;
        }
        let gpus = |row| match column.to_f64(row).or((!column.is_known(row)).then_some(0.0)) {
            Some(gpus @ 0.0..=1e7) if gpus.fract() == 0.0 => Ok(gpus as i64),
            _ => Err(place(Error::input("this is not a number of GPUs").hint("correct the cell"), row, name)),
        };
        let gpus = (0..days.len()).map(gpus).collect::<Result<Vec<_>>>()?;
        let divides = |each: &i64| gpus.iter().all(|gpus| gpus % each == 0);
        let each = (1..=GPUS_PER_NODE).rev().find(divides).unwrap_or(1);
        let mut in_service: Vec<_> =
            days.iter().zip(&gpus).map(|((day, _), gpus)| (*day, (gpus / each) as u32)).collect();
        in_service.sort_by_key(|(day, _)| *day);
        groups.push(NodeGroup {
            count: in_service.iter().map(|(_, nodes)| *nodes).max().unwrap_or(0),
            gpus: Some(Milli::whole(each)),
            queues: vec![name.to_owned()],
            in_service,
            ..NodeGroup::default()
        });
    }
    Ok(Platform { groups, ..Platform::default() })
}
