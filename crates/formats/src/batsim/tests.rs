use std::io::Cursor;

use jobtrace_model::{Milli, NodeGroup, Platform, Result, Trace, power::Processor};
use serde_json::{Value, json};

use super::{ProfileKind, Runtimes, WorkloadOptions};
use crate::{Format, ParseOptions, Source, read};

fn parse(text: impl ToString) -> Result<Trace> {
    read(Source::new("test", Cursor::new(text.to_string()))?, None, &ParseOptions::default())
}

fn written(trace: &Trace, format: &str, columns: Option<&[String]>, options: &WorkloadOptions) -> String {
    let mut out = Vec::new();
    let format = Format::for_output("-".as_ref(), Some(format)).unwrap();
    format.write_workload(trace, columns, options, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn workload(trace: &Trace, format: &str, options: &WorkloadOptions) -> Value {
    serde_json::from_str(&written(trace, format, None, options)).unwrap()
}

fn cells(trace: &Trace, columns: &str) -> Vec<String> {
    let columns: Vec<String> = columns.split(',').map(str::to_owned).collect();
    written(trace, "csv", Some(&columns), &WorkloadOptions::default())
        .lines()
        .skip(1)
        .map(str::to_owned)
        .collect()
}

fn profile(workload: &Value, job: usize) -> &Value {
    &workload["profiles"][workload["jobs"][job]["profile"].as_str().unwrap()]
}

fn on_cores_of(gflops: f64, mut trace: Trace) -> Trace {
    let mut group = NodeGroup { count: 2, cpus: Some(Milli::whole(4)), ..NodeGroup::default() };
    group.hardware.processors.push(Processor { cores: 4, gflops, bandwidth: None, watts: None });
    trace.platform = Some(Platform { groups: vec![group], ..Platform::default() });
    trace.time_operations(false);
    trace
}

const SWF: &str = "; MaxProcs: 8\n\
    1 5 0 100 4 -1 -1 2 200 1500 1 7 -1 -1 -1 -1 -1 -1\n\
    2 10 3 -1 -1 -1 -1 4 60 -1 5 7 -1 -1 -1 -1 -1 -1\n\
    3 20 0 0 1 -1 2000 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n\
    4 30 0 70 2 -1 -1 2 50 -1 1 -1 -1 -1 -1 -1 -1 -1\n";

#[test]
fn profiles_of_any_version_give_delays_and_operations() {
    let job = |id: &str, profile: &str| json!({"id": id, "subtime": 1.5, "res": 2, "walltime": -1, "profile": profile});
    let trace = parse(json!({
        "profiles": {
            "wait": {"type": "DelayProfile", "delay": 20.25},
            "each": {"type": "parallel_homogeneous", "cpu": 4e9, "com": 0},
            "all": {"type": " Parallel_Homogeneous_Total", "cpu": 4e9, "com": 0},
            "uneven": {"type": "parallel", "cpu": [2e9, 6e9], "com": [0, 0, 0, 0]},
            "both": {"type": "composed", "repeat": 2, "seq": ["wait", "each"]},
            "mpi": {"type": "smpi", "trace": "a.txt"},
        },
        "jobs": [job("a", "wait"), job("b", "each"), job("c", "all"), job("d", "uneven"), job("e", "both"), job("f", "mpi")],
        "nb_res": 4,
    }));
    assert_eq!(
        cells(&on_cores_of(2.0, trace.unwrap()), "job_id,submit,cpus,time_limit,runtime"),
        ["a,1.5,2,,20.25", "b,1.5,2,,2", "c,1.5,2,,1", "d,1.5,2,,3", "e,1.5,2,,44.5", "f,1.5,2,,"]
    );
}

#[test]
fn a_jobs_own_fields_become_columns() {
    let job = json!({"id": 1, "subtime": "2", "res": 1, "profile": "p", "walltime": null, "rate": 2.5,
                     "dependencies": [7, "x"], "data": {"a": [1]}, "odd": true});
    let trace = parse(json!({"jobs": [job], "profiles": {"p": {"type": "delay", "delay": 1}}})).unwrap();
    assert_eq!(cells(&trace, "submit,rate,depends_on,data,odd"), [r#"2,2.5,7 x,"{""a"":[1]}",true"#]);
}

#[test]
fn a_bad_workload_says_where() {
    let with = |job: Value, profile: Value| {
        json!({"nb_res": 1, "jobs": [job], "profiles": {"p": profile}}).to_string()
    };
    let job = json!({"id": 1, "subtime": 0, "res": 1, "profile": "p"});
    let delay = json!({"type": "delay", "delay": 1});
    for (text, message) in [
        (
            with(json!({"id": 1, "subtime": 0, "profile": "p"}), delay.clone()),
            "job number 1: `res` is missing",
        ),
        (
            with(json!({"id": 1, "subtime": "x", "res": 1, "profile": "p"}), delay.clone()),
            "`subtime` cannot be \"x\"",
        ),
        (with(json!({"id": 1, "subtime": 0, "res": 1, "profile": "q"}), delay.clone()), "no profile \"q\""),
        (with(job.clone(), json!({"type": "composed", "seq": ["p", "p"]})), "it holds itself"),
        (with(job.clone(), json!({"type": "delay", "delay": -1})), "negative"),
        (with(job.clone(), json!({"delay": 1})), "it has no `type`"),
        (with(job, delay)[..40].to_owned(), "line 1, column 40: EOF"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_log_becomes_delays_that_batsim_accepts_and_does_not_cut() {
    let written = workload(&parse(SWF).unwrap(), "batsim", &WorkloadOptions::default());
    let jobs = json!([
        {"id": "1", "subtime": 5, "walltime": 200, "user": "7", "res": 4, "profile": "delay_100"},
        {"id": "3", "subtime": 20, "res": 1, "profile": "delay_1e-6"},
        {"id": "4", "subtime": 30, "walltime": 70, "res": 2, "profile": "delay_70"},
    ]);
    assert_eq!((&written["nb_res"], &written["jobs"]), (&json!(8), &jobs));
    assert_eq!(workload(&parse(&written).unwrap(), "batsim", &WorkloadOptions::default()), written);
}

#[test]
fn parallel_profiles_do_the_work_of_the_run_time() {
    let options = WorkloadOptions { profile: Some(ProfileKind::Parallel), ..WorkloadOptions::default() };
    let written = workload(&on_cores_of(2.0, parse(SWF).unwrap()), "batsim", &options);
    assert_eq!(
        *profile(&written, 0),
        json!({"type": "parallel_homogeneous", "cpu": 200_000_000_000_i64, "com": 0})
    );
}

#[test]
fn hdeeprm_falls_back_to_recorded_values_and_moves_to_another_platform() {
    let plain = WorkloadOptions::default();
    let figures = |workload: &Value, job| {
        let [cpu, req_ops, req_time, mem] =
            ["cpu", "req_ops", "req_time", "mem"].map(|key| profile(workload, job)[key].as_f64().unwrap());
        [workload["jobs"][job]["subtime"].as_f64().unwrap(), cpu / 1e9, req_ops / 1e9, req_time, mem]
    };
    let first = workload(&on_cores_of(2.0, parse(SWF).unwrap()), "hdeeprm", &plain);
    let expected =
        [[0.0, 200.0, 400.0, 200.0, 1.0], [15.0, 0.0, 2.0, 1.0, 2.0], [25.0, 140.0, 100.0, 50.0, 0.0]];
    assert_eq!([0, 1, 2].map(|job| figures(&first, job)), expected);
    assert_eq!((&first["jobs"][0]["res"], &first["job_limits"]["max_time"]), (&json!(2), &json!(197.0)));

    let read_back = parse(&first).unwrap();
    assert_eq!(workload(&read_back, "hdeeprm", &plain), first);
    let faster = on_cores_of(6.0, read_back);
    assert_eq!(figures(&workload(&faster, "hdeeprm", &plain), 0), [0.0, 600.0, 1200.0, 200.0, 1.0]);
    let requested = WorkloadOptions { runtimes: Some(Runtimes::Requested), ..plain };
    assert_eq!(figures(&workload(&faster, "hdeeprm", &requested), 0), [0.0, 1200.0, 1200.0, 200.0, 1.0]);
}

#[test]
fn draws_follow_their_stated_distributions_and_their_seed() {
    const JOBS: usize = 20_000;
    let swf: String =
        (0..JOBS).map(|id| format!("{id} 0 0 1 1 -1 -1 1 1000 1000 1 1 1 1 1 1 -1 -1\n")).collect();
    let trace = on_cores_of(1.0, parse(swf).unwrap());
    let drawn = |seed| {
        let options = WorkloadOptions { runtimes: Some(Runtimes::Drawn), seed, ..WorkloadOptions::default() };
        workload(&trace, "hdeeprm", &options)
    };
    let written = drawn(0);
    let share = |key: &str, test: &dyn Fn(f64) -> bool| {
        (0..JOBS).filter(|job| test(profile(&written, *job)[key].as_f64().unwrap())).count() as f64
            / JOBS as f64
    };
    let mut shares = vec![(share("cpu", &|it| it > 1e12), 0.20), (share("cpu", &|it| it == 5e10), 0.15)];
    shares.push((share("cpu", &|it| it == 1.25e12), 0.08));
    shares.extend((1..=6).map(|step| (share("mem_bw", &|it| it == f64::from(4 * step)), 1.0 / 6.0)));
    assert!(shares.iter().all(|(found, stated)| (found - stated).abs() < 0.01), "{shares:?}");
    let mean =
        (0..JOBS).map(|job| profile(&written, job)["cpu"].as_f64().unwrap()).sum::<f64>() / JOBS as f64;
    assert!((mean / 1e12 - 0.5265).abs() < 0.01, "{mean}");
    assert!(drawn(0) == written && drawn(1) != written);
}
