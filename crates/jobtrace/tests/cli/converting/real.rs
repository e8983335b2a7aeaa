//! Our files and figures against those of Haizea, HDeepRM, Batsim and Helios.

use std::io::Read;

use jobtrace::{
    formats::Source,
    model::{Progress, ces::Controller},
};
use serde_json::Value;

use super::column;
use crate::sandbox::{Sandbox, rows, shared, shared_path};

/// A sandbox with these files of one tool's reference results.
fn with_files(tool: &str, names: &str) -> Sandbox {
    names.split(' ').fold(Sandbox::new(), |all, name| all.with(name, reference(&format!("{tool}/{name}"))))
}

fn reference(path: &str) -> String {
    let (mut text, path) = (String::new(), shared_path(&format!("reference/{path}")));
    Source::open(&path, &Progress::default()).unwrap().read_to_string(&mut text).unwrap();
    text
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: &Value, tolerance: f64, what: &str) {
    assert!((found - expected.as_f64().unwrap()).abs() <= tolerance, "{what}: {found}, not {expected}");
}

/// The site, and each lease up to the end of the last extra that Haizea writes.
fn site_and_leases(lwf: &str) -> Vec<String> {
    let lwf = lwf.replace(" />", "/>");
    let site = lwf.split("<site>").nth(1).unwrap().split("</site>").next().unwrap();
    let lease = |text: &str| {
        let last = text.find("SWF_execnumber").unwrap();
        text[..last + text[last..].find('>').unwrap()].to_owned()
    };
    [site.split_whitespace().collect()]
        .into_iter()
        .chain(lwf.split("<lease-request ").skip(1).map(lease))
        .collect()
}

#[test]
#[ignore = "needs the public logs"]
fn lwf_equals_haizeas_but_for_jobs_scaled_to_no_node() {
    let sandbox = with_files("haizea", "blue-1000.swf site.xml site-72.xml");
    for (file, options) in [
        ("default.lwf.gz", "--preemptible --platform site.xml --memory-per-cpu 512"),
        ("scaled.lwf.gz", "--preemptible --platform site-72.xml --memory-per-cpu 2048 --scale-cpus 1/16"),
        (
            "window.lwf",
            "--preemptible false --platform site.xml --memory-per-cpu 512 --since 6d --until 8d --zero-at 6d \
             --where 'queue in [2, 3]'",
        ),
    ] {
        let ours = site_and_leases(&sandbox.ok(&format!("convert blue-1000.swf -o - --to lwf {options}")));
        let theirs = reference(&format!("haizea/{file}")).replace("numnodes=\"0\"", "numnodes=\"1\"");
        let theirs = site_and_leases(&theirs);
        assert_eq!(ours.len(), theirs.len(), "{file}");
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{file}"));
    }
}

#[test]
#[ignore = "needs the public logs"]
fn swf_comes_back_from_lwf() {
    let sandbox = Sandbox::new();
    for log in
        ["reference/haizea/blue-1000.swf", "reference/hdeeprm/ricc-300.swf", "logs/swf/SDSC-BLUE-30days.swf"]
    {
        sandbox.ok(&format!("convert {} -o a.lwf", shared(log)));
        let jobs = |swf: String| swf.lines().filter(|it| !it.starts_with(';')).collect::<Vec<_>>().join("\n");
        let [back, direct] =
            ["a.lwf", &shared(log)].map(|it| sandbox.ok(&format!("convert {it} -o - --to swf")));
        assert!(jobs(back) == jobs(direct), "{log}");
    }
}

#[test]
#[ignore = "needs the public logs"]
fn the_analysis_of_leases_has_the_right_figures() {
    let statistics = json(&reference("haizea/statistics.json"));
    for (case, file, options) in [
        ("default", "default.lwf.gz", ""),
        ("window", "window.lwf", ""),
        ("window_one_day", "window.lwf", "--length 1d"),
        ("preemption", "preemption.lwf", ""),
        ("pricedeadline", "pricedeadline.lwf", ""),
    ] {
        let file = shared(&format!("reference/haizea/{file}"));
        let table = rows(&Sandbox::new().ok(&format!("table leases {file} {options}")));
        let value = |figure: &str, of: &str| -> f64 {
            table.iter().find(|row| row["figure"] == figure && row["of"] == of).unwrap()["value"]
                .parse()
                .unwrap()
        };
        let right = &statistics[case]["lwf-stats"]["right"];
        assert_near(value("leases", "all"), &right["leases"], 0.0, case);
        for of in ["requested", "actual"] {
            assert_near(
                100.0 * value("utilization", of),
                &right[format!("{of}_utilization_percent")],
                0.005,
                case,
            );
        }
        for (ours, theirs) in [("min", "min"), ("p25", "25p"), ("p50", "med"), ("p90", "90p"), ("max", "max")]
        {
            assert_near(value("actual_duration", ours), &right["actual_durations"][theirs], 0.005, case);
        }
    }
}

const HDEEPRM: &str =
    "platform.json node_types.json processor_types.json network_types.json ricc-300.swf workload.json";

#[test]
#[ignore = "needs the public logs"]
fn the_workload_equals_hdeeprms_but_for_draws_and_the_shifted_submit_times() {
    let sandbox = with_files("hdeeprm", HDEEPRM);
    let ours = json(&sandbox.ok("convert ricc-300.swf -o - --to hdeeprm --platform platform.json"));
    let theirs = json(&sandbox.read("workload.json"));
    let fields = |workload: &Value, shift: i64| -> Vec<String> {
        let job = |job: &Value| {
            let profile = &workload["profiles"][job["profile"].as_str().unwrap()];
            let submit = job["subtime"].as_i64().unwrap() + if job["id"] == 0 { 0 } else { shift };
            let same = ["type", "com", "req_time", "req_ops", "mem"].map(|key| profile[key].to_string());
            format!("{} {submit} {} {same:?}", job["id"], job["res"])
        };
        workload["jobs"].as_array().unwrap().iter().map(job).collect()
    };
    assert_eq!((&ours["nb_res"], fields(&ours, 0)), (&theirs["nb_res"], fields(&theirs, 1136)));
    for (name, limit) in json(&reference("hdeeprm/job_limits.json")).as_object().unwrap() {
        assert_near(ours["job_limits"][name].as_f64().unwrap(), limit, 1e-6, name);
    }
}

#[test]
#[ignore = "needs the public logs"]
fn the_platform_equals_hdeeprms_but_for_the_name_of_its_watts() {
    let sandbox = with_files("hdeeprm", HDEEPRM);
    sandbox.ok("platform platform.json -o p.xml");
    let body = |xml: String| xml[xml.find("<platform").unwrap()..].trim().to_owned();
    let theirs = reference("hdeeprm/platform.xml").replace("watt_per", "wattage_per");
    assert!(body(sandbox.read("p.xml")) == body(theirs));

    sandbox.ok("platform platform.json -o p.json");
    let hierarchy = json(&sandbox.read("p.json"));
    assert_eq!(hierarchy["reference_speed"], 12.785846153846151);
    let parts = |of: &Value, name: &str| of[name].as_array().unwrap().clone();
    let nodes = parts(&hierarchy, "clusters").into_iter().flat_map(|cluster| parts(&cluster, "nodes"));
    let ours: Vec<_> = nodes
        .flat_map(|node| parts(&node, "processors").into_iter().map(move |it| (node.clone(), it)))
        .collect();
    let theirs = rows(&reference("hdeeprm/hierarchy.csv"));
    assert_eq!(ours.len(), theirs.len());
    for ((node, processor), row) in ours.iter().zip(theirs) {
        let own = ["max_mem_bw", "gflops_per_core", "power_per_core", "first_core", "cores"];
        let own = own.map(|name| (name, &processor[name]));
        for (name, value) in own.into_iter().chain([("node", &node["id"]), ("max_mem", &node["max_mem"])]) {
            assert_near(row[name].trim().parse().unwrap(), value, 1e-9, name);
        }
    }
}

/// `high_cores` is left out, since the original turns its rule around.
#[test]
#[ignore = "needs the public logs"]
fn each_pair_takes_hdeeprms_cores_and_draws_its_watts() {
    let sandbox = with_files("hdeeprm", HDEEPRM);
    let mut workload = json(&sandbox.read("workload.json"));
    let jobs = workload["jobs"].as_array_mut().unwrap();
    jobs.truncate(40);
    jobs.iter_mut().for_each(|job| job["subtime"] = 0.into());
    let sandbox = sandbox.with("queued.json", workload.to_string());
    let decisions = json(&reference("hdeeprm/decisions.json"));
    for decision in decisions["decisions"].as_array().unwrap().iter().filter(|it| it["core"] != "high_cores")
    {
        let [job, core] = ["job", "core"].map(|key| decision[key].as_str().unwrap());
        let policy = format!("hdeeprm:job={job},core={core}");
        sandbox.ok(&format!("simulate queued.json --platform platform.json --policy {policy} -o s.csv"));
        let first = rows(&sandbox.read("s.csv")).into_iter().filter(|row| row["start"] == "0");
        let started: Value = first.map(|row| (row["job_id"].clone(), row["allocation"].clone())).collect();
        assert_eq!(started, decision["started"], "{policy}");
        // The original's reward has 0.15 of the peak for a core beside a busy one, and its XML 0.25.
        if decision["cores_in_pstate"][2] == 0 {
            let watts = column(&sandbox.ok("table energy s.csv --platform platform.json"), "watts");
            assert_near(
                -watts[0].parse::<f64>().unwrap(),
                &decision["reward"]["energy_consumption"],
                1e-3,
                &policy,
            );
        }
    }
}

#[test]
#[ignore = "needs the public logs"]
fn batsims_energy_is_that_of_its_own_summary() {
    let files = "jobs.csv consumed_energy.csv pstate_changes.csv machine_states.csv";
    let sandbox = with_files("evalys/medium_late_opportunistic_shutdown", &format!("{files} schedule.csv"));
    let theirs = &rows(&sandbox.read("schedule.csv"))[0];
    let summary = sandbox.json(&format!("summary {files} --until {}", theirs["makespan"]));
    // The file has six digits.
    assert_near(theirs["consumed_joules"].parse().unwrap(), &summary["energy"]["joules"], 100.0, "joules");
}

#[test]
#[ignore = "needs the public logs"]
fn given_the_originals_forecasts_ces_keeps_the_same_nodes_awake() {
    let series = shared("reference/helios/replay/ces/philly-nodes.csv");
    let ours = Sandbox::new().ok(&format!("table ces {series} --since 2017-12-01 --until 2017-12-15"));
    let theirs = reference("helios/replay/ces/expected-ces.csv");
    let numbers =
        |csv, name| column(csv, name).iter().map(|it| it.trim().parse().unwrap()).collect::<Vec<u32>>();
    let (busy, total, forecast) =
        (numbers(&ours, "busy"), numbers(&ours, "total"), numbers(&theirs, "forecast"));
    let mut controller = Controller::new("philly".parse().unwrap());
    let step = |at: usize| {
        let ahead = |steps| forecast[at..].iter().take(steps).map(|it| f64::from(*it)).collect();
        controller.step(&busy[..=at], total[at], ahead)
    };
    assert_eq!((0..busy.len()).map(step).collect::<Vec<_>>(), numbers(&theirs, "awake"));
}
