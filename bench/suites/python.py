"""The Python package beside the command line, data frames beside Parquet, and the environments beside their peers.

RLScheduler's environment is measured if $RLSCHEDULER is a checkout of DIR-LAB/deep-batch-scheduler.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

from harness import DATA, JOBTRACE, PYTHON, ROOT, WORK, Bench, Command, call, made
from suites.replay import swf

PICK_JOB = "jobtrace/PickJob-v0"


def seconds(bench: Bench, *works: Callable[[], object]) -> list[float]:
    """The median time of each, taking turns, after a round that does not count."""

    def once(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    rounds = [[once(work) for work in works] for _ in range(bench.rounds + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def operations(bench: Bench, jobtrace: Any) -> None:
    log = swf(1_000_000, 0.75)
    schedule = made("1M-schedule.swf", lambda path: call([JOBTRACE, "simulate", log, "-o", path], WORK / "output-0"))
    policies, out, picture = ["fcfs", "sjf", "easy"], WORK / "output.csv", WORK / "output.png"
    cases: dict[str, tuple[Callable[[], object], Command]] = {
        "summary": (lambda: jobtrace.summary(log), [log, "--json"]),
        "convert": (lambda: jobtrace.convert(log, out), [log, "-o", out]),
        "simulate": (lambda: jobtrace.simulate(log, "easy").summary(), [log, "--policy", "easy", "--json"]),
        "compare": (lambda: jobtrace.compare(log, policies), [log, *(f"--policy={name}" for name in policies)]),
        "table": (lambda: jobtrace.table("usage", schedule, every="1h"), ["usage", schedule, "--every", "1h"]),
        "plot": (lambda: jobtrace.plot("usage", schedule).save(picture), ["usage", schedule, "-o", picture]),
    }
    for name, (function, words) in cases.items():
        if bench.wants(case := f"{name}, 1M jobs"):
            ours, theirs = seconds(bench, function, partial(call, [JOBTRACE, name, *words], WORK / "output-0"))
            result = f"{ours / theirs:.2f} times as long"
            bench.report(case, f"{ours:.3f} s", f"command line {theirs:.3f} s", result, "at most 1.1")
    if bench.wants(case := "import jobtrace"):
        importing, bare = bench.measure([PYTHON, "-c", "import jobtrace"], [PYTHON, "-c", ""])
        bench.report(case, importing, f"Python alone {bare}", f"{importing.seconds - bare.seconds:.3f} s more")


def frames(bench: Bench, jobtrace: Any) -> None:
    pandas, polars = import_module("pandas"), import_module("polars")
    makers: dict[str, Callable[[], Any]] = {
        "a pool's schedule": lambda: jobtrace.simulate(swf(1_000_000, 0.75)),
        "GPU jobs": lambda: jobtrace.generate("gpu", jobs=1_000_000, nodes=1000, gpus_per_node=8),
    }
    for kind, make in makers.items():
        for library, convert in [(polars, jobtrace.Trace.to_polars), (pandas, jobtrace.Trace.to_pandas)]:
            if bench.wants(case := f"to {library.__name__}, {kind}, 1M jobs"):
                trace, file = make(), WORK / "output.parquet"
                trace.write(file)
                ours, theirs = seconds(bench, partial(convert, trace), partial(library.read_parquet, file))
                bench.report(case, f"{ours:.3f} s", f"read_parquet {theirs:.3f} s", f"{theirs / ours:.1f}x", "1x")


def play(env: Any, steps: int) -> None:
    """Takes the first action each time, which in a scheduler leaves the longest queues. Resets count too."""
    env.reset(seed=0)
    for _ in range(steps):
        _, _, terminated, truncated, _ = env.step(0)
        if terminated or truncated:
            env.reset()


def rlscheduler(folder: Path, log: Path) -> Any:
    """Its environment behind Gymnasium's methods. It imports TensorFlow and the old Gym, and steps with neither."""
    gymnasium = import_module("gymnasium")
    gym = SimpleNamespace(Env=object, spaces=gymnasium.spaces)
    unused: dict[str, Any] = {name: MagicMock() for name in ["tensorflow", "scipy", "scipy.signal", "gym.utils"]}
    unused |= {"gym": gym, "gym.spaces": gymnasium.spaces}
    sys.modules.update(unused)
    sys.path.append(str(folder))
    with redirect_stdout(sys.stderr):
        env = import_module("HPCSimPickJobs").HPCEnv()
        env.my_init(workload_file=str(log))
    for name in unused:
        del sys.modules[name]

    def reset(seed: int | None = None) -> None:
        if seed is not None:
            env.np_random = import_module("numpy").random.RandomState(seed)
        env.reset()

    return SimpleNamespace(reset=reset, step=lambda action: (*env.step(action)[:3], False, None))


def environments(bench: Bench, jobtrace: Any) -> None:
    gymnasium, numpy = import_module("gymnasium"), import_module("numpy")
    log = DATA / "logs" / "swf" / "lublin_256.swf"
    trace = jobtrace.read(log if log.exists() else ROOT / "examples" / "lublin.swf.gz")
    gpus = jobtrace.generate("gpu", jobs=100_000, nodes=16, gpus_per_node=8, load=1.2)

    def beside(case: str, env: Any, name: str, other: Any, steps: int, target: str) -> None:
        ours, theirs = seconds(bench, partial(play, env, steps), partial(play, other, steps))
        rates = f"{steps / ours:,.0f} steps/s", f"{name} {steps / theirs:,.0f} steps/s"
        bench.report(case, *rates, f"{theirs / ours:.1f}x", target)

    for kind, jobs in [("a pool", trace), ("GPU nodes", gpus)]:
        if bench.wants(case := f"PickJob-v0 on {kind}, beside CartPole"):
            beside(case, gymnasium.make(PICK_JOB, trace=jobs), "CartPole", gymnasium.make("CartPole-v1"), 50_000, "1x")
    if bench.wants(case := "PickJob-v0 beside RLScheduler") and "RLSCHEDULER" in os.environ and log.exists():
        theirs = rlscheduler(Path(os.environ["RLSCHEDULER"]), log)
        beside(case, gymnasium.make(PICK_JOB, trace=trace), "RLScheduler", theirs, 5120, "20x")
    if bench.wants(case := "HDeepRM-v0, 16 nodes of 16 cores"):
        env = gymnasium.make("jobtrace/HDeepRM-v0", trace=trace, nodes=16, cpus_per_node=16, episode_jobs=256)
        bench.report(case, f"{20_000 / seconds(bench, partial(play, env, 20_000))[0]:,.0f} steps/s", "", "")

    def play_all(envs: Any, steps: int) -> None:
        envs.reset(seed=0)
        actions = numpy.zeros(envs.num_envs, numpy.int64)
        for _ in range(steps // envs.num_envs):
            envs.step(actions)

    for count in [64, 256, 1024]:
        if bench.wants(case := f"vector of {count:,} PickJob-v0"):
            steps, single = 256 * 1024, gymnasium.make(PICK_JOB, trace=trace)
            vectors = (gymnasium.make_vec(PICK_JOB, count, trace=trace, threads=threads) for threads in [2, 1])
            works = [partial(play_all, envs, steps) for envs in vectors]
            two, one, tenth = seconds(bench, *works, partial(play, single, steps // 10))
            ours = f"{steps / two:,.0f} steps/s"
            bench.report(
                case, ours, f"one environment {steps / tenth / 10:,.0f}", f"{10 * tenth / two:.1f}x", "over 1x"
            )
            bench.report(f"{case}, two threads", ours, f"one thread {steps / one:,.0f}", f"{one / two:.2f}x", "1.7x")


def run(bench: Bench) -> None:
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", f"{ROOT}[gymnasium,pandas]"], check=True)
    for suite in [operations, frames, environments]:
        suite(bench, import_module("jobtrace"))
