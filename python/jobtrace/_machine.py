"""Machines."""

from typing import Any

from . import _native
from ._table import Path, Tabular


class Platform(Tabular):
    """A machine, which any operation takes as `platform`. As a table, it has a row for each kind of node."""

    def __init__(self, native: _native.Platform) -> None:
        self._handle = native

    def write(self, path: Path, *, hosts: str | None = None) -> list[str]:
        """Writes it as .toml, .xml (SimGrid) or .json (HDeepRM), and gives notes on what that leaves out."""
        return self._handle.write(path, hosts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Platform) and self._handle.equals(other._handle)

    def _rows(self) -> _native.Table:
        return self._handle.table()

    def _title(self) -> str:
        return "Platform"


def platform(*files: Path, **options: Any) -> Platform:
    """The machine that files describe, or keywords such as `nodes=16, gpus_per_node=8`, or both."""
    return Platform(_native.platform({"platform": files, **options}))
