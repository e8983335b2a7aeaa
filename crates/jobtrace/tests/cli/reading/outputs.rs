//! An output appears whole or not at all.

use std::fs;

use super::{assert_has, log};
use crate::sandbox::Sandbox;

fn files_in(folder: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<String> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn bad_input_leaves_the_old_output() {
    let folder = log("submit,runtime\n0,five\n").with("out.csv", "old");
    folder.fails(1, "convert log -o out.csv");
    assert_eq!((folder.read("out.csv"), files_in(&folder).len()), ("old".into(), 2));
}

#[test]
fn an_output_is_no_input_and_needs_its_folder() {
    let folder = Sandbox::new().with("jobs.csv", "submit,runtime\n0,5\n");
    assert_has(&folder.fails(1, "convert jobs.csv -o ./jobs.csv"), "would replace an input");
    assert_has(&folder.fails(1, "convert jobs.csv -o none/out.csv"), "no such folder");
    assert_eq!(files_in(&folder), ["jobs.csv"]);
}

/// The limit on a file's size stops a write half way: with an error if its signal is ignored, and
/// otherwise by killing the process, which gets no chance to tidy up.
#[test]
#[cfg(target_os = "linux")]
fn neither_a_failed_write_nor_a_kill_leaves_a_trace() {
    let rows: String = (0..5000).map(|row| format!("{row},{},1\n", row * 7919 % 10_007)).collect();
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        for name in ["out.csv", "out.parquet", "out.swf.gz"] {
            let folder = log(format!("submit,runtime,cpus\n{rows}")).with(name, "old");
            let script = format!("{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" convert log -o {name}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_jobtrace")]).current_dir(folder.path(""));
            assert_eq!(shell.output().unwrap().status.code(), status);
            assert_eq!(folder.read(name), "old");
            assert_eq!(files_in(&folder), ["log", name]);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_in_every_format() {
    for format in ["csv", "jsonl", "parquet", "swf"] {
        let error = log("submit,runtime\n0,5\n").fails(1, &format!("convert log -o /dev/full --to {format}"));
        assert_has(&error, "/dev/full: No space left");
    }
}
