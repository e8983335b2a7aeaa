//! Why jobs waited, and why resources stood idle.

use jobtrace_analysis::explain::Cause;
pub use jobtrace_analysis::explain::Explanation;
use jobtrace_model::{Error, JobIndex, Notes, Requests, Result, Table, Trace, human, job};
use jobtrace_plot::{Part, Section};
use serde_json::{Value, json};

/// The options of an explanation.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ExplainOptions {
    /// Tell the story of the job with this id
    #[arg(long, value_name = "ID")]
    pub job: Option<String>,
    /// Total the causes by these columns, such as user, account or size_class [default: queue]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', conflicts_with = "job")]
    pub by: Vec<String>,
}

impl ExplainOptions {
    /// The columns of a trace that are needed.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let by = self.by.iter().map(String::as_str);
        let sources = by.clone().flat_map(|name| jobtrace_model::derived::sources(name).iter().copied());
        Explanation::COLUMNS
            .iter()
            .chain(Requests::COLUMNS)
            .copied()
            .chain(["reason"])
            .chain(by)
            .chain(sources)
    }
}

/// An explanation, with its tables.
#[derive(Clone, Debug)]
pub struct Explained {
    /// The causes of each wait, and the story that was asked for.
    pub explanation: Explanation,
    /// The causes over all jobs: one row, unless no job has a wait.
    pub total: Table,
    /// The same for each group.
    pub groups: Table,
    /// What was assumed, in reading the trace too.
    pub notes: Notes,
}

/// Splits the waits and the idle time of a recorded or simulated schedule by cause.
pub fn explain(trace: &Trace, options: &ExplainOptions) -> Result<Explained> {
    let mut notes = trace.notes.clone();
    let watched = options.job.as_deref().map(|id| find(trace, id, &mut notes)).transpose()?;
    let explanation = Explanation::of(trace, watched)?;
    notes.extend(&explanation.notes);
    let usual =
        [if trace.jobs.column(job::QUEUE.name).is_some() { "queue" } else { "size_class" }.to_owned()];
    let groups = explanation.groups(trace, if options.by.is_empty() { &usual } else { &options.by[..] })?;
    Ok(Explained { total: explanation.groups::<&str>(trace, &[])?, groups, explanation, notes })
}

fn find(trace: &Trace, id: &str, notes: &mut Notes) -> Result<JobIndex> {
    let ids = trace.jobs.text(job::ID);
    let rows: Vec<usize> = (0..trace.len()).filter(|row| ids.get(*row) == Some(id.trim())).collect();
    if rows.len() > 1 {
        notes.add(format!(
            "{} jobs have this id, and the last is told; --since and --until choose another",
            rows.len()
        ));
    }
    let submit = trace.jobs.values(job::SUBMIT);
    let inside = rows.iter().rfind(|row| submit.get(**row).is_some_and(|time| trace.window.contains(time)));
    inside.or(rows.last()).map(|row| JobIndex::of(*row)).ok_or_else(|| {
        let some: Vec<&str> = ids.iter().flatten().take(3).collect();
        Error::input(format!("no job has the id {}", Error::quote(id)))
            .hint(format!("its ids begin with {}", some.join(", ")))
    })
}

/// The rows of a table as objects, with durations in seconds.
fn objects(table: &Table) -> Vec<Value> {
    let cell = |column: &jobtrace_model::Column, row| match column.kind() {
        jobtrace_model::Kind::Text => json!(column.is_known(row).then(|| column.show(row, &table.clock))),
        jobtrace_model::Kind::Numbers(jobtrace_model::Unit::Count) => {
            json!(column.to_f64(row).map(|it| it as i64))
        }
        _ => json!(column.to_f64(row)),
    };
    (0..table.len())
        .map(|row| table.columns().map(|(name, column)| (name, cell(column, row))).collect())
        .collect()
}

impl Explained {
    /// The findings, for a terminal or a report.
    pub fn sections(&self) -> Vec<Section> {
        let figure = |name: &str| self.total.column(name).and_then(|column| column.to_f64(0));
        let cause = |cause: Cause| {
            let (share, hours) =
                (figure(&format!("{}_share", cause.name()))?, figure(&format!("{}_hours", cause.name()))?);
            Some(format!(
                "{}, {} ({} hours): {}",
                cause.name(),
                human::percent(share),
                human::number(hours),
                cause.about()
            ))
        };
        let mut groups = self.groups.clone();
        groups.retain(|name, _| {
            name == "wait_hours"
                || !Cause::ALL.iter().any(|it| name.strip_suffix("_hours") == Some(it.name()))
        });
        let waits = match figure("wait_hours").filter(|hours| *hours != 0.0) {
            None => vec![Part::Text("No job waited.".to_owned())],
            Some(hours) => vec![
                Part::Text(format!(
                    "Jobs waited {} hours in all. At each instant, a waiting job had one of these causes:",
                    human::number(hours)
                )),
                Part::List(Cause::ALL.into_iter().filter_map(cause).collect()),
                Part::Table("Causes by group".to_owned(), groups),
            ],
        };
        let idle = vec![
            Part::Text(
                "Idle time is held back where a waiting job would have fitted, of the wrong shape where jobs waited that did \
                 not fit, and otherwise had no demand."
                    .to_owned(),
            ),
            Part::Table("Idle time".to_owned(), self.explanation.idle_table()),
        ];
        [("Why jobs waited", waits), ("Why resources stood idle", idle)]
            .map(|(title, parts)| Section { title: title.to_owned(), parts })
            .into()
    }

    /// What `explain --json` prints: the story if there is one, else the totals.
    pub fn to_json(&self, trace: &Trace) -> Value {
        let mut all = match &self.explanation.story {
            Some(story) => story.to_json(trace),
            None => {
                let mut total = objects(&self.total).pop().unwrap_or(json!({"jobs": 0}));
                total["groups"] = objects(&self.groups).into();
                total["idle"] = objects(&self.explanation.idle_table()).into();
                total
            }
        };
        all["notes"] = self.notes.iter().collect();
        all
    }
}
