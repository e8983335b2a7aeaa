use std::{fs, io::Cursor};

use jobtrace_model::{Bytes, Duration, Milli, NodeGroup, hostlist};

use super::*;

fn read_at(path: &Path, files: &[&str]) -> Result<(Platform, Vec<String>)> {
    let (mut cluster, mut notes) = (Cluster::default(), Notes::default());
    for text in files {
        assert!(recognizes(text.as_bytes()), "{text}");
        cluster.add(Source::new("slurm.conf", Cursor::new((*text).to_owned()))?, path)?;
    }
    Ok((cluster.finish(&mut notes)?, notes.iter().map(str::to_owned).collect()))
}

fn read(files: &[&str]) -> Platform {
    read_at(Path::new("slurm.conf"), files).unwrap().0
}

fn refusal(text: &str) -> String {
    format!("{:#}", read_at(Path::new("slurm.conf"), &[text]).unwrap_err())
}

fn outline(platform: &Platform) -> Vec<String> {
    let line = |group: &NodeGroup| {
        let (cpus, gpus) = (group.cpus.unwrap(), group.gpus.unwrap_or(Milli::ZERO));
        format!("{} {cpus}+{gpus} {}", hostlist::compress(&group.names), group.queues.join(","))
    };
    platform.groups.iter().map(line).collect()
}

const CONF: &str = "ClusterName=oak # the old one
SchedulerParameters=bf_interval=10,bf_continue,bf_busy_nodes
prioritytype = priority/multifactor
PriorityMaxAge=2-0
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=2048
NodeName=n[9-10],n2 Weight=5
NodeName=g[1-2] CPUs=16 Gres=gpu:a100:4 \\
    Feature=fast,ib
NodeSet=quick Feature=fast
PartitionName=DEFAULT MaxTime=1:00:00
PartitionName=all Nodes=ALL Default=YES
PartitionName=gpu Nodes=quick Priority=3 TRESBillingWeights=\"CPU=1,GRES/gpu=8\"
";

#[test]
fn a_slurm_conf_gives_nodes_in_slurms_order_with_their_partitions() {
    let platform = read(&[CONF]);
    assert_eq!(outline(&platform), ["g[1-2] 16+4 all,gpu", "n[2,9-10] 8+0 all"]);
    assert!(["\r", "\r\n"].iter().all(|end| read(&[&CONF.replace('\n', end)]) == platform));
    assert_eq!((platform.groups[1].weight, platform.groups[1].memory), (Some(5), Some(Bytes(2 << 30))));
    let slurm = platform.slurm.unwrap();
    assert_eq!(slurm.settings.bf_interval, Some(Duration::seconds(10)));
    assert_eq!((slurm.partitions[1].tier, slurm.partitions[1].max_time), (3, Some(Duration::HOUR)));
    assert_eq!(slurm.not_modeled(), ["bf_busy_nodes"]);
}

#[test]
fn memory_is_no_constraint_unless_slurm_counts_it() {
    let mut platform = read(&[&format!("{CONF}SelectTypeParameters=CR_Core")]);
    assert_eq!(platform.groups[0].memory, None);
    platform.configure("SelectTypeParameters", "CR_Core_Memory").unwrap();
    assert_eq!(platform.groups[0].memory, Some(Bytes(2 << 30)));
}

#[test]
fn a_typing_error_gives_its_line() {
    let cases = [
        ("PriorityMaxAge=2-0", "PriorityMaxAeg=2-0", 4, "did you mean `PriorityMaxAge`?"),
        ("2-0", "2 days", 4, "\"days\" is not of the form Key=value"),
        ("multifactor", "multifacter", 3, "write one of priority/basic"),
        ("=10,", "=1O,", 2, "\"1O\" is not a value for bf_interval"),
        ("Weight=5", "Wieght=5", 6, "did you mean `Weight`?"),
        ("n[9-10]", "n[9-10", 6, "is not a host list"),
        ("n[9-10]", "g1", 7, "node \"g1\" is defined twice"),
        ("a100:4", "a100:four", 7, "is not a value for Gres"),
        ("MaxTime=1:00:00", "MaxTime=1h", 10, "is not a value for MaxTime"),
        ("Nodes=quick", "Nodes=g[1-4]", 12, "no NodeName line defines \"g[3-4]\""),
        ("NodeName=DEFAULT", "NodeName=", 5, "is not a name for NodeName"),
        ("CPUs=16", "CPUs={{ cpus }}", 7, "template"),
    ];
    for (right, wrong, line, says) in cases {
        let refusal = refusal(&CONF.replace(right, wrong));
        assert!(
            refusal.starts_with(&format!("slurm.conf, line {line}: ")) && refusal.contains(says),
            "{refusal}"
        );
    }
}

#[test]
fn what_slurm_lets_pass_is_noted() {
    let text =
        CONF.replace("bf_continue", "bf_contniue").replace("=ALL", "=n[2,9]") + "DownNodes=n2 State=DOWN";
    let (platform, notes) = read_at(Path::new("slurm.conf"), &[&text]).unwrap();
    assert_eq!(outline(&platform), ["g[1-2] 16+4 gpu", "n9 8+0 all"]);
    assert!(notes[0].starts_with("slurm.conf, line 2: ") && notes[0].ends_with("`bf_continue`?"));
    assert_eq!(
        notes[1..],
        ["1 node left out as down, drained or future: n2", "1 node left out as in no partition: n10"]
    );
}

#[test]
fn includes_are_found_beside_the_copy_and_cannot_go_round() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slurm.conf");
    fs::write(folder.path().join("oak.conf"), "NodeName=a CPUs=2").unwrap();
    fs::write(folder.path().join("round.conf"), "\nInclude round.conf").unwrap();
    let (platform, _) = read_at(&path, &["ClusterName=oak\ninclude /etc/slurm/%c.conf"]).unwrap();
    assert_eq!(outline(&platform), ["a 2+0 "]);
    let refusal = |text| read_at(&path, &[text]).unwrap_err().to_string();
    assert!(refusal("Include round.conf").contains("round.conf, line 2: includes go over 16 deep"));
    assert_eq!(refusal("\nInclude gone"), "slurm.conf, line 2: the included file \"gone\" was not found");
}

#[test]
fn scontrol_and_sinfo_give_the_same_nodes() {
    let nodes = "NodeName=g1 Arch=x86_64 CoresPerSocket=8\n   CPUAlloc=2 CPUTot=16\n   Gres=gpu:a100:4(S:0,1)\n   \
        RealMemory=2048 State=IDLE+DRAIN\n   Reason=bad CPUs=0 [root]\n\nNodeName=n1 CPUTot=8 Gres=(null) RealMemory=2048";
    let partitions =
        "PartitionName=all\n   Default=YES QoS=N/A MaxTime=UNLIMITED\n   Nodes=g1,n1\n   TotalCPUs=24\n";
    let sinfo =
        "Mon Jan 1\nNODELIST PARTITION CPUS MEMORY GRES\ng1 all* 16 2048 gpu:a100:4\nn1 all* 8 2048 (null)\n";
    let platform = read(&[partitions, nodes]);
    assert_eq!(outline(&platform), ["g1 16+4 all", "n1 8+0 all"]);
    assert_eq!(platform, read(&[sinfo]));
    assert!(refusal(&sinfo.replace(" 8 ", " 8+ ")).contains("line 4, column `CPUS`: \"8+\" is cut short"));
}

#[test]
fn associations_keep_their_tree_and_limits() {
    let tree = "Cluster|Account|User|Share|GrpTRES|MaxJobs|GrpWall\nelm|root||1|||\noak|root||1|||\n\
        oak| science||3|cpu=64||\noak|  physics||parent|||10\noak|   physics|ada|2||4|\noak| art||1|||\n";
    let qos = "      Name   Priority MaxJobsPU \n---------- ---------- --------- \n      high        100         2 \n";
    let slurm = read(&[tree, qos, CONF]).slurm.unwrap();
    let parents: Vec<_> = slurm.associations.iter().map(|it| it.parent.as_deref()).collect();
    assert_eq!(parents, [None, Some("root"), Some("science"), None, Some("root")]);
    let [_, science, physics, ada, _] = &slurm.associations[..] else { panic!() };
    assert_eq!((science.group_tres.get("cpu"), physics.share, ada.max_jobs), (Some(64.0), None, Some(4)));
    assert_eq!((slurm.qos[0].priority, slurm.qos[0].user_jobs), (Some(100), Some(2)));
    assert!(slurm.not_modeled().contains(&"the limit GrpWall".to_owned()));
    assert!(refusal(tree).contains("several clusters: elm, oak"));
}

#[test]
fn all_of_it_survives_our_own_file() {
    let lists = [
        "Account|User|Share|GrpTRES\nphysics||parent|mem=1T\nphysics|ada|2|",
        "Name|Preempt|GraceTime\nhigh|low|00:01:30",
    ];
    let reservation =
        "ReservationName=r StartTime=2024-03-01T08:00:00 EndTime=2024-03-01T09:00:00\n Nodes=g1 NodeCnt=1";
    let platform = read(&[
        &format!("{CONF}SelectTypeParameters=CR_Core\nEpilog=/bin/true"),
        lists[0],
        lists[1],
        reservation,
    ]);
    let text = crate::platform::to_toml(&platform, &Default::default());
    assert_eq!(crate::platform::from_toml(&text).unwrap().platform, platform, "{text}");
}
