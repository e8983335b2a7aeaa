//! Input past the limits of `docs/limits.md` is refused, with little memory.
#![cfg(target_os = "linux")]

use std::process::Command;

use super::{assert_has, log};
use crate::sandbox::Sandbox;

/// The error of converting standard input, fed by a shell's `command` and allowed so many MB of addresses.
#[track_caller]
fn refusal(folder: &Sandbox, megabytes: usize, command: &str) -> String {
    let script = format!(
        "{command} | (ulimit -v {megabytes}000; exec timeout 60 \"$0\" convert - -o out.csv --threads 2)"
    );
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_jobtrace")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let error = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{error}");
    error
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, why: &str) {
    assert_has(&refusal(&log(content), 800, "cat log"), why);
}

#[test]
fn a_line_without_end_is_refused() {
    for begin in ["submit,runtime\\n", "submit,runtime\\n\"", "JobID|State\\n", "; MaxProcs: 4\\n1 "] {
        let endless = format!("(printf '{begin}'; tr '\\0' 1 </dev/zero)");
        assert_has(&refusal(&Sandbox::new(), 800, &endless), "a record is longer than 16 MiB");
    }
}

#[test]
fn a_small_file_that_expands_without_end_is_refused() {
    let frame = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    let filler = frame(format!("{}\n", " ".repeat(4095)).repeat(1024).as_bytes());
    assert_refused(
        [frame(b"submit,runtime\n0,1\n"), filler.repeat(10_000)].concat(),
        "expands to over 500 times",
    );
}

#[test]
fn more_jobs_than_memory_holds_are_an_error() {
    let extras: String = (0..200).map(|at| format!(",c{at}")).collect();
    let rows = format!("(echo submit,runtime{extras}; yes 1,1{})", ",1".repeat(200));
    assert_has(&refusal(&Sandbox::new(), 250, &rows), "not enough memory");
}

#[test]
fn deep_nesting_is_refused() {
    assert_refused(
        format!("{{\"submit\": 0, \"runtime\": 1}}\n{{\"submit\": {}", "[".repeat(100_000)),
        "recursion limit",
    );
    assert_refused(format!("<lease-workload>{}", "<a>".repeat(100_000)), "100");
    let formula = format!("summary log --where '{}cpus > 1'", "(".repeat(10_000));
    assert_has(&log("runtime,cpus\n1,1\n").fails(2, &formula), "50");
}

#[test]
fn huge_arrays_and_host_lists_are_refused() {
    assert_refused("JobID|State\n1_[0-4000000000]|PENDING\n", "up to 4000001 array tasks");
    for (names, why) in
        [("a[1-9999]b[1-9999]".into(), "2000000"), (format!("{}[1-999999]", "a".repeat(999)), "253")]
    {
        let file = log(format!("version = 1\n[[nodes]]\nname = \"{names}\"\ncpus = 1\n"));
        assert_has(&file.fails(1, "platform log"), why);
    }
}

#[test]
fn a_very_wide_table_is_refused() {
    assert_refused(format!("submit,runtime{}\n", ",a".repeat(30_000)), "at most 2000");
}

#[test]
fn times_and_sizes_that_would_overflow_are_refused() {
    for row in ["1e13,1,1", "0,1e300,1", "0,1,100000001", "0,99999999999999999999,1"] {
        assert_refused(format!("submit,runtime,cpus\n{row}\n"), "is too large");
    }
}
