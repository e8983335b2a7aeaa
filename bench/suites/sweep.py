"""Sweeps beside many calls of a plain EASY in C, on one thread and on two, and on Dask."""

# Much of Dask has no annotations.
# mypy: allow-untyped-calls

import csv
import filecmp
import gzip
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from harness import DATA, JOBTRACE, PYTHON, ROOT, WORK, Bench, Command, call, made
from suites.replay import easy_c

RUNS = 1000
PLAIN = f"policies = 'easy'\nseeds = {RUNS}"
LOADS = f"policies = 'easy'\nloads = {[round(0.64 + step / RUNS / 10, 4) for step in range(RUNS)]}"
RESAMPLED = "policies = ['easy', 'easy++']\nresample = 'users'\nseeds = {}"
ERLANG = 3600 * 27 / 53
"""The mean wait of M/M/4 at load 3/4: a job waits with chance 27/53, and then for 1h / (4 - 3)."""


def kth() -> Path:
    packed = DATA / "reference" / "hpc" / "kth.swf.gz"
    return made("kth.swf", lambda path: path.write_bytes(gzip.decompress(packed.read_bytes())))


def experiment(name: str, keys: str, traces: str = "") -> Path:
    path = WORK / f"{name}.toml"
    path.write_text(f"traces = {traces or repr(kth().name)}\n{keys}\n")
    return path


def sweep(path: Path, *more: str | int) -> Command:
    """A sweep from nothing, into a folder that is named after the experiment."""
    folder = path.with_suffix("")
    return ["sh", "-c", 'rm -rf "$0" && exec "$@"', folder, JOBTRACE, "sweep", path, "-o", folder, *more]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def beside_easy_c(bench: Bench, case: str, keys: str) -> None:
    loop = f'for run in $(seq {RUNS}); do "$0" 100 "$1" >/dev/null; done; "$0" 100 "$1"'
    ours, theirs = bench.measure(sweep(experiment("sweep", keys), "--threads", 2), ["sh", "-c", loop, easy_c(), kth()])
    wait = statistics.fmean(float(job["start"]) - float(job["submit"]) for job in rows(theirs.output))
    if keys == PLAIN and abs(float(rows(ours.output)[0]["mean_wait"]) - wait) > 1e-3:
        raise SystemExit("the mean waits differ")
    bench.report(case, ours, f"easy.c {theirs}", f"{theirs.seconds / ours.seconds:.1f}x", "5x")


def on_two_threads(bench: Bench, case: str, keys: str) -> None:
    two, one = bench.measure(*(sweep(experiment("sweep", keys), "--threads", count) for count in (2, 1)))
    bench.report(case, two, f"one thread {one}", f"{two.seconds / one.seconds:.2f} of the time", "at most 0.6")


def on_dask(bench: Bench, case: str) -> None:
    """One round of each, on two cores. The cluster is up before the clock starts."""
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", f"{ROOT}[dask]"], check=True)
    import jobtrace
    from distributed import Client, LocalCluster

    def timed(seeds: int, folder: Path, **options: Any) -> float:
        shutil.rmtree(folder, ignore_errors=True)
        began = time.perf_counter()
        jobtrace.sweep(experiment("dask", RESAMPLED.format(seeds)), folder, **options)
        return time.perf_counter() - began

    here, there = WORK / "threads", WORK / "dask"
    seeds = round(500 * 60 / timed(500, here, threads=2))
    threads = timed(seeds, here, threads=2)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        dask = timed(seeds, there, client=client)
    if not filecmp.cmp(here / "runs.csv", there / "runs.csv", shallow=False):
        raise SystemExit("Dask's runs differ")
    result = f"{dask / threads - 1:+.0%} on {2 * seeds:,} runs"
    bench.report(case, f"{dask:.1f} s", f"two threads {threads:.1f} s", result, "at most +20%")


def bookkeeping(bench: Bench, case: str) -> None:
    """Runs so short that little is left but the journal and the tables."""
    paths = [
        experiment(f"{runs}-runs", f"policies = 'fcfs'\nseeds = {runs}", "{ model = 'mmc', jobs = 10 }")
        for runs in (1_000_000, 100_000)
    ]
    many, few = (call(sweep(path), WORK / "output-0") for path in paths)
    bench.report(case, many, f"100,000 runs {few}", f"{many.peak_bytes / few.peak_bytes:.2f} of the memory", "about 1")
    folder = paths[0].with_suffix("")
    [merge] = bench.measure([JOBTRACE, "sweep", paths[0], "-o", folder, "--merge"])
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    bench.report(f"{case}: merge", merge, "", f"{size / 1e6:,.0f} MB in the folder")
    shutil.rmtree(folder)


def coverage(bench: Bench, case: str, name: str, summary: list[dict[str, str]]) -> None:
    covered = sum(float(row[f"{name}_low"]) <= ERLANG <= float(row[f"{name}_high"]) for row in summary)
    bench.report(case, f"{covered} of {len(summary)}", "Erlang's formula", f"{covered / len(summary):.1%}", "95%")


def intervals(bench: Bench) -> None:
    if bench.wants(case := "intervals that cover the mean wait of M/M/4, from 10 seeds"):
        path = experiment("mmc", "policies = 'fcfs'\nloads = 0.75\nseeds = 10", "{ model = 'mmc', jobs = 20000 }")
        trials = (call(sweep(path, "--seed", 10 * trial), WORK / "output-0") for trial in range(1000))
        coverage(bench, case, "mean_wait", [rows(trial.output)[0] for trial in trials])
    if bench.wants(case := "wide intervals that cover it, from 20 resamples of one log"):
        path = experiment("mmc", "policies = 'fcfs'\nresample = 'weeks:replace=true'\nseeds = 20", "'mmc.swf'")
        summary = []
        for seed in range(500):
            generate = f"generate mmc --jobs 20000 --load 0.75 --seed {seed} -o".split()
            subprocess.run([JOBTRACE, *generate, WORK / "mmc.swf"], check=True, capture_output=True)
            summary += rows(call(sweep(path), WORK / "output-0").output)
        coverage(bench, case, "mean_wait_wide", summary)


def run(bench: Bench) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    if (DATA / "reference").exists():
        if bench.wants(case := "1,000 runs of EASY on KTH"):
            beside_easy_c(bench, case, PLAIN)
        if bench.wants(case := "1,000 runs of EASY on KTH, each at another load"):
            beside_easy_c(bench, case, LOADS)
        if bench.wants(case := "two threads, 1,000 runs on KTH"):
            on_two_threads(bench, case, PLAIN)
        if bench.wants(case := "two threads, 1,000 runs on resamples of KTH"):
            on_two_threads(bench, case, RESAMPLED.format(RUNS // 2))
        if bench.wants(case := "Dask, a minute of runs on resamples of KTH"):
            on_dask(bench, case)
    if bench.wants(case := "1,000,000 runs of 10 jobs"):
        bookkeeping(bench, case)
    intervals(bench)
