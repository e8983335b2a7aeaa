//! Our job table, any other through `--map`, and tables as people save them.

use super::{assert_has, log};
use crate::sandbox::Sandbox;

/// Two runs of one job, and cells that are hard to keep.
pub const TABLE: &str = r#"job_id,run,name,user,queue,state,submit,start,end,runtime,time_limit,cpus,gpus,memory_mib,elapsed,preemptible,loss,tag
7,1,'=1+1,ada,007,preempted,2024-01-31T13:05:00,2024-01-31T13:05:10,2024-01-31T13:06:10,60,unlimited,4,0.25,1.5,,true,0.1,''quoted
7,2,'=1+1,ada,007,completed,2024-01-31T13:05:00,2024-01-31T13:07:00,2024-01-31T13:07:00.000001,0.000001,unlimited,4,0.25,1.5,,true,0.1,''quoted
7_1,1,"a,""b""
c",données,6214e9,running,2024-01-31T13:06:00,2024-01-31T13:06:00,,,90,1,,,60,false,,NA
8,1," edges ",'-1,null,revoked,2024-01-31T13:06:00,,,,,,,,,,-2.5,'@x
"#;

#[test]
fn the_job_table_reads_back_the_same_in_every_container() {
    let file = log(TABLE);
    for name in
        ["a.csv", "a.parquet", "a.jsonl", "a.json", "a.csv.gz", "a.csv.zst", "a.csv.bz2", "a.jsonl.xz"]
    {
        file.ok(&format!("convert log -o {name}"));
        assert_eq!(file.ok(&format!("convert {name} -o -")), TABLE, "{name}");
        assert_eq!(file.json(&format!("summary {name}")), file.json("summary log"), "{name}");
    }
}

#[test]
fn a_formula_is_guarded_in_csv_alone() {
    let file = log("JobID|JobName|State\n1|=1+1|FAILED\n");
    assert_eq!(file.jobs("log", "name"), ["'=1+1"]);
    file.ok("convert log -o a.csv");
    assert_has(&file.ok("convert a.csv -o - --to jsonl"), r#""name":"=1+1""#);
}

#[test]
fn parquet_holds_its_version_the_platform_and_the_clock() {
    let file = log("job_id,submit,start,runtime,cpus\n1,0,0,10,2\n");
    file.ok("convert log -o a.parquet --cpus 8 --origin 2024-02-29");
    assert_eq!(file.figure("a.parquet", "/utilization/cpus"), Some(0.25));
    assert_eq!(file.jobs("a.parquet", "submit,month"), file.jobs("log --origin 2024-02-29", "submit,month"));

    let mut bytes = std::fs::read(file.path("a.parquet")).unwrap();
    let key = bytes.windows(16).position(|bytes| bytes == b"jobtrace.version").unwrap();
    assert_eq!(bytes[key + 18], b'1');
    bytes[key + 18] = b'9';
    assert_has(&log(bytes).fails(1, "summary log"), "has version 9");
}

#[test]
fn any_trace_can_be_written_as_swf() {
    let file = log(
        "JobID|User|State|Submit|Start|Elapsed|NCPUS\n7_1|ada|FAILED|2024-01-01T00:00:00|2024-01-01T00:00:05|00:01:00|4\n",
    );
    file.ok("convert log -o a.swf");
    assert_eq!(file.jobs("a.swf", "state,submit,wait,runtime,cpus"), ["failed,0,5,60,4"]);
}

#[test]
fn an_unknown_table_is_met_with_the_map_that_reads_it() {
    let map = "--map submit=arrival_ms:ms,runtime=duration_min:min,gpus=gpu_count";
    for table in [
        "arrival_ms,duration_min,gpu_count,model\n1500,2,8,bert\n",
        "arrival_ms\tduration_min\tgpu_count\tmodel\n1500\t2\t8\tbert\n",
        r#"{"arrival_ms": 1500, "duration_min": 2, "gpu_count": 8, "model": "bert"}"#,
    ] {
        let file = log(table);
        let error = file.fails(1, "summary log");
        assert_has(&error, "its columns are arrival_ms, duration_min, gpu_count, model");
        assert_has(&error, map);
        assert_eq!(file.jobs(&format!("log {map}"), "submit,runtime,gpus,model"), ["1.5,120,8,bert"]);
    }
}

#[test]
fn a_map_gives_units_to_parquet_too() {
    let file = log("submit,runtime,began,share,size\n0,1,2500,50,2\n");
    file.ok("convert log -o a.parquet");
    let map = "--map start=began:ms,gpus=share:percent,memory_mib=size:GiB";
    assert_eq!(file.jobs(&format!("a.parquet {map}"), "start,gpus,memory_mib"), ["2.5,0.5,2048"]);
    assert_has(&file.fails(2, "summary a.parquet --map start=begin"), "no such column");
}

#[test]
fn times_in_the_wrong_unit_do_not_pass_unremarked() {
    assert_has(&log("submit,runtime\n0,1\n5835000000,1\n").notes("log"), "span 185 years");
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let plain =
        "job_id,gpu_num,submit_time,duration\n1,0.5,2024-01-31 13:05:00,1234.5\n2,1,2024-02-01 00:00:00,2\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        "job_id;gpu_num;submit_time;duration\n1;0,5;31.01.2024 13:05;1.234,5\n2;1;01.02.2024 00:00;2\n"
            .to_owned(),
        "job_id;gpu_num;submit_time;duration\n1;0,5;45322,5451388889;1234.5\n2;1;45323;2\n".to_owned(),
        "Job ID\tGPU Num\tSubmit Time\tDURATION\n1\t0.5\t1/31/2024 1:05 PM\t1,234.5\n2\t1\t2/1/2024\t2"
            .to_owned(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        plain.replace('\n', "\r"),
        plain.replace('\n', "\n\n,,,\n"),
        plain.replacen('\n', "\n,-,,-\n", 1),
        plain.replace(',', " , "),
        format!("sep=,\nJobs, by month,,\n\n{plain}Total,1.5,,1236.5\n"),
    ];
    for bytes in saved.into_iter().map(String::into_bytes).chain([utf16, plain.into()]) {
        assert_eq!(
            log(&bytes).jobs("log", "job_id,gpus,submit,runtime"),
            ["1,0.5,2024-01-31T13:05:00,1234.5", "2,1,2024-02-01T00:00:00,2"],
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn what_could_be_read_two_ways_is_refused_with_the_flag_that_settles_it() {
    let file = log("submit,runtime\n03/04/2024 10:00,5\n");
    assert_has(&file.fails(1, "summary log"), "line 2, column `submit`");
    assert_eq!(file.jobs("log --date-format '%d/%m/%Y %H:%M'", "submit"), ["2024-04-03T10:00:00"]);
    let file = log("submit;runtime\n0;7.662\n");
    assert_has(&file.fails(1, "summary log"), "--decimal-mark");
    assert_eq!(file.jobs("log --decimal-mark comma", "runtime"), ["7662"]);
}

#[test]
fn a_bad_row_is_an_error_unless_it_is_skipped_and_counted() {
    let file = log("submit,runtime\n0,5\n1,five\n2\n3,5\n");
    assert_has(&file.fails(1, "summary log"), "log, line 3, column `runtime`: \"five\"");
    assert_eq!(file.jobs("log --skip-bad-rows", "submit"), ["0", "3"]);
    assert_has(&file.notes("log --skip-bad-rows"), "2 rows could not be read");
}

#[test]
fn a_table_of_run_times_is_described_but_not_replayed() {
    let file = log("runtime,cpus\n10,1\n30,1\n");
    assert_eq!(file.figure("log", "/runtime/mean"), Some(20.0));
    assert_has(&file.fails(1, "simulate log --policy fcfs --cpus 1"), "submit");
}

#[test]
fn a_relative_clock_has_no_dates() {
    let file = log("submit,start,runtime\n0,90000,5\n");
    assert_eq!(file.jobs("log", "start"), ["90000"]);
    assert!(!file.ok("summary log").contains("1970"));
}

#[test]
fn rows_that_straddle_blocks_are_the_same_on_any_number_of_threads() {
    let rows = |row: fn(usize) -> String| (0..12_000).map(row).collect::<String>();
    let ours = rows(|id| format!("{id},\"a,\n{}\",{id}\n", "b".repeat(id % 90)));
    let sacct = rows(|id| format!("{id}|a{}{}|00:01:00\n", ["\n", "|", ""][id % 3], "b".repeat(id % 90)));
    let files = Sandbox::new()
        .with("ours", format!("job_id,name,runtime\n{ours}"))
        .with("sacct", format!("JobID|JobName|Elapsed\n{sacct}"));
    for name in ["ours", "sacct"] {
        assert_eq!(files.figure(name, "/jobs"), Some(12_000.0));
        let [one, five] = [1, 5].map(|threads| files.ok(&format!("convert {name} -o - --threads {threads}")));
        assert!(one == five, "{name}");
    }
}
