"""Experiments of many replays."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import UsageError
from ._table import Path, Table

if TYPE_CHECKING:
    from distributed import Client


class Sweep(Table):
    """What `summary.csv` holds: a row for each trace, platform, load and policy. A shard or dry run has none."""

    _SHOWN = 100

    runs: int
    """The runs of the experiment, or of the shard."""
    kept: int
    """Those that were done before."""
    ran: int
    """Those that were done now."""

    def __init__(self, native: _native.Table, counts: dict[str, int]) -> None:
        super().__init__(native)
        self.runs, self.kept, self.ran = counts["runs"], counts["kept"], counts["ran"]

    def _title(self) -> str:
        return f"Sweep of {self.runs:,} run{'s' * (self.runs != 1)}"


def sweep(
    experiment: Path,
    output: Path | None = None,
    *,
    client: Client | None = None,
    report: Path | None = None,
    **options: Any,
) -> Sweep:
    """Does the runs of an experiment that the folder `output` lacks, and writes `runs.csv` and `summary.csv` there.

    With a Dask `client`, its workers do the runs; they need jobtrace, but none of the files. Also takes
    `dry_run`, `shard="3/10"`, and `merge=True` or a list of folders. If a run fails, the others are
    done and the tables written, and then `InputError` is raised.
    """
    if report is not None and (options.get("dry_run") or options.get("shard")):
        raise UsageError("a shard or dry run has nothing to report\nhint: pass `report` with `merge=True`")
    opened = _native.Sweep(experiment, report, {"output": output, **options})
    if client is None:
        opened.run()
    elif opened.left():
        from ._dask import run

        run(opened, client)
    summary, counts = opened.finish(report)
    return Sweep(summary, json.loads(counts))
