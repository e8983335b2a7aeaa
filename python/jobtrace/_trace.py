"""Traces, and the operations on them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, TypeAlias

from . import _native
from ._errors import UsageError
from ._figure import Figure
from ._frames import Frame, native_frame
from ._machine import Platform
from ._policy import Policy, replay
from ._table import Comparison, Findings, Path, Table, Tabular, Verdict

Source: TypeAlias = "Trace | Frame | Path | Sequence[Path]"
"""A trace, or the data frame or files that it is read from."""
Sources: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"
"""Traces that stand side by side. The keys of a dict are their names."""


def native_source(source: Source) -> Any:
    if isinstance(source, Trace):
        return source._handle
    if isinstance(source, str | PathLike):
        return [source]
    if hasattr(source, "__arrow_c_stream__"):
        return native_frame(source)
    if isinstance(source, Iterable):
        paths = list(source)
        if not isinstance(source, Mapping) and all(isinstance(path, str | PathLike) for path in paths):
            return paths
    raise UsageError(f"a trace cannot be read from this {type(source).__name__}\nhint: pass paths or a data frame")


def native_sources(sources: Sources) -> list[tuple[str | None, Any]]:
    if isinstance(sources, Mapping):
        return [(str(name), native_source(source)) for name, source in sources.items()]
    each: Any = sources if isinstance(sources, list | tuple) else [sources]
    return [(None, native_source(source)) for source in each]


def read(source: Source, *more: Path, **options: Any) -> Trace:
    """Reads a log in any format, perhaps compressed. Several files, or a folder, are one trace.

    A pandas, Polars or Arrow frame is read as a CSV file with the same columns would be.

    Every operation that takes a trace also takes these keywords:

    - reading: `from_`, `fields`, `map`, `timezone`, `origin`, `size_from`, `skip_bad_rows`, ...
    - shaping: `where`, `since`, `until`, `head`, `sample`, `load`, `clamp`, `anonymize`, ...
    - the machine: `platform`, `cpus`, `gpus`, `nodes`, `cpus_per_node`, `gpus_per_node`, ...
    - `seed` and `threads`
    """
    paths: Any = [source, *more]
    return Trace._of(_native.read(native_source(paths if more else source), options))


def generate(model: str, **options: Any) -> Trace:
    """A synthetic workload of `jobs` jobs, from the model "lublin" or "gpu". Also takes `load` and the machine."""
    return Trace._of(_native.generate(model, options))


def summary(trace: Source, **options: Any) -> dict[str, Any]:
    """Counts, waits, run times and load, as `jobtrace summary --json` gives them. Takes `warmup`."""
    result: dict[str, Any] = json.loads(_native.summary(native_source(trace), options))
    return result


def table(kind: str, trace: Source, **options: Any) -> Table:
    """One table, such as "usage" with `every="1h"`. `jobtrace.list("tables")` has the kinds and their options."""
    return Table(_native.table(kind, native_source(trace), options))


def convert(trace: Source, output: Path, **options: Any) -> list[str]:
    """Writes a trace in the format of the extension, or of `to`. Also takes `columns` and `time`.

    Gives the trace's notes, and more on what the format left out.
    """
    return _native.convert(native_source(trace), output, options)


def simulate(trace: Source, policy: Policy | None = None, *, report: Path | None = None, **options: Any) -> Trace:
    """Replays a trace, and gives the schedule. `report` is a web page to write about it.

    `policy` is a name with keys, such as "easy:order=shortest"; `jobtrace.list("policies")` has them. Or
    it is your own: see `jobtrace.Scheduler` and `jobtrace.envs.Agent`.
    """
    if policy is None or isinstance(policy, str):
        schedule = Trace._of(_native.simulate(native_source(trace), {"policy": policy, **options}))
    else:
        schedule = Trace._of(replay(read(trace, **options)._handle, policy, options))
    if report is not None:
        schedule.report(report, no_replays=True)
    return schedule


def compare(
    traces: Sources,
    policy: Policy | Iterable[Policy] = (),
    *,
    keep: bool = False,
    report: Path | None = None,
    **options: Any,
) -> Comparison:
    """Sets policies, or the schedules of several traces, side by side. With no policy, it takes a usual set.

    `keep` keeps the schedules too, and not just their summaries. With `by`, the rows are groups of jobs.
    """
    is_one = isinstance(policy, str) or hasattr(policy, "schedule") or not isinstance(policy, Iterable)
    policies: Any = [policy] if is_one else [*policy]  # type: ignore[misc]
    named = {"policy": [each for each in policies if isinstance(each, str)], **options}
    own = [
        (place, partial(replay, policy=each, options=options))
        for place, each in enumerate(policies)
        if not isinstance(each, str)
    ]
    rows, summaries, kept = _native.compare(native_sources(traces), own, keep, report, named)
    return Comparison(rows, json.loads(summaries), {each.name: Trace._of(each) for each in kept})


def what_if(trace: Source, *changes: Path, report: Path | None = None, **options: Any) -> Findings:
    """What each change would do, as `jobtrace compare --what-if` tells. Takes `policy` and `repeats`.

    A change is an edited slurm.conf or platform file, or text such as "nodes:gpu=+8" or "load=+20%".
    """
    return Findings(*_native.what_if(native_source(trace), report, {"what_if": changes, **options}))


def explain(trace: Source, **options: Any) -> Findings:
    """Why jobs waited: a row for each job, or for each group of `by`. `job` tells the story of one."""
    return Findings(*_native.explain(native_source(trace), options))


def plan(trace: Source, *, report: Path | None = None, **options: Any) -> Findings:
    """How much machine meets a goal, as in `goal="wait.p95 <= 1h", vary="cpus"`, or what a `budget` best buys."""
    return Findings(*_native.plan(native_source(trace), report, options))


def verify(schedule: Source, workload: Source | None = None, **options: Any) -> Verdict:
    """Checks that a schedule is possible; given its `workload`, also that no job was lost or changed."""
    log = None if workload is None else native_source(workload)
    violations, counts = _native.verify(native_source(schedule), log, options)
    return Verdict(violations, dict(counts))


def pack(trace: Source, **options: Any) -> Table:
    """How many GPUs each placement allocates, as sampled jobs arrive and never leave."""
    return Table(_native.pack(native_source(trace), options))


def plot(kind: str, traces: Sources, **options: Any) -> Figure:
    """One figure, such as "gantt" with `by="user"`. `jobtrace.list("plots")` has the kinds and their options.

    The kind "sweep" takes the folder of a sweep in place of traces.
    """
    if kind == "sweep" and isinstance(traces, str | PathLike):
        return Figure(_native.plot_sweep(traces, options))
    return Figure(_native.plot(kind, native_sources(traces), options))


def report(traces: Sources, output: Path, **options: Any) -> list[str]:
    """Writes one web page about the traces, and gives its notes. Takes `title`, `policy` and `no_replays`."""
    return _native.report(native_sources(traces), output, options)


class Trace(Tabular):
    """A log, a generated workload or a schedule. It never changes: operations give a new one.

    As a table it is the job table, with a row for each run and one for each job that never ran.
    """

    _handle: _native.Trace

    def __init__(self, source: Source, **options: Any) -> None:
        """The same as `jobtrace.read`."""
        self._handle = _native.read(native_source(source), options)

    @classmethod
    def _of(cls, native: _native.Trace) -> Trace:
        trace = cls.__new__(cls)
        trace._handle = native
        return trace

    summary = summary
    write = convert
    simulate = simulate
    compare = compare
    what_if = what_if
    explain = explain
    plan = plan
    verify = verify
    pack = pack
    report = report

    def convert(self, **options: Any) -> Trace:
        """The trace filtered or changed, as by `where="gpus >= 8"`, `since`, `head`, `load` or `platform`."""
        return read(self, **options)

    def table(self, kind: str, **options: Any) -> Table:
        """One table, such as "usage" with `every="1h"`; see `jobtrace.list("tables")`."""
        return table(kind, self, **options)

    def plot(self, kind: str, **options: Any) -> Figure:
        """One figure, such as "gantt" with `by="user"`; see `jobtrace.list("plots")`."""
        return plot(kind, self, **options)

    def select(self, *columns: str | list[str]) -> Table:
        """These columns of the job table, derived ones such as "wait" too; see `jobtrace.list("columns")`."""
        names = [name for each in columns for name in (each if isinstance(each, list | tuple) else [each])]
        return Table(self._handle.jobs(names or None))

    @property
    def notes(self) -> list[str]:
        """Every assumption and repair so far."""
        return self._handle.notes

    @property
    def platform(self) -> Platform | None:
        """The machine, if it is known."""
        native = self._handle.platform
        return None if native is None else Platform(native)

    def __len__(self) -> int:
        """The number of jobs."""
        return len(self._handle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and self._handle.equals(other._handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface, through which Polars, pyarrow, DuckDB and others take the job table."""
        return self._handle.arrow()

    def _rows(self) -> _native.Table:
        return self._handle.jobs(None)

    def _title(self) -> str:
        return f"Trace {self._handle.name}: {len(self):,} job{'s' * (len(self) != 1)}"
