//! Stopping, sharing out and finishing a sweep.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use super::{USUAL, number, study};
use crate::sandbox::{Sandbox, rows};

const JOBTRACE: &str = env!("CARGO_BIN_EXE_jobtrace");

/// The numbers of the runs in the whole lines of a folder's journal, in order.
fn journal(sandbox: &Sandbox, folder: &str) -> Vec<usize> {
    let files = fs::read_dir(sandbox.path(folder).join("journal")).into_iter().flatten();
    let mut runs = Vec::new();
    for text in files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()) {
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        runs.extend(whole.map(|line| line.split('\t').nth(1).unwrap().parse::<usize>().unwrap()));
    }
    runs.sort_unstable();
    runs
}

fn tables(sandbox: &Sandbox, folder: &str) -> [String; 2] {
    ["runs", "summary"].map(|name| sandbox.read(&format!("{folder}/{name}.csv")))
}

#[test]
fn threads_and_shards_change_no_byte() {
    let sandbox = study(USUAL);
    sandbox.ok("sweep study.toml -o one --threads 1");
    sandbox.ok("sweep study.toml -o many --threads 5");
    std::thread::scope(|scope| {
        for shard in 0..3 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.ok(&format!("sweep study.toml -o shared --shard {shard}/3")));
        }
    });
    sandbox.ok("sweep study.toml -o shared --merge");
    sandbox.ok("sweep study.toml -o first --shard 1/2");
    assert!(
        sandbox.fails(1, "sweep study.toml -o joined --merge first").contains("10 of 20 runs are missing")
    );
    sandbox.ok("sweep study.toml -o second --shard 2/2");
    sandbox.ok("sweep study.toml -o joined --merge first second");
    for folder in ["many", "shared", "joined"] {
        assert_eq!(tables(&sandbox, folder), tables(&sandbox, "one"), "{folder}");
        assert!(journal(&sandbox, folder).into_iter().eq(0..20), "{folder}");
    }
    assert!(sandbox.fails(2, "sweep study.toml -o out --shard 4/3").contains("I/N"));
}

#[test]
fn after_a_kill_the_same_command_does_the_rest_and_repeats_nothing() {
    let sandbox = study(&USUAL.replace("= 5", "= 100"));
    let mut command = Command::new(JOBTRACE);
    command.args(["sweep", "study.toml", "-o", "out", "--threads=1"]).current_dir(sandbox.path(""));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while journal(&sandbox, "out").is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!journal(&sandbox, "out").is_empty());

    sandbox.ok("sweep study.toml -o out");
    sandbox.ok("sweep study.toml -o whole");
    assert!(journal(&sandbox, "out").into_iter().eq(0..400));
    assert_eq!(tables(&sandbox, "out"), tables(&sandbox, "whole"));
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_in_mid_line_loses_only_that_line() {
    let sandbox = study(USUAL);
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" sweep study.toml -o out";
    let full =
        Command::new("sh").args(["-c", script, JOBTRACE]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(full.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&full.stderr).contains("finished runs are kept"));
    let kept = journal(&sandbox, "out").len();
    assert!((1..20).contains(&kept) && !sandbox.path("out/runs.csv").exists());

    let again = sandbox.run("sweep study.toml -o out");
    assert!(again.stderr.contains(&format!("which left {}", 20 - kept)), "{}", again.stderr);
    sandbox.ok("sweep study.toml -o whole");
    assert!(journal(&sandbox, "out").into_iter().eq(0..20));
    assert_eq!(tables(&sandbox, "out"), tables(&sandbox, "whole"));
}

#[test]
fn a_damaged_line_is_run_again() {
    let sandbox = study(USUAL);
    sandbox.ok("sweep study.toml -o out");
    let before = tables(&sandbox, "out");
    let file = fs::read_dir(sandbox.path("out/journal")).unwrap().next().unwrap().unwrap().path();
    fs::write(&file, fs::read_to_string(&file).unwrap().replacen(',', "1,", 1)).unwrap();
    assert!(sandbox.run("sweep study.toml -o out").stderr.contains("1 line of the journal"));
    assert_eq!(tables(&sandbox, "out"), before);
}

#[test]
fn a_changed_experiment_or_input_is_never_mixed_in() {
    let sandbox = study(USUAL);
    sandbox.ok("sweep study.toml -o out --shard 1/2");
    for (changed, named) in [
        (USUAL.replace("0.7", "0.8"), "loads"),
        (USUAL.replace("easy", "sjf"), "policies"),
        (USUAL.replace("1d", "2d"), "resample"),
        (USUAL.replace("= 5", "= 6"), "seeds"),
        (format!("{USUAL}cpus = 64"), "options"),
    ] {
        fs::write(sandbox.path("other.toml"), changed).unwrap();
        assert!(sandbox.fails(1, "sweep other.toml -o out").contains(named), "{named}");
    }
    assert!(sandbox.fails(1, "sweep study.toml -o out --seed 1").contains("seed"));
    let log = sandbox.read("log.swf");
    sandbox.ok("generate lublin --jobs 400 --cpus 32 --load 0.6 --seed 1 -o log.swf");
    assert!(sandbox.fails(1, "sweep study.toml -o out").contains("log.swf has changed"));
    sandbox.ok("sweep study.toml -o foreign --shard 2/2");
    let sandbox = sandbox.with("log.swf", log);
    assert!(sandbox.fails(1, "sweep study.toml -o out --merge foreign").contains("log.swf has changed"));
    assert_eq!(journal(&sandbox, "out").len(), 10);

    // The baseline and the metrics decide only how runs are summed up.
    let sandbox =
        sandbox.with("other.toml", format!("{USUAL}# Again\nbaseline = \"easy\"\nmetrics = \"p90_wait\""));
    assert_eq!(rows(&sandbox.ok("sweep other.toml -o out"))[0]["p90_wait_verdict"], "worse");
    assert!(journal(&sandbox, "out").into_iter().eq(0..20));
}

#[test]
fn a_failed_run_is_recorded_and_stops_no_other() {
    let sandbox = study(&USUAL.replace("\"easy\"", "\"easy:estimate=no_such_column\", \"easy\""));
    for _ in 0..2 {
        assert!(sandbox.fails(1, "sweep study.toml -o out").contains("10 of 30 runs failed"));
    }
    assert!(journal(&sandbox, "out").into_iter().eq(0..30));
    let runs = sandbox.read("out/runs.csv");
    assert_eq!(runs.lines().filter(|line| line.matches("no_such_column").count() > 1).count(), 10);
    let summary = rows(&sandbox.read("out/summary.csv"));
    assert_eq!(summary.iter().map(|row| number(row, "failed")).collect::<Vec<_>>(), [0., 5., 0., 0., 5., 0.]);
    assert!(number(&summary[2], "mean_wait_diff") < 0.0);
}

#[test]
fn a_table_that_is_not_from_a_sweep_is_not_replaced() {
    let sandbox = study(USUAL).with("out/summary.csv", "mine");
    assert!(sandbox.fails(1, "sweep study.toml -o out").contains("another folder"));
    assert_eq!(sandbox.read("out/summary.csv"), "mine");
}

/// The sample is of version 1. It is never made again: every later release must open it as it is.
#[test]
fn a_folder_of_the_first_version_opens() {
    fn copy(from: &Path, to: &Path) {
        if from.is_dir() {
            fs::create_dir_all(to).unwrap();
            from.read_dir().unwrap().flatten().for_each(|it| copy(&it.path(), &to.join(it.file_name())));
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/sweep-1"), &sandbox.path(""));
    let (then, done) = (tables(&sandbox, "results"), journal(&sandbox, "results"));
    assert!(sandbox.ok("plot sweep results -o - --to svg").contains("easy:order=shortest"));
    fs::remove_file(sandbox.path("results/runs.csv")).unwrap();
    fs::remove_file(sandbox.path("results/summary.csv")).unwrap();
    sandbox.ok("sweep experiment.toml -o results");
    assert_eq!(journal(&sandbox, "results"), done);
    for (now, then) in tables(&sandbox, "results").iter().zip(&then) {
        assert_eq!(now.lines().count(), then.lines().count());
        for (now, then) in rows(now).iter().zip(rows(then)) {
            assert!(then.iter().all(|(name, cell)| now[name] == *cell), "{now:?}\n{then:?}");
        }
    }
}
