//! What `sacct` and the jobcomp file do to their readers.

use super::{assert_has, log};
use crate::sandbox::Sandbox;

fn jobs(dump: &str, columns: &str) -> Vec<String> {
    log(dump).jobs("log", columns)
}

#[test]
fn free_text_may_hold_the_delimiter_or_a_line_break() {
    assert_eq!(
        jobs("JobID|JobName|State\n7|cat a | wc|FAILED\n", "job_id,name,state"),
        ["7,cat a | wc,failed"]
    );
    let dump = "JobID|JobName|State\n7|two\nlines|FAILED\n8|one|COMPLETED\n";
    assert_eq!(jobs(dump, "name,state"), ["\"two", "lines\",failed", "one,completed"]);
    let dump = "JobID|Constraints|Container|State\n7|a|b|c||FAILED\n";
    assert_eq!(jobs(dump, "constraints,state"), ["a|b|c,failed"]);
}

#[test]
fn columns_may_be_any_and_in_any_order() {
    for dump in [
        "JobID|State|Elapsed|AllocTRES\n7|COMPLETED|01:00:00|cpu=4,gres/gpu=2\n",
        "AllocGRES|ElapsedRaw|NCPUS|State|JobID\ngpu:2|3600|4|COMPLETED|7\n",
        "JobID|AllocCPUS|CPUTimeRAW|AllocGRES|\n7|4|14400|gpu:a100:2|\n",
        "jobid<>elapsed<>alloctres\n7<>01:00:00<>cpu=4,gres/gpu=2\n",
        "JobID,AllocTRES,Elapsed\n7,cpu=4,gres/gpu=2,01:00:00\n",
        "JobID,User,Elapsed,AllocTRES\n7.0,ada,01:00:00,\"cpu=4,gres/gpu=2\"\n",
        "JobID    Elapsed            AllocTRES \n----- ---------- -------------------- \n7       01:00:00     cpu=4,gres/gpu=2 \n",
    ] {
        assert_eq!(jobs(dump, "job_id,runtime,cpus,gpus"), ["7,3600,4,2"], "{dump}");
    }
}

#[test]
fn a_dump_with_no_header_takes_fields_unless_it_is_xdmods() {
    let bare = log("7|2024-01-01T00:00:00|01:00:00|4\n");
    assert_has(&bare.fails(1, "summary log"), "--fields");
    assert_eq!(bare.jobs("log --fields jobid,submit,elapsed%12,ncpus", "job_id,runtime,cpus"), ["7,3600,4"]);
    let times = "2024-01-01T00:00:00|2024-01-01T00:00:00|2024-01-01T00:01:00|2024-01-01T01:01:00|01:00:00";
    let xdmod =
        format!("7|7|c|p|normal|lab|g|1|ada|2|{times}|0:0|COMPLETED|1|4|4|1G|cpu=4|cpu=4|02:00:00|n1|a|b\n");
    assert_eq!(jobs(&xdmod, "job_id,user,name,wait,cpus"), ["7,ada,a|b,60,4"]);
}

#[test]
fn memory_may_be_for_each_cpu_or_node() {
    let rows = ["2Gc", "2Gn", "2G", "0n", "", "2147486448Mn", "0.49G"].into_iter().zip(1..);
    let rows: String = rows.map(|(size, id)| format!("{id}|8|2|{size}\n")).collect();
    let sizes = jobs(&format!("JobID|NCPUS|NNodes|ReqMem\n{rows}"), "job_id,memory_mib");
    assert_eq!(sizes, ["1,16384", "2,4096", "3,2048", "4,", "5,", "6,22400", "7,500"]);
}

#[test]
fn words_stand_for_times() {
    let dump = "JobID|Start|Timelimit\n1|None|UNLIMITED\n2|Unknown|Partition_Limit\n3|None|1-02:00:00\n";
    assert_eq!(jobs(dump, "start,time_limit"), [",unlimited", ",", ",93600"]);
    assert_eq!(jobs("JobID|State|TimelimitRaw\n1|PENDING|90\n", "time_limit"), ["5400"]);
}

#[test]
fn any_time_format_with_a_whole_date_is_read() {
    for time in ["2024-01-31T13:05:00", "31/01/2024 13:05:00", "Wed Jan 31 13:05:00 2024", "20240131130500"] {
        assert_eq!(jobs(&format!("JobID|Submit\n1|{time}\n"), "submit"), ["2024-01-31T13:05:00"], "{time}");
    }
    assert_eq!(jobs("JobID|Submit\n1|1706706300\n", "submit"), ["2024-01-31T13:05:00Z"]);
    assert_has(&log("JobID|Submit\n1|Ystday 13:05\n").fails(1, "summary log"), "is not a date");
}

#[test]
fn a_job_cancelled_in_the_queue_is_kept_and_never_ran() {
    let dump = log("JobID|State|Submit|Start|End|Elapsed|NodeList|AllocTRES
1|CANCELLED by 42|2024-01-01T00:00:00|None|2024-01-01T05:00:00|00:00:00|None assigned|
2|CANCELLED|2024-01-01T00:00:00|2024-01-01T05:00:00|2024-01-01T05:00:00|00:00:00|None assigned|cpu=4
3|COMPLETED|2024-01-01T00:00:00|2024-01-01T00:00:30|2024-01-01T00:01:30|00:01:00|n1|cpu=4
");
    assert_eq!(dump.jobs("log", "state,runtime,wait"), ["cancelled,,", "cancelled,,", "completed,60,30"]);
    assert_eq!(dump.figure("log", "/wait/mean"), Some(30.0));
}

#[test]
fn a_running_job_uses_its_resources_until_the_dumps_last_time() {
    let dump = log("JobID|State|Start|End|NCPUS
1|RUNNING|2024-01-01T00:00:00|Unknown|2
2|COMPLETED|2024-01-01T02:00:00|2024-01-01T03:00:00|1
");
    assert_eq!(dump.jobs("log", "state,runtime"), ["running,", "completed,3600"]);
    assert_eq!(dump.figure("log", "/cpu_hours"), Some(7.0));
}

#[test]
fn gpus_are_counted_once_whatever_their_types() {
    let dump = "JobID|AllocTRES
1|gres/gpu=2,gres/gpu:a100=2
2|gres/gpu:a100=1,gres/gpu:v100=2
3|cpu=1,gres/gpumem=4G
";
    assert_eq!(jobs(dump, "gpus"), ["2", "3", "0"]);
}

#[test]
fn gpus_that_are_not_tracked_are_unknown() {
    let dump = log("JobID|Start|Elapsed|AllocTRES\n1|2024-01-01T00:00:00|01:00:00|cpu=1\n");
    assert_eq!(dump.figure("log --cpus 1 --gpus 8", "/gpu_hours"), None);
    assert_eq!(dump.figure("log --cpus 1 --gpus 8", "/utilization/gpus"), None);
}

#[test]
fn what_a_job_held_counts_and_its_request_is_kept() {
    let dump = log("JobID|Elapsed|ReqTRES|AllocTRES\n1|01:00:00|cpu=1|cpu=32\n");
    assert_eq!(dump.jobs("log", "cpus,requested_cpus"), ["32,1"]);
    assert_eq!(dump.figure("log", "/cpu_hours"), Some(32.0));
    assert_eq!(dump.figure("log --size-from requested", "/cpu_hours"), Some(1.0));
}

#[test]
fn steps_are_no_jobs() {
    let dump = "JobID|User|NCPUS\n7|ada|4\n7.batch||1\n7.extern||4\n7.interactive||1\n7.0||2\n";
    assert_eq!(jobs(dump, "job_id,cpus"), ["7,4"]);
}

#[test]
fn pending_arrays_and_components_are_a_job_each() {
    let dump = "JobID|State|NCPUS\n9_[1-3,7%2]|PENDING|1\n7+0|COMPLETED|2\n7+1|COMPLETED|3\n";
    assert_eq!(
        jobs(dump, "job_id,array,cpus"),
        ["9_1,9,1", "9_2,9,1", "9_3,9,1", "9_7,9,1", "7+0,,2", "7+1,,3"]
    );
}

#[test]
fn an_id_is_no_key() {
    let dump = log("JobID|State|Submit|Start|Elapsed|NCPUS
7|REQUEUED|2020-01-01T00:00:00|2020-01-01T00:00:00|00:10:00|1
7|COMPLETED|2020-01-01T00:10:00|2020-01-01T00:20:00|00:15:00|1
7|COMPLETED|2024-01-01T00:00:00|2024-01-01T00:00:00|01:00:00|1
");
    assert_eq!(dump.jobs("log", "job_id,run,runtime"), ["7,1,600", "7,2,900", "7,1,3600"]);
    assert_eq!(dump.figure("log", "/jobs"), Some(2.0));
    assert_eq!(dump.figure("log --until 2021-01-01", "/cpu_hours"), Some(1500.0 / 3600.0));
}

#[test]
fn a_job_in_two_monthly_dumps_counts_once_and_in_both_months() {
    let dump = |state, end, elapsed| {
        format!(
            "JobID|State|Submit|Start|End|Elapsed|NCPUS\n7|{state}|2024-01-31T22:00:00|2024-01-31T22:00:00|{end}|{elapsed}|1\n"
        )
    };
    let ended = dump("COMPLETED", "2024-02-01T03:00:00", "05:00:00");
    for january in [dump("RUNNING", "Unknown", "02:00:00"), ended.clone()] {
        let dumps = Sandbox::new().with("january", january).with("february", &ended);
        assert_eq!(dumps.jobs("february january", "state,runtime"), ["completed,18000"]);
        assert_eq!(dumps.figure("january february --until 2024-02-01", "/cpu_hours"), Some(2.0));
        assert_eq!(dumps.figure("january february --since 2024-02-01", "/cpu_hours"), Some(3.0));
    }
}

#[test]
fn a_change_of_daylight_time_costs_nothing() {
    let dump = log("JobID|Start|End|Elapsed|NCPUS
1|2024-03-31T01:30:00|2024-03-31T03:30:00|01:00:00|1
2|2024-10-27T02:40:00|2024-10-27T02:10:00|00:30:00|1
");
    for zone in ["", "--timezone Europe/Paris"] {
        assert_eq!(dump.jobs(&format!("log {zone}"), "runtime"), ["3600", "1800"]);
        assert_eq!(dump.figure(&format!("log {zone}"), "/cpu_hours"), Some(1.5));
    }
    let ends = dump.jobs("log --timezone Europe/Paris", "end");
    assert_eq!(ends, ["2024-03-31T01:30:00Z", "2024-10-27T01:10:00Z"]);
}

#[test]
fn the_time_that_a_job_is_held_is_part_of_its_wait() {
    let dump = "JobID|Submit|Eligible|Start|Elapsed
1|2024-01-01T00:00:00|2024-01-01T00:15:00|2024-01-01T00:16:40|00:01:00
";
    assert_eq!(jobs(dump, "wait,eligible_wait"), ["1000,100"]);
}

#[test]
fn a_host_list_names_its_nodes() {
    let dump = log("JobID|Submit|Start|Elapsed|NNodes|NCPUS|NodeList
1|2024-01-01T00:00:00|2024-01-01T00:00:00|01:00:00|5|5|r1-[09-10],x,g[1,3]
");
    let hosts = jobtrace::model::hostlist::expand(dump.jobs("log", "allocation")[0].trim_matches('"'));
    assert_eq!(hosts.unwrap(), ["r1-09", "r1-10", "x", "g1", "g3"]);
}

fn json(jobs: &[(&str, &str)]) -> String {
    let job = |(id, (state, time)): (usize, &(&str, &str))| {
        format!(
            r#"{{"job_id": {id}, "state": {{"current": {state}}}, "time": {{"submission": 1700000000, {time}}}}}"#
        )
    };
    format!("{{\"jobs\": [{}]}}", jobs.iter().enumerate().map(job).collect::<Vec<_>>().join(",\n"))
}

#[test]
fn json_is_read_whatever_its_release() {
    let dump = json(&[
        (r#""FAILED""#, r#""limit": 5"#),
        (r#"["FAILED"]"#, r#""limit": {"set": true, "infinite": false, "number": 5}"#),
        (r#"["FAILED"]"#, r#""limit": {"set": false, "infinite": false, "number": 0}"#),
        (r#"["FAILED"]"#, r#""limit": {"set": false, "infinite": true, "number": 0}"#),
    ]);
    assert_eq!(jobs(&dump, "state,time_limit"), ["failed,300", "failed,300", "failed,", "failed,unlimited"]);
    assert_has(&log(&dump[..dump.len() - 2]).fails(1, "summary log"), "cut short");
}

#[test]
fn a_start_that_is_only_the_eligible_time_comes_from_the_end() {
    let times = r#""eligible": 1700000000, "start": 1700000000, "end": 1700000100, "elapsed": 60"#;
    let dump = json(&[(r#""FAILED""#, times), (r#""FAILED""#, &format!(r#"{times}, "suspended": 40"#))]);
    assert_eq!(jobs(&dump, "start"), ["2023-11-14T22:14:00Z", "2023-11-14T22:13:20Z"]);
}

#[test]
fn an_odd_cell_that_we_do_not_use_does_no_harm() {
    assert_eq!(jobs("JobID|MaxRSS|NCPUS\n7|16?|4\n", "job_id,cpus"), ["7,4"]);
}

#[test]
fn a_missing_column_brings_the_command_that_gives_it() {
    let dump = log("JobID|JobName|State\n7|a|FAILED\n");
    assert_has(&dump.notes("log"), "sacct -a -X -D -P");
    assert_has(&dump.fails(1, "simulate log --policy easy --cpus 1"), "sacct -a -X -D -P");
}

#[test]
fn jobcomp_has_a_line_for_each_run() {
    let line = "JobId=8 UserId=ada(1) GroupId=lab(2) Name=x Partition=y z JobState=TIMEOUT Partition=p TimeLimit=1 \
        StartTime=2024-01-01T00:00:10 EndTime=2024-01-01T00:01:10 NodeList=n1 NodeCnt=1 ProcCnt=4 WorkDir=/a b \
        Tres=cpu=4,gres/gpu=1 SubmitTime=2024-01-01T00:00:00 ArrayJobId=7 ArrayTaskId=2 \n";
    let columns = "job_id,user,name,state,wait,runtime,time_limit,cpus,gpus";
    assert_eq!(jobs(line, columns), ["7_2,ada,x Partition=y z,timeout,10,60,60,4,1"]);
}

#[test]
fn the_simulators_events_are_sbatch_lines() {
    let line = "-dt 1.5 -e submit_batch_job | --uid=ada -jid 7 -sim-walltime 30 -t 1-2 -N 2 --ntasks-per-node=4 --mem=1G a.job\n";
    let columns = "job_id,user,submit,runtime,time_limit,cpus,memory_mib";
    assert_eq!(jobs(line, columns), ["7,ada,1.5,30,93600,8,2048"]);
}
