//! The published traces of GPU clusters.

use super::{assert_has, log};
use crate::sandbox::Sandbox;

const HELIOS: &str =
    "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue
1,ada,vcA,8,4,1,COMPLETED,2020-04-01 00:00:00,2020-04-01 12:00:00,2020-04-03 00:00:00,129600,43200
";

#[test]
fn helios_folders_are_clusters_with_a_capacity_for_each_day() {
    let capacity = "date,vcA,total\n2020-04-01,8,8\n2020-04-02,16,16\n";
    let folders = ["Earth", "Venus"].into_iter().fold(Sandbox::new(), |folders, name| {
        let folders = folders.with(&format!("data/{name}/cluster_log.csv"), HELIOS);
        folders.with(&format!("data/{name}/cluster_gpu_number.csv"), capacity)
    });
    assert_eq!(folders.figure("data/Earth", "/utilization/gpus"), Some(0.5));
    for both in ["data/Earth data/Venus", "data"] {
        assert_eq!(folders.jobs(both, "cluster,queue,wait,gpus"), ["Earth,vcA,43200,8", "Venus,vcA,43200,8"]);
        assert_eq!(folders.figure(both, "/utilization/gpus"), Some(0.5));
    }
    assert_has(&folders.fails(1, "summary data/Earth/cluster_gpu_number.csv"), "--platform");
}

#[test]
fn phillys_csv_follows_helios() {
    let file = log("jobid,vc,status,submit_time,duration,gpu_num\na,6214e9,Pass,2017-10-01 00:00:00,40,2\n");
    assert_eq!(file.jobs("log", "job_id,queue,state,runtime,gpus"), ["a,6214e9,completed,40,2"]);
}

#[test]
fn phillys_attempts_are_runs() {
    let attempt = |start: &str, end: &str| {
        let detail = r#"[{"ip": "m1", "gpus": ["gpu0", "gpu1"]}, {"ip": "m2", "gpus": ["gpu0"]}]"#;
        format!(r#"{{"start_time": "2017-10-07 {start}", "end_time": {end}, "detail": {detail}}}"#)
    };
    let job = |id, attempts: &[String]| {
        let known =
            r#""status": "Pass", "vc": "6214e9", "user": "u", "submitted_time": "2017-10-07 00:00:00""#;
        format!(r#"{{"jobid": "{id}", {known}, "attempts": [{}]}}"#, attempts.join(","))
    };
    let twice =
        [attempt("01:00:00", r#""2017-10-07 02:00:00""#), attempt("03:00:00", r#""2017-10-07 05:00:00""#)];
    let file =
        log(format!("[{},{},{}]", job("a", &twice), job("b", &[]), job("c", &[attempt("04:00:00", "null")])));
    assert_eq!(
        file.jobs("log", "job_id,run,queue,state,runtime,gpus"),
        [
            "a,1,6214e9,requeued,3600,3",
            "a,2,6214e9,completed,7200,3",
            "b,1,6214e9,completed,,",
            "c,1,6214e9,running,,3"
        ]
    );
    assert_eq!(file.figure("log", "/gpu_hours"), Some(12.0));
}

#[test]
fn acme_has_zones_and_memory_for_each_pod() {
    let file = log("job_id,node_num,gpu_num,type,state,submit_time,start_time,end_time,duration,queue,gpu_time,mem_per_pod_GB
a,2,16,Eval,FAILED,2023-05-17 11:00:00+00:00,2023-05-17 11:00:10+00:00,2023-05-17 11:01:10+00:00,70,10,1120.0,2
");
    assert_eq!(
        file.jobs("log", "submit,runtime,gpus,memory_mib,type"),
        ["2023-05-17T11:00:00Z,60,16,4096,Eval"]
    );
}

#[test]
fn pais_requests_are_for_each_instance() {
    let file = log(
        "job_id,num_inst,submit_time,num_cpu,num_gpu,gpu_type,duration\n1,4,90000,6,0.5,T4,60.9\n2,,5,1,,CPU,0\n",
    );
    assert_eq!(
        file.jobs("log", "submit,runtime,cpus,gpus,instances,gpu_type"),
        ["90000,60,24,2,4,T4", "5,1,1,0,1,"]
    );
}

#[test]
fn pais_raw_tables_join_on_the_jobs_name() {
    let tables = Sandbox::new()
        .with("pai/pai_job_table.csv", "j1,aaaaaaaaaaaa,bbbbbbbbbbbb,Terminated,100.0,400.0\n")
        .with("pai/pai_job_table.header", "job_name,inst_id,user,status,start_time,end_time\n")
        .with("pai/pai_task_table.csv", "j1,ps,1.0,Terminated,130.0,400.0,600.0,1.0,,CPU\nj1,worker,2.0,Terminated,150.0,390.0,400.0,2.0,25.0,T4\n")
        .with("pai/pai_group_tag_table.csv", "aaaaaaaaaaaa,bbbbbbbbbbbb,V100,cccccccccccc,bert\n");
    assert_eq!(
        tables.jobs("pai", "job_id,state,wait,runtime,cpus,gpus,memory_mib,instances,gpu_type,workload"),
        ["j1,completed,30,270,14,0.5,5120,3,V100,bert"]
    );
    let saved = log("Tasks;;;;;;;;;;\nj1;ps;1,0;Terminated;130,0;400,0;600,0;1,5;;CPU;\n");
    assert_eq!(saved.jobs("log", "runtime,cpus,memory_mib"), ["270,6,1536"]);
}

#[test]
fn a_pod_lasts_until_its_deletion() {
    let file = log("name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,pod_phase,creation_time,deletion_time,scheduled_time
a,1500,64,1,460,T4|V100,Running,10,100,20
b,8000,64,2,1000,,Pending,10,50,
");
    assert_eq!(file.jobs("log", "job_id,runtime,cpus,gpus,gpu_type"), ["a,80,1.5,0.46,T4|V100", "b,,8,2,"]);
    assert_eq!(file.figure("log", "/gpu_hours"), Some(0.46 * 80.0 / 3600.0));
}

#[test]
fn an_instance_may_reach_past_either_end_of_its_trace() {
    let file =
        log("instance_sn,cpu_request,gpu_request,memory_request,creation_time,scheduled_time,deletion_time
a,8,1,2.0,,,7200
b,8,1,2.0,3000,3600,
");
    assert_eq!(file.jobs("log", "submit,start,runtime,memory_mib"), [",0,7200,2048", "3000,3600,,2048"]);
    assert_eq!(file.figure("log", "/gpu_hours"), Some(3.0));
}
