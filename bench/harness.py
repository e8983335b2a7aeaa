"""Timing whole processes side by side, and keeping the inputs that were generated for them."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASELINES = ROOT / "bench" / "baselines"
WORK = Path(os.environ.get("JOBTRACE_BENCH", ROOT / "target" / "bench"))
DATA = Path(os.environ.get("JOBTRACE_DATA", ROOT.parent / "shared"))
JOBTRACE = ROOT / "target" / "release" / "jobtrace"
PYTHON = sys.executable

Command = Sequence[str | Path | int | float]


@dataclass(frozen=True)
class Measure:
    """The median wall time and peak memory of a command, and the file with its standard output."""

    seconds: float
    peak_bytes: int
    output: Path

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.peak_bytes / 1e6:,.0f} MB"


def call(command: Command, output: Path) -> Measure:
    """Run a command once, with its standard output going to a new file."""
    output.unlink(missing_ok=True)
    errors = output.with_name(output.name + ".err")
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed:\n{errors.read_text()}")
    errors.unlink()
    return Measure(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output)


def made(name: str, make: Callable[[Path], object]) -> Path:
    """The file or folder `name`, which `make` writes unless an earlier run has."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"unfinished-{name}")
        make(unfinished)
        unfinished.rename(path)
    return path


def evalys_python() -> Path:
    """A Python with Evalys, which runs on neither the pandas nor the numpy that the other peers use."""

    def install(folder: Path) -> None:
        subprocess.run([PYTHON, "-m", "venv", folder], check=True)
        pins = ("evalys==4.0.7", "pandas==2.2.3", "numpy==1.26.4")
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *pins], check=True)

    return made("evalys", install) / "bin" / "python"


@dataclass(frozen=True)
class Bench:
    """What a suite measures and reports with."""

    only: str
    rounds: int

    def wants(self, case: str) -> bool:
        return self.only in case

    def measure(self, *commands: Command) -> list[Measure]:
        """Run the commands in turn: one round to warm the file cache, then the rounds that count."""
        WORK.mkdir(parents=True, exist_ok=True)
        rounds = [
            [call(command, WORK / f"output-{at}") for at, command in enumerate(commands)]
            for _ in range(self.rounds + 1)
        ]
        return [
            Measure(
                statistics.median(run.seconds for run in runs),
                statistics.median_high(run.peak_bytes for run in runs),
                runs[0].output,
            )
            for runs in zip(*rounds[1:], strict=True)
        ]

    def report(self, case: str, ours: object, beside: object, result: str, target: str = "") -> None:
        print(f"| {case} | {ours} | {beside} | {result} | {target} |", flush=True)
