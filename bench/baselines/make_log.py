"""Write the same seeded jobs in any format that jobtrace reads but does not write, for timing.

    python make_log.py FORMAT JOBS FILE

The jobs are a year of a mixed cluster: 2,000 users, a fifth of the jobs in arrays, a quarter with GPUs,
3% cancelled in the queue, and a name for every 20 jobs.
"""

import re
import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

CHUNK = 200_000
FIRST_SECOND = 1_704_067_200
YEAR = 365 * 86_400


def chunks(total: int) -> Iterator[pl.DataFrame]:
    rng = np.random.default_rng(1)
    for first in range(0, total, CHUNK):
        count = min(CHUNK, total - first)
        row = np.arange(first, first + count)
        submit = FIRST_SECOND + np.sort(rng.uniform(first, first + count, count) * YEAR / total).astype(int)
        wait = np.exp(rng.normal(4, 2.5, count)).clip(max=500_000).astype(int)
        run = np.exp(rng.normal(6.3, 2.2, count)).clip(1, 172_800).astype(int)
        limits = np.array([600, 3600, 14_400, 86_400, 172_800])
        nodes = rng.choice([1, 2, 4, 16], count, p=[0.9, 0.05, 0.04, 0.01])
        yield pl.DataFrame(
            {
                "id": row + 1_000_000,
                "task": np.where(row // 50 % 5 == 0, row % 50, -1),
                "name": rng.integers(0, total // 20 + 1, count),
                "user": rng.zipf(1.3, count) % 2000,
                "queue": rng.integers(0, 8, count),
                "state": rng.choice(5, count, p=[0.75, 0.12, 0.06, 0.04, 0.03]),
                "submit": submit,
                "wait": wait,
                "run": run,
                "limit": limits[np.searchsorted(limits, run)],
                "nodes": nodes,
                "cpus": nodes * rng.choice([1, 2, 4, 8, 16, 32, 64], count),
                "gpus": nodes * rng.choice([0, 1, 2, 4], count, p=[0.75, 0.15, 0.05, 0.05]),
                "memory": nodes * rng.integers(1, 65, count),
                "host": rng.integers(100, 900, count),
            }
        )


def cells() -> dict[str, pl.Expr]:
    """What the templates may name besides the columns."""
    c = pl.col
    start, end = c("submit") + c("wait"), c("submit") + c("wait") + c("run")
    in_array, never = c("task") >= 0, c("state") == 4

    def either(holds: pl.Expr, yes: pl.Expr | str, no: pl.Expr | str) -> pl.Expr:
        yes, no = (pl.lit(it) if isinstance(it, str) else it.cast(pl.String) for it in (yes, no))
        return pl.when(holds).then(yes).otherwise(no)

    def date(seconds: pl.Expr, layout: str = "%Y-%m-%dT%H:%M:%S") -> pl.Expr:
        return pl.from_epoch(seconds).dt.strftime(layout)

    def clock(seconds: pl.Expr) -> pl.Expr:
        days = either(seconds >= 86_400, pl.format("{}-", seconds // 86_400), "")
        return days + date(seconds, "%H:%M:%S")

    def state(words: str) -> pl.Expr:
        return c("state").replace_strict(dict(enumerate(words.split(","))))

    gres = either(c("gpus") > 0, pl.format("gres/gpu={},", c("gpus")), "")
    tres = pl.format("billing={},cpu={},{}mem={}G,node={}", "cpus", "cpus", gres, "memory", "nodes")
    hosts = either(
        c("nodes") > 1,
        pl.format("node[{}-{}]", "host", c("host") + c("nodes") - 1),
        pl.format("node{}", "host"),
    )
    spaced = "%Y-%m-%d %H:%M:%S"
    return {
        "start": start,
        "end": end,
        "account": c("user") % 150,
        "minutes": c("limit") // 60,
        "mib": c("memory") * 1024,
        "array": either(in_array, c("id") - c("task"), "0"),
        "slurm_id": either(in_array, pl.format("{}_{}", c("id") - c("task"), "task"), c("id")),
        "slurm_state": state("COMPLETED,FAILED,CANCELLED,TIMEOUT,CANCELLED"),
        "sacct_state": state("COMPLETED,FAILED,CANCELLED by 1001,TIMEOUT,CANCELLED by 1002"),
        "philly_state": state("Pass,Failed,Killed,Failed,Killed"),
        "status": state("0,1,137,1,137"),
        "submit_date": date(c("submit")),
        "start_date": date(start),
        "end_date": date(end),
        "submit_spaced": date(c("submit"), spaced),
        "start_spaced": date(start, spaced),
        "end_spaced": date(end, spaced),
        "end_american": date(end, "%m/%d/%Y %H:%M:%S"),
        "sacct_start": either(never, "None", date(start)),
        "sacct_elapsed": either(never, "00:00:00", clock(c("run"))),
        "sacct_hosts": either(never, "None assigned", hosts),
        "sacct_held": either(never, "", tres),
        "limit_clock": clock(c("limit")),
        "limit_hours": pl.format("{}:{}", c("limit") // 3600, date(c("limit"), "%M:%S")),
        "tres": tres,
        "hosts": hosts,
        "last_cpu": c("cpus") - 1,
    }


def number(value: str) -> str:
    return f'{{"set": true, "infinite": false, "number": {value}}}'


SACCT = {
    "JobID": "<slurm_id>",
    "JobName": "train-<name>",
    "User": "user<user>",
    "Account": "project<account>",
    "Partition": "queue<queue>",
    "QOS": "normal",
    "State": "<sacct_state>",
    "Submit": "<submit_date>",
    "Eligible": "<submit_date>",
    "Start": "<sacct_start>",
    "End": "<end_date>",
    "Elapsed": "<sacct_elapsed>",
    "Timelimit": "<limit_clock>",
    "NNodes": "<nodes>",
    "NCPUS": "<cpus>",
    "ReqMem": "<memory>G",
    "ReqTRES": "<tres>",
    "AllocTRES": "<sacct_held>",
    "NodeList": "<sacct_hosts>",
}
WIDTH = 20
TRES = ",".join(
    f'\n        {{\n          "type": "{kind}",\n          "name": "{name}",\n          "id": 1,'
    f'\n          "count": <{count}>\n        }}'
    for kind, name, count in [
        ("cpu", "", "cpus"),
        ("mem", "", "mib"),
        ("node", "", "nodes"),
        ("gres", "gpu", "gpus"),
    ]
)
SACCT_JSON = f"""  {{
    "account": "project<account>",
    "comment": {{"administrator": "", "job": "", "system": ""}},
    "allocation_nodes": <nodes>,
    "array": {{"job_id": 0, "task_id": {{"set": false, "infinite": false, "number": 0}}, "task": ""}},
    "association": {{"account": "project<account>", "cluster": "demo", "user": "user<user>"}},
    "cluster": "demo",
    "time": {{"elapsed": <run>, "eligible": <submit>, "end": <end>, "start": <start>,
      "submission": <submit>, "suspended": 0, "limit": {number("<minutes>")}}},
    "exit_code": {{"status": ["SUCCESS"], "return_code": {number("<status>")}}},
    "flags": ["STARTED_ON_BACKFILL"],
    "job_id": <id>,
    "name": "train-<name>",
    "nodes": "<hosts>",
    "partition": "queue<queue>",
    "priority": {number("<wait>")},
    "qos": "normal",
    "required": {{"CPUs": <cpus>, "memory_per_node": {number("<mib>")}}},
    "state": {{"current": ["<slurm_state>"], "reason": "None"}},
    "steps": [{{
      "step": {{"id": "<id>.batch", "name": "batch"}},
      "tres": {{"consumed": {{"max": [{TRES}], "total": [{TRES}]}}, "allocated": [{TRES}]}}
    }}],
    "tres": {{"allocated": [{TRES}], "requested": [{TRES}]}},
    "user": "user<user>",
    "working_directory": "/home/user<user>"
  }}"""

# What comes before the jobs, a job, what stands between two, and what follows the last.
FORMATS = {
    "sacct": ("|".join(SACCT) + "\n", "|".join(SACCT.values()), "\n", "\n"),
    "sacct-fixed": (
        "".join(f"{name:>{WIDTH}} " for name in list(SACCT)[:16]) + "\n" + f"{'-' * WIDTH} " * 16 + "\n",
        "|".join(list(SACCT.values())[:16]),
        "\n",
        "\n",
    ),
    "sacct-json": ('{"meta": {"slurm": {"release": "24.05.1"}}, "jobs": [\n', SACCT_JSON, ",\n", "\n]}\n"),
    "jobcomp": (
        "",
        (
            "JobId=<id> UserId=user<user>(<user>) GroupId=users(100) Name=train-<name> JobState=<slurm_state> "
            "Partition=queue<queue> TimeLimit=<minutes> StartTime=<start_date> EndTime=<end_date> "
            "NodeList=<hosts> NodeCnt=<nodes> ProcCnt=<cpus> WorkDir=/home/user<user> ReservationName= "
            "Tres=<tres> Account=project<account> QOS=normal WcKey= Cluster=demo SubmitTime=<submit_date> "
            "EligibleTime=<submit_date> DerivedExitCode=0:0 ExitCode=<status>:0 "
        ),
        "\n",
        "\n",
    ),
    "slurm-sim": (
        "",
        (
            "-dt <submit> -e submit_batch_job | --uid=user<user> -jid <id> -sim-walltime <run> -t <minutes> "
            "-N <nodes> -n <cpus> -A project<account> -p queue<queue> -q normal --mem=<mib> pseudo.job"
        ),
        "\n",
        "\n",
    ),
    "pbs": (
        "",
        (
            "<end_american>;Q;<id>.server;queue=queue<queue>\n"
            "<end_american>;E;<id>.server;user=user<user> group=users jobname=train-<name> queue=queue<queue> "
            "ctime=<submit> qtime=<submit> etime=<submit> start=<start> owner=user<user>@login "
            "exec_host=node<host>/0-<last_cpu> Resource_List.mem=<memory>gb Resource_List.nodect=1 "
            "Resource_List.nodes=1:ppn=<cpus> Resource_List.walltime=<limit_hours> session=<wait> end=<end> "
            "Exit_status=<status> resources_used.cput=<limit_hours> resources_used.mem=<mib>kb"
        ),
        "\n",
        "\n",
    ),
    "sge": (
        "",
        (
            "queue<queue>:node<host>:users:user<user>:train-<name>:<id>:sge:0:<submit>:<start>:<end>:0:<status>:"
            "<run>:<run>.05:0.08:104188.0:0:0:0:0:28001:0:0:0.0:24:0:0:0:41:549:project<account>:default:smp:"
            "<cpus>:0:<run>.13:7.335:0.0004:-l h_rt=<limit>,mem_free=<memory>M -pe smp <cpus>:0.0:NONE:1891.0:0:0"
        ),
        "\n",
        "\n",
    ),
    "lsf": (
        "",
        (
            '"JOB_FINISH" "10.108" <end> <id> <user> 33570818 <cpus> <submit> 0 0 <start> "user<user>" '
            '"queue<queue>" "" "" "" "login" "/home/user<user>" "" "" "" "<submit>.<id>" 0 1 "<cpus>*node<host>" '
            '64 100.0 "train-<name>" "python train.py" <run>.5 0.01 3756 0 -1 0 0 407 4 0 936 8 -1 0 0 0 19 2 -1 '
            '"" "project<account>" 0 <cpus> "" "" 0 <mib> 0 "" "" "" "" 0 "" 0 "" -1 "" "" "" "" -1 "" "" 7184 '
            '"" <start> "" "" 0 0 <limit> 4194304 0 "select[type == any]" "" -1 "" -1 0 "" 0 0 "" <run>'
        ),
        "\n",
        "\n",
    ),
    "gwf": (
        "",
        "<id> <submit> <wait> <run> <cpus> -1 -1 <cpus> <limit> -1 1 user<user> group<account> app<name> "
        "queue<queue>" + " -1" * 14,
        "\n",
        "\n",
    ),
    "owf": (
        "; OWF Format: 1.0\n",
        "<id> <submit> <start> <end> <limit> <cpus> 0 1 <user> <name> <queue> <name> <id> 0 1 0",
        "\n",
        "\n",
    ),
    "borg": (
        "",
        (
            "<submit>000000,,<id>,0,,0,user<user>=,1,9,0.0<cpus>,0.00<memory>,0.0001,0\n"
            "<start>000000,,<id>,0,<host>,1,user<user>=,1,9,0.0<cpus>,0.00<memory>,0.0001,0\n"
            "<end>000000,,<id>,0,<host>,4,user<user>=,1,9,0.0<cpus>,0.00<memory>,0.0001,0"
        ),
        "\n",
        "\n",
    ),
    "philly": (
        "[\n",
        (
            '  {\n    "status": "<philly_state>",\n    "vc": "vc<queue>",\n    "jobid": "application_<id>",\n'
            '    "attempts": [{\n      "start_time": "<start_spaced>",\n      "end_time": "<end_spaced>",\n'
            '      "detail": [{"ip": "m<host>", "gpus": ["gpu0", "gpu1"]}]\n    }],\n'
            '    "submitted_time": "<submit_spaced>",\n    "user": "user<user>"\n  }'
        ),
        ",\n",
        "\n]\n",
    ),
    "acme": (
        "job_id,user,node_num,gpu_num,cpu_num,type,state,submit_time,start_time,end_time,duration,queue,gpu_time\n",
        (
            "<id>,user<user>,<nodes>,<gpus>,<cpus>,Other,<slurm_state>,<submit_spaced>+08:00,"
            "<start_spaced>+08:00,<end_spaced>+08:00,<run>,<wait>,<run>.0"
        ),
        "\n",
        "\n",
    ),
    "pai": (
        "job_id,user,num_inst,submit_time,num_cpu,num_gpu,gpu_type,duration,group\n",
        "<id>,user<user>,<nodes>,<submit>.0,<cpus>.0,0.<gpus>5,T4,<run>.0,group<name>",
        "\n",
        "\n",
    ),
    "pai-tables": (
        "",
        "job<id>,worker,<nodes>.0,Terminated,<start>.0,<end>.0,<cpus>00.0,<memory>.296875,<gpus>0.0,T4",
        "\n",
        "\n",
    ),
    "openb": (
        (
            "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,"
            "scheduled_time\n"
        ),
        "pod-<id>,<cpus>000,<mib>,<gpus>,1000,,LS,Running,<submit>,<end>,<start>",
        "\n",
        "\n",
    ),
    "dlrm": (
        "instance_sn,app_name,cpu_request,gpu_request,memory_request,creation_time,scheduled_time,deletion_time\n",
        "instance_<id>,app_<name>,<cpus>,<gpus>,<memory>.0,<submit>.0,<start>.0,<end>.0",
        "\n",
        "\n",
    ),
    "evalys": (
        (
            "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,"
            "starting_time,execution_time,finish_time,allocated_resources\n"
        ),
        "<id>,w0,<submit>.000000,<cpus>,<limit>.000000,1,<start>.000000,<run>.000000,<end>.000000,0-<last_cpu>",
        "\n",
        "\n",
    ),
}


def filled(template: str) -> pl.Expr:
    known = cells()
    parts = enumerate(re.split(r"<(\w+)>", template))
    return pl.concat_str(known.get(part, pl.col(part)) if at % 2 else pl.lit(part) for at, part in parts)


def main() -> None:
    name, total, path = sys.argv[1:]
    before, template, between, after = FORMATS[name]
    record = filled(template)
    if name == "sacct-fixed":
        record = pl.concat_str(filled(cell).str.pad_start(WIDTH) + " " for cell in template.split("|"))
    with open(path, "w") as out:
        for at, jobs in enumerate(chunks(int(total))):
            out.write(between if at else before)
            out.write(jobs.select(record.str.join(between)).item())
        out.write(after)


if __name__ == "__main__":
    main()
