use super::column;
use crate::sandbox::Sandbox;

const LEASES: &str = include_str!("../../../../../examples/leases.lwf");

#[test]
fn each_kind_of_lease_is_replayed_on_its_terms() {
    let sandbox = Sandbox::new().with("a.lwf", LEASES);
    sandbox.ok("simulate a.lwf --policy easy -o s.csv");
    assert_eq!(
        sandbox.ok("convert s.csv -o - --columns job_id,state,start,end"),
        "job_id,state,start,end\n1,preempted,0,3600\n1,completed,7200,14400\n2,completed,3600,7200\n\
         3,completed,1200,3000\n4,rejected,,\n5,completed,7200,9900\n"
    );
    sandbox.ok("verify s.csv --workload a.lwf");
    sandbox.ok("explain s.csv --platform a.lwf -o why.csv");
    assert_eq!(column(&sandbox.read("why.csv"), "held")[1], "3000");
    assert!(sandbox.fails(1, "simulate a.lwf --policy slurm").contains("cannot promise leases"));
}

#[test]
fn verify_finds_a_reservation_that_starts_late_and_a_missed_deadline() {
    let schedule = "job_id,submit,requested_start,deadline,start,end,cpus\n\
                    late,0,50,,60,70,1\nmissed,0,50,80,75,85,1\nkept,0,50,,50,60,1\n";
    let outcome = Sandbox::new().with("s.csv", schedule).run("verify s.csv --cpus 4");
    let text = outcome.stdout + &outcome.stderr;
    assert_eq!(outcome.status, 1);
    assert!(text.contains("reserved for 50") && text.contains("deadline of 80"), "{text}");
    assert!(!text.contains("kept"), "{text}");
}

#[test]
fn a_gpu_log_with_dates_and_markup_comes_back_from_lwf() {
    let jobs = "job_id,name,user,state,submit,start,end,time_limit,cpus,gpus\n\
                a<1>,\"say \"\"x\"\" & <y/>\",o'neil,failed,2024-03-01T10:00:00Z,2024-03-01T10:00:07Z,2024-03-01T11:00:00Z,7200,6,0.5\n\
                b,,ann,cancelled,2024-03-01T10:05:00Z,,,60,2,8\n";
    let sandbox = Sandbox::new().with("jobs.csv", jobs);
    sandbox.ok("convert jobs.csv -o jobs.lwf");
    let columns = "-o - --columns job_id,name,user,state,wait,runtime,time_limit,cpus,gpus";
    assert_eq!(
        sandbox.ok(&format!("convert jobs.lwf {columns}")),
        sandbox.ok(&format!("convert jobs.csv {columns}"))
    );
    assert!(!sandbox.read("jobs.lwf").contains("<y/>"));
}

#[test]
fn a_cancelled_job_with_a_logged_run_is_a_lease_for_haizea_and_still_never_ran() {
    let sandbox = Sandbox::new().with("a.swf", "1 5 0 63 -1 -1 -1 8 7200 -1 5 96 -1 -1 0 -1 -1 -1\n");
    sandbox.ok("convert a.swf -o a.lwf");
    assert!(sandbox.read("a.lwf").contains(r#"<realduration time="00:01:03.00"/><lease id="1""#));
    assert_eq!(column(&sandbox.ok("convert a.lwf -o - --columns job_id,runtime"), "runtime"), [""]);
    assert_eq!(sandbox.ok("convert a.lwf -o - --to swf"), sandbox.ok("convert a.swf -o - --to swf"));
}

#[test]
fn swfs_preceding_job_and_think_time_count_when_asked_for() {
    let swf = "; MaxProcs: 4\n1 0 0 100 1 -1 -1 1 100 -1 1 1 1 1 1 1 -1 -1\n2 5 0 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 1 30\n";
    let sandbox = Sandbox::new().with("a.swf", swf);
    let starts = |policy| column(&sandbox.ok(&format!("simulate a.swf --policy {policy} -o -")), "start");
    assert_eq!([starts("easy"), starts("easy:dependencies=true")], [["0", "5"], ["0", "130"]]);
}

#[test]
fn a_job_waits_for_maintenance_that_it_would_run_into() {
    let platform = "version = 1\n[[nodes]]\ncount = 2\ncpus = 2\n[[maintenance]]\nstart = 100\nend = 200\n";
    let jobs = "job_id,submit,runtime,time_limit,cpus\nlong,0,50,150,2\nshort,0,50,90,2\n";
    let sandbox = Sandbox::new().with("m.toml", platform).with("jobs.csv", jobs);
    let schedule = sandbox.ok("simulate jobs.csv --platform m.toml --policy easy -o -");
    assert_eq!(column(&schedule, "start"), ["200", "0"]);
    let sandbox = sandbox.with("s.csv", "job_id,submit,start,end,cpus\nlong,0,90,140,2\n");
    assert!(sandbox.run("verify s.csv --platform m.toml").stdout.contains("overuse"));
}

#[test]
fn a_batsim_workload_is_replayed_and_written_for_evalys() {
    let workload = r#"{"nb_res": 4, "profiles": {"p": {"type": "delay", "delay": 10.5}}, "jobs": [
        {"id": "a", "subtime": 0, "res": 3, "walltime": 20, "profile": "p"},
        {"id": "b", "subtime": 1, "res": 2, "profile": "p"}, {"id": "c", "subtime": 2, "res": 9, "profile": "p"}]}"#;
    let csv = Sandbox::new().with("w.json", workload).ok("simulate w.json --policy fcfs -o - --to evalys");
    assert_eq!(column(&csv, "allocated_resources"), ["0-2", "0-1", ""]);
    assert_eq!(column(&csv, "finish_time"), ["10.5", "21", ""]);
    assert_eq!(column(&csv, "success"), ["1", "1", "0"]);
}
