"""A workbench for the job logs of HPC and GPU clusters.

    trace = jobtrace.read("kth.swf.gz")
    schedule = trace.simulate("easy", cpus=100)
    schedule.summary()["wait"]["mean"]

Each command of the command line is a function of the same name, and a method of `Trace`. Its flags
are keywords: `--cpus-per-node 8` is `cpus_per_node=8`, and `--from` is `from_`. So `jobtrace COMMAND
--help` describes them all.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _registration
from ._errors import Error, FileError, InputError, MissingFileError, UsageError
from ._figure import Figure
from ._listing import list as list
from ._machine import Platform, platform
from ._native import VERSION as __version__
from ._policy import Scheduler
from ._sweep import Sweep, sweep
from ._table import Comparison, Findings, Table, Verdict
from ._trace import (
    Trace,
    compare,
    convert,
    explain,
    generate,
    pack,
    plan,
    plot,
    read,
    report,
    simulate,
    summary,
    table,
    verify,
    what_if,
)

if TYPE_CHECKING:
    from . import envs as envs
    from ._state import State
else:

    def __getattr__(name):
        """The parts that need numpy or Gymnasium are loaded when they are first used."""
        if name == "envs":
            return import_module(".envs", __name__)
        if name == "State":
            return import_module("._state", __name__).State
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_registration.register()

# `list` is left out, so that `import *` does not hide Python's own.
__all__ = [
    "Comparison",
    "Error",
    "Figure",
    "FileError",
    "Findings",
    "InputError",
    "MissingFileError",
    "Platform",
    "Scheduler",
    "State",
    "Sweep",
    "Table",
    "Trace",
    "UsageError",
    "Verdict",
    "__version__",
    "compare",
    "convert",
    "explain",
    "generate",
    "pack",
    "plan",
    "platform",
    "plot",
    "read",
    "report",
    "simulate",
    "summary",
    "sweep",
    "table",
    "verify",
    "what_if",
]
