//! The options that choose and change jobs.

use super::{assert_has, log};

const JOBS: &str = "job_id,user,state,submit,start,runtime,cpus,gpus
1,ada,completed,100,100,100,16,0
2,bob,failed,200,250,9000,1,8
3,ada,failed,300,300,50,128,16
4,eve,completed,500,500,50,3,1
";

fn jobs(options: &str, columns: &str) -> Vec<String> {
    log(JOBS).jobs(&format!("log {options}"), columns)
}

#[test]
fn jobs_are_chosen_by_condition_time_or_number() {
    assert_eq!(jobs("--where 'gpus >= 8 and state == \"failed\" and runtime > 2h'", "job_id"), ["2"]);
    assert_eq!(jobs("--since 200 --until 500", "job_id"), ["2", "3"]);
    assert_eq!(jobs("--origin 2024-01-01 --since '2024-01-01 00:05'", "job_id"), ["3", "4"]);
    assert_eq!(jobs("--where 'user != \"ada\"' --head 1", "job_id"), ["2"]);
    assert_has(&log(JOBS).fails(2, "summary log --where 'gpu > 1'"), "gpus");
}

#[test]
fn a_window_cuts_the_use_of_a_job_that_began_before_it() {
    assert_eq!(log(JOBS).figure("log --since 150 --until 200 --cpus 32", "/utilization/cpus"), Some(0.5));
}

#[test]
fn a_sample_follows_the_seed() {
    let samples: Vec<_> =
        [1, 1, 2, 3, 4].map(|seed| jobs(&format!("--sample 50% --seed {seed}"), "job_id")).into();
    assert!(samples.iter().all(|sample| sample.len() == 2));
    assert_eq!(samples[0], samples[1]);
    assert!(samples.iter().any(|sample| *sample != samples[0]));
}

#[test]
fn rebasing_moves_every_time() {
    assert_eq!(jobs("--head 2 --rebase", "submit,start"), ["0,0", "100,150"]);
    assert_eq!(jobs("--head 2 --rebase 1h", "submit,start"), ["3600,3600", "3700,3750"]);
}

#[test]
fn arrivals_stretch_to_the_load_asked_for() {
    let load = log(JOBS).figure("log --cpus 128 --load 0.9", "/offered_load/cpus").unwrap();
    assert!((load - 0.9).abs() < 0.01, "{load}");
    assert_has(&log(JOBS).run("summary log --load 0.9").stderr, "--cpus");
}

#[test]
fn sizes_are_scaled_but_never_to_zero_and_cut_to_a_limit() {
    assert_eq!(jobs("--scale-cpus 1/16", "cpus"), ["1", "1", "8", "1"]);
    let cut = ["16,0", "1,8", "96,8", "3,1"];
    assert_eq!(jobs("--clamp gpus=8,cpus=96", "cpus,gpus"), cut);
    assert_eq!(jobs("--cpus 96 --gpus 8 --clamp", "cpus,gpus"), cut);
}

#[test]
fn a_join_adds_another_tables_columns() {
    let files = log(JOBS).with("teams", "user;team\nada;vision\nbob;speech\n");
    assert_eq!(
        files.jobs("log --join teams --on user", "job_id,team"),
        ["1,vision", "2,speech", "3,vision", "4,"]
    );
}

#[test]
fn no_name_survives_anonymizing_in_any_format() {
    let dump = "job_id,name,user,account,queue,state,submit,start,runtime,cpus,allocation,executable,lease,comment
secret-1,secret-run,lovelace,engines,lovelace-lab,killed by lovelace,0,0,5,1,lovelace-pc,/bin/secret,best_effort,secret
2,secret-run,babbage,engines,batch,failed,1,1,5,1,n1,,best_effort,
";
    let file = log(dump);
    for format in ["csv", "jsonl", "swf", "parquet", "lwf", "batsim"] {
        let written = file.run(&format!("convert log --anonymize --cpus 4 -o - --to {format}"));
        assert_eq!(written.status, 0, "{}", written.stderr);
        for word in ["secret", "lovelace", "babbage", "engines"] {
            assert!(!written.stdout.contains(word) && !written.stderr.contains(word), "{word} in {format}");
        }
    }
    let kept = file.jobs("log --anonymize", "user,account,queue,state,lease");
    assert_eq!(kept[1], "user-x2,account-x1,batch,failed,best_effort");
    // Nothing of a name goes into its label, so no guess can be checked against it.
    let others = log(dump.replace("lovelace", "zuse").replace("babbage", "turing"));
    assert_eq!(others.ok("convert log --anonymize -o -"), file.ok("convert log --anonymize -o -"));
}
