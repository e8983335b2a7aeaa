use super::LOG;
use crate::sandbox::{Sandbox, rows};

#[test]
fn each_machine_list_is_known_by_its_content() {
    for (list, expected) in [
        ("m1,T4,96,512,2\nm2,T4,96,512,2\nm3,CPU,64,512,0\n", "2,96,524288,2,T4,m[1-2]\n1,64,524288,0,,m3\n"),
        ("sn,cpu_milli,memory_mib,gpu,model\nn-0,32000,1024,4,A10\n", "1,32,1024,4,A10,n-0\n"),
        ("machineId, number of GPUs, single GPU mem\nm0,2, 12GB\nm1,8, 24GB\n", "1,2,12GB,m0\n1,8,24GB,m1\n"),
        ("vc,node num\n6214e9,64\n", "64,8,6214e9\n"),
        ("date,vcA,total\n2020-04-01,16,16\n2020-04-02,24,24\n", "3,8,vcA\n"),
    ] {
        let sandbox = Sandbox::new().with("list", list);
        let shown = sandbox.ok("platform list");
        assert_eq!(shown.split_once('\n').unwrap().1, expected);
        sandbox.ok("platform list -o copy.toml");
        assert_eq!(sandbox.ok("platform copy.toml"), shown);
    }
}

#[test]
fn flags_make_nodes_or_fill_in_what_a_file_leaves_out() {
    let sandbox = Sandbox::new().with("log.swf", LOG).with("p.toml", "[[nodes]]\ncount = 2\ngpus = 4\n");
    assert_eq!(sandbox.ok("platform p.toml --cpus-per-node 8"), "nodes,cpus,gpus\n2,8,4\n");
    let schedule = rows(&sandbox.ok("simulate log.swf --cpus-per-node 2 -o - --columns allocation"));
    assert_eq!(schedule[1]["allocation"], "node[0-1](cpus=2)");
    assert!(sandbox.fails(2, "summary log.swf --cpus-per-node 3").contains("do not divide"));
    assert!(sandbox.fails(2, "summary log.swf --platform p.toml --cpus 3").contains("whole machine"));
    assert!(sandbox.fails(2, "platform --nodes 3").contains("--cpus-per-node"));
}

#[test]
fn a_platform_on_another_clock_or_with_other_queues_names_the_flag() {
    let dated = "[[nodes]]\ncount = 4\ncpus = 1\nin_service = [{ from = 2024-01-02, nodes = 2 }]\n";
    let sandbox = Sandbox::new().with("log.swf", LOG).with("dated.toml", dated);
    assert!(sandbox.fails(1, "simulate log.swf --platform dated.toml").contains("--origin"));
    assert_eq!(sandbox.json("simulate log.swf --platform dated.toml --origin 2024-01-01")["started"], 3);
    assert_eq!(sandbox.json("simulate log.swf --platform dated.toml --origin 2024-01-03")["started"], 1);
    let sandbox = sandbox.with("other.toml", "[[nodes]]\ncount = 4\ncpus = 1\nqueues = ['gpu']\n");
    assert!(sandbox.fails(1, "simulate log.swf --platform other.toml").contains("--map queue="));
}

#[test]
fn spare_nodes_are_spared_the_pattern() {
    let file = Sandbox::new().ok("platform --nodes 10 --gpus-per-node 8 --pattern 1 --spare-nodes 3 -o -");
    let spared = file.split("[[nodes]]").skip(1).filter(|group| !group.contains("pattern"));
    let count =
        |group: &str| group.lines().find_map(|line| line.strip_prefix("count = ")?.parse::<u32>().ok());
    assert_eq!(spared.filter_map(count).sum::<u32>(), 3);
}
