"""The Gantt chart at two sizes, and the report against a summary and a replay."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import JOBTRACE, ROOT, WORK, Bench, Command, call, made
from suites.tables import schedule

PAGE = ROOT / "crates" / "plot" / "page"


def log(jobs: int) -> Path:
    """A generated workload as EASY ran it, with users and waits but no allocations."""

    def make(path: Path) -> None:
        workload, printed = WORK / "workload.swf", WORK / "printed"
        call([JOBTRACE, "generate", "lublin", "--jobs", jobs, "--load", 0.8, "-o", workload], printed)
        call([JOBTRACE, "simulate", workload, "-o", path], printed)

    return made(f"report-{jobs}.swf", make)


def draw(jobs: int) -> Command:
    return [JOBTRACE, "plot", "gantt", schedule(jobs), "-o", WORK / "gantt.png"]


def gantt(bench: Bench) -> None:
    small, large = bench.measure(draw(100_000), draw(1_000_000))
    growth = f"{large.seconds / small.seconds:.1f} times as long"
    bench.report("Gantt PNG, 1M jobs", large, f"100,000 jobs: {small}", growth, "at most 8")


def report(bench: Bench) -> None:
    page, large = WORK / "report.html", log(1_000_000)
    call([JOBTRACE, "report", log(30_000), "-o", page], WORK / "printed")
    bench.report("report, 30,000 jobs: size", f"{page.stat().st_size / 1e6:.1f} MB", "", "", "under 3 MB")
    ours, summary, replay = bench.measure(
        [JOBTRACE, "report", large, "-o", page],
        [JOBTRACE, "summary", large],
        [JOBTRACE, "simulate", large, "--policy", "easy"],
    )
    both = summary.seconds + replay.seconds
    result = f"{ours.seconds / both:.1f} times as long"
    bench.report("report, 1M jobs", ours, f"`summary` and EASY: {both:.3f} s", result, "at most 10")
    bench.report("report, 1M jobs: size", f"{page.stat().st_size / 1e6:.1f} MB", "", "", "under 25 MB")
    if not (shutil.which("npm") and shutil.which("chromium")):
        bench.report("report, 1M jobs: in a browser", "not measured", "", "needs npm and chromium")
        return
    subprocess.run(["npm", "ci", "--silent"], cwd=PAGE, check=True)
    times = json.loads(subprocess.check_output(["node", PAGE / "tests" / "measure.js", page]))
    bench.report("report, 1M jobs: until all works", f"{times['ready'] / 1000:.2f} s", "", "", "2 s")
    frames = f"{times['median']:.0f} ms; 95th percentile {times['p95']:.0f} ms"
    bench.report("report, 1M jobs: a frame of zoom", frames, "", "", "smooth")


def run(bench: Bench) -> None:
    for suite in (gantt, report):
        if bench.wants(suite.__name__):
            suite(bench)
