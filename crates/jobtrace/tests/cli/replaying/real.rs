use std::{collections::BTreeMap, fs};

use rayon::prelude::*;

use crate::sandbox::{Sandbox, rows, shared, shared_path};

/// Each job's first start and last end.
fn times(csv: &str) -> BTreeMap<String, (String, Option<String>)> {
    let mut times = BTreeMap::new();
    for mut row in rows(csv) {
        let (id, start) = (row.remove("job_id").unwrap(), row.remove("start").unwrap());
        times.entry(id).or_insert((start, None)).1 = row.remove("end");
    }
    times
}

#[track_caller]
fn assert_replay_equals(folder: &str, trace: &str, policy: &str, expected: &str) {
    let (sandbox, trace) = (Sandbox::new(), shared(&format!("{folder}/{trace}")));
    let platform = shared(&format!("{folder}/platform.toml"));
    sandbox.ok(&format!("simulate {trace} --platform {platform} --policy {policy} -o out.csv"));
    sandbox.ok(&format!("verify out.csv --workload {trace} --platform {platform}"));
    let ours = times(&sandbox.ok("convert out.csv -o - --columns job_id,start,end"));
    let theirs = times(&fs::read_to_string(shared_path(&format!("{folder}/{expected}.csv"))).unwrap());
    let unlike = theirs.iter().filter(|(id, times)| ours.get(*id) != Some(times)).count();
    assert_eq!((unlike, ours.len()), (0, theirs.len()), "{folder}, {policy}");
}

#[test]
#[ignore = "needs the public logs"]
fn the_classic_policies_equal_the_reference_on_kth() {
    let pairs = [("fcfs", "fcfs"), ("easy", "easy"), ("easy-sjbf", "sjbf"), ("conservative", "conservative")];
    pairs.into_par_iter().for_each(|(policy, name)| {
        let (sandbox, log) = (Sandbox::new(), shared("reference/hpc/kth.swf.gz"));
        let ours = sandbox.ok(&format!("simulate {log} --policy {policy} -o - --columns job_id,start"));
        let file = fs::File::open(shared_path(&format!("reference/hpc/kth-{name}.csv.gz"))).unwrap();
        let theirs = std::io::read_to_string(jobtrace::formats::Source::new(name, file).unwrap()).unwrap();
        assert!(ours.lines().eq(theirs.lines()), "{policy}");
    });
}

#[test]
#[ignore = "needs the public logs"]
fn the_published_slowdowns_of_kth_are_reproduced() {
    let log = shared("logs/swf/KTH-SP2-1996-2.swf.gz");
    let policies = "--policy easy:overrun=kill --policy easy-sjbf:overrun=kill";
    let summaries =
        Sandbox::new().json(&format!("compare {log} --size-from requested {policies} --where 'runtime > 0'"));
    let slowdowns =
        [0, 1].map(|at| format!("{:.3}", summaries[at]["bounded_slowdown"]["mean"].as_f64().unwrap()));
    assert_eq!(slowdowns, ["92.688", "69.394"]);
}

#[test]
#[ignore = "needs the public logs"]
fn every_swf_log_is_replayed_and_its_jobs_add_up() {
    let catalog = fs::read_to_string(shared_path("logs/CATALOG.tsv")).unwrap();
    let logs = catalog.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let logs: Vec<_> = logs.filter(|cells| cells[0].starts_with("swf/") && cells[2] != "0").collect();
    assert_eq!(logs.len(), 13);
    logs.into_par_iter().for_each(|cells| {
        let sizes = [("RICC", 8192), ("META", 806), ("30days", 1152), ("wagap", 2176)];
        let size = sizes.iter().find(|(name, _)| cells[0].contains(name));
        let log = shared(&format!("logs/{}", cells[0]))
            + &size.map_or(String::new(), |it| format!(" --cpus {}", it.1));
        let sandbox = Sandbox::new();
        let columns = "job_id,state,reason,submit,start,end,cpus";
        let summary = sandbox.json(&format!("simulate {log} -o out.csv --columns {columns}"));
        let sum: u64 =
            ["started", "rejected", "skipped"].iter().map(|key| summary[key].as_u64().unwrap()).sum();
        assert_eq!(sum.to_string(), cells[2], "{log}");
        assert!(summary["started"].as_u64().unwrap() * 10 > sum * 8, "{log}");
        sandbox.ok(&format!("verify out.csv --workload {log}"));
    });
}

#[test]
#[ignore = "needs the public logs"]
fn the_helios_presets_equal_the_reference() {
    let folders = ["reference/helios/replay", "reference/helios/replay/venus"];
    for (folder, policy) in
        folders.iter().flat_map(|it| ["fifo", "sjf", "srtf", "qssf"].map(|policy| (it, policy)))
    {
        let is_exact = shared_path(folder).join(format!("exact-{policy}.csv")).exists();
        let expected = format!("{}-{policy}", if is_exact { "exact" } else { "expected" });
        assert_replay_equals(folder, "jobs.csv", &format!("helios-{policy}"), &expected);
    }
}

#[test]
#[ignore = "needs the public logs"]
fn the_pai_presets_equal_the_reference() {
    for policy in ["fifo", "sjf", "sju", "sjg", "sjgg"] {
        assert_replay_equals(
            "reference/pai/pool",
            "trace.csv",
            &format!("pai-{policy}"),
            &format!("expected-{policy}"),
        );
    }
    ["first", "fullest", "emptiest", "balance"].into_par_iter().for_each(|place| {
        for (policy, types) in
            ["fifo", "sjf"].iter().flat_map(|it| ["any", "exact", "v100"].map(|types| (it, types)))
        {
            let (parts, file) = (
                format!("pai-{policy}:place={place},types={types}"),
                format!("expected-{policy}-{place}-{types}"),
            );
            assert_replay_equals("reference/pai/nodes", "trace.csv", &parts, &file);
        }
    });
}

#[test]
#[ignore = "needs the public logs"]
fn the_public_machine_lists_have_their_nodes() {
    for (list, nodes) in [
        ("pai/pai_machine_spec.csv", 1897),
        ("openb/openb_node_list_all_node.csv", 1523),
        ("openb/openb_node_list_gpu_node.csv", 1213),
        ("philly/cluster_machine_list", 552),
    ] {
        let kinds = Sandbox::new().json(&format!("platform {}", shared(&format!("logs/{list}"))));
        assert_eq!(
            kinds.as_array().unwrap().iter().map(|kind| kind["nodes"].as_u64().unwrap()).sum::<u64>(),
            nodes
        );
    }
}

#[test]
#[ignore = "needs the public logs"]
fn fgd_allocates_as_much_as_its_authors_found() {
    let [pods, nodes] =
        ["pod_list_default", "node_list_gpu_node"].map(|it| shared(&format!("logs/openb/openb_{it}.csv")));
    let table = rows(
        &Sandbox::new().ok(&format!("pack {pods} --platform {nodes} --place fgd --seeds 1 --arrived 110")),
    );
    let allocated: f64 = table.last().unwrap()["allocated_share"].parse().unwrap();
    assert!((0.95..0.957).contains(&allocated), "{allocated}");
}
