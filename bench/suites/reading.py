"""Summarizing large logs beside Polars reading them, and the speed of each reader."""

import json
from pathlib import Path

from harness import BASELINES, JOBTRACE, PYTHON, Bench, Measure, call, made
from suites.tables import helios_log

JOBS = 3_000_000
# As many jobs as make about 100 MB.
MADE_BY_TEMPLATE = {
    "sacct": 400_000,
    "sacct-fixed": 300_000,
    "sacct-json": 30_000,
    "jobcomp": 250_000,
    "slurm-sim": 600_000,
    "pbs": 200_000,
    "sge": 400_000,
    "lsf": 200_000,
    "gwf": 800_000,
    "owf": 1_200_000,
    "borg": 500_000,
    "philly": 300_000,
    "acme": 700_000,
    "pai": 1_500_000,
    "pai-tables": 1_200_000,
    "openb": 1_200_000,
    "dlrm": 1_200_000,
    "evalys": 1_000_000,
}
WRITTEN_BY_JOBTRACE = ["csv", "csv.gz", "csv.zst", "parquet", "jsonl", "json", "swf"]


def templated(kind: str, jobs: int) -> Path:
    script = BASELINES / "make_log.py"
    return made(f"{kind}-{jobs}.log", lambda path: call([PYTHON, script, kind, jobs, path], quiet(path)))


def quiet(path: Path) -> Path:
    return path.with_name("generator-output")


def swf() -> Path:
    script = BASELINES / "make_swf.py"
    return made(f"reading-{JOBS}.swf", lambda path: call([PYTHON, script, JOBS, 1024, 0.7, 1], path))


def converted(extension: str) -> Path:
    log = templated("sacct", MADE_BY_TEMPLATE["sacct"])
    return made(f"jobs.{extension}", lambda path: call([JOBTRACE, "convert", log, "-o", path], quiet(path)))


def jobs_in(summary: Measure) -> int:
    return int(json.loads(summary.output.read_text())["jobs"])


def beside_polars(bench: Bench, case: str, kind: str, log: Path, target: str) -> None:
    ours, polars = bench.measure(
        [JOBTRACE, "summary", log, "--json"], [PYTHON, BASELINES / "read_polars.py", kind, log]
    )
    assert jobs_in(ours) == int(polars.output.read_text()) == JOBS
    time, memory = ours.seconds / polars.seconds, ours.peak_bytes / polars.peak_bytes
    bench.report(case, ours, f"Polars: {polars}", f"{time:.2f} of the time, {memory:.2f} of the memory", target)


def throughput(bench: Bench, case: str, log: Path, jobs: int, target: str = "") -> None:
    [ours] = bench.measure([JOBTRACE, "summary", log, "--json"])
    assert jobs_in(ours) == jobs
    size = log.stat().st_size / 1e6
    speed = f"{size / ours.seconds:,.0f} MB/s, {jobs / ours.seconds / 1e6:.2f}M jobs/s"
    bench.report(case, ours, f"a file of {size:,.0f} MB", speed, target)


def run(bench: Bench) -> None:
    half = "half the time, half the memory"
    if bench.wants(case := "summary of 3M jobs, Helios"):
        beside_polars(bench, case, "helios", helios_log(JOBS) / "cluster_log.csv", half)
    if bench.wants(case := "summary of 3M jobs, sacct"):
        beside_polars(bench, case, "sacct", templated("sacct", JOBS), half)
    if bench.wants(case := "summary of 3M jobs, SWF"):
        beside_polars(bench, case, "swf", swf(), "")
    if bench.wants(case := "summary of 2 GB of sacct --json"):
        throughput(bench, case, templated("sacct-json", 560_000), 560_000, "memory for the jobs only")
    for kind, jobs in MADE_BY_TEMPLATE.items():
        if bench.wants(case := f"reader {kind}"):
            throughput(bench, case, templated(kind, jobs), jobs)
    for extension in WRITTEN_BY_JOBTRACE:
        if bench.wants(case := f"reader {extension}"):
            throughput(bench, case, converted(extension), MADE_BY_TEMPLATE["sacct"])
