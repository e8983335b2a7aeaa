"""The tables against Polars and DuckDB. A peer's figures must agree with ours to count."""

import csv
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import BASELINES, JOBTRACE, PYTHON, WORK, Bench, call, made

HELIOS_JOBS = 3_360_000
HELIOS = [f"helios-{kind}" for kind in ("sequence", "throughput", "users", "monthly-jobs", "monthly-utilization")]
QUERIES = {"groups": ["--by", "user"], "usage": ["--every", "1h"]}


def helios_log(jobs: int) -> Path:
    script = BASELINES / "make_helios_log.py"
    return made(f"helios-{jobs}", lambda path: call([PYTHON, script, jobs, 1, path], WORK / "printed"))


def schedule(jobs: int) -> Path:
    script = BASELINES / "make_schedule.py"
    return made(f"allocated-{jobs}.csv", lambda path: call([PYTHON, script, jobs, 128, 1], path))


def same(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return ours == theirs


def rows(path: Path) -> Iterator[dict[str, str]]:
    """One at a time, since a child's peak memory counts as at least that of this process."""
    with path.open() as file:
        reader = csv.DictReader(file)
        yield from sorted(reader, key=lambda row: row["user"]) if "user" in (reader.fieldnames or ()) else reader


def check(ours: Path, theirs: Path, skip: tuple[str, ...] = ()) -> None:
    """Stop unless two tables agree in every column that both have."""
    compared = 0
    for left, right in zip(rows(ours), rows(theirs), strict=True):
        # A peer may have no value where we have one, such as a capacity before the first listed day.
        for name in (name for name in left if right.get(name) and name not in skip):
            if not same(left[name], right[name]):
                sys.exit(f"{name} is {left[name]} in {ours}, and {right[name]} in {theirs}")
            compared += 1
    if not compared:
        sys.exit(f"{ours} and {theirs} have no cell in common")


def helios(bench: Bench, jobs: int, target: str) -> None:
    case = f"five Helios tables, {jobs:,} jobs"
    if not bench.wants(case):
        return
    log, folders = helios_log(jobs), (WORK / "tables-ours", WORK / "tables-polars")
    ours, polars = bench.measure(
        [JOBTRACE, "table", ",".join(HELIOS), log, "-o", folders[0]],
        [PYTHON, BASELINES / "helios_polars.py", log, folders[1]],
    )
    for kind in HELIOS:
        check(folders[0] / f"{kind}.csv", folders[1] / f"{kind}.csv")
    result = f"{polars.seconds / ours.seconds:.1f}x, {ours.peak_bytes / polars.peak_bytes:.2f} of the memory"
    bench.report(case, ours, f"Polars: {polars}", result, target)


def query(bench: Bench, kind: str, jobs: int) -> None:
    case = f"`{kind} {' '.join(QUERIES[kind])}`, {jobs:,} jobs"
    if not bench.wants(case):
        return
    log = helios_log(jobs)
    ours, polars, duckdb = bench.measure(
        [JOBTRACE, "table", kind, log, *QUERIES[kind]],
        [PYTHON, BASELINES / "tables_polars.py", kind, log],
        [PYTHON, BASELINES / "tables_duckdb.py", kind, log],
    )
    for peer in (polars, duckdb):
        check(ours.output, peer.output, skip=("time",))
    result = f"{min(polars.seconds, duckdb.seconds) / ours.seconds:.1f}x"
    bench.report(case, ours, f"Polars: {polars}; DuckDB: {duckdb}", result, "2x")


def free(bench: Bench, kind: str) -> None:
    case = f"`{kind}`, 1,000,000 jobs"
    if bench.wants(case):
        large, small = bench.measure(
            [JOBTRACE, "table", kind, schedule(1_000_000)], [JOBTRACE, "table", kind, schedule(100_000)]
        )
        bench.report(case, large, f"100,000 jobs: {small}", f"{large.seconds / small.seconds:.1f} times", "12 times")


def run(bench: Bench) -> None:
    helios(bench, HELIOS_JOBS, "2x, 0.5")
    helios(bench, 30_000, "2x")
    for kind in QUERIES:
        for jobs in (HELIOS_JOBS, 30_000):
            query(bench, kind, jobs)
    for kind in ("free-slots", "fragmentation"):
        free(bench, kind)
