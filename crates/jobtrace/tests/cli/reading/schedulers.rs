//! The logs of other schedulers, of grids and of simulators.

use super::{assert_has, log};
use crate::sandbox::Sandbox;

#[test]
fn pbs_gives_a_job_for_each_end_and_counts_those_without() {
    let record = |kind, start, end, more| {
        format!(
            "01/02/2024 00:00:00;{kind};7.srv;user=ada jobname=\"a b\" queue=q ctime=1700000000 start=17000{start} \
             end=17000{end} Resource_List.walltime=01:00:00 {more}\n"
        )
    };
    let torque =
        "exec_host=n1/0-3+n2/0-3 Resource_List.nodes=2:ppn=4:gpus=1 Resource_List.pmem=1gb Exit_status=271";
    let pbs = "exec_host=n1/0*4+n2/0*4 Resource_List.ncpus=8 Resource_List.ngpus=2 Resource_List.mem=8gb";
    let queued = "01/02/2024 00:00:00;Q;7.srv;queue=q\n01/02/2024 00:00:00;Q;8.srv;queue=q\n";
    let file =
        log([queued, &record('R', "00010", "00020", pbs), &record('E', "00100", "00160", torque)].concat());
    assert_eq!(
        file.jobs("log", "job_id,run,name,state,runtime,time_limit,cpus,gpus,memory_mib,allocation"),
        ["7,1,a b,requeued,10,3600,8,2,8192,n[1-2]", "7,2,a b,cancelled,60,3600,8,2,8192,n[1-2]"]
    );
    assert_has(&file.notes("log"), "1 job arrived or started with no record of an end");
}

#[test]
fn grid_engine_has_seconds_or_milliseconds_and_colons_in_its_category() {
    let record = |id, zeros: &str, task, pe_task| {
        let (times, usage) =
            (format!("1700000000{zeros}:1700000010{zeros}:1700000070{zeros}"), "0:".repeat(18));
        format!(
            "q:n1:lab:ada:a:{id}:sge:0:{times}:0:0:{usage}genes:d:smp:4:{task}:1:0:0:-l h_rt=1:00:00,h_vmem=2G:0.0:{pe_task}:0:0:0\n"
        )
    };
    let file = log([
        "# Version: 8\n".into(),
        record(7, "", 0, "NONE"),
        record(7, "", 0, "1.n2"),
        record(8, "000", 3, "NONE"),
    ]
    .concat());
    assert_eq!(
        file.jobs("log", "job_id,account,state,wait,runtime,time_limit,cpus,memory_mib"),
        ["7,genes,completed,10,60,3600,4,8192", "8_3,genes,completed,10,60,3600,4,8192"]
    );
}

#[test]
fn lsf_counts_its_hosts_in_either_spelling() {
    let record = |id, hosts: &str, status, why| {
        let (usage, more) = ("0 ".repeat(19), "0 ".repeat(7));
        format!(
            r#""JOB_FINISH" "10.1" 1700000070 {id} 1 0 3 1700000000 0 0 1700000010 "ada" "q" "" "" "" "login" "/" "" "" "" "f" 0 {hosts} {status} 1.0 "say ""hi""" "cmd" {usage}"" "genes" 0 3 "" "" 0 {more}0 {why}"#
        ) + "\n"
    };
    let file = log(record(7, r#"3 "a" "a" "b""#, 64, 0) + &record(8, r#"2 "2*a" "1*b""#, 32, 5));
    assert_eq!(
        file.jobs("log", "job_id,name,account,state,wait,runtime,cpus,nodes"),
        [r#"7,"say ""hi""",genes,completed,10,60,3,2"#, r#"8,"say ""hi""",genes,timeout,10,60,3,2"#]
    );
}

#[test]
fn gwf_has_names_where_swf_has_numbers() {
    let rest = "\t-1".repeat(14);
    let file =
        log(format!("# a grid\n7\t1136070024\t5\t60\t2\t-1\t-1\t2\t900\t1024\t1\tU1\tG1\t-1\tq{rest}\n"));
    assert_eq!(
        file.jobs("log", "job_id,user,executable,state,submit,wait,runtime,cpus,memory_mib"),
        ["7,U1,,completed,2005-12-31T23:00:24Z,5,60,2,2"]
    );
}

#[test]
fn oar_gives_starts_and_stops() {
    let file = log("; OWF Format: 1.0\n; Nb Defaults Resource: 4\n7 0 5 65 900 2 0 1 3 1 1 1 7 0 1 0\n");
    assert_eq!(file.jobs("log", "job_id,user,wait,runtime,time_limit,cpus"), ["7,3,5,60,900,2"]);
    assert_eq!(file.figure("log", "/utilization/cpus"), Some(120.0 / 260.0));
}

#[test]
fn an_swf_job_cancelled_with_no_processors_never_ran() {
    let file = log(
        "1 0 10 300 -1 -1 -1 64 900 -1 5 1 1 -1 1 -1 -1 -1\n2 0 30 0 1 -1 -1 1 900 -1 1 1 1 -1 1 -1 -1 -1\n",
    );
    assert_eq!(file.jobs("log", "state,runtime,bounded_slowdown"), ["cancelled,,", "completed,0,3"]);
    assert_eq!(file.figure("log", "/cpu_hours"), Some(0.0));
}

#[test]
fn batsims_jobs_have_old_and_new_names() {
    for header in [
        "jobID,submission_time,requested_number_of_processors,success,starting_time,execution_time,allocated_processors",
        "job_id,submission_time,requested_number_of_resources,success,starting_time,execution_time,allocated_resources",
    ] {
        let file = log(format!("{header}\n7,0.5,3,1,2.25,10,4 0-1\n"));
        assert_eq!(
            file.jobs("log", "job_id,state,wait,end,cpus,allocation"),
            ["7,completed,1.75,12.25,3,0-1 4"]
        );
    }
}

#[test]
fn googles_events_make_jobs_across_files() {
    let task = |time, task, event| format!("{time}000000,,7,{task},,{event},u=,1,9,0.25,0.1,0,0\n");
    let files = Sandbox::new()
        .with("jobs-0", "700000000,,7,0,u=,1,n=,l=\n710000000,,7,1,u=,1,n=,l=\n")
        .with("jobs-1", "810000000,,7,4,u=,1,n=,l=\n")
        .with("tasks", [0, 1].map(|at| task(700, at, 0) + &task(710, at, 1) + &task(810, at, 4)).concat());
    assert_eq!(
        files.jobs("jobs-1 tasks jobs-0", "job_id,state,wait,runtime,cpus,instances,priority"),
        ["7,completed,10,100,0.5,2,9"]
    );
}

#[test]
fn a_faulty_first_row_is_not_taken_for_a_title() {
    let file = log("70x,,7,0,u=,1,n=,l=\n710000000,,7,1,u=,1,n=,l=\n");
    assert_has(&file.fails(1, "summary log"), "line 1");
}
