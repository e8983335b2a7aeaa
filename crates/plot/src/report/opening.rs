//! The few sentences and numbers that a report opens with.

use jobtrace_analysis::{Statistics, Summary};
use jobtrace_model::{Column, Duration, Resource, Result, Table, human};

use super::{Part, Report, Subject, chapters, html::Html};
use crate::{
    Scale,
    kinds::{measure::capitalized, sheet::Sheet},
};

pub(super) fn write(page: &mut Html, report: &Report, subjects: &[Subject], sheet: &Sheet) -> Result<()> {
    let resource = sheet.measure.resource().unwrap_or(Resource::Cpus);
    let mut sentences = report.opening.clone();
    if let [only] = subjects {
        sentences.extend(describe(only, resource));
    }
    if sheet.lacks_starts() {
        sentences.push("With no start times it has no waits or use to show; `jobtrace simulate --report` shows a replay's.".to_owned());
    }
    let all = chapters::summaries(report, subjects);
    sentences.extend(match report.replays.len() {
        0 => contrast(&all, "schedules"),
        _ => contrast(&all[subjects.len()..], "replays"),
    });
    page.element("p", " class=\"lead\"", &sentences.join(" "));
    match subjects {
        [] => {}
        [only] => {
            tiles(page, &only.summary, resource);
            if only.summary.runtime.or(only.summary.wait).is_some() {
                page.table("Jobs that ran", &statistics(&only.summary));
            }
            let oddities =
                only.summary.oddities.iter().flat_map(|it| it.iter()).map(|it| capitalized(&it.text) + ".");
            let oddities: Vec<String> = oddities.collect();
            if !oddities.is_empty() {
                page.element("h3", " class=\"apart\"", "What is odd in this log");
                page.part(&Part::List(oddities))?;
            }
        }
        _ => page.table("Summaries", &chapters::summary_table(&all, resource)),
    }
    Ok(())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", human::count(count as u64), if count == 1 { "" } else { "s" })
}

pub(super) fn utilization(summary: &Summary, resource: Resource) -> Option<f64> {
    summary.load.as_ref()?.utilization.iter().find(|(of, _)| *of == resource).map(|(_, share)| *share)
}

fn describe(subject: &Subject, resource: Resource) -> Vec<String> {
    let (summary, trace) = (&subject.summary, &subject.named.trace);
    if summary.jobs == 0 {
        return vec!["No job is selected.".to_owned()];
    }
    let users = summary.users.map(|users| format!(" of {}", counted(users, "user"))).unwrap_or_default();
    let when = summary.load.as_ref().map(|load| {
        let day = |time| Some(summary.clock.wall(time)?.strftime("%B %-d, %Y").to_string());
        match day(load.span.begin).zip(day(load.span.end)) {
            Some((first, last)) if first == last => format!(", on {first}"),
            Some((first, last)) => format!(", from {first} to {last}"),
            None => format!(", over {}", load.span.length()),
        }
    });
    let what = match summary.policy() {
        (policy, Some(_)) => format!("This replay under {policy} has"),
        _ => "The log has".to_owned(),
    };
    let mut sentences =
        vec![format!("{what} {}{users}{}.", counted(summary.jobs, "job"), when.unwrap_or_default())];
    if let Some((share, platform)) = utilization(summary, resource).zip(trace.platform.as_ref()) {
        let total = platform.total(resource).filter(|_| !platform.varies());
        let machine = total.map_or_else(
            || resource.noun().to_owned(),
            |total| {
                format!(
                    "{} {}",
                    human::number(total as f64 / resource.unit().scale() as f64),
                    resource.noun()
                )
            },
        );
        sentences
            .push(format!("On average, {} of the machine's {machine} were in use.", human::percent(share)));
    }
    let time = |seconds| Scale::Duration.show(seconds);
    sentences.extend(summary.wait.map(|wait| match wait {
        _ if wait.max == 0.0 => "No job had to wait.".to_owned(),
        _ if summary.started < 20 => format!("The longest wait was {}.", time(wait.max)),
        _ if wait.p95 == 0.0 => {
            format!("Nearly all jobs started at once; the longest wait was {}.", time(wait.max))
        }
        _ if wait.p50 == 0.0 => {
            format!("Most jobs started at once, and one in twenty waited {} or more.", time(wait.p95))
        }
        _ => format!(
            "Half of the jobs started within {}, and one in twenty waited {} or more.",
            time(wait.p50),
            time(wait.p95)
        ),
    }));
    let idle = summary.jobs - summary.started;
    sentences.extend((idle > 0).then(|| format!("{} never ran.", counted(idle, "job"))));
    sentences
}

/// The shortest mean wait against the first trace's, or the longest if the first is the shortest.
fn contrast(all: &[(&str, &Summary)], what: &str) -> Option<String> {
    let waits: Vec<(&str, f64)> = all.iter().filter_map(|(name, it)| Some((*name, it.wait?.mean))).collect();
    let best = *waits.iter().min_by(|one, other| one.1.total_cmp(&other.1))?;
    let worst = *waits.iter().max_by(|one, other| one.1.total_cmp(&other.1))?;
    let other = if waits[0].1 > best.1 { waits[0] } else { worst };
    let [least, more] = [best.1, other.1].map(|wait| Scale::Duration.show(wait));
    (waits.len() > 1).then(|| match best.1 == worst.1 {
        true => format!("All {} {what} have the same mean wait, {least}.", waits.len()),
        false => format!(
            "Of {} {what}, {} has the shortest mean wait: {least}, against {more} for {}.",
            waits.len(),
            best.0,
            other.0
        ),
    })
}

/// Each number carries its place in the summary's JSON and its exact value.
fn tiles(page: &mut Html, summary: &Summary, resource: Resource) {
    let (json, noun) = (summary.to_json(), resource.noun().trim_end_matches('s'));
    let tiles = [
        ("jobs".to_owned(), "jobs".to_owned(), Scale::Count),
        ("users".to_owned(), "users".to_owned(), Scale::Count),
        (format!("{}_hours", noun.to_lowercase()), format!("{noun}-hours"), Scale::Number),
        (format!("utilization/{}", resource.name()), "utilization".to_owned(), Scale::Share),
        (format!("offered_load/{}", resource.name()), "offered load".to_owned(), Scale::Share),
        ("wait/mean".to_owned(), "mean wait".to_owned(), Scale::Duration),
        ("makespan".to_owned(), "makespan".to_owned(), Scale::Duration),
    ];
    page.raw("<dl class=\"tiles\">");
    for (path, label, scale) in tiles {
        if let Some(value) = json.pointer(&format!("/{path}")).and_then(|value| value.as_f64()) {
            page.raw("<div>");
            page.element("dt", "", &label);
            page.element(
                "dd",
                &format!(" data-summary=\"{path}\" data-value=\"{value}\""),
                &scale.show(value),
            );
            page.raw("</div>");
        }
    }
    page.raw("</dl>");
}

pub(super) fn durations(seconds: impl Iterator<Item = Option<f64>>) -> Column {
    Column::of(seconds.map(|seconds| Some(Duration((seconds? * 1e6).round() as i64))))
}

/// A row for each statistic, so that each column has one unit.
fn statistics(summary: &Summary) -> Table {
    let cells = |of: Option<Statistics>| (0..6).map(move |at| Some(of?.named()[at].1));
    let names = ["mean", "median", "90th percentile", "95th percentile", "99th percentile", "maximum"];
    Table::new(names.len(), summary.clock.clone())
        .with("statistic", Column::text(names.map(Some)))
        .with("wait", durations(cells(summary.wait)))
        .with("runtime", durations(cells(summary.runtime)))
        .with("turnaround", durations(cells(summary.turnaround)))
        .with("bounded_slowdown", Column::floats(cells(summary.bounded_slowdown)))
}
