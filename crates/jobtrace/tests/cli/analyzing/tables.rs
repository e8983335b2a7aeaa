//! `jobtrace table`, on logs small enough to work out on paper.

use crate::sandbox::{Sandbox, rows};

const JOBS: &str = "\
job_id,user,state,submit,start,end,time_limit,cpus,allocation
1,ann,completed,0,0,100,200,2,0-1
2,bob,failed,10,40,60,80,1,3
3,ann,completed,20,100,160,30,4,0-3
4,bob,cancelled,30,,50,60,3,
";

fn sandbox() -> Sandbox {
    Sandbox::new().with("jobs.csv", JOBS)
}

/// The rows of a table, without its header and with spaces between them.
#[track_caller]
fn cells(sandbox: &Sandbox, line: &str, columns: &str) -> String {
    sandbox.ok(&format!("table {line} --columns {columns}")).lines().skip(1).collect::<Vec<_>>().join(" ")
}

#[test]
fn usage_has_a_row_at_each_change_and_a_cancelled_job_waits_until_it_leaves() {
    assert_eq!(
        cells(&sandbox(), "usage jobs.csv --cpus 4", "time,cpus,queued_cpus,cpu_utilization"),
        "0,2,0,0.5 10,2,1,0.5 20,2,5,0.5 30,2,8,0.5 40,3,7,0.75 50,3,4,0.75 60,2,4,0.5 100,4,0,1 160,0,0,0"
    );
}

#[test]
fn a_window_cuts_the_jobs_that_cross_it() {
    let line = "usage jobs.csv --since 50 --until 130";
    assert_eq!(cells(&sandbox(), line, "time,cpus"), "50,3 60,2 100,4 130,0");
    assert_eq!(cells(&sandbox(), &format!("{line} --every 50"), "time,cpus"), "50,2.2 100,4");
}

#[test]
fn a_queue_is_set_against_its_own_nodes_as_they_change() {
    let log = "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue\n\
               1,u,a,8,1,1,COMPLETED,2020-04-01 00:00:00,2020-04-01 00:00:00,2020-04-03 00:00:00,172800,0\n";
    let sandbox = Sandbox::new()
        .with("c/cluster_log.csv", log)
        .with("c/cluster_gpu_number.csv", "date,a,b,total\n2020-04-01,8,8,16\n2020-04-02,32,8,40\n");
    assert_eq!(
        cells(&sandbox, "usage c --every 1d --by queue", "gpu_capacity,gpu_utilization"),
        "8,1 32,0.25"
    );
    assert_eq!(cells(&sandbox, "usage c", "gpu_utilization"), "0.5 0.2 0");
}

#[test]
fn gpus_are_stranded_while_no_waiting_job_fits_on_their_node() {
    let jobs = "job_id,submit,start,end,cpus,gpus,allocation\n\
                1,0,0,100,1,5,node0(cpus=1 gpus=5)\n2,0,0,100,8,2,node1(cpus=8 gpus=2)\n\
                3,10,100,110,1,4,node0(cpus=1 gpus=4)\n4,20,30,40,1,2,node0(cpus=1 gpus=2)\n";
    let line = "usage jobs.csv --nodes 2 --cpus-per-node 8 --gpus-per-node 8";
    assert_eq!(
        cells(&Sandbox::new().with("jobs.csv", jobs), line, "time,stranded_gpus"),
        "0,0 10,9 20,6 30,7 40,9 100,0 110,0"
    );
}

#[test]
fn throughput_counts_each_event_in_its_interval() {
    let columns = "time,submitted,started,ended,started_cpus";
    assert_eq!(
        cells(&sandbox(), "throughput jobs.csv --every 80", columns),
        "0,4,2,2,3 80,0,1,1,4 160,0,0,1,0"
    );
}

#[test]
fn groups_give_statistics_states_and_the_accuracy_of_limits() {
    let columns =
        "user,jobs,started,mean_wait,std_wait,p75_wait,cancelled_share,limit_accuracy,overran_share";
    assert_eq!(
        cells(&sandbox(), "groups jobs.csv", columns),
        "ann,2,2,40,56.568542,60,0,0.75,0.5 bob,2,1,30,,30,0.5,0.25,0"
    );
}

#[test]
fn the_trimmed_mean_leaves_out_a_tenth_at_each_end() {
    let jobs: String = [1, 2, 3, 4, 5, 6, 7, 8, 9, 1000].map(|runtime| format!("u,0,{runtime},1\n")).concat();
    let sandbox = Sandbox::new().with("jobs.csv", format!("user,submit,runtime,cpus\n{jobs}"));
    assert_eq!(cells(&sandbox, "groups jobs.csv", "mean_runtime,trimmed_mean_runtime"), "104.5,5.5");
}

#[test]
fn a_job_is_charged_to_the_months_in_which_it_ran() {
    let jobs =
        "job_id,submit,start,end,cpus\n1,2024-01-30T00:00:00,2024-01-31T22:00:00,2024-02-01T03:00:00,2\n";
    let sandbox = Sandbox::new().with("jobs.csv", jobs);
    assert_eq!(
        cells(&sandbox, "groups jobs.csv --by month", "month,jobs,cpu_hours"),
        "2024-01,1,4 2024-02,0,6"
    );
    assert!(cells(&sandbox, "cycle jobs.csv", "hour,cpus").starts_with("0,0.6666666666666666 1,"));
}

#[test]
fn a_distribution_serves_numbers_and_text() {
    let columns = "value,count,cumulative_share";
    assert_eq!(
        cells(&sandbox(), "distribution jobs.csv --of state", columns),
        "completed,2,0.5 cancelled,1,0.75 failed,1,1"
    );
    let outcome = sandbox().run("table distribution jobs.csv");
    assert_eq!(rows(&outcome.stdout)[0]["cpu_share"], (20.0 / 460.0).to_string());
    assert!(outcome.stderr.contains("1 job with no `runtime` left out"), "{}", outcome.stderr);
}

#[test]
fn the_free_tables_show_what_jobs_left() {
    let sandbox = sandbox();
    assert_eq!(
        cells(&sandbox, "free-intervals jobs.csv", "time,resources"),
        "0,2-3 40,2 60,2-3 100, 160,0-3"
    );
    assert_eq!(cells(&sandbox, "free-slots jobs.csv", "resources,begin,end"), "3,0,40 2,0,100 3,60,100");
    assert_eq!(cells(&sandbox, "gaps jobs.csv --resources 3 --since 10", "begin,length"), "10,30 60,40");
    assert_eq!(
        cells(&sandbox, "fragmentation jobs.csv --exponent 3", "gaps,fragmentation"),
        "0,0 0,0 1,0 2,0.75"
    );
}

#[test]
fn a_node_is_free_while_no_job_runs_on_it() {
    let jobs = "submit,start,end,cpus,allocation\n0,0,20,1,n[9-10]\n0,10,30,1,n9\n";
    let sandbox = Sandbox::new().with("jobs.csv", jobs);
    assert_eq!(cells(&sandbox, "gaps jobs.csv", "node,begin,end"), "n10,20,30");
}

#[test]
fn shares_of_a_gpu_are_laid_on_one_and_the_machine_is_never_guessed() {
    let sandbox = Sandbox::new().with("jobs.csv", "submit,start,end,gpus\n0,0,20,0.5\n0,10,30,0.5\n");
    assert_eq!(cells(&sandbox, "free-slots jobs.csv --gpus 2", "resources,begin,end"), "1,0,30");
    assert!(sandbox.fails(1, "table free-slots jobs.csv").contains("pass --gpus N"));
}

#[test]
fn periods_are_picked_by_their_utilization() {
    let line = "periods jobs.csv --cpus 4 --length 20";
    assert_eq!(cells(&sandbox(), line, "begin,utilization"), "20,0.5 40,0.75 60,0.5 80,0.5 100,1 120,1");
    assert_eq!(cells(&sandbox(), &format!("{line} --utilization 51% --max-jobs 1"), "begin"), "60 80");
    let drawn = |seed| cells(&sandbox(), &format!("{line} --draws 2 --seed {seed}"), "begin");
    assert_eq!(drawn(1), drawn(1));
    assert!((2..6).any(|seed| drawn(seed) != drawn(1)));
}

#[test]
fn the_helios_sequence_counts_part_minutes_whole_and_caps_use() {
    let log = "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue\n\
               1,u,a,8,1,1,COMPLETED,2020-03-31 23:00:00,2020-03-31 23:00:00,2020-04-01 00:01:00,3660,0\n\
               2,u,a,1,1,1,FAILED,2020-04-01 00:01:10,2020-04-01 00:01:50,2020-04-01 00:02:10,20,40\n";
    let sandbox = ["x", "y"].into_iter().zip([8, 16]).fold(Sandbox::new(), |sandbox, (name, gpus)| {
        sandbox.with(&format!("{name}/cluster_log.csv"), log).with(
            &format!("{name}/cluster_gpu_number.csv"),
            format!("date,a,total\n2020-04-01,{gpus},{gpus}\n"),
        )
    });
    let line = "helios-sequence x y --until 2020-04-01T00:03";
    assert_eq!(cells(&sandbox, line, "cluster,running_gpu_num"), "x,8 x,8 x,1 y,8 y,9 y,1");
    assert_eq!(cells(&sandbox, "helios-monthly-jobs x y", "'id,4 GJobNum 1'"), "x,1 y,1");
    assert_eq!(cells(&sandbox, "helios-users x y", "job_num,avg_pend_time,failed_percent"), "4,20,0.5");
    assert_eq!(cells(&sandbox, "helios-monthly-utilization x y --until 2020-04-01T00:01", "x,y"), "1,0.5");
}

#[test]
fn every_kind_gives_an_empty_table_and_a_note_for_an_empty_selection() {
    let jobs = "submit,start,end,cpus\n2024-01-01T00:00:00,2024-01-01T00:00:00,2024-01-01T01:00:00,1\n";
    let sandbox = Sandbox::new().with("jobs.csv", jobs);
    for kind in jobtrace::analysis::TABLES {
        for selection in ["--where 'cpus > 9'", "--since 2030-01-01"] {
            let outcome =
                sandbox.run(&format!("table {} jobs.csv --cpus 4 --node-watts 1,2 {selection}", kind.name));
            let found = (outcome.status, outcome.stdout.lines().count(), outcome.stderr.contains("is empty"));
            assert_eq!(
                found,
                (0, 1, true),
                "{} {selection}\n{}{}",
                kind.name,
                outcome.stdout,
                outcome.stderr
            );
        }
    }
}

#[test]
fn a_row_a_second_for_ten_years_is_refused() {
    let sandbox = Sandbox::new().with("jobs.csv", "submit,start,end,cpus\n0,0,315360000,1\n");
    for kind in ["usage", "throughput"] {
        assert!(sandbox.fails(2, &format!("table {kind} jobs.csv --every 1s")).contains("longer --every"));
    }
}

#[test]
fn several_kinds_go_into_a_folder_or_none_does() {
    let sandbox = sandbox();
    sandbox.ok("table usage,groups jobs.csv -o out");
    assert_eq!(sandbox.read("out/groups.csv"), sandbox.ok("table groups jobs.csv"));
    assert!(sandbox.fails(2, "table usage,groups jobs.csv").contains("-o DIR"));
    sandbox.fails(1, "table usage,cycle jobs.csv -o undated");
    assert!(!sandbox.path("undated").exists());
    assert_eq!(sandbox.json("table groups jobs.csv")[1]["user"], "bob");
}

#[test]
fn a_wrong_kind_option_or_column_is_named_with_the_right_ones() {
    let sandbox = sandbox();
    assert!(sandbox.fails(2, "table usgae jobs.csv").contains("choose from usage"));
    assert!(sandbox.fails(2, "table groups jobs.csv --every 1h").contains("it is for usage"));
    let error = sandbox.fails(2, "table groups jobs.csv --by usr");
    assert!(error.contains("unknown column `usr`") && error.contains("user"), "{error}");
}

#[test]
fn schedules_are_compared_group_by_group() {
    let line = "compare jobs.csv --cpus 4 -p recorded -p fcfs --by user";
    assert_eq!(
        sandbox().ok(&format!("{line} --columns user,policy,mean_wait")),
        "user,policy,mean_wait\nann,recorded,40\nann,fcfs,40\nbob,recorded,30\nbob,fcfs,0\n"
    );
    let fcfs = &sandbox().json(&format!("{line} --warmup 1"))[1];
    assert_eq!([&fcfs["wait"]["mean"], &fcfs["groups"][0]["mean_wait"]], [40.0, 80.0]);
}

#[test]
fn a_table_is_the_same_alone_and_among_others() {
    let (sandbox, kinds) = (sandbox(), ["usage", "groups", "gaps", "helios-users", "cumulative-wait"]);
    sandbox.ok(&format!("table {} jobs.csv -o out", kinds.join(",")));
    for kind in kinds {
        assert_eq!(sandbox.read(&format!("out/{kind}.csv")), sandbox.ok(&format!("table {kind} jobs.csv")));
    }
}

#[test]
fn the_manual_describes_every_kind() {
    let manual = include_str!("../../../../../docs/tables.md");
    for row in rows(&sandbox().ok("list tables")) {
        assert!(manual.contains(&format!("`{}`", row["table"])), "docs/tables.md lacks {}", row["table"]);
    }
}

#[test]
fn what_a_log_does_not_say_of_its_use_is_unknown_and_not_zero() {
    let sandbox = Sandbox::new()
        .with("no-starts.csv", "job_id,submit,runtime,cpus\n1,0,3600,2\n2,50,3600,1\n")
        .with("no-runs.csv", "job_id,submit,state,cpus\n1,0,completed,2\n2,50,failed,1\n");
    for (log, hours) in [("no-starts.csv", "2,3"), ("no-runs.csv", "2,")] {
        let table = |kind: &str| format!("{kind} {log} --cpus 4 --origin 2024-01-01");
        assert_eq!(cells(&sandbox, &table("usage --every 1d"), "cpus,queued_jobs,cpu_capacity"), ",,4");
        assert_eq!(cells(&sandbox, &table("cycle --by weekday"), "cpus,cpu_utilization"), ",");
        assert_eq!(cells(&sandbox, &table("free-slots"), "begin"), "");
        assert_eq!(cells(&sandbox, &table("groups"), "jobs,cpu_hours"), hours);
        assert!(sandbox.run(&format!("table {}", table("usage"))).stderr.contains("has no start times"));
    }
}

#[test]
fn sets_of_free_resources_that_would_fill_the_memory_are_refused() {
    let job = |at: u32| format!("{at},0,{at},30000,1,{}\n", 2 * at);
    let jobs =
        format!("job_id,submit,start,end,cpus,allocation\n{}", (0..15_000).map(job).collect::<String>());
    let outcome = Sandbox::new().with("jobs.csv", jobs).run("table free-intervals jobs.csv");
    assert!(outcome.stderr.contains("ranges, and the limit is 100000000"), "{}", outcome.stderr);
}
