//! Each figure here is a sum that can be done on paper.

use super::column;
use crate::sandbox::Sandbox;

const TWO_JOBS: &str = "job_id,submit,start,end,cpus\na,0,0,1800,4\nb,0,900,3600,2\n";

#[test]
fn a_recorded_schedule_has_power_over_time_and_a_total() {
    let sandbox = Sandbox::new().with("jobs.csv", TWO_JOBS);
    let machine = "jobs.csv --nodes 2 --cpus-per-node 4 --node-watts 100,300";
    // Two nodes idle at 100 W, and each busy CPU adds 50 W.
    let table = sandbox.ok(&format!("table energy {machine}"));
    assert_eq!(column(&table, "watts"), ["400", "500", "300", "200"]);
    assert_eq!(column(&table, "joules"), ["0", "360000", "810000", "1350000"]);
    assert_eq!(column(&sandbox.ok(&format!("table energy {machine} --every 30m")), "watts"), ["450", "300"]);
    let energy = &sandbox.json(&format!("summary {machine}"))["energy"];
    assert_eq!([&energy["kwh"], &energy["edp"]], [0.375, 1_350_000.0 * 3600.0]);
    assert_eq!(sandbox.json(&format!("summary {machine} --since 1800"))["energy"]["joules"], 540_000);
    assert!(sandbox.fails(1, "table energy jobs.csv --cpus 8").contains("--node-watts"));
}

#[test]
fn gpus_draw_on_top_of_their_node() {
    let sandbox = Sandbox::new().with("jobs.csv", "submit,start,end,gpus\n0,0,100,1.5\n");
    let summary =
        sandbox.json("summary jobs.csv --nodes 1 --gpus-per-node 4 --node-watts 200,200 --gpu-watts 50,250");
    assert_eq!(summary["energy"]["joules"], (200 + 4 * 50 + 300) * 100);
}

#[test]
fn sleep_saves_energy_and_adds_wait_and_parquet_keeps_it() {
    let sandbox = Sandbox::new().with("jobs.csv", "job_id,submit,runtime,cpus\na,0,1000,4\nb,600,100,4\n");
    let replay = "jobs.csv --nodes 2 --cpus-per-node 4 --node-watts 100,300,10 --policy easy:timeout=200";
    // The second node sleeps from 200 to 600, wakes until 720, works until 820 and then idles.
    let joules = 300 * 1000 + 100 * (200 + 120 + 180) + 300 * 100 + 10 * 400;
    let summary = sandbox.json(&format!("simulate {replay} -o s.parquet"));
    assert_eq!([&summary["energy"]["joules"], &summary["sleep"]["wake_ups"]], [joules, 1]);
    assert_eq!(sandbox.json("summary s.parquet")["sleep"], summary["sleep"]);
    assert_eq!(column(&sandbox.ok("table node-states s.parquet"), "asleep"), ["0", "1", "0", "0", "0", "0"]);
    assert!(sandbox.fails(1, "table ces jobs.csv --cpus 8").contains("no job has a start"));
    assert!(sandbox.run("convert s.parquet -o s.csv").stderr.contains("holds no power states"));

    let table = sandbox.ok(&format!("compare {replay} --policy easy"));
    assert_eq!([column(&table, "wake_ups"), column(&table, "added_wait")], [["1", ""], ["60", ""]]);
    assert_eq!(column(&table, "saved_kwh")[0], (90.0 * 400.0 / 3.6e6).to_string());
}

#[test]
fn batsims_files_give_measured_energy_and_sleep() {
    let energy = "time,energy,event_type,wattmin,epower\n0,0,s,1,NA\n10,2000,p,1,200\n30,3000,e,1,50\n";
    let states = "time,machine_id,new_pstate\n0,0-1,0\n10,1,-2\n12,1,13\n27,1,-1\n30,1,0\n";
    let jobs =
        "job_id,submission_time,starting_time,finish_time,allocated_resources\n1,0,0,30,0\n2,0,0,10,1\n";
    let sandbox = Sandbox::new().with("e.csv", energy).with("p.csv", states).with("jobs.csv", jobs);
    assert_eq!(column(&sandbox.ok("table energy e.csv"), "watts")[..2], ["200", "50"]);
    let summary = sandbox.json("summary jobs.csv e.csv p.csv");
    assert_eq!([&summary["energy"]["joules"], &summary["sleep"]["wake_ups"]], [3000, 1]);
    assert_eq!(summary["sleep"]["mean_nodes"], 0.5);

    let sandbox = sandbox.with("e.csv", energy.replace("2000", "much"));
    assert!(sandbox.fails(1, "table energy e.csv").contains("line 3, column `energy`: \"much\""));
    assert_eq!(column(&sandbox.ok("table energy e.csv --skip-bad-rows"), "watts")[0], "100");
}

fn series(busy: impl IntoIterator<Item = u32>) -> String {
    let rows = (0..).zip(busy).map(|(step, busy)| format!("{},{busy},20\n", step * 600));
    "time,busy,total\n".to_owned() + &rows.collect::<String>()
}

#[test]
fn ces_keeps_a_buffer_above_a_series_of_busy_nodes() {
    let sandbox = Sandbox::new().with("nodes.csv", series([8, 8, 8, 8, 8, 8, 9, 11, 11, 4, 4, 4]));
    let options = "nodes.csv --ces buffer=2,hold=0,past=1,falling=-9,ahead=1";
    let awake = column(&sandbox.ok(&format!("table ces {options}")), "awake");
    assert_eq!(awake, ["10", "10", "10", "10", "10", "10", "10", "13", "13", "6", "6", "6"]);
    let summary =
        sandbox.ok(&format!("table ces-summary {options} --nodes 20 --cpus-per-node 1 --node-watts 600,900"));
    // 126 steps of sleep, each a sixth of an hour at 600 W; and one wake-up in two hours.
    let figures = ["mean_asleep", "saved_kwh", "wakes_per_day"].map(|name| column(&summary, name).remove(0));
    assert_eq!(figures, ["10.5", "12.6", "12"]);
}

#[test]
fn no_decision_of_ces_depends_on_what_comes_after_it() {
    let past = || (0..900_u32).map(|step| 3 + step % 144 / 12 + step * step % 5);
    let decisions = |future| {
        let sandbox = Sandbox::new().with("nodes.csv", series(past().chain([future; 100])));
        sandbox
            .ok("table ces nodes.csv --ces buffer=1,falling=0")
            .lines()
            .take(901)
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(decisions(0), decisions(20));
    let awake: Vec<u32> = column(&decisions(0), "awake").iter().map(|it| it.parse().unwrap()).collect();
    assert!(awake[144..].windows(2).any(|pair| pair[1] < pair[0]));
}
