//! The settings of `slurm.conf` that hold for the whole cluster, with Slurm's defaults.

use super::{
    Tres,
    syntax::{
        Count, Flag, Maybe, Minutes, Name, OneOf, Period, Positive, Seconds, SomeOf, Weights, record,
        vocabularies,
    },
};
use crate::Duration;

vocabularies! {
    Schedulers = ["sched/backfill", "sched/builtin"];
    Selectors = ["select/cons_tres", "select/cons_res", "select/linear", "select/cray_aries"];
    Consumables = [
        "CR_CPU", "CR_CPU_Memory", "CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory", "CR_Memory",
        "CR_LLN", "CR_Pack_Nodes", "CR_ONE_TASK_PER_CORE", "CR_CORE_DEFAULT_DIST_BLOCK", "CR_Board",
        "OTHER_CONS_RES", "OTHER_CONS_TRES", "MULTIPLE_SHARING_GRES_PJ", "ENFORCE_BINDING_GRES",
        "ONE_TASK_PER_SHARING_GRES", "LL_SHARED_GRES", "CR_NO_DIST_BLOCK", "CR_Linear", "NHC_NO",
    ];
    Priorities = ["priority/basic", "priority/multifactor"];
    PriorityFlags = [
        "ACCRUE_ALWAYS", "CALCULATE_RUNNING", "DEPTH_OBLIVIOUS", "FAIR_TREE", "NO_FAIR_TREE", "INCR_ONLY",
        "MAX_TRES", "MAX_TRES_GRES", "NO_NORMAL_ALL", "NO_NORMAL_ASSOC", "NO_NORMAL_PART", "NO_NORMAL_QOS",
        "NO_NORMAL_TRES", "SMALL_RELATIVE_TO_TIME",
    ];
    Resets = ["NONE", "NOW", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY"];
    Preemptors = ["preempt/none", "preempt/partition_prio", "preempt/qos"];
}

pub(super) struct PreemptModes;

impl super::syntax::Vocabulary for PreemptModes {
    const WORDS: &'static [&'static str] =
        &["OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY", "cluster"];
}

record! {
    /// The cluster's scheduling settings. Those of `SchedulerParameters` stand beside the others.
    Settings {
        cluster: Option<String> = None, Maybe<Name>, ["ClusterName"], "whose associations count";
        scheduler: &'static str = "sched/backfill", OneOf<Schedulers>, ["SchedulerType"], "whether backfill runs";
        selector: &'static str = "select/cons_tres", OneOf<Selectors>, ["SelectType"], "whether nodes are shared";
        consumables: Vec<&'static str> = Vec::new(), SomeOf<Consumables>, ["SelectTypeParameters"], "what jobs consume";
        enforce_limits: bool = false, Flag, ["enforce_limits"], "whether the limits of associations and QOS are enforced";
        epilog: bool = false, Flag, ["epilog"], "whether nodes run an epilog, whose end starts a pass at once";

        batch_sched_delay: Duration = Duration::seconds(3), Seconds, ["batch_sched_delay"], "the least time between passes that events ask for";
        sched_interval: Option<Duration> = Some(Duration::MINUTE), Maybe<Seconds>, ["sched_interval"], "the time between full passes; -1 stops the main loop";
        default_queue_depth: u32 = 100, Count, ["default_queue_depth"], "the jobs that a pass for an event tries";
        partition_job_depth: u32 = 0, Count, ["partition_job_depth"], "the jobs of a partition that a pass tries; 0 for all";
        sched_max_job_start: u32 = 0, Count, ["sched_max_job_start"], "the jobs that a pass starts; 0 for any number";
        defer: bool = false, Flag, ["defer"], "an epilog's end only asks for a pass";
        assoc_limit_stop: bool = false, Flag, ["assoc_limit_stop"], "a job at a limit closes its partition";
        pack_serial_at_end: bool = false, Flag, ["pack_serial_at_end"], "one-CPU jobs take the last nodes";

        bf_interval: Option<Duration> = Some(Duration::seconds(30)), Maybe<Period>, ["bf_interval"], "the time between backfill cycles; -1 stops them";
        bf_window: u32 = 1440, Positive, ["bf_window"], "the minutes that backfill plans ahead";
        bf_resolution: Duration = Duration::MINUTE, Period, ["bf_resolution"], "what plans are rounded to";
        bf_window_linear: Duration = Duration::ZERO, Seconds, ["bf_window_linear"], "the step by which batches of ends grow; 0 doubles them";
        bf_max_job_test: u32 = 500, Positive, ["bf_max_job_test", "max_job_bf"], "the jobs that a cycle tries";
        bf_node_space_size: Option<u32> = None, Maybe<Positive>, ["bf_node_space_size"], "the slices of time that a plan may have";
        bf_max_job_start: u32 = 0, Count, ["bf_max_job_start"], "the jobs that a cycle starts; 0 for any number";
        bf_max_job_part: u32 = 0, Count, ["bf_max_job_part"], "the jobs of a partition that a cycle tries";
        bf_max_job_user: u32 = 0, Count, ["bf_max_job_user"], "the jobs of a user that a cycle tries";
        bf_max_job_user_part: u32 = 0, Count, ["bf_max_job_user_part"], "the jobs of a user in a partition that a cycle tries";
        bf_max_job_assoc: u32 = 0, Count, ["bf_max_job_assoc"], "the jobs of an association that a cycle tries";
        bf_max_job_array_resv: u32 = 20, Count, ["bf_max_job_array_resv"], "the tasks of an array that may reserve nodes";
        bf_job_part_count_reserve: u32 = 0, Count, ["bf_job_part_count_reserve"], "the jobs of a partition that may reserve nodes";
        bf_min_age_reserve: Duration = Duration::ZERO, Seconds, ["bf_min_age_reserve"], "the wait before a job holds others back";
        bf_min_prio_reserve: u32 = 0, Count, ["bf_min_prio_reserve"], "the priority from which a job holds others back";

        priority: &'static str = "priority/multifactor", OneOf<Priorities>, ["PriorityType"], "arrival order, or weighted factors";
        priority_flags: Vec<&'static str> = Vec::new(), SomeOf<PriorityFlags>, ["PriorityFlags"], "variants of the factors";
        calc_period: Duration = Duration::seconds(300), Minutes, ["PriorityCalcPeriod"], "the time between updates of priorities";
        half_life: Duration = Duration::seconds(7 * 86_400), Minutes, ["PriorityDecayHalfLife"], "the time in which usage halves; 0 for never";
        usage_reset: &'static str = "NONE", OneOf<Resets>, ["PriorityUsageResetPeriod"], "when usage is cleared";
        max_age: Duration = Duration::seconds(7 * 86_400), Minutes, ["PriorityMaxAge"], "the wait at which the age factor is 1";
        favor_small: bool = false, Flag, ["PriorityFavorSmall"], "small jobs get the larger size factor";
        dampening: u32 = 1, Positive, ["FairShareDampeningFactor"], "softens the classic fair share formula";
        weight_age: u32 = 0, Count, ["PriorityWeightAge"], "the weight of the time eligible";
        weight_association: u32 = 0, Count, ["PriorityWeightAssoc"], "the weight of the association's priority";
        weight_fair_share: u32 = 0, Count, ["PriorityWeightFairshare"], "the weight of fair share";
        weight_size: u32 = 0, Count, ["PriorityWeightJobSize"], "the weight of the job's size";
        weight_partition: u32 = 0, Count, ["PriorityWeightPartition"], "the weight of the partition's factor";
        weight_qos: u32 = 0, Count, ["PriorityWeightQOS"], "the weight of the QOS's priority";
        weight_tres: Tres = Tres::default(), Weights, ["PriorityWeightTRES"], "the weight of the job's share of each resource";

        preempt_type: &'static str = "preempt/none", OneOf<Preemptors>, ["PreemptType"], "who may preempt whom";
        preempt_mode: Vec<&'static str> = vec!["OFF"], SomeOf<PreemptModes>, ["PreemptMode"], "what becomes of a preempted job";
        preempt_exempt_time: Option<Duration> = None, Maybe<Minutes>, ["PreemptExemptTime"], "the time that a job runs before it can be preempted";
        preempt_youngest_first: bool = false, Flag, ["preempt_youngest_first", "youngest_first"], "the latest starts are preempted first";
        requeue: bool = true, Flag, ["JobRequeue"], "whether jobs can be requeued";
        requeue_delay: Duration = Duration::seconds(120), Seconds, ["requeue_delay"], "the time before a requeued job is eligible";
    }
}

impl Settings {
    /// Whether jobs consume memory, so that a node can run out of it.
    pub fn tracks_memory(&self) -> bool {
        let is_unit = |word: &&str| ["CR_CPU", "CR_Core", "CR_Socket"].contains(word);
        self.consumables.iter().any(|word| word.ends_with("_Memory"))
            || (self.selector != "select/linear" && !self.consumables.iter().any(is_unit))
    }

    /// Whether priorities are weighted factors, and not the order of arrival.
    pub fn is_multifactor(&self) -> bool {
        self.priority == "priority/multifactor"
    }

    /// Whether `PriorityFlags` has `flag`, itself or through `NO_NORMAL_ALL`.
    pub fn has_flag(&self, flag: &str) -> bool {
        let implies = |ours: &str| ours == "NO_NORMAL_ALL" && flag.starts_with("NO_NORMAL_");
        self.priority_flags.iter().any(|ours| *ours == flag || implies(ours))
    }

    /// The time between backfill cycles, if there are any.
    pub fn backfill_interval(&self) -> Option<Duration> {
        self.bf_interval.filter(|_| self.scheduler == "sched/backfill")
    }
}
