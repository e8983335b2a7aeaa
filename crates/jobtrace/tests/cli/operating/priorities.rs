//! Priorities against the formula in Slurm's documentation of the multifactor plugin and of Fair Tree.

use super::cluster;

const CONF: &str = "NodeName=n[1-4] CPUs=8 RealMemory=1024
PartitionName=batch Nodes=ALL Default=YES PriorityJobFactor=1
PartitionName=fast Nodes=ALL PriorityJobFactor=4
PriorityCalcPeriod=1
";

#[test]
fn size_partition_qos_and_resources_are_each_normalized_and_weighted() {
    let jobs = "submit,runtime,cpus,nodes,memory_mib,queue,qos 0,9,2,1,512,batch,low 0,9,16,2,1024,fast,high";
    let sandbox = cluster(CONF, jobs).with("qos", "Name|Priority\nlow|10\nhigh|40\ntop|50\n");
    let priorities = |settings: &str| sandbox.replayed("priority", &format!(",{settings} --platform qos"));
    // (1/4 + 2/32) / 2 and (2/4 + 16/32) / 2
    assert_eq!(priorities("PriorityWeightJobSize=3200"), ["500", "1600"]);
    assert_eq!(priorities("PriorityWeightJobSize=3200,PriorityFavorSmall=yes"), ["2700", "1600"]);
    assert_eq!(priorities("PriorityWeightPartition=1000"), ["250", "1000"]);
    assert_eq!(priorities("PriorityWeightQOS=1000"), ["200", "800"]);
    assert_eq!(priorities("PriorityWeightQOS=10,PriorityFlags=NO_NORMAL_QOS"), ["100", "400"]);
    assert_eq!(priorities("PriorityWeightTRES=Mem=800"), ["100", "200"]);
    assert_eq!(priorities("PriorityWeightJobSize=3200,PriorityWeightQOS=1000"), ["700", "2400"]);
    assert_eq!(priorities("PriorityWeightAge=0"), ["1", "1"]);
}

#[test]
fn age_counts_from_eligibility_up_to_its_most() {
    let jobs = "submit,eligible,runtime,cpus 0,0,300,32 0,60,900,32 0,120,9,32";
    let priorities = cluster(CONF, jobs).replayed("priority", ",PriorityWeightAge=1000,PriorityMaxAge=10");
    assert_eq!(priorities, ["1", "400", "1000"]);
}

#[test]
fn fair_tree_ranks_accounts_before_their_users() {
    let accounts = "Account|User|Share\nart||3\nart|ada|1\nart|bob|1\nlaw||1\nlaw|cy|1\n";
    let jobs = "submit,runtime,cpus,user,account 0,121,16,ada,art 0,121,1,bob,art 0,121,8,cy,law \
        5,9,32,cy,law 6,9,32,ada,art 7,9,32,bob,art";
    let sandbox = cluster(CONF, jobs).with("accounts", accounts);
    let more = ",PriorityWeightFairshare=1000 --platform accounts";
    // art has 3/4 of the shares and 17/25 of the usage, so even its heaviest user is ahead of cy. The
    // user root takes the first of four ranks.
    assert_eq!(sandbox.replayed("priority", more)[3..], ["250", "500", "750"]);
    assert_eq!(sandbox.starts(more)[3..], [141, 132, 123]);
}

#[test]
fn old_usage_fades() {
    let jobs = "submit,runtime,cpus,user 0,601,32,ada 3000,61,32,bob 3001,9,32,bob 3002,9,32,ada";
    let sandbox = cluster(CONF, jobs);
    let starts = |half_life| {
        sandbox.starts(&format!(",PriorityWeightFairshare=1000,PriorityDecayHalfLife={half_life}"))
    };
    assert_eq!(starts("7-0")[2..], [3063, 3072]);
    assert_eq!(starts("5")[2..], [3072, 3063]);
}
