use super::LOG;
use crate::sandbox::Sandbox;

const SCHEDULE: &str = "job_id,state,reason,submit,start,end,cpus
1,completed,,0,0,100,3
2,completed,,1,100,200,4
3,completed,,2,2,52,1
4,skipped,it never ran,3,,,
5,rejected,too large,4,,,8
";

fn finding(schedule: &str, files: &[(&str, &str)], flags: &str) -> String {
    let sandbox =
        files.iter().fold(Sandbox::new().with("out.csv", schedule), |it, (name, text)| it.with(name, text));
    let outcome = sandbox.run(&format!("verify out.csv {flags}"));
    assert_eq!(outcome.status, i32::from(!outcome.stdout.starts_with("ok")), "{}", outcome.stderr);
    outcome.stdout.lines().next().unwrap_or(&outcome.stderr).to_owned()
}

#[test]
fn each_kind_of_fault_is_found_with_its_job_and_time() {
    for (right, wrong, expected) in [
        ("", "", "ok: the schedule of 5 jobs is possible"),
        (
            "1,100,200",
            "1,99,199",
            "overuse: at 99, job 2 runs while 7 CPUs are in use, and the platform has 4",
        ),
        ("2,2,52", "2,1,51", "early-start: at 1, job 3 starts before it arrives at 2"),
        ("2,2,52", "1,1,51", "early-start: at 1, job 3 starts before it arrives at 2 in the workload"),
        ("2,2,52", "2,2,51", "run-time: at 2, job 3 does 49 s of work, and needs 50 s"),
        ("200,4", "200,2", "size: at 100, job 2 holds 2 CPUs, and needs 4"),
        ("3,completed,,2,2,52,1\n", "", "lost: at 2, job 3 is not in the schedule"),
        ("completed,,2,2,52", "skipped,,2,,", "lost: at 2, job 3 never runs, though it could"),
        (
            ",8\n",
            ",8\n3,,,2,300,350,1\n",
            "doubled: at 300, job 3 is in the schedule more often than in the workload",
        ),
    ] {
        assert_eq!(
            finding(&SCHEDULE.replacen(right, wrong, 1), &[("log.swf", LOG)], "--workload log.swf"),
            expected
        );
    }
}

#[test]
fn a_schedule_of_times_alone_takes_its_sizes_from_the_workload() {
    let schedule = "job_id,submit,start,end\n1,0,0,100\n2,1,50,150\n3,2,200,250\n4,3,,\n5,4,,\n";
    assert!(
        finding(schedule, &[("log.swf", LOG)], "--workload log.swf").starts_with("overuse: at 50, job 2")
    );
    assert!(finding(schedule, &[], "--cpus 4").contains("does not say what its jobs held"));
    assert!(finding(SCHEDULE, &[], "").contains("does not say how large the machine is"));
}

#[test]
fn nodes_devices_types_and_queues_are_checked() {
    let platform = "[[nodes]]\nname = 'a[1-2]'\ngpus = 2\ngpu_type = 'T4'\n\
                    [[nodes]]\nname = 'b'\ngpus = 2\ngpu_type = 'V100'\nqueues = ['big']\n";
    let schedule = "job_id,submit,start,end,gpus,instances,gpu_type,queue,allocation
1,0,0,9,0.6,1,,big,a1(gpus=0.6 devices=0:0.6)
2,0,5,9,0.6,1,T4,big,a1(gpus=0.6 devices=1:0.6)
3,0,6,9,2,1,,small,a2(gpus=2 devices=0-1)
";
    for (right, wrong, expected) in [
        ("", "", "ok"),
        ("1:0.6", "0:0.6", "at 5, job 2 runs while 1.2 of GPU 0 of a1 is in use"),
        ("a2(", "a1(", "at 6, job 3 runs while 3.2 GPUs are in use on a1, which has 2"),
        ("T4,big,a1", "T4,big,b", "job 2 needs GPUs of type T4, and those of b are V100"),
        ("a2(", "b(", "job 3 runs on b, which does not serve its queue"),
        ("a2(", "c(", "job 3 runs on c, which the platform lacks"),
        ("0-1", "1-2", "job 3 uses GPU 2 of a2, which has no such GPU"),
        ("gpus=2 devices=0-1", "gpus=1 devices=0", "job 3 holds 1 GPU on its nodes, and needs 2"),
        ("1:0.6", "0:0.3+1:0.3", "job 2 has room for 0 whole instances of its 1"),
    ] {
        let found =
            finding(&schedule.replacen(right, wrong, 1), &[("p.toml", platform)], "--platform p.toml");
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn use_above_a_capacity_that_has_fallen_is_found() {
    let platform = "[[nodes]]\ncount = 2\ncpus = 2\nin_service = [{ from = 150, nodes = 1 }]\n";
    let found = finding(SCHEDULE, &[("p.toml", platform)], "--platform p.toml");
    assert_eq!(found, "overuse: at 150, job 2 runs while 4 CPUs are in use, and the platform has 2");
}
