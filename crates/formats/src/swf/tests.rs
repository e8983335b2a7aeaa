use std::io::Cursor;

use jobtrace_model::{Resource, Result, Steps, Trace};

use super::FORMAT;
use crate::{Format, ParseOptions, Source};

fn read_with(text: &str, options: &ParseOptions) -> Result<Trace> {
    crate::read(Source::new("log.swf", Cursor::new(text.to_owned()))?, None, options)
}

fn read(text: &str) -> Trace {
    read_with(text, &ParseOptions::default()).unwrap()
}

fn written(format: &Format, trace: &Trace, columns: Option<&[String]>) -> String {
    let mut out = Vec::new();
    format.write_trace(trace, columns, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn rows(trace: &Trace, columns: &str) -> Vec<String> {
    let columns: Vec<String> = columns.split(',').map(str::to_owned).collect();
    written(&crate::csv::FORMAT, trace, Some(&columns)).lines().skip(1).map(str::to_owned).collect()
}

fn records(trace: &Trace) -> Vec<String> {
    written(&FORMAT, trace, None).lines().filter(|line| !line.starts_with(';')).map(str::to_owned).collect()
}

/// A record of these times, sizes and status, with a limit of 1,000 s.
fn line(id: i64, submit: i64, wait: i64, run: i64, allocated: i64, status: i64) -> String {
    format!("{id} {submit} {wait} {run} {allocated} -1 -1 4 1000 -1 {status} 1 1 -1 -1 -1 -1 -1\n")
}

#[test]
fn every_field_is_read_and_written_back() {
    let record = "7 10.5 2 30 4 9.56 512 8 60 1024 1 11 12 13 14 15 6 3 {a,b} long";
    let trace = read(&format!("; Computer: toy\n; MaxProcs: 16\n\n  {record}\r\n"));
    let columns =
        "job_id,submit,start,end,cpus,requested_cpus,cpu_time,used_memory_mib,memory_mib,state,user,field_20";
    assert_eq!(rows(&trace, columns), ["7,10.5,12.5,42.5,4,8,9.56,2,8,completed,11,long"]);
    assert_eq!(trace.platform.as_ref().unwrap().total(Resource::Cpus), Some(16_000));
    assert_eq!(records(&trace), [record]);
    assert!(written(&FORMAT, &trace, None).contains("; MaxProcs: 16\n; Computer: toy\n"));
}

#[test]
fn a_job_is_sized_by_its_request_unless_it_was_cancelled_with_nothing_allocated() {
    let text = [line(1, 0, 5, 300, -1, 1), line(2, 0, 5, 300, -1, 5), line(3, 0, 5, -1, -1, 5)].concat();
    let trace = read(&text);
    assert_eq!(rows(&trace, "start,end,runtime,cpus"), ["5,305,300,4", ",305,,4", ",5,,4"]);
    assert_eq!(records(&trace), text.lines().collect::<Vec<_>>());
}

#[test]
fn partial_runs_are_one_job_with_or_without_a_summary_line() {
    let parts = line(1, 0, 10, 50, 4, 2) + &line(1, -1, 40, 30, 4, 3);
    let (summary, other) = (line(1, 0, 10, 80, 4, 1), line(2, 5, 0, 1, 4, 1));
    for text in
        [format!("{parts}{other}"), format!("{summary}{parts}{other}"), format!("{parts}{summary}{other}")]
    {
        let trace = read(&text);
        let expected = ["1,1,10,60,preempted,50", "1,2,100,130,completed,50", "2,1,5,6,completed,0"];
        assert_eq!(rows(&trace, "job_id,run,start,end,state,wait"), expected);
        assert_eq!(records(&trace).join("\n") + "\n", format!("{summary}{parts}{other}"));
    }
}

#[test]
fn cancelled_jobs_that_a_full_machine_had_no_room_for_never_ran() {
    let mut text: String =
        (0..1200).map(|at| line(at + 1, at * 10, 0, 10, if at < 600 { 4 } else { 2 }, 1)).collect();
    text +=
        &(line(2001, 100, 0, 50, 4, 5) + &line(2002, 7000, 0, 50, 2, 5) + &line(2003, 8000, 0, 2000, 1, 5));
    let trace = read(&text);
    assert_eq!(rows(&trace, "job_id,runtime")[1200..], ["2001,", "2002,50", "2003,"]);
    let held = trace.held(Resource::Cpus);
    assert_eq!(
        Steps::from_spans(trace.runs().map(|run| (run.span().unwrap(), run.cell(&held).unwrap()))).peak(),
        4000
    );
    assert!(records(&trace).contains(&line(2001, 100, 0, 50, 4, 5).trim().to_owned()));
}

#[test]
fn a_bad_row_is_named_by_line_and_field_however_far_in_it_is() {
    let good: String = (0..20_000).map(|at| line(at, at, 0, 1, 1, 1)).collect();
    let text =
        format!("; MaxProcs: 4\n{good}{}{good}1 2 3\n", line(1, 2, 3, 4, 5, 1).replacen(" 4 ", " 4x ", 1));
    let error = read_with(&text, &ParseOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "log.swf, line 20002, field 4 (run time): \"4x\" is not a number");
    assert!(error.remedy().unwrap().contains("--skip-bad-rows"));

    let trace = read_with(&text, &ParseOptions { skip_bad_rows: true, ..ParseOptions::default() }).unwrap();
    assert_eq!(trace.len(), 40_000);
    assert!(trace.notes.iter().any(|note| note.starts_with("2 rows could not be read")));
}

#[test]
fn numbers_that_would_overflow_are_refused() {
    let error = read_with(&line(1, 9_000_000_000_000, 0, 1, 1, 1), &ParseOptions::default()).unwrap_err();
    assert_eq!(error.problem(), "\"9000000000000\" is out of range");
}
