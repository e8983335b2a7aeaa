"""Conversions beside our own writing of SWF and the originals' rates; replays with leases and power."""

import csv
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import JOBTRACE, PYTHON, ROOT, WORK, Bench, Command, call, made
from suites.replay import swf

JOBS = 1_000_000
# Jobs a second. The originals need Python 2 or an old numpy, so these were measured apart.
HAIZEA, HDEEPRM = 6_700, 50_000
HDEEPRM_PLATFORM = ROOT / "examples" / "hdeeprm" / "platform.json"


def convert(log: Path, to: str, *more: str | Path) -> Command:
    return [JOBTRACE, "convert", log, "-o", "-", "--to", to, *more]


def writers(bench: Bench) -> None:
    cases: list[tuple[str, list[str | Path], str, int, int]] = [
        ("lwf", [], "Haizea", HAIZEA, 100),
        ("batsim", [], "HDeepRM", HDEEPRM, 20),
        ("hdeeprm", ["--platform", HDEEPRM_PLATFORM], "HDeepRM", HDEEPRM, 20),
    ]
    for to, more, peer, rate, target in cases:
        if bench.wants(case := f"SWF to {to}, 1M jobs"):
            ours, plain = bench.measure(convert(swf(JOBS, 0.75), to, *more), convert(swf(JOBS, 0.75), "swf"))
            result = f"{JOBS / ours.seconds / rate:.0f}x {peer}; {ours.seconds / plain.seconds:.1f} times as long"
            bench.report(case, ours, f"to SWF {plain}", result, f"{target}x; at most 5")


def readers(bench: Bench) -> None:
    parsers = {
        "lwf": ("ElementTree", "import sys, xml.etree.ElementTree as t; t.parse(sys.argv[1])"),
        "batsim": ("Python's json", "import sys, json; json.load(open(sys.argv[1]))"),
    }
    for to, (peer, script) in parsers.items():
        if bench.wants(case := f"summary of {to}, 100k jobs"):
            log = made(f"100000-jobs.{to}", partial(call, convert(swf(100_000, 0.75), to)))
            ours, theirs = bench.measure([JOBTRACE, "summary", log], [PYTHON, "-c", script, log])
            bench.report(case, ours, f"parsing by {peer} {theirs}", f"{theirs.seconds / ours.seconds:.1f}x")


def platforms(bench: Bench) -> None:
    def xml(cores: int) -> Command:
        machine: Command = ["--nodes", cores // 50, "--cpus-per-node", 50, "--node-watts", "100,400"]
        return [JOBTRACE, "platform", *machine, "--hosts", "core", "-o", WORK / "platform.xml"]

    if bench.wants(case := "SimGrid XML, 1M cores"):
        large, small = bench.measure(xml(1_000_000), xml(100_000))
        bench.report(case, large, f"100k cores {small}", f"{large.seconds / small.seconds:.1f} times as long", "10")


def with_reservations(jobs: int) -> Path:
    """A log in which one job in twenty is an advance reservation, made up to a day ahead."""

    def make(path: Path) -> None:
        draw = random.Random(1)
        with swf(jobs, 0.75).open() as lines, path.open("w", newline="") as file:
            out = csv.writer(file)
            out.writerow(["job_id", "submit", "runtime", "cpus", "time_limit", "requested_start"])
            for fields in (line.split() for line in lines if not line.startswith(";")):
                start = int(fields[1]) + draw.randrange(86_400) if draw.random() < 0.05 else ""
                out.writerow([*(fields[at] for at in (0, 1, 3, 4, 8)), start])

    return made(f"{jobs}-jobs-reservations.csv", make)


def replays(bench: Bench) -> None:
    def simulate(log: Path, policy: str, *more: str | int) -> Command:
        return [JOBTRACE, "simulate", log, "--policy", policy, *more]

    nodes: list[str | int] = ["--nodes", 128, "--cpus-per-node", 32, "--node-watts", "150,500,10"]
    cases: dict[str, Callable[[int], Command]] = {
        "reservations": lambda jobs: simulate(with_reservations(jobs), "easy", "--cpus", 4096),
        "sleep": lambda jobs: simulate(swf(jobs, 0.75), "easy:timeout=10m", *nodes),
        "CES": lambda jobs: simulate(swf(jobs, 0.75), "easy:power=ces", *nodes),
    }
    for name, command in cases.items():
        if bench.wants(case := f"EASY with {name}, 100k jobs"):
            large, small = bench.measure(command(100_000), command(10_000))
            result = f"{large.seconds / small.seconds:.1f} times as long"
            bench.report(case, large, f"10k jobs {small}", result, "at most 15")


def run(bench: Bench) -> None:
    writers(bench)
    readers(bench)
    platforms(bench)
    replays(bench)
