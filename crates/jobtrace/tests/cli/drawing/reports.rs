use serde_json::Value;

use super::{SMALL, legible, small};
use crate::sandbox::Sandbox;

fn summaries(page: &str) -> Value {
    let data = page.split("id=\"data\">").nth(1).unwrap().split("</script>").next().unwrap();
    serde_json::from_str::<Value>(data).unwrap()["summaries"].take()
}

#[test]
fn a_report_says_how_it_was_made_and_what_was_left_out() {
    let sandbox = Sandbox::new().with("log.csv", format!("{SMALL}14,x,bob,short,failed,soon,1,2,1,0\n"));
    let page = sandbox.ok("report log.csv --cpus 8 --skip-bad-rows --where 'cpus > 1' -o -");
    assert!(
        page.contains("Command: jobtrace report log.csv --cpus 8 --skip-bad-rows --where 'cpus &gt; 1' -o -")
    );
    assert!(
        page.contains("<li>1 row") && page.contains("Replay: easy"),
        "{}",
        &page[page.find("Made by").unwrap()..][..900]
    );
    page.split("<figure").skip(1).for_each(|it| _ = legible(it.split("</figure>").next().unwrap()));
    assert!(page.matches("<figure").count() > 10);
    assert!(
        !sandbox
            .ok("report log.csv --cpus 8 --skip-bad-rows --no-replays -o -")
            .contains("Policies side by side")
    );
}

#[test]
fn the_report_of_a_replay_has_the_figures_that_were_printed() {
    let sandbox = small();
    let printed = sandbox.json("simulate small.csv --cpus 8 -p fcfs --report one.html");
    assert_eq!(summaries(&sandbox.read("one.html"))[0], printed);
    let printed = sandbox.json("compare small.csv --cpus 8 -p recorded -p sjf --warmup 1 --report two.html");
    let shown = summaries(&sandbox.read("two.html"));
    assert!((0..2).all(|at| shown[at]["wait"] == printed[at]["wait"]));
}

#[test]
fn an_anonymous_report_names_no_one_in_its_command_or_inputs() {
    let sandbox = Sandbox::new().with("alice/alice.csv", SMALL);
    let filters = "--where=user!=\"carol\" --where 'name == \"train\" or user == \"bob\"'";
    for command in ["report -o", "simulate --report", "compare --report"] {
        sandbox.ok(&format!("{command} alice/r.html alice/alice.csv --anonymize {filters} --cpus 8"));
        let page = sandbox.read("alice/r.html");
        let page = page.split("<script type=\"application/octet-stream\"").next().unwrap();
        assert!(
            ["alice", "bob", "carol", "train&quot;"].iter().all(|name| !page.contains(name)),
            "{command}"
        );
        assert!(page.contains("--anonymize --where=… --where … --cpus 8"));
    }
}

#[test]
fn thirty_thousand_jobs_take_under_three_megabytes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.ok("generate lublin --jobs 30000 --load 0.8 -o jobs.swf");
    sandbox.ok("simulate jobs.swf -o log.swf");
    let [one, three] = [1, 3].map(|threads| sandbox.ok(&format!("report log.swf -o - --threads {threads}")));
    assert!(one.len() < 3_000_000, "{} bytes", one.len());
    assert!(one == three.replace("--threads 3", "--threads 1"));
}

#[test]
fn a_report_replaces_neither_its_log_nor_a_picture() {
    assert!(small().fails(1, "report small.csv -o small.csv").contains("would replace an input"));
    assert!(small().fails(2, "simulate small.csv --report a.pdf").contains(".html"));
}
