"""Replays on a pool beside a plain EASY in C, and replays on GPU nodes beside our own on a pool."""

import filecmp
import subprocess
from pathlib import Path

from harness import BASELINES, DATA, JOBTRACE, PYTHON, WORK, Bench, Command, call, made

TIMES = ["-o", "-", "--columns", "job_id,submit,start,end"]


def swf(jobs: int, load: float) -> Path:
    script = BASELINES / "make_swf.py"
    return made(f"{jobs}-jobs-load-{load}.swf", lambda path: call([PYTHON, script, jobs, 4096, load, 1], path))


def easy_c() -> Path:
    return made("easy", lambda path: subprocess.run(["cc", "-O2", "-o", path, BASELINES / "easy.c"], check=True))


def simulate(log: Path, policy: str, *more: str | int) -> Command:
    return [JOBTRACE, "simulate", log, "--policy", policy, *TIMES, *more]


def on_nodes(jobs: int, nodes: int, policy: str) -> Command:
    """A replay of whole-GPU jobs that ask for more than the nodes can do, so that the queue is long."""
    machine: list[str | int] = ["--nodes", nodes, "--gpus-per-node", 8]
    generate: Command = [JOBTRACE, "generate", "gpu", "--jobs", jobs, "--load", 1.3, "--shares", 0, *machine]
    log = made(f"{jobs}-jobs-{nodes}-nodes.csv", lambda path: call(generate, path))
    return simulate(log, policy, *machine)


def beside_easy_c(bench: Bench, case: str, log: Path, target: str) -> None:
    ours, theirs = bench.measure(simulate(log, "easy"), [easy_c(), 4096, log])
    if not filecmp.cmp(ours.output, theirs.output, shallow=False):
        raise SystemExit(f"the schedules of {log} differ")
    bench.report(case, ours, f"easy.c {theirs}", f"{theirs.seconds / ours.seconds:.1f}x", target)


def beside_ourselves(bench: Bench, case: str, command: Command, name: str, other: Command, most: float) -> None:
    ours, base = bench.measure(command, other)
    bench.report(case, ours, f"{name} {base}", f"{ours.seconds / base.seconds:.1f} times as long", f"at most {most}")


def pools(bench: Bench) -> None:
    if bench.wants(case := "EASY, 1M jobs, load 0.75"):
        beside_easy_c(bench, case, swf(1_000_000, 0.75), "2x")
    if bench.wants(case := "EASY, 300k jobs, load 1.2"):
        beside_easy_c(bench, case, swf(300_000, 1.2), "10x")
    if bench.wants(case := "EASY, 3M jobs, load 1.2"):
        large, small = (simulate(swf(jobs, 1.2), "easy") for jobs in (3_000_000, 300_000))
        beside_ourselves(bench, case, large, "300k jobs", small, 15)
    blue = DATA / "logs" / "swf" / "SDSC-BLUE-2000-4.2-cln.swf.gz"
    if bench.wants(case := "conservative, SDSC-BLUE") and blue.exists():
        beside_ourselves(bench, case, simulate(blue, "conservative"), "EASY", simulate(blue, "easy"), 10)
    if bench.wants(case := "EASY, 10M jobs, load 0.75"):
        ours = call(simulate(swf(10_000_000, 0.75), "easy"), WORK / "output-0")
        bench.report(case, ours, "", f"{ours.peak_bytes / 1e7:.0f} bytes a job", "under 200")
    if bench.wants(case := "compare, 4 policies, 1M jobs"):
        policies = [f"--policy={name}" for name in ("fcfs", "sjf", "easy", "easy-sjbf")]
        compare: Command = [JOBTRACE, "compare", swf(1_000_000, 0.75), *policies]
        every, one = bench.measure(compare, [*compare, "--threads", 1])
        bench.report(case, every, f"one thread {one}", f"{one.seconds / every.seconds:.1f}x", "all cores")


def nodes(bench: Bench) -> None:
    # The run times stand in for given estimates, which generated workloads do not have.
    simple = ["helios-fifo", "helios-sjf", "helios-qssf:estimate=true", "pai-fifo"]
    for policy in [*simple, "helios-srtf", "tiresias", "easy", "easy:preempt=srtf,estimate=true"]:
        if bench.wants(case := f"{policy}, 1M jobs, 1,000 nodes"):
            ours, pool = bench.measure(on_nodes(1_000_000, 1000, policy), simulate(swf(1_000_000, 0.75), "easy"))
            result = f"{ours.seconds / pool.seconds:.1f} times as long; {1 / ours.seconds:.1f}M jobs a second"
            bench.report(case, ours, f"pool EASY {pool}", result, f"at most {4 if policy in simple else 10}")
    for policy in ["helios-sjf", "easy"]:
        if bench.wants(case := f"{policy}, 10M jobs, 1,000 nodes"):
            large, small = (on_nodes(jobs, 1000, policy) for jobs in (10_000_000, 1_000_000))
            beside_ourselves(bench, case, large, "1M jobs", small, 15)
        if bench.wants(case := f"{policy}, 1M jobs, 10,000 nodes"):
            large, small = (on_nodes(1_000_000, count, policy) for count in (10_000, 1000))
            beside_ourselves(bench, case, large, "1,000 nodes", small, 2)


def run(bench: Bench) -> None:
    pools(bench)
    nodes(bench)
