//! What a sweep found, in words, and its report.

use jobtrace_model::{Column, Notes, Result, Table, human};
use jobtrace_plot::{Part, PlotOptions, Report, Section};
use jobtrace_study::sweep::Metric;

use super::{
    Experiment, Swept,
    figure::{Row, capital, metrics_of, scale, sweep_figure},
};

const MOST_SENTENCES: usize = 12;

fn with_interval(row: Row, name: &str, metric: &Metric) -> Option<String> {
    let show = |value: f64| scale(metric).show(value);
    let interval = row.interval(name).map(|(low, high)| format!(" ({} to {})", show(low), show(high)));
    Some(show(row.number(name)?) + &interval.unwrap_or_default())
}

/// The means of one metric and their differences, as people read them.
pub fn sweep_findings(summary: &Table, metric: &Metric) -> Table {
    let (rows, name) = (Row::all(summary), metric.name);
    let mut table = summary.clone();
    table.retain(|column, cells| match column {
        "trace" | "platform" | "policy" | "runs" => true,
        "load" => (0..cells.len()).any(|row| cells.is_known(row)),
        _ => false,
    });
    let text = |of: &dyn Fn(Row) -> Option<String>| Column::text(rows.clone().map(of));
    table.set(&format!("{} (95%)", metric.noun), text(&|row| with_interval(row, name, metric)));
    if let Some(verdicts) = summary.column(&format!("{name}_verdict")) {
        let heading = format!("difference from {} (95%)", Row(summary, 0).text("baseline"));
        let change = |row: Row| Some(format!("{:+.1}%", 100.0 * row.number(&format!("{name}_change"))?));
        table.set(&heading, text(&|row| with_interval(row, &format!("{name}_diff"), metric)));
        table.set("change", text(&change));
        table.set("verdict", verdicts.clone());
    }
    for count in ["saturated", "failed"] {
        if let Some(column) =
            summary.column(count).filter(|_| rows.clone().any(|it| it.number(count) > Some(0.0)))
        {
            table.set(count, column.clone());
        }
    }
    table
}

/// A sentence for each trace and policy, on where it differs from the baseline in `metric`.
fn sentences(summary: &Table, metric: &Metric) -> Vec<String> {
    let rows: Vec<Row> = Row::all(summary).collect();
    let (verdict, change) = (format!("{}_verdict", metric.name), format!("{}_change", metric.name));
    let mut sentences = Vec::new();
    for rows in rows.chunk_by(|left, right| left.case() == right.case()) {
        let first_load = rows.iter().take_while(|row| row.number("load") == rows[0].number("load"));
        for (at, first) in first_load.clone().enumerate().take(MOST_SENTENCES + 1) {
            let own: Vec<Row> = rows[at..].iter().copied().step_by(first_load.clone().count()).collect();
            let clause = |rows: &[Row]| {
                let percent = |row: Row| {
                    row.number("load")
                        .map_or("its own".to_owned(), |it| human::percent(it).replace(".0%", "%"))
                };
                let loads = match rows {
                    [only] if only.number("load").is_none() && own.len() == 1 => String::new(),
                    [only] => format!(" at {} load", percent(*only)),
                    _ => format!(" from {} to {} load", percent(rows[0]), percent(rows[rows.len() - 1])),
                };
                let sizes = rows.iter().filter_map(|row| row.number(&change)).map(f64::abs);
                let [least, most] =
                    [f64::min, f64::max].map(|pick| sizes.clone().reduce(pick).map(human::percent));
                let by = least.zip(most).map(|(least, most)| match least == most {
                    true => format!(" by {least}"),
                    false => format!(" by {least} to {most}"),
                });
                match &rows[0].text(&verdict)[..] {
                    "" => None,
                    "unclear" => Some(format!("not clearly different{loads}")),
                    "same" => Some(format!("the same{loads}")),
                    word => Some(format!("{word}{}{loads}", by.unwrap_or_default())),
                }
            };
            let alike = own.chunk_by(|left, right| left.text(&verdict) == right.text(&verdict));
            let clauses: Vec<String> = alike.filter_map(clause).collect();
            let saturated: f64 = own.iter().filter_map(|row| row.number("saturated")).sum();
            let caution = if saturated > 0.0 {
                format!(" It saturated in {saturated} of its runs.")
            } else {
                String::new()
            };
            sentences.extend((!clauses.is_empty()).then(|| {
                let (case, baseline, policy) = (first.case(), first.text("baseline"), first.text("policy"));
                format!(
                    "On {case}, beside {baseline}, the {} of {policy} is {}.{caution}",
                    metric.noun,
                    clauses.join("; ")
                )
            }));
        }
    }
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("The tables have the other policies and traces.".to_owned());
    }
    sentences
}

/// The report of a finished sweep.
pub fn sweep_report(experiment: &Experiment, swept: &Swept) -> Result<Report> {
    let mut report = Report {
        title: experiment.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        opening: vec![format!("{}.", experiment.design)],
        notes: swept.notes.clone(),
        ..Report::default()
    };
    report.opening.extend(swept.check().err().map(|error| format!("{error}.")));
    let Some(summary) = &swept.summary else { return Ok(report) };
    for (at, metric) in metrics_of(summary).into_iter().enumerate() {
        let options = PlotOptions { of: vec![metric.name.to_owned()], ..PlotOptions::default() };
        let mut figure = sweep_figure(summary, &options, &mut Notes::default())?;
        figure.width = 1080.0;
        let mut parts =
            vec![Part::Figure(figure), Part::Table(capital(metric.noun), sweep_findings(summary, metric))];
        match sentences(summary, metric) {
            sentences if at == 0 => report.opening.extend(sentences),
            sentences => {
                parts.splice(0..0, (!sentences.is_empty()).then_some(Part::List(sentences))).for_each(drop)
            }
        }
        report.sections.push(Section { title: capital(metric.noun), parts });
    }
    let workloads = match experiment.resample {
        Some(method) => {
            format!("Each seed resamples the log by {method}, and every policy sees the same resamples.")
        }
        None => "Logs are not resampled, so a seed changes only what a model or policy draws at random."
            .to_owned(),
    };
    let reach = match summary.names().any(|name| name.ends_with("_wide_low")) {
        true => {
            "Intervals are Student's, at 95%, and allow for the log being only a sample of its site's work."
        }
        false => {
            "Intervals are Student's, at 95%, over the seeds. They speak of workloads like these; another year's may differ."
        }
    };
    let method = [
        &workloads,
        reach,
        "Differences are taken seed by seed. One is called better or worse when its interval leaves out zero, \
         which chance alone brings about in one comparison of twenty.",
    ];
    let parts = vec![Part::List(method.map(str::to_owned).into())];
    report.sections.push(Section { title: "Method".to_owned(), parts });
    Ok(report)
}
