//! What a cluster has several of: partitions, associations, QOS and reservations.

use jiff::civil::DateTime;

use super::{
    Holding, Record, Settings, Tres,
    settings::PreemptModes,
    syntax::{
        Amounts, Count, Date, Factor, Flag, Maybe, Minutes, Name, Names, OneOf, Seconds, Share, Sharing,
        SomeOf, Weights, record, vocabularies,
    },
};
use crate::Duration;

vocabularies! {
    PartitionStates = ["UP", "DOWN", "DRAIN", "INACTIVE"];
}

record! {
    /// A partition. Its nodes are those whose group names it as a queue.
    Partition {
        name: String = String::new(), Name, ["PartitionName"], "its name";
        default: bool = false, Flag, ["Default"], "whether jobs that name no partition go here";
        state: &'static str = "UP", OneOf<PartitionStates>, ["State"], "whether it takes and starts jobs";
        tier: u32 = 1, Count, ["PriorityTier"], "jobs of a higher tier go first, whatever their priority";
        job_factor: u32 = 1, Count, ["PriorityJobFactor"], "its factor in a job's priority";
        max_time: Option<Duration> = None, Maybe<Minutes>, ["MaxTime"], "the longest time limit";
        default_time: Option<Duration> = None, Maybe<Minutes>, ["DefaultTime"], "the time limit of a job that states none";
        max_nodes: Option<u32> = None, Maybe<Count>, ["MaxNodes"], "the most nodes of a job";
        min_nodes: u32 = 0, Count, ["MinNodes"], "the fewest nodes of a job";
        oversubscribe: String = "NO".to_owned(), Sharing, ["OverSubscribe", "Shared"], "`EXCLUSIVE` gives jobs whole nodes";
        least_loaded: bool = false, Flag, ["LLN"], "jobs take the nodes with the most free CPUs";
        qos: Option<String> = None, Maybe<Name>, ["QOS"], "the QOS whose limits hold for all its jobs";
        allow_accounts: Vec<String> = Vec::new(), Names, ["AllowAccounts"], "the only accounts that may use it";
        deny_accounts: Vec<String> = Vec::new(), Names, ["DenyAccounts"], "accounts that may not";
        allow_qos: Vec<String> = Vec::new(), Names, ["AllowQos"], "the only QOS that may use it";
        deny_qos: Vec<String> = Vec::new(), Names, ["DenyQos"], "QOS that may not";
        preempt_mode: Vec<&'static str> = Vec::new(), SomeOf<PreemptModes>, ["PreemptMode"], "what becomes of its jobs when preempted, if not as on the cluster";
        grace_time: Duration = Duration::ZERO, Seconds, ["GraceTime"], "the time that a preempted job is left to run";
        billing_weights: Tres = Tres::default(), Weights, ["TRESBillingWeights"], "what each resource is billed as";
    }
}

impl Partition {
    /// Whether its jobs get whole nodes.
    pub fn is_exclusive(&self, settings: &Settings) -> bool {
        self.oversubscribe == "EXCLUSIVE" || settings.selector == "select/linear"
    }

    /// What a job that holds this much is billed as, for each second: its CPUs, unless there are weights.
    pub fn billing(&self, held: &Holding<'_>, settings: &Settings) -> f64 {
        if self.billing_weights.is_empty() {
            return held.cpus;
        }
        let added_to_largest = |name: &str| settings.has_flag("MAX_TRES_GRES") && name.starts_with("gres/");
        let takes_largest = settings.has_flag("MAX_TRES") || settings.has_flag("MAX_TRES_GRES");
        let (mut sum, mut largest) = (0.0, 0.0_f64);
        for (name, weight) in &self.billing_weights.0 {
            let part = weight * held.of(name).unwrap_or(0.0);
            if takes_largest && !added_to_largest(name) {
                largest = largest.max(part);
            } else {
                sum += part;
            }
        }
        sum + largest
    }
}

record! {
    /// An account, or a user within one, with its share and limits.
    Association {
        account: String = String::new(), Name, ["Account"], "the account";
        user: Option<String> = None, Maybe<Name>, ["User"], "the user; none for the account itself";
        partition: Option<String> = None, Maybe<Name>, ["Partition"], "the only partition that it is for";
        parent: Option<String> = None, Maybe<Name>, ["ParentName", "ParName"], "the account above an account; `root` if none";
        share: Option<u32> = Some(1), Share, ["Share", "Shares", "FairShare", "RawShares"], "its shares among its siblings; none for its parent's";
        priority: Option<u32> = None, Maybe<Count>, ["Priority"], "its factor in a job's priority";
        default_qos: Option<String> = None, Maybe<Name>, ["DefaultQOS", "DefQOS"], "the QOS of a job that states none";
        group_jobs: Option<u32> = None, Maybe<Count>, ["GrpJobs"], "the most running jobs of it and all below it";
        group_tres: Tres = Tres::default(), Amounts, ["GrpTRES"], "the most that those jobs hold";
        max_jobs: Option<u32> = None, Maybe<Count>, ["MaxJobs"], "the most running jobs of each user at or below it";
        max_tres: Tres = Tres::default(), Amounts, ["MaxTRES", "MaxTRESPerJob"], "the most that one job holds";
        max_tres_per_node: Tres = Tres::default(), Amounts, ["MaxTRESPerNode"], "the most that one job holds on a node";
        max_wall: Option<Duration> = None, Maybe<Minutes>, ["MaxWall", "MaxWallDurationPerJob"], "the longest time limit";
    }
}

record! {
    /// A quality of service.
    Qos {
        name: String = String::new(), Name, ["Name"], "its name";
        priority: Option<u32> = None, Maybe<Count>, ["Priority", "Prio"], "its factor in a job's priority";
        flags: Vec<String> = Vec::new(), Names, ["Flags"], "such as `OverPartQOS`";
        usage_factor: f64 = 1.0, Factor, ["UsageFactor"], "what its jobs' usage is multiplied by";
        preempts: Vec<String> = Vec::new(), Names, ["Preempt"], "the QOS whose jobs its own may preempt";
        preempt_mode: Vec<&'static str> = vec!["cluster"], SomeOf<PreemptModes>, ["PreemptMode"], "what becomes of its jobs when preempted";
        preempt_exempt_time: Option<Duration> = None, Maybe<Minutes>, ["PreemptExemptTime"], "the time that a job runs before it can be preempted";
        grace_time: Duration = Duration::ZERO, Minutes, ["GraceTime"], "the time that a preempted job is left to run";
        group_jobs: Option<u32> = None, Maybe<Count>, ["GrpJobs"], "the most running jobs";
        group_tres: Tres = Tres::default(), Amounts, ["GrpTRES"], "the most that they hold";
        user_jobs: Option<u32> = None, Maybe<Count>, ["MaxJobsPU", "MaxJobsPerUser", "MaxJobs"], "the most running jobs of a user";
        user_tres: Tres = Tres::default(), Amounts, ["MaxTRESPU", "MaxTRESPerUser"], "the most that a user holds";
        account_jobs: Option<u32> = None, Maybe<Count>, ["MaxJobsPA", "MaxJobsPerAccount"], "the most running jobs of an account";
        account_tres: Tres = Tres::default(), Amounts, ["MaxTRESPA", "MaxTRESPerAccount"], "the most that an account holds";
        max_tres: Tres = Tres::default(), Amounts, ["MaxTRES", "MaxTRESPerJob"], "the most that one job holds";
        max_tres_per_node: Tres = Tres::default(), Amounts, ["MaxTRESPerNode"], "the most that one job holds on a node";
        min_tres: Tres = Tres::default(), Amounts, ["MinTRES", "MinTRESPerJob"], "the least that one job holds";
        max_wall: Option<Duration> = None, Maybe<Minutes>, ["MaxWall", "MaxWallDurationPerJob"], "the longest time limit";
    }
}

impl Association {
    /// Whether it states any limit.
    pub fn limits_jobs(&self) -> bool {
        self.stated().iter().any(|(name, _)| is_limit(name))
    }
}

fn is_limit(name: &str) -> bool {
    ["Grp", "Max", "Min"].iter().any(|prefix| name.starts_with(prefix))
}

impl Qos {
    /// Whether it states any limit.
    pub fn limits_jobs(&self) -> bool {
        self.stated().iter().any(|(name, _)| is_limit(name))
    }

    /// Whether it has `flag`, in any letter case.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|ours| ours.eq_ignore_ascii_case(flag))
    }
}

record! {
    /// Nodes set aside for a time. Only jobs whose `reservation` column names it run on them.
    Reservation {
        name: String = String::new(), Name, ["ReservationName"], "its name";
        start: Option<DateTime> = None, Maybe<Date>, ["StartTime"], "when it begins, on the cluster's wall clock";
        end: Option<DateTime> = None, Maybe<Date>, ["EndTime"], "when it ends";
        nodes: Option<String> = None, Maybe<Name>, ["Nodes"], "a host list, or `ALL`";
        flags: Vec<String> = Vec::new(), Names, ["Flags"], "such as `MAINT`, `DAILY` or `WEEKLY`";
    }
}
