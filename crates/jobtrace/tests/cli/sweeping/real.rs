//! Sweeps of a public log.

use super::number;
use crate::sandbox::{Sandbox, rows, shared};

#[test]
#[ignore = "needs the public logs"]
fn kth_gives_its_known_waits_and_easy_plus_plus_wins_on_its_resamples() {
    let traces = format!("traces = [{}]\n", shared("reference/hpc/kth.swf.gz"));
    let sandbox = Sandbox::new()
        .with("plain.toml", format!("{traces}policies = ['easy', 'easy-sjbf']"))
        .with("users.toml", format!("{traces}policies = ['easy', 'easy++']\nresample = 'users'\nseeds = 8"));
    let plain = rows(&sandbox.ok("sweep plain.toml -o plain"));
    assert!((number(&plain[0], "mean_wait") - 6855.46).abs() < 0.01);
    assert!((number(&plain[1], "mean_wait_diff") - (5962.40 - 6855.46)).abs() < 0.02);
    let resampled = rows(&sandbox.ok("sweep users.toml -o users"));
    assert_eq!(resampled[1]["mean_bounded_slowdown_verdict"], "better");
}
