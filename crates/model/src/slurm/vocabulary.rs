//! The settings that Slurm accepts and the model has no field for, from releases 17.11 to 26.05.

/// Settings of `slurm.conf` that bear on scheduling.
pub(super) const UNMODELED: &str = "BurstBufferType CompleteWait FederationParameters Licenses MCSPlugin \
    NodeFeaturesPlugins PrioritySiteFactorPlugin Prolog PrologSlurmctld EpilogSlurmctld SuspendTime \
    TopologyPlugin";

/// Settings of `slurm.conf` that do not, or whose effect is already in a log's requests and run times.
pub(super) const IGNORED: &str = "\
    AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost AccountingStorageLoc \
    AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageTRES \
    AccountingStorageType AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment \
    AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType \
    AcctGatherNodeFreq AcctGatherProfileType AllowSpecResourcesUsage AuthAltParameters AuthAltTypes \
    AuthInfo AuthType BackupAddr BackupController BatchStartTimeout BcastExclude BcastParameters \
    BurstBufferParameters CacheGroups CertgenParameters CertgenType CertmgrParameters CertmgrType \
    CheckpointType ChosLoc CliFilterParameters CliFilterPlugins CommunicationParameters ControlAddr \
    ControlMachine CoreSpecPlugin CpuFreqDef CpuFreqGovernors CredType CryptoType DataParserParameters \
    DebugFlags DefaultStorageHost DefaultStorageLoc DefaultStoragePass DefaultStoragePort \
    DefaultStorageType DefaultStorageUser DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode \
    DefRuntimePlugin DependencyParameters DisableRootJobs EioTimeout EnforcePartLimits EpilogMsgTime \
    EpilogTimeout ExtSensorsFreq ExtSensorsType FastSchedule FirstJobId FrontendName GetEnvTimeout \
    GpuFreqDef GresTypes GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval \
    HealthCheckNodeState HealthCheckProgram HealthCheckTimeout HttpParserType InactiveLimit \
    InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCheckpointDir \
    JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompType JobCompUser \
    JobContainerType JobCredentialPrivateKey JobCredentialPublicCertificate JobFileAppend JobSubmitPlugins \
    KeepAliveTime KillOnBadExit KillWait LaunchParameters LaunchType Layouts LicenseParameters \
    LogTimeFormat MailDomain MailProg MaxArraySize MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId \
    MaxMemPerCPU MaxMemPerNode MaxNodeCount MaxStepCount MaxTasksPerNode MCSParameters MemLimitEnforce \
    MessageTimeout MetricsAuthUsers MetricsParameters MetricsType MinJobAge MpiDefault MpiParams \
    MsgAggregationParams NamespaceType OverTimeLimit PluginDir PlugStackConfig PowerAction PowerParameters \
    PowerPlugin PreemptParameters PrEpParameters PrEpPlugins PriorityParameters \
    PrioritySiteFactorParameters PrivateData ProctrackType PrologEpilogTimeout PrologFlags PrologTimeout \
    PropagatePrioProcess PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram ReconfigFlags \
    RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout ResvEpilog \
    ResvOverRun ResvProlog ReturnToService RoutePlugin SallocDefaultCommand SbcastParameters SchedulerAuth \
    SchedulerParameters SchedulerPort SchedulerRootFilter SchedulerTimeSlice ScronParameters \
    SerializerParameters SerializerPlugins SlurmctldAddr SlurmctldDebug SlurmctldHost \
    SlurmctldHttpAuthParameters SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack \
    SlurmctldPort SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout \
    SlurmdDebug SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters SlurmdPidFile SlurmdPort \
    SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout SlurmdUser SlurmrestdHttpAuthParameters \
    SlurmrestdParameters SlurmSchedLogFile SlurmSchedLogLevel SlurmstepdParameters SlurmUser SrunEpilog \
    SrunPortRange SrunProlog StateSaveLocation SuspendExcNodes SuspendExcParts SuspendExcStates \
    SuspendProgram SuspendRate SuspendTimeout SwitchParameters SwitchType TaskEpilog TaskPlugin \
    TaskPluginParam TaskProlog TCPTimeout TLSParameters TLSType TmpFS TopologyParam TrackWCKey TreeWidth \
    UnkillableStepProgram UnkillableStepTimeout UrlParserType UsePAM VSizeFactor WaitTime X11Parameters";

/// `SchedulerParameters` that bear on scheduling.
pub(super) const UNMODELED_PARAMETERS: &str = "bf_allow_magnetic_slot bf_busy_nodes bf_hetjob_immediate \
    bf_hetjob_prio bf_licenses bf_max_time bf_one_resv_per_job bf_running_job_reserve bf_topopt_enable \
    bf_topopt_iterations delay_boot max_rpc_cnt max_sched_time max_switch_wait preempt_reorder_count \
    preempt_strict_order reorder_count strict_order reduce_completing_frag sched_min_interval \
    time_min_as_soft_limit min_exempt_priority reclaim_licenses suspend_grace_time";

/// `SchedulerParameters` that do not, where a pass takes no time.
pub(super) const IGNORED_PARAMETERS: &str = "allow_zero_lic bb_array_stage_cnt bf_continue bf_yield_interval \
    bf_yield_rpc_cnt bf_yield_sleep build_queue_timeout correspond_after_task_cnt default_gbytes defer_batch \
    disable_hetjob_steps disable_job_shrink disable_user_top enable_hetjob_steps enable_user_top \
    extra_constraints ignore_constraint_validation Ignore_NUMA ignore_prefer_validation kill_invalid_depend \
    max_array_tasks max_depend_depth max_script_size max_submit_line_size no_backup_scheduling no_env_cache \
    nohold_on_prolog_fail permit_job_expansion requeue_on_resume_failure salloc_wait_nodes sbatch_wait_nodes \
    send_user_signal spec_cores_first step_retry_count step_retry_time whole_hetjob";

/// Settings of a partition that bear on scheduling.
pub(super) const UNMODELED_OF_PARTITIONS: &str = "Alternate Exclusive ExclusiveTopo ExclusiveUser \
    MaxCPUsPerNode MaxCPUsPerSocket ReqResv SelectTypeParameters SuspendTime Topology";

/// Settings of a partition that do not.
pub(super) const IGNORED_OF_PARTITIONS: &str = "AllocNodes AllowGroups CpuBind DefCPUPerGPU DefMemPerCPU \
    DefMemPerGPU DefMemPerNode DisableRootJobs Hidden MaxMemPerCPU MaxMemPerNode OverTimeLimit \
    PowerDownOnIdle ResumeTimeout RootOnly SuspendTimeout";

/// Whether `key` is among the `words`, in any letter case.
pub(super) fn lists(words: &str, key: &str) -> bool {
    words.split(' ').any(|word| word.eq_ignore_ascii_case(key))
}

/// The one of `known` that `typed` is a slip for, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |word: &str| strsim::osa_distance(&word.to_ascii_lowercase(), &typed.to_ascii_lowercase());
    let close = known.into_iter().filter(|word| word.len().abs_diff(typed.len()) <= 3);
    let (distance, word) = close.map(|word| (distance(word), word)).min()?;
    (distance <= (typed.len() / 3).clamp(1, 3)).then_some(word)
}
