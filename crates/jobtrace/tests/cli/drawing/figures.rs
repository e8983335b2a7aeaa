use std::fs;

use super::{attribute, legible, small};
use crate::sandbox::{Sandbox, rows};

const HPC: &str = "--nodes 16 --cpus-per-node 8";
const GPU: &str = "--nodes 8 --cpus-per-node 64 --gpus-per-node 8";

fn kinds(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .json("list plots")
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["plot"].as_str().unwrap().into())
        .collect()
}

fn svg(sandbox: &Sandbox, line: &str) -> String {
    sandbox.ok(&format!("plot {line} -o - --to svg"))
}

/// Schedules of one generated workload under two policies.
fn schedules(model: &str, machine: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("generate {model} --jobs 300 --load 0.9 {machine} -o jobs.csv"));
    for policy in ["easy", "srtf"] {
        sandbox.ok(&format!("simulate jobs.csv {machine} -p {policy} -o {policy}.csv"));
    }
    sandbox
}

fn draw_every_kind(sandbox: &Sandbox, files: &str, options: &str, check: impl Fn(&str, &[&str])) {
    // That kind draws a sweep's folder, and no trace.
    for kind in kinds(sandbox).into_iter().filter(|kind| kind != "sweep") {
        let more = if kind == "difference" && !files.contains(' ') { "srtf.csv" } else { "" };
        let line = format!("{kind} {files} {more} {options} --origin 2024-03-04 --node-watts 100,300");
        check(&kind, &legible(&svg(sandbox, &line)));
    }
}

fn has_data(kind: &str, text: &[&str]) {
    let empty = text.iter().any(|it| it.starts_with("No jobs") || it.starts_with("The trace has no"));
    assert!(!empty && text.len() > 5, "{kind}: {text:?}");
}

#[test]
fn every_kind_is_legible_for_an_hpc_log_one_job_and_no_job() {
    let sandbox = schedules("lublin", HPC);
    draw_every_kind(&sandbox, "easy.csv", HPC, has_data);
    draw_every_kind(&sandbox, "easy.csv", &format!("{HPC} --head 1"), has_data);
    draw_every_kind(&sandbox, "easy.csv", &format!("{HPC} --where cpus>999"), |kind, text| {
        assert!(text.contains(&"No jobs to show"), "{kind}: {text:?}");
    });
}

#[test]
fn every_kind_is_legible_for_gpu_logs_alone_and_side_by_side() {
    let sandbox = schedules("gpu", GPU);
    draw_every_kind(&sandbox, "easy.csv", &format!("{GPU} --log --size 6.5x7in"), has_data);
    draw_every_kind(&sandbox, "easy.csv srtf.csv", &format!("{GPU} --normalize"), |kind, text| {
        assert!(text.iter().any(|it| it.contains("srtf")), "{kind}: {text:?}");
    });
    let gantt = svg(&sandbox, &format!("gantt srtf.csv {GPU}"));
    assert!(legible(&gantt).contains(&"run preempted or requeued"));
}

#[test]
fn the_manual_shows_every_kind() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/figures.md")).unwrap();
    for kind in kinds(&Sandbox::new()) {
        assert!(manual.contains(&format!("(gallery/{kind}.")), "{kind} is not in the gallery");
    }
}

#[test]
fn a_job_lies_on_its_resources_for_as_long_as_it_ran() {
    let picture = svg(&small(), "gantt small.csv --by queue");
    let jobs: Vec<[f64; 4]> = picture
        .lines()
        .filter(|line| line.starts_with("<rect") && (20.0..800.0).contains(&attribute(line, "width")))
        .map(|line| ["x", "y", "width", "height"].map(|name| attribute(line, name)))
        .collect();
    let ([left, top, ..], [second, row]) = (jobs[0], [jobs[0][2] / 4000.0, jobs[0][3] / 4.0]);
    let found = jobs.iter().map(|[x, y, width, height]| {
        [(x - left) / second, 4.0 - (y + height - top) / row, width / second, height / row].map(f64::round)
    });
    let expected = [[0, 0, 4000, 4], [1000, 4, 5000, 4], [6000, 0, 4000, 2], [6000, 4, 4000, 4]];
    assert_eq!(found.collect::<Vec<_>>(), expected.map(|it| it.map(f64::from)));
    assert_eq!(legible(&picture).iter().filter(|text| **text == "13").count(), 1);
    assert!(!picture.contains("laid out by jobtrace"));
}

#[test]
fn rows_of_our_own_are_owned_up_to() {
    let sandbox = Sandbox::new().with("log.csv", "job_id,submit,start,end,cpus\n1,0,0,10,2\n");
    assert!(svg(&sandbox, "gantt log.csv").contains("the rows are laid out by jobtrace"));
}

#[test]
fn use_is_drawn_with_the_summarys_mean_and_the_capacity() {
    let sandbox = small();
    assert_eq!(sandbox.json("summary small.csv --cpus 8")["utilization"]["cpus"], 0.75);
    let (amounts, shares) =
        (svg(&sandbox, "usage small.csv --cpus 8"), svg(&sandbox, "usage small.csv --cpus 8 --normalize"));
    assert!(["mean 6", "capacity 8", "CPUs in use", "2h"].iter().all(|it| legible(&amounts).contains(it)));
    assert!(["mean 75.0%", "100%"].iter().all(|it| legible(&shares).contains(it)));
}

#[test]
fn names_stay_text() {
    assert!(legible(&svg(&small(), "groups small.csv")).contains(&"&lt;b&gt;&amp; "));
}

#[test]
fn a_png_has_the_pixels_asked_for_and_a_pdf_the_paper() {
    let sandbox = small();
    for (size, pixels) in [
        ("--size 640x480", [640, 480]),
        ("--size 4x3in", [1200, 900]),
        ("--size 4x3in --dpi 100", [400, 300]),
    ] {
        sandbox.ok(&format!("plot gantt small.csv {size} -o a.PNG"));
        let png = fs::read(sandbox.path("a.PNG")).unwrap();
        assert_eq!([16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap())), pixels);
    }
    let pdf = sandbox.ok("plot gantt small.csv --size 4x3in -o - --to pdf");
    assert!(pdf.starts_with("%PDF") && pdf.contains("/MediaBox [0 0 288 216]") && pdf.contains("/FontFile2"));
}

#[test]
fn a_mistake_is_named_and_leaves_no_file() {
    let sandbox = small().with("bare.csv", "job_id,submit,start,end,cpus\n1,0,0,10,2\n");
    for (status, line, message) in [
        (2, "pie small.csv -o a.svg", "choose from overview, gantt"),
        (2, "gantt small.csv -o a.jpg", ".svg, .png or .pdf"),
        (2, "gantt small.csv --size 8x5 -o a.svg", "for inches write"),
        (2, "overview small.csv --size 200x200 -o a.svg", "too small"),
        (2, "cdf small.csv --every 1h -o a.svg", "--every does not apply to cdf"),
        (2, "cdf small.csv --of size -o a.svg", "unknown column `size`"),
        (2, "groups small.csv --of wealth -o a.svg", "mean_wait"),
        (1, "usage bare.csv --normalize -o a.svg", "--cpus N"),
        (1, "energy small.csv -o a.svg", "--node-watts"),
    ] {
        let error = sandbox.fails(status, &format!("plot {line}"));
        assert!(error.contains(message), "{line}: {error}");
        assert!(!sandbox.path("a.svg").exists());
    }
}

#[test]
fn power_files_go_with_the_jobs_before_them() {
    let energy = |joules: u32| format!("time,energy,event_type,epower\n0,0,s,NA\n10000,{joules},e,1\n");
    let mut sandbox = Sandbox::new();
    for (run, joules) in [("on", 7_200_000), ("off", 3_600_000)] {
        sandbox = sandbox
            .with(&format!("{run}/jobs.csv"), super::SMALL)
            .with(&format!("{run}/energy.csv"), energy(joules));
    }
    for files in ["on/jobs.csv on/energy.csv off/jobs.csv off/energy.csv", "on/energy.csv off/energy.csv"] {
        let picture = svg(&sandbox, &format!("energy {files}"));
        assert!(["on: 2 kWh in all", "off: 1 kWh in all"].iter().all(|it| legible(&picture).contains(it)));
    }
}

#[test]
fn the_tables_behind_figures_add_up() {
    let sandbox = small();
    let column = |line: &str, name: &str| -> Vec<f64> {
        rows(&sandbox.ok(&format!("table {line} small.csv --cpus 8")))
            .iter()
            .map(|row| row[name].parse().unwrap())
            .collect()
    };
    assert_eq!(column("cumulative-wait", "cumulative_wait"), [0.0, 900.0, 6700.0]);
    assert_eq!(
        column("concentration", "cpu_share").iter().map(|it| (it * 60.0).round()).collect::<Vec<_>>(),
        [24.0, 44.0, 60.0]
    );
    let quantiles = ["min", "p50", "max"]
        .map(|it| column("utilization --every 2000s", &format!("{it}_cpu_utilization"))[0]);
    assert_eq!(quantiles, [0.5, 0.75, 1.0]);
}

#[test]
fn a_log_with_a_few_gpu_jobs_is_drawn_on_cpus_and_hidden_jobs_are_counted() {
    let jobs = "job_id,submit,start,end,cpus,gpus\n1,0,0,100,8,0\n2,0,0,100,2,1\n3,0,50,100,4,0\n";
    let sandbox = Sandbox::new().with("jobs.csv", jobs);
    assert!(legible(&svg(&sandbox, "gantt jobs.csv")).contains(&"CPUs"));
    let usage = svg(&sandbox, "usage jobs.csv");
    assert!(["CPUs in use", "GPUs in use"].iter().all(|it| legible(&usage).contains(it)));
    let on_gpus = svg(&sandbox, "gantt jobs.csv --resource gpus");
    assert!(legible(&on_gpus).join(" ").contains("2 runs with no GPUs not shown."));
}

#[test]
fn throughput_shows_the_interval_of_the_last_end() {
    let sandbox = Sandbox::new().with("jobs.csv", "job_id,submit,start,end,cpus\n1,0,0,7200,1\n");
    assert!(legible(&svg(&sandbox, "throughput jobs.csv --every 1h")).contains(&"3h"));
}

#[test]
fn a_log_without_starts_is_not_drawn_as_an_idle_machine() {
    let sandbox = Sandbox::new().with("jobs.csv", "job_id,submit,runtime,cpus\n1,0,60,2\n2,50,60,1\n");
    for kind in ["usage", "queue", "free", "usage --by cpus"] {
        let picture = svg(&sandbox, &format!("{kind} jobs.csv --cpus 4"));
        assert!(legible(&picture).iter().any(|it| it.starts_with("The trace has no")), "{kind}");
    }
}
