//! The policy `slurm`, a rule at a time.

use super::{FOUR_NODES, cluster};
use crate::sandbox::rows;

/// Three nodes are busy until 600, a job of four waits, and then comes one of a single node.
fn blocked(last: &str) -> String {
    format!("submit,runtime,time_limit,cpus 0,600,600,24 1,100,600,32 {last}")
}

#[test]
fn passes_are_three_seconds_apart() {
    let sandbox = cluster(FOUR_NODES, "submit,runtime,cpus 0,99,1 1,99,1 4,99,1 20,99,1");
    assert_eq!(sandbox.starts(""), [0, 3, 6, 20]);
    assert_eq!(sandbox.starts(",batch_sched_delay=10"), [0, 10, 10, 20]);
}

#[test]
fn a_job_backfills_only_at_a_tick_and_only_if_its_limit_allows() {
    let sandbox = cluster(FOUR_NODES, &blocked("5,10,60,8"));
    assert_eq!(sandbox.starts(""), [0, 600, 30]);
    assert_eq!(sandbox.replayed("started_by", ""), ["main", "main", "backfill"]);
    assert_eq!(sandbox.starts(",bf_interval=10"), [0, 600, 10]);
    assert_eq!(sandbox.starts(",SchedulerType=sched/builtin"), [0, 600, 700]);
    assert_eq!(cluster(FOUR_NODES, &blocked("5,10,900,8")).starts(""), [0, 600, 700]);
}

#[test]
fn backfill_sees_only_so_deep_so_far_and_so_finely() {
    assert_eq!(cluster(FOUR_NODES, &blocked("5,10,60,8")).starts(",bf_max_job_test=1"), [0, 600, 700]);
    // The wide job's start is out of sight, so nothing is reserved for it.
    assert_eq!(cluster(FOUR_NODES, &blocked("5,10,900,8")).starts(",bf_window=5"), [0, 600, 30]);
    // Its reservation is rounded down from 600 to 400.
    let sandbox = cluster(FOUR_NODES, &blocked("5,10,480,8"));
    assert_eq!([sandbox.starts("")[2], sandbox.starts(",bf_resolution=400")[2]], [30, 700]);
}

#[test]
fn the_seed_sets_the_phase_of_the_timers() {
    let sandbox = cluster(FOUR_NODES, &blocked("5,10,60,8"));
    let start = |seed: u32| -> i64 {
        let schedule = sandbox.ok(&format!("simulate jobs.csv --platform slurm.conf --seed {seed} -o -"));
        rows(&schedule)[2]["start"].parse().unwrap()
    };
    let starts = [0, 1, 2, 3, 0].map(start);
    assert!(
        starts.iter().all(|it| (5..=36).contains(it)) && starts.iter().any(|it| *it != starts[0]),
        "{starts:?}"
    );
    assert_eq!(starts[0], starts[4]);
}

#[test]
fn a_blocked_partition_takes_its_nodes_from_those_that_overlap_it() {
    let conf = format!("{FOUR_NODES}PartitionName=debug Nodes=n4");
    let sandbox = cluster(
        &conf,
        "submit,runtime,time_limit,cpus,queue 0,600,600,24,batch 1,9,60,32,batch 5,9,60,8,debug",
    );
    assert_eq!(sandbox.starts(""), [0, 600, 30]);
    assert_eq!(sandbox.starts(",partition.debug.PriorityTier=2"), [0, 600, 6]);
}

#[test]
fn nodes_are_shared_unless_the_partition_is_exclusive() {
    let sandbox = cluster(&FOUR_NODES.replace("[1-4]", "1"), "submit,runtime,cpus 0,100,2 0,100,2");
    assert_eq!(sandbox.starts(""), [0, 0]);
    assert_eq!(sandbox.starts(",partition.batch.OverSubscribe=EXCLUSIVE"), [0, 100]);
    assert_eq!(sandbox.starts(",SelectType=select/linear"), [0, 100]);
}

#[test]
fn jobs_go_to_light_nodes_that_have_their_features() {
    let conf =
        "NodeName=a CPUs=8 Weight=9 Feature=fast\nNodeName=b CPUs=8\nPartitionName=p Nodes=a,b Default=YES";
    let hosts = cluster(conf, "submit,runtime,cpus,constraints 0,9,1, 0,9,1,fast").replayed("allocation", "");
    assert!(hosts[0].starts_with('b') && hosts[1].starts_with('a'), "{hosts:?}");
}

#[test]
fn a_job_at_a_limit_waits_and_lets_others_pass() {
    let conf = format!("{FOUR_NODES}AccountingStorageEnforce=limits");
    let jobs = "submit,runtime,cpus,user,account,qos 0,100,4,ada,art,low 0,100,4,ada,art,low 0,100,4,bob,art,low 0,100,4,cy,law,low";
    let starts = |list: &str, more: &str| {
        cluster(&conf, jobs).with("list", list).starts(&format!("{more} --platform list"))
    };
    let accounts = |limits: [&str; 2]| {
        format!("Account|User|GrpTRES|MaxJobs\nart||{}|\nart|ada||{}\n", limits[0], limits[1])
    };
    assert_eq!(starts(&accounts(["", "1"]), ""), [0, 100, 0, 0]);
    assert_eq!(starts(&accounts(["cpu=8", ""]), ""), [0, 0, 100, 0]);
    assert_eq!(starts(&accounts(["cpu=8", ""]), ",enforce_limits=no"), [0, 0, 0, 0]);
    assert_eq!(starts("Name|MaxTRESPU\nlow|cpu=4\n", ""), [0, 100, 0, 0]);
    assert_eq!(starts("Name|Priority|MaxJobsPA\nlow|0|1\n", ""), [0, 100, 200, 0]);
    assert_eq!(starts("Name|GrpJobs\nlow|3\n", ""), [0, 0, 0, 100]);
}

#[test]
fn jobs_that_can_never_run_are_counted_and_named() {
    let conf = FOUR_NODES.replace("Default=YES", "Default=YES MaxTime=10 MaxNodes=2");
    let jobs = "submit,runtime,time_limit,cpus,queue,allocation 0,9,900,1,batch,n1 0,9,60,24,batch,n2 0,9,60,1,gone,n1 0,9,60,1,batch,old7";
    let sandbox = cluster(&conf, jobs);
    let reasons = sandbox.replayed("reason", "");
    assert!(reasons[0].contains("MaxTime") && reasons[1].contains("MaxNodes"), "{reasons:?}");
    let summary = sandbox.json("simulate jobs.csv --platform slurm.conf");
    assert_eq!(
        [&summary["policy"], &summary["started"], &summary["rejected"]],
        [&"slurm".into(), &1.into(), &serde_json::json!(3)]
    );
    let notes = summary["notes"].to_string();
    assert!(notes.contains("gone") && notes.contains("old7"), "{notes}");
}

#[test]
fn a_higher_partition_preempts_in_each_mode() {
    let conf = format!(
        "{FOUR_NODES}PartitionName=urgent Nodes=ALL PriorityTier=2\nPreemptType=preempt/partition_prio"
    );
    let sandbox =
        cluster(&conf, "submit,runtime,time_limit,cpus,queue 0,500,600,32,batch 100,50,60,8,urgent");
    let ends = |more: &str| sandbox.replayed("end", more);
    assert_eq!(ends(""), ["500", "550"]);
    assert_eq!(ends(",PreemptMode=CANCEL"), ["100", "150"]);
    assert_eq!(ends(",PreemptMode=CANCEL,partition.batch.GraceTime=20"), ["120", "170"]);
    assert_eq!(ends(",PreemptMode=SUSPEND"), ["100", "550", "150"]);
    // It is eligible again after two minutes, and starts from the beginning.
    assert_eq!(ends(",PreemptMode=REQUEUE"), ["100", "720", "150"]);
}

#[test]
fn a_qos_preempts_only_those_that_it_lists() {
    let conf = format!("{FOUR_NODES}PreemptType=preempt/qos\nPreemptMode=CANCEL");
    let jobs = "submit,runtime,time_limit,cpus,qos 0,500,600,16,low 0,500,600,16,normal 100,50,60,16,high";
    let sandbox = cluster(&conf, jobs).with("qos", "Name|Priority|Preempt\nlow|5|\nnormal|1|\nhigh|9|low\n");
    assert_eq!(sandbox.replayed("state", " --platform qos"), ["preempted", "completed", "completed"]);
}

#[test]
fn a_reservation_keeps_out_all_jobs_but_its_own() {
    let jobs = "submit,runtime,time_limit,cpus,reservation 2024-03-01T07:00:00,60,7200,32, 2024-03-01T07:00:00,60,600,8, \
        2024-03-01T07:00:00,60,600,8,course";
    let reservation = "ReservationName=course StartTime=2024-03-01T08:00:00 EndTime=2024-03-01T09:00:00\n   Nodes=n[1-2] NodeCnt=2";
    let starts = cluster(FOUR_NODES, jobs).with("booked", reservation).starts(" --platform booked");
    assert_eq!([starts[0] - starts[1], starts[2] - starts[1]], [7200, 3600]);
}

#[test]
fn a_job_cancelled_in_the_queue_holds_its_place_until_it_left() {
    let jobs = "submit,end,runtime,time_limit,cpus,state 0,,600,600,24, 1,200,,600,32,cancelled 5,,10,900,8,";
    assert_eq!(cluster(FOUR_NODES, jobs).starts(""), [0, -1, 210]);
}

#[test]
fn an_array_keeps_its_throttle_whether_stated_or_only_shown() {
    let stated = "submit,runtime,cpus,array,array_throttle 0,100,1,7,2 0,100,1,7, 0,100,1,7, 0,100,1,,";
    assert_eq!(cluster(FOUR_NODES, stated).starts(""), [0, 0, 100, 0]);
    // The first job holds up both tasks in the replay, which still run one at a time.
    let shown = "submit,eligible,start,end,cpus,array 0,0,0,500,32, 1,1,1,101,1,7 1,101,101,201,1,7";
    assert_eq!(cluster(FOUR_NODES, shown).starts(""), [0, 500, 600]);
}

#[test]
fn a_log_that_begins_in_mid_flight_starts_with_what_was_running() {
    let jobs = "submit,start,end,cpus,allocation 0,500,2000,8,n3 900,1000,1500,24,n[1-2] 1100,1500,1600,8,n1"
        .replace("24,n[1-2]", "24,\"n[1-2,4]\"");
    let sandbox = cluster(FOUR_NODES, &jobs);
    assert_eq!(sandbox.starts(""), [500, 1000, 1500]);
    assert!(sandbox.replayed("allocation", "")[0].starts_with("n3"));
    assert_eq!(sandbox.replayed("started_by", ""), ["log", "log", "main"]);
    assert_eq!(sandbox.starts(",warm_start=no"), [0, 900, 1400]);
}

#[test]
fn settings_that_are_not_modeled_are_listed_and_a_typing_error_has_its_line() {
    let jobs = "submit,runtime,cpus 0,9,1";
    let conf = format!("{FOUR_NODES}TopologyPlugin=topology/tree\nSchedulerParameters=bf_busy_nodes");
    let notes = cluster(&conf, jobs).json("simulate jobs.csv --platform slurm.conf")["notes"].to_string();
    assert!(notes.contains("not modeled: TopologyPlugin=topology/tree; bf_busy_nodes"), "{notes}");
    let sandbox = cluster(&FOUR_NODES.replace("CPUs", "CPSu"), jobs);
    for command in ["simulate jobs.csv --platform", "platform"] {
        assert!(sandbox.fails(1, &format!("{command} slurm.conf")).contains("slurm.conf, line 2"));
    }
    assert!(sandbox.fails(2, "simulate jobs.csv -p slurm:bf_intervl=3").contains("`bf_interval`"));
}
