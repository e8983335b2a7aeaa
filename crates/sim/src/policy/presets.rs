//! The policies that have names.

/// A named list of parts.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    /// Its name.
    pub name: &'static str,
    /// What it is.
    pub about: &'static str,
    /// Its settings, as a user would write them.
    pub parts: &'static str,
}

macro_rules! presets {
    ($($name:literal, $about:literal, $($parts:expr),*;)*) => {
        /// Every preset.
        pub const PRESETS: &[Preset] = &[$(Preset { name: $name, about: $about, parts: concat!($($parts),*) }),*];
    };
}

macro_rules! pai {
    () => {
        ",backfill=skip,place=balance,shares=node,preempt=lgf"
    };
}

presets! {
    "fcfs", "First come, first served", "order=arrival,backfill=block";
    "sjf", "Shortest job first", "order=shortest,backfill=block";
    "easy", "EASY backfilling", "order=arrival,backfill=easy";
    "easy-sjbf", "EASY, with the shortest jobs backfilled first", "backfill=easy,backfill_order=shortest";
    "easy++", "That, with run times predicted from the user's last two jobs",
        "backfill=easy,backfill_order=shortest,estimate=last2";
    "conservative", "Conservative backfilling", "order=arrival,backfill=conservative";
    "slurm", "Slurm's main loop and backfill, set from its slurm.conf; any of its settings is a key", "";
    "srtf", "Shortest remaining time first, with preemption", "preempt=srtf,backfill=skip";
    "tiresias", "Least attained service in two levels (Gu et al., NSDI 2019)",
        "preempt=las,backfill=skip,threshold=3200s,levels=2,place=consolidate,cost=helios";
    "helios-fifo", "FIFO as in Helios (Hu et al., SC 2021)", "order=arrival,place=consolidate";
    "helios-sjf", "Its SJF, which knows run times", "order=shortest,estimate=true,place=consolidate";
    "helios-srtf", "Its SRTF, which knows run times",
        "preempt=srtf,backfill=skip,victims=all,cost=helios,estimate=true,place=consolidate";
    "helios-qssf", "Its QSSF: the least estimated GPU time first",
        "order=area,estimate=estimate|qssf,place=consolidate";
    "hdeeprm", "One of HDeepRM's pairs, such as hdeeprm:job=shortest,core=low_power", "job=first,core=high-gflops";
    "pai-fifo", "FIFO as in Alibaba's PAI (Weng et al., NSDI 2022), where the head never blocks",
        "order=arrival,estimate=true", pai!();
    "pai-sjf", "Its SJF, which knows run times", "order=shortest,estimate=true", pai!();
    "pai-sju", "Its SJF, estimating by user", "order=shortest,estimate=user_dur|user", pai!();
    "pai-sjg", "By user and group", "order=shortest,estimate=group_dur|group", pai!();
    "pai-sjgg", "By user, group and GPUs", "order=shortest,estimate=group_gpu_dur|group-gpus", pai!();
}
