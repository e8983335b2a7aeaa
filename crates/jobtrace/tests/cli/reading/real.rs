//! The public logs, and one Slurm cluster dumped in every form beside its true values.

use std::{collections::BTreeMap, fs};

use serde_json::Value;

use super::assert_has;
use crate::sandbox::{Sandbox, shared, shared_path};

const AWS: &str = "--fields State,JobID,ReqCPUS,ReqMem,ReqNodes,Constraints,Submit,Eligible,Start,Elapsed,Suspended,End,\
    ExitCode,DerivedExitCode,AllocNodes,NCPUS,MaxDiskRead,MaxDiskWrite,MaxPages,MaxRSS,MaxVMSize,CPUTime,UserCPU,\
    SystemCPU,TotalCPU,Partition";
const SONAR: &str = "--fields JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,\
    AveVMSize,ElapsedRaw,ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,Suspended,\
    SystemCPU,TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName";
const FOUR_COLUMNS: &str = "--map submit=arrival_s,runtime=service_sec,gpus=gpu_count";

/// The options that a log needs.
const OPTIONS: [(&str, &str); 7] = [
    ("slurm/aws_sacct_noheader.txt", AWS),
    ("slurm/sonar_sacct_2024.txt", SONAR),
    ("helios/venus_gpu_jobs_4col.csv.gz", FOUR_COLUMNS),
    ("pai/pai_gpu_tasks_4col.csv.gz", FOUR_COLUMNS),
    (
        "helios/venus_2vc_sept.csv",
        "--map submit=submit_time:us,runtime=duration_s,gpus=num_chips,queue=tenant",
    ),
    ("philly/philly_pollux.csv.gz", "--map submit=timestamp,runtime=duration,gpus=num_gpus"),
    (
        "other/nrel_eagle_sample.csv",
        "--map submit=submit_time,start=start_time,end=end_time,cpus=processors_req",
    ),
];

/// The logs in which the catalog counts rows that are not one job each, with their jobs and our note.
const RECOUNTED: [(&str, u64, &str); 4] = [
    ("lsf/xdmod_lsb.acct", 1, "1 record stood more than once"),
    ("sge/xdmod_sge.log", 1, "1 record stood more than once"),
    ("slurm/ub_sacct_dump2110.log", 1, "4 records stood more than once"),
    ("slurm/xdmod_job_arrays.log", 17, "6 records stood more than once"),
];

/// Each job log of the catalog with its options, its count and its name.
fn catalog() -> Vec<(String, u64, String)> {
    let catalog = fs::read_to_string(shared_path("logs/CATALOG.tsv")).unwrap();
    let entry = |line: &str| {
        let [name, _, jobs, ..] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        let options = OPTIONS.iter().find(|(known, _)| *known == name).map_or("", |(_, options)| options);
        let jobs = jobs.parse().ok().filter(|jobs| *jobs > 0)?;
        Some((format!("{} {options}", shared(&format!("logs/{name}"))), jobs, name.to_owned()))
    };
    catalog.lines().filter_map(entry).collect()
}

#[test]
#[ignore = "needs the public logs"]
fn every_log_has_the_catalogs_count() {
    let logs = catalog();
    assert!(logs.len() > 50);
    for (input, jobs, name) in logs {
        let summary = Sandbox::new().json(&format!("summary {input}"));
        let recounted = RECOUNTED.iter().find(|(known, ..)| *known == name);
        assert_eq!(summary["jobs"], recounted.map_or(jobs, |it| it.1), "{name}");
        recounted.into_iter().for_each(|(.., note)| assert_has(&summary["notes"].to_string(), note));
    }
}

#[test]
#[ignore = "needs the public logs"]
fn every_small_log_reads_back_the_same_from_csv_and_parquet() {
    for (input, _, name) in
        catalog().into_iter().filter(|(_, jobs, name)| *jobs < 9000 && !name.contains("task_events"))
    {
        let folder = Sandbox::new();
        for file in ["a.csv", "a.parquet"] {
            folder.ok(&format!("convert {input} -o {file}"));
            assert!(folder.ok(&format!("convert {file} -o -")) == folder.read("a.csv"), "{name} as {file}");
        }
    }
}

#[test]
#[ignore = "needs the public logs"]
fn the_logs_that_cannot_be_replayed_say_why() {
    for (name, why) in [
        ("openb/openb_pod_list_multigpu50.csv", "no job has a run time"),
        ("slurm/fixed_width_4col.txt", "sacct -a -X -D -P"),
        ("slurm/kabre_sacct.psv.gz", "sacct -a -X -D -P"),
    ] {
        let command = format!("simulate {} --policy fcfs --cpus 64", shared(&format!("logs/{name}")));
        assert_has(&Sandbox::new().fails(1, &command), why);
    }
}

/// The runs in a file of `messy`, by their id and the number of later runs, since a dump may lack the earlier.
fn runs(name: &str, options: &str) -> BTreeMap<String, Value> {
    let path = shared(&format!("reference/slurm/messy/{name}"));
    let lines = Sandbox::new().ok(&format!("convert {path} {options} --timezone UTC -o - --to jsonl"));
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let key = |row: &Value| {
        let later = rows
            .iter()
            .filter(|it| it["job_id"] == row["job_id"] && it["run"].as_u64() > row["run"].as_u64());
        format!("{}/{}", row["job_id"].as_str().unwrap(), later.count())
    };
    rows.iter().map(|row| (key(row), row.clone())).collect()
}

#[test]
#[ignore = "needs the reference results"]
fn every_form_of_a_dump_gives_the_true_values() {
    const ALL: &str = "name user state submit eligible start end cpus gpus memory_mib nodes";
    const FIELDS: &str = "--fields JobID,JobName,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Elapsed,\
        Timelimit,NNodes,NCPUS,ReqMem,ReqTRES,AllocTRES,NodeList";
    // The last two have what a job asked for and not what it held, and other names than the database.
    let forms = [
        ("sacct-by-id.psv", 68, ALL),
        (
            "sacct-P-D.psv sacct-P-X-D.psv sacct-all.psv sacct-comma.csv sacct-semicolon.txt sacct-epoch.psv",
            57,
            ALL,
        ),
        (
            "sacct-no-header.psv sacct-noconvert.psv sacct-trailing-X-D.psv sacct-units-G.psv sacct.json",
            57,
            ALL,
        ),
        ("sacct-P.psv sacct-P-X.psv", 54, ALL),
        ("sacct-fixed-wide.txt", 57, &ALL[5..]),
        ("sacct-long.psv", 54, "name state cpus gpus memory_mib"),
        ("sacct-default-P.psv", 54, "name state cpus"),
        ("sacct-default.txt sacct-default-X.txt", 54, "state cpus"),
        ("sacct-fixed.txt", 54, "user state submit eligible start end cpus nodes"),
        ("jobcomp.txt", 42, "user state submit eligible start end cpus nodes"),
    ];
    let truth = runs("truth.csv", "");
    for (names, count, columns) in forms {
        for name in names.split(' ') {
            let mut runs = runs(name, if name.contains("no-header") { FIELDS } else { "" });
            // The jobcomp file has one line for an array cancelled in the queue, with no word of its tasks.
            runs.remove("36/0");
            assert_eq!(runs.len(), count, "{name}");
            for ((key, run), column) in
                runs.iter().flat_map(|run| columns.split(' ').map(move |it| (run, it)))
            {
                assert_eq!(run[column], truth[key][column], "{name}: {column} of {key}");
            }
        }
    }
}

#[test]
#[ignore = "needs the reference results"]
fn use_is_what_sreport_says() {
    let hours = Sandbox::new().figure(&shared("reference/slurm/messy/sacct-final.psv"), "/cpu_hours");
    assert_eq!(hours.map(|hours| (hours * 3600.0).round()), Some(2025.0));
}
