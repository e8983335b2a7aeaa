"""A year of a 1,000-node cluster under the policy slurm, beside a plain EASY in C; and explain, beside that replay."""

from pathlib import Path

import numpy as np
from harness import BASELINES, JOBTRACE, PYTHON, WORK, Bench, Command, call, made
from suites.replay import easy_c, swf

SUBMIT, RUNTIME, LIMIT = 1, 3, 8


def shared_nodes(jobs: int) -> list[str | Path]:
    """CPU and GPU nodes that jobs share, with memory, two partitions and fair share among 300 users."""
    command: Command = [PYTHON, BASELINES / "make_slurm_log.py", jobs, 1000, jobs * 365 // 1_000_000, 0.9, 1]
    folder = made(f"slurm-{jobs}", lambda path: call([*command, path], WORK / "output-0"))
    return [folder / "jobs.csv", "--platform", folder / "slurm.conf"]


def whole_nodes(jobs: int) -> list[str | Path]:
    """The pool benchmark's mix of jobs, up to the whole machine wide, with all times cut to fit a year."""

    def write(path: Path) -> None:
        long = call([PYTHON, BASELINES / "make_swf.py", jobs, 1000, 0.9, 1], WORK / "output-0").output
        rows = np.loadtxt(long, dtype=np.int64, comments=";")
        factor = jobs * 365 * 86400 / 1e6 / rows[-1, SUBMIT]
        rows[:, [SUBMIT, RUNTIME]] = np.ceil(rows[:, [SUBMIT, RUNTIME]] * factor)
        rows[:, LIMIT] = np.ceil(rows[:, LIMIT] * factor / 60) * 60
        np.savetxt(path, rows, fmt="%d", header="MaxProcs: 1000", comments="; ")

    return [made(f"slurm-{jobs}.swf", write), "--nodes", "1000", "--cpus-per-node", "1"]


def run(bench: Bench) -> None:
    # Slurm cannot keep up with the second mix, whose queue only grows. A tenth of its year shows that.
    for name, make, jobs in (("shared nodes", shared_nodes, 1_000_000), ("whole nodes", whole_nodes, 100_000)):
        if not bench.wants(case := f"slurm, {jobs:,} jobs, {name}"):
            continue
        schedule = WORK / "slurm-schedule.parquet"
        replay: Command = [JOBTRACE, "simulate", *make(jobs), "--policy", "slurm", "-o", schedule]
        # A replay this long varies little, so it is timed once.
        ours = call(replay, WORK / "output-slurm")
        theirs, explained = bench.measure([easy_c(), 4096, swf(1_000_000, 0.75)], [JOBTRACE, "explain", schedule])
        ratio = f"{ours.seconds / jobs * 1e6 / theirs.seconds:.0f} times as long for each job"
        bench.report(case, ours, f"easy.c on 1M jobs {theirs}", ratio, "at most 120")
        share = f"{explained.seconds / ours.seconds:.2f} of it"
        bench.report(f"explain, {jobs:,} jobs, {name}", explained, f"its replay {ours}", share, "at most 0.25")
